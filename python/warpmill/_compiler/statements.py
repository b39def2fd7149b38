"""Statements. One that cannot be compiled gives up the calls that get to it."""

import ast
import functools
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from . import calls, expressions, library, loops, steps
from .scopes import Scope, common, stored_names
from .unit import Handler, Unit, is_plain
from .values import Caught, Constant, Dynamic, Pack, Stream, Unsupported, Value


@contextmanager
def or_give_up(unit: Unit) -> Iterator[None]:
    """What cannot be compiled here gives up the calls that get to it."""
    function, place = unit.frame.scope.function, unit.place
    before = len(unit.lines), unit.has_results, len(unit.constant_loops)
    try:
        yield
    except (calls.Unroll, library.UsageError):
        raise
    # A job's own objects can raise anything when they are looked at.
    except Exception as cause:
        # The user's statement is the one to name, and to give up.
        if function.is_library and any(not each.is_library for each in unit.frame.callers):
            raise
        del unit.lines[before[0] :], unit.constant_loops[before[2] :]
        unit.has_results = before[1]
        unit.job.notices.setdefault(
            unit.place if function.is_library else place,
            str(cause) if isinstance(cause, Unsupported) else f"translating it raises {cause!r}",
        )
        unit.give_up()


def block(unit: Unit, statements: list[ast.stmt]) -> None:
    function = unit.frame.scope.function
    for statement in statements:
        if not unit.is_live:
            return
        if not function.is_library:
            unit.place = f"{function.file}:{statement.lineno}"
        with or_give_up(unit):
            translate(statement, unit)


def branch(unit: Unit, statements: list[ast.stmt]) -> None:
    with unit.inside(replace(unit.frame, is_straight=False)):
        block(unit, statements)


@functools.singledispatch
def translate(node: ast.AST, unit: Unit) -> None:
    words = {"ClassDef": "a class", "TryStar": "except*"}.get(type(node).__name__)
    raise Unsupported(f"it has {words or type(node).__name__.lower()}; use functions, if and loops")


@translate.register(ast.Pass)
@translate.register(ast.Global)
@translate.register(ast.Nonlocal)
def nothing(node: ast.AST, unit: Unit) -> None:
    pass


@translate.register
def expression(node: ast.Expr, unit: Unit) -> None:
    if not isinstance(node.value, ast.YieldFrom):
        loops.solid(unit, expressions.translate(node.value, unit))
        return
    assert unit.frame.on_yield
    loops.each(unit, expressions.translate(node.value.value, unit), unit.frame.on_yield)


# ---- Assigning ----


def as_named(unit: Unit, scope: Scope, name: str, value: Value) -> Value:
    is_own = not scope.function.is_library and name in scope.walked_in_parts
    return steps.shared(unit, value) if is_own and loops.is_generator(value) else value


def bind(unit: Unit, name: str, value: Value) -> Value:
    scope = unit.frame.scope.owner_of(name)
    if not scope:
        raise Unsupported(f"{name} belongs to another function")
    value = as_named(unit, scope, name, value)
    stays_lazy = isinstance(value, Stream) and not value.is_list and scope.stores[name] == 1
    if loops.is_storable(unit, value) and not stays_lazy:
        value = value if isinstance(value, Constant) else Dynamic(unit.code(value), is_plain(value))
        unit.write(f"{scope.variables[name]} = {unit.code(value)};")
    else:
        unit.write(f"{scope.variables[name]} = py_unbound();")
        scope.unstored.add(name)
    if name not in scope.shared:
        scope.bindings[name] = value
    return value


def unpack(unit: Unit, value: Value, count: int, star: int | None) -> list[Value]:
    known = loops.items_of(value)
    if known is not None and len(known) == count and star is None:
        return known
    if loops.is_generator(value):
        limit = Constant(count + 1 if star is None else None)
        value = loops.listed(
            unit, calls.call(unit, Constant(library.iteration.islice), [value, limit])
        )
    items = unit.native(
        "unpack", value, Constant(count - (star is not None)), Constant(star is not None)
    )
    if star is None:
        return [unit.keep(f"py_at({items.code}, {at})") for at in range(count)]
    bounds = Constant(star), Constant(star + 1 - count or None), Constant(None)
    return [
        unit.native("slice", items, *bounds)
        if at == star
        else unit.native("item", items, Constant(at - count * (at > star)))
        for at in range(count)
    ]


