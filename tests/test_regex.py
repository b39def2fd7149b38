"""Regular expressions in jobs, against PCRE2 and against what Java gives; and the example grep."""

import collections
import ctypes
import itertools
import os
import random
import re

import pytest
from library import JOBS, RECEIVER, Failure

SPANS = JOBS / "regex" / "spans.c"
SEEDS = int(os.environ.get("WARPMILL_TEST_SEEDS", "3"))
IPV4 = r"\b(?:\d{1,3}\.){3}\d{1,3}\b"

# Each keeps a pattern's meaning, on texts without a ~, and sends it another way.
ROUTES = {"dfa": "{}", "vm": "~[~!]*~[~!]{{15}}|{}", "pcre2": "(?:{})(?=)"}


@pytest.fixture
def notices(engine):
    heard = []
    receiver = RECEIVER(lambda _, kind, text: b"PCRE2" in text and heard.append(text.decode()))
    engine.library.wm_engine_on_message(engine.handle, receiver, None)
    yield heard
    engine.library.wm_engine_on_message(engine.handle, engine.receiver, None)


def spans(run, pattern, texts, groups=1):
    """For each text, the (start, size) of each group of each match."""
    lines = "".join(text.hex() + "\n" for text in texts).encode()
    found = []
    for line in run(SPANS, lines, defines={"pattern": pattern, "groups": groups}).text.splitlines():
        has_match, *words = line.split()
        assert int(has_match) == bool(words)
        found.append([tuple(map(int, word.split(b"+"))) for word in words])
    return found


def matches(run, pattern, text):
    return [text[start : start + size] for start, size in spans(run, pattern, [text])[0]]


def pcre2_spans(pattern, texts, groups):
    """The same from PCRE2's interpreter, without its optimisations. None where it gives up."""
    utf, no_auto_possess, no_dotstar_anchor, no_start_optimize = 0x80000, 0x4000, 0x8000, 0x10000
    options = utf | no_auto_possess | no_dotstar_anchor | no_start_optimize
    pcre2, size, pointer = ctypes.CDLL("libpcre2-8.so.0"), ctypes.c_size_t, ctypes.c_void_p
    pcre2.pcre2_compile_8.restype = pcre2.pcre2_match_data_create_8.restype = pointer
    pcre2.pcre2_get_ovector_pointer_8.restype = ctypes.POINTER(ctypes.c_ssize_t)
    unused = [ctypes.byref(size()), ctypes.byref(size()), None]
    code = pointer(pcre2.pcre2_compile_8(pattern.encode(), size(-1), options, *unused))
    assert code, pattern
    data = pointer(pcre2.pcre2_match_data_create_8(groups, None))
    ends = pcre2.pcre2_get_ovector_pointer_8(data)

    def search(text):
        found, start = [], 0
        while start <= len(text):
            result = pcre2.pcre2_match_8(code, text, size(len(text)), size(start), 0, data, None)
            if result < 0:
                return found if result == -1 else None
            found += [(ends[2 * i], ends[2 * i + 1] - ends[2 * i]) for i in range(groups)]
            start = ends[1] + (ends[0] == ends[1])
            while start < len(text) and text[start] & 0xC0 == 0x80:
                start += 1
        return found

    found = [search(text) for text in texts]
    pcre2.pcre2_match_data_free_8(data)
    pcre2.pcre2_code_free_8(code)
    return found


# What Java and PCRE2 read alike.
ATOMS = r"a a a b b c A é 語 😀 \. \n \x00 . . [ab] [^a] [a-cé] [^é-語] \w \W \d \s \S".split()
ASSERTIONS = r"^ $ \b \B \A \z \Z (?m:$) (?m:^(?s).)".split()
ASSERTIONS += r"(?=a) (?!b) (?<=\w) (?<![aé]) (?=b|$) (?!\s|\b) (?<=^|\.)".split()
REPEATS = "* * + + ? ? {2} {0,2} {1,3} {2,} {0}".split()
OPENINGS = "( ( ( (?: (?: (?i: (?s:".split()


def random_pattern(rng, depth=3):
    def item():
        if rng.random() < 0.1:
            return rng.choice(ASSERTIONS)
        atom = rng.choice(ATOMS)
        if depth and rng.random() < 0.35:
            atom = rng.choice(OPENINGS) + random_pattern(rng, depth - 1) + ")"
        return atom + (
            rng.choice(REPEATS) + rng.choice(["", "", "?"]) if rng.random() < 0.5 else ""
        )

    lengths = rng.choices([0, 1, 1, 2, 2, 3, 4], k=rng.choice([1, 1, 2, 3]))
    return "|".join("".join(item() for _ in range(length)) for length in lengths)


def random_text(rng, longest=12):
    letters = rng.choice(["ab", "aab ", "aabbcAB1_ .\n\0é語😀"])
    return "".join(rng.choices(letters, k=rng.randrange(longest))).encode()


