"""Compressed input and output, against Python's codecs and the zstd and lz4 commands."""

import functools
import gzip
import lzma
import os
import random
import re
import shutil
import struct
import subprocess
import zlib

import pytest
from command.support import Command
from library import Failure
from reference import BOM, assert_same, word_count
from sequence_reference import CODECS, hadoop_frame, int32, lz4_block, snappy_block, tool


def prose(seed, size):
    rng = random.Random(seed)
    words = [rng.randbytes(rng.randint(1, 6)).hex().encode() for _ in range(300)]
    text = b"".join(word + rng.choice([b" ", b" ", b"\n"]) for word in rng.choices(words, k=size))
    return text[: size - 1] + b"\n"


def pieces(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


def bgzf(text):
    body = zlib.compress(text)[2:-4]
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 25)
    return header + body + struct.pack("<II", zlib.crc32(text), len(text))


def skippable(content):
    return b"\x53\x2a\x4d\x18" + struct.pack("<I", len(content)) + content


TEXT = prose(1, 120_000)
SHORT = TEXT[:200] + b"\n"
# Each makes one member. Those of one size say what they hold, as they do when made from a file.
WRITERS = {name: (codec.suffix, codec.compress) for name, codec in CODECS.items()} | {
    "bgzf": (".gz", bgzf),
    "xz": (".xz", functools.partial(lzma.compress, preset=1)),
    "sized zstd": (".zst", lambda text: tool("zstd", f"--stream-size={len(text)}")(text)),
    "checked lz4": (".lz4", tool("lz4", "-BX", "-BD", "-B4")),
    "small snappy chunks": (".snappy", lambda text: hadoop_frame(snappy_block, text, 3382)),
    "small lz4 chunks": (".lz4", lambda text: hadoop_frame(lz4_block, text, 4064)),
}
each_writer = pytest.mark.parametrize("suffix, compress", WRITERS.values(), ids=WRITERS)
each_codec = pytest.mark.parametrize("codec", CODECS.values(), ids=CODECS)


@pytest.fixture
def file(tmp_path):
    def write(content, suffix=""):
        (path := tmp_path / f"input{suffix}").write_bytes(content)
        return path

    return write


def cat(path, **options):
    return Command()("cat", path, **options)


counted = functools.cache(word_count)


def assert_counts(run, path, text, **options):
    result = run("wordcount", path, **options)
    assert_same(result.text, counted(text))
    assert result.counters["Bytes Read"] == path.stat().st_size


def refusal(run, path, **options):
    with pytest.raises(Failure, match=f"EINPUT: {re.escape(str(path))}") as failure:
        run("wordcount", path, **options)
    return failure.value.message


def quick_refusal(engine, path):
    """Only reads the file, which takes a hundredth of a run's time."""
    with open(os.devnull, "wb") as nowhere, pytest.raises(Failure, match="EINPUT") as failure:
        engine.call("wm_cat", bytes(path), None, nowhere.fileno())
    return failure.value.message


def offset_in(message):
    return int(re.search(r", byte (\d+)", message)[1])


def test_a_line_crosses_gzip_members(run, file):
    path = file(gzip.compress(b"a b\nc") + gzip.compress(b"d\n"), ".gz")
    assert run("wordcount", path).text == b"a\t1\nb\t1\ncd\t1\n"


@each_writer
def test_the_content_decides(run, file, suffix, compress):
    for text in b"a\n", SHORT, TEXT:
        stored = compress(text)
        assert_counts(run, file(stored, suffix), text)
        paths = [file(stored, name) for name in (suffix.upper(), "", ".gz", ".snappy", ".lz4")]
        assert_same(Command()("cat", *paths).succeeded(), text * len(paths))


@each_writer
def test_many_members(run, file, suffix, compress):
    members = [b"", *pieces(TEXT, 20_000), b"", b" " * 60_000, *pieces(SHORT, 50), b""]
    stored = b"".join(map(compress, members)) * 8
    text = b"".join(members) * 8
    assert_counts(run, file(stored, suffix), text, split_size=50_000)
    assert_same(cat(file(stored, suffix)).succeeded(), text)
    assert_same(cat("-", feed=stored).succeeded(), text)


@each_codec
def test_nothing(run, file, codec):
    for stored in b"", codec.compress(b""):
        assert_counts(run, file(stored, codec.suffix), b"")


def test_zeros_may_pad_gzip_but_not_replace_it(run, file):
    for zeros in 1, 600_000:
        assert_counts(run, file(gzip.compress(SHORT) + bytes(zeros), ".gz"), SHORT)
        refusal(run, file(gzip.compress(SHORT) + bytes(zeros) + b"junk", ".gz"))
        refusal(run, file(bytes(zeros), ".gz"))


@pytest.mark.parametrize("name", ["zstd", "lz4-frame"])
def test_skippable_frames(run, file, name):
    member = CODECS[name].compress(TEXT)
    stored = (skippable(b"size") + member) * 4 + skippable(b"index")
    assert_counts(run, file(stored), TEXT * 4)


