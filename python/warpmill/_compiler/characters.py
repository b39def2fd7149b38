"""This CPython's facts of characters, as the tables that characters.h reads."""

import contextlib
import functools
import os
import re
import sys
import unicodedata
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable

Edges = list[int]  # A set of characters: those at which membership changes, in order.
END = sys.maxunicode + 1
ASCII_END, BASIC_PLANE_END = 0x80, 0x10000
MOST_SEARCHED_EDGES = 32  # A set with more has a bit for each character of the basic plane.


def is_cased(character: str) -> bool:
    return character.islower() or character.isupper() or character.istitle()


def ignores_case(character: str) -> bool:
    """Python shows this only through the letter that ends a Greek word."""
    return f"a{character}Σ".lower()[-1] == "ς" and f"{character}Σ".lower()[-1] != "ς"


FACTS: dict[str, Callable[[str], bool]] = {
    "space": str.isspace,
    "alpha": str.isalpha,
    "alnum": str.isalnum,
    "decimal": str.isdecimal,
    "digit": str.isdigit,
    "numeric": str.isnumeric,
    "printable": str.isprintable,
    "lower": str.islower,
    "upper": str.isupper,
    "cased": is_cased,
    "ignores case": ignores_case,
    "starts name": str.isidentifier,
    "continues name": lambda character: f"a{character}".isidentifier(),
}
MAPPINGS = {
    "to lower": str.lower,
    "to upper": str.upper,
    "to title": str.title,
    "to folded": str.casefold,
}
TABLE = {name: number for number, name in enumerate([*FACTS, *MAPPINGS])}


def edges_of(codes: Iterable[int]) -> Edges:
    members = set(codes)
    return sorted(members ^ {code + 1 for code in members})


def is_member(edges: Edges, code: int) -> bool:
    return bisect_right(edges, code) % 2 == 1


def toggled(a: Edges, b: Edges) -> Edges:
    """The characters that are in one of the two."""
    return sorted({*a} ^ {*b})


def negated(edges: Edges) -> Edges:
    return toggled(edges, [0, END])


def united(a: Edges, b: Edges) -> Edges:
    edges: Edges = []
    for code in sorted({*a, *b}):
        if (is_member(a, code) or is_member(b, code)) != len(edges) % 2:
            edges.append(code)
    return edges


def pack_set(edges: Edges) -> bytes:
    end = BASIC_PLANE_END if len(edges) > MOST_SEARCHED_EDGES else ASCII_END
    bits = 0
    for edge in edges[: bisect_right(edges, end)]:
        bits ^= (1 << end) - (1 << edge)
    counts = array("I", [end, len(edges)]).tobytes()
    return counts + bits.to_bytes(end // 8, "little") + array("I", edges).tobytes()


def pack_characters(characters: Iterable[str]) -> bytes:
    return pack_set(edges_of(map(ord, characters)))


def pack_mapping(change: Callable[[str], str], changing: list[str]) -> bytes:
    entries = "".join(each + change(each).ljust(3, "\0") for each in changing)
    return array("I", [len(changing), *map(ord, entries)]).tobytes()


def make_tables() -> bytes:
    every = array("I", range(END)).tobytes().decode("utf-32-le", "surrogatepass")
    unassigned = {"Cn", "Co", "Cs"}
    assigned = [each for each in every if unicodedata.category(each) not in unassigned]
    changing = [[each for each in assigned if change(each) != each] for change in MAPPINGS.values()]
    tables = [pack_characters(filter(fact, assigned)) for fact in FACTS.values()]
    tables += map(pack_mapping, MAPPINGS.values(), changing)
    tables += map(pack_characters, changing)
    offsets = [4 * len(tables) + sum(map(len, tables[:index])) for index in range(len(tables))]
    return array("I", offsets).tobytes() + b"".join(tables)


def checksum_of(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")


class Characters:
    def __init__(self, cache: str):
        """Making the tables takes a second, so they are kept beside the runtime's sources."""
        version = re.sub(r"\W", "-", sys.version.split()[0])
        path = os.path.join(cache, f"characters-{version}")
        stored = b""
        with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
            stored = file.read()
        # Runs that meet here all write the same bytes, and a part of them fails the checksum.
        if not stored[4:] or checksum_of(stored[4:]) != stored[:4]:
            tables = make_tables()
            stored = checksum_of(tables) + tables
            with open(path, "wb") as target:
                target.write(stored)
        self.tables = stored[4:]
        self.words = memoryview(self.tables).cast("I")

    def having(self, fact: str) -> Edges:
        at = self.words[TABLE[fact]] // 4
        bits, edges = self.words[at : at + 2]
        start = at + 2 + bits // 32
        return list(self.words[start : start + edges])

    @functools.cached_property
    def with_case(self) -> str:
        """All that letter case could matter to."""
        starts = [self.words[TABLE[name]] // 4 for name in MAPPINGS]
        codes = {code for at in starts for code in self.words[at + 1 : at + 1 + 4 * self.words[at]]}
        return "".join(map(chr, sorted(codes)))
