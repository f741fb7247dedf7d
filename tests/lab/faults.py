"""A proxy in front of the real API server that loses, cuts and refuses what passes through it."""

from __future__ import annotations

import enum
import http.client
import json
import ssl
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from lab.control_plane import Lab
from lab.servers import Exchange, Server


class Fault(enum.Enum):
    # The server never sees the request.
    GONE = 410
    TOO_MANY_REQUESTS = 429
    INTERNAL_ERROR = 500
    UNAVAILABLE = 503
    # It does, and acts on it.
    TIMEOUT = 504
    HANG_UP = "the connection closes instead of the reply"
    CUT = "the reply, or a watch event, ends halfway"
    SILENCE = "nothing more comes, until the proxy is healed"
    DROP = "one watch event is left out"


REASONS = {410: "Expired", 429: "TooManyRequests", 500: "InternalError", 503: "ServiceUnavailable", 504: "Timeout"}


@dataclass(frozen=True)
class Passage:
    """Something on its way through: a request, or one event of a watch."""

    kind: str  # list, get, watch, write or event
    path: str  # without the query
    connection: object


class FaultyProxy(Server):
    """`choose` is asked about each passage, one at a time, and may be replaced while the proxy runs."""

    def __init__(self, lab: Lab, choose: Callable[[Passage], Fault | None] = lambda _: None) -> None:
        super().__init__(lab.serving.server_context())
        self.choose = choose
        self.injected: Counter[Fault] = Counter()
        self.rewrites: dict[bytes, bytes] = {}  # in replies and watch events, and the other way round in requests
        self._lab = lab
        self._trust = ssl.create_default_context(cafile=lab.ca.cert)
        self._own = threading.local()
        self._choosing = threading.Lock()
        self._healed = threading.Event()

    def kubeconfig(self, user: str = "scheduler") -> Path:
        """Also makes "USER-proxied" one of the lab's users."""
        return self._lab.write_kubeconfig(f"{user}-proxied", {"token": self._lab.tokens[user]}, {"server": self.url})

    def heal(self) -> None:
        """No more faults, and silent connections are closed."""
        self.choose = lambda _: None
        self._healed.set()

    def __exit__(self, *_: object) -> None:
        self.heal()
        super().__exit__()

    def _fault(self, kind: str, exchange: Exchange) -> Fault | None:
        with self._choosing:
            if fault := self.choose(Passage(kind, urlsplit(exchange.path).path, exchange)):
                self.injected[fault] += 1
            return fault

    def serve(self, exchange: Exchange) -> None:
        kind = _kind_of(exchange)
        fault = self._fault(kind, exchange)
        if fault in (Fault.GONE, Fault.TOO_MANY_REQUESTS, Fault.INTERNAL_ERROR, Fault.UNAVAILABLE):
            _refuse(exchange, fault.value)
            return
        upstream = self._upstream()
        headers = {name: exchange.headers[name] for name in ("Authorization", "Accept", "Content-Type")}
        path, body = exchange.path.encode(), exchange.body
        for theirs, ours in self.rewrites.items():
            path, body = path.replace(ours, theirs), body.replace(ours, theirs)
        upstream.request(exchange.command, path.decode(), body, {k: v for k, v in headers.items() if v})
        try:
            reply = upstream.getresponse()
            self._relay(exchange, reply, kind, fault)
            if not reply.isclosed():  # part of it is unread
                upstream.close()
        except http.client.HTTPException:  # the server itself has gone
            exchange.close_connection = True

    def _upstream(self) -> http.client.HTTPSConnection:
        """One for each of the client's connections, since a handshake costs far more than a request."""
        if not hasattr(self._own, "upstream"):
            self._own.upstream = http.client.HTTPSConnection("127.0.0.1", self._lab.port, context=self._trust)
        upstream: http.client.HTTPSConnection = self._own.upstream
        return upstream

    def _relay(self, exchange: Exchange, reply: http.client.HTTPResponse, kind: str, fault: Fault | None) -> None:
        headers = {name: value for name in ("Content-Type", "Retry-After") if (value := reply.getheader(name))}
        if fault is Fault.TIMEOUT:
            _refuse(exchange, 504)
        elif fault in (Fault.HANG_UP, Fault.SILENCE):
            self._break(exchange, fault, b"")
        elif kind == "watch" and reply.status == 200:
            exchange.begin(200, headers | {"Transfer-Encoding": "chunked"})
            self._relay_events(exchange, reply)
        elif fault:
            body = reply.read()
            exchange.begin(reply.status, headers | {"Content-Length": str(len(body))})
            self._break(exchange, fault, body)
        else:
            exchange.reply(reply.status, self._rewritten(reply.read()), headers)

    def _rewritten(self, body: bytes) -> bytes:
        for old, new in self.rewrites.items():
            body = body.replace(old, new)
        return body

    def _relay_events(self, exchange: Exchange, reply: http.client.HTTPResponse) -> None:
        for event in map(self._rewritten, _events(reply)):
            chunk = b"%x\r\n%s\r\n" % (len(event), event)
            if not (fault := self._fault("event", exchange)):
                exchange.wfile.write(chunk)
            elif fault is not Fault.DROP:
                self._break(exchange, fault, chunk)
                return
        exchange.wfile.write(b"0\r\n\r\n")

    def _break(self, exchange: Exchange, fault: Fault, unsent: bytes) -> None:
        exchange.close_connection = True
        if fault is Fault.CUT:
            exchange.wfile.write(unsent[: len(unsent) // 2])
        elif fault is Fault.SILENCE:
            self._healed.wait()


def _kind_of(exchange: Exchange) -> str:
    url = urlsplit(exchange.path)
    if exchange.command != "GET":
        return "write"
    if parse_qs(url.query).get("watch") in (["1"], ["true"]):
        return "watch"
    return "get" if "/namespaces/" in url.path else "list"


def _refuse(exchange: Exchange, code: int) -> None:
    status = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "reason": REASONS[code]}
    body = json.dumps(status | {"message": "an injected fault"}).encode()
    exchange.reply(code, body, {"Retry-After": "1"} if code == 429 else {})


def _events(reply: http.client.HTTPResponse) -> Iterator[bytes]:
    if "protobuf" not in reply.getheader("Content-Type", ""):
        yield from reply
        return
    while length := reply.read(4):
        yield length + reply.read(int.from_bytes(length, "big"))
