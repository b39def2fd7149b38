"""What a Streaming job's flags and settings do to its records."""

import gzip
import os
import random
import subprocess
from pathlib import Path

import pytest
from reference import BOM, assert_same, lines, records, tuning, word_count
from sequence_reference import CODECS, Sequence, parse
from streaming_cases import BY_FIELDS, CASES, COMPARED, LIBRARY, ORDER, PARTITION, Case, model

from .support import PATIENCE, contents, joined, names, parts, write

CODEC = "mapred.output.compression.codec"
CAT = "-mapper", "cat"
ONLY_CAT = *CAT, "-reducer", "NONE"
SHOW_TABS = "-mapper", "tr '\\t' '|'", "-reducer", "NONE"

MAPPER = """#!/usr/bin/env python3
import sys

for line in sys.stdin:
    for word in line.strip().split():
        print("%s\\t%s" % (word, 1))
"""
REDUCER = """#!/usr/bin/env python3
import sys
from itertools import groupby

pairs = (line.rstrip("\\n").split("\\t", 1) for line in sys.stdin)
for word, group in groupby(pairs, key=lambda pair: pair[0]):
    print(word, sum(int(count) for _, count in group), sep="\\t")
"""
TEXT = lines(
    b" ".join(b"w%d" % random.Random(n + k).randrange(300) for k in range(n % 9))
    for n in range(5000)
)


def flags_of(settings):
    return Case(b"", settings).flags()


@pytest.mark.parametrize("more", [[], ["-combiner", "reducer.py", "--split-size", "8K"]])
def test_word_count_as_people_write_it(stream, backend, more):
    write(
        {
            "in/a": TEXT,
            "in/b": "w1 end",
            "in/empty": "",
            "src/mapper.py": MAPPER,
            "reducer.py": REDUCER,
        }
    )
    flags = "-mapper", "mapper.py", "-reducer", "python3 reducer.py", "-numReduceTasks", 3
    done = stream("-file", "src/mapper.py", "reducer.py", *flags, *more, backend=backend)
    done.succeeded()
    assert names("out") == ["_SUCCESS", "part-00000", "part-00001", "part-00002"]
    assert parts() == model(Case(word_count(TEXT, b"w1 end")), 3)
    for counter in "Map input records=5001", "Reduce input groups=301", "Reduce output records=301":
        assert counter in done.errors
    assert not os.access("src/mapper.py", os.X_OK)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("cramped", [False, True])
def test_partitions_and_order(stream, backend, name, cramped):
    case = CASES[name]
    write({"in": case.text})
    more = flags_of(tuning(room=2048, range=512, long=100, tier=3)) + ["-reducer", "cat"]
    stream(*case.flags(), *CAT, "-numReduceTasks", 7, *more * cramped, backend=backend).succeeded()
    assert parts() == model(case, 7)


def test_keys_that_compare_as_equal_keep_their_text_and_order(stream, backend):
    write({"in": "1.50\ta\n-0\tb\nx\tc\n001.5\td\n\te\n.\tf\n-.5\tg\n1.5kg\th\n0.0\ti\n"})
    stream(*CASES["numbers"].flags(), *CAT, "-numReduceTasks", 1, backend=backend).succeeded()
    assert joined("out") == b"\te\n-.5\tg\n-0\tb\nx\tc\n.\tf\n0.0\ti\n1.50\ta\n001.5\td\n1.5kg\th\n"


@pytest.mark.parametrize(
    "reducer", [["-reducer", "cat"], [], ["-reducer", LIBRARY + "IdentityReducer"]]
)
def test_a_line_that_is_all_key_gains_a_tab(stream, reducer):
    write({"in": "b\na\t1\n"})
    stream(*CAT, *reducer).succeeded()
    assert contents("out") == {"_SUCCESS": b"", "part-00000": b"a\t1\nb\t\n"}


