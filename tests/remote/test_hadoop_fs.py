"""The verbs of `warpmill hadoop fs` on the real servers."""

from command.test_hadoop import check_verbs


def test_verbs(warpmill, place):
    place.write({"rootless": b"stays"})
    check_verbs(lambda *args, **more: warpmill("hadoop", "fs", *args, **more), f"{place.url}/root")
    assert place.names() == ["rootless"]
