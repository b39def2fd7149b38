"""Making the inputs and timing the contenders on them."""

import os
import shutil
import tempfile
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from harness import age, corpus, peer, process, report, tables
from harness.bucket import Bucket
from harness.digest import OutputCheck, bytes_of_parts, parts
from harness.hadoop import Hadoop, merge_keys
from harness.machine import CORES
from harness.peer import (
    AGE_PIPE,
    CURL,
    DECODE,
    DECOMPRESS,
    DUCKDB,
    GNU_SORT,
    HADOOP,
    PEERS,
    RIPGREP,
)
from harness.process import BenchError, Command, Run, Timing
from harness.results import CUDA_START, FLOOR, WITHOUT_OUTPUT, CompileResult, RowResult
from harness.row import (
    BINARY_DATASETS,
    COMPILE_REPEATS,
    TERA_ROW_BYTES,
    TERAGEN,
    UNCUT_DATASETS,
    WEB_GZIP,
    WEB_PARQUET,
    WORDS_AGE,
    WORDS_ONE_GZIP,
    Baseline,
    Row,
)
from harness.tera import VALIDATOR, TeraCheck
from harness.tolerance import ToleranceCheck

PYARROW = "pyarrow"
SLOW_PEER_SECONDS = 5
NO_SYNC = "--no-sync"  # No peer syncs.
WARM_UP_BYTES = 40 * TERA_ROW_BYTES  # Also a whole number of points, more than k-means has centres.

Contenders = dict[str, Callable[[Path], Run]]  # By name, how each runs on an input folder.
Case = tuple[int, int | None]  # An input's size and a number of rounds, which decide the output.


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


def join_as_gzip(folder: Path) -> None:
    plain = parts(folder)
    with process.output_of(["cat", *plain]) as text, (folder / "part-00000.gz").open("w") as packed:
        process.run(["pigz"], stdin=text, stdout=packed)
    for part in plain:
        part.unlink()


