"""Typed keys and values: their order, their groups, their parts and how they print."""

import math
import random
from collections import Counter

import pytest
from library import JOBS
from reference import (
    CRAMPED,
    assert_same,
    double_of,
    grouped,
    hadoop_part,
    java_float,
    lines,
    printed,
    random_text,
    rows,
    signed,
    to_single,
)

KEYS = JOBS / "keys"
NANS = [math.nan, double_of(-1), double_of(0x7FF8_0000_0000_0123)]
REALS = [-math.inf, -1e30, -1.5, -5e-324, -0.0, 0.0, 5e-324, 1e-40, 0.1, 1e30, math.inf, *NANS]
TEXTS = [b"", b"\0", b"\0\0", b"\0\xff", b"\1", b"\xff", b"\xff\xff", b"a", b"a\0", b"a\0b"]
TEXTS += [b"abcdefg", b"abcdefg\0", b"abcdefgh", b"abcdefgh\0\0", b"abcdefghijklmnopq"]
TAGS = [b"\0\0\0\0", b"\0xyz", b"a\0\0\0", b"a\0zz", b"abc\0", b"abcd", b"\xff\0\xff\0"]

pytestmark = pytest.mark.parametrize("options", [{}, CRAMPED], ids=["roomy", "cramped"])


def signed_edges(bits):
    return [-(2 ** (bits - 1)), -2, -1, 0, 1, 2 ** (bits - 1) - 1]


def unsigned_edges(bits):
    return [0, 1, 2 ** (bits - 1) - 1, 2 ** (bits - 1), 2**bits - 1]


def real_rank(number):
    """NaNs are equal and greatest, and the zeros are equal."""
    return (1, 0.0) if math.isnan(number) else (0, number + 0.0)


def falling(text):
    return [-byte for byte in text] + [1]


def before_nul(tag):
    return tag.partition(b"\0")[0]


def neighbours(chance, choices, count):
    """Keys that share their first fields, so that every field gets to decide an order."""
    keys = [[chance.choice(field) for field in choices]]
    while len(keys) < count:
        kept = chance.randint(0, len(choices))
        keys.append(chance.choice(keys)[:kept] + [chance.choice(field) for field in choices[kept:]])
    return keys


def test_every_kind_of_number(run, options):
    choices = [
        *(signed_edges(8), unsigned_edges(64), unsigned_edges(8), signed_edges(16), REALS),
        *(unsigned_edges(16), signed_edges(32), [False, True], unsigned_edges(32), [-1, 0, 1]),
        *([to_single(number) for number in REALS], signed_edges(64)),
    ]
    table = [(row, *key) for row, key in enumerate(neighbours(random.Random(1), choices, 2000))]

    def order(row):
        ranks = [real_rank(field) for field in row[1:]]
        ranks[1], ranks[11] = (0, row[2]), (0, row[12])  # too wide for a float
        for field in (3, 7, 11):
            ranks[field - 1] = tuple(-part for part in ranks[field - 1])
        return ranks

    def show(number, *key):
        single = java_float(key[10] + 0.0, single=True)
        return printed(*key[:4], key[4] + 0.0, *key[5:10], single, key[11], number)

    result = run(KEYS / "numbers.c", rows(table), **options)
    assert_same(result.text, lines(show(*row) for row in sorted(table, key=order)))
    assert result.counters["Reduce input groups"] == len({tuple(order(row)) for row in table})


