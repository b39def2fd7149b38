"""CSV, TSV and JSON Lines as a job's rows, against Python's csv and json."""

import csv
import gzip
import io
import json
import random

import pytest
from library import JOBS, Failure
from reference import BOM, CRAMPED, java_float, lines

CELLS = JOBS / "files" / "cells.c"
BY_CITY = {"key": "city", "value": "price"}
CLEAN = b"city,price,note\nOslo,1.5,x\nRome,2.25,y\nOslo,-3,z\n"
SUMMARY = b"Oslo\t2\t-1.5\t-3.0\t1.5\t-0.75\nRome\t1\t2.25\t2.25\t2.25\t2.25\n"


def shown(rows):
    rows = (row for row in rows if any(cell.strip(" \t\r\n") for cell in row))
    return lines(b"|".join(cell.encode().hex(" ").encode() for cell in row) for row in rows)


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([["a", "b", "c"], *rows])
    return text.getvalue().encode()


def group_by(run, *inputs, **options):
    return run("group-by", *inputs, **{"defines": BY_CITY} | options).text


def refusal(run, *inputs, **options):
    with pytest.raises(Failure) as caught:
        group_by(run, *inputs, **options)
    return caught.value.message


@pytest.mark.parametrize("seed", range(12))
def test_quoted_fields_across_every_edge(run, seed):
    chance = random.Random(seed)
    pieces = ['"', '""', '"' * 70, ",", ";", "\t", "\n", "\r\n", "\r", "é", "x", "word " * 20]
    rows = [
        ["".join(chance.choices(pieces, k=chance.choice([0, 1, 2, 9]))) for _ in range(3)]
        for _ in range(400)
    ]
    text = written(
        rows,
        delimiter=",;\t|"[seed % 4],
        quoting=[csv.QUOTE_MINIMAL, csv.QUOTE_ALL][seed // 4 % 2],
    )
    for options in {}, {"split_size": chance.choice([200, 5000, 9000])}, CRAMPED:
        assert run(CELLS, text, **options).text == shown(rows)


def test_every_split_size(run):
    rows = [["1", 'x\n"', ""], ['"', "\n", ",\r\n"], ["", "", "z"]]
    for size in range(1, 30):
        assert run(CELLS, written(rows), split_size=size).text == shown(rows)


@pytest.mark.parametrize("split_size", [100, 6000, "1M"])
def test_a_quote_inside_an_unquoted_field_is_text(run, split_size):
    text = "a,b,c\n" + '5" disk,"two\nlines",6\'2"\nsay "hi,x"""y,"q"\n' * 600
    rows = list(csv.reader(io.StringIO(text)))[1:]
    assert run(CELLS, text.encode(), split_size=split_size).text == shown(rows)


def test_a_long_field_without_quotes_inside(run):
    rows = (
        [["1", "2", "3"]] * 30_000 + [["a", "plain line\n" * 30_000, "c"]] + [["4", "5", "6"]] * 9
    )
    assert run(CELLS, written(rows), split_size="100K").text == shown(rows)


FORMS = {
    "bom and crlf": BOM + CLEAN.replace(b"\n", b"\r\n"),
    "cr, unterminated": CLEAN.replace(b"\n", b"\r")[:-1],
    "utf-16 with tabs": CLEAN.replace(b",", b"\t").decode().encode("utf-16"),
    "bars": CLEAN.replace(b",", b"|"),
    "decimal commas": CLEAN.replace(b",", b";").replace(b".", b","),
    "quoted decimal commas": b'city,price\nOslo,"1,5"\nRome,"2,25"\nOslo,-3\n',
    "sep line": b"sep=;\n" + CLEAN.replace(b",", b";"),
    "letter case and blanks": CLEAN.replace(b"city,price", b' City ,"PRICE"'),
    "title": b"Prices\n" + CLEAN,
    "titles": b"Prices, by city\n\nin euros\nof 2026\n" + CLEAN,
    "title of equal width": b"Prices, cities, notes\n\n" + CLEAN,
    "comment of equal width": b"# made, by, hand\n" + CLEAN,
    "padded title": b"Prices,2026,\n,,\n" + CLEAN,
    "empty rows": b"\n" + CLEAN.replace(b"y\n", b"y\n\n,,\n  \n") + b",,\n\n",
    "trailing separators": CLEAN.replace(b"\n", b",\n").replace(b"note,", b"note"),
    "unnamed index": b",price,city\n0,1.5,Oslo\n1,2.25,Rome\n2,-3,Oslo\n",
    "gzip": gzip.compress(CLEAN),
    "json": b'{"city":"Oslo","price":1.5}\n\n{"price":"2.25","city":"\\u0052ome"}\r\n'
    b' {"city":"Oslo","more":{"price":9},"price":-3e0}',
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_ordinary_forms_of_one_table(run, text):
    assert group_by(run, text) == SUMMARY


def test_each_file_has_its_own_header(run):
    files = b"city,price\nOslo,1.5", b"", b"price;city\n", b"price;city\n2,25;Rome\n"
    assert group_by(run, *files, b'{"city":"Oslo","price":-3}\n') == SUMMARY


def test_limit_counts_rows(run):
    assert (
        group_by(run, b'city,price\n"a\nb",1\nc,2\n', limit=1) == b"a\\nb\t1\t1.0\t1.0\t1.0\t1.0\n"
    )


@pytest.mark.parametrize(
    ("values", "total"),
    [
        (["1,234.5", "1,000"], 2234.5),
        (["1.234,5", "1.000"], 2234.5),
        (["1,234,567"], 1234567),
        (["0,125", "1,250"], 1.375),
        (["1.250", "1.5e3"], 1501.25),
        (["\u22121\u00a0234,5", "2 000", "n/a", "NULL"], 765.5),
    ],
)
def test_a_files_numbers_show_its_decimal_mark(run, values, total):
    text = "city;other;price\n" + "".join(f"a;15;{value}\n" for value in values)
    assert group_by(run, text.encode()).split(b"\t")[2] == java_float(float(total))


def test_flags_settle_what_is_ambiguous(run):
    text = b"city;price\na;1,250\n"
    assert "--decimal-mark" in refusal(run, text)
    assert b"\t1.25\t" in group_by(run, text, decimal_mark="comma")
    assert b"\t1250.0\t" in group_by(run, text, decimal_mark="point")
    text = b"city;price,x\na;1,5\n"
    assert '"," or by ";"' in refusal(run, text)
    assert b"a\t1\t1.5\t" in group_by(
        run, text, csv_separator=";", defines={"key": "city", "value": "price,x"}
    )
    assert "--header-line" in refusal(run, b"one,two,three\n" + CLEAN)
    assert group_by(run, b"one,two,three\n" + CLEAN, header_line=2) == SUMMARY
    bare = CLEAN.split(b"\n", 1)[1]
    assert group_by(run, bare, header_line=0, defines={"key": 1, "value": 2}) == SUMMARY


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (CLEAN + b"Rome,1\n", "(line 5): the row has 2 fields, but the header has 3"),
        (CLEAN + b"Rome, Italy,1,x\n", "(line 5): the row has 4 fields"),
        (
            b'T\n\ncity,price\n"a\nb",1\nc,many\n',
            '(line 6): price is "many", which is not a number',
        ),
        (CLEAN + b'"Ro"me,1,x\n', "(line 5): field 1 goes on after its closing quote"),
        (CLEAN + b'"Rome,1,x\n', "byte 49: the file ends inside a quote"),
        (b"town,price\na,1\n", 'no column is called "city"; the columns are "town", "price"'),
        (b"City,CITY,price\na,b,1\n", 'more than one column is called "city"'),
        (b'Prices\n{"city":"a","price":1}\n', "(line 1): invalid JSON"),
        (b'{"city":"a","price":1}\n{"city":"a",}\n', "(line 2): invalid JSON at column"),
    ],
)
def test_a_bad_table_is_named(run, text, phrase):
    message = refusal(run, text, CLEAN)
    assert "in-0" in message and phrase in message


