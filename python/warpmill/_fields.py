"""Describes NumPy's types to the library, which checks them against a job's."""

from __future__ import annotations

import math
from collections.abc import Iterator
from ctypes import byref, c_void_p
from typing import TYPE_CHECKING, Any

from ._handles import Handle
from ._library import Field, function

if TYPE_CHECKING:
    from numpy import dtype


def fields_of(kind: dtype[Any], offset: int = 0, count: int = 1) -> Iterator[Field]:
    """The numbers and texts of `count` neighbouring values, in order."""
    if kind.subdtype:
        yield from fields_of(kind.base, offset, count * math.prod(kind.shape))
    elif kind.names:
        for index in range(count):
            for name in kind.names:
                inner, start = kind.fields[name][:2]
                yield from fields_of(inner, offset + index * kind.itemsize + start)
    elif not kind.isnative or kind.name == "float16" or kind.char in "gG":
        raise TypeError(f"C has no {kind}; convert it with astype")
    elif kind.kind == "c":
        yield Field(b"f", kind.itemsize // 2, offset, 2 * count)
    else:
        letter = {"M": "i", "m": "i", "V": "S"}.get(kind.kind, kind.kind)
        yield Field(letter.encode(), kind.itemsize, offset, count)


def is_raw(kind: dtype[Any]) -> bool:
    """Whether it is bytes with no type, which stand for any value of their size."""
    return bool(kind.base.kind == "V" and not kind.base.names)


def convert(data: Handle, kind: dtype[Any], count: int | None = 1) -> Handle:
    """Data whose values are `count` of that type, or as many as they need. In a turn."""
    if is_raw(kind):
        return data
    fields = list(fields_of(kind, 0, count or 1))
    size, made = kind.itemsize * (count or 0), c_void_p()
    listed = (Field * len(fields))(*fields)
    function("data_convert")(data.address(), listed, len(fields), size, byref(made))
    return Handle("data", made.value or 0, data.whole)