@pytest.mark.parametrize("reducers", [None, 5])
def test_texts_arrays_and_nested_structs(run, options, reducers):
    chance = random.Random(2)
    choices = [TEXTS, TAGS, signed_edges(8), TEXTS, TEXTS, signed_edges(16), signed_edges(16)]
    table = [
        (*key, row % 256, random_text(chance, b"\0a\xff", 20), chance.choice(REALS), key[0], row)
        for row, key in enumerate(neighbours(chance, choices, 1200))
    ]
    cleaned = [(row[0], before_nul(row[1]), *row[2:]) for row in table]
    groups = grouped(((tuple(falling(row[0])), row[1]), row) for row in cleaned)
    expected = []
    for _, members in groups:
        members.sort(key=lambda row: (row[2:5], -row[5], -row[6]))
        expected.append(lines(printed(*row) for row in [*reversed(members), members[0]]))

    if reducers:
        result = run(KEYS / "texts.c", rows(table), reducers=reducers, **options)
        # Whichever part a group goes to, it is whole there, and in order among the others.
        parts = list(result.parts.values())
        assert all(parts)
        for group in expected:
            index = next(index for index, part in enumerate(parts) if part.startswith(group))
            parts[index] = parts[index].removeprefix(group)
        assert not any(parts)
    else:
        assert_same(run(KEYS / "texts.c", rows(table), **options).text, b"".join(expected))


def test_group_fields_after_combine(run, options):
    chance = random.Random(3)
    choices = [signed_edges(8), REALS, TAGS, range(-1000, 1000)]
    table = [[chance.choice(field) for field in choices] for _ in range(3000)]
    expected = []
    for group, members in grouped((row[0], row[1:]) for row in table):
        line = b"%d" % group
        keyed = (((real_rank(real), before_nul(tag)), number) for real, tag, number in members)
        for ((is_nan, real), tag), numbers in grouped(keyed):
            total, shown = sum(numbers), java_float(math.nan if is_nan else real)
            line += b" %s/%s=%d,%.2f,%d,%d" % (
                shown,
                tag,
                total % 256,
                total / 4,
                total,
                len(numbers),
            )
        expected.append(line)
    assert_same(run(KEYS / "grouped-sums.c", rows(table), **options).text, lines(expected))


def check_extremes(run, job, keys, fields_of, pick, options):
    chance = random.Random(4)
    table = [(chance.choice(keys), signed(chance.getrandbits(64), 64)) for _ in range(1500)]
    parts = [[] for _ in range(7)]
    for key, numbers in grouped(table):
        extremes = map(pick, zip(*map(fields_of, numbers), strict=True))
        parts[hadoop_part(key, 7)].append(printed(key, *extremes))
    result = run(KEYS / job, rows(table), reducers=7, **options)
    assert_same(list(result.parts.values()), [lines(part) for part in parts])


def test_min_of_each_number_under_int_keys(run, options):
    def fields_of(number):
        return signed(number, 32), number % 2**32, number, number % 2**64

    check_extremes(run, "least.c", [*signed_edges(32), *range(-99, 99)], fields_of, min, options)


def test_max_of_each_number_under_long_keys(run, options):
    def fields_of(number):
        return signed(number, 8), float(number), -float(number), number % 2**16

    keys = [*signed_edges(64), 2**32 + 5, *(3**power * (-1) ** power for power in range(39))]
    check_extremes(run, "greatest.c", keys, fields_of, max, options)


def test_a_large_value_under_a_descending_key(run, options):
    chance = random.Random(5)
    table = [(chance.choice(TEXTS), chance.choice([0, 1, 777, 1999])) for _ in range(300)]
    counts = sorted(Counter(table).items(), key=lambda item: (falling(item[0][0]), item[0][1]))
    expected = lines(printed(*key, count) for key, count in counts)
    assert_same(run(KEYS / "histogram.c", rows(table), **options).text, expected)


def test_an_absent_key_makes_one_group_and_prints_nothing(run, options):
    text = rows([number / 4] for number in range(3000))
    assert run(KEYS / "total.c", text, **options).text == b"1124625.0\n"
    parts = run(KEYS / "total.c", text, reducers=2, **options).parts
    assert list(parts.values()) == [b"1124625.0\n", b""]


def test_min_takes_a_char_array_as_text(run, options):
    assert run(KEYS / "first-name.c", b"ba\naz\n\xc3\xa9\nazure\n" * 99, **options).text == b"az\n"
