"""Clusters that each grow in one dimension. To save one: python3 -m bench.shapes budgets 500 > cluster.json

Each takes a number of nodes, and all else grows with it. Running pods have controllers, so any command can be tried.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bench.fleets import RUNNING
from lab import Object
from lab.devices import GPU_DRIVER, claiming, gpu_claim, gpu_class, gpus, selectors
from lab.gangs import RACK, gang
from lab.objects import (
    DRIVER,
    HOST,
    ZONE,
    apart,
    budget,
    claim,
    make,
    mounting,
    node,
    one_of,
    pod,
    spread,
    storage_class,
    volume,
    workload,
)

Shape = Callable[[int], Iterator[Object]]
SHAPES: dict[str, Shape] = {}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def shape(function: Shape) -> Shape:
    SHAPES[function.__name__.replace("_", "-")] = function
    return function


def plain_node(index: int, labels: Object | None = None, **more: Any) -> Object:
    """Four cores, in one of three zones and in a rack of fifty."""
    return node(f"node-{index}", zone="abc"[index % 3], labels={RACK: f"rack-{index // 50}", **(labels or {})}, **more)


def plain_nodes(count: int) -> Iterator[Object]:
    return map(plain_node, range(count))


def tens(index: int, nodes: int) -> list[int]:
    return [(10 * index + i) % nodes for i in range(10)]


def replicas(name: str, hosts: Iterable[int | None], millicpu: int = 100, **spec: Any) -> Iterator[Object]:
    """A ReplicaSet and its pods. Those without a host are pending."""
    hosts = list(hosts)
    yield workload("ReplicaSet", pod(name, millicpu, 64, **spec), replicas=len(hosts))
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "controller": True}
    for index, host in enumerate(hosts):
        made = pod(f"{name}-{index}", millicpu, 64, app=name, **spec)
        made["metadata"]["ownerReferences"] = [owner]
        yield made if host is None else made | {"spec": made["spec"] | {"nodeName": f"node-{host}"}, "status": RUNNING}


def half_placed(index: int, nodes: int) -> list[int | None]:
    return [*tens(index, nodes)[::2], *[None] * 5]


def full(nodes: int, each: int = 10, rules: Callable[[int], Object] = lambda _: {}) -> Iterator[Object]:
    """Apps of ten with budgets, which leave under 100m free on nodes that have `each` of their pods."""
    for i in range(each * nodes // 10):
        yield from replicas(f"app-{i}", tens(i, nodes), 3950 // each, **rules(i))
        yield budget(f"app-{i}", maxUnavailable=1)


def other_than(key: str, value: str) -> Object:
    return {"matchExpressions": [{"key": key, "operator": "Exists"}, one_of(key, value) | {"operator": "NotIn"}]}


def required(kind: str, key: str, selector: Object, **more: object) -> Object:
    return {"affinity": {kind: {REQUIRED: [{"labelSelector": selector, "topologyKey": key, **more}]}}}


@shape
def namespaces(nodes: int) -> Iterator[Object]:
    """Each has a quota, a limit range and the same app, which avoids the other namespaces of its team."""
    yield from plain_nodes(nodes)
    for i in range(2 * nodes):
        name, team = f"space-{i}", {"team": f"team-{i // 4}"}
        yield make("Namespace", name, {"labels": team})
        yield make("ResourceQuota", "all", {"namespace": name}, spec={"hard": {"pods": "20", "requests.cpu": "9"}})
        yield make("LimitRange", "all", {"namespace": name}, spec={"limits": [{"type": "Pod", "min": {"cpu": "1m"}}]})
        rule = required(
            "podAntiAffinity", HOST, {"matchLabels": {"app": "web"}}, namespaceSelector={"matchLabels": team}
        )
        yield from replicas("web", [i % nodes], namespace=name, **rule)
        yield workload("Deployment", pod("api", namespace=name, **spread("api")), replicas=2)
        yield workload("Deployment", pod("next", app="web", namespace=name, **rule), replicas=2)


@shape
def namespace_tenants(nodes: int) -> Iterator[Object]:
    """No namespace shares a node with another."""
    yield from plain_nodes(nodes)
    for i in range(nodes // 2):
        others = other_than("kubernetes.io/metadata.name", f"space-{i}")
        rule = required("podAntiAffinity", HOST, {}, namespaceSelector=others)
        yield from replicas("web", [i] * 5 + [None] * 15, namespace=f"space-{i}", **rule)


@shape
def not_in(nodes: int) -> Iterator[Object]:
    """Each app must be near some other app, or is spread among the others."""
    yield from plain_nodes(nodes)
    for i in range(nodes):
        others = other_than("app", f"app-{i}")
        among = {"maxSkew": 50, "whenUnsatisfiable": "DoNotSchedule", "topologyKey": HOST, "labelSelector": others}
        rule = required("podAffinity", ZONE, others) if i % 2 else {"topologySpreadConstraints": [among]}
        yield from replicas(f"app-{i}", half_placed(i, nodes), **rule)


@shape
def budgets(nodes: int) -> Iterator[Object]:
    """Full nodes and preemptors. Budgets overlap, and some select by a key alone."""
    yield from plain_nodes(nodes)
    yield from full(nodes, rules=lambda i: {"labels": {f"part-{i}": "yes", "tier": f"tier-{i % 5}"}})
    for i in range(nodes):
        by_key = {"key": f"part-{i}", "operator": "Exists"}
        either = one_of("app", f"app-{i}", f"app-{i + 1}")
        for name, rule in {"key": by_key, "either": either}.items():
            spec = {"minAvailable": "50%", "selector": {"matchExpressions": [rule]}}
            yield make("PodDisruptionBudget", f"{name}-{i}", spec=spec)
    yield from replicas("urgent", [None] * (nodes // 5), 500, priority=100)


@shape
def services(nodes: int) -> Iterator[Object]:
    """Default spreading, by a Service for each app. All selectors share one label."""
    yield from plain_nodes(nodes)
    for i in range(2 * nodes):
        yield make("Service", f"app-{i}", spec={"selector": {"app": f"app-{i}", "env": "live"}})
        yield from replicas(f"app-{i}", half_placed(i, nodes), labels={"env": "live"})


@shape
def own_keys(nodes: int) -> Iterator[Object]:
    """Each app has a label key of its own, and keeps apart by it."""
    yield from plain_nodes(nodes)
    for i in range(2 * nodes):
        rule = required("podAntiAffinity", HOST, {"matchExpressions": [{"key": f"is-{i}", "operator": "Exists"}]})
        yield from replicas(f"app-{i}", half_placed(i, nodes), labels={f"is-{i}": ""}, **rule)


@shape
def topology_keys(nodes: int) -> Iterator[Object]:
    """A key for every 25 nodes, each on a tenth of them. Pods that use different keys are interleaved."""
    keys = max(10, nodes // 25)
    for i in range(nodes):
        yield plain_node(i, {f"grid-{k}": f"cell-{i // 10 % (k + 2)}" for k in range(i % 10, keys, 10)})
    for i in range(6 * nodes):
        yield pod(f"pod-{i}", app=f"app-{i % nodes}", **spread(f"app-{i % nodes}", f"grid-{i % nodes % keys}"))


@shape
def priorities(nodes: int) -> Iterator[Object]:
    """Each app has a priority of its own. The nodes are full, and some of the pending pods may preempt."""
    yield from plain_nodes(nodes)
    yield from full(nodes, rules=lambda i: {"priority": i})
    yield from (pod(f"pod-{i}", 300, priority=nodes // 5 - i) for i in range(2 * nodes))


@shape
def attached_volumes(nodes: int) -> Iterator[Object]:
    """Zonal disks under a limit for each node. Half the claims are bound, and half are to be provisioned."""
    yield from plain_nodes(nodes)
    yield from (storage_class("disk"), make("CSIDriver", DRIVER, spec={}))
    for i in range(nodes):
        driver = {"name": DRIVER, "nodeID": f"node-{i}", "allocatable": {"count": 8}}
        yield make("CSINode", f"node-{i}", spec={"drivers": [driver]})
    for i in range(6 * nodes):
        made, host = claim(f"data-{i}", "disk"), i % nodes
        if i < 4 * nodes:
            zonal = {"required": {"nodeSelectorTerms": [{"matchExpressions": [one_of(ZONE, "abc"[host % 3])]}]}}
            yield volume(
                f"disk-{i}", "disk", "", nodeAffinity=zonal, claimRef={"namespace": "default", "name": f"data-{i}"}
            )
            made = claim(f"data-{i}", "disk", volumeName=f"disk-{i}") | {"status": {"phase": "Bound"}}
            made["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
        yield made
        yield from replicas(f"db-{i}", [host if i < 2 * nodes else None], **mounting(f"data-{i}"))


@shape
def offered_volumes(nodes: int) -> Iterator[Object]:
    """Local disks of many sizes, shared ones that any node can reach, and two claims for each node."""
    yield from plain_nodes(nodes)
    yield from (storage_class(name, "kubernetes.io/no-provisioner") for name in ("local", "shared"))
    available = {"status": {"phase": "Available"}}
    for i in range(4 * nodes):
        yield volume(f"local-{i}", "local", f"node-{i // 4}", f"{10 + i % 97}Gi") | available
        yield volume(f"shared-{i}", "shared", "", f"{10 + i % 97}Gi", nodeAffinity=None) | available
    for i in range(2 * nodes):
        yield claim(f"data-{i}", "local" if i % 2 else "shared", f"{1 + i % 89}Gi")
        yield pod(f"db-{i}", app="db", **mounting(f"data-{i}"))


@shape
def labelled_volumes(nodes: int) -> Iterator[Object]:
    """Shared volumes of one size, and claims that each pick one by its label."""
    yield from plain_nodes(nodes)
    yield storage_class("shared", "kubernetes.io/no-provisioner")
    for i in range(8 * nodes):
        made, labels = volume(f"shared-{i}", "shared", "", nodeAffinity=None), {"for": f"data-{8 * nodes - 1 - i}"}
        yield made | {"metadata": made["metadata"] | {"labels": labels}, "status": {"phase": "Available"}}
        yield claim(f"data-{i}", "shared", selector={"matchLabels": {"for": f"data-{i}"}})
        yield pod(f"db-{i}", app="db", **mounting(f"data-{i}"))


@shape
def storage_capacities(nodes: int) -> Iterator[Object]:
    """A driver that reports what each node has free."""
    yield from plain_nodes(nodes)
    yield from (storage_class("lvm"), make("CSIDriver", DRIVER, spec={"storageCapacity": True}))
    for i in range(nodes):
        where = {"matchLabels": {HOST: f"node-{i}"}}
        yield make(
            "CSIStorageCapacity", f"node-{i}", storageClassName="lvm", nodeTopology=where, capacity=f"{i % 200}Gi"
        )
    for i in range(2 * nodes):
        yield from (claim(f"data-{i}", "lvm", f"{1 + i % 89}Gi"), pod(f"db-{i}", app="db", **mounting(f"data-{i}")))


@shape
def host_ports(nodes: int) -> Iterator[Object]:
    """Each pod has a port that few have, and every tenth one that many have."""
    yield from plain_nodes(nodes)
    for i in range(10 * nodes):
        made, ports = pod(f"pod-{i}"), [10000 + i // 5] + [8000 + i % 3] * (i % 10 == 0)
        made["spec"]["containers"][0]["ports"] = [{"containerPort": port, "hostPort": port} for port in ports]
        yield made


@shape
def taints(nodes: int) -> Iterator[Object]:
    """Every five nodes are dedicated to a team, of which every tenth asks too much."""
    for i in range(nodes):
        yield plain_node(i, taints=[{"key": "team", "value": f"team-{i // 5}", "effect": "NoSchedule"}])
    for i in range(nodes):
        team = i // 5
        tolerations = [{"key": "team", "value": f"team-{team}"}, {"key": f"own-{i}", "operator": "Exists"}]
        hosts = [*range(5 * team, 5 * team + 5), *[None] * 5]
        yield from replicas(f"app-{i}", hosts, 100 if team % 10 else 700, tolerations=tolerations)


@shape
def images(nodes: int) -> Iterator[Object]:
    """Each node lists fifty images, and each app has its own."""
    for i in range(nodes):
        held = [{"names": [f"example.test/app-{(7 * i + n) % (2 * nodes)}:1"], "sizeBytes": 10**8} for n in range(50)]
        made = plain_node(i)
        yield made | {"status": made["status"] | {"images": held}}
    for i in range(10 * nodes):
        made = pod(f"pod-{i}")
        made["spec"]["containers"][0]["image"] = f"example.test/app-{i % (2 * nodes)}:1"
        yield made


@shape
def extended_resources(nodes: int) -> Iterator[Object]:
    """A resource for every five nodes."""
    kinds = max(1, nodes // 5)
    yield from (plain_node(i, room={f"example.test/part-{i % kinds}": "8"}) for i in range(nodes))
    yield from (pod(f"pod-{i}", limits={f"example.test/part-{i % kinds}": "1"}) for i in range(6 * nodes))


def _gpu_nodes(nodes: int) -> Iterator[Object]:
    yield from plain_nodes(nodes)
    yield gpu_class()
    yield from (gpus(f"node-{i}", 8) for i in range(nodes))


@shape
def devices(nodes: int) -> Iterator[Object]:
    """Eight on each node, and claims for one to four."""
    yield from _gpu_nodes(nodes)
    for i in range(2 * nodes):
        yield from (gpu_claim(f"job-{i}", count=1 + i % 4), pod(f"job-{i}", **claiming(f"job-{i}")))


@shape
def device_selectors(nodes: int) -> Iterator[Object]:
    """Each claim has a selector of its own, and half of them cannot fit."""
    yield from _gpu_nodes(nodes)
    for i in range(2 * nodes):
        own = selectors(f"device.attributes['{GPU_DRIVER}'].index < {8 + i}")
        yield from (gpu_claim(f"job-{i}", count=5, selectors=own), pod(f"job-{i}", **claiming(f"job-{i}")))


@shape
def gangs(nodes: int) -> Iterator[Object]:
    """Gangs of eight that each need one rack, a fifth more than there is room for."""
    yield from plain_nodes(nodes)
    for i in range(nodes * 3 // 5):
        yield from gang(f"job-{i}", 8, 1000 - i % 100, required=RACK)


@shape
def unfit(nodes: int) -> Iterator[Object]:
    """Full nodes, and pending pods that all differ and have no one to preempt."""
    yield from plain_nodes(nodes)
    yield from full(nodes)
    yield from (pod(f"pod-{i}", 200 + i % 1000, 100 + i // 1000) for i in range(6 * nodes))


@shape
def unfit_alike(nodes: int) -> Iterator[Object]:
    """A few workloads that fit nowhere. Their pods are interleaved with some that do."""
    yield from plain_nodes(nodes)
    yield from full(nodes)
    for i in range(10 * nodes):
        yield pod(f"pod-{i}", 500 if i % 10 else 10, app=f"big-{i % 10}", **spread(f"big-{i % 10}"))


@shape
def unfit_urgent(nodes: int) -> Iterator[Object]:
    """Pending pods that all differ and outrank half of each node's pods, which is not enough."""
    yield from plain_nodes(nodes)
    yield from full(nodes, rules=lambda i: {"priority": 1000 * (10 * i // nodes % 2)})
    yield from (pod(f"pod-{i}", 2500 + i % 1000, 100 + i // 1000, priority=1 + i % 50) for i in range(4 * nodes))


@shape
def unfit_near_agents(nodes: int) -> Iterator[Object]:
    """Pending pods that all differ, outrank too few, and must be beside an agent that outranks them."""
    yield from plain_nodes(nodes)
    yield from full(nodes, rules=lambda i: {"priority": 1000 * (10 * i // nodes % 2)})
    yield from replicas("agent", range(nodes), 10, priority=9999)
    near = required("podAffinity", HOST, {"matchLabels": {"app": "agent"}})
    yield from (pod(f"pod-{i}", 2500 + i % 1000, 100 + i // 1000, priority=100, **near) for i in range(nodes))


@shape
def crowded_nodes(nodes: int) -> Iterator[Object]:
    """A hundredth as many nodes, of which one runs most pods. Some pending pods must preempt."""
    room = {"pods": str(30 * nodes), "memory": "64Ti"}
    yield plain_node(0, millicpu=100 * nodes, room=room)
    yield from (plain_node(i, millicpu=1000) for i in range(1, nodes // 100))
    for i in range(nodes):
        yield from replicas(f"app-{i}", [0] * 10, 10)
    yield from replicas("urgent", [None] * (nodes // 5), 100, priority=100)


@shape
def shunning_preemptors(nodes: int) -> Iterator[Object]:
    """Preemptors whose anti-affinity or spread rule counts half of the running pods."""
    yield from plain_nodes(nodes)
    yield from full(nodes, 20, lambda i: {"labels": {"tier": "batch" if 10 * i // nodes % 2 else "web"}})
    batch = {"matchLabels": {"tier": "batch"}}
    among = {"maxSkew": 20, "whenUnsatisfiable": "DoNotSchedule", "topologyKey": ZONE, "labelSelector": batch}
    rules = [required("podAntiAffinity", HOST, batch), {"topologySpreadConstraints": [among]}]
    yield from (pod(f"urgent-{i}", 2500, priority=100, **rules[i % 2]) for i in range(nodes // 5))


@shape
def device_preemptors(nodes: int) -> Iterator[Object]:
    """Preemptors that lack cpu, and need a device."""
    yield from _gpu_nodes(nodes)
    yield from full(nodes, 20)
    for i in range(nodes // 5):
        yield from (gpu_claim(f"job-{i}"), pod(f"job-{i}", 500, priority=100, **claiming(f"job-{i}")))


@shape
def gang_preemptors(nodes: int) -> Iterator[Object]:
    """Gangs of eight that must clear room, half of them in one rack."""
    yield from plain_nodes(nodes)
    yield from full(nodes, 20)
    for i in range(nodes // 40):
        yield from gang(f"job-{i}", 8, 500, required=RACK if i % 2 else None, priority=100)


@shape
def uneven_gang_preemptors(nodes: int) -> Iterator[Object]:
    """The same among pods of many sizes and priorities, with gangs that all differ."""
    yield from plain_nodes(nodes)
    for i in range(2 * nodes):
        yield from replicas(f"app-{i}", tens(i, nodes), 100 + i * 37 % 150, priority=i * 7 % 11)
        if i % 3:
            yield budget(f"app-{i}", maxUnavailable=i % 4)
    for i in range(nodes // 40):
        yield from gang(f"job-{i}", 4 + i % 9, 1500 + i, required=RACK if i % 2 else None, priority=8 + i % 5)


@shape
def nominees(nodes: int) -> Iterator[Object]:
    """Every fifth node has a nominated pod, and more important ones are pending."""
    yield from plain_nodes(nodes)
    yield from full(nodes, 20)
    for i in range(nodes // 5):
        yield pod(f"first-{i}", 20, priority=100)
        yield pod(f"urgent-{i}", 500, priority=100)
        yield pod(f"waiting-{i}", 20, priority=100) | {"status": {"nominatedNodeName": f"node-{5 * i}"}}


@shape
def revisions(nodes: int) -> Iterator[Object]:
    """Deployments that each have five old ReplicaSets, and want two pods."""
    yield from plain_nodes(nodes)
    for i in range(2 * nodes):
        yield workload("Deployment", pod(f"app-{i}"), replicas=2)
        owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": f"app-{i}", "controller": True}
        for n in range(5):
            old = workload("ReplicaSet", pod(f"app-{i}-{n}", 50 + n, app=f"app-{i}"), replicas=0)
            yield old | {"metadata": old["metadata"] | {"ownerReferences": [owner]}}


@shape
def holds(nodes: int) -> Iterator[Object]:
    """Full nodes, of which each holds its last room for a workload. Half of the pending pods are theirs."""
    for i in range(nodes):
        hold = {"node": f"node-{i}", "namespace": "default", "kind": "ReplicaSet", "name": f"moving-{i // 5}"}
        hold_list = [hold | {"requests": {"cpu": "40m"}, "priority": 100, "count": 1, "present": 0}]
        mark = {"version": 1, "owner": "drain", "until": "2100-01-01T00:00:00Z", "holds": hold_list}
        made = plain_node(i)
        yield made | {"metadata": made["metadata"] | {"annotations": {"berth/holds": json.dumps(mark)}}}
    yield from full(nodes)
    for i in range(nodes // 10):
        yield from replicas(f"moving-{i}", [None] * 2, 40, priority=100)
        yield from replicas(f"urgent-{i}", [None] * 2, 500, priority=100)


@shape
def disk_preemptors(nodes: int) -> Iterator[Object]:
    """Each node has all the disks that it can attach, and urgent pods need one."""
    yield from plain_nodes(nodes)
    for i in range(nodes):
        driver = {"name": "ebs.csi.aws.com", "nodeID": f"node-{i}", "allocatable": {"count": 4}}
        yield make("CSINode", f"node-{i}", spec={"drivers": [driver]})
    for i in range(4 * nodes + nodes // 5):
        disks = [{"name": "data", "awsElasticBlockStore": {"volumeID": f"disk-{i}"}}]
        is_urgent = i >= 4 * nodes
        yield from replicas(f"db-{i}", [None if is_urgent else i % nodes], volumes=disks, priority=100 * is_urgent)


@shape
def port_preemptors(nodes: int) -> Iterator[Object]:
    """Urgent pods want a port that one pod on each full node has."""
    yield from plain_nodes(nodes)
    yield from full(nodes)
    for i in range(nodes + nodes // 5):
        made = pod(f"proxy-{i}", 10, nodeName=f"node-{i}") if i < nodes else pod(f"urgent-{i}", 500, priority=100)
        made["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
        yield made


@shape
def gang_victims(nodes: int) -> Iterator[Object]:
    """Nodes full of gangs of eight, and single pods that preempt them."""
    yield from plain_nodes(nodes)
    for i in range(nodes):
        group, *members = gang(f"job-{i}", 8, 490)
        yield group
        for n, member in enumerate(members):
            yield member | {"spec": member["spec"] | {"nodeName": f"node-{(8 * i + n) % nodes}"}, "status": RUNNING}
    yield from (pod(f"urgent-{i}", 3000, priority=100) for i in range(nodes // 50))


@shape
def idle_workloads(nodes: int) -> Iterator[Object]:
    """For `simulate --gate`: Deployments without replicas, each with a ScaledObject that would start one."""
    yield from plain_nodes(nodes)
    for i in range(10 * nodes):
        yield workload("Deployment", pod(f"app-{i}"), replicas=0)
        meta, spec = {"name": f"app-{i}", "namespace": "default"}, {"scaleTargetRef": {"name": f"app-{i}"}}
        yield {"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "metadata": meta, "spec": spec}


@shape
def manifests(nodes: int) -> Iterator[Object]:
    """Workloads without pods: Deployments, StatefulSets with claims, and DaemonSets."""
    yield from plain_nodes(nodes)
    yield storage_class("disk")
    for i in range(nodes):
        yield workload("Deployment", pod(f"web-{i}", 50, **apart(f"web-{i}")), replicas=5)
        yield workload("StatefulSet", pod(f"db-{i}", 50), replicas=3, volumeClaimTemplates=[claim("data", "disk")])
    yield from (workload("DaemonSet", pod(f"agent-{i}", 10)) for i in range(3))
    for i in range(nodes // 50):
        yield workload("DaemonSet", pod(f"rack-agent-{i}", 10, nodeSelector={RACK: f"rack-{i}"}))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.shapes", description=__doc__)
    parser.add_argument("name", choices=SHAPES)
    parser.add_argument("nodes", type=int)
    args = parser.parse_args()
    sys.stdout.writelines(json.dumps(each) + "\n" for each in SHAPES[args.name](args.nodes))


if __name__ == "__main__":
    main()
