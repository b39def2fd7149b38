"""Jobs on tables and logs with cuDF.

Usage: records.py group-by-json INPUT_FOLDER OUTPUT_FILE key=NAME value=NAME
       records.py join|page-view-count|url-visits INPUT_FOLDER OUTPUT_FILE
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from frames import (
    INTEGER,
    REAL,
    TEXT,
    aggregate,
    choose_rows,
    cudf,
    merge,
    read_columns,
    read_fields,
    use_memory_pool,
    write_sorted,
)

URL_PLACE = 6  # Among the words of a log's line. The visitor is first.


def read_table(paths: list[Path], *types: Any) -> Any:
    return cudf.concatenate.concatenate([read_columns(path, "\t", *types) for path in paths])


def group_by(paths: list[Path], output: str, key: str, value: str) -> None:
    parts = [cudf.Table(read_fields(path, {key: TEXT, value: REAL})) for path in paths]
    columns = merge(parts, "count", "sum", "min", "max", "mean")
    # cuDF's writer keeps too few digits for the comparison, and the groups are few.
    with open(output, "w", encoding="utf-8") as file:
        for row in sorted(zip(*(column.to_pylist() for column in columns), strict=True)):
            print(*row, sep="\t", file=file)


def join(paths: list[Path], output: str) -> None:
    customers = read_table(paths[0::2], TEXT, TEXT)
    orders = read_table(paths[1::2], TEXT, INTEGER, TEXT)
    order_rows, customer_rows = cudf.join.inner_join(
        cudf.Table(orders.columns()[:1]),
        cudf.Table(customers.columns()[:1]),
        cudf.types.NullEquality.UNEQUAL,
    )
    keys, ids, items = choose_rows(orders, order_rows)
    (names,) = choose_rows(cudf.Table(customers.columns()[1:]), customer_rows)
    write_sorted([keys, ids], [keys, names, ids, items], output)


def page_view_count(paths: list[Path], output: str) -> None:
    parts = [read_columns(path, " ", TEXT, places=(0, URL_PLACE)) for path in paths]
    visitors, urls = cudf.stream_compaction.distinct(
        cudf.concatenate.concatenate(parts),
        [0, 1],
        cudf.stream_compaction.DuplicateKeepOption.KEEP_ANY,
        cudf.types.NullEquality.EQUAL,
        cudf.types.NanEquality.ALL_EQUAL,
    ).columns()
    columns = aggregate(urls, visitors, "count").columns()
    write_sorted(columns[:1], columns, output)


def url_visits(paths: list[Path], output: str) -> None:
    urls, numbers = read_table(paths, TEXT, INTEGER).columns()
    columns = aggregate(urls, numbers, "count", "sum", "max").columns()
    write_sorted(columns[:1], columns, output)


JOBS: dict[str, Callable[..., None]] = {
    "group-by-json": group_by,
    "join": join,
    "page-view-count": page_view_count,
    "url-visits": url_visits,
}


def main() -> None:
    job, folder, output, *settings = sys.argv[1:]
    use_memory_pool()
    named = dict(setting.split("=") for setting in settings)
    JOBS[job](sorted(Path(folder).iterdir()), output, **named)


if __name__ == "__main__":
    main()
