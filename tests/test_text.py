"""How bytes become records, and pairs become lines."""

import codecs
import random
from pathlib import Path

import pytest
from library import JOBS, Failure
from reference import BOM, assert_same, lines, random_text, records, tuning, word_count

RECORDS = JOBS / "records.c"
# Shorter files are read whole, and longer ones in place, so some tests try both.
PADDING = b"padding\n" * 600
ENCODINGS = {
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
}


def read(run, *inputs, **options):
    """Each record's file name, offset and bytes."""
    shown = (
        line.split("\t") for line in run(RECORDS, *inputs, **options).text.decode().split("\n")
    )
    return [(Path(row[0]).name, int(row[1]), bytes.fromhex(row[2])) for row in shown if row[0]]


def read_bytes(run, *inputs, **options):
    return [record for _, _, record in read(run, *inputs, **options)]


def check(run, *texts, delimiter=None, **options):
    expected = [
        (f"in-{index}", *record)
        for index, text in enumerate(texts)
        for record in records(text, delimiter)
    ]
    if delimiter:
        options["delimiter"] = "".join(f"\\x{byte:02x}" for byte in delimiter)
    print(options)
    assert_same(read(run, *texts, **options), expected[: options.get("limit")])


def refusal(run, *inputs, **options):
    with pytest.raises(Failure) as caught:
        run(RECORDS, *inputs, **options)
    assert caught.value.status == "EINPUT"
    return caught.value.message


@pytest.mark.parametrize("split_size", range(1, 13))
def test_a_record_on_the_edge_of_a_split_is_read_once(run, split_size):
    result = run("wordcount", b"aaa\nbbb\nccc\n", split_size=split_size)
    assert result.text == b"aaa\t1\nbbb\t1\nccc\t1\n"


def test_a_record_longer_than_a_split(run):
    word = b"0" * 3_000_000
    result = run("wordcount", b"a %s a\nb\n" % word, split_size="1M")
    assert_same(result.text, word + b"\t1\na\t2\nb\t1\n")


def test_a_lone_cr_ends_a_record(run):
    assert read_bytes(run, b"a b\rb\r\nc\n\ra") == [b"a b", b"b", b"c", b"", b"a"]


def test_a_bom_is_not_part_of_the_first_key(run):
    assert run("wordcount", BOM + b"id x\n", b"id\n").text == b"id\t2\nx\t1\n"


def test_offsets_are_hadoops(run):
    found = [record[1:] for record in read(run, b"a\r\nb\rc\n\nd")]
    assert found == [(0, b"a"), (3, b"b"), (5, b"c"), (7, b""), (8, b"d")]


def test_the_file_name_is_the_path_as_listed(run, tmp_path):
    (tmp_path / "a é.txt").write_bytes(b"x")
    listed = f"{tmp_path}/./a é.txt"
    assert run(RECORDS, listed, listed).text == f"{listed}\t0\t78\n".encode() * 2


@pytest.mark.parametrize(
    "text",
    [
        b"a\r\nb\rc\n\nd",
        b"\r\r\n\n\r\r\n\r",
        b"\0\xff\n\x0b\x0c\x85\r\n",
        BOM,
        BOM[:2],
        BOM + b"\n",
        BOM + BOM + b"a\n" + BOM + b"b",
    ],
)
def test_lines_at_every_split_size(run, text):
    for split_size in range(1, len(text) + 2):
        check(run, text, split_size=split_size)


@pytest.mark.parametrize("ending", [b"\n", b"\r", b"\r\n"])
@pytest.mark.parametrize("edge", [512, 4096, 32768])
def test_endings_at_the_edges_of_reads(run, ending, edge):
    text = b"".join(b"x" * size + ending for size in range(edge - 3, edge + 2))
    for split_size in (1, edge - 1, edge, edge + 1, 2 * edge, "1M"):
        check(run, text, split_size=split_size)


def test_a_delimiter_makes_line_endings_data(run):
    defines = {"textinputformat.record.delimiter": "||"}
    assert read_bytes(run, b"a\r\n||||d|", defines=defines) == [b"a\r\n", b"", b"d|"]


@pytest.mark.parametrize(
    "delimiter", [b"|", b"\0", b"\r\n", b"||", b"|||", b"aba", b"aab", b"abab"]
)
def test_delimiters_at_every_split_size(run, delimiter):
    chance = random.Random(delimiter)
    pieces = [delimiter, delimiter, delimiter[:1], delimiter[1:], b"x", b"\n"]
    text = b"".join(chance.choices(pieces, k=30))[:24]
    for split_size in range(1, len(text) + 2):
        check(run, text, delimiter=delimiter, split_size=split_size)
    text = BOM + b"".join(chance.choices(pieces, k=8000))
    for split_size in (257, 4097, "1M"):
        check(run, text, delimiter=delimiter, split_size=split_size)


@pytest.mark.parametrize("delimiter", [b"||", b"|||", b"|" * 256], ids=len)
def test_a_long_run_of_a_delimiter_that_overlaps_itself(run, delimiter):
    text = b"x" * 4095 + b"|" * 10_001 + b"y" + b"|" * 5000
    for split_size in (1001, 4096, 9000, "1M"):
        check(run, text, delimiter=delimiter, split_size=split_size)


