"""Weak scaling of the real exchange code under SimGrid's SMPI."""

import tempfile
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from harness import process

ROOT = Path(__file__).parents[2]
BUILT_IN = {"direct": "usual.c", "two-level": "two-level.c"}

# Not measured: a kernel that finds where to cut a run, and two copies from the GPU.
CUT_SECONDS = 30e-6
# Not measured: a sample's share of sorting all of them, on one core.
SAMPLE_SECONDS = 0.25e-6
# Not measured: HotSpot runs as fast as an H100 copies, and its halos cross the PCIe link twice.
DEVICE_BYTES_PER_SECOND = 3e12
HALO_SECONDS = 50e-6


@dataclass(frozen=True)
class Job:
    """What one worker does. scaling/worker.c reads the fields in this order."""

    start_seconds: float
    map_seconds: float
    end_seconds: float  # Sorting, reducing and writing.
    parcel_seconds: float
    sample_seconds: float
    combines: int
    runs: int
    pairs: int  # After combining.
    pair_bytes: int
    steps: int  # Of a stencil, in place of all pairs. A halo then has `pair_bytes`.
    shrink: int  # See scaling/wire.h.

    @property
    def seconds_alone(self) -> float:
        return self.start_seconds + self.map_seconds + self.end_seconds


def measured(seconds: float, start: float, feed: float, share: float, **shape: int) -> Job:
    """A worker with `share` of an input that one GPU took `seconds` for. Runs are cut at once.

    `start` and `feed` are the seconds of those phases in the same run's floor.
    """
    rest = seconds - start - feed
    cut = CUT_SECONDS / shape["runs"]
    return Job(start, feed * share, rest * share, cut, SAMPLE_SECONDS, steps=0, **shape)


def hotspot(side: int, steps: int) -> Job:
    """A square of floats for each worker. A step reads two such arrays, and writes one."""
    seconds = steps * 3 * 4 * side**2 / DEVICE_BYTES_PER_SECOND
    return Job(0, seconds, 0, HALO_SECONDS, 0, 0, 0, 0, pair_bytes=4 * side, steps=steps, shrink=1)


# From bench/run on an H200. Every worker meets every key.
JOBS = {
    "wordcount": measured(
        0.51, 0.167, 0.194, 1, combines=1, runs=2, pairs=4_000_000, pair_bytes=36, shrink=256
    ),
    "stations": measured(
        0.60, 0.165, 0.269, 1, combines=1, runs=1, pairs=413, pair_bytes=104, shrink=1
    ),
    "sort": measured(
        0.91, 0.169, 0.195, 0.025, combines=0, runs=8, pairs=2_500_000, pair_bytes=120, shrink=256
    ),
    "hotspot": hotspot(16_384, 100),
}

# Each worker has a link of its own in both directions, to a switch that is never full.
PLATFORM = """<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="all" prefix="node" suffix="" radical="0-{last}" speed="1Gf"
           bw="{gigabits}Gbps" lat="{half_latency}us" sharing_policy="SPLITDUPLEX"/>
</platform>
"""

SETTINGS = (
    "smpi/simulate-computation:no",
    "smpi/iprobe:0",
    "smpi/test:0",
    "smpi/wtime:0",
    "smpi/bw-factor:0:1",
    # A large message is announced and asked for before it travels.
    "smpi/lat-factor:0:1;65536:3",
    "network/TCP-gamma:1e12",
    "network/weight-S:0",
    "network/crosstraffic:no",
    "contexts/stack-size:256",
    "surf/precision:1e-6",
)


@dataclass(frozen=True)
class Case:
    job: str
    policy: str  # A route of --exchange, or a file as for --policy.
    workers: int
    gigabits: float
    latency_us: float
    is_whole: bool = False  # No packet is shrunk. This checks the model, with few workers.


def compile_policy(policy: str, library: Path) -> None:
    source = ROOT / "examples/policies" / BUILT_IN[policy] if policy in BUILT_IN else Path(policy)
    flags = "-std=gnu11", "-O2", "-shared", "-fPIC", f"-I{ROOT / 'include'}"
    process.run(["cc", *flags, str(source.absolute()), "-lm", "-o", str(library)])


def simulate(worker: Path, case: Case) -> tuple[float, int]:
    """Returns the job's seconds, and the bytes that all workers have sent."""
    job = replace(JOBS[case.job], shrink=1) if case.is_whole else JOBS[case.job]
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as printed:
        platform, hosts = Path(scratch, "platform.xml"), Path(scratch, "hosts")
        policy = Path(scratch, "policy.so")
        compile_policy(case.policy, policy)
        platform.write_text(
            PLATFORM.format(
                last=case.workers - 1, gigabits=case.gigabits, half_latency=case.latency_us / 2
            )
        )
        hosts.write_text("".join(f"node{rank}\n" for rank in range(case.workers)))
        process.run(
            [
                *("smpirun", "-no-privatize", "-np", str(case.workers)),
                *("-platform", str(platform), "-hostfile", str(hosts), "--log=root.thresh:warning"),
                *(f"--cfg={setting}" for setting in SETTINGS),
                *(str(worker), str(policy), *map(str, astuple(job))),
                *(str(case.gigabits * 1e9 / 8), str(case.latency_us * 1e-6)),
            ],
            {"TMPDIR": scratch},
            printed,
        )
        printed.seek(0)
        seconds, sent = printed.read().split()
    return float(seconds), int(sent)
