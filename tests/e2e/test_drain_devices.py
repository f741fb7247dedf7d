"""Devices in drains, rolls and audits: first from files, then on the real API server and claim controller."""

import pytest

from drain_cases import app, digest, limit, nodes, plan
from lab import wait_for
from lab.devices import (
    FINALIZER,
    GPU_DRIVER,
    assert_devices_are_sound,
    claiming,
    claiming_from,
    gpu_claim,
    gpu_class,
    gpu_template,
    gpus,
    selectors,
)
from lab.maintenance import deployment
from lab.objects import TOLERATES_CORDON, make, node, pod
from offline import ask

BASE = [gpu_class(extendedResourceName="example.test/gpu"), gpu_template("one")]
FABRIC = gpus("fabric")  # one device, which every node reaches
FABRIC["spec"] = {key: value for key, value in FABRIC["spec"].items() if key != "nodeName"} | {"allNodes": True}


def allocated(name, pool, index, *users, owner=None):
    result = {"request": "gpu", "driver": GPU_DRIVER, "pool": pool, "device": f"gpu-{index}"}
    there = {"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [pool]}]}]}
    allocation = {"devices": {"results": [result]}} | ({} if pool == "fabric" else {"nodeSelector": there})
    made = gpu_claim(name)
    made["metadata"]["finalizers"] = [FINALIZER]
    if owner:
        made["metadata"]["ownerReferences"] = [{"apiVersion": "v1", "kind": "Pod", "name": owner, "controller": True}]
    return made | {
        "status": {"allocation": allocation, "reservedFor": [{"resource": "pods", "name": u} for u in users]}
    }


def templated(name, host, index=0, pool=None, **spec):
    """A Deployment of one pod, with the claim that was made for it."""
    *owners, one = app(name, host, **claiming_from("one"), **spec)
    one["status"] = one["status"] | {"resourceClaimStatuses": [{"name": "one", "resourceClaimName": name}]}
    return [*owners, one, allocated(name, pool or host, index, f"{name}-0", owner=f"{name}-0")]


def extended(name, host):
    *owners, one = app(name, host, limits={"example.test/gpu": "1"})
    one["status"] = one["status"] | {"extendedResourceClaimStatus": {"resourceClaimName": name}}
    made = allocated(name, host, 0, f"{name}-0", owner=f"{name}-0")
    made["metadata"]["annotations"] = {"resource.kubernetes.io/extended-resource-claim": "true"}
    return [*owners, one, made]


def sharing(*names, **spec):
    users = [each for name in names for each in app(name, "n1", **claiming("shared"), **spec)]
    return [*users, allocated("shared", "n1", 0, *(f"{name}-0" for name in names))]


def quota(count):
    return make("ResourceQuota", "gpus", spec={"hard": {"gpu.deviceclass.resource.k8s.io/devices": str(count)}})


def cluster(counts, *objects):
    """Nodes n1 and on, with so many devices each."""
    slices = [gpus(f"n{number}", count) for number, count in enumerate(counts, 1) if count]
    return [*nodes(len(counts)), *slices, *BASE, *objects]


# name: the cluster, what follows `drain n1`, and the digest
DRAINS = {
    "to the node with a free device": (cluster([1, 0, 1], *templated("a", "n1")), "", "a-0>n3@1"),
    "a device in use": (cluster([1, 1], *templated("a", "n1"), *templated("b", "n2")), "", "a-0!NoRoom"),
    "one device for two": (cluster([2, 1], *templated("a", "n1"), *templated("b", "n1", 1)), "", "a-0>n2@1 b-0!NoRoom"),
    "it may wait": (cluster([1, 0], *templated("a", "n1")), "--allow-pending", "a-0>pending@1"),
    "its own device on the network": (cluster([0, 0], FABRIC, *templated("a", "n1", pool="fabric")), "", "a-0>n2@1"),
    "which a surge cannot have": (
        cluster([0, 0], FABRIC, *templated("a", "n1", pool="fabric"), *limit("a", minAvailable=1)),
        "--surge", "a-0!DisruptionBudget"),
    "a surge with a device to spare": (
        cluster([1, 1], *templated("a", "n1"), *limit("a", minAvailable=1)), "--surge", "a-0+n2@1"),
    "a surge's claim is over the quota": (
        cluster([1, 1], *templated("a", "n1"), *limit("a", minAvailable=1), quota(1)), "--surge",
        "a-0!DisruptionBudget"),
    "or within it": (
        cluster([1, 1], *templated("a", "n1"), *limit("a", minAvailable=1), quota(2)), "--surge", "a-0+n2@1"),
    "a replacement takes over its share of a quota": (cluster([1, 1], *templated("a", "n1"), quota(1)), "", "a-0>n2@1"),
    "unless that has been lowered": (cluster([1, 1], *templated("a", "n1"), quota(0)), "", "a-0!NoReplacement"),
    "a pod that stays keeps its device": (
        cluster([1, 0], FABRIC, *templated("a", "n1", pool="fabric", nodeSelector={"no": "such"}),
                *templated("b", "n1")), "", "a-0!NoRoom b-0!NoRoom"),
    "a named claim moves": (cluster([1, 0, 1], *sharing("a")), "", "a-0>n3@1"),
    "with all its users": (cluster([1, 1], *sharing("a", "b")), "", "a-0>n2@1 b-0>n2@1"),
    "unless one stays": (cluster([1, 1], *sharing("a", "b")), "--pod-selector=app=a", "a-0!NoRoom"),
    "or is kept by its budget": (
        cluster([1, 1], *sharing("a", "b"), *limit("b", minAvailable=1)), "", "a-0!NoRoom b-0!DisruptionBudget"),
    "a pod that tolerates the cordon follows its claim back": (
        cluster([1, 1], *sharing("a", tolerations=[TOLERATES_CORDON])), "", "a-0!ReturnsToNode"),
    "an extended resource": (cluster([1, 0, 1], *extended("a", "n1")), "", "a-0>n3@1"),
    "its claim within a quota": (cluster([1, 1], *extended("a", "n1"), quota(1)), "", "a-0>n2@1"),
    "its claim over a quota": (cluster([1, 1], *extended("a", "n1"), quota(0)), "", "a-0!NoReplacement"),
    "an extended resource in use": (cluster([1, 1], *extended("a", "n1"), *templated("b", "n2")), "", "a-0!NoRoom"),
    "a victim gives its device back": (
        [node("n1"), node("n2", 1000), node("n3", 500), FABRIC, *BASE, *app("a", "n1", 1000, priority=9),
         *templated("b", "n2", pool="fabric")], "", "a-0>n2@1 b-0~n3@1"),
}  # fmt: skip


@pytest.mark.parametrize(("objects", "flags", "expected"), DRAINS.values(), ids=DRAINS)
def test_plan(berth, objects, flags, expected):
    result = plan(berth, objects, "drain", "n1", *flags.split())

    assert digest(result) == expected
    assert result["safe"] == ("!" not in expected)


@pytest.mark.parametrize(("millicpu", "unknown"), [(2000, ["SharedClaim"]), (4000, [])])
def test_a_small_pod_may_take_a_shared_claim_where_a_large_one_cannot_follow(berth, millicpu, unknown):
    users = [*app("a", "n1", **claiming("shared")), *app("b", "n1", 3000, **claiming("shared"))]
    hosts = [node("n1"), node("n2", millicpu), node("n3"), *map(gpus, ("n1", "n2", "n3")), *app("other", "n3", 800)]
    result = plan(berth, [*hosts, *BASE, *users, allocated("shared", "n1", 0, "a-0", "b-0")], "drain", "n1")

    assert (result["blockers"], result["unknown"]) == ([], unknown)


def test_a_file_without_the_claims_of_its_running_pods_gives_no_yes(berth):
    taken = cluster([1, 1], *templated("a", "n1"), *templated("b", "n2"))

    assert plan(berth, [each for each in taken if each["kind"] != "ResourceClaim"], "drain", "n1")["safe"] is None


def test_a_blocker_says_what_is_lacking(berth):
    taken = cluster([1, 0, 1], *templated("a", "n1"), *templated("b", "n3"))
    (lacking,) = plan(berth, taken, "drain", "n1")["blockers"]
    (pinned,) = plan(berth, cluster([1, 1], *sharing("a", "b")), "drain", "n1", "--pod-selector=app=a")["blockers"]

    example = lacking["detail"].partition("Node n3: ")[2]
    assert "request gpu" in example and "default/b" in example
    assert lacking["remedy"].startswith("free or add devices")
    assert "Claim default/shared stays where it is, since it is still in use by b-0." in pinned["detail"]


def test_a_search_that_gives_up_is_neither_yes_nor_no(berth):
    ten = str(list(range(10)))
    costly = "".join(f"{ten}.exists({name}, " for name in "abcd") + f"device.attributes['{GPU_DRIVER}'].index < 0))))"
    objects = cluster([1] * 2000, *templated("a", "n1"), gpu_template("one", selectors=selectors(costly)))
    for index, each in enumerate(objects):
        if each["kind"] == "ResourceSlice":
            each["spec"]["devices"][0]["attributes"]["index"]["int"] = index

    result = plan(berth, objects, "drain", "n1")

    assert (result["safe"], result["unknown"], digest(result)) == (None, ["Search"], "a-0!NoRoom")


def test_a_roll_passes_one_spare_device_along(berth):
    users = [*templated("a", "n1"), *templated("b", "n2")]

    spare = plan(berth, cluster([1, 1, 1], *users), "roll", "--max-unavailable=2")
    full = plan(berth, cluster([1, 1], *users), "roll", "--max-unavailable=2")

    assert (spare["waves"], spare["pending"]) == ([["n1"], ["n2"], ["n3"]], [])
    assert (full["waves"], [each["wave"] for each in full["pending"]]) == ([["n1"], ["n2"]], [1, 2])


@pytest.mark.parametrize(
    ("objects", "lost"),
    [
        (cluster([1, 1], *templated("a", "n1")), []),
        (cluster([1, 1], *sharing("a", "b")), []),
        (cluster([1, 1], *templated("a", "n1"), *templated("b", "n2")), ["Node/n1", "Node/n2"]),
        (cluster([1, 0], *extended("a", "n1")), ["Node/n1"]),
    ],
)
def test_an_audit_counts_devices(berth, objects, lost):
    findings = ask(berth, objects, "audit", "--checks=NodeLoss")["findings"]

    assert [finding["object"] for finding in findings] == lost
    assert all("for lack of devices" in finding["detail"] for finding in findings)


def start_on_n1(site, *objects):
    site.lab.start_controllers("resourceclaim-controller")
    site.populate(node("n1"), gpu_class(), gpu_template("one"), gpus("n1", 2), *objects)
    site.populate(node("n2"), node("n3"))


@pytest.mark.parametrize("scheduler", ["berth", "kube-scheduler"], indirect=True)
def test_a_drain_moves_claims_once_there_are_devices(site):
    sharers = [deployment(name, **claiming("shared")) for name in ("left", "right")]
    start_on_n1(site, gpu_claim("shared"), deployment("own", **claiming_from("one")), *sharers)

    refusal = site.run("drain", "n1", status=1)
    assert "cannot allocate all claims" in refusal.stderr and not site.evictions()

    site.lab.add(gpus("n3", 2))
    site.run("drain", "n1")

    assert site.is_settled() and site.apps_on("n3") == ["left", "own", "right"]
    assert_devices_are_sound(site.lab)


def test_a_drain_holds_the_devices_of_its_later_waves(site):
    start_on_n1(site, deployment("web", 2, **claiming_from("one")))
    site.lab.add(gpus("n3", 2))
    site.start_unready("web")
    drain = site.start("drain", "n1")
    wait_for(lambda: site.apps_on("n3") == ["web"], 30, "the first replacement")

    rival = site.lab.create(pod("rival", **claiming_from("one")))
    site.lab.wait_until_refused(rival, "devices held for a replacement")
    site.make_ready("web")

    assert drain.wait(60) == 0
    assert site.apps_on("n3") == ["web", "web"]
    assert_devices_are_sound(site.lab)


def test_without_the_right_to_list_devices_nothing_is_known_to_be_safe(site):
    start_on_n1(site, deployment("own", **claiming_from("one")))
    site.lab.add(gpus("n3"))
    groups = ["", "apps", "batch", "policy", "storage.k8s.io", "scheduling.k8s.io", "node.k8s.io", "autoscaling"]
    site.lab.add_user("old", {"apiGroups": groups, "resources": ["*"], "verbs": ["*"]})
    old = f"--kubeconfig={site.lab.kubeconfig('old')}"

    result = site.berth.run("drain", "n1", "--plan", "-ojson", old, status=1).json
    audit = site.berth.run("audit", "--checks=NodeLoss", "-ojson", old).json
    drained = site.berth.run("drain", "n1", old)

    assert result["safe"] is None and {"ResourceClaim", "ResourceSlice"} <= set(result["unknown"])
    assert audit["incomplete"] == ["NodeLoss"]
    assert "not known to be safe" in drained.stderr and site.apps_on("n3") == ["own"]
