"""str and bytes."""

import codecs
from typing import Any

from ..characters import TABLE
from ..values import MISSING, Tag, Unsupported
from .registry import FOLDED, folded, gives_list, is_native, method, native, stands_for

STR, BYTES = int(Tag.STR), int(Tag.BYTES)
STARTS_NAME, CONTINUES_NAME = TABLE["starts name"], TABLE["continues name"]

FOLDED.add(str.maketrans)


@stands_for(str)
def str_(value: Any = "", /, encoding: Any = MISSING, errors: Any = MISSING) -> Any:
    if encoding is MISSING and errors is MISSING:
        return native.str(value)
    native.require(type(value) is bytes)
    return value.decode(
        "utf-8" if encoding is MISSING else encoding, "strict" if errors is MISSING else errors
    )


@stands_for(bytes)
def bytes_(value: Any = (), /, encoding: Any = MISSING, errors: Any = "strict") -> Any:
    native.require(isinstance(value, str) == (encoding is not MISSING))
    if encoding is not MISSING:
        return value.encode(encoding, errors)
    return native.bytes(list(value))


@stands_for(repr)
def repr_(value: Any, /) -> Any:
    return native.repr(value, False)


@stands_for(ascii)
def ascii_(value: Any, /) -> Any:
    return native.repr(value, True)


@stands_for(format)
@is_native
def format_(value: Any, specification: Any = "", /) -> Any: ...


@stands_for(chr)
@is_native
def chr_(code: Any, /) -> Any: ...


@stands_for(ord)
@is_native
def ord_(character: Any, /) -> Any: ...


@stands_for(hex)
def hex_(number: Any, /) -> Any:
    return format(number, "#x")


@stands_for(bin)
def bin_(number: Any, /) -> Any:
    return format(number, "#b")


# ---- Cutting and joining ----


@method
def split(self: Any, /, sep: Any = None, maxsplit: Any = -1) -> Any:
    return cut(native.as_text(self), sep, maxsplit)


@gives_list
def cut(text: Any, sep: Any, maxsplit: Any) -> Any:
    rest, left = text, native.whole(maxsplit)
    while rest is not None:
        if sep is None:
            part = native.first_word(rest)
            if not part:
                return
            part = native.strip(rest, None, 1) if maxsplit >= 0 and left == 0 else part
        else:
            part = native.first_field(rest, sep)
            part = rest if maxsplit >= 0 and left == 0 else part
        rest = native.after(rest, part, 0 if sep is None else native.size(sep))
        left = left - 1 if maxsplit >= 0 else left
        yield part


@method
def rsplit(self: Any, /, sep: Any = None, maxsplit: Any = -1) -> Any:
    native.as_text(self)
    parts = (
        [part[::-1] for part in self[::-1].split(sep, maxsplit)]
        if sep is None
        else cut_back(self, sep, maxsplit)
    )
    return parts[::-1]


def cut_back(rest: Any, sep: Any, left: Any) -> Any:
    parts = []
    rest.rpartition(sep)  # It checks both.
    while native.whole(left):
        head, found, part = rest.rpartition(sep)
        if not found:
            break
        parts.append(part)
        rest, left = head, left - 1
    return parts + [rest]


@method
@is_native
def splitlines(self: Any, /, keepends: Any = False) -> Any: ...


@method
def partition(self: Any, sep: Any, /) -> Any:
    return native.partition(self, sep, False)


@method
def rpartition(self: Any, sep: Any, /) -> Any:
    return native.partition(self, sep, True)


@method
def strip(self: Any, chars: Any = None, /) -> Any:
    return native.strip(self, chars, 3)


@method
def lstrip(self: Any, chars: Any = None, /) -> Any:
    return native.strip(self, chars, 1)


@method
def rstrip(self: Any, chars: Any = None, /) -> Any:
    return native.strip(self, chars, 2)


def as_edge(text: Any) -> Any:
    native.require(isinstance(text, (str, bytes)))
    return text


@method
def removeprefix(self: Any, prefix: Any, /) -> Any:
    return self[len(prefix) :] if self.startswith(as_edge(prefix)) else self


@method
def removesuffix(self: Any, suffix: Any, /) -> Any:
    return self[: len(self) - len(suffix)] if self.endswith(as_edge(suffix)) else self


@method
def join(self: Any, items: Any, /) -> Any:
    text, is_first = native.builder(self), True
    for item in items:
        text = native.put(text if is_first else native.put(text, self), item)
        is_first = False
    return native.built(text)


# ---- Searching ----


@method
def find(self: Any, part: Any, start: Any = None, end: Any = None, /) -> Any:
    return native.find(self, part, start, end, False)


