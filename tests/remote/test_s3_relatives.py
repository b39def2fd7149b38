"""The rules of Amazon and of other stores like S3, each kept by a proxy before MinIO."""

import json
import os
import re
import sys
import threading
from pathlib import Path

import pytest
from command.support import write

from .servers import KEY, SECRET
from .test_s3 import NO_KEY, listing, proxy  # noqa: F401
from .test_stores import OLD, parts_in
from .web import Answer, forward, s3_error


@pytest.fixture
def store(proxy, warpmill):  # noqa: F811
    write({"in": "b\na\n"})
    return proxy


def is_completion(asked):
    return asked.method == "POST" and "uploadId" in asked.target


def test_a_completion_may_send_blanks_for_long(warpmill, bucket, store):
    def spoil(asked, ask):
        if is_completion(asked) and "part-r" in asked.target:
            return Answer(200, re.sub(rb"<\?xml.*?>", b"", ask().body), blanks=4)

    store.spoil = spoil
    warpmill.run("sort", "in", f"{bucket.url}/out", env={"WARPMILL_STALL_SECONDS": 2}).succeeded()
    assert sum(is_completion(asked) and "part-r" in asked.target for asked in store.asked) == 1


@pytest.mark.skipif(not os.environ.get("WARPMILL_TEST_HUGE"), reason="set WARPMILL_TEST_HUGE=1")
def test_over_a_thousand_pieces_have_one_size(warpmill, bucket, store):
    """As Cloudflare's R2 requires."""
    sizes = {}

    def spoil(asked, ask):
        if found := re.search(r"part-m-00000\?partNumber=(\d+)", asked.target):
            sizes[int(found[1])], asked.body = len(asked.body), b""
            return Answer(headers={"ETag": "1"})
        if is_completion(asked) and "part-m" in asked.target:
            return Answer(200, b"<CompleteMultipartUploadResult/>")

    store.spoil = spoil
    write({"rows.c": ONE_FILE})
    warpmill.run("rows.c", f"{bucket.url}/out", "-Drows=5500000", "--memory=80M").succeeded()
    *others, last = (sizes[number + 1] for number in range(len(sizes)))
    assert len(others) > 1000 and len(set(others)) == 1 and last <= others[0]
    bucket.abort_uploads()


ONE_FILE = """#include <warpmill/job.h>
static void row(wm_task *task, uint64_t number) { wm_printf(task, "%999d\\n", number); }
WM_JOB(.generate = row, .named_outputs = true);
"""


def test_object_lock_needs_a_checksum_on_every_put(warpmill, bucket, store):
    def spoil(asked, ask):
        has_one = {"x-amz-checksum-sha256", "x-amz-copy-source"} & asked.headers.keys()
        return s3_error(400, "InvalidRequest") if asked.method == "PUT" and not has_one else None

    bucket.write(OLD)
    store.spoil = spoil
    warpmill.run("sort", "in", f"{bucket.url}/out", "--overwrite").succeeded()
    assert parts_in(bucket) == [b"a\nb\n"]


def refuse_conditions(asked, ask):
    """As Backblaze's B2 does."""
    is_conditional = asked.method == "PUT" and {"if-none-match", "if-match"} & asked.headers.keys()
    return s3_error(501, "NotImplemented") if is_conditional else None


def test_a_store_with_no_conditional_writes(warpmill, bucket, store):
    bucket.write(OLD)
    store.spoil = refuse_conditions
    warpmill.run("sort", "in", f"{bucket.url}/out", "--overwrite").succeeded()
    assert bucket.names() == ["out/_SUCCESS", "out/part-r-00000"]
    assert parts_in(bucket) == [b"a\nb\n"]


def test_one_of_two_jobs_commits_without_conditions(warpmill, bucket, store):
    both = threading.Barrier(2, timeout=20)

    def spoil(asked, ask):
        if asked.method == "PUT" and b"renewals 1\n" in asked.body:
            both.wait()
        return refuse_conditions(asked, ask)

    store.spoil = spoil
    write({"other": "c\n"})
    jobs = [warpmill.start("sort", name, f"{bucket.url}/out") for name in ("in", "other")]
    first, second = (job.finish() for job in jobs)
    assert sorted([first.status, second.status]) == [0, 1], first.errors + second.errors
    assert parts_in(bucket) == [b"c\n" if first.status else b"a\nb\n"]


