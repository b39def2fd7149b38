import json


def depth(value):
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max([depth(v) for v in value], default=0) if isinstance(value, list) else 0


def mapper(line):
    try:
        record = json.loads(line[: len(line) - len(line) % 2])
    except json.JSONDecodeError:
        yield "broken", 1
    else:
        yield f"depth {depth(record)}", len(line) * 2**24


def combiner(a, b):
    """Some of these are too large for the engine's own sum."""
    return a + b
