"""Under a real Slurm. WARPMILL_TEST_SLURM=1 says that srun reaches four nodes that see $TMPDIR."""

import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from library import JOBS
from shapes import SHAPES

from .support import WARPMILL, joined, names, wait_until, write
from .test_checkpoints import COMMANDS, SAVE
from .test_faults import fault, text
from .test_restart import RESTART
from .test_timeline import BUSY, random_lines

pytestmark = pytest.mark.skipif(
    "WARPMILL_TEST_SLURM" not in os.environ, reason="WARPMILL_TEST_SLURM is not set"
)

# A rank is killed on the first attempt, and the second has fewer.
REQUEUED = """#!/bin/bash
if [[ -z $SLURM_RESTART_COUNT ]]; then
    mapfile -t spoil <spoil
    srun --mpi=pmix --kill-on-bad-exit -N4 env "${spoil[@]}" "$@" ||
        scontrol requeue "$SLURM_JOB_ID"
else
    srun --mpi=pmix -N3 -n3 "$@" 2>second && touch finished
fi
"""


@pytest.fixture(autouse=True)
def files(warpmill):
    write({"in": text(4000)})


@pytest.mark.parametrize("mpi", ["pmix", "pmi2"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_on_four_nodes(warpmill, shape, mpi):
    job = [JOBS / "shapes" / f"{shape}.c", "in", "--split-size=1k"]
    job += ["--reducers=6"] * (shape == "partition")
    warpmill.run(*job, "alone").succeeded()
    outcome = warpmill.run(*job, "out", quiet=False, launcher=["srun", f"--mpi={mpi}", "-N4"])
    outcome.succeeded()
    assert joined("out") == joined("alone") and "Rank 3 (" in outcome.errors


def test_tasks_without_mpi_are_refused(warpmill):
    warpmill.run("sort", "in", "out", launcher=["srun", "--mpi=none", "-N4"]).failed("4 tasks")
    assert names() == ["in"]


def test_a_requeued_job_resumes(warpmill):
    spoil = "".join(f"{name}={value}\n" for name, value in fault("renameat", 4, "kill").items())
    write({"job.sh": REQUEUED, "spoil": spoil})
    command = WARPMILL, "run", *COMMANDS["reduce"], "out", *SAVE, "--backend=cpu"
    submit = "sbatch", "--parsable", "--requeue", "-N4", "job.sh", *command
    job = subprocess.run(submit, check=True, capture_output=True, text=True).stdout.strip()

    def has_finished():
        # Slurm holds a requeued job for two minutes.
        subprocess.run(["scontrol", "update", f"JobId={job}", "StartTime=now"], capture_output=True)
        return Path("finished").exists()

    wait_until(has_finished)
    assert re.search("resuming from the checkpoint, after [1-9]", Path("second").read_text())
    assert joined("out") == warpmill.run(*COMMANDS["reduce"], "-").succeeded()


def processes_of(node):
    """The daemon of a node that this test's own cluster has on this machine, and its steps."""
    settings = f"SLURM_CONF={os.environ['SLURM_CONF']}".encode()
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            variables = (folder / "environ").read_bytes().split(b"\0")
            is_daemon = (folder / "cmdline").read_bytes().endswith(f"-N\0{node}\0".encode())
            if settings in variables and is_daemon:
                found.append(int(folder.name))
            elif settings in variables and f"SLURMD_NODENAME={node}".encode() in variables:
                parent = (folder / "stat").read_text().rpartition(")")[2].split()[1]
                found += int(parent), int(folder.name)
    return found


@pytest.mark.skipif(
    os.environ.get("WARPMILL_TEST_SLURM") != "disposable", reason="it would kill the node n3"
)
def test_a_job_outlives_a_node(warpmill):
    write({"in": random_lines(12_000)})
    job = BUSY, "in", "-Dmap=400000"
    command = RESTART, "--pause", "1", "--probe", "10", WARPMILL, "run", *job, "out", *SAVE
    submit = "sbatch", "-N4", "--output=log", *command, "--backend=cpu", "--timeout=10"
    subprocess.run([*submit, "-Dwarpmill.test.saves=true"], check=True, capture_output=True)
    wait_until(lambda: any(path.stat().st_size for path in Path().glob("saved/runs-*")))
    time.sleep(1)
    for pid in processes_of("n3"):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    wait_until(lambda: "the output is in out" in Path("log").read_text())
    log = Path("log").read_text()
    assert "leaving out node n3" in log and "Rank 2 (" in log and "Rank 3 (" not in log
    assert re.search("resuming from the checkpoint, after [1-9]", log)
    assert joined("out") == warpmill.run(*job, "-").succeeded()