NEEDS = {
    "complete": is_completion,
    "put": lambda asked: asked.method == "PUT" and "?" not in asked.target,
    "piece": lambda asked: "partNumber" in asked.target,
    "copy": lambda asked: "x-amz-copy-source" in asked.headers,
    "delete": lambda asked: asked.method == "DELETE" and "?" not in asked.target,
    "abort": lambda asked: asked.method == "DELETE" and "?" in asked.target,
}


@pytest.mark.parametrize("need", NEEDS)
def test_what_the_commit_needs_is_tried_before_the_job_starts(warpmill, bucket, store, need):
    bucket.write(OLD | {"in": b"a\n"})
    store.spoil = lambda asked, ask: s3_error(403, "AccessDenied") if NEEDS[need](asked) else None
    outcome = warpmill.run("sort", f"{bucket.url}/in", f"{bucket.url}/out", "--overwrite")
    outcome.failed("AccessDenied", "trial")
    assert not any("/in" in asked.target and "if-match" in asked.headers for asked in store.asked)
    bucket.abort_uploads()
    assert [name for name in bucket.names() if need != "delete" or "/." not in name] == [
        "in",
        *sorted(OLD),
    ]


def test_two_slashes_are_another_folder(warpmill, bucket, store):
    def spoil(asked, ask):
        # MinIO itself has no such keys.
        if "%2F%2F" in asked.target:
            return Answer(200, listing(*["in//a"] * ("=in%2F" in asked.target)).encode())

    bucket.write({"in/a": b"wrong\n"})
    store.spoil = spoil
    for url in "in//", "i?//":
        assert warpmill.run("sort", f"{bucket.url}/{url}", "-").succeeded() == b""
    assert warpmill.run("sort", f"{bucket.url}/in/", "-").succeeded() == b"wrong\n"
    warpmill.run("sort", "in", f"{bucket.url}/out//").failed("leave out a slash")


# ---- Settings ----


def test_a_profiles_section_of_services(warpmill, bucket, web, store):
    bucket.write({"in": b"x\n"})
    elsewhere = web(lambda asked: Answer(403))
    config = (
        f"[services other]\ns3 =\n  endpoint_url = {elsewhere.origin}\n"
        f"[default]\nservices = own\nendpoint_url = {elsewhere.origin}\n"
        f"[services own]\nsts =\n  endpoint_url = {elsewhere.origin}\n"
        f"s3 =\n\tendpoint_url = {store.origin}\n[profile lost]\nservices = none\n"
    )
    write({".aws/config": config})
    env = {"AWS_ENDPOINT_URL": "", "https_proxy": elsewhere.origin, "no_proxy": "127.0.0.1"}
    assert warpmill("cat", f"{bucket.url}/in", env=env).succeeded() == b"x\n"
    warpmill("cat", f"{bucket.url}/in", env=env | {"AWS_PROFILE": "lost"}).failed("[services none]")
    assert not elsewhere.asked


def test_the_buckets_name_in_the_host(warpmill, bucket, web):
    """As CoreWeave requires. libcurl takes any name in .localhost for this machine."""
    server = web(lambda asked: forward(bucket.server.origin, asked, bucket.server.certificate))
    host = f"store.localhost:{server.server_port}"
    write({"in": "a\n", ".aws/config": "[default]\ns3 =\n    addressing_style = virtual\n"})
    env = bucket.env | {"AWS_ENDPOINT_URL": f"http://{host}"}
    for _ in "new", "replaced":
        warpmill.run("sort", "in", f"{bucket.url}/out", "--overwrite", env=env).succeeded()
    assert parts_in(bucket) == [b"a\n"]
    assert {asked.headers["host"] for asked in server.asked} == {f"{bucket.name}.{host}"}


