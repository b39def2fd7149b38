"""Strong scaling on the GPUs of one machine: the same input on more and more of them."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import process, report
from harness.digest import OutputCheck
from harness.process import Timing
from harness.rows import JOBS

# Each job with its data set. None sums floats, so all outputs are equal to the byte.
WORK = {
    "wordcount": ("wordcount", "words"),
    "stations": ("stations", "stations"),
    "sort": ("sort", "lines"),
    "web-minhash": (str(JOBS / "doc-minhash.c"), "web"),
}


@dataclass(frozen=True)
class Scaling:
    build: Path
    scratch: Path
    devices: Sequence[str]
    backend: str
    input_bytes: int
    repeats: int

    @property
    def counts(self) -> list[int]:
        most = len(self.devices)
        return sorted({most, *(2**power for power in range(most.bit_length()))})

    def time(self, job: str, source: Path, count: int, outputs: OutputCheck) -> Timing:
        output = self.scratch / "output"
        command: list[str | Path] = [self.build / "warpmill", "run", job, source, output]
        command += ["--backend", self.backend, "--devices", ",".join(self.devices[:count])]
        runs = []
        for _ in range(1 + self.repeats):  # The first compiles.
            runs.append(process.run([*command, "--no-sync", "--quiet", "--json"]))
            outputs.check(f"{count} GPUs", output)
            shutil.rmtree(output)
        return Timing(runs[1:])

    def measure(self, name: str) -> list[Timing]:
        job, dataset = WORK[name]
        source, outputs = self.scratch / dataset, OutputCheck()
        process.run([self.build / "bench" / "generate", dataset, str(self.input_bytes), source])
        timings = []
        for count in self.counts:
            timings.append(self.time(job, source, count, outputs))
            report.progress(f"{name} on {count}: {timings[-1].median:.2f} s")
        shutil.rmtree(source)
        return timings

    def as_markdown(self, names: Sequence[str]) -> str:
        heads = ["Job", *(f"{count} GPU{'s' * (count > 1)}" for count in self.counts)]
        rows = [[*heads, "Efficiency", "Limited by"], ["---"] * (len(heads) + 2)]
        for name in names:
            timings = self.measure(name)
            efficiency = timings[0].median / timings[-1].median / self.counts[-1]
            limit = json.loads(timings[-1].typical_run.printed)["limit"]
            seconds = (f"{timing.median:.2f} s" for timing in timings)
            rows.append([f"`{name}`", *seconds, f"{efficiency:.0%}", limit])
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)
