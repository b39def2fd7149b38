"""A server on loopback whose answers a test chooses. It also stands before the real ones."""

import socket
import ssl
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .servers import request

CONNECTION_HEADERS = {"connection", "content-length", "transfer-encoding"}


@dataclass
class Asked:
    method: str
    target: str
    headers: dict
    body: bytes


@dataclass
class Answer:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None  # The connection ends after so many bytes of the body.
    stalls: bool = False  # It then stays open instead.
    blanks: int = 0  # So many come first, with 1.5 s before each.


RESET = Answer(0)


def s3_error(status, code, message="It happens."):
    xml = f"  <?xml version='1.0'?><Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return Answer(status, xml.encode())


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        size = int(self.headers.get("Content-Length", 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        asked = Asked(self.command, self.path, headers, self.rfile.read(size))
        if len(asked.body) < size:
            return
        self.server.asked.append(asked)
        answer = self.server.answer(asked)
        self.close_connection = answer is RESET or answer.cut_at is not None
        if answer is RESET:
            return
        self.send_response_only(answer.status)
        for name, value in {
            "Content-Length": answer.blanks + len(answer.body),
            **answer.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        for _ in range(answer.blanks):
            time.sleep(1.5)
            self.wfile.write(b" ")
        self.wfile.write(answer.body[: answer.cut_at])
        if answer.stalls:
            self.server.closing.wait()

    do_GET = do_PUT = do_POST = do_DELETE = do_CONNECT = serve


class Web(ThreadingHTTPServer):
    """`answer` takes what was asked, and gives an Answer."""

    request_queue_size = socket.SOMAXCONN

    def __init__(self, answer, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.asked, self.closing = answer, [], threading.Event()
        self.address = f"127.0.0.1:{self.server_port}"
        self.origin = f"{'https' if certificate else 'http'}://{self.address}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_name("private.key"))
            self.socket = context.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


def forward(origin, asked, certificate=None):
    status, headers, body = request(
        asked.method, origin + asked.target, asked.body, asked.headers, certificate
    )
    kept = {
        name: value for name, value in headers.items() if name.lower() not in CONNECTION_HEADERS
    }
    return Answer(status, body, kept)
