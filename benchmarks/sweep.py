#!/usr/bin/env python3
"""Times every op that has test cases beside libtensorflow, and prints a table in Markdown, worst ratio first.

It takes the plainest case of each op, tries it in each type, and enlarges it. sweep_cases.txt adds large cases that
cannot be made in that way. A ratio is libtensorflow's time over libtfc's, so above 1 is a win.
$TFC_REFERENCE_LIBRARY names libtensorflow.so.
"""

import argparse
import math
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from libraries import Environment, reference_environment

HERE = Path(__file__).resolve().parent
TYPES = ("f32", "f64", "i32", "i64", "str")
LARGE = 1 << 16  # About as many elements as the first tensor of a large case has.
LARGE_TEXT = 1 << 12
CLEAR_WIN = 1.5  # A ratio that noise seldom makes of a loss.

STRING = r'"(?:[^"\\]|\\.)*"'
TENSOR = re.compile(
    rf"(?<![=\w])(?P<type>[a-z]+\d+|str|bool)(?=[\[{{])(?:\[(?P<dims>[\d,]*)\])?(?P<values>\{{(?:{STRING}|[^}}])*\}})?"
)


def ops_of(case: str) -> list[str]:
    return re.findall(r"(?:^|;)\s*(?:\w+\s*=\s*)?([A-Z][\w>]*)", re.sub(STRING, "", case))


def dims_of(tensor: re.Match[str]) -> list[int]:
    if tensor["dims"] is None and tensor["values"]:
        return [re.sub(STRING, "", tensor["values"]).count(",") + 1]
    return [int(size) for size in (tensor["dims"] or "").split(",") if size]


def is_random(tensor: re.Match[str]) -> bool:
    return not tensor["values"] or "~" in tensor["values"]


def with_ordinary_numbers(case: str) -> str:
    """Tests dwell on NaN and the infinities, and models do not."""

    def rewrite(tensor: re.Match[str]) -> str:
        if tensor["type"][0] != "f" or not re.search("nan|inf", tensor["values"] or ""):
            return tensor[0]
        return f"{tensor['type']}[{','.join(map(str, dims_of(tensor)))}]{{0.1~0.9}}"

    return TENSOR.sub(rewrite, case)


def oddness(case: str) -> tuple[int, bool, bool]:
    """The plainest case has few statements, and tensors of random numbers or of text."""
    tensors = [tensor for tensor in TENSOR.finditer(case) if math.prod(dims_of(tensor)) > 1]
    is_typical = bool(tensors) and (tensors[0]["type"] == "str" or is_random(tensors[0]))
    return len(ops_of(case)), not is_typical, not tensors or tensors[0]["type"] not in ("f32", "str")


def in_each_type(case: str) -> list[str]:
    first = TENSOR.search(case)
    if not first or first["type"] == "str" or not is_random(first):
        return [case]
    return list(dict.fromkeys([case, *(re.sub(rf"\b{first['type']}\b", name, case) for name in TYPES)]))


