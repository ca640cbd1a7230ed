#!/usr/bin/env python3
"""Holds libtfc against tensorflow-text 2.19: exports its tokenisers, and runs both on random multilingual text.

It tries vocabularies that it trains itself, and any that are named: vocab.txt for WordPiece, *.model for SentencePiece.
"""

# ruff: noqa: SIM905  # Lists of words read better as text.

import argparse
import ctypes
import io
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
import tensorflow as tf
import tensorflow_text as text
from compare_patterns import MALFORMED, ROOT, TF_STRING, Library
from tensorflow.core.protobuf import saved_model_pb2

PROSE = (ROOT / "docs/architecture.md").read_text()
WORDS = PROSE.split()
ODD_WORDS = (
    "naïve cafe\u0301 ÉCOLE Straße İstanbul ΣΊΣΥΦΟΣ Привет, مرحبا؟ नमस्ते ภาษาไทย 中文字符。 ｶﾀｶﾅﾞ がぎ 한국어 "
    "\u1112\u1161\u11ab ﬁn ① ㌀ ½ \ufdfa 👩\u200d👩\u200d👧 🫠 a\u0323\u0307\u0301 o\u0307\u0323 "
    "\u00ad \u200b \ufeff \ufffd "
    "don't U.S.A. 3.14 ## ##ing # [UNK] [CLS] <s> <unk> <sep> \u2581 “quoted”—dash… \x00 \x01 \x7f"
).split(" ")
SPACES = [" "] * 12 + ["", "", "  ", "\t", "\n", "\r\n", "\u00a0", "\u3000", "\u2003 "]
TRAINING: list[dict[str, Any]] = [
    {"model_type": "unigram", "user_defined_symbols": "<sep>,ﬁn", "control_symbols": "[CLS]"},
    {"model_type": "unigram", "byte_fallback": True, "treat_whitespace_as_suffix": True},
    {"model_type": "bpe", "user_defined_symbols": "<sep>", "normalization_rule_name": "nmt_nfkc_cf"},
    {"model_type": "bpe", "byte_fallback": True, "remove_extra_whitespaces": False, "add_dummy_prefix": False},
    {"model_type": "word"},
    {"model_type": "char", "normalization_rule_name": "identity"},
]

# A name, what must be saved with it, and a function from a vector of strings to tensors.
Subject = tuple[str, Any, Callable[[Any], Any]]


def random_text(generator: random.Random) -> bytes:
    def word() -> bytes:
        draw = generator.random()
        if draw < 0.02:
            return generator.choice(MALFORMED)
        if draw < 0.15:
            code_point = generator.randrange(generator.choice([0x250, 0x3400, 0x20000]))
            return chr(code_point).encode(errors="surrogatepass")
        return generator.choice(ODD_WORDS if draw < 0.5 else WORDS).encode() * (40 if draw > 0.99 else 1)

    count = generator.choice([0, 1, 2, 5, 20])
    return b"".join(part for _ in range(count) for part in (generator.choice(SPACES).encode(), word()))


def plain_subjects() -> Iterator[Subject]:
    def source_offsets(x: Any, form: str) -> Any:
        result, offset_map = text.normalize_utf8_with_offsets_map(x, form)
        offsets = tf.cast(tf.ragged.range(-1, tf.strings.length(result) + 2), tf.int64)
        return result, text.find_source_offsets(offset_map, offsets)

    def trimmed(x: Any) -> Any:
        segments = [tf.strings.split(x), tf.strings.split(x[::-1]), tf.strings.bytes_split(x)]
        trimmers = (text.RoundRobinTrimmer(17), text.WaterfallTrimmer(17))
        return [(trimmer.trim(segments), trimmer.generate_mask(segments)) for trimmer in trimmers]

    def ngrams(x: Any) -> Any:
        return text.ngrams(tf.strings.split(x), 3, reduction_type=text.Reduction.STRING_JOIN, string_separator="|")

    yield "case folding", None, text.case_fold_utf8
    yield "normal forms", None, lambda x: [text.normalize_utf8(x, form) for form in ("NFC", "NFD", "NFKC", "nfkd")]
    yield "source offsets", None, lambda x: [source_offsets(x, form) for form in ("NFC", "NFKC")]
    yield "patterns", None, lambda x: text.regex_split_with_offsets(x, r"\s+|\pP|^a|\b\d", r"\pP")
    yield "white space", None, text.WhitespaceTokenizer().tokenize_with_offsets
    yield "bytes", None, text.ByteSplitter().split_with_offsets
    yield "trimmers", None, trimmed
    yield "n-grams", None, ngrams
    for flag in (False, True):
        yield f"scripts {flag}", None, text.UnicodeScriptTokenizer(flag).tokenize_with_offsets
        yield f"fast normaliser {flag}", None, text.FastBertNormalizer(flag).normalize_with_offsets


