"""Writing Parquet, against pyarrow, DuckDB and pandas."""

import datetime
import io
import json
import random

import pytest
from library import JOBS, Failure
from ranks import Ranks
from reference import tuning, word_count
from test_parquet import every_type, numbered, pa, pq, read, same, stored, written
from test_table_output import (
    CHANGE,
    KEEP,
    REVERSE,
    TYPED,
    TYPED_COLUMNS,
    as_jsonl,
    changed,
    hard_texts,
    read_csv,
    typed_case,
)

BY_KEY = JOBS / "rows" / "by-key.c"


def test_pairs(run):
    given, expected = typed_case()
    table = written(run(TYPED, given, format="parquet", split_size=2000))
    assert table.schema.names == TYPED_COLUMNS
    assert (
        list(map(str, table.schema.types))
        == "string int8 uint64 double float float bool string string".split()
    )
    tenth = pa.scalar(0.1, pa.float32()).as_py()
    assert [list(row.values()) for row in table.to_pylist()] == [
        [*r[:4], tenth, *r[5:]] for r in expected
    ]


@pytest.mark.parametrize("codec", [None, "none", "zstd", "gzip", "lz4"])
def test_row_groups_keep_their_statistics_where_they_are_moved(run, codec):
    options = {"compress": codec} if codec else {}
    (part,) = run(
        KEEP,
        stored(numbered(3000), row_group_size=500),
        format="parquet",
        split_size="3K",
        **options,
    ).parts.values()
    footer = pq.read_metadata(io.BytesIO(part))
    chunks = [footer.row_group(n).column(0) for n in range(footer.num_row_groups)]
    assert len(chunks) > 3 and chunks[0].compression == {
        None: "SNAPPY",
        "none": "UNCOMPRESSED",
    }.get(codec, str(codec).upper())
    assert [c.statistics.min for c in chunks] + [3000] == [0] + [
        c.statistics.max + 1 for c in chunks
    ]
    assert pq.read_table(io.BytesIO(part), filters=[("id", "=", 2999)]).num_rows == 1


def test_other_tools_read_the_parts_as_one_table(engine, tmp_path):
    duckdb, pandas = pytest.importorskip("duckdb"), pytest.importorskip("pandas")
    texts = ["x" + text for text in hard_texts(4, 500, 'a,"\\\né')]
    table = {"id": list(range(500)), "text": texts, "day": [datetime.date(2026, 1, 2)] * 500}
    (tmp_path / "in").write_bytes(stored(table))
    for form in "parquet", "csv", "jsonl":
        engine.run(
            REVERSE,
            [tmp_path / "in"],
            tmp_path / form,
            format=form,
            reducers=3,
            defines=tuning(range="4K"),
        )
        found = duckdb.sql(f"select * from '{tmp_path}/{form}/*.{form}' order by id").fetchall()
        assert found == list(zip(*table.values(), strict=True))
    assert pandas.read_parquet(tmp_path / "parquet").sort_values("id")["text"].tolist() == texts


@pytest.mark.parametrize("reducers", [{}, {"reducers": 4}])
def test_a_result_with_no_rows_has_its_columns(run, reducers):
    table = pa.table(numbered(0))
    same(written(run(REVERSE, stored(table), format="parquet", **reducers)), table)
    assert written(run("wordcount", b"", format="parquet", **reducers)).schema.names == [
        "key",
        "value",
    ]


def test_types_come_from_all_rows_of_json(run):
    first = {
        "n": 1,
        "real": 1,
        "big": 1,
        "huge": 1,
        "mixed": 1,
        "none": None,
        "deep": {"a": [], "b": {}},
        "id": 2**60,
    }
    last = {
        "real": 0.5,
        "big": 2**63,
        "huge": 10**30,
        "mixed": "a",
        "deep": {"a": [{"c": True}]},
        "id": 0.5,
        "late": [1.5],
    }
    table = written(run(KEEP, as_jsonl([first] * 300 + [last]), format="parquet", split_size=2000))
    assert table.slice(299).to_pylist() == [
        {
            "n": 1,
            "real": 1.0,
            "big": 1,
            "huge": "1",
            "mixed": "1",
            "none": None,
            "deep": {"a": [], "b": "{}"},
            "id": str(2**60),
            "late": None,
        },
        {
            "n": None,
            "real": 0.5,
            "big": 2**63,
            "huge": str(10**30),
            "mixed": "a",
            "none": None,
            "deep": {"a": [{"c": True}], "b": None},
            "id": "0.5",
            "late": [1.5],
        },
    ]


