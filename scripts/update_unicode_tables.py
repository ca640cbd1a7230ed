#!/usr/bin/env python3
"""Regenerates the Unicode tables of patterns and tokenisers, from the character database of an ICU library.

Patterns have the version of TensorFlow's RE2, which is that of ICU 72 and 73. TensorFlow Text has an older one.
"""

import argparse
import ctypes
import sys
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).resolve().parent.parent / "src"
UNICODE_VERSION = (15, 0)
TEXT_UNICODE_VERSION = (12, 1)
CODE_POINTS = range(0x110000)
# From ICU's enumerations UProperty and UPropertyNameChoice.
GENERAL_CATEGORY, SCRIPT = 0x1005, 0x100A
SHORT_NAME, LONG_NAME = 0, 1
# RE2 has no name for the characters that are not assigned.
UNNAMED = {"Cn", "Unknown"}
IN_PAIRS = 0


class Icu:
    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path))
        self.release = path.resolve().name.split(".")[2]

    def function(self, name: str, result: Any = ctypes.c_int32) -> Callable[..., Any]:
        function = self.library[f"{name}_{self.release}"]
        function.restype = result
        return function

    def version(self, function: str, *arguments: int) -> tuple[int, int]:
        version = (ctypes.c_uint8 * 4)()
        self.function(function, None)(*arguments, version)
        return version[0], version[1]


@dataclass
class Run:
    first: int
    last: int
    delta: int = 0


def extend(runs: list[Run], code_point: int) -> None:
    if runs and runs[-1].last == code_point - 1:
        runs[-1].last = code_point
    else:
        runs.append(Run(code_point, code_point))


def ranges_by_name(icu: Icu, unicode_property: int, name_choice: int) -> dict[str, list[Run]]:
    value_of = icu.function("u_getIntPropertyValue")
    name_of = icu.function("u_getPropertyValueName", ctypes.c_char_p)
    ranges: dict[int, list[Run]] = defaultdict(list)
    for code_point in CODE_POINTS:
        extend(ranges[value_of(code_point, unicode_property)], code_point)
    named = {name_of(unicode_property, value, name_choice).decode(): runs for value, runs in ranges.items()}
    return {name: named[name] for name in sorted(named.keys() - UNNAMED)}


def varint(number: int) -> list[int]:
    return [number] if number < 0x80 else [number & 0x7F | 0x80, *varint(number >> 7)]


def encode(runs: list[Run]) -> list[int]:
    encoded, end = [], 0
    for run in runs:
        encoded += varint(run.first - end) + varint(run.last - run.first)
        end = run.last + 1
    return encoded


def case_runs(icu: Icu) -> list[Run]:
    """Leads each character to the next that has the same simple case folding, and the last back to the first."""
    fold = icu.function("u_foldCase")
    orbits: dict[int, list[int]] = defaultdict(list)
    for code_point in CODE_POINTS:
        if (folded := fold(code_point, 0)) != code_point:
            orbits[folded].append(code_point)
    following: dict[int, int] = {}
    for folded, others in orbits.items():
        orbit = sorted([folded, *others])
        following.update(zip(orbit, orbit[1:] + orbit[:1], strict=True))

    runs: list[Run] = []
    for first, target in sorted(following.items()):
        if runs and first <= runs[-1].last:
            continue
        is_pair = target == first + 1 and following[target] == first
        run = Run(first, target, IN_PAIRS) if is_pair else Run(first, first, target - first)
        if runs and runs[-1].last == first - 1 and runs[-1].delta == run.delta:
            runs[-1].last = run.last
        else:
            runs.append(run)
    return runs


def array(declaration: str, items: Iterable[object]) -> str:
    body = textwrap.fill(" ".join(f"{item}," for item in items), 120, initial_indent="    ", subsequent_indent="    ")
    return f"static const {declaration} = {{\n{body}\n}};\n"


def write(path: str, comment: str, parts: list[str]) -> None:
    heading = f"/* {comment}. Written by scripts/{Path(__file__).name}. */\n// clang-format off\n"
    (SOURCES / path).write_text(heading + "\n".join(parts) + "// clang-format on\n")


def write_classes(icu: Icu, categories: dict[str, list[Run]]) -> None:
    groups = {name: encode(runs) for name, runs in (categories | ranges_by_name(icu, SCRIPT, LONG_NAME)).items()}
    names = textwrap.wrap(" ".join(groups), 112)
    parts = [
        f"enum {{ CATEGORY_COUNT = {len(categories)} }};\n",
        "static const char group_names[] =\n" + "\n".join(f'    "{line} "' for line in names) + ";\n",
        array("uint16_t group_sizes[]", map(len, groups.values())),
        array("uint8_t group_ranges[]", (byte for encoded in groups.values() for byte in encoded)),
        array("case_run case_runs[]", (f"{{{r.first},{r.last - r.first + 1},{r.delta}}}" for r in case_runs(icu))),
    ]
    write("compute/regex/unicode_tables.inc", "Unicode 15.0, as character_class.c describes", parts)


def write_punctuation(icu: Icu, categories: dict[str, list[Run]]) -> None:
    marks = [c for name, runs in categories.items() if name[0] == "P" for r in runs for c in range(r.first, r.last + 1)]
    runs: list[Run] = []
    for mark in sorted(marks):
        if icu.version("u_charAge", mark) <= TEXT_UNICODE_VERSION:
            extend(runs, mark)
    table = array("tfc_code_range punctuation[]", (f"{{{run.first:#x},{run.last:#x}}}" for run in runs))
    write("ops/text/punctuation.inc", "The punctuation of Unicode 12.1", [table])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the path of libicuuc.so")
    icu = Icu(parser.parse_args().library)
    if icu.version("u_getUnicodeVersion") != UNICODE_VERSION:
        sys.exit(f"ICU 72 or 73 is needed, not {icu.release}")
    categories = ranges_by_name(icu, GENERAL_CATEGORY, SHORT_NAME)
    write_classes(icu, categories)
    write_punctuation(icu, categories)


if __name__ == "__main__":
    main()
