"""Jobs on documents with cuDF. Usage: documents.py words|dedup INPUT_FOLDER OUTPUT_FILE"""

import sys
from pathlib import Path
from typing import Any

from frames import (
    INTEGER,
    TEXT,
    count_words,
    cudf,
    merge,
    read_fields,
    source,
    use_memory_pool,
    write_sorted,
)


def read_texts(path: Path) -> Any:
    if path.suffix != ".parquet":
        return read_fields(path, {"text": TEXT})[0]
    options = cudf.io.parquet.ParquetReaderOptions.builder(source(path)).column_names(["text"])
    return cudf.io.parquet.read_parquet(options.build()).columns[0]


def main() -> None:
    job, folder, output = sys.argv[1:]
    use_memory_pool()
    paths = sorted(Path(folder).iterdir())
    if job == "words":
        words, counts = merge([count_words(read_texts(path)) for path in paths], "sum")
        write_sorted([words], [words, counts], output)
    else:
        parts = [cudf.Table(read_fields(path, {"text": TEXT, "id": INTEGER})) for path in paths]
        texts, ids = merge(parts, "min")
        write_sorted([texts], [ids], output)


if __name__ == "__main__":
    main()
