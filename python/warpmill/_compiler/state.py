"""Refuses a job whose functions change a module's state, since calls repeat and have no order."""

import ast
from collections import deque
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from .._jobs.watch import describe_change
from .scopes import body_of, declared_outside, own_nodes, parameters_of, stored_names
from .sources import Definition, is_singleton, source_of, unwrapped
from .values import Constant, Function

CONTAINERS = list, dict, set, deque, bytearray
CHANGES = frozenset(
    "add append appendleft clear difference_update discard extend insert intersection_update pop "
    "popitem popleft remove reverse setdefault sort subtract update".split()
)


class ChangesState(Exception):
    pass


def root_of(node: ast.AST) -> str | None:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def changed_name(node: ast.AST, outside: dict[str, Any]) -> str | None:
    if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return root_of(node)
    if not isinstance(node, ast.Call):
        return None
    if isinstance(node.func, ast.Attribute) and node.func.attr in CHANGES:
        name = root_of(node.func)
        return name if isinstance(outside.get(name or ""), CONTAINERS) else None
    is_next = isinstance(node.func, ast.Name) and node.func.id == "next"
    return root_of(node.args[0]) if is_next and node.args else None


def find_changes(node: Definition, outside: dict[str, Any]) -> Iterator[tuple[int, str]]:
    """`outside` has what lasts from call to call, by the names that the function sees."""
    body = body_of(node)
    declared = declared_outside(own_nodes(body))
    hidden = (stored_names(body).keys() | parameters_of(node)) - declared
    outside = {name: value for name, value in outside.items() if name not in hidden}
    for each in own_nodes(body):
        if isinstance(each, ast.Global):
            yield from ((each.lineno, name) for name in each.names if name in stored_names(body))
        elif isinstance(each, ast.Nonlocal):
            yield from ((each.lineno, name) for name in each.names if name in outside)
        elif isinstance(each, Definition):
            yield from find_changes(each, outside)
        elif isinstance(each, ast.expr):
            for part in ast.walk(each) if hasattr(each, "generators") else [each]:
                inner = {
                    t.id
                    for t in ast.walk(each)
                    if isinstance(t, ast.Name) and isinstance(t.ctx, ast.Store)
                }
                if (name := changed_name(part, outside)) in outside.keys() - inner:
                    yield each.lineno, name or ""


def changed_defaults(function: Function) -> Iterator[tuple[int, str]]:
    body = body_of(function.node)
    lasting = {
        name: given.value
        for name, given in function.defaults.items()
        if isinstance(given, Constant)
        and isinstance(given.value, CONTAINERS)
        and name not in stored_names(body)
    }
    for node in own_nodes(body):
        if isinstance(node, ast.expr) and (name := changed_name(node, lasting)) in lasting:
            yield node.lineno, name or ""


def named_by(function: Function) -> Iterator[Any]:
    for node in ast.walk(function.node):
        if isinstance(node, ast.Name):
            yield function.names.get(node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            owner = function.names.get(node.value.id)
            if isinstance(owner, ModuleType | type):
                yield vars(owner).get(node.attr)


def reachable(roots: list[Any]) -> Iterator[Function]:
    seen: set[FunctionType] = set()
    while roots:
        made = unwrapped(roots.pop())
        function = source_of(made)
        if not function or made in seen:
            continue
        seen.add(made)
        yield function
        roots += named_by(function)


def find_singletons(functions: list[Function]) -> list[Any]:
    named = (each for function in functions for each in named_by(function))
    return [each for each in named if is_singleton(each)]


def check_state(functions: list[Function]) -> None:
    for function in functions:
        for line, name in (
            *find_changes(function.node, dict(function.names)),
            *changed_defaults(function),
        ):
            raise ChangesState(f"{function.file}:{line} changes {describe_change(name)}")
