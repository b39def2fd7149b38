"""Expressions. Each writes its code, and gives what is known of its result."""

import ast
import functools
import operator
from collections.abc import Callable
from types import UnionType
from typing import Any

from . import calls, formats, library, loops, statements
from .loops import solid
from .unit import Unit
from .values import (
    MISSING,
    Constant,
    Dynamic,
    Function,
    Method,
    Native,
    Pack,
    Stream,
    Unsupported,
    Value,
)

Operator = Callable[..., Any]
OPERATORS: dict[type[ast.AST], tuple[str, Operator]] = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("subtract", operator.sub),
    ast.Mult: ("multiply", operator.mul),
    ast.Div: ("divide", operator.truediv),
    ast.FloorDiv: ("floor_divide", operator.floordiv),
    ast.Mod: ("modulo", operator.mod),
    ast.Pow: ("power", operator.pow),
    ast.LShift: ("shift_left", operator.lshift),
    ast.RShift: ("shift_right", operator.rshift),
    ast.BitOr: ("or", operator.or_),
    ast.BitAnd: ("and", operator.and_),
    ast.BitXor: ("xor", operator.xor),
    ast.USub: ("negate", operator.neg),
    ast.UAdd: ("affirm", operator.pos),
    ast.Invert: ("invert", operator.invert),
    ast.Eq: ("equal", operator.eq),
    ast.Lt: ("less", operator.lt),
    ast.LtE: ("less", operator.le),
}
NEGATIONS = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}
MIRRORS = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
IMMUTABLE = int, float, str, bytes, frozenset, type(None)
MOST_FOLDED = 1000  # Of a factor or an exponent.


@functools.singledispatch
def translate(node: ast.AST, unit: Unit) -> Value:
    raise Unsupported(f"it has an expression of a rare kind ({type(node).__name__})")


@translate.register
def constant(node: ast.Constant, unit: Unit) -> Value:
    return Constant(node.value)


@translate.register
def name(node: ast.Name, unit: Unit) -> Value:
    scope = unit.frame.scope.owner_of(node.id)
    if not scope:
        if node.id not in unit.frame.scope.function.names:
            raise Unsupported(f"{node.id} is not defined")
        return Constant(unit.frame.scope.function.names[node.id])
    may_be_stale = scope in unit.earlier and scope.stores[node.id] > 1
    if node.id in scope.bindings and not may_be_stale:
        return scope.bindings[node.id]
    if node.id in scope.unstored:
        raise Unsupported(
            f"{node.id} is a function, a generator or another object on only some of the ways to "
            "here; give each its own name"
        )
    return unit.keep(f"py_bound(c, {scope.variables[node.id]})")


@translate.register
def named(node: ast.NamedExpr, unit: Unit) -> Value:
    return statements.bind(unit, node.target.id, translate(node.value, unit))


@translate.register
def attribute(node: ast.Attribute, unit: Unit) -> Value:
    owner = translate(node.value, unit)
    if isinstance(owner, Constant) and owner.value is library.native:
        return Native(node.attr.rstrip("_"))
    if isinstance(owner, Constant):
        if not hasattr(owner.value, node.attr):
            raise Unsupported(f"{ast.unparse(node)} does not exist")
        return Constant(getattr(owner.value, node.attr))
    if node.attr in library.PROPERTIES:
        return calls.call(unit, Constant(library.PROPERTIES[node.attr]), [owner])
    method = calls.method_called(node.attr)
    # None has no methods, which must show before an argument can raise.
    if unit.frame.handlers and isinstance(owner, Dynamic):
        unit.native("as_owner", owner)
    return Method(method, solid(unit, owner))


# ---- Operators ----


def folded(kind: type[ast.AST], *operands: Value) -> Constant | None:
    values = [
        each.value
        for each in operands
        if isinstance(each, Constant) and isinstance(each.value, IMMUTABLE)
    ]
    if len(values) < len(operands):
        return None
    if kind in (ast.Pow, ast.LShift, ast.Mult) and any(
        type(each) is int and each > MOST_FOLDED for each in values
    ):
        return None
    try:
        return Constant(OPERATORS[kind][1](*values))
    except (ArithmeticError, TypeError, ValueError):
        return None


