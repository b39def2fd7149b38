"""The simulated cases, and the tables and plots that are made of them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path

from harness import report
from harness.simulation import JOBS, Case, simulate


@dataclass(frozen=True)
class Study:
    """The first speed and latency are the usual ones. Others are tried one at a time."""

    jobs: Sequence[str]
    policies: Sequence[str]
    workers: Sequence[int]
    few: int  # The workers that the most are compared with.
    gigabits: Sequence[float]
    latencies_us: Sequence[float]

    def usual(self) -> Iterator[Case]:
        for job, policy in product(self.jobs, self.policies):
            yield Case(job, policy, max(self.workers), self.gigabits[0], self.latencies_us[0])

    def cases(self) -> list[Case]:
        cases = []
        for usual in self.usual():
            cases += [replace(usual, workers=each) for each in self.workers]
            cases += [replace(usual, gigabits=each) for each in self.gigabits]
            for workers, latency in product((self.few, usual.workers), self.latencies_us):
                cases.append(replace(usual, workers=workers, latency_us=latency))
        return sorted(dict.fromkeys(cases), key=lambda case: case.workers)

    def run(self, worker: Path, record: Path) -> dict[Case, float]:
        """Returns each case's efficiency. Those in `record` are not simulated again."""
        with record.open("a+") as lines:
            lines.seek(0)
            seconds = {Case(**line["case"]): line["seconds"] for line in map(json.loads, lines)}
            for case in (case for case in self.cases() if case not in seconds):
                seconds[case], sent = simulate(worker, case)
                line = {"case": asdict(case), "seconds": seconds[case], "bytes_sent": sent}
                print(json.dumps(line), file=lines, flush=True)
                report.progress(f"{case}: {seconds[case]:.3f} s")
        return {case: JOBS[case.job].seconds_alone / seconds[case] for case in self.cases()}

    def as_markdown(self, efficiency: dict[Case, float]) -> str:
        most, slow = max(self.workers), max(self.latencies_us)
        heads = [f"{self.few} workers", f"{most:,} workers"]
        heads += [f"At {each:g} Gb/s" for each in self.gigabits[1:]]
        heads += [f"At {each:g} µs" for each in self.latencies_us[1:]]
        rows = [
            ["Job", "Policy", *heads, f"Slowdown at {slow:g} µs, {self.few} and {most:,}", "Ratio"]
        ]
        rows.append(["---"] * len(rows[0]))
        for usual in self.usual():
            sizes = [replace(usual, workers=self.few), usual]
            cases = sizes + [replace(usual, gigabits=each) for each in self.gigabits[1:]]
            cases += [replace(usual, latency_us=each) for each in self.latencies_us[1:]]
            few, many = (
                efficiency[case] / efficiency[replace(case, latency_us=slow)] for case in sizes
            )
            rows.append(
                [f"`{usual.job}`", usual.policy, *(f"{efficiency[case]:.0%}" for case in cases)]
                + [f"{few:.3f} and {many:.3f}", f"{many / few:.2f}"]
            )
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def plot(self, efficiency: dict[Case, float], path: Path) -> None:
        from matplotlib import rcParams
        from matplotlib.figure import Figure

        rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "warpmill"})
        figure = Figure(figsize=(11, 3.6), layout="constrained")
        most = f"{max(self.workers):,} workers"
        panels = (
            ("workers", self.workers, "Workers"),
            ("latency_us", self.latencies_us, f"Latency in µs, {most}"),
            ("gigabits", self.gigabits, f"Link in Gb/s, {most}"),
        )
        all_axes = figure.subplots(1, len(panels), sharey=True)
        for axes, (name, values, label) in zip(all_axes, panels, strict=True):
            steps = sorted(values)
            for usual in self.usual():
                axes.semilogx(
                    steps,
                    [100 * efficiency[Case(**{**asdict(usual), name: each})] for each in steps],
                    f"C{self.jobs.index(usual.job)}o",
                    linestyle=("-", "--", ":")[self.policies.index(usual.policy) % 3],
                    label=f"{usual.job}, {usual.policy}",
                )
            axes.set(xlabel=label, ylim=(0, 102), xticks=steps)
            axes.set_xticklabels(f"{each:g}" for each in steps)
            axes.minorticks_off()
        all_axes[0].set_ylabel("Simulated weak-scaling efficiency in %")
        all_axes[0].legend()
        figure.savefig(path, metadata={"Date": None})
