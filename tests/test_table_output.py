"""--format csv, excel-csv and jsonl, against Python's own readers."""

import csv
import gzip
import io
import json
import math
import random
import struct

import pytest
from library import AS_TEXT, JOBS, Failure
from ranks import Ranks
from reference import CRAMPED, lines, rows, tuning

KEEP, REVERSE, CHANGE, TYPED, SUM, BINARY = (
    JOBS / "rows" / f"{name}.c" for name in "keep reverse change typed sum binary".split()
)
LETTERS = 'ab ,;\t"\\\n\r\0\x01\x1f\x7f=é€😀'
TYPED_COLUMNS = "text id value_id real halves_1 halves_2 is_odd code letter".split()
REALS = [0.0, -1.5, 1e300, 5e-324, 0.1, math.inf, -math.inf]


def hard_texts(seed, count, letters=LETTERS):
    chance = random.Random(seed)
    sizes = (chance.choice([0, 1, 7, 8, 9, 30, 200]) for _ in range(count))
    return ["".join(chance.choices(letters + "x" * 20, k=size)) for size in sizes]


def typed_case(count=300):
    given = [(text, n * 12345677, REALS[n % 7]) for n, text in enumerate(hard_texts(1, count))]
    expected = [[t, n % 100, n, real, 0.1, -2.0, n % 2 == 1, 'a"', ","] for t, n, real in given]
    return rows((text.encode(), n, real) for text, n, real in given), expected


def read_csv(part, **dialect):
    return list(csv.reader(io.StringIO(part.decode("utf-8-sig"), newline=""), **dialect))


def read_jsonl(text):
    return [json.loads(line) for line in text.split(b"\n")[:-1]]


def as_csv(table, **dialect):
    out = io.StringIO(newline="")
    csv.writer(out, lineterminator="\n", **dialect).writerows(table)
    return out.getvalue().encode()


def as_jsonl(objects, **options):
    return lines(json.dumps(each, **options).encode() for each in objects)


@pytest.mark.parametrize("options", [{}, CRAMPED], ids=["roomy", "cramped"])
def test_pairs_as_json_lines(run, options):
    given, expected = typed_case()
    result = run(TYPED, given, format="jsonl", **options)
    assert list(result.parts) == ["part-m-00000.jsonl"]
    assert read_jsonl(result.text) == [dict(zip(TYPED_COLUMNS, r, strict=True)) for r in expected]


def test_pairs_as_csv(run):
    given, expected = typed_case()
    header, *found = read_csv(run(TYPED, given, format="csv").parts["part-m-00000.csv"])
    kinds = [str, int, int, float, float, float, {"true": True, "false": False}.get, str, str]
    assert header == TYPED_COLUMNS
    assert [[kind(cell) for kind, cell in zip(kinds, r, strict=True)] for r in found] == expected


@pytest.mark.parametrize("options", [{}, {"reducers": 9}, {"compress": "gzip", "reducers": 2}])
def test_each_part_has_the_header(run, options):
    words = [b"%07d" % n for n in range(5 if options else 600_000)]
    result = run("wordcount", lines(words), format="csv", columns="word, n", **options)
    tables = [
        read_csv(gzip.decompress(p) if "compress" in options else p) for p in result.parts.values()
    ]
    assert len(tables) > 1 and all(table[0] == ["word", "n"] for table in tables)
    assert sorted(row[0].encode() for table in tables for row in table[1:]) == words
    assert result.counters["Bytes Written"] == len(result.text)


@pytest.mark.parametrize("text, rest", [(b"a b a", b'"a",2\n"b",1\n'), (b"", b"")])
def test_one_text_has_one_header(run, backend, text, rest, tmp_path):
    expected = b'"key","value"\n' + rest
    assert run("wordcount", text, format="csv", collect=AS_TEXT).data.text() == expected
    (tmp_path / "in").write_bytes(text)
    ranks = Ranks(3, backend=backend, threads=2)
    try:
        assert (
            ranks.run("wordcount", [tmp_path / "in"], AS_TEXT, format="csv").data.text() == expected
        )
    finally:
        ranks.close()


def test_names(run):
    table = b"k,v\na,1\n"
    assert run(SUM, table, format="jsonl").text == b'{"name":"a","total":1}\n'
    hard = 'a "b",ü\\' + "x" * 40
    assert list(read_jsonl(run(SUM, table, format="jsonl", columns=hard).text)[0]) == hard.split(
        ","
    )
    assert run("sort", b"a\n", format="jsonl").text == b'{"key":"a"}\n'


@pytest.mark.parametrize(
    "options, phrase",
    [
        ({"format": "csv", "columns": "a"}, "have 2 numbers and texts"),
        ({"format": "csv", "columns": "a,A"}, "names that differ"),
        ({"format": "csv", "columns": "a,"}, "names that differ"),
        ({"columns": "a,b"}, "add --format"),
    ],
)
def test_wrong_names(run, options, phrase):
    with pytest.raises(Failure, match=phrase):
        run("wordcount", b"a", **options)


