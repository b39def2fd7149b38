"""Arrow tables in and out, against pyarrow's own reading of them and plain loops."""

import datetime
import gc
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from decimal import Decimal

import numpy
import pytest
import warpmill
from command.support import false_gpu_here
from library import JOBS, ROOT

pa = pytest.importorskip("pyarrow")

# One job for many tests, since each takes a second to compile.
SHOW = """#include <warpmill/job.h>
static void show(wm_task *task, wm_bytes row) {
    wm_bytes names = wm_param(task, "columns"), how = wm_param(task, "as", "text"), text;
    double number;
    int64_t whole;
    wm_printf(task, "%d", wm_offset(task));
    for (wm_bytes name; wm_next_field(&names, ',', &name);) {
        if (wm_equal(how, "text") && wm_field(task, name, &text))
            wm_printf(task, "|%s", text);
        else if (wm_equal(how, "number") && wm_field_number(task, name, &number))
            wm_printf(task, "|%.17g", number);
        else if (wm_equal(how, "int") && wm_field_int(task, name, &whole))
            wm_printf(task, "|%d", whole);
        else
            wm_printf(task, "|None");
    }
    wm_printf(task, "\\n");
}
WM_JOB(.table = true, .map = show);
"""
TOTALS = """#include <warpmill/job.h>
WM_PAIRS(wm_bytes, int64_t);
WM_SIDE(rates, wm_bytes, int32_t);
static void add(wm_task *task, wm_bytes row) {
    wm_bytes city;
    int64_t sold;
    int32_t rate = 1;
    if (wm_field(task, "city", &city) && wm_field_int(task, "sold", &sold))
        wm_lookup(task, rates, city, &rate), wm_emit(task, city, sold * rate);
}
static void plus(int64_t *into, const int64_t *from) { *into += *from; }
WM_JOB(.table = true, .map = add, .combine = plus);
"""
COPY = """#include <warpmill/job.h>
struct point { int8_t level; double at[2]; };
struct key { wm_bytes name; int16_t rank; float weight; char code[3]; uint64_t id; bool on; };
#if FIXED
struct value { bool on; point points[2]; char mark; wm_none gap; char codes[2][3];
               uint32_t count; };
#else
struct value { bool on; point points[2]; char mark; wm_bytes first; char last[3]; uint32_t count; };
#endif
WM_PAIRS(key, value);
static void copy(wm_task *task, key k, value v) { wm_emit(task, k, v); }
WM_INPUT(pairs, copy);
WM_JOB(.sorted = false);
"""
NO_RATES = {"sides": {"rates": b""}}


def show(mill, table, how="text", columns="x", **options):
    data = mill.run(SHOW, table, params={"columns": columns, "as": how}, **options).data
    return [line.split("|")[1:] for line in bytes(data).decode().splitlines()]


def column(values, kind=None):
    return pa.table({"x": pa.array(values, kind)})


def decimals(*texts):
    return [Decimal(text) for text in texts]