def test_aggregate(stream, backend):
    pairs = {
        "LongValueSum:a:b": [5, "+7", -2],
        "LONGVALUEMAX:high": [-5, -3],
        "LongValueMin:low": [5, 3],
        "DoubleValueSum:real": [0.5, "1e7"],
        "StringValueMax:last": ["\U0001f600", "\uff21", "z"],
        "StringValueMin:first": ["b", "a b", "ab"],
        "UniqValueCount:kinds": ["a", "", "a", "b"],
        "ValueHistogram:spread": ["a\t2", "b", "a"],
    }
    write({"in": "".join(f"{key}\t{value}\n" for key in pairs for value in pairs[key])})
    stream(*CAT, "-reducer", "aggregate", backend=backend).succeeded()
    assert joined("out").decode().splitlines() == [
        "real\t1.00000005E7",
        "high\t-3",
        "low\t3",
        "a:b\t10",
        "last\t\uff21",
        "first\ta b",
        "kinds\t3",
        "spread\t2\t1\t3\t3\t2.0\t1.0",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("word\t1", "no type"),
        ("LongValueSums:a\t1", "no type"),
        ("LongValueSum:a\t1 ", "not a whole number"),
        ("LongValueSum:a", "not a whole number"),
        ("DoubleValueSum:a\tmany", "not a number"),
    ],
)
def test_what_aggregate_refuses(stream, line, cause):
    write({"in": line})
    stream(*CAT, "-reducer", "aggregate").failed("from the mapper", cause, line.split("\t")[0])
    assert names() == ["in"]


@pytest.mark.parametrize(
    ("settings", "flags", "expected"),
    [
        ({"stream.map.output.field.separator": "::"}, ONLY_CAT, b"b\t2,3\na,1\t\n"),
        ({"stream.map.output": "keyonlytext"}, ONLY_CAT, b"b::2,3\na,1\n"),
        ({"stream.reduce.output": "keyonlytext"}, (*CAT, "-reducer", "cut -c1"), b"a\nb\n"),
        ({"mapred.textoutputformat.separator": ""}, ONLY_CAT, b"b::2,3\na,1\n"),
        ({"mapred.textoutputformat.separator": "="}, CAT, b"a,1=\nb::2,3=\n"),
        (
            {
                "stream.reduce.input.field.separator": "+",
                "stream.reduce.output.field.separator": ":",
            }
            | {"stream.num.reduce.output.key.fields": 2},
            (*CAT, "-reducer", "cat"),
            b"a,1+\t\nb:\t2,3+\n",
        ),
        ({"stream.map.input.ignoreKey": "false"}, SHOW_TABS, b"0|b::2,3\t\n7|a,1\t\n"),
        ({"textinputformat.record.delimiter": ","}, ONLY_CAT, b"b::2\t\n3\t\na\t\n1\t\n\t\n"),
        (
            {"key.value.separator.in.input.line": ",;", "stream.map.input.field.separator": "->"},
            ("-inputformat", "KeyValueTextInputFormat", *ONLY_CAT),
            b"b::2->3\t\na->1\t\n",
        ),
        (
            {"key.value.separator.in.input.line": ","},
            ("-inputformat", "org.apache.hadoop.mapred.KeyValueTextInputFormat"),
            b"a\t1\nb::2\t3\n",
        ),
        ({"mapred.reduce.tasks": 0}, (), b"0\tb::2,3\n7\ta,1\n"),
        (
            {"mapreduce.map.memory.mb": 4096, "io.sort.mb": "x", CODEC: "Unused"},
            CAT,
            b"a,1\t\nb::2,3\t\n",
        ),
    ],
)
def test_separators_and_formats(stream, settings, flags, expected):
    write({"in": "b::2,3\na,1\n"})
    stream(*flags_of(settings), *flags).succeeded()
    assert parts() == [expected]


