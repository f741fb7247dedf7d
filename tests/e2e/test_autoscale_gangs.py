"""The autoscaler and gangs. Nodes have 4 cpu, so each takes one pod of 3."""

import json

import pytest

from autoscale_plans import edited, growth, plan, pods, pool, running
from lab import holds_for, wait_for
from lab.gangs import COSCHEDULING, VOLCANO, gang, member, pod_group, serve_groups
from lab.machines import described, group
from lab.objects import HOST, ZONE, term

GPU = "nvidia.com/gpu"
GATED = {"schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}
TOGETHER = {"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term("job", ZONE)]}}}
GPUS = pool("gpu", notes=described(gpu_count="4", taints=f"{GPU}=present:NoSchedule"))


def upto(name, most, size=0, **more):
    return pool(name, size, (0, most), **more)


def job(size=4, millicpu=3000, **more):
    return gang("job", size, millicpu, **more)


def elastic(minimum, size):
    return [pod_group("job", minMember=minimum), *job(size)[1:]]


def preferring(objects):
    return edited(objects, "PodGroup", "job", metadata={"annotations": {"berth/topology-preferred": ZONE}})


def podless(api=VOLCANO, members=4, required=None, **resources):
    return pod_group("job", api, required=required, minMember=members, minResources=resources or {"cpu": "12"})


def in_pool(name, index):
    return member("job", index, 3000, nodeSelector={ZONE: name})


TWO_ROLES = [pod_group("job", minMember=3), in_pool("a", 0), in_pool("b", 1), in_pool("b", 2)]
SPANNING = edited(pool("a", 2), "Node", "a1", metadata={"labels": {ZONE: "b", HOST: "a1"}})

BOUGHT = {
    "whole": ([*upto("a", 4), *job()], {"a": 4}),
    "free room counts": ([*upto("a", 4, 3), *job()], {"a": 4}),
    "upcoming nodes count": ([*pool("a", 1, target=3), *job()], {"a": 4}),
    "not twice": ([*pool("a", target=4), *job()], {}),
    "over two groups": ([*upto("a", 2), *upto("b", 2, zone="b"), *job()], {"a": 2, "b": 2}),
    "members that need two groups": ([*pool("a"), *pool("b", zone="b"), *TWO_ROLES], {"a": 1, "b": 2}),
    "the domain that is large enough": ([*upto("a", 3), *upto("b", 4, zone="b"), *job(required=ZONE)], {"b": 4}),
    "the domain that has room": ([*pool("a"), *pool("b", 2, zone="b"), *job(required=ZONE)], {"b": 4}),
    "two groups of one domain": (
        [*upto("a", 2), *upto("b", 3, zone="b"), *upto("c", 2), *job(required=ZONE)],
        {"a": 2, "c": 2},
    ),
    "one node": ([*pool("a", 1), *pool("big", millicpu=16000), *job(required=HOST)], {"big": 1}),
    "a preferred domain": ([*upto("a", 3), *upto("b", 4, zone="b"), *preferring(job())], {"b": 4}),
    "no preferred domain": ([*upto("a", 2), *upto("b", 2, zone="b"), *preferring(job())], {"a": 2, "b": 2}),
    "affinity": ([*upto("a", 3), *upto("b", 4, zone="b"), *job(**TOGETHER)], {"b": 4}),
    "surplus": ([*pool("a"), *elastic(2, 4)], {"a": 4}),
    "beside single pods": ([*pool("a"), *job(2), *pods(2, 1000)], {"a": 2}),
    "two gangs share a node": ([*pool("a"), *job(2, 1000), *gang("other", 2, 1000)], {"a": 1}),
    "Volcano's group without pods": ([*pool("a"), podless()], {"a": 4}),
    "Coscheduling's": ([*pool("a"), podless(COSCHEDULING)], {"a": 4}),
    "in one domain": ([*upto("a", 3), *upto("b", 4, zone="b"), podless(required=ZONE)], {"b": 4}),
    "a launcher and two workers": ([*GPUS, podless(members=3, cpu="3", **{GPU: "8"})], {"gpu": 2}),
    "a driver's executors": ([*pool("a"), podless(COSCHEDULING, 1), member("job", 0, 500)], {"a": 3}),
    "a group that has ended": ([*pool("a"), podless() | {"status": {"phase": "Completed"}}], {}),
    "a group that Kueue holds back": ([*pool("a"), podless(), member("job", 0, api=VOLCANO, **GATED)], {}),
}


@pytest.mark.parametrize("objects, wanted", BOUGHT.values(), ids=BOUGHT)
def test_a_gang_is_bought_for_whole(berth, objects, wanted):
    assert growth(plan(berth, objects, status=0)) == wanted


REFUSED = {
    "a group's limit": ([*upto("a", 3), *job()], [], "3 of 4 pods would fit; default/a: max node group size"),
    "the cluster's": ([*pool("a"), *job()], ["--max-nodes-total=3"], "--max-nodes-total reached"),
    "its cpu": ([*pool("a"), *job()], ["--cores-total=0:12"], "max cluster cpu limit"),
    "one step's": ([*pool("a"), *job()], ["--max-nodes-per-scaleup=3"], "--max-nodes-per-scaleup"),
    "no domain": ([*upto("a", 2), *upto("b", 3, zone="b"), *job(required=ZONE)], [], f"fit, in {ZONE}=b; "),
    "no label": ([*pool("a"), *job(required="rack")], [], "its nodes have no label rack"),
    "an unknown domain": ([*SPANNING, *job(required=ZONE)], [], "the next one's is not known"),
    "one role": ([*pool("a"), *upto("b", 1, zone="b"), *TWO_ROLES], [], "2 of 3 pods"),
    "too few pods": ([*pool("a"), *job()[:-1]], [], "it needs 4 pods, and has 3"),
    "no group": ([*pool("a"), *job()[1:]], [], "default/job was not found"),
    "no pods": ([*upto("a", 3), podless()], [], "all of gang default/job or for none"),
    "executors": ([*upto("a", 2), podless(COSCHEDULING, 1), member("job", 0)], [], "a part of its minResources"),
}


@pytest.mark.parametrize("objects, flags, why", REFUSED.values(), ids=REFUSED)
def test_or_not_at_all(berth, objects, flags, why):
    result = plan(berth, objects, *flags, status=1)

    assert growth(result) == {}
    assert all(why in each["message"] for each in result.json["unhelped"]), result.json["unhelped"]


def test_a_limit_leaves_out_only_the_surplus_or_the_less_important(berth):
    surplus = plan(berth, [*upto("a", 3), *elastic(2, 4)], status=1)
    outranked = plan(berth, [*upto("a", 4), *job(), *pods(1, 3000, priority=9)], status=1)

    assert (growth(surplus), len(surplus.json["unhelped"])) == ({"a": 3}, 1)
    assert (growth(outranked), len(outranked.json["unhelped"])) == ({"a": 1}, 4)


def kept(result):
    return {each["node"]: each["detail"] for each in result.json["kept"]}


@pytest.mark.parametrize("priority", [0, -100], ids=["ordinary", "expendable"])
def test_scale_down_stops_no_gang(berth, priority):
    members = [running(f"job-{i}", f"a{i}", priority=priority) for i in range(2)]
    for each in members:
        each["metadata"]["labels"] = {"scheduling.x-k8s.io/pod-group": "job"}
        each["metadata"]["annotations"] = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}

    result = plan(berth, [*pool("a", 3), pod_group("job", minMember=2), *members])

    assert result.json["scaleDown"] == [{"node": "a2"}]
    assert "is in gang default/job" in kept(result)["a0"]


@pytest.mark.parametrize("waiting", [job(), [podless()]], ids=["pods", "no pods"])
def test_the_nodes_of_a_gang_that_is_starting_stay(berth, waiting):
    result = plan(berth, [*pool("a", 4), *waiting], "--scale-down-utilization-threshold=1")

    assert kept(result) == {f"a{i}": "it has room that gang default/job counts on" for i in range(4)}


def test_held_room_stays_and_is_the_gangs_own(berth):
    hold = {"node": "a0", "namespace": "default", "kind": "gang", "name": "job", "requests": {"cpu": "3"}, "count": 1}
    holds = {"version": 1, "owner": "gang", "until": "2100-01-01T00:00:00Z", "holds": [hold]}
    held = {"conditions": [{"type": "berth/RoomHeld", "status": "True", "message": json.dumps(holds)}]}
    waiting = edited(job(3), "Pod", "job-0", status=held)

    assert "held for the gang of pod default/job-0" in kept(plan(berth, [*upto("a", 2, 2), *waiting]))["a0"]
    assert growth(plan(berth, [*pool("a", 2), *waiting])) == {"a": 3}


def test_live_a_gang_waits_for_a_limit_and_then_gets_all_its_nodes(lab, cloud, autoscaler, scheduler, kubelet):
    serve_groups(lab)
    nodes = cloud.add(group("a", bounds=(0, 2)))
    lab.add(*(waiting := job(3)))
    scheduler.start("--leader-elect=false")
    autoscaler.start()
    lab.wait_for_event(waiting[1], "NotTriggerScaleUp", "at best 2 of 3 pods would fit")

    most = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"
    lab.patch(nodes, {"metadata": {"annotations": {most: "5"}}})

    lab.wait_until_placed(3, "labelSelector=app=job")
    assert autoscaler.resizes() == [("a", 3)]


def test_live_a_group_without_pods_gets_nodes_and_keeps_them(lab, cloud, autoscaler, scheduler):
    serve_groups(lab, VOLCANO)
    nodes = cloud.add(group("a"))
    scheduler.start("--leader-elect=false")
    autoscaler.start()

    waiting = lab.create(podless())

    wait_for(lambda: lab.get(waiting).get("status", {}).get("phase") == "Inqueue", 20, "the group to be admitted")
    lab.wait_for_event(waiting, "TriggeredScaleUp", "0->4")
    holds_for(lambda: autoscaler.resizes() == [("a", 4)], 4, "its nodes stay")
    lab.remove(waiting)
    wait_for(lambda: cloud.replicas(nodes) == 0, 30, "them to go")
    assert autoscaler.forbidden() == []
