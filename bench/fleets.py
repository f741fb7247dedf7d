"""Priced clusters for `autoscale --plan`. To save one: python3 -m bench.fleets priced-plan > cluster.json

At full size, priced-plan has 20,000 pending pods and 400 empty groups. consolidation-plan has 5,000 nodes in 60
groups, which were bought at random for a busy day and have lost half their pods. Apps have 100 replicas. A fifth are
spread over zones, a fifth keep to a host each, and a tenth need one family of machines. Every node runs a daemon.
"""

from __future__ import annotations

import argparse
import itertools
import json
import random
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from bench.workloads import FULL_SIZE
from lab import Object
from lab.machines import OPENSHIFT, described, group, machine
from lab.objects import ZONE, apart, node, pod, spread, workload

REPLICAS = 100
FAMILY = "example.test/family"
FAMILIES = {"compute": 2, "general": 4, "memory": 8, "next": 4, "old": 4}  # GiB for each core
RUNNING = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


@dataclass(frozen=True)
class Offer:
    family: str
    cores: int
    zone: str
    price: float

    @property
    def name(self) -> str:
        return f"{self.family}-{self.cores}-{self.zone}"

    @property
    def millicpu(self) -> int:
        return self.cores * 1000

    @property
    def mebibytes(self) -> int:
        return self.cores * FAMILIES[self.family] * 1024

    def group(self, size: int) -> Object:
        notes = described(self.millicpu, f"{self.mebibytes}Mi", labels=f"{ZONE}={self.zone},{FAMILY}={self.family}")
        return group(self.name, size, (0, size + FULL_SIZE), notes | {"berth/price": str(self.price)}, api=OPENSHIFT)

    def node(self, name: str) -> Object:
        room = {"memory": f"{self.mebibytes}Mi"}
        labels = {FAMILY: self.family}
        return node(name, self.millicpu, zone=self.zone, labels=labels, room=room, providerID=f"lab://{name}")


@dataclass(frozen=True)
class App:
    name: str
    millicpu: int
    mebibytes: int
    rule: str

    def pod(self, name: str, host: str | None = None) -> Object:
        rules = {"spread": spread(self.name), "apart": apart(self.name), "family": {"nodeSelector": {FAMILY: "next"}}}
        made = pod(name, self.millicpu, self.mebibytes, app=self.name) | ({"status": RUNNING} if host else {})
        made["spec"] |= rules.get(self.rule, {}) | ({"nodeName": host} if host else {})
        made["metadata"]["ownerReferences"] = [
            {"apiVersion": "apps/v1", "kind": self.kind, "name": self.name, "controller": True}
        ]
        return made

    @property
    def kind(self) -> str:
        return "DaemonSet" if self.rule == "daemon" else "ReplicaSet"

    def workload(self, **spec: object) -> Object:
        return workload(self.kind, self.pod(self.name), **spec)


DAEMON = App("agent", 150, 256, "daemon")


@dataclass
class Fleet:
    offers: list[Offer]
    nodes: dict[str, Offer]
    pods: dict[str, App]
    hosts: dict[str, str]  # of the pods that run

    def objects(self) -> list[Object]:
        sizes, replicas = Counter(self.nodes.values()), Counter(self.pods.values())
        groups = {offer: offer.group(sizes[offer]) for offer in self.offers}
        objects = [*groups.values(), DAEMON.workload(), *(app.workload(replicas=n) for app, n in replicas.items())]
        for name, offer in self.nodes.items():
            objects += [offer.node(name), machine(groups[offer], name), DAEMON.pod(f"agent-{name}", name)]
        return objects + [app.pod(name, self.hosts.get(name)) for name, app in self.pods.items()]


def _offers(rng: random.Random, sizes: list[int], zones: str) -> list[Offer]:
    """Prices are a tenth above or below what the size suggests."""
    return [
        Offer(family, cores, zone, round(cores * (0.03 + 0.004 * gibibytes) * rng.uniform(0.9, 1.1), 4))
        for (family, gibibytes), cores, zone in itertools.product(FAMILIES.items(), sizes, zones)
    ]


def _app(rng: random.Random, number: int) -> App:
    millicpu = rng.choice([100, 250, 500, 500, 1000, 1000, 1500, 2000, 3000])
    rule = ["spread", "apart", "", "", "family", "spread", "apart", "", "", ""][number % 10]
    return App(f"app{number}", millicpu, int(millicpu * rng.choice([0.5, 1, 2, 2, 4])), rule)


def pending(nodes: int) -> Fleet:
    rng = random.Random(1)
    offers = _offers(rng, [2, 4, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 36, 40, 48, 56, 64, 72, 80, 96], "abcd")
    apps = [_app(rng, number) for number in range(4 * nodes // REPLICAS)]
    return Fleet(offers, {}, {f"{app.name}-{i}": app for app in apps for i in range(REPLICAS)}, {})


def half_empty(nodes: int) -> Fleet:
    rng = random.Random(1)
    fleet = Fleet(_offers(rng, [8, 16, 32, 48], "abc"), {}, {}, {})
    free: dict[str, dict[str, tuple[int, int]]] = {zone: {} for zone in "abc"}  # of the nodes that are being filled
    for number in itertools.count():
        app, taken = _app(rng, number), set()
        for i in range(REPLICAS):
            rooms = free[zone := "abc"[i % 3]]
            suits = [o for o in fleet.offers if o.zone == zone and (app.rule != "family" or o.family == "next")]
            host = next(
                (
                    name
                    for name, (millicpu, mebibytes) in rooms.items()
                    if millicpu >= app.millicpu
                    and mebibytes >= app.mebibytes
                    and name not in taken
                    and (app.rule != "family" or fleet.nodes[name].family == "next")
                ),
                None,
            )
            if not host:
                if len(fleet.nodes) == nodes:
                    return fleet
                offer = fleet.nodes[host := f"node-{len(fleet.nodes)}"] = rng.choice(suits)
                rooms[host] = offer.millicpu - DAEMON.millicpu, offer.mebibytes - DAEMON.mebibytes
            rooms[host] = rooms[host][0] - app.millicpu, rooms[host][1] - app.mebibytes
            if len(rooms) > REPLICAS // 2:
                del rooms[next(name for name in rooms if name != host)]
            if app.rule == "apart":
                taken.add(host)
            if i // 3 % 2 == 0:
                fleet.pods[f"{app.name}-{i}"], fleet.hosts[f"{app.name}-{i}"] = app, host
    raise AssertionError


FLEETS: dict[str, Callable[[int], Fleet]] = {"priced-plan": pending, "consolidation-plan": half_empty}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.fleets", description=__doc__)
    parser.add_argument("name", choices=FLEETS)
    parser.add_argument("--scale", type=float, default=1)
    args = parser.parse_args()
    objects = FLEETS[args.name](int(FULL_SIZE * args.scale)).objects()
    json.dump({"apiVersion": "v1", "kind": "List", "items": objects}, sys.stdout)


if __name__ == "__main__":
    main()
