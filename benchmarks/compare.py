#!/usr/bin/env python3
"""Times libtfc beside libtensorflow, LiteRT, OpenVINO and OpenBLAS, and prints tables in Markdown.

Contenders take turns, and each keeps its best median of the rounds. libtensorflow gets the better of oneDNN on and off.
A ratio is their figure over ours, so above 1 is a win. $TFC_REFERENCE_LIBRARY names libtensorflow.so.
"""

import argparse
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from chart import write_chart
from libraries import Environment, reference_environment
from time_peer import check

Figures = list[float]
Measure = Callable[[], Figures]


@dataclass
class Race:
    options: argparse.Namespace
    libraries: dict[str, list[Environment]]

    def best(self, contenders: dict[str, list[Measure]]) -> dict[str, Figures]:
        figures: dict[str, list[Figures]] = {name: [] for name in contenders}
        for _ in range(self.options.rounds):
            for name, measures in contenders.items():
                figures[name] += [measure() for measure in measures]
        return {name: [min(column) for column in zip(*rows, strict=True)] for name, rows in figures.items()}

    def on_both(self, measure: Callable[[Environment], Figures]) -> dict[str, list[Measure]]:
        return {name: [partial(measure, env) for env in envs] for name, envs in self.libraries.items()}

    def timer(self, name: str, *arguments: object, env: Environment, stdin: bytes = b"") -> bytes:
        return output_of([self.options.build / "benchmarks" / name, *arguments], env, stdin)

    def op(self, feeds: str, statements: str, env: Environment) -> Figures:
        return [float(self.timer("time_op", self.options.threads, self.options.seconds, feeds, statements, env=env))]

    def eager(self, env: Environment) -> Figures:
        return [float(self.timer("time_eager", self.options.seconds, env=env))]

    def model(self, folder: Path, callers: int, env: Environment) -> Figures:
        """Microseconds a run, milliseconds from starting the process to the first result, and peak megabytes."""
        sample = dict(np.load(folder / "sample.npz"))
        x = sample["input"]
        feed = f"{sample['feed']}={x.dtype.kind}32[{','.join(map(str, x.shape))}]"
        arguments = (self.options.threads, self.options.seconds, callers, folder / "saved_model", feed, sample["fetch"])
        start = time.monotonic()
        line, _, result = self.timer("time_model", *arguments, env=env, stdin=x.tobytes()).partition(b"\n")
        check(np.frombuffer(result, np.float32), sample["output"])
        first_result, megabytes, microseconds = map(float, line.split())
        return [microseconds, (first_result - start) * 1e3, megabytes]

    def peer(self, name: str, *arguments: object) -> list[Measure]:
        script = Path(__file__).with_name("time_peer.py")
        command = [sys.executable, script, name, self.options.threads, self.options.seconds, *arguments]
        return [lambda: [float(output_of(command, {}))]]


def output_of(command: Iterable[object], env: Environment, stdin: bytes = b"") -> bytes:
    done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, env=os.environ | env, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode(errors="replace"))
    return done.stdout


def figure(x: float) -> str:
    return f"{x:,.{max(0, 2 - math.floor(math.log10(x)))}f}"


