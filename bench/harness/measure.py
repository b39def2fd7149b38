"""Making the inputs and timing the contenders on them."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from harness import peer, process, report
from harness.digest import OutputCheck, parts
from harness.machine import CORES
from harness.process import BenchError, Command, Run, Timing
from harness.results import DUCKDB, FLOOR, GNU_SORT, PEERS, CompileResult, RowResult
from harness.rows import COMPILE_REPEATS, TERA_ROW_BYTES, TERAGEN, Budgets, Row
from harness.tera import VALIDATOR, TeraCheck

SLOW_PEER_SECONDS = 5
WARM_UP_BYTES = 40 * TERA_ROW_BYTES

Contenders = dict[str, Callable[[Path], Run]]  # By name, how each runs on an input folder.


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


def settle(part: Path) -> None:
    """Puts a file in the page cache, with nothing left to be written back during a timing."""
    buffer = bytearray(256 << 10)
    with part.open("rb", buffering=0) as file:
        os.fsync(file.fileno())
        while file.readinto(buffer):
            pass


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path  # Ours alone, and removed at the end.
    keep_folder: Path | None
    duckdb: Path | None
    scale: float
    repeats: int

    @property
    def output(self) -> Path:
        return self.scratch / "output"

    @property
    def floor(self) -> Path:
        return self.build / "bench" / "floor"

    def spill_folder(self) -> Path:
        folder = self.scratch / "spill"
        folder.mkdir(exist_ok=True)
        return folder

    def empty_input(self) -> Path:
        folder = self.scratch / "empty"
        folder.mkdir(exist_ok=True)
        (folder / "part-00000").touch()
        return folder

    def warm_up_input(self, row: Row, source: Path) -> Path:
        folder = self.scratch / "warm-up"
        folder.mkdir(exist_ok=True)
        with parts(source)[0].open("rb") as part:
            start = part.read(WARM_UP_BYTES)
            rest_of_line = b"" if row.dataset == TERAGEN else part.readline()
        (folder / "part-00000").write_bytes(start + rest_of_line)
        return folder

    def generate(self, name: str, size: int, folder: Path) -> None:
        if name == TERAGEN:
            self.run_warpmill([TERAGEN, "-D", f"rows={size}", folder], "cuda")
        else:
            process.run([self.build / "bench" / "generate", name, str(size), folder])

    @contextmanager
    def dataset(self, name: str, full_size: int) -> Iterator[Path]:
        size = max(1, round(full_size * self.scale))
        fresh = self.scratch / "input"
        folder = self.keep_folder / f"{name}-{size}" if self.keep_folder else fresh
        try:
            if not folder.exists():
                self.generate(name, size, fresh)
                fresh.rename(folder)  # Only a whole data set is ever kept.
            with ThreadPoolExecutor(CORES) as pool:
                list(pool.map(settle, parts(folder)))
            yield folder
        finally:
            remove(fresh)

    def run_warpmill(
        self,
        arguments: Command,
        backend: str,
        cache: Path | None = None,
        stdout: IO[str] | None = None,
    ) -> Run:
        cache = cache or self.scratch / "cache"
        # CUDA's own cache moves too, or it would hide the cost of compiling.
        environment = {"WARPMILL_CACHE": str(cache), "CUDA_CACHE_PATH": str(cache / "nvidia")}
        options = ["--backend", backend, "--quiet"]
        return process.run(
            [self.build / "warpmill", "run", *arguments, *options], environment, stdout
        )

    def run_job(
        self, job: str, backend: str, source: Path, cache: Path | None = None, options: Command = ()
    ) -> Run:
        remove(self.output)
        run = self.run_warpmill([job, source, self.output, *options], backend, cache)
        if not (self.output / "_SUCCESS").exists():
            raise BenchError("warpmill left no _SUCCESS")
        return run

    def run_within(self, budgets: Budgets, job: str, backend: str, source: Path) -> Run:
        spill: Command = ["--temp-dir", self.spill_folder()] if budgets.host_gigabytes else []
        return self.run_job(job, backend, source, options=[*budgets.options(), *spill])

    @contextmanager
    def validate(self, folder: Path) -> Iterator[IO[str]]:
        # The report on unsorted rows can be gigabytes, so it stays out of memory.
        with tempfile.TemporaryFile("w+", errors="replace", dir=self.scratch) as lines:
            self.run_warpmill([VALIDATOR, folder, "-"], "cuda", stdout=lines)
            lines.seek(0)
            yield lines

    def run_peer(self, command: Command) -> Run:
        remove(self.output)
        self.output.mkdir()
        return process.run(command)

    def run_duckdb(self, row: Row, source: Path) -> Run:
        assert self.duckdb and row.peer_sql
        select, limit = row.peer_sql(source), row.budgets.host_gigabytes
        return self.run_peer(
            peer.duckdb_command(self.duckdb, select, self.output, self.spill_folder(), limit)
        )

    def run_gnu_sort(self, row: Row, source: Path) -> Run:
        limit = row.budgets.host_gigabytes
        return self.run_peer(peer.gnu_sort_command(source, self.output, self.spill_folder(), limit))

    def run_floor(self, outputs: OutputCheck, source: Path) -> Run:
        assert outputs.expected is not None
        remove(self.output)
        return process.run([self.floor, source, self.output, str(outputs.expected.total_bytes)])

    def find_obstacles(self, backends: list[str]) -> dict[str, str]:
        """Which contenders cannot run on this machine, and why."""
        if "cuda" not in backends:
            return {}
        try:
            self.run_job("wordcount", "cuda", self.empty_input())
        except BenchError as error:
            return {"cuda": str(error)}
        return {} if self.floor.exists() else {FLOOR: "it was not built"}

    def time_contender(
        self,
        row: Row,
        name: str,
        run_on: Callable[[Path], Run],
        source: Path,
        outputs: OutputCheck | TeraCheck,
    ) -> Timing:
        if name != FLOOR:
            run_on(self.warm_up_input(row, source))
        runs = []
        for _ in range(self.repeats):
            runs.append(run_on(source))
            if name != FLOOR:
                outputs.check(name, self.output)
            if name in PEERS and runs[0].seconds > SLOW_PEER_SECONDS:
                break
        return Timing(runs)

    def contenders(self, row: Row, backends: list[str], size: int) -> Contenders:
        """Those that run on the row's input of this size, but for the floor."""
        found: Contenders = {}
        if size == row.size and self.duckdb:
            if row.peer_sql:
                found[DUCKDB] = partial(self.run_duckdb, row)
            if row.with_gnu_sort:
                found[GNU_SORT] = partial(self.run_gnu_sort, row)
        if (baseline := row.baseline) and size == baseline.size:
            found[baseline.name] = partial(self.run_within, baseline.budgets, row.job, "cuda")
        for backend in backends if size == row.size else ():
            found[backend] = partial(self.run_within, row.budgets, row.job, backend)
        return found

    def measure_input(
        self, row: Row, source: Path, contenders: Contenders, result: RowResult
    ) -> None:
        digests = OutputCheck()
        outputs = TeraCheck(self.validate, source) if row.dataset == TERAGEN else digests
        if "cuda" in contenders and row.budgets == Budgets() and self.floor.exists():
            contenders = {**contenders, FLOOR: partial(self.run_floor, digests)}
        for name, run_on in contenders.items():
            if name == FLOOR and digests.expected is None:
                continue  # No job got far enough to say how much it must write.
            result.input_bytes[name] = sum(part.stat().st_size for part in parts(source))
            try:
                result.timings[name] = self.time_contender(row, name, run_on, source, outputs)
            except BenchError as error:
                result.errors[name] = str(error)
            report.progress(report.contender_line(result, name))
            remove(self.output)
        result.reference = outputs.author

    def measure_row(self, row: Row, wanted: list[str], usable: list[str]) -> RowResult:
        options = " ".join(row.budgets.options())
        result = RowResult(
            name=row.name,
            description=f"{row.description}, `{options}`" if options else row.description,
            backends=[backend for backend in wanted if backend in row.backends],
            target_speedups=dict(row.target_speedups),
            memory_limit_bytes=row.memory_limit_bytes,
            baseline=row.baseline,
        )
        backends = [backend for backend in result.backends if backend in usable]
        if not backends:
            report.progress(f"skipping {row.name}: it needs {' or '.join(row.backends)}")
            return result
        for size in sorted({row.size, (row.baseline or row).size}):
            contenders = self.contenders(row, backends, size)
            try:
                with self.dataset(row.dataset, size) as source:
                    self.measure_input(row, source, contenders, result)
            except BenchError as error:
                for name in contenders:
                    result.errors[name] = f"preparing the input: {error}"
                    report.progress(report.contender_line(result, name))
        return result

    def measure_compile(self, example: str, backend: str) -> CompileResult:
        result = CompileResult(example, backend)
        cache = self.scratch / "fresh-cache"
        try:
            for _ in range(min(self.repeats, COMPILE_REPEATS)):
                remove(cache)
                cache.mkdir()
                for timing in (result.cold, result.warm):
                    timing.runs.append(self.run_job(example, backend, self.empty_input(), cache))
        except BenchError as error:
            result.error = str(error)
        report.progress(report.compile_line(result))
        return result
