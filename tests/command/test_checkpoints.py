"""--checkpoint: the same command, run again after a kill, skips the finished work."""

import os
import random
import re
import shutil
import signal
from pathlib import Path

import pytest
from library import JOBS

from .support import contents, joined, names, write
from .test_faults import REDUCE, clear, fault, text, traced, wait_for_stop

STORED = Path(__file__).with_name("stored")
MAP_ONLY = JOBS / "shapes" / "map-only.c"
SAVE = ["--checkpoint=saved", "--split-size=2k", "--threads=2"]
CHANGES_TO_FILES = "pwrite fallocate openat renameat renameat2 unlinkat fsync"
COMMANDS = {
    "fold": ["wordcount", "in", "-Dwarpmill.test.table=4k"],
    "reduce": [REDUCE, "in", "--reducers=3", "-Dwarpmill.test.range=8k"],
    "map-only": [MAP_ONLY, "in", "-Dwarpmill.test.room=1k"],
    "teragen": ["teragen", "-Drows=500"],
}


@pytest.fixture(autouse=True)
def files(warpmill):
    write({"in": text(1500)})


def counters(outcome):
    """All but a fold's spills, which depend on when its table was emptied."""
    found = dict(re.findall(r"^\t\t(.*)=(\d+)$", outcome.errors, re.MULTILINE))
    if found.get("Combine input records", "0") != "0":
        del found["Spilled Records"]
    return found


def records_skipped(outcome):
    found = re.search(r"resuming from the checkpoint, after (\d+) records", outcome.errors)
    return int(found[1]) if found else 0


def interrupt(warpmill, *args, saves=3, **options):
    """Leaves a checkpoint, by a kill just before the next save."""
    env = fault("renameat", saves + 2, "kill")
    assert warpmill.run(*SAVE, *args, "out", env=env, **options).status == -signal.SIGKILL
    Path("saved/.lock").unlink()


