"""Parquet on the real servers."""

from test_parquet import KEEP, numbered, pa, read, stored

from .test_https import serve, site  # noqa: F401


def test_a_partitioned_table_there_and_back(warpmill, place):
    table = pa.table(numbered(200_000))
    file = stored(table, row_group_size=30_000)
    place.write({"in/day=1/a.parquet": file, "in/day=2/b.parquet": file, "hive/000000_0": file})
    flags = "--format=parquet", "--split-size=256K"
    warpmill.run(KEEP, f"{place.url}/in", f"{place.url}/out", *flags).succeeded()
    found = read(place.read(name) for name in place.names() if name.startswith("out/part-"))
    assert found.drop_columns("day") == pa.concat_tables([table, table])
    assert found["day"].to_pylist() == ["1"] * 200_000 + ["2"] * 200_000
    count = "group-by", f"{place.url}/hive", "-", "-Dkey=text"
    warpmill.run(*count).failed("--parquet-input")
    assert warpmill.run(*count, "--parquet-input").succeeded().startswith(b"w0 x\t28572\n")


def test_a_link(warpmill, site):  # noqa: F811
    file = stored(numbered(200_000), row_group_size=30_000)
    url = site(serve(file, ETag='"1"')).origin + "/table.parquet?sig=1"
    printed = warpmill.run("group-by", url, "-", "-Dkey=text", "--split-size=256K").succeeded()
    assert printed.startswith(b"w0 x\t28572\n")
