"""Code whose result shows when each step is taken, and which values are one object."""

import os
from itertools import chain, groupby, islice

SIZES = {"a": 1}
PORTS = range(1024, 2**40, 2)
NAME = "module"


def zip_of_one_iterator(text):
    words = iter(text.split())
    return list(zip(words, map(str.upper, words), strict=False))


def zip_sees_the_body(text):
    sizes, count = [len(text), 1, 1, 1], 0
    for at, size, seen in zip(
        range(3), (each for each in sizes), (count for _ in text), strict=False
    ):
        sizes[at + 1] = 2 * size + seen
        count += 1
    return sizes


def zip_stops_early(text):
    calls = 0

    def note(word):
        nonlocal calls
        calls += 1
        return word

    pairs = list(zip("ab", map(note, text.split()), strict=False))
    return pairs, calls


def zip_of_several_yields(text):
    def framed():
        yield "<"
        for word in text.split():
            if word != "x":
                yield word
        yield ">"

    words = text.split()
    return [
        list(zip(chain("ab", words), framed(), islice(words, 1, None), strict=False)),
        list(zip(framed(), framed(), strict=True)),
        [kind(word) for kind, word in zip((len, str.upper), words, strict=False)],
        [(name, kind(word)) for name, kind, word in zip("abc", (len, str), words, strict=False)],
        list(map(max, text, text[1:], text[2:])),
    ]


def zip_that_raises(text):
    found = []
    try:
        for pair in zip(text, map(int, text.split()), strict=False):
            found.append(pair)
    except ValueError:
        found.append("bad")
    return found


def extending_by_a_generator(text):
    words = []
    words += (word for word in text.split() if word not in words)
    return words


def runs(text):
    return [(size, len(list(run))) for size, run in groupby(map(str.strip, text), key=len)]


def unseen(words, seen):
    for word in words:
        if word not in seen:
            yield word


def groups_see_the_body(text):
    words, seen, found = text.split(), set(), []
    for word, _ in groupby(unseen(words, seen)):
        seen.add(word)
        found.append(word)
    for is_old, run in groupby(words, key=lambda word: word + "!" in found):
        found += [is_old, next(run) + "!", *run]  # noqa: B031
    rest = iter(words)
    for _ in groupby(rest):
        break
    try:
        for number, _ in groupby(words, key=int):
            found.append(number)
    except ValueError:
        found.append("bad")
    return found, list(rest)


def groups_in_groups(text):
    return [
        (size, [(word, len(list(run))) for word, run in groupby(words)])
        for size, words in groupby(reversed(text.split()), key=len)
    ]


def halves(parts):
    for part in parts:
        if len(part) > 1:
            yield part[:1]
            yield part[1:]
        else:
            yield part


def a_generator_in_parts(text):
    mark = "<"
    parts = (mark + part for part in halves(halves(halves(halves(halves([text]))))))
    first = next(parts, None)
    mark = ">"
    for part in parts:
        if "x" in part:
            break
    return first, next(parts, None), list(parts), list(parts)


def sorting_hides_the_list(text):
    words = text.split()
    words.sort(key=words.count)
    return words, max(*words, "", "0"), list(islice(text, None, 2)), isinstance(text, int | str)


def change_first(*lists):
    lists[0].append("z")
    return lists[0]


def one_list(text):
    take, shared = (text + " a b").split().pop, dict.fromkeys("ab", text.split())
    shared["a"].clear()
    return take(), take(), shared, change_first(text.split())


def outer_name(text):
    NAME = text

    def read():
        global NAME
        return NAME

    return read(), NAME


def first_exception(text):
    found = []
    try:
        {}.get(text).get(int(text))
    except (AttributeError, TypeError):
        found.append("attribute")
    except ValueError:
        found.append("value")
    try:
        enumerate({}.get(text).split())
    except AttributeError:
        found.append("at once")
    return found


def large_ranges(text):
    size = len(text)
    steps = range(10**15, size, -3)
    return [size * 10**9 in range(10**9, 10**10), 1020 + size in PORTS, text in range(size)], [
        len(steps),
        len(range(size, 4)),
        size + 1 in steps,
    ]


def decoded(text):
    return (
        str(text.encode(), errors="replace"),
        text.replace("x", "\t").expandtabs(4),
        len(text) ** 2,
    )


# One function of them all would take long to compile.
GROUPS = [
    (zip_of_one_iterator, zip_sees_the_body, zip_stops_early, zip_that_raises, runs),
    (zip_of_several_yields, extending_by_a_generator),
    (groups_see_the_body, groups_in_groups),
    (a_generator_in_parts, sorting_hides_the_list, one_list),
    (outer_name, first_exception, large_ranges, decoded),
]
CHOSEN = GROUPS[int(os.environ.get("GROUP", 0))]


def given_up(case, text):
    found = []
    try:
        if case == "1":
            found.append({"a": len(text) % 2}.items() == SIZES.items())
        elif case == "2":
            found.append(bytes(text[:0]))
        elif case == "3":
            found.append(text.removesuffix(None))
        elif case == "4":
            enumerate({}.get(text))
        elif case == "5":
            found.append(text if len(text) % 2 else text.encode("utf-16"))
        else:
            found += islice({}.get(text), 0)
    except TypeError:
        found.append("type")
    except (ValueError, AttributeError):
        found.append("other")
    return found


def mapper(line):
    case, _, text = line.partition("|")
    if case == "0":
        yield repr([function(text) for function in CHOSEN])
    else:
        yield repr(given_up(case, text))
