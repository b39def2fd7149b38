"""Making the inputs and timing the contenders on them."""

import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import peer, process, report
from harness.digest import OutputCheck
from harness.machine import CORES
from harness.process import BenchError, Run, Timing
from harness.results import FLOOR, PEER, CompileResult, RowResult
from harness.rows import COMPILE_REPEATS, Row

SLOW_PEER_SECONDS = 5
WARM_UP_BYTES = 4096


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

    def empty_input(self) -> Path:
        folder = self.scratch / "empty"
        folder.mkdir(exist_ok=True)
        (folder / "part-00000").touch()
        return folder

    def warm_up_input(self, source: Path) -> Path:
        folder = self.scratch / "warm-up"
        folder.mkdir(exist_ok=True)
        with min(source.iterdir()).open("rb") as part:
            (folder / "part-00000").write_bytes(b"".join(part.readlines(WARM_UP_BYTES)))
        return folder

    @contextmanager
    def dataset(self, row: Row) -> Iterator[Path]:
        size = max(1, round(row.size * self.scale))
        fresh = self.scratch / "input"
        folder = self.keep_folder / f"{row.dataset}-{size}" if self.keep_folder else fresh
        try:
            if not folder.exists():
                process.run([self.build / "bench" / "generate", row.dataset, str(size), fresh])
                fresh.rename(folder)  # Only a whole data set is ever kept.
            with ThreadPoolExecutor(CORES) as pool:
                list(pool.map(settle, folder.iterdir()))
            yield folder
        finally:
            remove(fresh)

    def run_job(self, job: str, backend: str, source: Path, cache: Path | None = None) -> Run:
        cache = cache or self.scratch / "cache"
        # CUDA's own cache moves too, or it would hide the cost of compiling.
        environment = {"WARPMILL_CACHE": str(cache), "CUDA_CACHE_PATH": str(cache / "nvidia")}
        remove(self.output)
        options = ["--backend", backend, "--quiet"]
        run = process.run(
            [self.build / "warpmill", "run", job, source, self.output, *options], environment
        )
        if not (self.output / "_SUCCESS").exists():
            raise BenchError("warpmill left no _SUCCESS")
        return run

    def run_peer(self, duckdb: Path, row: Row, source: Path) -> Run:
        remove(self.output)
        self.output.mkdir()
        spill_folder = self.scratch / "spill"
        return process.run(peer.command(duckdb, row.peer_sql(source), self.output, spill_folder))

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
        self, name: str, run_on: Callable[[Path], Run], source: Path, outputs: OutputCheck
    ) -> Timing:
        if name != FLOOR:
            run_on(self.warm_up_input(source))
        runs = []
        for _ in range(self.repeats):
            runs.append(run_on(source))
            if name != FLOOR:
                outputs.check(name, self.output)
            if name == PEER and runs[0].seconds > SLOW_PEER_SECONDS:
                break
        return Timing(runs)

    def measure_row(self, row: Row, backends: list[str]) -> RowResult:
        outputs = OutputCheck()
        contenders: dict[str, Callable[[Path], Run]] = {}
        if self.duckdb:
            contenders[PEER] = partial(self.run_peer, self.duckdb, row)
        for backend in backends:
            contenders[backend] = partial(self.run_job, row.job, backend)
        if "cuda" in backends and self.floor.exists():
            contenders[FLOOR] = partial(self.run_floor, outputs)

        with self.dataset(row) as source:
            result = RowResult(
                name=row.name,
                description=row.description,
                input_bytes=sum(part.stat().st_size for part in source.iterdir()),
                target_speedups=dict(row.target_speedups),
                memory_limit_bytes=row.memory_limit_bytes,
            )
            for name, run_on in contenders.items():
                if name == FLOOR and outputs.expected is None:
                    continue  # No job got far enough to say how much it must write.
                try:
                    result.timings[name] = self.time_contender(name, run_on, source, outputs)
                except BenchError as error:
                    result.errors[name] = str(error)
                report.progress(report.contender_line(result, name))
                remove(self.output)
        result.reference = outputs.author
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
