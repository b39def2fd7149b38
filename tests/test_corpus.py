"""The jobs that filter and change a corpus, against plain Python, and the formats they keep."""

import collections
import csv
import gzip
import io
import ipaddress
import json
import random
import tarfile

import pytest
from corpus_reference import LIMITS, broken_rule, firsts_of_clusters, handbook
from library import JOBS, Failure
from ranks import Ranks
from reference import CRAMPED, assert_same, lines

CHAIN = "quality-filter,dedup,dedup-near,redact"


def rows_of(texts):
    return [
        json.dumps({"id": number, "text": text}, ensure_ascii=number % 2).encode()
        for number, text in enumerate(texts)
    ]


def kept_ids(result):
    return [json.loads(row)["id"] for row in result.text.splitlines()]


def essay(chance, words=90):
    vocabulary = ["the", "of", "with", "é中"] + [f"word{n}" for n in range(chance.choice([9, 900]))]
    endings = [" "] * 12 + [". ", ".\n", "!\n\n", "\u00a0", "\r\n"]
    return "".join(chance.choice(vocabulary) + chance.choice(endings) for _ in range(words))


def flawed_essays(seed, count):
    chance = random.Random(seed)
    flaws = [
        "# ",
        "... ",
        "…\n",
        "\n- ",
        "12 ",
        "a ",
        "x" * 40,
        "{ is it.\n",
        "Use JavaScript now.\n",
    ]
    texts = []
    for _ in range(count):
        text = essay(chance, chance.choice([0, 30, 200, 300]))
        cut = text[: chance.choice([12, 30, 60, 150, 400])]
        flaw = chance.choice([*flaws, *[cut, cut + "\n", cut + "\n\n"] * 3])
        texts.append(text + flaw * chance.choice([0, 1, 2, 5, 40, 300]))
    return texts


def check_filter(run, texts, options=None, **defines):
    rows, rules = rows_of(texts), [broken_rule(text, **defines) for text in texts]
    options = dict(options or {})
    options["defines"] = options.get("defines", {}) | defines
    result = run("quality-filter", lines(rows), **options)
    assert_same(result.text, lines(row for row, rule in zip(rows, rules, strict=True) if not rule))
    dropped = {name[9:]: n for name, n in result.counters.items() if name.startswith("Dropped: ")}
    assert dropped == collections.Counter(filter(None, rules))
    return dropped


def test_a_list_may_have_blanks(run):
    given = lines(rows_of(["der Hund und die Katze"]))
    defines = {"rules": "quality, repetition", "min_words": 1, "stop_words": "das, die, und"}
    assert run("quality-filter", given, defines=defines).text == given


@pytest.mark.parametrize("rules", ["quality,c4,repetition", "quality", "c4", "repetition"])
def test_quality_rules(run, rules):
    assert len(check_filter(run, flawed_essays(rules, 400), rules=rules)) > 1


def test_each_threshold_is_a_parameter(run):
    texts = flawed_essays(1, 40)
    lenient = {name: -1 if name.startswith("min") else 1e9 for name in LIMITS}
    del lenient["placeholder"]
    for name in lenient:
        strict = 1e9 if name.startswith("min") else -1
        assert name in check_filter(run, texts[:6], **lenient | {name: strict})
    check_filter(run, texts, CRAMPED, **lenient)


@pytest.mark.parametrize("defines", [{}, {"rules": "repetition", "max_in_duplicate_5_grams": 0.01}])
def test_quality_of_real_pages(run, defines):
    assert check_filter(run, handbook(6), **defines)


def test_a_wrong_field_or_rule_is_named(run):
    for job in CHAIN.split(","):
        with pytest.raises(Failure, match="body"):
            run(job, lines(rows_of(["a"])), defines={"field": "body"})
    with pytest.raises(Failure, match='not "c5"'):
        run("quality-filter", lines(rows_of(["a"])), defines={"rules": "c5"})


@pytest.mark.parametrize("options", [{}, CRAMPED], ids=["roomy", "cramped"])
def test_dedup_across_files(run, options):
    chance = random.Random(1)
    texts = chance.choices([None, "", "é", *(essay(chance) for _ in range(60))], k=300)
    rows = rows_of(texts)
    files = lines(rows[:9]), gzip.compress(lines(rows[9:150])), lines(rows[150:])
    firsts = [i for i, text in enumerate(texts) if not text or texts.index(text) == i]
    assert_same(run("dedup", *files, **options).text, lines(rows[i] for i in firsts))


NEMO = {"shingle": 24, "unit": "character", "hashes": 260, "bands": 20, "normalize": 0}


