"""Generates the inputs, times warpmill against its peers and the floor, and compares the outputs.

Each result goes to standard error when it is known, and Markdown tables to standard output at the
end. The exit status is 1 if outputs differ or a command fails; a missed target is only reported.
"""

import argparse
import math
import shutil
import signal
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from harness import machine, report
from harness.bucket import Bucket
from harness.hadoop import Hadoop
from harness.measure import SLOW_PEER_SECONDS, Bench
from harness.process import BenchError
from harness.results import CompileResult, Results
from harness.row import BACKENDS, COMPILE_EXAMPLES, COMPILE_ROW
from harness.rows import ROWS

DEFAULT_BUILD = Path(__file__).resolve().parents[2] / "build"


def names_among(known: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return names

    return parse


def absolute_path(text: str) -> Path:
    return Path(text).absolute()


def create_parser() -> argparse.ArgumentParser:
    row_names = [*(row.name for row in ROWS), COMPILE_ROW]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "--only",
        type=names_among(row_names),
        default=row_names,
        metavar="NAME,...",
        help=f"the rows to run, of: {', '.join(row_names)}",
    )
    add("--backends", type=names_among(BACKENDS), default=list(BACKENDS), metavar="cuda,cpu")
    add("--scale", type=float, default=1.0, metavar="F", help="multiply the inputs' sizes by F")
    add("--dir", type=absolute_path, help="where inputs and outputs go (BUILD/bench/data)")
    add("--keep", action="store_true", help="keep the inputs and compiled jobs in DIR, for reuse")
    add(
        "--repeats",
        type=int,
        default=5,
        metavar="N",
        help=f"runs per figure (5); a peer runs once if it takes over {SLOW_PEER_SECONDS} s",
    )
    add("--no-peer", action="store_true", help="skip the peers; compare warpmill's outputs")
    add("--duckdb", default="duckdb", metavar="PATH", help="DuckDB's command (duckdb)")
    add("--rg", default="rg", metavar="PATH", help="ripgrep's command, built with PCRE2 (rg)")
    add("--tokenizer", type=absolute_path, metavar="FILE", help="GPT-2's tokenizer.json")
    add("--hadoop-jars", type=absolute_path, metavar="DIR", help="such as pyspark's jars/")
    add("--bucket", metavar="NAME", help="where read-s3 keeps its input, at AWS_ENDPOINT_URL")
    add(
        "--minio",
        type=absolute_path,
        metavar="PATH",
        help="or else MinIO, to start on half the cores",
    )
    add("--build", type=absolute_path, default=DEFAULT_BUILD, help="the build folder (build)")
    add("--json", type=Path, metavar="FILE", help="also write every run here, after each row")
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = create_parser()
    options = parser.parse_args()
    if not 0 < options.scale < math.inf or options.repeats < 1:
        parser.error("--scale and --repeats must be positive")
    for program in (options.build / "warpmill", options.build / "bench" / "generate"):
        if not program.exists():
            parser.error(f"{program} is missing: build first, or give --build")
    if options.no_peer or not any(row.needs_duckdb for row in ROWS if row.name in options.only):
        options.duckdb = None
    elif found := shutil.which(options.duckdb):
        options.duckdb = absolute_path(found)
    else:
        parser.error(f"cannot find {options.duckdb}: give --duckdb PATH, or --no-peer")
    options.dir = options.dir or options.build / "bench" / "data"
    return options


def run_all(options: argparse.Namespace, scratch: Path) -> Results:
    rows = [row for row in ROWS if row.name in options.only]
    bench = Bench(
        build=options.build,
        scratch=scratch,
        keep_folder=options.dir if options.keep else None,
        with_peer=not options.no_peer,
        duckdb=options.duckdb,
        ripgrep=options.rg,
        tokenizer=options.tokenizer,
        hadoop=Hadoop(options.hadoop_jars, scratch / "classes"),
        bucket=Bucket(
            "bench" if options.minio else options.bucket, scratch / "curl-settings", options.minio
        ),
        scale=options.scale,
        repeats=options.repeats,
    )
    results = Results(
        machine=machine.describe(scratch, options.duckdb, options.rg),
        backends=options.backends,
        scale=options.scale,
        with_peer=not options.no_peer,
        skipped=bench.find_obstacles(options.backends, rows),
    )
    report.progress("; ".join(f"{name}: {fact}" for name, fact in results.machine.items()))
    for name, reason in results.skipped.items():
        report.progress(f"skipping {name}: {reason}")
    usable = [backend for backend in options.backends if backend not in results.skipped]

    def save() -> None:
        if options.json:
            options.json.write_text(report.as_json(results))

    save()  # A bad path should fail now, not after the first row.
    for row in rows:
        results.rows.append(bench.measure_row(row, options.backends, results.skipped))
        save()
    for example in COMPILE_EXAMPLES if COMPILE_ROW in options.only else ():
        for backend in options.backends:
            results.compiles.append(
                bench.measure_compile(example, backend)
                if backend in usable
                else CompileResult(example, backend)
            )
            save()
    return results


def main() -> int:
    options = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up as after Ctrl-C.
    try:
        options.dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=options.dir) as scratch:
            results = run_all(options, Path(scratch))
    except (BenchError, OSError) as error:
        report.progress(f"bench: {error}")
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    print(report.as_markdown(results))
    return 1 if results.errors else 0
