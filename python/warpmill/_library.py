"""libwarpmill's functions, its errors, and the way Python's values become its strings."""

import ctypes
import functools
import operator
import os
from collections.abc import Mapping, Sequence
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

NATIVE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "native")

Path = str | os.PathLike[str]
Setting = Path | bytes | bool | int | float
Option = Setting | list[Setting] | None


class Error(Exception):
    """A failure of warpmill's. The message has the cause, the place and a remedy."""


class InputError(Error):
    """An input is missing, or is not what the job can read."""


class CompileError(Error):
    """A job or a kernel does not compile."""


class JobError(Error):
    """The job called wm_fail, passed a limit, or crashed on the GPU."""


# By wm_status.
ERRORS = {2: InputError, 7: CompileError, 8: JobError, 9: JobError}


class Shape(ctypes.Structure):
    _fields_ = (("dimensions", c_int), ("size", c_int64 * 3))


class Value(ctypes.Union):
    _fields_ = (
        ("array", c_void_p),
        ("integer", c_int64),
        ("real", c_double),
        ("natural", c_uint64),
    )


class Argument(ctypes.Structure):
    _fields_ = (("kind", c_int), ("value", Value))


class Field(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_char),
        ("bytes", ctypes.c_uint32),
        ("offset", ctypes.c_uint32),
        ("count", ctypes.c_uint32),
    )


Receiver = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p)

STATUS, POINTER, TEXT = object(), c_void_p, c_char_p
# The result, then the parameters.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "last_error": (TEXT,),
    "cat": (STATUS, TEXT, POINTER, c_int),
    "example_file": (c_bool, c_size_t, POINTER, POINTER),
    "engine_create": (STATUS, POINTER),
    "engine_destroy": (None, POINTER),
    "engine_set": (STATUS, POINTER, TEXT, TEXT),
    "engine_on_message": (None, POINTER, Receiver, POINTER),
    "job_create": (STATUS, POINTER, TEXT, POINTER),
    "job_destroy": (None, POINTER),
    "job_constant": (STATUS, POINTER, TEXT, c_int64),
    "data_from_bytes": (STATUS, POINTER, TEXT, POINTER, c_size_t, POINTER),
    "data_from_values": (STATUS, POINTER, POINTER, c_size_t, c_uint64, POINTER),
    "data_convert": (STATUS, POINTER, POINTER, c_size_t, c_size_t, POINTER),
    "data_from_arrow": (STATUS, POINTER, TEXT, POINTER, POINTER),
    "data_to_arrow": (STATUS, POINTER, c_bool, POINTER),
    "data_destroy": (None, POINTER),
    "data_count": (c_uint64, POINTER),
    "data_get_bytes": (STATUS, POINTER, POINTER, POINTER),
    "data_get_values": (STATUS, POINTER, POINTER, c_size_t, c_uint64),
    "run_create": (STATUS, POINTER, POINTER),
    "run_destroy": (None, POINTER),
    "run_add_input": (STATUS, POINTER, TEXT),
    "run_add_data": (STATUS, POINTER, POINTER),
    "run_set_side": (STATUS, POINTER, TEXT, TEXT),
    "run_set_side_data": (STATUS, POINTER, TEXT, POINTER),
    "run_set": (STATUS, POINTER, TEXT, TEXT),
    "run_define": (STATUS, POINTER, TEXT, TEXT),
    "run_execute": (STATUS, POINTER, TEXT),
    "run_collect": (STATUS, POINTER, c_int, POINTER),
    "run_counter_at": (c_bool, POINTER, c_size_t, POINTER, POINTER, POINTER),
    "run_counter": (c_int64, POINTER, TEXT),
    "run_time_at": (c_bool, POINTER, c_size_t, POINTER, POINTER),
    "run_device": (TEXT, POINTER),
    "run_progress": (c_int, POINTER, POINTER, POINTER),
    "run_cancel": (None, POINTER),
    "queue_create": (STATUS, POINTER, POINTER),
    "queue_destroy": (None, POINTER),
    "queue_set": (STATUS, POINTER, TEXT, TEXT),
    "queue_wait": (STATUS, POINTER),
    "array_create": (POINTER, POINTER, c_int, Shape, TEXT),
    "array_load": (POINTER, POINTER, TEXT, c_int, TEXT),
    "array_from_data": (POINTER, POINTER, POINTER, c_int, TEXT),
    "array_destroy": (None, POINTER),
    "array_type": (c_int, POINTER),
    "array_shape": (Shape, POINTER),
    "array_save": (c_bool, POINTER, TEXT),
    "array_put": (c_bool, POINTER, c_int64, POINTER, c_size_t),
    "array_get": (c_bool, POINTER, c_int64, POINTER, c_size_t),
    "array_to_data": (POINTER, POINTER),
    "kernel_create": (POINTER, POINTER, TEXT, TEXT),
    "kernel_set_block": (c_bool, POINTER, Shape),
    "launch_with": (c_bool, POINTER, Shape, POINTER, c_size_t),
}


def check(status: int) -> None:
    if status:
        raise ERRORS.get(status, Error)(decode(function("last_error")()))


def offer_compiler() -> None:
    """Where the system has no compiler, the extra `compiler` serves."""
    packages = os.path.dirname(os.path.dirname(NATIVE))
    has_own = any(os.access(os.path.join(folder, "c++"), os.X_OK) for folder in os.get_exec_path())
    if not has_own and os.path.exists(os.path.join(packages, "ziglang", "zig")):
        os.environ.setdefault("WARPMILL_CXX", os.path.join(NATIVE, "bin", "zig-cc"))


@functools.cache
def load() -> ctypes.CDLL:
    path = os.environ.get("WARPMILL_LIBRARY") or os.path.join(NATIVE, "lib", "libwarpmill.so.0")
    offer_compiler()
    try:
        return ctypes.CDLL(path)
    except OSError as cause:
        raise Error(f"cannot load warpmill's library ({cause}); see docs/python.md") from None


@functools.cache
def function(name: str) -> Any:
    """wm_NAME. It runs without the GIL, and raises where it would return a status."""
    found = load()[f"wm_{name}"]
    result, *found.argtypes = FUNCTIONS[name]
    found.restype = check if result is STATUS else result
    return found


def create_memory_file() -> int:
    """Gives its descriptor. Conda's Python has no os.memfd_create."""
    close_on_exec = 1
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"warpmill", close_on_exec)
    if descriptor < 0:
        raise Error(f"cannot create a file in memory: {os.strerror(ctypes.get_errno())}")
    return descriptor


def decode(text: bytes | None) -> str:
    return (text or b"").decode(errors="backslashreplace")


def encode(value: Setting) -> bytes:
    if isinstance(value, bool):
        return b"true" if value else b"false"
    text = os.fsencode(value if isinstance(value, str | bytes | os.PathLike) else str(value))
    if b"\0" in text:
        raise ValueError(f"{text[:60]!r} has a zero byte, which a name or a setting cannot have")
    return text


def whole(number: int) -> int:
    """ctypes would drop the bits that do not fit."""
    if not -(2**63) <= operator.index(number) < 2**63:
        raise OverflowError(f"{number} does not fit in 64 bits")
    return operator.index(number)


def set_options(setter: str, target: object, options: Mapping[str, Option]) -> None:
    for name, given in options.items():
        values: Sequence[Setting | None] = given if isinstance(given, list) else [given]
        for value in values:
            if value is not None:
                function(setter)(target, encode(name.replace("_", "-")), encode(value))
