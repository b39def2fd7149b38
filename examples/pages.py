# For each page of an access log: its requests, its errors and its median size. A job in Python.
import re

import warpmill

LINE = re.compile(
    r'\S+ \S+ \S+ \[[^\]]*\] "(?P<method>[A-Z]+) (?P<url>\S+)[^"]*" '
    r"(?P<status>\d{3}) (?P<size>\d+|-)"
)
LEAST = warpmill.param("least", 1)


def mapper(line):
    found = LINE.match(line)
    if not found:
        warpmill.count("Other lines")
        return
    size = 0 if found["size"] == "-" else int(found["size"])
    yield found["url"].partition("?")[0], (int(found["status"]), size)


def reducer(page, requests):
    sizes = sorted(size for _, size in requests)
    errors = sum(status >= 400 for status, _ in requests)
    if len(sizes) >= LEAST:
        yield page, (len(sizes), f"{errors / len(sizes):.1%}", sizes[len(sizes) // 2])
