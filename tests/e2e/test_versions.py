"""Whose rules berth follows, and what it makes of later releases. tests/unit/test_releases.c has each rule."""

import json

import pytest

from lab import wait_for
from lab.objects import DRIVER, claim, make, mounting, node, pod, storage_class, volume, workload
from offline import ask, listing, served


def explain(berth, objects, *flags):
    result = ask(berth, objects, "explain", "new", *flags)
    return result | {"nodes": {entry["name"]: entry for entry in result["nodes"]}}


def scores(result, plugin):
    return [entry["scores"].get(plugin, 0) for entry in result["nodes"].values()]


def with_status(obj, **status):
    return obj | {"status": obj.get("status", {}) | status}


def lopsided():
    """Its balance is 75 without the new pod, and 86 with it."""
    return [node("n1"), pod("old", 2000, 0, nodeName="n1"), pod("new", 100, 8192)]


def balance(result):
    return result["nodes"][0]["scores"]["NodeResourcesBalancedAllocation"]


def test_the_release_is_the_flags_or_the_snapshots_or_the_newest_kubelets(berth):
    objects = lopsided()
    assert balance(ask(berth, objects, "explain", "new")) == 86
    objects[0]["status"]["nodeInfo"]["kubeletVersion"] = "v1.36.1-eks-4"
    assert balance(ask(berth, objects, "explain", "new")) == 80

    source = {"taken": "2026-01-02T15:04:05Z", "completeKinds": ["Node", "Pod"], "kubernetesVersion": "1.35"}
    snapshot = json.dumps({"berthSnapshot": 1} | json.loads(listing(objects)) | {"berthSource": source})
    for flags, score in (((), 86), (("--kubernetes-version=1.36",), 80)):
        assert balance(berth.run("explain", "new", "-f", "-", "-o", "json", *flags, stdin=snapshot).json) == score


def test_a_snapshot_names_its_servers_release(lab, berth):
    taken = berth.run("snapshot", f"--kubeconfig={lab.kubeconfig()}").json

    assert taken["berthSource"]["kubernetesVersion"] == "1.34"


@pytest.mark.parametrize(("release", "word"), [("1.28", "older"), ("1.38", "newer")])
def test_a_release_that_berth_does_not_know_is_warned_of(berth, release, word):
    (warning,) = explain(berth, lopsided(), f"--kubernetes-version={release}")["warnings"]

    assert f"Kubernetes {release} is {word} than any that berth knows" in warning


@pytest.mark.parametrize("flag", ["--kubernetes-version=latest", "--kubernetes-version=2.1", "--feature-gates=Gate"])
def test_a_bad_release_or_gate_is_refused(berth, flag):
    assert f"{flag}: expected" in berth.run("simulate", "-f", "-", flag, stdin=listing(lopsided()), status=2).stderr


def cpu(millicpu):
    return {"cpu": f"{millicpu}m"}


@pytest.mark.parametrize(("release", "fits"), [("1.36", False), ("1.37", True)])
def test_containers_that_swap_their_requests_count_once_from_1_37(berth, release, fits):
    old = pod("old", nodeName="n1")
    old["spec"]["containers"] = [
        {"name": name, "image": "example.test/app:1", "resources": {"requests": cpu(asked)}}
        for name, asked in (("a", 1000), ("b", 2000))
    ]
    statuses = [
        {"name": name, "allocatedResources": cpu(held), "resources": {"requests": cpu(held)}}
        for name, held in (("a", 2000), ("b", 1000))
    ]
    objects = [node("n1"), with_status(old, containerStatuses=statuses), pod("new", 1000)]

    assert explain(berth, objects, f"--kubernetes-version={release}")["nodes"]["n1"]["fits"] == fits


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("--kubernetes-version=1.36", [0, 0]),
        ("--kubernetes-version=1.37", [50, 90]),
        ("--feature-gates=StorageCapacityScoring=true", [50, 90]),
    ],
)
@pytest.mark.parametrize("provisioned", [False, True])
def test_the_emptiest_storage_scores_best_from_1_37(berth, flag, expected, provisioned):
    sizes = {"n1": "2Gi", "n2": "10Gi"}
    objects = [*map(node, sizes), storage_class("fast"), claim("data", "fast"), pod("new", **mounting("data"))]
    objects.append(make("CSIDriver", DRIVER, spec={"storageCapacity": True}))
    for name, size in sizes.items():
        there = {"matchLabels": {"kubernetes.io/hostname": name}}
        pool = make("CSIStorageCapacity", name, storageClassName="fast", capacity=size, nodeTopology=there)
        objects.append(pool if provisioned else volume(name, "fast", name, size))

    assert scores(explain(berth, objects, flag), "VolumeBinding") == expected


@pytest.mark.parametrize(("flags", "nominated"), [((), None), (("--kubernetes-version=1.35",), "n1")])
def test_a_pod_is_nominated_before_a_slow_bind_from_1_35(lab, scheduler, flags, nominated):
    lab.add(node("n1"), storage_class("fast"), data := claim("data", "fast"))
    scheduler.start("--leader-elect=false", *flags)

    waiting = lab.create(pod("waiting", **mounting("data")))
    wait_for(lambda: "annotations" in lab.get(data)["metadata"], 40, "the claim to be given a node")
    lab.wait_until_bound(lab.create(pod("later")))

    wait_for(lambda: lab.get(waiting)["status"].get("nominatedNodeName") == nominated, 10, "the nomination")
    lab.create(volume("disk", "fast", "n1", claimRef={"namespace": "default", "name": "data"}))
    lab.start_controllers("persistentvolume-binder")
    assert lab.wait_until_bound(waiting, 60) == "n1"


@pytest.mark.parametrize(
    "spec",
    [
        {"tolerations": [{"key": "a", "operator": "Later"}]},
        {"tolerations": [{"key": "a", "effect": "Later"}]},
        {"topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "a", "whenUnsatisfiable": "Later"}]},
        {"preemptionPolicy": "Later"},
        {"containers": [{"name": "main", "ports": [{"hostPort": 80, "protocol": "Later"}]}]},
        {"initContainers": [{"name": "first", "restartPolicy": "Later"}]},
        {"containers": [{"name": "main", "restartPolicyRules": [{"action": "Later"}]}]},
    ],
)
def test_an_unknown_value_in_a_pod_is_never_read_as_another(berth, spec):
    result = berth.run("simulate", "-f", "-", stdin=listing([node("n1"), pod("new", **spec)]), status=None)

    assert result.status != 0 and "Later" in result.stdout + result.stderr


def test_a_servers_workload_with_an_unknown_strategy_is_warned_of(berth):
    web = served(workload("Deployment", pod("web"), strategy={"type": "Later"}))

    assert "an update strategy that berth does not know" in str(ask(berth, [node("n1"), web], "simulate")["warnings"])
