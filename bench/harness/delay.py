"""A real sort on ranks in network namespaces, with delay added between them."""

import shutil
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness import process, report
from harness.digest import OutputCheck

ENTER = Path(__file__).parents[1] / "scaling" / "enter"
LINK = Path(__file__).parent / "programs" / "link.py"

MPI_SETTINGS = {
    "plm_rsh_agent": str(ENTER),
    "plm_rsh_no_tree_spawn": "1",
    # A rank waits only 2 s for mpirun to hear of its end, and a busy disk can take longer.
    "orte_tmpdir_base": "/dev/shm",
    "pml": "ob1",
    "btl": "self,tcp",
    "btl_tcp_if_include": "link0",
    "oob_tcp_if_include": "link0",
}


@dataclass
class Delayed:
    milliseconds: float  # One way.
    sort_seconds: list[float] = field(default_factory=list)
    link_rates: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Sort:
    build: Path
    scratch: Path
    ranks: int
    input_bytes: int

    def in_network(self, delay: Delayed, *command: str | Path) -> process.Run:
        microseconds = str(round(delay.milliseconds * 1000))
        network = [str(self.build / "bench" / "network"), str(self.ranks), microseconds]
        settings = {f"OMPI_MCA_{name}": value for name, value in MPI_SETTINGS.items()}
        return process.run([*network, *command], settings)

    def measure(self, milliseconds: Sequence[float], repeats: int) -> list[Delayed]:
        """The delays take turns, so that a change in the machine touches them alike."""
        source, output = self.scratch / "lines", self.scratch / "sorted"
        process.run([self.build / "bench" / "generate", "lines", str(self.input_bytes), source])
        sort = [self.build / "warpmill", "run", "sort", source, output, "--backend", "cpu"]
        sort.append("--no-sync")
        hosts = ",".join(f"10.77.0.{node + 1}" for node in range(self.ranks))
        launcher = ["mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none", "--host", hosts]
        outputs = OutputCheck()

        def check(author: str) -> None:
            outputs.check(author, output)
            shutil.rmtree(output)

        process.run(list(map(str, sort)))
        check("one rank")
        pair_bytes = self.input_bytes // self.ranks**2
        delays = [Delayed(each) for each in milliseconds]
        for delay in delays * repeats:
            run = self.in_network(delay, *launcher, *map(str, sort), "--threads", "1")
            check(f"the sort at {delay.milliseconds:g} ms")
            link = self.in_network(delay, sys.executable, LINK, ENTER, str(pair_bytes))
            delay.sort_seconds.append(run.seconds)
            delay.link_rates.append(pair_bytes / float(link.printed))
            report.progress(f"{delay.milliseconds:g} ms: {run.seconds:.2f} s")
        return delays


def as_markdown(delays: Sequence[Delayed]) -> str:
    first = statistics.median(delays[0].sort_seconds)
    lines = ["| Delay | Sort | Its range | Slowdown | One TCP stream |", "|---|---|---|---|---|"]
    for delay in delays:
        runs, seconds = delay.sort_seconds, statistics.median(delay.sort_seconds)
        lines.append(
            f"| {delay.milliseconds:g} ms | {seconds:.1f} s | {min(runs):.1f} to {max(runs):.1f} s "
            f"| {seconds / first - 1:.1%} | {statistics.median(delay.link_rates) / 1e6:.0f} MB/s |"
        )
    return "\n".join(lines)
