"""What a job in Python can ask of its run. Outside a run, `param` gives its default."""

import functools
import os
from collections import Counter
from typing import Any

REQUIRED: Any = object()


class UsageError(Exception):
    """The run lacks something that the job needs."""


class Run:
    """The server and its workers fill this in."""

    def __init__(self) -> None:
        self.parameters: dict[str, str] = {}
        self.sides: dict[str, str] = {}
        self.asked: set[str] = set()
        self.is_check = False  # The job is only being compiled.
        self.has_checkpoint = False
        self.separator = "\t"
        self.file_name = b""
        self.counts: Counter[str] = Counter()


run = Run()


def param(name: str, default: Any = REQUIRED) -> Any:
    """The value of -D name=value. It is a str, or an int, float or bool if the default is one."""
    run.asked.add(name)
    if name not in run.parameters and default is REQUIRED and not run.is_check:
        raise UsageError(f"the job needs a parameter; add -D {name}=VALUE")
    if name not in run.parameters:
        return "1" if default is REQUIRED else default
    text = run.parameters[name]
    try:
        if isinstance(default, bool):
            return {"true": True, "1": True, "false": False, "0": False}[text.lower()]
        return type(default)(text) if isinstance(default, int | float) else text
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number"}.get(type(default), "a number")
        raise UsageError(f"-D {name} must be {wanted}, not {text!r}") from None


def read_input(path: str) -> bytes:
    from .._library import create_memory_file, function

    # The text may have been encrypted, so it stays off the disk.
    with open(create_memory_file(), "rb") as file:
        function("cat")(os.fsencode(path), None, file.fileno())
        file.seek(0)
        return file.read()


def is_csv(text: str) -> bool:
    """A list of keys alone is none, though a few of them may hold commas."""
    lines = text.split("\n", 9)[:9]
    return "\t" not in text and any(
        text.strip() and all(mark in line for line in lines if line.strip()) for mark in ",;"
    )


@functools.cache
def side(name: str) -> dict[str, str]:
    """The lines of --side name=PATH, as a dict from what precedes each first tab to what follows.

    A line with no tab has the value "". A key's first line counts."""
    run.asked.add(name)
    if name not in run.sides and not run.is_check:
        raise UsageError(f"the job needs side data; add --side {name}=PATH")
    text = (
        read_input(run.sides[name]).decode("utf-8-sig", "surrogateescape")
        if name in run.sides
        else ""
    )
    if ".csv" in os.path.basename(run.sides.get(name, "")).lower() and is_csv(text):
        raise UsageError(
            f"--side {name}={run.sides[name]} has no tabs between its keys and values; save it "
            "with tabs, or read it with the csv module at the job's top level"
        )
    pairs: dict[str, str] = {}
    for line in filter(None, text.replace("\r\n", "\n").split("\n")):
        key, _, value = line.partition("\t")
        pairs.setdefault(key, value)
    return pairs


def count(name: str, amount: int = 1) -> None:
    """Adds to a counter of the run's summary."""
    if not isinstance(name, str) or not isinstance(amount, int):
        raise TypeError("a counter has a str as its name, and counts in ints")
    run.counts[name] += amount


def file_name() -> str:
    """In a mapper: the path of the record's input."""
    return run.file_name.decode(errors="surrogateescape")
