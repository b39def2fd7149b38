"""Older Hadoop reads only a file's first zstd frame (HDFS-14099), so each part is one."""

import random
import struct
import subprocess
from pathlib import Path

import pytest
from library import JOBS

from .support import contents, joined, write

SPLITS = "--split-size", "64K"
RANDOM = random.Random(5)
LINES = b"".join(
    b"f%d:%s\n" % (n % 3, RANDOM.choice([b"a" * 3000, b"b", RANDOM.randbytes(3000).hex().encode()]))
    for n in range(9000)
)
CALLS = {
    "sorted": ("run", "sort", "in", "OUT"),
    "reducers": ("run", "wordcount", "in", "OUT", "--reducers", "3"),
    "ranks": ("run", "sort", "in", "OUT", "--devices", "0,0,0"),
    "map": ("run", "grep", "in", "OUT", "-D", "pattern=a"),
    "nothing": ("run", "grep", "in", "OUT", "-D", "pattern=z"),
    "header": ("run", "wordcount", "in", "OUT", "--format", "csv", "--reducers", "2"),
    "named": ("run", JOBS / "files" / "by-folder.c", "in", "OUT"),
    "streaming": ("streaming", "-input", "in", "-output", "OUT", "-mapper", "cat"),
}


def end_of_frame(data):
    """By RFC 8878, section 3.1.1."""
    assert data[:4] == b"\x28\xb5\x2f\xfd"
    flags = data[4]
    assert flags & 4, "it has no checksum"
    is_single = flags >> 5 & 1
    at = 6 - is_single + (0, 1, 2, 4)[flags & 3] + (is_single, 2, 4, 8)[flags >> 6]
    while True:
        header = int.from_bytes(data[at : at + 3], "little")
        at += 3 + (1 if header >> 1 & 3 == 1 else header >> 3)
        if header & 1:
            return at + 4


@pytest.mark.parametrize("call", CALLS)
def test_each_part_is_one_frame(warpmill, call):
    write({"in/a": LINES})
    for out, more in ("plain", []), ("packed", ["--compress", "zstd"]):
        args = [out if arg == "OUT" else arg for arg in CALLS[call]]
        warpmill(*args, *more, *SPLITS, "--backend", "cpu").succeeded()
    packed = {name: data for name, data in contents("packed").items() if name.endswith(".zst")}
    assert packed and all(end_of_frame(data) == len(data) for data in packed.values())
    for folder in {Path(name).parent for name in packed}:
        files = sorted(Path("packed", folder).glob("*.zst"))
        unpacked = subprocess.check_output(["zstd", "-dc", *files])
        assert unpacked == joined(Path("plain", folder))


@pytest.mark.parametrize("tool", ["lz4", "zstd"])
@pytest.mark.parametrize("skipped", [0, 100, 300_000])
def test_a_skippable_frame_comes_first(warpmill, tool, skipped):
    packed = subprocess.check_output([tool, "-c"], input=b"b\na\n")
    name = "in.lz4" if tool == "lz4" else "in.zst"
    write({name: struct.pack("<II", 0x184D2A50, skipped) + bytes(skipped) + packed})
    assert warpmill.run("sort", name, "-").succeeded() == b"a\nb\n"