def count_groups(pattern):
    return 1 + len(re.findall(r"\((?!\?)", pattern))


def check_against_pcre2(run, pattern, texts, route="dfa"):
    groups = count_groups(pattern)
    expected = dict(zip(texts, pcre2_spans(pattern, texts, groups), strict=True))
    texts = [text for text in texts if expected[text] is not None]
    found = spans(run, ROUTES[route].format(pattern), texts, groups)
    for text, one in zip(texts, found, strict=True):
        assert one == expected[text], (pattern, text)


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("route", ROUTES)
def test_agrees_with_pcre2(run, notices, route, seed):
    rng = random.Random(f"{route} {seed}")
    for _ in range(25):
        pattern = random_pattern(rng, rng.choice([1, 2, 2, 3]))
        check_against_pcre2(run, pattern, [random_text(rng) for _ in range(40)], route)
        assert bool(notices) == (route == "pcre2"), pattern


@pytest.mark.parametrize("seed", range(SEEDS))
def test_agrees_with_pcre2_when_every_match_reads_to_the_end(run, notices, seed):
    rng = random.Random(seed)
    for _ in range(10):
        pattern = f"(?s:.*)~|{random_pattern(rng, 1)}"
        check_against_pcre2(run, pattern, [random_text(rng, 200) for _ in range(10)])
    assert not notices


# Pattern, text, and the matches that Java finds.
AS_JAVA = [
    ("a|ab", "abc", ["a"]),
    ("x*", "ab", ["", "", ""]),
    ("a*", "aab", ["aa", "", ""]),
    ("|a", "a", ["", ""]),
    ("(|a)+", "a", ["", ""]),
    ("", "é語", ["", "", ""]),
    (r"\w+", "naïve", ["na", "ve"]),
    (".+", "a\rb\x85c\u2028d\ve", ["a", "b", "c", "d\ve"]),
    (r"\w$", "a\r\nb\r\n", ["b"]),
    (r"\w$", "a\u2029", ["a"]),
    ("(?s).$", "a\r\n", ["a", "\n"]),
    (r"(?m)^\w|\w$", "ab\r\ncd\ref\x85gh", list("abcdefgh")),
    ("(?m)^", "", []),
    (r"\R", "\r\n\n\v", ["\r\n", "\n", "\v"]),
    ("(?i)é|k", "ÉéK\u212a", ["é", "K"]),
    ("(?iu)[é]|k", "ÉéK\u212a", ["É", "é", "K", "\u212a"]),
    ("(?i)[^a]", "aAb", ["b"]),
    ("(a(?i)b|c)d", "aBd Cd CD", ["aBd", "Cd"]),
    ("(?i)a(?-i)b", "Ab AB", ["Ab"]),
    ("[a-z&&[^aeiou]]+", "street", ["str", "t"]),
    ("[^a[b]]", "abc", ["c"]),
    (r"[]a-]+|[\d-x]+", "]a- 1-x", ["]a-", "1-x"]),
    (r"\u00e9\uD83D\uDE00\0101\x42\x{43}\cA\e", "é😀ABC\1\33", ["é😀ABC\1\33"]),
    (r"\Qa.\\E+[\Q^]\E]", "a.\\\\]", ["a.\\\\]"]),
    (r"\\Q.", "\\Qx", ["\\Qx"]),
    ("(?x) a [b c] + \\  # comment\n", "abc  ", ["abc "]),
    (r"\p{Alpha}+|\p{Punct}", "aé!", ["a", "!"]),
    (r"\p{L}+", "naïve 語𝒜1", ["naïve", "語𝒜"]),
    (r"\p{IsGreek}+|\P{L}", "aβγ1", ["βγ", "1"]),
    (r"(?i)\p{Lu}\p{Lower}", "éA", ["éA"]),
    (r"\h\v", "\xa0\u2028", ["\xa0\u2028"]),
    (r"[^\s\S]|[\uD800-\uDFFF]|]}", "a]}", ["]}"]),
]


@pytest.mark.parametrize("route", ["dfa", "pcre2"])
def test_reads_patterns_as_java_does(run, notices, route):
    for pattern, text, expected in AS_JAVA:
        found = matches(run, ROUTES[route].format(pattern), text.encode())
        assert [match.decode() for match in found] == expected, pattern
    assert bool(notices) == (route == "pcre2")


@pytest.mark.parametrize("route", ROUTES)
def test_invalid_bytes_are_replacement_characters(run, route):
    pieces = b"\xff \xe2\x82 \xed\xa0\x80 \xc0 \xaf \xef\xbf\xbd \x80 \xf0\x9f\x98 \xf4".split()
    text = b"\0\xc3\xa9" + b"".join(pieces)
    assert matches(run, ROUTES[route].format(r"\uFFFD"), text) == pieces
    assert matches(run, ROUTES[route].format(".+"), text) == [text]


