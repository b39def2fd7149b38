"""Compiled Python against CPython. A call that gives up is always right, so those are counted."""

import os
import random
import re
import sys

import pytest
from library import JOBS

from . import programs
from .plainly import run_plainly

SEEDS = range(int(os.environ.get("WARPMILL_TEST_SEEDS", 2)))
EVERY_FORM = [(kind, form) for kind, forms in programs.FORMS.items() for form in forms]
GROUPS = 6


@pytest.fixture
def compare(mill, tmp_path, capsys):
    def given_up(result):
        return result.counters.get("Records run in Python", 0)

    def worst_cases(job, cases, records, tries):
        shares = ["\n".join(records[at * tries :][:tries]).encode() for at in range(len(cases))]
        counts = [given_up(mill.run(job, share)) for share in shares]
        return "\n".join(map(str, sorted(zip(counts, cases, strict=True))[::-1][:5]))

    def compare_cases(cases, chance, tries, most_given_up):
        job = tmp_path / "job.py"
        job.write_text(programs.program(cases))
        records = [
            programs.record(chance, case) for case in range(len(cases)) for _ in range(tries)
        ]
        result = mill.run(job, "".join(f"{record}\n" for record in records).encode())
        for line, cause in re.findall(r":(\d+) is not compiled.*?: (.*)", capsys.readouterr().err):
            pytest.fail(f"{cause}: {job.read_text().splitlines()[int(line) - 1]}")
        found, expected = (
            text.split(b"case\t")[1:] for text in (bytes(result.data), run_plainly(job, records))
        )
        for at, (one, other) in enumerate(zip(found, expected, strict=True)):
            assert one.decode() == other.decode(), "\n".join([*cases[at // tries], records[at]])
        assert given_up(result) <= most_given_up * len(records), worst_cases(
            job, cases, records, tries
        )

    return compare_cases


@pytest.mark.parametrize("group", range(GROUPS))
def test_each_form(compare, group):
    chance = random.Random(group + 100 * len(SEEDS))
    forms = EVERY_FORM[group::GROUPS]
    compare(
        [[programs.shown(kind, programs.fill(form, chance, 0))] for kind, form in forms],
        chance,
        100 * len(SEEDS),
        0.01,
    )


def test_each_statement(compare):
    chance = random.Random(len(SEEDS))
    cases = [[programs.fill(form, chance, 0)] for form in programs.STATEMENTS]
    compare(cases, chance, 100, 0.01)


def test_functions_that_round(compare):
    chance = random.Random(1)
    compare(
        [[programs.shown("F", programs.fill(form, chance, 0))] for form in programs.ROUNDING],
        chance,
        500,
        0.02,
    )


def test_big_ints(mill, tmp_path):
    job = tmp_path / "job.py"
    job.write_text("""import json, math
def mapper(line):
    n = int(line)
    h, g = [(n + 9) * k % 2**64 >> k % n % 8 * 9 for k in (0x9E3779B97F4A7C15, 0xFF51AFD7ED558CCD)]
    w = h * g
    yield h + g & 2**64 - 1, (w + h) % (2**61 - 1), w % (g + 1), w // (g + 1), w >> 64, w % 2**64
    yield w // 2**65, w % 2**66 >> 3, h ^ g, h | g, h & g, (w ^ h) >> n % 200 & 255, -n & h
    yield (h << n % 64) % 1000003, (w | h) - w, h < g, h == g, w >= h, h > -n, h == line, w != w
    yield min(math.inf, h), w < math.inf, sorted([h, g, n]), {h: 1, g: 2}[h], h / 2**64
    yield 1 << 69 + n % 2 in {2**70, 7}, 1 << 69 + n % 2 in {2**70: 1}.keys(), h.bit_count()
    yield hex(h), bin(g), f"{h:016x}|{g:>25,}", "%d" % h, json.dumps([h]), int(h), bool(w)
    yield isinstance(h, int), type(h) is float
""")
    records = [str(number) for number in range(1, 20000)]
    result = mill.run(job, "\n".join(records).encode())
    assert bytes(result.data) == run_plainly(job, records)
    assert "Records run in Python" not in result.counters


def test_dicts_that_grow_while_they_are_walked(mill, tmp_path):
    """A dict may grow when one of its keys is stored again, or on a GPU with another call's."""
    job = tmp_path / "job.py"
    job.write_text("""def mapper(line):
    size, gaps = map(int, line.split())
    squares = {}
    for n in range(size):
        squares[n] = n * n
    for n in range(0, min(gaps, size), 2):
        del squares[n]
    for n in squares:
        squares[n] += 1
    squares[-1] = 0
    yield repr(squares)
""")
    records = [f"{size} {gaps}" for gaps in (0, 1, 30) for size in range(140)]
    result = mill.run(job, "\n".join(records).encode())
    assert bytes(result.data) == run_plainly(job, records)
    assert "Records run in Python" not in result.counters


def test_the_case_and_class_of_every_character(mill, tmp_path):
    job = tmp_path / "job.py"
    job.write_text(r"""import re
def mapper(line):
    yield line.lower(), line.upper(), line.casefold(), "|".join(re.findall(r"\w+", line))
""")
    codes = [*range(32, 0xD800), *range(0xE000, 0x20100)]
    records = ["".join(map(chr, codes[at : at + 61])) + "aZ" for at in range(0, len(codes), 61)]
    result = mill.run(job, "\n".join(records).encode())
    assert bytes(result.data) == run_plainly(job, records)
    assert "Records run in Python" not in result.counters


def test_big_ints_as_keys_and_values(mill, tmp_path):
    job = tmp_path / "job.py"
    job.write_text("""def mapper(line):
    word = (int(line) * 0x9E3779B97F4A7C15 & 2**64 - 1) >> int(line) % 13
    yield word, [word]
    yield -(word >> 1), word
    yield (1 << int(line) % 64) - 1, -(1 << int(line) % 63) - 1
def reducer(key, values):
    yield key, repr(list(values))
""")
    records = [str(number) for number in range(3000)]
    result = mill.run(job, "\n".join(records).encode())
    assert bytes(result.data) == run_plainly(job, records)
    assert not [name for name in result.counters if "Python" in name]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_expressions(compare, seed):
    chance = random.Random(seed)
    kinds = chance.choices([*programs.FORMS], k=25)
    compare(
        [[programs.shown(kind, programs.fill(kind, chance, 3))] for kind in kinds], chance, 100, 0.1
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_random_statements(compare, seed):
    chance = random.Random(seed)
    cases = [[line for _ in range(3) for line in programs.statement(chance, 2)] for _ in range(8)]
    compare(cases, chance, 200, 0.1)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_patterns(mill, tmp_path, seed):
    chance = random.Random(seed)
    flags = 0, 0, re.I, re.M, re.S, re.A, re.A | re.I
    patterns = [(programs.random_pattern(chance), int(chance.choice(flags))) for _ in range(150)]
    if sys.version_info < (3, 11):  # There a lazy repeat of groups is left to CPython.
        patterns = [each for each in patterns if not re.search(r"\)([*+?]|{.*})\?", each[0])]
    patterns += [(r"(\w)(b|a)?\1", 0), (r"(?:(a)|b)+\1?", 0)]
    job = tmp_path / "job.py"
    job.write_text(f"""import json, re
PATTERNS = [re.compile(*each) for each in {patterns!r}]
def mapper(line):
    at, text = json.loads(line)
    found = [(m.span(), m.groups(), m.lastindex) for m in PATTERNS[at].finditer(text)]
    yield ascii((at, text, found, bool(PATTERNS[at].fullmatch(text)), PATTERNS[at].sub("-", text)))
""")
    texts = [
        "".join(chance.choices("aaabbAé 1\nKßΣς\u212a", k=chance.randrange(9))) for _ in range(60)
    ]
    records = [programs.json.dumps([at, text]) for at in range(len(patterns)) for text in texts]
    result = mill.run(job, "\n".join(records).encode())
    for found, expected in zip(
        bytes(result.data).splitlines(), run_plainly(job, records).splitlines(), strict=True
    ):
        assert found == expected, patterns[int(found[1:].split(b",")[0])]
    assert "Records run in Python" not in result.counters


def test_patterns_of_one_run(mill, tmp_path):
    chance = random.Random(1)
    repeats = "+", "{2}", "{1,2}", "{2,}", "{2,3}"
    patterns = [(atom + chance.choice(repeats), 0) for atom in programs.ATOMS]
    patterns += [("k+", int(re.I)), (r"\w{2,}", int(re.A)), (".+", int(re.S)), ("a*", 0)]
    calls = ", ".join(f"re.findall({pattern!r}, text, {flags})" for pattern, flags in patterns)
    job = tmp_path / "job.py"
    job.write_text(f"""import json, re
def mapper(line):
    text = json.loads(line)
    found = [{calls}, re.findall(rb"[^a]{{1,3}}", text.encode())]
    found += [[word for word in each.split()] for each in (text, text.encode())]
    yield ascii((text, found, [len(word) for words in found for word in words]))
""")
    texts = [chance.choices("aaabbAé 1\nKßΣς\u212a", k=chance.randrange(20)) for _ in range(400)]
    # A CPU takes 16 bytes of ASCII at once.
    texts += [chance.choices("aaaaaabbA_ 1\n\x1ck" * 3 + "é", k=size) for size in [*range(60)] * 9]
    records = [programs.json.dumps("".join(text)) for text in texts]
    result = mill.run(job, "\n".join(records).encode())
    assert bytes(result.data) == run_plainly(job, records)
    assert "Records run in Python" not in result.counters


@pytest.mark.parametrize("group", range(5))
def test_steps_are_taken_when_cpython_takes_them(mill, monkeypatch, group):
    monkeypatch.setenv("GROUP", str(group))
    job, chance = JOBS / "python" / "timing.py", random.Random(1)
    texts = [
        " ".join(chance.choices(["1", "22", "x", "é"], k=chance.randrange(7))) for _ in range(40)
    ]
    for cases in "0", "123456":
        records = [f"{case}|{text}" for case in cases for text in texts]
        result = mill.run(job, "\n".join(records).encode())
        assert bytes(result.data).splitlines() == run_plainly(job, records).splitlines()
        assert ("Records run in Python" in result.counters) == (cases != "0")


def test_a_conditional_gives_up_only_the_branch_that_is_not_compiled(mill, tmp_path):
    job, records = tmp_path / "job.py", ["a", "bb", "c"]
    job.write_text("""def mapper(line):
    yield repr(line if len(line) % 2 else line.encode("utf-16"))
""")
    result = mill.run(job, "\n".join(records).encode())
    assert bytes(result.data) == run_plainly(job, records)
    assert result.counters["Records run in Python"] == 1


@pytest.mark.parametrize(
    ("pair", "rest"),
    [
        (
            'n % 3, (n, {"n": n}) if n % 2 else (n, n)',
            """def reducer(key, values):
    for _, row in values:
        if isinstance(row, dict):
            row["key"] = key
    yield repr([row for _, row in values])""",
        ),
        ("n % 3, n", "def combiner(a, b):\n    b = 1\n    return a + b"),
        ("n // 2, 2 if n % 2 else 2.0", "combiner = max"),
        ("n % 7 * 0x9E3779B97F4A7C15 % 2**64, 1", "def combiner(a, b):\n    return a + b"),
    ],
)
def test_what_reduce_is_given(mill, tmp_path, pair, rest):
    job, records = tmp_path / "job.py", [str(number) for number in range(30)]
    job.write_text(f"def mapper(line):\n    n = int(line)\n    yield {pair}\n{rest}\n")
    result = mill.run(job, "\n".join(records).encode())
    assert bytes(result.data) == run_plainly(job, records)
    assert not [name for name in result.counters if "Python" in name]


def test_a_sum_of_containers_takes_no_copies(mill, tmp_path):
    job, records = tmp_path / "job.py", [str(number) for number in range(5000)]
    job.write_text("""from collections import Counter
def mapper(line):
    yield "list", [line]
    yield "counts", Counter([int(line) % 999, line[0]])
def combiner(a, b):
    return a + b
def reducer(key, values):
    yield key, repr(dict(values[0]) if key == "counts" else values[0])
""")
    result = mill.run(job, "\n".join(records).encode())
    assert bytes(result.data) == run_plainly(job, records)
    assert not [name for name in result.counters if "Python" in name]


def test_every_character(mill, tmp_path):
    job = tmp_path / "job.py"
    job.write_text("""import re
def mapper(line):
    for code in range(int(line), int(line) + 256):
        c = chr(code)
        tests = c.isalpha(), c.isalnum(), c.isdigit(), c.isnumeric(), c.isspace()
        tests += c.islower(), c.isupper(), c.istitle(), c.isidentifier(), ("a" + c).isidentifier()
        texts = c.lower(), c.upper(), (c + "a").title(), c.casefold(), c.swapcase()
        texts += (("a" + c + "Σ").lower(),)
        if any(tests) or c.isprintable():
            bits = sum(t << i for i, t in enumerate(tests))
            yield repr((texts, bits, re.findall(r"(\\w)|(?i:[a-zé])", c)))
""")
    records = [str(code) for code in range(0, 0x20000, 256) if not 0xD800 <= code < 0xE000]
    result = mill.run(job, "\n".join(records).encode())
    assert bytes(result.data).splitlines() == run_plainly(job, records).splitlines()
    assert "Records run in Python" not in result.counters
