"""How a Streaming job treats its programs, and those that misbehave."""

import os
import shutil
import signal
import tarfile
import zipfile
from pathlib import Path

import pytest
from reference import BOM, assert_same, lines

from .support import contents, joined, names, parts, wait_until, write

MAP_ONLY = "-reducer", "NONE"
MUCH = b"some line\n" * 200_000


def script(stream, text, *flags, role="-mapper", **options):
    write({"script.sh": text})
    others = MAP_ONLY if role == "-mapper" else ("-mapper", "cat")
    return stream(role, "script.sh", "-cmdenv", f"HERE={Path.cwd()}", *others, *flags, **options)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


@pytest.fixture(autouse=True)
def one_line(warpmill):
    write({"in": "a\n"})


def test_no_shell_reads_the_command(stream):
    command = """printf '[%s]'  $HOME * "a 'b'"c'' \\n ; >x |"""
    stream("-mapper", command, *MAP_ONLY).succeeded()
    assert parts() == [b"[$HOME][*][a 'b'][c][\\n][;][>x][|]\t\n"]


@pytest.mark.parametrize(
    "text",
    [
        b"echo ok\n",
        b"#!/usr/bin/env python3\r\nprint('ok')\r\n",
        b'#! /usr/bin/awk -f \nBEGIN { print "ok" }\n',
        BOM + b"#!/usr/bin/env python3\nprint('ok')\n",
        Path(shutil.which("echo")).read_bytes(),
    ],
    ids=["shell", "crlf", "awk", "bom", "binary"],
)
def test_a_program_need_not_be_executable(stream, text):
    write({"bin/echo": text})
    command = "./echo" + " ok" * text.startswith(b"\x7f")
    stream("-file", "bin/echo", "-mapper", command, *MAP_ONLY).succeeded()
    assert parts() == [b"ok\t\n"]


def test_a_file_hides_a_program_only_if_it_is_executable(stream):
    write({"cat": "echo mine"})
    stream("-mapper", "cat", *MAP_ONLY).succeeded()
    assert parts() == [b"a\t\n"]
    os.chmod("cat", 0o755)
    stream("-mapper", "cat", *MAP_ONLY, "--overwrite").succeeded()
    assert parts() == [b"mine\t\n"]


def test_a_missing_interpreter(stream):
    script(stream, "#!/usr/bin/absent\n").failed("/usr/bin/absent", "missing")


def test_files_that_the_command_names_need_no_shipping(stream, monkeypatch):
    write({"job/lib/m.py": "print('m')", "job/in": "", "up.awk": '{ print "r" $1 }'})
    monkeypatch.chdir("job")
    stream("-mapper", "sh -c 'python3 ./lib/m.py|cat'", "-reducer", "awk -f ../up.awk").succeeded()
    assert parts() == [b"rm\t\n"]


def test_a_task_cannot_change_the_users_files_by_their_names(stream):
    os.remove("in"), write({"in/1": "1\n", "in/2": "2\n"})
    write(dict.fromkeys(["buffer", "log", "scratch/mine", "shipped", "folder/shipped"], "mine\n"))
    before = contents()
    command = "tee buffer >>log; cat buffer log; rm -rf scratch/*; "
    command += "chmod u+w shipped folder/*; : >shipped >folder/shipped"
    stream("-files", "shipped,folder", "-mapper", f"sh -c '{command}'", *MAP_ONLY).succeeded()
    assert parts() == [b"1\t\n1\t\n", b"2\t\n2\t\n"]
    shutil.rmtree("out")
    assert contents() == before


def test_shipped_files_find_and_run_each_other(stream):
    write({"src/m.py": "#!/usr/bin/env python3\nimport helper", "src/helper.py": "print('stale')"})
    write({"lib/helper.py": "print('shipped')"})
    stream("-files", "src/m.py,lib/*.py", "-mapper", "sh -c ./m.py", *MAP_ONLY).succeeded()
    assert parts() == [b"shipped\t\n"] and names("src") == ["helper.py", "m.py"]


