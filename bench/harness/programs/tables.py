"""Tables through pyarrow.

Usage: tables.py convert FOLDER        replaces the JSON Lines parts with Snappy Parquet
       tables.py decode FOLDER COLUMN  decodes a column on all cores, and prints the seconds
       tables.py print FOLDER FILE     writes the rows of all parts as text, with tabs
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.compute
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

CORES = len(os.sched_getaffinity(0))
GROUP_ROWS = 20_000  # About 100 MB of documents, as Spark writes.
BATCH_ROWS = 256  # Larger batches leave a core's cache, and are slower.
JSON_BLOCK_BYTES = 16 << 20


def read(part: Path) -> Any:
    if part.suffix == ".parquet":
        return pyarrow.parquet.read_table(part)
    if part.suffix == ".jsonl":
        return pyarrow.json.read_json(part, pyarrow.json.ReadOptions(block_size=JSON_BLOCK_BYTES))
    return pyarrow.csv.read_csv(part)


def convert(part: Path) -> None:
    pyarrow.parquet.write_table(read(part), part.with_suffix(".parquet"), GROUP_ROWS)
    part.unlink()


def decode(part: Path, group: int, column: str) -> None:
    file = pyarrow.parquet.ParquetFile(part, buffer_size=1 << 20, pre_buffer=False)
    for _ in file.iter_batches(BATCH_ROWS, [group], [column], use_threads=False):
        pass


def time_decoding(parts: list[Path], column: str, pool: ThreadPoolExecutor) -> float:
    began = time.perf_counter()
    tasks = [
        pool.submit(decode, part, group, column)
        for part in parts
        for group in range(pyarrow.parquet.read_metadata(part).num_row_groups)
    ]
    for task in tasks:
        task.result()
    return time.perf_counter() - began


def as_lines(batch: Any) -> Any:
    join = pyarrow.compute.binary_join_element_wise
    fields = join(*(column.cast("string") for column in batch.columns), "\t")
    lines = join(fields, "", "\n")
    size = pyarrow.compute.sum(pyarrow.compute.binary_length(lines), min_count=0).as_py()
    return lines.buffers()[2][:size]


def main() -> None:
    action, folder, *rest = sys.argv[1:]
    parts = sorted(Path(folder).glob("part-*"))
    with ThreadPoolExecutor(CORES) as pool:
        if action == "convert":
            list(pool.map(convert, parts))
        elif action == "decode":
            print(time_decoding(parts, rest[0], pool))
        else:
            with open(rest[0], "wb") as text:
                for part in parts:
                    text.writelines(pool.map(as_lines, read(part).to_batches(GROUP_ROWS)))


if __name__ == "__main__":
    main()
