"""Programs that were written against a release. Add to jobs/frozen, but change nothing."""

import os
import re
import shutil
import sys

import pytest
from library import BUILD, JOBS, ROOT

from .support import joined, output_of, parts, write

FROZEN = JOBS / "frozen"
SALES = """City;Cents;Day
NO-Oslo;150;2026-01-30
 bergen ;25;2026-01-31
Oslo;5;30 January 2026
Lima;-1;2026-01-01
Oslo;NA;2026-01-01
Oslo;7;someday
"""
TOTALS = """elsewhere\t2026-01-01 -0.02 1/1
north\t2026-01-31 0.50 1/2
north\t2026-01-30 3.10 2/2
"""
PRINTED = TOTALS + "1\n30 50 80\n"


@pytest.fixture(autouse=True)
def files(warpmill):
    shutil.copytree(FROZEN, ".", dirs_exist_ok=True)
    write({"sales.csv": SALES, "regions.tsv": "oslo\tnorth\nbergen\tnorth\n"})


def test_the_job(warpmill, backend):
    flags = "--side", "regions=regions.tsv", "-D", "times=2", "--skip-bad", "1", "--reducers", "1"
    warpmill.run("job.c", "sales.csv", "out", *flags, backend=backend).succeeded()
    assert parts() == [TOTALS.encode()]


def test_the_flow(warpmill, backend):
    done = warpmill.run("flow", "regions.tsv", "-", "-Dlines=1", backend=backend)
    assert done.succeeded() == b"north\t1\noslo\t1\n"


def test_the_job_on_text(warpmill, backend):
    write({"in.jsonl": '{"text": "Stra\\u00dfe STRASSE 123"}\n{"text": "\\ufb01n"}\n'})
    done = warpmill.run("text.c", "in.jsonl", "-", backend=backend)
    assert done.succeeded().decode() == "0 strasse·1x· 2\n1 fin· 1\n"


def test_the_job_in_python(warpmill, backend):
    done = warpmill.run("job.py", "sales.csv", "-", "-Dtimes=2", backend=backend, quiet=False)
    assert done.succeeded() == b"bergen\t0.50\nno-oslo\t3.00\noslo\t0.24\n"
    assert "No amount=2" in done.errors


def test_the_flow_with_three_outputs_under_the_policy(warpmill, backend):
    flags = "--devices", "0,0,0", "--policy", "policies/all.c"
    warpmill.run("top", "regions.tsv", "out", *flags, backend=backend).succeeded()
    assert [joined(f"out/{name}") for name in ("", "all", "halves")] == [
        b"north\t2\n",
        b"bergen\t1\nnorth\t2\noslo\t1\n",
        b"0\t0.5\n1\t1.5\n",
    ]


@pytest.mark.skipif("WARPMILL_EXACT_ALLOCATIONS" in os.environ, reason="the library is sanitized")
class TestPrograms:
    def test_in_c(self, backend):
        link = f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lwarpmill"
        output_of("cc", "-std=c11", "-Wall", "-Werror", f"-I{ROOT}/include", "main.c", *link)
        assert output_of("./a.out", backend) == PRINTED

    def test_in_python(self, backend):
        paths = {"PYTHONPATH": f"{ROOT}/python", "WARPMILL_LIBRARY": f"{BUILD}/libwarpmill.so"}
        assert output_of(sys.executable, "script.py", backend, env=os.environ | paths) == PRINTED


def test_no_name_or_flag_is_gone(warpmill):
    headers = "".join(path.read_text() for path in (ROOT / "include/warpmill").glob("*.h"))
    offered = re.findall(r"[-\w]+", headers + warpmill("--help").succeeded().decode())
    assert set((FROZEN / "names.txt").read_text().split()) <= set(offered)
