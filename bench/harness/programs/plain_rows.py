"""A job in Python that yields rows, run by CPython on every core.

Usage: plain_rows.py JOB INPUT_FOLDER OUTPUT_FILE. Each input gets a part beside OUTPUT_FILE.
"""

import json
import runpy
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path


def map_file(job: str, source: Path, target: Path) -> None:
    mapper = runpy.run_path(job)["mapper"]
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    with source.open("rb") as lines, target.open("w", encoding="utf-8") as output:
        for line in lines:
            output.writelines(f"{encode(row)}\n" for row in mapper(json.loads(line)))


def main() -> None:
    job, folder, output = sys.argv[1:]
    sources = sorted(Path(folder).iterdir())
    targets = [Path(output).with_name(f"part-{number:05}") for number in range(len(sources))]
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(map_file, job), sources, targets))


if __name__ == "__main__":
    main()
