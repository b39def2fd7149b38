"""Walking anything that can be iterated."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .unit import Label, Unit
from .values import Body, Constant, Dynamic, Pack, Stream, Unsupported, Value

MOST_UNROLLED = 64
Step = Callable[[], tuple[Value, str]]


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


def solid(unit: Unit, value: Value) -> Value:
    """For a value that is used twice."""
    return Dynamic(unit.code(value)) if isinstance(value, Stream) and value.is_list else value


def is_generator(value: Value) -> bool:
    return isinstance(value, Stream) and not value.solid


def resume(unit: Unit, source: Value, state: str) -> tuple[Dynamic, str]:
    """As `advance`, for a generator that no other place walks. `state` counts from 0."""
    item, choose, done = unit.declare(), unit.label(), unit.label()
    places: list[Label] = []

    def suspend(value: Value) -> None:
        places.append(unit.label())
        unit.write(f"{item} = {unit.code(value)};")
        unit.write(f"{state} = {len(places)};")
        unit.jump(done)
        places[-1].is_used = True
        unit.mark(places[-1])

    unit.jump(choose, state)
    each(unit, source, suspend)
    unit.write(f"{item} = py_unbound();")
    unit.jump(done)
    unit.mark(choose)
    for number, place in enumerate(places, 1):
        # A statement that is not compiled loses its lines.
        unit.jump(place, f"{place.name}:;" in unit.lines and f"{state} == {number}")
    unit.mark(done)
    return unit.keep(item), f"{item}.tag() == UNBOUND"


def walker(unit: Unit, source: Value) -> Step:
    """Begins a walk, and gives what takes one step of it."""
    if not isinstance(source, Stream):
        return partial(advance, unit, start(unit, source))
    state = unit.declare("int")
    unit.write(f"{state} = 0;")
    return partial(resume, unit, source, state)


def zipped(unit: Unit, sources: list[Value], is_strict: bool) -> Stream:
    first, *rest = sources or [Pack([])]

    def emit(body: Body) -> None:
        end = unit.label()

        def join(steps: list[Step]) -> None:
            items, ends = [], []
            for step in steps:
                item, is_over = step()
                items.append(item)
                ends.append(is_over)
                if is_strict:
                    unit.write(f"require(c, ({is_over}) == ({ends[0]}));")
                unit.jump(end, not is_strict and is_over)
            unit.jump(end, is_strict and ends[0])
            body(Pack(items))

        # Functions exist only while translating, so a loop over them is unrolled.
        known = None if is_storable(unit, first) else items_of(first)
        if known is None:
            steps, top = [walker(unit, source) for source in (first, *rest)], unit.label()
            unit.mark(top)
            join(steps)
            unit.jump(top)
        else:
            steps = [partial(advance, unit, start(unit, source)) for source in rest]
            for item in known:
                join([partial(lambda own: (own, "false"), item), *steps])
            for step in steps * is_strict:
                unit.write(f"require(c, {step()[1]});")
        unit.mark(end)

    return once(unit, emit)


def in_advance(unit: Unit, work: Callable[[], Value]) -> Value:
    """For work that CPython would do later, which shows if it raises or has effects."""
    effects, advances = unit.effects, unit.keep("py_integer(c->advances)")
    with unit.inside(replace(unit.frame, handlers=())):
        result = work()
    if unit.effects != effects:
        raise Unsupported(
            "the items or the key of groupby change something, or use a variable from outside; "
            "give it a list, and a key that needs only its argument"
        )
    unit.write(f"require(c, c->advances == {advances.code}.bits);")
    return result
