"""Finds what a call means: a function of the job, of the library, or a form that is known here."""

import ast
import functools
import operator
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import BuiltinMethodType, MethodDescriptorType, MethodType, ModuleType
from typing import Any

from . import expressions, formats, functions, library, loops, patterns, steps
from .constants import KINDS
from .scopes import parameters_of
from .sources import function_of, is_own, is_singleton, unwrapped
from .unit import Unit
from .values import (
    Constant,
    Dynamic,
    Flavour,
    Function,
    Method,
    Native,
    Pack,
    Stream,
    Tag,
    Unsupported,
    Value,
)

Named = dict[str, Value]
PLAIN = Flavour.PLAIN
TYPES: dict[type, tuple[Tag, Flavour]] = {
    type(None): (Tag.NONE, PLAIN),
    bool: (Tag.BOOL, PLAIN),
    int: (Tag.INT, PLAIN),
    float: (Tag.FLOAT, PLAIN),
    str: (Tag.STR, PLAIN),
    bytes: (Tag.BYTES, PLAIN),
    re.Pattern: (Tag.PATTERN, PLAIN),
    re.Match: (Tag.MATCH, PLAIN),
} | KINDS


class Unroll(Exception):
    """The job must be translated again, since a loop has been added to those that are unrolled."""


class UnknownFunction(Unsupported):
    def __init__(self, function: Any, name: str):
        super().__init__(
            f"it calls {name}, which is not compiled; do that with the forms that "
            "docs/python-jobs.md lists, or only in a rare branch"
        )
        self.function = function


@dataclass(eq=False)
class TypeOf(Value):
    of: Value


def method_called(name: str, of_pattern: bool = False) -> Value:
    found = library.METHODS.get(f"pattern_{name}") if of_pattern else None
    found = found or library.METHODS.get(name)
    if not found:
        raise Unsupported(f"it uses .{name}, which is not among the compiled methods")
    return Constant(found)


def need_constant(unit: Unit, value: Value, what: str) -> Any:
    if isinstance(value, Constant):
        return value.value
    for loop in reversed(unit.constant_loops):
        if loop not in unit.job.unrolled:
            unit.job.unrolled.add(loop)
            raise Unroll
    raise Unsupported(f"{what} is not a constant; make it at the top of the module")


def has_kind(unit: Unit, value: Value, wanted: Any, is_exact: bool = False) -> Value:
    classes = getattr(
        wanted, "__args__", wanted if isinstance(wanted, tuple | list | set) else (wanted,)
    )
    if not all(each in TYPES for each in classes):
        raise Unsupported("it tests for a type other than the built-in ones")
    kinds = [
        each
        for each in TYPES
        if (each in classes if is_exact else issubclass(each, tuple(classes)))
    ]
    if isinstance(value, Constant):
        return Constant(
            type(value.value) in classes if is_exact else isinstance(value.value, tuple(classes))
        )
    if isinstance(value, Pack) or (
        isinstance(value, Stream) and (value.is_list or not value.solid)
    ):
        return Constant(
            (tuple if isinstance(value, Pack) else list if value.is_list else None) in kinds
        )
    masks = [1 << TYPES[each][0] | 1 << 32 + TYPES[each][1] for each in kinds]
    masks += [1 << Tag.BIG | 1 << 32 + PLAIN] if int in kinds else []
    code = unit.code(value)
    tests = [f"py_is_kind(c, {code}, py_integer({mask})).bits" for mask in masks]
    return unit.keep(f"py_boolean({' || '.join(tests) or 'false'})")


# ---- Forms ----


def isinstance_form(unit: Unit, value: Value, classes: Value) -> Value:
    return has_kind(unit, value, need_constant(unit, classes, "the type"))


def callable_form(unit: Unit, value: Value) -> Value:
    return Constant(
        callable(value.value)
        if isinstance(value, Constant)
        else isinstance(value, Function | Method)
    )


def len_form(unit: Unit, value: Value) -> Value:
    if isinstance(value, Constant) and type(value.value) in (
        str,
        bytes,
        tuple,
        list,
        dict,
        set,
        frozenset,
    ):
        return Constant(len(value.value))
    if isinstance(value, Pack):
        return Constant(len(value.items))
    if isinstance(value, Stream) and value.solid:
        return (
            value.length()
            if value.length
            else call(unit, Constant(library.builtins.count_items), [value])
        )
    return unit.native("len", value)


