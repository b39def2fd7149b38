"""f-strings, and % and format with a constant template."""

import contextlib
import re
import string
from collections.abc import Iterator

from .unit import Unit
from .values import Constant, Dynamic, Pack, Unsupported, Value

PERCENT = re.compile(r"%(?:\((\w*)\))?([-+ 0]*)(\d*)(\.\d+)?(.?)", re.DOTALL)


def joined(unit: Unit, parts: Iterator[Value]) -> Value:
    texts = [part for part in parts if not (isinstance(part, Constant) and part.value == "")]
    if all(isinstance(text, Constant) for text in texts):
        return Constant("".join(text.value for text in texts if isinstance(text, Constant)))
    if len(texts) == 1:
        return texts[0]
    builder = unit.native("builder", Constant(""))
    for text in texts:
        builder = unit.native("put", builder, text)
    return unit.native("built", builder)


def formatted(unit: Unit, value: Value, conversion: str | None, specification: Value) -> Value:
    is_plain = isinstance(specification, Constant) and not specification.value
    if (
        is_plain
        and not conversion
        and isinstance(value, Constant)
        and type(value.value) in (str, int)
    ):
        return Constant(str(value.value))
    if conversion == "s":
        value = unit.native("str", value)
    elif conversion:
        value = unit.native("repr", value, Constant(conversion == "a"))
    return unit.native("str", value) if is_plain else unit.native("format", value, specification)


def with_format(unit: Unit, template: str, given: list[Value], named: dict[str, Value]) -> Value:
    def parts() -> Iterator[Value]:
        fields = list(string.Formatter().parse(template))
        known = {str(index): value for index, value in enumerate(given)} | named
        is_numbered = any(name and name.isdigit() for _, name, _, _ in fields)
        numbers = map(str, range(0 if is_numbered else len(given)))
        for text, name, specification, conversion in fields:
            yield Constant(text)
            if name is None:
                continue
            name = name or next(numbers, "")
            if (
                name not in known
                or "{" in (specification or "")
                or conversion not in (None, *"sra")
            ):
                raise ValueError(name)
            yield formatted(unit, known[name], conversion, Constant(specification))

    try:
        return joined(unit, parts())
    except ValueError:
        raise Unsupported("format has a field that is no plain argument; use an f-string") from None


def with_format_map(unit: Unit, template: str, mapping: Value) -> Value:
    # with_format refuses the other fields, and a template that cannot be parsed.
    names = []
    with contextlib.suppress(ValueError):
        names = [name for _, name, _, _ in string.Formatter().parse(template) if name]
    named: dict[str, Value] = {
        name: unit.native("item", mapping, Constant(name)) for name in names if name.isidentifier()
    }
    return with_format(unit, template, [], named)


def converted(unit: Unit, value: Value, field: re.Match[str]) -> Value:
    flags, width, precision, letter = field[2], field[3], field[4] or "", field[5]
    side = "<" if "-" in flags else ">"
    if letter in ("s", "r", "a"):
        return formatted(
            unit, value, letter, Constant(side + width + precision if width or precision else "")
        )
    if not letter or letter not in "dixXoeEfFgG" or (precision and letter in "dixXo"):
        raise Unsupported(f"the format has {field[0]!r}; use an f-string")
    sign = "+" if "+" in flags else " " * (" " in flags)
    layout = sign + "0" if "0" in flags and side == ">" else side + sign
    value = unit.native("trunc", value) if letter in "di" else value
    return formatted(
        unit, value, None, Constant(layout + width + precision + letter.replace("i", "d"))
    )


def arguments_of(unit: Unit, given: Value, fields: list[re.Match[str]]) -> list[Value]:
    if fields and all(field[1] is not None for field in fields):
        return [unit.native("item", given, Constant(field[1])) for field in fields]
    if any(field[1] is not None for field in fields):
        raise Unsupported("the format has fields with names and without; use an f-string")
    if isinstance(given, Pack) and len(given.items) == len(fields):
        return given.items
    whole = unit.keep(unit.code(given)).code
    is_tuple = f"{whole}.tag() == TUPLE && !object_of({whole})->flavour"
    unit.write(
        f"require(c, {is_tuple} ? object_of({whole})->count == {len(fields)} : {len(fields)} == 1);"
    )
    items: list[Dynamic] = [
        unit.keep(f"{is_tuple} ? py_at({whole}, {at}) : {whole}") for at in range(len(fields))
    ]
    return [*items]


def with_percent(unit: Unit, template: str, given: Value) -> Value:
    def parts() -> Iterator[Value]:
        fields, copied = list(PERCENT.finditer(template)), 0
        values = iter(arguments_of(unit, given, [field for field in fields if field[0] != "%%"]))
        for field in fields:
            yield Constant(template[copied : field.start()])
            yield Constant("%") if field[0] == "%%" else converted(unit, next(values), field)
            copied = field.end()
        yield Constant(template[copied:])

    return joined(unit, parts())