@pytest.mark.parametrize(
    ("pattern", "text", "expected", "reason"),
    [
        (r"(\w)\1", "abba", ["bb"], "refers back"),
        (r"(?i)(?<x>\w)\k<x>", "abBa", ["bB"], "refers back"),
        (r"(a)\11", "aa1", ["aa1"], "refers back"),
        (r"(?<=a|bc)\d(?!x)", "a1 bc2 c3 a4x", ["1", "2"], "looks ahead or behind"),
        ("a++a|b", "aab", ["b"], "possessive"),
        ("(?>a|ab)c", "abc ac", ["ac"], "atomic"),
        (r"\X", "e\u0301a", ["e\u0301", "a"], r"\X"),
        ("a{20000}|b", "ab", ["b"], "too long"),
        ("|".join(map(chr, range(0x4E00, 0x5300))), "a一", ["一"], "too many characters"),
    ],
    ids=itertools.count(),
)
def test_the_rest_runs_on_the_cpu_with_a_notice(run, notices, pattern, text, expected, reason):
    assert [match.decode() for match in matches(run, pattern, text.encode())] == expected
    assert len(notices) == 1
    assert reason in notices[0]


@pytest.mark.parametrize(
    ("pattern", "group", "expected"),
    [
        ("(a*)*b", 0, ""),
        ("(a|aa)+$b", 0, ""),
        ("(?:a?){30}(a){30}.*", 1, "1\ta\n"),
        ("a*b|a", 0, "{size}\ta\n"),
        ("(?:aa)*b|(?:aaa)*c|(a)", 1, "{size}\ta\n"),
        ("a*b|", 0, "{gaps}\t\n"),
        ("[ab]*a[ab]{20}c|a", 0, "{size}\ta\n"),
        ("(?:a|b)*(?=)(a)", 1, "1\ta\n"),
    ],
)
def test_a_long_line_takes_linear_time(run, backend, pattern, group, expected):
    # The matcher is the same on a GPU, whose one thread would take a minute for the long line.
    size = 200_000 if backend == "cpu" else 1000
    found = run("grep", b"a" * size, defines={"pattern": pattern, "group": group}).text
    assert found.decode() == expected.format(size=size, gaps=size + 1)


def test_a_pattern_too_large_for_local_memory(run, notices):
    rng = random.Random(0)
    words = ["".join(rng.choices("ab", k=rng.randrange(3, 9))) for _ in range(200)]
    check_against_pcre2(run, f"({'|'.join(words)})+", [random_text(rng, 60) for _ in range(30)])
    assert not notices


def test_pcre2_giving_up_fails_the_job(run):
    with pytest.raises(Failure, match=r"EJOB.*pattern backtracks beyond PCRE2's limits"):
        run("grep", b"a" * 60 + b"!b\n", defines={"pattern": r"^(a|aa)+\1b"})


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("é(b", r"pattern=é\(b, at character 2: the group is not closed; add \)"),
        ("a" * 500 + ")", r"pattern=\.\.\.a+\), at character 501: no group is open"),
        ("[a", "character 1: the class is not closed"),
        ("[]", "class is not closed"),
        ("*.txt", "character 1: there is nothing to repeat"),
        ("a**", "character 3: there is nothing to repeat"),
        ("a{,2}", "count is not valid"),
        ("a{2,1}", "count is not valid"),
        ("a{65536}", "count is not valid"),
        ("[z-a]", "runs backwards"),
        ("[a&&]", "set on each side"),
        ("[[:alpha:]]", r"write \\p\{Alpha\}"),
        ("a\\", "nothing follows the backslash"),
        (r"\G", "escape is not supported"),
        (r"[\b]", "escape is not supported"),
        (r"\x{110000}", "hexadecimal"),
        (r"\u12", "four hexadecimal"),
        (r"\0", "octal"),
        (r"\p{InGreek}", "property is not supported"),
        ("(?P=a)", "kind of group"),
        ("(?<1>a)", "name is not valid"),
        ("(?<n>a)(?<n>b)", "character 8: an earlier group has this name"),
        (r"(a)\2", "character 4: there is no group"),
        (r"\k<n>", "needs an earlier group"),
        ("(?<=a+)b", "PCRE2 refuses it: lookbehind"),
        ("(((){999}){999}){999}", "too long.*PCRE2 refuses it"),
        ("(" * 101, "nest over 100 deep"),
        ("[" * 9999, "nest over 100 deep"),
        ("a" * 70_000, "over 64 KiB"),
        (b"a\xff", "character 2: it is not UTF-8"),
    ],
    ids=itertools.count(),
)
def test_bad_patterns(run, pattern, message):
    with pytest.raises(Failure, match=f"EARGUMENT.*{message}"):
        run(SPANS, b"", defines={"pattern": pattern})


