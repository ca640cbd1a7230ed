#!/usr/bin/env python3
"""Rewrites src/ir/text_signatures.txt with the signature of each op in src/ops/text. Needs tensorflow-text 2.19."""

import re

import tensorflow_text  # noqa: F401  # It registers the ops.
from tensorflow.python.framework import op_def_registry
from update_signatures import ROOT, format_op


def main() -> None:
    sources = "".join(path.read_text() for path in (ROOT / "src/ops/text").glob("*.c"))
    names = sorted(name.replace("TFText_", "TFText>") for name in re.findall(r"tfc_op tfc_op_(\w+)", sources))
    lines = [format_op(op, op) + "\n" for op in map(op_def_registry.get, names)]
    (ROOT / "src/ir/text_signatures.txt").write_text("".join(lines), encoding="ascii")


if __name__ == "__main__":
    main()
