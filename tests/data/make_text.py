"""Writes the tiny models of text/, and records the results of tensorflow-text 2.19 in ../ops/cases/text/.

It needs that package and sentencepiece 0.2.0.
"""

import io
import os
import struct
import subprocess
import tempfile
from pathlib import Path

import flatbuffers
import numpy as np
import sentencepiece
import tensorflow as tf
import tensorflow_text as text
from sentencepiece import sentencepiece_model_pb2 as schema
from tensorflow_text.core.pybinds import pywrap_fast_wordpiece_tokenizer_model_builder as wordpiece_builder
from tensorflow_text.core.pybinds import pywrap_model_converter as converter

ROOT = Path(__file__).resolve().parents[2]
MODELS, CASES = ROOT / "tests/data/text", ROOT / "tests/ops/cases/text"
Piece, Trainer = schema.ModelProto.SentencePiece, schema.TrainerSpec

WORD_PIECES = ["[UNK]", "un", "##aff", "##able", "##a", "##ffx", "a", "é", "##é", "中", ",", "#", "###"]
SCORES = {"▁": -2, "a": -3, "b": -3, "c": -3.5, "▁a": -4, "ab": -4.5, "bc": -4.25, "abc": -9, "aa": -5, "▁fi": -6}
TEXTS = r'str{"  abc aaa  ab<sep>c ","ﬁ 日本\xffa\tb",""," "}'