def test_a_bgzf_size_that_lies(run, file):
    members = [bgzf(piece) for piece in pieces(TEXT * 4, 10_000)]
    members[30] = members[30][:16] + b"\x40\0" + members[30][18:]
    assert_counts(run, file(b"".join(members), ".gz"), TEXT * 4, split_size=50_000)


@each_writer
def test_every_truncation(engine, file, suffix, compress):
    first, second = compress(SHORT[:40]), compress(SHORT[40:70])
    for size in set(range(1, len(first + second))) - {len(first)}:
        assert offset_in(quick_refusal(engine, file((first + second)[:size], suffix))) <= size


@each_writer
def test_truncation_among_many_members(run, file, suffix, compress):
    member = compress(TEXT[:20_000])
    for kept in 1, 7, len(member) // 2, len(member) - 1:
        message = refusal(run, file(member * 30 + member[:kept]), split_size=50_000)
        assert "cut short" in message
        assert 0 <= offset_in(message) - 30 * len(member) <= kept


@each_writer
def test_junk_at_the_end(run, file, suffix, compress):
    stored = compress(SHORT)
    for junk in b"\n", b"junk", SHORT:
        message = refusal(run, file(stored + junk, suffix))
        assert 0 <= offset_in(message) - len(stored) <= 12


@each_writer
def test_damage_among_many_members(run, file, suffix, compress):
    member = compress(TEXT[:20_000])
    damaged = member[:1000] + b"\xff" * 200 + member[1200:]
    message = refusal(run, file(member * 20 + damaged + member * 20, suffix), split_size=50_000)
    assert "damaged" in message
    assert 20 * len(member) <= offset_in(message) <= 21 * len(member)


@pytest.mark.parametrize(
    "start",
    [b"x^2 + y^2", b"x\x01y\x01z", b"HK", b"80", b"hCG", b"XG", b"(S", b"x^" + b"c" * 5000]
    + [b"BZh", b"BZh91AY&SY", b"SEQ", b"SEQ\x01id", b"PK", b"P*M\x18", b"\x1f", b"\0\0\0\5\0\0\0\7"]
    + [b"\0" * 4, b"HK caf\xe9", b"x" * 257 + b"ustar  "],
    ids=lambda start: repr(start[:12]),
)
def test_text_that_starts_like_a_codec(run, file, start):
    for text in start, start + b"\n", start + SHORT, start + TEXT[:9000]:
        assert_counts(run, file(text), text)


@each_codec
def test_text_with_a_codecs_name(run, file, codec):
    assert "rename it" in refusal(run, file(b"<html>Not found</html>\n", codec.suffix))
    refusal(run, file(b"caf\xe9 au lait\n", codec.suffix))