def assign(unit: Unit, target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Name):
        bind(unit, target.id, value)
    elif isinstance(target, ast.Tuple | ast.List):
        star = next(
            (at for at, each in enumerate(target.elts) if isinstance(each, ast.Starred)), None
        )
        for part, item in zip(
            target.elts, unpack(unit, value, len(target.elts), star), strict=True
        ):
            assign(unit, part.value if isinstance(part, ast.Starred) else part, item)
    elif isinstance(target, ast.Subscript):
        owner = expressions.translate(target.value, unit)
        if isinstance(target.slice, ast.Slice):
            bounds = expressions.bounds_of(target.slice, unit)
            calls.call(unit, Constant(library.containers.store_slice), [owner, *bounds, value])
        else:
            unit.native("store", owner, expressions.translate(target.slice, unit), value)
    else:
        raise Unsupported("it sets an attribute; use a dict")


@translate.register
def assignment(node: ast.Assign, unit: Unit) -> None:
    value = loops.solid(unit, expressions.translate(node.value, unit))
    for target in node.targets:
        assign(unit, target, value)


@translate.register
def annotated(node: ast.AnnAssign, unit: Unit) -> None:
    if node.value:
        assign(unit, node.target, expressions.translate(node.value, unit))


def in_place(unit: Unit, node: ast.AugAssign, old: Value) -> Value:
    given = loops.solid(unit, expressions.translate(node.value, unit))
    if isinstance(old, Constant) and isinstance(old.value, expressions.IMMUTABLE):
        return expressions.operate(unit, type(node.op), old, given)
    if isinstance(node.op, ast.Add) and loops.is_generator(given):
        calls.call(unit, calls.method_called("extend"), [old, given])
        return old
    if isinstance(node.op, ast.Add | ast.BitOr):
        return unit.native(
            "add_in_place" if isinstance(node.op, ast.Add) else "or_in_place", old, given
        )
    result = expressions.operate(unit, type(node.op), old, given)
    may_change = isinstance(node.op, ast.Sub | ast.Mult | ast.BitAnd | ast.BitXor)
    return unit.native("keep_in_place", old, given, result) if may_change else result


@translate.register
def augmented(node: ast.AugAssign, unit: Unit) -> None:
    if isinstance(node.target, ast.Name):
        bind(unit, node.target.id, in_place(unit, node, expressions.translate(node.target, unit)))
    elif isinstance(node.target, ast.Subscript):
        parts = node.target.value, node.target.slice
        owner, key = (Dynamic(unit.code(expressions.translate(part, unit))) for part in parts)
        unit.native("store", owner, key, in_place(unit, node, unit.native("item", owner, key)))
    else:
        raise Unsupported("it sets an attribute; use a dict")


@translate.register
def deletion(node: ast.Delete, unit: Unit) -> None:
    for target in node.targets:
        if not isinstance(target, ast.Subscript):
            raise Unsupported("it deletes a name; leave that out")
        if isinstance(target.slice, ast.Slice):
            unit.native("require", Constant(target.slice.step is None))
            assign(unit, target, Pack([]))
        else:
            unit.native(
                "delete",
                expressions.translate(target.value, unit),
                expressions.translate(target.slice, unit),
            )


@translate.register
def definition(node: ast.FunctionDef, unit: Unit) -> None:
    if node.decorator_list:
        raise Unsupported("an inner function has a decorator; move the function to the module")
    bind(unit, node.name, expressions.defined(node, unit))


@translate.register(ast.Import)
@translate.register(ast.ImportFrom)
def imported(node: ast.Import | ast.ImportFrom, unit: Unit) -> None:
    for alias in node.names:
        try:
            if isinstance(node, ast.ImportFrom):
                found = getattr(
                    importlib.import_module("." * node.level + (node.module or "")), alias.name
                )
            else:
                found = (
                    importlib.import_module(alias.name) if alias.asname else __import__(alias.name)
                )
        except (ImportError, AttributeError, TypeError) as cause:
            raise Unsupported(f"its import fails ({cause})") from None
        bind(unit, alias.asname or alias.name.partition(".")[0], Constant(found))


# ---- Control ----


@translate.register
def condition(node: ast.If, unit: Unit) -> None:
    falsity = unit.falsity(expressions.translate(node.test, unit))
    if isinstance(falsity, bool):
        block(unit, node.orelse if falsity else node.body)
        return
    scope, other, end, ways = unit.frame.scope, unit.label(), unit.label(), []
    before = dict(scope.bindings)
    unit.jump(other, falsity)
    for statements, following in (node.body, other), (node.orelse, end):
        scope.bindings = dict(before)
        branch(unit, statements)
        ways += [scope.bindings] * unit.is_live
        unit.jump(end)
        unit.mark(following)
    scope.bindings = common(ways)


@translate.register
def while_loop(node: ast.While, unit: Unit) -> None:
    scope, top, other, end = unit.frame.scope, unit.label(), unit.label(), unit.label()
    scope.forget(stored_names([node]))
    before = dict(scope.bindings)
    unit.mark(top)
    unit.jump(other, unit.falsity(expressions.translate(node.test, unit)))
    with unit.inside(replace(unit.frame, on_break=end, on_continue=top)):
        branch(unit, node.body)
    unit.jump(top)
    unit.mark(other)
    scope.bindings = dict(before)
    branch(unit, node.orelse)
    unit.mark(end)
    scope.bindings = before


