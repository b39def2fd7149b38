"""Distributed arrays and their kernels, as in array.h."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ._data import Dataset, plain_array
from ._engine import Engine, shared_engine
from ._fields import convert
from ._handles import Handle, create
from ._library import (
    Argument,
    Error,
    Option,
    Path,
    Shape,
    Value,
    encode,
    function,
    set_options,
    whole,
)
from ._sources import path_of

if TYPE_CHECKING:
    from numpy import dtype
    from numpy.typing import DTypeLike, NDArray

# By wm_type, from 1.
TYPES = "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64".split()
AS_STORED = 0
AN_ARRAY, AN_INTEGER, A_FLOAT, AN_UNSIGNED = range(4)
DLPACK_CPU = 1
Sizes = int | Sequence[int]


def type_of(dtype: DTypeLike) -> int:
    import numpy

    name = numpy.dtype(dtype).name
    if name not in TYPES:
        raise TypeError(f"an array cannot hold {name}; convert it to one of {', '.join(TYPES)}")
    return TYPES.index(name) + 1


def numpy_type(kind: int) -> dtype[Any]:
    import numpy

    return numpy.dtype(TYPES[kind - 1])


def shape_of(given: Sizes) -> Shape:
    sizes = given if isinstance(given, Sequence) else [given]
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"a shape has 1 to 3 dimensions, unlike {given}")
    return Shape(len(sizes), tuple(map(whole, sizes)))


def words(distribution: str | None) -> bytes | None:
    return None if distribution is None else encode(distribution)


def converted(rows: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Floats round, but NumPy would also wrap an integer, or cut a fraction."""
    made = plain_array(rows.astype(dtype, copy=False))
    if made.dtype.kind in "iu" and made.dtype != rows.dtype and (changed := made != rows).any():
        raise ValueError(
            f"{rows[changed][0]} does not fit {made.dtype}; if that is meant, convert with astype"
        )
    return made


class Queue:
    """Makes arrays and kernels, and runs launches in order. Its options: check, temp_dir, identity.

    A distribution is words such as "tiles halo=4". It affects speed, and never results.
    """

    def __init__(self, engine: Engine | None = None, **options: Option):
        self._engine = (engine or shared_engine())._handle
        with self._engine.turns:
            self._handle = create("queue_create", self._engine)
            set_options("queue_set", self._handle.address(), options)

    def wait(self) -> None:
        """Waits for all launches, and raises if one has failed."""
        self._handle.turns.take_long(lambda: function("queue_wait")(self._handle.address()))

    def zeros(self, shape: Sizes, dtype: DTypeLike, distribution: str | None = None) -> Array:
        kind, sizes = type_of(dtype), shape_of(shape)
        return self._make("array_create", lambda: (kind, sizes, words(distribution)))

    def array(
        self, values: object, dtype: DTypeLike = None, distribution: str | None = None
    ) -> Array:
        """A copy of a NumPy or DLPack array, or of a Dataset's values, which needs a `dtype`."""
        if isinstance(values, Dataset):
            if dtype is None:
                raise TypeError("say with dtype what the dataset's values are made of")
            kind = type_of(dtype)
            values._handle.address_beside(self._handle)
            data = self._handle.turns.take_long(
                lambda: convert(values._handle, numpy_type(kind), None)
            )
            return self._make(
                "array_from_data", lambda: (data.address(), kind, words(distribution))
            )
        rows = plain_array(values)
        rows = rows if dtype is None else converted(rows, dtype)
        return self.zeros(rows.shape, rows.dtype, distribution)._copy("array_put", rows)

    def load(self, path: Path, dtype: DTypeLike = None, distribution: str | None = None) -> Array:
        """Reads a .npy file. The path may be a URL."""
        kind = AS_STORED if dtype is None else type_of(dtype)
        return self._make("array_load", lambda: (encode(path), kind, words(distribution)))

    def kernel(
        self, source: Path, name: str, *, block: Sizes | None = None, cuda: bool = False
    ) -> Kernel:
        """The WM_KERNEL of that name in a file or a string. With `cuda`, a string is full CUDA."""
        path = encode(path_of(source, ".cu" if cuda else ".c"))

        def make() -> Kernel:
            address = self._call("kernel_create", self._handle.address(), path, encode(name))
            if block is not None:
                self._call("kernel_set_block", address, shape_of(block))
            return Kernel(self, Handle(None, address, self._handle))

        return self._handle.turns.take_long(make)

    def _call(self, name: str, *arguments: object) -> int:
        result: int | None = function(name)(*arguments)
        if not result:
            function("queue_wait")(self._handle.address())
            raise Error(f"wm_{name} has failed, and its queue gives no cause; report this")
        return result

    def _make(self, name: str, arguments: Callable[[], tuple[object, ...]]) -> Array:
        return self._handle.turns.take_long(
            lambda: Array(self, self._call(name, self._handle.address(), *arguments()))
        )


