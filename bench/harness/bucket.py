"""Inputs in an S3 bucket, and the peer that only fetches them: parallel curl."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from harness import minio, process
from harness.digest import parts
from harness.machine import CORES
from harness.process import BenchError, Command, Run

VARIABLES = ("AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@dataclass(frozen=True)
class Bucket:
    name: str | None
    settings: Path  # curl's, in a file so that no command line shows the secret.
    minio: Path | None  # If given, it serves the bucket.
    uploaded: dict[Path, tuple[str, list[str]]] = field(default_factory=dict)

    @contextmanager
    def reached(self, delay_ms: int = 0) -> Iterator[None]:
        """What has been uploaded meanwhile is removed."""
        folder = self.settings.with_name("minio")
        with (
            minio.serving(self.minio, folder, str(self.name), delay_ms)
            if self.minio
            else nullcontext()
        ):
            try:
                self.prepare()
                yield
            finally:
                self.clear()

    def probe(self) -> None:
        with self.reached():
            pass

    def prepare(self) -> None:
        if not self.name or not all(map(os.environ.get, VARIABLES)):
            raise BenchError(f"give --minio; or give --bucket, and set {', '.join(VARIABLES)}")
        lines = {
            "user": f"{os.environ['AWS_ACCESS_KEY_ID']}:{os.environ['AWS_SECRET_ACCESS_KEY']}",
            "aws-sigv4": f"aws:amz:{os.environ.get('AWS_REGION', 'us-east-1')}:s3",
            "header": "x-amz-content-sha256: UNSIGNED-PAYLOAD",
            "cacert": os.environ.get("AWS_CA_BUNDLE"),
        }
        self.settings.write_text(
            "".join(f"{name} = {quoted(value)}\n" for name, value in lines.items() if value)
        )
        process.run([*self.curl, "--head", self.address("")])

    @property
    def curl(self) -> Command:
        return ["curl", "--disable", "--silent", "--show-error", "--fail", "-K", self.settings]

    def address(self, key: str) -> str:
        return f"{os.environ['AWS_ENDPOINT_URL'].rstrip('/')}/{self.name}/{key}"

    def upload(self, folder: Path) -> tuple[str, Sequence[str]]:
        """Returns the folder's s3:// URL and its objects' addresses. A folder goes up once."""
        if folder not in self.uploaded:
            prefix = f"warpmill-bench-{secrets.token_hex(8)}"
            addresses: list[str] = []
            self.uploaded[folder] = f"s3://{self.name}/{prefix}", addresses
            for part in parts(folder):
                addresses.append(self.address(f"{prefix}/{part.name}"))
                process.run([*self.curl, "--upload-file", part, addresses[-1]])
        return self.uploaded[folder]

    def fetch(self, folder: Path) -> Run:
        # One curl decrypts on one core, whatever --parallel says.
        addresses = self.settings.with_name("addresses")
        addresses.write_text("\0".join(self.upload(folder)[1]))
        each: Command = ["xargs", "-0", "-a", addresses, "-n1", f"-P{2 * CORES}"]
        return process.run([*each, *self.curl, "--output", os.devnull])

    def clear(self) -> None:
        while self.uploaded:
            for address in self.uploaded.popitem()[1][1]:
                process.run([*self.curl, "--request", "DELETE", address])