LARGEST = "9" * 28 + "." + "9" * 10
TYPES = [
    *((f"int{bits}", [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1], None) for bits in (8, 16, 32, 64)),
    *((f"uint{bits}", [0, 2**bits - 1], None) for bits in (8, 16, 32, 64)),
    ("float32", [0.1, -2.5], None),
    ("float64", [0.1, 1e300, float("nan")], ["0.1", "1.0E300", "NaN"]),
    ("bool", [True, False], ["true", "false"]),
    ("null", [], None),
    *((kind, ["", "é", "over twelve bytes"], None) for kind in ("string", "large_string")),
    (pa.string_view(), ["", "twelve bytes", "thirteen byte"], None),
    (pa.binary_view(), [b"a"], ["a"]),
    (pa.binary(2), [b"ab", b"\0c"], ["ab", "\0c"]),
    (pa.dictionary(pa.int8(), pa.string()), ["a", "b", "a"], None),
    (pa.decimal128(38, 10), decimals(LARGEST, "-" + LARGEST, "0.0100000000"), None),
    (pa.decimal128(38, 38), decimals("-0." + "1" * 38), None),
    (pa.decimal128(30, 0), decimals(str(-(2**64)), "0"), None),
    (pa.decimal32(5, 2), decimals("-0.05", "123.40"), None),
    ("date32", [datetime.date(1969, 12, 31), datetime.date(2400, 2, 29)], None),
    ("date64", [datetime.date(1969, 12, 31)], None),
    ("timestamp[s]", [-1], ["1969-12-31T23:59:59"]),
    ("timestamp[ms]", [-1, 1000], ["1969-12-31T23:59:59.999", "1970-01-01T00:00:01"]),
    (pa.timestamp("ns", "Asia/Tokyo"), [3723 * 10**9 + 5], ["1970-01-01T01:02:03.000000005Z"]),
    ("time32[ms]", [1500], ["1.500"]),
    ("time64[us]", [1], ["0.000001"]),
    ("duration[s]", [-90], ["-90"]),
]


@pytest.mark.parametrize(("kind", "values", "texts"), TYPES, ids=[str(each[0]) for each in TYPES])
def test_each_type_as_text(mill, kind, values, texts):
    expected = [*(texts or map(str, values)), "None"]
    assert show(mill, column([*values, None], kind)) == [[text] for text in expected]


@pytest.mark.parametrize(
    ("kind", "values", "numbers", "integers"),
    [
        ("int64", [-(2**63), 2**53 + 1], [-(2.0**63), 2.0**53], [-(2**63), 2**53 + 1]),
        ("uint64", [2**64 - 1], [2.0**64], None),
        ("float32", [3.0, -0.0], [3, 0], [3, 0]),
        ("float64", [0.5], [0.5], None),
        ("float64", [2.0**63], [2.0**63], None),
        ("bool", [True, False], [1, 0], [1, 0]),
        ("string", [" 12", "1 000", "7.0"], [12, 1000, 7], [12, 1000, 7]),
        (pa.decimal128(9, 2), decimals("-12.00"), [-12], [-12]),
        (pa.decimal128(38, 10), decimals(LARGEST, "0.3"), [1e28, 0.3], None),
        ("date32", [-1], [-86400], [-86400]),
        ("timestamp[ms]", [-1, 1500], [-0.001, 1.5], [-1, 1]),
        ("timestamp[ns]", [1700000000123456789], [1700000000.123456789], [1700000000]),
    ],
)
def test_each_type_as_a_number(mill, kind, values, numbers, integers):
    table = column([None, *values], kind)
    assert [float(x) for (x,) in show(mill, table, "number")[1:]] == numbers
    if integers:
        assert show(mill, table, "int") == [[str(each)] for each in [None, *integers]]
    else:
        with pytest.raises(warpmill.JobError, match="the Table, row 1: x is .* not an integer"):
            show(mill, table, "int")


def random_batch(draw):
    rows, words = draw.choice([0, 1, 7, 300]), ["", "a", "thirteen byte", "w" * 90]

    def sliced(kind, choices):
        skipped = draw.randrange(11)
        choices = [*choices, None] if draw.random() < 0.5 else choices
        return pa.array(draw.choices(choices, k=rows + 9 + skipped), kind)[skipped:]

    inner = pa.StructArray.from_arrays(
        [sliced("int16", [1, -2]), sliced("string", words)],
        ["n", "s"],
        mask=pa.array(draw.choices([False, draw.random() < 0.5], k=rows + 9)),
    )
    choices = pa.array([0, *map(len, words), None])[1:]
    columns = {
        "b": sliced("bool", [False, True]),
        "l": sliced("large_string", words),
        "v": sliced(pa.string_view(), words),
        "d": pa.DictionaryArray.from_arrays(sliced("uint8", range(5)), choices),
        "w": sliced("string", words).dictionary_encode(),
        "t": inner,
    }
    start = draw.randrange(9)
    return pa.record_batch(columns)[start : start + rows]


