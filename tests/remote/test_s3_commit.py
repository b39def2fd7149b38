"""An overwrite on S3 leaves the old output or the new one, wherever it fails or is killed."""

import itertools
import signal
import threading

import pytest
from command.support import write

from .test_s3 import proxy  # noqa: F401
from .test_stores import OLD
from .web import RESET, s3_error

NEW = {"out/_SUCCESS": b"", "out/part-r-00000": b"a\n", "out/part-r-00001": b"b\n"}


def held(bucket):
    """The server may still be carrying out a killed run's last request."""
    while True:
        names = bucket.keys()
        try:
            return {name: bucket.read(name) for name in names}
        except AssertionError:
            if bucket.keys() == names:
                raise


def visible(bucket):
    return {name: data for name, data in held(bucket).items() if "/." not in name}


@pytest.fixture
def overwrite(warpmill, bucket, proxy):  # noqa: F811
    """overwrite(at, spoil): from OLD, with `spoil(job, ask)` for each request from that one on."""
    write({"in": "a\nb\n"})

    def run(at, spoil):
        numbers, lock = itertools.count(1), threading.Lock()

        def count(asked, ask):
            with lock:
                number = next(numbers)
                return spoil(job, ask, number - at) if number >= at else ask()

        for name in bucket.keys():
            bucket.server.call("DELETE", f"/{bucket.name}/{name}")
        bucket.write(OLD)
        with lock:
            proxy.spoil = count
            job = warpmill.start("sort", "in", f"{bucket.url}/out", "--overwrite", "--reducers=2")
        outcome = job.finish()
        with lock:
            proxy.spoil = lambda asked, ask: None
            return outcome, next(numbers) > at

    yield run
    bucket.abort_uploads()


def refuse_once(job, ask, since):
    return ask() if since else s3_error(403, "AccessDenied")


def refuse_though_done(job, ask, since):
    answer = ask()
    return answer if since else s3_error(403, "AccessDenied")


def refuse_for_good(job, ask, since):
    return s3_error(403, "AccessDenied")


def kill(job, ask, since):
    job.send_signal(signal.SIGKILL)
    return RESET


@pytest.mark.parametrize("spoil", [refuse_once, refuse_though_done, refuse_for_good, kill])
def test_each_request_in_turn(warpmill, bucket, overwrite, spoil):
    for at in itertools.count(1):
        outcome, was_spoilt = overwrite(at, spoil)
        left = visible(bucket)
        is_marked = left.pop("out/_COMMITTING", None) is not None
        if outcome.status == 0:
            assert left == NEW, at
        elif spoil is refuse_once:
            assert left == OLD and not is_marked, at
        elif left not in (OLD, NEW):
            assert is_marked and "out/_SUCCESS" not in left, at
            warpmill.run("sort", f"{bucket.url}/out", "-").failed("_COMMITTING")
            # Even a run that may not overwrite puts the old output back.
            warpmill.run("sort", "in", f"{bucket.url}/out").failed("already exists")
            assert visible(bucket) == OLD, at
        if held(bucket) not in (OLD, NEW):
            warpmill.run(
                "sort", "in", f"{bucket.url}/out", "--overwrite", "--reducers=2"
            ).succeeded()
            assert held(bucket) == NEW, at
        if not was_spoilt:
            break
    assert at > 20


def test_a_large_part_is_put_back(warpmill, bucket, proxy):  # noqa: F811
    old = {"out/_SUCCESS": b"", "out/part-r-00000": bytes(range(251)) * 1_100_000}
    bucket.write(old)

    def spoil(asked, ask):
        if asked.method == "POST" and "part-r-00001?uploadId" in asked.target:
            return s3_error(403, "AccessDenied")

    proxy.spoil = spoil
    job = "sort", "/dev/null", f"{bucket.url}/out", "--overwrite", "--reducers=2"
    warpmill.run(*job).failed("AccessDenied")
    assert sum("x-amz-copy-source-range" in asked.headers for asked in proxy.asked) >= 4
    assert bucket.names() == list(old) and held(bucket) == old


def test_a_stored_mark_from_another_machine_lapses(warpmill, bucket, proxy):  # noqa: F811
    mark = (
        b"warpmill commit 1\nbackup 00000000000000ab\nreplacing 1\nholder 00000000000000ab\n"
        b"renewals 2\nseconds 1\nmachine 0000000000000001\nprocess 1\n"
    )
    backup = "out/.warpmill-old-00000000000000ab/"
    bucket.write({name.replace("out/", backup): data for name, data in OLD.items()})
    bucket.write({"out/_COMMITTING": mark, "out/part-r-00001": b"new\n"})
    warpmill.run("sort", "/dev/null", f"{bucket.url}/out").failed("already exists")
    assert held(bucket) == OLD
