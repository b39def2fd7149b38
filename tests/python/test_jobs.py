import gc
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy
import pytest
import warpmill
from library import ROOT

TOTALS = """#include <warpmill/job.h>
struct sale { int32_t shop; double price; };
WM_PAIRS(int32_t, double);
static void by_shop(wm_task *task, uint64_t row, sale each) {
    if (each.shop < 0)
        wm_fail(task, "row %d has no shop", row);
    wm_emit(task, each.shop, each.price * wm_param_double(task, "rate", 1) * FACTOR);
}
WM_INPUT(sales, by_shop);
WM_JOB(.combine = wm_sum);
"""
ONCE = {"constants": {"FACTOR": 1}}
SALE = numpy.dtype([("shop", "i4"), ("price", "f8")], align=True)
ENDLESS = {"params": {"rows": 10**13}}
COUNTING = """#include <warpmill/job.h>
WM_PAIRS(uint8_t, int64_t);
static void count(wm_task *task, uint64_t row) {
    if (!row)
        wm_log(task, "begun");
    wm_emit(task, (uint8_t)(row % 2), 1);
}
WM_JOB(.generate = count, .combine = wm_sum);
"""


@contextmanager
def start_python(script, *arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    command = [sys.executable, "-c", script, *arguments]
    with subprocess.Popen(command, env=environment, text=True, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def test_files_in_and_a_folder_out(mill, tmp_path):
    text = (ROOT / "README.md").read_bytes()
    result = mill.run("wordcount", [ROOT / "README.md", text], tmp_path / "out", reducers=2)
    parts = sorted((tmp_path / "out").glob("part-*"))
    lines = [line.split(b"\t") for part in parts for line in part.read_bytes().splitlines()]
    assert len(parts) == 2 and result.data is None
    assert {word: int(count) for word, count in lines} == Counter(text.split() * 2)
    assert 2 * len(text.splitlines()) in result.counters.values()
    assert list(result.times.values()) == sorted(result.times.values(), reverse=True) != []


@pytest.mark.parametrize(
    "form", [lambda a: a, lambda a: a[::-3], lambda a: a.astype(SALE.newbyteorder(">"))]
)
def test_arrays_in_and_out(mill, form):
    random = numpy.random.default_rng(1)
    sales = numpy.zeros(30_000, SALE)
    sales["shop"], sales["price"] = random.integers(0, 50, (2, len(sales)))
    sales = form(sales)
    result = mill.run(TOTALS, sales, pairs=True, params={"rate": 0.5}, constants={"FACTOR": 4})
    assert (result.data.to_numpy("f8") == 2 * numpy.bincount(sales["shop"], sales["price"])).all()


def test_a_result_is_the_next_input_or_side_data(mill):
    job = """#include <warpmill/job.h>
    WM_SIDE(counts, wm_bytes, int64_t);
    static void look_up(wm_task *task, wm_bytes word) {
        int64_t count = 0;
        wm_lookup(task, counts, word, &count);
        wm_printf(task, "%d\\n", count);
    }
    WM_JOB(.map = look_up);"""
    counts = mill.run("wordcount", b"b a b\n", pairs=True).data
    words = mill.run("sort", bytearray(b"c\nb\n")).data
    assert len(counts) == 2
    assert bytes(mill.run(job, words, sides={"counts": counts}).data) == b"2\n0\n"
    assert bytes(mill.run(job, b"", sides={"counts": counts}).data) == b""


def test_an_edited_file_is_read_again(mill, tmp_path):
    for step in 1, 3:
        (tmp_path / "job.c").write_text(COUNTING.replace("2), 1)", f"2), {step})"))
        result = mill.run(tmp_path / "job.c", params={"rows": 1})
        assert bytes(result.data) == b"0\t%d\n" % step


def test_an_edited_header_is_read_again(mill, tmp_path):
    (tmp_path / "job.c").write_text('#include "step.h"\n' + COUNTING.replace("2), 1)", "2), STEP)"))
    for step in 1, 3:
        (tmp_path / "step.h").write_text(f"#define STEP {step}\n")
        assert bytes(mill.run(tmp_path / "job.c", params={"rows": 1}).data) == b"0\t%d\n" % step


@pytest.mark.parametrize(
    ("job", "given", "options", "kind", "message"),
    [
        ("wordcount", "/no/such", {}, warpmill.InputError, "/no/such"),
        ("wordcount", "README.md\0.gz", {}, ValueError, "zero byte"),
        ("wordcount", b"", {"reducer": 2}, warpmill.Error, "reducer"),
        ("wordcount", b"", {"pairs": True, "output": "out"}, ValueError, "leave out the output"),
        ("wordcount", b"", {"constants": {"N": 2**64}}, OverflowError, "64 bits"),
        ("wordcount", numpy.array(["a"]), {}, TypeError, "text as bytes"),
        ("wordcount", [1, 2], {}, TypeError, "this int"),
        (TOTALS, numpy.ma.masked_equal([1, 2], 1), ONCE, TypeError, "mask"),
        (TOTALS, numpy.zeros(1, SALE), {}, warpmill.CompileError, r"\.c:7:.*FACTOR"),
        (TOTALS, numpy.zeros(3), ONCE, warpmill.Error, "1 fields"),
        (TOTALS, numpy.array([(1, 1), (-1, 1)], SALE), ONCE, warpmill.JobError, "row 1 has no"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_mistakes_are_exceptions(mill, job, given, options, kind, message):
    with pytest.raises(kind, match=message):
        mill.run(job, given, **options)
    assert bytes(mill.run("wordcount", b"a").data) == b"a\t1\n"


def test_things_go_in_any_order(mill):
    engine = warpmill.Engine(backend="cpu")
    kept = engine.run("wordcount", b"a").data
    with pytest.raises(warpmill.Error, match="another engine"):
        mill.run("sort", kept)
    del engine
    gc.collect()
    assert bytes(kept) == b"a\t1\n"
    with warpmill.Engine(backend="cpu") as engine:
        lost = engine.run("wordcount", b"a").data
    for use in lambda: bytes(lost), lambda: engine.run("wordcount", b"a"):
        with pytest.raises(warpmill.Error, match="closed"):
            use()


def test_threads_take_turns(mill):
    with ThreadPoolExecutor(6) as pool:
        counts = list(
            pool.map(lambda n: bytes(mill.run("wordcount", b"a " * n).data), range(1, 99))
        )
    assert counts == [b"a\t%d\n" % n for n in range(1, 99)]


def test_python_runs_during_a_job_and_can_end_it(mill, tmp_path, capsys):
    def stop_once_mapping(phase, done, total):
        if phase == "mapping" and done:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        mill.run(COUNTING, None, tmp_path / "out", progress=stop_once_mapping, **ENDLESS)
    assert os.listdir(tmp_path) == []
    assert capsys.readouterr().err == "begun\n"


def test_ctrl_c_stops_a_run_whose_progress_shows(tmp_path):
    script = """import sys, warpmill
try:
    warpmill.run(sys.argv[1], None, "out", params={"rows": 10**13})
except KeyboardInterrupt:
    print(bytes(warpmill.run("wordcount", b"a a").data))"""
    screen, terminal = os.openpty()
    with start_python(
        script, COUNTING, cwd=tmp_path, stdout=subprocess.PIPE, stderr=terminal
    ) as child:
        os.close(terminal)
        shown = b""
        while not re.search(rb"\rmapping +\[ +\] +0%", shown):
            shown += os.read(screen, 4096)
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[0] == "b'a\\t2\\n'\n"
    os.close(screen)
    assert os.listdir(tmp_path) == []


def test_a_forked_process_gets_its_own_engine():
    script = """import os, sys, warpmill
assert "numpy" not in sys.modules
data = warpmill.run("sort", b"b\\na\\n").data
if os.fork():
    os.wait()
    print(bytes(data))
else:
    try:
        bytes(data)
    except warpmill.Error:
        print(bytes(warpmill.run("sort", b"d\\nc\\n").data))"""
    with start_python(script, stdout=subprocess.PIPE) as child:
        assert child.communicate(timeout=60)[0] == "b'c\\nd\\n'\nb'a\\nb\\n'\n"


def test_code_is_not_left_where_others_can_change_it(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = tmp_path / f"warpmill-sources-{os.geteuid()}"
    folder.mkdir()
    folder.chmod(0o777)
    with pytest.raises(warpmill.Error, match="private folder"):
        warpmill.Engine().run(COUNTING)


@pytest.mark.parametrize("stage", ["map", "reduce"])
def test_the_users_function_is_the_limit_on_any_device(mill, stage):
    job = ROOT / "tests/jobs/limits/busy.c"
    mill.run(job, b"a\n")
    assert next(iter(mill.run(job, b"a\n", params={stage: 20_000_000}).times)) == f"your {stage}"


@pytest.mark.upsets_sanitizer("its kernels must be quick")
def test_the_link_is_the_limit(mill, backend):
    if backend == "cpu":
        pytest.skip("the CPU has no link")
    job = """#include <warpmill/job.h>
static void ignore(wm_task *task, wm_bytes line) {}
WM_JOB(.map = ignore);"""
    mill.run(job, b"a\n")
    assert next(iter(mill.run(job, (b"x" * 999 + b"\n") * 1_000_000).times)) == "the link"


TOTAL = """#include <warpmill/job.h>
WM_PAIRS(int32_t, TYPE);
static void add(wm_task *task, uint64_t row, TYPE value) { wm_emit(task, 0, value); }
WM_INPUT(numbers, add);
WM_JOB(.combine = wm_sum);
"""


@pytest.mark.parametrize("declared", ["double", "int64_t", "int16_t", "uint32_t", "float"])
@pytest.mark.parametrize("given", ["i8", "f8", "u1", ">i4"])
def test_numbers_are_converted_where_nothing_is_lost(mill, declared, given):
    data = mill.run(TOTAL.replace("TYPE", declared), numpy.array([1, 2, 3], given), pairs=True).data
    assert data.to_numpy(given).tolist() == [6] == data.to_numpy("f4").tolist()


@pytest.mark.parametrize(
    "declared, value",
    [("int64_t", 0.5), ("double", 2**53 + 1), ("uint64_t", -1), ("int8_t", 128), ("float", 0.1)],
)
def test_a_number_that_would_change_is_refused(mill, declared, value):
    with pytest.raises(warpmill.Error, match=r"row 1 has .* would change"):
        mill.run(TOTAL.replace("TYPE", declared), numpy.array([0, value]))


def test_a_result_that_would_change_is_refused(mill):
    data = mill.run(TOTAL.replace("TYPE", "double"), numpy.array([0.25, 0.25]), pairs=True).data
    with pytest.raises(warpmill.Error, match="would change as int64"):
        data.to_numpy("i8")


def test_fields_are_converted_one_by_one(mill):
    packed = numpy.array([(0, 2), (1, 3), (1, 4)], [("shop", "u1"), ("price", "i8")])
    assert mill.run(TOTALS, packed, pairs=True, **ONCE).data.to_numpy("f8").tolist() == [2, 7]


def test_run_takes_the_options_of_the_command(capsys):
    options = {"backend": "cpu", "memory": "64M", "threads": 2, "params": {"unread": 1}}
    assert warpmill.run("sort", b"a", quiet=True, **options).device == "the CPU"
    assert capsys.readouterr().err == ""
    warpmill.run("sort", b"a", **options)
    assert "unread" in capsys.readouterr().err
    with pytest.raises(warpmill.Error, match="memory"):
        warpmill.run("sort", b"a", memory="1K")


def test_an_engine_keeps_its_own_options(mill):
    with pytest.raises(TypeError, match="give it to Engine"):
        mill.run("sort", b"a", backend="cpu")


def test_a_list_of_jobs_is_a_chain(mill):
    shout = """#include <warpmill/job.h>
static void shout(wm_task *task, wm_bytes line) { wm_printf(task, "%s!\\n", line); }
WM_JOB(.map = shout);
"""
    assert bytes(mill.run([shout, "wordcount", shout], b"a b\nb").data) == b"a\t1!\nb!\t2!\n"
    with pytest.raises(ValueError, match="one job or more"):
        mill.run([], b"a")
