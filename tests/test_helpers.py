"""job.h's functions on text and arrays, its hash and its random numbers, against Python's."""

import itertools
import random

from library import JOBS
from reference import BLANKS, assert_answers, random_text, signed, words

JOB = JOBS / "helpers" / "texts.c"


def texts(alphabet, most=40):
    chance = random.Random(alphabet)
    return [random_text(chance, alphabet, most) for _ in range(500)]


def shown(found):
    return b"".join(text.hex(" ").encode() + b"|" for text in found)


def test_next_word(run):
    alphabet = b"ab\0\v\xa0\x89\x60" + BLANKS
    # A long text is read eight bytes at a time.
    given = texts(alphabet) + texts(alphabet + b"x!" * 30, most=400)
    cases = [((text,), shown(words(text))) for text in given]
    assert_answers(run, JOB, "words", cases)


def test_next_field(run):
    cases = [((text,), shown(text.split(b","))) for text in texts(b"aaaa,\0-\xac")]
    assert_answers(run, JOB, "fields", cases)


def test_split_counts_fields_that_it_does_not_store(run):
    cases = [
        ((text,), shown(text.split(b",")[:3]) + b"%d" % (text.count(b",") + 1))
        for text in texts(b"ab,", 12)
    ]
    assert_answers(run, JOB, "split", cases)


def test_split_log(run):
    fields = {
        b" \t": [],
        b"a b c d": [b"a", b"b", b"c"],
        b' [a b]\t"c d"  e ': [b"a b", b"c d", b"e"],
        b'"" [] -': [b"", b"", b"-"],
        rb'"a \" b" "c\\" d': [rb"a \" b", rb"c\\", b"d"],
        b'a"b c[d "[e]"': [b'a"b', b"c[d", b"[e]"],
        b'a "never closed\\': [b"a", b"never closed\\"],
    }
    assert_answers(run, JOB, "split_log", [((line,), shown(fields[line])) for line in fields])


def test_slice_trim_and_lower(run):
    bounds = itertools.cycle(itertools.product((0, 1, 5, 99, 2**64 - 1), repeat=2))
    cases = [
        ((text, start, end), shown([text[start:end], text.strip(BLANKS), text.lower()]))
        for text, (start, end) in zip(texts(b"@AZ[az\xc9\0\v" + BLANKS, 12), bounds, strict=False)
    ]
    assert_answers(run, JOB, "change", cases)


def test_comparing_and_searching(run):
    chance = random.Random(1)
    cases = []
    for text in texts(b"aaaab\0\xff"):
        cut = chance.randint(0, len(text))
        for part in (text, text[:cut], text[cut:], text + b"\0", random_text(chance, b"ab\xff", 4)):
            facts = [(text > part) - (text < part), text == part, text.startswith(part)]
            facts += [text.endswith(part), part in text, text.find(part)]
            cases.append(((text, part), b" ".join(b"%d" % fact for fact in facts)))
    assert_answers(run, JOB, "search", cases)


def split_mix(state, step=1):
    bits = (state + step * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


def test_random_is_split_mix(run):
    assert split_mix(1234567) == 6457827717110365317  # the published first output
    cases = [
        ((seed,), b"".join(b"%d " % split_mix(seed, step) for step in (1, 2, 3)))
        for seed in (0, 1, 1234567, 2**63, 2**64 - 1)
    ]
    assert_answers(run, JOB, "random", cases)


def test_the_hash_never_changes(run):
    def hashed(text, seed):
        state = split_mix(seed) ^ len(text)
        for at in range(0, len(text), 8):
            state = split_mix(state) ^ int.from_bytes(text[at : at + 8], "little")
        return split_mix(state)

    # Skipping some bytes tries every alignment.
    arguments = itertools.product(texts(b"ab\0\xff")[:100], range(8), (0, 2**64 - 1))
    cases = [
        ((text, skip, seed), b"%d" % hashed(text[skip:], seed)) for text, skip, seed in arguments
    ]
    assert_answers(run, JOB, "hash", cases)


def test_sort_numbers_both_ways(run):
    chance = random.Random(2)
    cases = []
    for count, bits in itertools.product([*range(20), 500], (2, 64)):
        numbers = [signed(chance.getrandbits(bits), bits) for _ in range(count)]
        both_ways = sorted(numbers) + sorted(numbers, reverse=True)
        cases.append(((count, *numbers), b"".join(b"%d " % number for number in both_ways)))
    assert_answers(run, JOB, "sort_numbers", cases)


def test_sort_structs_as_keys(run):
    cases = []
    for text in texts(b"a\0\xff  "):
        order = sorted((word, -place) for place, word in enumerate(words(text)))
        cases.append(((text,), b"".join(b"%d " % -place for _, place in order)))
    assert_answers(run, JOB, "sort_words", cases)
