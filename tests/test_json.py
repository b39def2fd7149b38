"""wm_json against Python's json."""

import json
import random
import re

import pytest
from library import JOBS, Failure

JOB = JOBS / "json" / "find.c"
ABSENT, NULL, BOOLEAN, NUMBER, STRING, ARRAY, OBJECT = range(7)
NOTHING = ABSENT, b""

KEYS = ["a", "b", "ab", "a.b", "a[0]", "0", "", "é", "😀", 'q"\\', "a key of some length"]
LETTERS = 'abcdefgh /"\\\b\f\n\r\t\0\x1f\x7f\x80\u07ff\u0800\uffff\U00010000\U0010ffff\ud800\udfff'
NUMBERS = "0 -0 7 -12 0.5 1e9 1E+2 -1.25e-07 1e999 12345678901234567890 NaN Infinity -Infinity"


def utf8(text):
    return re.sub("[\ud800-\udfff]", "\ufffd", text).encode()


def quote(chance, text):
    def spell(letter):
        if chance.random() < 0.1 and letter <= "\uffff":
            return chance.choice(["\\u%04x", "\\u%04X"]) % ord(letter)
        escape = chance.random() < 0.3 or "\ud800" <= letter <= "\udfff"
        return json.dumps(letter, ensure_ascii=escape)[1:-1].replace("/", "\\/" if escape else "/")

    return '"' + "".join(map(spell, text)) + '"'


def document(chance, depth):
    """A text, and the kind and text of each value in it, by its steps."""

    def padded(text):
        return text.join(chance.choices(["", "", "", " ", "\t\r\n "], k=2))

    kinds = [NULL, BOOLEAN, NUMBER, STRING, STRING] + [ARRAY, OBJECT, OBJECT] * 2 * depth
    kind, values = chance.choice(kinds), {}
    if kind == STRING:
        text = quote(
            chance, chance.choices(LETTERS[: chance.choice([9, 99])], k=chance.randrange(20))
        )
        return padded(text), {(): (kind, utf8(json.loads(text)))}
    if kind in (ARRAY, OBJECT):
        members = []
        for index in range(chance.randrange(5)):
            step = index if kind == ARRAY else chance.choice(KEYS[: chance.choice([2, 99])])
            member, inside = document(chance, depth - 1)
            members.append(member if kind == ARRAY else f"{padded(quote(chance, step))}:{member}")
            values = {steps: value for steps, value in values.items() if steps[0] != step}
            values |= {(step, *steps): value for steps, value in inside.items()}
        text = ("[%s]" if kind == ARRAY else "{%s}") % padded(",".join(members))
    else:
        text = chance.choice({NULL: "null", BOOLEAN: "true false", NUMBER: NUMBERS}[kind].split())
    return padded(text), values | {(): (kind, text.encode())}


def path_of(chance, steps):
    def spell(step):
        if isinstance(step, int):
            return f"[{step}]"
        plain = re.fullmatch(r"[^.\[\]]+", step) and chance.random() < 0.8
        return f".{step}" if plain else f"[{quote(chance, step)}]"

    return "".join(map(spell, steps)).removeprefix(".")


def find(run, cases):
    def hexed(text):
        return (text if isinstance(text, bytes) else text.encode()).hex()

    records = "".join(f"{hexed(text)}\t{hexed(path)}\n" for text, path in cases)
    lines = run(JOB, records.encode()).text.decode().splitlines()
    return [(int(line[0]), bytes.fromhex(line[2:])) for line in lines]


def rejection(run, text, path=""):
    try:
        find(run, [(text, path)])
    except Failure as failure:
        assert failure.status == "EJOB"
        return failure.message
    return ""


def test_random_documents(run):
    chance, cases, expected = random.Random(5), [], []
    for _ in range(300):
        text, values = document(chance, 3)
        json.loads(text)
        for steps in chance.choices(list(values), k=6):
            stray = list(steps)
            place = chance.randrange(len(stray) + 1)
            stray[place : place + chance.randrange(2)] = [chance.choice(["a", "b", "0", 0, 1, 4])]
            for tried in steps, tuple(stray):
                path = path_of(chance, tried)
                cases.append((text, path))
                expected.append(values.get(tried) or values.get((path,), NOTHING))
    for case, found, wanted in zip(cases, find(run, cases), expected, strict=True):
        assert found == wanted, case


def test_damaged_documents_are_rejected_if_python_rejects_them(run):
    chance, valid = random.Random(6), []
    for _ in range(500):
        text = bytearray(document(chance, 1)[0].encode())
        place, new = chance.randrange(len(text)), b'{}[]",:\\0-.eEu+ \f\0\x80\xc0\xed\xf4'
        text[place : place + chance.randrange(2)] = chance.choices(new, k=chance.randrange(2))
        try:
            json.loads(text.decode())
            valid.append((bytes(text), ""))
        except ValueError:
            assert "invalid JSON at column" in rejection(run, bytes(text)), text
    assert NOTHING not in find(run, valid)


