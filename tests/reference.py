"""What jobs should give, in plain Python that shares nothing with the engine."""

import decimal
import math
import re
import struct
from collections import Counter, defaultdict

BOM = b"\xef\xbb\xbf"
BLANKS = b" \t\n\r\f"


def tuning(**settings):
    """The hidden settings that send small inputs down the paths of large ones."""
    return {f"warpmill.test.{name}": value for name, value in settings.items()}


# Options for `run` that make a few kilobytes overflow, retire tables and use both lanes.
CRAMPED = {"split_size": 3000, "defines": tuning(room=2048, table=8192, range=4096, long=600)}


def assert_same(actual, expected):
    """Shows only the first difference, since pytest's own report on megabytes takes minutes."""
    if isinstance(actual, bytes):
        actual, expected = actual.split(b"\n"), expected.split(b"\n")
    for index, (got, wanted) in enumerate(zip(actual, expected, strict=False)):
        if got != wanted:
            raise AssertionError(f"item {index} is {got!r:.300}, not {wanted!r:.300}")
    if len(actual) != len(expected):
        raise AssertionError(f"there are {len(actual)} items, not {len(expected)}")


def records(text, delimiter=None):
    """Each record's offset and bytes."""
    start = len(BOM) if text.startswith(BOM) else 0
    found = []
    for ending in re.compile(re.escape(delimiter or b"") or b"\r\n|\r|\n").finditer(text, start):
        found.append((start, text[start : ending.start()]))
        start = ending.end()
    return found + [(start, text[start:])] * (start < len(text))


def lines(items):
    return b"".join(item + b"\n" for item in items)


def words(text):
    return re.findall(b"[^%s]+" % BLANKS, text)


def word_count(*texts):
    counts = Counter(word for text in texts for word in words(text.removeprefix(BOM)))
    return lines(b"%s\t%d" % pair for pair in sorted(counts.items()))


def grouped(pairs):
    """Each key in order, with its values in the order given."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return sorted(groups.items())


def signed(number, bits):
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def hadoop_hash(key):
    if isinstance(key, int):
        return signed(key, 32)
    code = 1
    for byte in key:
        code = (31 * code + signed(byte, 8)) % 2**32
    return signed(code, 32)


def hadoop_part(key, reducers):
    return (hadoop_hash(key) & 0x7FFFFFFF) % reducers


def bits_of(number):
    return struct.unpack("<q", struct.pack("<d", number))[0]


def double_of(bits):
    return struct.unpack("<d", struct.pack("<q", signed(bits, 64)))[0]


def to_single(number):
    try:
        return struct.unpack("<f", struct.pack("<f", number))[0]
    except OverflowError:
        return math.copysign(math.inf, number)


def java_float(number, single=False):
    """Double.toString or Float.toString: the nearest of the shortest decimals that read back."""
    if math.isnan(number):
        return b"NaN"
    sign, size = "-" * (math.copysign(1, number) < 0), abs(number)
    if size in (0, math.inf):
        return (sign + ("Infinity" if size else "0.0")).encode()
    narrow = to_single if single else float
    candidates = (
        decimal.Context(digits, rounding).create_decimal_from_float(size)
        for digits in range(2, 18)
        for rounding in (decimal.ROUND_HALF_EVEN, decimal.ROUND_UP, decimal.ROUND_DOWN)
    )
    shortest = next(each for each in candidates if narrow(float(each)) == size).normalize()
    power = 0 if -3 <= shortest.adjusted() < 7 else shortest.adjusted()
    digits = f"{shortest.scaleb(-power):f}"
    return (sign + digits + ".0" * ("." not in digits) + f"E{power}" * (power != 0)).encode()


def printed(*fields):
    """A pair's fields as a line shows them."""

    def show(field):
        if isinstance(field, bool):
            return b"true" if field else b"false"
        if isinstance(field, float):
            return java_float(field)
        return field if isinstance(field, bytes) else b"%d" % field

    return b"\t".join(map(show, fields))


def rows(table):
    """The input from which jobs/arguments.h takes these values."""

    def write(value):
        if isinstance(value, bytes):
            return value.hex().encode()
        return b"%d" % (bits_of(value) if isinstance(value, float) else value)

    return lines(b"\t".join(map(write, row)) for row in table)


def assert_answers(run, job, call, cases):
    """Each case is the arguments for one call in a job of jobs/helpers, and the line it prints."""
    text = run(job, rows(arguments for arguments, _ in cases), defines={"call": call}).text
    answers = text.split(b"\n")[:-1]
    assert len(answers) == len(cases) > 0
    wrong = [
        f"{arguments!r:.200} gave {answer!r:.200}, not {expected!r:.200}"
        for (arguments, expected), answer in zip(cases, answers, strict=True)
        if answer != expected
    ]
    assert not wrong, f"{len(wrong)} wrong:\n" + "\n".join(wrong[:10])


def random_text(chance, alphabet, most):
    return bytes(chance.choices(alphabet, k=chance.randint(0, most)))
