"""A map-only job over compressed files that make more text than a worker holds."""

import contextlib
import gzip
from pathlib import Path

import pytest
from library import JOBS

from .support import MISBEHAVE, names, wait_until, write
from .test_faults import fault

FLAGS = ["--reducers=0", "--threads=3", "--split-size=2k", "-Dwarpmill.test.range=2k"]
CHAIN = f"{JOBS}/copy-or-loop.c,{MISBEHAVE}"
COUNTS = [900, 900, 3, 0, 900, 5, 5, 900, 40, 900, 900, 2]
TEXTS = [b"".join(b"%d-%d\n" % (n, k) for k in range(count)) for n, count in enumerate(COUNTS)]
RESULT = b"".join(TEXTS).replace(b"\n", b"\t1\n")


@pytest.fixture(autouse=True)
def files(warpmill):
    for n, text in enumerate(TEXTS):
        write({f"in/{n:02}": text} if n % 4 == 2 else {f"in/{n:02}.gz": gzip.compress(text)})


@pytest.mark.parametrize(
    "flags, suffix", [([], ""), (["--compress=gzip"], ".gz"), (["--format=sequence"], "")]
)
def test_their_parts_are_numbered_in_order(warpmill, flags, suffix):
    warpmill.run(MISBEHAVE, "in", "out", *FLAGS, *flags).succeeded()
    assert names("out") == ["_SUCCESS", *(f"part-m-{n:05}{suffix}" for n in range(5))]
    assert warpmill("cat", "out").succeeded() == RESULT


def test_standard_output_keeps_the_order(warpmill):
    assert warpmill.run(MISBEHAVE, "in", "-", *FLAGS).succeeded() == RESULT


def test_the_next_job_of_a_chain_gets_them_in_order(warpmill):
    assert warpmill.run(CHAIN, "in", "-", *FLAGS).succeeded() == RESULT


def test_in_a_chain_one_is_spooled_while_an_earlier_is_still_read(warpmill):
    write({"in/00.gz": gzip.compress(b"map loop\n" + TEXTS[0])})
    process = warpmill.start(CHAIN, "in", "out", *FLAGS)

    def second_is_spooled():
        with contextlib.suppress(OSError):
            files = [path for path in Path(f"/proc/{process.pid}/fd").iterdir() if path.is_file()]
            return any(b"\n1-600\n" in path.read_bytes() for path in files)

    wait_until(lambda: process.poll() is not None or second_is_spooled())
    assert process.poll() is None


def test_one_is_written_while_an_earlier_is_still_read(warpmill):
    write({"in/00.gz": gzip.compress(b"map loop\n" + TEXTS[0])})
    process = warpmill.start(MISBEHAVE, "in", "out", *FLAGS)

    def second_is_written():
        parts = Path().glob(".warpmill-staging-*/part-*")
        return TEXTS[1].replace(b"\n", b"\t1\n") in map(Path.read_bytes, parts)

    wait_until(lambda: process.poll() is not None or second_is_written())
    assert process.poll() is None


def test_a_failure_leaves_nothing(warpmill):
    warpmill.run(MISBEHAVE, "in", "out", *FLAGS, env=fault("renameat", 2)).failed("part-m-00001")
    assert names() == ["in"]
    write({"in/04.gz": gzip.compress(TEXTS[4] + b"map fail\n")})
    warpmill.run(MISBEHAVE, "in", "out", *FLAGS).failed("04.gz", "cannot make sense")
    assert names() == ["in"]
