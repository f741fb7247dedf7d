"""The API server's limit: a client that only binds pod-0, pod-1, ... to nodes in turn, and then writes their events.

It lists, watches and decides nothing, and writes HTTP by hand, so that it leaves the processors to the server.
"""

from __future__ import annotations

import argparse
import json
import selectors
import signal
import socket
import ssl
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

BINDING = '{"apiVersion":"v1","kind":"Binding","metadata":{"name":"%s"},"target":{"kind":"Node","name":"%s"}}'
EVENT = (
    '{"apiVersion":"events.k8s.io/v1","kind":"Event","metadata":{"name":"%(pod)s.0"},"eventTime":"%(now)s",'
    '"type":"Normal","reason":"Scheduled","action":"Binding",'
    '"note":"Successfully assigned default/%(pod)s to %(node)s",'
    '"reportingController":"default-scheduler","reportingInstance":"bare-client",'
    '"regarding":{"apiVersion":"v1","kind":"Pod","namespace":"default","name":"%(pod)s"}}'
)


def posts(pods: int, nodes: int) -> Iterator[tuple[str, str]]:
    """Each is a path and a body."""
    places = [(f"pod-{i}", f"node-{i % nodes}") for i in range(pods)]
    now = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime())
    for pod, node in places:
        yield f"/api/v1/namespaces/default/pods/{pod}/binding", BINDING % (pod, node)
    for pod, node in places:
        yield "/apis/events.k8s.io/v1/namespaces/default/events", EVENT % {"pod": pod, "node": node, "now": now}


def read_reply(connection: ssl.SSLSocket) -> None:
    """The server sends a reply this small in one piece, with its length."""
    reply = connection.recv(1 << 16)
    head, _, body = reply.partition(b"\r\n\r\n")
    if not head.startswith(b"HTTP/1.1 201") or b"Content-Length: " not in head:
        raise SystemExit(f"the server answered {reply!r}")
    missing = int(head.partition(b"Content-Length: ")[2].split()[0]) - len(body)
    while missing > 0:
        if not (more := connection.recv(missing)):
            raise SystemExit("the server closed a connection")
        missing -= len(more)


def send_all(kubeconfig: Path, work: Iterator[tuple[str, str]], in_flight: int) -> None:
    access = json.loads(kubeconfig.read_text())
    cluster, user = access["clusters"][0]["cluster"], access["users"][0]["user"]
    server, tls = urlsplit(cluster["server"]), ssl.create_default_context(cafile=cluster["certificate-authority"])
    headers = (
        f"Host: {server.netloc}\r\nAuthorization: Bearer {user['token']}\r\n"
        "Content-Type: application/json\r\nAccept: application/vnd.kubernetes.protobuf\r\n"
    )
    waiting = selectors.DefaultSelector()

    def send_next(connection: ssl.SSLSocket) -> None:
        if post := next(work, None):
            path, body = post
            connection.sendall(f"POST {path} HTTP/1.1\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        else:
            waiting.unregister(connection)

    for _ in range(in_flight):
        plain = socket.create_connection((server.hostname, server.port or 443))
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection = tls.wrap_socket(plain, server_hostname=server.hostname)
        waiting.register(connection, selectors.EVENT_READ, connection)
        send_next(connection)
    while waiting.get_map():
        for key, _ in waiting.select():
            read_reply(key.data)
            send_next(key.data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, required=True)
    parser.add_argument("--nodes", type=int, required=True)
    parser.add_argument("--in-flight", type=int, default=32)
    parser.add_argument("--config", type=Path, required=True, help="a scheduler's, in JSON, which names a kubeconfig")
    parser.add_argument("--secure-port", help="ignored, so that it starts as a scheduler does")
    args = parser.parse_args()
    kubeconfig = Path(json.loads(args.config.read_text())["clientConnection"]["kubeconfig"])
    send_all(kubeconfig, posts(args.pods, args.nodes), args.in_flight)
    signal.pause()  # its CPU time and memory are read from outside


if __name__ == "__main__":
    main()