@pytest.mark.parametrize("shape", COMMANDS)
def test_kills_at_seeded_moments(warpmill, shape):
    def run(env):
        return warpmill.run(*COMMANDS[shape], "out", *SAVE, quiet=False, env=env)

    whole = run(fault(CHANGES_TO_FILES))
    whole.succeeded()
    right, calls = contents("out"), len(traced())
    assert joined("out") == warpmill.run(*COMMANDS[shape], "-").succeeded()
    chance, resumed = random.Random(shape), 0
    for at in chance.sample(range(1, calls - 12), 19) + list(range(calls - 12, calls, 2)):
        clear("out", "saved")
        for moment in [at] + [chance.randrange(1, calls // 2) for _ in range(at % 3 == 0)]:
            assert run(fault(CHANGES_TO_FILES, moment, "kill")).status in (0, -signal.SIGKILL)
            assert "out" not in names() or contents("out") == right, at
        committed, last = "out" in names(), run({})
        last.succeeded()
        assert contents("out") == right, at
        assert "already" in last.errors if committed else counters(last) == counters(whole), at
        assert names() == ["in", "out", "saved"] and names("saved") == ["state"], at
        resumed += records_skipped(last) > 0
    assert resumed >= 8


@pytest.mark.parametrize("shape", ["fold", "reduce", "map-only"])
def test_resumes_on_each_backend(warpmill, backend, shape):
    right = warpmill.run(*COMMANDS[shape], "-").succeeded()
    interrupt(warpmill, *COMMANDS[shape], backend=backend)
    outcome = warpmill.run(*COMMANDS[shape], "out", *SAVE, backend=backend, quiet=False)
    outcome.succeeded()
    assert records_skipped(outcome) and joined("out") == right


def test_finished_work_is_skipped(warpmill):
    write({"in": "log first\n" + text(1500) + "log last\n"})
    interrupt(warpmill, MAP_ONLY, "in")
    outcome = warpmill.run(MAP_ONLY, "in", "out", *SAVE, quiet=False)
    outcome.succeeded()
    assert re.findall(r"map (\d+)", outcome.errors) == [str(os.path.getsize("in") - 9)]
    assert 0 < records_skipped(outcome) < 1500


@pytest.mark.parametrize("shape", COMMANDS)
@pytest.mark.parametrize("flags", ["--threads=1 --memory=32M", "--threads=5 --split-size=777"])
def test_resumes_with_other_resources(warpmill, shape, flags):
    interrupt(warpmill, *COMMANDS[shape])
    outcome = warpmill.run(*COMMANDS[shape], "-", SAVE[0], *flags.split(), quiet=False)
    assert outcome.succeeded() == warpmill.run(*COMMANDS[shape], "-").succeeded()
    assert records_skipped(outcome)


@pytest.mark.parametrize("flags", [[], ["--limit=1200"], ["--delimiter= "], ["--reducers=0"]])
def test_resumes_among_inputs_of_every_kind(warpmill, flags):
    write({f"many/{n:02}": text(n * 3, n).rstrip() for n in range(25)})
    write({"many/03-wide": text(200).encode("utf-16"), "many/05-long": "x" * 9000 + "\ny"})
    job = [REDUCE, "many", *flags, "-Dwarpmill.test.long=1k"]
    right = warpmill.run(*job, "-").succeeded()
    for saves in 1, 4:
        clear("saved")
        interrupt(warpmill, *job, saves=saves)
        assert warpmill.run(*job, "-", *SAVE).succeeded() == right


@pytest.mark.parametrize("lines", [0, 1500])
def test_rerun_after_success(warpmill, lines):
    def run(*flags):
        return warpmill.run(REDUCE, "in", "out", *SAVE, *flags, quiet=False)

    write({"in": text(lines)})
    run().succeeded()
    right = contents("out")
    assert names("saved") == ["state"]
    again = run()
    again.succeeded()
    assert "already this job's output" in again.errors
    run("-Dother=1").failed("already exists")
    clear("out")
    run().succeeded()
    assert contents("out") == right and names("saved") == ["state"]
    write({"out/part-r-00000": "another job's\n"})
    os.utime("out/part-r-00000", (1, 1))
    run().failed("already exists")


def test_kill_while_the_old_output_is_removed(warpmill):
    warpmill.run("sort", "in", "out").succeeded()
    command = [REDUCE, "in", "out", *SAVE, "--overwrite"]
    killed = warpmill.run(*command, env=fault("unlinkat", 1, "kill", "staging"))
    assert killed.status == -signal.SIGKILL
    warpmill.run(*command).succeeded()
    assert joined("out") == warpmill.run(REDUCE, "in", "-").succeeded()
    assert names() == ["in", "out", "saved"]


def edit(path, old, new):
    write({path: Path(path).read_text().replace(old, new)})


def swap_input(in_place=False):
    """Other bytes under the same size and time, as tar or rsync leave them."""
    before = os.stat("in")
    write({"in" if in_place else "next": Path("in").read_text().replace("k1", "k2")})
    if not in_place:
        os.rename("next", "in")
    os.utime("in", ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change, flags",
    [
        (swap_input, []),
        (lambda: swap_input(in_place=True), []),
        (lambda: edit("out/part-r-00001", "1", "2"), []),
        (lambda: os.remove("out/part-r-00001"), []),
        (lambda: os.truncate("out/part-r-00001", 10), []),
        (lambda: write({"out/part-r-00002": "stray\n"}), []),
        (None, ["--compress=gzip"]),
        (None, ["--separator=,"]),
        (None, ["-Dmapreduce.fileoutputcommitter.marksuccessfuljobs=false"]),
    ],
)
def test_a_finished_checkpoint_vouches_for_nothing_else(warpmill, change, flags):
    job = REDUCE, "in", "--reducers=2"
    warpmill.run(*job, "out", *SAVE).succeeded()
    if change:
        change()
    warpmill.run(*job, "out", *SAVE, *flags).failed("already exists")
    warpmill.run(*job, "out", *SAVE, *flags, "--overwrite").succeeded()
    warpmill.run(*job, "fresh", *flags).succeeded()
    assert names("out") == names("fresh")
    assert warpmill("cat", "out").succeeded() == warpmill("cat", "fresh").succeeded()


@pytest.mark.parametrize(
    "change, flags, cause",
    [
        (lambda: edit("reduce.c", "Groups", "Keys"), [], "the job has changed"),
        (lambda: edit("shape.h", "Record bytes", "Bytes"), [], "the job has changed"),
        (None, ["-Dcolour=blue"], "parameters or options"),
        (None, ["--reducers=2"], "parameters or options"),
        (None, ["--separator=,"], "parameters or options"),
        (None, ["--limit=5"], "parameters or options"),
        (lambda: os.utime("in", (1, 1)), [], "inputs have changed"),
        (lambda: edit("in", "k1", "k11"), [], "inputs have changed"),
        (None, ["shape.h"], "inputs have changed"),
        (swap_input, [], "inputs have changed"),
        (lambda: swap_input(in_place=True), [], "inputs have changed"),
    ],
)
def test_change_is_refused(warpmill, change, flags, cause):
    shutil.copy(REDUCE, "."), shutil.copy(REDUCE.with_name("shape.h"), ".")
    interrupt(warpmill, "reduce.c", "in", "-Dcolour=red")
    before = contents("saved")
    if change:
        change()
    warpmill.run("reduce.c", "in", "-Dcolour=red", *flags, "out", *SAVE).failed(cause, "remove it")
    assert contents("saved") == before and "out" not in names()


def test_standard_input_is_refused(warpmill):
    warpmill.run("sort", "-", "out", *SAVE, feed=b"a\n").failed("save it to a file", status=2)
    assert names() == ["in"]


@pytest.mark.parametrize("name", ["notes.txt", "runs-2024", "state"])
def test_foreign_folder_is_refused_and_left_alone(warpmill, name):
    os.mkdir("saved", 0o700)
    write({f"saved/{name}": "mine"})
    warpmill.run("sort", "in", "out", *SAVE).failed("saved", name)
    assert contents("saved") == {name: b"mine"}


@pytest.mark.parametrize(("output", "saved"), [("out", "out"), ("out", "out/a"), ("out/", "out/a")])
def test_folder_inside_the_output_is_refused_and_not_made(warpmill, output, saved):
    result = warpmill.run("sort", "in", output, "--checkpoint", saved)
    result.failed("inside the output", status=2)
    assert not os.path.exists("out")
    warpmill.run("sort", "in", output, "--checkpoint", "out.saved").succeeded()


def test_folder_in_use_is_refused(warpmill):
    first = warpmill.start("sort", "in", "out", *SAVE, env=fault("renameat", 3, "stop"))
    wait_for_stop(first)
    warpmill.run("sort", "in", "other", *SAVE).failed("another run is using")
    first.send_signal(signal.SIGCONT)
    first.finish().succeeded()
    assert joined("out") == warpmill.run("sort", "in", "-").succeeded()


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize("job", [REDUCE, MAP_ONLY], ids=["reduce", "map-only"])
def test_damage_is_never_a_wrong_result(warpmill, job):
    right = warpmill.run(job, "in", "-").succeeded()
    for saves in 2, 4:  # Each run writes a file of its own.
        interrupt(warpmill, job, "in", "--threads=1", saves=saves)
    whole = contents("saved")
    state, runs = whole["state"], whole["runs-0"]
    os.remove("saved/runs-0")
    warpmill.run(job, "in", "out", *SAVE).failed("runs-0", "remove")
    chance = random.Random(1)
    damages = [{"state": flipped(state, at)} for at in (0, 16, 50, 130, len(state) - 1)]
    damages += [{"state": state[:size]} for size in (0, 20, len(state) - 8)]
    damages += [{"runs-0": content} for content in (b"", flipped(runs, 9), bytes(len(runs)))]
    damages += [{"runs-0": whole["runs-1"], "runs-1": runs}]
    perhaps_unread = [{"runs-0": flipped(runs, chance.randrange(len(runs)))} for _ in range(4)]
    for damage in damages + perhaps_unread:
        clear("out")
        write({f"saved/{name}": content for name, content in (whole | damage).items()})
        outcome = warpmill.run(job, "in", "out", *SAVE)
        if outcome.status == 0 and damage in perhaps_unread:
            assert joined("out") == right
        else:
            outcome.failed("damaged", "remove")
            assert "out" not in names()


@pytest.fixture
def stored():
    """A checkpoint of version 1, killed halfway, with its job and its input."""
    shutil.copytree(STORED / "checkpoint-1", ".", dirs_exist_ok=True)
    os.utime("words", (1_700_000_000, 1_700_000_000))
    os.chmod(".", 0o700), os.chmod("saved", 0o700)
    return ["job.txt", "words", "-", "--checkpoint=saved"]


def test_stored_checkpoint_resumes(warpmill, stored):
    outcome = warpmill.run(*stored, quiet=False)
    assert outcome.succeeded() == b"a\t4\nb\t2\nc\t1\nd\t1\n"
    assert records_skipped(outcome) == 2 and counters(outcome)["Lines"] == "4"


def test_stored_encrypted_checkpoint_resumes(warpmill, stored):
    shutil.rmtree("saved")
    shutil.copytree(STORED / "checkpoint-2", ".", dirs_exist_ok=True)
    os.chmod(".", 0o700), os.chmod("saved", 0o700)
    test_stored_checkpoint_resumes(warpmill, [*stored, "--identity=key"])


def test_stored_checkpoint_of_version_3_resumes(warpmill):
    shutil.copytree(STORED / "checkpoint-3", ".", dirs_exist_ok=True)
    os.chmod(".", 0o700), os.chmod("saved", 0o700)
    assert Path("saved/state").read_bytes()[8] == 3
    outcome = warpmill.run("job.txt", "-Drows=800", "-", "--checkpoint=saved", quiet=False)
    assert outcome.succeeded() == b"0\t200\n1\t200\n"
    assert 0 < records_skipped(outcome) < 800 and counters(outcome)["Rows"] == "800"


def test_later_version_is_refused(warpmill, stored):
    state = Path("saved/state").read_bytes()
    write({"saved/state": state[:8] + (4).to_bytes(8, "little") + state[16:]})
    before = contents("saved")
    warpmill.run(*stored).failed("a later version")
    assert contents("saved") == before
