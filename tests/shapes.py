"""The reference for the jobs in jobs/shapes, one for each shape that a job can have."""

import functools

from library import JOBS
from reference import assert_same, grouped, hadoop_part, lines, records


def each_pair(key, numbers):
    return [b"%s\t%d" % (key, number) for number in numbers]


def by_remainder(key, numbers):
    ranked = sorted(numbers, key=lambda number: -(number % 7))
    return [key + b"".join(b" %d:%d" % (number % 7, number) for number in ranked)]


# The lines that each shape prints for a key and its numbers.
SHAPES = {
    "map-only": each_pair,
    "built-in-combine": lambda key, numbers: [b"%s\t%d" % (key, sum(numbers))],
    "own-combine": lambda key, numbers: [
        b"%s\t%d\t%d\t%d" % (key, min(numbers), max(numbers), len(numbers))
    ],
    "reduce": lambda key, numbers: [key + b"".join(b" %d" % number for number in numbers)],
    "combine-and-reduce": lambda key, numbers: [b"%s\t%d\t1" % (key, max(numbers))],
    "sorted": each_pair,
    "secondary-sort": by_remainder,
    "partition": each_pair,
}


@functools.lru_cache(maxsize=1)
def mapped(texts):
    found = [record for text in texts for record in records(text)]
    pairs = []
    for offset, record in found:
        for key in record.split(b" "):
            pairs.append((key, offset))
            offset += len(key) + 1
    return found, pairs, grouped(pairs)


def expected_parts(shape, pairs, groups, reducers):
    if shape == "map-only" or reducers == 0:
        return [[b"%s\t%d" % pair for pair in pairs]]
    parts = [[] for _ in range(reducers or 1)]
    for key, numbers in groups:
        part = 0
        if reducers:
            part = len(key) % reducers if shape == "partition" else hadoop_part(key, reducers)
        parts[part] += SHAPES[shape](key, numbers)
    return parts


def check_shape(run, shape, *texts, **options):
    """Runs one shape, and checks its parts, counters and log."""
    result = run(JOBS / "shapes" / f"{shape}.c", *texts, **options)
    found, pairs, groups = mapped(texts)
    reducers = options.get("reducers")
    sorts = shape != "map-only" and reducers != 0

    parts = expected_parts(shape, pairs, groups, reducers)
    names = [f"part-{'r' if sorts else 'm'}-{n:05}" for n in range(reducers or len(result.parts))]
    assert list(result.parts) == names != []
    actual_parts = result.parts.values() if reducers else [result.text]
    for actual, expected in zip(actual_parts, parts, strict=True):
        assert_same(actual, lines(expected))

    counters = {
        "Map input records": len(found),
        "Map output records": len(pairs),
        "Bytes Read": sum(map(len, texts)),
        "Bytes Written": len(result.text),
    }
    log = [b"map %d" % offset for offset, record in found if record.startswith(b"log")]
    if found:
        counters["Record bytes"] = sum(len(record) for _, record in found)
    if sorts:
        combines = "combine" in shape
        counters |= {
            "Combine input records": len(pairs) if combines else 0,
            "Combine output records": len(groups) if combines else 0,
            "Reduce input groups": len(groups),
            "Reduce input records": len(groups) if combines else len(pairs),
            "Reduce output records": sum(map(len, parts)),
        }
    if sorts and shape == "reduce" and groups:
        counters["Groups"] = len(groups)
        log += [b"reduce %d" % len(key) for key, _ in groups if key.startswith(b"log")]
    assert result.counters == counters, f"{result.counters} is not {counters}"
    assert_same(sorted(result.log), sorted(log))
    return result