class Array:
    """From a Queue. NumPy, and what takes DLPack, get a copy of it in the host's memory."""

    def __init__(self, queue: Queue, address: int):
        self._queue, self._handle = queue, Handle("array", address, queue._handle)
        shape = function("array_shape")(address)
        self.shape: tuple[int, ...] = tuple(shape.size[: shape.dimensions])
        self.dtype: str = TYPES[function("array_type")(address) - 1]

    def to_numpy(self) -> NDArray[Any]:
        import numpy

        values = numpy.empty(self.shape, self.dtype)
        self._copy("array_get", values)
        return values

    def to_dataset(self) -> Dataset:
        """A pair for each row, for a job to read."""
        queue = self._queue

        def copy() -> Dataset:
            data = Handle(
                "data", queue._call("array_to_data", self._handle.address()), queue._engine
            )
            return Dataset(convert(data, numpy_type(type_of(self.dtype)), None))

        return self._handle.turns.take_long(copy)

    def save(self, path: Path) -> None:
        """As .npy if the name ends so, and otherwise raw."""
        self._handle.turns.take_long(
            lambda: self._queue._call("array_save", self._handle.address(), encode(path))
        )

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a distributed array can only be copied")
        return self.to_numpy().astype(dtype or self.dtype, copy=False)

    def __dlpack__(self, **options: Any) -> object:
        if options.get("copy") is False:
            raise BufferError("a distributed array can only be copied")
        return self.to_numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CPU, 0

    def _copy(self, name: str, values: NDArray[Any]) -> Array:
        self._handle.turns.take_long(
            lambda: self._queue._call(
                name, self._handle.address(), 0, values.ctypes.data, values.nbytes
            )
        )
        return self


class Kernel:
    """From Queue.kernel."""

    def __init__(self, queue: Queue, handle: Handle):
        self._queue, self._handle = queue, handle

    def __call__(self, grid: Sizes, *arguments: Array | float) -> None:
        """Runs a thread for each index of the grid, and returns at once."""
        with self._handle.turns:
            packed = (Argument * len(arguments))(*map(self._pack, arguments))
            self._queue._call(
                "launch_with", self._handle.address(), shape_of(grid), packed, len(packed)
            )

    def _pack(self, given: Any) -> Argument:
        if isinstance(given, Array):
            return Argument(AN_ARRAY, Value(array=given._handle.address_beside(self._handle)))
        if getattr(given, "ndim", 0) or not hasattr(given, "__float__"):
            raise TypeError(
                f"a kernel takes numbers and a Queue's arrays, not {type(given).__name__}"
            )
        if not hasattr(given, "__index__"):
            return Argument(A_FLOAT, Value(real=float(given)))
        number = operator.index(given)
        if 0 <= number < 2**64:
            return Argument(AN_UNSIGNED, Value(natural=number))
        return Argument(AN_INTEGER, Value(integer=whole(number)))
