"""Jobs on lines with cuDF. Usage: lines.py wordcount|stations|sort INPUT_FOLDER OUTPUT_FILE"""

import sys
from pathlib import Path
from typing import Any

from documents import count_words, cudf, merge, rmm, write_sorted

TEXT, REAL = cudf.DataType(cudf.TypeId.STRING), cudf.DataType(cudf.TypeId.FLOAT64)
NO_SEPARATOR = "\x1f"


def read_columns(path: Path, separator: str, *types: Any) -> Any:
    builder = cudf.io.csv.CsvReaderOptions.builder(cudf.io.SourceInfo([str(path)]))
    options = builder.quoting(cudf.io.types.QuoteStyle.NONE).na_filter(False).build()
    options.set_header(-1)
    options.set_delimiter(separator)
    options.set_dtypes([*types])
    return cudf.io.csv.read_csv(options).tbl


def summarize(path: Path) -> list[list[Any]]:
    """The names, and for each its least, greatest, sum and count."""
    names, degrees = read_columns(path, ";", TEXT, REAL).columns()
    ways = [getattr(cudf.aggregation, way)() for way in ("min", "max", "sum", "count")]
    request = cudf.groupby.GroupByRequest(degrees, ways)
    distinct, (results,) = cudf.groupby.GroupBy(cudf.Table([names])).aggregate([request])
    return [column.to_pylist() for column in distinct.columns() + results.columns()]


def write_stations(paths: list[Path], output: str) -> None:
    """A file has a few hundred stations, so the host merges them, in whole tenths."""
    parts: dict[str, list[tuple[float, float, int, int]]] = {}
    for path in paths:
        for name, low, high, total, count in zip(*summarize(path), strict=True):
            parts.setdefault(name, []).append((low, high, round(10 * total), count))
    with open(output, "w", encoding="utf-8") as file:
        for name in sorted(parts):
            lows, highs, totals, counts = zip(*parts[name], strict=True)
            mean = (2 * sum(totals) + sum(counts)) // (2 * sum(counts)) / 10
            # Adding zero makes -0.0 plain.
            print(f"{name}\t{min(lows) + 0:.1f}/{mean:.1f}/{max(highs) + 0:.1f}", file=file)


def main() -> None:
    job, folder, output = sys.argv[1:]
    rmm.mr.set_current_device_resource(rmm.mr.CudaAsyncMemoryResource())
    paths = sorted(Path(folder).iterdir())
    tables = (read_columns(path, NO_SEPARATOR, TEXT) for path in paths)
    if job == "wordcount":
        parts = [count_words(*table.columns()) for table in tables]
        words, counts = merge(parts, cudf.aggregation.sum())
        write_sorted(words, [words, counts], output)
    elif job == "sort":
        (lines,) = cudf.concatenate.concatenate([*tables]).columns()
        write_sorted(lines, [lines], output)
    else:
        write_stations(paths, output)


if __name__ == "__main__":
    main()
