#!/usr/bin/env python3
"""Regenerates the Unicode tables of the regular expressions, from the character database of an ICU library.

They are those of the version that TensorFlow's RE2 has, which is the one in ICU 72 and 73.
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

OUTPUT = Path(__file__).resolve().parent.parent / "src/compute/regex/unicode_tables.inc"
UNICODE_VERSION = (15, 0)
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


@dataclass
class Run:
    first: int
    last: int
    delta: int = 0


def ranges_by_name(icu: Icu, unicode_property: int, name_choice: int) -> dict[str, list[Run]]:
    value_of = icu.function("u_getIntPropertyValue")
    name_of = icu.function("u_getPropertyValueName", ctypes.c_char_p)
    ranges: dict[int, list[Run]] = defaultdict(list)
    for code_point in CODE_POINTS:
        runs = ranges[value_of(code_point, unicode_property)]
        if runs and runs[-1].last == code_point - 1:
            runs[-1].last = code_point
        else:
            runs.append(Run(code_point, code_point))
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
    following = {}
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the path of libicuuc.so")
    icu = Icu(parser.parse_args().library)
    version = (ctypes.c_uint8 * 4)()
    icu.function("u_getUnicodeVersion", None)(version)
    if tuple(version[:2]) != UNICODE_VERSION:
        sys.exit(f"this ICU has Unicode {version[0]}.{version[1]}; ICU 72 or 73 is needed")

    categories = ranges_by_name(icu, GENERAL_CATEGORY, SHORT_NAME)
    groups = {name: encode(runs) for name, runs in (categories | ranges_by_name(icu, SCRIPT, LONG_NAME)).items()}
    names = textwrap.wrap(" ".join(groups), 112)
    parts = [
        f"/* Unicode {version[0]}.{version[1]}, as character_class.c describes. Written by scripts/{Path(__file__).name}. */",
        "// clang-format off",
        f"enum {{ CATEGORY_COUNT = {len(categories)} }};\n",
        "static const char group_names[] =\n" + "\n".join(f'    "{line} "' for line in names) + ";\n",
        array("uint16_t group_sizes[]", map(len, groups.values())),
        array("uint8_t group_ranges[]", (byte for encoded in groups.values() for byte in encoded)),
        array("case_run case_runs[]", (f"{{{r.first},{r.last - r.first + 1},{r.delta}}}" for r in case_runs(icu))),
    ]
    OUTPUT.write_text("\n".join(parts) + "// clang-format on\n")


if __name__ == "__main__":
    main()
