"""What is measured, and the targets."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from harness import peer

GB = 10**9
GIB = 2**30

FLOOR_ALLOWANCE = 1.5  # Hosts differ, so a GPU row also holds within this factor of the floor.
WORDCOUNT_MEMORY_BYTES = 2 * GIB

COMPILE_ROW = "compile"
COMPILE_EXAMPLES = ("wordcount", "stations", "sort", "inverted-index", "sessions", "percentiles")
COMPILE_TARGET_SECONDS = 1.0
COMPILE_REPEATS = 3


@dataclass(frozen=True)
class Row:
    name: str
    job: str
    dataset: str
    size: int  # As `generate` counts it: rows for stations, else bytes.
    description: str
    peer_sql: peer.Query
    target_speedups: Mapping[str, float] = field(default_factory=dict)  # By back end.
    memory_limit_bytes: int | None = None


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
)
