"""A flow gives on several ranks what it gives on one, or says why it cannot."""

import pytest

from .support import names, write
from .test_ranks import NO_LEAK_CHECK, mpirun, together  # noqa: F401

ADD = """#include <warpmill/job.h>
WM_PAIRS(int64_t, int64_t);
static void add(wm_task *task, int64_t key, int64_t value) {
    wm_count(task, "Added", 1);
    wm_emit(task, key, value + wm_param_int(task, "amount", 1));
}
WM_INPUT(x, add);
WM_JOB(.combine = wm_sum);
"""
FILL = """#include <warpmill/kernel.h>
WM_KERNEL(fill, "global i => write a[i]", int i, wm_vector(int32_t) a, int value) { a[i] = value; }
"""
MAIN = """#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <warpmill/array.h>
static int rounds;
void wm_main(wm_flow *flow) {
    wm_step(flow, "add.c", "input", "x");
    %s
    wm_flow_output(flow, "x");
}
"""


def write_flow(body):
    write({"f/add.c": ADD, "f/fill.c": FILL, "f/main.c": MAIN % body, "pairs": "1\t1\n"})


def test_statics_rand_and_printing(warpmill, together):  # noqa: F811
    write_flow(
        """while (rounds++ < 5)
            for (int n = rand() % 3; n; n--)
                wm_step(flow, "add.c", "x", "x");
        printf("rounds %d\\n", rounds);"""
    )
    alone = sorted(warpmill.run("f", "pairs", "-").succeeded().splitlines())
    assert len(alone) == 2 and alone[1] == b"rounds 6"
    assert sorted(together(3, "run", "f", "pairs", "-").succeeded().splitlines()) == alone


DIFFERENCES = {
    "step": 'wm_step(flow, is_first ? "add.c" : "./add.c", "x", "x");',
    "count": 'if (is_first) wm_step(flow, "add.c", "x", "x");',
    "argument": """wm_queue *queue = wm_flow_queue(flow);
        wm_array *a = wm_array_create(queue, WM_INT32, WM_SHAPE(9), NULL);
        wm_launch(wm_kernel_create(queue, "fill.c", "fill"), WM_SHAPE(9), a, getpid());""",
}


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
@pytest.mark.parametrize("difference", DIFFERENCES)
def test_ranks_that_differ(warpmill, mpi, difference):
    write_flow('int is_first = symlink(".", "first") == 0;\n' + DIFFERENCES[difference])
    done = warpmill.run("f", "pairs", "out", launcher=mpirun(mpi, 2), env=NO_LEAK_CHECK)
    done.failed("the ranks of f differ")
    assert "out" not in names()


def test_a_misspelt_counter(warpmill):
    write_flow('wm_flow_counter(flow, "Aded"), wm_flow_counter(flow, "Added");')
    done = warpmill.run("f", "pairs", "-", quiet=False)
    done.succeeded()
    assert done.errors.count("no step has") == 1
    assert "Aded; the nearest name is Added" in done.errors


@pytest.mark.parametrize(
    "name, notice",
    [
        ("amuont", "nothing read -D amuont; the nearest name is amount"),
        ("mapreduce.job.reducs", "the nearest name is mapreduce.job.reduces"),
        ("amount", None),
        ("mapreduce.job.reduces", None),
        ("mapreduce.map.memory.mb", None),
    ],
)
@pytest.mark.parametrize("job", ["f", "f/add.c"])
def test_a_misspelt_parameter(warpmill, backend, job, name, notice):
    write_flow("")
    done = warpmill.run(job, "pairs", "-", f"-D{name}=1", quiet=False, backend=backend)
    done.succeeded()
    assert done.errors.count("nothing read") == bool(notice) and (notice or "") in done.errors


@pytest.mark.parametrize("chain", ["sort,sort", "sort,sort,sort"])
@pytest.mark.parametrize(
    "delimiter, records",
    [
        ("\\n", [b"a\rb", b"c\r", b"\r", b"\xff\xfe", b"\xef\xbb\xbfd", b"\xff"]),
        (";", [b"a\nb", b"c\r\nd", b"\n", b"\xffn"]),
    ],
)
def test_a_chain_passes_records_on_as_they_are(warpmill, backend, chain, delimiter, records):
    end = delimiter.encode().replace(b"\\n", b"\n")
    write({"in": b"".join(record + end for record in records)})
    done = warpmill.run(chain, "in", "-", "--delimiter", delimiter, backend=backend)
    assert done.succeeded() == b"".join(record + b"\n" for record in sorted(records))
