"""Comparing outputs of floats, whose last digits depend on the order of the sums."""

import math
import os
import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

from harness.digest import OutputCheck, digest_parts, parts
from harness.machine import CORES
from harness.process import BenchError

FLOAT = re.compile(rb"-?\d+\.\d+(E-?\d+)?")


def share_of_lines(folder: Path, share: int) -> Iterator[bytes]:
    lines = chain.from_iterable(part.open("rb", buffering=1 << 20) for part in parts(folder))
    return islice(lines, share, None, CORES)


def lines_agree(ours: bytes, theirs: bytes, tolerance: float) -> bool:
    (our_key, *our_numbers), (their_key, *their_numbers) = ours.split(b"\t"), theirs.split(b"\t")
    if FLOAT.fullmatch(our_key):
        our_numbers.append(our_key)
        their_numbers.append(their_key)
        their_key = our_key
    try:
        for a, b in zip(our_numbers, their_numbers, strict=True):
            if not math.isclose(float(a), float(b), rel_tol=tolerance):
                return False
    except ValueError:
        return False
    return our_key == their_key


def first_difference(
    found: Path, expected: Path, tolerance: float, share: int
) -> tuple[int, bytes, bytes] | None:
    pairs = zip_longest(*(share_of_lines(each, share) for each in (found, expected)), fillvalue=b"")
    for index, (ours, theirs) in enumerate(pairs):
        if ours != theirs and not lines_agree(ours, theirs, tolerance):
            return index * CORES + share + 1, ours, theirs
    return None


class ToleranceCheck(OutputCheck):
    """Holds each line's key, if it has one, to being equal, and its floats to a tolerance."""

    def __init__(self, tolerance: float, kept: Path) -> None:
        super().__init__()
        self.tolerance = tolerance
        self.kept = kept

    def keep(self, folder: Path) -> None:
        shutil.rmtree(self.kept, ignore_errors=True)
        folder.rename(self.kept)
        for part in parts(self.kept):
            with part.open("rb") as file:
                os.fsync(file.fileno())  # Or it would be written back during a timing.

    def check(self, author: str, folder: Path) -> None:
        digest = digest_parts(folder)
        if self.expected is None:
            self.expected, self.author = digest, author
            self.keep(folder)
        elif digest != self.expected:
            compare = partial(first_difference, folder, self.kept, self.tolerance)
            with ProcessPoolExecutor(CORES) as pool:
                differences = list(filter(None, pool.map(compare, range(CORES))))
            if differences:
                line, ours, theirs = min(differences)
                raise BenchError(
                    f"output differs from {self.author}'s by over {self.tolerance:g}, first in "
                    f"line {line:,}: {ours[:200]!r} against {theirs[:200]!r}"
                )
