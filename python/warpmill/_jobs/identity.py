"""What a checkpoint knows a job by, beyond the code that is compiled."""

import hashlib
import linecache
import marshal
import sys
import warnings
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any

from .._imports import names_in
from .watch import Watch

PLAIN = str, bytes, int, float, list, tuple, dict, set, frozenset


def names_in_functions(source: str) -> Iterator[str]:
    """A global that only the top level uses, such as a start time, changes no result."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The import has given them.
        module = compile(source, "<job>", "exec")
    for constant in module.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


def plain_bytes(value: Any) -> bytes:
    """Empty unless it is made of built-in types. Version 2 ignores which objects are shared."""
    if not isinstance(value, PLAIN):
        return b""
    try:
        return marshal.dumps(dict(value) if isinstance(value, dict) else value, 2)
    except ValueError:
        return b""


def source_of(module: ModuleType) -> str:
    return "".join(linecache.getlines(module.__file__ or ""))


def identify_modules() -> str:
    """A hash of the job's own modules, and of the plain values that their functions may read."""
    modules = [each for _, each in sorted(sys.modules.items()) if Watch.is_own_module(each)]
    sources = [source_of(each) for each in modules if str(each.__file__).endswith(".py")]
    names = {name for text in sources for name in names_in_functions(text)}
    digest = hashlib.sha256(repr(sources).encode())
    for module in modules:
        for name in sorted(names & vars(module).keys()):
            if not name.startswith("__"):
                digest.update(plain_bytes(vars(module)[name]))
    return digest.hexdigest()
