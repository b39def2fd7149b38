"""What S3 and HDFS both do, on the real servers."""

import gzip
import random
import signal
from collections import Counter
from pathlib import Path

import pytest
from command.support import contents, wait_until, write
from command.test_checkpoints import SAVE, records_skipped
from command.test_encryption import PICKY, decrypt, encrypt, keys  # noqa: F401
from command.test_faults import fault, text
from library import JOBS

BY_FOLDER = JOBS / "files" / "by-folder.c"
OLD = {"out/_SUCCESS": b"", "out/part-r-00000": b"old\n", "out/part-r-00007": b"older\n"}


def parts_in(place, folder="out"):
    return [place.read(name) for name in place.names() if name.startswith(f"{folder}/part-")]


def counts(data):
    return b"".join(b"%s\t%d\n" % pair for pair in sorted(Counter(data.split()).items()))


def test_a_large_file_there_and_back(warpmill, place, large, backend):
    right = b"".join(sorted(large.read_bytes().splitlines(True)))
    place.write({"in": large.read_bytes()})
    warpmill.run("sort", f"{place.url}/in", f"{place.url}/out", backend=backend).succeeded()
    assert place.names() == ["in", "out/_SUCCESS", "out/part-r-00000"]
    assert place.read("out/part-r-00000") == right
    assert warpmill("cat", f"{place.url}/out").succeeded() == right


@pytest.mark.parametrize("longest", [3000, 60_000])
def test_records_that_make_the_cuts_drift(warpmill, bucket, keys, longest):  # noqa: F811
    chance, text = random.Random(longest), bytearray()
    while len(text) < 20_000_000:
        text += b"a%d" % len(text) + b"." * chance.randrange(longest) + b"\r\n"
    bucket.write({"in/plain": text[:-2], "in/secret.age": encrypt(keys, text)})
    job = "string-match", "-Dtext=a", f"{bucket.url}/in", "-", "--identity", keys.file
    printed = warpmill.run(*job, "--split-size=1M", env=bucket.env).succeeded()
    assert printed == text.replace(b"\r", b"") * 2


def test_names_stand_for_themselves(warpmill, place):
    names = [
        "a b",
        "a+b",
        "a%20b",
        "a%2Bb",
        "100%",
        "k=v&op=DELETE",
        "é ü 字",
        "a?b#c",
        "a,b",
        "[x]*",
    ]
    place.write({f"in +%=é/{name}": f"{name}\n".encode() for name in names} | {"in +%=é/none": b""})
    lines = "".join(f"{name}\n" for name in sorted(names)).encode()
    warpmill.run("sort", f"{place.url}/in +%=é", f"{place.url}/out +%=é?").succeeded()
    assert parts_in(place, "out +%=é?") == [lines]
    for name in names:
        assert warpmill("cat", f"{place.url}/in +%=é/{name}").succeeded() == f"{name}\n".encode()
    assert warpmill.run("sort", f"{place.url}/in +%=é/none", "-").succeeded() == b""


TREE = "a/1.log a/2.log a/10.txt a/_hidden a/.crc b/1.log b/deep/3.log c1/x c2/x c2/y".split()


def test_inputs_are_chosen_as_local_ones_are(warpmill, place):
    files = {name: f"{name}\n".encode() for name in TREE}
    place.write(files), write(files)
    patterns = "a a/ a/1.log a/*.log */1.log c?/x c[12] {a,c2} {a/{1,2}.log,c1/x} a/1* c*/ b/*"
    refused = "b missing a/*.none a/_hidden a/1.log/x"
    for pattern in *patterns.split(), *refused.split():
        local, remote = (
            warpmill.run("sort", start + pattern, "-") for start in ("", f"{place.url}/")
        )
        assert (remote.status, remote.output) == (local.status, local.output), pattern
        assert remote.errors.replace(f"{place.url}/", "") == local.errors, pattern
        assert (local.status == 0) == (pattern in patterns.split())
    both = warpmill.run("sort", f"{place.url}/b,c1,{place.url}/c2/y", "-", "--recursive")
    assert both.succeeded() == b"b/1.log\nb/deep/3.log\nc1/x\nc2/y\n"


def test_compressed_and_encrypted(warpmill, place, keys):  # noqa: F811
    data = text(200_000).encode()
    place.write(
        {"in/a.gz.age": encrypt(keys, gzip.compress(data, 1)), "in/b.age": encrypt(keys, data)}
    )
    flags = "--identity", keys.file, "--recipient", keys.public, "--compress=gzip", "--reducers=1"
    warpmill.run("wordcount", f"{place.url}/in", f"{place.url}/out", *flags).succeeded()
    assert gzip.decompress(decrypt(keys, place.read("out/part-r-00000.gz.age"))) == counts(2 * data)


def test_overwrite(warpmill, place):
    write({"in": "new\n"}), place.write(OLD | {"out2/part-r-00000": b"a neighbour\n"})
    before = place.names()
    warpmill.run("sort", "in", f"{place.url}/out").failed("already exists", "--overwrite")
    warpmill.run("sort", f"{place.url}/out", f"{place.url}/out", "--overwrite").failed(
        "is an input"
    )
    warpmill.run("sort", "in", f"{place.url}/out2", "--overwrite").failed("no _SUCCESS")
    warpmill.run("sort", "in", f"{place.url}/out/_SUCCESS", "--overwrite").failed("not a folder")
    warpmill.run(PICKY, "-", f"{place.url}/out", "--overwrite", feed=b"fatal").failed("fatal word")
    assert place.names() == before
    warpmill.run("sort", "in", f"{place.url}/out/", "--overwrite").succeeded()
    assert place.names() == ["out/_SUCCESS", "out/part-r-00000", "out2/part-r-00000"]
    assert parts_in(place) == [b"new\n"]


