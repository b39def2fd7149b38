"""Jobs several times larger than --memory: their results, their memory and their files."""

import contextlib
import filecmp
import os
import re
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from library import JOBS
from reference import assert_same

from .support import WARPMILL, Process, joined, names, wait_until, write

MIB = 1 << 20
BUDGET = 64 * MIB
LINES, SHORT_KEYS, NUMBERS = 2_000_000, 3_000_000, 6_000_000
LONGEST_RECORD = BUDGET // 20
# The file `large` does not fit in this.
SPILLING = "--memory", "32M"

# The peak memory of a process includes its parent's at the fork, so a small parent starts it.
LAUNCHER = """
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int status;
    struct rusage usage;
    if (fork() == 0)
        _exit(execv(argv[1], argv + 1));
    wait4(-1, &status, 0, &usage);
    fprintf(stderr, "\\n%ld\\n", usage.ru_maxrss);
    return status != 0;
}
"""


def save(path, items):
    with open(path, "wb") as file:
        file.writelines(items)
    return path


def shuffled(count):
    return (n * 7919 % count for n in range(count))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """200 MB of lines as `shuffled` and `sorted`, and the launcher."""
    folder = tmp_path_factory.mktemp("budgets")
    save(folder / "shuffled", (b"%099d\n" % n for n in shuffled(LINES)))
    save(folder / "sorted", (b"%099d\n" % n for n in range(LINES)))
    compiler = ["cc", "-x", "c", "-", "-o", folder / "launcher"]
    subprocess.run(compiler, input=LAUNCHER, text=True, check=True)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def within_budget(warpmill, backend, files):
    """Runs a job into the file `actual`, and checks its memory."""

    def run_job(job, *args, **options):
        flags = ["--quiet", "--backend", backend, "--memory", str(BUDGET), "--gpu-memory", "256M"]
        if backend == "cpu":
            warpmill.run(job, os.devnull, "-").succeeded()  # Or the compiler would be measured.
        with open("actual", "wb") as output:
            command = [files / "launcher", WARPMILL, "run", job, *args, "-", *flags]
            done = Process(command, stdout=output, stderr=subprocess.PIPE, **options).finish()
        done.succeeded()
        if backend == "cpu" and "WARPMILL_EXACT_ALLOCATIONS" not in os.environ:
            assert int(done.errors.split()[-1]) * 1024 <= BUDGET * 1.1

    yield run_job
    for name in names():
        os.remove(name)


def assert_output(expected):
    """Compares `actual` with a file, or with the pieces of a text."""
    path = expected if isinstance(expected, Path) else save("expected", expected)
    filecmp.clear_cache()
    assert filecmp.cmp("actual", path, shallow=False)


@pytest.mark.parametrize("threads", ["1", "16"])
def test_sort(within_budget, files, threads):
    within_budget("sort", files / "shuffled", "--threads", threads)
    assert_output(files / "sorted")


def test_runs_are_merged_on_their_way_to_disk(warpmill, files):
    small_ranges = "-D", "warpmill.test.range=1M", "--threads", "2"
    done = warpmill.run(
        "sort",
        files / "shuffled",
        "-",
        "--memory",
        "128M",
        "--split-size",
        "4M",
        *small_ranges,
        quiet=False,
    )
    assert done.succeeded() == (files / "sorted").read_bytes()
    # A pass of regrouping after map would write every line a second time.
    spilled = int(re.search(r"Spilled Records\D+([\d,]+)", done.errors)[1].replace(",", ""))
    assert LINES / 2 < spilled < LINES * 1.2


def test_standard_input(within_budget, files):
    with subprocess.Popen(["cat", files / "shuffled"], stdout=subprocess.PIPE) as cat:
        within_budget("sort", "-", "--threads", "16", stdin=cat.stdout)
    assert_output(files / "sorted")