@pytest.mark.parametrize(
    "stored",
    [
        b"a\r\n\r\nb\rc",
        BOM + b"a\n\nb\nc\n",
        "a\r\n\r\nb\r\nc\r\n".encode("utf-16"),
        gzip.compress(b"a\n\nb\nc", mtime=0),
    ],
)
def test_a_mapper_gets_plain_lines(stream, stored):
    write({"in": stored})
    stream("-mapper", "tr '\\n\\r' '|?'", "-reducer", "NONE").succeeded()
    assert parts() == [b"a||b|c|\t\n"]


@pytest.mark.parametrize("reducer", ["NONE", "cat"])
def test_what_a_program_prints_is_only_lines(stream, reducer):
    """A mark at its start is text, and a CRLF may come in two writes."""
    write({"in": "", "m": r"printf '\357\273\277a\r'; sleep 0.1; printf '\n\357\273\277b\r\377'"})
    stream("-mapper", "m", "-reducer", reducer).succeeded()
    assert parts() == [BOM + b"a\t\n" + BOM + b"b\t\n\xff\t\n"]


@pytest.mark.parametrize("size", [4000, 4001, 4002, 4003, 30_000])
def test_each_split_has_the_lines_that_hadoop_gives_it(stream, size):
    text = BOM + b"".join(b"%d%s" % (n, [b"\n", b"\r\n", b"\r"][n % 3]) for n in range(12_000))
    write({"in": text})
    stream(*ONLY_CAT, f"-Dmapred.min.split.size={size}", "-Dmapred.map.tasks=1000").succeeded()
    count = next(n for n in range(1, 99) if len(text) - (n - 1) * size <= size * 1.1)
    expected = [b""] * count
    for offset, line in records(text):
        expected[min((offset - 1) // size, count - 1)] += line + b"\t\n"
    assert parts() == expected


@pytest.mark.parametrize("delimiter", ["", "||"])
def test_records_longer_than_a_split(stream, delimiter):
    found = [b"a" * size for size in (1, 700_000, 0, 3, 20_000, 300_000)] * 2
    write({"in": (delimiter or "\n").encode().join(found)})
    flags = [f"-Dtextinputformat.record.delimiter={delimiter}"] * bool(delimiter)
    stream(*flags, *ONLY_CAT, "--split-size", "10000").succeeded()
    assert_same(joined("out"), lines(record + b"\t" for record in found))


def test_records_over_the_limit(stream):
    write({"in": "a\n" + "b" * 100 + "\n", "long": "head -c 300000 /dev/zero"})
    stream(*ONLY_CAT, "--max-record", "99").failed("in, byte 2", "--max-record")
    stream("-mapper", "long", "-reducer", "NONE", "--max-record", "999").failed("a line of over")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SequenceFileInputFormat", b"a|b=hi\t\n"),
        ("SequenceFileAsTextInputFormat", b"a|b=68 69\t\n"),
    ],
)
def test_sequence_files_as_input(stream, name, expected):
    write({"in": Sequence("Text", "BytesWritable", [(b"a\tb", b"hi")] * 3, "gzip", True).stored()})
    stream("-inputformat", name, "-Dstream.map.input.field.separator==", *SHOW_TABS).succeeded()
    assert parts() == [expected * 3]
    write({"in": "text\n"})
    stream("-inputformat", name, *CAT, "--overwrite").failed("not a SequenceFile")


@pytest.mark.parametrize("reducer", [[], ["-reducer", "cat"]])
def test_encoded_output(stream, backend, reducer):
    write({"in": "a\t1\t2\n"})
    flags = *CAT, *reducer, "-numReduceTasks", 2, "--overwrite", "-Dmapred.output.compress=true"
    codec = f"-D{CODEC}=org.apache.hadoop.io.compress.GzipCodec"
    stream(*flags, codec, backend=backend).succeeded()
    assert names("out") == ["_SUCCESS", "part-00000.gz", "part-00001.gz"] and all(parts())
    assert list(map(gzip.decompress, parts())) == [b"a\t1\t2\n", b""]
    stream(*flags, "-lazyOutput", backend=backend).succeeded()
    assert names("out") == ["_SUCCESS", "part-00000.deflate"]
    assert CODECS["deflate"].decompress(parts()[0]) == b"a\t1\t2\n"
    stream(*flags, "-outputformat", "SequenceFileOutputFormat", backend=backend).succeeded()
    assert list(map(parse, parts())) == [
        Sequence("Text", "Text", pairs, "deflate", True) for pairs in ([(b"a", b"1\t2")], [])
    ]