def enlargements(case: str) -> Iterator[str]:
    """Guesses at a large form of the case, the most natural first. An op refuses those that make no sense."""
    first = next((tensor for tensor in TENSOR.finditer(case) if math.prod(dims_of(tensor)) > 1), None)
    if not first:
        return
    dims = dims_of(first)
    growth = max((LARGE_TEXT if first["type"] == "str" else LARGE) // math.prod(dims), 1)
    factor = round(growth ** (1 / sum(size > 1 for size in dims)))

    def resized(applies: Callable[[re.Match[str]], bool], resize: Callable[[list[int]], list[int]]) -> str:
        def rewrite(tensor: re.Match[str]) -> str:
            sizes = resize(dims_of(tensor)) if dims_of(tensor) and applies(tensor) else []
            if not sizes or math.prod(sizes) > 16 * LARGE:
                return tensor[0]
            return f"{tensor['type']}[{','.join(map(str, sizes))}]{tensor['values'] or ''}"

        return TENSOR.sub(rewrite, case)

    def every_axis(sizes: list[int]) -> list[int]:
        return [size * factor if size > 1 else size for size in sizes]

    def first_axis(sizes: list[int]) -> list[int]:
        return [sizes[0] * growth, *sizes[1:]]

    if is_random(first) and len(dims) < 4:
        yield resized(is_random, every_axis)
    yield resized(lambda tensor: dims_of(tensor)[0] == dims[0], first_axis)
    yield resized(lambda tensor: tensor.start() == first.start(), first_axis)


@dataclass
class Timing:
    """The best times so far, in microseconds. They stay infinite for a library that refuses the case."""

    case: str
    mode: str
    ours: float = math.inf
    theirs: float = math.inf

    @property
    def ran_on_both(self) -> bool:
        return math.isfinite(self.ours + self.theirs)

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


@dataclass
class Sweep:
    options: argparse.Namespace

    def times(self, cases: list[str], mode: str, seconds: float, env: Environment) -> list[float]:
        """NaN stands for a case that the library refuses, or that ends the timer."""
        command = [self.options.build / "benchmarks/time_cases", str(self.options.threads), str(seconds), mode]
        times: list[float] = []
        while len(times) < len(cases):
            text = "".join(f"{case}\n" for case in cases[len(times) :]).encode()
            done = subprocess.run(command, input=text, capture_output=True, env=os.environ | env, check=False)
            times += map(float, re.findall(rb"^(?:nan|\d+\.\d{6})$", done.stdout, re.MULTILINE))
            if len(times) < len(cases):
                times.append(math.nan)
        return times

    def runnable(self, cases: list[str]) -> list[str]:
        return [case for case, time in zip(cases, self.times(cases, "graph", 0, {}), strict=True) if time >= 0]

    def is_wanted(self, op: str) -> bool:
        return bool(re.search(self.options.ops, op))

    def small_cases(self) -> list[str]:
        files = sorted(HERE.parent.glob("tests/ops/cases/*.txt"))
        listing = subprocess.check_output([self.options.build / "benchmarks/list_cases", *files], text=True)
        plainest: dict[str, str] = {}
        for case in sorted(map(with_ordinary_numbers, listing.split("\n")), key=oddness):
            for op in filter(self.is_wanted, ops_of(case)):
                plainest.setdefault(op, case)
        return self.runnable(sorted({typed for case in plainest.values() for typed in in_each_type(case)}))

    def large_cases(self, small: list[str]) -> list[str]:
        lines = (HERE / "sweep_cases.txt").read_text().splitlines()
        written = [line for line in lines if any(map(self.is_wanted, ops_of(line)))]
        large = self.runnable([typed for case in written for typed in in_each_type(case)])
        pending = [enlargements(case) for case in small]
        while guesses := {guess: rest for rest in pending if (guess := next(rest, None))}:
            accepted = self.runnable(list(guesses))
            large += accepted
            pending = [rest for guess, rest in guesses.items() if guess not in accepted]
        return large

    def race(self, cases: list[str], mode: str, reference: Environment) -> list[Timing]:
        """The libraries take turns, and each keeps its best. Later rounds leave out the cases that are clearly won."""
        timings = close = [Timing(case, mode) for case in cases]
        for _ in range(self.options.rounds):
            texts = [timing.case for timing in close]
            ours, theirs = (self.times(texts, mode, self.options.seconds, env) for env in ({}, reference))
            for timing, our_time, their_time in zip(close, ours, theirs, strict=True):
                timing.ours, timing.theirs = min(timing.ours, our_time), min(timing.theirs, their_time)
            close = [timing for timing in close if timing.ran_on_both and timing.ratio < CLEAR_WIN]
        return [timing for timing in timings if timing.ran_on_both]


def print_report(timings: list[Timing], below: float) -> None:
    print("| Case | Mode | libtfc, µs | libtensorflow, µs | Ratio |\n|---|---|--:|--:|--:|")
    for row in sorted(timings, key=lambda timing: timing.ratio):
        if row.ratio < below:
            print(f"| `{row.case}` | {row.mode} | {row.ours:.1f} | {row.theirs:.1f} | {row.ratio:.2f} |")
    ops = {op for timing in timings for op in ops_of(timing.case)}
    mean = geometric_mean(timing.ratio for timing in timings)
    print(f"\n{len(timings)} timings of {len(ops)} ops; the geometric mean of the ratios is {mean:.2f}.")
    for bound in (1.0, 0.8):
        losers = sorted({ops_of(timing.case)[-1] for timing in timings if timing.ratio < bound})
        print(f"\nOps with a timing below {bound}: {len(losers)}.", *losers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", default="", help="a regular expression for the ops' names")
    parser.add_argument("--sizes", nargs="+", choices=("small", "large"), default=("small", "large"))
    parser.add_argument("--modes", nargs="+", choices=("graph", "eager"), default=("graph", "eager"))
    parser.add_argument("--below", type=float, default=math.inf, help="list only the ratios below this")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.001, help="of each measurement")
    options = parser.parse_args()

    sweep = Sweep(options)
    with reference_environment(options.build) as reference:
        small = sweep.small_cases()
        cases = (small if "small" in options.sizes else []) + (
            sweep.large_cases(small) if "large" in options.sizes else []
        )
        rows = [row for mode in options.modes for row in sweep.race(cases, mode, reference)]
    if not rows:
        parser.error("no case runs on both libraries")
    print_report(rows, options.below)


if __name__ == "__main__":
    main()
