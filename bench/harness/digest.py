"""Comparing outputs of many gigabytes, wherever their parts are cut.

Outputs are compared by their hashes so that each can be removed at once. One that stayed would be
written back to the disk while the next command is timed.
"""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness.machine import CORES
from harness.process import BenchError

PIECE_BYTES = 16 << 20
READ_BYTES = 256 << 10


@dataclass(frozen=True)
class Digest:
    total_bytes: int
    piece_hashes: list[bytes]


def parts(folder: Path) -> list[Path]:
    return sorted(folder.glob("part-*"))


def bytes_of_parts(folder: Path) -> int:
    return sum(part.stat().st_size for part in parts(folder))


def hash_piece(part_sizes: dict[Path, int], start: int) -> bytes:
    hasher = hashlib.sha256()
    remaining = PIECE_BYTES
    for part, size in part_sizes.items():
        if start < size and remaining > 0:
            with part.open("rb", buffering=0) as file:
                file.seek(start)
                while block := file.read(min(remaining, READ_BYTES)):
                    hasher.update(block)
                    remaining -= len(block)
        start = max(0, start - size)
    return hasher.digest()


def digest_parts(folder: Path) -> Digest:
    """Hashes the parts joined in name order. Reading and hashing both release Python's lock."""
    part_sizes = {part: part.stat().st_size for part in parts(folder)}
    total_bytes = sum(part_sizes.values())
    starts = range(0, total_bytes, PIECE_BYTES)
    with ThreadPoolExecutor(CORES) as pool:
        return Digest(total_bytes, list(pool.map(lambda at: hash_piece(part_sizes, at), starts)))


class OutputCheck:
    """Takes the first output it is shown as right, and holds all later ones to it."""

    def __init__(self) -> None:
        self.expected: Digest | None = None
        self.author = ""

    @property
    def total_bytes(self) -> int | None:
        return self.expected.total_bytes if self.expected else None

    def check(self, author: str, folder: Path) -> None:
        found = digest_parts(folder)
        if self.expected is None:
            self.expected, self.author = found, author
        elif found != self.expected:
            pairs = zip(found.piece_hashes, self.expected.piece_hashes, strict=False)
            piece = next(
                (index for index, (ours, theirs) in enumerate(pairs) if ours != theirs),
                min(len(found.piece_hashes), len(self.expected.piece_hashes)),
            )
            raise BenchError(
                f"output differs from {self.author}'s, first in the {PIECE_BYTES >> 20} MiB from "
                f"byte {piece * PIECE_BYTES:,} ({found.total_bytes:,} bytes against "
                f"{self.expected.total_bytes:,})"
            )
