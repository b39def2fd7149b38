"""The parts of itertools, functools, operator and heapq that jobs often use."""

import functools
import heapq
import itertools
import operator
from typing import Any

from ..values import MISSING
from .containers import TUPLE
from .registry import FOLDED, WITH_LIST, is_lazy, native, stands_for


@stands_for(itertools.chain)
def chain(*parts: Any) -> Any:
    for part in parts:
        yield from part


@stands_for(itertools.chain.from_iterable)
def flattened(parts: Any, /) -> Any:
    for part in parts:
        yield from part


@stands_for(itertools.islice)
def islice(items: Any, first: Any, second: Any = MISSING, /) -> Any:
    start, stop = (0, first) if second is MISSING else (0 if first is None else first, second)
    native.require(native.whole(start) >= 0 and (stop is None or native.whole(stop) >= start))
    if stop == 0:
        if not is_lazy(items):
            iter(items)
        return
    taken = 0
    for item in items:
        taken += 1
        if taken > start:
            yield item
        if taken == stop:
            return


@stands_for(itertools.pairwise)
def pairwise(items: Any, /) -> Any:
    has_earlier, earlier = False, None
    for item in items:
        if has_earlier:
            yield earlier, item
        has_earlier, earlier = True, item


@stands_for(itertools.groupby)
def groupby(iterable: Any, key: Any = None) -> Any:
    items = iter(iterable)
    has_item, item, own = False, None, None

    def fetch() -> Any:
        nonlocal has_item, item, own
        for found in items:
            own = found if key is None else key(found)
            # A NaN equals itself only as the same object.
            native.require(not isinstance(own, float) or own == own)
            has_item, item = True, found
            return True
        return False

    def members(wanted: Any) -> Any:
        nonlocal has_item
        while (has_item or fetch()) and own == wanted:
            has_item = False
            yield item

    has_group, wanted = False, None
    while has_item or fetch():
        if has_group and own == wanted:
            has_item = False
        else:
            has_group, wanted = True, own
            yield wanted, members(wanted)


@stands_for(itertools.combinations)
def combinations(iterable: Any, r: Any) -> Any:
    native.require(native.whole(r) >= 0)
    return choose(list(iterable), r)


def choose(items: Any, count: Any) -> Any:
    places = list(range(count))
    while count <= len(items):
        yield native.recast([items[place] for place in places], TUPLE, 0)
        at = count - 1
        while at >= 0 and places[at] == len(items) - count + at:
            at -= 1
        if at < 0:
            return
        places[at] += 1
        for later in range(at + 1, count):
            places[later] = places[later - 1] + 1


@stands_for(itertools.product)
def product(*iterables: Any, repeat: Any = 1) -> Any:
    native.require(native.whole(repeat) > 0)
    pools = [list(each) for each in iterables]
    return pick(pools * repeat)


def pick(pools: Any) -> Any:
    if not all(pools):
        return
    places = [0] * len(pools)
    while True:
        yield native.recast([pools[at][places[at]] for at in range(len(pools))], TUPLE, 0)
        at = len(pools) - 1
        while at >= 0 and places[at] == len(pools[at]) - 1:
            places[at] = 0
            at -= 1
        if at < 0:
            return
        places[at] += 1


@stands_for(functools.reduce)
def reduce(function: Any, items: Any, initial: Any = MISSING, /) -> Any:
    has_result, result = initial is not MISSING, None if initial is MISSING else initial
    for item in items:
        has_result, result = True, function(result, item) if has_result else item
    native.require(has_result)
    return result


@stands_for(heapq.nlargest)
def nlargest(n: Any, iterable: Any, key: Any = None) -> Any:
    native.require(native.whole(n) > 0)
    return sorted(iterable, key=key, reverse=True)[:n]


@stands_for(heapq.nsmallest)
def nsmallest(n: Any, iterable: Any, key: Any = None) -> Any:
    native.require(native.whole(n) > 0)
    return sorted(iterable, key=key)[:n]


@stands_for(operator.add)
def add(a: Any, b: Any, /) -> Any:
    return a + b


@stands_for(operator.mul)
def multiply(a: Any, b: Any, /) -> Any:
    return a * b


FOLDED.add(operator.itemgetter)
WITH_LIST[itertools.chain] = flattened
