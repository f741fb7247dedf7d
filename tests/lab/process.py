"""Finding programs, running them apart from the user's own settings, and waiting for what they do."""

from __future__ import annotations

import os
import random
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Command = Sequence[str | Path]

ROOT = Path(__file__).resolve().parents[2]
_port_locks: list[socket.socket] = []


def binary(name: str) -> str:
    folders = [os.environ.get("KUBEBUILDER_ASSETS"), f"{ROOT}/.tools/bin", os.environ.get("PATH")]
    found = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    if not found:
        raise FileNotFoundError(f"{name} is not in $KUBEBUILDER_ASSETS, .tools/bin or PATH; `make test` installs it")
    return found


def environment(home: Path, extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Nothing is inherited that could lead to a real cluster: no kubeconfig, service account or proxy."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LC_ALL": "C.UTF-8", **(extra or {})}


def free_port() -> int:
    """A port below the ephemeral range, locked against other labs, so that it is still free after a restart."""
    for port in random.SystemRandom().sample(range(20000, 32000), 1000):
        lock = socket.socket(socket.AF_UNIX)
        try:
            lock.bind(f"\0berth-lab-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            lock.close()
            continue
        _port_locks.append(lock)
        return port
    raise OSError("no free port on loopback")


def wait_for(condition: Callable[[], T | None], seconds: float, what: str, every: float = 0.05) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(every)
    return result


def holds_for(condition: Callable[[], object], seconds: float, what: str) -> None:
    deadline = time.monotonic() + seconds
    while condition():
        if time.monotonic() > deadline:
            return
        time.sleep(0.1)
    raise AssertionError(f"no longer true: {what}")


class Process:
    """A background program. Both of its outputs go to `log_path`, unless `stdout` names another file."""

    def __init__(self, command: Command, log_path: Path, env: Mapping[str, str], stdout: Path | None = None) -> None:
        self.command = [str(word) for word in command]
        self.log_path = log_path
        self.end_was_expected = False
        with log_path.open("ab") as log, (stdout or log_path).open("ab") as out:
            self._popen = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=out, stderr=log, env=env)
        self.pid = self._popen.pid

    @property
    def status(self) -> int | None:
        """None while it runs."""
        return self._popen.poll()

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, text: str, seconds: float = 20) -> None:
        wait_for(lambda: text in self.log(), seconds, f"{text!r} in {self.log_path.name}")

    def freeze(self) -> None:
        self._popen.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._popen.send_signal(signal.SIGCONT)

    def wait(self, seconds: float = 60) -> int:
        self.end_was_expected = True
        return self._popen.wait(seconds)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.thaw()  # first, because a SIGCONT during LeakSanitizer's check at exit can hang it
        self._popen.send_signal(how)
        return self.wait(30)

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, *, peak: bool = False) -> float:
        """Resident memory."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:" if peak else "VmRSS:")[2].split()[0]) / 1024
