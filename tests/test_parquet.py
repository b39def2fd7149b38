"""Reading Parquet, against pyarrow's own reading of it."""

import io
import math
import random
from decimal import Decimal

import pytest
from library import JOBS, Failure
from reference import lines, tuning
from test_table_output import (
    KEEP,
    REVERSE,
    read_jsonl,
)

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

FIELDS, ORIGIN = (JOBS / "rows" / f"{name}.c" for name in ("fields", "origin"))


def stored(table, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(table), out, **options)
    return out.getvalue()


def read(parts):
    options = {"page_checksum_verification": True, "coerce_int96_timestamp_unit": "us"}
    table = pa.concat_tables(pq.read_table(io.BytesIO(part), **options) for part in parts)
    table.validate(full=True)
    return table


def written(result):
    assert all(name.endswith(".parquet") for name in result.parts)
    assert result.counters["Bytes Written"] == len(result.text)
    return read(result.parts.values())


def same(found, expected):
    """NaN equals itself here."""
    assert (
        found.schema.types == expected.schema.types and found.schema.names == expected.schema.names
    )
    for name, a, b in zip(found.schema.names, found.columns, expected.columns, strict=True):
        assert a.equals(b) or repr(a.to_pylist()) == repr(b.to_pylist()), name


def numbered(count, **more):
    return {
        "id": pa.array(range(count), pa.int32()),
        "text": [f"w{n % 7} x" for n in range(count)],
    } | more


def every_type():
    def edges(bits, signed):
        return [-signed << bits - 1, (1 << bits - signed) - 1, None, 1]

    columns = {
        f"{'u' * (not signed)}int{bits}": (
            getattr(pa, f"{'u' * (not signed)}int{bits}")(),
            edges(bits, signed),
        )
        for bits in (8, 16, 32, 64)
        for signed in (0, 1)
    }
    moments = [-(2**63) + 1, 2**63 - 1, None, 1_700_000_000_123]
    point = pa.struct({"x": pa.float32(), "tags": pa.list_(pa.string())})
    columns |= {
        "bool": (pa.bool_(), [True, False, None, True]),
        "float": (pa.float32(), [1e-45, math.nan, None, 3.4028235e38]),
        "double": (pa.float64(), [-0.0, -math.inf, None, 0.1 + 0.2]),
        "decimal": (
            pa.decimal128(38, 10),
            [Decimal("-" + "9" * 28 + "." + "9" * 10), Decimal("1E-10"), None, 0],
        ),
        "wide": (pa.decimal256(76, 0), [10**76 - 1, -5, None, 0]),
        'é "quoted"': (pa.string(), ['"\\\n\0😀', "", None, "\\x41"]),
        "large": (pa.large_string(), ["a", "b", None, "c"]),
        "binary": (pa.binary(), [b"\xff\0\\x41\xc3\xa9\xc3", b"", None, b"\\"]),
        "fixed": (pa.binary(2), [b"\xff\\", b"ab", None, b"\0\0"]),
        "date": (pa.date32(), [-(2**31), 2**31 - 1, None, 0]),
        "time": (pa.time64("us"), [0, 86_399_999_999, None, 1]),
        "duration": (pa.duration("ms"), [-1, 2**62, None, 0]),
        "local": (pa.timestamp("ms"), moments),
        "zoned": (pa.timestamp("ns", "Europe/Oslo"), moments),
        "nothing": (pa.null(), [None] * 4),
        "lists": (pa.list_(pa.list_(pa.int8())), [[[1, None], None, []], [], None, [[2]]]),
        "vector": (pa.list_(pa.float32(), 2), [[1, 2], [None, 0.1], [0, 0], [3, 4]]),
        "map": (
            pa.map_(pa.int32(), point),
            [[(1, {"x": 1}), (1, None)], [], None, [(-2, {"tags": ["a"]})]],
        ),
        "names": (pa.map_(pa.string(), pa.date32()), [[('"', 1)], [("", None)], None, []]),
        "struct": (
            pa.struct({"a.b": point, "n": pa.int8()}),
            [{"a.b": {"tags": []}}, {"n": 1}, None, {}],
        ),
    }
    return pa.table({name: pa.array(values, kind) for name, (kind, values) in columns.items()})


@pytest.mark.parametrize("job", [KEEP, REVERSE])
def test_every_type_survives(run, job):
    file = stored(every_type(), row_group_size=3)
    expected = read([file])
    same(
        written(run(job, file, format="parquet")),
        expected if job == KEEP else expected.take([3, 2, 1, 0]),
    )


