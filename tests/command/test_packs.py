"""warpmill pack, and what it makes on a node with no compiler, no NVRTC and no home."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from library import BUILD, JOBS

from .support import PATIENCE, WARPMILL, Process, contents, make_false_gpu, names, write

READINGS = JOBS / "tasks" / "readings.c"
TEXT = b"b 1\na -5\nb 7\na 2\n"
PAIRS, LISTS = b"b\t1\t\nb\t7\t\na\t2\t\n", b"a\t2\nb\t7 1\n"
NOWHERE = "/proc/nowhere"
BARE_NODE = dict.fromkeys(["PATH", "HOME", "TMPDIR", "WARPMILL_CACHE", "WARPMILL_NVRTC"], NOWHERE)
needs_plugin = pytest.mark.skipif(
    not (BUILD / "libwarpmill-cuda.so").exists(), reason="this build has no GPU plug-in"
)


def unpack(archive, folder):
    os.mkdir(folder)
    done = subprocess.run(["tar", "-xzf", archive, "-C", folder], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def on_node(*args, feed=b"", **env):
    """Runs the command of the folder `pack`."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    exact = {name: value for name, value in os.environ.items() if name.endswith("ALLOCATIONS")}
    with Process(["pack/bin/warpmill", *args], env=BARE_NODE | exact | env, **pipes) as process:
        return process.finish(feed)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed")
    shutil.copy(READINGS, folder)
    command = [WARPMILL, "pack", "readings.c", "readings.tgz", "cpu", "-Dleast=0"]
    subprocess.run(command, cwd=folder, check=True, timeout=PATIENCE)
    (folder / "readings.c").unlink()
    return folder / "readings.tgz"


@pytest.fixture
def pack(warpmill, archive):
    unpack(archive, "pack")


def test_tasks_need_nothing_but_the_pack(pack):
    before = contents()
    assert on_node("task", "map", feed=TEXT).succeeded() == PAIRS
    assert on_node("task", "reduce", "pack", feed=PAIRS).succeeded() == LISTS
    assert on_node("task", "map", "--reducers=0", feed=TEXT).succeeded() == b"b\t1\nb\t7\na\t2\n"
    assert contents() == before


def test_the_job_keeps_its_name_and_its_parameters_can_be_overridden(pack):
    done = on_node("task", "map", "-Dleast=7", feed=TEXT, mapreduce_task_partition="0")
    assert done.succeeded() == b"b\t7\t\n"
    assert "reporter:counter:readings.c,Sum left out,-2\n" in done.errors


@pytest.mark.skipif("WARPMILL_EXACT_ALLOCATIONS" in os.environ, reason="the sanitizers stay behind")
def test_only_the_c_library_comes_from_the_node(pack):
    listed = subprocess.run(["ldd", "pack/bin/warpmill"], capture_output=True, text=True).stdout
    found = dict(re.findall(r"(\S+) => (\S+)", listed))
    outside = {name for name, path in found.items() if not path.startswith(os.getcwd())}
    assert "libz.so.1" in found and "libc.so.6" in outside
    assert all(re.match(r"lib(c|m|dl|rt|pthread)\.so", name) for name in outside)


def test_no_library_comes_from_the_working_folder(pack):
    write({"libc.so.6": "not a library"})
    assert on_node("--version").succeeded().startswith(b"warpmill")


def test_side_data_is_read_with_no_compiler(warpmill):
    warpmill("pack", JOBS / "tasks" / "rename.c", "job.tar.gz", "cpu").succeeded()
    unpack("job.tar.gz", "pack")
    write({"names": "a\tApple\n"})
    assert on_node("task", "map", "--side=names=names", feed=b"a\nb\n").succeeded() == b"Apple\nb\n"
    on_node("task", "reduce", "--side=names=names").failed("only a map", status=2)


def test_the_same_build_runs_a_pack_from_outside(warpmill, pack):
    assert warpmill("task", "reduce", "pack", "--backend=cpu", feed=PAIRS).succeeded() == LISTS


