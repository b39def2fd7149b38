"""str and bytes, and the modules re and json."""

import codecs
import json
import re
from typing import Any

from ..characters import TABLE
from ..values import MISSING, Tag, Unsupported
from .registry import FOLDED, PROPERTIES, folded, gives_list, is_native, method, native, stands_for

STR, BYTES = int(Tag.STR), int(Tag.BYTES)
SEARCH, ANCHORED, WHOLE = range(3)


@stands_for(str)
def str_(value: Any = "", /, encoding: Any = MISSING, errors: Any = "strict") -> Any:
    return native.str(value) if encoding is MISSING else value.decode(encoding, errors)


@stands_for(bytes)
def bytes_(value: Any = (), /, encoding: Any = MISSING, errors: Any = "strict") -> Any:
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
@gives_list
def split(self: Any, /, sep: Any = None, maxsplit: Any = -1) -> Any:
    rest, left = native.as_text(self), native.whole(maxsplit)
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


@method
def removeprefix(self: Any, prefix: Any, /) -> Any:
    return self[len(prefix) :] if self.startswith(native.as_text(prefix)) else self


@method
def removesuffix(self: Any, suffix: Any, /) -> Any:
    return self[: len(self) - len(suffix)] if self.endswith(native.as_text(suffix)) else self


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


# ---- JSON ----


@stands_for(json.loads)
@is_native
def loads(s: Any) -> Any: ...


@stands_for(json.dumps)
def dumps(obj: Any, *, ensure_ascii: Any = True, separators: Any = (", ", ": ")) -> Any:
    comma, colon = separators
    return native.dumps(obj, ensure_ascii, comma, colon)


# ---- Patterns ----

FOLDED.update([re.compile, re.escape, str.maketrans])


@method
def search(self: Any, string: Any, pos: Any = 0) -> Any:
    return native.search(self, string, native.search_start(string, pos), SEARCH)


@method
def match(self: Any, string: Any, pos: Any = 0) -> Any:
    return native.search(self, string, native.search_start(string, pos), ANCHORED)


@method
def fullmatch(self: Any, string: Any, pos: Any = 0) -> Any:
    return native.search(self, string, native.search_start(string, pos), WHOLE)


@method
@gives_list
def findall(self: Any, string: Any) -> Any:
    at = 0
    while (found := native.find_next(self, string, at)) is not None:
        at = native.resume()
        yield found


def matches(pattern: Any, string: Any, most: Any) -> Any:
    """All of them if `most` is 0."""
    at = count = 0
    while (most == 0 or count < native.whole(most)) and (
        found := native.search(pattern, string, at, SEARCH)
    ):
        at, count = native.resume(), count + 1
        yield found


@method
def finditer(self: Any, string: Any) -> Any:
    native.size(string)
    return matches(self, string, 0)


@method
def pattern_split(self: Any, string: Any, maxsplit: Any = 0) -> Any:
    parts, earlier = [], None
    for found in matches(self, string, maxsplit):
        parts.append(native.between(string, earlier, found))
        parts.extend(found.groups())
        earlier = found
    native.size(string)
    parts.append(native.between(string, earlier, None))
    return parts


def template_of(pattern: Any, template: Any) -> Any:
    """The texts of a replacement, and the numbers of its groups."""
    raise NotImplementedError


def pieces_of(pattern: Any, template: Any) -> Any:
    """`re` expands the template for a match whose groups are marks, which the template lacks."""
    text = template if isinstance(template, str) else template.decode("latin-1")
    if "\\" not in text:
        return (template,)
    marks = [chr(0x10FF00 + number) for number in range(pattern.groups + 1)]
    names = {number: f"?P<{name}>" for name, number in pattern.groupindex.items()}
    groups = "".join(f"({names.get(number, '')}.)" for number in range(1, len(marks)))
    found = re.match(f".(?={groups})", "".join(marks))
    if not found or isinstance(template, bytes) or {*marks} & {*text}:
        raise Unsupported("a replacement of bytes has a backslash; use a function")
    parts = re.split(f"([{marks[0]}-{marks[-1]}])", found.expand(text))
    return tuple(marks.index(part) if part in marks else part for part in parts if part)


def plain_pieces(template: Any) -> Any:
    native.require("\\" not in template)
    return (template,)


@method
def subn(self: Any, repl: Any, string: Any, count: Any = 0) -> Any:
    native.size(string)
    pieces: Any = None if callable(repl) else template_of(self, repl)
    text, earlier, made = native.builder(string), None, 0
    for found in matches(self, string, count):
        text = native.put(text, native.between(string, earlier, found))
        if callable(repl):
            text = native.put(text, repl(found))
        else:
            for piece in pieces:
                text = native.put(text, found[piece] or string[:0] if type(piece) is int else piece)
        earlier, made = found, made + 1
    return native.built(native.put(text, native.between(string, earlier, None))), made


@method
def sub(self: Any, repl: Any, string: Any, count: Any = 0) -> Any:
    return subn(self, repl, string, count)[0]


@stands_for(re.search)
def re_search(pattern: Any, string: Any, flags: Any = 0) -> Any:
    return re.compile(pattern, flags).search(string)


@stands_for(re.match)
def re_match(pattern: Any, string: Any, flags: Any = 0) -> Any:
    return re.compile(pattern, flags).match(string)


@stands_for(re.fullmatch)
def re_fullmatch(pattern: Any, string: Any, flags: Any = 0) -> Any:
    return re.compile(pattern, flags).fullmatch(string)


@stands_for(re.findall)
def re_findall(pattern: Any, string: Any, flags: Any = 0) -> Any:
    return re.compile(pattern, flags).findall(string)


@stands_for(re.finditer)
def re_finditer(pattern: Any, string: Any, flags: Any = 0) -> Any:
    return re.compile(pattern, flags).finditer(string)


@stands_for(re.split)
def re_split(pattern: Any, string: Any, maxsplit: Any = 0, flags: Any = 0) -> Any:
    return re.compile(pattern, flags).split(string, maxsplit)


@stands_for(re.sub)
def re_sub(pattern: Any, repl: Any, string: Any, count: Any = 0, flags: Any = 0) -> Any:
    return re.compile(pattern, flags).sub(repl, string, count)


@stands_for(re.subn)
def re_subn(pattern: Any, repl: Any, string: Any, count: Any = 0, flags: Any = 0) -> Any:
    return re.compile(pattern, flags).subn(repl, string, count)


# ---- Matches ----


@method
def group(self: Any, first: Any = 0, /, *rest: Any) -> Any:
    if not rest:
        return native.group(self, first)
    return tuple([native.group(self, which) for which in (first, *rest)])


@method
@is_native
def groups(self: Any, default: Any = None) -> Any: ...


@method
def groupdict(self: Any, default: Any = None) -> Any:
    return {
        name: default if self[name] is None else self[name] for name in native.group_names(self)
    }


@method
def start(self: Any, which: Any = 0, /) -> Any:
    return native.group_edge(self, which, False)


@method
def end(self: Any, which: Any = 0, /) -> Any:
    return native.group_edge(self, which, True)


@method
def span(self: Any, which: Any = 0, /) -> Any:
    return self.start(which), self.end(which)


def lastindex(self: Any) -> Any:
    return native.last_group(self)


def lastgroup(self: Any) -> Any:
    last = native.last_group(self)
    return next((name for name, number in native.group_names(self).items() if number == last), None)


PROPERTIES.update(lastindex=lastindex, lastgroup=lastgroup)
