"""Jobs in Python that read and write tables."""

import csv
import io
import json
from decimal import Decimal

import pytest

from .support import write
from .test_python import IN_CPYTHON, THIS_PYTHON

pytestmark = pytest.mark.parametrize("first", ["", IN_CPYTHON], ids=["compiled", "in CPython"])

SALES = "id,city,price\n1,Oslo,10\n2,NA,\n1,Oslo,30\n"
KEEP = "table = True\ndef mapper(row):\n    yield row\n"


def rows_of(outcome):
    return [json.loads(line) for line in outcome.succeeded().splitlines()]


def ran_as_meant(outcome, first):
    return ("run in Python" in outcome.errors) == bool(first)


def test_any_dict_is_a_row(job, first, backend):
    source = f"import json\ndef mapper(line):\n{first}    yield json.loads(line)\n"
    outcome = job(source, '{"id": 1, "city": "Oslo"}\n', "--format=csv", backend=backend)
    assert outcome.succeeded() == b'"id","city"\n1,"Oslo"\n'


def test_a_reducer_passes_rows_on(job, first, backend):
    source = f"""table = True
def mapper(row):
    yield row["id"], row
def reducer(key, rows):
{first}    yield rows[0]
"""
    found = job(source, SALES, "--format=csv", backend=backend).succeeded().decode()
    assert [*csv.reader(io.StringIO(found))] == [*csv.reader(io.StringIO(SALES))][:3]


def test_columns_name_the_fields_which_keep_their_types(job, first, backend):
    source = f"""def mapper(line):
{first}    if line != "none":
        yield line + "\\t\\n", (len(line), 0.5), None, [True]
"""
    flags = "--format=jsonl", "--columns=text, n,x,no,list"
    outcome = job(source, 'é"\n', *flags, backend=backend, quiet=False)
    assert rows_of(outcome) == [{"text": 'é"\t\n', "n": 2, "x": 0.5, "no": None, "list": [True]}]
    assert ran_as_meant(outcome, first)
    assert rows_of(job(source, "a\n", flags[0], backend=backend)) == [
        {"line": "a\t\n\t1\t0.5\tNone\t[True]"}
    ]
    empty = job(source, "none\n", "--format=csv", "--columns=a,b,c,d,e", backend=backend)
    assert empty.succeeded() == b'"a","b","c","d","e"\n'


def test_results_that_do_not_fit_the_columns(job, first):
    source = f"def mapper(line):\n{first}    yield {{'a': 1}} if line == 'dict' else (line, b'x')\n"
    assert rows_of(job(source, "a\n", "--format=jsonl", "--columns=a,b")) == [
        {"a": "a", "b": "b'x'"}
    ]
    job(source, "a\n", "--format=csv", "--columns=a").failed("line 1", "the 1 fields")
    job(source, "a\n", "--format=csv", "--columns=a,b,c").failed("line 1", "the 3 fields")
    job(source, "dict\n", "--format=csv", "--columns=a").failed("leave out --columns")
    job(source, b"\xff\n", "--format=csv", "--columns=a,b").failed("line 1", "not UTF-8")


def test_tables_that_differ_can_feed_one_summary(warpmill, first):
    source = f"""table = True
def mapper(row):
{first}    yield row["city"], 1
def combiner(a, b):
    return a + b
"""
    write({"job.py": source, "a.csv": SALES, "b.csv": "city;x\nOslo;1\n"})
    outcome = warpmill.run("job.py", "a.csv", "b.csv", "-", "--format=jsonl", "--columns=city,n")
    assert rows_of(outcome) == [{"city": "NA", "n": 1}, {"city": "Oslo", "n": 3}]


@pytest.mark.parametrize("chain", ["show.py", "keep.py,show.py"])
def test_a_field_with_no_value_is_an_empty_text(warpmill, first, backend, chain):
    show = f"table = True\ndef mapper(row):\n{first}    yield repr(list(row.values()))\n"
    write({"show.py": show, "keep.py": KEEP, "in": SALES})
    found = warpmill.run(chain, "in", "-", "--missing=NA", backend=backend).succeeded()
    assert found.splitlines()[1] == b"['2', '', '']"


