"""Which files an input names, and inputs that are not files."""

import gzip
import lzma
import os
import subprocess
import time
from pathlib import Path

import pytest
from library import JOBS

from .support import PATIENCE, WARPMILL, names, write

# A map-only job that prints every line, so the output shows what was read and in which order.
COPY = ("string-match", "-D", "text=")
TREE = "d/a.txt d/b.txt d/c.log d/_SUCCESS d/.hidden e/f e/sub/g e/_skipped/h _p/f".split()
FILE_INPUT = "mapreduce.input.fileinputformat."


@pytest.fixture
def tree(warpmill):
    """Files that each hold their own path."""
    write({name: name + "\n" for name in TREE})


@pytest.mark.parametrize(
    "inputs, read",
    [
        ("d/b.txt d/a.txt", "d/b.txt d/a.txt"),
        ("d", "d/a.txt d/b.txt d/c.log"),
        ("d//", "d/a.txt d/b.txt d/c.log"),
        ("e/sub/.", "e/sub/g"),
        ("e/sub/../../d/c.log", "d/c.log"),
        ("d/*", "d/a.txt d/b.txt d/c.log"),
        ("d/?.txt", "d/a.txt d/b.txt"),
        ("d/[b-c].*", "d/b.txt d/c.log"),
        ("d/[!a].txt", "d/b.txt"),
        ("d/[^a].txt", "d/b.txt"),
        ("d/{a.txt,c.log}", "d/a.txt d/c.log"),
        ("d/{a,missing}.txt", "d/a.txt"),
        ("e/s*", "e/sub/g"),
        ("d/c.log,d/{a,b}.txt,e/f", "d/c.log d/a.txt d/b.txt e/f"),
        ("e/f e/f,e/f", "e/f e/f e/f"),
        ("_p/f", "_p/f"),
        ("*/f", "_p/f e/f"),
        ("e --recursive", "e/f e/sub/g"),
        (f"e -D {FILE_INPUT}input.dir.recursive=true", "e/f e/sub/g"),
        ("e -Dmapred.input.dir.recursive=true", "e/f e/sub/g"),
        (f"e -D {FILE_INPUT}input.dir.nonrecursive.ignore.subdirs=true", "e/f"),
    ],
)
def test_listing(warpmill, tree, inputs, read):
    assert warpmill.run(*COPY, *inputs.split(), "-").succeeded().decode().split() == read.split()


@pytest.mark.parametrize(
    "given, phrases",
    [
        ("missing", ["Input path does not exist: missing"]),
        ("d/a.txt/x", ["Input path does not exist: d/a.txt/x"]),
        ("d/a.txt,missing", ["Input path does not exist: missing"]),
        ("d/*.csv", ["Input Pattern d/*.csv matches 0 files"]),
        ("d/_*", ["Input Pattern d/_* matches 0 files"]),
        ("d/.*", ["Input Pattern d/.* matches 0 files"]),
        ("d/_SUCCESS", ["hidden", "d/_SUCCESS", "rename"]),
        ("d/.hidden", ["hidden", "d/.hidden", "rename"]),
        ("e", ["Not a file: e/sub", "--recursive"]),
        ("d,", ["empty name"]),
        ("", ["empty name"]),
    ],
)
def test_bad_input_stops_the_job_before_it_writes(warpmill, tree, given, phrases):
    warpmill.run(*COPY, "d", given, "out").failed(*phrases)
    assert names() == ["_p", "d", "e"]


def test_odd_names_are_taken_as_they_are(warpmill):
    odd = ["a b", "a,b", "[x]", "*", "{x,y}", "back\\slash", "new\nline", "é", "-n", "%s%n"]
    odd.append(os.fsdecode(b"\xff"))
    write({name: f"{index}\n" for index, name in enumerate(odd)})
    expected = [b"%d" % index for index in range(len(odd))]
    assert warpmill.run(*COPY, "--", *odd, "-").succeeded().split() == expected
    assert sorted(warpmill.run(*COPY, ".", "-").succeeded().split()) == sorted(expected)


@pytest.mark.parametrize("scheme", ["file:", "file://"])
def test_commas_after_a_file_url(warpmill, scheme):
    write({"a": "1\n", "b": "2\n", "a,c": "3\n"})
    url = f"{scheme}{os.getcwd()}/a"
    assert warpmill.run(*COPY, f"{url},b", f"{url},c", "-").succeeded() == b"1\n2\n3\n"


def test_backslash_escapes_a_pattern(warpmill):
    write({"a,1": "comma\n", "b*": "star\n", "bc": "plain\n"})
    assert warpmill.run(*COPY, r"a\,*,b\*", "-").succeeded() == b"comma\nstar\n"


