"""The module re, with its patterns and matches."""

import re
from typing import Any

from ..values import Unsupported
from .registry import FOLDED, PROPERTIES, gives_list, is_native, method, native, stands_for

SEARCH, ANCHORED, WHOLE = range(3)

FOLDED.update([re.compile, re.escape])


@method
def search(self: Any, string: Any, pos: Any = 0) -> Any:
    return native.search(self, string, native.search_start(string, pos), SEARCH)


@method
def match(self: Any, string: Any, pos: Any = 0) -> Any:
    return native.search(self, string, native.search_start(string, pos), ANCHORED)


@method
def fullmatch(self: Any, string: Any, pos: Any = 0) -> Any:
    return native.search(self, string, native.search_start(string, pos), WHOLE)


def is_one_run(pattern: Any) -> Any:
    """Whether it is known to be like \\w+ or [a-z]{2,9}, which need no backtracking."""
    raise NotImplementedError


@method
def findall(self: Any, string: Any) -> Any:
    native.size(string)
    return find_all(self, string)


@gives_list
def find_all(self: Any, string: Any) -> Any:
    if is_one_run(self):
        while (found := native.first_run(self, string)) is not None:
            string = native.after(string, found, 0)
            yield found
    else:
        at = 0
        while (found := native.find_next(self, string, at)) is not None:
            at = native.resume()
            yield found


def matches(pattern: Any, string: Any, most: Any) -> Any:
    """All of them if `most` is 0."""
    at = count = 0
    while (native.whole(most) == 0 or count < most) and (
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
