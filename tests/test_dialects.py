"""A table gives the rows that were written, or a refusal that names the flag: never other rows."""

import csv
import io
import json
import os
import random

import pytest
from library import JOBS, Failure
from reference import BOM, lines
from test_tables import CELLS, CLEAN, SUMMARY, group_by, refusal, shown, written

SEEDS = range(int(os.environ.get("WARPMILL_TEST_SEEDS", "4")))
QUOTING = {
    "minimal": ({}, "double"),
    "all": ({"quoting": csv.QUOTE_ALL}, "double"),
    "texts": ({"quoting": csv.QUOTE_NONNUMERIC}, "double"),
    "backslash": ({"doublequote": False, "escapechar": "\\"}, "backslash"),
    "all-backslash": (
        {"doublequote": False, "escapechar": "\\", "quoting": csv.QUOTE_ALL},
        "backslash",
    ),
    "only-backslash": ({"escapechar": "\\", "quoting": csv.QUOTE_NONE}, "backslash"),
    "none": ({"quoting": csv.QUOTE_NONE, "quotechar": None}, "none"),
}
PIECES = ["Oslo", "a b", "é", "7", "x", '"', '"', ",", ";", "\t", "|", "\n", "\r\n", "\\", " ", "#"]


def random_table(chance, quoting):
    separator = "\t" if quoting == "none" else chance.choice(",;\t|")
    pieces = PIECES[:5] + chance.sample(PIECES[5:], chance.choice([0, 1, 2, 4, 11]))
    if quoting == "none":
        pieces = [piece for piece in pieces if piece not in ("\t", "\n", "\r\n")]

    def cell():
        return "".join(chance.choices(pieces, k=chance.choice([0, 1, 1, 2, 4])))

    rows = [[cell(), cell(), chance.randrange(99)] for _ in range(chance.choice([1, 2, 3, 9, 60]))]
    order = chance.sample(range(3), 3)
    text = io.StringIO()
    ending = chance.choice(["\n", "\r\n"]) if "\r\n" not in pieces else "\r\n"
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, **QUOTING[quoting][0])
    writer.writerows([row[at] for at in order] for row in [["a", "b", "c"], *rows])
    title = chance.choice(["", "", "", "Report\n", "Report, final\n\n", "# made\n# by hand\n"])
    flags = {
        "csv_separator": separator,
        "csv_quotes": QUOTING[quoting][1],
        "csv_blanks": "keep",
        "header_line": title.count("\n") + 1,
    }
    expected = shown([[str(each) for each in row] for row in rows])
    return (title + text.getvalue()).encode(), flags, expected


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("quoting", QUOTING)
def test_random_tables(run, quoting, seed):
    chance, refused = random.Random(f"{quoting} {seed}"), 0
    for _ in range(20):
        text, flags, expected = random_table(chance, quoting)
        split_size = chance.choice([40, 300, "1M"])
        assert run(CELLS, text, split_size=split_size, **flags).text == expected, text
        try:
            assert run(CELLS, text, split_size=split_size).text == expected, text
        except Failure as failure:
            assert "in-0" in failure.message and " --" in failure.message, text
            refused += 1
    assert refused <= (3 if QUOTING[quoting][1] == "double" else 14)


def sums(run, text, **options):
    result = group_by(run, text, **{"defines": {"key": "k", "value": "v"}} | options)
    return {line.split(b"\t")[0]: line.split(b"\t")[2] for line in result.splitlines()}