def test_a_reducer_without_input_prints_nothing(stream):
    write({"in": "a\n"})
    stream(*CAT, "-reducer", "wc -l", "-numReduceTasks", 2).succeeded()
    assert parts() == [b"1\t\n", b""]


def test_a_mapper_runs_on_an_empty_file_and_not_on_an_empty_folder(stream):
    write({"in/empty": ""})
    stream("-mapper", "wc -l", "-numReduceTasks", 0).succeeded()
    assert parts() == [b"0\t\n"]
    os.remove("in/empty")
    stream("-mapper", "wc -l", "-reducer", "cat", "--overwrite").succeeded()
    assert parts() == [b""]


def test_ways_to_name_inputs(warpmill):
    write({name: name for name in "abcd"})
    os.mkfifo("pipe")
    inputs = "-input", "a,b", f"file://{Path.cwd()}/c", "--input", "[d]", "pipe", "-input", "-"
    job = warpmill.spawn("streaming", *inputs, "-output", f"file:{Path.cwd()}/out", *ONLY_CAT)
    subprocess.run(["sh", "-c", "echo e > pipe"], check=True, timeout=PATIENCE)
    job.finish(b"f").succeeded()
    assert parts() == [b"%c\t\n" % name for name in b"abcdef"]


@pytest.mark.parametrize("memory", ["170M", "1G"])
def test_sorted_text_in_memory_overflows_and_is_read_again(stream, large, tmp_path, memory):
    os.symlink(large, "in")
    script = f"#!/bin/sh\nmkdir {tmp_path}/$mapreduce_task_partition && exit 1\nexec cat\n"
    write({"second-try": script})
    os.chmod("second-try", 0o755)
    flags = "-reducer", "second-try", "-file", "second-try", "-numReduceTasks", 2
    assert "Failed reduce tasks=2" in (done := stream(*CAT, *flags, "--memory", memory)).errors
    done.succeeded()
    written = [part.splitlines() for part in parts()]
    assert all(part == sorted(part) for part in written)
    assert_same(
        lines(sorted(written[0] + written[1])),
        lines(line + b"\t" for line in sorted(large.read_bytes().splitlines())),
    )


def test_more_than_the_budget(stream, large):
    os.symlink(large, "in")
    flags = *CAT, "-reducer", "cat", "-numReduceTasks", 1, "--memory", "32M"
    assert "Spilled Records=0" not in (done := stream(*flags)).errors
    done.succeeded()
    assert_same(
        joined("out"), lines(line + b"\t" for line in sorted(large.read_bytes().splitlines()))
    )


