"""Whatever fails under a job, it ends in the right result or a clear error. See faults.c.

A sweep tries a sample of the calls. With WARPMILL_EVERY_FAULT=1 it tries them all.
"""

import functools
import os
import random
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from library import JOBS

from .support import contents, joined, names, write

KINDS = {
    "write": "write pwrite fallocate",
    "read": "read pread",
    "open": "open openat",
    "allocate": "malloc calloc realloc strdup mmap",
    "rename": "rename renameat renameat2",
    "sync": "fsync fdatasync",
    "thread": "pthread_create",
}
EVERY = "WARPMILL_EVERY_FAULT" in os.environ
SAMPLE = 9
REDUCE = JOBS / "shapes" / "reduce.c"
SPILL = ["-Dwarpmill.test.tier=2", "--split-size=2k", "--threads=2", "--temp-dir=temp"]
OLD = {"part-r-00000": b"old\n", "_SUCCESS": b""}


@functools.cache
def shim_folder():
    folder = tempfile.TemporaryDirectory(prefix="warpmill-faults-")
    source, library = Path(__file__).with_name("faults.c"), f"{folder.name}/faults.so"
    flags = ["-shared", "-fPIC", "-O1", "-U_FORTIFY_SOURCE", "-fno-omit-frame-pointer"]
    subprocess.run(["cc", *flags, source, "-o", library, "-ldl"], check=True)
    return folder


def fault(calls, at=0, action="once", path=""):
    """The environment that spoils call number `at`. With none, the calls are only traced."""
    return {
        "LD_PRELOAD": f"{shim_folder().name}/faults.so",
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "FAULT_TRACE": f"{shim_folder().name}/trace",
        "FAULT_CALLS": f" {calls} ",
        "FAULT_AT": at,
        "FAULT_ACTION": action,
        "FAULT_PATH": path,
    }


def traced():
    """The last run's counted calls, as (function, path)."""
    lines = Path(shim_folder().name, "trace").read_text().splitlines()
    return [tuple(line.split(" ", 1)) for line in lines]


def text(lines, seed=1):
    pick = random.Random(seed).randrange
    return "".join(f"k{pick(300)} w{pick(20)} key-that-is-long-{pick(50)}\n" for _ in range(lines))


def clear(*folders):
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def wait_for_stop(process):
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])


@pytest.fixture(autouse=True)
def files(warpmill):
    write({"in": text(300)})
    os.mkdir("temp")


def moments(calls):
    """The numbers of calls to fail. A sample leaves out most of those that check the cache."""
    numbers = range(1, len(calls) + 1)
    if EVERY or len(calls) <= SAMPLE:
        return numbers
    in_cache = [n for n in numbers if "/sources-" in calls[n - 1][1]]
    later = numbers[max(in_cache, default=0) :]
    pick = random.Random(len(calls)).sample
    return sorted({1, *numbers[-3:], *pick(later, min(len(later), SAMPLE - 4))})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "job, flags",
    [
        (REDUCE, ["--no-sync"]),
        ("wordcount", ["--overwrite"]),
        (REDUCE, ["--checkpoint=saved", "--overwrite"]),
        (JOBS / "shapes" / "map-only.c", ["--checkpoint=saved"]),
        (JOBS / "data" / "rare-words", ["-Dwarpmill.test.side=2", "--overwrite"]),
    ],
    ids=["plain", "fold-replace", "checkpoint-replace", "map-only-checkpoint", "flow"],
)
def test_each_call_fails_in_turn(warpmill, kind, job, flags):
    replaces, saves = "--overwrite" in flags, "--checkpoint=saved" in flags

    def run(**options):
        return warpmill.run(job, "in", "out", *SPILL, *flags, **options)

    def run_afresh(env):
        clear("out", "saved")
        write({f"out/{name}": content for name, content in OLD.items() if replaces})
        return run(env=env)

    run_afresh({}).succeeded()
    run_afresh(fault(KINDS[kind])).succeeded()
    right, calls = contents("out"), traced()
    assert calls or (kind == "sync" and "--no-sync" in flags)
    for at in moments(calls):
        for action in "once", "lasting":
            outcome = run_afresh(fault(KINDS[kind], at, action))
            where = f"{action} at {at}, {calls[at - 1]}: {outcome.errors}"
            assert outcome.status in (0, 1), where
            is_complete = "the output is complete" in outcome.errors
            # The old output outlasts a new one that may not be on the disk.
            for kept in Path().glob(".*staging*") if is_complete else ():
                assert contents(kept) == OLD, where
                clear(kept)
            assert set(names()) <= {"in", "temp", "out", "saved"} and not names("temp"), where
            if outcome.status == 0:
                assert contents("out") == right, where
                continue
            assert outcome.errors.startswith("warpmill: "), where
            # Only the sync of the parent folder comes after the commit.
            if is_complete:
                assert "--no-sync" not in flags and contents("out") == right, where
            else:
                assert contents("out") == OLD if replaces else "out" not in names(), where
            if saves and (EVERY or action == "lasting"):
                run().succeeded()
                assert contents("out") == right, where


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "sync"])
def test_each_call_of_a_streaming_job_fails_in_turn(stream, kind):
    write({"count": "uniq; echo reporter:counter:a,b,1 >&2; echo >$mapreduce_task_output_dir/side"})

    def run(env):
        clear("out")
        return stream("-mapper", "cut -c1-3", "-reducer", "count", "-file", "count", env=env)

    run({}).succeeded()
    run(fault(KINDS[kind])).succeeded()
    right, calls = contents("out"), traced()
    assert calls and "side" in right
    for at in moments(calls):
        outcome = run(fault(KINDS[kind], at))
        where = f"at {at}, {calls[at - 1]}: {outcome.errors}"
        assert set(names()) <= {"in", "temp", "count", "out"}, where
        if outcome.status and "the output is complete" not in outcome.errors:
            assert outcome.status in (1, 2, 5) and "out" not in names(), where
            assert outcome.errors.startswith("warpmill: "), where
        else:
            assert contents("out") == right, where


