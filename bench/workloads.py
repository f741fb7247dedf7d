"""The clusters and pods that are measured, and the check that they were placed legally."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from lab import Lab, Object
from lab.churn import overcommitted
from lab.devices import (
    GPU_DRIVER,
    assert_devices_are_sound,
    claiming,
    devices_of,
    gpu_claim,
    gpu_class,
    gpus,
    selectors,
)
from lab.gangs import RACK, gang, serve_groups
from lab.objects import HOST, ZONE, apart, name_of, near, node, node_of, pod, priorities, spread

FULL_SIZE = 5000  # nodes: Kubernetes' published limit


@dataclass
class Workload:
    node_count: int
    pending: list[Object]
    existing: list[Object] = field(default_factory=list)

    def nodes(self) -> list[Object]:
        return [
            node(f"node-{i}", zone=f"zone-{i % 3}", labels={"pool": f"pool-{i % 10}"} | self.more_labels(i))
            for i in range(self.node_count)
        ]

    def more_labels(self, index: int) -> dict[str, str]:
        return {}

    def load(self, lab: Lab) -> None:
        lab.add(*self.nodes(), *self.existing, *self.pending)

    def check(self, pods: list[Object]) -> None:
        """A fast scheduler that breaks a hard rule, or loses a pod, has no result."""
        hosts: Counter[tuple[str, str]] = Counter()
        zones: dict[str, list[int]] = {}
        assert set(map(name_of, self.pending)) <= set(map(name_of, pods)), "a pod is gone"
        for placed in pods:
            spec, app = placed["spec"], placed["metadata"]["labels"]["app"]
            index = int(node_of(placed).removeprefix("node-"))
            assert spec.get("nodeSelector", {}).get("pool") in (None, f"pool-{index % 10}"), "a node selector is broken"
            if "podAntiAffinity" in spec.get("affinity", {}):
                hosts[app, node_of(placed)] += 1
            if any(rule["topologyKey"] == ZONE for rule in spec.get("topologySpreadConstraints", [])):
                zones.setdefault(app, [0, 0, 0])[index % 3] += 1
        assert not overcommitted(pods), "a node is overcommitted"
        assert max(hosts.values(), default=1) == 1, "anti-affinity is broken"
        assert all(max(counts) - min(counts) <= 1 for counts in zones.values()), "topology spread is broken"

    def check_live(self, lab: Lab) -> None:
        self.check(lab.items("Pod"))


class Gangs(Workload):
    """Gangs of one size, on nodes in racks of a hundred. Each requires one rack."""

    def __init__(self, node_count: int, count: int, size: int) -> None:
        made = [gang(f"job-{i}", size, 100, mebibytes=500, required=RACK) for i in range(count)]
        super().__init__(
            node_count, [each for objects in made for each in objects[1:]], [objects[0] for objects in made]
        )

    def more_labels(self, index: int) -> dict[str, str]:
        return {RACK: f"rack-{index // 100}"}

    def load(self, lab: Lab) -> None:
        serve_groups(lab)
        super().load(lab)

    def check(self, pods: list[Object]) -> None:
        super().check(pods)
        racks = {(each["metadata"]["labels"]["app"], int(node_of(each).removeprefix("node-")) // 100) for each in pods}
        assert len(racks) == len(self.existing), "a gang is spread over racks"


class Devices(Workload):
    """Six pods for each node of eight GPUs. Each has a claim for one, and every third shuns the first."""

    def __init__(self, node_count: int) -> None:
        names = [f"pod-{i}" for i in range(6 * node_count)]
        self.lowest = {name: 0 if i % 3 else 1 for i, name in enumerate(names)}
        index = f"device.attributes['{GPU_DRIVER}'].index"
        claims = [gpu_claim(name, selectors=selectors(f"{index} >= {lowest}")) for name, lowest in self.lowest.items()]
        slices = [gpus(f"node-{i}", 8) for i in range(node_count)]
        pods = [pod(name, 100, 500, app="web", **claiming(name)) for name in names]
        super().__init__(node_count, pods, [gpu_class(), *slices, *claims])

    def check_live(self, lab: Lab) -> None:
        super().check_live(lab)
        assert_devices_are_sound(lab)
        for claim in lab.items("ResourceClaim"):
            [device] = devices_of(claim)
            assert int(device.rpartition("-")[2]) >= self.lowest[name_of(claim)], "a device selector is broken"


def uniform(count: int, rule: Object) -> list[Object]:
    return [pod(f"pod-{i}", 100, 500, app="web", **rule) for i in range(count)]


def apps(app_count: int, pod_count: int, millicpu: range, mebibytes: range) -> list[Object]:
    """Many apps, interleaved, each with its own size and rule."""
    dice = random.Random(1)
    kinds: list[Object] = []
    for index in range(max(1, app_count)):
        app, in_pool = f"app-{index}", {"nodeSelector": {"pool": f"pool-{index % 10}"}}
        rules: list[Object] = [{}, spread(app), spread(app, HOST, "ScheduleAnyway"), apart(app), near(app), in_pool]
        kinds.append(
            dice.choice(rules) | {"app": app, "millicpu": dice.choice(millicpu), "mebibytes": dice.choice(mebibytes)}
        )
    return [pod(f"pod-{i}", **kinds[i % len(kinds)]) for i in range(pod_count)]


def unique(count: int) -> list[Object]:
    """Almost no two pods ask for the same, so nothing can be reused between them."""
    dice = random.Random(1)
    return [pod(f"pod-{i}", dice.randrange(10, 120), dice.randrange(64, 1024), app="job") for i in range(count)]


def preemption(nodes: int) -> Workload:
    """Every node is full of four small pods; each urgent pod must evict three."""
    low = [pod(f"low-{i}", 900, 500, app="low", nodeName=f"node-{i % nodes}") for i in range(4 * nodes)]
    urgent = [pod(f"pod-{i}", 3000, 500, app="web", priorityClassName="urgent") for i in range(nodes)]
    return Workload(nodes, urgent, [*priorities(urgent=10), *low])


def production_pod(index: int, host: str) -> Object:
    """A running pod with the sidecar, settings, probes, volumes and status that real ones have."""
    app = f"app-{index // 20}"
    made = pod(
        f"{app}-{index}", 100, 256, app=app, nodeName=host, labels={f"example.test/tag-{i}": app for i in range(6)}
    )
    probe = {"httpGet": {"path": "/healthz", "port": 8080}}
    main = made["spec"]["containers"][0] | {
        "image": f"example.test/{app}@sha256:{index // 20:064x}",
        "env": [{"name": f"SETTING_{i}", "value": f"https://{app}.example.test/setting/{i}"} for i in range(25)],
        "volumeMounts": [{"name": f"config-{i}", "mountPath": f"/etc/{app}/{i}", "readOnly": True} for i in range(4)],
        "livenessProbe": probe,
        "readinessProbe": probe,
    }
    made["spec"]["containers"] = [main, main | {"name": "sidecar"}]
    made["spec"]["volumes"] = [{"name": f"config-{i}", "configMap": {"name": f"{app}-{i}"}} for i in range(4)]
    made["metadata"]["annotations"] = {f"example.test/note-{i}": f"{index:0128x}" for i in range(6)}
    state = {
        "image": main["image"],
        "imageID": main["image"],
        "containerID": f"containerd://{index:064x}",
        "ready": True,
    }
    statuses = [{"name": name, "restartCount": 0, **state} for name in ("main", "sidecar")]
    return made | {"status": {"phase": "Running", "containerStatuses": statuses}}


# Each takes the number of nodes.
LIVE: dict[str, Callable[[int], Workload]] = {
    "basic": lambda n: Workload(n, uniform(2 * n, {})),
    "spread": lambda n: Workload(n, uniform(n, spread("web"))),
    "anti-affinity": lambda n: Workload(n, uniform(n * 4 // 5, apart("web"))),
    "preferred-affinity": lambda n: Workload(n, uniform(n, near("web"))),
    "mixed": lambda n: Workload(n, apps(n // 10, 2 * n, range(50, 900), range(64, 4096))),
    "preemption": lambda n: preemption(n // 5),
    "devices": lambda n: Devices(n // 10),
}
# These break no rule if their pods go to the nodes in turn, so a client that decides nothing can bind them.
BOUND_IN_TURN = ["basic", "spread", "anti-affinity", "preferred-affinity"]
# berth alone. Starting up counts, so each is compared with `basic` cut to as many pods.
GANGS: dict[str, Callable[[int], Workload]] = {
    "gangs-small": lambda n: Gangs(n, n * 3 // 20, 4),
    "gangs-large": lambda n: Gangs(n, 3, n // 5),
}
OFFLINE: dict[str, Callable[[int], Workload]] = {
    "apps": lambda n: Workload(n, apps(30 * n // 50, 30 * n, range(10, 120), range(64, 1024))),
    "unique": lambda n: Workload(n, unique(30 * n)),
}
