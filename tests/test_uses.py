"""Well-known kinds of job, which show that job.h is enough to write them."""

import random

from library import JOBS
from reference import BOM, assert_same, grouped, java_float, lines, printed

USES = JOBS / "uses"


def test_a_step_of_k_means(run):
    chance = random.Random(1)
    # Eighths add up exactly, in any order.
    points = [(chance.randint(-800, 800) / 8, chance.randint(-800, 800) / 8) for _ in range(5000)]
    centres = [(-50.5, 0.0), (20.0, 30.25), (1e6, 1e6), (25.0, -40.0)]

    def nearest(point):
        distances = [(point[0] - x) ** 2 + (point[1] - y) ** 2 for x, y in centres]
        return distances.index(min(distances))

    expected = []
    for index, members in grouped((nearest(point), point) for point in points):
        means = (java_float(sum(axis) / len(members)) for axis in zip(*members, strict=True))
        expected.append(printed(index, b",".join(means)))
    text = lines(b"%r,%r" % point for point in points)
    defines = {"centres": ";".join(f"{x},{y}" for x, y in centres)}
    assert run(USES / "k-means.c", text, defines=defines, split_size="8K").text == lines(expected)


def test_a_join_of_two_files(run, tmp_path):
    chance = random.Random(2)
    left, right = (
        [(b"%d" % chance.randint(0, 200), b"%s%d" % (side, row)) for row in range(400)]
        for side in (b"left", b"right,")
    )
    path = tmp_path / "left.csv"
    path.write_bytes(lines(map(b",".join, left)))
    joined = [(key, a, b) for key, a in left for other, b in right if key == other]
    result = run(USES / "join.c", lines(map(b",".join, right)), path, defines={"left": path})
    assert_same(result.text, lines(map(b",".join, sorted(joined, key=lambda row: row[0]))))


def test_a_csv_group_by(run):
    chance = random.Random(3)
    regions = [b"", b"North", b"North East", b"S\xc3\xbcd"]
    sales = [
        (chance.choice(regions), chance.randint(1968, 1972), chance.randint(-999, 99_999))
        for _ in range(2000)
    ]
    table = [b"%d-12-31,%s,%.2f\r" % (year, region, cents / 100) for region, year, cents in sales]
    header = b"date,region,price\r"
    files = lines([header, *table[:900]]), BOM + lines([header, *table[900:]])
    groups = grouped(((region, year), cents) for region, year, cents in sales)
    expected = lines(printed(*key, len(prices), sum(prices)) for key, prices in groups)
    assert_same(run(USES / "group-by.c", *files).text, expected)
