"""A mistake in a job is reported at the user's own file and line, with none of warpmill's code."""

import os

import pytest

from .support import line_of, names, write

SOUND = {
    "include": "#include <warpmill/job.h>",
    "top": "",
    "pairs": "WM_PAIRS(wm_bytes, int64_t);",
    "head": "static void map(wm_task *task, wm_bytes line) {",
    "body": "",
    "emit": "wm_emit(task, line, 1);",
    "tail": "}",
    "job": "WM_JOB(.map = map, .combine = wm_sum);",
}
HERE = " // Here."
POINT = "typedef struct { int x, y; } point;"


def job_with(**parts):
    return "\n".join((SOUND | parts).values()) + "\n"


def mistake(name, phrase, at, **parts):
    """A job with these parts changed. The error is due on the last line of the part `at`."""
    parts[at] = (SOUND | parts)[at] + HERE
    return pytest.param(job_with(**parts), phrase, id=name)


def check_report(done, path, text, phrase):
    done.failed("does not compile")
    first = next(line for line in done.errors.splitlines() if ": error: " in line)
    assert first.startswith(f"{path}:{line_of(text, HERE)}: error: ")
    # The report quotes the user's line, which proves nothing.
    assert phrase in "\n".join(line for line in done.errors.splitlines() if HERE not in line)
    assert "wm__" not in done.errors.lower()
    assert os.environ["WARPMILL_CACHE"] not in done.errors and "<warpmill>" not in done.errors


# fmt: off
MISTAKES = [
    mistake("map's type", ".map = void f(wm_task *, wm_bytes)", "job",
            head="static void map(wm_task *task, const char *line) {"),
    mistake("combine's type", ".combine = void f(Value *, const Value *)", "job",
            top="static void add(int *a, const int *b) {}",
            job="WM_JOB(.map = map, .combine = add);"),
    mistake("built-in as reduce", ".reduce = void f(wm_task *, Key, wm_values *)", "job",
            job="WM_JOB(.map = map, .reduce = wm_sum);"),
    mistake("a sum of text", "cannot add a char array", "job", emit="",
            top="typedef struct { char city[8]; int visits; } total;",
            pairs="WM_PAIRS(wm_bytes, total);"),
    mistake("unknown field", "no such field", "job", job="WM_JOB(.mapper = map);"),
    mistake("unnamed field", "WM_JOB(.map = f", "job", job="WM_JOB(map);"),
    mistake("no last semicolon", "semicolon", "job", job="WM_JOB(.map = map)"),
    mistake("no map", "needs a .map", "job", job="WM_JOB(.record_bytes = 8);"),
    mistake("two maps", "only one of .map", "job", job="WM_INPUT(a, map); WM_JOB(.map = map);"),
    mistake("two jobs", "WM_JOB comes once", "job", job="WM_JOB(.map = map);\nWM_JOB(.map = map);"),
    mistake("no WM_PAIRS", "add WM_PAIRS", "job", pairs=""),
    mistake("two WM_PAIRS", "WM_PAIRS comes once", "pairs", top="WM_PAIRS(int, int);"),
    mistake("no WM_OUTPUT", "add WM_OUTPUT", "body", body="wm_write(task, line, 1);"),
    mistake("missing brace", "add the }", "head", tail=""),
    mistake("missing inner brace", "add the }", "head",
            body="if (wm_equal(line, \"\\\"}\") || *line.data == '}') {"),
    mistake("extra brace", "this } has no {", "tail", tail="}\n}"),
    mistake("pointer in a key", "use wm_bytes", "pairs",
            top="typedef struct { char *name; } key;", pairs="WM_PAIRS(key, int);", emit=""),
    mistake("key and value swapped", "WM_PAIRS", "emit", emit="wm_emit(task, 1, line);"),
    mistake("double as an integer", "(int64_t)value", "emit", emit="wm_emit(task, line, 0.99);"),
    mistake("float written as an integer", "(int32_t)value", "body",
            top="WM_OUTPUT(int32_t, wm_bytes);", body="wm_write(task, 1.5f, line);"),
    mistake("struct printed", "field by field", "emit", top=POINT, job="WM_JOB(.map = map);",
            emit='point p = {1, 2}; wm_printf(task, "%d", p);'),
    mistake("built-in as a value", "job.h", "body", body="wm_bytes total = wm_sum;"),
    mistake("text compared with ==", "wm_equal", "body", body='if (line == "a") return;'),
    mistake("record changed", "wm_scratch", "body", body="line.data[0] = 0;"),
    mistake("compound literal", "point p = {1, 2};", "body",
            top=POINT, body="point q = (point){3, 4};"),
    mistake("void pointer", "add a cast", "body", body="void *any = &line; int *p = any;"),
    mistake("variable length array", "wm_scratch", "body", body="int counts[line.size];"),
    mistake("keyword", "keyword in C++", "body", body="int new = 1;"),
    mistake("stdio.h", "wm_printf", "top", top="#include <stdio.h>"),
    mistake("printf", "wm_log", "body", body='printf("hello");'),
    mistake("malloc", "wm_scratch", "body", top="#include <stdlib.h>", body="malloc(8);"),
    mistake("missing header", "mine.h", "top", top='#include "mine.h"'),
    mistake("missing return", "return a value", "top",
            top="static int f(int x) { if (x) return 1; }", body="wm_emit(task, line, f(2));"),
    mistake("undeclared function", "'helper'", "body", body="helper(1);"),
    mistake("undefined function", "define it", "top", top="int helper(int);", body="helper(1);"),
    mistake("static local", "'calls'", "body",
            body="static int calls; wm_emit(task, line, calls++);"),
]
# fmt: on


