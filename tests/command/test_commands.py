"""Arguments, exit statuses, and the commands other than run."""

import re
from itertools import cycle, product
from pathlib import Path

import pytest
from library import JOBS, ROOT

from .support import contents, false_gpu_here, names, write

EXAMPLES = sorted(path.stem for path in (ROOT / "examples").glob("*.c"))
PYTHON_EXAMPLES = sorted(path.stem for path in (ROOT / "examples").glob("*.py"))
FLOWS = sorted(path.parent.name for path in (ROOT / "examples").glob("*/main.c"))
NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}


@pytest.mark.parametrize(
    "args, phrase",
    [
        ("", "Usage:"),
        ("wordcount in out", "no command wordcount"),
        ("run sort in", "an input and an output"),
        ("run absent.c in out", "absent.c is neither a file nor an example"),
        ("run . in out", "neither a file nor an example"),
        ("run sort in out --reducer 2", "no option --reducer"),
        ("run sort in out --reducers", "--reducers needs a value"),
        ("run sort in out --reducers -1", "--reducers takes a whole number"),
        ("run sort in out --reducers 99999999999999999999", "at most"),
        ("run sort in out --threads 0", "at least 1"),
        ("run sort in out --memory lots", "such as 512M"),
        ("run sort in out --backend gpu", "auto, cpu or cuda"),
        ("run sort in out --overwrite=no", "--overwrite takes no value"),
        ("run sort in out --delimiter=", "--delimiter takes 1 to 256 bytes"),
        ("run sort in out --delimiter \\q", "escapes"),
        ("run sort in out -D name", "NAME=VALUE"),
        ("run sort in out -D mapreduce.job.reduces=two", "-D mapreduce.job.reduces"),
        ("run sort in out --compress rar", "gzip, deflate"),
        ("run sort in out --header-line 2", "reads no table"),
        ("run kmers in out --delimiter x", "leave out --delimiter"),
        ("run sessions in out --format sequence", "writes only text"),
        ("cat", "needs an input"),
        ("run string-match in out --reducers 2 --backend cpu", "leave out --reducers"),
        ("compile", "compile needs a job"),
        ("compile sort gpu", "such as sm_90"),
        ("new", "new takes one file"),
        ("new a.c b.c", "new takes one file"),
        ("new a.c --from absent", "no example absent"),
        ("examples absent", "no example absent"),
        ("doctor now", "no arguments"),
    ],
)
def test_wrong_call(warpmill, args, phrase):
    write({"in": "a\n"})
    done = warpmill(*args.split())
    done.failed(phrase, status=2)
    assert (done.output, names()) == (b"", ["in"])


def test_options_go_anywhere_and_the_last_counts(warpmill):
    args = r"--separator x wordcount --delimiter=\0 - --separator \x2c - --limit=3".split()
    assert warpmill.run(*args, feed=b"a\0b\0a\0c").succeeded() == b"a,2\nb,1\n"


def test_parameter_may_hold_an_equals_sign(warpmill):
    done = warpmill.run("string-match", "-Dtext=a=b", "-", "-", feed=b"a\na=b\n")
    assert done.succeeded() == b"a=b\n"


@pytest.mark.parametrize("args", ["--help", "-h", "help", "run --help", "new -h"])
def test_help(warpmill, args):
    assert b"warpmill run JOB INPUT... OUTPUT" in warpmill(*args.split()).succeeded()


def test_every_option_in_the_help_exists(warpmill):
    options = re.findall(r"^  (--[a-z-]+)", warpmill("--help").succeeded().decode(), re.M)
    assert "--reducers" in options
    for option in options:
        assert "no option" not in warpmill("run", option).errors


def test_version(warpmill):
    assert re.fullmatch(rb"warpmill \d+\.\d+\.\d+\n", warpmill("--version").succeeded())


def test_examples_are_listed_and_printed(warpmill):
    table = warpmill("examples").succeeded().decode().split("\n\n")[0]
    rows = dict(row.split(maxsplit=1) for row in table.splitlines())
    assert sorted(rows) == sorted(EXAMPLES + PYTHON_EXAMPLES + FLOWS)
    for name in FLOWS:
        printed = warpmill("examples", name).succeeded()
        assert all(file.read_bytes() in printed for file in (ROOT / "examples" / name).iterdir())
    for name in EXAMPLES:
        source = (ROOT / "examples" / f"{name}.c").read_bytes()
        assert warpmill("examples", name).succeeded() == source
        assert source.decode().startswith(f"// {rows[name]}\n")
    for name in PYTHON_EXAMPLES:
        source = (ROOT / "examples" / f"{name}.py").read_bytes()
        assert warpmill("examples", name).succeeded() == source
        assert source.decode().startswith(f"# {rows[name]}\n")