@pytest.mark.parametrize("archive", ["pack.tgz", "pack.tar", "pack.zip", "pack.jar"])
def test_files_and_archives(stream, archive):
    write({"data/x": "x\n", "data/y": "y\n", "tool": 'cat "$@"'})
    if archive.endswith(("zip", "jar")):
        if not shutil.which("unzip"):
            pytest.skip("the command unzip is missing")
        with zipfile.ZipFile(archive, "w") as packed:
            packed.write("tool", "bin/tool")
    else:
        with tarfile.open(archive, "w:gz" if archive.endswith("gz") else "w") as packed:
            packed.add("tool", "bin/tool")
    shipped = "-files", "data/x,data/y#other,data/", "-archives", f"{archive}#env,{archive}"
    command = f"env/bin/tool x other data/y {archive}/bin/tool"
    stream(*shipped, "-mapper", command, *MAP_ONLY).succeeded()
    assert parts() == [b'x\t\ny\t\ny\t\ncat "$@"\t\n']
    assert names("data") == ["x", "y"]


def test_two_shipped_files_of_one_name(stream):
    write({"other/in": ""})
    stream("-mapper", "cat", "-files", "in,other/in").failed("two shipped files", status=3)


def test_the_environment(stream):
    flags = "-Dmy.own-setting=1 2", "-Dmapred.job.name=n", "-Dlost=1", "-cmdenv", "lost=a b=c"
    flags += "-Dmapreduce.map.env=A=$INHERITED:1, B=2", "-Dmapreduce.reduce.env.A=x,y"
    flags += ("-Dstream.addenvironment=C=1 D=2",)
    show = "-mapper", "sh -c 'env | sed s/^/m./'", "-reducer", "sh -c 'cat; env | sed s/^/r./'"
    stream(*flags, *show, env={"INHERITED": "yes", "my_own_setting": "no"}).succeeded()
    printed = (line.rstrip("\t").partition("=") for line in joined("out").decode().splitlines())
    seen = {name: value for name, _, value in printed}
    job = seen["m.mapreduce_job_id"].removeprefix("job_")
    expected = {
        "m.INHERITED": "yes",
        **{"m.A": "yes:1", "m.B": "2", "r.A": "x,y", "r.B": None, "r.C": "1", "m.D": "2"},
        "m.my_own_setting": "1 2",
        "r.mapreduce_job_name": "n",
        "r.mapred_job_name": "n",
        "m.lost": "a b=c",
        "m.mapreduce_map_input_file": f"file:{Path.cwd()}/in",
        "m.map_input_file": f"file:{Path.cwd()}/in",
        "m.mapreduce_map_input_start": "0",
        "m.mapreduce_map_input_length": "2",
        "m.mapreduce_job_reduces": "1",
        "r.mapreduce_job_maps": "1",
        "m.mapreduce_task_ismap": "true",
        "r.mapreduce_task_ismap": "false",
        "r.mapreduce_task_partition": "0",
        "m.mapreduce_task_id": f"task_{job}_m_000000",
        "r.mapreduce_task_attempt_id": f"attempt_{job}_r_000000_0",
    }
    assert {name: seen.get(name) for name in expected} == expected
    assert Path(seen["m.TMPDIR"]).is_relative_to(stream.temporary.resolve())


def test_programs_run_side_by_side_in_folders_of_their_own(stream):
    os.remove("in"), write({f"in/{n}": f"{n}\n" for n in range(3)})
    meet = """cat > mine; touch "$HERE/met-$mapreduce_task_partition"
        until [ "$(ls "$HERE" | grep -c met-)" = 3 ]; do sleep 0.01; done; cat mine"""
    script(stream, meet, "--threads", 3).succeeded()
    assert parts() == [b"0\t\n", b"1\t\n", b"2\t\n"]


