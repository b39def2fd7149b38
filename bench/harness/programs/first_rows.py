"""The first row of each text, with cuDF. Usage: first_rows.py INPUT_FOLDER OUTPUT_FILE

Each core writes a part beside OUTPUT_FILE, straight from the rows' bytes on the GPU.
"""

import ctypes
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from cuda.bindings import runtime
from frames import TEXT, choose_rows, cudf, read_fields, use_memory_pool

CORES = len(os.sched_getaffinity(0))
BUFFER_BYTES = 8 << 20


def checked(result: tuple[Any, ...]) -> Any:
    if result[0] != runtime.cudaError_t.cudaSuccess:
        raise RuntimeError(result[0])
    return result[-1]


def read_lines(path: Path) -> Any:
    return cudf.io.text.multibyte_split(cudf.io.text.make_source_from_file(str(path)), "\n")


def write_rows(rows: Any, path: Path) -> None:
    text = rows.data()
    pinned = checked(runtime.cudaMallocHost(BUFFER_BYTES))
    to_host = runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost
    with path.open("wb") as file:
        for start in range(0, text.size if text else 0, BUFFER_BYTES):
            size = min(BUFFER_BYTES, text.size - start)
            checked(runtime.cudaMemcpy(pinned, text.ptr + start, size, to_host))
            file.write((ctypes.c_char * size).from_address(pinned))


def find_firsts(paths: list[Path]) -> Any:
    texts = cudf.concatenate.concatenate([read_fields(path, {"text": TEXT})[0] for path in paths])
    firsts = cudf.stream_compaction.distinct_indices(
        cudf.Table([texts]),
        cudf.stream_compaction.DuplicateKeepOption.KEEP_FIRST,
        cudf.types.NullEquality.EQUAL,
        cudf.types.NanEquality.ALL_EQUAL,
    )
    order = [cudf.types.Order.ASCENDING], [cudf.types.NullOrder.AFTER]
    return cudf.sorting.sort(cudf.Table([firsts]), *order).columns()[0]


def main() -> None:
    folder, output = map(Path, sys.argv[1:])
    use_memory_pool()
    paths = sorted(folder.iterdir())
    firsts = find_firsts(paths)
    # cuDF's readers fail when threads run them side by side.
    rows = cudf.Table([cudf.concatenate.concatenate([read_lines(path) for path in paths])])
    cuts = [firsts.size() * core // CORES for core in range(1, CORES)]
    parts = [output.with_name(f"part-{core:05}") for core in range(CORES)]
    shares = [choose_rows(rows, indexes)[0] for indexes in cudf.copying.split(firsts, cuts)]
    checked(runtime.cudaDeviceSynchronize())
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(write_rows, shares, parts))


if __name__ == "__main__":
    main()
