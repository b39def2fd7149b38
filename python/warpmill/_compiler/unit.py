"""The C that is being written. Variables come first and control is by goto, so any function or
generator can be written in line."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from .constants import Constants
from .scopes import Scope, common
from .values import Body, Caught, Constant, Dynamic, Function, Pack, Stream, Unsupported, Value

MOST_LINES = 20_000
# These natives round, and only the host's C library does so as CPython does.
ROUNDING = frozenset(
    """
    acos asin atan atan2 cos cosh erf exp expm1 log log10 log1p log2 power sin sinh tan tanh
    """.split()
)
GIVING_PLAIN = frozenset(
    "between built file_name find_next first_field first_run first_word format group int len "
    "map_case mix_case partition repr replace str strip".split()
)
KEEPING_PLAIN = frozenset("abs add floor_divide modulo multiply negate subtract".split())
NEVER_RAISING = frozenset(
    "add after append between built contains equal first_field first_run first_word is is_kind "
    "less put size str tally".split()
)


def is_plain(value: Value) -> bool:
    if isinstance(value, Pack):
        return all(map(is_plain, value.items))
    return (
        type(value.value) in (str, int)
        if isinstance(value, Constant)
        else isinstance(value, Dynamic) and value.is_plain
    )


def is_small_int(value: Value) -> bool:
    return isinstance(value, Constant) and type(value.value) is int and abs(value.value) < 2**31


@dataclass(eq=False)
class Label:
    name: str
    is_used: bool = False


@dataclass(frozen=True)
class Handler:
    mask: str  # A C constant with a bit for each exception that it takes.
    label: Label


@dataclass(frozen=True)
class Frame:
    """Where the statements of a function lead."""

    scope: Scope
    callers: tuple[Function, ...] = ()
    handlers: tuple[Handler, ...] = ()
    on_return: Callable[[Value, bool], None] | None = None
    on_yield: Body | None = None
    on_break: Label | None = None
    on_continue: Label | None = None
    is_straight: bool = True  # Every call of the function that goes on gets here.


@dataclass
class Job:
    """What all of a job's C functions share."""

    constants: Constants
    unrolled: set[object]  # Loops over constants whose bodies need each item to be a constant.
    exceptions: list[type[BaseException]]
    masks: list[tuple[type[BaseException], ...]] = field(default_factory=list)
    recursive: dict[Function, str] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    notices: dict[str, str] = field(default_factory=dict)  # By place.
    host_only: str = ""
    folds_all: bool = True  # Each pair has a plain key and a small int.
    has_plain_values: bool = True
    makes_counter: bool = False  # Other jobs compile sooner without its operators.


