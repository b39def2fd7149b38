"""The shipped examples, against Python, coreutils and published results."""

import datetime
import math
import os
import random
import re
import subprocess
from collections import Counter
from fractions import Fraction

import pytest
from library import Failure
from reference import (
    CRAMPED,
    assert_same,
    grouped,
    hadoop_part,
    lines,
    random_text,
    records,
    word_count,
    words,
)

SETTINGS = pytest.mark.parametrize("options", [{}, CRAMPED], ids=["roomy", "cramped"])


def prose(seed):
    return random_text(random.Random(seed), b"aaabbZ,\xc3\xa9\xff\0\v    \t\f\r\n", 20_000) + b"."


def shell(command, *paths):
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.check_output(["sh", "-c", command, "sh", *paths], env=environment)


@pytest.fixture
def books(data):
    return sorted((data / "books").iterdir())


@SETTINGS
def test_wordcount(run, options):
    texts = prose(1), prose(2)
    assert_same(run("wordcount", *texts, **options).text, word_count(*texts))


def test_wordcount_compares_bytes_as_unsigned(run):
    assert run("wordcount", b"\xc3\xa9 z Z a\n").text == b"Z\t1\na\t1\nz\t1\n\xc3\xa9\t1\n"


def test_wordcount_of_131073_distinct_words(run):
    text = lines(b"w%d" % number for number in range(131_073))
    assert_same(run("wordcount", text).text, word_count(text))


def words_of_one_hash():
    """As job/calls.h and job/fold.h hash a word of eight bytes."""
    seen = {}
    for word in (b"%08d" % number for number in range(10**6)):
        state = 8 << 56
        for more in int.from_bytes(word, "little"), 0:
            state = (state ^ state >> 29 ^ more) * 0x9E3779B97F4A7C15 % 2**64
        state = (state ^ state >> 32) * 0xD6E8FEB86659FD93 % 2**64 >> 34
        if seen.setdefault(state, word) != word:
            return seen[state], word
    raise AssertionError("no two words share a hash")


def test_wordcount_of_equal_words_side_by_side(run):
    chance, alike = random.Random(1), words_of_one_hash()
    found = [word for n in range(1, 70) for word in [b"%d" % n] * n + [b"long" * 5 + b"%d" % n] * n]
    for kinds in alike, [*alike, b"a", b"b", b"c"]:
        found += chance.choices(kinds, k=1001)
    assert_same(run("wordcount", lines(found)).text, word_count(lines(found)))


def test_wordcount_puts_each_key_in_hadoops_part(run):
    result = run("wordcount", b"a b a c\nb a d\n", reducers=3)
    assert list(result.parts.values()) == [b"b\t2\n", b"c\t1\n", b"a\t3\nd\t1\n"]


@SETTINGS
def test_wordcount_in_parts_takes_words_of_every_short_size(run, options):
    found = [bytes(range(first, first + size)) for size in range(1, 20) for first in (65, 236)]
    parts = run("wordcount", lines(found * 50), reducers=300, **options).parts
    assert list(parts.values()) == [
        lines(word + b"\t50" for word in sorted(found) if hadoop_part(word, 300) == part)
        for part in range(300)
    ]


# Coreutils knows neither a byte order mark nor CRLF.
PLAIN_LINES = r"""for book; do sed '1s/^\xef\xbb\xbf//; s/\r$//' "$book" | grep -a ''; done"""


def test_wordcount_of_books_matches_coreutils(run, books):
    count = r"tr -s ' \t\r\f' '\n' | grep -a . | sort | uniq -c | sed -E 's/ *(\S+) (.*)/\2\t\1/'"
    assert_same(run("wordcount", *books).text, shell(f"{PLAIN_LINES} | {count}", *books))


def test_sort_of_books_matches_coreutils(run, books):
    assert_same(run("sort", *books).text, shell(f"{PLAIN_LINES} | sort", *books))


@SETTINGS
def test_sort(run, options):
    text = prose(3)
    assert_same(run("sort", text, **options).text, lines(sorted(line for _, line in records(text))))


@pytest.mark.parametrize("part", [b"a", b"ab Z", b"\xa9\xff", b"", b"absent"])
def test_string_match(run, part):
    text = prose(4) + b"\0ab Z"
    expected = lines(line for _, line in records(text) if part in line)
    assert_same(run("string-match", text, defines={"text": part}, split_size=999).text, expected)


@SETTINGS
def test_inverted_index(run, tmp_path, options):
    paths = [tmp_path / name for name in ("z", "a", "m")]
    for seed, path in enumerate(paths):
        path.write_bytes(prose(seed))
    counts = (
        (word, b"\t%s:%d" % (bytes(path), count))
        for path in sorted(paths)
        for word, count in Counter(words(path.read_bytes())).items()
    )
    expected = lines(word + b"".join(files) for word, files in grouped(counts))
    assert_same(run("inverted-index", *paths, **options).text, expected)


