"""Jobs on documents with cuDF. Usage: documents.py words|dedup INPUT_FOLDER OUTPUT_FILE"""

import os
import sys
from pathlib import Path
from typing import Any

os.environ.setdefault("KVIKIO_NTHREADS", str(len(os.sched_getaffinity(0))))

import pylibcudf as cudf
import rmm


def read_fields(path: Path, *names: str) -> list[Any]:
    options = cudf.io.json.JsonReaderOptions.builder(cudf.io.SourceInfo([str(path)]))
    table = cudf.io.json.read_json(options.lines(True).build())
    known = table.column_names(False)
    return [table.columns[known.index(name)] for name in names]


def aggregate(keys: Any, values: Any, how: Any) -> Any:
    request = cudf.groupby.GroupByRequest(values, [how])
    distinct, (results,) = cudf.groupby.GroupBy(cudf.Table([keys])).aggregate([request])
    return cudf.Table(distinct.columns() + results.columns())


def count_words(texts: Any) -> Any:
    words = cudf.nvtext.tokenize.tokenize_scalar(texts)
    return aggregate(words, words, cudf.aggregation.count())


def merge(parts: list[Any], how: Any) -> Any:
    keys, values = cudf.concatenate.concatenate(parts).columns()
    return aggregate(keys, values, how).columns()


def write_sorted(keys: Any, columns: list[Any], output: str) -> None:
    ordered = cudf.sorting.sort_by_key(
        cudf.Table(columns),
        cudf.Table([keys]),
        [cudf.types.Order.ASCENDING],
        [cudf.types.NullOrder.AFTER],
    )
    options = cudf.io.csv.CsvWriterOptions.builder(cudf.io.SinkInfo([output]), ordered)
    plain = options.include_header(False).quoting(cudf.io.types.QuoteStyle.NONE)
    cudf.io.csv.write_csv(plain.inter_column_delimiter("\t").rows_per_chunk(8 << 20).build())


def main() -> None:
    job, folder, output = sys.argv[1:]
    rmm.mr.set_current_device_resource(rmm.mr.CudaAsyncMemoryResource())
    paths = sorted(Path(folder).iterdir())
    if job == "words":
        parts = [count_words(*read_fields(path, "text")) for path in paths]
        words, counts = merge(parts, cudf.aggregation.sum())
        write_sorted(words, [words, counts], output)
    else:
        parts = [cudf.Table(read_fields(path, "text", "id")) for path in paths]
        texts, ids = merge(parts, cudf.aggregation.min())
        write_sorted(texts, [ids], output)


if __name__ == "__main__":
    main()