@pytest.mark.parametrize(("line", "count"), [(b"x" * 99, LINES), (b"", 8_000_000)], ids=["x", ""])
def test_identical_lines(within_budget, line, count):
    write({"in": (line + b"\n") * count})
    within_budget("sort", "in")
    assert_output(Path("in"))


def test_a_fold_with_many_short_keys(within_budget):
    save("in", (b"%07d\n" % n for n in shuffled(SHORT_KEYS)))
    save("again", (b"%07d\n" % n for n in range(0, SHORT_KEYS, 10)))
    within_budget("wordcount", "in", "again", "--threads", "16")
    assert_output(b"%07d\t%d\n" % (n, 1 if n % 10 else 2) for n in range(SHORT_KEYS))


def test_a_fold_with_many_long_keys(within_budget, files):
    within_budget("wordcount", files / "shuffled")
    assert_output(b"%099d\t1\n" % n for n in range(LINES))


SLOW_TIES = pytest.mark.upsets_sanitizer("single threads compare equal keys of megabytes")


@pytest.mark.parametrize(
    ("job", "keys"),
    [("sort", 60), ("wordcount", 60), pytest.param("wordcount", 3, marks=SLOW_TIES)],
)
def test_records_at_the_limit(within_budget, job, keys):
    tail = b"y" * (LONGEST_RECORD - 2)
    save("in", (b"%02d%s\n" % (n % keys, tail) for n in shuffled(60)))
    within_budget(job, "in", "--threads", "16")
    count = b"\t%d" % (60 // keys) if job == "wordcount" else b""
    assert_output(b"%02d%s%s\n" % (n, tail, count) for n in range(keys))


def test_one_key_with_more_values_than_fit(within_budget, files):
    within_budget(JOBS / "large" / "one-key.c", files / "shuffled", "--threads", "16")
    text = (files / "shuffled").read_bytes()
    assert_output([b"%d %d\n" % (LINES, 99 * LINES), text, text[:100]])


def test_jumping_about_in_more_values_than_fit(within_budget, files):
    within_budget(JOBS / "large" / "seek.c", files / "sorted")
    assert_output(b"%099d\n" % (step * 7919 % LINES) for step in range(1000))


@pytest.mark.parametrize("each", [1000, NUMBERS])
def test_a_map_that_emits_far_more_than_it_reads(within_budget, each):
    save("in", (b"%d %d\n" % (first, each) for first in range(0, NUMBERS, each)))
    within_budget(JOBS / "large" / "expand.c", "in")
    assert_output(b"%d\t%d\n" % (key, sum(range(key, NUMBERS, 10007))) for key in range(10007))


def test_more_file_names_than_fit(within_budget):
    count, most_links = 250_000, 50_000
    os.mkdir("in")
    for n in shuffled(count):
        if not os.path.exists(original := f"original-{n // most_links}"):
            write({original: f"{n // most_links}\n"})
        os.link(original, f"in/{n:0250}")
    within_budget("string-match", "in", "-D", "text=", "--threads", "16")
    shutil.rmtree("in")
    assert_output(b"%d\n" % (n // most_links) for n in range(count))


def test_the_record_limit_shrinks_with_the_budget(warpmill):
    write({"in": b"a\n" + b"x" * (LONGEST_RECORD + 1) + b"\n"})
    refused = warpmill.run("sort", "in", "out", "--memory", "64M")
    refused.failed("in, byte 2", f"limit of {LONGEST_RECORD} bytes", "raise --memory")
    assert names() == ["in"]
    warpmill.run("sort", "in", "out", "--memory", "65M").succeeded()


@pytest.fixture(scope="module")
def in_order(large):
    return b"".join(sorted(large.read_bytes().splitlines(keepends=True)))


def is_in_memory(folder):
    kind = subprocess.run(["stat", "-f", "-c", "%T", folder], capture_output=True, text=True)
    return kind.stdout.strip() == "tmpfs"


@pytest.fixture
def on_disk(warpmill):
    if is_in_memory("."):
        pytest.skip("the tests' own folder is in memory")


@pytest.fixture
def in_memory():
    if not is_in_memory("/dev/shm") or not os.access("/dev/shm", os.W_OK):
        pytest.skip("there is no tmpfs to use")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield folder


def folders_in_use(process):
    folders = set()
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        # The job closes files while they are looked at.
        with contextlib.suppress(FileNotFoundError):
            folders.add(link.readlink().parent.name)
    return folders


def test_several_temporary_folders(warpmill, on_disk, large, in_order):
    os.mkdir("first"), os.mkdir("second")
    flags = "--temp-dir", "first", "--temp-dir", "second", "--threads", "2", "--memory", "40M"
    process = warpmill.start("sort", large, "-", *flags)
    # Nothing reads the output yet, so the job cannot end.
    wait_until(lambda: process.poll() is not None or {"first", "second"} <= folders_in_use(process))
    assert names("first") == names("second") == []
    assert_same(process.finish().succeeded(), in_order)
    assert names("first") == names("second") == []


@pytest.mark.parametrize("folder", ["absent", "file", "program"])
def test_a_temporary_folder_that_is_none(warpmill, folder):
    write({"file": "a\n", "program": ""})
    os.chmod("program", 0o755)
    warpmill.run("sort", "file", "out", "--temp-dir", folder).failed("--temp-dir", folder)
    assert names() == ["file", "program"]


def test_a_temporary_folder_in_memory_is_not_used(warpmill, on_disk, in_memory, large, in_order):
    flags = *SPILLING, "--temp-dir", in_memory
    warpmill.run("sort", large, "out", *flags).failed("tmpfs", "--temp-dir on a disk")
    assert names() == []
    warpmill.run("sort", large, "out", *flags, "--temp-dir", ".").succeeded()
    assert_same(joined("out"), in_order)
    assert (names(), names(in_memory)) == (["out"], [])


def test_tmpdir_in_memory_is_passed_over(warpmill, on_disk, in_memory, large, in_order):
    done = warpmill.run("sort", large, "-", *SPILLING, env={"TMPDIR": in_memory})
    assert_same(done.succeeded(), in_order)


@pytest.mark.parametrize(
    ("limit", "most"), [(resource.RLIMIT_NOFILE, 24), (resource.RLIMIT_MEMLOCK, 0)], ids=["n", "l"]
)
def test_low_limits(warpmill, backend, large, in_order, limit, most):
    if backend == "cuda" and limit == resource.RLIMIT_NOFILE:
        most = 128  # The driver keeps dozens of files open.
    flags = "--backend", backend, "--memory", "64M", "--gpu-memory", "256M", "--threads", "16"
    process = Process(
        [WARPMILL, "run", "sort", large, "out", *flags, "-D", "warpmill.test.tier=2"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(limit, (most, most)),
    )
    process.finish().succeeded()
    assert_same(joined("out"), in_order)


# Not even root can write in /proc.
@pytest.mark.parametrize("home", ["/proc", "/proc/absent", ""])
def test_no_home_to_write_in(warpmill, tmp_path_factory, large, in_order, home):
    temporary = tmp_path_factory.getbasetemp() / "homeless"
    temporary.mkdir(exist_ok=True)
    env = {"HOME": home, "TMPDIR": temporary, "WARPMILL_CACHE": "", "XDG_CACHE_HOME": ""}
    assert_same(warpmill.run("sort", large, "-", *SPILLING, env=env).succeeded(), in_order)
    assert names(temporary) == [f"warpmill-cache-{os.geteuid()}"]


def test_four_runs_at_once(warpmill, backend, large, in_order):
    started = [warpmill.start("sort", large, f"out-{n}", backend=backend) for n in range(4)]
    for n, process in enumerate(started):
        process.finish().succeeded()
        assert_same(joined(f"out-{n}"), in_order)
