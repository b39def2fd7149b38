"""What the peers in cuDF share."""

import os
from pathlib import Path
from typing import Any

os.environ.setdefault("KVIKIO_NTHREADS", str(len(os.sched_getaffinity(0))))

import pylibcudf as cudf
import rmm

TEXT = cudf.DataType(cudf.TypeId.STRING)
INTEGER = cudf.DataType(cudf.TypeId.INT64)
REAL = cudf.DataType(cudf.TypeId.FLOAT64)


def use_memory_pool() -> None:
    rmm.mr.set_current_device_resource(rmm.mr.CudaAsyncMemoryResource())


def source(path: Path) -> Any:
    return cudf.io.SourceInfo([str(path)])


def read_columns(path: Path, separator: str, *types: Any, places: tuple[int, ...] = ()) -> Any:
    """With `places`, only those columns are read. A single type serves for all columns."""
    builder = cudf.io.csv.CsvReaderOptions.builder(source(path))
    options = builder.quoting(cudf.io.types.QuoteStyle.NONE).na_filter(False).build()
    options.set_header(-1)
    options.set_delimiter(separator)
    options.set_dtypes([*types])
    if places:
        options.set_use_cols_indexes([*places])
    return cudf.io.csv.read_csv(options).tbl


def read_fields(path: Path, types: dict[str, Any]) -> list[Any]:
    builder = cudf.io.json.JsonReaderOptions.builder(source(path))
    options = builder.lines(True).prune_columns(True).build()
    options.set_dtypes([(name, kind, []) for name, kind in types.items()])
    table = cudf.io.json.read_json(options)
    names = table.column_names(False)
    return [table.columns[names.index(name)] for name in types]


def choose_rows(table: Any, indexes: Any) -> Any:
    return cudf.copying.gather(table, indexes, cudf.copying.OutOfBoundsPolicy.DONT_CHECK).columns()


def aggregate(keys: Any, values: Any, *ways: str) -> Any:
    request = cudf.groupby.GroupByRequest(values, [getattr(cudf.aggregation, w)() for w in ways])
    distinct, (results,) = cudf.groupby.GroupBy(cudf.Table([keys])).aggregate([request])
    return cudf.Table(distinct.columns() + results.columns())


def merge(parts: list[Any], *ways: str) -> Any:
    keys, values = cudf.concatenate.concatenate(parts).columns()
    return aggregate(keys, values, *ways).columns()


def count_words(texts: Any) -> Any:
    words = cudf.nvtext.tokenize.tokenize_scalar(texts)
    return aggregate(words, words, "count")


def write_sorted(keys: list[Any], columns: list[Any], output: str) -> None:
    ordered = cudf.sorting.sort_by_key(
        cudf.Table(columns),
        cudf.Table(keys),
        [cudf.types.Order.ASCENDING] * len(keys),
        [cudf.types.NullOrder.AFTER] * len(keys),
    )
    options = cudf.io.csv.CsvWriterOptions.builder(cudf.io.SinkInfo([output]), ordered)
    plain = options.include_header(False).quoting(cudf.io.types.QuoteStyle.NONE)
    cudf.io.csv.write_csv(plain.inter_column_delimiter("\t").rows_per_chunk(8 << 20).build())