@pytest.mark.parametrize("seed", range(12))
def test_slices_of_many_batches_keep_their_rows(mill, seed):
    draw = random.Random(seed)
    table = pa.Table.from_batches([random_batch(draw) for _ in range(12)])
    limit = draw.choice([None, None, 40])
    expected = [
        [str(x).replace("True", "true").replace("False", "false") for x in (*flat, *inner.values())]
        for *flat, inner in (
            {**row, "t": row["t"] or dict.fromkeys("ns")}.values() for row in table.to_pylist()
        )
    ]
    options = {"split_size": draw.choice([64, 1000, 30000, None]), "limit": limit}
    assert show(mill, table, columns="b,L,v,d,w,t.n,t.s", **options) == expected[:limit]


def sales(rows=200_000):
    draw = random.Random(1)
    cities = draw.choices(["Oslo", "Zürich", "Llanfairpwllgwyngyll", None], k=rows)
    sold = draw.choices([1, 2**40, -3, None], k=rows)
    totals = Counter()
    for city, amount in zip(cities, sold, strict=True):
        if city and amount:
            totals[city] += amount
    table = pa.table({"City": cities, "sold": sold})
    return table, [{"key": city, "value": totals[city]} for city in sorted(totals)]


def totals_of(mill, *inputs, **options):
    data = mill.run(TOTALS, list(inputs), pairs=True, **{**NO_RATES, **options}).data
    return pa.table(data).to_pylist()


@pytest.mark.parametrize("source", ["parquet", "orc", "polars", "duckdb", "pandas", "csv"])
def test_each_library_feeds_a_job(mill, tmp_path, source):
    table, expected = sales()
    if source in ("polars", "duckdb", "pandas"):
        library = pytest.importorskip(source)
        given = table.to_pandas() if source == "pandas" else library.from_arrow(table)
    else:
        files = pytest.importorskip("pyarrow.dataset")
        module = pytest.importorskip(f"pyarrow.{source}")
        path = tmp_path / f"sales.{source}"
        (module.write_csv if source == "csv" else module.write_table)(table, path)
        given = files.dataset(path, format=source).scanner(batch_size=5000).to_reader()
    if source == "csv":
        given, expected = [table, path], [{**row, "value": 2 * row["value"]} for row in expected]
    found = totals_of(mill, *(given if source == "csv" else [given]))
    assert [row for row in found if row["key"]] == expected


def test_other_libraries_read_a_result(mill):
    data = mill.run("wordcount", b"b a b", pairs=True).data
    assert pytest.importorskip("polars").DataFrame(data).rows() == [("a", 1), ("b", 2)]
    assert pytest.importorskip("duckdb").sql("select sum(value) from data").fetchall() == [(3,)]


def test_a_table_is_side_data(mill):
    table, rates = pa.table({"city": ["a", "b"], "sold": [1, 2]}), {"name": ["b"], "rate": [10]}
    found = totals_of(mill, table, sides={"rates": pa.table(rates)})
    assert found == [{"key": "a", "value": 1}, {"key": "b", "value": 20}]


def test_one_column_of_text_is_lines(mill):
    lines = pa.chunked_array([["b a", None], [], ["b " * 300_000]])
    assert bytes(mill.run("wordcount", lines).data) == b"a\t1\nb\t300001\n"
    assert bytes(mill.run("wordcount,sort", lines[:1]).data) == b"a\t1\nb\t1\n"
    assert bytes(mill.run("wordcount", lines[:0]).data) == b""
    with pytest.raises(warpmill.InputError, match="row 2 has 600006 bytes.*--max-record"):
        mill.run("wordcount", lines, max_record="1K", split_size="1K")
    assert bytes(mill.run("sort", column([1])).data) == b'{"x":1}\n'
    with pytest.raises(warpmill.Error, match="each row of the ChunkedArray is one record"):
        mill.run("wordcount", lines, lines_per_record=2)


