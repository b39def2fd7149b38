"""Jobs in Python through the command: its options, and all that can go wrong."""

import csv
import gzip
import json
import os
import signal
import sys
from pathlib import Path

import pytest
from library import JOBS

from .support import joined, names, wait_until, write

WORDS = "def mapper(line):\n    for word in line.split():\n        yield word, 1\n"
SUM = "def reducer(word, ones):\n    yield word, sum(ones)\n"
# No compiled code makes this call.
IN_CPYTHON = "    hash(0)\n"
# It has NumPy.
THIS_PYTHON = {"WARPMILL_PYTHON": sys.executable}


def counters_of(outcome):
    return {each["name"]: each["value"] for each in json.loads(outcome.succeeded())["counters"]}


def test_a_new_job_runs_and_can_be_shown(warpmill):
    warpmill("new", "mine.py").succeeded()
    assert (
        warpmill.run("mine.py", "-", "-", feed="Ça ça".encode()).succeeded() == "ça\t2\n".encode()
    )
    assert b"py_emit" in warpmill("compile", "mine.py", "--show-c").succeeded()
    assert b"words  " in warpmill("examples").succeeded()
    warpmill("new", "other.py", "--from", "sort").failed("another language", status=2)
    warpmill("compile", "sort", "--show-c").failed("for a job in Python", status=2)