def test_chosen_values(run):
    deep = '[{"a":' * 128 + "1" + "}]" * 128
    cases = {
        ('{"a":{"b":1},"a":{"c":2}}', "a.b"): NOTHING,
        ('{"a":{"b":1},"a":2}', "a.b"): NOTHING,
        ('{"a":1,"\\u0061":2}', "a"): (NUMBER, b"2"),
        ('{"a.b":[1],"a":{"b":null}}', "a.b"): (NULL, b"null"),
        ('{"a.b":[1],"a":{"b":null}}', '["a.b"]'): (ARRAY, b"[1]"),
        ('{"a.b":0,"a.b":{ },"a":{"c":2}}', "a.b"): (OBJECT, b"{ }"),
        ('{"x":{"a.b":1}}', "a.b"): NOTHING,
        ('{"price [usd]":3}', "price [usd]"): (NUMBER, b"3"),
        ('{"":1}', ""): (OBJECT, b'{"":1}'),
        ("[[0],[1],[2]]", "[0][0]"): (NUMBER, b"0"),
        ("[1]", f"[{2**64}]"): NOTHING,
        (r'"\ud83d\ud83d\ude00\ude00\ud83d\n\ud83d"', ""): (STRING, "�😀��\n�".encode()),
        (deep, "[0].a" * 128): (NUMBER, b"1"),
    }
    assert dict(zip(cases, find(run, cases), strict=True)) == cases


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("", 1, "expected a value"),
        ("[1,]", 4, "expected a value"),
        ("[tru]", 2, "expected a value"),
        ("-NaN", 2, "expected a digit"),
        ("1.e3", 3, "expected a digit"),
        ("-01", 3, "a number has a leading zero"),
        ("[1}", 3, "expected ',' or ']'"),
        ('{"a":1', 7, "expected ',' or '}'"),
        ('{"a":1,}', 8, "expected a key"),
        ('{"a" 1}', 6, "expected ':'"),
        ("{} {}", 4, "more follows"),
        ("1\0", 2, "more follows"),
        ('"abc', 5, "a string has no closing quote"),
        ('"a\tb and more"', 3, "a control character"),
        (r'"\x"', 3, "unknown escape"),
        (r'"\u12g4"', 6, "expected four hex digits"),
        (b'"caf\xe9"', 5, "a string is not UTF-8"),
        (b'"\xed\xa0\x80"', 2, "a string is not UTF-8"),
        (b'"\xe0\x9f\xbf"', 2, "a string is not UTF-8"),
        (b'"\xf4\x90\x80\x80"', 2, "a string is not UTF-8"),
        pytest.param("[" * 257 + "]" * 257, 257, "arrays and objects nest over 256", id="deep"),
    ],
)
def test_a_rejection_has_the_column_and_the_cause(run, text, column, cause):
    assert f"invalid JSON at column {column}: {cause}" in rejection(run, text, "a")


@pytest.mark.parametrize("path", '. .a a. a..b a[ a[] a[-1] a[b] a[0]b a] ["a ["a" ["\\x"]'.split())
def test_a_bad_path_is_named(run, path):
    assert f"the JSON path {path} is malformed" in rejection(run, '{"a":[1]}', path)


WALK = JOBS / "json" / "walk.c"


def nested(chance, depth):
    scalars = [None, True, 7, -0.5, "", "plain " * 30, 'q"\\]}\n é😀' * chance.randrange(30)]
    if not depth or chance.random() < 0.3:
        return chance.choice(scalars)
    items = [nested(chance, depth - 1) for _ in range(chance.randrange(5))]
    return items if chance.random() < 0.5 else dict(zip(KEYS[6:], items, strict=False))


def spaced(text):
    return text.encode().hex(" ")


def walked(container, depth=0):
    kinds = {type(None): NULL, bool: BOOLEAN, str: STRING, list: ARRAY, dict: OBJECT}
    is_object = isinstance(container, dict)
    for key, value in container.items() if is_object else (("", each) for each in container):
        kind = kinds.get(type(value), NUMBER)
        text = "" if kind >= ARRAY else value if kind == STRING else json.dumps(value)
        yield f"{depth} {kind} {spaced(key)} {spaced(text)}"
        if kind >= ARRAY:
            yield from walked(value, depth + 1)


@pytest.mark.parametrize("ascii_only", [True, False])
@pytest.mark.parametrize("width", [0, 9, 200])
def test_iterators(run, width, ascii_only):
    chance, rows, expected = random.Random(width), [], []
    for _ in range(40):
        row = {f"é{n}": f"value\t{n}" for n in chance.sample(range(width), width)}
        row["deep"] = {"in": [0, [nested(chance, 3) for _ in range(chance.randrange(4))]]}
        rows.append(json.dumps(row, ensure_ascii=ascii_only))
        texts = row | {"deep": json.dumps(row["deep"], ensure_ascii=ascii_only)}
        expected.append("".join(f"{spaced(k)}={spaced(v)} " for k, v in texts.items()))
        expected += walked(row["deep"]["in"][1])
    result = run(WALK, "\n".join(rows).encode(), defines={"path": "deep.in[1]"})
    assert result.text.decode().splitlines() == expected


def test_only_an_array_or_an_object_has_items(run):
    empty = b'{"a":null}\n{"a":[ ]}\n{"a":{}}\n{"b":1}\n'
    assert len(run(WALK, empty, defines={"path": "a"}).text.splitlines()) == 4
    with pytest.raises(Failure, match="line 1.*expected a JSON array or object, but found 12"):
        run(WALK, b'{"a":12}\n', defines={"path": "a"})