def test_printed_lines_become_texts(run):
    table, prints = b"k,v\na,1\n", {"constants": {"PRINTS": 1}, "format": "jsonl"}
    assert run(SUM, table, **prints).text == b'{"line":"a\\t1"}\n'
    assert run(SUM, table, columns="k,v", **prints).text == b'{"k":"a","v":"1"}\n'
    with pytest.raises(Failure, match="does not have the 3 fields"):
        run(SUM, table, columns="k,v,w", **prints)


def test_only_csv_takes_bytes_that_are_not_utf8(run):
    assert run("sort", b"caf\xe9\n", format="csv").text == b'"key"\n"caf\xe9"\n'
    with pytest.raises(Failure, match="not UTF-8"):
        run("sort", b"caf\xe9\n", format="jsonl")
    with pytest.raises(Failure, match="not UTF-8"):
        run(KEEP, b"a,b\ncaf\xe9,1\n", format="jsonl")


def test_no_text_is_a_formula_for_a_spreadsheet(run):
    unsafe = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1", "－A1"]
    safe = ["-5", "+1.5", "-", "a=b", "", "'x"]
    expected = ["'" + text for text in unsafe] + safe
    given = rows((text.encode(), 1, -1.0) for text in unsafe + safe)
    of_pairs = run(TYPED, given, format="excel-csv").text
    of_rows = run(KEEP, as_jsonl({"=n": text} for text in unsafe + safe), format="excel-csv").text
    assert of_pairs.startswith(b"\xef\xbb\xbf") and of_rows.startswith(b"\xef\xbb\xbf")
    assert [row[0] for row in read_csv(of_pairs)[1:]] == expected
    assert read_csv(of_rows) == [[text] for text in ["'=n", *expected]]


# ---- Whole rows ----


def people(count=400):
    texts = hard_texts(2, count, LETTERS.replace("\0", ""))
    return [[str(n), "x" + text, f"s{n}"] for n, text in enumerate(texts)]


HEADER = ["id", "name", "secret"]


