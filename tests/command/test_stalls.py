"""Ranks that are slow, stall or die: --inject, --timeout, and the verdict."""

import json
import os
import re
import signal
import time
from pathlib import Path

import pytest
from library import JOBS

from .support import MISBEHAVE, joined, names, wait_until, write
from .test_faults import text
from .test_ranks import MPIRUN, NO_LEAK_CHECK, devices, mpirun, together  # noqa: F401
from .test_timeline import BUSY, random_lines, summary

SLOW_REDUCE = BUSY, "in", "-Dreduce=100000", "--threads=1", "--split-size=1k"
SLOW_MAP = BUSY, "in", "-Dmap=100000", "--threads=1", "--split-size=1k"


def test_a_slow_rank_maps_less(warpmill):
    write({"in": random_lines(3000)})
    found = summary(warpmill, *SLOW_MAP, devices(2), "--inject=slow,rank=1,times=8")
    quick, slow = (rank["map_records"] for rank in found["ranks"])
    assert quick > 1.5 * slow


def test_a_straggler_is_the_limit(warpmill):
    write({"in": random_lines(1500)})
    found = summary(warpmill, *SLOW_REDUCE, devices(4), "--inject=slow,rank=2,times=12")
    seconds = [rank["reduce_seconds"] for rank in found["ranks"]]
    assert found["limit"] == "a straggler" and max(seconds) == seconds[2]


def test_skew_is_the_limit(warpmill):
    write({"in": random_lines(3000)})
    policy = f"--policy={JOBS / 'policies/lopsided.c'}"
    assert summary(warpmill, *SLOW_REDUCE, devices(4), policy)["limit"] == "skew"


@pytest.mark.parametrize("fault", ["delay,ms=40", "delay,ms=40,rank=1"])
def test_delayed_links_change_only_the_time(warpmill, together, fault):  # noqa: F811
    job = "sort", "in", "--split-size=1k"
    alone = warpmill.run(*job, "-").succeeded()
    outcome = together(3, "run", *job, "out", f"--inject={fault}", "--json", "--quiet")
    found = json.loads(outcome.succeeded())
    assert joined("out") == alone and found["steps"][0]["seconds"] > 4 * 0.04


def test_a_failure_on_delayed_links(together):  # noqa: F811
    write({"in": text(1500) + "map fail\n"})
    job = MISBEHAVE, "in", "out", "--split-size=1k", "--inject=delay,ms=20"
    together(3, "run", *job).failed("cannot make sense of fail")
    assert names() == ["in"]


def test_a_seed_gives_the_rank_and_the_moment_of_a_kill(together):  # noqa: F811
    write({"in": "map loop\n"})
    plans = []
    for seed in 1, 2, 1:
        outcome = together(3, "run", MISBEHAVE, "in", "out", f"--inject=kill,within=.3,seed={seed}")
        assert outcome.status not in (0, 1, 2) and "out" not in names()
        plans += re.findall(r"--inject kills rank (\d) after (0\.[012]\d\d) s", outcome.errors)
    assert len(plans) == 3 and plans[0] == plans[2] != plans[1]


@pytest.mark.parametrize(
    "fault",
    "slow slow,rank=1 slow,rank=2,times=2 slow,rank=0,times=0 slow,rank=0,times=1.5 delay,ms=-1 "
    "delay,ms= delay,ms=1,seed=1 kill kill,within=nan rank=1 slow=1,rank=0,times=2 ,".split(),
)
def test_a_wrong_fault(warpmill, fault):
    outcome = warpmill.run("sort", os.devnull, "out", devices(2), f"--inject={fault}")
    outcome.failed("slowdown" if "times=0" in fault else fault, status=2)
    assert names() == []