def test_a_row_is_its_json(run):
    table = every_type().select(
        ["int64", "double", "binary", "zoned", "lists", "map", "struct", "time"]
    )
    assert read_jsonl(run(KEEP, stored(table)).text)[3] == {
        "int64": 1,
        "double": 0.1 + 0.2,
        "binary": "\\x5C",
        "zoned": "1970-01-01T00:28:20.000000123Z",
        "lists": [[2]],
        "map": {"-2": {"x": None, "tags": ["a"]}},
        "struct": {"a.b": None, "n": None},
        "time": 0.000001,
    }
    assert (
        run("sort", stored({"b": [2, 1], "a": ["x", None]})).text
        == b'{"b":1,"a":null}\n{"b":2,"a":"x"}\n'
    )
    assert run("wordcount", stored({"only": ["a b", None, "a"]})).text == b"a\t2\nb\t1\n"


def test_files_from_other_writers(run, data):
    paths = sorted((data / "parquet").glob("*.parquet"))
    assert paths
    for path in paths:
        expected = read([path.read_bytes()])
        found = written(run(KEEP, path, format="parquet"))
        assert found.schema.names == expected.schema.names, path
        same(found.cast(pa.schema(expected.schema, {})), expected)


def test_paths_reach_into_lists_maps_and_structs(run):
    table = every_type()
    paths = (
        "lists[0][0],lists[2],map.1,map.-2.tags[0],struct.n,struct.a.b.tags,STRUCT,wide,vector[1]"
    )
    assert read_jsonl(run(FIELDS, stored(table), defines={"paths": paths}).text) == [
        [
            0,
            1,
            [],
            None,
            None,
            None,
            [],
            {"a.b": {"x": None, "tags": []}, "n": None},
            10**76 - 1,
            2,
        ],
        [1, None, None, None, None, 1, None, {"a.b": None, "n": 1}, -5, 0.1],
        [2, None, None, None, None, None, None, None, None, 0],
        [3, 2, None, None, "a", None, None, {"a.b": None, "n": None}, 0, 4],
    ]
    with pytest.raises(Failure, match='no column is called "struct.m"'):
        run(FIELDS, stored(table), defines={"paths": "struct.m"})


def test_iterators_walk_a_column(run):
    file = stored({"deep": [{"in": [[1], [2, 3]]}]})
    shown = run(JOBS / "json" / "walk.c", file, defines={"path": "deep.in"}).text
    assert [line.split()[:2] for line in shown.splitlines()[1:]] == [
        [b"0", b"5"],
        [b"1", b"3"],
        [b"0", b"5"],
        [b"1", b"3"],
        [b"1", b"3"],
    ]


def with_damaged_column(table, column, **options):
    file = bytearray(stored(table, write_page_checksum=True, **options))
    footer = pq.read_metadata(io.BytesIO(file))
    chunk = footer.row_group(footer.num_row_groups - 1).column(column)
    start = chunk.dictionary_page_offset or chunk.data_page_offset
    # A page's checksum covers its end, but not its header.
    file[start + chunk.total_compressed_size - 1] ^= 1
    return bytes(file)


def test_only_the_columns_that_are_asked_for_are_decoded(run):
    file = with_damaged_column(numbered(9000), 1, row_group_size=3000)
    assert read_jsonl(run(FIELDS, file, defines={"paths": "id"}).text) == [
        [n, n] for n in range(9000)
    ]
    with pytest.raises(Failure, match="EINPUT: .*in-0 is damaged"):
        run(FIELDS, file, defines={"paths": "text"})


@pytest.mark.parametrize(
    "options", [{}, {"split_size": "20K"}, {"split_size": "1M", "long": 100}], ids=str
)
@pytest.mark.parametrize("start", [1, 4096, 11_111])
def test_a_column_that_is_first_asked_for_late(run, options, start):
    table = numbered(
        12_000,
        big=["b" * (n % 1000 == 111) * 500 for n in range(12_000)],
        lists=[[n] for n in range(12_000)],
    )
    defines = {"paths": "big,id,lists[0]", "from": start, "before": "text"} | tuning(
        **{k: v for k, v in options.items() if k == "long"}
    )
    sizes = {k: v for k, v in options.items() if k == "split_size"}
    result = run(FIELDS, stored(table, row_group_size=5000), defines=defines, **sizes)
    expected = [
        [n, table["text"][n]] if n < start else [n, table["big"][n], n, n] for n in range(12_000)
    ]
    assert read_jsonl(result.text) == expected
    assert result.counters["Calls"] == result.counters["Map input records"] == 12_000


