"""Lists, tuples, dicts, sets and Counters."""

from collections import Counter
from typing import Any

from ..values import MISSING, Flavour, Tag
from .registry import is_lazy, is_native, method, native, stands_for

TUPLE, DICT, SET = int(Tag.TUPLE), int(Tag.DICT), int(Tag.SET)
KEYS, VALUES, ITEMS = int(Tag.KEYS), int(Tag.VALUES), int(Tag.ITEMS)
FROZEN_SET = int(Flavour.FROZEN_SET)


def collect(items: Any) -> Any:
    """A list of what is lazy."""
    raise NotImplementedError


@stands_for(list)
def list_(items: Any = (), /) -> Any:
    return collect(items) if is_lazy(items) else native.list(items)


@stands_for(tuple)
def tuple_(items: Any = (), /) -> Any:
    return native.recast(list(items), TUPLE, 0)


@stands_for(set)
def set_(items: Any = (), /) -> Any:
    made = native.table(SET, 0, None)
    for item in items:
        native.add_member(made, item)
    return made


@stands_for(frozenset)
def frozenset_(items: Any = (), /) -> Any:
    return native.recast(set(items), SET, FROZEN_SET)


@stands_for(dict)
def dict_(items: Any = (), /) -> Any:
    made: Any = {}
    if not is_lazy(items) and isinstance(items, dict):
        return native.store_all(made, items)
    for key, value in items:
        made[key] = value
    return made


@stands_for(dict.fromkeys)
def fromkeys(keys: Any, value: Any = None, /) -> Any:
    shared = value
    return {key: shared for key in keys}


@stands_for(Counter)
def counter(items: Any = (), /) -> Any:
    made = native.counter()
    if not is_lazy(items) and isinstance(items, dict):
        return native.store_all(made, items)
    for item in items:
        native.tally(made, item, 1)
    return made


def store_slice(items: Any, start: Any, stop: Any, step: Any, given: Any) -> Any:
    more = list(given)
    native.require(step is None and isinstance(items, list))
    head = items[:start] if start is not None else []
    tail = items[max(len(head), len(items[:stop])) :]
    native.replace_contents(items, head + more + tail)


# ---- Lists ----


@method
@is_native
def append(self: Any, item: Any, /) -> Any: ...


@method
@is_native
def insert(self: Any, index: Any, item: Any, /) -> Any: ...


@method
@is_native
def pop(self: Any, key: Any = MISSING, default: Any = MISSING, /) -> Any: ...


@method
@is_native
def clear(self: Any, /) -> Any: ...


@method
def copy(self: Any, /) -> Any:
    native.require(not isinstance(self, (tuple, range)))
    return native.copy(self)


@method
def extend(self: Any, items: Any, /) -> Any:
    if not is_lazy(items):
        return native.extend(self, items)
    native.require(isinstance(self, list))
    for item in items:
        native.append(self, item)


def uncaught(work: Any) -> Any:
    """Calls it, and leaves any exception to CPython."""
    raise NotImplementedError


@method
def sort(given: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    self = given
    if key is None:
        return native.replace_contents(self, sorted(self, reverse=reverse))
    # CPython's list is empty meanwhile.
    items = list(self)
    native.replace_contents(self, [])
    ordered = uncaught(lambda: sorted(items, key=key, reverse=reverse))
    native.require(not self)
    native.replace_contents(self, ordered)


@method
def reverse(given: Any, /) -> Any:
    self = given
    native.require(isinstance(self, list))
    native.replace_contents(self, self[::-1])


@method
def remove(given: Any, item: Any, /) -> Any:
    self = given
    if isinstance(self, set):
        if item not in self:
            raise KeyError
        native.discard(self, item)
    else:
        native.require(isinstance(self, list))
        native.pop(self, self.index(item), MISSING)


# ---- Dicts ----


@method
@is_native
def get(self: Any, key: Any, default: Any = None, /) -> Any: ...


@method
@is_native
def setdefault(self: Any, key: Any, default: Any = None, /) -> Any: ...


@method
def keys(self: Any, /) -> Any:
    return native.view(self, KEYS)


@method
def values(self: Any, /) -> Any:
    return native.view(self, VALUES)


@method
def items(self: Any, /) -> Any:
    return native.view(self, ITEMS)


@method
def update(self: Any, other: Any, /) -> Any:
    native.require(isinstance(self, (dict, set)))
    if not is_lazy(other) and isinstance(other, dict) and isinstance(self, dict):
        if isinstance(self, Counter) and self:
            for key, value in other.items():
                native.tally(self, key, value)
        else:
            native.store_all(self, other)
        return
    for item in other:
        if isinstance(self, set):
            native.add_member(self, item)
        elif isinstance(self, Counter):
            native.tally(self, item, 1)
        else:
            key, value = item
            self[key] = value


@method
def subtract(self: Any, other: Any, /) -> Any:
    native.require(isinstance(self, Counter))
    if not is_lazy(other) and isinstance(other, dict):
        for key, count in other.items():
            self[key] = self[key] - count
        return
    for item in other:
        native.tally(self, item, -1)


@method
def most_common(self: Any, n: Any = None) -> Any:
    native.require(isinstance(self, Counter))
    if n is not None and native.whole(n) == 1 and self:
        return [native.most_common(self)]
    keys = native.sort(list(self), list(self.values()), True)
    return [(key, self[key]) for key in (keys if n is None else keys[: max(n, 0)])]


@method
def total(self: Any, /) -> Any:
    native.require(isinstance(self, Counter))
    return sum(self.values())


@method
def elements(self: Any, /) -> Any:
    native.require(isinstance(self, Counter))
    for key, count in self.items():
        for _ in range(count):
            yield key


# ---- Sets ----


@method
def add(self: Any, member: Any, /) -> Any:
    return native.add_member(self, member)


@method
@is_native
def discard(self: Any, member: Any, /) -> Any: ...


def as_set(self: Any) -> Any:
    native.require(isinstance(self, (set, frozenset)))
    return self


@method
def union(self: Any, other: Any, /) -> Any:
    return as_set(self) | set(other)


@method
def intersection(self: Any, other: Any, /) -> Any:
    return as_set(self) & set(other)


@method
def difference(self: Any, other: Any, /) -> Any:
    return as_set(self) - set(other)


@method
def symmetric_difference(self: Any, other: Any, /) -> Any:
    return as_set(self) ^ set(other)


@method
def issubset(self: Any, other: Any, /) -> Any:
    return as_set(self) <= set(other)


@method
def issuperset(self: Any, other: Any, /) -> Any:
    members = as_set(self)
    return all(item in members for item in other)


@method
def isdisjoint(self: Any, other: Any, /) -> Any:
    members = as_set(self)
    return not any(item in members for item in other)
