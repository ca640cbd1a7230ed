"""Lets a timer that was linked to libtfc run on the real libtensorflow."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

Environment = dict[str, str]


@contextmanager
def reference_environment(build: Path) -> Iterator[Environment]:
    """The timers ask for libtfc by its soname, and with these variables find libtensorflow under that name."""
    if "TFC_REFERENCE_LIBRARY" not in os.environ:
        sys.exit("TFC_REFERENCE_LIBRARY must name the real libtensorflow.so")
    reference = Path(os.environ["TFC_REFERENCE_LIBRARY"]).resolve()
    with tempfile.TemporaryDirectory() as swap:
        Path(swap, (build / "libtfc.so").readlink()).symlink_to(reference)
        yield {"LD_LIBRARY_PATH": f"{swap}:{reference.parent}", "TF_CPP_MIN_LOG_LEVEL": "3"}
