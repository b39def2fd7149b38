"""S3's own matters: real MinIO, behind a proxy that records requests and injects faults."""

import json
import re
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from command.support import write

from .servers import KEY, SECRET, make_certificate
from .test_stores import OLD, parts_in
from .web import RESET, Answer, forward, s3_error

NO_KEY = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}


@pytest.fixture
def proxy(web, bucket, certificate, monkeypatch):
    """Its `spoil` takes what was asked and a function that asks MinIO, and may give an Answer."""

    def answer(asked):
        def ask():
            return forward(bucket.server.origin, asked, bucket.server.certificate)

        return server.spoil(asked, ask) or ask()

    server = web(answer, certificate)
    server.spoil = lambda asked, ask: None
    own = {"AWS_ENDPOINT_URL": server.origin, "AWS_CA_BUNDLE": certificate}
    for name, value in (bucket.env | own).items():
        monkeypatch.setenv(name, str(value))
    return server


def test_2500_objects(warpmill, bucket):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: bucket.write({f"in/{n} +": b"a\n" * (n % 10 > 0)}), range(2500)))
    bucket.write({"in/": b""})
    assert (
        warpmill.run("wordcount", f"{bucket.url}/in", "-", env=bucket.env).succeeded()
        == b"a\t2250\n"
    )


def test_a_glob_lists_by_its_prefix_and_a_small_object_is_one_request(warpmill, bucket, proxy):
    bucket.write({f"logs/{day}/{n}": b"x\n" for day in ("2025-12", "2026-01") for n in "ab"})
    assert (
        warpmill.run("wordcount", f"s3a://{bucket.name}/logs/2026-*/a*", "-").succeeded()
        == b"x\t1\n"
    )
    targets = [asked.target for asked in proxy.asked[2:]]
    assert [target.rpartition("=")[2] for target in targets] == [
        "logs%2F2026-",
        "logs%2F2026-01%2Fa",
        f"/{bucket.name}/logs/2026-01/a",
    ]


def longest_wait(warpmill, proxy, *args):
    """The output, and the longest chain of small requests that each began after the last ended."""
    lock, longest = threading.Lock(), [0]

    def count(asked, ask):
        before, answer = longest[0], ask()
        if len(answer.body) < 200_000:
            time.sleep(0.2)
            with lock:
                longest[0] = max(longest[0], before + 1)
        return answer

    proxy.spoil = count
    return warpmill.run(*args, "-", "--split-size=1M", "--threads=16").succeeded(), longest[0]


