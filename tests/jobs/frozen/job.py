"""The takings of each city, with a parameter and a counter."""

import warpmill

table = True


def mapper(row):
    if not row["Cents"].isdigit():
        warpmill.count("No amount")
        return
    yield row["City"].strip().lower(), int(row["Cents"]) * int(warpmill.param("times", "1"))


def combiner(a, b):
    return a + b


def reducer(city, cents):
    yield city, f"{sum(cents) / 100:.2f}"
