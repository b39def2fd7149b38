"""What the translator knows of an expression. All but Dynamic exist only while translating."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .scopes import Scope

# As in value.h and objects.h.
Tag = IntEnum(
    "Tag",
    "UNBOUND NONE BOOL INT FLOAT STR BYTES BIG PATTERN TUPLE LIST DICT SET KEYS VALUES ITEMS MATCH",
    start=0,
)
Flavour = IntEnum("Flavour", "PLAIN COUNTER DEFAULTING FROZEN_SET RANGE", start=0)
MISSING: Any = object()  # An argument that was left out.


class Unsupported(Exception):
    """The statement is left to CPython. The message completes "FILE:LINE is not compiled: "."""


class Value:
    pass


@dataclass(eq=False)
class Dynamic(Value):
    """It is known when the job runs. `code` is a C variable that nothing else assigns."""

    code: str
    is_plain: bool = False  # It is known to hold no float or bool, and no container that may.


@dataclass(eq=False)
class Constant(Value):
    value: Any


@dataclass(eq=False)
class Pack(Value):
    """A tuple that has no memory until it needs some."""

    items: list[Value]


Body = Callable[[Value], None]


@dataclass(eq=False)
class Stream(Value):
    """A generator, or the like. `emit` writes its loop around the code that a body writes."""

    emit: Callable[[Body], None]
    # For a list or a range, which can be kept and walked again.
    solid: Callable[[], Dynamic] | None = None
    is_list: bool = False
    length: Callable[[], Value] | None = None
    contains: Callable[[Value], Value] | None = None
    is_shared: bool = False  # See steps.shared.


@dataclass(eq=False)
class Function(Value):
    node: ast.FunctionDef | ast.Lambda
    file: str
    names: Mapping[str, Any]  # Its closure, then its module's, then the built-in ones.
    defaults: dict[str, Value] = field(default_factory=dict)
    parent: Scope | None = None
    is_library: bool = False


@dataclass(eq=False)
class Method(Value):
    function: Value
    owner: Value


@dataclass(eq=False)
class Native(Value):
    """The runtime's py_NAME."""

    name: str


class Caught(Value):
    """An exception that has been caught. Only CPython has its message."""
