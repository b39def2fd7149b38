"""Timing whole processes."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Command = Sequence[str | Path]


class BenchError(Exception):
    """A failure whose message is all that the user needs."""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_rss_bytes: int
    printed: str  # Standard error, and standard output unless that went to a file.


@dataclass(frozen=True)
class Timing:
    runs: list[Run]

    @property
    def median(self) -> float:
        return statistics.median(run.seconds for run in self.runs)

    @property
    def typical_run(self) -> Run:
        return min(self.runs, key=lambda run: abs(run.seconds - self.median))

    @property
    def peak_rss_bytes(self) -> int:
        return max(run.peak_rss_bytes for run in self.runs)


def run(
    command: Command,
    environment: Mapping[str, str] | None = None,
    stdout: IO[str] | None = None,
    stdin: IO[bytes] | None = None,
) -> Run:
    """Runs a command to its end, with `environment` added to ours. Raises unless it succeeds."""
    variables = {**os.environ, **(environment or {})}
    # A file cannot fill up and stall the child, as a pipe would.
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        began = time.perf_counter()
        try:
            child = subprocess.Popen(
                command,
                stdin=stdin or subprocess.DEVNULL,
                stdout=stdout or log,
                stderr=log,
                env=variables,
            )
        except OSError as error:
            raise BenchError(f"cannot start {command[0]}: {error.strerror}") from error
        try:
            _, status, usage = os.wait4(child.pid, 0)
        except BaseException:
            child.terminate()
            child.wait()
            raise
        seconds = time.perf_counter() - began
        child.returncode = code = os.waitstatus_to_exitcode(status)
        log.seek(0)
        printed = log.read().strip()
    if code != 0:
        ending = f"exited with status {code}" if code > 0 else f"died of signal {-code}"
        raise BenchError(f"{Path(command[0]).name} {ending}: {printed[-1000:]}")
    return Run(seconds, usage.ru_maxrss * 1024, printed)


@contextmanager
def output_of(command: Command) -> Iterator[IO[bytes]]:
    try:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    except OSError as error:
        raise BenchError(f"cannot start {command[0]}: {error.strerror}") from error
    with child:
        assert child.stdout
        yield child.stdout
    if child.returncode:
        raise BenchError(f"{command[0]} exited with status {child.returncode}")
