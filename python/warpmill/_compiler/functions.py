"""Calls of functions that have source. Each is written in line, unless it calls itself."""

from dataclasses import replace

from . import loops, statements, steps
from .scopes import Scope, body_of, count_yields, parameters_of
from .unit import Frame, Handler, Unit
from .values import Body, Constant, Dynamic, Function, Pack, Stream, Unsupported, Value

MOST_CALLERS, MOST_RECURSION = 40, 100
Arguments = dict[str, Value]


def match_arguments(function: Function, given: list[Value], named: Arguments) -> Arguments:
    wanted = function.node.args
    positional = [each.arg for each in wanted.posonlyargs + wanted.args]
    by_name = {each.arg for each in wanted.args + wanted.kwonlyargs} - {*positional[: len(given)]}
    matched = function.defaults | dict(zip(positional, given, strict=False)) | named
    if wanted.vararg:
        matched[wanted.vararg.arg] = Pack(given[len(positional) :])
    fits = (wanted.vararg or len(given) <= len(positional)) and named.keys() <= by_name
    if not fits or matched.keys() != {*parameters_of(function.node)}:
        name = getattr(function.node, "name", "a lambda").rstrip("_")
        raise Unsupported(
            f"{name} is called with arguments that are not compiled; pass the usual ones"
        )
    return matched


def run_body(unit: Unit, frame: Frame, arguments: Arguments) -> None:
    scope, place = frame.scope, unit.place
    unit.scopes.append(scope)
    for name in scope.stores:
        scope.variables[name] = unit.declare()
        if name not in arguments:
            unit.write(f"{scope.variables[name]} = py_unbound();")
    with unit.inside(frame):
        for name, value in arguments.items():
            if scope.stores[name] == 1 and name not in scope.shared:
                scope.bindings[name] = statements.as_named(unit, scope, name, value)
            else:
                statements.bind(unit, name, value)
        statements.block(unit, body_of(scope.function.node))
    unit.place = place


def inline(
    unit: Unit, function: Function, arguments: Arguments, callers: tuple[Function, ...]
) -> Value:
    result, end = unit.declare(), unit.label()
    only: list[Value] = []

    def on_return(value: Value, is_straight: bool) -> None:
        if is_straight and not end.is_used:
            only.append(value)
        else:
            # Nothing runs between the results of a mapper or a reducer.
            if loops.is_generator(value) and all(each.is_library for each in callers[:-1]):
                value = loops.listed(unit, value)
            unit.write(f"{result} = {unit.code(value)};")
        unit.jump(end)

    run_body(unit, Frame(Scope(function), callers, unit.frame.handlers, on_return), arguments)
    if unit.is_live:
        on_return(Constant(None), True)
    unit.mark(end)
    return only[0] if only else Dynamic(result)


def generator(
    unit: Unit, function: Function, arguments: Arguments, callers: tuple[Function, ...]
) -> Stream:
    def emit(body: Body) -> None:
        end = unit.label()
        # StopIteration does not leave a generator as it is.
        handlers = tuple(
            Handler(f"({each.mask} & ~STOP_ITERATION)", each.label) for each in unit.frame.handlers
        )
        frame = Frame(Scope(function), callers, handlers, lambda *_: unit.jump(end), body)
        run_body(unit, frame, arguments)
        unit.mark(end)

    def emit_sparingly(body: Body) -> None:
        """The body is written for each yield, which along a chain of generators would multiply."""
        if unit.is_copied:
            loops.repeat(unit, steps.walker(unit, Stream(emit)), body)
            return
        unit.is_copied = True
        try:
            emit(body)
        finally:
            unit.is_copied = False

    has_several = not function.is_library and count_yields(function.node) > 1
    return Stream(emit_sparingly if has_several else emit)


def call_recursive(unit: Unit, function: Function, arguments: Arguments) -> Value:
    if function.parent or count_yields(function.node):
        raise Unsupported("an inner function or a generator calls itself; use a list as a stack")
    job, names = unit.job, parameters_of(function.node)
    codes = [unit.code(arguments[name]) for name in names]
    unit.need_host("is recursive, and a GPU's stacks are small")
    if function not in job.recursive:
        name = job.recursive[function] = f"recursive_{len(job.recursive)}"
        parameters = "".join(f", value a{at}" for at in range(len(names)))
        head = f"static value {name}(context *c{parameters})"
        job.texts.append(f"{head};\n")
        own = Unit(job)
        with own.inside(Frame(Scope(function))):
            own.write(f"require(c, ++c->depth < {MOST_RECURSION});")
            given: Arguments = {name: Dynamic(f"a{at}") for at, name in enumerate(names)}
            result = own.code(inline(own, function, given, (function,)))
        job.texts.append(f"{head} {{\n{own.text()}    c->depth--;\n    return {result};\n}}\n")
    return unit.keep(f"{job.recursive[function]}({', '.join(['c', *codes])})")


def call(
    unit: Unit, function: Function, given: list[Value], named: Arguments, form: str = ""
) -> Value:
    """`form` is "list" or "range" for a generator of the library's that stands for one."""
    # The library and comprehensions use a lazy list only once.
    if not function.is_library and parameters_of(function.node) != [".0"]:
        given = [loops.solid(unit, each) for each in given]
        named = {name: loops.solid(unit, each) for name, each in named.items()}
    arguments = match_arguments(function, given, named)
    callers = (*unit.frame.callers, function)
    if not function.is_library and any(each.node is function.node for each in unit.frame.callers):
        return call_recursive(unit, function, arguments)
    if len(callers) > MOST_CALLERS:
        raise Unsupported(f"calls nest over {MOST_CALLERS} deep; use fewer functions")
    if not count_yields(function.node):
        return inline(unit, function, arguments, callers)
    # CPython asks for an iterator now, and not when it is walked.
    if unit.frame.handlers and (function.is_library or ".0" in arguments):
        for each in (each for each in given if isinstance(each, Dynamic)):
            unit.write(f"require(c, {each.code}.tag() != NONE);")
    stream = generator(unit, function, arguments, callers)
    if not form:
        return loops.once(unit, stream.emit)

    def make_solid() -> Dynamic:
        made = loops.listed(unit, stream)
        return (
            made
            if form == "list"
            else unit.keep(f"py_recast(c, {made.code}, py_integer(TUPLE), py_integer(RANGE))")
        )

    return replace(stream, solid=make_solid, is_list=form == "list")
