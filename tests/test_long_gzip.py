"""One gzip stream on several threads, against zlib."""

import gzip
import random
import struct
import zlib

import pytest
from command.support import Command
from reference import assert_same
from test_codecs import offset_in, prose

STRATEGIES = [
    zlib.Z_DEFAULT_STRATEGY,
    zlib.Z_FILTERED,
    zlib.Z_HUFFMAN_ONLY,
    zlib.Z_RLE,
    zlib.Z_FIXED,
]
TEXT = prose(1, 1_500_000)
STORED = gzip.compress(TEXT, 6, mtime=0)
COPY = """#include <warpmill/job.h>
static void copy(wm_task *task, wm_bytes line) { wm_printf(task, "%s\\n", line); }
WM_JOB(.map = copy);
"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "copy.c").write_text(COPY)

    def outcome(stored, threads=5, is_piped=False):
        (tmp_path / "in.gz").write_bytes(stored)
        flags = f"--threads={threads}", "--split-size=256K", "--backend=cpu", "--quiet"
        source = "-" if is_piped else tmp_path / "in.gz"
        arguments = "run", tmp_path / "copy.c", source, "-", "--delimiter=\\n", *flags
        return Command()(*arguments, **({"feed": stored} if is_piped else {}))

    return outcome


def some_content(chance):
    size = chance.choice([0, 1, 300, 40_000, 400_000])
    start = chance.randrange(len(TEXT) - size)
    skewed = bytes(int(chance.expovariate(0.3)) % 256 for _ in range(min(size, 40_000)))
    far = chance.randbytes(32_400) * (size // 100_000)
    # Inside a stored block, those of another stream look like real ones.
    kinds = [TEXT[start : start + size]] * 3 + [skewed, far, b"ab\n" * size, STORED[:size]]
    return chance.choice(kinds)


def some_member(chance):
    level, memory = chance.randrange(10), chance.randint(1, 9)
    deflater = zlib.compressobj(level, zlib.DEFLATED, 31, memory, chance.choice(STRATEGIES))
    flushes = [zlib.Z_NO_FLUSH, zlib.Z_SYNC_FLUSH, zlib.Z_FULL_FLUSH, zlib.Z_BLOCK]
    pieces = [
        deflater.compress(some_content(chance)) + deflater.flush(chance.choice(flushes))
        for _ in range(chance.randrange(8))
    ]
    return b"".join(pieces) + deflater.flush() + bytes(chance.choice([0, 0, 3]))


@pytest.mark.parametrize("seed", range(12))
def test_every_level_and_kind_of_block(read, seed):
    chance = random.Random(seed)
    line = gzip.compress(b"line\n")
    stored = line + b"".join(some_member(chance) for _ in range(8)) + line
    expected = gzip.decompress(stored)
    for threads in 1, chance.randint(4, 9):
        assert_same(read(stored, threads, is_piped=seed % 3 == 0).succeeded(), expected)


def test_a_member_for_each_line(read):
    stored = b"".join(map(gzip.compress, TEXT[:200_000].splitlines(keepends=True)[:-1]))
    assert_same(read(stored).succeeded(), gzip.decompress(stored))


@pytest.mark.parametrize("threads", [1, 5])
def test_a_header_with_all_its_fields(read, threads):
    header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\xff\xff" + bytes(65535) + b"n" * 600_000 + b"\0c\0"
    member = header + struct.pack("<H", zlib.crc32(header) & 0xFFFF) + STORED[10:]
    assert_same(read(member * 2, threads).succeeded(), TEXT * 2)
    read(member.replace(b"\0c\0", b"\0d\0", 1), threads).failed("header's CRC")


@pytest.mark.parametrize("seed", range(10))
def test_damage_is_found(read, seed):
    at = random.Random(seed).randrange(10, len(STORED)) if seed > 1 else len(STORED) - 1 - 4 * seed
    damaged = STORED[:at] + bytes([STORED[at] ^ 1 << seed % 8]) + STORED[at + 1 :]
    for stored, cause in (damaged + STORED, "damaged"), (STORED[:at], "cut short"):
        outcome = read(stored)
        assert outcome.status == 1 and cause in outcome.errors
        assert at - 200 <= offset_in(outcome.errors) <= len(STORED)


@pytest.mark.parametrize("threads", [1, 5])
def test_a_match_cannot_reach_into_the_member_before(read, threads):
    deflater = zlib.compressobj(wbits=-15, zdict=TEXT[-9000:])
    body = deflater.compress(TEXT[-9000:]) + deflater.flush()
    member = STORED[:10] + body + struct.pack("<II", zlib.crc32(TEXT[-9000:]), 9000)
    outcome = read(STORED + member, threads)
    assert outcome.status == 1 and "a block is not valid" in outcome.errors
