"""How ranks share a job: the usual policy's balance, a user's policy, and the figures of both."""

import csv
import json
import random
from pathlib import Path

import pytest
from library import JOBS, ROOT

from .support import joined, names, write
from .test_faults import text
from .test_ranks import devices, together  # noqa: F401
from .test_report import Page

REDUCE, SORTED = JOBS / "shapes/reduce.c", JOBS / "shapes/sorted.c"
LOPSIDED = JOBS / "policies/lopsided.c"
RECORDS = 120_000


def summary_of(warpmill, ranks, *args, **options):
    return json.loads(warpmill.run(*args, "--json", devices(ranks), **options).succeeded())


def reduced(summary):
    return [rank["reduce_records"] for rank in summary["ranks"]]


def counter(summary, name):
    return next(row["value"] for row in summary["counters"] if row["name"] == name)


def keys_with(hot, share, seed=1):
    chance = random.Random(seed)
    return [
        hot if chance.random() < share else f"{chance.randrange(10**6):06}" for _ in range(RECORDS)
    ]


def write_keys(keys):
    write({"in": "".join(f"{key}\n" for key in keys)})


@pytest.mark.parametrize("hot", ["000000", "500000", "999999"])
@pytest.mark.parametrize("split", ["4k", "200k"])
def test_a_hot_key_has_a_rank_to_itself(warpmill, backend, hot, split):
    keys = keys_with(hot, 0.8)
    write_keys(keys)
    job = REDUCE, "in", "out", f"--split-size={split}"
    *others, busiest = sorted(reduced(summary_of(warpmill, 4, *job, backend=backend)))
    assert keys.count(hot) <= busiest < keys.count(hot) + 200
    assert max(others) < 1.2 * sum(others) / (2 if hot == "500000" else 3)


@pytest.mark.parametrize("split", ["4k", "200k", "4M"])
@pytest.mark.parametrize("more", [[], ["-Dwarpmill.test.tier=3"], ["--checkpoint=saved"]])
def test_a_hot_key_is_shared_where_nothing_reduces(warpmill, backend, split, more):
    keys = keys_with("500000", 0.8)
    write_keys(keys)
    job = SORTED, "in", "out", f"--split-size={split}", *more
    summary = summary_of(warpmill, 4, *job, backend=backend)
    assert max(reduced(summary)) < 1.2 * RECORDS / 4
    assert counter(summary, "Reduce input groups") == len(set(keys))
    pairs = sorted((key, 7 * number) for number, key in enumerate(keys))
    assert joined("out").decode() == "".join(f"{key}\t{offset}\n" for key, offset in pairs)


@pytest.mark.parametrize("seed", range(12))
def test_few_keys_of_any_length_on_many_ranks(warpmill, seed):
    chance = random.Random(seed)
    kinds = ["k" * chance.choice([1, 7, 8, 247, 248, 300]) + end for end in ("", "\0", "\0\0", "a")]
    keys = chance.choices(kinds, [chance.random() ** 3 for _ in kinds], k=chance.choice([3, 900]))
    write_keys(keys)
    job = SORTED, "in", "-Dwarpmill.test.room=4k", "--split-size=2k"
    summary = summary_of(warpmill, chance.randint(2, 8), *job, "out")
    assert counter(summary, "Reduce input groups") == len(set(keys))
    assert joined("out") == warpmill.run(*job, "-").succeeded()


@pytest.mark.parametrize("ranks", [2, 4, 7])
@pytest.mark.parametrize("split", ["1k", "5k", "64k"])
@pytest.mark.parametrize("reverse", [False, True])
def test_input_in_key_order_is_spread_evenly(warpmill, ranks, split, reverse):
    write_keys(sorted(keys_with("", 0), reverse=reverse))
    summary = summary_of(warpmill, ranks, REDUCE, "in", "out", f"--split-size={split}")
    assert max(reduced(summary)) < 1.2 * RECORDS / ranks


def test_compressed_files_in_key_order_are_spread_evenly(warpmill):
    write_keys(sorted(keys_with("", 0)))
    warpmill.run("sort", "in", "files", "--split-size=32k", "--compress=gzip", devices(8))
    summary = summary_of(warpmill, 3, REDUCE, "files", "out", "--split-size=1k")
    assert max(reduced(summary)) < 1.2 * RECORDS / 3


def test_a_users_policy_decides_all_three(warpmill, together):  # noqa: F811
    job = REDUCE, "in", "--split-size=256"
    flags = f"--policy={LOPSIDED}", "--json", "--traffic=sent.csv", "--quiet"
    ranks = json.loads(together(4, "run", *job, "out", *flags).succeeded())["ranks"]
    assert [rank["map_records"] for rank in ranks] == [0, 0, 0, 1500]
    assert [rank["reduce_records"] for rank in ranks] == [0, 4500, 0, 0]
    sent = {(r["from"], r["to"]): r["bytes"] for r in csv.DictReader(Path("sent.csv").open())}
    assert sent.keys() == {("3", "0"), ("0", "2"), ("2", "1")}
    assert {str(rank["bytes_sent"]) for rank in ranks} == {"0", *sent.values()}
    assert joined("out") == warpmill.run(*job, "-").succeeded()


def test_the_built_in_policies_are_files_like_any(warpmill):
    write({"in": text(1500), "mine.c": warpmill("examples", "policies/two-level").succeeded()})
    write({"usual.c": (ROOT / "examples/policies/usual.c").read_bytes()})
    pairs = {}
    for flag in "--policy=mine.c", "--exchange=two-level", "--policy=usual.c":
        job = "sort", "in", "-", "--split-size=9k", flag, "--traffic=sent.csv", devices(4)
        warpmill.run(*job).succeeded()
        pairs[flag] = {(row["from"], row["to"]) for row in csv.DictReader(Path("sent.csv").open())}
    assert ("0", "3") in pairs["--policy=usual.c"] - pairs["--policy=mine.c"]
    assert pairs["--policy=mine.c"] == pairs["--exchange=two-level"]


