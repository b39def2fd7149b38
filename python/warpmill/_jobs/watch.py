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

SAMPLE_ITEMS = 1000
# Each look costs about a millisecond at most. The budget is in items compared.
BUDGET, COST_OF_PLACE = 200_000, 40
SCALARS = frozenset((str, bytes, int, float, bool, type(None)))
ABSENT = object()
REMEDY = (
    "calls repeat and have no order, so make it inside the function, yield pairs, "
    "or use warpmill.count or functools.cache"
)

Reader = Callable[[], Any]


class Place(NamedTuple):
    name: str
    read: Reader
    before: Any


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
    module = str(type(value).__module__)
    if isinstance(value, list | dict | set | deque):
        return partial(read_container, value, len(value))
    if isinstance(value, bytearray | array):
        return lambda: (len(value), bytes(spread(value)))
    if (module, type(value).__name__) == ("numpy", "ndarray"):
        return lambda: spread(value.flat).tobytes()
    if isinstance(value, itertools.count):
        return partial(repr, value)
    if type(value) is random.Random or module.startswith("numpy.random."):
        return partial(pickle.dumps, value)
    return None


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
    def __init__(self, job: ModuleType, is_seeded: bool):
        self.job = job
        self.places: list[Place] = []
        self.seen: dict[int, Any] = {}  # Holding each value keeps its id from being used again.
        self.modules: set[str] = set()
        self.own_modules: set[str] = set()
        self.budget = BUDGET
        if is_seeded:
            self.add_place("the generator that random.seed set", random.getstate)
        # Unlike `random`, NumPy would draw the same numbers in each worker, seeded or not.
        if shared := sys.modules.get("numpy.random"):
            self.add_place(
                "the generator of numpy.random", lambda: pickle.dumps(shared.get_state())
            )
        self.add_new_modules()

    def find_change(self) -> str | None:
        for name, read, before in self.places:
            if not is_same(read(), before):
                return name
        if len(sys.modules) != len(self.modules):
            self.add_new_modules()
        return None

    def add_place(self, name: str, read: Reader) -> None:
        self.places.append(Place(name, read, read()))
        self.budget -= COST_OF_PLACE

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
            self.add_place(name, reader)
        sample = sample_of(value) if isinstance(value, list | tuple | dict | set | deque) else []
        self.budget -= len(sample)
        return sample

    def add_attributes(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, MethodType | BuiltinMethodType):
            # The functions of `random` are methods too, and each worker has a seed of its own.
            if value.__self__ is not random.random.__self__:  # type: ignore[attr-defined]
                yield name, value.__self__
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
