"""Records what the real kube-scheduler decides about random pods, and compares `berth explain` with it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lab import ApiError, Lab, Object, wait_for
from lab.clusters import FIXTURES, Cluster
from lab.objects import is_terminating, name_of, node_of
from lab.programs import Scheduler
from lab.servers import Extender

PODS_PER_CLUSTER = 12
KINDS = (
    *("Namespace", "Node", "Pod", "Service", "ReplicaSet", "PodDisruptionBudget", "PriorityClass", "PersistentVolume"),
    *("PersistentVolumeClaim", "StorageClass", "CSINode", "CSIDriver", "CSIStorageCapacity"),
)


@dataclass
class Decision:
    """kube-scheduler's answer about one pod."""

    pod: str  # namespace/name
    objects: list[Object]  # the cluster as it was, with the pod
    fits: list[str] = field(default_factory=list)
    scores: dict[str, dict[str, int]] = field(default_factory=dict)  # by node and plugin; none if one node fits
    message: str | None = None
    preemption: Object | None = None


def decisions(lab: Lab, cluster: Cluster) -> Iterator[Decision]:
    """Fills an empty lab with the cluster, and has kube-scheduler judge a dozen pods, one after another."""
    for obj in populate(lab, cluster.objects):
        if obj["kind"] == "Pod" and cluster.theme != "preemption" and cluster.odds(0.06):
            lab.delete(obj)  # with no kubelet, it stays terminating
    # kube-scheduler logs no filter verdicts, but it shows an extender the nodes that passed.
    with Extender(filter=lambda request: {"NodeNames": request["NodeNames"]}) as witness:
        oracle = _Oracle(lab, cluster.config, witness)
        for index in range(PODS_PER_CLUSTER):
            before = dump(lab)
            if pod := _create(lab, cluster.pod(f"new-{index}")):
                decision = oracle.decide(pod, before)
                yield decision
                oracle.settle(pod, decision, cluster.started())


def populate(lab: Lab, objects: list[Object]) -> list[Object]:
    """Returns those that were valid."""
    lab.add(*FIXTURES)
    return [obj for obj in objects if _create(lab, obj)]


def dump(lab: Lab) -> list[Object]:
    return [obj for kind in KINDS for obj in lab.items(kind)]


def _create(lab: Lab, obj: Object) -> Object | None:
    """A random pod may be invalid, say by naming one host port twice; such pods are left out."""
    try:
        return lab.create(obj)
    except ApiError as error:
        if error.status != 422 or obj["kind"] != "Pod":
            raise
        return None


class _Oracle:
    def __init__(self, lab: Lab, profile: Object, witness: Extender) -> None:
        self._lab = lab
        self._witness = witness
        self._config = {
            "profiles": [profile],
            "percentageOfNodesToScore": 100,
            "leaderElection": {"leaderElect": False},
            "extenders": [witness.configuration(nodeCacheCapable=True)],
        }
        self._start()

    def _start(self) -> None:
        verbosity = "--vmodule=schedule_one=10,preemption=5,binder=4"
        self._process = Scheduler.of_kubernetes(self._lab).start(verbosity, config=self._config)

    def _logged(self, pod: str, pattern: str) -> str:
        """The pod's log lines up to the first that matches, once there is one."""

        def lines() -> str:
            text = "\n".join(line for line in self._process.log().split("\n")[:-1] if f'="{pod}"' in line)
            found = re.search(f"(?:{pattern}).*", text)
            return text[: found.end()] if found else ""

        return wait_for(lines, 60, f"{pod}: {pattern}", every=0.02)

    def decide(self, pod: Object, before: list[Object]) -> Decision:
        decision = Decision(f"{pod['metadata']['namespace']}/{name_of(pod)}", [*before, pod])
        text = self._logged(decision.pod, '"Successfully bound|"Unable to schedule|"BindPodVolumes"|"Error scheduling')
        assert "Error scheduling" not in text, text
        for plugin, node, score in re.findall(r'"Plugin scored node.* plugin="(\w+)" node="(\S+)" score=(\d+)', text):
            decision.scores.setdefault(node, {})[plugin] = int(score)
        if failure := re.search(r'"Unable to schedule pod.* err=(".*")', text):
            decision.message = json.loads(failure[1])
            decision.preemption = self._preemption(pod, decision.pod)
        else:
            shown = next(r for r in self._witness.requests["filter"] if name_of(r["Pod"]) == name_of(pod))
            decision.fits = sorted(shown["NodeNames"])
        return decision

    def _preemption(self, pod: Object, name: str) -> Object | None:
        self._lab.wait_until_refused(pod)
        if not (node := self._lab.get(pod)["status"].get("nominatedNodeName")):
            return None
        text = self._logged(name, '"Async Preemption finished')
        return {"node": node, "victims": sorted(set(re.findall(r'preempted victim Pod".* victim="(\S+)"', text)))}

    def settle(self, pod: Object, decision: Decision, status: Object) -> None:
        """A pod that was bound starts. Any other goes, and so does all that kube-scheduler holds for it."""
        if node_of(self._lab.get(pod)):
            self._lab.patch_status(pod, status)
            return
        holds_something = bool(decision.fits or decision.preemption)  # assumed volumes, or a nomination
        if holds_something:
            self._process.kill()
        self._lab.remove(pod)
        if decision.preemption:
            self._lab.each(self._lab.remove, filter(is_terminating, self._lab.items("Pod")))
        if holds_something:
            self._start()


def _clauses(message: str | None) -> tuple[str, str]:
    """The verdict and the preemption clause; kube-scheduler's filler between them need not be repeated."""
    verdict, _, rest = f"{message or ''} ".partition(". ")
    return verdict, rest.partition("preemption: ")[2].strip()


def differences(want: Decision, got: Object) -> Iterator[str]:
    """`got` is the output of `berth explain -o json`."""
    nodes = {name_of(obj): obj for obj in want.objects if obj["kind"] == "Node"}
    verdicts = {verdict["name"]: verdict for verdict in got["nodes"]}
    if sorted(verdict["name"] for verdict in got["nodes"]) != sorted(nodes):
        yield "not one verdict for each node"
    if (fits := sorted(name for name in verdicts if verdicts[name]["fits"])) != want.fits:
        yield f"fits {fits}, want {want.fits}"
        return
    yield from (f"{name} is rejected without a reason" for name in nodes.keys() - fits if not verdicts[name]["reasons"])
    for name, scores in want.scores.items():
        ours, theirs = ({k: v for k, v in each.items() if v} for each in (verdicts[name]["scores"], scores))
        if ours != theirs or verdicts[name]["total"] != sum(scores.values()):
            yield f"{name} scores {ours} (total {verdicts[name]['total']}), want {theirs}"

    candidates = [name for name in fits if not nodes[name]["spec"].get("unschedulable")] or fits
    totals = {name: sum(want.scores.get(name, {}).values()) for name in candidates}
    best = [name for name in totals if totals[name] == max(totals.values())]
    if got["node"] not in best if best else got["node"]:
        yield f"chose {got['node']}, want one of {best}"

    (verdict, clause), (want_verdict, want_clause) = _clauses(got["message"]), _clauses(want.message)
    if verdict != want_verdict or (want_clause and clause != want_clause):
        yield f"message {got['message']!r}, want {want.message!r}"
    chosen = got["preemption"] and {"node": got["preemption"]["node"], "victims": sorted(got["preemption"]["victims"])}
    if chosen != want.preemption:
        yield f"preemption {chosen}, want {want.preemption}"
