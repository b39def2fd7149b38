"""Budgets follow the process's cgroup and the ranks that share its GPU."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from library import BUILD

from .support import false_gpu_here, output_of, write

MIB = 1 << 20
# Shows the command a cgroup of the test's making. `exec` keeps the process, and so its /proc.
PRETEND = (
    'mount --bind cgroup /proc/$$/cgroup && mount --bind mounts /proc/$$/mountinfo && exec "$@"'
)
VERSIONS = {
    1: {
        "cgroup": "5:cpu,cpuacct:/jobs/a/step\n4:memory:/jobs/a/step\n0::/\n",
        "mounts": "1 0 0:1 /jobs {here}/my\\040cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
        "2 0 0:2 / {here}/memory rw - cgroup cgroup rw,memory\n",
        "my cpu/a/step/cpu.cfs_quota_us": "-1\n",
        "my cpu/a/cpu.cfs_quota_us": "50000\n",
        "my cpu/a/cpu.cfs_period_us": "100000\n",
        "memory/jobs/a/step/memory.limit_in_bytes": "9223372036854771712\n",
        "memory/jobs/memory.limit_in_bytes": f"{1024 * MIB}\n",
        "memory/jobs/memory.stat": f"total_cache {400 * MIB}\ntotal_rss {512 * MIB}\n",
    },
    2: {
        "cgroup": "0::/jobs/a\n",
        "mounts": "1 0 0:1 / {here}/all rw - cgroup2 cgroup2 rw\n",
        "all/jobs/a/cpu.max": "max 100000\n",
        "all/jobs/a/memory.max": "max\n",
        "all/jobs/cpu.max": "100000 100000\n",
        "all/jobs/memory.max": f"{4096 * MIB}\n",
        "all/jobs/memory.high": f"{1024 * MIB}\n",
        "all/jobs/memory.stat": f"anon {512 * MIB}\nfile {400 * MIB}\n",
    },
}


@pytest.mark.parametrize("version", VERSIONS)
def test_limits_of_a_nested_group(warpmill, version):
    write({name: text.format(here=Path.cwd()) for name, text in VERSIONS[version].items()})
    launcher = ["unshare", "-rm", "sh", "-c", PRETEND, "sh"]
    if subprocess.run([*launcher, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    assert b"1 cores, 0.5 GiB" in warpmill("doctor", launcher=launcher).output


@pytest.fixture
def memory_group():
    own = re.search(r"^\d+:memory:(.*)", Path("/proc/self/cgroup").read_text(), re.MULTILINE)
    group = Path(f"/sys/fs/cgroup/memory{own[1] if own else '/absent'}/warpmill-{os.getpid()}")
    try:
        group.mkdir()
    except OSError:
        pytest.skip("needs the right to make a cgroup of version 1")
    yield group
    group.rmdir()


@pytest.mark.upsets_sanitizer("it needs memory of its own")
def test_a_job_spills_and_is_not_killed(warpmill, memory_group):
    if "ASAN_OPTIONS" in os.environ:
        pytest.skip("a sanitizer needs memory of its own")
    write({"in": b"x\n" * 8_000_000})
    warpmill.run("sort", os.devnull, "-").succeeded()
    (memory_group / "memory.limit_in_bytes").write_text("192M")
    enter = ["sh", "-c", f'echo $$ > {memory_group}/cgroup.procs && exec "$@"', "sh"]
    done = warpmill.run("sort", "in", "-", launcher=enter, quiet=False)
    assert done.succeeded() == Path("in").read_bytes()
    assert "Spilled Records=0" not in done.errors


@pytest.mark.parametrize(
    "devices, alike, sharers", [("0,1,2", {}, 1), ("0,0,0", {}, 3), ("0,1,2", {"UUID": 1}, 3)]
)
def test_ranks_share_a_gpu_by_its_uuid(warpmill, devices, alike, sharers):
    env = false_gpu_here() | {"FREE_MIB": 1800} | alike
    job = "sort", os.devnull, "-"
    alone = warpmill.run(*job, backend="cuda", quiet=False, env=env)
    shared = warpmill.run(*job, "--devices", devices, backend="cuda", quiet=False, env=env)
    budgets = [int(re.search(r"working in (\d+) MiB", done.errors)[1]) for done in (alone, shared)]
    assert round(budgets[0] / budgets[1]) == sharers


DRIVER = """
int cuInit(unsigned flags) { return %d; }
int cuDeviceGetCount(int *count) { *count = 3; return 0; }
"""


@pytest.mark.parametrize(("result", "ranks"), [(0, 3), (100, 1)])
def test_the_driver_counts_all_gpus(warpmill, result, ranks):
    write({"driver.c": DRIVER % result, "in": "b\na\n"})
    output_of("cc", "-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1")
    flags = "--devices", "all", "--json"
    done = warpmill.run("sort", "in", "out", *flags, env={"LD_LIBRARY_PATH": os.getcwd()})
    assert len(json.loads(done.succeeded())["ranks"]) == ranks


def test_each_rank_says_why_it_is_on_the_cpu(warpmill):
    job, env = ("sort", os.devnull, "-", "--devices", "0,1,2"), {"CUDA_VISIBLE_DEVICES": ""}
    errors = warpmill.run(*job, backend="auto", quiet=False, env=env).errors
    assert len(re.findall("running on the CPU: .*(GPU|driver)", errors)) == 3
    assert "rank 1 is running" in errors and "rank 2 is running" in errors


def test_a_rank_that_is_bound_to_one_core_says_so(warpmill):
    cores = os.sched_getaffinity(0)
    if len(cores) < 2:
        pytest.skip("there is only one core")
    job = "sort", os.devnull, "-"
    options = {"backend": "cuda", "quiet": False, "env": false_gpu_here() | {"FREE_MIB": 4000}}
    bound = warpmill.run(*job, launcher=["taskset", "-c", str(min(cores))], **options)
    assert "bound to 1 of its" in bound.errors and "--bind-to none" in bound.errors
    assert "bound to" not in warpmill.run(*job, **options).errors


WATCHDOG = """
int cuDriverGetVersion(int *version) { *version = 99000; return 0; }
int cuInit(unsigned flags) { return 702; }
int cuGetErrorString(int error, const char **text) { *text = "timed out"; return 0; }
"""


def test_the_displays_watchdog_is_named(warpmill):
    if not (BUILD / "libwarpmill-cuda.so").exists():
        pytest.skip("this build has no GPU plug-in")
    write({"driver.c": WATCHDOG})
    output_of("cc", "-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1")
    env = {"LD_LIBRARY_PATH": os.getcwd()}
    warpmill.run("sort", os.devnull, "-", backend="cuda", env=env).failed("drives a display")