@pytest.mark.parametrize("first", ["", IN_CPYTHON], ids=["compiled", "in CPython"])
class TestEitherWay:
    def test_keys_sort_as_in_python_and_values_keep_their_order(self, job, first, backend):
        numbers = [
            2**53 + 1,
            2.0**53,
            -1,
            1.0,
            1,
            True,
            -0.0,
            0,
            -2.5,
            2**62 + 3,
            -(2**60) - 1,
            1e300,
        ]
        keys = [(n, text) for n in numbers for text in ("", "a\0", "a", "é")] + [
            (0,),
            (0, "a", None),
        ]
        source = f"""import json
def mapper(line):
{first}    at, key = json.loads(line)
    yield tuple(key), at
def reducer(key, values):
{first}    yield repr(key), values
"""
        groups = {}
        for at, key in enumerate(keys):
            groups.setdefault(key, []).append(at)
        found = job(
            source, "\n".join(map(json.dumps, enumerate(keys))), backend=backend
        ).succeeded()
        assert found.decode().splitlines() == [f"{key!r}\t{groups[key]}" for key in sorted(groups)]

    def test_a_sum_takes_any_values(self, job, first, backend):
        source = f"""import json
def mapper(line):
{first}    yield json.loads(line)
def combiner(a, b):
    return a + b
"""
        pairs = [
            [1, 2],
            [1.0, 3],
            [2, "x"],
            [2, "y"],
            [2, "z"],
            [3, 2**62],
            [3, 2**62],
            [3, 5],
            [4, [1]],
            [4, [2]],
            [5.5, 0.25],
            [6, 10**30],
        ]
        found = job(source, "\n".join(map(json.dumps, pairs)), backend=backend).succeeded()
        assert found == b"1\t5\n2\txyz\n3\t%d\n4\t[1, 2]\n5.5\t0.25\n6\t%d\n" % (2**63 + 5, 10**30)

    def test_parameters_counters_side_data_and_file_names(self, job, first, backend):
        source = f"""import warpmill
NAMES = warpmill.side("names")
def mapper(line):
{first}    warpmill.count("Seen " + line[0], warpmill.param("each", 1))
    yield NAMES.get(line, warpmill.param("other")), warpmill.file_name()
"""
        write({"names.gz": gzip.compress("\ufeffb\tbé\r\n\nb\tlater\nc\n".encode())})
        flags = "--side", "names=names.gz", "-Dother=?", "-Deach=2", "--separator=|", "--json"
        counters = counters_of(job(source, "b a\nb\n", *flags, output="out", backend=backend))
        assert joined("out") == "?|in\nbé|in\n".encode()
        assert (counters["Seen b"], counters.get("Records run in Python", 0)) == (
            4,
            2 * bool(first),
        )
        job(source, "b\n", *flags[:2]).failed("add -D other=VALUE", status=2)
        job(source, "b\n", *flags[:3], "-Deach=x").failed(
            "-D each must be a whole number", status=2
        )
        job(source, "b\n").failed("add --side names=PATH", status=2)
        job(source, "b\n", *flags[:3], "--side", "more=in").failed(
            "no side data called more", status=2
        )

    def test_rows_keep_their_format(self, job, first, backend):
        source = f"""table = True
def mapper(row):
{first}    if row["n"] in ("2", 2):
        row["text"] += "!"
    if row["n"] not in ("3", 3):
        yield row
"""
        rows = '{"n": 1.50, "text": "\\u00e9"}\n{"n": 2, "text": "é"}\n{"n": 3}\n'
        assert (
            job(source, rows, backend=backend).succeeded().decode()
            == '{"n": 1.50, "text": "\\u00e9"}\n{"n":2,"text":"é!"}\n'
        )
        found = (
            job(source, '\ufeffn;text\r\n1;"a\nb"\r\n2;é\r\n3;c\r\n', backend=backend)
            .succeeded()
            .decode()
        )
        assert list(csv.reader(found.splitlines(True))) == [
            ["n", "text"],
            ["1", "a\nb"],
            ["2", "é!"],
        ]

    def test_parquet_has_types(self, warpmill, first, backend):
        pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
        rows = [
            {"n": 1, "x": 0.5, "tags": ["a"], "at": {"y": None}},
            {"n": None, "x": 2.0, "tags": [], "at": {"y": True}},
        ]
        pq.write_table(pa.Table.from_pylist(rows), "in.parquet")
        write({"show.py": f"table = True\ndef mapper(row):\n{first}    yield repr(row)\n"})
        write({"keep.py": f"table = True\ndef mapper(row):\n{first}    yield row\n"})
        shown = warpmill.run("show.py", "in.parquet", "-", backend=backend).succeeded()
        assert shown.decode().splitlines() == [*map(repr, rows)]
        warpmill.run("keep.py", "in.parquet", "out", backend=backend).succeeded()
        assert pq.read_table("out").to_pylist() == rows

    def test_an_exception_has_its_traceback_and_record(self, job, first, backend):
        source = (
            "def number(text):\n    return int(text)\n"
            f"def mapper(line):\n{first}    yield 'n', number(line)\n" + SUM
        )
        phrases = (
            "in, byte 4 (line 3)",
            'job.py", line 2, in number',
            "ValueError: invalid literal",
            "'x'",
        )
        outcome = job(source, "1\n2\nx\n4\ny\n", backend=backend)
        outcome.failed(*phrases)
        assert "worker.py" not in outcome.errors
        job(source, "1\n2\nx\n4\ny\n", "--skip-bad=2", output="out", backend=backend).succeeded()
        assert joined("out") == b"n\t7\n"
        job(WORDS + f"def reducer(word, ones):\n{first}    yield 1 // 0\n", backend=backend).failed(
            "in reduce", "ZeroDivisionError", "the key is 'a'"
        )

    def test_calls_whose_results_fit_no_log(self, job, first, backend):
        source = f"""def mapper(line):
    for at in range(int(line)):
        yield at % 2, at
{first}def reducer(key, values):
    for value in values:
        yield key, value
{first}"""
        flags = "-Dwarpmill.test.room=4k", "-Dwarpmill.test.range=4k", "-Dwarpmill.test.long=4"
        counts = 3, 5000, 1, "0000000000000000002"
        pairs = sorted(
            ((at % 2, at) for n in counts for at in range(int(n))), key=lambda pair: pair[0]
        )
        found = job(source, "\n".join(map(str, counts)), *flags, backend=backend).succeeded()
        assert found == b"".join(b"%d\t%d\n" % pair for pair in pairs)

    def test_the_options_of_run(self, warpmill, job, first):
        source, text = WORDS + first + SUM, "".join(f"w{n % 50} x\n" for n in range(2000))
        expected = job(source, text).succeeded()
        assert expected.endswith(b"w9\t40\nx\t2000\n")
        assert job(source, text, "--devices=0,0,0", "--split-size=1k").succeeded() == expected
        job(source, text, "--checkpoint=saved", output="out").succeeded()
        job(source, text, "--reducers=3", output="parts").succeeded()
        assert sorted(joined("parts").splitlines()) == sorted(joined("out").splitlines())
        assert job(source, "b a\n", "--reducers=0").succeeded() == b"b\t1\na\t1\n"
        assert (
            job(source, "b a\n", "--format=csv", "--columns=word,n")
            .succeeded()
            .startswith(b'"word","n"\n"a"')
        )
        assert warpmill.run("job.py,job.py,sort", "in", "-").succeeded() == b"1\t2\na\t1\nb\t1\n"