@pytest.mark.parametrize("defines", [{}, NEMO], ids=["fineweb", "nemo"])
def test_near_duplicates_of_real_pages(run, defines):
    texts = handbook(3)
    firsts = firsts_of_clusters(texts, **defines)
    assert kept_ids(run("dedup-near", lines(rows_of(texts)), defines=defines)) == firsts
    assert 3 < len(firsts) < len(set(texts))


def test_a_cluster_is_all_that_links_reach(run):
    # Each text is near the next, and the ends have no word in common.
    chance = random.Random(1)
    texts = [" ".join(f"w{n}" for n in range(at, at + 200)) for at in range(0, 600, 3)]
    chance.shuffle(texts)
    texts += ["", "", "?", "!", "Ｏne two", "one, TWO", essay(chance)]
    firsts = firsts_of_clusters(texts)
    assert firsts == [0, 200, 201, 202, 203, 204, 206]
    assert kept_ids(run("dedup-near", lines(rows_of(texts)), **CRAMPED)) == firsts


@pytest.mark.parametrize("unit", ["word", "character"])
def test_texts_in_another_encoding_are_told_apart(run, unit):
    rows = ["text", "в 2024 году купили дом", "а 2024 чаще писали нам", "и 2024 выше любого был"]
    kept = lines(f"id,{row}".encode("cp1251") for row in rows)
    given = kept + f"copy,{rows[1]}\n".encode("cp1251")
    assert run("dedup-near", given, defines={"unit": unit}).text == kept


def test_many_short_texts_are_not_linked_by_chance(run):
    given = lines(b'{"text":"item%d"}' % number for number in range(300_000))
    assert_same(run("dedup-near", given, defines={"hashes": 8, "bands": 1}).text, given)


@pytest.mark.parametrize("job", ["dedup", "dedup-near"])
def test_rows_of_csv_with_no_text_stay(run, job):
    assert run(job, b"id,text\n1,\n2,\n3,a\n4,a\n").text == b"id,text\n1,\n2,\n3,a\n"


def test_a_later_step_finds_a_column_in_any_letter_case(run):
    result = run("redact,group-by", b"City,text\n12,x\n", defines={"key": "city"}, format="jsonl")
    assert json.loads(result.text) == {"city": "12", "count": 1}


def test_copies_and_footers_cost_no_more_than_other_pages(run):
    chance = random.Random(1)
    footer = " ".join(f"f{n}" for n in range(60))
    own = [" ".join(f"w{chance.random()}" for _ in range(30)) + " " + footer for _ in range(1500)]
    result = run("dedup-near", lines(rows_of([footer] * 1500)))
    assert kept_ids(result) == [0]
    assert result.counters["Reduce output records"] < 20 * 1500
    result = run("near-duplicates", lines(b"name\t" + text.encode() for text in own))
    assert result.counters["Map output records"] < 200 * 1500


@pytest.mark.parametrize("defines", [{"hashes": 100}, {"unit": "line"}, {"shingle": 0}], ids=str)
def test_a_wrong_signature_is_named(run, defines):
    with pytest.raises(Failure, match=f"-D {next(iter(defines))}"):
        run("dedup-near", lines(rows_of(["a"])), defines=defines)


# ---- redact ----

EMAILS = ["a@b.co", "first.o'last+tag@mail.example.org", "josé@correo.españa.es", "иван@пример.рф"]
EMAILS += ["संपर्क@डाटामेल.भारत", "δοκιμή@παράδειγμα.δοκιμή", "用户@例子.广告", "x_1@xn--80a.xn--p1ai"]
OTHERS = ["1.2.3", "1.2.3.4.5", "256.1.1.1", "v1.2.3.4", "12:30:45", "Face::add", "a[::2]", "::"]
OTHERS += ["user@host", "@name.org", "00:1a:2b:3c:4d:5e", "é😀", '"quoted"', "back\\slash", "中文"]
OTHERS += ["x[10::20]", "a[:, ::2]", "logo@2x.png", ":".join(["1a", "2b"] * 8)]


def with_addresses(seed, count=200):
    """Texts, and what they should become."""
    chance = random.Random(seed)

    def part():
        six = ipaddress.IPv6Address(chance.getrandbits(128) & ~(2**64 - 1 << chance.randrange(70)))
        four = str(ipaddress.IPv4Address(chance.getrandbits(32)))
        address = chance.choice([four, str(six), six.exploded, f"::ffff:{four}", "::1"])
        other = chance.choice(OTHERS)
        both = chance.choice(
            [(chance.choice(EMAILS), "<EMAIL>"), (address, "<IP>"), (other, other)]
        )
        gap = chance.choice([" ", ". ", ", ", "\n", "\t", '" "', "。", "; "])
        return [each + gap for each in both]

    rows = [[part() for _ in range(chance.randint(1, 9))] for _ in range(count)]
    return [["".join(each[side] for each in row) for row in rows] for side in (0, 1)]


