"""--identity and --recipient, against the age command."""

import gzip
import os
import random
import re
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from library import JOBS

from .support import contents, joined, names, write
from .test_checkpoints import COMMANDS, SAVE, interrupt, records_skipped
from .test_faults import fault, text, traced, wait_for_stop

PICKY = JOBS / "files" / "picky.c"
CHUNK = 65536
MARKER = b"key-that-is-long"


def make_keys(file):
    if not shutil.which("age") or not shutil.which("age-keygen"):
        pytest.skip("the age command is missing")
    subprocess.run(["age-keygen", "-o", file], check=True, capture_output=True)
    return SimpleNamespace(file=file, public=re.search(r"age1\w+", file.read_text())[0])


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    return make_keys(tmp_path_factory.mktemp("keys") / "own")


@pytest.fixture(scope="session")
def strangers(tmp_path_factory):
    return make_keys(tmp_path_factory.mktemp("keys") / "other")


def encrypt(keys, data, *flags):
    return subprocess.check_output(["age", *flags, "-r", keys.public], input=data)


def decrypt(keys, data):
    return subprocess.check_output(["age", "-d", "-i", keys.file], input=data)


def lines(size):
    return (text(size // 20 + 1).encode()[: size - 1] + b"\n")[:size]


@pytest.mark.parametrize("size", [0, 1, 3000, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK, 1_300_000])
def test_both_ways_at_the_edges_of_chunks(warpmill, keys, size):
    data = lines(size)
    write({"in.age": encrypt(keys, data)})
    copy = "string-match", "-Dtext=", "--identity", keys.file, "--split-size=50k"
    assert warpmill("cat", "--identity", keys.file, "in.age").succeeded() == data
    assert warpmill.run(*copy, "in.age", "-").succeeded() == data
    printed = warpmill.run(*copy, "-", "-", "--recipient", keys.public, feed=encrypt(keys, data))
    assert decrypt(keys, printed.succeeded()) == data
    warpmill.run(*copy, "in.age", "out", "--recipient", keys.public).succeeded()
    assert names("out") == ["_SUCCESS", "part-m-00000.age"] and decrypt(keys, joined("out")) == data


def test_a_large_file_is_split(warpmill, keys, large, backend):
    write({"in": encrypt(keys, large.read_bytes())})
    flags = "--identity", keys.file, "--recipient", keys.public, "--split-size=1M"
    warpmill.run("sort", "in", "out", *flags, backend=backend).succeeded()
    assert decrypt(keys, joined("out")) == b"".join(sorted(large.read_bytes().splitlines(True)))


def test_with_codecs_and_formats(warpmill, keys, strangers):
    data = text(5000).encode()
    zstd = subprocess.check_output(["zstd"], input=data)
    wide = data.decode().replace("\n", "\r\n").encode("utf-16")
    files = {"a.zst.age": zstd, "b.GZ.AGE": gzip.compress(data), "c.age": wide}
    write(
        {
            f"in/{name}": encrypt(keys, content, "-r", strangers.public)
            for name, content in files.items()
        }
    )
    write({"in/plain": data})
    right = b"".join(b"%s\t%d\n" % (w, 4 * n) for w, n in sorted(Counter(data.split()).items()))
    both = "--identity", keys.file, "--recipient", keys.public, "--recipient", strangers.public
    warpmill.run("wordcount", "in", "out", "--compress=gzip", *both).succeeded()
    assert names("out") == ["_SUCCESS", "part-r-00000.gz.age"]
    assert gzip.decompress(decrypt(strangers, joined("out"))) == right
    warpmill.run("wordcount", "in", "out", "--format=sequence", "--overwrite", *both).succeeded()
    assert warpmill("cat", "out", "--identity", strangers.file).succeeded() == right


def test_a_report_shows_no_keys(warpmill, keys):
    write({"in": MARKER, "in.age": encrypt(keys, MARKER)})
    cases = ("in.age", "a", "--identity", keys.file), ("in", "b", "--recipient", keys.public)
    for case in cases:
        warpmill.run("wordcount", *case, "--report=page.html").succeeded()
        page = Path("page.html").read_bytes()
        assert MARKER not in page and b"since the data is encrypted" in page


def test_records_of_a_fixed_size(warpmill, keys):
    warpmill.run("teragen", "-Drows=3000", "in", "--recipient", keys.public).succeeded()
    rows = decrypt(keys, joined("in"))
    right = b"".join(sorted(rows[at : at + 100] for at in range(0, 300_000, 100)))
    assert warpmill.run("terasort", "in", "-", "--identity", keys.file).succeeded() == right


def damaged(sealed):
    header = sealed.index(b"\n", sealed.index(b"\n--- ") + 1) + 17
    edges = [header + n * (CHUNK + 16) for n in range(3)]
    pick = random.Random(8)
    for at in (
        *range(0, header, 5),
        *edges,
        *pick.sample(range(header, len(sealed)), 5),
        len(sealed) - 1,
    ):
        yield sealed[:at] + bytes([sealed[at] ^ 1 << at % 8]) + sealed[at + 1 :]
    for size in (
        0,
        10,
        30,
        header - 17,
        header - 1,
        *edges,
        edges[1] + 5,
        edges[2] + 16,
        len(sealed) - 1,
    ):
        yield sealed[:size]
    yield sealed + b"\n"
    first, second = sealed[edges[0] : edges[1]], sealed[edges[1] : edges[2]]
    yield sealed[:header] + second + first + sealed[edges[2] :]


@pytest.mark.parametrize("name", ["in.age", "-"])
def test_damage_is_an_error_with_no_output(warpmill, keys, name):
    for number, data in enumerate(damaged(encrypt(keys, lines(150_000)))):
        # With no name, so little cannot be told from text.
        if name == "-" and len(data) < 22:
            continue
        write({"in.age": data})
        with open("in.age") as file:
            outcome = warpmill.run("wordcount", name, "out", "--identity", keys.file, stdin=file)
        assert outcome.status in (1, 2) and "damaged" in outcome.errors, (number, outcome.errors)
        assert names() == ["in.age"]


def test_a_damaged_file_can_be_skipped_but_not_a_wrong_key(warpmill, keys, strangers):
    sealed = encrypt(keys, lines(300_000))
    write(
        {
            "in/a.age": sealed[:100_000] + b"oops" + sealed[100_004:],
            "in/b.age": encrypt(keys, b"b\n"),
        }
    )
    command = "sort", "in", "out", "--skip-bad-files"
    warpmill.run(*command).failed("in/a.age", "add --identity", status=2)
    warpmill.run(*command, "--identity", strangers.file).failed("another key", status=2)
    warpmill.run(*command, "--identity", strangers.file, "--identity", keys.file).succeeded()
    assert joined("out") == b"b\n"
    assert b"in/a.age, byte 65736" in decrypt(strangers, Path("out/_bad-files.age").read_bytes())


def test_identity_files(warpmill, keys, strangers):
    write({"in": encrypt(keys, b"x\n")})
    both = f"{strangers.file.read_text()}\n  {keys.file.read_text().strip()} "
    for content in both.replace("\n", "\r\n").encode("utf-8-sig"), both.encode("utf-16"):
        assert warpmill("cat", "in", "--identity=/dev/stdin", feed=content).succeeded() == b"x\n"


def test_wrong_calls_show_no_secret(warpmill, keys):
    secret = keys.file.read_text().split()[-1]
    mistyped = secret[:-1] + "QP"[secret[-1] == "Q"]
    write({"typo": f"# a\n{mistyped}\n", "none": "# a\n", "public": keys.public})
    for flag, value, phrase in [
        ("--identity", secret, "file's name"),
        ("--identity", "typo", "typo, line 2"),
        ("--identity", "none", "holds no key"),
        ("--identity", "public", "public, line 1"),
        ("--identity", "/dev/zero", "too long"),
        ("--recipient", secret, "secret key"),
        ("--recipient", keys.public[:-1], "mistyped"),
        ("--checkpoint", "saved", "add --identity"),
    ]:
        outcome = warpmill.run("sort", "/dev/null", "out", flag, value, "--recipient", keys.public)
        outcome.failed(phrase, status=2)
        assert secret[20:40] not in outcome.errors and "out" not in names()


def test_what_cannot_be_read_says_so(warpmill, keys):
    sealed = encrypt(keys, b"x\n")
    scrypt = re.sub(rb"X25519 .*", b"scrypt ajMFur+EJLGaohv/dLRGnw 18", sealed, count=1)
    for data, phrase, status in [
        (encrypt(keys, b"x\n", "--armor"), "armored", 1),
        (gzip.compress(sealed), "holds an age file", 1),
        (encrypt(keys, sealed), "holds an age file", 1),
        (scrypt, "passphrase", 2),
        (sealed[:22] + b"-> a\n\n" * 2000, "over 1024 recipients", 1),
        (sealed[:22] + b"-> " + b"a" * (2 << 20), "1 MiB", 1),
    ]:
        write({"in": data})
        warpmill("cat", "in", "--identity", keys.file).failed(phrase, status=status)


# ---- What reaches the disk ----


def open_files(process):
    """What the process has open in the test's folder, named or not."""
    links = Path(f"/proc/{process.pid}/fd").iterdir()
    return [link for link in links if os.readlink(link).startswith(os.getcwd()) and link.is_file()]


def search_while_running(warpmill, command, feed):
    """Stops the job at some of its writes, and says whether any file then had plaintext."""

    def start(env):
        shutil.rmtree("out", ignore_errors=True)
        with open(feed) as file:
            return warpmill.spawn(*command, "--backend=cpu", "--temp-dir=temp", env=env, stdin=file)

    start({}).finish().succeeded()  # Compiling makes writes too.
    start(fault("pwrite write")).finish().succeeded()
    writes = [n for n, (_, path) in enumerate(traced(), 1) if path.startswith(os.getcwd())]
    found = False
    for moment in writes[len(writes) // 3], writes[len(writes) * 2 // 3], writes[-3]:
        process = start(fault("pwrite write", moment, "stop"))
        wait_for_stop(process)
        files = [*open_files(process), *(path for path in Path().rglob("*") if path.is_file())]
        found |= any(MARKER in file.read_bytes() for file in files)
        process.send_signal(signal.SIGCONT)
        process.finish().succeeded()
    return found


ON_DISK = "-Dwarpmill.test.tier=2", "-Dwarpmill.test.range=8k", "--split-size=20k", "--threads=1"
STREAMING = "streaming", "-input", "IN", "-output", "out", "-mapper", "cat", "-reducer", "uniq"
WRITERS = {
    "spills": ["run", "sort", "IN", "out", *ON_DISK],
    "one large group": ["run", JOBS / "large" / "one-key.c", "IN", "out", *ON_DISK],
    "a chain's text": ["run", "string-match,sort", "-Dtext=k", "IN", "out", *ON_DISK],
    "a chain's pairs": ["run", f"wordcount,{JOBS / 'data' / 'by-count.c'}", "IN", "out", *ON_DISK],
    "a checkpoint": ["run", "sort", "IN", "out", "--checkpoint=saved", *ON_DISK],
    "a saved pipe": ["run", "string-match,sort", "-Dtext=k", "-", "out", *ON_DISK],
    "streaming": [*STREAMING, *ON_DISK],
}


@pytest.mark.parametrize("writer", WRITERS)
def test_no_plaintext_reaches_a_disk(warpmill, keys, tmp_path_factory, writer):
    source = tmp_path_factory.mktemp("source") / "in"
    source.write_text(text(4000))
    command = [source if word == "IN" else word for word in WRITERS[writer]]
    os.mkdir("temp")
    assert search_while_running(warpmill, command, source), "the search should find this"
    right = joined("out")
    shutil.rmtree("saved", ignore_errors=True)
    flags = "--recipient", keys.public, "--identity", keys.file
    assert not search_while_running(warpmill, [*command, *flags], source)
    assert decrypt(keys, joined("out")) == right


def test_side_data_stays_off_the_disk(warpmill, keys):
    write({"names": encrypt(keys, b"a\tsecret\n"), "in": "a\n"}), os.mkdir("temp")
    job = JOBS / "data" / "translate.c", "in", "-", "--side=names=names", "--side=numbers=/dev/null"
    flags = "--identity", keys.file, "--temp-dir=temp", "-Dwarpmill.test.side=2"
    assert b"secret" in warpmill.run(*job, *flags, env=fault("openat open")).succeeded()
    assert not any(path.endswith("temp") for _, path in traced())


def test_skipped_records(warpmill, keys):
    write({"in": encrypt(keys, b"good\nbad private\n")})
    command = PICKY, "in", "--identity", keys.file, "--skip-bad=1"
    warpmill.run(*command, "out").succeeded()
    assert names("out") == ["_SUCCESS", "_bad-records.age", "part-r-00000"]
    assert decrypt(keys, contents("out")["_bad-records.age"]) == b"in\t5\ta bad word\tbad private\n"
    errors = warpmill.run(*command, "-", quiet=False).errors
    assert "skipped: in\t5" in errors and "private" not in errors


@pytest.mark.parametrize("shape", COMMANDS)
def test_a_checkpoint_resumes_only_with_its_key(warpmill, keys, strangers, shape):
    write({"in": text(1500)})
    command, key = COMMANDS[shape], ("--identity", keys.file)
    interrupt(warpmill, *command, *key, "--recipient", keys.public)
    again = *command, "out", *SAVE, "--recipient", keys.public
    warpmill.run(*again, "--identity", strangers.file).failed("another --identity")
    warpmill.run(*command, "out", *SAVE).failed("it is encrypted")
    shutil.copytree("saved", "copy")
    resumed = warpmill.run(*again, *key, "--devices=0,0", quiet=False)
    assert records_skipped(resumed)
    printed = warpmill("cat", "out", *key).succeeded()
    assert printed == warpmill.run(*command, "-").succeeded()
    assert "already this job's output" in warpmill.run(*again, *key, quiet=False).errors
    shutil.rmtree("out"), shutil.rmtree("saved"), os.rename("copy", "saved")
    with open(min(Path("saved").glob("runs-*")), "r+b") as file:
        file.write(b"oops")
    warpmill.run(*again, *key).failed("is damaged")


@pytest.mark.parametrize(
    "job", [["sort"], ["string-match", "-Dtext=k"], ["string-match,sort", "-Dtext=k"]]
)
def test_several_ranks(warpmill, keys, job):
    data = text(9000).encode()
    write({"in.age": encrypt(keys, data)})
    right = warpmill.run(*job, "-", "-", feed=data).succeeded()
    flags = (
        "--identity",
        keys.file,
        "--recipient",
        keys.public,
        "--devices=0,0,0",
        "--split-size=9k",
    )
    warpmill.run(*job, "in.age", "out", *flags).succeeded()
    assert (
        b"".join(decrypt(keys, part.read_bytes()) for part in sorted(Path("out").glob("part-*")))
        == right
    )
    piped = warpmill.run(*job, "-", "-", *flags, feed=encrypt(keys, data))
    assert decrypt(keys, piped.succeeded()) == right


@pytest.mark.parametrize("devices", ["0", "0,0"])
def test_streaming(stream, warpmill, keys, devices):
    data = text(30_000).encode()
    write({"in/a.age": encrypt(keys, data)})
    flags = (
        "--identity",
        keys.file,
        "--recipient",
        keys.public,
        "--devices",
        devices,
        "--split-size=200k",
    )
    stream("-mapper", "cat", "-combiner", "uniq", "-reducer", "cat", *flags).succeeded()
    assert decrypt(keys, joined("out")) == b"".join(
        line + b"\t\n" for line in sorted(set(data.splitlines()))
    )


def test_a_streaming_tasks_side_files(stream, keys):
    write({"in/a": "x\n"})
    mapper = "sh -c 'cd $mapreduce_task_output_dir; mkdir d; cat >d/note'"
    stream("-mapper", mapper, "-numReduceTasks", 0, "--recipient", keys.public).succeeded()
    assert decrypt(keys, contents("out")["d/note.age"]) == b"x\n"
