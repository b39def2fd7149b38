"""What limited a job, its summary as JSON, and its trace."""

import bz2
import itertools
import json
import os
import random
import time
from pathlib import Path

import pytest
from library import JOBS

from .support import contents, names, write

BUSY = JOBS / "limits" / "busy.c"


def summary(warpmill, *args, **options):
    """Of a job that has been compiled."""
    warpmill.run(
        args[0], os.devnull, "-", "--limit=1", *(a for a in args if "-D" in str(a)), **options
    )
    return json.loads(warpmill.run(*args, "out", "--json", **options).succeeded())


def random_lines(count, width=24):
    chance = random.Random(1)
    return b"".join(chance.randbytes(width // 2).hex().encode() + b"\n" for _ in range(count))


@pytest.mark.parametrize("stage", ["map", "reduce"])
def test_the_users_function_is_the_limit(warpmill, stage):
    write({"in": random_lines(2000)})
    assert summary(warpmill, BUSY, "in", f"-D{stage}=200000")["limit"] == f"your {stage}"


def test_decompression_is_the_limit(warpmill):
    write({"in.bz2": bz2.compress(random_lines(40_000)) * 12})
    assert summary(warpmill, "string-match", "in.bz2", "-Dtext=none")["limit"] == "decompression"


def test_compression_is_the_limit(warpmill, large):
    flags = "--compress=bzip2", "--limit=30000"
    assert summary(warpmill, "string-match", large, "-Dtext= ", *flags)["limit"] == "compression"


def test_sorting_is_the_limit(warpmill):
    # Keys that tie again and again must be compared.
    keys = (b"x" * (n * 37 % 101) + b"%d\n" % (n * 7919 % 1009) for n in range(100_000))
    write({"in": b"".join(keys) * 6})
    assert summary(warpmill, "sort", "in", "--threads=1")["limit"] == "sorting"


def test_slow_storage_is_the_limit(warpmill):
    summary(warpmill, "wordcount", os.devnull)
    process = warpmill.start("wordcount", "-", "-", "--json")
    process.stdin.write(b"filler\n" * 200_000)
    time.sleep(1)
    assert json.loads(process.finish().errors)["limit"] == "storage"


def test_slow_writing_is_the_limit(warpmill, large):
    summary(warpmill, "string-match", os.devnull, "-Dtext= ")
    process = warpmill.start("string-match", large, "-", "-Dtext= ", "--limit=20000", quiet=False)
    process.stdout.read(1)
    time.sleep(1)
    assert "\nLimited by writing, with " in process.finish().errors


def test_the_network_is_the_limit(warpmill, large):
    flags = "--devices=0,0", "--threads=1", "-Dwarpmill.test.exchange=1K", "--limit=100000"
    assert summary(warpmill, "sort", large, *flags)["limit"] == "the network"


def test_a_program_is_the_limit(stream):
    write({"in": "a\n"})
    done = stream("-mapper", "sleep 1", "-reducer", "NONE", "--json")
    assert json.loads(done.succeeded())["limit"] == "your programs"


def test_the_summary_as_json(warpmill):
    write({"in": "a b a\n"})
    output = b'say "\xff"\n'
    printed = warpmill.run("wordcount", "in", output, "--json", quiet=False)
    found = json.loads(printed.succeeded())
    assert printed.errors == ""
    assert (found["version"], found["output"], found["device"]) == (1, 'say "?"\n', "the CPU")
    row = {"group": "Map-Reduce Framework", "name": "Map output records", "value": 3}
    assert row in found["counters"]
    assert next(iter(found["times"])) == found["limit"]
    assert 0 < sum(found["times"].values()) <= found["seconds"]


def test_a_trace_has_every_worker_of_every_rank(warpmill, backend, large):
    flags = "--devices=0,0", "--threads=2", "--split-size=1M", "-Dwarpmill.test.tier=2"
    job = "sort", large, "out", *flags, "--trace=trace.json", "--json"
    seconds = json.loads(warpmill.run(*job, backend=backend).succeeded())["seconds"]
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    threads = {
        e["tid"]: (e["pid"], e["args"]["name"]) for e in events if e["name"] == "thread_name"
    }
    tracks = "main", "worker 0", "worker 1", "steps"
    assert set(threads.values()) == set(itertools.product([1, 2], tracks))
    slices = [event for event in events if event["ph"] == "X"]
    wanted = {"storage", "your map", "sorting", "spilling", "the network", "writing"}
    assert wanted | {"the link" for _ in range(backend == "cuda")} <= {e["name"] for e in slices}
    for thread in threads:
        ends = [n for e in slices if e["tid"] == thread for n in (e["ts"], e["ts"] + e["dur"])]
        assert ends == sorted(ends) and ends[-1] <= seconds * 1e6


@pytest.mark.parametrize("name", ["trace", "report"])
def test_a_file_that_cannot_be_written_at_the_end_spares_the_output(warpmill, name):
    os.mkdir("folder")
    process = warpmill.start("wordcount", "-", "out", f"--{name}=folder/file", quiet=False)
    process.stdin.write(b"filler\n" * 200_000)
    os.rmdir("folder")
    done = process.finish()
    assert f"there is no {name}: " in done.errors and "_SUCCESS" in names("out") and not done.status


@pytest.mark.parametrize("option", ["--trace", "--report", "--traffic"])
@pytest.mark.parametrize("ranks", [[], ["--devices=0,0"]])
def test_only_an_earlier_file_of_the_kind_is_replaced(warpmill, option, ranks):
    write({"a": "a\n", "b": "b\n", "empty": ""})
    os.mkfifo("pipe"), os.symlink("empty", "link")
    for _ in range(2):
        warpmill.run("sort", option, "empty", "b", "out", "--overwrite", *ranks).succeeded()
    before = contents()
    assert before["empty"]
    for path, phrase in {
        **dict.fromkeys(["a", "pipe", "link", "out"], "would replace"),
        **dict.fromkeys(["absent/file", "out/file"], "cannot write"),
    }.items():
        done = warpmill.run("sort", option, path, "b", "out", "--overwrite", *ranks)
        done.failed(f"{option} {phrase} {path}", status=2)
    assert contents() == before
