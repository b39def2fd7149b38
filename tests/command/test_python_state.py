"""A job in Python whose calls change its state is refused, and one that only reads it is not."""

import subprocess
import sys
from pathlib import Path

import pytest

from .support import line_of, names, write
from .test_python import IN_CPYTHON, THIS_PYTHON


@pytest.mark.parametrize(
    "change",
    [
        "global N; N += 1",
        "SEEN.add(line)",
        "CACHE[line] = 1",
        "del CACHE[line]",
        "CACHE['a'].append(1)",
        "[SEEN.add(c) for c in line]",
        "next(NUMBERS)",
        "mapper.calls = 1",
        "kept.append(line)",
    ],
)
def test_changing_the_module_is_refused(warpmill, job, change):
    source = f"""N, SEEN, CACHE, NUMBERS = 0, set(), {{}}, iter(range(9))
def helper(line, kept=[]):
    {change}
def mapper(line):
    yield helper(line)
"""
    job(source).failed(f"job.py:{line_of(source, change)} changes", "warpmill.count")
    warpmill("compile", "job.py").failed("job.py:3 changes")


HELPER = """seen = set()
def is_new(line):
    size = len(seen)
    seen.add(line)
    return len(seen) > size
"""
CLASS = """class Thing:
    {}
    def next(self, line):
        {}
THING = Thing()
"""
SINGLETON = "import functools, random\n@functools.cache\ndef only(): return {}"


def with_attribute(value, statement):
    return CLASS.format(f"def __init__(self): self.held = {value}", statement)


# The top level, the mapper's statement, and the name in the message.
CHANGES = {
    "alias": ("SEEN = set()", "mine = SEEN; mine.add(line)", "SEEN"),
    "argument": ("import heapq; TOP = []", "heapq.heappush(TOP, line)", "TOP"),
    "inner": ("ALL = {'a': ([0], 1)}", "mine = ALL['a'][0]; mine[0] += 1", "ALL"),
    "ordered": (
        "import collections; D = collections.OrderedDict(a=1, b=2, c=3)",
        "D.move_to_end('a')",
        "D",
    ),
    "module": ("import helper", "helper.seen.add(line)", "helper.seen"),
    "inner-import": ("", "from helper import is_new; is_new(line)", "helper.seen"),
    "set": (with_attribute("set()", "self.held.add(line)"), "THING.next(line)", "THING.held"),
    "after-a-table": (
        "BIG = {n: [0] * 999 for n in range(999)}\n" + with_attribute("[]", "self.held += [line]"),
        "THING.next(line)",
        "THING.held",
    ),
    "number": (with_attribute("0", "self.held += 1"), "THING.next(line)", "THING.held"),
    "bits": (
        with_attribute("bytearray(1 << 20)", "self.held[:9999] = b'1' * 9999"),
        "THING.next(line)",
        "THING.held",
    ),
    "array": (
        "import numpy\n" + with_attribute("numpy.zeros((9, 9))", "self.held[1, 2] += 1"),
        "THING.next(line)",
        "THING.held",
    ),
    "tally": (
        "from collections import defaultdict\n"
        + with_attribute("defaultdict(int)", "self.held[line] += 1"),
        "THING.next(line)",
        "THING.held",
    ),
    "count": (
        "import itertools\n" + with_attribute("itertools.count()", "return next(self.held)"),
        "THING.next(line)",
        "THING.held",
    ),
    "slot": (
        CLASS.format("__slots__ = ('last',)", "self.last = line") + "THING.last = None",
        "THING.next(line)",
        "THING.last",
    ),
    "class": (CLASS.format("n = 0", "Thing.n += 1"), "THING.next(line)", "Thing.n"),
    "shadow": (CLASS.format("n = 0", "self.n += 1"), "THING.next(line)", "THING,"),
    "method": (
        with_attribute("[]", "self.held.append(line)") + "take = THING.next; del THING",
        "take(line)",
        "take.held",
    ),
    "closure": (
        "def make():\n    seen = set()\n    return [lambda x: seen.add(x)]\nSTEPS = make()",
        "STEPS[0](line)",
        "STEPS.seen",
    ),
    "vocabulary": (
        "from collections import defaultdict; IDS = defaultdict(lambda: len(IDS))",
        "IDS[line]",
        "IDS",
    ),
    "numbering": (
        "import collections, itertools; IDS = collections.defaultdict(itertools.count().__next__)",
        "IDS[line]",
        "IDS",
    ),
    "file": ("OUT = open('rest', 'w')", "print(line, file=OUT)", "the file rest"),
    "writer": (
        "import csv; OUT = csv.writer(open('rest', 'w'))",
        "OUT.writerow([line])",
        "the file rest",
    ),
    "reading": ("REST = open('helper.py')", "REST.readline()", "the file helper.py"),
    "singleton": (SINGLETON.format("set()"), "only().add(line)", "only()"),
    "one-file": (SINGLETON.format("open('rest', 'a')"), "only().write(line)", "the file rest"),
    "one-generator": (SINGLETON.format("random.Random(1)"), "only().random()", "only()"),
    "generator": ("import random; RNG = random.Random(1)", "RNG.random()", "RNG"),
    "seeded": ("import random; random.seed(1)", "random.random()", "the generator that random"),
    "numpy": ("import numpy.random", "numpy.random.rand()", "the generator of numpy.random"),
    "numpy-own": ("import numpy; RNG = numpy.random.default_rng()", "RNG.random()", "RNG"),
}


