"""For tests of drains and rolls: a cluster with running workloads, and a watcher of what becomes of them."""

from __future__ import annotations

import json
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from lab.api import API_ERRORS, Object, collection
from lab.control_plane import Lab
from lab.kubelet import Kubelet
from lab.objects import condition, is_terminating, make, name_of, node_of, pod, workload
from lab.process import Process, wait_for
from lab.programs import Berth, Result, Scheduler

CONTROLLERS = ("deployment", "replicaset", "statefulset", "daemonset", "disruption")
CONDEMNED = "ToBeDeletedByClusterAutoscaler"
HASTY = (
    *("--scan-interval=300ms", "--scale-up-batch-window=300ms", "--node-delete-delay-after-taint=200ms"),
    *("--scale-down-unneeded-time=500ms", "--scale-down-delay-after-add=2s", "--scale-down-delay-after-failure=1m"),
)


def deployment(name: str, replicas: int = 1, millicpu: int = 100, **spec: object) -> Object:
    template = pod(name, millicpu)
    template["spec"] |= spec
    return workload("Deployment", template, replicas=replicas)


def is_ready(obj: Object) -> bool:
    return condition(obj, "Ready").get("status") == "True" and not is_terminating(obj)


def app_of(obj: Object) -> str:
    return str(obj["metadata"].get("labels", {}).get("app"))


DRAINED = {"cordoned": True, "berth/drain": {"version": 1, "state": "Drained", "awaits": []}}


def marks_of(node: Object) -> dict[str, object]:
    """All that a drain or a roll can leave on a node. Empty if it has none of it."""
    marks: dict[str, object] = {"cordoned": True} if node["spec"].get("unschedulable") else {}
    marks |= {
        taint["key"]: taint["effect"] for taint in node["spec"].get("taints", []) if taint["key"].startswith("berth/")
    }
    annotations = node["metadata"].get("annotations", {})
    return marks | {key: json.loads(text) for key, text in annotations.items() if key.startswith("berth/")}


def taints(lab: Lab, name: str) -> list[str]:
    return [taint["key"] for taint in lab.get(make("Node", name))["spec"].get("taints", [])]


def protect(lab: Lab, name: str, protected: bool = True) -> None:
    """From the autoscaler."""
    disabled = {"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true" if protected else None}
    lab.patch(make("Node", name), {"metadata": {"annotations": disabled}})


def horizontal_autoscaler(name: str, least: int, most: int) -> Object:
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
    spec = {"scaleTargetRef": target, "minReplicas": least, "maxReplicas": most}
    return {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": name}, "spec": spec}


class Site:
    """The lab with controllers and a scheduler, and berth pointed at it as `admin`."""

    def __init__(self, lab: Lab, kubelet: Kubelet, berth: Berth, scheduler: Scheduler) -> None:
        self.lab, self.kubelet, self.berth = lab, kubelet, berth
        self.controllers = lab.start_controllers(*CONTROLLERS)
        scheduler.start("--leader-elect=false")

    def populate(self, *objects: Object) -> None:
        """Returns once the workloads' pods are Ready and the budgets know it."""
        self.lab.add(*(obj for obj in objects if obj["kind"] in ("Node", "PriorityClass")))
        self.lab.add(*(obj for obj in objects if obj["kind"] not in ("Node", "PriorityClass")))
        wait_for(self.is_settled, 60, "the workloads to be Ready", every=0.1)

    def is_settled(self) -> bool:
        pods = self.lab.items("Pod")
        ready = Counter(app_of(each) for each in pods if is_ready(each))
        workloads = self.lab.items("Deployment") + self.lab.items("StatefulSet")
        return (
            all(map(is_ready, pods))
            and all(ready[name_of(each)] == each["spec"]["replicas"] for each in workloads)
            and all(
                each["status"].get("observedGeneration")
                and each["status"]["currentHealthy"] == ready[each["spec"]["selector"]["matchLabels"]["app"]]
                for each in self.lab.items("PodDisruptionBudget")
            )
        )

    def run(self, *args: str | Path, status: int | None = 0) -> Result:
        return self.berth.run(*args, f"--kubeconfig={self.lab.kubeconfig()}", status=status)

    def start(self, *args: str | Path) -> Process:
        return self.berth.start(*args, f"--kubeconfig={self.lab.kubeconfig()}")

    def autoscale(self, *flags: str) -> Process:
        return self.start("autoscale", "--address=127.0.0.1:0", "--leader-elect=false", *HASTY, *flags)

    def start_unready(self, app: str) -> None:
        self.kubelet.unready_apps.add(app)

    def make_ready(self, app: str, *, later_ones_too: bool = True) -> None:
        if later_ones_too:
            self.kubelet.unready_apps.discard(app)
        for each in self.pods(app):
            if node_of(each) and not is_ready(each) and not is_terminating(each):
                self.kubelet.set_pod_ready(each, True)

    def marks(self, name: str) -> dict[str, object]:
        return marks_of(self.lab.get(make("Node", name)))

    def pods(self, app: str) -> list[Object]:
        return self.lab.items("Pod", f"labelSelector=app={app}")

    def apps_on(self, name: str) -> list[str]:
        return sorted(app_of(each) for each in self.lab.items("Pod") if node_of(each) == name)

    def evictions(self) -> list[Object]:
        """Those that the server accepted, as its audit log has them."""
        return [entry for entry in self.lab.audit("pods/eviction") if entry["responseStatus"]["code"] < 300]


class Watcher:
    """Follows one kind, and measures all of its objects after every single change."""

    def __init__(self, lab: Lab, kind: str, measure: Callable[[list[Object]], object]) -> None:
        listed = lab.call("GET", collection(kind))
        self._lab, self._kind, self._measure = lab, kind, measure
        self._version = listed["metadata"]["resourceVersion"]
        self._objects = {each["metadata"]["uid"]: each for each in listed["items"]}
        self._history = [measure(list(self._objects.values()))]
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._stopping = self._failed = False
        self._thread.start()

    def _follow(self) -> None:
        last = False
        try:
            while not last:
                last = self._stopping
                query = f"watch=1&timeoutSeconds=1&resourceVersion={self._version}"
                for event in self._lab.watch(f"{collection(self._kind)}?{query}"):
                    self._apply(event)
        except (KeyError, *API_ERRORS):
            self._failed = True

    def _apply(self, event: Object) -> None:
        meta = event["object"]["metadata"]
        self._version = meta["resourceVersion"]
        self._objects[meta["uid"]] = event["object"]
        if event["type"] == "DELETED":
            del self._objects[meta["uid"]]
        self._history.append(self._measure(list(self._objects.values())))

    def finish(self) -> list[object]:
        """Every measurement, up to now."""
        self._stopping = True
        self._thread.join()
        assert not self._failed, "the watch broke, so changes may have been missed"
        return self._history


def ready_by_app(pods: list[Object]) -> Counter[str]:
    return Counter(app_of(each) for each in pods if is_ready(each))
