"""Flows, chains and side data from the command line, and the installed library."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from library import BUILD, JOBS, ROOT

from .support import joined, names, output_of, wait_until, write

TRANSLATE = JOBS / "data" / "translate.c"
RARE_WORDS = JOBS / "data" / "rare-words"


def write_flow(body):
    head = "#include <warpmill/flow.h>\nvoid wm_main(wm_flow *flow) {\n"
    write({"flow/main.c": head + body + "\n}\n"})


@pytest.mark.parametrize(
    ("body", "phrase"),
    [
        ("", "ended without an output"),
        ("oops();", "flow/main.c:3:1: error"),
        ('wm_step(flow, "sort");', "a step needs a job and a result"),
        ('wm_step(flow, "absent.c", "input", "output");', "flow/absent.c is neither"),
        ('wm_step(flow, "sort", "typo", "output");', "no dataset called typo"),
        ('wm_step(flow, "sort", "input2", "output");', "needs at least 2 inputs"),
        ('wm_step(flow, "sort", "input", "input");', "cannot call a dataset input"),
        ('wm_step(flow, "../flow", "input", "output");', "does one run itself"),
        ('for (int i = 0; i < 2; i++) wm_step(flow, "sort", "input", "output");', "output twice"),
        ('wm_step(flow, "sort", "input", "output"); wm_flow_fail(flow, "%d", 7);', "failed: 7"),
    ],
)
def test_a_mistake_in_a_flow_leaves_no_output(warpmill, body, phrase):
    write_flow(body)
    done = warpmill.run("flow", "-", "out", feed=b"a\n")
    assert done.status in (1, 2) and phrase in done.errors
    assert names() == ["flow"]


def test_a_chain_is_compiled_before_it_reads(warpmill):
    write({"bad.c": "#include <warpmill/job.h>\nint x = ;\nWM_JOB();\n", "in": "not a station\n"})
    warpmill.run("stations,bad.c", "in", "out").failed("bad.c:2")
    warpmill.run("sort,absent", "in", "out").failed("the job absent is neither", status=2)


def test_a_map_of_pairs_in_the_wrong_place_gets_the_remedy(warpmill):
    text = (JOBS / "data" / "by-count.c").read_text().replace("WM_INPUT(counts, tally);", "")
    write({"job.c": text.replace("WM_JOB(", "WM_JOB(.map = tally, ")})
    warpmill("compile", "job.c").failed("job.c:", "WM_INPUT(name, map)")


def test_limit_spares_a_flows_own_datasets(warpmill):
    write_flow(
        'wm_flow_define(flow, "rows", "3"); wm_step(flow, "rows.c", "made");'
        'wm_step(flow, "sort", "made", "input", ' + '"made", ' * 69 + '"output");'
    )
    job = 'static void f(wm_task *t, uint64_t row) { wm_printf(t, "%d\\n", row); }'
    write({"flow/rows.c": f"#include <warpmill/job.h>\n{job}\nWM_JOB(.generate = f);\n"})
    done = warpmill.run(
        "flow", "-", "-", "--limit=1", "--side=typo=flow", feed=b"a\nb\n", quiet=False
    )
    assert done.succeeded() == b"0\n" * 70 + b"1\n" * 70 + b"2\n" * 70 + b"a\n"
    assert "no step of flow used the side data typo" in done.errors


def test_a_flow_reads_a_pipe_twice(warpmill, backend):
    done = warpmill.run(RARE_WORDS, "-", "-", "-Dmost=1", feed=b"b\na\nc\nb\n", backend=backend)
    assert done.succeeded() == b"a\nc\n"


def test_a_flow_refuses_its_output_before_it_starts(warpmill):
    write_flow("for (;;) {}")
    write({"out/other": "", "in": ""})
    warpmill.run("flow", "in", "out").failed("out")


def test_a_signal_ends_a_flow_and_removes_its_output(warpmill):
    write({"in": "1 2\n"})
    job = warpmill.start("pagerank", "in", "out", "-Drounds=2000000000")
    wait_until(lambda: len(names()) > 1)
    job.send_signal(signal.SIGINT)
    assert (job.finish().status, names()) == (-signal.SIGINT, ["in"])


def test_an_earlier_output_as_side_data(warpmill):
    write({"in": "a\nb\n", "text": "a a a\n", "numbers": "1 0.5\n"})
    warpmill.run("wordcount", "text", "counts").succeeded()
    args = TRANSLATE, "in", "--side", "names=counts", "--side=numbers=-"
    assert warpmill.run(*args, "-", feed=b"1 0.5\n").succeeded() == b"3\t0.5\nunknown\t-1.0\n"
    warpmill.run(*args, "counts", "--overwrite").failed("counts")
    assert joined("counts") == b"a\t3\n"
    warpmill.run(TRANSLATE, "in", "-", "--side", "counts").failed("NAME=PATH", status=2)


def test_a_checkpoint_depends_on_side_data(warpmill):
    write({"in": "a\n", "names": "a\tb\n", "empty": ""})
    args = (
        TRANSLATE,
        "in",
        "out",
        "--side=names=names",
        "--side=numbers=empty",
        "--checkpoint=saved",
    )
    warpmill.run(*args).succeeded()
    assert "already this job's output" in warpmill.run(*args, quiet=False).errors
    write({"names": "a\tanother\n"})
    warpmill.run(*args, "--overwrite").succeeded()
    assert joined("out") == b"another\t-1.0\n"


def test_a_graph_larger_than_every_budget(warpmill, backend):
    nodes = 600_000
    write({"in": "".join(f"{n} {n % 1000}\n" for n in range(nodes))})
    budgets = "--memory=32M", "--gpu-memory=32M"
    done = warpmill.run("components", "in", "out", *budgets, backend=backend, quiet=False)
    done.succeeded()
    assert joined("out") == b"".join(b"%d\t%d\n" % (n, n % 1000) for n in range(nodes))
    assert not re.search("Dataset bytes copied=0\n", done.errors)
    assert ("side data does not fit" in done.errors) == (backend == "cuda")


# ---- The installed library ----


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if not (BUILD / "cmake_install.cmake").exists() or "WARPMILL_EXACT_ALLOCATIONS" in os.environ:
        pytest.skip("this build cannot be installed for plain programs")
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


@pytest.mark.parametrize("tool", ["pkg-config", "cmake"])
def test_the_manuals_program(warpmill, prefix, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is missing")
    manual = (ROOT / "docs" / "library.md").read_text()
    blocks = dict(re.findall(r"```\w+\n(?://|#) (\S+)\n(.*?)```", manual, re.S))
    write(blocks)
    if tool == "cmake":
        output_of("cmake", "-S", ".", "-B", ".", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
        output_of("cmake", "--build", ".")
    else:
        (found,) = prefix.rglob("warpmill.pc")
        env = os.environ | {"PKG_CONFIG_PATH": str(found.parent)}
        flags = output_of(tool, "--cflags", "--libs", "warpmill", env=env)
        strict = "-std=c11", "-Wall", "-Wextra", "-Werror", f"-Wl,-rpath,{found.parent.parent}"
        output_of("cc", "roots.c", "-o", "roots", *strict, *flags.split())
    assert output_of(Path("roots").resolve()) == "1.41421 3 1000\n"


def test_the_installed_command_and_exports(prefix):
    assert output_of(prefix / "bin" / "warpmill", "run", "sort", os.devnull, "-", "--quiet") == ""
    (library,) = prefix.rglob("libwarpmill.so")
    exported = {
        line.split()[-1] for line in output_of("nm", "-D", "--defined-only", library).splitlines()
    }
    headers = "".join(
        (prefix / "include" / "warpmill" / name).read_text()
        for name in ("warpmill.h", "flow.h", "array.h")
    )
    declared = set(re.findall(r"^\w[\w *]*\b(wm_\w+)\(", headers, re.M))
    for_command = {"wm__hadoop_fs", "wm__job_translation", "wm__parse_size"}
    assert exported == declared - {"wm_main"} | for_command