def test_a_key_that_a_row_has_twice_is_refused(run):
    with pytest.raises(Failure, match="the same key twice"):
        run(KEEP, b'{"a":1,"a":2}\n', format="parquet")


def test_csv_to_parquet_and_back(run):
    table = written(run(KEEP, b'zip,name\n007,"a ""b"""\n,""\n8,c\n', format="parquet"))
    assert table.to_pydict() == {"zip": ["007", "8"], "name": ['a "b"', "c"]}
    file = stored({"n": [1, None], "tags": [["a"], None], "day": [datetime.date(2026, 1, 2)] * 2})
    assert read_csv(run(KEEP, file, format="csv").text) == [
        ["n", "tags", "day"],
        ["1", '["a"]', "2026-01-02"],
        ["", "", "2026-01-02"],
    ]


@pytest.mark.parametrize("count, kind", [(4, pa.int8()), (100, pa.int64())])
def test_a_changed_row_keeps_the_types_that_still_fit(run, count, kind):
    kept = every_type().take([n % 4 for n in range(count)])
    table = kept.append_column("id", pa.array(range(count), pa.int8())).append_column(
        "secret", pa.nulls(count, pa.string())
    )
    file = stored(table)
    found = written(run(CHANGE, file, format="parquet", split_size="20K"))
    same(found.select(kept.schema.names), read([file]).select(kept.schema.names))
    assert found.schema.field("id").type == kind
    assert found.drop_columns(kept.schema.names).to_pylist() == [
        changed({"id": n}, n) | {"rare": None} for n in range(count)
    ]


def test_files_whose_columns_differ(run):
    files = stored({"a": pa.array([1], pa.int8())}), stored({"b": ["x"], "a": [2]})
    with pytest.raises(Failure, match="differ in their columns or types; add --merge-columns"):
        run(KEEP, *files, format="parquet")
    merged = written(run(KEEP, *files, format="parquet", merge_columns="true"))
    assert merged.to_pydict() == {"a": [1, 2], "b": [None, "x"]}


def test_merging_changes_no_value(run):
    options, large = {"format": "parquet", "merge_columns": "true"}, 1234567890123456789
    merged = run(KEEP, stored({"id": [1.5]}), stored({"id": [large]}), **options)
    assert written(merged).to_pydict() == {"id": ["1.5", str(large)]}
    for first, later in (b"x", "C:\\x41"), (datetime.timedelta(1), 5):
        with pytest.raises(Failure, match="the column a has bytes or times"):
            run(KEEP, stored({"a": [first]}), stored({"a": [later]}), **options)


def test_numbers_that_no_double_holds_are_text(run):
    kept = "0.30000000000000004", "0.10000000000000000555", "5e-324", "1.50000000000000000000"
    lost = "12345678901234567.25", "1e400", "1e-400"
    row = ",".join(f'"{text}":{text}' for text in kept + lost)
    found = written(run(KEEP, f"{{{row}}}\n".encode(), format="parquet")).to_pylist()
    assert found == [{text: float(text) if text in kept else text for text in kept + lost}]


def test_dictionaries_inside_lists_of_several_row_groups(run):
    lists = [["x", "y"], ["z"], []] * 100
    column = pa.array(lists, pa.list_(pa.dictionary(pa.int32(), pa.string())))
    found = written(run(KEEP, stored({"a": column}, row_group_size=70), format="parquet"))
    assert found.to_pydict() == {"a": lists}


def test_uuid_and_json_columns_keep_their_types(run):
    table = {"u": pa.array([bytes(range(16))], pa.uuid()), "j": pa.array(["[1]"], pa.json_())}
    result = run(KEEP, stored(table, store_schema=False), format="parquet")
    columns = pq.read_metadata(io.BytesIO(result.text)).schema
    assert [str(column.logical_type) for column in columns] == ["UUID", "JSON"]


def test_group_by_keeps_the_types_of_its_keys(run):
    days = [datetime.date(2026, 1, n % 2 + 1) for n in range(4)]
    file = stored({"day": days, "shop": pa.array([7] * 4, pa.int16()), "price": [1, 2, 3, None]})
    table = written(
        run("group-by", file, format="parquet", defines={"key": "day,shop", "value": "price"})
    )
    assert table.schema.types[:4] == [pa.date32(), pa.int16(), pa.int64(), pa.float64()]
    assert [tuple(row.values())[:4] for row in table.to_pylist()] == [
        (days[0], 7, 2, 4),
        (days[1], 7, 1, 2),
    ]


