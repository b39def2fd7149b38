"""The jobs for a corpus in plain Python, as docs/corpus.md describes them, and texts to try."""

import collections
import functools
import html
import random
import re
import unicodedata
from pathlib import Path

import numpy
import pytest
from test_unicode import SPACES, words_of

HANDBOOK = Path("/usr/share/doc/debian-handbook/html")
BLANKS = " \t\r\n\f"
MASK = 2**64 - 1


@functools.cache
def handbook(pages):
    """The same few pages in each language. Many are translated only in part."""
    if not HANDBOOK.is_dir():
        pytest.skip("the package debian-handbook is missing")
    names = sorted(path.name for path in (HANDBOOK / "en-US").glob("sect.*.html"))
    texts = []
    for name in random.Random(1).sample(names, pages):
        for path in sorted(HANDBOOK.glob(f"*/{name}")):
            body = re.sub(r"\s+", " ", path.read_text().partition("</head>")[2])
            text = html.unescape(re.sub("<[^>]*>", "", re.sub(r"</(div|li|h\d|pre)>", "\n", body)))
            texts.append(text)
    return texts


# ---- quality-filter ----

LIMITS = {
    "min_words": 50,
    "max_words": 100000,
    "min_word_length": 3,
    "max_word_length": 10,
    "max_hashes": 0.1,
    "max_ellipses": 0.1,
    "min_letter_words": 0.8,
    "max_bullet_lines": 0.9,
    "max_ellipsis_lines": 0.3,
    "min_stop_words": 2,
    "placeholder": 0,
    "min_sentences": 5,
    "max_duplicate_paragraphs": 0.3,
    "max_in_duplicate_paragraphs": 0.2,
    "max_duplicate_lines": 0.3,
    "max_in_duplicate_lines": 0.2,
    **{f"max_in_top_{n}_gram": limit for n, limit in [(2, 0.2), (3, 0.18), (4, 0.16)]},
    **{f"max_in_duplicate_{n}_grams": (20 - n) / 100 for n in range(5, 11)},
}
STOP_WORDS = {"the", "be", "to", "of", "and", "that", "have", "with"}
BOILERPLATE = "javascript|terms of use|privacy policy|cookie policy|uses? (of )?cookies"
SENTENCE_END = f"[.?!।؟]+[\"'”)]*[{SPACES}]+[^{SPACES}]|[。？！]+[^。？！]"


def share(part, whole):
    return part / whole if whole else 0


def spaced_words(text):
    return re.findall(f"[^{SPACES}]+", text)


def lines_of(text):
    return [line.strip(BLANKS) for line in text.split("\n") if line.strip(BLANKS)]


def measure_quality(text):
    words, rows = spaced_words(text), lines_of(text)
    yield from (("min_words", len(words)), ("max_words", len(words)))
    for name in "min_word_length", "max_word_length":
        yield name, share(sum(map(len, words)), len(words))
    yield "max_hashes", share(text.count("#"), len(words))
    yield "max_ellipses", share(text.count("...") + text.count("…"), len(words))
    yield "min_letter_words", share(sum(any(map(str.isalpha, w)) for w in words), len(words))
    yield "max_bullet_lines", share(sum(row.startswith(("•", "-")) for row in rows), len(rows))
    yield "max_ellipsis_lines", share(sum(row.endswith(("...", "…")) for row in rows), len(rows))
    yield "min_stop_words", len(STOP_WORDS & set(words_of(text)))


def measure_c4(text):
    rows = [
        row
        for row in lines_of(text)
        if row[-1] in ".?!\"'”。？！।؟" and not row.endswith("...") and len(spaced_words(row)) >= 3
    ]
    yield "placeholder", any(re.search("(?ia)lorem ipsum|{", row) for row in rows)
    rows = [row for row in rows if not re.search("(?ia)" + BOILERPLATE, row)]
    yield "min_sentences", sum(1 + len(re.findall(SENTENCE_END, row)) for row in rows)


def measure_repetition(text):
    paragraphs = [part.strip(BLANKS) for part in re.split(f"\n[{BLANKS}]*\n", text.strip(BLANKS))]
    for name, parts in ("paragraphs", paragraphs), ("lines", lines_of(text)):
        yield f"max_duplicate_{name}", share(len(parts) - len(set(parts)), len(parts))
        repeated = sum(map(len, parts)) - sum(map(len, set(parts)))
        yield f"max_in_duplicate_{name}", share(repeated, len(text))
    words = spaced_words(text)
    for n in range(2, 11):
        counts, covered = collections.Counter(), set()
        for at in range(len(words) - n + 1):
            gram = tuple(words[at : at + n])
            covered.update(range(at, at + n) if counts[gram] else ())
            counts[gram] += 1
        sizes = [
            (count, count * sum(map(len, gram))) for gram, count in counts.items() if count > 1
        ]
        if n <= 4:
            yield f"max_in_top_{n}_gram", share(max(sizes, default=(0, 0))[1], len(text))
        else:
            characters = sum(len(words[at]) for at in covered)
            yield f"max_in_duplicate_{n}_grams", share(characters, len(text))


def broken_rule(text, rules="quality,c4,repetition", **changed):
    measures = {"quality": measure_quality, "c4": measure_c4, "repetition": measure_repetition}
    limits = LIMITS | changed
    if not text:
        return "no text"
    for name, value in (each for kind in rules.split(",") for each in measures[kind](text)):
        if value < limits[name] if name.startswith("min") else value > limits[name]:
            return name
    return None


# ---- dedup-near ----


def split_mix(state):
    """The next state, and its random number."""
    state = bits = state + 0x9E3779B97F4A7C15 & MASK
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & MASK
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & MASK
    return state, bits ^ bits >> 31


@functools.cache
def hash_text(text):
    data = text.encode()
    state = split_mix(0)[1] ^ len(data)
    for at in range(0, len(data), 8):
        state = split_mix(state)[1] ^ int.from_bytes(data[at : at + 8], "little")
    return split_mix(state)[1]


def shingles_of(text, shingle, unit, normalize):
    text = unicodedata.normalize("NFKC", text).casefold() if normalize else text
    units = [*map(hash_text, words_of(text))] if unit == "word" else [ord(c) + 1 for c in text]
    count = max(len(units) - shingle + 1, 1)
    sums = numpy.zeros(count, numpy.uint64) + numpy.uint64(0 if units else hash_text(text))
    for at in range(min(shingle, len(units))):
        sums = sums * numpy.uint64(0xD1342543DE82EF95) + numpy.array(units[at : at + count], "u8")
    hashes = numpy.array([split_mix(each)[1] for each in set(sums.tolist())], "u8")
    return hashes.astype("u4"), (hashes >> numpy.uint64(32)).astype("u4")


def firsts_of_clusters(texts, shingle=5, unit="word", hashes=112, bands=14, normalize=1):
    parents, holders = list(range(len(texts))), {}

    def root(node):
        return node if parents[node] == node else root(parents[node])

    for index, text in enumerate(texts):
        halves = shingles_of(text, shingle, unit, normalize)
        for band in range(bands if text else 0):
            state, least = band, []
            for at in range(hashes // bands):
                shingles = halves[2 * at >= hashes // bands]
                state, bits = split_mix(state)
                factor, term = numpy.uint32(bits & 0xFFFFFFFF | 1), numpy.uint32(bits >> 32)
                least.append((shingles * factor + term).min())
            roots = root(index), root(holders.setdefault((band, *least), index))
            parents[max(roots)] = min(roots)
    return [index for index in range(len(texts)) if root(index) == index]