MANY = b"a,1\n" * 20_000
READ = {
    "row names": (b'"k","v"\n"1","a",1\n"2","b",2\n', {b"a": b"1.0", b"b": b"2.0"}),
    "numbered rows": (b"k,v\n1,a,1\n2,b,2\n", {b"a": b"1.0", b"b": b"2.0"}),
    "quote in tsv": (b'k\tt\tv\na\t"Heroes" of old\t1\n', {b"a": b"1.0"}),
    "late quotes in tsv": (
        b'k\tv\n5"\t1\n' + b"a\t0\n" * 300 + b'"b"\t2\n',
        {b'5"': b"1.0", b"a": b"0.0", b'"b"': b"2.0"},
    ),
    "backslash": (b'k,v\n"TV 50\\"",1\n"a, b",2\n', {b'TV 50"': b"1.0", b"a, b": b"2.0"}),
    "path": (b'k,v\n"C:\\new\\",1\nD:\\,2\n', {b"C:\\\\new\\\\": b"1.0", b"D:\\\\": b"2.0"}),
    "blanks": (b'id, k, v\n1, "Oslo", 2\n2, Oslo , 3\n', {b"Oslo": b"5.0"}),
    "unnamed column": (b"k,v,\na,1,\na,4,checked\n", {b"a": b"5.0"}),
    "header's trailing separator": (b"k,v,\na,1\na,4\n", {b"a": b"5.0"}),
    "thousands": (b"k;v;rate\na;2.155;19,47\nb;870;4,85\n", {b"a": b"2155.0", b"b": b"870.0"}),
    "addresses": (b"k,v,at\na,1.5,192.168.100.200\na,1,10.0.0.1\n", {b"a": b"2.5"}),
    "bars in quotes": (b'k,v,n\na,1,"x:\np|q|r\n1|2|3\n4|5|6\n7|8|9"\n', {b"a": b"1.0"}),
    "cat": (BOM + b"k,v\na,1\n" + BOM + b"k,v\na,2\nk,v\n", {b"a": b"3.0"}),
    "missing": (b"k,v\na,1\na,#N/A\na,None\na,<NA>\na,\\N\n", {b"a": b"1.0"}),
    "header alone": (b"Report\nk,v\n\n", {}),
    "preamble": (b"Account;123\nOwner;Jo\n\nday;k;v\n1;a;2,5\n", {b"a": b"2.5"}),
    "header with #": (b"#,k,v\n1,a,2\n2,a,3\n", {b"a": b"5.0"}),
    "firehose": (b'{"k":"a","v":1}{"k":"}{","v":2}', {b"a": b"1.0", b"}{": b"2.0"}),
    "empty array": (b" [ ]\n", {}),
}


@pytest.mark.parametrize("text, expected", READ.values(), ids=READ)
def test_one_reading(run, text, expected):
    assert sums(run, text) == expected


def case(text, phrase, flags=None, expected=None):
    return text, phrase, flags, expected


