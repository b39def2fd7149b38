def mapper(line):
    *_, status, size = line.rsplit(" ", 2)
    if size.isdigit():
        yield int(status) // 100, float(size)


def reducer(kind, sizes):
    n = len(sizes)
    mean = sum(sizes) / n
    deviation = (sum((x - mean) ** 2 for x in sizes) / n) ** 0.5
    sizes.sort()
    yield f"{kind}xx", f"{n:>6,}", round(mean, 2), deviation, sizes[int(0.95 * (n - 1))]
