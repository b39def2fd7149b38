"""What a run of the benchmarks found, and whether that meets the targets."""

from dataclasses import dataclass, field

from harness.peer import CUDF, CURL, DATATROVE, DECODE, DECOMPRESS, RAPIDGZIP, TOKENIZERS
from harness.process import Timing
from harness.row import COMPILE_TARGET_SECONDS, ROUND_TARGET_SECONDS, Baseline

FLOOR = "floor"
CUDA_START = "CUDA's start and exit"
SAMPLED = (DATATROVE, TOKENIZERS)  # Beside one of these, the CPU back end is only for its output.
WITHOUT_OUTPUT = (FLOOR, CUDA_START, DECOMPRESS, DECODE, RAPIDGZIP, CURL, *SAMPLED)


@dataclass
class RowResult:
    """A contender is a back end, a peer, the baseline, FLOOR or CUDA_START.

    One with neither timing nor error was skipped.
    """

    name: str
    description: str
    backends: list[str]
    target_speedups: dict[str, float]
    memory_limit_bytes: int | None
    baseline: Baseline | None
    rounds: int | None
    tolerance: float | None
    max_times_floor: float | None
    peers: list[str]  # All that the target is against, whether they ran or not.
    input_bytes: dict[str, int] = field(default_factory=dict)  # By contender.
    timings: dict[str, Timing] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    reference: str = ""  # The contender whose output the others had to match, or the validator.

    def rivals(self, backend: str) -> list[str]:
        """A machine that runs the CPU back end has no GPU for cuDF."""
        return [name for name in self.peers if backend == "cuda" or name != CUDF]

    def fastest_peer(self, backend: str) -> str | None:
        rivals = self.rivals(backend)
        rivals = [name for name in rivals if name in SAMPLED] or rivals
        timed = (name for name in rivals if name in self.timings)
        return min(timed, key=lambda name: self.timings[name].median, default=None)

    def speedup(self, backend: str) -> float | None:
        seconds, fastest = self.timings[backend].median, self.fastest_peer(backend)
        if backend == "cuda" and CUDA_START in self.timings:
            seconds -= self.timings[CUDA_START].median
        if fastest is None or seconds <= 0:
            return None
        return self.timings[fastest].median / seconds

    @property
    def own_and_baseline_seconds(self) -> tuple[float, float] | None:
        if not self.baseline or not {*self.backends, self.baseline.name} <= self.timings.keys():
            return None
        return self.timings[self.backends[0]].median, self.timings[self.baseline.name].median

    @property
    def round_seconds(self) -> float | None:
        times = self.own_and_baseline_seconds
        if not (times and self.rounds and self.baseline and self.baseline.rounds):
            return None
        return (times[0] - times[1]) / (self.rounds - self.baseline.rounds)

    @property
    def round_holds(self) -> bool | None:
        if self.round_seconds is None or "cuda" not in self.backends:
            return None
        return self.round_seconds < ROUND_TARGET_SECONDS

    @property
    def slowdown(self) -> float | None:
        times = self.own_and_baseline_seconds
        return times[0] / times[1] if times else None

    @property
    def slowdown_holds(self) -> bool | None:
        if self.baseline is None or self.baseline.max_slowdown is None or self.slowdown is None:
            return None
        return self.slowdown <= self.baseline.max_slowdown

    def times_floor(self, backend: str) -> float | None:
        if backend != "cuda" or FLOOR not in self.timings:
            return None
        return self.timings[backend].median / self.timings[FLOOR].median

    def speed_holds(self, backend: str) -> bool | None:
        """None if the row has no target, or if telling needs a peer that did not run."""
        speedup, times_floor = self.speedup(backend), self.times_floor(backend)
        verdicts: list[bool | None] = []
        if self.max_times_floor and backend == "cuda":
            verdicts.append(None if times_floor is None else times_floor <= self.max_times_floor)
        if backend in self.target_speedups:
            is_slow = speedup is not None and speedup < self.target_speedups[backend]
            has_all = speedup is not None and self.timings.keys() >= set(self.rivals(backend))
            verdicts.append(False if is_slow else has_all or None)
        return False if False in verdicts else (bool(verdicts) and all(verdicts)) or None

    def memory_holds(self, backend: str) -> bool | None:
        if self.memory_limit_bytes is None:
            return None
        return self.timings[backend].peak_rss_bytes < self.memory_limit_bytes


@dataclass
class CompileResult:
    """With neither timings nor an error, it was skipped."""

    example: str
    backend: str
    cold: Timing = field(default_factory=lambda: Timing([]))
    warm: Timing = field(default_factory=lambda: Timing([]))
    error: str = ""

    @property
    def added_seconds(self) -> float:
        return self.cold.median - self.warm.median

    @property
    def holds(self) -> bool:
        return self.added_seconds <= COMPILE_TARGET_SECONDS


@dataclass
class Results:
    machine: dict[str, str]
    backends: list[str]
    scale: float
    with_peer: bool
    skipped: dict[str, str]  # From a back end, a peer or FLOOR, to the reason.
    rows: list[RowResult] = field(default_factory=list)
    compiles: list[CompileResult] = field(default_factory=list)

    @property
    def errors(self) -> list[str]:
        return [
            *(f"{row.name}, {who}: {why}" for row in self.rows for who, why in row.errors.items()),
            *(f"compile {c.example}, {c.backend}: {c.error}" for c in self.compiles if c.error),
        ]
