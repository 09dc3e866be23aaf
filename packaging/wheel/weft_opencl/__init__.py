"""The Weft OpenCL driver, which PyOpenCL finds without any import, and the `weft` command."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    """Becomes the `weft` command, which has to stay beside the driver."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / "weft", ["weft", *sys.argv[1:]])
