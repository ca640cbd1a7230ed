"""The `tfc` command, which the package holds as a program of its own."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(Path(__file__).parent / "bin" / "tfc", ["tfc", *sys.argv[1:]])


if __name__ == "__main__":
    main()