def pairs_table(rows):
    draw = random.Random(2)
    level, at, code = ("int8", [-128, 5]), ("float64", [-1.5, 1e300]), ("string", ["", "é", "abc"])
    kinds = [
        ("string", ["", "a\0b", "\0", "long " * 20]),
        ("int16", [-32768, 0, 7]),
        ("float32", [-2.5, 0.0, float("inf")]),
        code,
        ("uint64", [0, 2**64 - 1]),
        *[("bool", [False, True])] * 2,
        *[level, at, at] * 2,
        ("string", ["x", "~"]),
        code,
        code,
        ("uint32", [0, 2**32 - 1]),
    ]
    names = [f"key_{i}" for i in range(1, 7)] + [f"value_{i}" for i in range(1, 12)]
    return pa.table([pa.array(draw.choices(of, k=rows), kind) for kind, of in kinds], names=names)


@pytest.mark.parametrize("fixed", [0, 1])
def test_pairs_of_every_type_come_back_as_they_went_in(mill, fixed):
    table = pairs_table(80_000)
    data = mill.run(COPY, table, pairs=True, constants={"FIXED": fixed}).data
    found = pa.table(data)
    found.validate(full=True)
    assert found.equals(table)
    assert found["key_1"].num_chunks > 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.remove_column(0), "pairs have 17 fields, but the table has 16 columns"),
        (lambda t: t.set_column(1, "n", [[1, None]]), "row 1: n is null"),
        (lambda t: t.set_column(1, "n", [[1, 2**15]]), 'row 1: n is "32768", which does not fit'),
        (lambda t: t.set_column(4, "n", [[1, -1]]), 'n is "-1", which does not fit field 5'),
        (lambda t: t.set_column(5, "n", [[1, 2]]), 'n is "2", which does not fit'),
        (lambda t: t.set_column(3, "n", [["", "four"]]), 'n is "four", which does not fit'),
    ],
)
def test_a_row_that_is_no_pair_is_refused(mill, change, message):
    with pytest.raises(warpmill.JobError, match=message):
        mill.run(COPY, change(pairs_table(2)), pairs=True, constants={"FIXED": 1})


def test_bad_rows_are_listed_by_number(mill, tmp_path):
    params = {"columns": "x", "as": "int"}
    mill.run(SHOW, column([1, 1.5, 3]), tmp_path / "out", params=params, skip_bad=1)
    assert (tmp_path / "out/part-m-00000").read_text() == "0|1\n2|3\n"
    (saved,) = (tmp_path / "out").glob("_*bad*")
    assert saved.read_text().startswith("the Table\t1\tx is 1.5, which is not an integer")


def test_a_column_of_another_type_fails_only_when_it_is_read(mill):
    spans = pa.array([(1, 2, 3)], pa.month_day_nano_interval())
    half = pa.array(numpy.array([1.5], "float16"))
    table = pa.table({"x": [1], "tags": [["a"]], "half": half, "span": spans})
    assert show(mill, table, columns="x,tags,tags[0],half") == [["1", '["a"]', "a", "1.5"]]
    with pytest.raises(warpmill.JobError, match='"span" holds unions, intervals'):
        show(mill, table, columns="span")
    with pytest.raises(warpmill.InputError, match='whole rows.*"span"'):
        mill.run("sort", table)
    with pytest.raises(warpmill.JobError, match='no column is called "y".*"x", "tags", "half"'):
        show(mill, table, columns="y")


