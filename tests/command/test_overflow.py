"""No number changes silently: it fits its type, or the job stops."""

import random
import signal

import pytest

from .support import joined, names, write
from .test_checkpoints import SAVE, interrupt
from .test_ranks import together  # noqa: F401

SUM = """#include <warpmill/job.h>
WM_PAIRS(wm_bytes, %s);
static void map(wm_task *task, wm_bytes line) {
    wm_bytes key, number;
    int64_t value = 0;
    wm_next_word(&line, &key), wm_next_word(&line, &number), wm_parse_int(number, &value);
    wm_emit(task, key, value);
}
WM_JOB(.map = map, .combine = wm_sum);
"""


def write_sums(kind, numbers):
    pairs = [f"key {number}\n" for number in numbers] + [f"k{n % 50} 1\n" for n in range(2000)]
    random.Random(1).shuffle(pairs)
    write({"sum.c": SUM % kind, "in": "".join(pairs)})


def sum_of_key(text):
    return int(dict(line.split() for line in text.splitlines())[b"key"])


@pytest.mark.parametrize("bits", [8, 32, 64])
@pytest.mark.parametrize(
    "flags", [[], ["--split-size=1k", "-Dwarpmill.test.table=2k", "-Dwarpmill.test.tier=2"]]
)
def test_a_signed_sum_fits_or_stops_the_job(warpmill, backend, bits, flags):
    most, kind = 2 ** (bits - 1) - 1, f"int{bits}_t"
    # The last wraps all the way round, to a sum that looks fine.
    for numbers in [most, 1], [-most, -2], [most] * 4:
        write_sums(kind, numbers)
        for output in "out", "-":
            done = warpmill.run("sum.c", "in", output, *flags, backend=backend)
            done.failed(f"does not fit {kind}", "double" if bits == 64 else "int64_t")
            assert b"key" not in done.output and "out" not in names()
    # Only the whole sum counts, since the order is not the user's.
    for numbers in [most - 1, 1], [-most, -1], [most] * 300 + [-most] * 299:
        write_sums(kind, numbers)
        done = warpmill.run("sum.c", "in", "-", *flags, backend=backend)
        assert sum_of_key(done.succeeded()) == sum(numbers)


def test_opposite_overflows_of_two_keys_do_not_cancel(warpmill, backend):
    write({"sum.c": SUM % "int8_t", "in": "a 100\na 100\nb -100\nb -100\n"})
    warpmill.run("sum.c", "in", "out", backend=backend).failed("does not fit int8_t")


def test_an_unsigned_sum_wraps(warpmill, backend):
    write_sums("uint32_t", [2**32 - 1, 3])
    assert sum_of_key(warpmill.run("sum.c", "in", "-", backend=backend).succeeded()) == 2


def test_sums_across_ranks(together):  # noqa: F811
    write_sums("int32_t", [2**30] * 200 + [-(2**30)] * 199)
    job = "run", "sum.c", "in", "--split-size=1k"
    assert sum_of_key(together(3, *job, "-").succeeded()) == 2**30
    write_sums("int32_t", [2**30] * 201 + [-(2**30)] * 199)
    together(3, *job, "out").failed("does not fit int32_t")
    assert "out" not in names()


@pytest.mark.parametrize("excess", [0, 1])
def test_sums_across_a_checkpoint(warpmill, excess):
    pairs = [f"key {2**30}\n"] * (1000 + excess) + [f"key {-(2**30)}\n"] * 999
    write({"sum.c": SUM % "int32_t", "in": "".join(pairs)})
    interrupt(warpmill, "sum.c", "in")
    done = warpmill.run("sum.c", "in", "out", *SAVE)
    if excess:
        done.failed("does not fit int32_t")
    else:
        done.succeeded()
        assert sum_of_key(joined("out")) == 2**30


def test_streamings_sum(stream):
    def run(*numbers):
        write({"in": "".join(f"LongValueSum:key\t{number}\n" for number in numbers)})
        return stream("-mapper", "cat", "-reducer", "aggregate")

    run(2**63 - 1, 1).failed("does not fit 64 bits", "DoubleValueSum")
    run(2**63 - 1, 1, -2).succeeded()
    assert sum_of_key(joined("out")) == 2**63 - 2


@pytest.mark.parametrize("number", [2**31, -(2**31) - 1, 2**32])
def test_an_integer_that_does_not_fit_its_field(warpmill, backend, number):
    write_sums("int32_t", [number])
    done = warpmill.run("sum.c", "in", "out", backend=backend)
    done.failed(f"the value {number} does not fit int32_t", "int64_t")


@pytest.mark.parametrize("expression", ["x + 1 < x", "x * 2 / 2", "-(-x - 1)"])
def test_debug_reports_signed_overflow(warpmill, expression):
    job = SUM.replace("key, value);", f"key, {expression});")
    job = job.replace("    wm_emit", "    int x = (int)value;\n    wm_emit")
    write({"sum.c": job % "int64_t", "in": "key 2147483647\n"})
    done = warpmill.run("sum.c", "in", "out", "--debug")
    assert done.status not in (0, -signal.SIGKILL) and "out" not in names()
    assert "sum.c:8" in done.errors and ("overflow" in done.errors or "negation" in done.errors)
