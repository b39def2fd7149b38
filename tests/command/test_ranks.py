"""One job on several ranks: with --devices, and under Open MPI and MPICH."""

import csv
import os
import random
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from hadoop.support import isolation
from library import BUILD, JOBS, ROOT
from shapes import SHAPES

from .support import MISBEHAVE, contents, joined, names, wait_until, write
from .test_checkpoints import COMMANDS, SAVE, records_skipped
from .test_faults import KINDS, clear, fault, moments, text, traced

MPIRUN = {
    "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"],
    "mpich": ["mpirun.mpich"],
}
# Neither MPI frees all that it takes.
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}


def mpirun(mpi, ranks):
    if not shutil.which(MPIRUN[mpi][0]) or not (BUILD / f"libwarpmill-{mpi}.so").exists():
        pytest.skip(f"needs {mpi}, and a build that found it")
    # A sanitizer outside the network namespace cannot reach the ranks, so each gets its own.
    wrapper = shlex.split(os.environ.get("WARPMILL_TEST_RANK_WRAPPER", ""))
    return [*isolation(), *MPIRUN[mpi], "-n", str(ranks), *wrapper]


def devices(ranks):
    return "--devices=" + ",".join("0" * ranks)


@pytest.fixture(params=["threads", *MPIRUN])
def together(request, warpmill):
    """together(ranks, *args): the command on that many ranks."""

    def run(ranks, command, *args, backend="cpu", **options):
        args = "--backend", backend, *args
        if request.param == "threads":
            return warpmill(command, devices(ranks), *args, **options)
        launcher = mpirun(request.param, ranks)
        return warpmill(command, *args, launcher=launcher, env=NO_LEAK_CHECK, **options)

    write({"in": text(1500)})
    return run


def shares(outcome, group):
    rows = outcome.errors.partition(f"\t{group} by rank\n")[2]
    return [int(n) for n in re.findall(r"=(\d+)", re.match(r"(\t\t.*\n)*", rows)[0])]


@pytest.mark.parametrize(("shape", "ranks"), [*zip(SHAPES, [3, 2, 5, 8, 1, 3, 2, 5], strict=True)])
def test_each_shape_gives_the_bytes_of_one_rank(warpmill, together, backend, shape, ranks):
    job = [JOBS / "shapes" / f"{shape}.c", "in", "--split-size=1k"]
    job += ["--reducers=4"] * (shape == "partition")
    warpmill.run(*job, "alone").succeeded()
    outcome = together(ranks, "run", *job, "out", backend=backend)
    outcome.succeeded()
    assert joined("out") == joined("alone") and "_SUCCESS" in names("out")
    assert shape != "partition" or contents("out") == contents("alone")
    assert outcome.errors.count("Counters: ") == 1 and names() == ["alone", "in", "out"]


def test_standard_input_and_output_and_a_chain(together):
    outcome = together(3, "run", "wordcount,sort", "-", "-", "--quiet", feed=b"b a\nb\n")
    assert outcome.succeeded() == b"a\t1\nb\t2\n"


def test_skewed_keys_are_spread_evenly(together):
    chance = random.Random(1)
    write({"in": "".join(f"{chance.paretovariate(3):.9f}\n" for _ in range(60_000))})
    outcome = together(4, "run", "sort", "in", "out", "--split-size=16k", "--traffic=sent.csv")
    outcome.succeeded()
    assert sum(shares(outcome, "Map input records")) == 60_000
    assert all(12_000 < share < 18_000 for share in shares(outcome, "Reduce input records"))
    rows = list(csv.DictReader(Path("sent.csv").read_text().splitlines()))
    assert {row["to"] for row in rows} == set("0123")


@pytest.mark.parametrize("budget", ["8G", "64M"])
def test_large_runs_go_straight_from_device_to_device(request, together, backend, large, budget):
    """On a GPU that takes threads, or a CUDA-aware MPI, which WARPMILL_TEST_CUDA_MPI names."""
    transport = request.node.callspec.params["together"]
    memory = f"--{'gpu-' * (backend == 'cuda')}memory={budget}"
    outcome = together(3, "run", "sort", large, "out", memory, "--split-size=4M", backend=backend)
    outcome.succeeded()
    assert joined("out") == b"".join(sorted(large.read_bytes().splitlines(keepends=True)))
    if backend == "cuda" and transport not in ("threads", os.environ.get("WARPMILL_TEST_CUDA_MPI")):
        return
    assert budget == "64M" or sum(shares(outcome, "Records sent straight")) > 300_000


def test_a_failure_leaves_no_straight_parcel_behind(together, backend, large):
    write({"in": large.read_bytes() + b"x" * 5000})
    job = "sort", "in", "out", "--split-size=4M", "--max-record=1k"
    together(3, "run", *job, backend=backend).failed("--max-record")
    assert names() == ["in"]


