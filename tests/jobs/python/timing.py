"""Code whose result shows when each step is taken, and which values are one object."""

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
    return str(text.encode(), errors="replace"), len(text) ** 2


def compiled(text):
    yield zip_of_one_iterator(text)
    yield zip_sees_the_body(text)
    yield zip_stops_early(text)
    yield zip_of_several_yields(text)
    yield zip_that_raises(text)
    yield extending_by_a_generator(text)
    yield runs(text)
    yield one_list(text)
    yield outer_name(text)
    yield first_exception(text)
    yield large_ranges(text)
    yield decoded(text)


def given_up(case, text):
    found, words = [], iter(text.split())
    try:
        if case == "1":
            for number, _ in groupby(text.split(), key=int):
                found.append(number)
        elif case == "2":
            next(groupby(words), None)
            found += words
        elif case == "3":
            for is_new, run in groupby(text.split(), key=lambda word: word in found):
                found += [is_new, *run]
        elif case == "4":
            found.append({"a": len(text) % 2}.items() == SIZES.items())
        elif case == "5":
            found.append(bytes(text[:0]))
        elif case == "6":
            found.append(text.removesuffix(None))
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
        for result in compiled(text):
            yield repr(result)
    else:
        yield repr(given_up(case, text))
