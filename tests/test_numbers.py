"""job.h's parsing and printing of numbers and times, against Python's."""

import datetime
import decimal
import itertools
import math
import random
import re
from fractions import Fraction

import pytest
from library import JOBS, Failure
from reference import (
    BLANKS,
    assert_answers,
    bits_of,
    double_of,
    java_float,
    random_text,
    rows,
    signed,
    to_single,
)

JOB = JOBS / "helpers" / "numbers.c"
REFUSED = b"refused"
DECIMAL = rb"[-+]?(\d+\.?\d*|\.\d+)"
EPOCH = datetime.datetime(1970, 1, 1)
INTEGERS = [0, 1, -1, 42, -255, 10**18, 2**63 - 1, -(2**63)]
DOUBLES = [0.0, -0.0, 0.5, 1.5, 2.5, -0.125, 0.1, 9.9999995, 99999.95, 999999.5, 1e-4, 9.9999e-5]
DOUBLES += [1e-3, 1e7, 9999999.0, 1e22, 1e23, 2e23, 5e-324, 2.2250738585072014e-308]
DOUBLES += [1.7976931348623157e308]
FLAGS = [b"", b"-", b"0", b"+", b" ", b"+0", b"-0", b" +", b"- "]


def random_doubles(seed, count):
    chance = random.Random(seed)
    anything = [double_of(chance.getrandbits(64)) for _ in range(count)]
    subnormal = [double_of(chance.getrandbits(chance.randint(1, 52))) for _ in range(count // 5)]
    everyday = [round(chance.uniform(-1, 1) * 10 ** (n % 9), n % 7) for n in range(count)]
    return [number for number in anything + subnormal + everyday if math.isfinite(number)]


def integer_texts():
    chance = random.Random(1)
    edges = [2**63 + step for step in range(-2, 12)] + [2**64, 2**64 + 1, 10**19, 10**30]
    texts = [b"%s%d" % (sign, number) for sign in (b"", b"-", b"+00") for number in edges]
    texts += [text[:-2] + b"." + text[-2:] for text in texts]
    texts += [b"%d" % (signed(chance.getrandbits(64), 64) >> n % 64) for n in range(300)]
    texts += [b"0" * 50 + b"7", b"1." + b"0" * 50, b"1\0", b"0x10", b"1_0", b"\v1", b"1e3"]
    return texts + [random_text(chance, b"0001239.-+ \t", 6) for _ in range(1500)]


def scaled(text, pattern, places):
    text = text.strip(BLANKS)
    if not re.fullmatch(pattern, text):
        return REFUSED
    number = Fraction(decimal.Decimal(text.decode())) * 10**places
    return (
        b"%d" % int(number) if number.denominator == 1 and -(2**63) <= number < 2**63 else REFUSED
    )


def test_parse_int(run):
    cases = [((text,), scaled(text, rb"[-+]?\d+", 0)) for text in integer_texts()]
    assert_answers(run, JOB, "parse_int", cases)


def test_parse_fixed(run):
    arguments = itertools.product(integer_texts(), (0, 1, 2, 18, 19))
    cases = [((text, places), scaled(text, DECIMAL, places)) for text, places in arguments]
    assert_answers(run, JOB, "parse_fixed", cases)


def check_doubles(run, texts):
    def parsed(text):
        text = text.strip(BLANKS).lower()
        is_word = re.fullmatch(rb"[-+]?(inf|infinity|nan)", text)
        is_number = re.fullmatch(DECIMAL + rb"(e[-+]?\d+)?", text) and math.isfinite(float(text))
        return b"%d" % bits_of(float(text)) if is_word or is_number else REFUSED

    assert_answers(run, JOB, "parse_double", [((text,), parsed(text)) for text in texts])


def test_parse_double(run):
    chance = random.Random(2)
    numbers = DOUBLES + random_doubles(2, 400)
    texts = [form % number for number in numbers for form in (b"%r", b"%.15g", b"%.25E")]
    texts += [random_text(chance, b"00123.-+eE ", 7) for _ in range(2000)]
    texts += b"inf -Infinity +INF NaN infinit nanx in 1e309 1e-400 -1e-400 0e999999999999".split()
    texts += b"1e99999999999999999999 1e-99999999999999999999 9007199254740993 0x1p3 1,5".split()
    texts += [b"1.797693134862315807e308", b"1.797693134862315808e308"]
    texts += [b"0." + b"0" * 900 + b"1e901", b"1" + b"0" * 900 + b"e-900"]
    texts += [b"9" * 800 + b"e%d" % power for power in (-1125, -1124, -1123, -800, -492, -491)]
    check_doubles(run, texts)


def test_parse_double_of_up_to_22_digits_at_every_power(run):
    chance = random.Random(8)
    sizes = itertools.product(range(-345, 310), (16, 17, 19, 20, 22))
    check_doubles(run, [b"%de%d" % (chance.randrange(10**n), power) for power, n in sizes])


def test_parse_double_at_and_beside_halfway(run):
    texts = []
    with decimal.localcontext(decimal.Context(prec=800)):
        for number in [0.0, 5e-324, 2.225073858507201e-308, 2.0**53, *random_doubles(3, 60)]:
            above = math.nextafter(number, math.inf)
            half = (decimal.Decimal(number) + decimal.Decimal(above)) / 2
            texts += [str(near).encode() for near in (half, half.next_plus(), half.next_minus())]
    check_doubles(run, texts)


def test_the_reference_prints_as_java_does():
    shown = [java_float(number) for number in (3.0, 1e7, 1e-4, 1e-3, 100.0, 5e-324, 2e23)]
    assert shown == b"3.0 1.0E7 1.0E-4 0.001 100.0 4.9E-324 2.0E23".split()


def test_doubles_print_as_in_java(run):
    numbers = [*DOUBLES, math.inf, -math.inf, math.nan, *random_doubles(4, 700)]
    numbers += [2.0**power for power in range(-1074, 1024, 3)]
    numbers += [double_of(bits) for bits in range(1, 30)]
    numbers += [float(f"1e{power}") for power in range(-323, 309)]
    assert_answers(run, JOB, "double", [((b"%s", each), java_float(each)) for each in numbers])


def test_floats_print_as_in_java(run):
    chance = random.Random(5)
    numbers = DOUBLES + [2.0**power for power in range(-149, 128)]
    numbers += [chance.uniform(-1, 1) * 10 ** chance.randint(-45, 38) for _ in range(1500)]
    cases = [((b"%s", each), java_float(each, single=True)) for each in map(to_single, numbers)]
    assert_answers(run, JOB, "float", cases)


def formats(flags, widths, precisions, letters):
    parts = itertools.product(flags, widths, precisions, letters.split())
    return [b"%" + b"".join(each) for each in parts]


def check_formats(run, call, forms, values):
    cases = [((form, value), form % value) for form in forms for value in values]
    assert_answers(run, JOB, call, cases)


def test_integer_formats(run):
    check_formats(run, "int64", formats(FLAGS, [b"", b"1", b"25"], [b""], b"d i ld"), INTEGERS)
    # Python parts from C over a 0 flag with a precision, and over signs in hex and octal.
    check_formats(run, "int64", formats([b"", b"-", b"+"], [b"", b"9"], [b".5"], b"d"), INTEGERS)
    forms = formats([b"", b"-", b"0"], [b"", b"20"], [b""], b"u x X o")
    check_formats(run, "int64", forms, [number for number in INTEGERS if number >= 0])
    check_formats(run, "int64", [b"%c", b"%3c", b"%-3c|", b"100%% %c%%"], [0, 65, 255])
    in_c = [((b"%08.3d", 5), b"     005"), ((b"%.0d", 0), b""), ((b"%+x", 255), b"ff")]
    assert_answers(run, JOB, "int64", in_c + [((b"%s", -5), b"-5"), ((b"%lld %%", 5), b"5 %")])


def test_an_arguments_type_decides_its_size(run):
    cases = []
    for number in [*INTEGERS, 128, 2**15, 2**31]:
        values = [n for bits in (8, 16, 32) for n in (signed(number, bits), number % 2**bits)]
        patterns = [number % 2**bits for bits in (8, 8, 16, 16, 32, 32, 64)]
        cases.append(((b"%d " * 7, number), b"%d " * 7 % (*values, number % 2**64)))
        cases.append(((b"%x " * 7, number), b"%x " * 7 % tuple(patterns)))
    assert_answers(run, JOB, "widths", cases)


def test_percent_s_prints_as_a_pair_would(run):
    cases = [((b"%s %s", 65), b"true A"), ((b"%s %s", 66), b"false B"), ((b"%d %d", 65), b"1 65")]
    assert_answers(run, JOB, "bool_and_char", cases)


def test_float_formats(run):
    forms = formats([b""], [b""], [b"", b".0", b".1", b".3", b".17", b".40"], b"f e g E G")
    check_formats(run, "double", forms, DOUBLES + random_doubles(6, 60))
    check_formats(run, "double", formats(FLAGS, [b"3", b"14"], [b"", b"."], b"f e g"), DOUBLES[:9])
    check_formats(run, "double", [b"%.1100f", b"%.800e", b"%.800g"], DOUBLES)
    check_formats(run, "double", [b"%f", b"%+e", b"%6g", b"%G"], [math.inf, -math.inf, math.nan])
    check_formats(run, "float", [b"%f", b"%.12g"], [to_single(0.1), to_single(-3e38)])


def test_stars(run):
    arguments = itertools.product([b"%*.*f|", b"%0*.*e|"], (-12, 0, 12), (0, 3), (2.5, -1e-3))
    cases = [(each, each[0] % each[1:]) for each in arguments]
    assert_answers(run, JOB, "stars", cases + [((b"%*.*f", 0, -1, 0.5), b"0.500000")])


def test_text_formats(run):
    forms = formats([b"", b"-"], [b"", b"2", b"12"], [b"", b".0", b".3", b".30"], b"s|")
    texts = [b"", b"a", b"\xc3\xa9t\xc3\xa9", b"over eight bytes"]
    check_formats(run, "string", forms, texts)
    check_formats(run, "bytes", forms, [*texts, b"a\0b"])
    assert_answers(run, JOB, "bytes", [((b"%x", b"a\n\xff"), b"61 0a ff"), ((b"%x", b""), b"")])


@pytest.mark.parametrize(
    ("call", "form", "value"),
    [
        *(("int64", form, 1) for form in (b"%f", b"%d %d", b"none", b"%", b"%d%", b"%n", b"%*d")),
        ("double", b"%d", 1.0),
        ("bytes", b"%d", b"text"),
    ],
)
def test_a_format_that_does_not_match_fails_the_job(run, call, form, value):
    with pytest.raises(Failure, match=re.escape(f'format "{form.decode()}" does not match')):
        run(JOB, rows([(form, value)]), defines={"call": call})


def random_moments(count):
    chance = random.Random(7)
    seconds = [chance.randint(-30_000_000_000, 253_000_000_000) for _ in range(count)]
    for year, month in itertools.product((1600, 1900, 1970, 2000, 2024, 2100), (1, 3)):
        start = int((datetime.datetime(year, month, 1) - EPOCH).total_seconds())
        seconds += [start - 1, start, start + 43200]
    return [(each, EPOCH + datetime.timedelta(seconds=each)) for each in seconds]


def test_calendar(run):
    cases = []
    for seconds, at in random_moments(1000):
        fields = [*at.timetuple()[:6], at.isoweekday(), seconds, at.date(), at.isoformat() + "Z"]
        cases.append(((seconds,), " ".join(map(str, fields)).encode()))
    assert_answers(run, JOB, "calendar", cases)


def test_parse_time(run):
    dates = ["%Y-%m-%d", "%Y/%m/%d", "%d/%b/%Y", "%d %B %Y", "%b %d, %Y", "%a, %d %b %Y"]
    clocks = {"T%H:%M:%S": 1, ":%H:%M:%S": 1, " %H:%M:%S.999": 1, " %I:%M:%S %p": 1, " %H:%M": 60}
    zones = {"": 0, "Z": 0, " UTC": 0, " GMT": 0, "+01": 3600, "+05:30": 19800, " -0700": -25200}
    chance = random.Random(8)
    cases = []
    for seconds, at in random_moments(1500):
        date, clock, zone = (chance.choice(list(each)) for each in (dates, clocks, zones))
        expected = seconds - seconds % clocks[clock] - zones[zone]
        cases.append(((at.strftime(date + clock + zone).encode(),), b"%d" % expected))
        cases.append(((at.strftime(f" {date}\t").encode(),), b"%d" % (seconds - seconds % 86400)))
    assert_answers(run, JOB, "parse_time", cases)


def test_parse_time_refuses_what_is_not_a_time(run):
    texts = [b"", b"2026", b"01/02/2026", b"2026-02-29", b"1900-02-29", b"2026-04-31", b"Jan 2026"]
    texts += [b"2026-13-01", b"2026-00-10", b"2026-01-00", b"2026-01-311", b"31/Jab/2026"]
    clocks = [b"T", b"T24:00", b"T10:60", b"T10:00:61", b" 13:00 PM", b" 0:30 AM", b"T10", b" x"]
    clocks += [b"T10:00:00.", b"T10:00 EST", b"T10:00+", b"T10:00+25", b"T10:00+01:", b"T10:00Zx"]
    texts += [b"2026-01-31" + clock for clock in clocks]
    assert_answers(run, JOB, "parse_time", [((text,), REFUSED) for text in texts])


def test_basic_times_and_fractions(run):
    whole, exact = [], []
    for seconds, at in random_moments(300):
        whole.append(((at.strftime("%Y%m%dT%H%M%S+0100").encode(),), b"%d" % (seconds - 3600)))
        whole.append(((at.strftime("%Y%m%dT%H%MZ").encode(),), b"%d" % (seconds - seconds % 60)))
        whole.append(((at.strftime("%Y%m%d").encode(),), b"%d" % (seconds - seconds % 86400)))
        for form, fraction in ("%Y%m%dT%H%M%S,25Z", 250_000_000), ("%F %T.1234567891", 123_456_789):
            expected = b"%d" % (seconds * 10**9 + fraction) if 1678 <= at.year <= 2261 else REFUSED
            if at.year not in (1677, 2262):
                exact.append(((at.strftime(form).encode(),), expected))
    whole += [
        ((text,), REFUSED) for text in (b"20261301", b"202601311", b"20260131T1", b"20260131 1200")
    ]
    assert_answers(run, JOB, "parse_time", whole)
    assert_answers(run, JOB, "parse_time_ns", exact)
