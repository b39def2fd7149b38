"""`warpmill hadoop`, as job scripts and mrjob call it. tests/remote has its verbs on stores."""

import gzip
import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from .support import PATIENCE, WARPMILL, contents, joined, names, parts, write

N_LINES = "-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat"
SITE = """<?xml version="1.0"?><configuration>
<property><name>mapreduce.job.reduces</name><value>${two}</value></property>
<property><name>two</name><value>2</value></property>
<property><name>my.word</name><value>${env.FIRST} &amp; ${env.SECOND:-b}</value></property>
</configuration>"""
TWO_STEPS = """
from mrjob.job import MRJob
from mrjob.step import MRStep

class Histogram(MRJob):
    def words(self, _, line):
        self.increment_counter("text", "lines")
        for word in line.split():
            yield word, 1

    def add(self, key, counts):
        yield key, sum(counts)

    def turn(self, word, count):
        yield count, 1

    def steps(self):
        return [
            MRStep(mapper=self.words, combiner=self.add, reducer=self.add),
            MRStep(mapper=self.turn, reducer=self.add),
        ]

if __name__ == "__main__":
    Histogram.run()
"""


@pytest.fixture(autouse=True)
def no_cluster(monkeypatch, tmp_path_factory):
    monkeypatch.delenv("HADOOP_CONF_DIR", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def fs(warpmill):
    return lambda *args, **options: warpmill("hadoop", "fs", *args, **options)


def check_verbs(fs, root):
    """A job script's round, under `root`, which does not exist yet."""
    write({"here/a": "1\n", "here/b.gz": gzip.compress(b"2\n"), "here/deep/c": "3", "none": ""})
    assert fs("-test", "-e", root).status == 1
    fs("-mkdir", "-p", f"{root}/x").succeeded()
    fs("-put", "here", f"{root}/x/").succeeded()
    there = f"{root}/x/here"
    fs("-put", "here/a", f"{there}/a").failed("File exists")
    fs("-put", "-", f"{there}/piped", feed=b"4\n").succeeded()
    fs("-put", "none", there).succeeded()
    listed = fs("-ls", there).succeeded().decode().splitlines()
    assert listed[0] == "Found 5 items"
    assert [(row[0], row.split()[-1]) for row in listed[1:]] == [
        ("d" if name == "deep" else "-", f"{there}/{name}")
        for name in ("a", "b.gz", "deep", "none", "piped")
    ]
    assert listed[1].split()[4] == "2"
    answers = [fs("-test", *ask).status for ask in (("-d", there), ("-f", there))]
    assert answers == [0, 1] and fs("-test", "-z", f"{there}/none").status == 0
    assert fs("-cat", f"{there}/a", f"{there}/p*").succeeded() == b"1\n4\n"
    assert fs("-cat", f"{there}/b.gz").succeeded() == Path("here/b.gz").read_bytes()
    assert fs("-text", f"{there}/b.gz").succeeded() == b"2\n"
    fs("-cat", f"{there}/absent").failed("No such file or directory")
    fs("-rm", f"{there}/b.gz", f"{there}/none").succeeded()
    if "://" in root and not root.startswith("file:"):
        fs("-getmerge", f"{there}/a", there).failed("Is not local", status=255)
    fs("-getmerge", there, "merged").succeeded()
    assert Path("merged").read_bytes() == b"1\n4\n"
    fs("-get", there, "back").succeeded()
    assert contents("back") == {"a": b"1\n", "deep": None, "deep/c": b"3", "piped": b"4\n"}
    fs("-rm", there).failed("Is a directory")
    fs("-rm", "-r", "-skipTrash", root).succeeded()
    fs("-rm", "-r", root).failed("No such file or directory")
    fs("-rm", "-r", "-f", root).succeeded()


@pytest.mark.parametrize("root", ["root", "{here}/root", "file://{here}/root"])
def test_verbs_on_local_files(fs, root):
    check_verbs(fs, root.format(here=os.getcwd()))


def test_wrong_calls_remove_nothing(fs):
    write({"a/b": "1"})
    for name in ".", "a/..", "a/.":
        fs("-rm", "-r", name).failed("Is a root")
    fs("-rm", "-r", "").failed("empty", status=255)
    fs("-rm", "-x", "a").failed("Illegal option -x", status=255)
    fs("-rm", "-r", "hdfs:///").failed("is a root")
    for inside in "a/c", "./a/c/d", f"{os.getcwd()}/a/../a/c", ".":
        fs("-cp", "a", inside).failed("inside the folder")
    fs("-getmerge", "a", "a").failed("Is a directory")
    fs("-getmerge", "a", "absent", "merged").failed("`absent': No such file")
    fs("-cat", "https://127.0.0.1:1/a?v=2").failed("web address", status=255)
    fs("-chmod", "0", "a").failed("-chmod: Unknown command", status=255)
    assert contents() == {"a": None, "a/b": b"1"}


def test_removing_a_link_spares_what_it_points_to(fs):
    write({"a/b": "1"})
    os.symlink("a", "link")
    os.symlink("absent", "dangling")
    fs("-rm", "-r", "link/", "dangling").succeeded()
    assert os.listdir() == ["a"] and contents() == {"a": None, "a/b": b"1"}


def test_a_missing_name_does_not_stop_the_others(fs):
    write({"a": "1\n"})
    done = fs("-cat", "x", "a", "y")
    assert (done.status, done.output) == (1, b"1\n")
    assert done.errors == "".join(f"cat: `{name}': No such file or directory\n" for name in "xy")
    assert fs("-rm", "x", "a").status == 1 and names() == []


def test_a_copy_that_is_cut_off_leaves_no_input(warpmill):
    write({"d/whole": "a\n", "large": "b\n" * 50_000})
    warpmill("hadoop", "fs", "-put", "large", "d", file_limit=9999).failed("too large")
    assert os.listdir("d") == ["whole"]
    copying = warpmill.spawn("hadoop", "fs", "-put", "-", "d/cut")
    copying.stdin.write(b"b\n" * 50_000)  # More than a pipe holds, so the copy has begun.
    copying.stdin.flush()
    copying.kill()
    copying.finish()
    assert len(os.listdir("d")) == 2
    assert warpmill.run("sort", "d", "-").succeeded() == b"a\n"


def test_a_copy_removes_hadoops_sum_of_the_old_file(fs):
    write({"d/a": "old", "d/.a.crc": "crc", "a": "new"})
    fs("-put", "-f", "a", "d").succeeded()
    assert os.listdir("d") == ["a"]


def test_links_and_pipes_are_written_through(fs):
    write({"a/b": "1", "old": "2"})
    os.symlink("old", "link")
    fs("-getmerge", "a", "link").succeeded()
    assert os.path.islink("link") and Path("old").read_text() == "1"
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        fs("-getmerge", "a", "pipe").succeeded()
        assert pipe.read() == b"1" and Path("pipe").is_fifo()


@pytest.mark.parametrize(
    "command", [["hadoop", "jar", "/opt/hadoop-streaming-3.4.2.jar"], ["mapred", "streaming"]]
)
def test_it_answers_under_hadoops_names(warpmill, command):
    write({"in": "b\na\n"})
    os.symlink(WARPMILL, command[0])
    flags = "-input", "in", "-output", "out", "-mapper", "cat", "--backend", "cpu"
    subprocess.run([f"./{command[0]}", *command[1:], *flags], check=True, timeout=PATIENCE)
    assert joined("out") == b"a\t\nb\t\n"
    assert warpmill("hadoop", "version").succeeded().startswith(b"Hadoop 3.")


def test_another_jar_is_refused_by_name(warpmill):
    warpmill("hadoop", "jar", "mine.jar", "in", "out").failed("mine.jar", "runs no Java")
    assert names() == []


def test_an_unchanged_mrjob_of_two_steps(warpmill):
    pytest.importorskip("mrjob")
    lines = [" ".join(f"w{n * k % 37}" for k in range(n % 7)) for n in range(300)]
    write({"job.py": TWO_STEPS, "in": "\n".join(lines) + "\n"})
    flags = "-r", "hadoop", "--hadoop-bin", f"{shlex.quote(str(WARPMILL))} hadoop"
    command = sys.executable, "job.py", *flags, "--python-bin", sys.executable, "in"
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    right = Counter(Counter(" ".join(lines).split()).values())
    assert dict(map(int, line.split()) for line in done.stdout.splitlines()) == right
    assert "\ttext\n\t\tlines=300\n" in done.stderr


@pytest.mark.parametrize(("each", "sizes"), [(1, [1] * 5), (2, [2, 2, 1])])
def test_a_mapper_for_so_many_lines(stream, each, sizes):
    write({"in": "a\nbb\n\nc\r\nd"})
    flags = "-D", f"mapreduce.input.lineinputformat.linespermap={each}", *N_LINES
    stream(*flags, "-mapper", "cat", "-reducer", "NONE").succeeded()
    assert [part.count(b"\n") for part in parts()] == sizes
    assert joined("out") == b"0\ta\n2\tbb\n5\t\n6\tc\n9\td\n"


def test_lines_of_a_compressed_file_are_not_shared_out(stream):
    write({"in": gzip.compress(b"a\n")})
    stream(*N_LINES, "-mapper", "cat").failed("only plain text", status=5)


@pytest.mark.parametrize(("more", "count"), [([], 2), (["-D", "mapred.reduce.tasks=3"], 3)])
def test_settings_from_a_file(stream, more, count):
    write({"in": "x\n", "site.xml": SITE})
    flags = "-conf", "site.xml", "-mapper", "printenv my_word"
    stream(*more, *flags, env={"FIRST": "a", "SECOND": ""}).succeeded()
    assert len(parts()) == count and joined("out") == b"a & b\t\n"


def test_aggregate_in_capitals_and_several_cache_files(stream):
    write({"in": "x\n", "a": "LongValueSum:k\t2\n", "b": "LongValueSum:k\t3\n"})
    stream("-cacheFile", "a#p", "b#q", "-mapper", "cat p q", "-reducer", "Aggregate").succeeded()
    assert joined("out") == b"k\t5\n"