REFUSED = {
    "joined exports": case(b"k,v\n" + b"a,1\n" * 40 + b"k,v,n\n" + b"b,1,x\n" * 60, "line 42"),
    "joined, apart": case(b"k,v\na,1\n\nk,v,n\n" + b"b,1,x\n" * 60, "line 4"),
    "joined, other separator": case(b"k;v\na;1\na;2\nk,v\n" + b"b,1\n" * 60, "--csv-separator"),
    "header in the middle": case(b"a,1\nb,2\nk,v\n" + b"c,1\n" * 9, "--header-line"),
    "NUL in names": case(b"k,v,n\0a,n\0b\n" + b"a,1,x,y\n" * 99, "line 1: the header has a NUL"),
    "error page": case(b"404: Not Found", 'no column is called "k"'),
    "header alone": case(b"k,other\n", 'no column is called "v"'),
    "unquoted comma": case(
        b"k,v\nr, Inc,5\n", "--row-names", {"row_names": True}, {b" Inc": b"5.0"}
    ),
    "shifted": case(b"k,v,n\nAcme,1,250,\nLamp,20,ok\n", "(line 2): the row has 4 fields"),
    "some trailing": case(
        b"k,v\na,1,\na,2\n", "--trailing-separator", {"trailing_separator": True}, {b"a": b"3.0"}
    ),
    "short": case(b"k,v,n\na,1,x\na,2\na\n", "--fill-rows", {"fill_rows": True}, {b"a": b"3.0"}),
    "stray quotes": case(
        b'k\tt\tv\na\t"I came\t1\nb\tI left"\t4\n',
        "line 2: the quotes here could enclose",
        {"csv_quotes": "none"},
        {b"a": b"1.0", b"b": b"4.0"},
    ),
    "late stray quotes": case(
        b"k\tv\n" + b"a\t0\n" * 20_000 + b'"a\t1\nb"\t4\n',
        "(line 20002): the quotes here could enclose",
        {"csv_quotes": "none"},
        {b"a": b"0.0", b'"a': b"1.0", b'b"': b"4.0"},
    ),
    "backslash or text": case(
        b"k,v\na\\\\b,1\n", "--csv-quotes", {"csv_quotes": "backslash"}, {b"a\\\\b": b"1.0"}
    ),
    "blanks": case(b"v,k\n1, a\n", "--csv-blanks", {"csv_blanks": "trim"}, {b"a": b"1.0"}),
    "dash": case(b"k,v\na,1\na,-\n", "--missing", {"missing": "-"}, {b"a": b"1.0"}),
    "both marks": case(
        b"k;v;w\na;1,5;2.5\n", "--decimal-mark", {"decimal_mark": "comma"}, {b"a": b"1.5"}
    ),
    "point in semicolons": case(b"k;v\na;2.155\n", "decimals or thousands"),
    "late comma": case(b"k,v\n" + MANY + b'a,"1,5"\n', '(line 20002): "1,5" has a decimal comma'),
    "json name": case(
        b'{"K":"a","v":1}\n', 'no record has a value for "k" (the nearest name is "K")'
    ),
    "cut array": case(b'[{"k":"a","v":1},\n', "ends inside a JSON array"),
    "late objects": case(
        b'{"k":"a","v":0}\n' * 300 + b'{"k":"a","v":1}{"k":"a","v":2}\n',
        "--json-records objects",
        {"json_records": "objects"},
        {b"a": b"3.0"},
    ),
}


@pytest.mark.parametrize("text, phrase, flags, expected", REFUSED.values(), ids=REFUSED)
def test_a_refusal_and_its_flag(run, text, phrase, flags, expected):
    assert phrase in refusal(run, text, defines={"key": "k", "value": "v"})
    if flags:
        assert sums(run, text, **flags) == expected


def test_a_header_of_numbers(run):
    text, by_number = b"1,2\n1,5\n", {"defines": {"key": 1, "value": 2}}
    assert "--header-line 1 for the first, or --header-line 0" in refusal(run, text, **by_number)
    assert sums(run, text, header_line=0, **by_number) == {b"1": b"7.0"}
    assert sums(run, text, header_line=1, **by_number) == {b"1": b"5.0"}


def test_a_row_of_words_that_equals_the_header(run):
    text = b"a,b,c\nx,y,z\na,b,c\n"
    with pytest.raises(Failure, match=r"line 3\).*--repeated-header"):
        run(CELLS, text)
    assert run(CELLS, text, repeated_header="skip").text == shown(["xyz"])
    assert run(CELLS, text, repeated_header="keep").text == shown(["xyz", "abc"])


@pytest.mark.parametrize(
    "values",
    [
        ["Home | Shop", "Cart | Shop"],
        ["Drama|Crime", "Comedy|Family", "Horror", "War|History"],
        ["one", "two", "wait; see"],
        ["Al", "Bo", "Doe, Jo"],
    ],
    ids=str,
)
def test_one_column_is_not_taken_for_titles(run, values):
    text = lines([value.encode() for value in ["a", *values]])
    with pytest.raises(Failure, match="line 1: .* the name of the only column"):
        run("group-by", text, defines={"key": "a"})
    found = run("group-by", text, defines={"key": "a"}, csv_separator="\\t").text
    assert found == lines([f"{value}\t1".encode() for value in sorted(values)])


