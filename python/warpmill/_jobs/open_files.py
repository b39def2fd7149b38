"""The files that a job's top level has left open, which its workers inherit by a fork."""

import fcntl
import gc
import io
import os
import sys
from typing import Any

FILES = io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom


def is_state(file: Any) -> bool:
    """Whether calls write it or read it in turn. Bytes that are only read are sought by place.

    A line buffer loses nothing, and is how logs are written.
    """
    try:
        is_log = getattr(file, "line_buffering", False)
        return isinstance(file, FILES) and file.seekable() and file.fileno() > 2 and not is_log
    except (OSError, ValueError):
        return False


def position_of(file: Any) -> int | None:
    try:
        return int(file.tell())
    except (OSError, ValueError):  # A loop has read it, or it is closed.
        return None


def flush_open_files() -> list[Any]:
    """Before the fork. Gives those that are state."""
    logging = sys.modules.get("logging")
    handlers = (logging.StreamHandler,) if logging else ()
    found = [each for each in gc.get_objects() if issubclass(type(each), (*FILES, *handlers))]
    files = [*filter(is_state, found)]
    for file in files:
        file.flush()
    logs = [each.stream for each in found if isinstance(each, handlers)]
    buffers = [getattr(each, "buffer", None) for each in found]
    left_out = {*map(id, logs + buffers)}
    return [file for file in files if id(file) not in left_out]


def open_readers_again() -> None:
    """After the fork, so that one worker's seek does not move another's."""
    for number in map(int, os.listdir("/proc/self/fd")):
        path = f"/proc/self/fd/{number}"
        if number <= 2 or not os.path.isfile(path):
            continue
        if fcntl.fcntl(number, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            with open(path, "rb", buffering=0) as own:
                own.seek(os.lseek(number, 0, os.SEEK_CUR))
                os.dup2(own.fileno(), number, inheritable=False)
