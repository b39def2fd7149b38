"""Becomes the command that the wheel brings."""

import os
import signal
import sys

from ._library import NATIVE, offer_compiler


def main() -> None:
    # Python ignores these, and the command would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("WARPMILL_PYTHON", sys.executable)
    offer_compiler()
    command = os.path.join(NATIVE, "bin", "warpmill")
    is_hadoop = os.path.basename(sys.argv[0]) in ("hadoop", "mapred")
    os.execv(command, [command, *["hadoop"] * is_hadoop, *sys.argv[1:]])


if __name__ == "__main__":
    main()
