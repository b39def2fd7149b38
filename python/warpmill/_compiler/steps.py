"""Takes a generator's items one at a time, where a loop cannot be written around its yields.

All variables belong to one C function, so a generator pauses and goes on by goto."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from . import loops
from .loops import Step
from .unit import Label, Unit
from .values import Body, Constant, Dynamic, Pack, Stream, Value


def write_generator(unit: Unit, source: Value, state: str, item: str, done: Label) -> None:
    """Code that goes on to the next yield, and then to `done`. `state` starts at 0."""
    choose, places = unit.label(), []

    def suspend(code: str) -> None:
        places.append(unit.label())
        unit.write(f"{item} = {code};")
        unit.write(f"{state} = {len(places)};")
        unit.jump(done)
        unit.land(places[-1])

    unit.jump(choose, state)
    loops.each(unit, source, lambda value: suspend(unit.code(value)))
    over = unit.label()
    unit.mark(over)
    suspend("py_unbound()")
    unit.jump(over)
    unit.land(choose)
    unit.write(unit.dispatch(state, places))
    unit.is_live = False


def new_state(unit: Unit) -> str:
    name = unit.declare("int")
    unit.write(f"{name} = 0;")
    return name


def walker(unit: Unit, source: Value) -> Step:
    """Begins a walk. The step may be written only once."""
    if not isinstance(source, Stream):
        return partial(loops.advance, unit, loops.start(unit, source))
    state = new_state(unit)

    def step() -> tuple[Dynamic, str]:
        item, done = unit.declare(), unit.label()
        write_generator(unit, source, state, item, done)
        unit.land(done)
        return loops.taken(unit, item)

    return step


def shared(unit: Unit, source: Stream) -> Stream:
    """The generator as a subroutine, so that each walk goes on where the last one stopped."""
    if source.is_shared:
        return source
    state, caller, item = new_state(unit), unit.declare("int"), unit.declare()
    entry, done, after = unit.label(), unit.label(), unit.label()
    callers: list[Label] = []
    unit.returns.append((done, caller, callers))
    unit.jump(after)
    unit.land(entry)
    # Each walk may have other handlers, so CPython takes any exception.
    with unit.inside(replace(unit.frame, handlers=())), unit.later():
        write_generator(unit, source, state, item, done)
    unit.mark(after)

    def step() -> tuple[Dynamic, str]:
        callers.append(unit.label())
        unit.write(f"{caller} = {len(callers)};")
        unit.jump(entry)
        unit.land(callers[-1])
        return loops.taken(unit, item)

    return Stream(partial(loops.repeat, unit, step), is_shared=True)


def next_known(items: Iterator[Value]) -> tuple[Value, bool]:
    item = next(items, None)
    return item or Constant(None), item is None


def zipped(unit: Unit, sources: list[Value], is_strict: bool) -> Stream:
    def join(steps: list[Step], end: Label, body: Body) -> None:
        items, ends = [], []
        for step in steps:
            if unit.is_live:
                item, is_over = step()
                items.append(item)
                ends.append(is_over)
                unit.jump(end, not is_strict and is_over)
        if is_strict:
            for one in ends:
                first, other = (
                    f"{each:d}" if isinstance(each, bool) else each for each in (ends[0], one)
                )
                unit.write(f"require(c, ({first}) == ({other}));")
            unit.jump(end, True in ends or ends[0])
        if unit.is_live:
            body(Pack(items))

    def emit(body: Body) -> None:
        top, end = unit.label(), unit.label()
        # Functions exist only while translating, so a loop over them is unrolled.
        known = [
            None if loops.is_storable(unit, each) else loops.items_of(each) for each in sources
        ]
        if any(known) or not sources:
            steps: list[Step] = [
                partial(next_known, iter(items))
                if items
                else partial(loops.advance, unit, loops.start(unit, source))
                for source, items in zip(sources, known, strict=True)
            ]
            for _ in range(min((len(items) + 1 for items in known if items), default=0)):
                if unit.is_live:
                    join(steps, end, body)
        else:
            steps = [walker(unit, source) for source in sources]
            unit.mark(top)
            join(steps, end, body)
            unit.jump(top)
        unit.mark(end)

    return loops.once(unit, emit)