@pytest.mark.parametrize("line", ["map loop", "reduce loop"])
@pytest.mark.parametrize("rank", [0, 2])
def test_a_call_that_never_ends_is_named_and_ends_the_run(together, line, rank):  # noqa: F811
    write({"in": f"{line}\n", "mine.c": ALL_TO % {"rank": rank}})
    outcome = together(3, "run", MISBEHAVE, "in", "out", "--timeout=2", "--policy=mine.c")
    assert outcome.status and "out" not in names()
    said = re.findall(r"rank (\d) on \S+ has made no progress for (\d) s; (\w+)", outcome.errors)
    assert said[:2] == [(str(rank), "1", "the"), (str(rank), "2", "check")]


def test_a_long_split_of_short_calls_is_no_stall(warpmill):
    job = """#include <warpmill/job.h>
    static void map(wm_task *task, wm_bytes line) {
        uint64_t x = line.size;
        for (int i = 0; i < 5000000; i++)
            x = (x ^ x >> 7) * 6364136223846793005ul + 1;
        wm_printf(task, "%lu\\n", x);
    }
    WM_JOB(.map = map);"""
    write({"in": "a\n" * 400, "slow.c": job})
    warpmill.run("slow.c", "in", "out", devices(2), "--timeout=2").succeeded()
    assert joined("out").count(b"\n") == 400


ALL_TO = """#include <warpmill/policy.h>
static unsigned assign(uint64_t block, uint64_t blocks, unsigned ranks) { return %(rank)d; }
static void cut(const uint64_t *weights, size_t count, unsigned ranks, size_t *firsts) {
    for (unsigned rank = 0; rank < ranks; rank++)
        firsts[rank] = rank > %(rank)d ? count : 0;
}
WM_POLICY(assign, cut);
"""
NOTE_PID = "sh", "-c", 'echo $$ >pid-${OMPI_COMM_WORLD_RANK:-$PMI_RANK}; exec "$@"', "-"


def start_slow_job(warpmill, mpi, *flags):
    """Returns the process, and each rank's id, once all are at work."""
    write({"in": random_lines(6000)})
    launcher = [*mpirun(mpi, 3), *NOTE_PID]
    job = *SLOW_MAP, "out", "-Dmap=300000", *flags
    process = warpmill.start(*job, launcher=launcher, env=NO_LEAK_CHECK, quiet=False)
    wait_until(lambda: any("warpmill" in name for name in names()))
    return process, [int(Path(f"pid-{rank}").read_text()) for rank in range(3)]


@pytest.mark.parametrize(("mpi", "rank"), [*zip(MPIRUN, [0, 2], strict=True)])
def test_a_stopped_rank_is_named_and_ends_the_run(warpmill, mpi, rank):
    process, pids = start_slow_job(warpmill, mpi, "--timeout=2")
    os.kill(pids[rank], signal.SIGSTOP)
    outcome = process.finish()
    assert (
        re.findall(r"rank (\d) on \S+ has made no progress", outcome.errors)[:2] == [f"{rank}"] * 2
    )
    assert outcome.status and "raise --timeout" in outcome.errors and "out" not in names()


def test_a_job_that_is_suspended_as_a_whole_goes_on(warpmill):
    process, pids = start_slow_job(warpmill, "openmpi", "--timeout=2")
    for number, seconds in (signal.SIGSTOP, 3), (signal.SIGCONT, 0):
        for pid in pids:
            os.kill(pid, number)
        time.sleep(seconds)
    process.finish().succeeded()
    assert joined("out").count(b"\n") == 6000


def test_waiting_for_a_pipe_or_for_main_is_no_stall(warpmill):
    main = "#include <unistd.h>\n#include <warpmill/flow.h>\nvoid wm_main(wm_flow *flow) {\n"
    write({"flow/main.c": main + 'sleep(3); wm_step(flow, "sort", "input", "output"); }\n'})
    process = warpmill.start("flow", "-", "-", devices(2), "--timeout=2", quiet=False)
    time.sleep(3)
    outcome = process.finish(b"b\na\n")
    assert outcome.succeeded() == b"a\nb\n" and "progress" not in outcome.errors
