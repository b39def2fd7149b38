"""The applications that read text: page views, the join and near-duplicates."""

import itertools
import random
import statistics

import pytest
from app_reference import SETTINGS, defining, fields, place, refusal
from reference import assert_same, grouped, lines


def access_log(visits):
    request = b'%s - - [10/Oct/2026:13:55:36 -0700] "GET %s HTTP/1.1" 200 %s'
    tails = itertools.cycle([b"512", b"-", b'7 "http://example.com/a b" "Agent (X; Y)"'])
    return lines(request % (*visit, next(tails)) for visit in visits)


def random_visits(seed):
    chance = random.Random(seed)
    urls = [b"/", b"/Z", b"/\xc3\xa9", b"/a?b=[1]", *(b"/page/%d" % n for n in range(60))]
    return [
        (b"192.0.2.%d" % chance.randint(1, 25), chance.choice(urls[: chance.randint(1, len(urls))]))
        for _ in range(1000)
    ]


def visitors(visits):
    return [(url, len(seen)) for url, seen in grouped((url, who) for who, url in set(visits))]


def view_lines(counts):
    return lines(b"%s\t%d" % pair for pair in counts)


def ranked(visits, top):
    return view_lines(sorted(visitors(visits), key=lambda pair: (-pair[1], pair[0]))[:top])


@SETTINGS
def test_page_view_count(run, options):
    first, second = random_visits(1), random_visits(2)
    result = run("page-view-count", access_log(first), access_log(second), **options)
    assert_same(result.text, view_lines(visitors(first + second)))


def test_page_view_count_keeps_url_and_visitor_apart(run):
    log = access_log([(b"11.0.0.1", b"/a"), (b"1.0.0.1", b"/a1"), (b"1.0.0.1", b"/a1")])
    assert run("page-view-count", log).text == b"/a\t1\n/a1\t1\n"


@SETTINGS
def test_page_view_rank_gives_ten(run, options):
    visits = random_visits(3)
    assert_same(run("page-view-rank", access_log(visits), **options).text, ranked(visits, 10))


@pytest.mark.parametrize("top", [1, 33, 1000])
def test_page_view_rank_gives_the_top(run, top):
    visits = random_visits(4)
    result = run("page-view-rank", access_log(visits), defines={"top": top})
    assert_same(result.text, ranked(visits, top))


def test_page_view_rank_cuts_a_tie_by_url(run):
    urls = [b"/\xc3\xa9", b"/b", b"/b", b"/b", b"/aa", b"/a", b"/Z"]
    log = access_log((b"192.0.2.1", url) for url in urls)
    result = run("page-view-rank", log, defines={"top": 3})
    assert result.text == b"/Z\t1\n/a\t1\n/aa\t1\n"


@pytest.mark.parametrize("job", ["page-view-count", "page-view-rank"])
def test_page_views_of_none_one_and_a_bad_request(run, job):
    one = access_log([(b"2001:db8::1", b"/")])
    assert run(job, b"").text == b""
    assert run(job, one).text == b"/\t1\n"
    assert place(refusal(run, job, one, one + b"\nnot a request\n")) == ("in-1", 3)


def joined(left, right, by):
    def split(rows):
        return (row.split(by, 1) for row in rows)

    matches = dict(grouped(split(right)))
    return lines(
        by.join([key, mine, theirs])
        for key, rests in grouped(split(left))
        for mine in rests
        for theirs in matches.get(key, [])
    )


def random_rows(seed, keys, by):
    chance = random.Random(seed)
    rests = [b"", b"x", b'5" or "a b"', b"two" + by + b"fields", b"\xff" * 40]
    return [
        chance.choice(keys) + by + chance.choice(rests) + b"%d" % chance.randint(0, 999)
        for _ in range(600)
    ]


