"""The page of --report, as a parser and as a browser read it."""

import json
import random
import re
import shutil
import subprocess
from collections import Counter, defaultdict
from html.parser import HTMLParser
from pathlib import Path

import pytest
from library import ROOT

from .support import PATIENCE, write

SECTIONS = ["run", "inputs", "limit", "timeline", "stages", "memory", "keys", "workers", "counters"]
OF_RANKS = "ranks", "traffic"
OWN_TAGS = set(
    "html head body meta style title h1 h2 p section code span i table tbody tr th td "
    "svg path text polyline".split()
)
MARKUP = "<script>document.write('x')</script>", '"><img/src=x/onerror=alert(1)>', "&lt;<!--"


class Page(HTMLParser):
    """For each element with an id: its text, and the cells of its rows."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.section, self.row = set(), set(), None, None
        self.text, self.rows = defaultdict(str), defaultdict(list)
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)
        self.section = dict(attributes).get("id", self.section)
        if tag == "tr":
            self.row = []
        elif tag == "td":
            if not self.row:
                self.rows[self.section].append(self.row)
            self.row.append("")

    def handle_endtag(self, tag):
        self.row = None if tag == "table" else self.row

    def handle_data(self, text):
        self.text[self.section] += text
        if self.row:
            self.row[-1] += text.strip("\n")

    @property
    def keys(self):
        return {row[0]: row[2] for row in self.rows["keys"]}


def report(warpmill, *args, **options):
    warpmill.run(*args, "out", "--report=page.html", **options).succeeded()
    return Page(Path("page.html").read_text())


def skewed_words(count):
    return random.Random(1).choices(
        [f"w{n}" for n in range(5000)], [1 / (n + 1) for n in range(5000)], k=count
    )


def test_the_page_agrees_with_the_summary(warpmill, backend, large):
    flags = "--devices=0,0", "--threads=2", "--split-size=1M", "-Dwarpmill.test.tier=2"
    job = "sort", large, "out", *flags, "--report=page.html", "--json"
    summary = json.loads(warpmill.run(*job, backend=backend).succeeded())
    page = Page(Path("page.html").read_text())
    assert [name for name in page.text if name and name not in OF_RANKS] == SECTIONS
    assert f"on {summary['device']}, as 2 ranks" in page.text["run"]
    assert f"Limited by {summary['limit']}, with" in page.text["limit"]
    assert [row[0].strip() for row in page.rows["stages"]] == list(summary["times"])
    assert page.rows["counters"] == [[c["name"], f"{c['value']:,}"] for c in summary["counters"]]
    workers = [f"rank {rank}, worker {worker}" for rank in (0, 1) for worker in (0, 1)]
    assert [row[0] for row in page.rows["workers"]] == workers
    assert all(worker in page.text["timeline"] for worker in workers)
    assert "spilled to disk so far" in page.text["memory"]
    assert ("GPU memory" in page.text["memory"]) == (backend == "cuda")
    assert "No key stands out" in page.text["keys"]
    (rate,) = (row[3] for row in page.rows["stages"] if row[0].strip() == "storage")
    number, unit = rate.split()
    scale = {"MB/s": 1e6, "GB/s": 1e9}[unit]
    assert float(number) * scale == pytest.approx(40e6 / summary["times"]["storage"], rel=0.02)


@pytest.mark.parametrize("job", ["wordcount", "sort"])
@pytest.mark.parametrize("flags", [[], ["--reducers=3"], ["--devices=0,0", "--split-size=4K"]])
def test_few_pairs_are_counted_exactly(warpmill, backend, job, flags):
    words = [f"w{n}" for n in range(12) for _ in range(100 * n + 1)]
    random.Random(1).shuffle(words)
    write({"in": "\n".join(words)})
    page = report(warpmill, job, "in", *flags, backend=backend)
    assert list(page.keys.items()) == [(w, f"{n:,}") for w, n in Counter(words).most_common(10)]


def test_many_pairs_are_sampled(warpmill, backend):
    words = skewed_words(500_000)
    write({"in": "\n".join(words)})
    found = report(warpmill, "wordcount", "in", "--split-size=64K", backend=backend).keys
    assert list(found)[:2] == ["w0", "w1"]
    for word, count in Counter(words).most_common(3):
        estimate = int(found[word].removeprefix("about ").replace(",", ""))
        assert found[word].startswith("about") and estimate == pytest.approx(count, rel=0.3)


def test_a_key_shows_the_fields_of_its_group(warpmill):
    source = """#include <warpmill/job.h>
    struct key { wm_bytes name; int16_t rank; double weight; uint64_t place; };
    WM_PAIRS(key, int);
    static void emit(wm_task *task, wm_bytes line) {
        key each = {line, -7, -0.25, wm_offset(task)};
        wm_emit(task, each, 0);
    }
    static void drop(wm_task *task, key each, wm_values *values) {}
    WM_JOB(.map = emit, .reduce = drop, .group_fields = 3, .descending = 2);"""
    write({"job.c": source, "in": "a\n" * 3 + "b" * 5000})
    found = report(warpmill, "job.c", "in").keys
    assert found.pop("a, -7, -0.25") == "3"
    assert re.fullmatch(r"b{200,250}\.\.\.", *found)


def test_a_flow_names_each_keys_job(warpmill):
    write({"in": "0 1\n2 1\n1 0\n"})
    rows = report(warpmill, "pagerank", "in", "-Drounds=5").rows["keys"]
    assert ["1", "pagerank (spread.c)"] in [row[:2] for row in rows]


@pytest.fixture
def hostile(warpmill):
    lines = [text.encode() for text in MARKUP] + [b"\xff\x1b", "é\u202e".encode(), b""]
    file = "in/<b onclick='x'>&amp;\n"
    write({file: b"\n".join(lines) + b"\n", "<i>.c": (ROOT / "examples/sort.c").read_text()})
    report(warpmill, "<i>.c", "in")


def check_that_text_stays_text(html):
    page = Page(html)
    assert set(page.keys) == {*MARKUP, r"\xff\x1b", r"é\xe2\x80\xae", "empty"}
    assert r"in/<b onclick='x'>&amp;\x0a" in page.text["inputs"] and "<i>.c" in page.text[None]
    assert page.tags <= OWN_TAGS and not {"src", "href", "onclick"} & page.attributes


def test_names_and_keys_stay_text(hostile):
    check_that_text_stays_text(Path("page.html").read_text())


def test_in_a_browser(hostile):
    browser = shutil.which("chromium-headless-shell")
    if not browser:
        pytest.skip("chromium-headless-shell is missing")
    flags = "--no-sandbox", "--disable-gpu", "--user-data-dir=profile", "--window-size=1000,1600"
    offline = "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"
    command = browser, *flags, *offline, "--screenshot=page.png", "--dump-dom"
    shown = subprocess.run(
        [*command, Path("page.html").resolve().as_uri()], capture_output=True, timeout=PATIENCE
    )
    check_that_text_stays_text(shown.stdout.decode())
    assert b"Content Security Policy" not in shown.stderr
    # A blank page of this size takes under 10 kB.
    assert Path("page.png").stat().st_size > 40_000


def test_a_job_with_nothing_to_show(warpmill):
    write({"in": ""})
    assert "grouped no pairs" in report(warpmill, "wordcount", "in").text["keys"]
    shutil.rmtree("out")
    assert report(warpmill, "teragen", "-Drows=5").text["inputs"].strip() == "No input"


def test_streaming_has_a_report(stream):
    write({"in": "a\tx\nb\ty\na\tz\n"})
    stream("-mapper", "cat", "-reducer", "cat", "--report=page.html").succeeded()
    assert Page(Path("page.html").read_text()).keys == {"a": "2", "b": "1"}


FALSE_NVML = """#include <stdlib.h>
#include <string.h>
int nvmlInit_v2(void) { return strcmp(getenv("FAILING"), "start") == 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char *id, void **gpu) { return strcmp(id, "0:1"); }
int nvmlDeviceGetTotalEnergyConsumption(void *gpu, unsigned long long *millijoules) {
    return *millijoules = 5000000000, strcmp(getenv("FAILING"), "energy") == 0;
}"""


@pytest.mark.parametrize(
    "failing, gpu, expected",
    [("", "0:1", 5_000_000_000), ("start", "0:1", 0), ("energy", "0:1", 0), ("", "0:2", 0)],
)
def test_energy_is_left_out_where_nvml_fails(warpmill, failing, gpu, expected):
    main = f'int main(void) {{ printf("%lu", wm__gpu_millijoules("{gpu}")); }}'
    write(
        {
            "nvml.c": FALSE_NVML,
            "main.c": f'#include "base/host/energy.c"\n#include <stdio.h>\n{main}',
        }
    )
    subprocess.run(["cc", "-shared", "-fPIC", "nvml.c", "-o", "libnvidia-ml.so.1"], check=True)
    subprocess.run(["cc", f"-I{ROOT}/src", "main.c", "-ldl", "-pthread"], check=True)
    env = {"LD_LIBRARY_PATH": ".", "FAILING": failing}
    assert int(subprocess.check_output(["./a.out"], env=env)) == expected
