"""A stand-in for every node's kubelet: bound pods become Running and Ready, and terminating pods go away."""

from __future__ import annotations

import contextlib
import threading
import time
import uuid

from lab.api import API_ERRORS, ApiError, Client, Object, address
from lab.objects import is_terminating, node_of, now, ready_condition
from lab.process import wait_for

# Each watch starts with every bound pod, so keeping it short also retries the writes that failed.
BOUND_PODS = "/api/v1/pods?watch=1&resourceVersion=0&timeoutSeconds=3&fieldSelector=spec.nodeName!="


class Kubelet:
    """`with Kubelet(lab) as kubelet:` runs it until the block ends. It outlasts restarts of the API server."""

    def __init__(self, client: Client) -> None:
        self.unready_apps: set[str] = set()  # pods with these `app` labels start, but are not Ready
        self._client = client
        self._held: set[str] = set()
        self._running = False
        self._writing = threading.Lock()

    def __enter__(self) -> Kubelet:
        self._running = True
        threading.Thread(target=self._run, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._writing:
            self._running = False

    def hold(self, pod: Object) -> None:
        """Once deleted, this pod stays terminating. That takes a grace period above zero."""
        self._held.add(address(pod))

    def release(self, pod: Object) -> None:
        """Stops holding a pod. If it is terminating, it is gone when this returns."""
        self._held.discard(address(pod))
        with contextlib.suppress(ApiError):  # already gone
            self._sync(self._client.get(pod))

    def set_pod_ready(self, pod: Object, ready: bool) -> None:
        self._client.patch_status(pod, _running(ready))

    def set_node_ready(self, node: Object, ready: bool) -> None:
        """Posts one heartbeat."""
        self._client.patch_status(node, {"conditions": [ready_condition(ready)]})

    def reboot(self, node: Object) -> None:
        """The node reports Ready under a new boot ID."""
        self._client.patch_status(node, {"conditions": [ready_condition()], "nodeInfo": {"bootID": str(uuid.uuid4())}})

    def _run(self) -> None:
        while self._running:
            with contextlib.suppress(ValueError, *API_ERRORS):  # the server is away
                for event in self._client.watch(BOUND_PODS):
                    with self._writing, contextlib.suppress(ApiError):  # the pod has changed since
                        if self._running and event.get("type") in ("ADDED", "MODIFIED"):
                            self._sync(event["object"])
            time.sleep(0.05)

    def _let_budgets_notice(self, pod: Object) -> None:
        """If a StatefulSet's pod is back before its budget has seen it go, the budget stays spent for two minutes."""

        def is_noticed() -> bool:
            budgets = self._client.items("PodDisruptionBudget")
            return not any(pod["metadata"]["name"] in each["status"].get("disruptedPods", {}) for each in budgets)

        if any(owner["kind"] == "StatefulSet" for owner in pod["metadata"].get("ownerReferences", [])):
            with contextlib.suppress(TimeoutError):
                wait_for(is_noticed, 10, "the disruption controller")

    def _sync(self, pod: Object) -> None:
        meta, path = pod["metadata"], address(pod)
        if is_terminating(pod):
            if path not in self._held:
                self._let_budgets_notice(pod)
                self._client.call("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": meta["uid"]}})
        elif node_of(pod) and pod["status"]["phase"] == "Pending":
            status = _running(meta.get("labels", {}).get("app") not in self.unready_apps)
            unchanged = {"resourceVersion": meta["resourceVersion"]}
            self._client.call("PATCH", f"{path}/status", {"metadata": unchanged, "status": status})


def _running(ready: bool) -> Object:
    truths = {"PodScheduled": True, "Initialized": True, "ContainersReady": ready, "Ready": ready}
    conditions = [{"type": kind, "status": str(truth), "lastTransitionTime": now()} for kind, truth in truths.items()]
    return {"phase": "Running", "startTime": now(), "conditions": conditions}
