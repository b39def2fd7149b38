"""A job that crashes or fails says where, says what to do, and leaves nothing."""

import platform

import pytest
from library import JOBS

from .support import MISBEHAVE, line_of, names, write


@pytest.mark.upsets_sanitizer("its faults are meant")
@pytest.mark.parametrize("line", ["map null", "map recurse", "combine null", "reduce null"])
def test_crash_names_the_job_and_the_input(warpmill, backend, line):
    write({"bad.txt": "fine\n" + f"{line}\n" * 3})
    done = warpmill.run(MISBEHAVE, "bad.txt", "out", backend=backend)
    done.failed(f"{MISBEHAVE} crashed", f"in {line.split()[0]}", "bad.txt", "--debug")
    assert names() == ["bad.txt"]


def test_crash_on_the_cpu_names_the_record(warpmill):
    write({"in/a": "fine\n" * 10, "in/b": "fine\nmap null\nfine\n", "in/c": "fine\n"})
    warpmill.run(MISBEHAVE, "in", "-").failed("in/b, byte 5", "bad memory access")


def test_a_failure_ends_workers_that_wait_for_their_turn(warpmill):
    """The worker that fails has finished an earlier split, and another waits behind that."""
    write({"in": "030\n000\n010\nbad\n"})
    for _ in range(4):
        done = warpmill.run(JOBS / "slow-then-bad.c", "in", "out", "--threads=3", "--split-size=4")
        done.failed("line 4", "no number")


def test_crashes_in_many_workers_give_one_message(warpmill):
    write({"in": "map null\n" * 10_000})
    done = warpmill.run(MISBEHAVE, "in", "out", "--threads", "8", "--split-size", "1K")
    done.failed("crashed in map")
    assert len(done.errors.splitlines()) == 1
    assert names() == ["in"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="other processors do not trap")
def test_division_by_zero(warpmill):
    warpmill.run(MISBEHAVE, "-", "-", feed=b"map divide\n").failed("divided by zero", "--debug")


@pytest.mark.parametrize("how", ["null", "recurse", "divide", "overrun"])
def test_debug_shows_the_line(warpmill, how):
    write({"in": f"fine\nmap {how}\n"})
    line = line_of(MISBEHAVE.read_text(), f'The line of "{how}"')
    done = warpmill.run(MISBEHAVE, "in", "out", "--debug", backend="auto")
    done.failed(f"misbehave.c:{line}", "crashed in map, on in, byte 5")
    assert names() == ["in"]


def test_debug_runs_a_sound_job_as_usual(warpmill):
    done = warpmill.run(MISBEHAVE, "-", "-", "--debug", feed=b"b\na\nb\n")
    assert (done.succeeded(), done.errors) == (b"a\t1\nb\t2\n", "")


@pytest.mark.parametrize("stage, place", [("map", "bad.txt, byte 5"), ("reduce", "in reduce")])
def test_wm_fail(warpmill, backend, stage, place):
    write({"bad.txt": f"fine\n{stage} fail\n"})
    done = warpmill.run(MISBEHAVE, "bad.txt", "out", backend=backend)
    done.failed(MISBEHAVE, place, "cannot make sense of fail")
    assert names() == ["bad.txt"]


def test_missing_parameter(warpmill):
    warpmill.run("string-match", "-", "-", feed=b"a\n").failed("add -D text=")