def test_a_bucket_whose_requester_pays(warpmill, bucket, store):
    bucket.write({"in": b"x\n"})
    store.spoil = lambda asked, ask: (
        None if asked.headers.get("x-amz-request-payer") == "requester" else Answer(403)
    )
    job = "sort", f"{bucket.url}/in", f"{bucket.url}/out"
    warpmill.run(*job).failed("403")
    warpmill.run(*job, env={"WARPMILL_S3_REQUESTER_PAYS": "true"}).succeeded()


@pytest.mark.parametrize(
    ("env", "kind"),
    [
        ({"WARPMILL_S3_ENCRYPTION": "AES256"}, "AES256"),
        ({"WARPMILL_S3_KMS_KEY": "test-kms"}, "aws:kms"),
    ],
)
def test_the_server_encrypts(warpmill, bucket, store, env, kind):
    def spoil(asked, ask):
        is_new = "uploads=" in asked.target or (asked.method == "PUT" and "?" not in asked.target)
        if (asked.headers.get("x-amz-server-side-encryption") == kind) != is_new:
            return s3_error(403, "AccessDenied")

    store.spoil = spoil
    for _ in "new", "replaced":
        warpmill.run("sort", "in", f"{bucket.url}/out", "--overwrite", env=env).succeeded()
    _, headers, body = bucket.server.ask("GET", f"/{bucket.name}/out/part-r-00000")
    assert headers["x-amz-server-side-encryption"] == kind and body == b"a\nb\n"
    assert warpmill("cat", f"{bucket.url}/out", env=env).succeeded() == body


def test_encryption_is_never_passed_over(warpmill, bucket, store):
    job = "sort", "in", f"{bucket.url}/out"
    warpmill.run(*job, env={"WARPMILL_S3_ENCRYPTION": "yes"}).failed("AES256", status=2)
    warpmill.run(*job, "-Dfs.s3a.encryption.algorithm=AES256").failed("WARPMILL_S3_", status=2)
    assert not store.asked


# ---- Roles and SSO ----


def stand_in(answer):
    """For the AWS command. It is alone on the PATH, so a real one is never run."""
    script = (
        f"#!{sys.executable} -S\nimport sys\nopen('asked', 'a').write(' '.join(sys.argv[1:]))\n"
        f"print({json.dumps(answer)!r})\nsys.exit({not answer})\n"
    )
    write({"bin/aws": script})
    os.chmod("bin/aws", 0o755)
    return NO_KEY | {"PATH": Path("bin").absolute()}


@pytest.mark.parametrize(
    ("setting", "variable"),
    [
        (f"role_arn = a\naws_access_key_id = {KEY}\naws_secret_access_key = wrong", None),
        ("sso_session = work", None),
        ("sso_start_url = none", None),
        ("", "AWS_WEB_IDENTITY_TOKEN_FILE"),
        ("", "AWS_CONTAINER_CREDENTIALS_FULL_URI"),
        ("", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
    ],
)
def test_the_aws_command_gives_the_credentials(warpmill, bucket, store, setting, variable):
    bucket.write({"in": b"x\n"})
    write({".aws/config": f"[default]\n{setting}\n"})
    env = stand_in(bucket.server.lend_credentials()) | ({variable: "none"} if variable else {})
    assert warpmill("cat", f"{bucket.url}/in", env=env).succeeded() == b"x\n"
    assert Path("asked").read_text() == "configure export-credentials --format process"


def test_the_aws_command_is_asked_only_where_it_is_needed(warpmill, bucket, store):
    bucket.write({"in": b"x\n"})
    command, env = ("cat", f"{bucket.url}/in"), stand_in(None)
    warpmill(*command, env=env).failed("no credentials were found")
    write({".aws/config": "[default]\nsso_session = work\n"})
    keys = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
    warpmill(*command, env=env | keys).succeeded()
    assert not Path("asked").exists()
    warpmill(*command, env=env).failed("export-credentials", "sso_session", "aws sso login")
    os.remove("bin/aws")
    warpmill(*command, env=env).failed("need version 2 of the AWS command")