def operate(unit: Unit, kind: type[ast.AST], *operands: Value) -> Value:
    if kind not in OPERATORS:
        raise Unsupported("it multiplies matrices")
    first = operands[0]
    if known := folded(kind, *operands):
        return known
    types = [each.value for each in operands if isinstance(each, Constant)]
    if kind is ast.BitOr and len(types) == 2 and isinstance(types[0], type | UnionType):
        return Constant(types[0] | types[1])
    if kind is ast.Mod and isinstance(first, Constant) and type(first.value) is str:
        return formats.with_percent(unit, first.value, operands[1])
    or_equal = [Constant(kind is ast.LtE)] if kind in (ast.Lt, ast.LtE) else []
    return unit.native(OPERATORS[kind][0], *operands, *or_equal)


def negation(unit: Unit, value: Value) -> Value:
    falsity = unit.falsity(value)
    return Constant(falsity) if isinstance(falsity, bool) else unit.keep(f"py_boolean({falsity})")


@translate.register
def binary(node: ast.BinOp, unit: Unit) -> Value:
    return operate(unit, type(node.op), translate(node.left, unit), translate(node.right, unit))


@translate.register
def unary(node: ast.UnaryOp, unit: Unit) -> Value:
    operand = translate(node.operand, unit)
    return (
        negation(unit, operand)
        if isinstance(node.op, ast.Not)
        else operate(unit, type(node.op), operand)
    )


def choose(
    unit: Unit, condition: str | bool, first: Callable[[], Value], second: Callable[[], Value]
) -> Value:
    if isinstance(condition, bool):
        return first() if condition else second()
    result, other, end = unit.declare(), unit.label(), unit.label()
    unit.jump(other, f"!({condition})")
    with unit.sometimes(), statements.or_give_up(unit):
        unit.write(f"{result} = {unit.code(first())};")
    unit.jump(end)
    unit.mark(other)
    with unit.sometimes(), statements.or_give_up(unit):
        unit.write(f"{result} = {unit.code(second())};")
    unit.mark(end)
    return Dynamic(result)


@translate.register
def conditional(node: ast.IfExp, unit: Unit) -> Value:
    test = unit.truth(translate(node.test, unit))
    return choose(
        unit, test, lambda: translate(node.body, unit), lambda: translate(node.orelse, unit)
    )


@translate.register
def boolean(node: ast.BoolOp, unit: Unit) -> Value:
    first = solid(unit, translate(node.values[0], unit))
    if len(node.values) == 1:
        return first
    decides = unit.truth(first) if isinstance(node.op, ast.Or) else unit.falsity(first)
    return choose(
        unit, decides, lambda: first, lambda: boolean(ast.BoolOp(node.op, node.values[1:]), unit)
    )


def identical(unit: Unit, a: Value, b: Value) -> Value:
    if isinstance(a, Constant) and isinstance(b, Constant):
        if (
            a.value is b.value
            or type(a.value) is not type(b.value)
            or not isinstance(a.value, IMMUTABLE)
        ):
            return Constant(a.value is b.value)
    for one, other in (a, b), (b, a):
        if isinstance(one, Constant) and (
            one.value is MISSING or (one.value is None and not isinstance(other, Dynamic))
        ):
            return Constant(False)
    return unit.native("is", a, b)


def compare(unit: Unit, kind: type[ast.AST], a: Value, b: Value) -> Value:
    if kind in NEGATIONS:
        return negation(unit, compare(unit, NEGATIONS[kind], a, b))
    if kind in MIRRORS:
        return operate(unit, MIRRORS[kind], b, a)
    if isinstance(a, calls.TypeOf) and isinstance(b, Constant) and kind in (ast.Is, ast.Eq, ast.In):
        return calls.has_kind(unit, a.of, b.value if kind is ast.In else (b.value,), is_exact=True)
    if kind is ast.In and isinstance(b, Constant) and type(b.value) is range:
        b = calls.range_form(unit, *map(Constant, (b.value.start, b.value.stop, b.value.step)))
    if kind is ast.In and isinstance(b, Stream) and b.contains:
        return b.contains(a)
    if kind is ast.In and isinstance(b, Stream) and not b.is_list:
        return calls.call(unit, Constant(library.builtins.is_among), [a, b])
    if kind is ast.In:
        return unit.native("contains", b, a)
    return identical(unit, a, b) if kind is ast.Is else operate(unit, kind, a, b)


