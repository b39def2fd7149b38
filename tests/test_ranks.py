"""The list of cases, through every shape of job, on ranks that are threads."""

import gzip
import itertools

import pytest
from library import AS_PAIRS, JOBS, Failure
from ranks import Ranks
from reference import tuning
from shapes import SHAPES, check_shape
from test_cases import CASES, reducers_for, text_of
from test_codecs import prose

TEAMS = [(1, "direct"), (2, "direct"), (3, "two-level"), (5, "direct"), (8, "two-level")]


@pytest.fixture(scope="module", params=TEAMS, ids="{0[0]}-{0[1]}".format)
def engine(request, backend):
    count, way = request.param
    opened = Ranks(count, backend=backend, threads=2, exchange=way)
    yield opened
    opened.close()


@pytest.mark.parametrize("shape", SHAPES)
def test_cases(run, engine, shape):
    # Each team takes every fifth case, from a place that moves with the shape.
    first = [count for count, _ in TEAMS].index(len(engine.engines)) + list(SHAPES).index(shape)
    for case in itertools.islice(CASES, first % len(TEAMS), None, len(TEAMS)):
        text = text_of(case)
        check_shape(run, shape, text, split_size=max(len(text) // 20, 64), **reducers_for(shape))


@pytest.mark.parametrize("shape", ["reduce", "sorted"])
def test_one_rank_receives_everything_through_little_room(run, shape):
    defines = tuning(exchange="64K", tier=2)
    check_shape(run, shape, text_of("one-key"), split_size="8K", defines=defines)


@pytest.mark.parametrize("tier", [0, 3])
@pytest.mark.parametrize("shape", ["reduce", "sorted"])
def test_straight_parcels_land_on_every_tier(run, shape, tier):
    defines = tuning(exchange="64K", tier=tier)
    check_shape(run, shape, text_of("10000-keys"), split_size="8K", defines=defines)


def test_a_dataset_feeds_the_next_job(run):
    text = text_of("10000-keys")
    kept = run("sort", text, split_size="8K", collect=AS_PAIRS)
    assert run("sort", kept.data).text == b"".join(sorted(text.splitlines(keepends=True)))


def test_an_empty_compressed_part_is_counted_by_all(run):
    result = run("sort", b"", compress="gzip")
    assert gzip.decompress(result.text) == b""
    assert result.counters["Bytes Written"] == len(result.text)


def test_all_fail_together_and_go_on_to_the_next_job(run):
    job, text = JOBS / "mistakes" / "misbehave.c", b"fine\n" * 5000
    for stage in b"map", b"reduce":
        with pytest.raises(Failure, match="cannot make sense of fail"):
            run(job, text + stage + b" fail\n" + text, split_size="1K")
    assert run(job, text, split_size="1K").text == b"fine\t5000\n"


@pytest.mark.parametrize("job", ["sort", "wordcount", JOBS / "long" / "calls.c"])
def test_one_rank_decodes_a_long_compressed_file(run, engine, job):
    long, short = (prose(seed, size) for seed, size in [(1, 1_200_000), (2, 9000)])
    texts = [short, long, long + short, short]
    stored = [short, gzip.compress(long), gzip.compress(long + short), gzip.compress(short)]
    result = run(job, *stored, split_size="8K", defines=tuning(round="64K"))
    assert result.text == run(job, *texts).text
    assert result.counters["Bytes Read"] == sum(map(len, stored))
    # The other ranks stop after a round, and so may one that has taken a sample.
    others = 4 * len(engine.engines) * 128_000
    assert result.counters["Bytes inflated on the device"] < 2 * len(long) + len(short) + others


IN_ORDER = """#include <warpmill/job.h>
WM_PAIRS(wm_bytes, wm_bytes);
static void split(wm_task *task, wm_bytes line) { wm_emit(task, wm_slice(line, 0, 1), line); }
static void print(wm_task *task, wm_bytes key, wm_values *lines) {
    for (wm_bytes line; wm_next_value(lines, &line);)
        wm_printf(task, "%s\\n", line);
}
WM_JOB(.map = split, .reduce = print);
"""


def test_values_from_long_compressed_files_come_in_input_order(run, tmp_path):
    (tmp_path / "job.c").write_text(IN_ORDER)
    texts = [prose(seed, size) for seed, size in enumerate([600_000, 9000, 700_000, 500_000])]
    stored = [gzip.compress(texts[0]), texts[1], *map(gzip.compress, texts[2:])]
    lines = [line for text in texts for line in text.splitlines()]
    result = run(tmp_path / "job.c", *stored, split_size="8K", defines=tuning(round="64K"))
    assert result.text.splitlines() == sorted(lines, key=lambda line: line[:1])