def test_a_job_that_asks_for_many_columns(run):
    table = {f"c{n}": [n, -n] for n in range(300)}
    found = read_jsonl(run(FIELDS, stored(table), defines={"paths": ",".join(table)}).text)
    assert found == [[0, *range(300)], [1, *range(0, -300, -1)]]


def test_a_call_that_streams_has_all_its_columns(run):
    table = {"big": ["a", "b" * 9000], "id": [1, 2]}
    defines = {"paths": "big,big,id", "from": 1} | tuning(room=2048)
    assert read_jsonl(run(FIELDS, stored(table), defines=defines).text) == [
        [0],
        [1, "b" * 9000, "b" * 9000, 2],
    ]


@pytest.mark.parametrize("limit", [0, 1, 100, 250, 351, 10_000])
def test_limit(run, limit):
    file = stored(numbered(350), row_group_size=100)
    found = read_jsonl(run(KEEP, file, file, limit=limit, split_size=2000).text)
    assert [row["id"] for row in found] == (list(range(350)) * 2)[:limit]


def test_folders_are_columns(run, tmp_path):
    for folder, ids in (
        ("day=2026-01-02/a%3Db=x%2Fy", [1, 2]),
        ("day=__HIVE_DEFAULT_PARTITION__/a%3Db=", [3]),
    ):
        (tmp_path / "in" / "id=9" / folder).mkdir(parents=True)
        (tmp_path / "in" / "id=9" / folder / "000000_0").write_bytes(stored({"id": ids}))
    expected = [{"id": n, "day": "2026-01-02", "a=b": "x/y"} for n in (1, 2)] + [
        {"id": 3, "day": None, "a=b": ""}
    ]
    assert written(run(KEEP, tmp_path / "in", format="parquet")).to_pylist() == expected
    assert run("group-by", tmp_path / "in", defines={"key": "day"}).text == b"\t1\n2026-01-02\t2\n"
    (tmp_path / "in" / "id=9" / "notes.txt").write_text("a,b\n")
    with pytest.raises(Failure, match="id=9 is a folder.*--recursive"):
        run(KEEP, tmp_path / "in")


@pytest.mark.parametrize("columns", [{}, {"side_columns": "names=id,text"}])
def test_side_data_and_file_names(run, tmp_path, columns):
    side = {"id": [2, 0], "text": ["two", "zero"]}
    (tmp_path / "side").write_bytes(stored({"other": [[1], []]} | side if columns else side))
    (tmp_path / "in").write_bytes(stored(numbered(3), row_group_size=1))
    result = run(
        ORIGIN, tmp_path / "in", sides={"names": tmp_path / "side"}, split_size=1, **columns
    )
    assert result.text == lines(
        b"%s/in %s" % (bytes(tmp_path), rest) for rest in (b"0 zero", b"1 ?", b"2 two")
    )


def test_beside_other_kinds_of_input(run):
    files = (
        stored({"k": ["a"], "v": [1]}),
        b"k,v\na,2\n",
        stored({"v": [4.0], "k": ["a"]}),
        b'{"k":"a","v":8}',
    )
    assert run(JOBS / "rows" / "sum.c", *files).text == b"a\t15\n"


def test_a_bad_row_is_named_or_skipped(run):
    file = stored({"k": ["a"] * 300, "v": ["1"] * 250 + ["x"] + ["1"] * 49}, row_group_size=100)
    with pytest.raises(Failure, match='in-0, row 250: v is "x"'):
        run(JOBS / "rows" / "sum.c", file, split_size=100)
    assert run(JOBS / "rows" / "sum.c", file, skip_bad=1).text == b"a\t299\n"


def test_damage_is_an_error_that_names_the_file(run, tmp_path):
    whole = stored(
        numbered(300, lists=[[n] * (n % 3) for n in range(300)]),
        row_group_size=100,
        write_page_checksum=True,
    )
    chance, path = random.Random(1), tmp_path / "x.parquet"
    for size in 0, 3, 8, 100, len(whole) - 1:
        path.write_bytes(whole[:size])
        with pytest.raises(Failure, match="EINPUT: .*x.parquet is damaged"):
            run(KEEP, path)
    for at in chance.sample(range(len(whole)), 120):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            # The footer has no checksum, so a name or a type may change, but no row is lost.
            assert run(KEEP, path).text.count(b"\n") == 300, at
        except Failure as failure:
            assert "x.parquet" in failure.message, at


def test_a_damaged_file_is_skipped_whole(run):
    files = with_damaged_column(numbered(9000), 1, row_group_size=3000), stored(numbered(2))
    result = run(KEEP, *files, skip_bad_files="true")
    assert (result.text.count(b"\n"), result.counters["Bad files"]) == (2, 1)
