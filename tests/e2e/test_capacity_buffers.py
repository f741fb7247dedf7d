"""CapacityBuffers. Nodes have 4 cpu, so each has room for one pod of 3."""

import json

import pytest

from autoscale_plans import full, growth, plan, pool, running, template
from lab import holds_for, wait_for
from lab.autoscaler import replica
from lab.devices import GPU_DRIVER, claiming_from, gpu_class, gpu_template
from lab.machines import described, group
from lab.objects import HOST, ZONE, apart, budget, claim, condition, definition, make, pod, spread, term, workload

API = "autoscaling.x-k8s.io/v1beta1"
BESIDE_WEB = {"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term("web", HOST)]}}}


def buffer(name="spare", of="worker", **spec):
    reference = {"podTemplateRef": {"name": of}} if isinstance(of, str) else {"scalableRef": of}
    meta = {"name": name, "namespace": "default"}
    return {"apiVersion": API, "kind": "CapacityBuffer", "metadata": meta, "spec": reference | spec}


def web(kind="Deployment"):
    return {"apiGroup": "apps", "kind": kind, "name": "web"}


def labelled(made):
    made["template"]["metadata"]["labels"] = {"app": "web"}
    return made


def quota(cpu):
    return make("ResourceQuota", "team", {"namespace": "default"}, spec={"hard": {"requests.cpu": cpu}})


def sizes(result):
    return [(each["replicas"], each["ready"], each["coming"]) for each in result.json["capacityBuffers"]]


def removed(result):
    return [each["node"] for each in result.json["scaleDown"]]


ELEVEN = workload("Deployment", pod("web", 10), replicas=11)
WITH_DISKS = workload("StatefulSet", pod("web", 10), replicas=0, volumeClaimTemplates=[claim("data", "absent")])
COUNTS = {
    "replicas": ([buffer(replicas=3)], [3]),
    "none": ([buffer(replicas=0, limits={"cpu": "9"})], [0]),
    "limits alone": ([buffer(limits={"cpu": "10", "memory": "1Ti"})], [3]),
    "replicas within limits": ([buffer(replicas=5, limits={"cpu": "6"})], [2]),
    "a percentage rounds up": ([ELEVEN, buffer(of=web(), percentage=20)], [3]),
    "the larger of the two": ([ELEVEN, buffer(of=web(), percentage=20, replicas=4)], [4]),
    "a set with disks": ([WITH_DISKS, buffer(of=web("StatefulSet"), replicas=2)], [2]),
    "a quota is shared": ([quota("10"), buffer("a", replicas=2), buffer("b", replicas=2)], [2, 1]),
    "another strategy": ([buffer(replicas=3, provisioningStrategy="standby")], []),
}


@pytest.mark.parametrize("case", COUNTS)
def test_a_buffer_asks_for_as_many_pods_as_cluster_autoscaler_would(berth, case):
    objects, counts = COUNTS[case]
    result = plan(berth, [*pool("a"), template(), *objects], status=0)

    assert (sizes(result), result.json["warnings"]) == ([(count, 0, count) for count in counts], [])


UNUSABLE = {
    'PodTemplate "absent" is missing': buffer(of="absent", replicas=1),
    'Deployment "web" is missing': buffer(of=web(), replicas=1),
    "does not know the pods of a Rollout": buffer(of=web("Rollout"), replicas=1),
    "needs replicas, limits, or a percentage": buffer(percentage=10),
    "either a podTemplateRef or a scalableRef": buffer(replicas=1, scalableRef=web()),
    "limits name nothing that its pod requests": buffer(limits={"nvidia.com/gpu": "1"}),
    "all buffers together may ask for 20000": buffer(replicas=2**31 - 1),
}


@pytest.mark.parametrize("cause", UNUSABLE)
def test_a_buffer_that_cannot_be_used_says_why(berth, cause):
    result = plan(berth, [*pool("a"), template(), UNUSABLE[cause]], status=1)

    (warning,) = result.json["warnings"]
    assert (growth(result), warning.startswith("CapacityBuffer default/spare keeps no room: ")) == ({}, True)
    assert cause in warning


ZONES = [*pool("a"), *pool("b", zone="b")]
GPUS = [*pool("a", notes=described(dra_driver=GPU_DRIVER, gpu_count="2")), gpu_class(), gpu_template("one")]
PURCHASES = {
    "what is lacking": ([*pool("a", 1), template()], {"a": 4}),
    "not twice": ([*pool("a", target=4), template()], {}),
    "by its selector": ([*ZONES, template(nodeSelector={ZONE: "b"})], {"b": 4}),
    "apart from each other": ([*pool("a"), labelled(template(millicpu=100, **apart("web")))], {"a": 4}),
    "apart from real pods": (
        [*pool("a", 1), running("web", "a0"), labelled(template(millicpu=100, **apart("web")))],
        {"a": 5},
    ),
    "together": ([*pool("a"), labelled(template(millicpu=100, **BESIDE_WEB))], {"a": 1}),
    "spread": ([*pool("a", 1), *pool("b", 1, zone="b"), labelled(template(**spread("web")))], {"a": 2, "b": 2}),
    "with devices": ([*GPUS, template(millicpu=100, **claiming_from("one"))], {"a": 2}),
}


@pytest.mark.parametrize("case", PURCHASES)
def test_nodes_are_bought_for_a_buffer(berth, case):
    objects, bought = PURCHASES[case]

    assert growth(plan(berth, [*objects, buffer(replicas=4)], status=0)) == bought


def test_real_pods_go_first_whatever_the_buffers_priority(berth):
    objects = [*pool("a", bounds=(0, 1)), template(priority=1000), buffer(replicas=1), pod("real", 2000)]
    result = plan(berth, objects, status=1)

    assert [each["pod"] for each in result.json["helped"]] == ["default/real"]
    assert [each["pod"] for each in result.json["unhelped"]] == ["default/spare/buffer-0"]
    for form in ("-o=text", "-o=html"):
        assert "room for 0 of 1 pod is ready, for 1 there is none" in plan(berth, objects, form, status=1).stdout


def test_no_real_pod_is_placed_beside_one_that_does_not_exist(berth):
    objects = [*pool("a", 1), labelled(template()), buffer(replicas=1), pod("friend", **BESIDE_WEB)]

    assert [each["pod"] for each in plan(berth, objects, status=1).json["unhelped"]] == ["default/friend"]


@pytest.mark.parametrize("flags", [(), ("--consolidate", "--price-per-cpu=1")])
def test_only_as_many_nodes_stay_as_the_buffer_needs(berth, flags):
    small = [running(f"web{i}", f"a{i}", 500, app="web") for i in (1, 2)]
    objects = [*pool("a", 5), *full("a0"), *small, budget("web", maxUnavailable=1), labelled(template())]
    result = plan(berth, [*objects, buffer(replicas=2)], *flags, status=0)

    assert (len(removed(result)), growth(result), sizes(result)) == (2, {}, [(2, 2, 0)])
    assert not [each for each in result.json["moves"] if "buffer" in each["pod"]]
    assert not [text for text in result.json["warnings"] if "buffer" in text]
    ignored = plan(berth, [*objects, buffer(replicas=2)], *flags, "--capacity-buffer-pod-injection-enabled=false")
    assert len(removed(ignored)) == 3


def test_buying_by_price_and_swapping_leave_room_for_a_buffer(berth):
    def offer(name, size, millicpu, price):
        return pool(name, size, millicpu=millicpu, notes=described(millicpu) | {"berth/price": price})

    def fleet(large):
        return [*offer("large", large, 16000, "10"), *offer("small", 0, 4000, "1"), template(), buffer(replicas=2)]

    assert growth(plan(berth, fleet(0), "--expander=price", status=0)) == {"small": 2}
    result = plan(berth, [*fleet(1), running("web", "large0", 2000)], "--consolidate", status=0)
    assert (growth(result), removed(result)) == ({"small": 3}, ["large0"])
    assert [each["pod"] for each in result.json["moves"]] == ["default/web"]
    assert [each["pods"] for each in result.json["swaps"]] == [1]
    idle = plan(berth, fleet(1), "--consolidate", status=0)
    assert (growth(idle), removed(idle), idle.json["moves"]) == ({"small": 2}, ["large0"], [])


def test_a_buffer_is_filled_refilled_kept_and_given_up(lab, berth, cloud, autoscaler):
    lab.install(definition(API, "CapacityBuffer"))
    nodes = cloud.add(group("a"))
    lab.create(template())
    autoscaler.start("--capacity-buffer-controller-enabled")
    spare = lab.create(buffer(replicas=2))

    def message():
        return condition({"status": {}} | lab.get(spare), "Provisioning").get("message")

    wait_for(lambda: message() == "room for 2 of 2 pods is ready", 30, "the room")
    status = lab.get(spare)["status"]
    assert (status["replicas"], condition(lab.get(spare), "ReadyForProvisioning")["status"]) == (2, "True")

    lab.add(replica("real", cloud.created[0], 3000))
    wait_for(lambda: len(cloud.created) == 3 and message() == "room for 2 of 2 pods is ready", 30, "more room")
    holds_for(lambda: autoscaler.resizes() == [("a", 2), ("a", 3)], 3, "the empty nodes stay")

    access = f"--kubeconfig={lab.kubeconfig()}"
    saved = json.loads(berth.run("snapshot", access, status=0).stdout)["items"]
    live = berth.run("autoscale", "--plan", "-o=json", access, status=0)
    assert sizes(live) == sizes(plan(berth, saved, status=0)) == [(2, 2, 0)]

    lab.remove(spare)
    wait_for(lambda: cloud.replicas(nodes) == 1, 30, "the spare nodes to go")
