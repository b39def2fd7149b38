"""What a call of map or reduce does, and the job's part of the module warpmill."""

from typing import Any

from ..._jobs import context
from .registry import FOLDED, is_lazy, native, stands_for

FOLDED.update([context.param, context.side])


@stands_for(context.count)
def count(name: Any, amount: Any = 1) -> Any:
    native.add_to_counter(name, amount)


@stands_for(context.file_name)
def file_name() -> Any:
    return native.file_name()


def call_singleton(function: Any) -> Any:
    """Compiled code would make a new container each time, and so hide a change of it."""
    result = function()
    native.require(not isinstance(result, (list, dict, set)))
    return result


def results_of(returned: Any) -> Any:
    if returned is None:
        return
    # CPython says what is wrong with such a result.
    if not is_lazy(returned) or isinstance(returned, tuple):
        native.require(not (isinstance(returned, (str, bytes, tuple, dict)) and returned != ()))
    yield from returned


def write_all(returned: Any) -> Any:
    for result in results_of(returned):
        native.write(result)


def write_results(mapper: Any) -> Any:
    write_all(mapper(native.record()))


def emit_pairs(mapper: Any) -> Any:
    for key, value in results_of(mapper(native.record())):
        native.emit(key, value)


def group() -> Any:
    """The values of reduce's key, which become a list only if the job needs one."""
    raise NotImplementedError


def walk_group() -> Any:
    at = 0
    while at < native.group_size():
        yield native.group_item(at)
        at += 1


def add_to_own(total: Any, more: Any) -> Any:
    """The combiner `a + b`, without a copy of a list or a Counter at each step."""
    native.require(isinstance(more, list) or not isinstance(total, list))
    total += more
    return total


def combined(combiner: Any) -> Any:
    result, at = native.group_item(0), 1
    while at < native.group_size():
        result, at = combiner(result, native.group_item(at)), at + 1
    return result


def reduce_group(combiner: Any, reducer: Any) -> Any:
    if reducer is None:
        native.write((native.key(), combined(combiner)))
    else:
        write_all(reducer(native.key(), group() if combiner is None else [combined(combiner)]))
