"""Makes the calls that compiled code has given up. job/python/call.h is the other side.

A request has its call, its kind, and then texts with their sizes, until a size of 2^32 - 1: the
file's name; the record or the key; and a row's names and cells, or a group's values.
A reply has its call and its size, and then items: a kind, two sizes, a number and two texts.
"""

import functools
import json
import socket
import struct
import traceback
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .._imports import PACKAGE
from . import messages
from .context import UsageError, run
from .encoding import decode_key, decode_value, encode, encode_key
from .watch import REMEDY, Watch

if TYPE_CHECKING:
    from .._compiler.job import Functions

OF_TEXT, OF_JSON, OF_CELLS, OF_GROUP, PRINTS = range(5)
PAIR, PLACED_PAIR, LINE, ROW, COUNT, ERROR = range(1, 7)
REQUEST, SIZE, FOLDED = struct.Struct(">II"), struct.Struct(">I"), struct.Struct(">q")
REPLY, ITEM = struct.Struct("<QQ"), struct.Struct("<BIIq")
LAST = 2**32 - 1
MOST_TRACEBACK = 1900


def item(kind: int, first: bytes = b"", second: bytes = b"", number: int = 0) -> bytes:
    return ITEM.pack(kind, len(first), len(second), number) + first + second


def as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def as_json(row: Any) -> str:
    return json.dumps(row, ensure_ascii=False, separators=(",", ":"))


def describe(failure: BaseException) -> str:
    """Python's traceback, without our own frames."""
    told = traceback.TracebackException.from_exception(failure)
    told.stack[:] = [
        frame for frame in told.stack if not frame.filename.startswith((PACKAGE, "<frozen"))
    ]
    return "".join(told.format()).rstrip()


class Worker:
    def __init__(
        self, module: ModuleType, functions: "Functions", macros: dict[str, Any], is_seeded: bool
    ):
        self.module, self.functions, self.fold = module, functions, macros.get("FOLD")
        self.keeps_rows = macros["ROWS"] and functions.is_table and not functions.groups
        self.folds_all = "FOLDS_ALL" in macros
        self.separator = run.separator
        self.is_seeded = is_seeded

    def read_requests(self, data: bytes) -> Iterator[tuple[int, int, list[Any]]]:
        at = 0
        while at < len(data):
            call, kind = REQUEST.unpack_from(data, at)
            at += REQUEST.size
            fields: list[Any] = []
            while (size := SIZE.unpack_from(data, at)[0]) != LAST:
                at += SIZE.size + size
                fields.append(data[at - size : at])
                if self.fold and kind == OF_GROUP + PRINTS and len(fields) > 2:
                    fields[-1] = fields[-1], FOLDED.unpack_from(data, at)[0]
                    at += FOLDED.size
            at += SIZE.size
            yield call, kind, fields

    def read_record(self, kind: int, fields: list[Any]) -> Any:
        if kind == OF_TEXT:
            return as_text(fields[1])
        if kind == OF_CELLS:
            return dict(zip(map(as_text, fields[2::2]), map(as_text, fields[3::2]), strict=True))
        return json.loads(fields[1].decode())

    def reduce(self, fields: list[Any]) -> Any:
        pairs = fields[2:] if self.fold else [(rest, 0) for rest in fields[2:]]
        key, values = decode_key(fields[1], pairs[0][0]), [decode_value(*pair) for pair in pairs]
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

    def line(self, result: Any) -> bytes:
        if isinstance(result, dict):
            return item(LINE, as_json(result).encode(errors="backslashreplace"))
        fields = result if isinstance(result, tuple) else [result]
        text = self.separator.join(
            [str(part) for each in fields for part in (each if isinstance(each, tuple) else [each])]
        )
        if self.functions.is_table and ("\n" in text or "\r" in text):
            raise ValueError(
                f"{text!r:.100} has a line ending, so it would forge a record; "
                "yield a dict, or remove it"
            )
        return item(LINE, text.encode(errors="surrogateescape"))

    def make_call(self, kind: int, fields: list[Any]) -> list[bytes]:
        record = None if kind == OF_GROUP + PRINTS else self.read_record(kind % PRINTS, fields)
        results = (
            self.reduce(fields) if kind == OF_GROUP + PRINTS else self.functions.mapper(record)
        )
        if results is None:
            return []
        if isinstance(results, str | bytes | tuple | dict) and results != ():
            name = "reducer" if kind == OF_GROUP + PRINTS else "mapper"
            raise TypeError(
                f"{name} returns {results!r:.100}, and not a list of results; "
                "write yield in place of return"
            )
        if kind < PRINTS:
            return [self.pair(key, value) for key, value in results]
        if self.functions.groups and kind != OF_GROUP + PRINTS:
            return [self.line((key, value)) for key, value in results]
        unchanged = as_json(self.read_record(kind % PRINTS, fields)) if self.keeps_rows else None
        return [
            item(ROW)
            if unchanged and each is record and as_json(each) == unchanged
            else self.line(each)
            for each in results
        ]

    def reply(self, call: int, kind: int, fields: list[Any]) -> bytes:
        run.file_name = fields[0]
        try:
            items = self.make_call(kind, fields)
            if run.counts:
                items += [
                    item(COUNT, name.encode(), number=amount) for name, amount in run.counts.items()
                ]
        except UsageError:
            raise
        except Exception as failure:
            items = [
                item(ERROR, describe(failure).encode(errors="backslashreplace")[-MOST_TRACEBACK:])
            ]
        run.counts.clear()
        data = b"".join(items) + b"\0"
        return REPLY.pack(call, len(data)) + data

    def serve(self, engine: socket.socket) -> None:
        watch = Watch(self.module, self.is_seeded)  # After the fork, which seeds `random` anew.
        while True:
            try:
                replies = [
                    self.reply(*request) for request in self.read_requests(messages.receive(engine))
                ]
            except UsageError as failure:
                return messages.send(engine, "A", str(failure))
            if name := watch.find_change():
                cause = f"{self.module.__file__} has changed {name}, which outlasts the call"
                return messages.send(engine, "J", f"{cause}; {REMEDY}")
            messages.send(engine, "r", b"".join(replies))
