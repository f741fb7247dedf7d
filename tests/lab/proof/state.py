"""What the cluster says about itself. Every outcome is judged here, without berth."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from lab.api import Client, Object
from lab.maintenance import app_of, is_ready
from lab.objects import condition, is_terminating, name_of, node_of

WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "Job")
CANARY = "canary"  # a namespace that is no part of any trial
NUDGED_RESOURCE = "count/pods"  # a quota is counted afresh when its limit for this changes


def read(client: Client, kind: str) -> list[Object]:
    return client.items(kind, f"fieldSelector=metadata.namespace!={CANARY}")


def is_at_rest(pod: Object) -> bool:
    """Ready, or refused by the scheduler."""
    if node_of(pod) or is_terminating(pod):
        return is_ready(pod)
    return condition(pod, "PodScheduled").get("reason") == "Unschedulable"


def owner_kind(pod: Object) -> str:
    return next((str(owner["kind"]) for owner in pod["metadata"].get("ownerReferences", [])), "")


def has_failed(job: Object) -> bool:
    return any(condition(job, kind).get("status") == "True" for kind in ("Failed", "FailureTarget"))


def wanted(workload: Object) -> int:
    if workload["kind"] == "DaemonSet":
        return int(workload["status"]["desiredNumberScheduled"])
    return int(workload["spec"]["parallelism" if workload["kind"] == "Job" else "replicas"])


def _still_to_update(workload: Object) -> int:
    spec, status = workload["spec"], workload["status"]
    strategy = spec.get("updateStrategy", {})
    if workload["kind"] == "Job" or strategy.get("type") == "OnDelete":
        return 0
    held_back: int = strategy.get("rollingUpdate", {}).get("partition", 0)
    updated: int = status.get("updatedNumberScheduled" if workload["kind"] == "DaemonSet" else "updatedReplicas", 0)
    return max(0, wanted(workload) - held_back - updated)


class State:
    """One reading of the cluster. A workload's name is unique, and is its pods' `app` label."""

    def __init__(self, client: Client, pods: list[Object]) -> None:
        self.pods = pods
        self.workloads = {name_of(each): each for kind in WORKLOADS for each in read(client, kind)}
        self.replica_sets = read(client, "ReplicaSet")
        self.budgets = read(client, "PodDisruptionBudget")
        self.quotas = read(client, "ResourceQuota")
        self.live = Counter(app_of(each) for each in self.pods if not is_terminating(each))
        self.ready = Counter(app_of(each) for each in self.pods if is_ready(each))
        self._client = client

    @cached_property
    def refusals(self) -> dict[str, str]:
        """Why controllers, by name, have at some time been refused a pod."""
        events = self._client.items("Event", "fieldSelector=reason=FailedCreate")
        return {event["involvedObject"]["name"]: event["message"] for event in events}

    def pending(self) -> list[Object]:
        return [each for each in self.pods if not node_of(each)]

    def picture(self) -> object:
        """Differs between two readings if anything has made progress."""
        return (
            [(each["metadata"]["uid"], node_of(each), each["status"].get("nominatedNodeName")) for each in self.pods],
            [each["spec"]["replicas"] for each in self.replica_sets],
            [each["status"].get("disruptionsAllowed") for each in self.budgets],
            [{k: v for k, v in each["status"].get("used", {}).items() if k != NUDGED_RESOURCE} for each in self.quotas],
        )

    def work_in_hand(self) -> list[str]:
        """The objects that show that a controller, the scheduler or a kubelet has yet to act."""
        busy = [each for each in self.pods if not is_at_rest(each)]
        busy += [each for each in (*self.workloads.values(), *self.replica_sets) if not self._workload_rests(each)]
        busy += [each for each in self.budgets if not self._budget_rests(each)]
        busy += [each for each in self.quotas if each["status"].get("hard") != each["spec"]["hard"]]
        return [f"{each['kind']} {name_of(each)}" for each in busy]

    def _workload_rests(self, workload: Object) -> bool:
        name, status = name_of(workload), workload["status"]
        if workload["kind"] == "Job":  # it may wait for many seconds before it replaces a pod
            has_tried = self.live[name] == wanted(workload) or name in self.refusals
            return has_failed(workload) or (has_tried and status.get("active", 0) == self.live[name])
        if status.get("observedGeneration") != workload["metadata"]["generation"]:
            return False
        if workload["kind"] in ("Deployment", "StatefulSet"):
            return (status.get("replicas", 0), status.get("readyReplicas", 0)) == (self.live[name], self.ready[name])
        return True

    @staticmethod
    def _budget_rests(budget: Object) -> bool:
        status = budget["status"]
        has_failed_to_sync = condition(budget, "DisruptionAllowed").get("reason") == "SyncFailed"
        return has_failed_to_sync or bool(status.get("observedGeneration") and not status.get("disruptedPods"))

    def _why_short(self, app: str) -> str:
        if app in self.workloads and has_failed(self.workloads[app]):
            return "the Job has failed"
        pending = [each for each in self.pending() if app_of(each) == app]
        reasons = [condition(each, "PodScheduled").get("message", "") for each in pending]
        reasons += [message for name, message in self.refusals.items() if name.partition("-")[0] == app]
        return str(reasons[0]) if reasons else "no pod is on its way"

    def unfinished(self, app: str) -> list[str]:
        """Empty if its rollout has gone as far as its strategy goes, and all its pods are Ready."""
        workload = self.workloads[app]
        count, old = wanted(workload), _still_to_update(workload)
        if self.live[app] == self.ready[app] == count and not old:
            return []
        return [f"{app} has {self.ready[app]} of {count} pods Ready and {old} to update: {self._why_short(app)}"]

    def losses(self, before: State, but: frozenset[str] = frozenset()) -> list[str]:
        """The workloads and bare pods that have fewer Ready pods than they had."""
        return [
            f"{app} had {count} pods Ready and has {self.ready[app]}: {self._why_short(app)}"
            for app, count in before.ready.items()
            if self.ready[app] < count and app not in but
        ]

    def to_evict(self, node: str) -> list[Object]:
        return [each for each in self.pods if node_of(each) == node and owner_kind(each) != "DaemonSet"]
