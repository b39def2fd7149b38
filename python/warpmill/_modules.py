"""A job that is given as a module or as functions gets a file, since another process imports it."""

import ast
import functools
import inspect
import io
import pickle
import sys
import textwrap
from collections.abc import Iterable, Mapping
from types import FunctionType, ModuleType
from typing import Any

from ._imports import names_in
from ._library import CompileError
from ._sources import store

NAMES = "mapper", "combiner", "reducer", "table"


def is_importable(function: FunctionType) -> bool:
    module = sys.modules.get(function.__module__)
    is_installed = function.__code__.co_filename.startswith(
        (sys.prefix, sys.base_prefix, "<frozen")
    )
    is_ours = function.__module__.startswith("warpmill.")
    return (is_installed or is_ours) and getattr(module, function.__name__, None) is function


def definition_of(function: FunctionType) -> ast.FunctionDef | ast.Lambda:
    """Without what was evaluated when it was defined."""
    from ._compiler.sources import function_of
    from ._compiler.values import Unsupported

    try:
        node = ast.parse(ast.unparse(function_of(function).node)).body[0]
    except Unsupported as cause:
        raise CompileError(str(cause)) from None
    made = node.value if isinstance(node, ast.Expr) else node
    assert isinstance(made, ast.FunctionDef | ast.Lambda)
    made.args.defaults, made.args.kw_defaults = [], [None] * len(made.args.kwonlyargs)
    for part in ast.walk(made.args):
        if isinstance(part, ast.arg):
            part.annotation = None
    if isinstance(made, ast.FunctionDef):
        made.decorator_list, made.returns = [], None
    return made


class Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType) and value.__module__ == "__main__":
            raise pickle.PicklingError(f"another process cannot import {value.__name__}")
        return NotImplemented


def pickled(value: Any) -> bytes:
    file = io.BytesIO()
    Pickler(file).dump(value)
    return file.getvalue()


class Writer:
    """Each function is defined inside a maker, whose arguments are the names that it uses."""

    def __init__(self) -> None:
        self.lines = ["import importlib, pickle"]
        self.known: dict[int, str] = {}
        self.unfinished: set[int] = set()

    def expression(self, value: Any) -> str:
        value = value.__wrapped__ if isinstance(value, type(functools.cache(len))) else value
        if isinstance(value, ModuleType):
            return f"importlib.import_module({value.__name__!r})"
        if isinstance(value, FunctionType) and not is_importable(value):
            return self.function(value)
        if id(value) not in self.known:
            self.known[id(value)] = f"constant_{len(self.known)}"
            try:
                self.lines.append(f"{self.known[id(value)]} = pickle.loads({pickled(value)!r})")
            except (pickle.PicklingError, TypeError, AttributeError) as cause:
                raise CompileError(
                    f"the job uses {value!r:.60}, which cannot be pickled ({cause}); "
                    "put the job in a file"
                ) from None
        return self.known[id(value)]

    def import_submodules(self, values: Iterable[Any], names: set[str]) -> None:
        """`import xml.sax` leaves only the name xml."""
        for module in (each for each in values if isinstance(each, ModuleType)):
            inner = [f"{module.__name__}.{name}" for name in sorted(names)]
            loaded = [name for name in inner if name in sys.modules]
            self.lines += [f"importlib.import_module({name!r})" for name in loaded]
            self.import_submodules(
                [sys.modules[name] for name in loaded if sys.modules[name].__name__ == name], names
            )

    def function(self, function: FunctionType) -> str:
        if id(function) in self.unfinished:
            raise CompileError(
                f"{function.__name__} is called by a function that it calls; put the job in a file"
            )
        if id(function) in self.known:
            return self.known[id(function)]
        self.unfinished.add(id(function))
        node, name = definition_of(function), f"function_{len(self.known)}"
        self.known[id(function)] = name
        used = {
            each: function.__globals__[each]
            for each in names_in(function.__code__)
            if each in function.__globals__
        }
        used |= inspect.getclosurevars(function).nonlocals
        used.pop(getattr(node, "name", ""), None)
        self.import_submodules(used.values(), {*names_in(function.__code__)})
        arguments = ", ".join(self.expression(value) for value in used.values())
        defaults = "".join(f"{self.expression(value)}, " for value in function.__defaults__ or ())
        by_name = ", ".join(
            f"{key!r}: {self.expression(value)}"
            for key, value in (function.__kwdefaults__ or {}).items()
        )
        text = ast.unparse(node)
        body = f"return {text}" if isinstance(node, ast.Lambda) else f"{text}\nreturn {node.name}"
        self.lines += [
            f"def make({', '.join(used)}):",
            textwrap.indent(body, " "),
            f"{name} = make({arguments})",
        ]
        self.lines.append(
            f"{name}.__defaults__, {name}.__kwdefaults__ = ({defaults}), {{{by_name}}}"
        )
        self.unfinished.remove(id(function))
        return name


def file_of(job: ModuleType | Mapping[str, Any] | FunctionType) -> str:
    if (
        isinstance(job, ModuleType)
        and job.__name__ != "__main__"
        and (job.__file__ or "").endswith(".py")
    ):
        return job.__file__ or ""
    given = (
        {"mapper": job}
        if callable(job)
        else job
        if isinstance(job, Mapping)
        else {name: getattr(job, name, None) for name in NAMES}
    )
    if not given.get("mapper") or given.keys() - NAMES:
        raise TypeError("a job has a mapper, and may have a combiner, a reducer and table")
    writer = Writer()
    last = [f"{name} = {writer.expression(value)}" for name, value in given.items()]
    return store(
        "\n".join(
            [
                f"import sys; sys.path += {[each for each in sys.path if each]!r}",
                *writer.lines,
                *last,
                "",
            ]
        ).encode(),
        ".py",
    )
