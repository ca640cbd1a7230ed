#!/usr/bin/env python3
"""Holds libtfc's regular expressions against those of the real libtensorflow, on random patterns and texts.

$TFC_REFERENCE_LIBRARY names that library, whose RE2 logs each pattern that it refuses to the standard error. The same
seed gives the same patterns. --unicode compares each named class, with and without case, on every character.
"""

# ruff: noqa: SIM905  # Lists of patterns read better as words.

import argparse
import ctypes
import os
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TF_STRING, TSTRING_SIZE = 7, 24

LETTERS = [*"aaabbbcABkKsS1_ .-\n", "é", "É", "\u212a", "\u017f", "\u03c3", "ς", "Σ", "日", "😀", "\0"]
MALFORMED = [b"\xff", b"\x80", b"\xc3", b"\xe2\x82", b"\xed\xa0\x80", b"\xe0\x80\x80", b"\xf4\x90\x80\x80", b"\xc0\x80"]
CLASSES = r"\d \D \s \S \w \W \pL \PL \p{Lu} \P{^Ll} \p{Greek} \p{Han} \pC \p{Any} \x{d800} \141 \x62 \n \. \-".split()
CLASS_ITEMS = [
    *CLASSES,
    *r"a b a-c A-Z é-日 - ^ [:alpha:] [:^lower:] [:punct:] \x{80}-\x{10ffff} \x00-\x{e000}".split(),
]
ATOMS = [*CLASSES, *r". . ^ $ \A \z \b \B \C \Qa.\E (?:) () (?i) (?s) (?m) (?U) (?-i)".split()]
OPENINGS = "( ( ( (?: (?: (?i: (?s: (?m: (?U: (?P<n> (?P<é>".split()
REPEATS = "* * + + ? ? {2} {0} {1} {0,} {1,} {2,} {0,1} {0,2} {1,3}".split()
NOISE = [*r"()[]{}|*+?\^-,:<>P0189xpQE", "{1001}", "{500}", "{02}", "(?", "(?<n>", "[:", ":]", "\\x{", "\udcff"]
REWRITES = [r"<\0>", r"<\0>", r"<\1>", r"<\1|\2>", r"<\3|\2|\1>", "", "\\\\", r"x\q\1"]

Trial = tuple[bytes, bytes, list[bytes]]