def test_nested_columns_in_every_layout(mill):
    lists = [[1, None], None, [], [4]]
    points = pa.StructArray.from_arrays([pa.array(list("abcd"), pa.string_view())], ["name"])
    table = pa.table(
        {
            "large": pa.array(lists, pa.large_list(pa.int8())),
            "view": pa.array(lists, pa.list_view(pa.int8())),
            "coded": pa.DictionaryArray.from_arrays([3, None, 0, 1], pa.array(lists)),
            "inner": pa.ListArray.from_arrays(
                [0, 1, 1, 3, 4], pa.array(list("xyxy")).dictionary_encode()
            ),
            "points": pa.ListArray.from_arrays([0, 0, 1, 2, 3], points.slice(1)),
        }
    )
    for rows in table, table.slice(1), table.slice(3):
        text = bytes(mill.run(JOBS / "rows" / "keep.c", rows).data)
        assert [json.loads(line) for line in text.splitlines()] == rows.to_pylist()


def test_a_result_has_the_names_that_it_is_given(mill):
    def names(job, given, **options):
        return pa.table(mill.run(job, given, pairs=True, **options).data).schema.names

    long_name = "the number of times that the word is in the text"
    assert names("wordcount", b"a", columns=f"word,{long_name}") == ["word", long_name]
    assert names(JOBS / "rows" / "sum.c", b"k,v\na,1\n") == ["name", "total"]


def test_a_pyarrow_dataset(mill, tmp_path):
    dataset = pytest.importorskip("pyarrow.dataset")
    table = pa.table({"k": ["a", "b", "a"], "v": [1, 2, 4]})
    dataset.write_dataset(
        table, tmp_path, format="parquet", partitioning=["k"], partitioning_flavor="hive"
    )
    opened = dataset.dataset(tmp_path, partitioning="hive")
    for given, sums in (
        (opened, b"a\t5\nb\t2\n"),
        (opened.scanner(filter=dataset.field("v") > 2), b"a\t4\n"),
        (tmp_path, b"a\t5\nb\t2\n"),
    ):
        assert bytes(mill.run(JOBS / "rows" / "sum.c", given).data) == sums


def test_bad_tables_are_refused(mill):
    stray = pa.DictionaryArray.from_arrays([0, -1], ["a"], safe=False)
    with pytest.raises(warpmill.InputError, match='"x" is not valid Arrow data'):
        show(mill, pa.table({"x": stray}))
    with pytest.raises(warpmill.InputError, match="over 10000 columns"):
        show(mill, pa.table({str(i): pa.nulls(0) for i in range(10_001)}))


@pytest.mark.parametrize(
    "name, module, writer",
    [
        ("ORC", "orc", "write_table"),
        ("Arrow", "feather", "write_feather"),
    ],
)
def test_a_table_is_not_read_as_text(mill, tmp_path, name, module, writer):
    getattr(pytest.importorskip(f"pyarrow.{module}"), writer)(column([1]), tmp_path / "x")
    with pytest.raises(warpmill.InputError, match=f"is {name}, not text"):
        mill.run("wordcount", tmp_path / "x")


def reader_of(batches):
    return pa.RecordBatchReader.from_batches(column(["a"]).schema, batches)


