"""What a flow does without a job of its own: pass pairs on, take the top, and name its outputs."""

import csv
import gzip
import random
import string
from collections import Counter
from pathlib import Path

import pytest

from .support import contents, joined, names, write
from .test_faults import text
from .test_flows import write_flow
from .test_ranks import devices

JOB = "#include <warpmill/job.h>\n"
COUNT = 'wm_step(flow, "wordcount", "input", "counts");'
WAYS = pytest.mark.parametrize("way", [[], [devices(3)], ["--checkpoint=saved"]], ids=str)


def lines(pairs):
    return "".join(f"{key}\t{value}\n" for key, value in pairs).encode()


@pytest.fixture
def counts(warpmill):
    write({"in": text(1500)})
    return sorted(Counter(text(1500).split()).items())


def test_a_job_with_no_map_passes_pairs_on(warpmill, backend, counts):
    write({"flow/add.c": JOB + "WM_PAIRS(wm_bytes, int64_t);\nWM_JOB(.combine = wm_sum);\n"})
    write_flow(COUNT + 'wm_step(flow, "add.c", "counts", "counts", "output");')
    twice = lines((word, 2 * count) for word, count in counts)
    assert warpmill.run("flow", "in", "-", backend=backend).succeeded() == twice
    write({"pairs": lines(counts)})
    assert warpmill.run("flow/add.c", "pairs", "pairs", "-", backend=backend).succeeded() == twice
    warpmill.run("flow/add.c", "in", "-", backend=backend).failed("(line 1)")


@WAYS
@pytest.mark.parametrize("count", [0, 25, 10**9])
def test_the_top_of_a_dataset(warpmill, backend, counts, way, count):
    top = f'wm_flow_top(flow, "counts", {count}, "top"); wm_flow_output(flow, "top");'
    write_flow(COUNT + top)
    warpmill.run("flow", "in", "out", "--split-size=2k", *way, backend=backend).succeeded()
    assert joined("out") == lines(sorted(counts, key=lambda pair: -pair[1])[:count])


@pytest.mark.parametrize(
    ("value", "make"),
    [
        ("double", lambda chance: chance.choice([-0.5, 2.25, 1e100, chance.randrange(9) + 0.5])),
        ("wm_bytes", lambda chance: "ab"[: chance.randrange(3)] + chance.choice("az")),
    ],
)
def test_the_top_keeps_repeated_pairs_and_the_columns_names(warpmill, value, make):
    chance = random.Random(1)
    pairs = [(chance.randrange(-5, 5), make(chance)) for _ in range(200)]
    write({"flow/read.c": JOB + f'WM_PAIRS(int, {value});\nWM_JOB(.columns = "a,b");\n'})
    write({"in": lines(pairs)})
    steps = 'wm_step(flow, "read.c", "input", "all"); wm_flow_top(flow, "all", 90, "all");'
    write_flow(steps + 'wm_flow_output(flow, "all");')
    top = sorted(sorted(pairs), key=lambda pair: pair[1], reverse=True)[:90]
    printed = warpmill.run("flow", "in", "-", "--format=csv").succeeded()
    head, *rows = csv.reader(printed.decode().splitlines())
    assert head == ["a", "b"] and [(int(a), type(top[0][1])(b)) for a, b in rows] == top


NAMED = (
    COUNT + 'wm_flow_output_to(flow, "counts", "all words"); wm_flow_top(flow, "counts", 3, "top");'
    'wm_flow_output(flow, "top"); wm_step(flow, "sort", "input", "output/sorted");'
)


@WAYS
@pytest.mark.parametrize("flags", [[], ["--compress=gzip"]], ids=str)
def test_several_named_outputs(warpmill, backend, counts, way, flags):
    write_flow(NAMED)
    for more in [], ["--overwrite"]:
        job = "flow", "in", "out", "--split-size=2k", *way, *flags, *more
        warpmill.run(*job, backend=backend).succeeded()
    plain = gzip.decompress if flags else bytes
    assert plain(joined("out/all words")) == lines(counts)
    assert plain(joined("out")) == lines(sorted(counts, key=lambda pair: -pair[1])[:3])
    assert plain(joined("out/sorted")).decode() == "".join(sorted(text(1500).splitlines(True)))
    assert [name for name in contents("out") if "_SUCCESS" in name] == ["_SUCCESS"]