class Library:
    """Runs string ops eagerly."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path, os.RTLD_DEEPBIND)  # The process may hold the other library too.
        self.status = self.new("TF_NewStatus")
        self.context = self.new("TFE_NewContext", self.new("TFE_NewContextOptions"), self.status)

    def new(self, function: str, *arguments: Any) -> ctypes.c_void_p:
        callee = getattr(self.library, function)
        callee.restype = ctypes.c_void_p
        return ctypes.c_void_p(callee(*arguments))

    def elements(self, tensor: ctypes.c_void_p) -> list[ctypes.c_void_p]:
        start = self.new("TF_TensorData", tensor).value or 0
        return [ctypes.c_void_p(start + i * TSTRING_SIZE) for i in range(self.library.TF_TensorElementCount(tensor))]

    def string_tensor(self, value: bytes | list[bytes]) -> ctypes.c_void_p:
        """It only points to the bytes."""
        texts, rank = (value, 1) if isinstance(value, list) else ([value], 0)
        size = ctypes.c_size_t(len(texts) * TSTRING_SIZE)
        tensor = self.new("TF_AllocateTensor", TF_STRING, ctypes.byref(ctypes.c_int64(len(texts))), rank, size)
        for element, text in zip(self.elements(tensor), texts, strict=True):
            self.library.TF_StringInit(element)
            self.library.TF_StringAssignView(element, text, ctypes.c_size_t(len(text)))
        return tensor

    def strings(self, tensor: ctypes.c_void_p) -> list[bytes]:
        return [
            ctypes.string_at(self.new("TF_StringGetDataPointer", element), self.library.TF_StringGetSize(element))
            for element in self.elements(tensor)
        ]

    def add_input(self, op: ctypes.c_void_p, value: bytes | list[bytes]) -> None:
        tensor = self.string_tensor(value)
        handle = self.new("TFE_NewTensorHandle", tensor, self.status)
        self.library.TFE_OpAddInput(op, handle, self.status)
        self.library.TFE_DeleteTensorHandle(handle)
        self.library.TF_DeleteTensor(tensor)

    def run(self, name: bytes, texts: list[bytes], *settings: bytes) -> list[bytes] | int:
        """The bytes of each element of the result, or an error code."""
        op = self.new("TFE_NewOp", self.context, name, self.status)
        self.add_input(op, texts)
        for setting in settings:
            self.add_input(op, setting)
        handle = ctypes.c_void_p()
        self.library.TFE_Execute(op, ctypes.byref(handle), ctypes.byref(ctypes.c_int(1)), self.status)
        self.library.TFE_DeleteOp(op)
        if code := self.library.TF_GetCode(self.status):
            return int(code)
        tensor = self.new("TFE_TensorHandleResolve", handle, self.status)
        if self.library.TF_TensorType(tensor) == TF_STRING:
            result = self.strings(tensor)
        else:
            result = [b"%d" % flag for flag in ctypes.string_at(self.new("TF_TensorData", tensor), len(texts))]
        self.library.TF_DeleteTensor(tensor)
        self.library.TFE_DeleteTensorHandle(handle)
        return result


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def atom(self, depth: int) -> str:
        draw = self.random.random()
        if draw < 0.3 and depth > 0:
            return self.random.choice(OPENINGS) + self.alternation(depth - 1) + ")"
        if draw < 0.7:
            return self.random.choice(LETTERS[: self.random.choice([7, len(LETTERS)])])
        if draw < 0.9:
            return self.random.choice(ATOMS)
        items = self.random.choices(CLASS_ITEMS, k=self.random.randint(1, 3))
        return self.random.choice(["[", "[^"]) + "".join(items) + "]"

    def piece(self, depth: int) -> str:
        repeat = self.random.choice(REPEATS) + self.random.choice(["", "", "?"])
        return self.atom(depth) + (repeat if self.random.random() < 0.3 else "")

    def alternation(self, depth: int) -> str:
        lengths = self.random.choices([0, 1, 1, 1, 2, 2, 3, 4], k=self.random.choice([1, 1, 2, 2, 4]))
        return "|".join("".join(self.piece(depth) for _ in range(length)) for length in lengths)

    def text(self) -> bytes:
        characters = [letter.encode() for letter in LETTERS] + MALFORMED
        alphabet = characters[: self.random.choice([7, len(LETTERS), len(characters)])]
        return b"".join(self.random.choices(alphabet, k=self.random.choice([0, 1, 2, 3, 5, 8, 13, 40])))

    def trials(self, count: int) -> Iterator[Trial]:
        texts = [self.text() for _ in range(1000)]
        for _ in range(count):
            pattern = self.alternation(self.random.randint(0, 3))
            while self.random.random() < 0.2:
                at = self.random.randint(0, len(pattern))
                pattern = pattern[:at] + self.random.choice(NOISE) + pattern[at + self.random.randint(0, 1) :]
            rewrite = self.random.choice(REWRITES).encode()
            yield pattern.encode(errors="surrogateescape"), rewrite, self.random.sample(texts, 16)


def unicode_trials() -> Iterator[Trial]:
    tables = (ROOT / "src/compute/regex/unicode_tables.inc").read_text()
    names = " ".join(re.findall(r'"(.*)"', tables)).split()
    everything = "".join(map(chr, range(0x110000))).encode(errors="surrogatepass")
    for name in [*"CLMNPSZ", *names]:
        for flags in ("", "(?i)"):
            yield rf"{flags}\P{{{name}}}+".encode(), b"", [everything]
    cased = [c for c in map(chr, range(0x110000)) if c.lower() != c or c.upper() != c]
    text = "".join(cased).encode()
    for character in cased:
        yield f"(?i)[^{character}]+".encode(), b"", [text]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=10000, help="patterns to try (default: %(default)s)")
    parser.add_argument("--unicode", action="store_true")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder to test")
    arguments = parser.parse_args()
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    libraries = [Library(str(arguments.build / "libtfc.so")), Library(os.environ["TFC_REFERENCE_LIBRARY"])]

    tried = refused = different = 0
    trials = unicode_trials() if arguments.unicode else Generator(arguments.seed).trials(arguments.count)
    for pattern, rewrite, texts in trials:
        tried += 1
        for name, settings in ((b"RegexReplace", (pattern, rewrite)), (b"RegexFullMatch", (pattern,))):
            got, want = (library.run(name, texts, *settings) for library in libraries)
            if got != want:
                is_refused = isinstance(got, int) or isinstance(want, int)
                rows = [(b"", got, want)] if is_refused else zip(texts, got, want, strict=True)  # type: ignore[arg-type]
                text, ours, theirs = min((row for row in rows if row[1] != row[2]), key=lambda row: len(row[0]))
                print(f"{name.decode()} {settings!r} on {text!r:.200}: {ours!r:.200}, not {theirs!r:.200}")
                different += 1
            if got != want or isinstance(want, int):
                refused += got == want
                break
    print(f"{tried} patterns: {refused} refused by both, {different} different")
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
