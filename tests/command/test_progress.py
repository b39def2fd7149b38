"""What a run shows on standard error: the summary, the job's log and the progress bar."""

import contextlib
import os
import pty
import re
import select
import signal
import struct
import termios
from fcntl import ioctl

import pytest

from .support import MISBEHAVE, PATIENCE, write

ERASE = "\r\x1b[K"


class Terminal:
    def __init__(self):
        self.screen, self.device = pty.openpty()
        self.shown = ""

    def read_more(self):
        assert select.select([self.screen], [], [], PATIENCE)[0], self.shown
        self.shown += os.read(self.screen, 4096).decode()

    def read_until(self, pattern):
        while not re.search(pattern, self.shown):
            self.read_more()

    def read_to_end(self):
        os.close(self.device)
        self.device = None
        # Linux ends a terminal that nobody has open with an error.
        with contextlib.suppress(OSError):
            while True:
                self.read_more()
        return self.shown


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    opened = Terminal()
    yield opened
    os.close(opened.screen)
    if opened.device is not None:
        os.close(opened.device)


def start_stuck_halfway(warpmill, terminal):
    write({"in": "fine\n" * 2000 + "map loop\n" + "fine\n" * 2000})
    flags = "--split-size", "1K", "--threads", "1"
    return warpmill.start(MISBEHAVE, "in", "out", *flags, quiet=False, stderr=terminal.device)


def test_summary(warpmill):
    write({"in": "a\nb\na\n"})
    done = warpmill.run(MISBEHAVE, "in", "out", quiet=False)
    assert done.succeeded() == b""
    counters = dict(re.findall(r"^\t\t(.+)=(\d+)$", done.errors, re.M))
    expected = {
        "Map input records": "3",
        "Map output records": "3",
        "Reduce input groups": "2",
        "Reduce output records": "2",
        "Bytes Read": "6",
        "Bytes Written": "8",
        "Lines seen": "3",
    }
    assert expected.items() <= counters.items()
    assert done.errors.startswith(f"Counters: {len(counters)}\n\tMap-Reduce Framework\n")
    assert re.search(r"\nRead 6 B in [\d.]+ s on .+; the output is in out\n$", done.errors)
    assert "\r" not in done.errors


def test_quiet_keeps_only_the_jobs_log(warpmill):
    done = warpmill.run(MISBEHAVE, "-", "-", feed=b"map log\n")
    assert (done.succeeded(), done.errors) == (b"map log\t1\n", "seen in map\n")


def test_bar_shows_rate_and_time_left_until_interrupted(warpmill, terminal):
    job = start_stuck_halfway(warpmill, terminal)
    terminal.read_until(r"map +\[#+\.+\] +\d+% +[\d.]+ kB +[\d.]+ .?B/s +\d+:\d\d left")
    job.send_signal(signal.SIGINT)
    assert job.finish().status == -signal.SIGINT
    assert terminal.read_to_end().endswith(ERASE)


def test_bar_fits_a_narrow_terminal(warpmill, terminal):
    ioctl(terminal.device, termios.TIOCSWINSZ, struct.pack("4H", 24, 30, 0, 0))
    start_stuck_halfway(warpmill, terminal)
    terminal.read_until(r"\[#.*\r")
    assert max(map(len, terminal.shown.split(ERASE))) < 30


def test_bar_for_a_stream_gives_way_to_the_summary(warpmill, terminal):
    job = warpmill.start("sort", "-", "out", quiet=False, stderr=terminal.device)
    terminal.read_until(r"map +0 B +0 B/s")
    job.finish(b"a\n").succeeded()
    assert terminal.read_to_end().split(ERASE)[-1].startswith("Map input records: 1")


def test_no_bar_among_results(warpmill, terminal):
    streams = {"stdout": terminal.device, "stderr": terminal.device}
    job = warpmill.start("sort", "-", "-", quiet=False, **streams)
    # Long enough for a bar to have been drawn.
    select.select([terminal.screen], [], [], 0.5)
    job.finish(b"b\na\n").succeeded()
    assert terminal.read_to_end().startswith("a\r\nb\r\nMap input records: 2")


@pytest.mark.parametrize("verbose", [[], ["--verbose"]])
def test_a_terminal_gets_a_short_summary(warpmill, terminal, verbose):
    write({"in": "a\nb\na\n"})
    warpmill.run(MISBEHAVE, "in", "out", *verbose, quiet=False, stderr=terminal.device).succeeded()
    lines = terminal.read_to_end().split(ERASE)[-1].splitlines()
    assert ("\t\tSpilled Records=0" in lines) == bool(verbose)
    assert verbose or lines[:-2] == [
        "Map input records: 3",
        "Map output records: 3",
        "Reduce output records: 2",
        "Lines seen: 3",
    ]