@pytest.mark.parametrize("objects, size, most", [(1, 32_000_000, 20), (64, 1_100_000, 80)])
def test_looks_for_cuts_overlap(warpmill, bucket, proxy, objects, size, most):
    text = b"".join(b"%d %s\n" % (n, b"x" * (n % 190)) for n in range(size // 100))
    bucket.write({f"in/{n}": text for n in range(objects)})
    job = "string-match", "-Dtext=77 ", f"{bucket.url}/in"
    printed, waits = longest_wait(warpmill, proxy, *job)
    assert printed == b"".join(re.findall(rb"(?m)^\d*77 .*\n", text)) * objects
    assert waits <= most


def test_uploads_carry_checksums_and_success_comes_last(warpmill, bucket, proxy, large):
    warpmill.run("sort", large, f"{bucket.url}/out").succeeded()
    pieces = [asked for asked in proxy.asked if "part-r-00000?partNumber" in asked.target]
    assert len(pieces) == 5 and all("x-amz-checksum-sha256" in each.headers for each in pieces)
    assert all("x-amz-content-sha256" in asked.headers for asked in proxy.asked)
    writes = [asked.target for asked in proxy.asked if asked.method in ("PUT", "POST")]
    assert writes[-1] == f"/{bucket.name}/out/_SUCCESS"


def cut(answer, stalls=False):
    if not answer.body:
        return RESET
    answer.cut_at, answer.stalls = len(answer.body) // 2, stalls
    return answer


def flip(asked, ask):
    asked.body = asked.body and bytes([asked.body[0] ^ 1]) + asked.body[1:]
    return ask() if "partNumber" in asked.target else RESET


FAULTS = {
    "503": lambda asked, ask: s3_error(503, "SlowDown"),
    "502 from a gateway": lambda asked, ask: Answer(502, b"<html>Bad <br> gateway"),
    "reset": lambda asked, ask: RESET,
    "cut body": lambda asked, ask: RESET if "uploads=" in asked.target else cut(ask()),
    "200 with an error": lambda asked, ask: (
        s3_error(200, "InternalError") if asked.method == "POST" else None
    ),
    "flipped bit": flip,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_every_request_fails_once(warpmill, bucket, proxy, fault):
    data = b"".join(b"%099d\n" % n for n in range(90_000))
    bucket.write(OLD | {"in/a": data})
    seen, lock = Counter(), threading.Lock()

    def spoil(asked, ask):
        with lock:
            seen[key := (asked.method, asked.target, asked.headers.get("range"))] += 1
            is_first = seen[key] % 2
        return FAULTS[fault](asked, ask) if is_first else None

    proxy.spoil = spoil
    warpmill.run("sort", f"{bucket.url}/in", f"{bucket.url}/out", "--overwrite").succeeded()
    assert bucket.names() == ["in/a", "out/_SUCCESS", "out/part-r-00000"] and parts_in(bucket) == [
        data
    ]


def test_a_stall(warpmill, bucket, proxy):
    bucket.write({"in": b"ab\n"})
    proxy.spoil = lambda asked, ask: cut(ask(), stalls=True) if len(proxy.asked) == 1 else None
    assert (
        warpmill("cat", f"{bucket.url}/in", env={"WARPMILL_STALL_SECONDS": 1}).succeeded()
        == b"ab\n"
    )


def test_retries_have_a_bound(warpmill, bucket, proxy):
    proxy.spoil = lambda asked, ask: s3_error(503, "SlowDown")
    outcome = warpmill("cat", f"{bucket.url}/in", env={"WARPMILL_ATTEMPTS": 4})
    outcome.failed(f"{bucket.url}/in", "SlowDown", "tried 4 times")
    assert len(proxy.asked) == 4


@pytest.mark.parametrize("honours_conditions", [True, False])
def test_an_object_that_changes(warpmill, bucket, proxy, honours_conditions):
    bucket.write({"in": b"old\n"})

    def spoil(asked, ask):
        if "if-match" in asked.headers:
            bucket.write({"in": b"new\n"})
            honours_conditions or asked.headers.pop("if-match")

    proxy.spoil = spoil
    warpmill.run("sort", f"{bucket.url}/in", "-").failed(f"{bucket.url}/in was changed")


def test_no_moment_of_an_overwrite_looks_whole_unless_it_is(warpmill, bucket, proxy):
    write({"in": "a\nb\n"}), bucket.write(OLD)
    moments, lock = [], threading.Lock()

    def spoil(asked, ask):
        with lock:
            answer = ask()
            moments.append({name: bucket.read(name) for name in bucket.keys() if "/." not in name})
        return answer

    proxy.spoil = spoil
    warpmill.run("sort", "in", f"{bucket.url}/out", "--overwrite", "--reducers=2").succeeded()
    assert moments[-1] == {
        "out/_SUCCESS": b"",
        "out/part-r-00000": b"a\n",
        "out/part-r-00001": b"b\n",
    }
    for moment in moments:
        is_marked = moment.pop("out/_COMMITTING", None)
        assert moment in (OLD, moments[-1]) or "out/_SUCCESS" not in moment
        assert len({data.startswith(b"old") for data in moment.values() if data}) <= 1
        assert is_marked or moment == OLD or len(moment) >= 2


def test_a_failure_while_committing_leaves_no_parts(warpmill, bucket, proxy):
    def spoil(asked, ask):
        if asked.method == "POST" and "part-r-00001?uploadId" in asked.target:
            return s3_error(403, "AccessDenied")

    proxy.spoil = spoil
    outcome = warpmill.run(
        "sort", "/dev/null", f"{bucket.url}/out", "--reducers=3", "--devices=0,0"
    )
    outcome.failed("part-r-00001", "AccessDenied")
    assert bucket.names() == []


def test_a_folder_that_another_job_is_committing(warpmill, bucket, proxy):
    other = {"out/_COMMITTING": b"another's", "out/part-r-00000": b"half\n"}
    proxy.spoil = lambda asked, ask: bucket.write(other) if "0?partNumber" in asked.target else None
    for _ in "it appears meanwhile", "it is there":
        warpmill.run("sort", "/dev/null", f"{bucket.url}/out", "--overwrite").failed("another job")
    warpmill.run("sort", f"{bucket.url}/out", "-").failed("_COMMITTING")
    assert {name: bucket.read(name) for name in bucket.names()} == other


def listing(*keys, more="<IsTruncated>false</IsTruncated>"):
    entries = "".join(
        f"<Contents><Key>{key}</Key><ETag>e</ETag><Size>0</Size></Contents>" for key in keys
    )
    return f"<ListBucketResult>{more}<EncodingType>url</EncodingType>{entries}</ListBucketResult>"


@pytest.mark.parametrize(
    "xml",
    [
        listing("elsewhere/a"),
        listing("in/../a"),
        listing("in/a%00b"),
        listing("in/a", more="<IsTruncated>true</IsTruncated>"),
        listing("in/a")[:-5],
        "<html>Welcome</html>",
    ],
)
def test_a_listing_that_cannot_be_right(warpmill, bucket, proxy, xml):
    proxy.spoil = lambda asked, ask: Answer(200, xml.encode())
    warpmill.run("sort", f"{bucket.url}/in/", "-").failed(
        f"cannot list {bucket.url}/in/", "listing"
    )


# ---- Credentials and addresses ----


def test_profiles(warpmill, bucket):
    bucket.write({"in": b"x\n"})
    origin, bundle = bucket.server.origin, bucket.server.certificate
    credentials = (
        f"\ufeff[default]\r\naws_access_key_id=no\r\n[work]\r\naws_access_key_id = {KEY}\r\n"
    )
    config = (
        f"[work]\nendpoint_url=no\n[profile work]\n# A note\ns3 =\n  endpoint_url = no\n"
        f"endpoint_url = {origin}/ # Ours\rca_bundle='{bundle}'\naws_secret_access_key = {SECRET}\n"
    )
    write({".aws/credentials": credentials, ".aws/config": config})
    command = "cat", f"{bucket.url}/in"
    assert warpmill(*command, env={"AWS_PROFILE": "work"}).succeeded() == b"x\n"
    local = {"AWS_ENDPOINT_URL": origin}
    warpmill(*command, env=local).failed("without its secret")
    warpmill(*command, env=local | {"AWS_PROFILE": "play"}).failed("no profile play")


def lend(*answers):
    """A credential_process that prints each of the answers in turn, and then the last again."""
    script = (
        "import sys; assert sys.argv[1:] == ['$HOME; two words']; open('calls', 'a').write('.')\n"
        f"print({list(map(json.dumps, answers))}[:len(open('calls').read())][-1])"
    )
    config = f"[default]\ncredential_process = {sys.executable} -S 'a b.py' \"$HOME; two\"\\ words"
    write({"a b.py": script, ".aws/config": config})


def test_credentials_that_expire(warpmill, bucket, proxy):
    bucket.write({"in": b"x\n"})
    first, second = bucket.server.lend_credentials(), bucket.server.lend_credentials()
    lend(first, second)

    def spoil(asked, ask):
        if len(proxy.asked) > 1 and asked.headers["x-amz-security-token"] == first["SessionToken"]:
            return s3_error(400, "ExpiredToken")

    proxy.spoil = spoil
    assert warpmill("cat", f"{bucket.url}/in", env=NO_KEY).succeeded() == b"x\n"
    assert Path("calls").read_text() == ".."


def test_credentials_are_renewed_before_they_are_refused(warpmill, bucket, proxy):
    bucket.write({"in": b"x\n"})
    first, second = bucket.server.lend_credentials(), bucket.server.lend_credentials()
    lend(first | {"Expiration": "2020-01-01T02:00:00.5+02:00"}, second)
    proxy.spoil = lambda asked, ask: time.sleep(1.1 * (len(proxy.asked) == 1))
    assert warpmill("cat", f"{bucket.url}/in", env=NO_KEY).succeeded() == b"x\n"
    tokens = [asked.headers["x-amz-security-token"] for asked in proxy.asked]
    assert tokens == [first["SessionToken"], second["SessionToken"]]


def test_credentials_serve_on_while_they_cannot_be_renewed(warpmill, bucket, proxy):
    bucket.write({"in": b"x\n"})
    write({"lent": json.dumps(bucket.server.lend_credentials() | {"Expiration": "SOON"})})
    script = """echo >>calls; sed "s/SOON/$(date -ud +8sec +%FT%TZ)/" lent && rm lent"""
    write({"once": script, ".aws/config": "[default]\ncredential_process = sh once"})
    proxy.spoil = lambda asked, ask: time.sleep(4.1 * (len(proxy.asked) == 1))
    assert warpmill("cat", f"{bucket.url}/in", env=NO_KEY).succeeded() == b"x\n"
    assert Path("calls").read_text() == "\n\n"


def test_no_message_shows_a_secret(warpmill, bucket, proxy):
    proxy.spoil = lambda asked, ask: s3_error(403, "Denied", asked.headers["x-amz-security-token"])
    token = {"AWS_SESSION_TOKEN": "token-5c1e"}
    write(
        {".aws/config": f"[default]\ncredential_process = sh -c 'echo {SECRET} >&2; echo {SECRET}'"}
    )
    for url, env, phrase, status in [
        (f"{bucket.url}/in", token, "Denied", 1),
        (f"{bucket.url}/in", {"AWS_SESSION_TOKEN": "token-5c1e\r\nX: y"}, "line ending", 1),
        (f"{bucket.url}/in", NO_KEY, "no JSON", 1),
        (f"s3a://{KEY}:{SECRET}@{bucket.name}/in", {}, "login", 2),
        (f"s3a://{KEY}:{SECRET}/more@{bucket.name}/in", {}, "login", 2),
    ]:
        outcome = warpmill("cat", url, env=env)
        outcome.failed(phrase, status=status)
        assert SECRET not in outcome.errors and "5c1e" not in outcome.errors


def test_refusals_name_their_cause(warpmill, bucket):
    bucket.write({"in": b"x\n"})
    for url, env, phrase in [
        (f"{bucket.url}/in", NO_KEY, "no credentials were found"),
        (f"{bucket.url}/in", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "SignatureDoesNotMatch"),
        (f"{bucket.url}/in", {"AWS_CA_BUNDLE": ""}, "AWS_CA_BUNDLE"),
        (f"{bucket.url}/in", {"AWS_ENDPOINT_URL": "127.0.0.1:9"}, "AWS_ENDPOINT_URL"),
        ("s3://no-such-bucket/in", {}, "NoSuchBucket"),
    ]:
        warpmill("cat", url, env=bucket.env | env).failed(phrase)
    warpmill("cat", f"{bucket.url}/a/../in", env=bucket.env).failed("..", status=2)


def test_a_certificate_for_another_host(warpmill, bucket, web, tmp_path):
    other = make_certificate(tmp_path / "other", "DNS:example.test")
    server = web(lambda asked: Answer(), other)
    env = bucket.env | {"AWS_ENDPOINT_URL": server.origin, "AWS_CA_BUNDLE": other}
    warpmill("cat", f"{bucket.url}/in", env=env).failed("certificate")
    assert not server.asked


def test_a_bucket_is_followed_to_its_region_but_no_redirect_is(
    warpmill, bucket, proxy, web, certificate
):
    bucket.write({"in": b"x\n"})
    assert (
        warpmill("cat", f"{bucket.url}/in", env={"AWS_REGION": "ap-south-1"}).succeeded() == b"x\n"
    )
    regions = [
        re.search(r"/(\D+-\d)/s3/", asked.headers["authorization"])[1] for asked in proxy.asked
    ]
    assert regions == ["ap-south-1", "eu-west-3", "eu-west-3"]
    elsewhere = web(lambda asked: Answer(), certificate)
    proxy.spoil = lambda asked, ask: Answer(307, headers={"Location": elsewhere.origin})
    warpmill("cat", f"{bucket.url}/in").failed("307", "not followed")
    assert not elsewhere.asked


@pytest.mark.parametrize(
    ("bucket_name", "host"), [("logs", "logs.s3.eu-north-1"), ("my.logs", "s3.eu-north-1")]
)
def test_amazons_own_hosts(warpmill, web, bucket_name, host):
    """The proxy on loopback only notes where it is asked to go."""
    gate = web(lambda asked: Answer(403))
    env = {"https_proxy": gate.origin, "AWS_REGION": "eu-north-1", "WARPMILL_ATTEMPTS": 1}
    warpmill("cat", f"s3://{bucket_name}/in", env=env).failed("403")
    assert [asked.target for asked in gate.asked] == [f"{host}.amazonaws.com:443"]
