"""Writes this folder's files with TensorFlow 2.19 and NumPy, so that the tests read what those really write."""

import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
HERE = Path(__file__).parent


def checkpoints(folder):
    """The same tensors as a bundle of two shards, and in the legacy format. `grid` is saved in three slices."""
    folder.mkdir()
    grid = np.arange(12, dtype=np.int32).reshape(4, 3)
    first = [
        ("grid", "4 3 0,1:-", grid[:1]),
        ("flag", "", True),
        ("floats", "", np.float32([[1.5, -2], [0, 4]])),
        ("words", "", [b"", b"a\0b", b"x" * 200]),
    ]
    second = [("grid", "4 3 1,3:0,2", grid[1:, :2]), ("grid", "4 3 1,3:2,1", grid[1:, 2:])]
    second.append(("tail", "100000 99998,2", np.int64([7, -7])))
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        parts = [f"{temporary}/{i}" for i in range(2)]
        for prefix, items in zip(parts, (first, second), strict=True):
            names, slices, tensors = map(list, zip(*items, strict=True))
            tf.raw_ops.SaveV2(prefix=prefix, tensor_names=names, shape_and_slices=slices, tensors=tensors)
        tf.raw_ops.MergeV2Checkpoints(
            checkpoint_prefixes=parts, destination_prefix=str(folder / "bundle"), delete_old_dirs=False
        )
    names, slices, tensors = map(list, zip(*first, *second, strict=True))
    tf.raw_ops.SaveSlices(filename=str(folder / "legacy"), tensor_names=names, shapes_and_slices=slices, data=tensors)


def vocabulary(folder, words):
    """TensorFlow 1: a reference variable, a table that an init op fills from an asset, and two meta graphs."""
    with tf.Graph().as_default(), v1.Session() as session:
        asset = tf.constant(str(words), name="asset")
        v1.add_to_collection(v1.GraphKeys.ASSET_FILEPATHS, asset)
        table = v1.lookup.StaticHashTable(tf.lookup.TextFileInitializer(asset, tf.string, -2, tf.int64, -1), -1)
        offset = v1.Variable(np.int64(100), use_resource=False, name="offset")
        word = v1.placeholder(tf.string, [None], name="word")
        number = tf.add(table.lookup(word), offset, name="number")
        session.run(offset.initializer)
        builder = v1.saved_model.Builder(str(folder))
        common = {
            "signature_def_map": {"look_up": v1.saved_model.predict_signature_def({"word": word}, {"number": number})},
            "assets_collection": [asset],
            "strip_default_attrs": True,
        }
        builder.add_meta_graph_and_variables(session, ["serve"], main_op=v1.tables_initializer(), **common)
        builder.add_meta_graph(["serve", "cpu"], **common)
        builder.save()


def training(folder):
    """TensorFlow 1: checkpoints of y = x * w, with w = 2 at step 9 and 3 at step 10, named by a path that is gone."""
    with tf.Graph().as_default(), v1.Session() as session, tempfile.TemporaryDirectory() as temporary:
        w = v1.Variable(0.0, use_resource=False, name="w")
        tf.multiply(v1.placeholder(tf.float32, [None], name="x"), w, name="y")
        saver = v1.train.Saver()
        for step, value in ((9, 2), (10, 3)):
            w.load(value, session)
            saver.save(session, f"{temporary}/model.ckpt", step)
        shutil.copytree(temporary, folder, copy_function=shutil.copyfile)
        folder.chmod(0o755)


class Reader(tf.Module):
    """Reads an asset each time that it runs."""

    def __init__(self, path):
        self.asset = tf.saved_model.Asset(str(path))

    @tf.function(input_signature=[])
    def read(self):
        return {"contents": tf.io.read_file(self.asset)}


