"""berth autoscale as deploy/autoscaler runs it, and pods for it to act on."""

from __future__ import annotations

import re
import urllib.request
from collections.abc import Mapping
from typing import Any

import yaml

from lab import ROOT
from lab.api import Object
from lab.control_plane import Lab
from lab.maintenance import HASTY
from lab.objects import make, pod
from lab.process import Process, free_port
from lab.programs import Berth

ACCOUNT = "system:serviceaccount:kube-system:berth-autoscaler"
STATUS = make("ConfigMap", "cluster-autoscaler-status", {"namespace": "kube-system"})


class Autoscaler:
    """Starts berth with the manifest's arguments and service account."""

    def __init__(self, lab: Lab, berth: Berth) -> None:
        lab.kubectl("apply", "--validate=strict", "-k", ROOT / "deploy/autoscaler")
        deployment = lab.get(make("Deployment", "berth-autoscaler", {"namespace": "kube-system"}))
        lab.remove(deployment)  # or plans would count its pods
        spec = deployment["spec"]["template"]["spec"]
        (self.container,) = spec["containers"]
        lab.tokens["autoscaler"] = lab.account_token(spec["serviceAccountName"], "kube-system")
        self.kubeconfig = lab.write_kubeconfig("autoscaler", {"token": lab.tokens["autoscaler"]})
        self.lab, self.berth = lab, berth
        self.may_lack: str | None = None  # the start of the paths to which a test has taken the right

    def start(self, *flags: str, env: Mapping[str, str] | None = None) -> Process:
        self.port = free_port()
        where = (f"--kubeconfig={self.kubeconfig}", f"--address=127.0.0.1:{self.port}")
        return self.berth.start(*self.container["args"], *where, *HASTY, *flags, env=env)

    def get(self, path: str) -> str:
        with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=10) as reply:
            return str(reply.read().decode())

    def metric(self, series: str, prefix: str = "cluster_autoscaler_") -> float:
        found = re.search(rf"^{prefix}{re.escape(series)} (\S+)$", self.get("/metrics"), re.M)
        assert found, f"there is no series {series}"
        return float(found[1])

    def status(self) -> Object:
        found = self.lab.find(STATUS)
        return dict(yaml.safe_load(found["data"]["status"])) if found else {}

    def requests(self, resource: str | None = None, *, writes: bool = False) -> list[Object]:
        return [entry for entry in self.lab.audit(resource, writes=writes) if entry["user"].get("username") == ACCOUNT]

    def resizes(self) -> list[tuple[str, int]]:
        """Each size that was written, in order."""
        scales = [entry for entry in self.requests(writes=True) if entry["objectRef"].get("subresource") == "scale"]
        assert all(entry["requestObject"]["metadata"]["resourceVersion"] for entry in scales)
        return [
            (entry["objectRef"]["name"], entry["requestObject"]["spec"]["replicas"])
            for entry in scales
            if entry["responseStatus"]["code"] == 200
        ]

    def forbidden(self) -> list[str]:
        """The requests for which it lacked the right."""
        denied = [entry for entry in self.requests() if entry["responseStatus"]["code"] == 403]
        denied = [entry for entry in denied if not (self.may_lack and entry["requestURI"].startswith(self.may_lack))]
        return [entry["requestURI"] for entry in denied if "forbid" in str(entry["annotations"].values())]


def replica(name: str, on: str, millicpu: int = 100, **more: Any) -> Object:
    """A running pod of a ReplicaSet that is not there, so that nothing replaces it."""
    made = pod(name, millicpu, nodeName=on, **more)
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "uid": name, "controller": True}
    made["metadata"]["ownerReferences"] = [owner]
    return made | {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}


def refused(name: str, millicpu: int = 3000, **more: Any) -> Object:
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    return pod(name, millicpu, **more) | {"status": {"conditions": [condition]}}
