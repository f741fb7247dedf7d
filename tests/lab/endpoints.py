"""A client for a scheduler's HTTPS endpoints."""

from __future__ import annotations

import contextlib
import http.client
import re
import ssl

from lab.control_plane import Lab
from lab.pki import KeyPair
from lab.process import free_port, wait_for


class Endpoints:
    def __init__(self, lab: Lab) -> None:
        self.port = free_port()
        self._lab = lab

    def flags(self, user: str = "scheduler") -> list[str]:
        """What makes a scheduler listen here, and ask the API server about its callers as `user`."""
        pair, kubeconfig = self._lab.serving, self._lab.kubeconfig(user)
        return [
            *("--bind-address=127.0.0.1", f"--secure-port={self.port}"),
            *(f"--tls-cert-file={pair.cert}", f"--tls-private-key-file={pair.key}"),
            *(f"--authentication-kubeconfig={kubeconfig}", f"--authorization-kubeconfig={kubeconfig}"),
        ]

    def get(self, path: str, *, token: str | None = None, certificate: KeyPair | None = None) -> tuple[int, str]:
        tls = ssl.create_default_context(cafile=self._lab.ca.cert)
        if certificate:
            tls.load_cert_chain(certificate.cert, certificate.key)
        with contextlib.closing(http.client.HTTPSConnection("127.0.0.1", self.port, context=tls, timeout=30)) as link:
            link.request("GET", path, headers={"Authorization": f"Bearer {token}"} if token else {})
            reply = link.getresponse()
            return reply.status, reply.read().decode()

    def wait_until_ready(self) -> None:
        def is_ready() -> bool:
            with contextlib.suppress(OSError):
                return self.get("/readyz")[0] == 200
            return False

        wait_for(is_ready, 30, "/readyz")

    def metrics(self, path: str = "/metrics") -> dict[str, float]:
        """Each sample by its name and labels, which are sorted: name{a="1",b="2"}."""
        status, text = self.get(path, token=self._lab.tokens["admin"])
        assert status == 200, text
        samples = {}
        for name, labels, value in re.findall(r"^(\w+)(\{.*\})? (\S+)$", text, re.MULTILINE):
            pairs = ",".join(sorted(re.findall(r'\w+="(?:[^"\\]|\\.)*"', labels)))
            samples[f"{name}{{{pairs}}}" if pairs else name] = float(value)
        return samples
