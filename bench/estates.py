"""Running clusters for the planners, each large in one way. To save one: python3 -m bench.estates half > cluster.json

Unless its row says otherwise, an estate has 20 pods on each node that ask for half its cpu, in ReplicaSets of ten with
a budget each. Nodes are in three zones and six groups.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from bench.fleets import RUNNING
from bench.workloads import FULL_SIZE
from lab import Object
from lab.machines import OPENSHIFT, group, machine, member
from lab.objects import (
    HOST,
    NODE_MILLICPU,
    ZONE,
    apart,
    budget,
    claim,
    make,
    mounting,
    one_of,
    pod,
    spread,
    storage_class,
    volume,
    workload,
)

RACK = "example.test/rack"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def _owned(made: Object, kind: str, name: str, host: str | None) -> Object:
    made["metadata"]["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": True}]
    if host:
        made["spec"]["nodeName"], made["status"] = host, RUNNING
    return made


def _misfit(number: int) -> Object:
    if number % 2:
        return pod(f"large-{number}", 2 * NODE_MILLICPU + number)
    return pod(
        f"astray-{number}", 100 + number % 1000, 64 + number // 1000, nodeSelector={"pool": f"gone-{number % 50}"}
    )


@dataclass(frozen=True)
class Estate:
    """What is a function is given the number of nodes, or for `rules` an app's name and number."""

    fill: float = 0.5
    per_node: int = 20
    replicas: Callable[[int], int] = lambda _: 10
    zones: Callable[[int], int] = lambda _: 3
    groups: Callable[[int], int] = lambda _: 6
    namespaces: Callable[[int], int] = lambda _: 1
    rules: Callable[[str, int], Object] = lambda _app, _number: {}
    kind: str = "ReplicaSet"
    unavailable: int | str = 1
    disks: str = ""  # "zonal" or "local" for each pod, or "shared" by the pods of an app, which are on one node
    gangs: bool = False
    daemons: int = 0
    pending: int = 0  # the millicpu of an app that waits, for every tenth node
    misfits: int = 0  # for each node, pending pods that all differ and that no group can help
    blanket_budget: bool = False
    lopsided: bool = False  # each app keeps to one zone
    unready: int = 0  # of each app's pods

    def objects(self, nodes: int) -> Iterator[Object]:
        yield from self._nodes(nodes)
        replicas = self.replicas(nodes)
        for number in range(nodes * self.per_node // replicas):
            yield from self._app(number, replicas, nodes)
        for number in range(self.daemons):
            name = f"agent-{number}"
            yield workload("DaemonSet", pod(name, 10, 16))
            yield from (
                _owned(pod(f"{name}-{i}", 10, 16, app=name), "DaemonSet", name, f"node-{i}") for i in range(nodes)
            )
        for number in range(nodes // 10 if self.pending else 0):
            name, millicpu = f"new-{number}", self.pending + number
            yield workload("ReplicaSet", pod(name, millicpu), replicas=10)
            yield from (_owned(pod(f"{name}-{i}", millicpu, app=name), "ReplicaSet", name, None) for i in range(10))
        yield from map(_misfit, range(nodes * self.misfits))
        if self.disks:
            yield storage_class("disks")
        if self.blanket_budget:
            yield make("PodDisruptionBudget", "all", spec={"selector": {}, "maxUnavailable": "10%"})

    def _zone(self, index: int, nodes: int) -> str:
        return f"zone-{index % self.zones(nodes)}"

    def _nodes(self, nodes: int) -> Iterator[Object]:
        count = self.groups(nodes)
        pools = [group(f"pool-{g}", len(range(g, nodes, count)), (0, nodes), {}, api=OPENSHIFT) for g in range(count)]
        yield from pools
        for i in range(nodes):
            made = member(f"node-{i}", f"pool-{i % count}", NODE_MILLICPU, self._zone(i, nodes))
            made["metadata"]["labels"] |= {RACK: f"rack-{i % (nodes // 10)}"}
            yield from (made, machine(pools[i % count], f"node-{i}"))

    def _host(self, place: int, nodes: int) -> int:
        if self.disks == "shared":
            return place // self.per_node
        return (place * 3 if self.lopsided else place) % nodes

    def _app(self, number: int, replicas: int, nodes: int) -> Iterator[Object]:
        app, namespace = f"app-{number}", f"team-{number % self.namespaces(nodes)}".replace("team-0", "default")
        millicpu = int(NODE_MILLICPU * self.fill / self.per_node)
        spec = self.rules(app, number) | (mounting(app) if self.disks == "shared" else {})
        labels = {"scheduling.x-k8s.io/pod-group": app} if self.gangs else {}

        def replica(name: str, **more: Any) -> Object:
            return pod(name, millicpu, 64 + number % 512, app=app, namespace=namespace, labels=labels, **spec | more)

        owner = workload(self.kind, replica(app), replicas=replicas)
        if self.disks in ("zonal", "local"):
            owner["spec"]["volumeClaimTemplates"] = [claim("data", "disks")]
        yield owner
        if self.gangs:
            kind = {"apiVersion": "scheduling.x-k8s.io/v1alpha1", "kind": "PodGroup"}
            yield kind | {"metadata": {"name": app, "namespace": namespace}, "spec": {"minMember": replicas}}
        elif self.unavailable:
            yield budget(app, namespace, maxUnavailable=self.unavailable)
        for i in range(replicas):
            host, disk = self._host(number * replicas + i, nodes), app if self.disks == "shared" else f"data-{app}-{i}"
            if self.disks and (i == 0 or self.disks != "shared"):
                yield from self._disk(disk, host, nodes)
            made = replica(f"{app}-{i}", **(mounting(disk) if self.disks else {}))
            made = _owned(made, self.kind, app, f"node-{host}")
            yield made | {"status": {"phase": "Running"}} if i < self.unready else made

    def _disk(self, name: str, host: int, nodes: int) -> Iterator[Object]:
        reach = one_of(HOST, f"node-{host}") if self.disks == "local" else one_of(ZONE, self._zone(host, nodes))
        affinity = {"required": {"nodeSelectorTerms": [{"matchExpressions": [reach]}]}}
        holder = {"namespace": "default", "name": name}
        yield volume(name, "disks", "", nodeAffinity=affinity, claimRef=holder) | {"status": {"phase": "Bound"}}
        bound: Object = claim(name, "disks", volumeName=name) | {"status": {"phase": "Bound"}}
        bound["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
        yield bound


def _mixed(app: str, number: int) -> Object:
    rules: list[Object] = [{}, spread(app), apart(app), spread(app, HOST, "ScheduleAnyway"), spread(app, RACK)]
    return rules[number % 5]


def _own_affinity(app: str, _number: int) -> Object:
    terms = [{"matchExpressions": [{"key": HOST, "operator": "NotIn", "values": [app]}]}]
    tolerations = [{"key": app, "operator": "Exists"}]
    return {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}, "tolerations": tolerations}


def _other_apps(app: str) -> Object:
    others = {"matchExpressions": [one_of("app", app) | {"operator": "NotIn"}]}
    return {"labelSelector": others, "topologyKey": HOST}


def _prefers_own(app: str, number: int) -> Object:
    wish = {"weight": 1 + number % 100, "podAffinityTerm": _other_apps(app)}
    return {"affinity": {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [wish]}}}


def _requires_own(app: str, _number: int) -> Object:
    return {"affinity": {"podAntiAffinity": {REQUIRED: [_other_apps(app)]}}}


ESTATES = {
    "half": Estate(rules=_mixed),
    "dense": Estate(per_node=30, fill=0.7, rules=_mixed),
    "full": Estate(fill=0.97, rules=lambda app, number: spread(app) | {"priority": 100 * (number % 3)}),
    "ranks": Estate(fill=0.97, rules=lambda _, number: {"priority": number}),
    "one-workload": Estate(replicas=lambda nodes: 20 * nodes, rules=lambda app, _: spread(app), unavailable="10%"),
    "wide-apps": Estate(replicas=lambda nodes: nodes // 2, rules=lambda app, _: apart(app)),
    "singletons": Estate(per_node=10, replicas=lambda _: 1, rules=_own_affinity),
    "namespaces": Estate(namespaces=lambda nodes: nodes, rules=_mixed),
    "zones": Estate(
        zones=lambda nodes: nodes // 10, groups=lambda nodes: nodes // 10, rules=lambda app, _: spread(app)
    ),
    "one-budget": Estate(unavailable=0, blanket_budget=True),
    "spent-budgets": Estate(per_node=10, replicas=lambda nodes: nodes, unready=1),
    "aloof-apps": Estate(per_node=10, replicas=lambda _: 5, rules=_prefers_own),
    "mingled-tenants": Estate(per_node=5, rules=_requires_own),
    "two-budgets": Estate(blanket_budget=True),
    "zonal-disks": Estate(per_node=10, kind="StatefulSet", disks="zonal"),
    "local-disks": Estate(per_node=4, kind="StatefulSet", disks="local"),
    "shared-disks": Estate(per_node=10, replicas=lambda _: 2, disks="shared", unavailable=0),
    "long-sets": Estate(per_node=10, kind="StatefulSet", replicas=lambda nodes: nodes),
    "daemons": Estate(per_node=10, daemons=15),
    "gangs": Estate(per_node=8, replicas=lambda _: 4, gangs=True),
    "too-large": Estate(pending=2 * NODE_MILLICPU, groups=lambda nodes: nodes // 50 * 3),
    "fragmented": Estate(pending=NODE_MILLICPU * 6 // 10, groups=lambda nodes: nodes // 50 * 3),
    "misfits": Estate(per_node=2, fill=0.9, misfits=4, groups=lambda nodes: nodes // 50 * 3),
    "lopsided": Estate(lopsided=True, rules=lambda app, _: spread(app)),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.estates", description=__doc__)
    parser.add_argument("name", choices=ESTATES)
    parser.add_argument("--scale", type=float, default=1)
    args = parser.parse_args()
    for each in ESTATES[args.name].objects(int(FULL_SIZE * args.scale)):
        print(json.dumps(each))


if __name__ == "__main__":
    main()
