"""Small inputs sent down the paths of spills. command/test_budgets.py has large ones."""

import random

import pytest
from reference import lines, tuning
from shapes import check_shape

HOST, DISK, EACH_IN_TURN = 1, 2, 3
every_tier = pytest.mark.parametrize("tier", [HOST, DISK, EACH_IN_TURN])


def text_of(keys, count):
    return lines(random.Random(count).choices(keys, k=count))


def options(text, splits, **settings):
    return {"split_size": len(text) // splits, "defines": tuning(**settings)}


@every_tier
@pytest.mark.parametrize("shape", ["sorted", "reduce", "own-combine"])
def test_each_tier(run, shape, tier):
    text = text_of([b"key%d" % n for n in range(100)] + [b"common"] * 100, 400)
    settings = options(text, 4, tier=tier, range=4000, room=4000, table=2000)
    result = check_shape(run, shape, text, **settings)
    used = {tier for tier, count in enumerate(result.runs) if count}
    assert used == ({0, HOST, DISK} if tier == EACH_IN_TURN else {tier})
    assert bool(result.spilled) == (DISK in used)


@pytest.mark.parametrize(("tier", "spilled"), [(0, 0), (HOST, 0), (DISK, 300)])
def test_only_pairs_on_disk_count_as_spilled(run, tier, spilled):
    text = text_of([b"%d" % n for n in range(50)], 300)
    assert run("sort", text, **options(text, 3, tier=tier)).spilled == spilled


def test_regrouping_in_several_passes(run):
    # Each line becomes a run, and a pass merges at most 16 runs into one.
    keys = [b"%d" % (n * 7 % 100) for n in range(330)]
    result = run("sort", lines(keys), split_size=1, defines=tuning(tier=DISK, range="16K"))
    assert result.text == lines(sorted(keys))
    assert result.spilled == 3 * len(keys)


@every_tier
@pytest.mark.parametrize("shape", ["reduce", "built-in-combine"])
def test_regrouping_keeps_values_in_order(run, shape, tier):
    text = text_of([b"%d" % n for n in range(40)], 300)
    check_shape(run, shape, text, reducers=3, **options(text, 30, tier=tier, range=8000, table=1))


@every_tier
@pytest.mark.parametrize("shape", ["reduce", "secondary-sort"])
def test_keys_that_samples_cannot_tell_apart(run, shape, tier):
    keys = [b"p" * size + end for size in (247, 248, 249, 5000) for end in (b"", b"\0", b"a", b"b")]
    text = text_of(keys, 60)
    check_shape(run, shape, text, **options(text, 3, tier=tier, range=8000))


@every_tier
def test_groups_with_no_key_after_them(run, tier):
    text = text_of([b"\xfe\xff", *(b"\xff" * size for size in (0, 1, 7, 8, 9, 300))], 150)
    check_shape(run, "secondary-sort", text, **options(text, 3, tier=tier, range=600))


@every_tier
def test_a_combined_key_whose_copies_exceed_the_record_limit(run, tier):
    long_key = b"m" * 3000
    text = lines(b"%s a%d z%d" % (long_key, n, n) for n in range(7))
    settings = options(text, 7, tier=tier, range=1000, room=1000, table=1)
    check_shape(run, "own-combine", text, max_record=4000, **settings)
