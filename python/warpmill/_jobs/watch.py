"""Finds that calls in CPython have changed the job's state, which each worker has a copy of.

The translator refuses the changes that the source shows. This finds those made through an object,
another name or another module. It looks after each batch, so it only samples what is large.
"""

import itertools
import pickle
import random
import sys
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from enum import EnumMeta
from functools import partial
from types import (
    BuiltinMethodType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

from .._imports import LAZY_IMPORT, is_installed
from .open_files import is_state, position_of

SAMPLE_ITEMS = 1000
# Each look costs about a millisecond at most. The budget is in items compared.
BUDGET, COST_OF_PLACE = 200_000, 40
SCALARS = frozenset((str, bytes, int, float, bool, type(None)))
ABSENT = object()
REMEDY = "make it inside the function, yield pairs, or use warpmill.count or functools.cache"
FOR_GENERATOR = "use random.Random(text) inside the function, or random.random() with no seed"
FOR_FILE = "read it whole at the top level, or yield what is to be written"

Reader = Callable[[], Any]


class Place(NamedTuple):
    name: str
    read: Reader
    before: Any
    remedy: str


def describe_change(name: str, remedy: str = REMEDY) -> str:
    return f"{name}, which outlasts the call; calls repeat and have no order, so {remedy}"


def is_same(a: Any, b: Any) -> bool:
    try:
        return a is b or bool(a == b) or bool(a != a and b != b)  # The last is for NaN.
    except Exception:  # Two arrays, for one, have no single answer.
        return False


def forget_lookups(table: defaultdict[Any, Any], size: int) -> None:
    """Looking up a missing key adds it, which is no change: compiled code adds none."""
    if len(table) <= size or not table.default_factory:
        return
    default = table.default_factory()
    for key in list(itertools.islice(reversed(table), len(table) - size)):
        if isinstance(table[key], defaultdict):
            forget_lookups(table[key], 0)
        if is_same(table[key], default):
            del table[key]


def spread(items: Any) -> Any:
    return items[:: len(items) // SAMPLE_ITEMS + 1]


def sample_of(items: Any) -> list[Any]:
    if isinstance(items, list | tuple):
        return list(spread(items))
    first = list(itertools.islice(items, SAMPLE_ITEMS))
    if isinstance(items, dict):
        first += itertools.islice(items.values(), SAMPLE_ITEMS)
    return first


def read_container(items: Any, first_size: int) -> tuple[int, list[Any]]:
    if isinstance(items, defaultdict):
        forget_lookups(items, first_size)
    return len(items), sample_of(items)


def reader_of(value: Any) -> Reader | None:
    """For a value that can change, other than by its attributes."""
    if isinstance(value, list | dict | set | deque):
        return partial(read_container, value, len(value))
    if isinstance(value, bytearray | array):
        return lambda: (len(value), bytes(spread(value)))
    if (type(value).__module__, type(value).__name__) == ("numpy", "ndarray"):
        return lambda: spread(value.flat).tobytes()
    if isinstance(value, itertools.count):
        return partial(repr, value)
    return partial(pickle.dumps, value) if is_random_generator(value) else None


def is_random_generator(value: Any) -> bool:
    return type(value) is random.Random or str(type(value).__module__).startswith("numpy.random.")


def read_cell(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return ABSENT


def read_names(instance: Any) -> list[str]:
    """Without those that a descriptor adds, as `cached_property` does."""
    names = getattr(instance, "__dict__", ())
    return [name for name in names if not hasattr(getattr(type(instance), name, None), "__get__")]


def attributes_of(value: Any) -> Iterator[tuple[str, Reader]]:
    names = getattr(value, "__dict__", {})
    yield from ((name, partial(names.get, name, ABSENT)) for name in list(names))
    if isinstance(value, FunctionType):
        cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
        yield from ((name, partial(read_cell, cell)) for name, cell in cells)
        yield "defaults", lambda: (value.__defaults__, value.__kwdefaults__)
    for kind in type(value).__mro__:
        for name, member in vars(kind).items():
            if isinstance(member, MemberDescriptorType):
                yield name, partial(getattr, value, name, ABSENT)


class Watch:
    def __init__(self, job: ModuleType, is_seeded: bool, files: list[Any], singletons: list[Any]):
        self.job, self.singletons = job, {*map(id, singletons)}
        self.places: list[Place] = []
        self.seen: dict[int, Any] = {}  # Holding each value keeps its id from being used again.
        self.modules: set[str] = set()
        self.own_modules: set[str] = set()
        self.budget = BUDGET
        for file in files:
            self.add_file(file)
        if is_seeded:
            self.add_place("the generator that random.seed set", random.getstate, FOR_GENERATOR)
        # Unlike `random`, NumPy would draw the same numbers in each worker, seeded or not.
        if shared := sys.modules.get("numpy.random"):
            self.add_place(
                "the generator of numpy.random",
                lambda: pickle.dumps(shared.get_state()),
                FOR_GENERATOR,
            )
        self.add_new_modules()

    def find_change(self) -> str | None:
        for name, read, before, remedy in self.places:
            if not is_same(read(), before):
                return describe_change(name, remedy)
        if len(sys.modules) != len(self.modules):
            self.add_new_modules()
        return None

    def add_place(self, name: str, read: Reader, remedy: str = REMEDY) -> None:
        self.places.append(Place(name, read, read(), remedy))
        self.budget -= COST_OF_PLACE

    def add_file(self, file: Any) -> None:
        name = getattr(file, "name", file)
        self.add_place(f"the file {name}", partial(position_of, file), FOR_FILE)

    def add_result(self, name: str, singleton: Any) -> Iterator[tuple[str, Any]]:
        """It is called now, or the first batch's changes would pass for its first state."""
        try:
            result = singleton()
        except Exception:  # A call that needs it will say why.
            return
        if is_state(result):
            result.flush()
            self.add_file(result)
        yield f"{name}()", result

    def add_new_modules(self) -> None:
        new = {name: module for name, module in sys.modules.items() if name not in self.modules}
        self.modules = set(sys.modules)
        roots = [
            ("" if module is self.job else name, module)
            for name, module in new.items()
            if module is self.job or self.is_own_module(module)
        ]
        self.own_modules.update(module.__name__ for _, module in roots)
        # Attributes go before items, or one large table would take the whole budget.
        waiting = deque(sorted(roots, key=lambda root: root[0]))
        while waiting and self.budget > 0:
            name, value = waiting.popleft()
            if type(value) not in SCALARS and id(value) not in self.seen:
                self.seen[id(value)] = value
                waiting.extend((name, item) for item in self.add_items(name, value))
                waiting.extendleft(reversed(list(self.add_attributes(name, value))))

    @staticmethod
    def is_own_module(module: Any) -> bool:
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        return isinstance(file, str) and not is_installed(file)

    def is_own(self, value: Any) -> bool:
        """A library's objects are left alone, since their caches change no result."""
        if isinstance(value, ModuleType):
            return value.__name__ in self.own_modules
        if isinstance(value, FunctionType | type):
            return value.__module__ in self.own_modules and not isinstance(value, EnumMeta)
        return type(value).__module__ in self.own_modules or type(value) is SimpleNamespace

    def add_items(self, name: str, value: Any) -> list[Any]:
        if reader := reader_of(value):
            self.add_place(name, reader, FOR_GENERATOR if is_random_generator(value) else REMEDY)
        sample = sample_of(value) if isinstance(value, list | tuple | dict | set | deque) else []
        self.budget -= len(sample)
        return sample

    def add_attributes(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, MethodType | BuiltinMethodType):
            # The functions of `random` are methods too, and each worker has a seed of its own.
            if value.__self__ is not random.random.__self__:  # type: ignore[attr-defined]
                yield name, value.__self__
        if id(value) in self.singletons:
            yield from self.add_result(name, value)
        if not self.is_own(value):
            return
        if not isinstance(value, ModuleType | FunctionType | type):
            self.add_place(name, partial(read_names, value))
        for attribute, read in attributes_of(value):
            held = read()
            if attribute.startswith("__") or isinstance(held, (ModuleType, *LAZY_IMPORT)):
                continue
            path = f"{name}.{attribute}".removeprefix(".")
            if held is not ABSENT and not isinstance(held, FunctionType | type):
                self.add_place(path, read)
            yield path, held