@pytest.mark.parametrize("text, phrase", MISTAKES)
def test_mistake(warpmill, text, phrase):
    write({"job.c": text})
    check_report(warpmill("compile", "job.c"), "job.c", text, phrase)


@pytest.mark.parametrize(
    "text, phrase",
    [
        mistake("misspelling", "'wrod'", "emit", emit="wm_emit(task, wrod, 1);"),
        mistake("mutable global", "make it const", "top", top="int seen;", body="seen++;"),
    ],
)
def test_mistake_in_a_run(warpmill, backend, text, phrase):
    write({"job.c": text})
    check_report(warpmill.run("job.c", "job.c", "out", backend=backend), "job.c", text, phrase)
    assert names() == ["job.c"]


@pytest.mark.parametrize(
    "line, phrase",
    [("static int f(void) { return oops; }", "'oops'"), ("static void f(void) {", "add the }")],
)
def test_mistake_in_the_users_header(warpmill, line, phrase):
    header = f"// Mine.\n{line}{HERE}\n"
    write({"jobs/job.c": job_with(top='#include "lib/mine.h"'), "jobs/lib/mine.h": header})
    check_report(warpmill("compile", "jobs/job.c"), "jobs/lib/mine.h", header, phrase)


@pytest.mark.parametrize("part", ["include", "job"])
def test_file_that_is_not_a_job(warpmill, part):
    write({"job.c": job_with(**{part: ""})})
    warpmill("compile", "job.c").failed("job.c is not a job", "<warpmill/job.h>", "WM_JOB(")


def test_misspelt_helper_gets_no_false_hint(warpmill):
    write({"job.c": job_with(body="wm_next_wrod(&line, &line);")})
    done = warpmill("compile", "job.c")
    done.failed("wm_next_wrod")
    assert "hint" not in done.errors


def test_constant_tables_are_allowed(warpmill, backend):
    top = 'static const char *const kinds[] = {"even", "odd"};'
    body = "static const int weights[] = {10, 100};"
    emit = "wm_emit(task, kinds[line.size % 2], weights[line.size % 2]);"
    write({"job.c": job_with(top=top, body=body, emit=emit)})
    done = warpmill.run("job.c", "-", "-", feed=b"a\nbb\nc\n", backend=backend)
    assert done.succeeded() == b"even\t10\nodd\t200\n"


# One folder with all that a shell, a compiler or a reader of its log might trip over.
ODD_PATH = 'my jobs (1)/10:20:30/it\'s "é" \\ $x %s/job.c'


@pytest.mark.parametrize("path", [ODD_PATH, "-job.c", "@job", "sort.c"])
def test_job_with_an_odd_path(warpmill, path):
    write({path: job_with()})
    assert warpmill.run("--", path, "-", "-", feed=b"a\n").succeeded() == b"a\t1\n"


@pytest.mark.parametrize(
    "text, phrase",
    [
        mistake("from the compiler", "'oops'", "body", body="oops;"),
        mistake("brace", "add the }", "head", tail=""),
        mistake("global", "'seen'", "top", top="int seen;"),
    ],
)
def test_mistake_in_a_job_with_an_odd_path(warpmill, text, phrase):
    write({ODD_PATH: text})
    check_report(warpmill("compile", ODD_PATH), ODD_PATH, text, phrase)


def test_job_saved_on_windows(warpmill):
    def saved(text):
        return text.rstrip().replace("\n", "\r\n").encode("utf-8-sig")

    wrong = job_with(body="oops;" + HERE)
    write({"job.c": saved(job_with()), "wrong.c": saved(wrong), "wide.c": wrong.encode("utf-16")})
    assert warpmill.run("job.c", "-", "-", feed=b"a\n").succeeded() == b"a\t1\n"
    check_report(warpmill("compile", "wrong.c"), "wrong.c", wrong, "'oops'")
    warpmill("compile", "wide.c").failed("wide.c", "save it as UTF-8")