def test_a_group_that_is_mapped_from_a_file_takes_its_space_first(warpmill):
    write({"one-key": "key\n" * 2000})
    job = REDUCE, "one-key", "-", *SPILL
    full = fault("fallocate", 1, "lasting", os.path.realpath("temp") + "/")
    warpmill.run(*job, env=full).succeeded()
    outcome = warpmill.run(*job, "-Dwarpmill.test.range=4000", env=full)
    outcome.failed("No space left", "--temp-dir")


def test_one_full_temp_dir_of_two(warpmill):
    os.mkdir("full")
    right = warpmill.run(REDUCE, "in", "-").succeeded()
    env = fault(KINDS["write"], 1, "lasting", os.path.realpath("full") + "/")
    outcome = warpmill.run(REDUCE, "in", "-", "--temp-dir=full", *SPILL, "--threads=1", env=env)
    assert outcome.succeeded() == right and traced()
    outcome = warpmill.run(REDUCE, "in", "out", "--temp-dir=full", *SPILL[:-1], env=env)
    outcome.failed("No space left", "full", "--temp-dir")
    assert contents().keys() == {"in", "temp", "full"}


@pytest.mark.parametrize(
    "change, complaint",
    [
        ("truncate -s 100 log", "shrank"),
        ("mv new log", "replaced"),
        ("rm log; cp new log", "replaced"),
        ("cat new >> log", None),
        ("chmod 600 log", None),
        ("head -c $(wc -c < log) new 1<> log", "rewritten"),
        ("cat new > log", "rewritten"),
    ],
    ids=[
        "shrinks",
        "is-replaced",
        "is-made-again",
        "grows",
        "is-chmodded",
        "is-rewritten",
        "regrows",
    ],
)
@pytest.mark.parametrize("lines, encoding", [(20, "utf-8"), (300, "utf-8"), (300, "utf-16")])
def test_input_changes_under_the_job(warpmill, change, complaint, lines, encoding):
    def run(at):
        clear("out")
        write({"log": text(lines).encode(encoding), "new": text(400, seed=2).encode(encoding)})
        env = fault("open read pread", at, change, "log")
        return warpmill.run(REDUCE, "log", "out", *SPILL, env=env)

    run(0).succeeded()
    right = joined("out")
    calls = [n for n, (_, path) in enumerate(traced(), 1) if os.path.basename(path) == "log"]
    for at in {*calls[:5], calls[len(calls) // 2], calls[-1]}:
        outcome = run(at)
        if outcome.status and complaint:
            # Another thread may look for the file between its removal and its return.
            is_gone = change.startswith("rm") and "No such file" in outcome.errors
            outcome.failed("log", "No such file" if is_gone else complaint)
            assert set(names()) <= {"in", "temp", "log", "new"}
        else:
            outcome.succeeded()
            # A file that changes while it is being listed is read as it is afterwards.
            afterwards = at <= calls[2] and warpmill.run(REDUCE, "log", "-").output
            assert joined("out") in (right, afterwards), at


def test_two_jobs_race_for_one_output(warpmill):
    loser = warpmill.start("sort", "in", "out", env=fault("renameat2", 1, "stop"))
    wait_for_stop(loser)
    warpmill.run("wordcount", "in", "out").succeeded()
    won = contents("out")
    loser.send_signal(signal.SIGCONT)
    loser.finish().failed("already exists")
    assert contents("out") == won and names() == ["in", "out", "temp"]


def test_killed_run_leaves_nothing_after_the_next(warpmill):
    killed = warpmill.run(REDUCE, "in", "out", *SPILL, env=fault("pwrite", 4, "kill"))
    assert killed.status == -signal.SIGKILL and not names("temp")
    warpmill.run(REDUCE, "in", "out", *SPILL).succeeded()
    assert names() == ["in", "out", "temp"]


@pytest.mark.parametrize(
    "call, at, action, survives",
    [
        ("cuMemAlloc_v2", 1, "once", True),
        ("cuMemAlloc_v2", 2, "once", True),
        ("cuMemHostRegister_v2", 1, "lasting", True),
        ("cuMemcpyHtoDAsync_v2", 1, "once", False),
        ("cuMemcpyHtoDAsync_v2", 3, "lasting", False),
        ("cuStreamSynchronize", 1, "once", False),
        ("cuStreamSynchronize", 6, "lasting", False),
    ],
)
@pytest.mark.parametrize("backend", ["cuda"], indirect=True)
def test_gpu_call_fails(warpmill, backend, call, at, action, survives):
    env = fault(call, at, action)
    outcome = warpmill.run(REDUCE, "in", "out", "--split-size=2k", backend=backend, env=env)
    assert len(traced()) >= at
    if survives:
        outcome.succeeded()
        assert joined("out") == warpmill.run(REDUCE, "in", "-").succeeded()
    else:
        outcome.failed("GPU")
        assert names() == ["in", "temp"]