def test_a_pipeline_ends_as_it_does_in_a_shell(stream):
    done = script(stream, "yes | head -1 > /dev/stdout; echo z > /dev/stdout")
    done.succeeded()
    assert parts() == [b"y\t\nz\t\n"] and "Broken pipe" not in done.errors


def test_an_exit_status_fails_the_job(stream):
    stream("-mapper", "grep z", *MAP_ONLY).failed('"grep z"', "attempt 4 of 4", "status 1")
    assert names() == ["in"]
    stream("-Dstream.non.zero.exit.is.failure=false", "-mapper", "grep z", *MAP_ONLY).succeeded()
    assert contents("out") == {"_SUCCESS": b"", "part-00000": b""}


@pytest.mark.parametrize("role", ["-mapper", "-reducer"])
def test_a_failed_attempt_leaves_nothing(stream, role):
    write({"in": MUCH})
    flaky = """cat; echo "reporter:counter:G,runs,1" >&2; n=${mapreduce_task_attempt_id##*_}
        echo "log $n" >&2; echo $n > "$mapreduce_task_output_dir/side"; echo extra
        [ $n != 0 ] || kill -9 $$; [ $n = 2 ]"""
    done = script(stream, flaky, role=role)
    done.succeeded()
    assert_same(joined("out"), MUCH.replace(b"\n", b"\t\n") + b"extra\t\n")
    assert Path("out/side").read_text() == "2\n" and "log 1" not in done.errors
    for phrase in "signal 9", "runs=1\n", "log 2", "tasks=3", "Map input records=200000\n":
        assert phrase in done.errors


def test_the_error_shows_the_end_of_standard_error(stream):
    failing = """#!/usr/bin/env python3
import sys
print("reporter:status:half way", *range(100_000), sep="\\n", file=sys.stderr)
print("\\x1b[2J", {}["absent"])
"""
    done = script(stream, failing, "-Dmapred.reduce.max.attempts=1", role="-reducer")
    done.failed("partition 0 (attempt 1 of 1)", "half way", "\n99999\nTraceback", "KeyError")
    assert len(done.errors) < 3000 and names() == ["in", "script.sh"]


def test_reporter_lines(stream):
    said = [
        "counter:G,n,5",
        "counter:G,n,-7 ",
        "counter:Other group,n,9223372036854775807",
        "counter:G,too,many,1",
        "counter:G,n,1.5",
        "status:fine",
    ]
    text = "".join(f"echo '> {line}' >&2\n" for line in said) + "printf 'last\\033[2J' >&2"
    done = script(stream, text, "-Dstream.stderr.reporter.prefix=> ")
    done.succeeded()
    assert done.errors.startswith("> counter:G,too,many,1\n> counter:G,n,1.5\nlast?[2J\nCounters")
    assert "\tG\n\t\tn=-2\n\tOther group\n\t\tn=9223372036854775807\n" in done.errors


def test_too_many_counters(stream):
    script(stream, "seq -f reporter:counter:G,%g,1 121 >&2").failed("over 120 counters")


def test_a_program_that_floods_standard_error(stream):
    write({"in": MUCH})
    done = script(stream, "yes noise | head -c 30000000 >&2; head -c 30000000 /dev/zero >&2; cat")
    done.succeeded()
    assert done.errors.count("noise\n") == 1000 and "the rest are not shown" in done.errors
    assert_same(joined("out"), MUCH.replace(b"\n", b"\t\n"))


def test_a_program_that_prints_before_it_reads(stream):
    write({"in": MUCH})
    script(stream, "seq 300000; wc -l").succeeded()
    assert_same(joined("out"), lines(b"%d\t" % n for n in [*range(1, 300_001), 200_000]))


