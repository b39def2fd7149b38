"""Python's built-in functions and methods, in the Python that is compiled."""

from ..._jobs.context import UsageError
from ..values import MISSING
from . import builtins, containers, iteration, jobs, json_text, numbers, regexes, texts
from .registry import (
    FOLDED,
    FORM_OF,
    FUNCTIONS,
    METHODS,
    NATIVES,
    PROPERTIES,
    WITH_LIST,
    is_lazy,
    native,
)

MODULES = {
    each.__name__
    for each in (builtins, containers, iteration, jobs, json_text, numbers, regexes, texts)
}

__all__ = [
    "FOLDED",
    "FORM_OF",
    "FUNCTIONS",
    "METHODS",
    "MISSING",
    "MODULES",
    "NATIVES",
    "PROPERTIES",
    "WITH_LIST",
    "UsageError",
    "builtins",
    "containers",
    "is_lazy",
    "iteration",
    "jobs",
    "native",
    "numbers",
    "regexes",
]
