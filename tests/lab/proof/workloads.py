"""Random workloads, and random changes to them."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from lab.api import Object
from lab.objects import HOST, TOLERATES_CORDON, ZONE, apart, make, name_of, near, spread, term

PRIORITIES = {"low": -10, "high": 100, "top": 1000}
HARDENED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
DEDICATED = {"key": "dedicated", "effect": "NoSchedule"}


def spec_of(workload: Object) -> Object:
    """Of its pods."""
    spec: Object = workload["spec"]["template"]["spec"]
    return spec


def size_field(workload: Object) -> str:
    return "parallelism" if workload["kind"] == "Job" else "replicas"


def _resources(chance: Random, millicpu: int) -> Object:
    amounts = {"cpu": f"{millicpu}m", "memory": f"{chance.choice([64, 128, 256, 512])}Mi"}
    both = {"requests": amounts, "limits": amounts | {"cpu": f"{millicpu * chance.choice([1, 2])}m"}}
    ways: list[Object] = [both, {"requests": amounts}, {"limits": amounts}, {}]
    return chance.choices(ways, [10, 6, 2, 1])[0]


def _container(chance: Random, name: str, millicpu: int, is_hardened: bool) -> Object:
    made = {"name": name, "image": f"example.test/{name}:1", "resources": _resources(chance, millicpu)}
    return made | ({"securityContext": dict(HARDENED)} if is_hardened else {})


def _placement(chance: Random, app: str) -> Object:
    per_revision = spread(app, chance.choice([HOST, ZONE]))
    per_revision["topologySpreadConstraints"][0]["matchLabelKeys"] = ["pod-template-hash"]
    beside_first = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term("app0", ZONE)]}}
    weighted: list[tuple[Object, int]] = [
        ({}, 18),
        (apart(app), 5),
        (apart(app, ZONE), 1),
        (apart("app0"), 1),
        (spread(app, ZONE), 3),
        (spread(app, HOST), 2),
        (spread(app, HOST, "ScheduleAnyway"), 2),
        (per_revision, 2),
        (near("app0"), 1),
        ({"affinity": beside_first}, 1),
        ({"nodeSelector": {ZONE: chance.choice("ab")}}, 2),
        ({"tolerations": [TOLERATES_CORDON]}, 1),
        ({"tolerations": [DEDICATED | {"operator": "Exists"}]}, 2),
    ]
    return chance.choices([rule for rule, _ in weighted], [weight for _, weight in weighted])[0]


def _pod_spec(chance: Random, kind: str, app: str, millicpu: int) -> Object:
    is_hardened = chance.random() < 0.5
    spec: Object = {"containers": [_container(chance, "main", millicpu, is_hardened)]}
    if chance.random() < 0.15:
        is_sidecar = chance.random() < 0.5
        helper = _container(chance, "helper", 50 if is_sidecar else millicpu + 100, is_hardened)
        spec["initContainers"] = [helper | ({"restartPolicy": "Always"} if is_sidecar else {})]
    if chance.random() < (0.35 if kind == "DaemonSet" else 0.1):
        port = 9100 if kind == "DaemonSet" else chance.choice([8080, 8081])
        spec["containers"][0]["ports"] = [{"containerPort": port, "hostPort": port}]
    if chance.random() < 0.3:
        spec["priorityClassName"] = chance.choice(list(PRIORITIES))
    if kind == "Job":
        spec["restartPolicy"] = "Never"
    return spec if kind == "DaemonSet" else spec | _placement(chance, app)


def _deployment(chance: Random) -> Object:
    paces: list[tuple[int | str, int | str]] = [("25%", "25%"), ("25%", "25%"), (1, 0), (0, 1), (1, 1), ("100%", 0)]
    surge, unavailable = chance.choice([*paces, ("50%", "50%"), (0, "10%")])
    rolling = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}
    return {"strategy": {"type": "Recreate"} if chance.random() < 0.15 else rolling}


def _stateful_set(chance: Random) -> Object:
    rolling = {"type": "RollingUpdate", "rollingUpdate": {"partition": chance.choice([0, 0, 0, 1, 2])}}
    return {
        "serviceName": "peers",
        "podManagementPolicy": chance.choice(["OrderedReady", "Parallel"]),
        "updateStrategy": {"type": "OnDelete"} if chance.random() < 0.1 else rolling,
    }


def _daemon_set(chance: Random) -> Object:
    surge, unavailable = chance.choice([(0, 1), (0, 2), (1, 0), (2, 0)])
    rolling = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}
    return {"updateStrategy": {"type": "OnDelete"} if chance.random() < 0.1 else rolling}


def _job(chance: Random) -> Object:
    spec: Object = {"backoffLimit": chance.choice([0, 0, 1, 6, 6]), "completions": 10}
    if chance.random() < 0.4:
        on_eviction: Object = {"onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}
        on_signal: Object = {"onExitCodes": {"operator": "In", "values": [42]}}
        rule: Object = chance.choice([on_eviction, on_eviction, on_signal])
        spec["podFailurePolicy"] = {"rules": [{"action": chance.choice(["Ignore", "Ignore", "FailJob"]), **rule}]}
    return spec


STRATEGIES = {"Deployment": _deployment, "StatefulSet": _stateful_set, "DaemonSet": _daemon_set, "Job": _job}


def random_workload(chance: Random, kind: str, namespace: str, app: str, millicpu: int, replicas: int) -> Object:
    labels = {"app": app, "tier": chance.choice(["front", "back"])}
    template = {"metadata": {"labels": labels}, "spec": _pod_spec(chance, kind, app, millicpu)}
    made = make(kind, app, {"namespace": namespace}, spec={"template": template, **STRATEGIES[kind](chance)})
    if kind != "Job":
        made["spec"]["selector"] = {"matchLabels": {"app": app}}
    if kind != "DaemonSet":
        made["spec"][size_field(made)] = replicas
    return made


# Changes that a release makes to a workload


def new_image(_: Random, workload: Object) -> None:
    spec_of(workload)["containers"][0]["image"] = "example.test/main:2"


def new_setting(_: Random, workload: Object) -> None:
    workload["spec"]["template"]["metadata"]["annotations"] = {"example.test/checksum": "2"}


def new_resources(chance: Random, workload: Object) -> None:
    spec_of(workload)["containers"][0]["resources"] = _resources(chance, chance.randrange(100, 1500, 100))


def new_size(chance: Random, workload: Object) -> None:
    if workload["kind"] != "DaemonSet":
        field = size_field(workload)
        workload["spec"][field] = max(0, workload["spec"][field] + chance.choice([-2, -1, 1, 1, 2, 3]))


def new_placement(chance: Random, workload: Object) -> None:
    spec = spec_of(workload)
    for field in ("affinity", "topologySpreadConstraints", "nodeSelector", "tolerations"):
        spec.pop(field, None)
    is_daemon = workload["kind"] == "DaemonSet"
    spec |= {"nodeSelector": {ZONE: "a"}} if is_daemon else _placement(chance, name_of(workload))


def new_priority(chance: Random, workload: Object) -> None:
    spec_of(workload)["priorityClassName"] = chance.choice([*PRIORITIES, "top", "absent"])


def new_strategy(chance: Random, workload: Object) -> None:
    drawn = STRATEGIES[workload["kind"]](chance)
    workload["spec"] |= {field: drawn[field] for field in ("strategy", "updateStrategy") if field in drawn}
    new_image(chance, workload)


def more_privilege(chance: Random, workload: Object) -> None:
    host_path = {"volumes": [{"name": "logs", "hostPath": {"path": "/var/log"}}]}
    spec_of(workload).update(chance.choice([host_path, {"hostPID": True}, {"securityContext": {"runAsUser": 0}}]))


def immutable_change(chance: Random, workload: Object) -> None:
    spec = workload["spec"]
    if workload["kind"] == "Job":
        spec["completions"] += 1
    elif workload["kind"] == "StatefulSet" and chance.random() < 0.7:
        other = "Parallel" if spec["podManagementPolicy"] == "OrderedReady" else "OrderedReady"
        spec |= chance.choice([{"serviceName": "others"}, {"podManagementPolicy": other}])
    else:
        spec["selector"] = {"matchLabels": dict(spec["template"]["metadata"]["labels"])}


CHANGES: dict[Callable[[Random, Object], None], int] = {
    new_image: 8,
    new_setting: 3,
    new_resources: 6,
    new_size: 6,
    new_placement: 3,
    new_priority: 3,
    new_strategy: 3,
    more_privilege: 1,
    immutable_change: 1,
}
