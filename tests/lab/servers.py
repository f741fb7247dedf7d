"""Small HTTP servers on loopback: their common base, a scheduler extender and a CONNECT proxy."""

from __future__ import annotations

import contextlib
import json
import select
import socket
import ssl
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, TypeVar

from lab.api import Object

S = TypeVar("S", bound="Server")


class Exchange(BaseHTTPRequestHandler):
    """One connection, and its current request."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def _dispatch(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.serve(self)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = _dispatch

    def reply(self, status: int, body: bytes, headers: dict[str, str] | None = None) -> None:
        self.begin(status, {"Content-Type": "application/json", "Content-Length": str(len(body)), **(headers or {})})
        self.wfile.write(body)

    def begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    """Serves, a thread to a connection, for as long as its `with` block lasts."""

    request_queue_size = 256

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self._tls = tls

    def serve(self, exchange: Exchange) -> None:
        raise NotImplementedError

    def finish_request(self, request: Any, client_address: Any) -> None:
        with contextlib.suppress(OSError), self._tls.wrap_socket(request, True) if self._tls else request as connection:
            super().finish_request(connection, client_address)

    def __enter__(self: S) -> S:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class Extender(Server):
    """A scheduler extender. Each verb is a function from the request to the reply, or to an HTTP error status."""

    def __init__(self, tls: ssl.SSLContext | None = None, **verbs: Callable[[Object], object]) -> None:
        super().__init__(tls)
        self.requests: dict[str, list[Object]] = {verb: [] for verb in verbs}
        self._verbs = verbs

    def configuration(self, **fields: object) -> Object:
        """Its entry in a KubeSchedulerConfiguration's `extenders`."""
        return {"urlPrefix": f"{self.url}/extender", **{f"{verb}Verb": verb for verb in self._verbs}, **fields}

    def serve(self, exchange: Exchange) -> None:
        verb, request = exchange.path.removeprefix("/extender/"), json.loads(exchange.body)
        self.requests[verb].append(request)
        answer = self._verbs[verb](request)
        exchange.reply(answer if isinstance(answer, int) else 200, json.dumps(answer).encode())


class Tunnel(Server):
    """An HTTP proxy that leads to one port on loopback, whatever it is asked for."""

    def __init__(self, port: int) -> None:
        super().__init__()
        self.asked_for: set[str] = set()
        self._port = port

    def serve(self, exchange: Exchange) -> None:
        self.asked_for.add(exchange.path)
        exchange.close_connection = True
        with socket.create_connection(("127.0.0.1", self._port)) as upstream:
            exchange.begin(200, {})
            other = {upstream: exchange.connection, exchange.connection: upstream}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)
