"""Each suggestion is applied to the manifests as docs/explain.md describes it, and the pod must then fit."""

import copy

import pytest

from lab.clusters import FIXTURES, Cluster
from lab.objects import HOST, ZONE, apart, name_of, node, pod, spread, term
from offline import ask, taint

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def containers(spec):
    return [*spec["containers"], *spec.get("initContainers", [])]


def lower_request(spec, resource, total):
    """The value is the whole pod's, so one container gets all of it."""
    for container in containers(spec):
        for amounts in container["resources"].values():
            amounts.pop(resource, None)
    spec.get("overhead", {}).pop(resource, None)
    spec.get("resources", {}).get("requests", {}).pop(resource, None)
    spec["containers"][0]["resources"]["requests"][resource] = total


def drop_node_affinity(affinity, key):
    for each in affinity[REQUIRED]["nodeSelectorTerms"]:
        before = each.get("matchExpressions", [])
        each["matchExpressions"] = [expression for expression in before if expression["key"] != key]
        if before and not each["matchExpressions"] and not each.get("matchFields"):
            del affinity[REQUIRED]
            return


def prefer(affinity, original, index):
    wanted = original[REQUIRED][index]
    affinity[REQUIRED] = [each for each in affinity[REQUIRED] if each != wanted]
    affinity.setdefault(PREFERRED, []).append({"weight": 100, "podAffinityTerm": wanted})


def apply(change, objects, original):
    spec, key, value = objects[-1]["spec"], change.get("key"), change.get("value")
    target = next((obj for obj in objects if obj["kind"] == "Node" and name_of(obj) == change.get("node")), None)
    rules = spec.get("topologySpreadConstraints", [])
    rule = next((r for r in rules if r["topologyKey"] == key and r["whenUnsatisfiable"] == "DoNotSchedule"), None)
    match change["action"]:
        case "RemoveGates":
            del spec["schedulingGates"]
        case "Uncordon" | "RemoveTaint":
            target["spec"]["unschedulable"] = bool(key) and target["spec"].get("unschedulable", False)
            gone = key or "node.kubernetes.io/unschedulable"
            target["spec"]["taints"] = [each for each in target["spec"].get("taints", []) if each["key"] != gone]
        case "Tolerate":
            spec.setdefault("tolerations", []).append({"key": key, "value": value, "effect": change["effect"]})
        case "SetNodeSelector":
            spec["nodeSelector"][key] = value
        case "DropNodeSelector":
            del spec["nodeSelector"][key]
        case "DropNodeAffinity":
            drop_node_affinity(spec["affinity"]["nodeAffinity"], key)
        case "LabelNode":
            target["metadata"]["labels"][key] = value
        case "DropHostPort":
            for container in containers(spec):
                container["ports"] = [port for port in container.get("ports", []) if port["hostPort"] != value]
        case "LowerRequest":
            lower_request(spec, key, value)
        case "HonorNodeTaints":
            rule["nodeTaintsPolicy"] = "Honor"
        case "DropMinDomains":
            del rule["minDomains"]
        case "RaiseMaxSkew":
            rule["maxSkew"] = value
        case "ScheduleAnyway":
            rule["whenUnsatisfiable"] = "ScheduleAnyway"
        case "PreferPodAffinity" | "PreferPodAntiAffinity":
            field = "p" + change["action"].removeprefix("PreferP")
            prefer(spec["affinity"][field], original["affinity"][field], change["index"])
        case "RemovePod":
            objects[:] = [o for o in objects if o["kind"] != "Pod" or full_name(o) != change["pod"]]
        case "AddNodeLike":
            added = copy.deepcopy(target)
            added["metadata"]["name"] = added["metadata"]["labels"][HOST] = "added"
            lasting = [t for t in added["spec"].get("taints", []) if not t["key"].startswith("node.kubernetes.io/")]
            objects.insert(0, added | {"spec": {"taints": lasting}})
        case action:
            pytest.fail(f"unknown action {action}")


def full_name(obj):
    return f"{obj['metadata']['namespace']}/{name_of(obj)}"


def check_suggestions(berth, objects):
    """The pod comes last. Returns the actions that were tried."""
    name, tried = full_name(objects[-1]), []
    for suggestion in ask(berth, objects, "explain", name)["suggestions"]:
        changed = copy.deepcopy(objects)
        for change in suggestion["changes"]:
            apply(change, changed, objects[-1]["spec"])
            tried.append(change["action"])
        fitting = [verdict["name"] for verdict in ask(berth, changed, "explain", name)["nodes"] if verdict["fits"]]
        assert len(fitting) == suggestion["fitCount"] > 0, suggestion
        assert suggestion["node"] in [None, *fitting], suggestion
    return tried


@pytest.mark.parametrize("theme", ["core", "preemption", "volumes"])
def test_on_random_clusters(berth, theme, seed, size):
    tried, classes = [], [each for each in FIXTURES if each["kind"] == "PriorityClass"]
    for number in range(seed, seed + 6 * size):
        cluster = Cluster(theme, number, nodes=3)
        for index in range(4):
            tried += check_suggestions(berth, [*classes, *cluster.objects, cluster.pod(f"new-{index}")])
    assert tried


def test_the_rarer_actions(berth):
    few_zones = spread("web")
    few_zones["topologySpreadConstraints"][0]["minDomains"] = 3
    old = pod("old", app="web", nodeName="n1")
    sick = [taint("node.kubernetes.io/not-ready", effect=effect) for effect in ("NoSchedule", "NoExecute")]
    scenes = [
        [node("n1"), old, pod("web", **few_zones)],
        [node("n1"), node("n2", zone="b", taints=sick), old, pod("web", **spread("web"))],
        [node("n1", labels={"pool": "general"}), pod("web", nodeSelector={"pool": "genral", "disk": "ssd"})],
        [node("n1"), old, pod("web", schedulingGates=[{"name": "quota"}], **apart("web"))],
        [node("n1"), pod("web", affinity={"podAffinity": {REQUIRED: [term("db", ZONE)]}})],
    ]
    assert {action for objects in scenes for action in check_suggestions(berth, objects)} >= {
        *("DropMinDomains", "RaiseMaxSkew", "ScheduleAnyway", "HonorNodeTaints", "RemoveTaint", "SetNodeSelector"),
        *("DropNodeSelector", "LabelNode", "RemoveGates", "PreferPodAffinity", "PreferPodAntiAffinity", "AddNodeLike"),
    }