def test_a_source_that_fails_leaves_no_output(mill, tmp_path):
    def batches():
        yield from column(["a"]).to_batches()
        raise OSError("the disk is on fire")

    with pytest.raises(warpmill.InputError, match="RecordBatchReader failed.*disk is on fire"):
        mill.run("wordcount", reader_of(batches()), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_source_that_needs_the_busy_engine_is_told_so(mill):
    data = mill.run("wordcount", b"a").data

    def batches():
        yield from pa.table(data).rename_columns(["x"]).to_batches()

    with pytest.raises(warpmill.InputError, match="cannot use the engine that is waiting"):
        mill.run("wordcount", reader_of(batches()))


def test_batches_are_released_as_the_job_goes(mill):
    before, held = pa.total_allocated_bytes(), []

    def batches():
        for _ in range(200):
            held.append(pa.total_allocated_bytes() - before)
            yield from column(["w" * 1000] * 100).to_batches()

    result = mill.run("wordcount", reader_of(batches()), split_size="200K")
    assert result.counters["Map input records"] == 20_000
    assert max(held) < 2_000_000
    assert pa.total_allocated_bytes() <= before


def test_a_stream_is_read_once(mill):
    data = warpmill._data.as_dataset(mill._handle, column(["a"]))
    assert bytes(mill.run("wordcount", data).data) == b"a\t1\n"
    with pytest.raises(warpmill.Error, match="has been read already"):
        mill.run("wordcount", data)


def test_text_becomes_lines_that_outlast_the_engine(backend):
    long = "x" * 9_000_000
    with warpmill.Engine(backend=backend) as engine:
        reader = pa.RecordBatchReader.from_stream(engine.run("sort", f"b\n\n{long}".encode()).data)
    assert reader.read_all().to_pydict() == {"line": ["", "b", long]}


def test_bytes_that_are_not_utf8_need_binary_columns(mill):
    data = mill.run("wordcount", b"a \xed\xa0\x80", pairs=True).data
    with pytest.raises(pa.ArrowInvalid, match="in row 1, the key is not UTF-8"):
        pa.table(data)
    assert pa.table(data.to_arrow(binary=True))["key"].to_pylist() == [b"a", b"\xed\xa0\x80"]


def test_what_has_no_columns_is_refused(mill):
    assert pa.table(mill.run("wordcount", b"", pairs=True).data).shape == (0, 2)
    with pytest.raises(warpmill.Error, match="no compression"):
        pa.table(mill.run("wordcount", b"a", compress="gzip").data)
    with pytest.raises(warpmill.Error, match="no type to become columns"):
        pa.table(warpmill._data.as_dataset(mill._handle, numpy.arange(3)))


def test_streams_that_nobody_reads_are_released(mill):
    data = mill.run("wordcount", b"a").data
    kept = data.__arrow_c_stream__()
    gc.collect()
    files = len(os.listdir("/proc/self/fd"))
    for _ in range(20):
        data.__arrow_c_stream__()
    assert len(os.listdir("/proc/self/fd")) <= files + 1
    assert pa.RecordBatchReader._import_from_c_capsule(kept).read_all().num_rows == 1


def test_the_manuals_program_runs(capsys):
    program = re.search(r"```python\n(.*?)```", (ROOT / "docs/arrow.md").read_text(), re.DOTALL)[1]
    exec(program, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print.*  # (.*)", program, re.M)


@pytest.mark.nvrtc
@pytest.mark.parametrize("job", [SHOW, TOTALS, COPY], ids=["show", "totals", "copy"])
def test_reading_columns_compiles_for_the_gpu(tmp_path, monkeypatch, job):
    monkeypatch.chdir(tmp_path)
    script = f"""import pyarrow, warpmill
warpmill.Engine(backend="cuda").run({job!r}, pyarrow.table({{"a": [1]}}), pairs={job != SHOW})"""
    paths = {"WARPMILL_LIBRARY": "./libwarpmill.so.0", "PYTHONPATH": os.pathsep.join(sys.path)}
    env = os.environ | false_gpu_here() | paths
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert "given sm_90 and sm_90" in done.stderr


def test_a_pandas_index_comes_first_unless_it_numbers_the_rows(mill):
    pandas = pytest.importorskip("pandas")
    words = pandas.DataFrame({"text": ["a b", None, "a", "a"]}).dropna()
    assert bytes(mill.run("wordcount", words).data) == b"a\t3\nb\t1\n"
    sums = "#include <warpmill/job.h>\nWM_PAIRS(int64_t, int64_t);\nWM_JOB(.combine = wm_sum);"
    frame = pandas.DataFrame({"k": [1, 1, 2, 2], "v": [1, 2, 3, 4]})
    for given in frame, frame.set_index("k"), frame.set_index("k", drop=False):
        assert bytes(mill.run(sums, given).data) == b"1\t3\n2\t7\n"
    labelled = pandas.DataFrame({"v": [5]}, index=["x"])
    assert bytes(mill.run(sums.replace("(int64_t", "(wm_bytes"), labelled).data) == b"x\t5\n"
