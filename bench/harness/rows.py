"""What is measured, and the targets."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from harness import peer

GB = 10**9
GIB = 2**30

BACKENDS = ("cuda", "cpu")
GPU_ONLY = ("cuda",)

TERAGEN = "teragen"  # The one data set that warpmill makes, and not `generate`.
TERA_ROW_BYTES = 100
DISTINCT_KEY_BYTES = 9  # Eight letters and a separator.

FLOOR_ALLOWANCE = 1.5  # Hosts differ, so a GPU row also holds within this factor of the floor.
WORDCOUNT_MEMORY_BYTES = 2 * GIB

COMPILE_ROW = "compile"
COMPILE_EXAMPLES = ("wordcount", "stations", "sort", "inverted-index", "sessions", "percentiles")
COMPILE_TARGET_SECONDS = 1.0
COMPILE_REPEATS = 3


@dataclass(frozen=True)
class Budgets:
    gpu_gigabytes: int | None = None
    host_gigabytes: int | None = None  # Binds the peers too.

    def options(self) -> list[str]:
        sizes = {"--gpu-memory": self.gpu_gigabytes, "--memory": self.host_gigabytes}
        return [word for option, size in sizes.items() if size for word in (option, f"{size}G")]


@dataclass(frozen=True)
class Baseline:
    """Another run of a row's job on the GPU, which the row may be only so much slower than."""

    name: str
    size: int
    budgets: Budgets
    max_slowdown: float


@dataclass(frozen=True)
class Row:
    name: str
    job: str
    dataset: str
    size: int  # In rows for stations and teragen, else in bytes.
    description: str
    peer_sql: peer.Query | None
    target_speedups: Mapping[str, float] = field(default_factory=dict)  # By back end.
    memory_limit_bytes: int | None = None
    backends: tuple[str, ...] = BACKENDS
    budgets: Budgets = Budgets()
    baseline: Baseline | None = None
    with_gnu_sort: bool = False  # As a second peer. The target is against the faster one.


def wordcount_shape(dataset: str, description: str, sql: peer.Query = peer.wordcount) -> Row:
    return Row(
        name=dataset,
        job="wordcount",
        dataset=dataset,
        size=GB,
        description=description,
        peer_sql=sql,
        memory_limit_bytes=WORDCOUNT_MEMORY_BYTES,
    )


ROWS = (
    Row(
        name="wordcount",
        job="wordcount",
        dataset="words",
        size=10 * GB,
        description="Zipf over 4 million words",
        peer_sql=peer.wordcount,
        target_speedups={"cuda": 20, "cpu": 1.5},
        memory_limit_bytes=WORDCOUNT_MEMORY_BYTES,
    ),
    Row(
        name="stations",
        job="stations",
        dataset="stations",
        size=10**9,
        description="413 keys",
        peer_sql=peer.stations,
        target_speedups={"cuda": 12, "cpu": 1},
    ),
    Row(
        name="sort",
        job="sort",
        dataset="lines",
        size=10 * GB,
        description="100-byte lines",
        peer_sql=peer.sort,
        target_speedups={"cuda": 8, "cpu": 1},
    ),
    wordcount_shape("one-key", "one key only"),
    wordcount_shape("10k-keys", "10,000 keys"),
    wordcount_shape("distinct-keys", "all keys distinct"),
    wordcount_shape("long-line", "a tenth of it in one line", peer.wordcount_long_lines),
    Row(
        name="sort-spill-host",
        job="sort",
        dataset="lines",
        size=10 * GB,
        description="100-byte lines",
        peer_sql=peer.sort,
        backends=GPU_ONLY,
        budgets=Budgets(gpu_gigabytes=1),
        baseline=Baseline("no budget", 10 * GB, Budgets(), max_slowdown=1.6),
    ),
    Row(
        name="wordcount-spill",
        job="wordcount",
        dataset="distinct-keys",
        size=500_000_000 * DISTINCT_KEY_BYTES,
        description="all keys distinct",
        peer_sql=peer.wordcount,
        target_speedups={"cuda": 5},
        backends=GPU_ONLY,
        budgets=Budgets(gpu_gigabytes=2),
    ),
    Row(
        name="sort-spill-disk",
        job="sort",
        dataset="lines",
        size=10 * GB,
        description="100-byte lines",
        peer_sql=peer.sort,
        target_speedups={"cuda": 4},
        backends=GPU_ONLY,
        budgets=Budgets(gpu_gigabytes=1, host_gigabytes=2),
        with_gnu_sort=True,
    ),
    Row(
        name="terasort",
        job="terasort",
        dataset=TERAGEN,
        size=20 * GB // TERA_ROW_BYTES,
        description="100-byte rows",
        peer_sql=None,
        backends=GPU_ONLY,
        budgets=Budgets(gpu_gigabytes=1),
        baseline=Baseline(
            "a tenth of the rows",
            2 * GB // TERA_ROW_BYTES,
            Budgets(gpu_gigabytes=1),
            max_slowdown=11,
        ),
    ),
)
