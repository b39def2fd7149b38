"""Seeded random programs over the forms that are compiled, and random arguments for them.

In a form, S is a str, I an int, F a float, B a bool, L a list of str, N a list of ints, D a dict
from str to int, T a set of str, and Y bytes."""

import json
import re

FORMS = {
    "S": r"""
        S.lower() ; S.upper() ; S.casefold() ; S.title() ; S.capitalize() ; S.swapcase() ; S.strip()
        S.lstrip() ; S.rstrip() ; S.strip(S) ; S.rstrip(".,é") ; S + S ; S * (I % 3) ; S[I] ; S[I:]
        S[:I] ; S[I:I] ; S[::-1] ; S[I:I:2] ; S[I:I:-2] ; L[I] ; S.join(L) ; S.replace(S, S)
        S.replace("a", "éé", I) ; S.replace("", "-") ; S.removeprefix(S) ; S.removesuffix("b")
        S.center(I % 20, "é") ; S.ljust(I % 9) ; S.rjust(I % 9, "*") ; S.zfill(I % 9)
        S.partition(" ")[I % 3] ; S.rpartition("a")[I % 3] ; S.translate(TABLE) ; chr(I % 3000)
        str(I) ; str(F) ; str(B) ; str(L) ; str(D) ; repr(S) ; ascii(S) ; str((I, S, (F,), None))
        repr(Y) ; f"{S}:{I}:{F}" ; f"{F:.2f}|{F:10.3e}|{F:g}|{F:.1%}"
        f"{I:5d}|{I:<+6}|{I:08x}|{I:,}|{I:#b}" ; f"{S:>8}|{S:é^9}|{S:.2}|{S!r}"
        f"{F:,.1f}|{F:+09.2f}|{F:.3}|{F:8}" ; f"{S:{I % 9}}" ; "%s-%d-%.2f" % (S, I, F)
        "%5s|%-5d|%05d|%x|%r|%%" % (S, F, I, I, S) ; "%s" % S ; "%(a)s" % {"a": I}
        "{} {:.1f} {x!r}".format(S, F, x=S) ; "{1}{0}".format(S, I) ; format(F, "e") ; hex(I)
        Y.hex() ; max(S, S) ; min(L, default="") ; max(L, key=len, default="-") ; S if B else S
        S or S ; S and S ; "".join(c for c in S if c.isalpha()) ; "".join(sorted(S))
        "".join(reversed(S)) ; Y.decode("latin-1") ; S.encode("ascii", "ignore").decode()
        json.dumps(L) ; json.dumps({S: [F, None, B], I: D}, ensure_ascii=False)
        str(json.loads(json.dumps([S, I, F, D]))) ; str(json.loads(S))
        next((w for w in L if len(w) > 1), "none") ; re.sub(r"\s+", " ", S)
        re.sub(r"(\w)(\d)?", r"\2<\1\g<0>>", S, count=I % 3) ; re.sub("x*", "-", S)
        re.sub(r"[a-z]+", lambda m: m.group().upper(), S) ; re.search(r"(?P<w>\w+)\W", S).group("w")
        str(re.match(r"(a)|(.)", S).groups()) ; str([m.span() for m in re.finditer(r"\b\w", S)])
        NAMES.get(I, S) ; str(re.search(r"(?P<a>\d)|(?P<b>\s)", S).groupdict())
        str(list(zip(L, N))) ; str(Counter(S).most_common(I % 4))
        str((Counter(D) - Counter(L)).most_common(1))
        str(sorted(D.items(), key=lambda p: (-p[1], p[0]))) ; str(divmod(I, I)) ; str(divmod(F, F))
        str(list(combinations(L[:4], 2))) ; str(list(product(S[:2], repeat=I % 3 + 1)))
        str(list(product(L[:2], (n for n in N[:3]), S[:2])))
        json.dumps([D, {"z": D, S: I}], sort_keys=B) ; "{a:>3}|{b!r}".format_map({"b": I, S: S})
    """,
    "I": r"""
        I + I ; I - I ; I * I ; I // I ; I % I ; -I ; ~I ; abs(I) ; I & I ; I | I ; I ^ I
        I << I % 9 ; I >> I % 70 ; 2 ** (I % 9) ; len(S) ; len(L) ; len(D) ; len(T) ; len(Y)
        int(S) ; int(F) ; int(B) ; int(str(I)) ; int("f" * (I % 4), 16) ; round(F) ; math.floor(F)
        math.ceil(F) ; S.find(S) ; S.find("a", I) ; S.rfind("", I, I) ; S.index("b") ; S.count("a")
        S.count("", I, I) ; L.count(S) ; N.index(I) ; ord(S[0]) ; sum(N) ; sum(len(w) for w in L)
        sum(B for _ in L) ; N[I] ; max(N) ; min(I, I, I) ; D[S] ; D.get(S, I) ; sum(D.values())
        Counter(L)[S] ; Y[I] ; math.gcd(I, I) ; (I).bit_length() ; len(range(I % 9, I % 20, 2))
        reduce(lambda x, y: x * 3 + y, N[:5], 0) ; len(S.split()) ; twice(I, by=I)
    """,
    "F": r"""
        F + F ; F - I ; F * F ; F / F ; I / I ; F // F ; F % F ; -F ; abs(F) ; float(I) ; float(S)
        float(str(F)) ; round(F, I % 5) ; math.sqrt(F) ; math.fabs(I) ; sum(n / 7 for n in N)
        sum([F, I, F, F]) ; max(F, F) ; math.copysign(F, I)
    """,
    "B": r"""
        I < I ; I <= F ; F > F ; F == I ; S < S ; S >= S ; S == S ; L == L ; N < N
        (I, S) <= (I, S) ; D == D ; T <= T ; T == T ; I < I <= I ; not S ; B and B ; B or B ; B & B
        S in S ; S in L ; S in T ; S not in D ; I in N ; I in range(3, 9) ; S in WORDS
        I in (1, 2, 3) ; S in {"a", "b"} ; (I % 2, S[:1]) in PAIRS ; bool(L) ; S.startswith(S)
        S.endswith(("a", "b")) ; S.startswith("", I) ; S.isalpha() ; S.isdigit() ; S.isalnum()
        S.isspace() ; S.isdecimal() ; S.isnumeric() ; S.isascii() ; S.islower() ; S.isupper()
        S.istitle() ; S.isprintable() ; any(w.isupper() for w in L) ; all(N) ; T.isdisjoint(L)
        isinstance(I, int) ; isinstance(F, (int, str)) ; type(B) is int ; D.get(S) is None
        math.isnan(F) ; (F).is_integer() ; bool(re.fullmatch(r"[^\W\d]*", S))
        re.search("ß|ſ|k", S, re.I) is not None ; S.isidentifier()
    """,
    "L": r"""
        S.split() ; S.split("a") ; S.split(None, I % 3) ; S.split(" ", 1) ; S.split(S or "ab")
        S.rsplit(" ", I % 3) ; S.rsplit(None, 1) ; S.splitlines() ; S.splitlines(True) ; list(S)
        L + L ; L[I:I] ; L[::-1] ; L * (I % 3) ; sorted(L) ; sorted(T) ; list(D)
        sorted(L, key=len, reverse=B) ; sorted(L, key=str.lower) ; [w.strip() for w in L if w]
        list(map(str, N)) ; list(filter(None, L)) ; [f"{i}{w}" for i, w in enumerate(L, I)]
        [x + y for x, y in zip(L, L[1:])] ; [c for w in L for c in w[:2]] ; [*L, S, *"ab"]
        [" ".join(g) for g in zip(*[L[i:] for i in range(2)])] ; list(reversed(L))
        list(chain(L, "xy")) ; list(islice(L, 1, 3)) ; re.findall(r"\w+", S) ; re.split(r"\W+", S)
        re.split(r"(a)", S, maxsplit=1) ; list(dict.fromkeys(L)) ; list(pieces(S))
        [S[i : i + 3] for i in range(len(S) - 2)] ; [y for w in L if (y := w.upper()) != w]
        nlargest(2, L) ; [k * len(list(g)) for k, g in groupby(S)]
        [a + b for a, b in zip(L, L, strict=True)] ; list(dict(D, x=I))
    """,
    "N": r"""
        list(range(I % 5)) ; list(range(I % 9, -1, -2)) ; [len(w) for w in L] ; N + [I] ; sorted(N)
        list(D.values()) ; list(Y)
    """,
    "D": r"""
        {w: len(w) for w in L} ; dict(zip(L, N)) ; dict(Counter(L)) ; {**D, S: I} ; D | D
        {k: v + 1 for k, v in D.items() if v} ; dict(Counter(D) + Counter(L))
        dict(Counter(D) - Counter(D)) ; dict(Counter(D) | Counter(L))
        dict(Counter(L) & Counter(D))
    """,
    "T": r"""
        set(L) ; {S, S} ; T | T ; T & T ; T - T ; T ^ T ; {w[:1] for w in L} ; T.union(L)
        D.keys() & T
    """,
    "Y": r"""
        S.encode() ; Y[I:] ; Y + Y ; Y.upper() ; Y.strip() ; b",".join(Y.split())
        bytes(n % 256 for n in N) ; Y.title()
    """,
}
FORMS = {kind: re.split(r" ; |\n *", forms.strip()) for kind, forms in FORMS.items()}
ROUNDING = [
    "math.log(F)",
    "math.log(I, 2)",
    "math.log2(I)",
    "math.log10(F)",
    "math.exp(F % 9)",
    "F ** 2",
    "abs(F) ** 0.5",
    "I ** 3",
    "math.atan2(F, I)",
    "math.cos(F)",
]
STATEMENTS = [
    "s1 = S",
    "s2 += S",
    "i1 = I",
    "i2 += I % 50",
    "f1 = F",
    "s1, s2 = s2, S",
    "s1, *words = L",
    "i1, i2 = map(int, N[:2])",
    "words = L",
    "words.append(S)",
    "words.extend(w for w in L[:3])",
    "words.insert(I, S)",
    "s1 = words.pop()",
    "words[I] = S",
    "words.sort(key=len)",
    "words.reverse()",
    "words.remove(S)",
    "del words[I:I]",
    "words[I:I] = L",
    "words += L[:2]",
    "counts[S] = I",
    "counts[S] += 1",
    "counts.pop(S, None)",
    "del counts[S]",
    "counts.update(zip(L, N))",
    "i1 = counts.setdefault(S, I)",
    "counts |= D",
    "tally += Counter(D)",
    "tally -= Counter(L)",
    "tally |= Counter(D)",
    "tally &= Counter(D)",
    "tally.subtract(L)",
    "tally.subtract(D)",
    "seen.add(S)",
    "seen.discard(S)",
    "seen |= T",
    "seen -= T",
    "lists[I % 2].append(S)",
    "yield S",
    "yield I, F",
]
NAMES = {
    "S": ["s1", "s2"],
    "I": ["i1", "i2"],
    "F": ["f1", "f2"],
    "B": ["flag"],
    "L": ["words"],
    "N": ["numbers"],
    "D": ["counts"],
    "T": ["seen"],
    "Y": ["s1.encode()"],
}
HEAD = """import json, math, re
from collections import Counter, defaultdict
from functools import reduce
from heapq import nlargest
from itertools import chain, combinations, groupby, islice, product

TABLE = str.maketrans("aé", "bß", ".,")
NAMES, WORDS, PAIRS = {1: "one", -1: "é"}, frozenset(["a", "é", ""]), {(0, "a"), (1.0, "")}

def twice(number, *, by=1):
    return 2 * number + by if number % 2 else number

def pieces(text):
    for word in text.split():
        if len(word) > 3:
            yield word[:3]
            continue
        yield from word

def mapper(line):
    case, s1, s2, i1, i2, f1, f2, flag, words, numbers = json.loads(line)
    counts, seen, lists = dict(zip(words, numbers)), set(words[1:]), defaultdict(list)
    tally = same_tally = Counter(counts)
    yield "case", case
    try:
"""
TAIL = """
    except (ValueError, ZeroDivisionError):
        yield "value"
    except LookupError:
        yield "lookup"
    except (ArithmeticError, AttributeError, TypeError):
        yield "other"
    yield repr((s1, s2, i1, i2, f1, words, counts, sorted(seen), dict(lists), dict(same_tally)))
"""
PLACE = re.compile(r"(?<![\w.\\?])[SIFBLNDTY](?!\w)")


