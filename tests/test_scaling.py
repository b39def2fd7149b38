"""The scaling study runs, and its model of the links agrees with SimGrid's own."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BUILD = Path(os.environ.get("WARPMILL_BUILD", ROOT / "build"))
WORKER = BUILD / "bench" / "worker.so"
sys.path.append(str(ROOT / "bench"))

from harness.simulation import JOBS, Case, simulate  # noqa: E402

needs_simgrid = pytest.mark.skipif(not WORKER.exists(), reason="built without libsimgrid-dev")


@needs_simgrid
@pytest.mark.parametrize("policy", ["direct", "two-level"])
def test_shrunken_packets_take_as_long_as_whole_ones(policy):
    case = Case("wordcount", policy, 4, 25, 100)
    seconds, sent = simulate(WORKER, case)
    whole_seconds, whole_sent = simulate(WORKER, replace(case, is_whole=True))
    alone = JOBS["wordcount"].seconds_alone
    assert sent == pytest.approx(whole_sent, rel=0.01)
    assert seconds - alone == pytest.approx(whole_seconds - alone, rel=0.25)
    assert seconds - alone > sent / case.workers / (case.gigabits * 1e9 / 8)


@needs_simgrid
def test_a_stencil_waits_for_its_halos_in_every_step():
    job = JOBS["hotspot"]
    (near, sent), (far, _) = (
        simulate(WORKER, Case("hotspot", "direct", 4, 200, n)) for n in (5, 505)
    )
    assert sent == job.steps * 6 * job.pair_bytes
    assert 1 <= (far - near) / (job.steps * 500e-6) < 4


@pytest.mark.skipif(
    os.geteuid() != 0
    or not os.access("/dev/net/tun", os.W_OK)
    or not shutil.which("mpirun.openmpi"),
    reason="needs root, /dev/net/tun and Open MPI",
)
def test_a_sort_across_delayed_networks_equals_one_on_one_rank(tmp_path):
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        pytest.skip("cannot make network namespaces")
    if "WARPMILL_EXACT_ALLOCATIONS" in os.environ:
        pytest.skip("Open MPI leaks")
    options = ["--bytes", "1e6", "--delays", "1", "--repeats", "1", "--dir", tmp_path]
    study = [sys.executable, ROOT / "bench" / "scale", "--build", BUILD, "measure", *options]
    result = subprocess.run(study, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    assert "| 1 ms |" in result.stdout


@needs_simgrid
def test_the_simulation_follows_a_users_policy():
    usual, lopsided = (
        simulate(WORKER, Case("sort", policy, 4, 200, 5))
        for policy in ("direct", str(ROOT / "tests/jobs/policies/lopsided.c"))
    )
    job = JOBS["sort"]
    # One worker maps for four, one reduces for four, and every byte takes three hops.
    assert lopsided[0] > job.start_seconds + 4 * (job.map_seconds + job.end_seconds) > usual[0]
    assert lopsided[1] == pytest.approx(3 * 4 * job.pairs * job.pair_bytes, rel=0.02)


def test_the_table_for_several_gpus(backend, tmp_path):
    options = ["--devices=0,0,0", "--backend", backend, "--bytes=1e6", "--repeats=1"]
    study = [sys.executable, ROOT / "bench" / "scale", "--build", BUILD, "gpus", *options]
    result = subprocess.run([*study, "--dir", tmp_path], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    head, _, *rows = result.stdout.splitlines()
    assert "| 1 GPU | 2 GPUs | 3 GPUs |" in head
    assert [row.count(" s |") for row in rows] == [3] * 4
