"""What a job's code imports, and which of that is the job's own."""

import contextlib
import functools
import os
import types
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

PACKAGE = os.path.dirname(__file__)
# What a name holds from `lazy import` until its first use. Python 3.15 is the first to have it.
LAZY_IMPORT: tuple[Any, ...] = (types.LazyImportType,) if hasattr(types, "LazyImportType") else ()


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from names_in(inner) if isinstance(inner, CodeType) else ()


def resolve_imports(function: FunctionType) -> None:
    """Makes the lazy imports that it names. One that fails is left for a call to meet."""
    for name in names_in(function.__code__):
        value: Any = function.__globals__.get(name)
        if isinstance(value, LAZY_IMPORT):
            with contextlib.suppress(Exception):
                function.__globals__[name] = value.resolve()


@functools.cache
def is_in_distribution(folder: str) -> bool:
    """Whether it is a package's folder that pip has filled, as with `--target`."""
    parent = os.path.dirname(folder)
    if parent == folder or not os.path.exists(os.path.join(folder, "__init__.py")):
        return False
    with contextlib.suppress(OSError):
        if any(name.endswith(".dist-info") for name in os.listdir(parent)):
            return True
    return is_in_distribution(parent)


def is_installed(file: str) -> bool:
    """Whether it is a file of Python's library, of a package, or of ours."""
    libraries = os.path.dirname(os.__file__), PACKAGE + os.sep, "<"
    return (
        file.startswith(libraries)
        or "-packages" in file
        or is_in_distribution(os.path.dirname(file))
    )
