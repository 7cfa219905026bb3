"""Bytes of an exact size, and peers that send them exactly."""

import contextlib
import http.client
import json
import socket
import socketserver
import threading
import time
from collections.abc import Callable
from typing import Any

from harness import web
from harness.faults import Fault
from limits.trial import WHOLE


def filled(size: int, make: Callable[[str], Any]) -> Any:
    """What `make` gives for the padding that brings it, as compact JSON, to `size` bytes."""
    return make("x" * (size - len(compact(make("")))))


def compact(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def head(first_line: str, size: int = 0, **headers: object) -> bytes:
    """The head of a request or a response, padded to `size` bytes."""
    lines = [first_line, *(f"{name.replace('_', '-')}: {value}" for name, value in headers.items()), "Padding: x"]
    return "\r\n".join(lines).encode().ljust(size - 4, b"x") + b"\r\n\r\n"


def verdict(response: web.Response) -> str:
    return WHOLE if response.status in (200, 201) else f"{response.status} {response.body[:300].decode()}"


def late(seconds: float) -> Fault:
    """The call takes effect at once, but its answer is late."""

    def fault(perform: Callable[[], web.Response]) -> web.Response:
        response = perform()
        time.sleep(seconds)
        return response

    return fault


class Client:
    def __init__(self, port: web.Port, first: bytes = b"") -> None:
        self.socket = socket.create_connection((web.LOOPBACK, port.number), timeout=30)
        self.socket.sendall(first)

    def finish(self, rest: bytes) -> str:
        """Sends the rest of a request, and gives the verdict on it."""
        with contextlib.suppress(ConnectionError):
            self.socket.sendall(rest)
        try:
            with http.client.HTTPResponse(self.socket) as reply:
                reply.begin()
                return verdict(web.Response(reply.status, reply.read()))
        except ConnectionError:
            return "closed"

    def rest(self) -> bytes:
        """All that arrives until the connection ends."""
        received = bytearray()
        with contextlib.suppress(ConnectionError):
            while piece := self.socket.recv(2**20):
                received += piece
        return bytes(received)

    def close(self) -> None:
        self.socket.close()


class Canned(socketserver.ThreadingTCPServer):
    """Answers every request with `reply`, after `delay` seconds."""

    daemon_threads = True

    def __init__(self, reply: bytes, delay: float = 0) -> None:
        super().__init__((web.LOOPBACK, 0), _Recital)
        self.reply, self.delay = reply, delay
        self.url = f"http://{web.LOOPBACK}:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    @classmethod
    def of(cls, value: Any, size: int = 0, delay: float = 0, status: str = "200 OK") -> "Canned":
        body = compact(value).ljust(size)
        return cls(head(f"HTTP/1.1 {status}", Content_Length=len(body), Connection="close") + body, delay)

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Recital(socketserver.StreamRequestHandler):
    server: Canned

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            self.rfile.readline()
            self.rfile.read(int(http.client.parse_headers(self.rfile).get("Content-Length", 0)))
            time.sleep(self.server.delay)
            self.wfile.write(self.server.reply)