def read_only(node: ast.expr, unit: Unit) -> Value:
    """For what is only walked or searched, and so can be made once."""
    if (
        isinstance(node, ast.Call)
        and not node.args
        and getattr(node.func, "attr", "") in ("items", "values")
    ):
        method = translate(node.func, unit)
        owner = getattr(method.value, "__self__", None) if isinstance(method, Constant) else None
        if (
            isinstance(method, Constant)
            and type(owner) is dict
            and len(owner) <= loops.MOST_UNROLLED
        ):
            return Constant(tuple(method.value()))
        return calls.call(unit, method, [])
    if isinstance(node, ast.List | ast.Set) and all(
        isinstance(each, ast.Constant) for each in node.elts
    ):
        return Constant(ast.literal_eval(node))
    return translate(node, unit)


@translate.register
def comparison(node: ast.Compare, unit: Unit) -> Value:
    def from_index(at: int, left: Value) -> Value:
        if at + 1 == len(node.ops):
            is_searched = isinstance(node.ops[at], ast.In | ast.NotIn)
            right = (read_only if is_searched else translate)(node.comparators[at], unit)
            return compare(unit, type(node.ops[at]), left, right)
        right = solid(unit, translate(node.comparators[at], unit))
        result = compare(unit, type(node.ops[at]), left, right)
        return choose(unit, unit.falsity(result), lambda: result, lambda: from_index(at + 1, right))

    return from_index(0, translate(node.left, unit))


# ---- Containers ----


def bounds_of(node: ast.Slice, unit: Unit) -> list[Value]:
    return [
        translate(each, unit) if each else Constant(None)
        for each in (node.lower, node.upper, node.step)
    ]


def item_of(unit: Unit, owner: Value, key: Value) -> Value:
    if isinstance(key, Constant) and isinstance(key.value, IMMUTABLE):
        try:
            if isinstance(owner, Pack) and isinstance(key.value, int):
                return owner.items[key.value]
            if isinstance(owner, Constant) and (type(owner.value) in (tuple, list, dict, str)):
                return Constant(owner.value[key.value])
        except (LookupError, TypeError):
            pass
    return unit.native("item", owner, key)


@translate.register
def subscript(node: ast.Subscript, unit: Unit) -> Value:
    owner = translate(node.value, unit)
    if isinstance(node.slice, ast.Slice):
        return unit.native("slice", owner, *bounds_of(node.slice, unit))
    return item_of(unit, owner, translate(node.slice, unit))


def spread(nodes: list[ast.expr], unit: Unit) -> list[Value] | Dynamic:
    """The items, or a list of them if only the running job can tell how many there are."""
    items: list[Value] = []
    for at, node in enumerate(nodes):
        value = translate(node.value if isinstance(node, ast.Starred) else node, unit)
        known = loops.items_of(value) if isinstance(node, ast.Starred) else [value]
        if known is None:
            made = unit.make("LIST", items)
            unit.native("extend", made, loops.listed(unit, value))
            rest = spread(nodes[at + 1 :], unit)
            unit.native("extend", made, rest if isinstance(rest, Dynamic) else Pack(rest))
            return made
        items += known
    return items


@translate.register
def tuple_display(node: ast.Tuple, unit: Unit) -> Value:
    items = spread(node.elts, unit)
    if isinstance(items, Dynamic):
        return calls.call(unit, Constant(tuple), [items])
    if all(isinstance(item, Constant) for item in items):
        return Constant(tuple(item.value for item in items if isinstance(item, Constant)))
    return Pack([solid(unit, item) for item in items])


@translate.register
def list_display(node: ast.List, unit: Unit) -> Value:
    items = spread(node.elts, unit)
    return items if isinstance(items, Dynamic) else unit.make("LIST", items)