@pytest.mark.parametrize(
    ("flags", "status", "phrase"),
    [
        ("-mapper cat stray", 1, "stray follows no flag"),
        ("-mapper -reducer cat", 1, "-mapper needs a value"),
        ("-mapper cat -maper x", 1, "no flag -maper"),
        ("-mapper cat -cmdenv A", 1, "NAME=VALUE"),
        ("-mapper absent.py", 1, "cannot find absent.py"),
        ("-mapper cat -files absent", 2, "absent"),
        ("-mapper cat -archives in", 2, "cannot unpack"),
        ("-mapper cat -input absent", 5, "Input path does not exist"),
        ("-mapper cat -output in", 5, "already exists"),
        ("", 3, "add -mapper cat"),
        ("-mapper cat -output -", 3, "writes a folder"),
        ("-mapper cat -numReduceTasks few", 3, "a whole number"),
        ("-mapper com.example.Tokens", 3, "com.example.Tokens"),
        (f"-mapper cat -reducer {LIBRARY}LongSumReducer", 3, "LongSumReducer"),
        ("-mapper cat -partitioner my.HashPartitioner", 3, "my.HashPartitioner"),
        (f"-mapper cat -inputformat {LIBRARY}CombineTextInputFormat", 3, "CombineTextInputFormat"),
        ("-mapper cat -outputformat my.Format", 3, "my.Format"),
        ("-mapper cat -inputreader StreamXmlRecord,begin=a", 3, "StreamXmlRecord"),
        ("-mapper cat -D mapred.map.runner.class=my.Runner", 3, "my.Runner"),
        ("-mapper cat -D mapred.max.map.failures.percent=5", 3, "failures.maxpercent"),
        ("-mapper cat -D a=1 -D b=${a}x", 3, "${a}"),
        (f"-mapper cat -Dmapred.output.compress=true -D{CODEC}=x.LzoCodec", 3, "LzoCodec"),
        ("-mapper cat -io typedbytes", 3, "typedbytes"),
        ("-mapper cat -io keyonlytext", 3, "keyonlytext"),
        ("-mapper cat -conf site.xml", 2, "site.xml"),
        ("-mapper cat -fs hdfs://nn", 3, "hdfs://nn"),
        ("-mapper cat -files in#../x", 3, "no / in NAME"),
        ("-mapper cat --limit 5", 3, "mapper in C"),
        ("-mapper cat -jobconf mapred.output.value.groupfn.class=my.Groups", 3, "my.Groups"),
        ("-mapper cat -D stream.map.output.field.separator=", 3, "1 to 256 bytes"),
        ("-mapper cat -D stream.num.map.output.key.fields=0", 3, "at least 1"),
        (f"-mapper cat {flags_of(COMPARED)[0]} -D{ORDER}=-k0", 3, "such as -k1,1"),
        (f"-mapper cat {flags_of(BY_FIELDS)[0]} -D{PARTITION}=-k1,x", 3, "such as -k1,1"),
    ],
)
def test_refusals(stream, flags, status, phrase):
    write({"in": "a\n"})
    stream(*flags.split()).failed(phrase, status=status)
    assert names() == ["in"]


def test_help_and_an_empty_call(warpmill):
    assert b"-numReduceTasks" in warpmill("streaming", "-help").succeeded()
    warpmill("streaming").failed("-input and -output")


@pytest.mark.parametrize(
    "setting",
    [*flags_of(BY_FIELDS | COMPARED), "-Dmapreduce.job.inputformat.class=KeyValueTextInputFormat"],
)
def test_run_refuses_what_it_cannot_honour(warpmill, setting):
    write({"in": "a\n"})
    warpmill.run("sort", "in", "out", setting).failed(setting.split("=")[1], status=2)


def test_run_honours_the_rest(warpmill):
    write({"in": "a\n"})
    settings = {
        "mapred.partitioner.class": LIBRARY + "HashPartitioner",
        "mapred.output.format.class": "org.apache.hadoop.mapred.SequenceFileOutputFormat",
        "mapred.output.compress": "true",
        "mapred.output.compression.type": "NONE",
        "mapred.reduce.tasks": 3,
    }
    warpmill.run("wordcount", "in", "out", *flags_of(settings), "--lazy-output").succeeded()
    assert names("out") == ["_SUCCESS", "part-r-00002"]
    assert parse(parts()[0]) == Sequence("Text", "LongWritable", [(b"a", 1)])


def test_a_missing_unpacker_names_the_archive(warpmill):
    write({"in": "a\n", "tools.zip": ""})
    flags = "-input", "in", "-output", "out", "-mapper", "/bin/cat", "-archives", "tools.zip"
    outcome = warpmill("streaming", *flags, "--backend=cpu", env={"PATH": Path.cwd()})
    outcome.failed("cannot run unzip", "install it to unpack", "tools.zip", status=2)
