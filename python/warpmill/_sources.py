"""The C of jobs and kernels. A string gets a file, since that is what the library compiles."""

import functools
import os
import stat
from ctypes import byref, c_char_p

from ._library import Error, Path, decode, encode, function


def is_source(given: Path) -> bool:
    return isinstance(given, str) and "#include" in given and "\n" in given


@functools.cache
def example_names() -> frozenset[str]:
    names, name, index = set(), c_char_p(), 0
    while function("example_file")(index, byref(name), byref(c_char_p())):
        names.add(decode(name.value).partition("/")[0].removesuffix(".c").removesuffix(".py"))
        index += 1
    return frozenset(names)


def identity_of(given: Path) -> object:
    """What stays the same only while the job does. None if that takes the preprocessor to tell."""
    # The library reads a job in Python again for each run.
    if given in example_names() or os.fspath(given).endswith(".py"):
        return given
    if is_source(given):
        path, text = None, os.fsencode(given)
    elif os.path.isfile(given) and os.access(given, os.R_OK):
        with open(given, "rb") as file:
            path, text = os.path.abspath(given), file.read()
    else:
        return None
    # The system's headers and ours are never edited.
    usual = sum(text.count(b"#include <%c" % letter) for letter in range(ord("a"), ord("z") + 1))
    return (path, text) if text.count(b"include") == usual else None


def path_of(given: Path, suffix: str = ".c") -> Path:
    """The same text has the same path in every process, and so is compiled only once."""
    return store(os.fsencode(given), suffix) if is_source(given) else given


def store(text: bytes, suffix: str) -> str:
    # These are slow to import.
    import hashlib
    import tempfile

    folder = os.path.join(tempfile.gettempdir(), f"warpmill-sources-{os.geteuid()}")
    os.makedirs(folder, 0o700, exist_ok=True)
    found = os.lstat(folder)
    # Whoever can write here chooses the code that this user runs.
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise Error(f"{folder} is not this user's private folder; remove it, or set TMPDIR")
    path = os.path.join(folder, hashlib.sha256(text).hexdigest()[:32] + suffix)
    descriptor, unfinished = tempfile.mkstemp(dir=folder)
    with open(descriptor, "wb") as file:
        file.write(text)
    os.replace(unfinished, path)
    return path


def name_of(links: list[Path]) -> bytes:
    """One job, or a chain, as the library names it."""
    paths = [encode(path_of(link)) for link in links]
    if not paths or (len(paths) > 1 and any(b"," in path for path in paths)):
        raise ValueError("a chain is one job or more, and no path in it has a comma")
    return b",".join(paths)
