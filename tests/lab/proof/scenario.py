"""All that a seed draws: a cluster, the policies laid over it once it runs, and a drain or a release."""

from __future__ import annotations

import copy
from random import Random

from lab.api import Object
from lab.objects import budget, make, name_of, node, node_of, pod, priorities
from lab.proof.state import State
from lab.proof.workloads import CHANGES, DEDICATED, PRIORITIES, new_size, random_workload, spec_of

ENFORCE = "pod-security.kubernetes.io/enforce"
UNITS = {"m": 1, "Mi": 1, "Gi": 1024, "": 1000}  # to millicores and mebibytes


def scheduler_of(seed: int) -> str:
    return "kube-scheduler" if seed % 3 == 0 else "berth"


def question_of(seed: int) -> str:
    return "drain" if seed % 2 else "release"


def _amount(quantity: str) -> int:
    digits = quantity.rstrip("mMGi")
    return int(digits) * UNITS[quantity[len(digits) :]]


def _asked(pod: Object, resource: str) -> int:
    """Roughly what a quota counts. It only serves to put the quota near the edge."""
    if resource == "pods":
        return 1
    side, name = resource.split(".")
    containers = pod["spec"]["containers"] + pod["spec"].get("initContainers", [])
    return sum(_amount(each["resources"].get(side, {}).get(name, "0")) for each in containers)


