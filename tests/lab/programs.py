"""The programs under test: berth, and a scheduler that is either berth or kube-scheduler."""

from __future__ import annotations

import json
import re
import secrets
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab.api import Object
from lab.control_plane import Lab
from lab.objects import scheduler_configuration
from lab.process import Command, Process, binary, environment, wait_for

SANITIZER_OPTIONS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1"}
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|\.c+:\d+:\d+: runtime error:")
SHORT_LEASE = ("--leader-elect-lease-duration=8s", "--leader-elect-renew-deadline=6s", "--leader-elect-retry-period=1s")


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self) -> Any:
        return json.loads(self.stdout)


class Berth:
    """Runs one build of berth in an empty home folder. A crash or a sanitizer report is a failure."""

    def __init__(self, path: Path, home: Path) -> None:
        assert path.exists(), f"{path} is not built; `make test` builds it"
        self.path = path
        self.home = home
        self.processes: list[Process] = []

    def _environment(self, extra: Mapping[str, str] | None) -> dict[str, str]:
        return environment(self.home, {**SANITIZER_OPTIONS, **(extra or {})})

    def run(
        self,
        *args: str | Path,
        status: int | None = 0,
        stdin: str | bytes = b"",
        env: Mapping[str, str] | None = None,
        seconds: float = 90,
    ) -> Result:
        """Runs it to its end, which must be `status`. None accepts any status in the contract: 0, 1 or 2."""
        given = stdin.encode() if isinstance(stdin, str) else stdin
        ran = subprocess.run(
            [self.path, *args], input=given, capture_output=True, env=self._environment(env), timeout=seconds
        )
        result = Result(ran.returncode, ran.stdout.decode(), ran.stderr.decode(errors="replace"))
        story = (
            f"berth {' '.join(map(str, args))}: status {result.status}\n{result.stdout[-2000:]}{result.stderr[-6000:]}"
        )
        assert not SANITIZER_REPORT.search(result.stderr), story
        assert result.status in ((0, 1, 2) if status is None else (status,)), story
        return result

    def start(
        self, *args: str | Path, env: Mapping[str, str] | None = None, stdout: Path | None = None, under: Command = ()
    ) -> Process:
        """It must run until the test ends, unless the test calls its wait(), stop() or kill(). `under` must exec it."""
        log = self.home / f"berth-{len(self.processes)}.log"
        self.processes.append(Process([*under, self.path, *args], log, self._environment(env), stdout))
        return self.processes[-1]

    def finish(self) -> None:
        """Stops what still runs, and judges how everything ended."""
        faults = []
        for process in self.processes:
            if process.status is not None and not process.end_was_expected:
                faults.append(f"exited by itself, with status {process.status}:\n{process.log()[-6000:]}")
            elif process.status is None and not _stops_cleanly(process):
                faults.append(f"did not stop cleanly on SIGTERM; status {process.status}:\n{process.log()[-6000:]}")
            elif report := SANITIZER_REPORT.search(process.log()):
                faults.append(process.log()[report.start() :][:6000])
        assert not faults, "berth " + "\nberth ".join(faults)


def _stops_cleanly(process: Process) -> bool:
    try:
        return process.stop() == 0
    except subprocess.TimeoutExpired:
        process.kill()
        return False


class Scheduler:
    """Starts replicas of a scheduler, with system:kube-scheduler's rights and no more."""

    def __init__(self, lab: Lab, name: str, launch: Callable[[list[str]], Process]) -> None:
        self.name = name
        self._lab = lab
        self._launch = launch

    @classmethod
    def of_berth(cls, lab: Lab, berth: Berth) -> Scheduler:
        return cls(lab, "berth", lambda flags: berth.start("schedule", *flags))

    @classmethod
    def of_kubernetes(cls, lab: Lab) -> Scheduler:
        return cls(lab, "kube-scheduler", lambda flags: lab.spawn("kube-scheduler", [binary("kube-scheduler"), *flags]))

    def start(self, *flags: str, user: str = "scheduler", config: Object | None = None) -> Process:
        """`config` holds fields of a KubeSchedulerConfiguration. Nothing listens unless `flags` ask."""
        kubeconfig = self._lab.kubeconfig(user)
        source = f"--kubeconfig={kubeconfig}"
        if config is not None:
            connection = {"kubeconfig": str(kubeconfig), **config.get("clientConnection", {})}
            content = scheduler_configuration(**config | {"clientConnection": connection})
            source = f"--config={self._lab.write(f'scheduler-{secrets.token_hex(4)}.json', content)}"
        return self._launch([source, "--secure-port=0", "--bind-address=127.0.0.1", *flags])

    def start_leader(self, *flags: str, user: str = "scheduler", config: Object | None = None) -> Process:
        """Returns once the lease has a new holder."""
        holders_before = (None, "", self._lab.lease().get("holderIdentity"))
        process = self.start(*flags, user=user, config=config)
        wait_for(lambda: self._lab.lease().get("holderIdentity") not in holders_before, 40, f"{self.name} to lead")
        return process