def test_defaults_overrides_and_named_groups(run):
    job, text = JOBS / "regex" / "settings.c", b"b=2 a=x\na=1 c= d:4\n"
    assert run(job, text).text == b"a 1\nb 2\n"
    assert run(job, text, defines={"wanted": "^(?!1|2)"}).text == b"a x\nc \n"
    assert run(job, text, defines={"setting": r"(?<value>\d) (?<key>.)"}).text == b"a 2\nc 1\n"
    with pytest.raises(Failure, match='no group named "value"'):
        run(job, text, defines={"setting": "(?<key>a)"})


@pytest.mark.parametrize(
    ("text", "defines", "expected"),
    [
        (b"ok\0err\nerr err\n", {"pattern": "err"}, b"3\terr\n"),
        (b"a b ab c\nb\n", {"pattern": r"\w+"}, b"2\tb\n1\tc\n1\tab\n1\ta\n"),
        (b"ab\n", {"pattern": "x*"}, b"3\t\n"),
        (b"ab\n", {"pattern": "x"}, b""),
        (b"a1 b a1 a\n", {"pattern": r"a(\d*)|b", "group": 1}, b"2\t1\n1\t\n"),
    ],
)
def test_grep(run, text, defines, expected):
    assert list(run("grep", text, defines=defines).parts.values()) == [expected]


def test_grep_counts_addresses_in_a_log(run, notices):
    rng = random.Random(0)
    words = [".".join(map(str, rng.choices([1, 20, 255, 1000], k=4))) for _ in range(60_000)]
    text = "".join(word + rng.choice([" - ", "\n", "\r\n", ".", "x "]) for word in words).encode()
    counts = collections.Counter(re.findall(IPV4.encode(), text))
    ordered = sorted(((count, match) for match, count in counts.items()), reverse=True)
    assert run("grep", text, defines={"pattern": IPV4}).text == b"".join(
        b"%d\t%s\n" % row for row in ordered
    )
    assert not notices


def test_grep_without_its_pattern_or_group(run):
    with pytest.raises(Failure, match="add -D pattern=PATTERN"):
        run("grep", b"a\n")
    with pytest.raises(Failure, match="pattern has no group of that number"):
        run("grep", b"a\n", defines={"pattern": "(a)", "group": 2})


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("pattern", [r"\w+", r"\d+|\s+", r"\b.", r"\B.", r"[^\W\d]+", r"(?i)É+"])
def test_unicode_classes_agree_with_python(run, notices, route, pattern):
    rng = random.Random(pattern)
    for _ in range(2):
        text = "".join(rng.choices("aéÉ語ж_1٣ \u00a0\u2003-😀.", k=200))
        found = matches(run, ROUTES[route].format("(?U)" + pattern), text.encode())
        assert [each.decode() for each in found] == re.findall(pattern, text)
    assert bool(notices) == (route == "pcre2")


def test_unicode_words_have_their_marks(run):
    text = "हिन्दी e\u0301²".encode()
    assert matches(run, r"(?U)\b\w+\b", text) == text[:-2].split()
    assert matches(run, r"(?U:\p{Alpha})\p{Alpha}", "aé éa".encode()) == ["éa".encode()]


def test_looking_around_takes_linear_time(run, notices):
    assert matches(run, r"(?<=a)\w+=", b"a" * 1_000_000 + b" =") == []
    assert not notices


def test_too_many_sets_to_look_for_go_to_the_cpu(run, notices):
    pattern = "".join(f"(?!{letter})" for letter in "abcdefghijk") + "."
    assert matches(run, pattern, b"akz") == [b"z"]
    assert len(notices) == 1


def replaced(run, pattern, replacement, text):
    defines = {"pattern": pattern, "with": replacement}
    return run(JOBS / "regex" / "replace.c", text, defines=defines).text


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("pattern", "ours", "pythons"),
    [
        (r"(?P<key>\w+)=(\d)?", r"$2\$${key}0$10\\", r"\2$\g<key>0\g<1>0\\"),
        ("a", "", ""),
        ("x*", "<$0>", r"<\g<0>>"),
    ],
)
def test_replacing(run, route, pattern, ours, pythons):
    rows = ["ab=1 c= é", "", "none", "axxb=7" * 300]
    expected = "".join(re.sub(pattern, pythons, row, flags=re.ASCII) + "\n" for row in rows)
    text = "".join(row + "\n" for row in rows).encode()
    assert replaced(run, ROUTES[route].format(pattern), ours, text).decode() == expected


@pytest.mark.parametrize("replacement", ["$", "$x", "$2", "${name}", "\\"])
def test_a_wrong_replacement_is_named(run, replacement):
    with pytest.raises(Failure, match="replacement|no group"):
        replaced(run, "(a)", replacement, b"a\n")
