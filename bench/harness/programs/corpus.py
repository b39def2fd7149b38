"""Peers that are too slow for a whole corpus. Each core takes the start of a part, and this prints
the seconds that all parts would take at that rate.

Usage: corpus.py quality FOLDER STOP_WORDS    datatrove's filters of Gopher and C4
       corpus.py tokenize FOLDER TOKENIZER    the tokenizers package
"""

import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

CORES = len(os.sched_getaffinity(0))
SAMPLE_BYTES = {"quality": 1 << 20, "tokenize": 8 << 20}

Work = Callable[[str], object]


def prepare_quality(stop_words: str) -> Work:
    from datatrove.data import Document
    from datatrove.pipeline import filters

    steps = [
        # As a user would set it, since datatrove counts each punctuation mark as a word.
        filters.GopherQualityFilter(
            stop_words=stop_words.split(","), max_non_alpha_words_ratio=0.7
        ),
        filters.C4QualityFilter(),
        filters.GopherRepetitionFilter(),
    ]
    return lambda text: all(step.filter(Document(text, "")) is True for step in steps)


def prepare_tokenize(path: str) -> Work:
    from tokenizers import Tokenizer

    encode = Tokenizer.from_file(path).encode_batch_fast
    return lambda text: encode([text], add_special_tokens=False)[0].ids


def measure_rate(job: str, setting: str, part: Path) -> float:
    work = prepare_quality(setting) if job == "quality" else prepare_tokenize(setting)
    with part.open("rb") as file:
        rows = file.readlines(SAMPLE_BYTES[job])
    work("This loads what the first text would, and it is not timed. " * 20)
    began = time.perf_counter()
    for row in rows:
        work(json.loads(row)["text"])
    return sum(map(len, rows)) / (time.perf_counter() - began)


def main() -> None:
    job, folder, setting = sys.argv[1:]
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    parts = sorted(Path(folder).glob("part-*"))
    sampled = [parts[core % len(parts)] for core in range(CORES)]
    with ProcessPoolExecutor(CORES) as pool:
        rate = sum(pool.map(partial(measure_rate, job, setting), sampled))
    print(sum(part.stat().st_size for part in parts) / rate)


if __name__ == "__main__":
    main()
