"""Starts the command in a test's own folder, and looks at what it leaves there."""

import os
import re
import resource
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from library import BUILD, JOBS, RANKS, ROOT

WARPMILL = BUILD / "warpmill"
MISBEHAVE = JOBS / "mistakes" / "misbehave.c"

# Seconds. Only a hang should ever reach it, or a sanitizer for the GPU.
PATIENCE = int(os.environ.get("WARPMILL_TEST_PATIENCE", "120"))


@dataclass
class Outcome:
    status: int
    output: bytes
    errors: str

    def succeeded(self):
        """Returns the standard output."""
        assert self.status == 0, self.errors
        return self.output

    def failed(self, *phrases, status=1):
        assert self.status == status, self.errors
        for phrase in phrases:
            assert str(phrase) in self.errors


class Process(subprocess.Popen):
    def finish(self, feed=None):
        output, errors = self.communicate(feed, timeout=PATIENCE)
        errors = (errors or b"").decode(errors="replace")
        # In a sanitized build, a report must not pass for the failure that a test expects.
        assert "--debug" in self.args or not re.search("Sanitizer:|runtime error", errors), errors
        return Outcome(self.returncode, output, errors)

    def feed_all(self, text):
        """Ends standard input with `text`, and returns once the job has begun to read."""
        more_than_a_pipe_holds = b"filler\n" * 200_000
        self.stdin.write(more_than_a_pipe_holds + text)
        self.stdin.close()
        self.stdin = None


class Command:
    def __init__(self):
        self.started = []

    def spawn(self, *args, env=None, file_limit=None, ignore=(), launcher=(), **options):
        def prepare():
            for number in ignore:
                signal.signal(number, signal.SIG_IGN)
            if file_limit:
                resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))

        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
        if RANKS and args[:1] in (("run",), ("streaming",)):
            args = args[0], "--devices", ",".join("0" * RANKS), *args[1:]
        # With preexec_fn, Python forks this large process, which takes longer than most runs.
        if ignore or file_limit:
            options["preexec_fn"] = prepare
        process = Process([*launcher, WARPMILL, *args], env=environment, **options)
        self.started.append(process)
        return process

    def __call__(self, *args, feed=None, **options):
        return self.spawn(*args, **options).finish(feed)

    def start(self, *args, backend="cpu", quiet=True, **options):
        """Starts `warpmill run ARGS`."""
        flags = ["--backend", backend] + ["--quiet"] * quiet
        return self.spawn("run", *flags, *args, **options)

    def run(self, *args, feed=None, **options):
        return self.start(*args, **options).finish(feed)

    def end_all(self):
        for process in self.started:
            with process:
                process.kill()


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write(files):
    """Creates files, and their folders, from a mapping of path to text or bytes."""
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def names(folder="."):
    return sorted(os.listdir(folder))


def contents(folder="."):
    """All that is under a folder, hidden or not: each path with its bytes, if it is a file."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in Path(folder).rglob("*")
    }


def joined(folder):
    return b"".join(part.read_bytes() for part in sorted(Path(folder).glob("part-*")))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def line_of(text, phrase):
    """The number of the one line that has the phrase."""
    (number,) = (n for n, line in enumerate(text.splitlines(), 1) if phrase in line)
    return number


def parts(folder="out"):
    return [part.read_bytes() for part in sorted(Path(folder).glob("part-*"))]


def make_false_gpu(folder):
    """A plug-in beside a copy of the library. It fails once it is given a job's code."""
    source, plugin = ROOT / "tests/command/false_gpu.c", f"{folder}/libwarpmill-cuda.so"
    includes = f"-I{ROOT}/src", f"-I{ROOT}/include"
    subprocess.run(["cc", "-shared", "-fPIC", *includes, source, "-o", plugin], check=True)


def false_gpu_here():
    """The environment in which the library finds such an sm_90 in this folder."""
    tried = subprocess.run([WARPMILL, "compile", "sort", "sm_90"], capture_output=True, text=True)
    if tried.returncode:
        pytest.skip(tried.stderr.strip())
    shutil.copy(BUILD / "libwarpmill.so.0", ".")
    make_false_gpu(".")
    libraries = filter(None, [os.getcwd(), os.environ.get("LD_LIBRARY_PATH")])
    return {"LD_LIBRARY_PATH": ":".join(libraries), "ARCHITECTURE": "90"}