def iter_form(unit: Unit, value: Value) -> Value:
    return steps.shared(unit, value) if loops.is_generator(value) else unit.native("iter", value)


def next_form(unit: Unit, source: Value, *default: Value) -> Value:
    if loops.is_generator(source):
        return call(unit, Constant(library.builtins.first_of), [source, *default])
    return unit.native("next", source, *(default or [Constant(library.MISSING)]))


def defaultdict_form(unit: Unit, factory: Value) -> Value:
    """Its factory is called once, so that must give the same each time."""
    made = (
        function_of(factory.value)
        if isinstance(factory, Constant) and is_own(factory.value)
        else factory
    )
    if isinstance(made, Function):
        names = {node.id for node in ast.walk(made.node) if isinstance(node, ast.Name)}
        own = [
            name
            for name in names
            if (made.parent and made.parent.owner_of(name)) or is_own(made.names.get(name))
        ]
        if own or parameters_of(made.node):
            raise Unsupported("the factory of a defaultdict has variables; use setdefault")
    elif not isinstance(made, Constant):
        raise Unsupported("the factory of a defaultdict is not a constant; use setdefault")
    return unit.native(
        "table", Constant(int(Tag.DICT)), Constant(int(Flavour.DEFAULTING)), call(unit, factory, [])
    )


def template_form(unit: Unit, pattern: Value, template: Value) -> Value:
    if isinstance(pattern, Constant) and isinstance(template, Constant):
        return fold(unit, library.regexes.pieces_of, [pattern, template], {})
    return call(unit, Constant(library.regexes.plain_pieces), [template])


def group_form(unit: Unit) -> Value:
    stream = functions.call(unit, function_of(library.jobs.walk_group), [], {}, "range")
    assert isinstance(stream, Stream)
    return Stream(
        stream.emit, lambda: unit.native("group_list"), length=lambda: unit.native("group_size")
    )


def range_form(unit: Unit, start: Value, stop: Value, step: Value) -> Value:
    own, bounds = library.builtins, [start, stop, step]
    stream = call(unit, Constant(own.count_range), bounds)
    assert isinstance(stream, Stream)
    return replace(
        stream,
        length=lambda: call(unit, Constant(own.measure_range), bounds),
        contains=lambda wanted: call(unit, Constant(own.is_in_range), [wanted, *bounds]),
    )


def uncaught_form(unit: Unit, work: Value) -> Value:
    with unit.inside(replace(unit.frame, handlers=())):
        return call(unit, work, [])


FORMS: dict[Any, Callable[..., Value]] = {
    isinstance: isinstance_form,
    callable: callable_form,
    type: lambda unit, value: TypeOf(value),
    len: len_form,
    iter: iter_form,
    next: next_form,
    defaultdict: defaultdict_form,
    library.is_lazy: lambda unit, value: Constant(isinstance(value, Stream | Pack)),
    library.regexes.is_one_run: lambda unit, pattern: Constant(
        isinstance(pattern, Constant) and patterns.is_one_run(pattern.value)
    ),
    library.regexes.template_of: template_form,
    library.jobs.group: group_form,
    library.builtins.make_range: range_form,
    library.containers.collect: loops.listed,
    library.containers.uncaught: uncaught_form,
}


def fold(unit: Unit, function: Callable[..., Any], given: list[Value], named: Named) -> Value:
    """Makes the call now."""
    what = f"an argument of {function.__name__}"
    values = [need_constant(unit, each, what) for each in given]
    try:
        return Constant(
            function(
                *values, **{name: need_constant(unit, each, what) for name, each in named.items()}
            )
        )
    except (Unsupported, Unroll, library.UsageError):
        raise
    except Exception as cause:
        raise Unsupported(f"{function.__name__} raises {cause!r}") from None


# ---- Calling ----


def name_of(function: Any) -> str:
    name = getattr(function, "__qualname__", type(function).__name__)
    module = getattr(function, "__module__", None)
    return name if module in (None, "builtins") else f"{module.lstrip('_')}.{name}"


def call_bound(unit: Unit, owner: Any, name: str, given: list[Value], named: Named) -> Value:
    if type(owner) is str and name == "format":
        return formats.with_format(unit, owner, given, named)
    if type(owner) is str and name == "format_map" and len(given) == 1 and not named:
        return formats.with_format_map(unit, owner, given[0])
    return call(
        unit, method_called(name, type(owner) is re.Pattern), [Constant(owner), *given], named
    )


