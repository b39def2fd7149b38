"""Values as bytes, which sort as Python sorts the values. encoding.h does the same.

A value is a byte for its kind, and then:
- for a number, the greatest double that does not exceed it, as 8 bytes that sort; the size of what
  that leaves, and its bytes; and with types, whether it is an int, a float, a bool or -0.0;
- for a text, its bytes with 00 as 00 FF, and 00;
- for a container, its items, and 00.
A key that is a str is only its bytes. Any other is FF and its value without types.
"""

import math
import pickle
import re
import struct
from collections import Counter
from typing import Any

from .rows import LongNumber

END, NONE, NUMBER, BYTES, STR, TUPLE, LIST, DICT, SET, COUNTER, PICKLE, TYPED_KEY = range(12)
CONTAINERS: dict[type, int] = {tuple: TUPLE, list: LIST, dict: DICT, set: SET, Counter: COUNTER}
TYPES = {kind: container for container, kind in CONTAINERS.items()}
NO_STR, TOP = b"\xff", 1 << 63
TEXT = re.compile(rb"[^\0]*(?:\0\xff[^\0]*)*")
DOUBLE = struct.Struct(">d")


def encode_number(number: float, has_types: bool) -> bytes:
    below = math.nan if number != number else number + 0.0
    below = math.nextafter(below, -math.inf) if below > number else below
    bits = int.from_bytes(DOUBLE.pack(below), "big")
    rest = 0 if isinstance(number, float) else number - int(below)
    size = (rest.bit_length() + 7) // 8
    kind = (
        3
        if repr(number) == "-0.0"
        else 1
        if isinstance(number, float)
        else 2 * isinstance(number, bool)
    )
    rank = bits ^ 2 * TOP - 1 if bits & TOP else bits | TOP
    return (
        struct.pack(">BQB", NUMBER, rank, size)
        + rest.to_bytes(size, "big")
        + bytes([kind]) * has_types
    )


def encode_text(kind: int, data: bytes) -> bytes:
    return bytes([kind]) + data.replace(b"\0", b"\0\xff") + b"\0"


def encode(value: Any, has_types: bool = True) -> bytes:
    """With types, anything that is not built in is pickled. Without, the value is a key."""
    kind = type(value)
    if value is None:
        return bytes([NONE])
    if kind is str or (not has_types and isinstance(value, str)):
        return encode_text(STR, value.encode(errors="surrogatepass"))
    if kind is bytes:
        return encode_text(BYTES, value)
    if kind is LongNumber and not has_types:
        raise TypeError(f"the key {value} has more digits than a float; make it a str")
    if (kind in (int, bool) and abs(value) < 2**1000) or kind is float:
        return encode_number(value, has_types)
    if not has_types and not isinstance(value, tuple):
        raise TypeError(
            f"a key is a str, bytes, int, float, bool, None or a tuple of those, not {value!r:.100}"
        )
    if has_types and kind not in CONTAINERS:
        return encode_text(PICKLE, pickle.dumps(value))
    items = (
        [part for entry in value.items() for part in entry] if isinstance(value, dict) else value
    )
    return (
        bytes([CONTAINERS.get(kind, TUPLE)])
        + b"".join([encode(item, has_types) for item in items])
        + b"\0"
    )


def is_plain(key: Any) -> bool:
    """Whether its bytes without types tell all of it."""
    return (
        all(map(is_plain, key))
        if type(key) is tuple
        else key is None or type(key) in (str, bytes, int)
    )


def encode_key(key: Any) -> tuple[bytes, bytes]:
    """What is sorted, and what must go with the value."""
    if isinstance(key, str):
        return key.encode(errors="surrogatepass"), b""
    return NO_STR + encode(key, False), b"" if is_plain(key) else bytes([TYPED_KEY]) + encode(key)


def decode_number(data: bytes, at: int, has_types: bool) -> tuple[Any, int]:
    rank, size = struct.unpack_from(">QB", data, at)
    (below,) = DOUBLE.unpack((rank ^ (TOP if rank & TOP else 2 * TOP - 1)).to_bytes(8, "big"))
    end = at + 9 + size
    kind = data[end] if has_types else 0
    if kind % 2:
        return below if kind == 1 else -0.0, end + 1
    whole = int(below) + int.from_bytes(data[at + 9 : end], "big")
    return bool(whole) if kind else whole, end + has_types


def decode(data: bytes, at: int = 0, has_types: bool = True) -> tuple[Any, int]:
    """A value, and where it ends."""
    kind, at = data[at], at + 1
    if kind == NONE:
        return None, at
    if kind == NUMBER:
        return decode_number(data, at, has_types)
    if kind in (BYTES, STR, PICKLE):
        found = TEXT.match(data, at)
        assert found
        text = found[0].replace(b"\0\xff", b"\0")
        made = (
            text.decode(errors="surrogatepass")
            if kind == STR
            else pickle.loads(text)
            if kind == PICKLE
            else text
        )
        return made, found.end() + 1
    items = []
    while data[at] != END:
        item, at = decode(data, at, has_types)
        items.append(item)
    return TYPES[kind](
        dict(zip(items[::2], items[1::2], strict=True)) if kind in (DICT, COUNTER) else items
    ), at + 1


def decode_key(key: bytes, rest: bytes) -> Any:
    if rest.startswith(bytes([TYPED_KEY])):
        return decode(rest, 1)[0]
    return (
        decode(key, 1, False)[0] if key.startswith(NO_STR) else key.decode(errors="surrogatepass")
    )


def decode_value(rest: bytes, folded: int) -> Any:
    at = decode(rest, 1)[1] if rest.startswith(bytes([TYPED_KEY])) else 0
    return decode(rest, at)[0] if at < len(rest) else folded
