"""A private MinIO over TLS, on cores that its clients do not share."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from harness import process
from harness.process import BenchError, Command

RELAY = Path(__file__).parent / "programs" / "relay.py"
START_SECONDS = 30


def make_certificate(folder: Path) -> Path:
    folder.mkdir(parents=True)
    kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2"]
    subject = ["-subj", "/CN=bench", "-addext", "subjectAltName=IP:127.0.0.1"]
    files: Command = ["-keyout", folder / "private.key", "-out", folder / "public.crt"]
    process.run(["openssl", "req", "-x509", *kind, *subject, *files])
    return folder / "public.crt"


@contextmanager
def running(command: Command, environment: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def wait_for(port: int, certificate: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    ask: Command = ["curl", "--disable", "--silent", "--fail", "--cacert", certificate]
    while subprocess.run([*ask, f"https://127.0.0.1:{port}/minio/health/cluster"]).returncode:
        if time.monotonic() > deadline:
            raise BenchError("MinIO does not start")
        time.sleep(0.1)


@contextmanager
def serving(program: Path, folder: Path, bucket: str, delay_ms: int) -> Iterator[None]:
    """Meanwhile, the programs that this process starts find it, and have the other cores."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise BenchError("MinIO needs a core of its own")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    secret = secrets.token_hex(16)
    settings = {"MINIO_ROOT_USER": "bench", "MINIO_ROOT_PASSWORD": secret, "HOME": str(folder)}
    settings |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder)
        stack.callback(os.sched_setaffinity, 0, cores)
        certificate = make_certificate(folder / "certs")
        (folder / "data" / bucket).mkdir(parents=True)
        os.sched_setaffinity(0, cores[len(cores) // 2 :])
        place: Command = ["--address", f"127.0.0.1:{port}", "--certs-dir", certificate.parent]
        stack.enter_context(
            running([program, "server", "--quiet", folder / "data", *place], settings)
        )
        wait_for(port, certificate)
        if delay_ms:
            relay = running([sys.executable, RELAY, str(port), str(delay_ms)], {})
            port = int(next(stack.enter_context(relay).stdout or iter("0")))
        os.sched_setaffinity(0, cores[: len(cores) // 2])
        own = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        own |= {"AWS_ENDPOINT_URL": f"https://127.0.0.1:{port}", "AWS_CA_BUNDLE": str(certificate)}
        own |= {"AWS_ACCESS_KEY_ID": "bench", "AWS_SECRET_ACCESS_KEY": secret}
        stack.enter_context(patch.dict(os.environ, own, clear=True))
        yield