@pytest.mark.parametrize("case", CHANGES)
def test_a_change_that_the_source_hides_is_found_as_it_happens(job, case):
    top, statement, name = CHANGES[case]
    write({"helper.py": HELPER})
    source = f"{top}\ndef mapper(line):\n    {statement}\n    yield line\n"
    job(source, output="out", env=THIS_PYTHON).failed(f"has changed {name}", "no order")
    assert "out" not in names()


@pytest.mark.parametrize("first", ["", IN_CPYTHON], ids=["compiled", "in CPython"])
def test_looking_up_missing_keys_is_no_change(job, first):
    source = f"""from collections import defaultdict
PAIRS = defaultdict(lambda: defaultdict(int))
PAIRS["b"]["a"] = 7
NAMES = defaultdict(lambda: float("nan"))
def mapper(line):
{first}    yield PAIRS[line[0]][line[-1]], NAMES[line]
"""
    assert job(source, "b a\nb\nc d\n").succeeded() == b"7\tnan\n0\tnan\n0\tnan\n"


def test_caches_and_state_of_a_call_are_no_change(job):
    write(
        {
            "vendor/library/__init__.py": "memo = {}\nsize = lambda x: memo.setdefault(x, len(x))",
            "vendor/library-1.dist-info/METADATA": "",
        }
    )
    source = """import enum, functools, logging, random, re, sys, warnings
sys.path.append("vendor")
import library
SEEN, NOT_A_NUMBER, LOG = [1], [float("nan")], logging.getLogger("job")
Bits = enum.Flag("Bits", "A B")
class Rules:
    @functools.cached_property
    def word(self):
        return re.compile("[a-z]")
RULES = Rules()
@functools.cache
def double(text):
    return text * 2
def mapper(line):
    SEEN = []
    SEEN.append(line)
    LOG.debug(line)
    warnings.warn("old", PendingDeprecationWarning)
    draws = random.random() < 1, random.Random(line).random() < 1
    yield len(SEEN), (Bits.A | Bits.B).value, double(RULES.word.findall(line)[-1]), all(draws)
    yield library.size(line)
"""
    expected = b"1\t3\taa\tTrue\n3\n1\t3\tbb\tTrue\n1\n"
    assert job(source).succeeded() == expected


def test_a_log_and_what_the_top_level_writes_are_kept(job):
    source = """import logging
logging.basicConfig(filename="log", format="%(message)s")
NOTES = open("notes", "w")
NOTES.write("started")
def mapper(line):
    logging.warning(line)
    yield line
"""
    assert job(source, "a\n").succeeded() == b"a\n"
    assert (Path("log").read_text(), Path("notes").read_text()) == ("a\n", "started")


def test_a_singleton_that_is_only_read(job):
    source = SINGLETON.format("{*open('in').read().split()}")
    assert job(f"{source}\ndef mapper(line):\n    yield line in only()\n").succeeded() == (
        b"False\nTrue\n"
    )


def test_each_worker_has_its_own_place_in_a_file(job):
    write({"numbers": "".join(f"{n:08}" for n in range(5000))})
    source = """import time
NUMBERS = open("numbers", "rb", buffering=0)
def mapper(line):
    NUMBERS.seek(8 * int(line))
    time.sleep(0)
    yield int(NUMBERS.read(8))
"""
    text = "".join(f"{n * 7919 % 5000}\n" for n in range(20000))
    assert job(source, text, "--threads=4", "--split-size=2k").succeeded().decode() == text


def test_a_seed_for_the_top_level_alone_is_no_change(job):
    source = f"""import random
random.seed(1)
SALT = random.getrandbits(32)
def mapper(line):
{IN_CPYTHON}    yield SALT
"""
    script = f"{source}print(*mapper(''))"
    expected = subprocess.check_output([sys.executable, "-c", script])
    assert job(source, "a\n").succeeded() == expected


@pytest.mark.skipif(sys.version_info < (3, 15), reason="lazy imports need Python 3.15")
def test_lazy_imports_are_compiled_and_checked(job):
    write({"helper.py": HELPER})
    source = """lazy import re
lazy import absent
def mapper(line):
    yield len(re.findall("[a-z]", line)) if line else absent.name
"""
    outcome = job(source, env=THIS_PYTHON, quiet=False)
    assert outcome.succeeded() == b"2\n1\n" and "run in Python" not in outcome.errors
    source = "lazy from helper import is_new\ndef mapper(line):\n    yield is_new(line)\n"
    job(source, env=THIS_PYTHON).failed("helper.py:4 changes seen")
