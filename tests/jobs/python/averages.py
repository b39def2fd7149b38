table = True


def mapper(row):
    if row["score"] is not None:
        yield (row.get("lang") or "?", row["score"] > 0.5), (row["score"], 1)


def combiner(a, b):
    return a[0] + b[0], a[1] + b[1]


def reducer(key, values):
    total, count = map(sum, zip(*values, strict=True))
    yield key, "%.3f" % (total / count)  # noqa: UP031