@translate.register
def set_display(node: ast.Set, unit: Unit) -> Value:
    return calls.call(unit, Constant(set), [tuple_display(ast.Tuple(node.elts), unit)])


@translate.register
def dict_display(node: ast.Dict, unit: Unit) -> Value:
    made = unit.make("DICT", [])
    for key, value in zip(node.keys, node.values, strict=True):
        if key:
            unit.native("store", made, translate(key, unit), translate(value, unit))
        else:
            unit.native("store_all", made, translate(value, unit))
    return made


@functools.cache
def as_generator(
    node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp,
) -> ast.FunctionDef:
    item = ast.Tuple([node.key, node.value]) if isinstance(node, ast.DictComp) else node.elt
    body: ast.stmt = ast.Expr(ast.Yield(item))
    for level in reversed(node.generators):
        for test in reversed(level.ifs):
            body = ast.If(test, [body], [])
        source = ast.Name(".0", ast.Load()) if level is node.generators[0] else level.iter
        body = ast.For(level.target, source, [body], [])
    made = ast.parse("def comprehension(first): pass").body[0]
    assert isinstance(made, ast.FunctionDef)
    made.args.args[0].arg, made.body = ".0", [body]
    ast.fix_missing_locations(ast.copy_location(made, node))
    return made


@translate.register(ast.ListComp)
@translate.register(ast.SetComp)
@translate.register(ast.DictComp)
@translate.register(ast.GeneratorExp)
def comprehension(
    node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, unit: Unit
) -> Value:
    scope = unit.frame.scope
    for each in ast.walk(node):
        if isinstance(each, ast.NamedExpr) and scope.stores[each.target.id] != 1:
            raise Unsupported(
                f"{each.target.id} is assigned inside a comprehension and elsewhere; rename one"
            )
    stream = calls.call(
        unit, defined(as_generator(node), unit), [read_only(node.generators[0].iter, unit)]
    )
    collect = {ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict}.get(type(node))
    return calls.call(unit, Constant(collect), [stream]) if collect else stream


# ---- Texts and functions ----


@translate.register
def f_string(node: ast.JoinedStr, unit: Unit) -> Value:
    return formats.joined(unit, (translate(part, unit) for part in node.values))


@translate.register
def f_string_field(node: ast.FormattedValue, unit: Unit) -> Value:
    value = translate(node.value, unit)
    specification = translate(node.format_spec, unit) if node.format_spec else Constant("")
    return formats.formatted(
        unit, value, chr(node.conversion) if node.conversion > 0 else None, specification
    )


@translate.register(ast.Lambda)
def defined(node: ast.FunctionDef | ast.Lambda, unit: Unit) -> Value:
    given, outer = node.args, unit.frame.scope.function
    positional = given.posonlyargs + given.args
    with_defaults = positional[len(positional) - len(given.defaults) :] + given.kwonlyargs
    defaults = {
        parameter.arg: solid(unit, translate(default, unit))
        for parameter, default in zip(
            with_defaults, [*given.defaults, *given.kw_defaults], strict=True
        )
        if default
    }
    return Function(node, outer.file, outer.names, defaults, unit.frame.scope, outer.is_library)


@translate.register
def call(node: ast.Call, unit: Unit) -> Value:
    function = translate(node.func, unit)
    given = spread(node.args, unit)
    if any(keyword.arg is None for keyword in node.keywords):
        raise Unsupported("it passes arguments with **; name each one")
    named = {keyword.arg or "": translate(keyword.value, unit) for keyword in node.keywords}
    if isinstance(given, Dynamic):
        return calls.call_with_list(unit, function, given, named)
    try:
        return calls.call(unit, function, given, named)
    except calls.UnknownFunction as cause:
        # The job's own spelling says more than that of the module which implements it.
        is_this = isinstance(function, Constant) and function.value is cause.function
        is_own = not unit.frame.scope.function.is_library
        raise (
            calls.UnknownFunction(None, ast.unparse(node.func)) if is_this and is_own else cause
        ) from None


@translate.register
def yielded(node: ast.Yield, unit: Unit) -> Value:
    assert unit.frame.on_yield
    unit.frame.on_yield(translate(node.value, unit) if node.value else Constant(None))
    return Constant(None)