def call_constant(unit: Unit, function: Any, given: list[Value], named: Named) -> Value:
    if isinstance(function, functools.partial):
        earlier = {name: Constant(value) for name, value in function.keywords.items()}
        return call(
            unit, Constant(function.func), [*map(Constant, function.args), *given], earlier | named
        )
    if isinstance(function, operator.itemgetter) and len(given) == 1 and not named:
        items = [
            expressions.item_of(unit, given[0], Constant(key)) for key in function.__reduce__()[1]
        ]
        return items[0] if len(items) == 1 else Pack(items)
    if not callable(function) or type(function).__hash__ is None:
        raise Unsupported(f"it calls a {type(function).__name__}")
    if function is zip and named.keys() <= {"strict"}:
        return steps.zipped(
            unit, given, bool(need_constant(unit, named.get("strict", Constant(False)), "strict"))
        )
    if function is dict and named:
        made = call(unit, Constant(dict), given)
        for name, value in named.items():
            unit.native("store", made, Constant(name), value)
        return made
    if function in FORMS:
        code = FORMS[function].__code__
        is_variadic = function is next
        if (
            named
            or len(given) < code.co_argcount - 1
            or (len(given) >= code.co_argcount and not is_variadic)
        ):
            raise Unsupported(f"{name_of(function)} is called with arguments that are not compiled")
        return FORMS[function](unit, *given)
    if function in library.FOLDED:
        return fold(unit, function, given, named)
    if (
        getattr(function, "__module__", "") == "math"
        and function.__name__ in library.numbers.OF_ONE
        and len(given) == 1
        and not named
    ):
        return unit.native(function.__name__, *given)
    function = library.FUNCTIONS.get(function, function)
    if function in library.NATIVES:
        wanted = functions.match_arguments(function_of(function), given, named)
        return unit.native(
            function.__name__.rstrip("_"),
            *(wanted[name] for name in parameters_of(function_of(function).node)),
        )
    if is_own(function) or getattr(function, "__module__", "") in library.MODULES:
        return functions.call(
            unit, function_of(function), given, named, library.FORM_OF.get(function, "")
        )
    owner = getattr(function, "__self__", None)
    if isinstance(function, MethodType) and is_own(function.__func__):
        return call(unit, Constant(function.__func__), [Constant(owner), *given], named)
    if (
        isinstance(function, BuiltinMethodType | MethodType)
        and type(owner) in TYPES
        and not isinstance(owner, ModuleType | None)
    ):
        return call_bound(unit, owner, function.__name__, given, named)
    if isinstance(function, MethodDescriptorType) and function.__objclass__ in TYPES:
        return call(unit, method_called(function.__name__), given, named)
    if function is print:
        raise Unsupported("it prints; count with warpmill.count, or yield the text")
    raise UnknownFunction(function, name_of(function))


def call(unit: Unit, function: Value, given: list[Value], named: Named | None = None) -> Value:
    named = named or {}
    if isinstance(function, Native):
        return unit.native(function.name, *given)
    if isinstance(function, Method):
        return call(unit, function.function, [function.owner, *given], named)
    if isinstance(function, Function):
        return functions.call(unit, function, given, named)
    found = need_constant(unit, function, "the function that it calls")
    if is_singleton(found) and not given and not named:
        return call(unit, Constant(library.jobs.call_singleton), [Constant(unwrapped(found))])
    return call_constant(
        unit, unwrapped(found) if is_own(unwrapped(found)) else found, given, named
    )


def call_with_list(unit: Unit, function: Value, given: Dynamic, named: Named) -> Value:
    """For f(*arguments)."""
    found: Any = (
        function.value if isinstance(function, Constant) and callable(function.value) else None
    )
    if found in library.WITH_LIST:
        return call(unit, Constant(library.WITH_LIST[found]), [given], named)
    if is_own(found) and not named and not found.__defaults__:
        count = found.__code__.co_argcount
        unit.write(f"require(c, object_of({given.code})->count == {count});")
        return call(
            unit, function, [unit.keep(f"py_at({given.code}, {at})") for at in range(count)]
        )
    raise Unsupported("it passes arguments with *; unpack them into names first")
