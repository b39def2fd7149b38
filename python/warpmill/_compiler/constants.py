"""Lays a job's constants out as the runtime's objects. No text of the user's enters the code."""

import re
import struct
from array import array
from collections import Counter, defaultdict
from typing import Any

from .._jobs.watch import is_same
from .characters import Characters, Edges, pack_set
from .patterns import Program
from .values import MISSING, Flavour, Tag, Unsupported

MASK = 2**64 - 1
VALUE, OBJECT = struct.Struct("<QIB?xx"), struct.Struct("<qIIIB??x")
OBJECT_BYTES = OBJECT.size + VALUE.size
MOST_BYTES, MOST_DEPTH = 2**30, 50
KINDS: dict[type, tuple[Tag, Flavour]] = {
    tuple: (Tag.TUPLE, Flavour.PLAIN),
    range: (Tag.TUPLE, Flavour.RANGE),
    list: (Tag.LIST, Flavour.PLAIN),
    dict: (Tag.DICT, Flavour.PLAIN),
    Counter: (Tag.DICT, Flavour.COUNTER),
    defaultdict: (Tag.DICT, Flavour.DEFAULTING),
    set: (Tag.SET, Flavour.PLAIN),
    frozenset: (Tag.SET, Flavour.FROZEN_SET),
}
Fields = tuple[
    int, int, int, bool
]  # A value's bits or offset, size, tag, and whether it is narrow.


def bits_of(number: float) -> int:
    return int.from_bytes(struct.pack("<d", number), "little")


def mix(state: int, word: int) -> int:
    state = (state ^ word) * 0x9E3779B97F4A7C15 & MASK
    return state ^ state >> 32


def hash_of(key: Any, state: int = 0) -> int:
    if isinstance(key, str | bytes):
        data = key.encode() if isinstance(key, str) else key
        state = mix(state, len(data))
        for word in array("Q", data + bytes(-len(data) % 8)):
            state = mix(state, word)
    elif isinstance(key, tuple):
        for item in key:
            state = hash_of(item, state)
    elif isinstance(key, int) and key > MASK:
        state = hash_of((key >> 64) * 2.0**64 + (key & MASK), state)
    elif isinstance(key, int | float):
        state = mix(mix(state, bits_of(key + 0.0)), 0)
    elif key is not None:
        raise Unsupported(f"a constant has a {type(key).__name__} as a key; use tuples and texts")
    return state


def index_of(keys: list[Any], capacity: int) -> bytes:
    hashes, slots = [hash_of(key) & 0xFFFFFFFF for key in keys], [0] * (2 * capacity)
    for entry, at in enumerate(hashes, 1):
        while slots[at % len(slots)]:
            at += 1
        slots[at % len(slots)] = entry
    return array("I", hashes + [0] * (capacity - len(keys)) + slots).tobytes()


def default_of(table: defaultdict[Any, Any]) -> Any:
    """A factory that numbers the keys has no one default."""
    probes = object(), object()
    first, second = (table[probe] for probe in probes)
    for probe in probes:
        del table[probe]
    if not is_same(first, second):
        raise Unsupported("the factory of a defaultdict gives a new value each time; use a dict")
    return first


