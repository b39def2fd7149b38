"""Long records and groups, each of which takes its own route. The results never show which."""

import gzip
import random

import pytest
from library import JOBS, Failure
from reference import assert_same, lines, records, tuning
from shapes import SHAPES, check_shape

ECHO = JOBS / "long" / "calls.c"
COUNTING, IN_TURN, GOVERNOR = 1, 2, 3
LONG = 2000
every_route = pytest.mark.parametrize("routes", [COUNTING, IN_TURN, GOVERNOR])


def documents(seed, count, starts=(b"",)):
    """Lengths with a long tail: most under 100 bytes, and some many times LONG."""
    chance = random.Random(seed)
    words = [b"w%d" % n for n in range(50)] + [b"a-word-too-long-for-a-slot"]
    sizes = (min(int(chance.lognormvariate(2.5, 2)), 4000) + 1 for _ in range(count))
    return [chance.choice(starts) + b" ".join(chance.choices(words, k=size)) for size in sizes]


def routed(routes, **more):
    return {"split_size": "40K", "defines": tuning(long=LONG, routes=routes, **more)}


def echoed(text):
    return lines(b"%d %s" % found for found in records(text) if not found[1].startswith(b"bad"))


@every_route
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape(run, shape, routes):
    check_shape(run, shape, lines(documents(1, 400, [b""] * 9 + [b"log"])), **routed(routes))


@pytest.mark.parametrize("routes", [COUNTING, IN_TURN])
@pytest.mark.parametrize("shape", ["map-only", "reduce", "own-combine"])
def test_logs_that_fill_up(run, shape, routes):
    check_shape(run, shape, lines(documents(2, 300)), **routed(routes, room="24K"))


def test_a_long_record_leaves_the_rest_of_its_split_on_the_gpu(run, backend):
    rows = [b"short"] * 500 + [b"x" * 3 * LONG] + [b"short"] * 500
    result = run(ECHO, lines(rows), defines=tuning(long=LONG, routes=COUNTING))
    assert result.text == echoed(lines(rows))
    assert result.routed == (1, 0)


def test_a_split_of_little_but_long_records_goes_to_the_host_whole(run):
    rows = [b"short", b"x" * 100_000] * 20
    result = run(ECHO, lines(rows), split_size="4M", defines=tuning(long=LONG, routes=COUNTING))
    assert_same(result.text, echoed(lines(rows)))
    assert result.routed == (0, 1)


@pytest.mark.parametrize("scratch", [1, 40])
@pytest.mark.parametrize("packed", [False, True])
def test_documents_at_their_real_sizes(run, packed, scratch):
    chance = random.Random(3)
    sizes = [int(chance.lognormvariate(6, 2)) % 300_000 for _ in range(1500)] + [1_500_000]
    chance.shuffle(sizes)
    text = lines(chance.randbytes(size // 2).hex().encode() for size in sizes)
    result = run(ECHO, gzip.compress(text, 1) if packed else text, defines={"scratch": scratch})
    assert_same(result.text, echoed(text))
    assert result.counters["Calls"] == len(sizes)


@every_route
def test_skipped_records_leave_no_trace(run, routes):
    rows = documents(4, 200, [b""] * 12 + [b"bad", b"log"]) + [b"bad" * LONG, b"log" * LONG]
    bad = sum(row.startswith(b"bad") for row in rows)
    result = run(ECHO, lines(rows), skip_bad=bad, **routed(routes))
    assert_same(result.text, echoed(lines(rows)))
    assert (result.counters["Bad records"], result.counters["Calls"]) == (bad, len(rows) - bad)
    logged = [b"at %d" % at for at, row in records(lines(rows)) if row.startswith(b"log")]
    assert sorted(line for line in result.log if line.startswith(b"at ")) == sorted(logged)


@pytest.mark.parametrize("routes", [COUNTING, IN_TURN])
@pytest.mark.parametrize("first, second", [(1, LONG), (LONG, 1), (LONG, 2 * LONG), (200, LONG)])
def test_the_first_failure_is_reported(run, routes, first, second):
    before = lines(documents(5, 20))
    text = before + lines([b"fatal" * first, b"fine" * LONG, b"fatal" * second])
    with pytest.raises(Failure, match=rf"\(line 21\): fatal at {len(before)}$"):
        run(ECHO, text, defines=tuning(long=LONG, routes=routes))


@every_route
@pytest.mark.parametrize("shape", ["reduce", "secondary-sort", "combine-and-reduce"])
def test_groups_of_zipfs_sizes(run, shape, routes):
    chance = random.Random(6)
    keys = [b"https://example.org/a/long/start/that/all/share/%d" % n for n in range(300)]
    keys[3] = b"log" + keys[3]
    text = lines(chance.choices(keys, [1 / (n + 1) for n in range(300)], k=6000))
    check_shape(run, shape, text, **routed(routes))
