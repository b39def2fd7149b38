"""WARC and WET files as tables, against warcio."""

import gzip
import io
import random

import pytest
from library import JOBS, Failure
from reference import CRAMPED
from test_table_output import CHANGE, KEEP, REVERSE, read_jsonl

ArchiveIterator = pytest.importorskip("warcio.archiveiterator").ArchiveIterator
WARCWriter = pytest.importorskip("warcio.warcwriter").WARCWriter

SHOW = JOBS / "rows" / "warc.c"
TRAP = b"\r\n\r\nWARC/1.0\r\nContent-Length: 3\r\n\r\n"


def written(contents, is_packed=False):
    out = io.BytesIO()
    writer = WARCWriter(out, gzip=is_packed)
    writer.write_record(writer.create_warcinfo_record("crawl", {"software": "test"}))
    for number, content in enumerate(contents):
        more = {"WARC-Identified-Content-Language": "nor"} if number % 3 else {}
        url, payload = f"https://example.org/é{number}", io.BytesIO(content)
        writer.write_record(
            writer.create_warc_record(url, "conversion", payload, warc_headers_dict=more)
        )
    return out.getvalue()


def read(stored):
    return [
        dict(record.rec_headers.headers) | {"text": record.raw_stream.read()}
        for record in ArchiveIterator(io.BytesIO(stored))
    ]


def shown(record):
    language = record.get("WARC-Identified-Content-Language", "-")
    columns = "|".join(f"{name}={text}" for name, text in record.items() if name != "text")
    return f"{language} {len(record['text'])} {record['text'].hex()} {columns}|text\n".encode()


@pytest.mark.parametrize("options", [{}, CRAMPED], ids=["roomy", "cramped"])
@pytest.mark.parametrize("is_packed", [False, True])
def test_fields_and_contents(run, options, is_packed):
    chance = random.Random(1)
    contents = [chance.randbytes(chance.choice([0, 1, 50, 9000])) for _ in range(60)]
    stored = written([*contents, TRAP, b"\n", TRAP * 300], is_packed)
    assert run(SHOW, stored, stored, **options).text == b"".join(map(shown, read(stored))) * 2


def test_unusual_headers(run):
    record = b"WARC/1.1\nA:b \nLong: one\r\n\ttwo\r\ncontent-length:  2\n\nhi\n"
    assert run(SHOW, record * 2).text == b"- 2 6869 A=b|Long=one\ttwo|content-length=2|text\n" * 2


def test_whole_rows(run):
    stored = written(["é\n".encode(), b"", TRAP])
    expected = [record | {"text": record["text"].decode()} for record in read(stored)]
    assert run(KEEP, stored).text == stored
    assert read_jsonl(run(KEEP, stored, format="jsonl").text) == expected
    assert read_jsonl(run(REVERSE, stored, format="jsonl").text) == expected[::-1]
    assert run(KEEP, stored, format="csv").text.startswith(b'"WARC-Type","WARC-Record-ID"')


@pytest.mark.parametrize("options", [{}, {"format": "jsonl"}])
def test_a_changed_row(run, options):
    record = b"WARC/1.0\r\nid: 4\r\nsecret: x\r\nContent-Length: 1\r\n\r\na\r\n\r\n"
    (row,) = read_jsonl(run(CHANGE, record, **options).text)
    assert list(row.items())[:3] == [("id", 8), ("Content-Length", "1"), ("text", "a")]


GOOD = b"WARC/1.0\r\nContent-Length: 5\r\n\r\na\r\nbc\r\n\r\n"


@pytest.mark.parametrize(
    "damaged, cause, offset",
    [
        (GOOD.replace(b"5", b"4"), "Content-Length is missing or wrong", 0),
        (GOOD.replace(b"5", b"12"), "Content-Length is missing or wrong", 0),
        (GOOD.replace(b"5", b"-5"), "Content-Length is missing or wrong", 0),
        (GOOD.replace(b"5", b"5\r\nContent-Length: 1"), "Content-Length is missing or wrong", 0),
        (GOOD.replace(b"Length", b"Type"), "Content-Length is missing or wrong", 0),
        (GOOD.replace(b"5", b"1"), "no WARC record starts here", 34),
        (GOOD.replace(b"5", b"99999999"), "cut short", 0),
        (GOOD.replace(b"5", b"5\r\njunk"), "no colon", 0),
        (GOOD.replace(b"5", b"5" + b" " * 2**20), "over 1 MiB", 0),
    ],
    ids=range(9),
)
def test_damage_stops_the_job(run, damaged, cause, offset):
    with pytest.raises(Failure, match=f"byte {len(GOOD) * 50 + offset} .*{cause}"):
        run(SHOW, GOOD * 50 + damaged + GOOD * 50, split_size=500, skip_bad=9)


def test_every_cut(run):
    for size in range(1, len(GOOD) - 3):
        with pytest.raises(Failure, match=f"byte {len(GOOD)} .*cut short"):
            run(SHOW, gzip.compress(GOOD + GOOD[:size]))


def test_a_job_of_lines_still_gets_lines(run):
    assert run("wordcount", GOOD).text == b"5\t1\nContent-Length:\t1\nWARC/1.0\t1\na\t1\nbc\t1\n"


def test_a_field_that_repeats(run):
    fields = b"WARC-Protocol: h2\r\nWARC-Protocol: tls/1.3\r\nContent-Length: 1\r\n"
    (row,) = read_jsonl(run(KEEP, b"WARC/1.0\r\n" + fields + b"\r\nx\r\n\r\n", format="jsonl").text)
    assert (row["WARC-Protocol"], row["WARC-Protocol_2"]) == ("h2", "tls/1.3")