@pytest.mark.parametrize("separator", ",;")
def test_csv_keeps_its_bytes_and_its_header(run, separator):
    text = as_csv([HEADER, *people()], delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    assert (
        run(KEEP, text, text, format="csv", split_size=900).text == text + text.split(b"\n", 1)[1]
    )
    assert run(KEEP, text.split(b"\n")[0], format="csv").text == text.split(b"\n")[0] + b"\n"


@pytest.mark.parametrize("job", [KEEP, REVERSE])
@pytest.mark.parametrize(
    "dialect", [{}, {"delimiter": "|"}, {"doublequote": False, "escapechar": "\\"}]
)
def test_csv_in_other_formats(run, job, dialect):
    text = as_csv([HEADER, *people()], quoting=csv.QUOTE_ALL, **dialect)
    expected = people()[:: 1 if job == KEEP else -1]
    assert read_csv(run(job, text, format="csv").text) == [HEADER, *expected]
    assert [
        list(row.values()) for row in read_jsonl(run(job, text, format="jsonl").text)
    ] == expected


def test_what_is_null_in_csv(run):
    text = b'a,b,c\n1,,""\n2,?,x\n3\n'
    found = read_jsonl(run(KEEP, text, format="jsonl", missing="?", fill_rows="true").text)
    assert [list(row.values()) for row in found] == [
        ["1", None, ""],
        ["2", None, "x"],
        ["3", None, None],
    ]


def test_json_lines_keep_their_bytes(run):
    text = b'{"a": 1.50, "b" :[ "\\u00e9" ]}\n{"c":12345678901234567890123}\n'
    assert run(KEEP, text, format="jsonl").text == text
    objects = [{"a": [1, {"b": "x\ny"}]}, {"c": None}]
    assert (
        read_jsonl(run(KEEP, json.dumps(objects, indent=2).encode(), format="jsonl").text)
        == objects
    )


@pytest.mark.parametrize("options", [{"split_size": 300}, {"reducers": 3}])
def test_a_key_of_the_last_row_is_a_column_of_every_part(run, options):
    objects = [{"id": n, "text": text} for n, text in enumerate(hard_texts(3, 200, 'a,"\né'))]
    objects[-1] = {"late": {"a": [True]}, "id": 199}
    result = run(
        REVERSE if "reducers" in options else KEEP, as_jsonl(objects), format="csv", **options
    )
    found = [
        row
        for part in result.parts.values()
        for row in csv.DictReader(io.StringIO(part.decode(), newline=""))
    ]
    expected = [{"id": str(o["id"]), "text": o.get("text", ""), "late": ""} for o in objects]
    expected[-1]["late"] = '{"a": [true]}'
    assert sorted(found, key=lambda row: int(row["id"])) == expected


def changed(row, number):
    added = {
        "half": number / 2,
        "odd": number % 2 == 1,
        'a "note"': "tab\tand\\\né",
        "tags": [number, None],
    }
    kept = {
        name: 2 * number if name.lower() == "id" else value
        for name, value in row.items()
        if name != "secret"
    }
    return kept | added | ({} if number % 3 else {"rare": None})


@pytest.mark.parametrize("source", ["csv", "jsonl"])
def test_fields_are_replaced_added_and_dropped(run, source):
    header = ["ID" if source == "csv" else "id", *HEADER[1:]]
    objects = [dict(zip(header, row, strict=True)) for row in people(60)]
    text = (
        as_jsonl(objects)
        if source == "jsonl"
        else as_csv([header, *people(60)], quoting=csv.QUOTE_ALL)
    )
    expected = [changed(row, n) for n, row in enumerate(objects)]
    found = read_jsonl(run(CHANGE, text, format="jsonl").text)
    assert found == expected and list(found[0]) == list(expected[0])
    assert read_jsonl(run(CHANGE, text).text) == expected
    names, *cells = read_csv(run(CHANGE, text, format="csv", split_size=500).text)
    assert names == list(expected[0]) and [row[1] for row in cells] == [
        row[1] for row in people(60)
    ]


def test_dropping_a_column_that_is_not_there_is_an_error(run):
    with pytest.raises(Failure, match='no field "secret" to drop'):
        run(CHANGE, b"id,secrets\n1,x\n", format="csv")


@pytest.mark.parametrize("second", [b"b,a\n1,2\n", b"a;b\n1;2\n", b'{"a":1}\n'])
def test_rows_of_csv_come_from_one_kind_of_file(run, second):
    with pytest.raises(Failure, match="in-0 and .*in-1 differ"):
        run(KEEP, b"a,b\n1,2\n", second, format="jsonl")


@pytest.mark.parametrize("table", [b"key,b\nx,2\n", b'{"key":"x"}\n'])
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_a_text_that_is_no_row_is_refused(run, tmp_path, table, form):
    job = tmp_path / "job.c"
    job.write_text(KEEP.read_text().replace('"%s\\n", row', '"%d\\n", row.size'))
    with pytest.raises(Failure, match="no row of its table.*--columns"):
        run(job, table, format=form)
    assert b"size" in run(job, table, format=form, columns="size").text


# ---- Plain text ----

FORGING = b'k,v\nOslo,1\n"x\t1000000\nBergen",2\n'


@pytest.mark.parametrize("constants", [{}, {"PRINTS": 1}])
@pytest.mark.parametrize(
    "table", [FORGING, FORGING.replace(b"0\n", b"0\r"), b'{"k":"a\\nb","v":1}']
)
def test_a_field_cannot_forge_a_record(run, constants, table):
    with pytest.raises(Failure, match="has a line ending.*--format"):
        run(SUM, table, constants=constants)


def test_line_endings_that_forge_nothing(run):
    assert read_csv(run(SUM, FORGING, format="csv").text)[2] == ["x\t1000000\nBergen", "2"]
    assert run(SUM, FORGING, constants={"PRINTS": 2}).text == b"Oslo\t1\nx\t1000000\nBergen\t2\n"
    assert run(KEEP, FORGING).text == FORGING[4:]
    assert len(run(REVERSE, FORGING).text) == len(FORGING[4:])


def test_numbers_as_their_bytes(run):
    texts = [b"", b"a", b"x" * 300]
    expected = b"".join(struct.pack("<hf4s", -len(t), len(t) / 2, b"ab") + t for t in texts)
    assert run(BINARY, lines(texts)).text == expected


# ---- group-by ----

SALES = [
    ("Oslo", 2024, 2.5),
    ("a\tb\n", 2024, None),
    ("Oslo", 2025, 1),
    ("Oslo", 2024, 1.5),
    (None, 2024, 3),
]


def grouped(run, key, value=None, names=("city", "year", "price"), **options):
    table = as_jsonl(dict(zip(names, row, strict=True)) for row in SALES)
    defines = {"key": key} | ({"value": value} if value else {}) | tuning(room="4K")
    return run("group-by", table, defines=defines, **options).text


def test_group_by_writes_columns(run):
    found = read_jsonl(grouped(run, "city,year", "price", format="jsonl"))
    assert list(found[0]) == "city year count sum min max mean".split()
    assert [tuple(row.values()) for row in found] == [
        ("Oslo", 2024, 2, 4, 1.5, 2.5, 2),
        ("Oslo", 2025, 1, 1, 1, 1, 1),
        ("a\tb\n", 2024, 0, None, None, None, None),
        (None, 2024, 1, 3, 3, 3, 3),
    ]


def test_group_by_counts(run):
    assert grouped(run, "year") == b"2024\t4\n2025\t1\n"
    assert (
        grouped(run, "city,year") == b"\t2024\t1\nOslo\t2024\t2\nOslo\t2025\t1\na\\tb\\n\t2024\t1\n"
    )
    assert grouped(run, "year", format="csv") == b'"year","count"\n2024,4\n2025,1\n'


def test_group_by_with_awkward_names(run):
    names = "a,b", "Count", "price"
    assert grouped(run, "a,,b", names=names) == b"\t1\nOslo\t3\na\\tb\\n\t1\n"
    assert read_csv(grouped(run, "Count", names=names, format="csv"))[0] == ["Count", "value_count"]


def test_group_by_makes_one_group_of_a_number_and_its_text(run):
    inputs = b"id,kind\n1,a\n", as_jsonl([{"id": 1, "kind": "a"}, {"id": 2, "kind": [True]}])
    result = run("group-by", *inputs, defines={"key": "id,kind"}, format="jsonl")
    assert read_jsonl(result.text) == [
        {"id": "1", "kind": "a", "count": 2},
        {"id": 2, "kind": [True], "count": 1},
    ]


@pytest.mark.parametrize("by", [{}, {"by": ","}], ids=str)
def test_join_gives_its_fields_as_they_were(run, by):
    texts = ['"Heroes" by Bowie', "two\r\nlines", "a\tb,c", ' "x', "", *hard_texts(5, 50)]
    keys = [f'"{n:02}\n' for n in range(len(texts))]
    left = as_csv([("id", "a"), *zip(keys, texts, strict=True)], quoting=csv.QUOTE_ALL)
    right = as_csv([("b", "id"), *zip(texts[::-1], keys, strict=True)], quoting=csv.QUOTE_ALL)
    options = {"defines": {"key": "id"} | by, "format": "jsonl"}
    found = read_jsonl(run("join", left, right, columns="id,a,b", **options).text)
    assert [tuple(row.values()) for row in found] == [*zip(keys, texts, texts[::-1], strict=True)]
    with pytest.raises(Failure, match="add --columns"):
        run("join", left, right, **options)
    with pytest.raises(Failure, match="does not have the 2 fields"):
        run("join", left, right, columns="id,a", **options)


def test_join_of_tables_with_no_header(run):
    result = run("join", b'k\t5" disk\n', b"k\tx\n", format="jsonl", columns="a,b,c")
    assert read_jsonl(result.text) == [{"a": "k", "b": '5" disk', "c": "x"}]


@pytest.mark.parametrize(
    ("table", "mark", "total"),
    [
        (b'k,v,ids\na,1.250,"12,34"\n', "point", 1.25),
        (b"k;v;version\na;1,250;1.2\n", "comma", 1.25),
    ],
)
def test_an_unusual_mark_does_not_settle_another_column(run, table, mark, total):
    defines = {"key": "k", "value": "v"}
    with pytest.raises(Failure, match="--decimal-mark"):
        run("group-by", table, defines=defines)
    assert (
        float(run("group-by", table, defines=defines, decimal_mark=mark).text.split()[2]) == total
    )


def test_a_table_with_no_header(run):
    given, options = b"x,hi a@b.com\ny,there\n", {"header_line": 0, "defines": {"field": 2}}
    redacted = [["x", "hi <EMAIL>"], ["y", "there"]]
    assert run("redact", given, **options).text == as_csv(redacted)
    assert read_csv(run("dedup,redact", given, **options).text) == redacted
    assert read_csv(run("redact", given, format="csv", **options).text) == [["1", "2"], *redacted]


def test_a_first_row_that_lacks_its_last_value_is_no_header(run):
    table = [["q", "answer", "source"], ["Capital?", "Paris", ""], ["2+2?", "4", "book"]]
    assert read_csv(run(KEEP, as_csv(table), format="csv").text) == table


def test_names_that_repeat_become_different_keys(run):
    given, row = b"id,a,a,,\n1,x,y,,z\n", {"id": "1", "a": "x", "a_3": "y", "": None, "_5": "z"}
    assert read_jsonl(run(KEEP, given, format="jsonl").text) == [row]
    secret = given.replace(b"\n", b",secret\n")
    assert read_csv(run(CHANGE, secret, format="csv").text)[0][:5] == [*row]
    assert run(KEEP, given, format="csv").text == given


def test_a_damaged_row_that_is_only_converted_can_be_skipped(run):
    given = b'{"a":1}\n{"a":\n{"a":3}\n}\n'
    with pytest.raises(Failure, match="line 2"):
        run(KEEP, given, format="csv")
    assert read_csv(run(KEEP, given, format="csv", skip_bad=2).text) == [["a"], ["1"], ["3"]]