def fill(form, chance, depth):
    def part(found):
        if depth <= 0 or chance.random() < 0.4:
            return chance.choice(NAMES[found[0]])
        # Before Python 3.12, an f-string cannot hold quotes or backslashes.
        choices = [
            each
            for each in FORMS[found[0]]
            if ":=" not in each and ('f"' not in form or not re.search(r'["\\{]', each))
        ]
        return (
            f"({fill(chance.choice(choices), chance, 0 if 'f' + chr(34) in form else depth - 1)})"
        )

    return PLACE.sub(part, form)


def shown(kind, expression):
    return f"yield repr(sorted({expression}))" if kind == "T" else f"yield repr({expression})"


def statement(chance, depth):
    def body():
        return [
            "    " + line
            for _ in range(chance.randint(1, 2))
            for line in statement(chance, depth - 1)
        ]

    def own(form):
        return fill(form, chance, 1)

    kind = chance.randrange(8) if depth else 7
    if kind == 0:
        return [own("if B:"), *body(), "else:", *body()]
    if kind == 1:
        leave = "    " + own(f"if B: {chance.choice(['break', 'continue'])}")
        return [
            own(chance.choice(["for s2 in L[:3]:", "for i2, s1 in enumerate(pieces(S[:9])):"])),
            *body(),
            leave,
            "else:",
            *body(),
        ]
    if kind == 2:
        return [
            "try:",
            *body(),
            f"except {chance.choice(['ValueError', 'KeyError', 'IndexError'])}:",
            *body(),
        ]
    return [own(chance.choice(STATEMENTS))]