def compiled_rules(rules):
    """SentencePiece's form of the replacements, which only its trainer can make."""
    with tempfile.NamedTemporaryFile("w") as table:
        for key, replacement in rules.items():
            print(*(" ".join(f"{ord(c):X}" for c in side) for side in (key, replacement)), sep="\t", file=table)
        table.flush()
        model = io.BytesIO()
        settings = {"model_type": "char", "normalization_rule_tsv": table.name, "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(["a"]), model_writer=model, **settings)
    return schema.ModelProto.FromString(model.getvalue()).normalizer_spec.precompiled_charsmap


def sentencepiece_model(method, unused=(), normalizer=None, denormalizer=None, **trainer):
    model = schema.ModelProto(normalizer_spec=normalizer, denormalizer_spec=denormalizer)
    model.trainer_spec.MergeFrom(Trainer(model_type=method, **trainer))
    special = {"<unk>": Piece.UNKNOWN, "<s>": Piece.CONTROL, "</s>": Piece.CONTROL, "<sep>": Piece.USER_DEFINED}
    model.pieces.extend(Piece(piece=piece, type=kind) for piece, kind in special.items())
    model.pieces.extend(Piece(piece=p, score=s, type=Piece.UNUSED if p in unused else None) for p, s in SCORES.items())
    if model.trainer_spec.byte_fallback:
        model.pieces.extend(Piece(piece=f"<0x{byte:02X}>", type=Piece.BYTE) for byte in range(256))
    return model.SerializeToString()


def fast_normalizer(rules):
    """The package's own has all of Unicode. This one borrows a trie, and puts its own kind of value in the leaves."""
    compiled = compiled_rules(rules)
    (size,) = struct.unpack_from("<I", compiled)
    trie, pool = np.frombuffer(compiled, "<u4", size // 4, 4).copy(), compiled[4 + size :]
    is_value, changes = 1 << 31, 1 << 30
    for node in np.flatnonzero(trie >= is_value):
        offset = int(trie[node]) - is_value
        trie[node] = is_value | changes | offset << 6 | pool.index(0, offset) - offset
    builder = flatbuffers.Builder()
    trie_field, pool_field = builder.CreateNumpyVector(trie), builder.CreateByteVector(pool)
    builder.StartObject(4)
    builder.PrependUOffsetTRelativeSlot(1, trie_field, 0)
    builder.PrependInt32Slot(2, changes, 0)
    builder.PrependUOffsetTRelativeSlot(3, pool_field, 0)
    builder.Finish(builder.EndObject())
    return builder.Output()


def fast_wordpiece(splits_words):
    """A model for whole texts has all of Unicode's punctuation, so one for words is made to say that it is one."""
    model = bytearray(wordpiece_builder.build_fast_wordpiece_model(WORD_PIECES, 12, "##", "[UNK]", True, splits_words))
    if splits_words:
        (table,) = struct.unpack_from("<I", model)
        offsets = table - struct.unpack_from("<i", model, table)[0] + 4
        end_to_end, can_detokenize = (slice(offsets + 2 * field, offsets + 2 * field + 2) for field in (10, 11))
        model[end_to_end] = model[can_detokenize]
    return model


def sentencepiece_cases(models):
    def quoted(data):
        return '"' + "".join(chr(b) if chr(b).isalnum() and b < 128 else f"\\x{b:02x}" for b in data) + '"'

    yield "# Written by tests/data/make_text.py."
    for name, model in models.items():
        statements = [
            f"m = SentencepieceOp model={quoted(model)}",
            f"SentencepieceTokenizeOp Tsplits=i32 m {TEXTS} 0 1.0 true true false",
            f"SentencepieceTokenizeWithOffsetsOp out_type=str m {TEXTS} 1 1.0 false true true",
            "SentencepieceDetokenizeOp m [1,8,10,4,0,3,2,13,5] i64{0,7,7,9} false false false",
            'SentencepieceDetokenizeOp m str{"<0xE6>","<0x97>","<0xA5>","<0x97>","▁a","new","<unk>"} [0,4,7]'
            " true false false",
            'SentencepieceStringToIdOp m str{"ab","<s>","none"}',
            "SentencepieceIdToStringOp m [0,8]",
            "SentencepieceVocabSizeOp m",
        ]
        yield f"# {name}\n" + "; ".join(statements)
    small = f"m = SentencepieceOp model={quoted(models['words'])}"
    yield f"fails: {small}; SentencepieceDetokenizeOp m [14] [0,1] false false false"
    yield f"fails: SentencepieceOp model={quoted(models['words'][:-1])}"
    yield f"fails: SentencepieceOp model={quoted(models['words'] * 2)}"
    yield 'fails: SentencepieceOp model=""'


def record_cases():
    """Runs them on the pip package's TensorFlow, with the libraries of the text ops loaded."""
    library, build = Path(tf.__file__).parent / "libtensorflow_cc.so.2", ROOT / "build-text-reference"
    configure = ["cmake", "-S", ROOT, "-B", build, "--preset", "reference", f"-DTFC_REFERENCE_LIBRARY={library}"]
    subprocess.check_output(configure)
    subprocess.check_output(["cmake", "--build", build, "--target", "op_runner"])
    preloaded = [library, *(Path(text.__file__).parent / "python/ops").glob("*.so")]
    environment = os.environ | {"LD_PRELOAD": " ".join(map(str, preloaded))}
    for path in CASES.glob("*.txt"):
        command = [build / "tests/op_runner", "--record", path]
        path.write_bytes(subprocess.check_output(command, env=environment, cwd=MODELS))


def main():
    rules = {"precompiled_charsmap": compiled_rules({"ﬁ": "fi", "\t": " ", "<s": "?"})}
    plain = {"add_dummy_prefix": False, "remove_extra_whitespaces": False, "escape_whitespaces": False}
    models = {
        "unigram": sentencepiece_model(Trainer.UNIGRAM, normalizer=rules),
        "pairs": sentencepiece_model(Trainer.BPE, unused=["abc", "bc"], normalizer=plain, byte_fallback=True),
        "spaces_after": sentencepiece_model(Trainer.BPE, treat_whitespace_as_suffix=True),
        "words": sentencepiece_model(Trainer.WORD),
        "characters": sentencepiece_model(
            Trainer.CHAR, denormalizer=plain | {"precompiled_charsmap": compiled_rules({"fi": "ﬁ"})}, unk_surface="?"
        ),
    }
    files = {
        "unigram.model": models["unigram"],
        "pairs.model": models["pairs"],
        "encoder.fb": converter.convert_sentencepiece_model(models["unigram"]),
        "decoder.fb": converter.convert_sentencepiece_model_for_decoder(models["unigram"]),
        "normalizer.fb": fast_normalizer({"A": "a", "É": "e", "ﬁ": "fi", "\u0301": ""}),
        "texts.fb": fast_wordpiece(splits_words=True),
        "words.fb": fast_wordpiece(splits_words=False),
    }
    MODELS.mkdir(exist_ok=True)
    for name, contents in files.items():
        (MODELS / name).write_bytes(contents)
    (CASES / "sentencepiece.txt").write_text("\n".join(sentencepiece_cases(models)) + "\n")
    record_cases()


if __name__ == "__main__":
    main()
