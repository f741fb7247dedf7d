"""The autoscaler and devices. Pods ask for little cpu, so only devices fill a node."""

import json

import pytest

from autoscale_plans import edited, growth, plan, pods, pool, running
from lab import holds_for, wait_for
from lab.autoscaler import refused, replica
from lab.devices import (
    FINALIZER,
    GPU_DRIVER,
    claiming,
    claiming_from,
    gpu_claim,
    gpu_class,
    gpu_template,
    gpus,
    selectors,
)
from lab.gangs import gang
from lab.machines import described, group
from lab.objects import make, node, now, pod, ready_condition, workload

CATALOGUE = [gpu_class(), gpu_template("one")]
MEMORY = make("ConfigMap", "cluster-autoscaler-status-devices", {"namespace": "kube-system"})
TWO_GPUS = described(dra_driver=GPU_DRIVER, gpu_count="2")
SECOND = gpu_template("second", selectors=selectors(f"device.attributes['{GPU_DRIVER}'].index == 1"))
ROLE = make("ClusterRole", "berth-autoscaler")


def wanting(count, template="one"):
    return pods(count, 100, **claiming_from(template))


def using(host, index):
    """A running pod, and the claim that it has from the template."""
    name = f"{host}-{index}"
    user = running(name, host, **claiming_from("one"))
    user["status"] = user["status"] | {"resourceClaimStatuses": [{"name": "one", "resourceClaimName": name}]}
    claim = gpu_claim(name)
    owner = {"apiVersion": "v1", "kind": "Pod", "name": name, "controller": True}
    claim["metadata"] |= {"finalizers": [FINALIZER], "ownerReferences": [owner]}
    result = {"request": "gpu", "driver": GPU_DRIVER, "pool": host, "device": f"gpu-{index}"}
    claim["status"] = {
        "allocation": {"devices": {"results": [result]}},
        "reservedFor": [{"resource": "pods", "name": name}],
    }
    return [user, claim]


def young(objects, name):
    return edited(objects, "Node", name, metadata={"creationTimestamp": now()})


DAEMON = workload("DaemonSet", pod("daemon", **claiming_from("one")))
BROKEN = {"taints": [{"key": "broken", "effect": "NoSchedule"}]}
BOUGHT = {
    "like its nodes": ([*pool("plain"), *pool("g", 1), gpus("g0", 2), *wanting(5)], {"g": 3}),
    "as annotated": ([*pool("plain"), *pool("g", notes=TWO_GPUS), *wanting(3)], {"g": 2}),
    "by selector": ([*pool("g", 1), gpus("g0", 2), SECOND, *wanting(3, "second")], {"g": 3}),
    "a shared claim": ([*pool("g", notes=TWO_GPUS), gpu_claim("c", count=2), *pods(3, 100, **claiming("c"))], {"g": 1}),
    "a device's taint is its own": ([*pool("g", 1), gpus("g0", 2, **BROKEN), *wanting(2)], {"g": 2}),
    "upcoming devices count": ([*pool("g", notes=TWO_GPUS, target=2), *wanting(4)], {}),
    "a driver that is starting": ([*young(pool("g", 2), "g1"), gpus("g0", 2), *wanting(4)], {}),
    "one that never started": ([*pool("g", 2), gpus("g1", 2), *wanting(4)], {"g": 3}),
    "a daemon takes one of each node's": ([*pool("g", notes=TWO_GPUS), DAEMON, *wanting(3)], {"g": 3}),
    "a gang": ([*pool("g", notes=TWO_GPUS), *gang("job", 4, 100, **claiming_from("one"))], {"g": 2}),
    "a node imagined without the attribute": (
        [
            *pool("bare", notes=TWO_GPUS, target=1),
            *pool("g", 1, target=2),
            gpus("g0", 2),
            SECOND,
            *wanting(2, "second"),
        ],
        {},
    ),
}


@pytest.mark.parametrize("objects, wanted", BOUGHT.values(), ids=BOUGHT)
def test_nodes_are_bought_for_claims(berth, objects, wanted):
    assert growth(plan(berth, [*CATALOGUE, *objects], status=0)) == wanted


def test_a_pod_that_no_groups_devices_suit_is_told_why(berth):
    result = plan(
        berth, [*CATALOGUE, *pool("g", notes=TWO_GPUS), *pool("plain"), SECOND, *wanting(1, "second")], status=1
    )

    (message,) = (each["message"] for each in result.json["unhelped"])
    assert "no such key: index" in message and "default/plain: cannot allocate all claims" in message


