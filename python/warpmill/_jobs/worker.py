"""Makes the calls that compiled code has given up. job/python/call.h is the other side.

A request has its call, its kind, its flags, and then texts with their sizes, until a size of
2^32 - 1: the --columns; the file's name; the record or the key; and a row's names and cells, or a
group's values.
A reply has its call and its size, and then items: a kind, two sizes, a number and two texts.
"""

import functools
import socket
import struct
import traceback
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from .._imports import PACKAGE
from . import messages
from .context import UsageError, run
from .encoding import decode_key, decode_value, encode, encode_key
from .open_files import open_readers_again
from .rows import as_json, as_utf8, fields_of, name_fields, read_json
from .watch import Watch

if TYPE_CHECKING:
    from .._compiler.job import Functions

OF_TEXT, OF_JSON, OF_CELLS, OF_GROUP = range(4)
PRINTS, WRITES_TABLE, HAS_TYPES, KEEPS_ROW = 1, 2, 4, 8
PAIR, PLACED_PAIR, LINE, ROW, COUNT, ERROR = range(1, 7)
REQUEST, SIZE, FOLDED = struct.Struct(">IHH"), struct.Struct(">I"), struct.Struct(">q")
REPLY, ITEM = struct.Struct("<QQ"), struct.Struct("<BIIq")
LAST = 2**32 - 1
MOST_TRACEBACK = 1900


class Request(NamedTuple):
    call: int
    kind: int
    flags: int
    columns: str
    file_name: bytes
    subject: bytes
    rest: list[Any]


def item(kind: int, first: bytes = b"", second: bytes = b"", number: int = 0) -> bytes:
    return ITEM.pack(kind, len(first), len(second), number) + first + second


def as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def read_record(request: Request) -> Any:
    if request.kind == OF_TEXT:
        return as_text(request.subject)
    if request.kind == OF_CELLS:
        texts = [*map(as_text, request.rest)]
        return dict(zip(texts[::2], texts[1::2], strict=True))
    return read_json(request.subject, bool(request.flags & HAS_TYPES))


def describe(failure: BaseException) -> str:
    """Python's traceback, without our own frames."""
    told = traceback.TracebackException.from_exception(failure)
    told.stack[:] = [
        frame for frame in told.stack if not frame.filename.startswith((PACKAGE, "<frozen"))
    ]
    return "".join(told.format()).rstrip()


class Worker:
    def __init__(
        self,
        module: ModuleType,
        functions: "Functions",
        macros: dict[str, Any],
        create_watch: Callable[[], Watch],
    ):
        self.module, self.functions, self.fold = module, functions, macros.get("FOLD")
        self.folds_all = "FOLDS_ALL" in macros
        self.separator = run.separator
        self.create_watch = create_watch

    def read_requests(self, data: bytes) -> Iterator[Request]:
        at = 0
        while at < len(data):
            call, kind, flags = REQUEST.unpack_from(data, at)
            at += REQUEST.size
            texts: list[Any] = []
            while (size := SIZE.unpack_from(data, at)[0]) != LAST:
                at += SIZE.size + size
                texts.append(data[at - size : at])
                if self.fold and kind == OF_GROUP and len(texts) > 3:
                    texts[-1] = texts[-1], FOLDED.unpack_from(data, at)[0]
                    at += FOLDED.size
            at += SIZE.size
            yield Request(call, kind, flags, as_text(texts[0]), texts[1], texts[2], texts[3:])

    def key_of(self, request: Request) -> Any:
        first = request.rest[0]
        return decode_key(request.subject, first[0] if self.fold else first)

    def reduce(self, request: Request) -> Any:
        pairs = request.rest if self.fold else [(rest, 0) for rest in request.rest]
        key, values = self.key_of(request), [decode_value(*pair) for pair in pairs]
        if self.functions.combiner:
            values = [functools.reduce(self.functions.combiner, values)]
        return self.functions.reducer(key, values) if self.functions.reducer else [(key, *values)]

    def pair(self, key: Any, value: Any) -> bytes:
        head, rest = encode_key(key)
        if self.folds_all and (rest or type(value) is not int):
            raise TypeError(
                f"the pair {(key, value)!r:.100} has other types than its compiled code gives"
            )
        if (
            self.fold
            and type(value) is int
            and abs(value + 0.5) < (2**31 if self.fold == "wm_sum" else 2**63 - 1024)
        ):
            return ITEM.pack(PAIR, len(head), len(rest), value) + head + rest
        return item(PLACED_PAIR if self.fold else PAIR, head, rest + encode(value))

    def line(self, result: Any, request: Request) -> bytes:
        if request.columns:
            return item(LINE, as_utf8(as_json(name_fields(result, request.columns))))
        if isinstance(result, dict):
            # JSON can escape a lone surrogate, but CSV and Parquet would get U+FFFD for a byte.
            is_table = request.kind == OF_CELLS or (
                request.kind != OF_JSON and request.flags & WRITES_TABLE
            )
            row = as_json(result)
            return item(LINE, as_utf8(row) if is_table else row.encode(errors="backslashreplace"))
        text = self.separator.join(map(str, fields_of(result)))
        if request.flags & WRITES_TABLE:
            return item(LINE, as_utf8(as_json({"line": text})))
        if self.functions.is_table and ("\n" in text or "\r" in text):
            raise ValueError(
                f"{text!r:.100} has a line ending, so it would forge a record; "
                "yield a dict, or remove it"
            )
        return item(LINE, text.encode(errors="surrogateescape"))

    def make_call(self, request: Request) -> list[bytes]:
        is_group = request.kind == OF_GROUP
        record = None if is_group else read_record(request)
        results = self.reduce(request) if is_group else self.functions.mapper(record)
        if results is None:
            return []
        if isinstance(results, str | bytes | tuple | dict) and results != ():
            raise TypeError(
                f"{'reducer' if is_group else 'mapper'} returns {results!r:.100}, and not a list "
                "of results; write yield in place of return"
            )
        if not request.flags & PRINTS:
            return [self.pair(key, value) for key, value in results]
        if self.functions.groups and not is_group:
            return [self.line((key, value), request) for key, value in results]
        unchanged = as_json(read_record(request)) if request.flags & KEEPS_ROW else None
        return [
            item(ROW)
            if unchanged and each is record and as_json(each) == unchanged
            else self.line(each, request)
            for each in results
        ]

    def reply(self, request: Request) -> bytes:
        run.file_name = request.file_name
        try:
            items = self.make_call(request)
            if run.counts:
                items += [
                    item(COUNT, name.encode(), number=amount) for name, amount in run.counts.items()
                ]
        except UsageError:
            raise
        except (Exception, SystemExit) as failure:
            cause = describe(failure)
            if request.kind == OF_GROUP:
                cause += f"\n(the key is {self.key_of(request)!r:.100})"
            items = [item(ERROR, cause.encode(errors="backslashreplace")[-MOST_TRACEBACK:])]
        run.counts.clear()
        data = b"".join(items) + b"\0"
        return REPLY.pack(request.call, len(data)) + data

    def serve(self, engine: socket.socket) -> None:
        open_readers_again()
        watch = self.create_watch()  # After the fork, which seeds `random` anew.
        while True:
            try:
                replies = [*map(self.reply, self.read_requests(messages.receive(engine)))]
            except UsageError as failure:
                return messages.send(engine, "A", str(failure))
            if change := watch.find_change():
                return messages.send(engine, "J", f"{self.module.__file__} has changed {change}")
            messages.send(engine, "r", b"".join(replies))