def program(cases):
    """Each case is a list of lines, which the record's first number chooses."""
    lines = [
        line
        for at, case in enumerate(cases)
        for line in [f"if case == {at}:", *("    " + each for each in case)]
    ]
    return HEAD + "\n".join("        " + line for line in lines) + TAIL


LETTERS = (
    "aabb  ABx019.,-_'\"\\\t\n\r\0\x1c\x85\xa0\u2028"
    "éÉßſİıǅΣσςﬁ\u212a\u0301\u0345²٣中\U0001f600\U00010400"
)
TEXTS = [
    "",
    "a",
    "12",
    " -7 ",
    "1.5e3",
    "nan",
    "-inf",
    "1_0",
    "[1, {}]",
    "ΑΣ Σ.Σ",
    '{"a": "\\u00e9"} ',
    "[1,]",
    "1e",
    "+.5",
]


def random_text(chance):
    if chance.random() < 0.3:
        return chance.choice(TEXTS)
    letters = LETTERS[:14] if chance.random() < 0.3 else LETTERS
    rare = [chr(chance.choice([chance.randrange(0xD800), chance.randrange(0xE000, 0x20000)]))]
    return "".join(chance.choices([*letters, *rare], k=chance.choice([1, 2, 3, 5, 8, 13, 70])))


