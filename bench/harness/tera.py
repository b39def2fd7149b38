"""Checking terasort's output, which no peer makes, by teravalidate's reports."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from harness.digest import bytes_of_parts
from harness.process import BenchError

VALIDATOR = "teravalidate"

Validator = Callable[[Path], AbstractContextManager[Iterable[str]]]  # From a folder to its report.


def checksum(report: Iterable[str]) -> str:
    for line in report:
        if line.startswith("checksum\t"):
            return line.partition("\t")[2].strip()
    raise BenchError(f"{VALIDATOR} printed no checksum")


def in_order(report: Iterable[str]) -> list[str]:
    lines = []
    for line in report:
        if line.startswith("error"):
            raise BenchError(f"output is out of order: {line.strip()[:200]}")
        lines.append(line)
    return lines


class TeraCheck:
    """Holds outputs to being in order, with the checksum of the input."""

    author = VALIDATOR

    def __init__(self, validate: Validator, source: Path) -> None:
        self.validate = validate
        self.total_bytes = bytes_of_parts(source)
        with validate(source) as report:
            self.expected = checksum(report)

    def check(self, _author: str, folder: Path) -> None:
        with self.validate(folder) as report:
            found = checksum(in_order(report))
        if found != self.expected:
            raise BenchError(f"output has the checksum {found}, and the input {self.expected}")
