"""A throwaway certificate authority."""

from __future__ import annotations

import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class KeyPair:
    cert: Path
    key: Path

    def server_context(self, client_ca: Path | None = None) -> ssl.SSLContext:
        """With `client_ca`, clients must show a certificate from it."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.cert, self.key)
        if client_ca:
            context.load_verify_locations(client_ca)
            context.verify_mode = ssl.CERT_REQUIRED
        return context


class Authority:
    def __init__(self, folder: Path, name: str = "ca") -> None:
        self._folder = folder
        self._own = self._make(name, f"/CN={name}", "-addext", "keyUsage=keyCertSign")
        self.cert = self._own.cert

    def issue(self, name: str, subject: str = "", hosts: str = "IP:127.0.0.1") -> KeyPair:
        """NAME.crt and NAME.key, good for a server or a client. A subject looks like /O=group/CN=user."""
        signer = ("-CA", str(self._own.cert), "-CAkey", str(self._own.key))
        extensions = ("-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName={hosts}")
        return self._make(name, subject or f"/CN={name}", *signer, *extensions)

    def _make(self, name: str, subject: str, *options: str) -> KeyPair:
        pair = KeyPair(self._folder / f"{name}.crt", self._folder / f"{name}.key")
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30".split()  # noqa: SIM905
        command += ["-subj", subject, "-keyout", str(pair.key), "-out", str(pair.cert), *options]
        subprocess.run(command, check=True, capture_output=True)
        return pair
