"""relay.py PORT MILLISECONDS: stands before that port on loopback, and delays all that goes to it.

It prints its own port. Answers pass through the kernel alone, so they cost little.
"""

import fcntl
import os
import socket
import sys
import time
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

PIPE_BYTES = 1 << 20
Held = SimpleQueue[tuple[float, bytes]]


def hold_requests(client: socket.socket, held: Held, seconds: float) -> None:
    with suppress(OSError):
        while data := client.recv(PIPE_BYTES):
            held.put((time.monotonic() + seconds, data))
    held.put((0, b""))


def send_requests(server: socket.socket, held: Held) -> None:
    with suppress(OSError):
        while (request := held.get())[1]:
            time.sleep(max(request[0] - time.monotonic(), 0))
            server.sendall(request[1])
        server.shutdown(socket.SHUT_RDWR)


def pass_answers(server: socket.socket, client: socket.socket) -> None:
    out, into = os.pipe()
    fcntl.fcntl(into, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    with suppress(OSError):
        while left := os.splice(server.fileno(), into, PIPE_BYTES):
            while left:
                left -= os.splice(out, client.fileno(), left)
    with suppress(OSError):
        client.shutdown(socket.SHUT_RDWR)
    os.close(out)
    os.close(into)


def main() -> None:
    port, seconds = int(sys.argv[1]), float(sys.argv[2]) / 1000
    listener = socket.create_server(("127.0.0.1", 0), backlog=socket.SOMAXCONN)
    print(listener.getsockname()[1], flush=True)
    while True:
        client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
        for each in client, server:
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        held: Held = SimpleQueue()
        Thread(target=hold_requests, args=(client, held, seconds), daemon=True).start()
        Thread(target=send_requests, args=(server, held), daemon=True).start()
        Thread(target=pass_answers, args=(server, client), daemon=True).start()


if __name__ == "__main__":
    main()