@pytest.mark.parametrize("way", [[], [devices(2)]], ids=str)
def test_named_outputs_of_parquet_in_a_flow_in_a_flow(warpmill, counts, way):
    parquet = pytest.importorskip("pyarrow.parquet")
    write_flow(COUNT + 'wm_flow_output_to(flow, "counts", "a"); wm_flow_output(flow, "counts");')
    Path("flow").rename("inner")
    write_flow('wm_step(flow, "../inner", "input", "output/b");')
    warpmill.run("flow", "in", "out", "--format=parquet", "--columns=w,n", *way).succeeded()
    for folder in "out/b", "out/b/a":
        tables = [parquet.read_table(part) for part in sorted(Path(folder).glob("part-*"))]
        assert [(row["w"], row["n"]) for table in tables for row in table.to_pylist()] == counts


@pytest.mark.parametrize("name", ["", "..", "../x", "a/b", "_SUCCESS", "part-0", "a\\n", "x" * 201])
def test_a_name_that_could_leave_the_output(warpmill, counts, name):
    write_flow(COUNT + f'wm_flow_output_to(flow, "counts", "{name}");')
    warpmill.run("flow", "in", "out").failed("cannot name an output")
    assert names() == ["flow", "in"]


def test_named_outputs_need_a_folder_and_names_of_their_own(warpmill, counts):
    once = 'wm_flow_output_to(flow, "counts", "x");'
    write_flow(COUNT + once)
    warpmill.run("flow", "in", "-").failed("must be a folder", status=2)
    write_flow(COUNT + once + once)
    warpmill.run("flow", "in", "out").failed("writes its output/x twice")
    write({"flow/own.c": JOB + OWN_FOLDER})
    write_flow(COUNT + once + 'wm_step(flow, "own.c", "input", "output");')
    warpmill.run("flow", "in", "out").failed('the result "output/NAME" too')
    assert names() == ["flow", "in"]


OWN_FOLDER = """static void copy(wm_task *task, wm_bytes line) {
    wm_output_to(task, "x");
    wm_printf(task, "%s\\n", line);
}
WM_JOB(.map = copy, .named_outputs = true);
"""
PUT = """struct { int64_t node; float x[2]; } all[] = {{7, {0.5f, 2}}, {-1, {3, 4}}};
wm_flow_put_values(flow, "all", all, sizeof *all, 2);
"""


@WAYS
def test_values_that_main_has_put_are_printed(warpmill, backend, way):
    typed = 'wm_flow_set_type(flow, "all", "struct { int64_t node; float x[2]; }");'
    write_flow(PUT + typed + 'wm_flow_output(flow, "all");')
    warpmill.run("flow", "out", *way, backend=backend).succeeded()
    assert joined("out") == b"0\t7\t0.5\t2.0\n1\t-1\t3.0\t4.0\n"


@pytest.mark.parametrize(
    ("call", "phrase"),
    [
        ("", "give them one with wm_flow_set_type"),
        ('wm_flow_set_type(flow, "all", "double");', "any value of 16 bytes"),
        ('wm_flow_set_type(flow, "all", "mine");', "mine"),
        ('wm_flow_top(flow, "all", 1, "output");', "print that with wm_flow_output"),
    ],
)
def test_values_with_no_type_or_the_wrong_one(warpmill, call, phrase):
    write_flow(PUT + call + 'wm_flow_output(flow, "all");')
    done = warpmill.run("flow", "out")
    assert done.status and phrase in done.errors and names() == ["flow"], done.errors


def test_compile_takes_a_flows_constants(warpmill):
    write({"flow/rows.c": JOB + "typedef struct { int x[N], y[M]; } row;\nWM_PAIRS(int, row);\n"})
    write({"flow/rows.c": Path("flow/rows.c").read_text() + "WM_JOB();\n"})
    write_flow("")
    warpmill("compile", "flow").failed("rows.c:2")
    warpmill("compile", "flow", "-D", "N=3", "cpu", "-DM=2").succeeded()
    for letters in string.ascii_uppercase[:13], string.ascii_uppercase[13:]:
        warpmill("compile", "sort", *(f"-D{letter}=1" for letter in letters)).succeeded()
    for wrong in ["-D"], ["-DN"], ["-DN=x"], ["-DN=1e99"], ["-D1 N=1"]:
        warpmill("compile", "flow", *wrong).failed(status=2)
