"""Rows of a table, to and from JSON, for calls in CPython. job/python/rows.h does the same."""

import json
import os
import re
from decimal import Decimal
from typing import Any

# json cannot be told how to print a float, so a LongNumber passes through it as a marked string.
MARK = os.urandom(16).hex()
MARKED = re.compile(f'"{MARK}([^"]*)"')
JSON_TYPES = str, int, float, list, dict, type(None)


class LongNumber(float):
    """A decimal with more digits than a float has. It keeps them until a job computes with it."""

    has_been_made = False
    text: str

    def __new__(cls, text: str) -> "LongNumber":
        cls.has_been_made = True
        made = super().__new__(cls, text)
        made.text = text
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return LongNumber, (self.text,)

    def __repr__(self) -> str:
        return self.text


def read_typed_number(text: str) -> float:
    number = float(text)
    printed = repr(number)
    return number if printed == text or Decimal(printed) == Decimal(text) else LongNumber(text)


def read_json(data: bytes, has_types: bool) -> Any:
    return json.loads(data.decode(), parse_float=read_typed_number if has_types else None)


def mark_long_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: mark_long_numbers(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(mark_long_numbers, value)]
    return MARK + value.text if isinstance(value, LongNumber) else value


def is_of_numpy(value: Any) -> bool:
    return type(value).__module__ == "numpy" and value.dtype.kind in "biuf"


def from_numpy(value: Any) -> Any:
    if not is_of_numpy(value):
        raise TypeError(f"a row cannot hold {value!r:.100}; make it a str or a number")
    return value.tolist()


ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=from_numpy)


def as_json(row: Any) -> str:
    if not LongNumber.has_been_made:
        return ENCODER.encode(row)
    return MARKED.sub(r"\1", ENCODER.encode(mark_long_numbers(row)))


def as_utf8(row: str) -> bytes:
    try:
        return row.encode()
    except UnicodeEncodeError:
        cause = f"{row!r:.100} is not UTF-8, as a row must be; convert the input with iconv"
        raise ValueError(cause) from None


def fields_of(result: Any) -> list[Any]:
    outer = result if isinstance(result, tuple) else [result]
    return [field for each in outer for field in (each if isinstance(each, tuple) else [each])]


def name_fields(result: Any, columns: str) -> dict[str, Any]:
    names, fields = [name.lstrip(" ") for name in columns.split(",")], fields_of(result)
    if isinstance(result, dict):
        raise ValueError(f"{result!r:.100} has names of its own; leave out --columns")
    if len(fields) != len(names):
        raise ValueError(
            f"{result!r:.100} does not have the {len(names)} fields that --columns names; "
            "name one for each"
        )
    return {
        name: field if isinstance(field, JSON_TYPES) or is_of_numpy(field) else str(field)
        for name, field in zip(names, fields, strict=True)
    }
