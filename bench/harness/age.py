"""An encrypted input, and its peer: `age -d` piped into warpmill."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO

from harness import process
from harness.digest import parts
from harness.process import Command, Run


def key_of(folder: Path) -> Path:
    return folder / "_key"  # Hidden from jobs, and kept with the data set.


def encrypt(folder: Path) -> None:
    """Replaces the parts with one age file."""
    plain = parts(folder)
    process.run(["age-keygen", "-o", key_of(folder)])
    with process.output_of(["cat", *plain]) as text:
        command: Command = ["age", "-e", "-i", key_of(folder), "-o", folder / "part-00000.age"]
        process.run(command, stdin=text)
    for part in plain:
        part.unlink()


def run_piped(folder: Path, run_job: Callable[[IO[bytes]], Run]) -> Run:
    began = time.perf_counter()
    with process.output_of(["age", "-d", "-i", key_of(folder), *parts(folder)]) as text:
        run = run_job(text)
    return replace(run, seconds=time.perf_counter() - began)
