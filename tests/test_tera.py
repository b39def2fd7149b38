"""The Tera suite, and with it jobs that make their own input or read records of a fixed size."""

import gzip
import os
import random
import threading
import zlib

import pytest
from library import Failure
from reference import BOM, assert_same

FACTOR, ADDEND = 0x2360ED051FC65DA44385DF649FCCF645, 0x4A696D47726179524950202020202001


def generated(count):
    rows, state = [], 0
    for number in range(count):
        state = (FACTOR * state + ADDEND) % 2**128
        key = state.to_bytes(16, "big")[:10]
        filler = bytes(digit for digit in b"%012X" % (state % 16**12) for _ in range(4))
        rows.append(b"%s\0\x11%032X\x88\x99\xaa\xbb%s\xcc\xdd\xee\xff" % (key, number, filler))
    return rows


def checksum_line(rows):
    return b"checksum\t%x\n" % sum(map(zlib.crc32, rows))


ROWS = generated(1000)
UNSORTED, SORTED = b"".join(ROWS), b"".join(sorted(ROWS))


@pytest.mark.parametrize(
    ("rows", "checksum"), [(1, 0x97503E23), (1000, 0x1F9FFE645EC), (1_000_000, 0x7A27E2D0D55DE)]
)
def test_teragen_gives_hadoops_checksums(run, rows, checksum):
    result = run("teragen", defines={"rows": rows})
    text = result.text
    assert len(text) == 100 * rows
    assert sum(zlib.crc32(text[at : at + 100]) for at in range(0, len(text), 100)) == checksum
    assert result.counters["CHECKSUM"] == checksum
    assert all(name.startswith("part-m-") for name in result.parts)


@pytest.mark.parametrize(("rows", "split_size"), [("1000", "1M"), ("1k", 7777), ("1K", "33K")])
def test_teragen_writes_hadoops_rows(run, rows, split_size):
    assert_same(run("teragen", defines={"rows": rows}, split_size=split_size).text, UNSORTED)


@pytest.mark.parametrize("rows", ["1m", "5b", "1t"])
def test_teragen_with_a_limit(run, rows):
    assert run("teragen", defines={"rows": rows}, limit=3).text == UNSORTED[:300]


def test_teragen_with_no_rows(run):
    assert run("teragen", defines={"rows": 0}).parts == {"part-m-00000": b""}


@pytest.mark.parametrize("rows", ["", "k", "-1", " 1", "1.5k", "1g", "1kk", "9" * 30, "9999999t"])
def test_teragen_refuses_a_bad_count(run, rows):
    with pytest.raises(Failure, match="EARGUMENT: -D rows takes a whole number"):
        run("teragen", defines={"rows": rows})


def test_teragen_needs_a_count_and_no_input(run):
    with pytest.raises(Failure, match="EARGUMENT: .*-D rows=N"):
        run("teragen")
    with pytest.raises(Failure, match="EARGUMENT: .*makes its own input"):
        run("teragen", UNSORTED, defines={"rows": 1})


@pytest.mark.parametrize("split_size", [1, 99, 100, 101, 250, 1001, "1M"])
def test_terasort_at_any_split_size(run, split_size):
    files = UNSORTED[:100], b"", UNSORTED[100:1100], UNSORTED[1100:3000]
    result = run("terasort", *files, split_size=split_size)
    assert_same(result.text, b"".join(sorted(ROWS[:30])))
    assert result.counters["Map input records"] == 30


def test_terasort_takes_any_bytes(run):
    chance = random.Random(1)
    rows = [bytes(chance.choices(b"\0\n\r\xff", k=100)) for _ in range(500)] * 2
    assert_same(run("terasort", b"".join(rows), split_size=7777).text, b"".join(sorted(rows)))


@pytest.fixture
def piped(tmp_path):
    """piped(text) is a named pipe that gives the text in pieces which are not whole rows."""
    path = tmp_path / "pipe"

    def write(text):
        with open(path, "wb", buffering=0) as pipe:
            for at in range(0, len(text), 777):
                pipe.write(text[at : at + 777])

    def start(text):
        os.mkfifo(path)
        threading.Thread(target=write, args=[text], daemon=True).start()
        return path

    return start


@pytest.mark.parametrize("split_size", [7777, "1M"])
def test_terasort_from_a_pipe(run, piped, split_size):
    assert_same(run("terasort", piped(UNSORTED), split_size=split_size).text, SORTED)


def test_rows_are_never_decoded(run):
    starts = BOM, b"\xff\xfe", b"\xfe\xff", gzip.compress(b"a", mtime=0), b"\x28\xb5\x2f\xfd"
    rows = [start.ljust(100, b".") for start in starts] + [b"a\0" * 50]
    result = run("terasort", *rows)
    assert (result.text, result.log) == (b"".join(sorted(rows)), [])


@pytest.mark.parametrize("size", [1, 99, 101, 1050])
@pytest.mark.parametrize("split_size", [30, 300, "1M"])
def test_a_partial_row_is_an_error(run, size, split_size):
    with pytest.raises(Failure, match=f"EINPUT: .*in-0 ends {size % 100} bytes into a record"):
        run("terasort", UNSORTED[:size], UNSORTED[: -size % 100], split_size=split_size)


def test_a_partial_row_in_a_pipe_is_an_error(run, piped):
    with pytest.raises(Failure, match="EINPUT: .*pipe ends 50 bytes into a record"):
        run("terasort", piped(UNSORTED[:1050]))


@pytest.mark.parametrize("limit", [0, 1, 7, 15, 5000])
def test_terasort_with_a_limit(run, limit):
    result = run("terasort", UNSORTED[:1000], UNSORTED[1000:], limit=limit, split_size=7777)
    assert_same(result.text, b"".join(sorted(ROWS[:limit])))


def test_a_limit_stops_short_of_a_partial_row(run):
    assert run("terasort", UNSORTED[:1050], limit=3).text == b"".join(sorted(ROWS[:3]))


def test_teravalidate_accepts_sorted_rows(run):
    result = run("teravalidate", SORTED[:30_000], SORTED[30_000:], split_size=7777)
    assert result.text == b"checksum\t1f9ffe645ec\n"


def test_teravalidate_allows_equal_keys(run):
    rows = [b"k" * 10 + letter * 90 for letter in (b"z", b"a")]
    assert run("teravalidate", b"".join(rows)).text == checksum_line(rows)


def test_teravalidate_reports_disorder(run):
    misplaced = [n for n in range(1, len(ROWS)) if ROWS[n][:10] < ROWS[n - 1][:10]]
    error = b"error\t%d rows sort before the row above them; the first is row %d\n"
    checksum = checksum_line(ROWS)
    assert run("teravalidate", UNSORTED).text == error % (len(misplaced), misplaced[0]) + checksum
    swapped = run("teravalidate", SORTED[30_000:], SORTED[:30_000])
    assert swapped.text == error % (1, 700) + checksum
