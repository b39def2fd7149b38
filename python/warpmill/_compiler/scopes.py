"""The names of a function, and what is known of them at the place that is being translated."""

from __future__ import annotations

import ast
import functools
from collections import Counter
from collections.abc import Iterable, Iterator

from .values import Function, Value

COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp
Bindings = dict[str, Value]


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Those of one function, with the functions inside it but not their contents."""
    for node in nodes:
        yield node
        if isinstance(node, COMPREHENSIONS):
            yield from (each.target for each in ast.walk(node) if isinstance(each, ast.NamedExpr))
        elif not isinstance(node, ast.FunctionDef | ast.Lambda | ast.ClassDef):
            yield from own_nodes(ast.iter_child_nodes(node))


def stored_names(nodes: Iterable[ast.AST]) -> Counter[str]:
    names: Counter[str] = Counter()
    for node in own_nodes(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names[node.id] += 1
        elif isinstance(node, ast.alias):
            names[node.asname or node.name.partition(".")[0]] += 1
        elif isinstance(name := getattr(node, "name", None), str):
            names[name] += 1
    return names


def body_of(node: ast.FunctionDef | ast.Lambda) -> list[ast.stmt]:
    if isinstance(node, ast.Lambda):
        return [ast.copy_location(ast.Return(node.body), node)]
    return node.body


def parameters_of(node: ast.FunctionDef | ast.Lambda) -> list[str]:
    given = node.args
    every = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return [each.arg for each in every if each]


def count_yields(node: ast.FunctionDef | ast.Lambda) -> int:
    return sum(isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes(body_of(node)))


def declared_outside(nodes: Iterable[ast.AST]) -> set[str]:
    return {
        name for node in nodes if isinstance(node, ast.Nonlocal | ast.Global) for name in node.names
    }


@functools.cache
def walked_in_parts(function: ast.AST) -> set[str]:
    """The names that are read in several places, or given to next."""
    reads: Counter[str] = Counter()
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            reads[node.id] += 1
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "next":
            reads.update(each.id for each in node.args[:1] if isinstance(each, ast.Name))
    return {name for name, count in reads.items() if count > 1}


class Scope:
    """A local name has a C variable. While it also has a binding, the variable holds that."""

    def __init__(self, function: Function):
        body = body_of(function.node)
        self.function = function
        self.stores = stored_names(body) + Counter(parameters_of(function.node))
        for name in declared_outside(own_nodes(body)):
            del self.stores[name]
        self.globals = declared_outside(
            node for node in own_nodes(body) if isinstance(node, ast.Global)
        )
        # Functions inside this one may change these at any time.
        self.shared = declared_outside(ast.walk(function.node))
        self.walked_in_parts = walked_in_parts(function.node)
        self.variables: dict[str, str] = {}
        self.bindings: Bindings = {}
        self.unstored: set[str] = set()  # These have had a binding that no variable can hold.

    def owner_of(self, name: str) -> Scope | None:
        if name in self.stores:
            return self
        parent = self.function.parent
        return parent.owner_of(name) if parent and name not in self.globals else None

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            self.bindings.pop(name, None)


def common(ways: list[Bindings]) -> Bindings:
    """What is known where several ways meet."""
    first = ways[0] if ways else {}
    return {
        name: known for name, known in first.items() if all(way.get(name) is known for way in ways)
    }
