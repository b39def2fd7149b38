"""gzip that the device inflates, against zlib. The CPU runs the same kernels when a test asks."""

import gzip
import random
import struct
import zlib

import pytest
from library import Failure
from reference import assert_same, lines, tuning
from test_codecs import offset_in, prose
from test_long_calls import ECHO, echoed
from test_long_gzip import some_member

INFLATED = "Bytes inflated on the device"
TEXT = prose(1, 3_000_000)
STORED = gzip.compress(TEXT, 6, mtime=0)


def in_rounds(size="512K", **more):
    return {"split_size": "100K", "defines": tuning(round=size, **more)}


def deflate(text, level=6, memory=8, strategy=zlib.Z_DEFAULT_STRATEGY):
    deflater = zlib.compressobj(level, zlib.DEFLATED, 31, memory, strategy)
    return deflater.compress(text) + deflater.flush()


def inflated(run, stored, **options):
    """How much of it the device inflated, once the result is known to be right."""
    result = run(ECHO, stored, **(options or in_rounds()))
    assert_same(result.text, echoed(gzip.decompress(stored)))
    return result.counters[INFLATED]


@pytest.mark.parametrize(("level", "memory"), [(1, 8), (4, 1), (6, 5), (9, 9)])
@pytest.mark.parametrize("size", ["300K", "8M"])
def test_levels_and_sizes_of_blocks(run, level, memory, size):
    assert inflated(run, deflate(TEXT, level, memory), **in_rounds(size)) == len(TEXT)


def test_more_pieces_than_a_group_has(run):
    # Every line is a match, so markers last through all the pieces.
    chance = random.Random(1)
    rows = [chance.randbytes(20).hex().encode() for _ in range(200)]
    text = lines(chance.choices(rows, k=330_000))
    assert inflated(run, deflate(text, 6, 4), **in_rounds("16M")) == len(text)


def test_stretches_that_compress_far_better_than_the_rest(run):
    text = TEXT[:900_000] + (b"ab" * 30 + b"\n") * 15_000 + TEXT + b"x" * 70_000 + b"\n" + TEXT[:99]
    assert inflated(run, deflate(text), **in_rounds("2M")) == len(text)


def test_long_members_with_padding_and_an_empty_one(run):
    stored = STORED + bytes(40_000) + gzip.compress(b"") + STORED + bytes(3)
    assert inflated(run, stored, **in_rounds("256K")) == 2 * len(TEXT)


def test_a_stored_block_that_holds_what_seem_to_be_blocks(run):
    deflater = zlib.compressobj(wbits=31)
    decoy = random.Random(1).randbytes(60_000) + deflate(TEXT[:200_000], 6, 1)
    text = TEXT[:700_000] + decoy + TEXT
    assert inflated(run, deflater.compress(text) + deflater.flush()) == len(text)


@pytest.mark.parametrize(
    "rest",
    [
        lambda: b"".join(map(gzip.compress, TEXT[:20_000].splitlines(keepends=True))),
        lambda: deflate(TEXT, 0),
        lambda: deflate(b"y" * 9_000_000 + b"\n" + TEXT[:999]),
    ],
    ids=["short-members", "stored", "long-line"],
)
def test_the_host_takes_over(run, rest):
    stored = STORED + rest()
    assert len(TEXT) <= inflated(run, stored, **in_rounds("3M")) < len(gzip.decompress(stored))


@pytest.mark.parametrize("seed", range(6))
def test_every_level_and_kind_of_block(run, seed):
    chance = random.Random(seed)
    stored = deflate(TEXT[:900_000]) + b"".join(some_member(chance) for _ in range(3))
    assert inflated(run, stored, **in_rounds(chance.choice(["256K", "1M"]))) >= 900_000


@pytest.mark.parametrize("routes", [1, 3])
def test_records_and_splits_that_go_to_the_host(run, routes):
    text = TEXT[:800_000] + b"z" * 5000 + b"\r\n" + TEXT[:800_000] + b"end"
    assert inflated(run, deflate(text), **in_rounds(long=2000, routes=routes)) == len(text)


def test_files_side_by_side_and_sharing_splits(run, tmp_path):
    texts = [prose(seed, 700_000)[: -seed or None] for seed in range(5)] + [b"short\n"]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.gz").write_bytes(deflate(text))
    result = run("sort", *sorted(tmp_path.glob("*.gz")), **in_rounds())
    assert_same(result.text, lines(sorted(row for text in texts for row in text.splitlines())))
    assert result.counters[INFLATED] == sum(map(len, texts[:-1]))


@pytest.mark.parametrize("rest", [b"", deflate(b"9,1\n" * 400_000, 0)], ids=["whole", "taken-over"])
def test_a_table_with_a_byte_order_mark_and_quotes(run, rest):
    chance = random.Random(1)
    rows = [b'"%d\n%d",%d' % tuple(chance.choices(range(30), k=3)) for _ in range(200_000)]
    text = b"\xef\xbb\xbfk,v\n" + lines(rows)
    options = {"format": "jsonl", "split_size": "100K"}
    columns = {"key": "k", "value": "v"}
    result = run(
        "group-by", deflate(text) + rest, defines=columns | tuning(round="512K"), **options
    )
    plain = run("group-by", text + gzip.decompress(rest), defines=columns, **options)
    assert result.counters[INFLATED] >= len(text)
    assert set(result.text.splitlines()) == set(plain.text.splitlines())


def test_the_host_takes_over_inside_a_long_header(run):
    names = [b"column-%d-" % n + b"x" * 200 for n in range(3000)]
    stored = deflate(lines([b",".join([b"k", *names]), *[b"a" + b",1" * len(names)] * 500]))
    result = run("group-by", stored, defines={"key": "k"} | tuning(round="512K"))
    assert (result.text, result.counters[INFLATED]) == (b"a\t500\n", 0)


def test_a_failure_names_its_line(run):
    before = TEXT.replace(b"a\n", b"a\r\n")
    with pytest.raises(Failure) as raised:
        run(ECHO, deflate(before + b"fatal\n" + TEXT), **in_rounds())
    assert f"byte {len(before)} (line {len(before.splitlines()) + 1})" in raised.value.message


@pytest.mark.parametrize("seed", range(8))
def test_damage_is_found(run, seed):
    at = random.Random(seed).randrange(10, len(STORED)) if seed > 1 else len(STORED) - 1 - 4 * seed
    damaged = STORED[:at] + bytes([STORED[at] ^ 1 << seed % 8]) + STORED[at + 1 :]
    for stored, cause in (damaged + STORED, "damaged"), (STORED[:at], "cut short"):
        with pytest.raises(Failure, match=cause) as raised:
            run("wordcount", stored, **in_rounds())
        assert at - 200 <= offset_in(raised.value.message) <= len(STORED)


def test_a_match_cannot_reach_into_the_member_before(run):
    deflater = zlib.compressobj(wbits=-15, zdict=TEXT[-9000:])
    text = b"first\n" + TEXT[-9000:]
    body = deflater.compress(text[:6]) + deflater.flush(zlib.Z_SYNC_FLUSH)
    body += deflater.compress(text[6:]) + deflater.flush()
    member = STORED[:10] + body + struct.pack("<II", zlib.crc32(text), len(text))
    with pytest.raises(Failure, match="a block is not valid"):
        run("wordcount", STORED + member, **in_rounds())
