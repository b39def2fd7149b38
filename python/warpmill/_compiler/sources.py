"""Finds the syntax of a function that CPython has made."""

import ast
import builtins
import contextlib
import functools
import inspect
import linecache
import os
from collections import ChainMap
from types import CodeType, FunctionType
from typing import Any

from .._imports import is_installed, resolve_imports
from .values import Constant, Function, Unsupported, Value

LIBRARY = os.path.join(os.path.dirname(__file__), "library")
Definition = ast.FunctionDef | ast.Lambda


@functools.cache
def definitions_in(file: str) -> dict[tuple[int, str], list[Definition]]:
    found: dict[tuple[int, str], list[Definition]] = {}
    for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
        if isinstance(node, ast.Lambda):
            found.setdefault((node.lineno, "<lambda>"), []).append(node)
        elif isinstance(node, ast.FunctionDef):
            first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            found[first, node.name] = [node]
    return found


def has_code(node: Definition, code: CodeType) -> bool:
    """For one of several lambdas on a line."""
    outer = f"lambda {', '.join(code.co_freevars)}: {ast.unparse(node)}"
    made = compile(outer, "", "eval")
    for _ in range(2):
        made = [each for each in made.co_consts if isinstance(each, CodeType)][-1]
    return essence_of(made) == essence_of(code)


def essence_of(code: CodeType) -> tuple[Any, ...]:
    parts = [
        essence_of(each) if isinstance(each, CodeType) else repr(each) for each in code.co_consts
    ]
    return code.co_code, code.co_names, code.co_varnames, code.co_freevars, parts


def is_own(function: object) -> bool:
    """Whether it is the job's, and not of Python's library or of a package."""
    return isinstance(function, FunctionType) and not is_installed(function.__code__.co_filename)


def unwrapped(function: Any) -> Any:
    """A cache changes no result, unless it is a singleton's."""
    return function.__wrapped__ if hasattr(type(function), "cache_info") else function


def is_singleton(function: Any) -> bool:
    """A cached function with no parameters gives every call one object, as a global does."""
    inner = unwrapped(function)
    return inner is not function and is_own(inner) and not inspect.signature(inner).parameters


@functools.cache
def function_of(made: FunctionType) -> Function:
    code = made.__code__
    nodes = definitions_in(code.co_filename).get((code.co_firstlineno, code.co_name), [])
    nodes = [node for node in nodes if len(nodes) == 1 or has_code(node, code)]
    if not nodes:
        raise Unsupported(
            f"the source of {made.__name__} was not found; define it with def in a file"
        )
    closure = {}
    for name, cell in zip(code.co_freevars, made.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # The cell is empty.
            closure[name] = cell.cell_contents
    last = zip(
        code.co_varnames[: code.co_argcount][::-1], (made.__defaults__ or ())[::-1], strict=False
    )
    given = dict(last) | (made.__kwdefaults__ or {})
    defaults: dict[str, Value] = {name: Constant(value) for name, value in given.items()}
    resolve_imports(made)
    names = ChainMap(closure, made.__globals__, vars(builtins))
    return Function(
        nodes[0], code.co_filename, names, defaults, None, code.co_filename.startswith(LIBRARY)
    )


def source_of(made: Any) -> Function | None:
    """If it is the job's own, and its source can be found."""
    try:
        return function_of(made) if is_own(made) else None
    except Unsupported:
        return None
