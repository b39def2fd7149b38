"""A job is compiled again when it must be, and only then."""

import os
from pathlib import Path

import pytest

from .support import names, write

JOB = """\
#include <warpmill/job.h>
#include "word.h"
static void map(wm_task *task, wm_bytes line) { wm_printf(task, WORD); }
WM_JOB(.map = map);
"""
COUNTING_COMPILER = """\
#!/bin/sh
case "$*" in *-shared*) echo >> builds ;; esac
exec c++ "$@"
"""


@pytest.fixture
def start_job(warpmill):
    """Starts a job that prints its header's WORD, with a cache of the test's own."""
    write({"job.c": JOB, "word.h": '#define WORD "one"', "in": "\n", "cxx": COUNTING_COMPILER})
    os.chmod("cxx", 0o755)
    usual = {"WARPMILL_CACHE": "cache", "WARPMILL_CXX": "./cxx"}
    return lambda **env: warpmill.start("job.c", "in", "-", env=usual | env)


def builds():
    return len(Path("builds").read_text())


def test_only_a_change_compiles_again(start_job):
    assert start_job().finish().succeeded() == b"one"
    os.utime("job.c")
    assert (start_job().finish().succeeded(), builds()) == (b"one", 1)

    # The same size and time, so that only the bytes tell.
    before = os.stat("word.h")
    write({"word.h": '#define WORD "two"'})
    os.utime("word.h", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (start_job().finish().succeeded(), builds()) == (b"two", 2)


def test_damaged_cache_mends_itself(start_job):
    start_job().finish().succeeded()
    for path in Path("cache").rglob("*"):
        if path.is_file():
            os.truncate(path, path.stat().st_size // 2)
    assert (start_job().finish().succeeded(), builds()) == (b"one", 2)


@pytest.mark.parametrize("damage", [lambda text: text[:9], lambda text: text + b"#error"])
def test_headers_are_mended_under_their_inodes(start_job, damage):
    """A header that is replaced can make another run's compiler leave out the job's kernels."""

    def headers():
        found = Path("cache").glob("sources-*/**/*.h")
        return {path: (path.stat().st_ino, path.read_bytes()) for path in found}

    start_job().finish().succeeded()
    before = headers()
    for path, (_, text) in before.items():
        path.write_bytes(damage(text))
    assert start_job().finish().succeeded() == b"one"
    assert before and headers() == before


def test_runs_share_a_new_cache_at_once(start_job):
    jobs = [start_job() for _ in range(3)]
    assert [job.finish().succeeded() for job in jobs] == [b"one"] * 3
    assert not list(Path("cache").rglob("*unfinished*"))


def test_cache_that_others_can_write_is_refused(start_job):
    os.mkdir("cache")
    os.chmod("cache", 0o770)
    start_job().finish().failed(Path("cache").resolve(), "chmod go-w", "WARPMILL_CACHE")
    assert names("cache") == []


def test_cache_is_private_and_in_the_home_folder(start_job):
    job = start_job(WARPMILL_CACHE="", XDG_CACHE_HOME="", HOME=Path("my home").resolve())
    assert job.finish().succeeded() == b"one"
    assert os.stat("my home/.cache/warpmill").st_mode & 0o777 == 0o700


def test_missing_compiler(start_job):
    start_job(WARPMILL_CXX="./absent").finish().failed("./absent", "install g++")


def test_broken_compiler(start_job):
    start_job(WARPMILL_CXX="false").finish().failed("the compiler failed", "warpmill doctor")
