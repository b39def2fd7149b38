"""Memory, datasets, side data, several inputs, chains, progress and cancelling."""

import random
import threading
from collections import Counter
from ctypes import c_char, c_double, c_float, c_int64

import pytest
from library import AS_PAIRS, AS_TEXT, JOBS, Engine, Failure
from reference import BOM, CRAMPED, java_float, lines, tuning

DATA = JOBS / "data"
SCALE, TRANSLATE, BY_COUNT = DATA / "scale.c", DATA / "translate.c", DATA / "by-count.c"
RARE_WORDS = DATA / "rare-words"
MAPPING, REDUCING, FINISHED = 1, 2, 3

WAYS = {
    "plain": {},
    "cramped": CRAMPED,
    "host": {"split_size": 3000, "defines": tuning(tier=1, side=1)},
    "disk": {"split_size": 3000, "defines": tuning(tier=2, side=2)},
    "mixed": {"split_size": 2000, "defines": tuning(tier=3, long=600, range=4096)},
}
every_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)


def words(count, distinct=60):
    chance = random.Random(count)
    return [b"w%d" % int(distinct * chance.random() ** 3) for _ in range(count)]


def counted(items):
    return sorted(Counter(items).items())


def mixed_rows(count):
    """Each row's key, and its line."""
    chance, rows = random.Random(count), []
    for n in range(count):
        name = chance.choice([b"", b"a", b"a\0b", b"n" * 200, b"%d" % (n % 7)])
        large = chance.choice([0, 9, 2**63, 2**64 - 1])
        key = name, chance.choice([-32768, -1, 32767]), chance.choice([b"", b"four"]), large
        numbers = java_float(chance.random()), java_float(-chance.random() * 1e20)
        value = chance.choice([b"true", b"false"]), *numbers, b"x", b"rest\t%d" % n
        rows.append((key, b"%s\t%d\t%s\t%d\t%s\t%s\t%s\t%s\t%s" % (*key, *value)))
    return rows


# ---- Memory ----


@pytest.mark.parametrize("count", [0, 3, 5000])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_from_memory_to_memory(run, engine, count, encoding):
    text = engine.from_bytes(b"\r\n".join(words(count)).decode().encode(encoding))
    result = run("wordcount", text, collect=AS_TEXT, split_size=3000).data
    assert result.text() == lines(b"%s\t%d" % pair for pair in counted(words(count)))
    assert len(result) == len(result.text())


def test_memory_and_files_keep_their_order(run, engine):
    text = run(JOBS / "shapes" / "map-only.c", b"a\n", b"b\n", b"c\n", collect=AS_TEXT).data.text()
    mixed = run(JOBS / "shapes" / "map-only.c", b"a\n", engine.from_bytes(b"b\n"), b"c\n").text
    assert mixed == text and text.count(b"\n") == 3


def test_a_failure_names_the_memory(run, engine):
    with pytest.raises(Failure, match=r"mine, byte 10000 \(line 2001\)"):
        run("stations", engine.from_bytes(b"a;11\n" * 2000 + b"bad", "mine"))


