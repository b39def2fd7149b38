"""tokenize, against the tokenizers package."""

import json
import os
import random
from pathlib import Path

import numpy
import pytest
from corpus_reference import handbook
from library import Failure
from reference import CRAMPED, lines
from test_corpus import essay, rows_of

tokenizers = pytest.importorskip("tokenizers")

END = "<|endoftext|>"
GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
SPLIT_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def hard_texts():
    chance = random.Random(1)
    pieces = [" ", "  ", "\n", "\r\n", "\t", "\u00a0", "\u2003", "\x1c", "\x85", "\0", "'s", "'LL"]
    pieces += [
        "the",
        "word",
        "12345",
        "½",
        "é",
        "e\u0301",
        "中文",
        "😀",
        "...",
        END,
        END[:5],
        "<|a.b|>",
    ]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(30))) for _ in range(400)]
    return [*texts, *(essay(chance) for _ in range(20)), "a" * 30_000, " " * 9_000 + "x", "é" * 999]


@pytest.fixture(scope="module")
def gpt2():
    path = os.environ.get("WARPMILL_TEST_GPT2")
    if not path:
        pytest.skip("WARPMILL_TEST_GPT2 names no tokenizer.json of openai-community/gpt2")
    return json.loads(Path(path).read_text())


@pytest.fixture
def tokenize(run, tmp_path):
    def check(file, texts, kind="<u2", saved=None, **options):
        """`saved` is the same tokenizer in another form, which the job gets."""
        spelled = json.dumps(saved or file, indent=len(texts) % 2 or None)
        (tmp_path / "tokenizer.json").write_text(spelled)
        sides = {"tokenizer": tmp_path / "tokenizer.json"}
        result = run("tokenize", lines(rows_of(texts)), sides=sides, **options)
        theirs = tokenizers.Tokenizer.from_str(json.dumps(file))
        expected = []
        for text in filter(None, texts):
            expected += [
                *theirs.encode(text, add_special_tokens=False).ids,
                theirs.token_to_id(END),
            ]
        assert numpy.frombuffer(result.text, kind).tolist() == expected
        assert result.counters["Tokens"] == len(expected)

    return check


def added(text, token, **flags):
    usual = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {"id": token, "content": text, "special": True} | usual | flags


def level(**flags):
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True} | flags


def split_by(pattern):
    split = {
        "type": "Split",
        "pattern": {"Regex": pattern},
        "behavior": "Isolated",
        "invert": False,
    }
    return {"type": "Sequence", "pretokenizers": [split, level(use_regex=False)]}


def split_in_version_2(pattern, **settings):
    regex = {"pattern": pattern, "syntax": "oniguruma"}
    return {"type": "Split", "pattern": {"Regex": regex}} | settings


def in_version_2(gpt2, **changed):
    """As tokenizers 1.0 saves it."""
    model = gpt2["model"] | {"byte_level": True}
    usual = {"version": "2.0", "model": model, "pre_tokenizer": split_in_version_2(GPT2_PATTERN)}
    return gpt2 | usual | changed


def test_gpt2(tokenize, gpt2):
    tokenize(gpt2, [*hard_texts(), None])


def test_the_head_of_a_wet_file_is_no_document(run, tmp_path, gpt2):
    record = b"WARC/1.0\r\nWARC-Type: %s\r\nContent-Length: 6\r\n\r\n%s\r\n\r\n\r\n"
    wet = record % (b"warcinfo", b"a: b") + record % (b"conversion", b"c: d")
    (tmp_path / "tokenizer.json").write_text(json.dumps(gpt2))
    theirs = tokenizers.Tokenizer.from_str(json.dumps(gpt2))
    for stored in wet, run("dedup", wet).text:
        result = run("tokenize", stored, sides={"tokenizer": tmp_path / "tokenizer.json"})
        assert numpy.frombuffer(result.text, "<u2").tolist() == theirs.encode(f"c: d\r\n{END}").ids


def test_with_little_room(tokenize, gpt2):
    # Reading all 50,000 tokens in so little room takes compute-sanitizer over ten minutes.
    size = 2000
    vocabulary = {text: token for text, token in gpt2["model"]["vocab"].items() if token < size}
    model = {"vocab": vocabulary | {END: size}, "merges": gpt2["model"]["merges"][: size - 256]}
    changed = {"model": gpt2["model"] | model, "added_tokens": [added(END, size)]}
    tokenize(gpt2 | changed, [*hard_texts(), None], **CRAMPED)


def test_gpt2_on_real_pages(tokenize, gpt2):
    tokenize(gpt2, handbook(6))