def station_summary(text):
    def rounded(number):
        return b"%.1f" % (math.floor(number * 10 + Fraction(1, 2)) / 10)

    table = (line.split(b";") for line in text.splitlines() if not line.startswith(b"# "))
    return lines(
        name + b"\t" + b"/".join(map(rounded, (min(seen), sum(seen) / len(seen), max(seen))))
        for name, seen in grouped((name, Fraction(value.decode())) for name, value in table)
    )


@SETTINGS
def test_stations(run, options):
    chance = random.Random(5)
    names = [f"Ségou {'x' * (number % 30)}{number}".encode() for number in range(413)]
    text = lines(
        b"%s;%.1f" % (chance.choice(names), chance.randint(-999, 999) / 10) for _ in range(3000)
    )
    text += b"half;-0.1\nhalf;0.0\nlow;-0.1\nlow;-0.2\n"
    assert_same(run("stations", text, **options).text, station_summary(text))


def test_stations_match_the_challenges_results(run, data):
    published = sorted((data / "1brc").glob("*.out"))
    assert published
    for path in published:
        expected = re.findall(rb"(.+?)=([-\d./]+)(?:, |}$)", path.read_bytes().strip()[1:])
        # The challenge sorts by UTF-16.
        result = run("stations", path.with_suffix(".txt"))
        assert_same(result.text, lines(map(b"\t".join, sorted(expected))))


def test_stations_names_a_bad_row(run):
    with pytest.raises(Failure, match=r'in-0, byte 9 \(line 2\): .* found "Rome;warm"'):
        run("stations", b"Oslo;1.5\nRome;warm\n")


def access_log():
    """The log, and each request's visitor, time, URL and size."""
    chance = random.Random(6)
    text, requests = [b""], []
    for _ in range(2000):
        visitor = b"192.0.2.%d" % chance.randint(1, 12)
        # Whole multiples of 600 s give ties, and pauses of exactly the gap.
        time = 1_790_000_000 + 600 * chance.randint(0, 500)
        zone = datetime.timezone(datetime.timedelta(minutes=chance.choice([0, -420, 330])))
        stamp = datetime.datetime.fromtimestamp(time, zone).strftime("%d/%b/%Y:%H:%M:%S %z")
        url, size = chance.choice([b"/", b"/a", b"/a?b=[1]", b"-"]), chance.randint(0, 300)
        request = b"-" if url == b"-" else b"GET %s HTTP/1.1" % url
        tail = (b"%d" % size if size else b"-") + chance.choice([b"", b' "-" "Agent (X; Y)"'])
        text.append(b'%s - - [%s] "%s" 200 %s' % (visitor, stamp.encode(), request, tail))
        requests.append((visitor, time, url, size))
    return lines(text), requests


def in_utc(time, form):
    return (
        (datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=time)).strftime(form).encode()
    )


@pytest.mark.parametrize(("gap", "options"), [(1800, CRAMPED), (600, {"defines": {"gap": 600}})])
def test_sessions(run, gap, options):
    text, requests = access_log()
    expected = []
    for visitor, visits in grouped((visitor, (time, url)) for visitor, time, url, _ in requests):
        sessions = []
        for time, url in sorted(visits, key=lambda visit: visit[0]):
            if not sessions or time - sessions[-1][-1][0] > gap:
                sessions.append([])
            sessions[-1].append((time, url))
        for session in sessions:
            (start, first), (end, last) = session[0], session[-1]
            fields = (visitor, in_utc(start, "%FT%TZ"), end - start, len(session), first, last)
            expected.append(b"%s\t%s\t%d\t%d\t%s\t%s" % fields)
    result = run("sessions", text, **options)
    assert_same(result.text, lines(expected))
    assert result.counters["Sessions"] == len(expected)


@SETTINGS
def test_percentiles(run, options):
    def nearest_rank(sizes, percent):
        return sorted(sizes)[math.ceil(Fraction(len(sizes) * percent, 100)) - 1]

    text, requests = access_log()
    groups = grouped(((in_utc(time, "%F"), url), size) for _, time, url, size in requests)
    expected = lines(
        b"%s\t%s\t%d\t%d" % (*key, nearest_rank(sizes, 50), nearest_rank(sizes, 99))
        for key, sizes in groups
    )
    assert_same(run("percentiles", text, **options).text, expected)


@pytest.mark.parametrize("example", ["sessions", "percentiles"])
def test_a_line_that_is_not_a_request_is_named(run, example):
    with pytest.raises(Failure, match=r"in-0, byte 1 \(line 2\): expected the Common Log Format"):
        run(example, b"\nnot a request\n")