@every_way
@pytest.mark.parametrize("count", [0, 1, 700])
def test_arrays_in_and_out(run, engine, way, count):
    values = [n / 4 for n in range(count)]
    data = engine.from_values(c_double, values)
    for _ in range(2):
        data = run(SCALE, data, collect=AS_PAIRS, constants={"FACTOR": 3}, **way).data
        values = [3 * value + n for n, value in enumerate(values)]
    assert data.values(c_double) == values
    assert data.values(c_double, count // 2) == values[: count // 2]


def test_data_of_the_wrong_kind_is_refused(run, engine):
    pairs, text = engine.from_values(c_float, [1, 2]), engine.from_bytes(b"a")
    for wrong, phrase in [
        (pairs.text, "holds pairs, not text"),
        (lambda: pairs.values(c_double), "2 values of 4 bytes, but 2 of 8"),
        (lambda: pairs.values(c_float, 3), "2 values of 4 bytes, but 3 of 4"),
        (lambda: text.values(c_float), "holds text"),
        (lambda: run(SCALE, pairs), r"values as \(uint64_t, double\).*any value of 4 bytes"),
        (lambda: run("sort", pairs), "no type to be printed or ordered as"),
        (lambda: run("sort", text, checkpoint="unused"), "cannot read memory again"),
        (lambda: run(SCALE, pairs, constants={"A=B": 1}), "letters, digits and _"),
    ]:
        with pytest.raises(Failure, match=phrase):
            wrong()


def test_data_of_another_engine_is_refused(run):
    other = Engine(backend="cpu")
    with pytest.raises(Failure, match="another engine"):
        run("sort", other.from_bytes(b"a"))
    other.close()


# ---- Datasets ----


@every_way
def test_pairs_of_every_type_pass_through_a_dataset(run, way):
    rows = mixed_rows(120)
    text = lines(line for _, line in rows)
    copied = run(DATA / "mixed-copy.c", text, collect=AS_PAIRS, **way).data
    assert len(copied) == len(rows)
    assert run(DATA / "mixed-copy.c", copied, **way).text == text

    rows.sort(key=lambda row: row[0][1:])
    rows.sort(key=lambda row: row[0][0], reverse=True)
    ordered = run(DATA / "mixed-sort.c", copied, collect=AS_PAIRS, **way).data
    copied.destroy()
    assert run(DATA / "mixed-copy.c", ordered, **way).text == lines(line for _, line in rows)


@every_way
def test_long_groups_keep_their_place_in_a_dataset(run, engine, way):
    # Reduce of the commonest words goes to the CPU.
    all_words = words(1500)
    names = engine.from_bytes(lines(b"%s\t%s" % (word, word) for word in set(all_words)))
    sides = {"names": names, "numbers": "/dev/null"}
    result = run(TRANSLATE, lines(all_words), sides=sides, collect=AS_PAIRS, **way).data
    assert result.values(c_double) == [-count for _, count in counted(all_words)]


def test_a_dataset_follows_the_order_of_the_parts(run):
    text = lines(words(500))
    printed = run("wordcount", text, reducers=3).text
    counts = run("wordcount", text, reducers=3, collect=AS_PAIRS).data.values(c_int64)
    assert counts == [int(line.split()[1]) for line in printed.splitlines()]


def test_a_map_of_text_gets_pairs_as_they_print(run):
    counts = run("wordcount", lines(words(300)), collect=AS_PAIRS).data
    expected = [b"%s\t%d" % pair for pair in counted(words(300))]
    assert run("sort", counts, b"a\n").text == lines(sorted([b"a", *expected]))


def test_a_job_that_declares_no_pairs_collects_text(run):
    log = b'a - - [1/Jan/2026:00:00:00] "GET /x H" 200 1\n'
    assert run("sessions", log, collect=AS_PAIRS).data.text() == run("sessions", log).text != b""


def test_a_dataset_that_fits_is_not_copied(run, engine):
    data = engine.from_values(c_double, range(50_000))
    for tier, copied in (0, False), (0, False), (2, False), (0, True):
        result = run(SCALE, data, collect=AS_PAIRS, defines=tuning(tier=tier))
        assert bool(result.counters["Dataset bytes copied"]) == copied
        data = result.data


def test_what_lies_between_long_groups_is_not_copied(run):
    sizes = [100 if number % 1000 == 500 else 2 for number in range(5000)]
    text = lines(b"%d" % number for number, size in enumerate(sizes) for _ in range(size))
    data = run(DATA / "spread-out.c", text, collect=AS_PAIRS, defines=tuning(long=600)).data
    result = run(SCALE, data, collect=AS_PAIRS)
    counts = [count for size in sizes for count in range(size)]
    assert result.data.values(c_double) == [count + at for at, count in enumerate(counts)]
    # The CPU reduces the five long groups, so their pairs of 32 bytes are on the host.
    assert result.counters["Dataset bytes copied"] < 600 * 32


def test_failures_on_a_dataset(run, engine):
    data = engine.from_values(c_double, [1] * 900 + [-1, -1])
    with pytest.raises(Failure, match="pair 900: negative"):
        run(SCALE, data, split_size=1000)
    with pytest.raises(Failure, match="kept as pairs of one type"):
        run(SCALE, data, collect=AS_PAIRS, defines={"print": 1})
    assert len(run(SCALE, data, collect=AS_PAIRS, limit=900, split_size=1000).data) == 900


def test_other_types_are_refused_by_name(run):
    counts = run("wordcount", b"a\n", collect=AS_PAIRS).data
    with pytest.raises(Failure, match=r"uint64_t f4; }, .* holds \(wm_bytes, int64_t\)"):
        run(DATA / "mixed-copy.c", counts)


# ---- Side data ----


@every_way
@pytest.mark.parametrize("form", ["text", "pairs"])
def test_looking_up_compound_keys(run, engine, way, form):
    table, sought = mixed_rows(90), mixed_rows(60)
    side = engine.from_bytes(lines(line for _, line in table))
    if form == "pairs":
        side = run(DATA / "mixed-copy.c", side, collect=AS_PAIRS, split_size=2000).data
    else:
        table.sort(key=lambda row: row[0])
    first = {key: (n, line.split(b"\t", 8)[8]) for n, (key, line) in [*enumerate(table)][::-1]}
    expected = [b"%d %s" % first.get(key, (-1, b"-")) for key, _ in sought]
    assert {line[0] for line in expected} > {ord("-")}
    result = run(
        DATA / "mixed-find.c", lines(line for _, line in sought), sides={"table": side}, **way
    )
    assert result.text == lines(expected)
    assert result.device == "the CPU" or "warpmill.test.side" not in way.get("defines", {})


@pytest.mark.parametrize(
    "numbers",
    [
        b"3\t0.5\n7\t2\n",
        BOM + b"3,0.5\r\n\r\n7, 2",
        b" 3  0.5\n7;2\n",
        "7\t2\n3\t.5\n".encode("utf-16"),
    ],
)
def test_side_files_as_people_write_them(run, tmp_path, numbers):
    (tmp_path / "names").write_bytes(b"a\tone\n\nb\tone\nc\tthree\tand more\na\tlater\n")
    (tmp_path / "numbers").write_bytes(numbers)
    sides = {name: tmp_path / name for name in ("names", "numbers")}
    expected = b"one\t1.5\nthree\tand more\t-1.0\nunknown\t2.0\n"
    assert run(TRANSLATE, b"a\nb\nc\nd\na\n", sides=sides).text == expected


@pytest.mark.parametrize(
    ("names", "numbers", "phrase"),
    [
        (b"a\tb\na,b\n", b"", r"names, byte 4 \(line 2\): expected 2 fields.*--separator"),
        (b"", b"size\tweight\n", r'numbers, byte 0 \(line 1\): field 1 of 2, "size", is not a n'),
        (b"", b"1\t1\n2147483648\t1\n", r"line 2\): field 1 of 2.*fits the job's type"),
        (b"", b"1\t2\t3\n", "field 2 of 2"),
    ],
)
def test_a_bad_side_file_is_named(run, engine, names, numbers, phrase):
    sides = {
        "names": engine.from_bytes(names, "names"),
        "numbers": engine.from_bytes(numbers, "numbers"),
    }
    with pytest.raises(Failure, match=phrase):
        run(TRANSLATE, b"a\n", sides=sides)


def test_side_data_is_read_again_with_another_separator(run, engine):
    sides = {"names": engine.from_bytes(b"a,b\tc\n"), "numbers": "/dev/null"}
    assert run(TRANSLATE, b"a\n", sides=sides).text == b"unknown\t-1.0\n"
    assert run(TRANSLATE, b"a\n", sides=sides, separator=",").text == b"b\tc,-1.0\n"


def test_side_data_must_match_the_job(run):
    with pytest.raises(Failure, match="add --side numbers=PATH"):
        run(TRANSLATE, b"", sides={"names": "/dev/null"})
    with pytest.raises(Failure, match="no WM_SIDE called nmaes; it has names, numbers"):
        run(TRANSLATE, b"", sides={"nmaes": "/dev/null"})


# ---- Several inputs, and several jobs ----


def test_each_map_takes_one_input_and_its_own_limit(run):
    assert run("join", b"a\t1\nb\t2\n", b"a\t3\nb\t4\n", limit=1).text == b"a\t1\t3\n"
    with pytest.raises(Failure, match=r"takes 2 inputs \(left, right\), but was given 3"):
        run("join", b"", b"", b"")


@every_way
def test_a_chain_passes_pairs_or_text(run, way):
    all_words = words(900)
    histogram = [b"%d\t%d" % pair for pair in counted(Counter(all_words).values())]
    result = run(f"wordcount,{BY_COUNT},sort", lines(all_words), **way)
    assert result.text == lines(sorted(histogram))
    assert result.counters["Steps"] == 3


def test_an_earlier_output_is_read_as_pairs(run):
    assert run(BY_COUNT, run("wordcount", b"a b a c\n").text).text == b"1\t2\n2\t1\n"


@every_way
def test_a_flow_with_side_data_and_text(run, way):
    all_words = words(400, 300)
    counts = Counter(all_words)
    expected = lines(sorted(word for word in all_words if counts[word] <= 2))
    assert run(RARE_WORDS, lines(all_words), **way).text == expected
    assert run(RARE_WORDS, lines(all_words), collect=AS_TEXT, **way).data.text() == expected


def test_a_flow_takes_reducers_and_gives_pairs(run):
    result = run("components", b"1 2\n3 4\n", reducers=2)
    assert list(result.parts.values()) == [b"2\t1\n4\t3\n", b"1\t1\n3\t3\n"]
    assert run("components", b"1 2\n3 4\n", collect=AS_PAIRS).data.values(c_int64) == [1, 1, 3, 3]


# ---- Progress and cancelling ----


def test_progress_is_reported_in_order(run):
    text, seen, lock = lines(words(3000)), [], threading.Lock()

    def watch(*progress):
        seen.append((*progress, lock.acquire(blocking=False)))
        lock.release()

    run("sort", text, split_size=1000, watch=watch)
    assert all(alone for *_, alone in seen) and seen[-1][0] == FINISHED
    mapped = [(done, total) for phase, done, total, _ in seen if phase == MAPPING]
    assert mapped == sorted(mapped) and len(set(mapped)) > 3
    assert mapped[-1] == (len(text), len(text))


@pytest.mark.parametrize("job", ["sort", "wordcount,sort", RARE_WORDS])
@pytest.mark.parametrize("moment", [1, 4, 20])
def test_cancelling_leaves_nothing_and_the_engine_usable(engine, tmp_path, job, moment):
    text, calls = engine.from_bytes(lines(words(6000))), iter(range(1, 10**6))
    with pytest.raises(Failure, match="ESTOPPED: the run was cancelled"):
        engine.run(
            job, [text], tmp_path / "out", split_size=500, watch=lambda *_: next(calls) == moment
        )
    assert not list(tmp_path.iterdir())
    assert engine.run("sort", [text], tmp_path / "out").text == lines(sorted(words(6000)))
    text.destroy()


def test_cancelling_ends_a_flow_that_would_go_on(run):
    calls = iter(range(10**9))
    with pytest.raises(Failure, match="ESTOPPED"):
        run("pagerank", b"1 2\n", defines={"rounds": 2**31 - 1}, watch=lambda *_: next(calls) > 200)


@pytest.mark.parametrize("start", [b"\xff\xfe", b"SEQ\x06", b"\x1f\x8b\x08", BOM])
def test_a_jobs_text_is_not_taken_for_another_format(run, start):
    assert run("wordcount,sort", b"\n" + start + b"x\n").text == start + b"x\t1\n"


@pytest.mark.parametrize("size", [4096, 1 << 20])
def test_large_values(engine, size):
    blocks = [random.Random(n).randbytes(size) for n in range(3)]
    kind = c_char * size
    data = engine.from_values(kind, [kind.from_buffer_copy(block) for block in blocks])
    assert [value.raw for value in data.values(kind)] == blocks
    data.destroy()