def test_folder_without_visible_files_gives_an_empty_part(warpmill):
    write({"in/_SUCCESS": ""})
    warpmill.run("wordcount", "in", "out").succeeded()
    assert names("out") == ["_SUCCESS", "part-r-00000"]
    assert Path("out/part-r-00000").read_bytes() == b""


def test_links_are_followed(warpmill):
    write({"real/a": "a\n", "in/b": "b\n"})
    os.symlink("../real", "in/folder")
    os.symlink("b", "in/link")
    assert warpmill.run(*COPY, "in", "-", "--recursive").succeeded() == b"b\na\nb\n"


@pytest.mark.parametrize("target", ["..", "link", "nowhere"])
def test_link_that_loops_or_dangles_is_named(warpmill, target):
    write({"in/sub/a": "a\n"})
    os.symlink(target, "in/sub/link")
    warpmill.run(*COPY, "in", "-", "--recursive").failed("in/sub/link")


def test_more_files_than_may_be_open(warpmill):
    write({f"in/{n:04}": f"{n}\n" for n in range(300)})
    script = 'ulimit -n 64 && exec "$0" run "$@" in - --backend cpu --threads 2'
    done = subprocess.run(
        ["bash", "-c", script, WARPMILL, *COPY], capture_output=True, timeout=PATIENCE
    )
    assert done.stdout.split() == [b"%d" % n for n in range(300)], done.stderr


def test_standard_input_among_files(warpmill, backend):
    write({"first": "first", "last": "last\n"})
    piped = b"".join(b"%d\n" % n for n in range(100_000))
    done = warpmill.run(*COPY, "first", "-", "last", "-", feed=piped, backend=backend)
    assert done.succeeded() == b"first\n" + piped + b"last\n"


def test_empty_standard_input(warpmill):
    assert warpmill.run("wordcount", "-", "-", feed=b"").succeeded() == b""


def test_standard_input_starts_where_the_shell_left_it(warpmill):
    write({"in": "header\nrow\n"})
    with open("in", "rb", buffering=0) as file:
        file.seek(len("header\n"))
        assert warpmill.run(*COPY, "-", "-", stdin=file).succeeded() == b"row\n"


def test_limit_ends_an_endless_input(warpmill):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        done = warpmill.run("wordcount", "-", "-", "--limit", "5", stdin=endless.stdout)
    assert done.succeeded() == b"y\t5\n"


def test_named_pipe_with_a_late_and_slow_writer(warpmill, backend):
    os.mkfifo("pipe")
    job = warpmill.start("wordcount", "pipe", "-", backend=backend)
    time.sleep(0.5)
    script = "{ printf 'a b'; sleep 0.2; printf 'c\\na'; } > pipe"
    subprocess.run(["sh", "-c", script], check=True, timeout=PATIENCE)
    assert job.finish().succeeded() == b"a\t2\nbc\t1\n"


def test_process_substitution(warpmill):
    script = '"$0" run sort <(echo b) <(echo a) - --backend cpu'
    done = subprocess.run(["bash", "-c", script, WARPMILL], capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout) == (0, b"a\nb\n"), done.stderr


def test_an_archive_is_refused(warpmill):
    write({"in.lzma": lzma.compress(b"some words\n", lzma.FORMAT_ALONE)})
    warpmill.run("wordcount", "in.lzma", "out").failed("in.lzma is compressed", "xz -dc")
    assert names() == ["in.lzma"]


def test_compressed_standard_input(warpmill):
    assert warpmill.run("sort", "-", "-", feed=gzip.compress(b"b\na")).succeeded() == b"a\nb\n"


def test_record_over_the_limit(warpmill):
    write({"in": "short\n" + "x" * 1025 + "\n"})
    done = warpmill.run("sort", "in", "out", "--max-record", "1K")
    done.failed("in, byte 6", "1024 bytes", "--max-record")
    assert names() == ["in"]
    warpmill.run("sort", "in", "out", "--max-record", "1025").succeeded()


@pytest.mark.parametrize("held", [1, 300, 20_000])
def test_a_list_of_inputs_that_goes_to_disk(warpmill, held):
    paths = [f"d/{'sub/' * (n % 3)}{n * 37 % 500}{'x' * (n % 7 * 40)}" for n in range(500)]
    write({path: path + "\n" for path in paths})
    done = warpmill.run(*COPY, "d", "-", "--recursive", "-D", f"warpmill.test.list={held}")
    assert done.succeeded().decode().split() == sorted(paths)


def test_a_json_name_that_no_record_has_draws_a_notice(warpmill):
    write({"in": '{"a":"1","b":"2","cc":"3"}\n'})
    done = warpmill.run(JOBS / "files" / "cells.c", "in", "-", quiet=False)
    assert done.succeeded() == b"31|32|\n"
    assert 'no record has a value for "c" (the nearest name is' in done.errors
