"""The `kbann` command."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's own handler only leaves a note, which nothing would read until the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_command(["kbann", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