@pytest.mark.parametrize("title", ["Report\n\n", "# Report\n", "Report||\n"])
def test_a_title_above_words(run, title):
    assert run(CELLS, f"{title}a|b|c\nx|y|z\n".encode()).text == shown(["xyz"])


def test_what_is_left_out_is_counted(run):
    files = b"Prices\nof 2026\n" + CLEAN + CLEAN[:16], b"Empty\n" + CLEAN[:16]
    result = run("group-by", *files, defines={"key": "city", "value": "price"}, split_size=20)
    assert result.text == SUMMARY and "Rows with no key" not in result.counters
    assert (result.counters["Title rows"], result.counters["Repeated headers"]) == (3, 1)


@pytest.mark.parametrize(
    "text, phrase",
    [
        (b"k,v\n" + MANY + b'"TV 50\\"",1\nradio,2\n"a, b",8\n', "join 3 lines"),
        (b'{"k":"a","v":1}{"k":{"a","v":1}{"k":"b","v":2}', "invalid JSON"),
    ],
)
def test_skipping_never_takes_a_good_row(run, text, phrase):
    assert phrase in refusal(run, text, defines={"key": "k", "value": "v"}, skip_bad=9)


@pytest.mark.parametrize("options", [{}, {"limit": 10**6}], ids=["guessing", "exact"])
@pytest.mark.parametrize("split_size", ["40K", "100K", "333K"])
def test_a_long_field_of_rows(run, split_size, options):
    rows = (
        [["1", "2", "3"]] * 30_000 + [["a", "7,8,9\n" * 60_000, "c"]] + [["4", "5", "6"]] * 30_000
    )
    files = written(rows[:5]), written(rows), b"a,b,c\n", written(rows)
    result = run(CELLS, *files, split_size=split_size, **options)
    assert result.text == shown(rows[:5] + rows * 2)
    assert result.counters["Map input records"] == 5 + 2 * len(rows)
    assert result.counters["Bytes Read"] == sum(map(len, files))


@pytest.mark.parametrize("split_size", [30, 700, "1M"])
@pytest.mark.parametrize("layout", ["glued", "indented", "array", "indented array"])
def test_json_in_any_layout(run, layout, split_size):
    chance = random.Random(layout)
    rows = [["".join(chance.choices('{}[]"\\,\n x', k=4)) + "y" for _ in "abc"] for _ in range(300)]
    objects = [dict(zip("abc", row, strict=True)) | {"more": [{"a": {}}]} for row in rows]
    indent = 2 if "indented" in layout else None
    if "array" in layout:
        text = json.dumps(objects, indent=indent)
    else:
        text = "\n"[: bool(indent)].join(json.dumps(each, indent=indent) for each in objects)
    assert run(CELLS, text.encode(), split_size=split_size).text == shown(rows)


def test_an_indented_object_is_named_by_its_line(run):
    text = json.dumps([{"city": "a", "price": price} for price in (1, "x")], indent=1).encode()
    assert "(line 6): price" in refusal(run, text)


def test_a_json_name_counts_if_any_record_has_it(run):
    text = b'{"k":"a"}\n' * 3000 + b'{"k":"a","v":null}\n'
    assert sums(run, text, split_size=500) == {b"a": b""}


# ---- join and side data ----

PEOPLE = [["Oslo", "Doe, Jo"], ["Rome", 'Al "B"'], ["Bern", "Mo"]]
LANDS = [["NO", "Oslo"], ["IT", "Rome"]]
JOINED = b'Oslo\tDoe, Jo\tNO\nRome\tAl "B"\tIT\n'


