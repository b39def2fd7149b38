"""warpmill-restart, with GPUs and with mpirun. test_slurm.py has it under Slurm."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from library import ROOT

from .support import MISBEHAVE, PATIENCE, WARPMILL, joined, write
from .test_checkpoints import COMMANDS, SAVE
from .test_faults import text
from .test_ranks import MPIRUN, NO_LEAK_CHECK, mpirun

RESTART = ROOT / "packaging" / "warpmill-restart"
JOB = "run", *COMMANDS["reduce"], "out", *SAVE

# Stands in for the command on a machine with three GPUs. $BAD fails a job, or also a probe.
THREE_GPUS = f"""#!/bin/bash
for word; do [[ $word != --devices=* ]] || devices=${{word#*=}}; done
[[ $2 == wordcount ]] || echo "$devices" >>attempts
[[ $devices != *3* ]] || exit 2
if [[ $devices == *$BAD* && ($2 != wordcount || $FAILS_PROBE) ]]; then
    echo "warpmill: rank $BAD on here: the GPU failed to copy: an ECC error" >&2
    exit 1
fi
exec {WARPMILL} "$@" --backend=cpu
"""
# Stands in for mpirun. All hosts are this one; "gone" does not answer once a job has started.
SOME_HOSTS = """#!/bin/bash
ranks=$2 hosts=$4 && shift 4
[[ $hosts != *gone* || ! -e attempts ]] || exit 255
[[ $3 == wordcount ]] || echo "$hosts" >>attempts
[[ $3 == wordcount || $hosts != *gone* ]] || set -- "$@" --inject=kill,within=0
exec %s -n "$ranks" "$@"
"""


def restart(*args, **env):
    command = RESTART, "--pause", "0", *args
    environment = os.environ | NO_LEAK_CHECK | env
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=PATIENCE
    )


def program(name, code):
    write({name: code})
    os.chmod(name, 0o755)
    return f"./{name}"


@pytest.fixture(autouse=True)
def expected(warpmill):
    write({"in": text(1500)})
    return warpmill.run(*COMMANDS["reduce"], "-").succeeded()


@pytest.mark.parametrize("devices", [["--devices", "all"], ["--devices=0,1,2"]])
@pytest.mark.parametrize(("fails_probe", "attempts"), [("", ["0,1,2", "0,2"]), ("1", ["0,2"])])
def test_a_gpu_that_fails_is_left_out(expected, devices, fails_probe, attempts):
    done = restart(program("w", THREE_GPUS), *JOB, *devices, BAD="1", FAILS_PROBE=fails_probe)
    assert done.returncode == 0 and "leaving out GPU 1" in done.stderr, done.stderr
    assert Path("attempts").read_text().split() == attempts and joined("out") == expected


@pytest.mark.parametrize("mpi", MPIRUN)
def test_a_host_that_is_gone_is_left_out(expected, mpi):
    launcher = program("mpirun", SOME_HOSTS % shlex.join(mpirun(mpi, 0)[:-2]))
    command = "--hosts", "a,gone,b", "--per-host", "2", WARPMILL, *JOB, "--backend", "cpu"
    done = restart(*command, WARPMILL_MPIRUN=launcher)
    assert done.returncode == 0 and "leaving out host gone" in done.stderr, done.stderr
    assert Path("attempts").read_text().split() == ["a:2,gone:2,b:2", "a:2,b:2"]
    assert joined("out") == expected


def test_a_fault_of_the_job_is_tried_twice_and_a_wrong_call_once():
    write({"bad": "map fail\n"})
    rest = "out", "--checkpoint=saved", "--devices=0", "--backend=cpu"
    done = restart(WARPMILL, "run", MISBEHAVE, "bad", *rest)
    assert done.returncode == 1 and done.stderr.count("cannot make sense of") == 2
    done = restart(WARPMILL, "run", "sort", "in", *rest, "--nothing")
    assert done.returncode == 2 and done.stderr.count("--nothing") == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_job_too(number):
    waits = "#!/bin/bash\n[[ $2 == wordcount ]] || { echo $$ && exec sleep 600; }"
    command = RESTART, program("w", waits), *JOB, "--devices=0"
    with subprocess.Popen(command, stdout=subprocess.PIPE) as script:
        job = int(script.stdout.readline())
        script.send_signal(number)
        assert script.wait(PATIENCE) == 128 + number and not Path(f"/proc/{job}").exists()


def test_arguments_stay_text():
    name = "a b;$(touch made) *"
    rest = "--checkpoint=saved", "--devices=0,0", "--backend=cpu"
    assert restart(WARPMILL, "run", *rest, "--", "sort", "in", name).returncode == 0
    assert Path(name, "_SUCCESS").exists() and not Path("made").exists()


@pytest.mark.parametrize(
    "args",
    [
        ["w", "run", "--devices=0"],
        ["--attempts", "x[$(touch made)]"],
        ["--hosts"],
        ["--no", "1"],
        ["--hosts", "a,b", "w", "run", "--checkpoint=c", "--devices=0"],
    ],
)
def test_a_wrong_call(args):
    done = restart(*args)
    assert done.returncode == 2 and "see --help" in done.stderr and not Path("made").exists()
