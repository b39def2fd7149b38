"""The part of the C library that a job has."""

import math
import random
import string

import pytest
from library import JOBS
from reference import assert_answers, java_float, random_text, rows

JOB = JOBS / "helpers" / "libc.c"


def test_maths(run):
    chance = random.Random(1)
    table = [(2.5, 1.0), (-0.5, 3.0), (-3.5, -2.0)]
    table += [(chance.uniform(-20, 20), chance.uniform(-5, 5)) for _ in range(200)]
    answers = run(JOB, rows(table), defines={"call": "maths"}).text.splitlines()
    for (x, y), answer in zip(table, answers, strict=True):
        size = abs(x)
        exact = [math.sqrt(size), size, math.floor(x), math.ceil(x), math.trunc(x)]
        exact += [math.copysign(math.floor(size + 0.5), x), round(x), math.fmod(x, y), min(x, y)]
        # The last would differ if a compiler fused the two operations.
        exact += [math.copysign(x, y), math.nextafter(x, y), x * 8, size, x * y + x]
        close = [math.exp(x), math.log(size), math.log2(size), math.sin(x), math.cos(x)]
        close += [math.tanh(x), math.atan2(x, y), math.hypot(x, y), size**y, math.erf(x)]
        results = [float(word) for word in answer.split()]
        assert results[: len(exact)] == exact
        assert results[len(exact) :] == pytest.approx(close, rel=1e-14)


def test_strings(run):
    def order(a, b):
        return (a > b) - (a < b)

    chance = random.Random(2)
    cases = []
    for _ in range(500):
        a, b = (random_text(chance, b"aaab\xe9", chance.choice([3, 20])) for _ in range(2))
        facts = (len(a), order(a, b), order(a[:2], b[:2]), a.find(b"b"), a.find(b"\xe9"), a)
        cases.append(((a, b), b"%d %d %d %d %d >%s 0" % facts))
    assert_answers(run, JOB, "strings", cases)


def test_ctype(run):
    cases = []
    for code in range(256):
        c = bytes([code])
        facts = [c.isdigit(), c.islower(), c.isupper(), c.isalpha(), c.isalnum(), c.isspace()]
        facts += [chr(code) in string.hexdigits, chr(code) in string.punctuation]
        facts += [32 <= code < 127, code < 32 or code == 127]
        cases.append(((code,), (b"%d" * 10 + b" %d %d") % (*facts, *c.lower(), *c.upper())))
    assert_answers(run, JOB, "ctype", cases)


def test_limits(run):
    expected = b"-128 %d %d %d " % (2**31 - 1, -(2**63), 2**64 - 1)
    expected += b"1.7976931348623157E308 2.220446049250313E-16 3.4028235E38 111"
    assert_answers(run, JOB, "limits", [((), expected)])


def test_a_jobs_own_names_tables_and_recursion(run):
    cases = [
        ((n,), b"%d %s 0 %d %d" % (min(n, 3), java_float(max(n, 2.5) * 1.0), (n % 4) ** 2, term))
        for n, term in enumerate([0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144])
    ]
    assert_answers(run, JOB, "own", cases)
