import re
from typing import NamedTuple


class Limits(NamedTuple):
    longest: int = 12


LIMITS = Limits()


class NotARequest(ValueError):
    pass


def parse(line: str) -> dict:
    m = re.search(r'"(?:GET|POST) [^?\s]*\?(\S*)', line)
    if m is None:
        raise NotARequest(line)
    return dict(item.split("=", 1) for item in m.group(1).split("&") if "=" in item)


def mapper(line):
    seen = 0

    def note(value):
        nonlocal seen
        seen += 1
        return value[: LIMITS.longest]

    try:
        for name, value in parse(line).items():
            yield (name, note(value)), seen
    except ValueError:
        yield ("none", ""), 0


def combiner(a, b):
    return min(a, b)
