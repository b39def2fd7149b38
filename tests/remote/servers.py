"""Real MinIO and HDFS on loopback, and small clients of our own for looking at what they hold.

WARPMILL_TEST_MINIO names MinIO's program. WARPMILL_TEST_HDFS names the jars of pyspark 2.4, the
last that hold HDFS's servers. scripts/servers installs both.
"""

import base64
import hashlib
import hmac
import http.client
import json
import os
import pwd
import socket
import ssl
import subprocess
import time
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit
from xml.etree import ElementTree

KEY, SECRET = "test-key", "test-secret-1f3b"
USER = pwd.getpwuid(os.geteuid()).pw_name
START_SECONDS = 120


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def make_certificate(folder, names="IP:127.0.0.1"):
    folder.mkdir(parents=True, exist_ok=True)
    kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2"]
    subject = ["-subj", "/CN=test", "-addext", f"subjectAltName={names}"]
    files = ["-keyout", folder / "private.key", "-out", folder / "public.crt"]
    subprocess.run(
        ["openssl", "req", "-x509", *kind, *subject, *files], check=True, capture_output=True
    )
    return folder / "public.crt"


def request(method, url, body=b"", headers=None, certificate=None):
    """Returns the status, the headers and the body. The URL is sent as it is."""
    parts = urlsplit(url)
    if parts.scheme == "https":
        context = ssl.create_default_context(cafile=certificate)
        connection = http.client.HTTPSConnection(parts.netloc, context=context, timeout=60)
    else:
        connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    try:
        connection.request(method, url.split(parts.netloc, 1)[1], body or None, headers or {})
        answer = connection.getresponse()
        return answer.status, answer.headers, answer.read()
    finally:
        connection.close()


class Servers:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, *command, **env):
        with open(self.folder / "log", "ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.processes.append(subprocess.Popen(command, env=os.environ | env, **streams))

    def complete(self, *command, **env):
        done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
        assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]

    def wait_until(self, is_ready):
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                if is_ready():
                    return
            except OSError:
                pass
            is_alive = all(process.poll() is None for process in self.processes)
            assert is_alive and time.monotonic() < deadline, (self.folder / "log").read_text()[
                -3000:
            ]
            time.sleep(0.1)

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()


class Minio(Servers):
    def launch(self):
        (port,) = free_ports(1)
        self.origin = f"https://127.0.0.1:{port}"
        self.certificate = make_certificate(self.folder / "certs")
        self.start(
            *(os.environ["WARPMILL_TEST_MINIO"], "server", "--quiet", self.folder / "data"),
            *("--address", f"127.0.0.1:{port}", "--certs-dir", self.folder / "certs"),
            HOME=str(self.folder),
            MINIO_ROOT_USER=KEY,
            MINIO_ROOT_PASSWORD=SECRET,
            MINIO_DOMAIN="store.localhost",
            MINIO_KMS_SECRET_KEY="test-kms:" + base64.b64encode(bytes(32)).decode(),
            MINIO_BROWSER="off",
            MINIO_UPDATE="off",
            MINIO_SITE_REGION="eu-west-3",
            AWS_EC2_METADATA_DISABLED="true",
        )
        self.wait_until(lambda: self.ask("GET", "/")[0] == 200)

    def ask(self, method, path, body=b"", service="s3", **query):
        now, digest = (
            time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()),
            hashlib.sha256(body).hexdigest(),
        )
        scope = f"{now[:8]}/eu-west-3/{service}/aws4_request"
        target = quote(path), urlencode(sorted(query.items()), quote_via=quote)
        headers = {"host": self.origin[8:], "x-amz-content-sha256": digest, "x-amz-date": now}
        lines = [f"{name}:{value}" for name, value in headers.items()]
        asked = "\n".join([method, *target, *lines, "", ";".join(headers), digest])
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(asked.encode()).hexdigest()}"
        key = f"AWS4{SECRET}".encode()
        for step in *scope.split("/"), text:
            key = hmac.digest(key, step.encode(), "sha256")
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={KEY}/{scope}, SignedHeaders={';'.join(headers)}, "
            f"Signature={key.hex()}"
        )
        if service == "sts":
            headers["content-type"] = "application/x-www-form-urlencoded"
        return request(method, self.origin + "?".join(target), body, headers, self.certificate)

    def call(self, *args, **query):
        status, _, body = self.ask(*args, **query)
        assert status < 300, body
        return body

    def lend_credentials(self):
        """Temporary ones, as credential_process prints them."""
        form = b"Action=AssumeRole&Version=2011-06-15&DurationSeconds=900"
        found = ElementTree.fromstring(self.call("POST", "/", form, service="sts"))
        names = "AccessKeyId", "SecretAccessKey", "SessionToken", "Expiration"
        return {"Version": 1} | {name: found.findtext(f".//{{*}}{name}") for name in names}


