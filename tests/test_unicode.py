"""job_text.h, against Python's own tables."""

import collections
import random
import re
import unicodedata

import pytest
from library import JOBS
from reference import CRAMPED, assert_same, lines

CATEGORIES = re.findall("..", "LuLlLtLmLoMnMcMeNdNlNoPcPdPsPePiPfPoSmScSkSoZsZlZpCcCfCsCoCn")
SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
# Python's version of Unicode may be another than ours, so these are from one that both have.
KNOWN = [
    character
    for character in map(chr, range(0x30000))
    if unicodedata.ucd_3_2_0.category(character) == unicodedata.category(character)
    and unicodedata.category(character) not in ("Cn", "Cs")
]


def is_word(character):
    category = unicodedata.category(character)
    is_circled_letter = category == "So" and (character.islower() or character.isupper())
    return (
        category[0] in "LM"
        or category in ("Nd", "Nl", "Pc")
        or character in "\u200c\u200d"
        or is_circled_letter
    )


def words_of(text):
    return "".join(each if is_word(each) else " " for each in text).split()


def shown(run, texts, **options):
    result = run(JOBS / "texts" / "unicode.c", lines(t.hex().encode() for t in texts), **options)
    return [row.split("|") for row in result.text.decode().splitlines()]


def forms_of(text):
    normal = (unicodedata.normalize(form, text) for form in ("NFC", "NFKC"))
    return [text.lower(), text.casefold(), *normal]


def facts_of(character):
    category = unicodedata.category(character)
    flags = category[0] == "L", category == "Nd", character in SPACES, is_word(character)
    return f"{1 << CATEGORIES.index(category)}:" + "".join(str(int(flag)) for flag in flags)


def check(run, texts, **options):
    for text, row in zip(texts, shown(run, map(str.encode, texts), **options), strict=True):
        assert [bytes.fromhex(form).decode() for form in row[:4]] == forms_of(text), ascii(text)
        assert (int(row[4]), row[5].split()) == (len(text), list(map(facts_of, text))), ascii(text)
        assert bytes.fromhex(row[6]).decode() == text
        assert bytes.fromhex(row[7]).decode().split() == words_of(text)


def test_every_character(run):
    check(run, ["".join(KNOWN[at : at + 50]) for at in range(0, len(KNOWN), 50)] + [""])


def test_every_decomposed_character_composes(run):
    check(run, list({unicodedata.normalize("NFD", each) for each in KNOWN} - {*KNOWN}))


@pytest.mark.parametrize("seed", range(3))
def test_marks_hangul_and_sigmas_in_any_order(run, seed):
    chance = random.Random(seed)
    marks = [each for each in KNOWN if unicodedata.combining(each)]
    odd = "Σσ'.\u00ad İßǅﬁ½Åṩ\u0344\u0f73\u0b47\u0b3e\u0b57한하\u1112\u1161\u11ab\u3131\u314fｶﾞe"
    pools = [marks, odd, odd, "aAeo ", "\u0301\u0323\u0307\u0308\u0345", KNOWN]
    texts = [
        "".join(chance.choice(chance.choice(pools)) for _ in range(chance.choice([2, 4, 9, 70])))
        for _ in range(1500)
    ]
    check(run, texts, **(CRAMPED if seed == 0 else {}))


def test_a_long_run_of_marks_or_of_sigmas(run):
    check(run, ["a" + "\u0301\u0323" * 3000, "Σ'" * 3000, "x" * 99 + "É" + "y" * 99])


def test_invalid_bytes_stay_and_read_as_the_replacement(run):
    chance = random.Random(1)
    pieces = [
        b"\xff",
        b"\xc3",
        b"\xe2\x82",
        b"\x80",
        b"A",
        b"e",
        *map(str.encode, "\u0301Σé\ufffd"),
    ]
    texts = [b"".join(chance.choices(pieces, k=chance.randint(1, 8))) for _ in range(1000)]
    for text, row in zip(texts, shown(run, texts), strict=True):
        forms = forms_of(text.decode(errors="surrogateescape"))
        assert list(map(bytes.fromhex, row[:4])) == [
            form.encode(errors="surrogateescape") for form in forms
        ], text
        assert bytes.fromhex(row[6]).decode() == text.decode(errors="replace")


@pytest.mark.parametrize("options", [{}, CRAMPED], ids=["roomy", "cramped"])
def test_a_tally(run, options):
    chance = random.Random(1)
    keys = [b"w%d" % n * (1 + n % 7) for n in range(500)]
    rows = [
        [
            chance.choices(keys[: chance.choice([1, 9, 500])], k=chance.choice([0, 3, 900]))
            for _ in range(4)
        ]
        for _ in range(30)
    ]
    expected = []
    for counts in (collections.Counter(part) for row in rows for part in row):
        listed = b"".join(b"%s=%d " % (word, 2 * count) for word, count in counts.items())
        total = sum(count * (count + 1) for count in counts.values())
        expected.append(listed + b"%d %d %d" % (len(counts), total, 2 * counts[b"w0"]))
    text = lines(b"|".join(map(b" ".join, row)) for row in rows)
    assert_same(run(JOBS / "texts" / "tally.c", text, **options).text, lines(expected))
