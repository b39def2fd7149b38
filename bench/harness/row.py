"""What a row of the benchmarks may ask for, and what all rows share."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from harness import peer

GB = 10**9
GIB = 2**30

BACKENDS = ("cuda", "cpu")
GPU_ONLY = ("cuda",)

TERAGEN = "teragen"  # The one data set that warpmill makes, and not `generate`.
WORDS_AGE = "words-age"  # `words`, joined and encrypted by the age command.
WORDS_ONE_GZIP = "words-one-gzip"  # `words`, joined and compressed by pigz into one member.
WEB_PARQUET = "web-parquet"  # `web`, converted by pyarrow.
WEB_GZIP = "web-gzip"  # `web`, with each part compressed by pigz.
TERA_ROW_BYTES = 100
DISTINCT_KEY_BYTES = 9  # Eight letters and a separator.
TABLE_ROW_BYTES = 100
BINARY_DATASETS = (TERAGEN, "points")
# A file of these cannot be cut at just any line end.
UNCUT_DATASETS = (
    "sales-csv",
    "words-gzip",
    "words-zstd",
    WORDS_AGE,
    WEB_PARQUET,
    WEB_GZIP,
    WORDS_ONE_GZIP,
)
IPV4_PATTERN = r"\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}"

WORDCOUNT_MEMORY_BYTES = 2 * GIB

ROUND_TARGET_SECONDS = 0.001
RANK_TOLERANCE = 1e-6
SUM_TOLERANCE = 1e-9
# Rounding gives a point near a border to another centre, and later rounds magnify that.
CENTRE_TOLERANCE = 1e-3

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
    """Another run of a row's job, or of a like one, on its first back end.

    The row may be only so many times slower, or else so much slower for each further round.
    """

    name: str
    size: int
    budgets: Budgets
    max_slowdown: float | None = None
    rounds: int | None = None
    job: str | None = None


@dataclass(frozen=True)
class Row:
    name: str
    job: str
    dataset: str
    size: int  # In rows for teragen, else in the unit that `generate` lists.
    description: str
    peer_sql: peer.Query | None
    streaming_peer: tuple[str, ...] = ()  # The flags of a Streaming job with the same output.
    target_speedups: Mapping[str, float] = field(default_factory=dict)  # By back end.
    memory_limit_bytes: int | None = None
    backends: tuple[str, ...] = BACKENDS
    budgets: Budgets = Budgets()
    baseline: Baseline | None = None
    with_gnu_sort: bool = False  # As a second peer. The target is against the faster one.
    peer_program: peer.Program | None = None  # Likewise.
    with_decompressor: bool = False  # Likewise, and CUDA's start and exit do not count.
    with_rapidgzip: bool = False  # Likewise. It only decompresses.
    with_hadoop: bool = False  # Likewise. Both have a reducer for each core.
    with_cpu: bool = False  # The CPU back end is a peer.
    sampled_peer: str | None = None  # It is timed on a sample.
    decoded_column: str | None = None  # Decoding it alone is a peer.
    format: str | None = None  # The job's --format. Its baseline writes text.
    delay_ms: int = 0  # Added to each request to the bucket.
    from_bucket: bool = False  # The job reads S3, its baseline the disk, and curl is a peer.
    traced: bool = False  # The job writes a trace, and its baseline does not.
    synced: bool = False  # The job syncs, as by default. All else has --no-sync, like the peers.
    streaming: tuple[str, ...] = ()  # Flags of `warpmill streaming`, in place of the job.
    pattern: str | None = None  # The job's -D pattern, which makes ripgrep a peer.
    input_count: int = 1  # The data set's parts are dealt in turn to the job's inputs.
    defines: tuple[str, ...] = ()
    rounds: int | None = None
    tolerance: float | None = None  # Relative, for outputs of floats. Others match byte for byte.
    max_times_floor: float | None = None  # A target for the GPU.
    first_backend_only: bool = False

    def settings(self, rounds: int | None) -> list[str]:
        optional = {"rounds": rounds, "pattern": self.pattern}
        return [*self.defines, *(f"{name}={value}" for name, value in optional.items() if value)]

    @property
    def needs_pyarrow(self) -> bool:
        return self.dataset == WEB_PARQUET or bool(self.format)

    @property
    def needs_tokenizer(self) -> bool:
        return self.job.endswith("tokenize")

    @property
    def needs_duckdb(self) -> bool:
        return bool(self.peer_sql or self.pattern)
