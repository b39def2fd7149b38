"""Counts beyond 32 bits. It needs over 100 GB between the GPU, the host and the disk."""

import os

import pytest
from library import JOBS

ROWS = 4_400_000_000


@pytest.mark.skipif(not os.environ.get("WARPMILL_TEST_HUGE"), reason="set WARPMILL_TEST_HUGE=1")
def test_more_pairs_than_32_bits_can_count(run):
    result = run(JOBS / "huge" / "pairs.c", defines={"rows": ROWS})
    assert result.text == b"".join(b"%d\t4400\n" % key for key in range(1_000_000))
    for name in "Rows", "Map input records", "Map output records", "Reduce input records":
        assert result.counters[name] == ROWS