class Unit:
    """One C function."""

    frame: Frame

    def __init__(self, job: Job):
        self.job = job
        self.lines: list[str] = []
        self.declared: dict[str, list[str]] = {}
        self.labels = 0
        self.is_live = True  # Whether control can get here.
        self.has_results = False
        # For each subroutine: where it ends, the variable that counts its callers, and those.
        self.returns: list[tuple[Label, str, list[Label]]] = []
        self.earlier: set[Scope] = set()  # See `later`.
        self.scopes: list[Scope] = []
        self.is_copied = False  # The code is written for each of a generator's several yields.
        self.place = ""  # The latest of the user's lines.
        self.constant_loops: list[object] = []

    def text(self) -> str:
        declarations = [f"{kind} {', '.join(names)};" for kind, names in self.declared.items()]
        ends = [
            f"{done.name}: {self.dispatch(name, callers)}" for done, name, callers in self.returns
        ]
        start = ["goto start;", *ends, "start:;"] if ends else []
        return "".join(f"    {line}\n" for line in declarations + start + self.lines)

    def write(self, line: str) -> None:
        if len(self.lines) >= MOST_LINES and not line.startswith(("give_up", "l")):
            raise Unsupported(
                "with all its calls written out, the function is too long; shorten it"
            )
        self.lines.append(line)

    def declare(self, kind: str = "value") -> str:
        names = self.declared.setdefault(kind, [])
        names.append(f"{kind[0]}_{len(names)}")
        return names[-1]

    def keep(self, code: str) -> Dynamic:
        variable = self.declare()
        self.write(f"{variable} = {code};")
        return Dynamic(variable)

    # ---- Control ----

    def label(self) -> Label:
        self.labels += 1
        return Label(f"l{self.labels}")

    def jump(self, label: Label, condition: str | bool = True) -> None:
        if condition is False or not self.is_live:
            return
        label.is_used = True
        self.write(
            f"goto {label.name};" if condition is True else f"if ({condition}) goto {label.name};"
        )
        self.is_live = condition is not True

    def mark(self, label: Label) -> None:
        self.write(f"{label.name}:;")
        self.is_live |= label.is_used

    def land(self, label: Label) -> None:
        """Marks a label that code which is written later jumps to."""
        label.is_used = True
        self.mark(label)

    def dispatch(self, variable: str, labels: list[Label]) -> str:
        """Jumps to the label of that number, from 1. A statement that is not compiled has none."""
        lines = set(self.lines)
        cases = (
            f"if ({variable} == {number}) goto {label.name}; "
            for number, label in enumerate(labels, 1)
            if f"{label.name}:;" in lines
        )
        return f"{''.join(cases)}give_up(c);"

    def give_up(self) -> None:
        self.write("give_up(c);")
        self.is_live = False

    def need_host(self, reason: str) -> None:
        self.job.host_only = self.job.host_only or f"{self.place} {reason}"

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[None]:
        outer = getattr(self, "frame", frame)
        self.frame = frame
        try:
            yield
        finally:
            self.frame = outer

    @contextmanager
    def later(self) -> Iterator[None]:
        """For code that runs after the variables of the scopes so far may have changed."""
        outer = self.earlier
        self.earlier = set(self.scopes)
        try:
            yield
        finally:
            self.earlier = outer

    @contextmanager
    def sometimes(self) -> Iterator[None]:
        """For a part of an expression that may be skipped, and so may not bind its names."""
        scope = self.frame.scope
        before = dict(scope.bindings)
        yield
        scope.bindings = common([before, scope.bindings])

    # ---- Values ----

    def code(self, value: Value) -> str:
        """A C expression that has no effects."""
        if isinstance(value, Dynamic):
            return value.code
        if isinstance(value, Constant):
            return self.job.constants.code_of(value.value)
        if isinstance(value, Pack):
            return self.make("TUPLE", value.items).code
        if isinstance(value, Stream) and value.solid:
            return value.solid().code
        if isinstance(value, Caught):
            raise Unsupported("it uses the exception that it has caught; leave that out")
        kind = "generator" if isinstance(value, Stream) else "function"
        remedy = "make a list of it" if isinstance(value, Stream) else "call it by its name"
        raise Unsupported(f"it keeps a {kind} as a value; {remedy}")

    def make(self, tag: str, items: list[Value]) -> Dynamic:
        made = self.keep(f"py_make({', '.join(['c', tag, *map(self.code, items)])})")
        made.is_plain = tag == "TUPLE" and all(map(is_plain, items))
        return made

    def truth(self, value: Value) -> str | bool:
        if isinstance(value, Constant):
            return bool(value.value)
        if isinstance(value, Pack):
            return bool(value.items)
        if isinstance(value, Dynamic) or (isinstance(value, Stream) and value.solid):
            return f"py_truth({self.code(value)})"
        return True

    def falsity(self, value: Value) -> str | bool:
        truth = self.truth(value)
        return not truth if isinstance(truth, bool) else f"!{truth}"

    def guarded(self, code: str) -> Dynamic:
        """For a call that may raise."""
        handlers = self.frame.handlers
        if not handlers:
            return self.keep(code)
        self.write(f"c->catching = {' | '.join(each.mask for each in handlers)};")
        result = self.keep(code)
        self.write("c->catching = 0;")
        for handler in reversed(handlers):
            self.jump(handler.label, f"c->raised & {handler.mask}")
        return result

    def native(self, name: str, *arguments: Value) -> Dynamic:
        has_result = name in ("emit", "write")
        code = (
            f"py_{name}({', '.join(['c'] + ['task'] * has_result + [*map(self.code, arguments)])})"
        )
        self.has_results |= has_result and self.is_live
        is_whole_power = name == "power" and (
            all(map(is_plain, arguments))
            or (isinstance(arguments[0], Constant) and type(arguments[0].value) is int)
        )
        if name in ROUNDING and self.is_live and not is_whole_power:
            self.need_host(
                f"has {'**' if name == 'power' else name}, which a GPU would round differently"
            )
        self.job.makes_counter |= name == "counter"
        if name == "emit":
            self.job.folds_all &= is_plain(arguments[0]) and is_small_int(arguments[1])
            self.job.has_plain_values &= is_plain(arguments[1])
        result = self.keep(code) if name in NEVER_RAISING or has_result else self.guarded(code)
        result.is_plain = name in GIVING_PLAIN or (
            name in KEEPING_PLAIN and all(map(is_plain, arguments))
        )
        return result
