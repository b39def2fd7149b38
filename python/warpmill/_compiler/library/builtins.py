"""The built-in functions that walk their arguments."""

import sys
from typing import Any

from ..values import MISSING, Tag
from .registry import FORM_OF, WITH_LIST, native, stands_for

# From 3.12 on, sum keeps the error of its floats, and from 3.14 on that of its ints too.
COMPENSATED = (float,) if sys.version_info < (3, 14) else (float, int, bool)
COMPENSATES = sys.version_info >= (3, 12)
TUPLE = int(Tag.TUPLE)


@stands_for(range)
def range_(first: Any, second: Any = MISSING, step: Any = 1, /) -> Any:
    start, stop = (
        native.whole(0 if second is MISSING else first),
        native.whole(first if second is MISSING else second),
    )
    native.require(native.whole(step))
    return make_range(start, stop, step)


def make_range(start: Any, stop: Any, step: Any) -> Any:
    """As count_range, but it is measured and searched without a walk."""
    raise NotImplementedError


def measure_range(start: Any, stop: Any, step: Any) -> Any:
    return max(0, -((start - stop) // step))


def is_in_range(wanted: Any, start: Any, stop: Any, step: Any) -> Any:
    if not isinstance(wanted, (int, float)):
        return False
    number = native.whole(wanted)
    is_inside = start <= number < stop if step > 0 else stop < number <= start
    return is_inside and (number - start) % step == 0


def count_range(at: Any, stop: Any, step: Any) -> Any:
    while at < stop if step > 0 else at > stop:
        yield at
        at += step


FORM_OF[count_range] = "range"


@stands_for(enumerate)
def enumerate_(iterable: Any, start: Any = 0) -> Any:
    number = native.whole(start)
    for item in iterable:
        yield number, item
        number += 1


@stands_for(map)
def map_(function: Any, first: Any, /, *rest: Any) -> Any:
    native.require(len(rest) < 3)
    if len(rest) > 1:
        for one, other, third in zip(first, *rest, strict=False):
            yield function(one, other, third)
    elif rest:
        for one, other in zip(first, *rest, strict=False):
            yield function(one, other)
    else:
        for item in first:
            yield function(item)


@stands_for(filter)
def filter_(function: Any, items: Any, /) -> Any:
    for item in items:
        if item if function is None else function(item):
            yield item


@stands_for(reversed)
def reversed_(given: Any, /) -> Any:
    items = given
    native.require(not isinstance(items, (set, frozenset)))
    native.len(items)
    if not isinstance(items, (list, tuple, str, bytes)):
        items = native.list(items)
    return walk_back(items, len(items))


def walk_back(items: Any, at: Any) -> Any:
    while 0 < at <= len(items):
        at -= 1
        yield items[at]


def transposed(rows: Any, *, strict: Any = False) -> Any:
    cursors = [iter(row) for row in rows]
    while cursors:
        items = []
        for cursor in cursors:
            for item in cursor:
                items.append(item)
                break
            else:
                native.require(
                    not strict or not (items or any(True for rest in cursors for _ in rest))
                )
                return
        yield native.recast(items, TUPLE, 0)


@stands_for(any)
def any_(items: Any, /) -> Any:
    for item in items:
        if item:
            return True
    return False


@stands_for(all)
def all_(items: Any, /) -> Any:
    for item in items:
        if not item:
            return False
    return True


def is_among(wanted: Any, items: Any) -> Any:
    for item in items:
        if item == wanted:
            return True
    native.require(wanted == wanted)
    return False


def count_items(items: Any) -> Any:
    count = 0
    for _ in items:
        count += 1
    return count


def first_of(items: Any, default: Any = MISSING) -> Any:
    for item in items:
        return item
    return native.next(iter(()), default)


@stands_for(sum)
def sum_(items: Any, /, start: Any = 0) -> Any:
    native.require(not isinstance(start, (str, bytes, bool)))
    total, error = start, 0.0
    for item in items:
        later = total + item
        if COMPENSATES and type(total) is float and type(item) in COMPENSATED:
            error += total - later + item if abs(total) >= abs(item) else item - later + total
        total = later
    if COMPENSATES and error and error - error == 0:
        total += error
    return total


def extreme(items: Any, key: Any, default: Any, is_greatest: Any) -> Any:
    has_best, best, best_key = False, None, None
    for item in items:
        own = item if key is None else key(item)
        if not has_best or (own > best_key if is_greatest else own < best_key):
            has_best, best, best_key = True, item, own
    if has_best:
        return best
    if default is MISSING:
        raise ValueError
    return default


@stands_for(max)
def max_(first: Any, /, *rest: Any, key: Any = None, default: Any = MISSING) -> Any:
    native.require(not rest or default is MISSING)
    return extreme((first, *rest) if rest else first, key, default, True)


@stands_for(min)
def min_(first: Any, /, *rest: Any, key: Any = None, default: Any = MISSING) -> Any:
    native.require(not rest or default is MISSING)
    return extreme((first, *rest) if rest else first, key, default, False)


@stands_for(sorted)
def sorted_(given: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    items = list(given)
    return native.sort(items, items if key is None else [key(item) for item in items], reverse)


@stands_for(bool)
def bool_(value: Any = False, /) -> Any:
    return not not value


def greatest_of(arguments: Any, *, key: Any = None) -> Any:
    native.require(len(arguments) > 1)
    return max(arguments, key=key)


def least_of(arguments: Any, *, key: Any = None) -> Any:
    native.require(len(arguments) > 1)
    return min(arguments, key=key)


WITH_LIST.update({zip: transposed, max: greatest_of, min: least_of})
