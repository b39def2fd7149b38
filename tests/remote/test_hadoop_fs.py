"""The verbs of `warpmill hadoop fs` on the real servers."""

from urllib.parse import parse_qs, urlsplit

import pytest
from command.test_hadoop import check_verbs

from .test_s3 import listing, proxy  # noqa: F401
from .web import Answer, s3_error


def test_verbs(warpmill, place):
    place.write({"rootless": b"stays"})
    check_verbs(lambda *args, **more: warpmill("hadoop", "fs", *args, **more), f"{place.url}/root")
    assert place.names() == ["rootless"]


@pytest.mark.parametrize("setting", [("-fs", "{}"), ("-D", "fs.defaultFS={}")])
def test_a_nameless_hdfs_is_the_one_that_the_command_names(warpmill, folder, setting):
    scheme, authority, path, *_ = urlsplit(folder.url)
    flags = setting[0], setting[1].format(f"{scheme}://{authority}")
    command = "hadoop", "fs", *flags, "-put", "-", f"hdfs://{path}/x"
    warpmill(*command, feed=b"1", env=folder.env).succeeded()
    assert folder.read("x") == b"1"


def test_a_folder_with_an_empty_name(warpmill, bucket, proxy):  # noqa: F811
    """MinIO refuses such keys, so the proxy lists them."""
    keys = {"dir//x", "dir/y", "dir/mark/"}

    def answer(asked, ask):
        url = urlsplit(asked.target)
        if asked.method == "DELETE":
            keys.discard(url.path.split("/", 2)[2])
            return Answer(204)
        if not url.query:
            return s3_error(404, "NoSuchKey")
        prefix = parse_qs(url.query)["prefix"][0]
        rests = [key[len(prefix) :] for key in sorted(keys) if key.startswith(prefix)]
        folders = {rest.split("/")[0] for rest in rests if "/" in rest}
        more = "".join(
            f"<CommonPrefixes><Prefix>{prefix}{name}/</Prefix></CommonPrefixes>" for name in folders
        )
        files = [prefix + rest for rest in rests if "/" not in rest]
        return Answer(body=listing(*files, more=more + "<IsTruncated>false</IsTruncated>").encode())

    proxy.spoil = answer
    listed = warpmill("hadoop", "fs", "-ls", "-R", "-C", f"{bucket.url}/dir").succeeded()
    assert f"{bucket.url}/dir//x" in listed.decode().split()
    warpmill("hadoop", "fs", "-rm", "-r", f"{bucket.url}/dir").succeeded()
    assert not keys