def find_conversion(row: Row, contender: str) -> Callable[[Path, Path], None] | None:
    """What turns the contender's output into the text that is compared, if it is not that."""
    if row.streaming and contender in row.backends:
        return merge_keys
    if row.format and contender in (*row.backends, DUCKDB):
        return tables.write_as_text
    return None


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path  # Ours alone, and removed at the end.
    keep_folder: Path | None
    with_peer: bool
    duckdb: Path | None
    ripgrep: str
    tokenizer: Path | None
    hadoop: Hadoop
    bucket: Bucket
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
        remove(folder)
        if row.dataset in UNCUT_DATASETS:
            self.generate(row.dataset, WARM_UP_BYTES, folder)
            return folder
        folder.mkdir()
        for path in parts(source)[: row.input_count]:
            with path.open("rb") as part:
                start = part.read(WARM_UP_BYTES)
                rest_of_line = b"" if row.dataset in BINARY_DATASETS else part.readline()
            (folder / path.name).write_bytes(start + rest_of_line)
        return folder

    @contextmanager
    def dealt_inputs(self, source: Path, count: int) -> Iterator[list[Path]]:
        if count == 1:
            yield [source]
            return
        with tempfile.TemporaryDirectory(dir=self.scratch) as links:
            folders = [Path(links, f"input{number + 1}") for number in range(count)]
            for number, folder in enumerate(folders):
                folder.mkdir()
                for part in parts(source)[number::count]:
                    os.link(part, folder / part.name)
            yield folders

    def generate(self, name: str, size: int, folder: Path) -> None:
        if name == TERAGEN:
            self.run_warpmill(["run", TERAGEN, "-D", f"rows={size}", folder], "cuda")
        elif name == WORDS_AGE:
            self.generate("words", size, folder)
            age.encrypt(folder)
        elif name == WORDS_ONE_GZIP:
            self.generate("words", size, folder)
            join_as_gzip(folder)
        elif name == WEB_GZIP:
            self.generate("web", size, folder)
            corpus.compress_parts(folder)
        elif name == WEB_PARQUET:
            self.generate("web", size, folder)
            tables.convert_to_parquet(folder)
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
        stdin: IO[bytes] | None = None,
    ) -> Run:
        cache = cache or (self.keep_folder or self.scratch) / "cache"
        # CUDA's own cache moves too, or it would hide the cost of compiling.
        environment = {"WARPMILL_CACHE": str(cache), "CUDA_CACHE_PATH": str(cache / "nvidia")}
        options = ["--backend", backend, "--quiet"]
        command: Command = [self.build / "warpmill", *arguments, *options]
        return process.run(command, environment, stdout, stdin)

    def run_job(
        self,
        job: str,
        backend: str,
        inputs: Command,
        cache: Path | None = None,
        options: Command = (),
        synced: bool = False,
    ) -> Run:
        remove(self.output)
        options = options if synced else [*options, NO_SYNC]
        run = self.run_warpmill(["run", job, *inputs, self.output, *options], backend, cache)
        if not (self.output / "_SUCCESS").exists():
            raise BenchError("warpmill left no _SUCCESS")
        return run

    def run_streaming(self, flags: Command, backend: str, source: Path) -> Run:
        remove(self.output)
        paths: Command = ["-input", source, "-output", self.output, NO_SYNC]
        return self.run_warpmill(
            ["streaming", *paths, *flags, "--temp-dir", self.spill_folder()], backend
        )

    def run_row(self, row: Row, variant: Row | Baseline, backend: str, source: Path) -> Run:
        if row.streaming:
            return self.run_streaming(row.streaming, backend, source)
        budgets = variant.budgets
        spill: Command = ["--temp-dir", self.spill_folder()] if budgets.host_gigabytes else []
        defines = [word for setting in row.settings(variant.rounds) for word in ("-D", setting)]
        reducers = ["--reducers", str(CORES)] if row.with_hadoop else []
        key: Command = ["--identity", age.key_of(source)] if row.dataset == WORDS_AGE else []
        options = [*budgets.options(), *spill, *defines, *reducers, *key]
        if row.needs_tokenizer:
            options += ["--side", f"tokenizer={self.tokenizer}"]
        if row.traced and variant is row:
            options += ["--trace", self.scratch / "trace.json"]
        if row.format and variant is row:
            options += ["--format", row.format]
        if row.from_bucket and variant is row:
            return self.run_job(row.job, backend, [self.bucket.upload(source)[0]], options=options)
        with self.dealt_inputs(source, row.input_count) as inputs:
            job, synced = variant.job or row.job, row.synced and variant is row
            return self.run_job(job, backend, inputs, options=options, synced=synced)

    @contextmanager
    def validate(self, folder: Path) -> Iterator[IO[str]]:
        # The report on unsorted rows can be gigabytes, so it stays out of memory.
        with tempfile.TemporaryFile("w+", errors="replace", dir=self.scratch) as lines:
            self.run_warpmill(["run", VALIDATOR, folder, "-"], "cuda", stdout=lines)
            lines.seek(0)
            yield lines

    def run_peer(self, command: Command) -> Run:
        remove(self.output)
        self.output.mkdir()
        return process.run(command, {"CUPY_CACHE_DIR": str(self.scratch / "cupy-cache")})

    def run_duckdb(self, row: Row, sql: peer.Query, source: Path) -> Run:
        assert self.duckdb
        query, limit = sql(source), row.budgets.host_gigabytes
        spill, is_parquet = self.spill_folder(), row.format == "parquet"
        return self.run_peer(
            peer.duckdb_command(self.duckdb, query, self.output, spill, limit, is_parquet)
        )

    def run_gnu_sort(self, row: Row, source: Path) -> Run:
        limit = row.budgets.host_gigabytes
        return self.run_peer(peer.gnu_sort_command(source, self.output, self.spill_folder(), limit))

    def run_hadoop(self, source: Path) -> Run:
        remove(self.output)
        return process.run(self.hadoop.wordcount_command(source, self.output, self.spill_folder()))

    def run_program(self, row: Row, source: Path) -> Run:
        assert row.peer_program
        settings = [str(self.tokenizer)] if row.needs_tokenizer else row.settings(row.rounds)
        return self.run_peer(row.peer_program.command(source, self.output, settings))

    def run_ripgrep(self, row: Row, source: Path, matches: Path = Path(os.devnull)) -> Run:
        assert row.pattern
        with matches.open("w") as file:
            return process.run(peer.ripgrep_command(self.ripgrep, row.pattern, source), stdout=file)

    def count_ripgreps_matches(self, row: Row, source: Path) -> None:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            self.run_ripgrep(row, source, Path(folder, "matches"))
            self.run_duckdb(row, peer.count_matches, Path(folder))

    def run_age_pipe(self, row: Row, backend: str, source: Path) -> Run:
        remove(self.output)
        job: Command = ["run", row.job, "-", self.output, NO_SYNC]
        return age.run_piped(source, lambda text: self.run_warpmill(job, backend, stdin=text))

    def run_decompressor(self, source: Path) -> Run:
        return process.run([self.build / "bench" / "decompress", *parts(source)])

    def run_cuda_start(self, _source: Path) -> Run:
        """The floor with nothing to move, and the least pinned memory."""
        remove(self.output)
        return process.run([self.floor, self.empty_input(), self.output, "0", "1"])

    def run_floor(self, outputs: OutputCheck | TeraCheck, source: Path) -> Run:
        assert outputs.total_bytes is not None
        remove(self.output)
        return process.run([self.floor, source, self.output, str(outputs.total_bytes)])

    def find_obstacles(self, backends: list[str], rows: Sequence[Row]) -> dict[str, str]:
        """Which contenders cannot run on this machine, and why."""
        obstacles = self.find_gpu_obstacles(backends)
        programs = [row.peer_program for row in rows if row.peer_program]
        probes: dict[str, Callable[[], object]] = {
            program.name: partial(process.run, program.probe_command()) for program in programs
        }
        if any(row.pattern for row in rows):
            probes[RIPGREP] = partial(process.run, [self.ripgrep, "--pcre2-version"])
        if any(row.with_hadoop for row in rows):
            probes[HADOOP] = self.hadoop.compile
        for name in filter(None, (row.sampled_peer for row in rows)):
            probes[name] = partial(corpus.probe, name)
        probes = probes if self.with_peer else {}
        if any(row.dataset == WORDS_AGE for row in rows):
            probes[AGE_PIPE] = partial(process.run, ["age", "--version"])
        if self.with_peer and any(row.with_rapidgzip for row in rows):
            probes[peer.RAPIDGZIP] = partial(process.run, [peer.RAPIDGZIP, "--version"])
        if any(row.needs_pyarrow for row in rows):
            probes[PYARROW] = tables.probe
        if any(row.from_bucket for row in rows):
            probes[CURL] = self.bucket.probe
        for name, probe in probes.items():
            try:
                probe()
            except BenchError as error:
                obstacles[name] = str(error).splitlines()[-1]
        return obstacles

    def find_gpu_obstacles(self, backends: list[str]) -> dict[str, str]:
        if "cuda" not in backends:
            return {}
        try:
            self.run_job("wordcount", "cuda", [self.empty_input()])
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
        if name not in WITHOUT_OUTPUT:
            run_on(self.warm_up_input(row, source))
        runs = []
        # Converting takes long, so the runs are held to each other, and only the last to the peer.
        convert = find_conversion(row, name)
        each_run = OutputCheck() if convert else outputs
        # A table's bytes depend on where its parts are cut, and that differs from run to run.
        is_stable = name not in (*WITHOUT_OUTPUT, RIPGREP) and convert is not tables.write_as_text
        for _ in range(self.repeats):
            runs.append(run_on(source))
            if is_stable:
                each_run.check(name, self.output)
            if name in PEERS and runs[0].seconds > SLOW_PEER_SECONDS:
                break
        if name == RIPGREP:
            self.count_ripgreps_matches(row, source)
            outputs.check(name, self.output)
        if convert:
            with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                convert(self.output, Path(folder, "part-00000"))
                outputs.check(name, Path(folder))
        return Timing(runs)

    def peers(self, row: Row, backends: list[str]) -> Contenders:
        found: Contenders = {}
        if row.peer_sql:
            found[DUCKDB] = partial(self.run_duckdb, row, row.peer_sql)
        if row.streaming_peer:
            found[peer.STREAMING] = partial(self.run_streaming, row.streaming_peer, backends[0])
        if row.with_gnu_sort:
            found[GNU_SORT] = partial(self.run_gnu_sort, row)
        if row.with_hadoop:
            found[HADOOP] = self.run_hadoop
        if row.peer_program:
            found[row.peer_program.name] = partial(self.run_program, row)
        if row.pattern:
            found[RIPGREP] = partial(self.run_ripgrep, row)
        if row.with_decompressor:
            found[DECOMPRESS] = self.run_decompressor
        if row.with_rapidgzip:
            found[peer.RAPIDGZIP] = lambda source: process.run(peer.rapidgzip_command(source))
        if row.sampled_peer:
            found[row.sampled_peer] = partial(corpus.estimate, row.sampled_peer, self.tokenizer)
        if row.decoded_column:
            found[DECODE] = partial(tables.run_decoder, row.decoded_column)
        if row.dataset == WORDS_AGE:
            found[AGE_PIPE] = lambda source: self.run_age_pipe(row, backends[0], source)
        if row.from_bucket:
            found[CURL] = self.bucket.fetch
        if row.with_cpu:
            found[peer.OWN_CPU] = partial(self.run_row, row, row, "cpu")
        return found

    def contenders(self, row: Row, backends: list[str], case: Case) -> Contenders:
        """Those that must give this case's output, but for the floor."""
        is_own = case == (row.size, row.rounds)
        found = self.peers(row, backends) if is_own and self.with_peer else {}
        if (baseline := row.baseline) and case == (baseline.size, baseline.rounds):
            found[baseline.name] = partial(self.run_row, row, baseline, backends[0])
        for backend in backends if is_own else ():
            found[backend] = partial(self.run_row, row, row, backend)
        return found

    def measure_input(
        self, row: Row, source: Path, contenders: Contenders, result: RowResult
    ) -> None:
        kept = self.scratch / "expected"
        digests = ToleranceCheck(row.tolerance, kept) if row.tolerance else OutputCheck()
        outputs = TeraCheck(self.validate, source) if row.dataset == TERAGEN else digests
        if "cuda" in contenders and self.floor.exists() and not row.needs_pyarrow:
            if row.with_decompressor:
                contenders = {CUDA_START: self.run_cuda_start, **contenders}
            else:
                contenders = {**contenders, FLOOR: partial(self.run_floor, outputs)}
        for name, run_on in contenders.items():
            if name == FLOOR and outputs.total_bytes is None:
                continue  # No job got far enough to say how much it must write.
            result.input_bytes[name] = bytes_of_parts(source)
            try:
                result.timings[name] = self.time_contender(row, name, run_on, source, outputs)
            except BenchError as error:
                result.errors[name] = str(error)
            report.progress(report.contender_line(result, name))
            remove(self.output)
        result.reference = outputs.author

    def measure_row(self, row: Row, wanted: list[str], skipped: Container[str]) -> RowResult:
        chosen = [backend for backend in row.backends if backend in wanted]
        options = " ".join(row.budgets.options())
        result = RowResult(
            name=row.name,
            description=f"{row.description}, `{options}`" if options else row.description,
            backends=chosen[:1] if row.first_backend_only else chosen,
            target_speedups=dict(row.target_speedups),
            memory_limit_bytes=row.memory_limit_bytes,
            baseline=row.baseline,
            rounds=row.rounds,
            tolerance=row.tolerance,
            max_times_floor=row.max_times_floor,
            peers=list(self.peers(row, chosen)),
        )
        backends = [backend for backend in result.backends if backend not in skipped]
        if not backends:
            report.progress(
                f"skipping {row.name}: it needs {' or '.join(result.backends or row.backends)}"
            )
            return result
        if any(name in skipped for name in (AGE_PIPE, CURL) if name in result.peers):
            return result  # These peers also make the input.
        if row.delay_ms and not self.bucket.minio:
            report.progress(f"skipping {row.name}: it needs --minio")
            return result
        if row.needs_tokenizer and not self.tokenizer:
            report.progress(f"skipping {row.name}: it needs --tokenizer")
            return result
        if row.needs_pyarrow and PYARROW in skipped:
            return result
        for size, rounds in dict.fromkeys((v.size, v.rounds) for v in (row.baseline or row, row)):
            entered = self.contenders(row, backends, (size, rounds))
            contenders = {name: run_on for name, run_on in entered.items() if name not in skipped}
            try:
                store = self.bucket.reached(row.delay_ms) if row.from_bucket else nullcontext()
                with self.dataset(row.dataset, size) as source, store:
                    self.measure_input(row, source, contenders, result)
            except BenchError as error:
                for name in contenders:
                    result.errors[name] = f"preparing the input: {error}"
                    report.progress(report.contender_line(result, name))
        return result

    def measure_compile(self, example: str, backend: str) -> CompileResult:
        result = CompileResult(example, backend)
        cache, inputs = self.scratch / "fresh-cache", [self.empty_input()]
        try:
            for _ in range(min(self.repeats, COMPILE_REPEATS)):
                remove(cache)
                cache.mkdir()
                for timing in (result.cold, result.warm):
                    timing.runs.append(self.run_job(example, backend, inputs, cache))
        except BenchError as error:
            result.error = str(error)
        report.progress(report.compile_line(result))
        return result
