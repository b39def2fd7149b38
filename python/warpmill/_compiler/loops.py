"""Walking anything that can be iterated."""

from collections.abc import Callable
from functools import partial
from typing import TypeGuard

from .unit import Unit
from .values import Body, Constant, Dynamic, Pack, Stream, Unsupported, Value

MOST_UNROLLED = 64
Step = Callable[[], tuple[Value, str | bool]]  # The next item, and whether there was none.


def items_of(source: Value) -> list[Value] | None:
    """If they are few, and known while translating."""
    if isinstance(source, Pack):
        return source.items
    is_listed = isinstance(source, Constant) and type(source.value) in (
        tuple,
        list,
        dict,
        set,
        frozenset,
    )
    if isinstance(source, Constant) and is_listed and len(source.value) <= MOST_UNROLLED:
        return [Constant(item) for item in source.value]
    return None


def is_storable(unit: Unit, value: Value) -> bool:
    if isinstance(value, Pack):
        return all(is_storable(unit, item) for item in value.items)
    if not isinstance(value, Constant):
        return isinstance(value, Dynamic) or (isinstance(value, Stream) and value.solid is not None)
    try:
        unit.code(value)
    except Unsupported:
        return False
    return True


def start(unit: Unit, source: Value) -> str:
    cursor = unit.declare("cursor")
    unit.write(f"{cursor} = py_start(c, {unit.code(source)});")
    return cursor


def taken(unit: Unit, code: str) -> tuple[Dynamic, str]:
    """The item that the code gives, and the condition that there was none."""
    item = unit.keep(code)
    return item, f"{item.code}.tag() == UNBOUND"


def advance(unit: Unit, cursor: str) -> tuple[Dynamic, str]:
    return taken(unit, f"py_advance(c, &{cursor})")


def repeat(unit: Unit, step: Step, body: Body) -> None:
    top, end = unit.label(), unit.label()
    unit.mark(top)
    item, is_over = step()
    unit.jump(end, is_over)
    body(item)
    unit.jump(top)
    unit.mark(end)


def each(unit: Unit, source: Value, body: Body, unrolls: bool = False) -> None:
    items = items_of(source)
    if items is not None and (unrolls or not is_storable(unit, source)):
        for item in items:
            body(item)
    elif isinstance(source, Stream):
        source.emit(body)
    else:
        repeat(unit, partial(advance, unit, start(unit, source)), body)


def once(unit: Unit, emit: Callable[[Body], None]) -> Stream:
    """A generator. Its loop keeps no state, so a second walk is left to CPython."""
    is_spent = unit.declare("bool")
    unit.write(f"{is_spent} = false;")

    def emit_once(body: Body) -> None:
        unit.write(f"require(c, !{is_spent});")
        unit.write(f"{is_spent} = true;")
        emit(body)

    return Stream(emit_once)


def listed(unit: Unit, source: Value) -> Dynamic:
    made = unit.make("LIST", [])
    each(unit, source, lambda item: unit.write(f"push(c, {made.code}, {unit.code(item)});"))
    return made


def solid(unit: Unit, value: Value) -> Value:
    """For a value that is used twice."""
    return Dynamic(unit.code(value)) if isinstance(value, Stream) and value.is_list else value


def is_generator(value: Value) -> TypeGuard[Stream]:
    return isinstance(value, Stream) and not value.solid
