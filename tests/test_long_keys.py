"""Keys that differ only far from their start, against Python's sort."""

import random

import pytest
from reference import assert_same, lines, tuning, word_count
from shapes import check_shape


def keys_that_tie(seed, count):
    """Nested common starts of many lengths, with keys that end in, at and just after each."""
    chance = random.Random(seed)
    starts = [b"p" * chance.choice([0, 7, 8, 15, 16, 40])]
    for _ in range(12):
        more = bytes(chance.choices(b"\0a\xff", k=chance.choice([1, 8, 9, 16, 23, 300])))
        starts.append(chance.choice(starts) + more)
    ends = [bytes(chance.choices(b"\0\1a\xff", k=chance.randrange(20))) for _ in range(count // 8)]
    return [chance.choice(starts) + chance.choice([b"", *ends]) for _ in range(count)]


@pytest.mark.parametrize("seed", range(8))
def test_ties_are_sorted_by_all_their_bytes(run, seed):
    keys = keys_that_tie(seed, 5000)
    assert_same(run("sort", lines(keys), split_size="100K").text, lines(sorted(keys)))


@pytest.mark.parametrize("shape", ["reduce", "secondary-sort", "own-combine"])
@pytest.mark.parametrize("reducers", [None, 3])
def test_equal_keys_keep_their_values_in_order(run, shape, reducers):
    options = {"reducers": reducers} if reducers else {}
    check_shape(run, shape, lines(keys_that_tie(9, 2000)), split_size="50K", **options)


@pytest.mark.parametrize(
    ("start", "varying", "end"),
    [(0, 0, 3), (0, 1, 0), (0, 2, 9), (0, 3, 0), (0, 4, 0), (0, 5, 0), (6, 4, 1), (30, 4, 30)],
)
def test_many_keys_that_differ_in_few_bytes(run, start, varying, end):
    """A GPU has a radix sort for 65,536 or more whose heads differ in at most 32 bits."""
    chance = random.Random(varying)
    middles = [bytes(chance.choices(b"!0@a\x80\xff", k=varying)) for _ in range(5000)]
    keys = [b"s" * start + middle + b"e" * end for middle in chance.choices(middles, k=70_000)]
    text = lines(b" ".join(keys[at : at + 10]) for at in range(0, len(keys), 10))
    check_shape(run, "sorted", text, split_size="8M")


@pytest.mark.parametrize("shape", ["reduce", "secondary-sort", "own-combine"])
def test_huge_keys_that_tie_again_and_again(run, shape):
    chance = random.Random(10)
    ends = keys_that_tie(11, 60)
    starts = [b"k" * size for size in (20, 3000, 17_000, 19_048, 40_000)]
    keys = [chance.choice(starts) + chance.choice(ends) for _ in range(333)]
    check_shape(run, shape, lines(keys), split_size="3M", defines=tuning(long="1M"))


def test_keys_of_a_megabyte(run):
    start = b"k" * 1_000_000
    keys = [start + end for end in (b"b", b"", b"a", b"b", b"\0", b"a", b"")] + [b"k", b"l"]
    assert_same(run("sort", lines(keys)).text, lines(sorted(keys)))
    assert_same(run("wordcount", lines(keys)).text, word_count(lines(keys)))


@pytest.mark.parametrize("distinct", [3, 700, 60_000])
def test_a_workers_own_table_loses_nothing_as_it_grows(run, distinct):
    chance = random.Random(distinct)
    words = [b"%d" % n + b"-and-a-long-end" * (n % 5 == 0) for n in range(distinct)]
    text = lines(b" ".join(chance.choices(words, k=20)) for _ in range(15_000))
    assert_same(run("wordcount", text, split_size="20K").text, word_count(text))