def test_redact_keeps_the_other_bytes_of_json(run):
    def written(texts):
        spaced = (
            row.replace(b'"id":', b' "e\\u0061":"a@b.co" , "id"  :') for row in rows_of(texts)
        )
        return lines(spaced)

    before, after = map(written, with_addresses(1))
    assert_same(run("redact", before).text, after)


def as_csv(texts, **dialect):
    text = io.StringIO()
    rows = [("id", "Text", "mail"), *((f"{n:03}", each, "a@b.co") for n, each in enumerate(texts))]
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue().encode()


@pytest.mark.parametrize("dialect", [{}, {"delimiter": ";", "quoting": csv.QUOTE_ALL}], ids=str)
def test_redact_keeps_the_other_bytes_of_csv(run, dialect):
    before, after = (as_csv(texts, **dialect) for texts in with_addresses(2))
    result = run("redact", before)
    assert all(name.endswith(".csv") for name in result.parts)
    assert_same(result.text, after)
    with pytest.raises(Failure, match="a patch of CSV cannot have"):
        run("redact", before, defines={"ip": '"'})


def test_an_address_ends_where_the_script_changes(run):
    given = rows_of(["请联系tom@example.com获取", "IPは10.0.0.1です", None])
    assert run("redact", lines(given), defines={"email": '"é"'}).text == lines(
        rows_of(['请联系"é"获取', "IPは<IP>です", None])
    )


def test_addresses_that_touch_other_text(run):
    given = rows_of(
        ["메일은ann@example.com으로", "10.0.0.2.51234 > 1.2.3.4.443:", "log_10.0.0.1_a.txt"]
    )
    expected = rows_of(["메일은<EMAIL>으로", "<IP>.51234 > <IP>.443:", "log_<IP>_a.txt"])
    assert run("redact", lines(given)).text == lines(expected)


def test_addresses_in_links_and_dumps(run):
    cases = {
        "/a/ann@example.com.jpg": "/a/<EMAIL>.jpg",
        "?to=ann.lee%40example.com&x=1": "?to=<EMAIL>&x=1",
        "Mary.O\u2019Brien@example.com": "<EMAIL>",
        "2001:db8::1.22 > 2001:db8::2.51234": "<IP>.22 > <IP>.51234",
    }
    assert run("redact", lines(rows_of(cases))).text == lines(rows_of(cases.values()))


def test_addresses_in_latin_1_or_in_two_scripts(run):
    given = "id,text\n1,josé@example.com é müller@bücher.de\n".encode("latin-1")
    assert run("redact", given).text == b"id,text\n1,<EMAIL> \xe9 <EMAIL>\n"
    result = run("redact", lines([*rows_of(["ann@abc中文.com"]), b'{"body":1}']))
    assert result.text == lines([*rows_of(["<EMAIL>"]), b'{"body":1}'])
    assert result.counters["Rows with no text"] == 1


@pytest.mark.parametrize("job", ["redact", "dedup,redact"])
@pytest.mark.parametrize("field", ["text", "page.text"])
def test_redact_keeps_the_other_bytes_of_a_binary_column(run, job, field):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

    def table(texts):
        raw = [b"%d \\x41 \xff \\" % n + b"\xe9 " + text.encode() for n, text in enumerate(texts)]
        return pa.table({"text": raw} if field == "text" else {"page": [{"text": t} for t in raw]})

    before, after = map(table, with_addresses(3, 30))
    stored = io.BytesIO()
    pq.write_table(before, stored)
    (part,) = run(job, stored.getvalue(), defines={"field": field}).parts.values()
    assert pq.read_table(io.BytesIO(part)).equals(after)


# ---- Formats, chains and numbers ----


def prices_after_dedup(run, *inputs, **options):
    result = run("dedup,group-by", *inputs, defines={"key": "text", "value": "price"}, **options)
    return [float(line.split(b"\t")[2]) for line in result.text.splitlines()]


def test_a_later_step_reads_numbers_as_the_first_would(run):
    german = b"text;price\na;1.250,5\nb;0,5\nc;1,250\n"
    assert prices_after_dedup(run, german) == [1250.5, 0.5, 1.25]
    with pytest.raises(Failure, match="--decimal-mark"):
        prices_after_dedup(run, german + b"d;1.250\n")
    assert prices_after_dedup(run, b"text,price\na,1.250\n") == [1.25]
    unclear = b"text;price\na;1.250\n"
    assert prices_after_dedup(run, unclear, decimal_mark="comma") == [1250]
    rows = b'{"text":"a","price":"1,5"}\n{"text":"a","price":"2"}\n'
    assert prices_after_dedup(run, rows, decimal_mark="comma") == [1.5]
    with pytest.raises(Failure, match="--decimal-mark"):
        prices_after_dedup(run, unclear)
    with pytest.raises(Failure, match="differ in their decimal marks"):
        prices_after_dedup(run, b"text;price\na;0.5\n", b"text;price\nb;1,250\nc;0,5\n")


