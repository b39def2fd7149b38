"""What is measured, and the targets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness import peer

JOBS = Path(__file__).resolve().parents[1] / "jobs"

GB = 10**9
GIB = 2**30

BACKENDS = ("cuda", "cpu")
GPU_ONLY = ("cuda",)

TERAGEN = "teragen"  # The one data set that warpmill makes, and not `generate`.
WORDS_AGE = "words-age"  # `words`, joined and encrypted by the age command.
WORDS_ONE_GZIP = "words-one-gzip"  # `words`, joined and compressed by pigz into one member.
WEB_PARQUET = "web-parquet"  # `web`, converted by pyarrow.
TERA_ROW_BYTES = 100
DISTINCT_KEY_BYTES = 9  # Eight letters and a separator.
TABLE_ROW_BYTES = 100
BINARY_DATASETS = (TERAGEN, "points")
# A file of these cannot be cut at just any line end.
UNCUT_DATASETS = ("sales-csv", "words-gzip", "words-zstd", WORDS_AGE, WEB_PARQUET, WORDS_ONE_GZIP)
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
    """Another run of a row's job on its first back end.

    The row may be only so many times slower, or else so much slower for each further round.
    """

    name: str
    size: int
    budgets: Budgets
    max_slowdown: float | None = None
    rounds: int | None = None


@dataclass(frozen=True)
class Row:
    name: str
    job: str
    dataset: str
    size: int  # In rows for teragen, else in the unit that `generate` lists.
    description: str
    peer_sql: peer.Query | None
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
    decoded_column: str | None = None  # Decoding it alone is a peer.
    format: str | None = None  # The job's --format. Its baseline writes text.
    from_bucket: bool = False  # The job reads S3, its baseline the disk, and curl is a peer.
    traced: bool = False  # The job writes a trace, and its baseline does not.
    synced: bool = False  # The job syncs, as by default. All else has --no-sync, like the peers.
    streaming: tuple[str, ...] = ()  # Flags of `warpmill streaming`, in place of the job.
    pattern: str | None = None  # The job's -D pattern, which makes ripgrep a peer.
    input_count: int = 1  # The data set's parts are dealt in turn to the job's inputs.
    defines: tuple[str, ...] = ()
    rounds: int | None = None
    tolerance: float | None = None  # Relative, for outputs of floats. Others match byte for byte.
    max_times_floor: float | None = None  # The GPU's target, in place of a speed-up.
    first_backend_only: bool = False

    def settings(self, rounds: int | None) -> list[str]:
        optional = {"rounds": rounds, "pattern": self.pattern}
        return [*self.defines, *(f"{name}={value}" for name, value in optional.items() if value)]

    @property
    def needs_pyarrow(self) -> bool:
        return self.dataset == WEB_PARQUET or bool(self.format)

    @property
    def needs_duckdb(self) -> bool:
        return bool(self.peer_sql or self.pattern)


# These have a target on their first back end. Another runs only if it is alone.
application = partial(Row, first_backend_only=True)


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


def on_access_log(name: str, sql: peer.Query, target: float | None = None, job: str = "") -> Row:
    return application(
        name=name,
        job=job or name,
        dataset="access-log",
        size=10 * GB,
        description="Zipf over a million URLs, 10 million visitors",
        peer_sql=sql,
        target_speedups={"cuda": target} if target else {},
    )


def group_by(form: str, description: str, sql: peer.Query) -> Row:
    return application(
        name=f"group-by-{form}",
        job="group-by",
        dataset=f"sales-{form}",
        size=10 * GB,
        description=f"{description}, 10,000 keys",
        defines=("key=city", "value=amount"),
        peer_sql=sql,
        tolerance=SUM_TOLERANCE,
        target_speedups={"cuda": 6},
    )


def compressed_wordcount(codec: str) -> Row:
    return application(
        name=f"wordcount-{codec}",
        job="wordcount",
        dataset=f"words-{codec}",
        size=10 * GB,
        description=f"64 {codec} files of `wordcount`'s text",
        peer_sql=peer.wordcount,  # For its output: the decompressor has none.
        with_decompressor=True,
        target_speedups={"cuda": 0.85},
    )


def on_documents(
    job: str,
    dataset: str = "web",
    sql: peer.Query | None = None,
    program: peer.Program | None = None,
    times_floor: float | None = None,
    times_cpu: float | None = None,
    size: int = 10 * GB,
) -> Row:
    return application(
        name=f"{dataset}-{job}",
        job=str(JOBS / f"doc-{job}.c"),
        dataset=dataset,
        size=size,
        description=f"documents of up to {'1' if dataset == 'web' else '10'} MB, as JSON Lines",
        peer_sql=sql,
        peer_program=program,
        with_cpu=True,
        max_times_floor=times_floor,
        target_speedups={"cuda": times_cpu} if times_cpu else {},
    )


def pairs_as(form: str) -> Row:
    size = 100_000_000 * DISTINCT_KEY_BYTES
    return application(
        name=f"write-{form}",
        job="wordcount",
        dataset="distinct-keys",
        size=size,
        description=f"100 million pairs, `--format {form}`",
        format=form,
        peer_sql=None,
        baseline=Baseline("plain text", size, Budgets(), max_slowdown=1.3),
    )


ROWS = (
    Row(
        name="wordcount",
        job="wordcount",
        dataset="words",
        size=10 * GB,
        description="Zipf over 4 million words",
        peer_sql=peer.wordcount,
        target_speedups={"cpu": 2},
        max_times_floor=1.2,
        memory_limit_bytes=WORDCOUNT_MEMORY_BYTES,
    ),
    Row(
        name="stations",
        job="stations",
        dataset="stations",
        size=10**9,
        description="413 keys",
        peer_sql=peer.stations,
        target_speedups={"cpu": 2},
        max_times_floor=1.15,
    ),
    Row(
        name="sort",
        job="sort",
        dataset="lines",
        size=10 * GB,
        description="100-byte lines",
        peer_sql=peer.sort,
        target_speedups={"cpu": 2},
        max_times_floor=1.3,
    ),
    application(
        name="sort-synced",
        job="sort",
        dataset="lines",
        size=10 * GB,
        description="`sort` by default, which waits for the disk",
        peer_sql=None,
        synced=True,
        baseline=Baseline("--no-sync", 10 * GB, Budgets()),
    ),
    application(
        name="trace",
        job="wordcount",
        dataset="words",
        size=10 * GB,
        description="`wordcount` with `--trace`",
        peer_sql=None,
        traced=True,
        baseline=Baseline("no trace", 10 * GB, Budgets(), max_slowdown=1.02),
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
    application(
        name="round",
        job="pagerank",
        dataset="rmat",
        size=10_000,
        description="PageRank on a small graph, 1,020 rounds",
        rounds=1020,
        peer_sql=None,
        peer_program=peer.scipy_graph("pagerank"),
        tolerance=RANK_TOLERANCE,
        baseline=Baseline("20 rounds", 10_000, Budgets(), rounds=20),
    ),
    application(
        name="k-means",
        job="k-means",
        dataset="points",
        size=100_000_000,
        description="points of 8 floats, 64 centres, 20 rounds",
        defines=("floats=8", "k=64"),
        rounds=20,
        peer_sql=None,
        peer_program=peer.CUPY_K_MEANS,
        tolerance=CENTRE_TOLERANCE,
        target_speedups={"cuda": 1},
    ),
    application(
        name="pagerank",
        job="pagerank",
        dataset="rmat",
        size=250_000_000,
        description="R-MAT graph, 20 rounds",
        rounds=20,
        peer_sql=partial(peer.pagerank, rounds=20),
        peer_program=peer.scipy_graph("pagerank"),
        tolerance=RANK_TOLERANCE,
        target_speedups={"cuda": 10},
    ),
    application(
        name="components",
        job="components",
        dataset="rmat",
        size=250_000_000,
        description="R-MAT graph",
        peer_sql=peer.components,
        peer_program=peer.scipy_graph("components"),
        target_speedups={"cuda": 10},
    ),
    on_access_log("page-view-count", peer.page_view_count, target=8),
    application(
        name="join",
        job="join",
        dataset="tables",
        size=10 * GB // TABLE_ROW_BYTES,
        description="customers, and as many orders",
        input_count=2,
        peer_sql=peer.join,
        target_speedups={"cuda": 8},
    ),
    application(
        name="inverted-index",
        job="inverted-index",
        dataset="words",
        size=10 * GB,
        description="Zipf over 4 million words, in 16 files",
        peer_sql=peer.inverted_index,
        target_speedups={"cuda": 10},
    ),
    on_access_log("sessions", peer.sessions, target=10),
    application(
        name="near-duplicates",
        job="near-duplicates",
        dataset="documents",
        size=10 * GB,
        description="documents of 100 bytes to 10 MB",
        peer_sql=None,
        with_cpu=True,
        target_speedups={"cuda": 5},
    ),
    # These two show whether gains hold for other jobs, so nothing is to be tuned for them.
    on_access_log("percentiles", peer.percentiles),
    on_access_log("traffic", peer.traffic, job=str(JOBS / "traffic.c")),
    group_by("csv", "quoted CSV", peer.group_by_csv),
    group_by("json", "JSON Lines", peer.group_by_json),
    application(
        name="grep",
        job="grep",
        dataset="access-log",
        size=10 * GB,
        description="IPv4 addresses of 10 million visitors",
        pattern=IPV4_PATTERN,
        peer_sql=None,
        target_speedups={"cuda": 3},
    ),
    on_documents(
        "words", sql=peer.document_words, program=peer.cudf_documents("words"), times_floor=2
    ),
    on_documents("filter", times_floor=2),
    on_documents("emails", sql=peer.document_emails, times_floor=2),
    on_documents(
        "dedup", sql=peer.document_dedup, program=peer.cudf_documents("dedup"), times_floor=2.5
    ),
    on_documents("minhash", times_cpu=12),
    on_documents("gopher", times_cpu=5, size=2 * GB),
    *(on_documents(job, "mixed", times_cpu=3) for job in ("words", "filter", "minhash")),
    application(
        name="sort-urls",
        job="sort",
        dataset="urls",
        size=10 * GB,
        description="URLs that share their first 40 bytes",
        peer_sql=peer.sort,
        with_cpu=True,
        max_times_floor=1.5,
    ),
    application(
        name="url-visits",
        job=str(JOBS / "url-visits.c"),
        dataset="url-visits",
        size=10 * GB,
        description="Zipf over a million such URLs, with no combiner",
        peer_sql=peer.url_visits,
        with_cpu=True,
        max_times_floor=2,
    ),
    application(
        name="wide-sums",
        job=str(JOBS / "wide-sums.c"),
        dataset="wide-csv",
        size=10 * GB,
        description="12 of 100 columns",
        backends=("cpu",),
        peer_sql=peer.wide_sums,
        tolerance=SUM_TOLERANCE,
        target_speedups={"cpu": 1},
    ),
    application(
        name="parquet-words",
        job=str(JOBS / "doc-words.c"),
        dataset=WEB_PARQUET,
        size=10 * GB,
        description="`web` as Snappy Parquet",
        peer_sql=peer.document_words,
        decoded_column="text",
        target_speedups={"cuda": 0.77},  # 1.3 times the time of decoding.
    ),
    application(
        name="parquet-filter",
        job=str(JOBS / "doc-filter.c"),
        dataset=WEB_PARQUET,
        size=10 * GB,
        description="`web` from Parquet to Parquet",
        format="parquet",
        peer_sql=peer.document_filter,
        target_speedups={"cuda": 1},
    ),
    pairs_as("csv"),
    pairs_as("jsonl"),
    compressed_wordcount("zstd"),
    compressed_wordcount("gzip"),
    application(
        name="wordcount-one-gzip",
        job="wordcount",
        dataset=WORDS_ONE_GZIP,
        size=10 * GB,
        description="one gzip stream of `wordcount`'s text",
        peer_sql=peer.wordcount,  # For its output.
        with_rapidgzip=True,
        target_speedups={"cuda": 1},  # And 1.5 times the time of wordcount-gzip.
    ),
    application(
        name="wordcount-hadoop",
        job="wordcount",
        dataset="words",
        size=GB,
        description="Zipf over 4 million words",
        backends=("cpu",),
        peer_sql=None,
        with_hadoop=True,
        target_speedups={"cpu": 20},
    ),
    application(
        name="streaming-sort",
        job="",
        dataset="lines",
        size=10 * GB,
        description="100-byte lines through `cat` and 16 of `cat`",
        streaming=("-mapper", "cat", "-reducer", "cat", "-numReduceTasks", "16"),
        peer_sql=None,
        with_gnu_sort=True,
        target_speedups={"cuda": 8},
    ),
    application(
        name="wordcount-age",
        job="wordcount",
        dataset=WORDS_AGE,
        size=10 * GB,
        description="one age file of `wordcount`'s text",
        peer_sql=None,
        target_speedups={"cuda": 5},
    ),
    application(
        name="read-s3",
        job="string-match",
        dataset="lines",
        size=10 * GB,
        description="100-byte lines from S3, of which few match",
        defines=("text=abc",),
        peer_sql=None,
        from_bucket=True,
        baseline=Baseline("local input", 10 * GB, Budgets()),
        target_speedups={"cuda": 0.9, "cpu": 0.9},
    ),
)