def test_a_checkpoint_knows_the_jobs_constants(warpmill, job):
    source = "import os\nN = os.environ['N']\ndef mapper(line):\n    yield N, int(line)\n" + SUM
    text = "1\n" * 5000 + "x\n"
    job(source, text, "--checkpoint=saved", "--split-size=1k", output="out", env={"N": "a"}).failed(
        "ValueError"
    )
    outcome = warpmill.run(
        "job.py", "in", "out", "--checkpoint=saved", "--split-size=1k", env={"N": "b"}
    )
    assert outcome.status and "job" in outcome.errors and "ValueError" not in outcome.errors


TAGGED = {
    "helper.py": "import time\nSTART = time.time()\nWORDS = open('words').read().split()\n"
    "class Tag:\n    def of(self, line):\n        return WORDS[0], 1 * int(line)\n",
    "words": "old",
}
TAGS = "import helper\ndef mapper(line):\n    yield helper.Tag().of(line)\n" + SUM


@pytest.mark.parametrize(
    "change", [{}, {"words": "new"}, {"helper.py": TAGGED["helper.py"].replace("1 *", "22 *")}]
)
def test_a_checkpoint_knows_what_runs_in_cpython(warpmill, job, change):
    flags = "--checkpoint=saved", "--split-size=1k"
    write(TAGGED)
    job(TAGS, "1\n" * 5000 + "x\n", *flags, output="out").failed("ValueError")
    write(change)
    cause = "the job has changed" if change else "ValueError"
    warpmill.run("job.py", "in", "out", *flags).failed(cause)


def test_overwrite_runs_a_finished_job_that_may_read_files(warpmill, job):
    source = "def mapper(line):\n    yield open('word').read()\n"
    write({"word": "old"})
    job(source, "a\n", "--checkpoint=saved", output="out").succeeded()
    write({"word": "new"})
    warpmill.run("job.py", "in", "out", "--checkpoint=saved", "--overwrite").succeeded()
    assert joined("out") == b"new\n"


def test_bytes_that_are_not_utf8_pass_through(job, backend):
    assert (
        job(WORDS + SUM, b"a \xff\xfe\n\xff\xfe\n", backend=backend).succeeded()
        == b"a\t1\n\xff\xfe\t2\n"
    )


def test_other_objects_pass_between_cpythons(job):
    source = """import datetime
def mapper(line):
    yield 0, datetime.date.fromisoformat(line)
def reducer(key, days):
    yield (max(days) - min(days)).days
"""
    assert job(source, "2026-01-01\n2026-03-01\n").succeeded() == b"59\n"
    job(source.replace("0, datetime", "datetime.date.min, datetime"), "2026-01-01\n").failed(
        "a key is a str"
    )


def test_a_notice_names_the_line_and_only_its_calls_give_up(warpmill, job):
    source = "def mapper(line):\n    if 'a' in line:\n        print('seen', line)\n    yield line\n"
    outcome = job(source, "b a\nb\n", "--json", output="out", quiet=False)
    assert counters_of(outcome)["Records run in Python"] == 1 and joined("out") == b"b a\nb\n"
    for errors in outcome.errors, warpmill("compile", "job.py").errors:
        assert errors.count("job.py:3 is not compiled") == 1 and "warpmill.count" in errors
    assert outcome.errors.count("seen b a\n") == 1


def test_what_is_no_job_says_so(warpmill, job):
    job("def mapper(line)\n").failed("job.py", "line 1", "SyntaxError")
    job("import nowhere\n").failed("cannot be imported", "No module named 'nowhere'")
    job("import sys; sys.exit(0)\n").failed("cannot be imported")
    job("def map(line): pass\n").failed("must define mapper")
    job(WORDS, env={"WARPMILL_PYTHON": "absent"}).failed("cannot run absent", "WARPMILL_PYTHON")
    job(WORDS, env={"WARPMILL_PYTHON": "false"}).failed("has ended without a reply")
    warpmill("task", "map", "job.py", feed=b"a\n").failed("a task is a job in C", status=2)
    warpmill("pack", "job.py", "job.tgz").failed("a job in C", status=2)
    job("table = True\ndef mapper(row):\n    yield row['a'], 1\n", '{"a": "x\\ny"}\n').failed(
        "forge a record"
    )


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("def combiner(key, values):\n    yield key, sum(values)", "combiner yields"),
        ("def mapper(_, line):\n    yield line", "write mapper(record)"),
        ("def reduce(key, values):\n    yield key", "name it reducer"),
        ("def mapper(line):\n    return line.upper()", "mapper returns 'B A'"),
        ("def reducer(key, values):\n    return key, len(values)", "reducer returns ('b', 1)"),
    ],
)
def test_the_habits_of_other_tools_are_named(job, more, cause):
    job(f"def mapper(line):\n    yield line, 1\n{more}\n").failed(cause)