ASSIGN = "static unsigned f(uint64_t block, uint64_t blocks, unsigned ranks) { %s }"
CUT = "static void f(const uint64_t *w, size_t count, unsigned ranks, size_t *firsts) { %s }"
ROUTE = "static unsigned f(unsigned hop, unsigned at, unsigned to, unsigned ranks) { %s }"
RESTLESS = "static _Atomic unsigned calls;"
MISTAKES = [
    (ASSIGN % "return ranks;", ".assign = f", "assign gives the rank 3", 2),
    (ASSIGN % f"{RESTLESS} return !calls++;", ".assign = f", "other answers than rank 0", 2),
    (CUT % "firsts[1] = count;", ".cut = f", "starts rank 2 at key 0", 2),
    (CUT % "firsts[2] = count + 1;", ".cut = f", "starts rank 2", 2),
    (CUT % f"{RESTLESS} firsts[2] = ++calls;", ".cut = f", "other answers than rank 0", 2),
    (ROUTE % "return 9;", ".hops = 2, .route = f", "route gives the rank 9", 2),
    (ROUTE % "return to;", ".route = f", ".hops = 0 and a .route", 1),
    (ROUTE % "return to;", ".hops = 4, .route = f", ".hops = 4", 1),
    ("", ".hops = 2", "no .route", 1),
    ("", ".hop = 2", "mine.c:3", 1),
]


@pytest.mark.parametrize(("code", "fields", "message", "status"), MISTAKES)
@pytest.mark.parametrize("more", [[], ["--checkpoint=saved"]])
def test_a_wrong_policy_fails_and_loses_nothing(warpmill, code, fields, message, status, more):
    write({"in": text(300)})
    write({"mine.c": f"#include <warpmill/policy.h>\n{code}\nWM_POLICY({fields});\n"})
    job = "sort", "in", "out", "--split-size=1k", devices(3), *more
    warpmill.run(*job, "--policy=mine.c").failed(message, status=status)
    assert "out" not in names()
    warpmill.run(*job).succeeded()
    assert joined("out").decode() == "".join(sorted(text(300).splitlines(keepends=True)))


def test_a_file_that_is_no_policy(warpmill):
    write({"in": "a\n", "empty.c": "int nothing;\n"})
    warpmill.run("sort", "in", "-", "--policy=empty.c").failed("empty.c is not a policy")
    warpmill.run("sort", "in", "-", "--policy=none.c").failed("none.c", "--policy", status=2)


def test_each_step_and_rank_in_the_summary_the_trace_and_the_report(warpmill):
    write({"in": text(3000)})
    files = "--trace=trace.json", "--report=page.html", "--traffic=sent.csv"
    summary = summary_of(warpmill, 3, "wordcount,sort", "in", "out", "--split-size=4k", *files)
    steps, words = summary["steps"], len(set(text(3000).split()))
    assert [step["job"] for step in steps] == ["wordcount", "sort"]
    assert [sum(rank["map_records"] for rank in step["ranks"]) for step in steps] == [3000, words]
    assert steps[0]["start"] + steps[0]["seconds"] <= steps[1]["start"] + 1e-5 < summary["seconds"]
    for number, rank in enumerate(summary["ranks"]):
        shares = [step["ranks"][number] for step in steps]
        assert rank["reduce_records"] == sum(share["reduce_records"] for share in shares)
        assert rank["bytes_sent"] >= sum(share["bytes_sent"] for share in shares) > 0
    rows = list(csv.DictReader(Path("sent.csv").open()))
    assert sum(int(row["bytes"]) for row in rows) == sum(r["bytes_sent"] for r in summary["ranks"])

    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    traced = [(e["pid"], e["name"], e["args"]["bytes_sent"]) for e in events if "cat" in e]
    assert traced == [
        (rank + 1, step["job"], step["ranks"][rank]["bytes_sent"])
        for rank in range(3)
        for step in steps
    ]
    page = Page(Path("page.html").read_text())
    assert [(row[1], row[4]) for row in page.rows["steps"]] == [
        ("wordcount", "3,000"),
        ("sort", f"{words:,}"),
    ]
    assert [row[2] for row in page.rows["ranks"]] == [
        f"{rank['map_records']:,}" for rank in summary["ranks"]
    ]
    used = {(int(row["from"]), int(row["to"])) for row in rows}
    assert [[cell.strip() != "0 B" for cell in row] for row in page.rows["traffic"]] == [
        [(sender, to) in used for to in range(3)] for sender in range(3)
    ]
    assert "step 1: wordcount" in page.text["timeline"]


def test_a_jobs_name_stays_text(warpmill):
    name = b'"<b>\\\xff.c'
    write({"in": "a\n"})
    Path(name.decode(errors="surrogateescape")).write_bytes(warpmill("examples", "sort").output)
    files = "--trace=trace.json", "--report=page.html", "--json"
    summary = json.loads(warpmill.run(b"sort," + name, "in", "out", *files).succeeded())
    assert summary["steps"][1]["job"] == '"<b>\\?.c'
    assert json.loads(Path("trace.json").read_text())["traceEvents"][-1]["name"] == "?<b>??.c"
    assert "b" not in Page(Path("page.html").read_text()).tags
