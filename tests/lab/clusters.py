"""Seeded random clusters and pods that reach the corners of each scheduler plugin."""

from __future__ import annotations

import random
from typing import Any

from lab.api import Object
from lab.objects import DRIVER, HOST, ZONE, make, one_of

THEMES = ("core", "config", "preemption", "volumes")
NAMESPACES = {"shop": "retail", "mail": "retail", "batch": "data"}
APPS, ZONES, POOLS = ("web", "db", "cache"), ("a", "b", "c"), ("general", "fast", "spot")
IMAGES = {
    "example.test/small:1": 40_000_000,
    "example.test/big:2": 900_000_000,
    "example.test/plain:latest": 300_000_000,
}
GPU = "example.test/gpu"

FIXTURES = [
    *(make("Namespace", name, {"labels": {"team": team}}) for name, team in NAMESPACES.items()),
    *(make("PriorityClass", name, value=value) for name, value in {"low": -5, "mid": 100, "high": 1000}.items()),
    make("PriorityClass", "polite", value=500, preemptionPolicy="Never"),
    make("CSIDriver", DRIVER, spec={"storageCapacity": True}),
    make("StorageClass", "now", provisioner=DRIVER, volumeBindingMode="Immediate"),
    make("StorageClass", "local", provisioner="kubernetes.io/no-provisioner", volumeBindingMode="WaitForFirstConsumer"),
    make("StorageClass", "late", provisioner=DRIVER, volumeBindingMode="WaitForFirstConsumer"),
    make(
        "StorageClass",
        "zonal",
        provisioner="other.example.test",
        volumeBindingMode="WaitForFirstConsumer",
        allowedTopologies=[{"matchLabelExpressions": [{"key": ZONE, "values": ["a", "b"]}]}],
    ),
]