def test_side_data_that_a_function_asks_for(job):
    write({"t": "b\t7\n"})
    source = "import warpmill\ndef mapper(line):\n    yield warpmill.side('t').get(line)\n"
    outcome = job(source, "a\nb\n", "--side", "t=t", quiet=False)
    assert outcome.succeeded() == b"None\n7\n" and "Python" not in outcome.errors


def test_side_data_of_csv_is_not_taken_for_a_list_of_keys(job):
    write({"pairs.csv": "a,1\r\nb,2\r\n", "keys.csv": "a\nb, c\n"})
    source = "import warpmill\nT = warpmill.side('t')\ndef mapper(line):\n    yield line in T\n"
    job(source, "a\n", "--side", "t=pairs.csv").failed("pairs.csv has no tabs", status=2)
    assert job(source, "a\n", "--side", "t=keys.csv").succeeded() == b"True\n"


def test_side_data_in_a_python_without_memfd_create(job):
    write({"t": "b\t7\n"})
    source = f"""import os, warpmill
vars(os).pop("memfd_create", None)
TABLE = warpmill.side("t")
def mapper(line):
{IN_CPYTHON}    yield TABLE.get(line)
"""
    assert job(source, "a\nb\n", "--side", "t=t").succeeded() == b"None\n7\n"


def test_sys_exit_is_an_error_of_its_record(job):
    job("import sys\ndef mapper(line):\n    sys.exit(0)\n").failed("line 1", "SystemExit")


def test_a_worker_that_dies_is_an_error(job):
    source = "import os\ndef mapper(line):\n    os.kill(os.getpid(), 9)\n    yield line\n"
    job(source, output="out").failed("has ended without a reply")
    assert "out" not in names()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlasts_the_command(warpmill, ending):
    source = (
        "import os, time\ndef mapper(line):\n"
        "    os.symlink(str(os.getpid()), 'worker')\n    time.sleep(999)\n"
    )
    write({"job.py": source, "in": "a\n"})
    process = warpmill.start("job.py", "in", "out")
    wait_until(Path("worker").is_symlink)
    process.send_signal(ending)
    assert process.finish().status == -ending
    wait_until(lambda: not Path("/proc", os.readlink("worker")).exists())


def test_no_text_becomes_code(warpmill, job):
    text = '"); abort(); /* \\ \n#error ??/ \0'
    source = (
        f"import re\ndef mapper(líne):\n    abort = {{{text!r}: re.escape({text!r})}}\n"
        f"    yield ascii(list(abort)) + f{text!r}[:1]\n"
    )
    assert job(source, "a\n").succeeded() == ascii([text]).encode() + b'"\n'
    assert b"abort" not in warpmill("compile", "job.py", "--show-c").succeeded()


def test_a_job_imports_its_neighbours_and_may_have_any_name(warpmill):
    write(
        {
            "-d/json.py": "from shared import cut\ndef mapper(line):\n    yield cut(line)\n",
            "in": "abc\n",
        }
    )
    write({"-d/shared.py": "def cut(text):\n    return text[1:]\n", "ast.py": "raise SystemExit"})
    outcome = warpmill.run("--", "-d/json.py", "in", "-", quiet=False)
    assert outcome.succeeded() == b"bc\n" and "Python" not in outcome.errors


@pytest.mark.nvrtc
@pytest.mark.parametrize("name", ["join", "redact", "cooccurrence", "queries"])
def test_a_job_compiles_for_a_gpu(warpmill, name):
    outcome = warpmill("compile", JOBS / "python" / f"{name}.py", "sm_90")
    if "cannot load NVRTC" in outcome.errors:
        pytest.skip(outcome.errors)
    outcome.succeeded()