class Constants:
    def __init__(self, characters: Characters):
        self.characters = characters
        self.data = bytearray(characters.tables)
        self.offsets: dict[bytes, int] = {}
        # A mask or a modulus is the sign of a hash. Other jobs are faster without big ints.
        self.has_large_int = False
        self.has_counter = False
        # Each object is kept, so that no other gets its id.
        self.known: dict[int, tuple[Any, Fields]] = {}

    def append(self, data: bytes) -> int:
        self.data += bytes(-len(self.data) % 8) + data
        if len(self.data) > MOST_BYTES:
            raise Unsupported("the job's constants take over 1 GiB; join the tables in reduce")
        return len(self.data) - len(data)

    def place(self, data: bytes) -> int:
        if data not in self.offsets:
            self.offsets[data] = self.append(data)
        return self.offsets[data]

    def place_set(self, edges: Edges) -> int:
        return self.place(pack_set(edges))

    def code_of(self, value: Any) -> str:
        bits, size, tag, is_narrow = self.fields_of(value)
        if tag < Tag.STR:
            return f"(value{{{bits}ul, 0, {Tag(tag).name}}})"
        return f"py_constant(c, {Tag(tag).name}, {bits}, {size}, {is_narrow:d})"

    def fields_of(self, value: Any, depth: int = 0) -> Fields:
        kind = type(value)
        self.has_large_int |= kind is int and value >= 2**31 - 1
        if value is None or value is MISSING:
            return 0, 0, Tag.NONE if value is None else Tag.UNBOUND, False
        if kind in (bool, int) and abs(value) < 2**63:
            return value & MASK, 0, Tag.BOOL if kind is bool else Tag.INT, False
        if kind is float:
            return bits_of(value), 0, Tag.FLOAT, False
        if kind is bytes:
            return self.place(value), len(value), Tag.BYTES, True
        if kind is str and not re.search("[\ud800-\udfff]", value):
            data = value.encode()
            return self.place(data), len(data), Tag.STR, len(data) == len(value)
        if kind is int and 0 < value < 2**128:
            return self.place(value.to_bytes(16, "little")), 0, Tag.BIG, False
        if kind is int:
            raise Unsupported("an int is outside -2**63 to 2**128; use a smaller mask or modulus")
        if (kind not in KINDS and kind is not re.Pattern) or depth > MOST_DEPTH:
            raise Unsupported(
                f"it keeps a {kind.__name__} as a value; use numbers, texts, tuples, lists, dicts "
                "and sets"
            )
        if id(value) not in self.known:
            made = self.add_pattern(value) if kind is re.Pattern else self.add_object(value, depth)
            self.known[id(value)] = value, made
        return self.known[id(value)][1]

    def add_pattern(self, pattern: re.Pattern[Any]) -> Fields:
        program = Program(pattern, self.characters, self.place_set)
        names = self.fields_of(dict(pattern.groupindex))[0]
        tag = Tag.STR if program.is_text else Tag.BYTES
        head = [tag, pattern.groups, program.slots, program.first_set, program.is_anchored, names]
        words = array("I", head + [word for step in program.steps for word in step])
        return self.place(words.tobytes()), 0, Tag.PATTERN, False

    def add_object(self, value: Any, depth: int) -> Fields:
        tag, flavour = KINDS[type(value)]
        self.has_counter |= flavour == Flavour.COUNTER
        capacity, index, items, missing = len(value), b"", value, None
        if capacity > MOST_BYTES // VALUE.size or (
            tag == Tag.TUPLE and capacity > 2**20 and flavour
        ):
            raise Unsupported("a constant is too large; test its bounds instead")
        if flavour == Flavour.DEFAULTING and value.default_factory:
            missing = default_of(value)
        elif flavour == Flavour.DEFAULTING:
            raise Unsupported("a defaultdict has no factory; use a dict")
        if tag >= Tag.DICT:
            capacity = 1 << len(value).bit_length()
            entries = value.items() if tag == Tag.DICT else ((key, None) for key in value)
            items = [part for entry in entries for part in entry]
        fields = [self.fields_of(item, depth + 1) for item in (missing, *items)]
        if tag >= Tag.DICT:
            index = bytes(2 * VALUE.size * (capacity - len(value))) + index_of(items[::2], capacity)
        at = self.append(OBJECT.pack(OBJECT_BYTES, len(value), len(value), capacity, flavour, 1, 0))
        for bits, size, item_tag, is_narrow in fields:
            bits = bits - at & MASK if item_tag >= Tag.STR else bits
            self.data += VALUE.pack(bits, size, item_tag, is_narrow)
        self.append(index)
        return at, 0, tag, False
