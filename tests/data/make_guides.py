"""Writes guides/: what the examples' own export scripts make of tiny, random models, and TensorFlow's results.

It needs tensorflow 2.19, tensorflow-text, tf-keras and transformers 4.49.
"""

import runpy
import string
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
import transformers

EXAMPLES = Path(__file__).parents[2] / "examples"
OUT = Path(__file__).parent / "guides"
SENTENCES = ["A cat sleeps.", "the CAT sleeps", "Naïve café, 語!"]


def anonymous(entry):
    return entry.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def export(example, model, source):
    """Returns the signature, as TensorFlow loads it."""
    model.build_in_name_scope()
    random = np.random.default_rng(1)
    for weight in model.weights:
        if weight.shape.rank > 1:
            scale = 3 if "word_embeddings" in weight.name else np.prod(weight.shape[:-1]) ** -0.5
            weight.assign(random.normal(0, scale, weight.shape))
    model.save_pretrained(source)
    sys.argv = ["export.py", str(source), str(source / "saved")]
    (script,) = (EXAMPLES / example).glob("export_*.py")
    runpy.run_path(str(script))
    with tarfile.open(OUT / f"{example}.tar.gz", "w:gz") as archive:
        archive.add(source / "saved", ".", filter=anonymous)
    return tf.saved_model.load(str(source / "saved"))


def record(example, numbers, words):
    lines = (f"{number:.3f}  {word}\n" for number, word in zip(numbers, words, strict=True))
    (OUT / f"{example}.txt").write_text("".join(lines))


def sentences(source):
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "cat", "sleep", ".", ",", "!"]
    pieces += [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    (source / "vocab.txt").write_text("\n".join(pieces))
    transformers.BertTokenizer(source / "vocab.txt").save_pretrained(source)
    config = transformers.BertConfig(len(pieces), 8, 1, 2, 16, max_position_embeddings=256)
    model = export("sentences", transformers.TFBertModel(config), source)
    embeddings = model.signatures["serving_default"](tf.constant(SENTENCES))["embeddings"].numpy()
    record("sentences", embeddings @ embeddings[0], SENTENCES)


def photos(source):
    labels = dict(enumerate(["circle", "square", "stripes", "star"]))
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1], id2label=labels)
    model = export("photos", transformers.TFResNetForImageClassification(config), source)
    rows, columns = np.mgrid[:30, :40]
    photo = tf.io.encode_jpeg(np.uint8(np.stack([8 * rows, 6 * columns, 255 * (rows // 5 % 2)], axis=-1)))
    (OUT / "photo.jpg").write_bytes(photo.numpy())
    result = model.signatures["serving_default"](photo)
    record("photos", result["probabilities"].numpy(), [label.decode() for label in result["labels"].numpy()])


if __name__ == "__main__":
    OUT.mkdir(exist_ok=True)
    for make in (sentences, photos):
        with tempfile.TemporaryDirectory() as temporary:
            make(Path(temporary))