class Scenario:
    """Each step has its own stream of chance, since where pods start is up to the scheduler and varies."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.namespace, self._elsewhere = f"shop{seed}", f"other{seed}"
        chance = self._chance("cluster")
        is_drain = question_of(seed) == "drain"  # which needs a node to spare, if it is to be safe half of the time
        count = chance.choice([3, 4, 4, 5, 5]) if is_drain else chance.randint(2, 4)
        sizes = [chance.choice([2000, 2000, 3000]) for _ in range(count)]
        self.nodes = [node(f"n{i}", size, zone="ab"[i % 2], room={"memory": "4Gi"}) for i, size in enumerate(sizes)]
        if len(sizes) > 2 and chance.random() < 0.15:
            self.nodes[-1]["spec"]["taints"] = [DEDICATED]
        self.limit_range = self._limit_range(100) if chance.random() < 0.5 else None
        self.keeps_pending_pods = chance.random() < 0.15
        fullness = chance.uniform(0.2, 0.65) if is_drain else chance.uniform(0.4, 0.95)
        self.workloads = self._fill(chance, int(sum(sizes) * fullness))
        self.bare_pods = []
        if chance.random() < 0.1:
            self.bare_pods.append(pod("bare", 200, namespace=self._elsewhere, nodeName="n0"))

    def _chance(self, step: str) -> Random:
        return Random(f"{self.seed}/{step}")

    def _fill(self, chance: Random, millicpu: int) -> list[Object]:
        made = [random_workload(chance, "DaemonSet", self.namespace, "agent", 200, 0)] if chance.random() < 0.4 else []
        millicpu -= 200 * len(self.nodes) * len(made)
        count = chance.randint(2, 4)
        for number in range(count):
            kind = chance.choices(["Deployment", "StatefulSet", "Job"], [6, 3, 1.5])[0]
            replicas = chance.randint(1, 2 if kind == "Job" else 4)
            each = min(1500, max(100, round(millicpu / count / replicas * chance.uniform(0.7, 1.3) / 50) * 50))
            namespace = self.namespace if chance.random() < 0.8 else self._elsewhere
            made.append(random_workload(chance, kind, namespace, f"app{number}", each, replicas))
        return made

    def _limit_range(self, millicpu: int, **bounds: object) -> Object:
        request, limit = {"cpu": f"{millicpu}m", "memory": "64Mi"}, {"cpu": "1600m", "memory": "512Mi"}
        limits: list[Object] = [{"type": "Container", "defaultRequest": request, "default": limit}]
        limits += [{"type": "Pod", **bounds}] if bounds else []
        return make("LimitRange", "limits", {"namespace": self.namespace}, spec={"limits": limits})

    def foundations(self) -> list[Object]:
        namespaces = [make("Namespace", name) for name in (self.namespace, self._elsewhere)]
        return [*namespaces, *self.nodes, *priorities(**PRIORITIES), *filter(None, [self.limit_range])]

    def _quota(self, chance: Random, state: State) -> Object:
        pods = [each for each in state.pods if each["metadata"]["namespace"] == self.namespace]
        resource = chance.choice(["pods", "pods", "requests.cpu", "requests.cpu", "requests.memory", "limits.cpu"])
        spec: Object = {}
        if chance.random() < 0.25:
            name, operator = chance.choice(list(PRIORITIES)), chance.choice(["In", "NotIn"])
            scope = {"scopeName": "PriorityClass", "operator": operator, "values": [name]}
            spec["scopeSelector"] = {"matchExpressions": [scope]}
            pods = [each for each in pods if (each["spec"].get("priorityClassName") == name) == (operator == "In")]
        used = sum(_asked(each, resource) for each in pods)
        step, unit = (1, "") if resource == "pods" else (400, "m") if resource.endswith("cpu") else (256, "Mi")
        spec["hard"] = {resource: f"{max(0, used + step * chance.choice([-1, 0, 0, 1, 1, 2, 4, 10]))}{unit}"}
        return make("ResourceQuota", "quota", {"namespace": self.namespace}, spec=spec)

    def _budgets(self, chance: Random) -> list[Object]:
        rules: list[Object] = [{"maxUnavailable": most} for most in (1, 1, 1, 1, 2, "25%", "50%", 0)]
        rules += [{"minAvailable": least} for least in (1, 1, 2, "50%")]
        made = [
            budget(name_of(each), each["metadata"]["namespace"], **chance.choice(rules))
            for each in self.workloads
            if chance.random() < (0.35 if each["kind"] in ("Deployment", "StatefulSet") else 0.1)
        ]
        if chance.random() < 0.1:
            made.append(budget("front", self.namespace, **chance.choice(rules)))
            made[-1]["spec"]["selector"] = {"matchLabels": {"tier": "front"}}
        return made

    def policies(self, state: State) -> list[Object]:
        """They come after the pods, so running pods may well break them."""
        chance = self._chance("policies")
        made = self._budgets(chance)
        if chance.random() < 0.4:
            made.append(self._quota(chance, state))
        if chance.random() < 0.35:
            level = chance.choice(["privileged", "baseline", "baseline", "baseline", "restricted"])
            made.append(make("Namespace", self.namespace, {"labels": {ENFORCE: level}}))
        if chance.random() < 0.12:
            bounds: Object = chance.choice([{}, {}, {"max": {"cpu": "1500m"}}, {"min": {"cpu": "300m"}}])
            made.append(self._limit_range(chance.choice([100, 900]), **bounds))
        return made

    def deletions(self) -> list[Object]:
        chance = self._chance("deletions")
        in_use = sorted({spec_of(each).get("priorityClassName", "") for each in self.workloads} - {""})
        return [make("PriorityClass", chance.choice(in_use))] if in_use and chance.random() < 0.1 else []

    def node_to_drain(self, state: State) -> str:
        names = sorted({node_of(each) for each in state.pods if state.to_evict(node_of(each))} - {""})
        return self._chance("drain").choice(names or ["n0"])

    def release(self, state: State) -> list[Object]:
        """Policies first. It leaves alone the workloads that have pending pods already."""
        chance = self._chance("release")
        whole = [each for each in self.workloads if not state.unfinished(name_of(each))]
        made = copy.deepcopy(chance.sample(whole, min(len(whole), chance.choice([0, 1, 1, 1, 1, 2, 2, 3]))))
        for each in made:
            if each["kind"] == "Job" and chance.random() < 0.7:  # almost any other change is refused
                new_size(chance, each)
                continue
            for change in chance.choices(list(CHANGES), list(CHANGES.values()), k=chance.choice([1, 1, 2])):
                change(chance, each)
        if not made or chance.random() < 0.15:
            kind = chance.choice(["Deployment", "Deployment", "StatefulSet", "DaemonSet", "Job"])
            millicpu, replicas = chance.randrange(100, 1200, 100), chance.randint(1, 3)
            made.append(random_workload(chance, kind, self.namespace, "fresh", millicpu, replicas))
            if chance.random() < 0.4:
                spec_of(made[-1])["priorityClassName"] = "top"
        if not state.quotas and chance.random() < 0.1:
            made.insert(0, self._quota(chance, state))
        return made