def print_row(*cells: object) -> None:
    print("|", " | ".join(figure(cell) if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


def race_models(race: Race) -> None:
    results = {}
    for folder in sorted(path.parent for path in race.options.models.glob("*/sample.npz")):
        contenders = race.on_both(partial(race.model, folder, 1)) | {"LiteRT": race.peer("litert", folder)}
        if race.options.openvino:
            contenders["OpenVINO"] = race.peer("openvino", folder, race.options.openvino)
        results[folder.name] = race.best(contenders)
    latencies = {model: {name: figures[0] for name, figures in rows.items()} for model, rows in results.items()}

    print_head("Latency, µs", *next(iter(latencies.values())), "Ratio to libtensorflow", "Ratio to the best")
    ratios = []
    for model, times in latencies.items():
        ours, *theirs = times.values()
        ratios.append((theirs[0] / ours, min(theirs) / ours))
        print_row(model, ours, *theirs, *ratios[-1])
    print_row("Geometric mean", *[""] * len(times), *map(geometric_mean, zip(*ratios, strict=True)))

    print_head("Model", "First result, ms", "libtensorflow", "Ratio", "Peak memory, MB", "libtensorflow", "Ratio")
    for model, rows in results.items():
        (_, cold, memory), (_, their_cold, their_memory) = rows["libtfc"], rows["libtensorflow"]
        print_row(model, cold, their_cold, their_cold / cold, memory, their_memory, their_memory / memory)
    if race.options.chart:
        write_chart(race.options.chart, latencies)


def race_products(race: Race) -> None:
    print_head("MatMul, m x n x k; µs", "libtfc", "libtensorflow", "Ratio", "OpenBLAS", "Ratio")
    for dtype in ("f32", "f64"):
        for m, n, k in ((4, 4, 4), (1, 512, 512), (64, 64, 64), (256, 256, 256), (1024, 1024, 1024)):
            x, w = f"x={dtype}[{m},{k}]", f"{dtype}[{k},{n}]"
            for weights, case in {"constant": (x, f"MatMul x {w}"), "fed": (f"{x} w={w}", "MatMul x w")}.items():
                contenders = race.on_both(partial(race.op, *case)) | {"blas": race.peer("openblas", dtype, m, n, k)}
                (ours,), (theirs,), (blas,) = race.best(contenders).values()
                print_row(f"{dtype} {m} x {n} x {k}, {weights}", ours, theirs, theirs / ours, blas, blas / ours)


def race_memory_ops(race: Race) -> None:
    print_head("Op on f32[n,n,n]; µs", "n", "libtfc", "libtensorflow", "Ratio", "% of memcpy's bytes a second")
    # Each with how many tensors of that size it reads and writes.
    cases = {"AddV2 x y": 3, "AddV2 x row": 2, "Transpose x [0,2,1]": 2, "Transpose x [1,0,2]": 2}
    cases |= {f"{op} x {axes}": 1 for op in ("Sum", "Mean", "Max") for axes in ("0", "1", "2", "[0,1,2]")}
    for statement, tensors in cases.items():
        for n in (4, 48, 256):
            feeds = {"x": f"f32[{n},{n},{n}]", "y": f"f32[{n},{n},{n}]", "row": f"f32[{n}]"}
            used = " ".join(f"{name}={feed}" for name, feed in feeds.items() if name in statement.split())
            contenders = race.on_both(partial(race.op, used, statement))
            if n == 256:
                contenders["memcpy"] = race.peer("memcpy", 4 * n**3)
            (ours,), (theirs,), *copies = race.best(contenders).values()
            share = 100 * (tensors / ours) / (2 / copies[0][0]) if copies else ""
            print_row(f"`{statement}`", n, ours, theirs, theirs / ours, share)


def race_overheads(race: Race) -> None:
    print_head("µs", "libtfc", "libtensorflow", "Ratio")
    cases: dict[str, Callable[[Environment], Figures]] = {
        "An eager add of two scalars": race.eager,
        "An empty run": partial(race.op, "", "NoOp"),
    }
    for model in ("mlp_tiny", "keyword_spotter"):
        for callers in (1, 2, 8):
            title = f"Between results of {model}, {callers} at once on one TF_Session"
            cases[title] = partial(race.model, race.options.models / model, callers)
    for title, measure in cases.items():
        (ours, *_), (theirs, *_) = race.best(race.on_both(measure)).values()
        print_row(title, ours, theirs, theirs / ours)


SUITES = {"models": race_models, "products": race_products, "memory": race_memory_ops, "overheads": race_overheads}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES, nargs="+")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--models", type=Path, default=Path("build/models"), help="as make_models.py wrote it")
    parser.add_argument("--openvino", help="the path of libopenvino_c.so")
    parser.add_argument("--chart", type=Path, help="an SVG file for the models' latencies")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.3, help="of each measurement")
    options = parser.parse_args()
    with reference_environment(options.build) as real:
        libraries: dict[str, list[Environment]] = {"libtfc": [{}]}
        libraries["libtensorflow"] = [real | {"TF_ENABLE_ONEDNN_OPTS": on} for on in "01"]
        for suite in options.suite:
            SUITES[suite](Race(options, libraries))


if __name__ == "__main__":
    main()