def wordpiece_subjects(name: str, pieces: list[str]) -> Iterator[Subject]:
    def round_trip(tokenizer: Any) -> Callable[[Any], Any]:
        return lambda x: (tokenizer.tokenize_with_offsets(x), tokenizer.detokenize(tokenizer.tokenize(x)))

    ids = tf.lookup.KeyValueTensorInitializer(pieces, tf.range(len(pieces), dtype=tf.int64))
    table = tf.lookup.StaticVocabularyTable(ids, 1)
    yield f"BERT on {name}", table, text.BertTokenizer(table, lower_case=True).tokenize_with_offsets
    cased = text.BertTokenizer(table, token_out_type=tf.string, max_chars_per_token=4, split_unknown_characters=True)
    yield f"cased BERT on {name}", table, cased.tokenize_with_offsets
    fast = text.FastBertTokenizer(pieces, lower_case_nfd_strip_accents=True, support_detokenization=True)
    yield f"fast BERT on {name}", None, round_trip(fast)
    texts = text.FastWordpieceTokenizer(pieces, token_out_type=tf.string, max_bytes_per_word=12)
    yield f"fast WordPiece on {name}", None, texts.tokenize_with_offsets
    words = text.FastWordpieceTokenizer(pieces, token_out_type=tf.string, no_pretokenization=True)
    yield f"fast WordPiece of words on {name}", None, lambda x: words.tokenize_with_offsets(tf.strings.split(x))


def sentencepiece_subjects(name: str, model: bytes) -> Iterator[Subject]:
    def round_trip(tokenizer: Any) -> Callable[[Any], Any]:
        def run(x: Any) -> Any:
            tokens = tokenizer.tokenize(x)
            return tokens, tokenizer.detokenize(tokens), tokenizer.detokenize(tokens[:, 1::2])

        return run

    ids = text.SentencepieceTokenizer(model)
    pieces = text.SentencepieceTokenizer(model, tf.string, add_eos=True, reverse=True)
    yield f"ids of {name}", ids, round_trip(ids)
    yield f"pieces of {name}", pieces, round_trip(pieces)
    yield f"offsets of {name}", pieces, pieces.tokenize_with_offsets
    yield f"vocabulary of {name}", ids, lambda x: (ids.vocab_size(), ids.id_to_string(ids.string_to_id(x)))
    if b"<0xFF>" not in model and b"nfkc" in model:  # The converter needs rules, and aborts on byte pieces.
        yield f"fast {name}", None, round_trip(text.FastSentencepieceTokenizer(model, add_eos=True))


def all_subjects(paths: list[Path]) -> Iterator[Subject]:
    yield from plain_subjects()
    stems = {word[:size] for word in [*WORDS[::3], *ODD_WORDS] for size in (1, 2, 5) if "\0" not in word}
    yield from wordpiece_subjects("stems", sorted({"[UNK]"} | stems | {"##" + stem for stem in stems}))
    for number, options in enumerate(TRAINING):
        model = io.BytesIO()
        lines = iter([*PROSE.splitlines(), " ".join(ODD_WORDS[:20])])
        settings = {"vocab_size": 600, "hard_vocab_limit": False, "minloglevel": 2, **options}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=lines, model_writer=model, **settings)
        yield from sentencepiece_subjects(f"model {number}", model.getvalue())
    for path in paths:
        if path.suffix == ".model":
            yield from sentencepiece_subjects(str(path), path.read_bytes())
        else:
            yield from wordpiece_subjects(str(path), path.read_text().rstrip("\n").split("\n"))