@pytest.mark.parametrize("level, bits", [(0, 15), (1, 15), (4, 15), (9, 15), (6, 9)])
def test_every_zlib_header(run, file, level, bits):
    for text in b"a", SHORT, TEXT:
        deflater = zlib.compressobj(level, wbits=bits)
        assert_counts(run, file(deflater.compress(text) + deflater.flush()), text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("name", ["gzip", "zstd", "snappy"])
def test_byte_order_marks_inside(run, file, name, encoding):
    text = "é😀 ".encode() * 1000 + SHORT
    encoded = (BOM + text).decode().encode(encoding)
    stored = b"".join(map(CODECS[name].compress, [encoded[:1], encoded[1:5003], encoded[5003:]]))
    assert_counts(run, file(stored, CODECS[name].suffix), text)
    assert cat(file(stored)).succeeded() == encoded


def test_bad_utf16_inside(run, file):
    message = refusal(run, file(gzip.compress("ab".encode("utf-16") + b"\0\xdcc\0"), ".gz"))
    assert "byte 6 once decompressed: the UTF-16LE text has an invalid character" in message


@each_codec
def test_one_codec_inside_another(run, file, codec):
    assert_counts(run, file(gzip.compress(codec.compress(TEXT)), ".gz"), TEXT)
    assert_counts(run, file(codec.compress(gzip.compress(TEXT)), codec.suffix), TEXT)
    assert "once decompressed" in refusal(run, file(gzip.compress(codec.compress(TEXT)[:-1])))


def test_nesting_has_a_limit(run, file):
    thrice = gzip.compress(gzip.compress(gzip.compress(SHORT)))
    assert_counts(run, file(thrice), SHORT)
    assert "more than 3 times" in refusal(run, file(gzip.compress(thrice)))


def test_other_codecs_are_refused(run, file):
    for stored, remedy in [
        (lzma.compress(SHORT, lzma.FORMAT_ALONE), "xz -dc"),
        (tool("lz4", "-l")(SHORT), "lz4 -dc"),
        (b"\xff\x06\0\0sNaPpY\x01\x05\0\0", "snzip -dc"),
        (b"Obj\x01\x04\x16avro.schema", "is Avro, not text"),
    ]:
        assert remedy in refusal(run, file(stored))
        assert remedy in refusal(run, file(stored, ".snappy"))
        assert remedy in refusal(run, file(gzip.compress(stored), ".gz"))


@pytest.mark.parametrize("text", [b"ORC\nORCHID\n", b"PAR1 PAR2\n", b"Object\n", b"ARROW1\n"])
def test_text_may_start_as_a_table_does(run, file, text):
    assert_counts(run, file(text), text)


def test_brotli(run, file):
    if not shutil.which("brotli"):
        pytest.skip("the command brotli is missing")

    def compress(text):
        return subprocess.check_output(["brotli", "--quality=4"], input=text)

    for text in b"a", b"a b\n", b"k,v\na,1\n" * 50, SHORT, TEXT:
        assert_counts(run, file(compress(text), ".br"), text)
    for text in b"k,v\na,1\n" * 50, SHORT, TEXT, SHORT * 30_000:
        assert_counts(run, file(compress(text)), text)
    assert_counts(run, file(compress(b""), ".br"), b"")
    assert "cut short" in refusal(run, file(compress(TEXT)[:-9], ".br"))
    assert "Brotli" in refusal(run, file(compress(TEXT) + b"junk", ".br"))


@pytest.mark.parametrize("text", [SHORT, TEXT, b"S\xe3o Paulo\n", b"1\n", b"a"], ids=len)
def test_a_log_that_is_named_after_a_brazilian_host(run, file, text):
    assert_counts(run, file(text, ".com.br"), text)


def test_binary_bytes_are_not_taken_for_brotli(engine, file, tmp_path):
    chance = random.Random(1)
    for _ in range(1500):
        stored = b"\7" * chance.randrange(2) + chance.randbytes(chance.choice([50, 5000]))
        with open(tmp_path / "out", "wb") as out:
            engine.call("wm_cat", bytes(file(stored)), None, out.fileno())
        assert (tmp_path / "out").read_bytes() == stored


@pytest.mark.parametrize("command", ["zstd --long=28", "xz --lzma2=dict=256M,mf=hc3"])
def test_a_long_window_needs_room_in_the_budget(file, command):
    path, warpmill = file(tool(*command.split())(SHORT)), Command()
    flags = "run", "wordcount", path, "-", "--backend=cpu", "--quiet", "--memory"
    assert warpmill(*flags, "600M").succeeded() == counted(SHORT)
    warpmill(*flags, "400M").failed("a window of 256 MiB", "--memory")


def test_the_longest_window(file):
    assert cat(file(tool("zstd", "--long=31")(SHORT))).succeeded() == SHORT
    cat(file(b"\x28\xb5\x2f\xfd\0\xb0\1\0\0")).failed("over the limit of 2 GiB")


def test_limits(run, file):
    assert "64 MiB" in refusal(run, file(int32(1 << 30) + int32(1 << 29) + SHORT, ".lz4"))


@pytest.mark.parametrize("name", ["bgzf", "bzip2", "sized zstd", "zstd", "lz4-frame"])
def test_memory_does_not_grow_with_the_ratio(file, name):
    suffix, compress = WRITERS[name]
    member = compress(b"\n" * 65_000 * (1 if name == "bgzf" else 100))
    path = file(member * (4000 if name == "bgzf" else 40), suffix)
    with Command().spawn("cat", path) as process:
        for _ in range(200):
            assert len(process.stdout.read(1 << 20)) == 1 << 20
        with open(f"/proc/{process.pid}/status") as status:
            peak = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])
        with open(f"/proc/{process.pid}/maps") as maps:
            is_sanitized = "libasan" in maps.read()
        process.kill()
    assert is_sanitized or peak < 80_000


def test_rows_are_decompressed_by_their_suffix(run, file):
    rows = [(b"\x1f\x8b\x08%d" % n).ljust(100, b".") for n in (2, 1)]
    assert run("terasort", file(gzip.compress(b"".join(rows)), ".gz")).text == rows[1] + rows[0]


@pytest.mark.parametrize("name", CODECS)
@pytest.mark.parametrize("text", [b"", TEXT * 5], ids=["empty", "long"])
def test_output(run, file, name, text):
    codec, lines = CODECS[name], sorted(text.splitlines(keepends=True), key=lambda line: line[:-1])
    ((part, stored),) = run("sort", text, compress=name, reducers=1).parts.items()
    assert part.endswith(codec.suffix) and stored
    assert_same(codec.decompress(stored), b"".join(lines))
    assert_same(cat(file(stored, codec.suffix if not text else "")).succeeded(), b"".join(lines))


@pytest.mark.parametrize("suffix", [".deflate", ".lz4", ".snappy"])
def test_what_hadoop_wrote(data, suffix):
    path = data / "hadoop-written" / f"tom_sawyer.txt{suffix}"
    book = (data / "books" / "pg-tom_sawyer.txt").read_bytes()
    assert_same(cat(path).succeeded(), book)
    assert_same(cat("-", feed=path.read_bytes()).succeeded(), book)