def archives(folder, words):
    """Models in a folder whose name is not ASCII, as a tar and as macOS zips them, and the outline of a .keras file."""
    folder.mkdir()
    reader = Reader(words)
    saved = words.parent / "packed" / "modèle 語"
    tf.saved_model.save(reader, str(saved), reader.read)
    with tarfile.open(folder / "reader.tar.gz", "w:gz") as archive:
        archive.add(
            saved, saved.name, filter=lambda entry: entry.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)
        )
    with zipfile.ZipFile(folder / "counter.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(path for path in (HERE / "counter").rglob("*") if path.is_file()):
            name = Path(saved.name) / path.relative_to(HERE / "counter")
            archive.writestr(str(name), path.read_bytes())
            archive.writestr(f"__MACOSX/{name.parent}/._{name.name}", b"\0\5\26\7")
    with zipfile.ZipFile(folder / "model.keras", "w") as archive:
        for name in ("metadata.json", "config.json", "model.weights.h5"):
            archive.writestr(name, "")


class Counter(tf.Module):
    """TensorFlow 2: state, and several signatures."""

    def __init__(self):
        self.total = tf.Variable(10.0)

    @tf.function(input_signature=[tf.TensorSpec([None], name="x"), tf.TensorSpec([], name="bias")])
    def scale(self, x, bias):
        return {"y": x * self.total + bias, "count": tf.size(x)}

    @tf.function(input_signature=[tf.TensorSpec([], name="amount")])
    def add(self, amount):
        return {"total": self.total.assign_add(amount)}

    @tf.function(input_signature=[tf.TensorSpec([], tf.string, name="path")])
    def read(self, path):
        return {"contents": tf.io.read_file(path)}


class Layer(tf.Module):
    """A weight that is large enough to be rounded under TFC_PRECISION."""

    def __init__(self):
        self.kernel = tf.Variable(tf.ones([128, 64]))

    @tf.function(input_signature=[tf.TensorSpec([None, 128], name="x")])
    def apply(self, x):
        return {"y": x @ self.kernel}

    @tf.function(input_signature=[])
    def read(self):
        return {"kernel": self.kernel.read_value()}

    @tf.function(input_signature=[tf.TensorSpec([128, 64], name="x")])
    def assign(self, x):
        return {"size": tf.size(self.kernel.assign(x))}


def layer(folder):
    model = Layer()
    tf.saved_model.save(model, str(folder), {"apply": model.apply, "read": model.read, "assign": model.assign})
    (folder / "fingerprint.pb").unlink()


def arrays(folder):
    """The same matrix and the same words in each of NumPy's layouts."""
    folder.mkdir()
    matrix = np.float32([[1, 2, 3], [4, 5, 6]])
    words = np.array([["naïve", ""], ["語", "=1+1"]])
    layouts = {
        "plain": (matrix, 1),
        "fortran_big_endian": (np.asfortranarray(matrix.astype(">f8")), 2),
        "half": (matrix.astype(np.float16), 3),
        "complex": (matrix.astype(">c8") * np.complex64(1j), 1),
        "text": (words, 1),
        "text_fortran_big_endian": (np.asfortranarray(words.astype(">U9")), 1),
        "bytes": (np.char.encode(words, "utf-8"), 1),
        "objects": (words.astype(object), 1),
    }
    for name, (array, version) in layouts.items():
        with (folder / f"{name}.npy").open("wb") as file:
            np.lib.format.write_array(file, array, (version, 0))


def main():
    for name in ("checkpoints", "vocabulary", "counter", "layer", "arrays", "training", "archives"):
        shutil.rmtree(HERE / name, ignore_errors=True)
    arrays(HERE / "arrays")
    checkpoints(HERE / "checkpoints")
    layer(HERE / "layer")
    training(HERE / "training")
    model = Counter()
    signatures = {"serving_default": model.scale, "add": model.add, "read": model.read}
    tf.saved_model.save(model, str(HERE / "counter"), signatures)
    (HERE / "counter/fingerprint.pb").unlink()
    with tempfile.TemporaryDirectory() as temporary:
        words = Path(temporary) / "words.txt"
        words.write_text("zero\none\ntwo\n")
        vocabulary(HERE / "vocabulary", words)
        archives(HERE / "archives", words)


if __name__ == "__main__":
    main()