def saved(header, rows, title="", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([*header, rows[0], ["", ""], *rows[1:]])
    return (title + text.getvalue()).encode()


SAVED = pytest.mark.parametrize(
    "form",
    [
        {},
        {"delimiter": ";", "title": "\ufeffCities, 2026\n\n"},
        {"delimiter": "\t", "quoting": csv.QUOTE_ALL},
        {"delimiter": "|", "lineterminator": "\n"},
    ],
    ids=str,
)


@SAVED
def test_join_by_name(run, form):
    left, right = (
        saved([["City", "name"]], PEOPLE, **form),
        saved([["land", "town"]], LANDS, **form),
    )
    assert run("join", left, right, defines={"key": "city", "right": "town"}).text == JOINED
    with pytest.raises(Failure, match='in-1.*no column is called "city"'):
        run("join", left, right, defines={"key": "city"})


def test_join_with_quotes_and_no_header(run):
    left, right = saved([], PEOPLE), saved([], [row[::-1] for row in LANDS], delimiter=";")
    assert run("join", left, right).text == JOINED
    expected = b'"Doe, Jo",1,"x,""y"""\n'
    assert (
        run(
            "join", b'"Doe, Jo",1\n"Doe, Al",2\n', b'"Doe, Jo","x,""y"""\n', defines={"by": ","}
        ).text
        == expected
    )
    with pytest.raises(Failure, match="lacks the separator"):
        run("join", b"Oslo;1\n", b"Oslo,x\n", defines={"by": ","})


def test_join_refuses_files_whose_columns_differ(run, tmp_path):
    (tmp_path / "left").mkdir()
    (tmp_path / "left/a").write_text("id,x,y\n1,p,q\n")
    (tmp_path / "left/b").write_text("ID;X;Y\n1;P;Q\n")
    tables, key = (tmp_path / "left", b"id,z\n1,r\n"), {"key": "id"}
    assert run("join", *tables, defines=key).text == b"1\tp\tq\tr\n1\tP\tQ\tr\n"
    (tmp_path / "left/c").write_text("y,id,x\nQ,2,P\n")
    with pytest.raises(Failure, match='left/c has "y", "id", "x"'):
        run("join", *tables, defines=key)


def test_join_of_empty_keys_and_of_fields_that_start_with_a_quote(run):
    left, right = b'id,x\n,a\n"""1","""q"\n', b'id,y\n,b\n"""1",c\n'
    result = run("join", left, right, defines={"key": "id", "by": ","})
    assert [*csv.reader(io.StringIO(result.text.decode()))] == [['"1', '"q', "c"]]
    assert result.counters["Rows with no key"] == 2


def test_join_of_json(run):
    right = b'{"land":"NO","city":"Oslo"}'
    result = run("join", b"city,n\nOslo,1\n", right, defines={"key": "city"})
    assert result.text == b"Oslo\t1\t" + right + b"\n"


def translate(run, engine, names, **options):
    sides = {"names": engine.from_bytes(names, "names"), "numbers": engine.from_bytes(b"")}
    result = run(JOBS / "data" / "translate.c", b"Oslo\nRome\n", sides=sides, **options)
    return [line[:-5] for line in result.text.splitlines()][::-1]


@SAVED
def test_side_data_by_name(run, engine, form):
    table = saved([["Name", "city"]], [row[::-1] for row in PEOPLE], **form)
    assert translate(run, engine, table, side_columns="names=city,name") == [b"Doe, Jo", b'Al "B"']
    with pytest.raises(Failure, match='names.*no column is called "town"'):
        translate(run, engine, table, side_columns="names=town,name")
    with pytest.raises(Failure, match="have 2 fields, but --side-columns"):
        translate(run, engine, table, side_columns="names=city")
    with pytest.raises(Failure, match="--side-columns takes NAME=COLUMN"):
        translate(run, engine, table, side_columns="nmaes=city,name")


def test_side_data_with_quotes_and_no_header(run, engine):
    assert translate(run, engine, saved([], PEOPLE), separator=",") == [b"Doe, Jo", b'Al "B"']
    own = lines([b'Oslo\t"said', b'Rome\t"it" so'])
    assert translate(run, engine, own) == [b'"said', b'"it" so']