def test_the_exact_name_comes_first(run):
    assert group_by(run, b"City,city,CITY,price\na,b,c,1\n").startswith(b"b\t1\t")


@pytest.mark.parametrize("form", ["csv", "json"])
def test_group_by(run, form):
    chance = random.Random(5)
    keys = ["a", "b,c", 'd"e', "f\tg", "é", ""]
    rows = [
        (chance.choice(keys), chance.choice([None, chance.randint(-99, 99) / 4]))
        for _ in range(3000)
    ]
    rows = [row for row in rows if row != ("", None)] + [("none", None)]
    if form == "csv":
        text, defines = written([(*row, "") for row in rows]), {"key": "a", "value": "b"}
    else:
        text = lines(json.dumps({"a": {"k": key}, "b": [0, value]}).encode() for key, value in rows)
        defines = {"key": "a.k", "value": "b[1]"}
    expected = []
    for key in sorted({key for key, _ in rows}, key=str.encode):
        own = [value for other, value in rows if other == key and value is not None]
        numbers = (
            map(java_float, (sum(own), min(own), max(own), sum(own) / len(own)))
            if own
            else [b""] * 4
        )
        expected.append(b"\t".join([key.replace("\t", "\\t").encode(), b"%d" % len(own), *numbers]))
    assert group_by(run, text, defines=defines, split_size=5000) == lines(expected)


@pytest.mark.parametrize("rows", [10_000, 200_000])
def test_an_unclosed_quote_does_not_swallow_the_next_file(run, rows):
    unclosed = b'city,price\na,1\n"b,1\n' + b"city,1\n" * rows
    message = refusal(run, unclosed, b'city,price\nx",1\n"y",2\n')
    assert "in-0, byte 15" in message and "quote" in message


def test_an_exponent_is_not_a_group_of_thousands(run):
    assert '"1.5e3", which is not a number' in refusal(
        run, b"city;price\na;1.5e3\n", decimal_mark="comma"
    )


def test_whole_numbers_keep_every_digit(run):
    job, extremes = JOBS / "files" / "whole.c", [2**63 - 1, -(2**63), 2**53 + 1, 0]
    expected = lines(b"%d" % n for n in extremes) + b"none\n"
    rows = [f"x,{n}" for n in extremes] + ["x,NA"]
    assert run(job, "\n".join(["name,n", *rows]).encode()).text == expected
    assert (
        run(job, lines(json.dumps({"n": n}).encode() for n in [*extremes, None])).text == expected
    )
    assert run(job, b"name;n\nx;1.234.567\ny; +7 \nz;3,0\n").text == b"1234567\n7\n3\n"
    for bad in "1.5", str(2**63), "7x":
        with pytest.raises(Failure, match=f"n is .?{bad}"):
            run(job, f"name,n\nx,1\nx,{bad}\n".encode())
