"""Jobs on lines with cuDF. Usage: lines.py wordcount|stations|sort INPUT_FOLDER OUTPUT_FILE"""

import sys
from pathlib import Path
from typing import Any

from frames import (
    REAL,
    TEXT,
    aggregate,
    count_words,
    cudf,
    merge,
    read_columns,
    use_memory_pool,
    write_sorted,
)

NO_SEPARATOR = "\x1f"


def summarize(path: Path) -> list[list[Any]]:
    """The names, and for each its least, greatest, sum and count."""
    names, degrees = read_columns(path, ";", TEXT, REAL).columns()
    table = aggregate(names, degrees, "min", "max", "sum", "count")
    return [column.to_pylist() for column in table.columns()]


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
    use_memory_pool()
    paths = sorted(Path(folder).iterdir())
    tables = (read_columns(path, NO_SEPARATOR, TEXT) for path in paths)
    if job == "wordcount":
        parts = [count_words(*table.columns()) for table in tables]
        words, counts = merge(parts, "sum")
        write_sorted([words], [words, counts], output)
    elif job == "sort":
        (lines,) = cudf.concatenate.concatenate([*tables]).columns()
        write_sorted([lines], [lines], output)
    else:
        write_stations(paths, output)


if __name__ == "__main__":
    main()