@method
def rfind(self: Any, part: Any, start: Any = None, end: Any = None, /) -> Any:
    return native.find(self, part, start, end, True)


def found_at(index: Any) -> Any:
    if index < 0:
        raise ValueError
    return index


@method
def index(given: Any, part: Any, start: Any = None, end: Any = None, /) -> Any:
    self = given
    if isinstance(self, (list, tuple)):
        native.require(start is None and end is None)
        return found_at(native.position(self, part))
    return found_at(self.find(part, start, end))


@method
def rindex(self: Any, part: Any, start: Any = None, end: Any = None, /) -> Any:
    return found_at(self.rfind(part, start, end))


@method
def startswith(self: Any, parts: Any, start: Any = None, end: Any = None, /) -> Any:
    return native.has_edge(self, parts, start, end, False)


@method
def endswith(self: Any, parts: Any, start: Any = None, end: Any = None, /) -> Any:
    return native.has_edge(self, parts, start, end, True)


@method
@is_native
def count(self: Any, part: Any, start: Any = None, end: Any = None, /) -> Any: ...


@method
@is_native
def replace(self: Any, old: Any, new: Any, count: Any = -1, /) -> Any: ...


@method
@is_native
def translate(self: Any, table: Any, /) -> Any: ...


# ---- Characters ----


def add_method(name: Any, primitive: Any, fact: Any) -> Any:
    def with_fact(self: Any, /) -> Any:
        return primitive(self, fact)

    with_fact.__name__ = name
    method(with_fact)


def all_are(text: Any, fact: Any) -> Any:
    return native.all_are(text, fact)


def is_in_case(text: Any, fact: Any) -> Any:
    return native.is_in_case(text, fact)


def map_case(text: Any, mapping: Any) -> Any:
    return native.map_case(text, mapping)


def mix_case(text: Any, how: Any) -> Any:
    return native.mix_case(text, how)


for fact in "space", "alpha", "alnum", "decimal", "digit", "numeric", "printable":
    add_method(f"is{fact}", all_are, TABLE[fact])
for name, fact in ("islower", "lower"), ("isupper", "upper"), ("istitle", "cased"):
    add_method(name, is_in_case, TABLE[fact])
for name, fact in ("lower", "to lower"), ("upper", "to upper"), ("casefold", "to folded"):
    add_method(name, map_case, TABLE[fact])
for name in "title", "capitalize", "swapcase":
    add_method(name, mix_case, name)


@method
def isidentifier(self: Any, /) -> Any:
    return native.all_are(self, CONTINUES_NAME) and native.all_are(self[0], STARTS_NAME)


@method
@is_native
def isascii(self: Any, /) -> Any: ...


@method
def ljust(self: Any, width: Any, fill: Any = MISSING, /) -> Any:
    return native.pad(self, width, fill, "<")


@method
def rjust(self: Any, width: Any, fill: Any = MISSING, /) -> Any:
    return native.pad(self, width, fill, ">")


@method
def center(self: Any, width: Any, fill: Any = MISSING, /) -> Any:
    return native.pad(self, width, fill, "c")


@method
def zfill(self: Any, width: Any, /) -> Any:
    signs = 1 if self.startswith(("+", "-")) else 0
    return self[:signs] + self[signs:].rjust(width - signs, "0")


@method
def expandtabs(self: Any, /, tabsize: Any = 8) -> Any:
    native.require(type(self) is str and 0 < native.whole(tabsize) < 1000)
    parts, column = [], 0
    for character in self:
        part = " " * (tabsize - column % tabsize) if character == "\t" else character
        column = 0 if character in "\r\n" else column + len(part)
        parts.append(part)
    return "".join(parts)


@folded
def codec_of(encoding: Any, errors: Any, tag: Any) -> Any:
    """The arguments of native.recode."""
    limits = {"utf-8": 0, "ascii": 128, "iso8859-1": 256}
    others = {"strict": None, "ignore": "", "replace": "?" if tag == BYTES else "\ufffd"}
    if codecs.lookup(encoding).name not in limits:
        raise Unsupported(
            f"it uses the encoding {encoding}; those compiled are UTF-8, ASCII and Latin-1"
        )
    return tag, limits[codecs.lookup(encoding).name], others.get(errors)


@method
def encode(self: Any, /, encoding: Any = "utf-8", errors: Any = "strict") -> Any:
    return native.recode(self, *codec_of(encoding, errors, BYTES))


@method
def decode(self: Any, /, encoding: Any = "utf-8", errors: Any = "strict") -> Any:
    return native.recode(self, *codec_of(encoding, errors, STR))


@method
def hex__(self: Any, /) -> Any:
    native.require(type(self) is bytes)
    return "".join(format(byte, "02x") for byte in self)