@pytest.mark.parametrize(
    ("file", "old", "new", "phrase"),
    [
        ("warpmill-pack.txt", b"pack 1\n", b"pack 12\n", 'is a "warpmill pack 12"'),
        ("warpmill-pack.txt", b"runtime ", b"runtime 9", "another build"),
        ("warpmill-pack.txt", b"cpu", b"cpu gpu", "warpmill-pack.txt is missing or damaged"),
        ("warpmill-pack.txt", b"warpmill", b"", "warpmill-pack.txt is missing or damaged"),
        ("job/definition", b"least", b"lease", "definition is missing or damaged"),
        ("job/map.so", b"reading", b"leading", "map.so is missing or damaged"),
    ],
)
def test_other_versions_and_damage_are_refused(pack, file, old, new, phrase):
    path = Path("pack", file)
    write({path: path.read_bytes().replace(old, new)})
    on_node("task", "map", feed=TEXT).failed(phrase, "pack the job again")


@pytest.mark.parametrize(
    ("args", "phrase"),
    [
        (("run", "pack", "-", "-"), "name the job's source"),
        (("task", "map", "--format=sequence"), "name the job's source"),
        (("pack", "pack", "again.tgz"), "only one job's source"),
    ],
)
def test_a_pack_is_only_for_tasks(pack, args, phrase):
    on_node(*args).failed(phrase, status=2)


@pytest.mark.parametrize(
    ("args", "phrase", "status"),
    [
        (("wordcount",), "needs a job and an archive", 2),
        (("wordcount", "job.zip"), "job.zip.tgz", 2),
        (("wordcount", "job.tgz", "gpu"), "a target is", 2),
        (("wordcount", "job.tgz", "--memory=1G"), "give --memory to its tasks", 2),
        (("pagerank", "job.tgz"), "only one job's source", 2),
        (("teragen", "job.tgz", "cpu"), "makes its own input", 2),
        (("join", "job.tgz", "cpu"), "has several inputs", 2),
        ((READINGS, "absent/job.tgz", "cpu"), "absent/job.tgz", 1),
        ((READINGS, "job.tgz", "sm_90"), "CUDA toolkit", 1),
    ],
)
def test_what_cannot_be_packed_leaves_nothing(warpmill, args, phrase, status):
    warpmill("pack", *args, env={"WARPMILL_NVRTC": NOWHERE}).failed(phrase, status=status)
    assert names() == []


def test_without_nvrtc_a_pack_is_for_the_cpu(warpmill):
    done = warpmill("pack", READINGS, "job.tgz", env={"WARPMILL_NVRTC": NOWHERE})
    done.succeeded()
    assert "packing for the CPU only" in done.errors and names() == ["job.tgz"]


@needs_plugin
@pytest.mark.nvrtc
def test_each_gpu_gets_the_code_of_its_generation(warpmill):
    done = warpmill("pack", "wordcount", "job.tgz")
    if "packing for the CPU only" in done.errors:
        pytest.skip(done.errors.strip())
    unpack("job.tgz", "pack")
    make_false_gpu("pack/lib")
    for stage, gpu, code in ("map", 75, 75), ("map", 89, 80), ("reduce", 90, 90):
        on_node("task", stage, ARCHITECTURE=str(gpu)).failed(f"given sm_{code} and sm_{code}")
    other = on_node("task", "map", feed=b"a", ARCHITECTURE="110")
    assert other.succeeded() == b"a\t1\n"
    assert re.search("running on the CPU: .* pack the job with sm_110", other.errors)


@needs_plugin
@pytest.mark.upsets_sanitizer("the sanitizer hangs in its bare environment")
def test_a_pack_runs_on_the_gpu(warpmill, backend):
    if backend != "cuda":
        pytest.skip("the other tests cover the CPU")
    warpmill("pack", READINGS, "job.tgz", "-Dleast=0").succeeded()
    unpack("job.tgz", "pack")
    assert on_node("task", "map", "--backend=cuda", feed=TEXT).succeeded() == PAIRS
    assert on_node("task", "reduce", "--backend=cuda", feed=PAIRS).succeeded() == LISTS
