"""Text or pairs that the library holds."""

from __future__ import annotations

import math
import sys
from ctypes import byref, c_char, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any

from ._arrow import make_capsule, stream_in
from ._fields import convert
from ._handles import Handle, create
from ._library import encode, function

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


class Dataset:
    """A job's result, which further jobs can read. Pairs stay on the GPU while there is room."""

    def __init__(self, handle: Handle):
        self._handle = handle

    def __len__(self) -> int:
        """The number of pairs, or of bytes in a text."""
        with self._handle.turns:
            return int(function("data_count")(self._handle.address()))

    def __bytes__(self) -> bytes:
        """A copy of a text."""
        start, size = c_void_p(), c_size_t()
        with self._handle.turns:
            function("data_get_bytes")(self._handle.address(), byref(start), byref(size))
            # ctypes.string_at stops at 2 GiB.
            return (c_char * size.value).from_address(start.value).raw if start.value else b""

    def to_numpy(self, dtype: DTypeLike) -> NDArray[Any]:
        """A copy of the pairs' values. They are converted to `dtype` if none changes by that."""
        import numpy

        kind = numpy.dtype(dtype)
        values = plain_array(numpy.empty(len(self), kind))

        def fetch() -> None:
            typed = convert(self._handle, values.dtype, math.prod(values.shape[1:]))
            function("data_get_values")(
                typed.address(), values.ctypes.data, kind.itemsize, len(values)
            )

        self._handle.turns.take_long(fetch)
        return values

    def to_arrow(self, *, binary: bool = False) -> ArrowView:
        """For pyarrow.table and its like, which take the dataset itself if its texts are UTF-8."""
        return ArrowView(self._handle, binary)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__()


class ArrowView:
    """A dataset's pairs or lines, for anything that reads the Arrow C stream interface."""

    def __init__(self, handle: Handle, binary: bool):
        self._handle, self._binary = handle, binary

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        def fill(stream: Any) -> None:
            function("data_to_arrow")(self._handle.address(), self._binary, stream)

        return self._handle.turns.take_long(lambda: make_capsule(fill))


def plain_array(given: Any) -> NDArray[Any]:
    """A NumPy array that is laid out as one in C."""
    import numpy

    if hasattr(given, "__arrow_c_stream__") or hasattr(given, "__arrow_c_array__"):
        raise TypeError("only a job reads Arrow data, and only a table; pass one, or a NumPy array")
    if numpy.ma.is_masked(given):
        raise TypeError("a masked array would lose its mask; pass its filled() or compressed()")
    is_foreign = hasattr(given, "__dlpack__") and not isinstance(given, numpy.ndarray)
    array = numpy.from_dlpack(given) if is_foreign else numpy.asarray(given)
    if array.dtype.hasobject or array.dtype.kind == "U" or not array.ndim:
        raise TypeError(
            f"cannot read this {type(given).__name__}; pass an array of numbers, text as bytes, "
            "or a table, such as a Series' to_frame()"
        )
    return numpy.ascontiguousarray(array, array.dtype.newbyteorder("="))


def is_foreign_table(given: object) -> bool:
    is_table = any(hasattr(given, name) for name in ("__arrow_c_stream__", "to_batches"))
    return is_table and not isinstance(given, Dataset)


def with_index_first(frame: Any) -> Any:
    """As pandas shows it. It exports an index last, even the row numbers that a filter leaves."""
    index = frame.index
    is_numbering = index.names == [None] and index.dtype.kind in "iu"
    if is_numbering and type(index).__name__ == "RangeIndex":
        return frame
    if is_numbering or all(name in frame.columns for name in index.names):
        return frame.reset_index(drop=True)
    names = [
        f"__index_level_{level}__" if name is None or name in frame.columns else name
        for level, name in enumerate(index.names)
    ]
    return frame.rename_axis(names).reset_index()


def export_stream(table: Any) -> object:
    """A pyarrow dataset or scanner has no stream of its own."""
    if isinstance(table, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        table = with_index_first(table)
    if not hasattr(table, "__arrow_c_stream__"):
        table = (table.scanner() if hasattr(table, "scanner") else table).to_reader()
    return table.__arrow_c_stream__()


def as_dataset(engine: Handle, given: Any) -> Dataset:
    if isinstance(given, Dataset):
        return given
    if isinstance(given, bytes | bytearray):
        text = bytes(given)
        with engine.turns:
            return Dataset(
                create("data_from_bytes", engine, b"bytes", text, len(text), borrowed=text)
            )
    if is_foreign_table(given):
        capsule, name = export_stream(given), encode(f"the {type(given).__name__}")
        with engine.turns:
            return Dataset(
                create("data_from_arrow", engine, name, stream_in(capsule), borrowed=given)
            )
    rows = plain_array(given)
    if rows.dtype.name == "float16":
        rows = rows.astype("float32")
    count = math.prod(rows.shape[1:])

    def copy() -> Handle:
        data = create(
            "data_from_values", engine, rows.ctypes.data, rows.itemsize * count, len(rows)
        )
        return convert(data, rows.dtype, count)

    return Dataset(engine.turns.take_long(copy))
