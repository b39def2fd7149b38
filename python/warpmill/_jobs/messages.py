"""Messages of the engine: a size, a letter for the kind, and bytes. See compile/python.c."""

import socket
import struct

HEAD = struct.Struct("<Qc7x")


def send(peer: socket.socket, kind: str, content: str | bytes) -> None:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    peer.sendall(HEAD.pack(len(data), kind.encode()))
    if data:
        peer.sendall(data)


def receive_bytes(peer: socket.socket, size: int) -> bytes:
    parts = []
    while size:
        parts.append(peer.recv(size, socket.MSG_WAITALL))
        if not parts[-1]:
            raise EOFError
        size -= len(parts[-1])
    return b"".join(parts)


def receive(peer: socket.socket) -> bytes:
    return receive_bytes(peer, HEAD.unpack(receive_bytes(peer, HEAD.size))[0])
