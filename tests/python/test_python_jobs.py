"""Jobs in the styles that people write, against a plain loop in CPython."""

import functools
import importlib
import json
import linecache
import random
import re
import runpy
import sys
import types
import xml.sax.saxutils

import pytest
from library import JOBS, ROOT

from .plainly import run_plainly

WORDS = (
    "the a of stop pots tops Package packages système Systèmes 安装 安装程序 ΟΔΟΣ straße İstanbul "
    "привет мир - • (note) end. 10.0.0.1 jo@example.org 😀 x2 naïve listen silent"
).split()


@functools.cache
def make_records(kind):
    chance = random.Random(kind)

    def line():
        return " ".join(chance.choices(WORDS, k=chance.randrange(25)))

    def document(number):
        text = "\n".join(line() for _ in range(chance.randint(1, 9))) + " end"
        score = chance.choice([None, 1, chance.random()])
        fields = {"id": number, "user": chance.randrange(40), "text": text, "score": score}
        fields |= {"tags": chance.choices([WORDS[:2], "x", {"k": [1]}], k=2)}
        fields |= chance.choice([{}, {"lang": "fr"}, {"lang": None}])
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))

    def request():
        time = (
            f"{chance.randint(1, 2):02}/Jan/2026:{chance.randrange(24)}:{chance.randrange(60)}:00"
        )
        url = f"/{chance.choice(WORDS)}" + chance.choice(
            ["", "?q=1&lang=é", f"?a={chance.choice(WORDS)}&b"]
        )
        status = chance.choice([200, 200, 301, 404, 500])
        rest = f"{status} {chance.choice(['-', chance.randrange(10**5)])}"
        return f'10.0.0.{chance.randrange(9)} - - [{time} +0000] "GET {url} HTTP/1.1" {rest}'

    if kind == "documents":
        return [document(number) for number in range(300)]
    return [line() if kind == "lines" else request() for _ in range(1000)]


STYLES = {
    "lines": "words bigrams anagrams minhash cooccurrence distances",
    "log": "pages sessions statistics_by_key queries",
    "documents": "signals tf_idf join averages index redact gopher leaves",
}
CASES = [(name, kind) for kind, names in STYLES.items() for name in names.split()]
# Small splits and logs make many attempts.
SETTINGS = {"usual": {}, "cramped": {"split_size": "8k", "params": {"warpmill.test.room": "16k"}}}


def find_job(name):
    example = ROOT / "examples" / f"{name}.py"
    return example if example.exists() else JOBS / "python" / f"{name}.py"


def prepare(name, kind):
    job, records = find_job(name), make_records(kind)
    given = map(json.loads, records) if "table = True" in job.read_text() else records
    return job, "\n".join(records).encode(), run_plainly(job, given)


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("name, kind", CASES)
def test_a_job_is_compiled_whole(mill, capsys, name, kind, settings):
    job, text, expected = prepare(name, kind)
    result = mill.run(job, text, **SETTINGS[settings])
    assert expected and bytes(result.data).splitlines() == expected.splitlines()
    assert "not compiled" not in capsys.readouterr().err
    assert not [name for name in result.counters if "Python" in name]


@pytest.mark.parametrize("name, kind", CASES[::2])
def test_cpython_takes_any_share_of_the_calls(mill, tmp_path, name, kind):
    job, text, expected = prepare(name, kind)
    # A number below -2**63 gives a call up, after it has yielded all its results.
    mixed = tmp_path / "mixed.py"
    mixed.write_text(f"""{job.read_text()}
def sometimes(function):
    def wrapped(first, *rest):
        size = len(repr(first))
        yield from function(first, *rest)
        size % 2 * 2**62 * -4
    return wrapped

mapper = sometimes(mapper)
reducer = sometimes(reducer) if "reducer" in globals() else None
""")
    for settings in SETTINGS.values():
        result = mill.run(mixed, text, quiet=True, **settings)
        assert bytes(result.data).splitlines() == expected.splitlines()
        assert 0.2 < result.counters["Records run in Python"] / len(make_records(kind)) < 0.8


def test_a_module_or_its_functions_are_a_job(mill, tmp_path, monkeypatch, capsys):
    (tmp_path / "counting.py").write_text("def mapper(line):\n    yield line.upper()\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert bytes(mill.run(importlib.import_module("counting"), b"a\n").data) == b"A\n"
    (tmp_path / "counting.py").write_text("def mapper(line):\n    yield line.title()\n")
    assert bytes(mill.run(tmp_path / "counting.py", b"aa\n").data) == b"Aa\n"
    stop, word = {"the"}, re.compile(r"\w+")

    def words_of(line: str, least=2) -> list[str]:
        return [each for each in word.findall(line) if each not in stop and len(each) >= least]

    def mapper(line):
        yield from ((each, len(WORDS)) for each in words_of(line))

    job = {
        "mapper": mapper,
        "combiner": lambda a, b: a + b,
        "reducer": lambda k, v: [(k, v[0] // len(WORDS))],
    }
    result = mill.run([job, lambda line: [line[::-1]]], b"the cat, a cat\n")
    assert bytes(result.data) == b"2\ttac\n"
    assert not capsys.readouterr().err and "Records run in Python" not in result.counters


def test_functions_from_a_notebook(mill):
    """Its cells have no files, and its module is __main__."""
    cell, name = (
        "import math\ndef mapper(line):\n    yield math.floor(float(line) * SCALE)\n",
        "<cell 1>",
    )
    linecache.cache[name] = len(cell), None, cell.splitlines(True), name
    notebook = types.ModuleType("__main__")
    exec(compile(cell, name, "exec"), vars(notebook))
    for notebook.SCALE in 2, 3:
        assert bytes(mill.run(notebook, b"1.5\n").data) == b"%d\n" % (1.5 * notebook.SCALE)


def test_a_function_that_uses_a_submodule(mill):
    def mapper(line):
        yield xml.sax.saxutils.escape(line)

    assert bytes(mill.run(mapper, b"a<b\n").data) == b"a&lt;b\n"


def test_outside_a_run_the_job_is_plain_python():
    import warpmill

    assert warpmill.param("least", 3) == 3
    assert list(runpy.run_path(str(find_job("pages")))["mapper"]("no request")) == []


def test_a_class_of_the_main_script_is_named(mill, monkeypatch):
    import warpmill

    kind = type("Settings", (), {"__module__": "__main__", "least": 1})
    monkeypatch.setattr(sys.modules["__main__"], "Settings", kind, raising=False)
    settings = kind()

    def mapper(line):
        yield settings.least

    with pytest.raises(warpmill.CompileError, match="cannot import Settings.*in a file"):
        mill.run(mapper, b"a\n")


def test_a_result_becomes_a_table_through_parquet(mill):
    import warpmill

    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

    def mapper(row):
        yield row["city"], 1

    job = {"table": True, "mapper": mapper, "combiner": lambda a, b: a + b}
    cities = pa.table({"city": ["Oslo", "Oslo"]})
    data = mill.run(job, cities, format="parquet", columns="city,n").data
    assert pq.read_table(pa.BufferReader(bytes(data))).to_pylist() == [{"city": "Oslo", "n": 2}]
    with pytest.raises(warpmill.Error, match="--format"):
        mill.run(job, cities, pairs=True, columns="city,n")