def test_a_cr_does_not_pair_with_the_next_files_lf(run):
    assert read_bytes(run, b"a\r", b"\nb", b"c", b"", b"\r", b"\n") == [
        b"a",
        b"",
        b"b",
        b"c",
        b"",
        b"",
    ]


@pytest.mark.parametrize("delimiter", [None, b"\r", b"\r\n", b"aa"])
@pytest.mark.parametrize("split_size", [16, "1M"])
def test_many_small_files(run, delimiter, split_size):
    chance = random.Random(1)
    texts = [chance.choice([b"", BOM]) + random_text(chance, b"a\r\n", 5) for _ in range(150)]
    check(run, *texts, delimiter=delimiter, split_size=split_size)


def test_more_files_than_one_split_holds(run, tmp_path):
    folder = tmp_path / "many"
    folder.mkdir()
    for number in range(4200):
        (folder / f"{number:04}").write_bytes(b"%d" % number)
    assert_same(read(run, folder), [(f"{n:04}", 0, b"%d" % n) for n in range(4200)])


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_wide_text_becomes_utf8(run, encoding):
    text = "é\r\n\u0a0d\u0d0a\r\U0001f600\n\ufeff\n\nend"
    expected = [record for _, record in records(text.encode())]
    for split_size in (1, 5, "1M"):
        encoded = ENCODINGS[encoding] + text.encode(encoding)
        assert read_bytes(run, encoded, ENCODINGS[encoding], split_size=split_size) == expected


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("shift", ["", "x"])
def test_surrogates_across_reads(run, encoding, shift):
    # With one shift or the other, a pair lies across any edge.
    text = shift + ("\U0001f600" * 500 + "\r\n") * 150
    result = run("wordcount", ENCODINGS[encoding] + text.encode(encoding), split_size="100K")
    assert_same(result.text, word_count(text.encode()))
    assert result.counters["Bytes Read"] == len(ENCODINGS[encoding] + text.encode(encoding))


@pytest.mark.parametrize("good", [2, 200_000])
@pytest.mark.parametrize(
    ("encoding", "bad", "complaint"),
    [
        ("utf-16-le", b"a", "ends inside"),
        ("utf-16-le", b"\x3d\xd8", "ends inside"),
        ("utf-16-le", b"\x3d\xd8a\0", "invalid"),
        ("utf-16-be", b"\xde\x00\0a", "invalid"),
        ("utf-32-le", b"a\0\0", "ends inside"),
        ("utf-32-be", b"\0\x11\0\0", "invalid"),
    ],
)
def test_broken_wide_text_is_refused(run, encoding, bad, complaint, good):
    start = ENCODINGS[encoding] + ("a" * good + "\n").encode(encoding)
    message = refusal(run, start + bad)
    assert complaint in message and f"in-0, byte {len(start)}:" in message


@pytest.mark.parametrize("limit", [0, 1, 3, 4, 5, 300, 604, 606, 607])
@pytest.mark.parametrize("split_size", [500, "1M"])
def test_limit_takes_the_first_records(run, limit, split_size):
    check(run, b"a\r\n\rb\r\nc", b"", PADDING, b"\nd", limit=limit, split_size=split_size)


def test_limit_counts_delimited_records(run):
    for limit in range(6):
        check(run, b"a|||b||", b"||c", delimiter=b"||", limit=limit)


@pytest.mark.parametrize("split_size", [50, "1M"])
@pytest.mark.parametrize("size", [100, 4096, 5000])
@pytest.mark.parametrize("ending", [b"\n", b"\r", b"\r\n", b"||", b""])
def test_max_record_at_its_edge(run, ending, size, split_size):
    delimiter = ending if ending == b"||" else None
    before, after = b"a" + (ending or b"\n"), ending + b"b" * bool(ending)
    options = {"delimiter": delimiter} if delimiter else {}
    options |= {"max_record": size, "split_size": split_size}
    check(run, before + b"x" * size + after, **options)
    message = refusal(run, before + b"x" * (size + 1) + after, **options)
    assert f"in-0, byte {len(before)}:" in message and f"{size} bytes" in message


def test_the_first_record_over_the_limit_is_named(run):
    text = PADDING + (b"x" * 101 + b"\n" + PADDING) * 20
    for options in ({}, {"split_size": 1000}, {"defines": tuning(long=5)}):
        assert f"in-1, byte {len(PADDING)}:" in refusal(run, b"a", text, max_record=100, **options)


@pytest.mark.parametrize(
    ("options", "separator"),
    [
        ({"separator": ","}, b","),
        ({"separator": ""}, b""),
        ({"separator": r"\0\x41\\ and more\t"}, b"\0A\\ and more\t"),
        ({"defines": {"mapreduce.output.textoutputformat.separator": r"\t"}}, rb"\t"),
    ],
)
def test_separator(run, options, separator):
    result = run(JOBS / "shapes" / "own-combine.c", b"a ", **options)
    expected = [[b"", b"2", b"2", b"1"], [b"a", b"0", b"0", b"1"]]
    assert result.text == lines(map(separator.join, expected))
