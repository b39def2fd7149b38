"""The peers of the jobs for a corpus."""

import sys
from dataclasses import replace
from pathlib import Path

from harness import peer, process
from harness.digest import parts
from harness.process import Run

PROGRAM = Path(__file__).parent / "programs" / "corpus.py"
# The commonest words of `web`, which is not English. With these, every rule runs on most texts.
STOP_WORDS = "hp,fg,nai,ay,eg,ha,rnc,aa"
MODULES = {peer.DATATROVE: "datatrove, spacy", peer.TOKENIZERS: "tokenizers"}


def probe(name: str) -> None:
    process.run([sys.executable, "-c", f"import {MODULES[name]}"])


def estimate(name: str, tokenizer: Path | None, folder: Path) -> Run:
    job, setting = ("quality", STOP_WORDS) if name == peer.DATATROVE else ("tokenize", tokenizer)
    run = process.run([sys.executable, PROGRAM, job, folder, str(setting)])
    return replace(run, seconds=float(run.printed.split()[-1]))


def compress_parts(folder: Path) -> None:
    process.run(["pigz", *parts(folder)])


def dedup(folder: Path) -> str:
    return f"""
        SELECT line FROM (SELECT line, row_number() OVER () AS place FROM {peer.read_lines(folder)})
        QUALIFY place = min(place) OVER (PARTITION BY line ->> 'text') ORDER BY place"""