@SETTINGS
@pytest.mark.parametrize("by", [b"\t", b","])
def test_join(run, options, by):
    shared = [b"", b"Z", b"a", b"a ", b"\xc3\xa9", b"k" * 300]
    left = random_rows(5, shared + [b"%d" % n for n in range(150)], by)
    right = random_rows(6, shared + [b"%d" % n for n in range(50, 200)], by)
    options = options if by == b"\t" else defining(options, by=by)
    assert_same(run("join", lines(left), lines(right), **options).text, joined(left, right, by))


@SETTINGS
@pytest.mark.parametrize("sizes", [(2000, 2), (2, 2000), (150, 150)], ids=str)
def test_join_of_one_heavy_key(run, options, sizes):
    left, right = ([b"k\t%d" % n for n in range(size, 0, -1)] for size in sizes)
    assert_same(run("join", lines(left), lines(right), **options).text, joined(left, right, b"\t"))


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (b"", b"", b""),
        (b"a\t1\n", b"", b""),
        (b"", b"a\t1\n", b""),
        (b"a\t1\na\t2\n", b"A\t1\nA\t2\n", b""),
        (b"a\t1\na\t1\n", b"a\t2", b"a\t1\t2\na\t1\t2\n"),
        (b"a\t\n", b"a\t\n", b"a\t\t\n"),
        (b"\n\na\t1\n\n", b"\na\t2\n", b"a\t1\t2\n"),
        (b'"a\tb"\t1\n', b'"a\tb"\t2\n', b'"a\tb"\t1\t2\n'),
    ],
)
def test_join_of_small_tables(run, left, right, expected):
    assert run("join", left, right).text == expected


def test_join_of_a_file_with_itself(run, tmp_path):
    rows = [b"a\t1", b"b\t2", b"a\t3"]
    (tmp_path / "table").write_bytes(lines(rows))
    assert run("join", tmp_path / "table", tmp_path / "table").text == joined(rows, rows, b"\t")


def similarity(first, second):
    def shingles(text):
        words = text.lower().split()
        return {tuple(words[start : start + 3]) for start in range(len(words) - 2)}

    return len(shingles(first) & shingles(second)) / len(shingles(first) | shingles(second))


def documents():
    """Families of texts that differ by more and more words, named out of order."""
    chance = random.Random(7)
    texts = []
    for _ in range(12):
        original = [b"w%d" % chance.randrange(5000) for _ in range(100)]
        for changes in 0, 0, 1, 3, 6, 12, 40:
            words = list(original)
            for index in chance.sample(range(100), changes):
                words[index] = b"x%d" % chance.randrange(5000)
            texts.append(b" ".join(words))
    chance.shuffle(texts)
    return {b"doc %d" % (n * 37 % 101): text for n, text in enumerate(texts)}


@SETTINGS
@pytest.mark.parametrize("defines", [{}, {"threshold": 0.5}], ids=str)
def test_near_duplicates(run, options, defines):
    texts, threshold = documents(), defines.get("threshold", 0.8)
    given = lines(map(b"\t".join, texts.items()))
    rows = fields(run("near-duplicates", given, **defining(options, **defines)))
    found = {(first, second): float(estimate) for first, second, estimate in rows}
    true = {(a, b): similarity(texts[a], texts[b]) for a, b in itertools.combinations(texts, 2)}
    assert len(found) == len(rows)
    assert {pair for pair in true if true[pair] > threshold + 0.18} <= set(found) <= set(true)
    assert min(found.values()) >= threshold
    errors = [estimate - true[pair] for pair, estimate in found.items()]
    assert max(map(abs, errors)) < 4 * 0.045
    assert sum(error**2 for error in errors) / len(errors) < 0.06**2


@pytest.mark.parametrize("shingles", [3, 33, 150])
def test_near_duplicates_misses_and_errs_as_seldom_as_the_manual_says(run, shingles):
    # Each pair of texts shares half of its shingles, and none with another pair.
    pairs, shift = 1000, shingles // 3
    rows = [
        b"%d\t" % pair + b" ".join(b"%d-%d" % (pair, start + n) for n in range(shingles + 2))
        for pair in range(pairs)
        for start in (0, shift)
    ]
    found = fields(run("near-duplicates", lines(rows), defines={"threshold": 0}))
    assert all(first == second for first, second, _ in found)
    assert 1 - len(found) / pairs == pytest.approx(1 / 8, abs=0.035)
    estimates = [float(estimate) for _, _, estimate in found]
    assert statistics.mean(estimates) == pytest.approx(0.5, abs=0.01)
    assert statistics.stdev(estimates) < 0.047