@pytest.mark.parametrize("text", ["echo hi", "exec <&-; echo hi", "head -1 >/dev/null; echo hi"])
def test_a_program_that_leaves_its_input(stream, text):
    script(stream, text).succeeded()
    write({"in": MUCH})
    script(stream, text, "--overwrite").failed("before it had read its input")
    script(stream, text, "--overwrite", "-Dstream.minRecWrittenToEnableSkip_=0").succeeded()
    assert parts() == [b"hi\t\n"]


def test_a_program_that_closes_its_outputs_and_reads_on(stream):
    write({"in": MUCH})
    script(stream, 'exec >&- 2>&-; wc -l > "$HERE/count"').succeeded()
    assert Path("count").read_text() == "200000\n"


HANGS = 'sleep 1000 & echo $! > "$HERE/new"; mv "$HERE/new" "$HERE/pid"; wait'


def test_the_time_out(stream):
    write({"in": MUCH})
    flags = "-Dmapred.task.timeout=300", "-Dmapreduce.map.maxattempts=2"
    script(stream, "sleep 1000", *flags).failed("attempt 2 of 2", "nothing for 0.3 s")


def test_a_program_that_leaves_its_output_open(stream):
    flags = "-Dmapred.task.timeout=1500", "-Dmapreduce.map.maxattempts=1"
    script(stream, "sleep 1000 &", *flags).failed("held its output open")


def test_a_status_holds_off_the_time_out(stream):
    slow = "for n in $(seq 50); do echo reporter:status:$n >&2; sleep 0.05; done; cat"
    script(stream, slow, "-Dmapreduce.task.timeout=2000").succeeded()
    assert parts() == [b"a\t\n"]


def test_one_failure_ends_the_other_tasks(stream):
    os.remove("in"), write({"in/1": "", "in/2": ""})
    fails = 'until [ -e "$HERE/pid" ]; do sleep 0.01; done; exit 7'
    text = f"if [ $mapreduce_task_partition = 0 ]; then {HANGS}; else {fails}; fi"
    script(stream, text, "--threads", 2).failed("in/2", "status 7")
    wait_until(lambda: is_gone(int(Path("pid").read_text())))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_stopping(stream, stop):
    write({"script.sh": HANGS})
    job = stream.start("-mapper", "script.sh", "-cmdenv", f"HERE={Path.cwd()}", *MAP_ONLY)
    wait_until(Path("pid").exists)
    (workspace,) = stream.temporary.iterdir()
    assert workspace.stat().st_mode & 0o077 == 0
    job.send_signal(stop)
    assert job.finish().status == -stop
    sleeper = int(Path("pid").read_text())
    if stop == signal.SIGKILL:
        wait_until(lambda: is_gone(sleeper))
        stream("-mapper", "cat", *MAP_ONLY).succeeded()
        shutil.rmtree("out")
    wait_until(lambda: is_gone(sleeper))
    assert (names(), names(stream.temporary)) == (["in", "pid", "script.sh"], [])


def test_side_files(stream):
    os.remove("in"), write({"in/1": "one\n", "in/2": "two\n"})
    saves = 'cd "$mapreduce_task_output_dir"; mkdir -p a/b; cat > a/b/$mapreduce_task_partition'
    script(stream, saves, "-lazyOutput").succeeded()
    files = {name: text for name, text in contents("out").items() if text is not None}
    assert files == {"_SUCCESS": b"", "a/b/0": b"one\n", "a/b/1": b"two\n"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("touch same", "two tasks"), ("touch _SUCCESS", "reserved"), ("ln -s / x", "plain files")],
)
def test_side_files_that_are_refused(stream, text, cause):
    os.remove("in"), write({"in/1": "", "in/2": ""})
    script(stream, f'cd "$mapreduce_task_output_dir"; {text}').failed(cause)
    assert names() == ["in", "script.sh"]


def test_a_full_disk_is_not_the_programs_fault(stream):
    write({"in": MUCH})
    done = script(stream, "cat", file_limit=1 << 20)
    done.failed("cannot write out/part-00000")
    assert "attempt" not in done.errors and names() == ["in", "script.sh"]