@pytest.mark.parametrize("name", ["notes.txt", "2026/part-00000"])
def test_overwrite_spares_what_no_job_wrote(warpmill, place, name):
    place.write(OLD | {f"out/{name}": b"mine"})
    warpmill.run("sort", "/dev/null", f"{place.url}/out", "--overwrite").failed(
        "not a job's output"
    )
    assert len(place.names()) == 4


def test_more_open_parts_than_memory_holds(warpmill, place):
    write({"in": "".join(f"d{n % 12}/e:{n:090}\n" for n in range(200_000))})
    warpmill.run(BY_FOLDER, "in", "out", "--reducers=3").succeeded()
    for _ in "new", "replacing":
        flags = "--reducers=3", "--memory=32M", "--overwrite"
        warpmill.run(BY_FOLDER, "in", f"{place.url}/out", *flags).succeeded()
    local = {f"out/{n}": data for n, data in contents("out").items() if "part-" in n}
    assert {name: place.read(name) for name in place.names() if "part-" in name} == local


@pytest.mark.parametrize("ending", ["failure", "signal"])
def test_a_job_that_ends_early_leaves_nothing(warpmill, place, ending):
    flags = "--reducers=0", "--split-size=1M", "--threads=2"
    job = warpmill.start(PICKY, "-", f"{place.url}/out", *flags)
    job.stdin.write(b"".join(b"%099d\n" % n for n in range(200_000)))
    # HDFS gets a part only once that is whole, so there it is the hidden folder that must go.
    if hasattr(place, "keys"):
        wait_until(lambda: any("part-" in name for name in place.keys(uploads="")))
    else:
        wait_until(place.names)
    if ending == "signal":
        job.send_signal(signal.SIGTERM)
        assert job.wait(60) == -signal.SIGTERM
    else:
        job.finish(b"fatal\n").failed("fatal word")
    assert place.names() == []


@pytest.mark.parametrize(
    "job", [["sort"], ["string-match", "-Dtext=k1"], ["wordcount", "--reducers=4"]]
)
def test_several_ranks(warpmill, place, job):
    place.write(OLD | {"in": text(20_000).encode()}), write({"in": text(20_000)})
    flags = "--devices=0,0,0", "--split-size=20k", "--overwrite"
    warpmill.run(*job, f"{place.url}/in", f"{place.url}/out", *flags).succeeded()
    assert b"".join(parts_in(place)) == warpmill.run(*job, "in", "-").succeeded()
    assert len(place.names()) == len(parts_in(place)) + 2 > 4


@pytest.mark.parametrize("devices", ["0", "0,0"])
def test_streaming(warpmill, place, devices):
    # Each reducer's first attempt prints much, and fails.
    script = (
        b"#!/bin/sh\ncase $mapreduce_task_attempt_id in *_0) seq 2000000; exit 1;; esac\nuniq -c"
    )
    place.write({"in/a": text(3000).encode(), "_count": script})
    write({"in/a": text(3000), "_count": script})
    for start in "", f"{place.url}/":
        paths = "-input", f"{start}in", "-output", f"{start}out", "-files", f"{start}_count#count"
        tasks = "-mapper", "cut -c1-3", "-reducer", "./count", "-numReduceTasks", "2"
        warpmill("streaming", *paths, *tasks, "--backend=cpu", "--devices", devices).succeeded()
    written = {name[4:]: place.read(name) for name in place.names() if name.startswith("out")}
    assert written == contents("out") and len(place.names()) == 5


def test_side_data_and_skipped_records(warpmill, place):
    place.write({"in": b"good\nbad\n"})
    warpmill.run(PICKY, f"{place.url}/in", f"{place.url}/out", "--skip-bad=1").succeeded()
    assert place.read("out/_bad-records") == f"{place.url}/in\t5\ta bad word\tbad\n".encode()
    job = JOBS / "data" / "translate.c"
    place.write({"names": b"good\tgut\n"}), write({"names": "good\tgut\n"})
    local, remote = (
        warpmill.run(
            job, f"{place.url}/in", "-", f"--side=names={side}", "--side=numbers=/dev/null"
        )
        for side in ("names", f"{place.url}/names")
    )
    assert b"gut" in remote.succeeded() and remote.output == local.output


def test_a_checkpoint_is_of_one_version(warpmill, place):
    data = text(40_000).encode()
    place.write({"in": data})
    command = "wordcount", f"{place.url}/in", f"{place.url}/out", *SAVE, "--split-size=50k"
    killed = fault("renameat", 5, "kill")
    assert warpmill.run(*command, env=killed).status == -signal.SIGKILL
    state = Path("saved/state").read_bytes()
    resumed = warpmill.run(*command, quiet=False)
    assert records_skipped(resumed) and parts_in(place) == [counts(data)]
    assert "already this job's output" in warpmill.run(*command, quiet=False).errors
    write({"saved/state": state}), place.write({"in": data.upper()})
    warpmill.run(*command, "--overwrite").failed("inputs have changed")
