import itertools
import os

import pytest
from command.conftest import large, warpmill  # noqa: F401

from .servers import Bucket, Hdfs, HdfsFolder, Minio, make_certificate
from .web import Web

NUMBERS = itertools.count()


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    """None of the user's credentials, clusters or proxies may be reached."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "HADOOP_", "SSL_CERT")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


def serve(kind, variable, tmp_path_factory):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set; see tests/remote/servers.py")
    server = kind(tmp_path_factory.mktemp("server"))
    try:
        server.launch()
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    yield from serve(Minio, "WARPMILL_TEST_MINIO", tmp_path_factory)


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    yield from serve(Hdfs, "WARPMILL_TEST_HDFS", tmp_path_factory)


@pytest.fixture
def bucket(minio):
    return Bucket(minio, f"bucket-{next(NUMBERS)}")


@pytest.fixture
def folder(hdfs):
    return HdfsFolder(hdfs, f"folder-{next(NUMBERS)}")


@pytest.fixture(params=["bucket", "folder"], ids=["s3", "hdfs"])
def place(request, monkeypatch):
    """An empty bucket or HDFS folder, which the command can reach."""
    chosen = request.getfixturevalue(request.param)
    for name, value in chosen.env.items():
        monkeypatch.setenv(name, str(value))
    return chosen


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("certificate"))


@pytest.fixture
def web():
    """web(answer, certificate=None) starts a server."""
    started = []
    yield lambda *args: started.append(Web(*args)) or started[-1]
    for server in started:
        server.close()
