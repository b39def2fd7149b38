"""Parquet as an input, and tables as outputs. pyarrow does the work, in a process of its own."""

import sys
from dataclasses import replace
from pathlib import Path

from harness import process
from harness.process import Run

PROGRAM = Path(__file__).parent / "programs" / "tables.py"


def probe() -> None:
    process.run([sys.executable, "-c", "import pyarrow.parquet"])


def convert_to_parquet(folder: Path) -> None:
    process.run([sys.executable, PROGRAM, "convert", folder])


def run_decoder(column: str, folder: Path) -> Run:
    """Python's own start does not count."""
    run = process.run([sys.executable, PROGRAM, "decode", folder, column])
    return replace(run, seconds=float(run.printed))


def write_as_text(folder: Path, text: Path) -> None:
    process.run([sys.executable, PROGRAM, "print", folder, text])
