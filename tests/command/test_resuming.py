"""--checkpoint for chains, flows, arrays, skipped records and reduce."""

import gzip
import random
import re
import shutil
import signal
from pathlib import Path

import numpy
import pytest
from library import JOBS

from .support import contents, joined, names, write
from .test_checkpoints import CHANGES_TO_FILES, STORED, counters, edit
from .test_faults import REDUCE, clear, fault, text, traced
from .test_ranks import NO_LEAK_CHECK, devices, together  # noqa: F401

SAVE = ["--checkpoint=saved", "--split-size=2k", "--threads=2", "-Dwarpmill.test.saves=true"]
RANGES = "-Dwarpmill.test.range=8k"
COMMANDS = {
    "flow": [JOBS / "resuming", "pairs"],
    "chain": [f"wordcount,sort,{REDUCE},sort", "in", "--compress=gzip"],
    "flow in a chain": ["sort,components,sort", "edges"],
    "rows": ["dedup,redact,dedup", "rows.csv"],
    "arrays": ["array-hotspot", "heat.npy", "heat.npy", "-Dsteps=9"],
    "skipping": ["group-by", "bad", "-Dkey=k", "-Dvalue=v", "--skip-bad=99", "--skip-bad-files"],
    "skipping in a flow": [JOBS / "resuming", "bad-pairs", "--skip-bad=99"],
    "reduce": [REDUCE, "in", RANGES],
    "reducers": [REDUCE, "in", RANGES, "--reducers=3", "--format=jsonl"],
    "secondary sort": [JOBS / "shapes" / "secondary-sort.c", "in", RANGES],
}


@pytest.fixture(autouse=True)
def files(warpmill):
    pick = random.Random(2).randrange
    pairs = [f"{at % 40}\t{pick(1000)}\n" for at in range(600)]
    rows = [f"{pick(50)},{pick(9)}{',' * (at % 97 == 96)}\n" for at in range(2000)]
    write(
        {
            "in": text(1500),
            "pairs": "".join(pairs),
            "bad-pairs": "".join(pair + "x\n" * (pick(60) == 0) for pair in pairs),
            "edges": "".join(f"{at} {at + 1 + pick(2)}\n" for at in range(0, 300, 2)),
            "rows.csv": "id;text\n" + "".join(f"{at};a{pick(99)}@b.org\n" for at in range(300)),
            "bad/a.csv": "k,v\n" + "".join(rows),
            "bad/b.csv.gz": gzip.compress(b"k,v\n1,2\n")[:-9],
            "bad/c.csv": "k,v\n" + "".join(rows),
        }
    )
    numpy.save("heat.npy", numpy.random.default_rng(1).random((30, 20), "float32"))


def result(folder="out"):
    """What does not depend on where parts are cut, or on the order of what is skipped."""
    found = contents(folder)
    parts = [found.pop(name) for name in sorted(found) if re.match(r"part-[mr]-\d", name)]
    rows = b"".join(gzip.decompress(part) if part[:2] == b"\x1f\x8b" else part for part in parts)
    rest = {name: sorted(each.splitlines()) for name, each in found.items()}
    return [row for row in rows.splitlines() if row != b"id;text"], rest


def lasting(outcome):
    """The counters that do not depend on the ranks or on where the data lay."""
    varying = "Rank|Bytes|Pieces|Spilled|Dataset|Combine|Reduce input records"
    return {name: n for name, n in counters(outcome).items() if not re.match(varying, name)}


def interrupt(warpmill, *args, saves=4, **env):
    killing = fault("renameat", saves + 2, "kill") | env
    assert warpmill.run(*args, "out", *SAVE, env=killing).status == -signal.SIGKILL