def test_group_by_takes_bytes_as_keys(run):
    keys = [b"\\x41", b"A", b"\xe2\x82", "é€".encode() + b"\xff", b"A"]
    ids = pa.array([bytes(range(240, 256))] * 5, pa.uuid())
    file = stored({"key": keys, "id": ids}, store_schema=False)
    table = written(run("group-by", file, format="parquet", defines={"key": "key,id"}))
    assert table["id"].to_pylist() == read([file])["id"].to_pylist()[:4]
    counts = zip(table["key"].to_pylist(), table["count"].to_pylist(), strict=True)
    assert dict(counts) == {key: keys.count(key) for key in keys}


def test_a_moment_is_one_key_in_any_unit(run):
    moments = [datetime.datetime(2026, 1, 1, 10, 0, 0, n) for n in (0, 7000, 250000)]
    files = [stored({"at": pa.array(moments, pa.timestamp(unit))}) for unit in ("ns", "us", "ms")]
    expected = [f"2026-01-01T10:00:00{end}\t3" for end in ("", ".007", ".250")]
    assert run("group-by", *files, defines={"key": "at"}).text.decode().splitlines() == expected
    table = written(run("group-by", *files, format="parquet", defines={"key": "at"}))
    assert table["at"].cast(pa.timestamp("us")).to_pylist() == moments
    assert table["count"].to_pylist() == [3, 3, 3]


@pytest.mark.parametrize("form", ["parquet", "csv"])
@pytest.mark.parametrize("source", ["parquet", "jsonl"])
def test_named_outputs(engine, tmp_path, form, source):
    table = pa.table({"key": [f"k{n % 3}" for n in range(900)], "n": [f"{n}" for n in range(900)]})
    (tmp_path / "in").write_bytes(
        stored(table) if source == "parquet" else as_jsonl(table.to_pylist())
    )
    engine.run(BY_KEY, [tmp_path / "in"], tmp_path / "out", format=form, split_size=2000)
    part = (tmp_path / "out" / "folder=k1" / f"part-m-00000.{form}").read_bytes()
    found = (
        read([part])["n"].to_pylist()
        if form == "parquet"
        else [row[1] for row in read_csv(part)[1:]]
    )
    assert found == [f"{n}" for n in range(1, 900, 3)]


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_row_groups_that_write_parts_of_their_own(run, form):
    sizes = [5, 3000, 5, 5, 3000, 3000, 5]
    out, first = io.BytesIO(), 0
    with pq.ParquetWriter(out, pa.schema({"id": pa.int64()})) as writer:
        for size in sizes:
            writer.write_table(pa.table({"id": range(first, first := first + size)}))
    result = run(KEEP, out.getvalue(), format=form, split_size="8K", defines=tuning(range="8K"))
    found = (
        written(result)["id"].to_pylist()
        if form == "parquet"
        else [int(row[0]) for part in result.parts.values() for row in read_csv(part)[1:]]
    )
    assert len(result.parts) > 3 and found == list(range(sum(sizes)))


@pytest.mark.parametrize("job", [KEEP, REVERSE, CHANGE])
def test_several_ranks(backend, tmp_path, job):
    table = pa.table(numbered(6000, secret=["s"] * 6000))
    (tmp_path / "in").write_bytes(stored(table, row_group_size=200))
    ranks = Ranks(3, backend=backend, threads=2)
    try:
        result = ranks.run(
            job, [tmp_path / "in"], tmp_path / "out", format="parquet", split_size="8K"
        )
    finally:
        ranks.close()
    expected = {KEEP: range(6000), REVERSE: range(5999, -1, -1), CHANGE: range(0, 12_000, 2)}
    assert written(result)["id"].to_pylist() == list(expected[job])
    assert result.counters["Bytes Read"] == (tmp_path / "in").stat().st_size


def test_long_documents(run):
    chance = random.Random(5)
    texts = [
        " ".join(chance.choices(["a", "bb", "é"], k=int(chance.lognormvariate(4, 2)) % 90_000))
        for _ in range(800)
    ]
    file = stored({"id": range(800), "text": texts, "big": [None] * 799 + ["x " * 800_000]})
    words = run(JOBS.parent.parent / "bench" / "jobs" / "doc-words.c", file)
    assert words.text == word_count(" ".join(texts).encode())
    assert [
        json.loads(line)["text"]
        for line in run(KEEP, file, defines={"column": "text"}).text.splitlines()
    ] == texts