def test_new_job_runs(warpmill):
    assert b"warpmill run mine.c" in warpmill("new", "mine").succeeded()
    assert warpmill.run("mine.c", "-", "-", feed=b"a b a\n").succeeded() == b"a\t2\nb\t1\n"


@pytest.mark.parametrize(
    ("example", "feed", "expected"),
    [
        ("dedup-near", b'{"text":"a"}\n{"text":"A"}\n', b'{"text":"a"}\n'),
        ("near-duplicates", b"x\ta\ny\tA\n", b"x\ty\t1.0\n"),
        ("components", b"5 3\n", b"3\t3\n5\t3\n"),
        ("page-view-count", b'a - - [1/Jan/2026:00:00:00] "GET /x HTTP/1.0" 200 1\n', b"/x\t1\n"),
    ],
)
def test_new_flow_brings_what_it_shares(warpmill, example, feed, expected):
    Path("flows").mkdir()
    assert b"run flows/mine/ " in warpmill("new", "flows/mine", "--from", example).succeeded()
    assert warpmill.run("flows/mine", "-", "-", feed=feed).succeeded() == expected
    warpmill("new", "flows/mine", "--from", example).failed("flows/mine", "exists")


@pytest.mark.parametrize(("name", "example"), [("mine", "near-duplicates"), ("mine.c", "redact")])
def test_new_leaves_a_users_corpus_alone(warpmill, name, example):
    Path("corpus").mkdir()
    warpmill("new", name, "--from", example).succeeded()
    assert names("corpus") == []


def test_new_job_brings_its_header(warpmill):
    Path("jobs").mkdir()
    warpmill("new", "jobs/mine.c", "--from", "sessions").succeeded()
    assert names("jobs") == ["access-log.h", "mine.c"]
    warpmill("compile", "jobs/mine.c").succeeded()


def test_new_overwrites_nothing(warpmill):
    write({"mine.c": "precious", "access-log.h": "edited"})
    warpmill("new", "mine.c").failed("mine.c", "choose another name")
    warpmill("new", "other.c", "--from=sessions").succeeded()
    assert {"mine.c": b"precious", "access-log.h": b"edited"}.items() < contents().items()


def test_doctor_without_a_gpu(warpmill):
    report = warpmill("doctor", env=NO_GPU).succeeded().decode()
    for row in "Compiler +ok", "Cache +ok", "GPU +missing +.+; .+", "NVRTC ", "CPU job +ok":
        assert re.search(f"^{row}", report, re.M)
    assert report.endswith("Jobs will run on the CPU.\n")


def test_doctor_without_a_compiler(warpmill):
    done = warpmill("doctor", env=NO_GPU | {"WARPMILL_CXX": "./absent"})
    assert done.status == 1
    assert re.search(rb"^Compiler +PROBLEM .*install g\+\+", done.output, re.M)


def test_auto_says_why_it_chose_the_cpu(warpmill):
    done = warpmill("run", "sort", "-", "-", feed=b"b\na\n", env=NO_GPU)
    assert done.succeeded() == b"a\nb\n"
    assert re.match("warpmill: running on the CPU: .+\nCounters", done.errors)


def test_cuda_without_a_gpu_does_not_fall_back(warpmill):
    done = warpmill.run("sort", "-", "out", feed=b"a\n", backend="cuda", env=NO_GPU)
    assert done.status == 1 and re.search("GPU|driver", done.errors)
    assert names() == []


@pytest.mark.nvrtc
@pytest.mark.parametrize(
    ("example", "architecture"),
    [
        *zip([*EXAMPLES, *FLOWS], cycle([75, 120])),
        *product(["sessions"], [75, 80, 86, 89, 90, 100, 120]),
        *product(PYTHON_EXAMPLES, [90]),
    ],
)
def test_example_compiles_for_the_gpu(warpmill, example, architecture):
    done = warpmill("compile", example, f"sm_{architecture}")
    if re.search("cannot load NVRTC|NVRTC .* cannot compile for", done.errors):
        pytest.skip(done.errors.strip())
    done.succeeded()


def test_compile_says_when_a_job_needs_the_cpu(warpmill):
    job = (JOBS / "regex" / "replace.c").read_text()
    write({"gpu.c": job.replace("NULL", '"a(?!b)"'), "cpu.c": job.replace("NULL", '"a(?!bc)"')})
    assert warpmill("compile", "gpu.c").errors == ""
    assert "cpu.c can run only on the CPU" in warpmill("compile", "cpu.c").errors


def test_a_driver_older_than_nvrtc(warpmill):
    write({"in": "a\n"})
    env = false_gpu_here() | {"DRIVER": 11080}
    phrases = "driver supports CUDA 11, but NVRTC is", "update the driver, or set WARPMILL_NVRTC"
    assert warpmill.run("sort", "in", "-", backend="auto", env=env).succeeded() == b"a\n"
    warpmill.run("sort", "in", "out", backend="cuda", env=env).failed(*phrases)