@pytest.mark.parametrize("shape", COMMANDS)
def test_kills_at_seeded_moments(warpmill, shape):
    def run(env, ranks=1):
        return warpmill.run(*COMMANDS[shape], "out", *SAVE, devices(ranks), quiet=False, env=env)

    plain = warpmill.run(*COMMANDS[shape], "plain", quiet=False)
    plain.succeeded()
    run(fault(CHANGES_TO_FILES)).succeeded()
    right, calls = result("plain"), len(traced())
    assert right[0] or right[1]["part-temperatures.npy"]
    assert result() == right
    chance, resumed = random.Random(shape), 0
    for at in [*chance.sample(range(1, calls - 8), 10), calls - 5, calls - 1]:
        clear("out", "saved")
        for moment in [at] + [chance.randrange(1, calls // 2) for _ in range(at % 2)]:
            killed = run(fault(CHANGES_TO_FILES, moment, "kill"), chance.choice([1, 1, 2, 3]))
            assert killed.status in (0, -signal.SIGKILL), killed.errors
            assert "out" not in names() or result() == right, at
        committed, last = "out" in names(), run({}, chance.choice([1, 2, 4]))
        last.succeeded()
        assert result() == right, at
        assert "already" in last.errors if committed else lasting(last) == lasting(plain), at
        assert names("saved") == ["state"] and not [n for n in names() if n.startswith(".")], at
        resumed += "resuming" in last.errors
    assert resumed >= 3


def test_ranks_resume_a_flow_on_each_backend(warpmill, together, backend):  # noqa: F811
    warpmill.run(*COMMANDS["flow"], "plain").succeeded()
    interrupt(warpmill, *COMMANDS["flow"], devices(2), saves=7)
    outcome = together(3, "run", *COMMANDS["flow"], "out", *SAVE, backend=backend)
    outcome.succeeded()
    assert "after 4 steps and 3 launches" in outcome.errors
    assert result() == result("plain")


@pytest.mark.parametrize("ranks", [1, 3])
def test_reduce_keeps_its_finished_ranges(warpmill, backend, ranks):
    write({"in": "".join(f"log{at:04}\n" for at in range(600))})
    command = REDUCE, "in", "-Dwarpmill.test.range=2k", "--split-size=1M"
    interrupt(warpmill, *command, saves=12)
    outcome = warpmill.run(*command, "out", *SAVE, devices(ranks), quiet=False, backend=backend)
    outcome.succeeded()
    assert "and part of reduce" in outcome.errors
    assert joined("out") == warpmill.run(*command, "-").succeeded()
    assert counters(outcome)["Groups"] == counters(outcome)["Reduce input groups"] == "600"


@pytest.mark.parametrize(
    ("change", "env", "cause"),
    [
        (None, {"DETOUR": 1}, "after 3 steps and 1 launches it has changed"),
        (None, {"ROUNDS": 1}, "after 2 steps and 1 launches it has changed"),
        (("flow/add.c", "3 * value", "4 * value"), {}, "flow (add.c)"),
        (("flow/mix.c", "5 * sums", "6 * sums"), {}, "order at mix"),
        (("flow/main.c", '    wm_step(flow, "add.c", "input"', "return;//"), {}, "an output"),
        (("pairs", "0\t", "1\t"), {}, "its inputs have changed"),
    ],
)
def test_another_path_is_refused(warpmill, change, env, cause):
    shutil.copytree(JOBS / "resuming", "flow")
    interrupt(warpmill, "flow", "pairs", saves=8)
    before = (Path("saved") / "state").read_bytes()
    if change:
        edit(*change)
    warpmill.run("flow", "pairs", "out", *SAVE, env=env).failed(cause)
    assert (Path("saved") / "state").read_bytes() == before and "out" not in names()


def test_what_has_not_run_yet_may_change(warpmill):
    interrupt(warpmill, *COMMANDS["flow"], saves=3)
    warpmill.run(*COMMANDS["flow"], "out", *SAVE, env={"ROUNDS": 6}).succeeded()
    warpmill.run(*COMMANDS["flow"], "plain", env={"ROUNDS": 6}).succeeded()
    assert result() == result("plain")


@pytest.mark.parametrize("file", ["main.c", "add.c", "mix.c"])
def test_a_finished_flow_vouches_only_for_its_own_files(warpmill, file):
    shutil.copytree(JOBS / "resuming", "flow")
    warpmill.run("flow", "pairs", "out", *SAVE).succeeded()
    assert "already" in warpmill.run("flow", "pairs", "out", *SAVE, quiet=False).errors
    edit(f"flow/{file}", *((" % 7", " % 9") if file == "main.c" else ("1000003", "1009")))
    warpmill.run("flow", "pairs", "out", *SAVE).failed("exists")


def test_overwrite_runs_a_finished_flow_again_unless_it_is_an_example(warpmill):
    shutil.copytree(JOBS / "resuming", "flow")
    for flow, is_kept in ("flow", False), ("sort,sort", True):
        command = flow, "pairs", "out", *SAVE, "--overwrite"
        warpmill.run(*command).succeeded()
        again = warpmill.run(*command, quiet=False)
        again.succeeded()
        assert ("already" in again.errors) == is_kept


COUNTS_UP = {
    "flow/add.c": """#include <warpmill/kernel.h>
    WM_KERNEL(add, "global i => readwrite x[i]", int64_t i, wm_vector(double) x) { x[i] += 1; }""",
    "flow/main.c": """#include <warpmill/array.h>
    static double seen[40000];
    void wm_main(wm_flow *flow) {
        wm_queue *queue = wm_flow_queue(flow);
        wm_array *x = wm_array_load(queue, "x.npy", WM_FLOAT64, NULL);
        wm_kernel *add = wm_kernel_create(queue, "add.c", "add");
        for (int round = 1; round <= 9; round++) {
            wm_launch(add, WM_SHAPE(40000), x);
            if (wm_array_get(x, 0, seen, sizeof seen) && seen[39999] != 39999 + round)
                wm_flow_fail(flow, "a wrong value");
            if (wm_flow_param(flow, "snapshots", NULL))
                wm_array_save(x, "x.npy");
        }
        wm_array_save(x, "output/x.npy");
    }""",
}


@pytest.mark.parametrize("ranks", [1, 2])
def test_an_array_that_is_loaded_by_its_path_is_an_input(warpmill, ranks):
    def run(*flags):
        return warpmill.run("flow", "out", *SAVE, devices(ranks), *flags, quiet=False)

    write(COUNTS_UP)
    run().failed("does not exist: x.npy")
    numpy.save("x.npy", numpy.arange(40000.0))
    interrupt(warpmill, "flow", saves=2)
    interrupt(warpmill, "flow", saves=2)
    assert "resuming" in run().errors and numpy.load("out/part-x.npy")[0] == 9
    assert "already" in run().errors
    numpy.save("x.npy", numpy.zeros(40000))
    run("--overwrite").failed("a wrong value")
    clear("out", "saved")
    numpy.save("x.npy", numpy.arange(40000.0))
    interrupt(warpmill, "flow")
    numpy.save("x.npy", numpy.zeros(40000))
    run().failed("its input x.npy has changed")


def test_a_flow_may_replace_the_file_that_it_loaded(warpmill):
    write(COUNTS_UP)
    numpy.save("x.npy", numpy.arange(40000.0))
    interrupt(warpmill, "flow", "-Dsnapshots=1")
    warpmill.run("flow", "-Dsnapshots=1", "out", *SAVE).succeeded()
    assert numpy.load("out/part-x.npy")[0] == 9


def test_data_that_an_inner_flow_never_destroys(warpmill):
    start = "#include <warpmill/array.h>\nvoid wm_main(wm_flow *flow) {\n"
    inner = """wm_step(flow, "wordcount", "input", "output");
    wm_array_to_data(wm_array_create(wm_flow_queue(flow), WM_FLOAT64, WM_SHAPE(10), NULL)); }"""
    outer = """wm_step(flow, "inner", "input", "a"); wm_step(flow, "sort", "input", "b");
    wm_flow_output(flow, "a"); }"""
    write({"flow/main.c": start + outer, "flow/inner/main.c": start + inner})
    warpmill.run("flow", "in", "out", *SAVE, devices(2), env=NO_LEAK_CHECK).succeeded()
    assert joined("out") == warpmill.run("wordcount", "in", "-").succeeded()


def test_a_flow_keeps_only_the_files_that_it_needs(warpmill):
    interrupt(warpmill, *COMMANDS["flow"], saves=150, ROUNDS=100)
    assert len(names("saved")) < 12


def test_datasets_that_fit_no_memory_and_a_long_journal(warpmill):
    flags = *COMMANDS["flow"], "-Dwarpmill.test.tier=2"
    interrupt(warpmill, *flags, "--no-sync", saves=750, ROUNDS=260)
    warpmill.run(*flags, "out", *SAVE, "--no-sync", env={"ROUNDS": 260}).succeeded()
    warpmill.run(*flags, "plain", env={"ROUNDS": 260}).succeeded()
    assert result() == result("plain")


def test_stored_checkpoint_of_a_flow_resumes(warpmill):
    """It reads no file, since a checkpoint knows those by their inodes."""
    shutil.copytree(STORED / "checkpoint-3-flow", ".", dirs_exist_ok=True)
    Path("saved").chmod(0o700)
    outcome = warpmill.run("flow", "out", *SAVE, "-Drows=50", quiet=False)
    outcome.succeeded()
    assert "after 2 steps and 2 launches" in outcome.errors
    warpmill.run("flow", "plain", "-Drows=50").succeeded()
    assert contents("out") == contents("plain")