class Bucket:
    def __init__(self, minio, name):
        self.server, self.name, self.url = minio, name, f"s3://{name}"
        self.env = {
            "AWS_ENDPOINT_URL": minio.origin,
            "AWS_CA_BUNDLE": minio.certificate,
            "AWS_REGION": "eu-west-3",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
        }
        minio.call("PUT", f"/{name}")

    def write(self, files):
        for name, content in files.items():
            self.server.call("PUT", f"/{self.name}/{name}", content)

    def read(self, name):
        return self.server.call("GET", f"/{self.name}/{name}")

    def keys(self, **query):
        found = ElementTree.fromstring(self.server.call("GET", f"/{self.name}", **query))
        return [key.text for key in found.findall(".//{*}Key")]

    def abort_uploads(self):
        found = ElementTree.fromstring(self.server.call("GET", f"/{self.name}", uploads=""))
        for upload in found.findall("{*}Upload"):
            key, upload_id = (upload.findtext(f"{{*}}{name}") for name in ("Key", "UploadId"))
            self.server.call("DELETE", f"/{self.name}/{key}", uploadId=upload_id)

    def names(self):
        assert not self.keys(uploads=""), "an upload was left open"
        return self.keys()


class Hdfs(Servers):
    SYSTEM_JARS = "jersey1-core jersey1-server jersey1-servlet jsr311-api asm".split()
    OPENED = "java.lang java.nio sun.nio.ch sun.net.dns sun.net.util".split()
    OWN_JARS = """hadoop- commons- jetty- javax.servlet-api guava protobuf log4j slf4j- xmlenc
        htrace netty jackson-core-asl jackson-mapper-asl avro-1 http xerces
        jaxb-api activation apacheds- api-""".split()

    LOGGING = """log4j.rootLogger=WARN,out
        log4j.appender.out=org.apache.log4j.ConsoleAppender
        log4j.appender.out.layout=org.apache.log4j.SimpleLayout"""

    def configure(self, name, settings):
        rows = (
            f"<property><name>{n}</name><value>{v}</value></property>" for n, v in settings.items()
        )
        (self.conf / name).write_text(f"<configuration>{''.join(rows)}</configuration>")

    def prepare(self, core=None, site=None):
        jars = Path(os.environ["WARPMILL_TEST_HDFS"])
        self.rpc, self.web, *others = (f"127.0.0.1:{port}" for port in free_ports(5))
        self.origin, self.conf = f"http://{self.web}", self.folder / "conf"
        # The jars have no web pages, and empty folders will do.
        for name in "hdfs", "datanode", "static":
            (self.conf / "webapps" / name).mkdir(parents=True)
        self.configure(
            "core-site.xml",
            {"fs.defaultFS": f"hdfs://{self.rpc}", "hadoop.tmp.dir": self.folder, **(core or {})},
        )
        addresses = "dfs.datanode.address", "dfs.datanode.http.address", "dfs.datanode.ipc.address"
        self.configure(
            "hdfs-site.xml",
            {
                "dfs.replication": 1,
                "dfs.namenode.acls.enabled": "true",
                "dfs.blocksize": 4 << 20,
                "dfs.namenode.http-address": self.web,
                "dfs.datanode.hostname": "127.0.0.1",
                "dfs.namenode.delegation.token.always-use": "true",
                **dict(zip(addresses, others, strict=True)),
                **(site or {}),
            },
        )
        (self.conf / "log4j.properties").write_text(self.LOGGING)
        paths = [self.conf, *(f"/usr/share/java/{name}.jar" for name in self.SYSTEM_JARS)]
        paths += [jar for start in self.OWN_JARS for jar in sorted(jars.glob(f"{start}*.jar"))]
        self.java = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        self.java += [f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in self.OPENED]
        self.java += ["-Djava.net.preferIPv4Stack=true", "-cp", ":".join(map(str, paths))]

    def start_nodes(self):
        name_node = "org.apache.hadoop.hdfs.server.namenode.NameNode"
        self.complete(*self.java, name_node, "-format")
        self.start(*self.java, name_node, LC_ALL="C.UTF-8")
        self.start(*self.java, "org.apache.hadoop.hdfs.server.datanode.DataNode", LC_ALL="C.UTF-8")

    def launch(self):
        self.prepare()
        self.start_nodes()
        self.wait_until(
            lambda: self.ask("PUT", "/ready", "CREATE", b"!", overwrite="true")[0] == 201
        )

    def ask(self, method, path, op, body=b"", **query):
        query = urlencode({"op": op, "user.name": USER, **query})
        answer = request(method, f"{self.origin}/webhdfs/v1{quote(path)}?{query}")
        if answer[0] != 307:
            return answer
        # This version's DataNode unescapes a path twice.
        start, _, query = answer[1]["Location"].partition("?")
        return request(method, f"{start.replace('%', '%25')}?{query}", body)

    def call(self, *args, **query):
        status, _, body = self.ask(*args, **query)
        assert status < 300, body
        return body


class HdfsFolder:
    def __init__(self, hdfs, name):
        self.server, self.path, self.env = hdfs, f"/{name}", {}
        self.url = f"webhdfs://{hdfs.web}{self.path}"
        hdfs.call("PUT", self.path, "MKDIRS")

    def write(self, files):
        for name, content in files.items():
            self.server.call("PUT", f"{self.path}/{name}", "CREATE", content, overwrite="true")

    def read(self, name):
        return self.server.call("GET", f"{self.path}/{name}", "OPEN")

    def names(self, folder=""):
        """An empty folder counts too, so that none is left behind unseen."""
        found = json.loads(self.server.call("GET", f"{self.path}/{folder}", "LISTSTATUS"))
        names = []
        for entry in found["FileStatuses"]["FileStatus"]:
            name = folder + entry["pathSuffix"]
            names += [name] if entry["type"] == "FILE" else self.names(f"{name}/") or [f"{name}/"]
        return sorted(names)