def test_near_duplicates_spends_little_on_unrelated_texts(run):
    result = run("near-duplicates", lines(b"name\ttext number %d" % n for n in range(1000)))
    assert result.text == b""
    assert result.counters["Map output records"] < 40 * 1000


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (b"One two THREE four", b"one  TWO three\tfour ", True),
        (b"a b c a b", b"a b c a b c a b c", True),
        (b"a b c d e", b"e d c b a", False),
        (b"ab c d", b"a bc d", False),
        (b"a b c", b"a b d", False),
        (b"a b", b"A  B", True),
        (b"a b", b"b a", False),
        (b"a", b"a a", False),
        (b"\xc3\xa9 b c", b"\xc3\x89 b c", False),
        (b"[ b c", b"{ b c", False),
    ],
)
def test_near_duplicates_compares_sets_of_three_words(run, first, second, same):
    result = run("near-duplicates", b"z\t%s\ny\t%s\n" % (first, second), defines={"threshold": 1})
    assert [(a, b, float(estimate)) for a, b, estimate in fields(result)] == [
        (b"z", b"y", 1)
    ] * same


@pytest.mark.parametrize("count", [3, 4, 5, 6, 7, 8, 30])
def test_near_duplicates_loses_no_shingle_of_a_long_document(run, count):
    text = b" ".join(b"%d" % n * 330 for n in range(count))
    names = [b"n" * size for size in (1, 200, 400, 600, 900, 30_000)]
    result = run("near-duplicates", lines(name + b"\t" + text for name in names))
    assert fields(result) == [[a, b, b"1.0"] for a, b in itertools.combinations(names, 2)]


def test_near_duplicates_gives_each_pair_of_copies_once(run):
    names = [b"%d" % n for n in range(40, 0, -1)]
    rows = [name + b"\tthe very same text" for name in names]
    result = run("near-duplicates", lines(rows[:15]), lines(rows[15:]))
    assert sorted((a, b) for a, b, _ in fields(result)) == sorted(itertools.combinations(names, 2))


@pytest.mark.parametrize("text", [b"", b"alone\tone two three\n"])
def test_near_duplicates_of_too_few_documents(run, text):
    assert run("near-duplicates", text).text == b""


def test_logs_as_servers_write_them(run):
    starts = [
        b"192.0.2.1 - -",
        b"\0\0\0\x31" + b"92.0.2.1 - -",
        b"192.0.2.1 - Jo Doe",
        b"192.0.2.1, 198.51.100.7 - -",
        b'"192.0.2.1, 198.51.100.7" - -',
        b"example.com:443 192.0.2.1 - -",
        b"example.com 192.0.2.1, 2001:db8::1 - Jo Doe",
        b"2001:db8::1 - Jo Doe",
    ]
    end = b' [10/Oct/2026:13:55:36 +0000] "GET /my file.pdf HTTP/1.1" 200 9'
    assert (
        run("page-view-count", lines(start + end for start in starts)).text == b"/my file.pdf\t2\n"
    )


def test_two_addresses_need_the_visitors_place(run):
    end = b' - - [10/Oct/2026:13:55:36 +0000] "GET /a HTTP/1.1" 200 9'
    log = lines(b"198.51.100.7 192.0.2.%d" % n + end for n in range(3))
    assert "-D visitor=2" in refusal(run, "page-view-count", log)
    assert run("page-view-count", log, defines={"visitor": 1}).text == b"/a\t1\n"
    assert run("page-view-count", log, defines={"visitor": 2}).text == b"/a\t3\n"
