"""What is measured, and the targets."""

import shlex
import sys
from functools import partial
from pathlib import Path

from harness import corpus, peer
from harness.row import (
    CENTRE_TOLERANCE,
    DISTINCT_KEY_BYTES,
    GB,
    GPU_ONLY,
    IPV4_PATTERN,
    RANK_TOLERANCE,
    SUM_TOLERANCE,
    TABLE_ROW_BYTES,
    TERA_ROW_BYTES,
    TERAGEN,
    WEB_GZIP,
    WEB_PARQUET,
    WORDCOUNT_MEMORY_BYTES,
    WORDS_AGE,
    WORDS_ONE_GZIP,
    Baseline,
    Budgets,
    Row,
)

JOBS = Path(__file__).resolve().parents[1] / "jobs"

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
        peer_program=peer.cudf("lines.py", "wordcount"),
        memory_limit_bytes=WORDCOUNT_MEMORY_BYTES,
    )


def on_access_log(
    name: str,
    sql: peer.Query,
    target: float | None = None,
    job: str = "",
    program: peer.Program | None = None,
) -> Row:
    return application(
        name=name,
        job=job or name,
        dataset="access-log",
        size=10 * GB,
        description="Zipf over a million URLs, 10 million visitors",
        peer_sql=sql,
        peer_program=program,
        target_speedups={"cuda": target} if target else {},
    )


def group_by(
    form: str, description: str, sql: peer.Query, program: peer.Program | None = None
) -> Row:
    return application(
        name=f"group-by-{form}",
        job="group-by",
        dataset=f"sales-{form}",
        size=10 * GB,
        description=f"{description}, 10,000 keys",
        defines=("key=city", "value=amount"),
        peer_sql=sql,
        peer_program=program,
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


def read_s3(name: str, delay_ms: int) -> Row:
    return application(
        name=name,
        job="string-match",
        dataset="lines",
        size=10 * GB,
        description="100-byte lines from S3, of which few match",
        defines=("text=abc",),
        peer_sql=None,
        from_bucket=True,
        delay_ms=delay_ms,
        baseline=Baseline("local input", 10 * GB, Budgets()),
        target_speedups={"cuda": 0.85, "cpu": 0.85},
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


on_corpus = partial(application, dataset="web", size=10 * GB, peer_sql=None, with_cpu=True)
NEMO_SETTINGS = ("unit=character", "shingle=24", "hashes=260", "bands=20", "normalize=0")
corpus_chain = partial(
    on_corpus,
    job="quality-filter,dedup,dedup-near,redact,tokenize",
    dataset=WEB_GZIP,
    description="`web` as gzip, through all five jobs",
    defines=(f"stop_words={corpus.STOP_WORDS}",),
)


def python_words(name: str, job: str, size: int, speedup: float, is_compiled: bool = True) -> Row:
    in_c = Baseline("the C job", size, Budgets(), max_slowdown=2, job="wordcount")
    mapper = shlex.join([sys.executable, str(JOBS / "uncompiled.py")])
    return application(
        name=f"python-{name}",
        job=job,
        dataset="words",
        size=size,
        description="Zipf over 4 million words",
        peer_sql=None,
        streaming_peer=("-mapper", mapper, "-reducer", "aggregate"),
        baseline=in_c if is_compiled else None,
        target_speedups={"cuda": speedup},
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
        peer_program=peer.cudf("lines.py", "wordcount"),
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
        peer_program=peer.cudf("lines.py", "stations"),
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
        peer_program=peer.cudf("lines.py", "sort"),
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
        max_times_floor=3.75,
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
        max_times_floor=2.95,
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
        max_times_floor=2.25,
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
    on_access_log(
        "page-view-count",
        peer.page_view_count,
        target=8,
        program=peer.cudf("records.py", "page-view-count"),
    ),
    application(
        name="join",
        job="join",
        dataset="tables",
        size=10 * GB // TABLE_ROW_BYTES,
        description="customers, and as many orders",
        input_count=2,
        peer_sql=peer.join,
        peer_program=peer.cudf("records.py", "join"),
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
    # cuDF 26.10 misreads a quoted field in which a line starts with a doubled quote.
    group_by("csv", "quoted CSV", peer.group_by_csv),
    group_by("json", "JSON Lines", peer.group_by_json, peer.cudf("records.py", "group-by-json")),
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
        "words", sql=peer.document_words, program=peer.cudf("documents.py", "words"), times_floor=2
    ),
    on_documents("filter", times_floor=2),
    on_documents("emails", sql=peer.document_emails, times_floor=2),
    on_documents(
        "dedup",
        sql=peer.document_dedup,
        program=peer.cudf("documents.py", "dedup"),
        times_floor=2.5,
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
        peer_program=peer.cudf("lines.py", "sort"),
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
        peer_program=peer.cudf("records.py", "url-visits"),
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
        peer_program=peer.cudf("documents.py", "words"),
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
    on_corpus(
        name="corpus-quality",
        job="quality-filter",
        description="`web`, by all the rules",
        defines=(f"stop_words={corpus.STOP_WORDS}",),
        sampled_peer=peer.DATATROVE,
        target_speedups={"cuda": 100},
    ),
    on_corpus(
        name="corpus-dedup",
        job="dedup",
        description="`web`, with whole rows written",
        peer_sql=corpus.dedup,
        peer_program=peer.cudf("first_rows.py"),
        with_cpu=False,
        target_speedups={"cuda": 2},
    ),
    # Its target is 1.4 GB/s.
    on_corpus(
        name="corpus-dedup-near",
        job="dedup-near",
        description="`web`, with NeMo Curator's settings",
        defines=NEMO_SETTINGS,
    ),
    on_corpus(
        name="corpus-tokenize",
        job="tokenize",
        description="`web`, into GPT-2's tokens",
        sampled_peer=peer.TOKENIZERS,
        peer_program=peer.GIGATOKEN_TOKENS,
        target_speedups={"cuda": 30},
    ),
    corpus_chain(name="corpus-chain"),
    corpus_chain(
        name="corpus-chain-spill",
        budgets=Budgets(gpu_gigabytes=2, host_gigabytes=4),
        baseline=Baseline("no budget", 10 * GB, Budgets()),
    ),
    python_words("split", str(JOBS / "split.py"), 10 * GB, 150),
    python_words("findall", "words", 10 * GB, 150),
    python_words("uncompiled", str(JOBS / "uncompiled.py"), GB, 1, is_compiled=False),
    application(
        name="python-signals",
        job="signals",
        dataset="web",
        size=10 * GB,
        description="`web`, with whole rows written",
        peer_sql=None,
        peer_program=peer.plain_rows(JOBS.parents[1] / "examples" / "signals.py"),
        target_speedups={"cuda": 30, "cpu": 5},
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
        with_cpu=True,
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
    read_s3("read-s3", 0),
    read_s3("read-s3-30ms", 30),
)