def random_int(chance):
    return chance.choice(
        [chance.randint(-4, 6)] * 6 + [chance.randint(-99, 99), chance.randint(-(10**9), 10**9)]
    )


def random_float(chance):
    scale = 10.0 ** chance.choice([0, 0, 0, 1, 3, -5, 15, 16, 22, -300])
    return chance.choice(
        [
            0.0,
            -0.0,
            0.5,
            2.5,
            -1.0,
            2.675,
            chance.randint(-99, 99) / 8,
            *[chance.uniform(-9, 9) * scale] * 6,
        ]
    )


def record(chance, case):
    def several(make, count):
        return [make(chance) for _ in range(count)]

    plain = [
        *several(random_text, 2),
        *several(random_int, 2),
        *several(random_float, 2),
        chance.random() < 0.5,
    ]
    return json.dumps(
        [
            case,
            *plain,
            several(random_text, chance.randrange(6)),
            several(random_int, chance.randrange(6)),
        ]
    )


ATOMS = r"a b é . \w \W \d \s [ab] [^a\s] [a-zß] \n k σ".split()


def random_pattern(chance, depth=3):
    def inner():
        return random_pattern(chance, depth - 1)

    kind = chance.randrange(10) if depth else 0
    repeat = chance.choice(
        ["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,2}?", "{2,}"]
    )
    if kind <= 1:
        return chance.choice(ATOMS) + repeat
    if kind <= 4:
        return inner() + inner()
    if kind <= 6:
        filled = chance.choice(ATOMS) if repeat else ""
        return f"({chance.choice(['', '?:', '?i:'])}{inner()}{filled}|{filled}{inner()}){repeat}"
    if kind == 7:
        return chance.choice([r"\b", r"\B", "^", "$", r"\A", r"\Z"]) + inner()
    if kind == 8:
        return f"({chance.choice(['?<=', '?<!', '?!'])}{chance.choice(ATOMS)}){inner()}"
    return f"(?={inner()}){inner()}"