@pytest.mark.skipif(not os.environ.get("WARPMILL_TEST_HUGE"), reason="set WARPMILL_TEST_HUGE=1")
def test_one_rank_sends_another_over_2_gib(together):
    subprocess.run([BUILD / "bench" / "generate", "lines", str(6 << 30), "lines"], check=True)
    together(2, "run", "sort", "lines", "out", "--reducers=1", "--traffic=sent.csv").succeeded()
    rows = csv.DictReader(Path("sent.csv").read_text().splitlines())
    assert max(int(row["bytes"]) for row in rows if row["from"] != row["to"]) > 2 << 30
    sort = ["sort", "-S8G", *Path("lines").iterdir()]
    with subprocess.Popen(sort, stdout=subprocess.PIPE, env=os.environ | {"LC_ALL": "C"}) as right:
        subprocess.run(["cmp", "out/part-r-00000"], stdin=right.stdout, check=True)
    shutil.rmtree("lines"), shutil.rmtree("out")


def test_a_failure_gives_one_message_that_names_the_rank(together):
    write({"in": text(700) + "map fail\n" + text(700)})
    outcome = together(3, "run", MISBEHAVE, "in", "out", "--split-size=1k")
    outcome.failed("cannot make sense of fail")
    (message,) = re.findall("^warpmill: .*", outcome.errors, re.MULTILINE)
    assert re.search(r"rank \d", message) and names() == ["in"]


def test_rank_0_fails_while_the_others_are_still_sampling(together):
    """Each line is a split, and the ranks begin at 0, 3 and 6. Rank 0 gets to the end first. Rank 1
    then needs more work from it, before rank 2 has given its samples."""
    steps = [0, 0, 0, 100_000_000, 0, 0, 500_000_000, 0, 0]
    write({"in": "".join(f"{each:01023}\n" for each in steps) + "fail\n"})
    job = JOBS / "mistakes" / "dawdle.c", "in", "out", "--split-size=1k", "--threads=1"
    together(3, "run", *job).failed("cannot make sense of fail")
    assert names() == ["in"]


def spoil_rank_1(warpmill, mpi, env, *job):
    env["ASAN_OPTIONS"] += ":detect_leaks=0"
    first = [BUILD / "warpmill", "run", "--backend=cpu", "--quiet", *job, ":", "-n", "1", "env"]
    launcher = mpirun(mpi, 1) + first + [f"{name}={value}" for name, value in env.items()]
    return warpmill.run(*job, launcher=launcher, env=NO_LEAK_CHECK)