def test_a_later_step_suggests_only_what_helps(run):
    rows, defines = b'{"text":"a","price":"cheap"}\n', {"key": "text", "value": "price"}
    with pytest.raises(Failure, match="add --missing$"):
        run("dedup,group-by", rows, defines=defines)
    assert run("dedup,group-by", rows, defines=defines, missing="cheap").text == b"a\t0\t\t\t\t\n"
    with pytest.raises(Failure, match="--skip-bad"):
        run("group-by,sort", rows, defines=defines)


def corpus():
    chance = random.Random(3)
    texts = [essay(chance, 300) + " Write to a@b.co now." for _ in range(40)]
    texts += [texts[3], texts[5] + " more", "short"]
    good = [i for i, text in enumerate(texts) if not broken_rule(text)]
    kept = [good[i] for i in firsts_of_clusters([texts[i] for i in good])]
    assert 5 < len(kept) < len(good)
    return texts, {i: texts[i].replace("a@b.co", "<EMAIL>") for i in kept}


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_chain_from_json(backend, tmp_path, ranks):
    texts, kept = corpus()
    rows = rows_of(texts)
    (tmp_path / "in").write_bytes(lines(rows))
    team = Ranks(ranks, backend=backend, threads=2)
    result = team.run(CHAIN, [tmp_path / "in"], tmp_path / "out", split_size="9K")
    team.close()
    assert result.text == lines(rows[i].replace(b"a@b.co", b"<EMAIL>") for i in kept)


@pytest.mark.parametrize("job", [CHAIN, "redact,quality-filter,dedup-near"])
def test_a_chain_from_csv_writes_csv(run, job):
    texts, kept = corpus()
    rows = list(csv.reader(io.StringIO(run(job, as_csv(texts)).text.decode(), newline="")))
    assert rows == [["id", "Text", "mail"], *([f"{i:03}", kept[i], "a@b.co"] for i in kept)]


@pytest.mark.parametrize("job", [CHAIN, "redact,quality-filter,dedup-near", "quality-filter"])
def test_csv_keeps_its_header_when_every_row_is_dropped(run, job):
    written = run(job, as_csv(["too short", "this too"])).text
    assert list(csv.reader(io.StringIO(written.decode()))) == [["id", "Text", "mail"]]


def test_a_chain_from_parquet_keeps_its_types(run):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    texts, kept = corpus()
    columns = {"id": pa.array(range(len(texts)), pa.int16()), "text": texts}
    table = pa.table(columns | {"day": pa.array(range(len(texts)), pa.date32())})
    stored = io.BytesIO()
    pq.write_table(table, stored, row_group_size=7)
    expected = table.take(list(kept)).set_column(1, "text", [list(kept.values())])
    (part,) = run(CHAIN, stored.getvalue()).parts.values()
    assert pq.read_table(io.BytesIO(part)).equals(expected)
    (part,) = run("dedup", stored.getvalue()).parts.values()
    assert pq.read_table(io.BytesIO(part)).equals(table.take([*range(40), 41, 42]))
    assert kept_ids(run(CHAIN, stored.getvalue(), format="jsonl")) == list(kept)


def test_wet_becomes_json_lines(run):
    texts, kept = corpus()
    record = b"WARC/1.0\r\nWARC-Type: conversion\r\nid: %d\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n"
    stored = b"".join(
        gzip.compress(record % (i, len(text), text))
        for i, text in enumerate(map(str.encode, texts))
    )
    for job in CHAIN, "redact,dedup-near,quality-filter":
        rows = map(json.loads, run(job, stored).text.splitlines())
        assert {int(row["id"]): row["text"] for row in rows} == kept


def test_numbers_grow_through_files_archives_and_row_groups(run):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = rows_of(["some text"] * 900)
    archive, table = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as members:
        for at in range(100, 400, 100):
            member = tarfile.TarInfo(f"{at}.jsonl")
            member.size = len(lines(rows[at : at + 100]))
            members.addfile(member, io.BytesIO(lines(rows[at : at + 100])))
    pq.write_table(pa.table({"id": range(400, 800)}), table, row_group_size=50)
    files = (
        lines(rows[:100]),
        archive.getvalue(),
        table.getvalue(),
        gzip.compress(lines(rows[800:])),
    )
    result = run(JOBS / "rows" / "numbers.c", *files)
    ids, numbers = zip(*(map(int, row.split()) for row in result.text.splitlines()), strict=True)
    assert list(ids) == list(range(900))
    assert list(numbers) == sorted(set(numbers)) and numbers[0] == 0
    assert run(JOBS / "rows" / "numbers.c", *files, split_size=700).text == result.text