def test_the_next_job_tells_none_from_an_empty_field(warpmill, first, backend):
    clean = f"""table = True
def mapper(row):
{first}    if row["price"] == "30":
        row["price"] = None
    yield row
"""
    write({"clean.py": clean, "show.py": KEEP.replace("yield row", "yield repr(row['price'])")})
    write({"in": SALES})
    found = warpmill.run("clean.py,show.py", "in", "-", backend=backend).succeeded()
    assert found == b"'10'\n''\nNone\n"


@pytest.mark.parametrize("chain", ["add.py", "keep.py,add.py", "group.py"])
def test_decimals_keep_their_digits(warpmill, first, backend, chain):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    amounts = [Decimal("1.123456789012345678"), Decimal("-12345678901234567.89"), Decimal("1.5")]
    amounts += map(Decimal, ["0.00005", "-1.25e-16", "1e17", "1.5e16"])
    table = pa.table({"amount": pa.array(amounts, pa.decimal128(38, 18)), "x": [1 / 3] * 7})
    pq.write_table(table, "in.parquet")
    change = f'{first}    row["twice"] = 2 * row["amount"]\n    yield row\n'
    group = "def mapper(row):\n    yield 0, row\ndef reducer(key, rows):\n  for row in rows:\n"
    write({"keep.py": KEEP, "add.py": f"table = True\ndef mapper(row):\n{change}"})
    write({"group.py": f"table = True\n{group}{change}"})
    warpmill.run(chain, "in.parquet", "out", "--format=parquet", backend=backend).succeeded()
    expected = table.append_column("twice", [[2 * float(each) for each in amounts]])
    assert pq.read_table("out").equals(expected)


def test_doubles_of_parquet_need_no_cpython(warpmill, first, backend):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    numbers = [(-1.37) ** n / 7 for n in range(-200, 200)]
    pq.write_table(pa.table({"x": numbers}), "in.parquet")
    write({"job.py": f"table = True\ndef mapper(row):\n{first}    yield row['x']\n"})
    outcome = warpmill.run("job.py", "in.parquet", "-", backend=backend, quiet=False)
    assert outcome.succeeded().decode().split() == [*map(repr, numbers)]
    assert ran_as_meant(outcome, first)


def test_a_long_decimal_is_no_key(warpmill, first):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    pq.write_table(pa.table({"k": [Decimal("1.123456789012345678")]}), "in.parquet")
    source = f"table = True\ndef mapper(row):\n{first}    yield row['k'], 1\ncombiner = max\n"
    write({"job.py": source})
    warpmill.run("job.py", "in.parquet", "-").failed("make it a str")


def test_a_changed_row_keeps_every_column(job, first, backend):
    source = f"table = True\ndef mapper(row):\n{first}    yield {{**row, 'n': 1}}\n"
    found = rows_of(job(source, "id,v,v\n1,a,b\n", "--format=jsonl", backend=backend))
    assert found == [{"id": "1", "v": "a", "v_3": "b", "n": 1}]
    found = rows_of(job(source, '"v","w"\n"x","a",2\n', "--format=jsonl", "--row-names"))
    assert found == [{"row_name": "x", "v": "a", "w": "2", "n": 1}]
    job(source, b"id,v\n1,caf\xe9\n").failed("line 2", "not UTF-8")


def test_numbers_of_numpy_are_numbers(job, first):
    source = f"""import numpy
def mapper(line):
{first}    yield numpy.int64(3), numpy.float32(1.5), numpy.bool_(True), numpy.arange(2)
"""
    outcome = job(source, "a\n", "--format=jsonl", "--columns=a,b,c,d", env=THIS_PYTHON)
    assert rows_of(outcome) == [{"a": 3, "b": 1.5, "c": True, "d": [0, 1]}]


def test_a_number_that_a_job_writes_has_a_decimal_point(warpmill, first):
    source = f"""import warpmill
table = True
def mapper(row):
{first}    yield {{**row, "price": warpmill.param("form") % float(row["price"].replace(",", "."))}}
"""
    write({"job.py": source, "in": "city;price\nOslo;1,5\nOslo;2,25\n"})
    command = "job.py,group-by", "in", "-", "-Dkey=city", "-Dvalue=price"
    assert warpmill.run(*command, "-Dform=%.2f").succeeded().split()[2] == b"3.75"
    warpmill.run(*command, "-Dform=%.3f").failed("--decimal-mark")