def test_a_space_in_front_and_more_added_tokens(tokenize, gpt2):
    tokens = [added(END, 50256), added("<|a.b|>", 50257), added("<|a", 50258)]
    changed = {"pre_tokenizer": level(add_prefix_space=True), "added_tokens": tokens}
    tokenize(gpt2 | changed, hard_texts())


def test_a_thousand_reserved_tokens(tokenize, gpt2):
    names = [f"<|reserved_special_token_{number}|>" for number in range(1100)]
    names += ["<é>", "<è>", "<é>é", "\n\n\n", "\n\n\n\n\n"]
    tokens = [added(name, 50256 + at) for at, name in enumerate([END, *names])]
    texts = [f"a{name}é {name[:-1]}{name}{name}" for name in names[::30] + names[-5:]]
    tokenize(gpt2 | {"added_tokens": tokens}, texts)


@pytest.mark.parametrize("pattern", [SPLIT_PATTERN, r"\p{L}+"], ids=["llama", "gaps"])
def test_a_pattern_of_its_own_and_wide_ids(tokenize, gpt2, pattern):
    vocabulary = gpt2["model"]["vocab"] | {f"unused{n}": n for n in range(50257, 70_000)}
    merges = [
        each.split(" ") if isinstance(each, str) else each for each in gpt2["model"]["merges"]
    ]
    model = {"vocab": vocabulary, "merges": merges[:20_000], "ignore_merges": True}
    changed = {
        "pre_tokenizer": split_by(pattern),
        "normalizer": {"type": "NFC"},
        "model": gpt2["model"] | model,
        "added_tokens": [added(END, 50256)],
    }
    tokenize(gpt2 | changed, hard_texts(), "<u4")


def test_version_2_of_the_file(tokenize, gpt2):
    texts = hard_texts()[:400]
    tokenize(gpt2, texts, saved=in_version_2(gpt2))
    saved = in_version_2(gpt2, piece_normalizer={"type": "PrefixSpace"})
    tokenize(gpt2 | {"pre_tokenizer": level(add_prefix_space=True)}, texts, saved=saved)
    split = split_in_version_2(SPLIT_PATTERN, behavior="Isolated", invert=False)
    saved = in_version_2(gpt2, pre_tokenizer={"type": "Sequence", "pretokenizers": [split]})
    tokenize(gpt2 | {"pre_tokenizer": split_by(SPLIT_PATTERN)}, texts, saved=saved)


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"version": "3.0"}, "version"),
        ({"model": {"merges": [], "byte_level": False}}, "byte-level"),
        ({"piece_normalizer": {"type": "Metaspace"}}, "piece_normalizer"),
        ({"pre_tokenizer": None}, "one Split"),
        ({"pre_tokenizer": split_in_version_2("a", behavior="Removed")}, "one Split"),
        ({"pre_tokenizer": split_in_version_2("a", invert=True)}, "one Split"),
        ({"pre_tokenizer": {"pretokenizers": [split_in_version_2("a")] * 2}}, "one Split"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_it_would_not_match_in_version_2(tokenize, gpt2, changed, cause):
    with pytest.raises(Failure, match=f"no tokenizer that tokenize would match: .*{cause}"):
        tokenize(in_version_2(gpt2, **changed), ["text"])


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"model": {"type": "WordPiece", "vocab": {"a": 0}}}, "not BPE"),
        ({"model": {"merges": [], "vocab": {"a": 0}}}, "lacks some bytes"),
        ({"model": {"merges": [], "dropout": 0.1}}, "dropout"),
        ({"normalizer": {"type": "Lowercase"}}, "normalizer"),
        ({"pre_tokenizer": {"type": "Metaspace"}}, "pre_tokenizer"),
        ({"pre_tokenizer": split_by(r"\p{N}{1,3}+")}, "pattern"),
        ({"added_tokens": [added(END, 50256, lstrip=True)]}, '"lstrip".*endoftext'),
        ({"truncation": {"max_length": 9}}, "truncates"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_it_would_not_match_is_refused(tokenize, gpt2, changed, cause):
    with pytest.raises(Failure, match=f"no tokenizer that tokenize would match: .*{cause}"):
        tokenize(gpt2 | changed, ["text"])


def test_a_missing_tokenizer_or_end_token_is_named(run, tokenize, gpt2):
    with pytest.raises(Failure, match="--side tokenizer=PATH"):
        run("tokenize", lines(rows_of(["text"])))
    with pytest.raises(Failure, match="-D end=TEXT"):
        tokenize(gpt2, ["text"], defines={"end": "</s>"})