class Cluster(random.Random):
    """One cluster: `objects` and `config` describe it, and each call of `pod` makes another pod for it."""

    def __init__(self, theme: str, seed: int, nodes: int = 0) -> None:
        super().__init__(f"{theme}-{seed}")
        self.theme = theme
        self.nodes = [f"n{i}" for i in range(nodes or self.randint(3, 12))]
        self.claims: list[str] = []
        self.config = self.profile() if theme == "config" else {}
        self.objects = [*map(self.node, self.nodes), *self.owners(), *self.budgets()]
        if theme == "volumes":
            self.objects += self.storage()
        density = 4 if theme == "preemption" else self.choice([1, 2, 3])
        self.objects += [self.running(f"old-{i}") for i in range(density * len(self.nodes))]

    def odds(self, chance: float) -> bool:
        return self.random() < chance

    def maybe(self, chance: float, **fields: Any) -> Object:
        return fields if self.odds(chance) else {}

    def some(self, values: Any, most: int = 2) -> list[Any]:
        return self.sample(list(values), self.randint(1, min(most, len(values))))

    def node(self, name: str) -> Object:
        cpu = self.choice(["2", "3920m", "4"] if self.theme == "preemption" else ["2", "3920m", "8", "15500m"])
        room = {
            "cpu": cpu,
            "memory": self.choice(["7901Mi", "16Gi", "33G"]),
            "ephemeral-storage": "50Gi",
            "pods": self.choice(["4", "110", "110", "110", "110"]),
        } | self.maybe(0.35, **{GPU: self.choice("124")})
        labels = {HOST: name, "pool": self.choice(POOLS), "generation": self.choice("1359")}
        labels |= self.maybe(0.9, **{ZONE: self.choice(ZONES)}) | self.maybe(0.4, ssd="")
        taints = [
            {"key": key, "value": self.choice("xy"), "effect": effect}
            for key, effect, chance in [
                ("dedicated", "NoSchedule", 0.12),
                ("broken", "NoExecute", 0.05),
                ("spot", "PreferNoSchedule", 0.25),
                ("old", "PreferNoSchedule", 0.15),
            ]
            if self.odds(chance)
        ]
        images = [{"names": [image], "sizeBytes": size} for image, size in IMAGES.items() if self.odds(0.4)]
        return make(
            "Node",
            name,
            {"labels": labels},
            spec={"taints": taints} | self.maybe(0.08, unschedulable=True),
            status={"allocatable": room, "capacity": room, "images": images},
        )

    def owners(self) -> list[Object]:
        found = []
        for app in APPS:
            labels = {"app": app, "revision": "1"}
            template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "x"}]}}
            found.append(
                make(
                    "ReplicaSet",
                    app,
                    {"namespace": "shop"},
                    spec={"replicas": 0, "selector": {"matchLabels": labels}, "template": template},
                )
            )
            if self.odds(0.5):
                found.append(
                    make(
                        "Service",
                        app,
                        {"namespace": self.choice(list(NAMESPACES))},
                        spec={"clusterIP": "None", "selector": {"app": app}},
                    )
                )
        return found

    def budgets(self) -> list[Object]:
        return [
            make(
                "PodDisruptionBudget",
                app,
                {"namespace": "shop"},
                spec={"maxUnavailable": 1, "selector": {"matchLabels": {"app": app}}},
                status={"disruptionsAllowed": self.choice([0, 0, 1, 2]), "observedGeneration": 1},
            )
            for app in APPS
            if self.theme == "preemption" and self.odds(0.5)
        ]

    def volume(self, name: str, storage_class: str, phase: str, modes: list[str], **spec: Any) -> Object:
        place = self.choice([one_of(ZONE, *self.some(ZONES)), one_of(HOST, *self.some(self.nodes, 3))])
        pinned = self.maybe(0.6, nodeAffinity={"required": {"nodeSelectorTerms": [{"matchExpressions": [place]}]}})
        return make(
            "PersistentVolume",
            name,
            self.maybe(0.2, labels={ZONE: "__".join(self.some(ZONES))}),
            status={"phase": phase},
            spec={
                "capacity": {"storage": self.choice(["5Gi", "20Gi", "100Gi"])},
                "accessModes": modes,
                "storageClassName": storage_class,
                "csi": {"driver": DRIVER, "volumeHandle": name},
                **pinned,
                **spec,
            },
        )

    def storage(self) -> list[Object]:
        found = [
            make(
                "CSINode",
                node,
                spec={
                    "drivers": [
                        {"name": DRIVER, "nodeID": node} | self.maybe(0.8, allocatable={"count": self.randint(1, 4)})
                    ]
                },
            )
            for node in self.nodes
            if self.odds(0.9)
        ]
        found += [
            make(
                "CSIStorageCapacity",
                f"room-{zone}",
                {"namespace": "shop"},
                storageClassName="late",
                nodeTopology={"matchLabels": {ZONE: zone}},
                capacity=self.choice(["8Gi", "500Gi"]),
                **self.maybe(0.3, maximumVolumeSize="12Gi"),
            )
            for zone in ZONES
            if self.odds(0.8)
        ]
        found += [self.volume(f"free-{i}", "local", "Available", ["ReadWriteOnce"]) for i in range(5)]
        for i in range(30):
            name, bound = f"claim-{i}", i < 18
            modes = ["ReadWriteOncePod" if bound and self.odds(0.15) else "ReadWriteOnce"]
            spec = {
                "accessModes": modes,
                "resources": {"requests": {"storage": self.choice(["1Gi", "10Gi", "50Gi"])}},
                "storageClassName": "now" if bound or i == 29 else self.choice(["local", "late", "zonal"]),
            }
            claim = make("PersistentVolumeClaim", name, {"namespace": "shop"}, spec=spec)
            if bound:
                spec["volumeName"] = f"disk-{i}"
                claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
                claim["status"] = {"phase": "Bound"}
                found.append(
                    self.volume(f"disk-{i}", "now", "Bound", modes, claimRef={"namespace": "shop", "name": name})
                )
            found.append(claim)
            self.claims.append(name)
        return found

    def profile(self) -> Object:
        resources = [{"name": name, "weight": self.randint(1, 4)} for name in ["cpu", "memory", GPU] if self.odds(0.8)]
        strategy: Object = {
            "type": self.choice(["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"]),
            "resources": resources,
        }
        if strategy["type"] == "RequestedToCapacityRatio":
            strategy["requestedToCapacityRatio"] = {
                "shape": [{"utilization": u, "score": self.randint(0, 10)} for u in (0, 40, 100)]
            }
        defaults = [
            {
                "maxSkew": self.randint(1, 3),
                "topologyKey": key,
                "whenUnsatisfiable": self.choice(["DoNotSchedule", "ScheduleAnyway"]),
            }
            for key in self.some([HOST, ZONE])
        ]
        arguments = {
            "NodeResourcesFit": {"scoringStrategy": strategy} | self.maybe(0.2, ignoredResources=[GPU]),
            "NodeResourcesBalancedAllocation": {
                "resources": [{"name": name, "weight": 1} for name in ["cpu", "memory", GPU]]
            },
            "InterPodAffinity": {
                "hardPodAffinityWeight": self.choice([0, 1, 50]),
                "ignorePreferredTermsOfExistingPods": self.odds(0.5),
            },
            "PodTopologySpread": {"defaultingType": "List", "defaultConstraints": defaults},
            "NodeAffinity": {"addedAffinity": self.node_affinity(pinned=False)},
        }
        scorers = self.sample([*arguments, "TaintToleration", "ImageLocality"], 3)
        return {
            "pluginConfig": [{"name": name, "args": args} for name, args in arguments.items() if self.odds(0.5)],
            "plugins": self.maybe(
                0.7,
                score={
                    "enabled": [{"name": name} | self.maybe(0.8, weight=self.randint(1, 9)) for name in scorers[:2]],
                    "disabled": [{"name": self.choice([scorers[2], scorers[2], "*"])}],
                },
            )
            | self.maybe(0.15, multiPoint={"disabled": [{"name": "NodePorts"}]}),
        }

    def node_term(self) -> Object:
        return {
            "matchExpressions": self.some(
                [
                    one_of(ZONE, *self.some(ZONES)),
                    one_of("pool", *self.sample(POOLS, 2)),
                    {"key": ZONE, "operator": "NotIn", "values": [self.choice(ZONES)]},
                    {"key": "ssd", "operator": self.choice(["Exists", "DoesNotExist"])},
                    {"key": "generation", "operator": self.choice(["Gt", "Lt"]), "values": [self.choice("348")]},
                ]
            )
        }

    def node_affinity(self, pinned: bool) -> Object:
        terms = [
            {"matchFields": [one_of("metadata.name", self.choice(self.nodes))]} if pinned else self.node_term()
            for _ in range(self.randint(1, 2))
        ]
        wishes = [{"weight": self.randint(1, 100), "preference": self.node_term()} for _ in range(self.randint(1, 3))]
        return self.maybe(
            0.6, requiredDuringSchedulingIgnoredDuringExecution={"nodeSelectorTerms": terms}
        ) | self.maybe(0.6, preferredDuringSchedulingIgnoredDuringExecution=wishes)

    def selector(self) -> Object:
        forms: list[Object] = [
            {"matchLabels": {"app": self.choice(APPS)}},
            {"matchExpressions": [one_of("app", *self.some(APPS))]},
            {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": [self.choice(APPS)]}]},
            {},
        ]
        return self.choices(forms, [12, 4, 2, 1])[0]

    def pod_term(self, keys: list[str]) -> Object:
        teams = self.choice([{}, {"matchLabels": {"team": "retail"}}, {"matchLabels": {"team": "data"}}])
        return (
            {"labelSelector": self.selector(), "topologyKey": self.choice(keys)}
            | self.maybe(0.15, namespaceSelector=teams)
            | self.maybe(0.15, namespaces=self.some(NAMESPACES))
            | self.maybe(0.1, matchLabelKeys=["revision"])
        )

    def pod_affinity(self, required: float, keys: list[str]) -> Object:
        wishes = [
            {"weight": self.randint(1, 100), "podAffinityTerm": self.pod_term([HOST, ZONE])}
            for _ in range(self.randint(1, 2))
        ]
        terms = [self.pod_term(keys) for _ in range(self.choice([1, 1, 2]))]
        return self.maybe(required, requiredDuringSchedulingIgnoredDuringExecution=terms) | self.maybe(
            0.2, preferredDuringSchedulingIgnoredDuringExecution=wishes
        )

    def spread(self, key: str) -> Object:
        hard, policies = self.odds(0.5), ["Honor", "Ignore"]
        return (
            {
                "maxSkew": self.choice([1, 1, 2, 3]),
                "topologyKey": key,
                "labelSelector": self.selector(),
                "whenUnsatisfiable": "DoNotSchedule" if hard else "ScheduleAnyway",
            }
            | self.maybe(0.2 * hard, minDomains=self.randint(2, 5))
            | self.maybe(0.2, matchLabelKeys=["revision"])
            | self.maybe(0.3, nodeAffinityPolicy=self.choice(policies))
            | self.maybe(0.3, nodeTaintsPolicy=self.choice(policies))
        )

    def container(self, name: str, large: bool) -> Object:
        requests = (
            self.maybe(0.85, cpu=self.choice(["1", "1500m", "2.5"] if large else ["0", "50m", "0.25", "700m", "1"]))
            | self.maybe(0.8, memory=self.choice(["64Mi", "500M", "1.5Gi", "2e9"]))
            | self.maybe(0.08, **{"ephemeral-storage": "30Gi"})
        )
        port = {"containerPort": 80, "hostPort": self.choice([80, 53]), "protocol": self.choice(["TCP", "TCP", "UDP"])}
        port |= self.maybe(0.4, hostIP=self.choice(["127.0.0.1", "127.0.0.2", "0.0.0.0"]))
        return {
            "name": name,
            "image": self.choice([*IMAGES, "example.test/plain", "example.test/rare:3"]),
            "resources": {"requests": requests} | self.maybe(0.06, limits={GPU: "1"}),
        } | self.maybe(0.15 * (name in ("main", "init-0")), ports=[port])

    def pod(self, name: str, old: bool = False) -> Object:
        app, urgent = self.choice(APPS), self.theme == "preemption" and not old
        namespace = "shop" if self.claims or self.odds(0.7) else self.choice(list(NAMESPACES))
        meta: Object = {"namespace": namespace, "labels": {"app": app, "revision": self.choice("112")}}
        if namespace == "shop" and self.odds(0.4):
            meta["ownerReferences"] = [
                {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": "0", "controller": True}
            ]
        calm = 0.3 if old or self.theme in ("preemption", "volumes") else 1
        inits = [
            self.container(f"init-{i}", False) | self.maybe(0.5, restartPolicy="Always")
            for i in range(self.randint(1, 3))
        ]
        spec: Object = (
            {
                "containers": [
                    self.container("main", urgent),
                    *([self.container("helper", False)] if self.odds(0.2) else []),
                ],
                "affinity": {
                    "podAffinity": self.pod_affinity(0.12 * calm, [HOST, ZONE, ZONE]),
                    "podAntiAffinity": self.pod_affinity(0.2 * calm, [HOST, HOST, HOST, ZONE]),
                }
                | self.maybe(0.35 * calm, nodeAffinity=self.node_affinity(self.odds(0.2))),
                "tolerations": [
                    toleration
                    for toleration in [
                        {"key": "dedicated", "value": "x"},
                        {"key": "spot", "operator": "Exists", "effect": "PreferNoSchedule"},
                        {"key": "node.kubernetes.io/unschedulable", "operator": "Exists", "effect": "NoSchedule"},
                        {"operator": "Exists", "effect": self.choice(["", "NoExecute", "NoSchedule"])},
                    ]
                    if self.odds(0.18)
                ],
            }
            | self.maybe(0.15, initContainers=inits)
            | self.maybe(0.07, overhead={"cpu": "120m", "memory": "100Mi"})
        )
        spec |= self.maybe(0.12 * calm, nodeSelector={"pool": self.choice(POOLS)})
        spec |= self.maybe(
            0.4 * calm, topologySpreadConstraints=[self.spread(key) for key in self.some([HOST, ZONE, "pool"])]
        )
        if "initContainers" not in spec and not urgent:
            spec |= self.maybe(0.05, resources={"requests": {"cpu": "2", "memory": "4Gi"}})
        if self.theme == "preemption":
            spec["priorityClassName"] = self.choice(
                ["low", "", "", "mid"] if old else ["", "mid", "mid", "high", "high", "high", "polite"]
            )
        if self.claims and self.odds(0.5 if old else 0.95):
            claims = self.some(self.claims[:18] if old else [*self.claims, "absent"])
            spec["volumes"] = [{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims]
        return make("Pod", name, meta, spec=spec)

    def started(self) -> Object:
        """Start times differ, which makes the choice among preemption candidates unique."""
        stamp = (
            f"2024-03-{self.randint(1, 28):02}T{self.randrange(24):02}:{self.randrange(60):02}:{self.randrange(60):02}Z"
        )
        return {"phase": "Running", "startTime": stamp}

    def running(self, name: str) -> Object:
        pod = self.pod(name, old=True)
        pod["spec"]["nodeName"] = self.choice(self.nodes)
        pod["status"] = self.started() | self.maybe(0.06, phase=self.choice(["Succeeded", "Failed"]))
        return pod
