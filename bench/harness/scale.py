"""How jobs scale over ranks. Prints Markdown tables. docs/performance.md has the method."""

import argparse
import signal
import tempfile
from pathlib import Path

from harness import delay, gpus, report
from harness.cli import DEFAULT_BUILD, absolute_path
from harness.process import BenchError
from harness.simulation import BUILT_IN, JOBS
from harness.study import Study


def measure(options: argparse.Namespace) -> str:
    with tempfile.TemporaryDirectory(dir=options.dir or options.build) as scratch:
        sort = delay.Sort(options.build, Path(scratch), options.ranks, round(options.bytes))
        return delay.as_markdown(sort.measure(options.delays, options.repeats))


def on_gpus(options: argparse.Namespace) -> str:
    with tempfile.TemporaryDirectory(dir=options.dir or options.build) as scratch:
        settings = options.devices.split(","), options.backend, round(options.bytes)
        scaling = gpus.Scaling(options.build, Path(scratch), *settings, options.repeats)
        return scaling.as_markdown(options.jobs)


def simulate(options: argparse.Namespace) -> str:
    worker = options.build / "bench" / "worker.so"
    if not worker.exists():
        raise BenchError(f"{worker} is missing: install libsimgrid-dev, and build again")
    study = Study(
        options.jobs,
        options.policies,
        options.workers,
        options.few,
        options.gigabits,
        options.latency,
    )
    efficiency = study.run(worker, options.record)
    if options.plot:
        study.plot(efficiency, options.plot)
    return study.as_markdown(efficiency)


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=absolute_path, default=DEFAULT_BUILD)
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("gpus", help="time jobs on 1, 2, 4 and 8 GPUs of this machine")
    command.set_defaults(run=on_gpus)
    add = command.add_argument
    add("--devices", default="0,1,2,3,4,5,6,7", metavar="LIST", help="the GPUs to use (0 to 7)")
    add("--jobs", nargs="+", choices=list(gpus.WORK), default=list(gpus.WORK))
    add("--backend", choices=["cuda", "cpu"], default="cuda")
    add("--bytes", type=float, default=40e9, help="the size of each input (40e9)")
    add("--repeats", type=int, default=5)
    add("--dir", type=absolute_path, help="where input and output go (BUILD); twice that size")

    command = commands.add_parser("measure", help="sort with added delay; needs root and Open MPI")
    command.set_defaults(run=measure)
    add = command.add_argument
    add("--delays", type=float, nargs="+", default=[0, 1, 5, 20], metavar="MS", help="one way")
    add("--ranks", type=int, default=4)
    add("--bytes", type=float, default=4e9, help="the size of the input (4e9)")
    add("--repeats", type=int, default=5)
    add("--dir", type=absolute_path, help="where input and output go (BUILD)")

    command = commands.add_parser("simulate", help="run the exchange under SimGrid's SMPI")
    command.set_defaults(run=simulate)
    add = command.add_argument
    add("record", type=Path, help="gains a line of JSON for each case; those it has are skipped")
    add("--jobs", nargs="+", choices=list(JOBS), default=list(JOBS))
    add("--policies", nargs="+", default=list(BUILT_IN), help="these, or files as for --policy")
    add("--workers", type=int, nargs="+", default=[2, 8, 32, 128, 1024], help="powers of two")
    add("--few", type=int, default=32, help="the workers to compare the most with (32)")
    add("--gigabits", type=float, nargs="+", default=[200, 25], help="the first is usual")
    add("--latency", type=float, nargs="+", default=[5, 1000], metavar="US", help="likewise")
    add("--plot", type=Path, metavar="SVG", help="needs matplotlib")
    return parser


def main() -> int:
    options = create_parser().parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        print(options.run(options))
    except (BenchError, OSError, ImportError) as error:
        report.progress(f"scale: {error}")
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