@translate.register
def for_loop(node: ast.For, unit: Unit) -> None:
    source = expressions.read_only(node.iter, unit)
    frame, scope, end = unit.frame, unit.frame.scope, unit.label()
    scope.forget(stored_names([node]))
    before = dict(scope.bindings)

    def body(item: Value) -> None:
        following = unit.label()
        with unit.inside(replace(frame, on_break=end, on_continue=following)):
            assign(unit, node.target, item)
            branch(unit, node.body)
        unit.mark(following)
        scope.bindings = dict(before)

    is_constant = isinstance(source, Constant) and loops.items_of(source) is not None
    unit.constant_loops += [node] * is_constant
    is_variadic = isinstance(source, Pack) and scope.function.is_library
    loops.each(unit, source, body, is_variadic or node in unit.job.unrolled)
    del unit.constant_loops[len(unit.constant_loops) - is_constant :]
    branch(unit, node.orelse)
    unit.mark(end)
    scope.bindings = before


@translate.register(ast.Break)
@translate.register(ast.Continue)
def leave(node: ast.Break | ast.Continue, unit: Unit) -> None:
    label = unit.frame.on_break if isinstance(node, ast.Break) else unit.frame.on_continue
    assert label
    unit.jump(label)


@translate.register
def returned(node: ast.Return, unit: Unit) -> None:
    assert unit.frame.on_return
    value = expressions.translate(node.value, unit) if node.value else Constant(None)
    unit.frame.on_return(value, unit.frame.is_straight)


# ---- Exceptions ----


def classes_of(node: ast.expr | None, unit: Unit) -> tuple[type[BaseException], ...]:
    given = expressions.translate(node, unit) if node else Constant(BaseException)
    found = given.value if isinstance(given, Constant) else None
    classes = found if isinstance(found, tuple) else (found,)
    if not all(isinstance(each, type) and issubclass(each, BaseException) for each in classes):
        raise Unsupported("an exception is not named by its class; name it so")
    return classes


def mask_of(unit: Unit, classes: tuple[type[BaseException], ...]) -> str:
    unit.job.masks.append(classes)
    return f"caught_{len(unit.job.masks) - 1}"


def throw(unit: Unit, kind: type[BaseException]) -> None:
    known = unit.job.exceptions
    known += [kind] * (kind not in known)
    if known.index(kind) < 32 and kind is not StopIteration:
        unit.guarded(f"raise(c, {1 << known.index(kind)}u)")
    unit.give_up()


@translate.register
def raised(node: ast.Raise, unit: Unit) -> None:
    if not unit.frame.handlers or not node.exc:
        unit.give_up()
        return
    made = node.exc if isinstance(node.exc, ast.Call) else ast.Call(node.exc, [], [])
    (kind,) = classes_of(made.func, unit)
    for argument in made.args + [keyword.value for keyword in made.keywords]:
        expressions.translate(argument, unit)
    throw(unit, kind)


@translate.register
def assertion(node: ast.Assert, unit: Unit) -> None:
    end = unit.label()
    unit.jump(end, unit.truth(expressions.translate(node.test, unit)))
    if unit.is_live:
        with unit.sometimes():
            if node.msg and unit.frame.handlers:
                expressions.translate(node.msg, unit)
        throw(unit, AssertionError)
    unit.mark(end)


@translate.register
def attempt(node: ast.Try, unit: Unit) -> None:
    if node.finalbody:
        raise Unsupported("it has finally; put those statements after the try")
    scope, end = unit.frame.scope, unit.label()
    handlers = [
        Handler(mask_of(unit, classes_of(each.type, unit)), unit.label()) for each in node.handlers
    ]
    stored = stored_names([node])
    before = {name: known for name, known in scope.bindings.items() if name not in stored}
    with unit.inside(replace(unit.frame, handlers=(*unit.frame.handlers, *reversed(handlers)))):
        branch(unit, node.body)
    branch(unit, node.orelse)
    ways = [scope.bindings] * unit.is_live
    for handler, clause in zip(handlers, node.handlers, strict=True):
        unit.jump(end)
        # CPython may get here where compiled code gives up, and what it yields must be known.
        handler.label.is_used = True
        unit.mark(handler.label)
        unit.write("c->raised = 0;")
        scope.bindings = dict(before)
        if clause.name:
            bind(unit, clause.name, Caught())
        branch(unit, clause.body)
        scope.forget([clause.name or ""])
        ways += [scope.bindings] * unit.is_live
    unit.mark(end)
    scope.bindings = common(ways)
