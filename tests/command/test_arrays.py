"""The examples on arrays from the command line, also under MPI."""

import io
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from array_examples import EXAMPLES, example, prices_of

from .support import contents, names, wait_until, write
from .test_faults import KINDS, clear, fault, moments, traced
from .test_ranks import NO_LEAK_CHECK, mpirun


def flags_of(case):
    return [f"-D{name}={value}" for name, value in case.defines.items()]


# Each takes one number of ranks for each MPI, and half of those have a quarter of the memory.
@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
@pytest.mark.parametrize("name", EXAMPLES)
def test_under_mpi(warpmill, backend, name, mpi):
    case, turn = example(name), list(EXAMPLES).index(name) + 2 * (mpi == "mpich")
    budget = [f"-Dwarpmill.test.room={case.quarter()}"] * (mpi == "mpich")
    job = name, *case.save_inputs(Path()), "out", *flags_of(case), *budget
    launcher = mpirun(mpi, 1 + turn % 4)
    warpmill.run(*job, backend=backend, launcher=launcher, env=NO_LEAK_CHECK).succeeded()
    case.check(lambda part: np.load(f"out/{part}"))


def test_standard_streams_and_overwriting(warpmill):
    case = example("array-black-scholes")
    (path,) = case.save_inputs(Path())
    printed = warpmill.run("array-black-scholes", "-", "-", feed=path.read_bytes()).succeeded()
    case.check(lambda _: np.load(io.BytesIO(printed)))
    for _ in range(2):
        warpmill.run("array-black-scholes", path, "out", "--overwrite").succeeded()
    assert names("out") == ["_SUCCESS", "part-prices.npy"]
    np.save("out/mine.npy", [1])
    warpmill.run("array-black-scholes", path, "out", "--overwrite").failed("holds mine.npy")


def test_arrays_beyond_the_real_budget(warpmill, backend):
    options = example("array-black-scholes").inputs[0][:9973]
    np.save("in.npy", np.tile(options, (600, 1)))
    budgets = "--memory=32M", "--gpu-memory=32M"
    done = warpmill.run(
        "array-black-scholes", "in.npy", "out", *budgets, backend=backend, quiet=False
    )
    done.succeeded()
    assert "Bytes to disk=0" not in done.errors
    prices = np.load("out/part-prices.npy").reshape(600, 9973, 2)
    assert np.abs(prices - prices_of(options).astype(np.float32)).max() < 1e-4


def test_an_interrupt_leaves_nothing(warpmill):
    np.save("in.npy", np.ones((300, 300)))
    process = warpmill.start("array-hotspot", "in.npy", "in.npy", "out", "-Dsteps=2000000000")
    wait_until(lambda: len(names()) > 1)
    process.send_signal(signal.SIGINT)
    assert process.finish().status != 0 and names() == ["in.npy"]


def test_a_crash_names_the_kernel(warpmill):
    write(
        {
            "wild/main.c": """#include <warpmill/array.h>
                void wm_main(wm_flow *flow) {
                    wm_queue *queue = wm_flow_queue(flow);
                    wm_array *a = wm_array_create(queue, WM_INT8, WM_SHAPE(9), NULL);
                    wm_launch(wm_kernel_create(queue, "k.c", "stray"), WM_SHAPE(9), a);
                }""",
            "wild/k.c": """#include <warpmill/kernel.h>
                WM_KERNEL(stray, "global i => write a[i]", long i, wm_vector(int8_t) a) {
                    a[i << 50] = 1;
                }""",
        }
    )
    warpmill.run("wild", "out").failed("the kernel stray crashed", "--debug")
    warpmill.run("wild", "out", "--debug").failed("k.c:3: thread (1)", f"a[{2**50}]")


@pytest.mark.parametrize("kind", ["write", "read", "allocate", "thread"])
def test_each_call_fails_in_turn(warpmill, kind):
    np.save("in.npy", np.arange(3000.0).reshape(60, 50))
    job = "array-hotspot", "in.npy", "in.npy", "out", "-Dsteps=2", "-Dwarpmill.test.room=24K"
    warpmill.run(*job).succeeded()
    right = contents("out")
    clear("out")
    warpmill.run(*job, env=fault(KINDS[kind])).succeeded()
    for at in moments(traced()):
        clear("out")
        outcome = warpmill.run(*job, env=fault(KINDS[kind], at))
        assert outcome.status in (0, 1), f"at {at}: {outcome.errors}"
        assert contents("out") == right if outcome.status == 0 else names() == ["in.npy"]


@pytest.mark.needs("age", "age-keygen")
def test_an_output_is_encrypted(warpmill):
    case = example("array-black-scholes")
    subprocess.run(["age-keygen", "-o", "key"], check=True, capture_output=True)
    recipient = subprocess.check_output(["age-keygen", "-y", "key"], text=True).strip()
    job = "array-black-scholes", *case.save_inputs(Path()), "out", "--recipient", recipient
    warpmill.run(*job, "--devices=0,0").succeeded()
    plain = subprocess.check_output(["age", "-d", "-i", "key", "out/part-prices.npy.age"])
    case.check(lambda _: np.load(io.BytesIO(plain)))
