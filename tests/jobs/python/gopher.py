from collections import Counter

import warpmill

table = True
CHECKS = [
    ("short", lambda words, lines: len(words) < 30),
    (
        "bullets",
        lambda words, lines: sum(x.startswith(("-", "•")) for x in lines) > 0.9 * len(lines),
    ),
]


def repeated_share(words, n):
    grams = Counter(tuple(words[i : i + n]) for i in range(len(words) - n + 1))
    return sum(c for c in grams.values() if c > 1) / max(1, sum(grams.values()))


def mapper(row):
    words, lines = row["text"].split(), row["text"].split("\n")
    for name, fails in CHECKS:
        if fails(words, lines):
            warpmill.count("dropped: " + name)
            return
    if all(repeated_share(words, n) < limit for n, limit in ((2, 0.6), (3, 0.4))):
        yield row