@pytest.mark.parametrize("transport", ["threads", *MPIRUN])
def test_a_rank_with_no_memory_to_report_it_ends_all(warpmill, transport):
    write({"in": text(300)})
    job = "sort", "in", "out", "--split-size=2k", "--threads=1"

    def run(at):
        clear("out")
        env = fault(KINDS["allocate"], at, "lasting") if at else fault(KINDS["allocate"])
        if transport == "threads":
            return warpmill.run(*job, devices(3), env=env)
        return spoil_rank_1(warpmill, transport, env, *job)

    right = warpmill.run("sort", "in", "-").succeeded()
    run(0).succeeded()
    calls = traced()
    for at in moments(calls) if transport == "threads" else (len(calls) // 2, len(calls) * 3 // 4):
        outcome = run(at)
        assert "out" not in names() or joined("out") == right
        assert "out" in names() or (outcome.status and "out of host memory" in outcome.errors)


@pytest.mark.parametrize("mpi", MPIRUN)
def test_a_rank_that_cannot_start_a_thread_ends_all(warpmill, mpi):
    write({"in": "a\n"})
    outcome = spoil_rank_1(warpmill, mpi, fault("pthread_create", 1), "sort", "in", "out")
    assert outcome.status and "cannot watch for signals" in outcome.errors and names() == ["in"]


def test_a_wrong_call_gives_one_message(together):
    outcome = together(3, "run", "absent", "in", "out")
    outcome.failed("absent is neither", status=2)
    assert outcome.errors.count("warpmill: ") == 1


@pytest.mark.parametrize(
    "flags",
    [
        ["-mapper", "sh map.sh", "-reducer", "uniq -c", "-numReduceTasks", "5", "-file", "map.sh"],
        ["-mapper", "words.c", "-reducer", "words.c", "-numReduceTasks", "2", "-file", "words.c"],
        ["-mapper", "cat", "-numReduceTasks", "0"],
    ],
    ids=["programs", "c", "map-only"],
)
def test_streaming(warpmill, together, flags):
    write({"map.sh": "echo reporter:counter:Own,Tasks,1 >&2; tr ' ' '\\n'\n"})
    shutil.copy(ROOT / "examples" / "wordcount.c", "words.c")
    job = "-input", "in", *flags, "--split-size=4k", "--threads=2"
    alone = warpmill("streaming", *job, "-output", "alone", "--backend=cpu")
    outcome = together(3, "streaming", *job, "-output", "out")
    alone.succeeded(), outcome.succeeded()
    assert contents("out") == contents("alone")
    for counter in "Tasks", "Map input records", "Bytes Written":
        pattern = rf"\t{counter}=\d+"
        assert re.findall(pattern, outcome.errors) == re.findall(pattern, alone.errors)
    assert all(shares(outcome, "Launched tasks")) or "words.c" in flags


@pytest.mark.parametrize("shape", COMMANDS)
@pytest.mark.parametrize(("before", "after"), [(3, 2), (1, 5), (2, 1)])
def test_a_checkpoint_resumes_with_other_ranks(warpmill, shape, before, after):
    write({"in": text(4000)})
    job = [*COMMANDS[shape], *["-Drows=3000"] * (shape == "teragen")]
    killed = warpmill.run(*job, "out", *SAVE, devices(before), env=fault("renameat", 4, "kill"))
    assert killed.status == -signal.SIGKILL
    outcome = warpmill.run(*job, "out", *SAVE, devices(after), quiet=False)
    outcome.succeeded()
    assert records_skipped(outcome) and joined("out") == warpmill.run(*job, "-").succeeded()


def test_overwrite_spares_the_file_on_standard_input(warpmill):
    old = {"part-r-00000": b"b\na\n", "_SUCCESS": b""}
    write({f"out/{name}": content for name, content in old.items()})
    with open("out/part-r-00000") as part:
        warpmill.run("sort", "-", "out", "--overwrite", devices(2), stdin=part).failed("an input")
    assert contents("out") == old


@pytest.mark.parametrize("mpi", MPIRUN)
def test_a_crash_of_one_rank_ends_all(warpmill, mpi):
    write({"in": text(700) + "map null\n" + text(700)})
    job = MISBEHAVE, "in", "out", "--split-size=1k"
    outcome = warpmill.run(*job, launcher=mpirun(mpi, 3), env=NO_LEAK_CHECK)
    assert outcome.status != 0 and "out" not in names()


def test_a_signal_leaves_nothing(warpmill):
    write({"in": text(700) + "map loop\n"})
    process = warpmill.start(MISBEHAVE, "in", "out", devices(3), "--split-size=1k")
    wait_until(lambda: len(names()) > 1)
    process.terminate()
    assert process.finish().status == -signal.SIGTERM and names() == ["in"]


def test_tasks_without_mpi_are_refused(warpmill):
    write({"in": "a\n"})
    tasks = {"SLURM_STEP_NUM_TASKS": 4}
    warpmill.run("sort", "in", "out", env=tasks).failed("4 tasks", "--mpi=pmix", "WARPMILL_MPI")
    assert names() == ["in"]
    assert warpmill.run("sort", "in", "-", env=tasks | {"WARPMILL_MPI": "off"}).output == b"a\n"


@pytest.mark.parametrize("mpi", MPIRUN)
def test_ranks_that_differ_are_refused(warpmill, mpi):
    write({"in": "a\n", "other": "b\n"})
    first = [BUILD / "warpmill", "run", "sort", "in", "out", "--backend=cpu", ":", "-n", "1"]
    launcher = mpirun(mpi, 1) + first
    outcome = warpmill.run("sort", "other", "out", launcher=launcher, env=NO_LEAK_CHECK)
    outcome.failed("rank 1 finds other inputs")
    assert names() == ["in", "other"]


@pytest.mark.parametrize("value", ["", "0,", "a", "0 1", "-1", "0," * 256 + "0"])
def test_a_wrong_list_of_devices(warpmill, value):
    warpmill.run("sort", "in", "out", f"--devices={value}").failed("--devices takes", status=2)


@pytest.mark.parametrize("mpi", MPIRUN)
def test_the_library_on_the_callers_communicator(warpmill, mpi):
    launcher = mpirun(mpi, 4)
    if "sanitize" in BUILD.name:
        pytest.skip("the caller is not built with the sanitizers")
    write({"0.txt": "a b a\n" * 100, "1.txt": "c\n" * 70})
    source, link = Path(__file__).with_name("halves.c"), [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}"]
    compiler = f"mpicc.{mpi}", f"-I{ROOT}/include", source, *link, "-lwarpmill", "-o", "halves"
    subprocess.run(compiler, check=True)
    subprocess.run([*launcher, "./halves"], check=True, timeout=120)
    assert (joined("0.out"), joined("1.out")) == (b"a\t200\nb\t100\n", b"c\t70\n")


def test_tables_on_ranks(together):
    def run(source, *flags):
        return together(
            3, "run", "group-by", source, "-", "-Dkey=k", "-Dvalue=v", "--split-size=50k", *flags
        )

    rows = "a,x,1\n" * 20_000
    write({"long": f'Title\nk,n,v\n{rows}b,"{rows * 3}",5\n{rows}'})
    write({"json": '{"k":"a"}\n' * 30_000, "late": '{"k":"a"}\n' * 30_000 + '{"v":1}\n'})
    assert run("long").status == 1
    done = run("long", "--csv-quotes=double")
    assert [line.split()[2] for line in done.succeeded().splitlines()] == [b"40000.0", b"5.0"]
    assert "Title rows=1\n" in done.errors
    run("json").failed('no record has a value for "v"')
    run("late").succeeded()