def test_a_limit_on_gpus_counts_devices(berth):
    notes = described(dra_driver=GPU_DRIVER, gpu_count="2", labels="cluster-api/accelerator=t4")

    assert growth(plan(berth, [*CATALOGUE, *pool("g", notes=notes), *wanting(6)], "--gpu-total=t4:0:5", status=1)) == {
        "g": 2
    }


@pytest.mark.parametrize(
    "others, removed, reason",
    [
        ([gpus("spare", 1)], [{"node": "g0"}], None),
        ([gpus("spare", 1), *using("spare", 0)], [], "NoPlaceToMovePods"),
        ([gpus("spare", 4), *using("g0", 1), *using("g0", 2)], [], "NotUnderutilized"),
    ],
    ids=["a free device", "none", "busy devices"],
)
def test_scale_down_counts_devices(berth, others, removed, reason):
    result = plan(berth, [*CATALOGUE, *pool("g", 1), gpus("g0", 4), *using("g0", 0), node("spare"), *others])

    assert result.json["scaleDown"] == removed
    assert [each["reason"] for each in result.json["kept"]] == ([reason] if reason else [])


def test_a_node_whose_driver_is_starting_is_not_removed(berth):
    assert plan(berth, [*CATALOGUE, *young(pool("g", 1, notes=TWO_GPUS), "g0")]).json["scaleDown"] == []


def test_live_devices_are_remembered_at_size_zero_and_across_a_restart(lab, cloud, autoscaler):
    nodes = cloud.add(group("g", 1))
    (first,) = cloud.created
    settled = ready_condition(True) | {"lastTransitionTime": "2020-01-01T00:00:00Z"}
    lab.patch_status(node(first), {"conditions": [settled]})
    lab.add(gpu_class(), gpus(first, 2))
    before = autoscaler.start("--leader-elect=false")
    (record,) = wait_for(lambda: lab.find(MEMORY), 20, "the devices to be stored")["data"].values()
    assert json.loads(record)["version"] == 1
    wait_for(lambda: cloud.deleted, 20, "the group to empty")
    before.stop()
    lab.remove(gpus(first))

    for i in range(3):
        lab.add(gpu_claim(f"c{i}"), refused(f"p{i}", 100, **claiming(f"c{i}")))
    autoscaler.start("--leader-elect=false")

    wait_for(lambda: len(lab.items("Node")) == 2, 20, "two nodes")
    holds_for(lambda: cloud.replicas(nodes) == 2, 4, "it waits for their drivers")
    assert autoscaler.resizes() == [("g", 0), ("g", 2)]
    assert autoscaler.metric('nodes_count{state="notStarted"}') == 2


def test_live_older_rights_still_scale_and_keep_pods_with_claims(lab, cloud, autoscaler):
    rules = [rule for rule in lab.get(ROLE)["rules"] if rule["apiGroups"] != ["resource.k8s.io"]]
    lab.patch(ROLE, {"rules": rules})
    nodes = cloud.add(group("g", 2, annotations=TWO_GPUS))
    user, idle = cloud.created
    lab.add(gpu_claim("c"), replica("user", user, **claiming("c")))

    running_berth = autoscaler.start("-v=2")

    wait_for(lambda: cloud.deleted == [idle], 20, "the idle node to go")
    running_berth.wait_for_log("some kinds of resource.k8s.io are unknown")
    assert cloud.replicas(nodes) == 1
    autoscaler.may_lack = "/apis/resource.k8s.io/"


def test_live_a_record_that_cannot_be_read_or_is_of_other_machines_is_not_used(lab, cloud, autoscaler):
    stamp = "LabMachineTemplate/{} cpu=4 memory=32Gi"
    records = {
        "later": (2, stamp.format("later")),
        "replaced": (1, stamp.format("older")),
        "good": (1, stamp.format("good")),
    }
    data = {}
    for name, (version, machines) in records.items():
        uid = lab.get(cloud.add(group(name, bounds=(0, 1))))["metadata"]["uid"]
        data[uid] = json.dumps({"version": version, "machines": machines, "slices": [gpus("gone")]})
    lab.add(MEMORY | {"data": data}, gpu_class())
    for i in range(2):
        lab.add(gpu_claim(f"c{i}"), refused(f"p{i}", 100, **claiming(f"c{i}")))

    autoscaler.start().wait_for_log("this berth reads only version 1")

    lab.wait_for_event(
        refused("p1"), "NotTriggerScaleUp", "default/later, default/replaced: cannot allocate all claims"
    )
    assert wait_for(autoscaler.resizes, 10, "a purchase") == [("good", 1)]
