"""Ordinary clusters that are awkward to plan for, each at a tenth of its size and at full size."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from bench.estates import ESTATES
from bench.live import Figures
from bench.offline import run_on
from bench.shapes import REQUIRED, SHAPES, plain_nodes, replicas, tens
from lab import Object
from lab.machines import OPENSHIFT, described, group
from lab.objects import HOST, ZONE, apart, budget, claim, mounting, node, pod, spread, storage_class, volume

DRAIN_ZONE = ("drain", "--plan", "-l", f"{ZONE}=a")
ROLL = ("roll", "--plan", "--max-unavailable=20%")


def _app(name: str, hosts: list[int], millicpu: int, **spec: Any) -> Iterator[Object]:
    """Running pods, and a budget that lets one go at a time."""
    yield budget(name, maxUnavailable=1)
    yield from replicas(name, hosts, millicpu, **spec)


def tight(size: int) -> Iterator[Object]:
    """A fifth as many nodes, 97% full, with three priorities."""
    nodes = size // 5
    yield from plain_nodes(nodes)
    for i in range(2 * nodes):
        yield from _app(f"app-{i}", tens(i, nodes), 194, priority=100 * (i % 3), **spread(f"app-{i}"))


def one_app(nodes: int) -> Iterator[Object]:
    yield from plain_nodes(nodes)
    yield from _app("web", [i % nodes for i in range(10 * nodes)], 100)


def tenants(count: int) -> Iterator[Object]:
    """No tenant shares a node with another."""
    yield from plain_nodes(count * 3 // 2)
    for i in range(10 * count):
        tenant = f"tenant-{i // 10}"
        others = [{"key": "app", "operator": "Exists"}, {"key": "app", "operator": "NotIn", "values": [tenant]}]
        term = {"labelSelector": {"matchExpressions": others}, "topologyKey": HOST, "namespaceSelector": {}}
        yield pod(f"pod-{i}", app=tenant, affinity={"podAntiAffinity": {REQUIRED: [term]}})


def own_rules(nodes: int) -> Iterator[Object]:
    """Each pod has its own toleration, node affinity and anti-affinity."""
    for i in range(nodes):
        yield node(f"node-{i}", taints=[{"key": f"taint-{i}", "effect": "PreferNoSchedule"}])
    for i in range(10 * nodes):
        terms = [{"matchExpressions": [{"key": HOST, "operator": "NotIn", "values": [f"other-{i}"]}]}]
        affinity = apart(f"pod-{i}")["affinity"] | {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}
        yield pod(f"pod-{i}", tolerations=[{"key": f"taint-{i}", "operator": "Exists"}], affinity=affinity)


def local_volumes(nodes: int) -> Iterator[Object]:
    yield from plain_nodes(nodes)
    yield storage_class("local", "kubernetes.io/no-provisioner")
    for i in range(4 * nodes):
        yield volume(f"disk-{i}", "local", f"node-{i // 4}") | {"status": {"phase": "Available"}}
    for i in range(nodes // 5):
        yield from (claim(f"data-{i}", "local"), pod(f"db-{i}", app="db", **mounting(f"data-{i}")))


def preemptors(nodes: int) -> Iterator[Object]:
    """Full nodes with budgets, and an urgent pod for every fifth."""
    yield from plain_nodes(nodes)
    for i in range(3 * nodes):
        yield from _app(f"app-{i}", tens(i, nodes), 131)
    yield from (pod(f"urgent-{i}", 500, app="urgent", priority=100, **spread("urgent")) for i in range(nodes // 5))


def many_groups(size: int) -> Iterator[Object]:
    """Four times as many pending pods, and a group without a price for every hundred."""
    rng = random.Random(1)
    for i in range(4 * size // 100):
        cores = 4 << i % 5
        notes = described(1000 * cores, f"{cores * (2 << i // 5 % 3) + i // 15}Gi", "abc"[i % 3])
        yield group(f"group-{i}", 0, (0, size), notes, api=OPENSHIFT)
    for i in range(4 * size // 10):
        app, millicpu, mebibytes = f"app-{i}", rng.randrange(100, 3000), rng.randrange(100, 8000)
        rules: list[Object] = [{}, spread(app), apart(app)]
        yield from (pod(f"{app}-{n}", millicpu, mebibytes, app=app, **rules[i % 3]) for n in range(10))


def estate(name: str, share: int = 1) -> Callable[[int], Iterator[Object]]:
    """With one in `share` of the nodes."""
    return lambda size: ESTATES[name].objects(max(size // share, 50))


@dataclass(frozen=True)
class Case:
    cluster: Callable[[int], Iterator[Object]]
    command: tuple[str, ...]
    work: str  # the list in the answer that shows it to have been done


AWKWARD = {
    "tight": Case(tight, DRAIN_ZONE, "moves"),
    "one-app": Case(one_app, DRAIN_ZONE, "moves"),
    "tenants": Case(tenants, ("simulate",), "placed"),
    "own-rules": Case(own_rules, ("simulate",), "placed"),
    "local-volumes": Case(local_volumes, ("simulate",), "placed"),
    "preemptors": Case(preemptors, ("simulate",), "preempted"),
    "disk-preemptors": Case(SHAPES["disk-preemptors"], ("simulate",), "preempted"),
    "unfit-urgent": Case(SHAPES["unfit-urgent"], ("simulate",), "pending"),
    "not-in": Case(SHAPES["not-in"], ("simulate",), "placed"),
    "extended-resources": Case(SHAPES["extended-resources"], ("simulate",), "placed"),
    "revisions": Case(SHAPES["revisions"], ("simulate",), "placed"),
    "many-groups": Case(many_groups, ("autoscale", "--plan"), "helped"),
    "capacity": Case(estate("half"), ("capacity",), "spare"),
    "roll-plan": Case(estate("half"), ROLL, "waves"),
    "roll-zonal-disks": Case(estate("zonal-disks", 5), ROLL, "waves"),
    "rebalance": Case(estate("lopsided", 5), ("rebalance", "--plan", "--max-moves=-1"), "moves"),
    "audit-full": Case(estate("full", 5), ("audit",), "findings"),
}


def measure(berth: str, case: Case, nodes: int) -> Figures:
    _, small = run_on(berth, list(case.command), list(case.cluster(nodes // 10)))
    answer, figures = run_on(berth, list(case.command), list(case.cluster(nodes)))
    assert answer[case.work], f"the answer has no {case.work}"
    return figures | {case.work: len(answer[case.work]), "cpu_s_at_a_tenth": small["cpu_s"]}