class Output(ctypes.Structure):
    _fields_ = (("operation", ctypes.c_void_p), ("index", ctypes.c_int))


class Export(Library):
    """A SavedModel on libtfc, whose signature takes a vector of strings."""

    def __init__(self, library: Path, folder: str) -> None:
        super().__init__(str(library))
        self.graph = self.new("TF_NewGraph")
        tags = ctypes.byref(ctypes.c_char_p(b"serve"))
        arguments = (self.new("TF_NewSessionOptions"), None, folder.encode(), tags, 1, self.graph, None, self.status)
        self.session = self.new("TF_LoadSessionFromSavedModel", *arguments)
        self.check()
        saved = saved_model_pb2.SavedModel.FromString(Path(folder, "saved_model.pb").read_bytes())
        self.signature = saved.meta_graphs[0].signature_def["serving_default"]

    def check(self) -> None:
        if self.library.TF_GetCode(self.status):
            raise RuntimeError(ctypes.string_at(self.new("TF_Message", self.status)).decode(errors="replace"))

    def output(self, name: str) -> Output:
        node, index = name.split(":")
        return Output(self.new("TF_GraphOperationByName", self.graph, node.encode()), int(index))

    def fetch(self, name: str, texts: list[bytes]) -> Any:
        feed, fetch = self.output(self.signature.inputs["x"].name), self.output(self.signature.outputs[name].name)
        given, result = self.string_tensor(texts), ctypes.c_void_p()
        feeds, fetches = (ctypes.byref(feed), ctypes.byref(given), 1), (ctypes.byref(fetch), ctypes.byref(result), 1)
        self.library.TF_SessionRun(self.session, None, *feeds, *fetches, None, 0, None, self.status)
        self.library.TF_DeleteTensor(given)
        self.check()
        shape = [self.library.TF_Dim(result, axis) for axis in range(self.library.TF_NumDims(result))]
        if (dtype := self.library.TF_TensorType(result)) == TF_STRING:
            values = np.array(self.strings(result), dtype=object)
        else:
            data = ctypes.string_at(self.new("TF_TensorData", result), self.library.TF_TensorByteSize(result))
            values = np.frombuffer(data, tf.as_dtype(dtype).as_numpy_dtype)
        self.library.TF_DeleteTensor(result)
        return values.reshape(shape).tolist()


def differences(subject: Subject, library: Path, texts: list[bytes]) -> Iterator[str]:
    """Tries batches, and then each text of one that differs."""
    _, tracked, function = subject

    def flat(x: Any) -> dict[str, Any]:
        return {f"y{i}": y for i, y in enumerate(tf.nest.flatten(function(x), expand_composites=True))}

    def compare(batch: list[bytes]) -> str | None:
        for name, tensor in serve(tf.constant(batch)).items():
            got, want = export.fetch(name, batch), np.array(tensor.numpy(), dtype=object).tolist()
            if got != want:
                return f"{name} of {batch!r:.300} is {got!r:.300}, not {want!r:.300}"
        return None

    module = tf.Module()
    module.tracked = tracked
    serve = tf.function(flat, autograph=False).get_concrete_function(tf.TensorSpec([None], tf.string, "x"))
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, serve)
        export = Export(library, folder)
    for start in range(0, len(texts), 100):
        batch = texts[start : start + 100]
        if difference := compare(batch):
            yield from [found for one in batch if (found := compare([one]))] or [difference]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vocabularies", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1000, help="texts to try (default: %(default)s)")
    parser.add_argument("--filter", default="", help="try only the tokenisers whose names contain this text")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder to test")
    arguments = parser.parse_args()
    generator = random.Random(arguments.seed)
    texts = [random_text(generator) for _ in range(arguments.count)]
    total = 0
    for subject in all_subjects(arguments.vocabularies):
        if arguments.filter in subject[0]:
            found = sorted(differences(subject, arguments.build / "libtfc.so", texts), key=len)
            print(f"{subject[0]}: {len(found)} different", *found[:3], sep="\n  ", flush=True)
            total += len(found)
    return 1 if total else 0


if __name__ == "__main__":
    sys.exit(main())
