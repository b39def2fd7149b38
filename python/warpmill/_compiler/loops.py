"""Walking anything that can be iterated."""

from collections.abc import Callable
from dataclasses import replace

from .unit import Unit
from .values import Body, Constant, Dynamic, Pack, Stream, Unsupported, Value

MOST_UNROLLED = 64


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


def advance(unit: Unit, cursor: str) -> tuple[Dynamic, str]:
    """The next item, and the condition that there was none."""
    item = unit.keep(f"py_advance(c, &{cursor})")
    return item, f"{item.code}.tag() == UNBOUND"


def each(unit: Unit, source: Value, body: Body, unrolls: bool = False) -> None:
    items = items_of(source)
    if items is not None and (unrolls or not is_storable(unit, source)):
        for item in items:
            body(item)
    elif isinstance(source, Stream):
        source.emit(body)
    else:
        cursor, top, end = start(unit, source), unit.label(), unit.label()
        unit.mark(top)
        item, is_over = advance(unit, cursor)
        unit.jump(end, is_over)
        body(item)
        unit.jump(top)
        unit.mark(end)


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


def in_advance(unit: Unit, source: Value) -> Value:
    """Runs a generator to its end, which shows only if it raises or changes something."""
    if not isinstance(source, Stream) or source.solid:
        return source
    changes = unit.changes
    with unit.inside(replace(unit.frame, handlers=())):
        made = listed(unit, source)
    if unit.changes != changes:
        raise Unsupported("zip gets a generator that changes something; make a list of it first")
    return made


def zipped(unit: Unit, sources: list[Value], is_strict: bool) -> Stream:
    def emit(body: Body) -> None:
        cursors = [start(unit, in_advance(unit, source)) for source in sources[1:]]
        end = unit.label()

        def join(first: Value) -> None:
            items = [first]
            for cursor in cursors:
                item, is_over = advance(unit, cursor)
                if is_strict:
                    unit.write(f"require(c, !({is_over}));")
                unit.jump(end, is_over)
                items.append(item)
            body(Pack(items))

        each(unit, sources[0] if sources else Pack([]), join)
        for cursor in cursors * is_strict:
            unit.write(f"require(c, {advance(unit, cursor)[1]});")
        unit.mark(end)

    return once(unit, emit)
