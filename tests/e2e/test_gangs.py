"""berth schedule places gangs whole. tests/unit/test_gang.c has the rules of placement."""

import json

import pytest

from lab import holds_for, wait_for
from lab.autoscaler import replica
from lab.faults import Fault, FaultyProxy
from lab.gangs import KUBERNETES, RACK, VOLCANO, gang, member, pod_group, serve_groups
from lab.objects import claim, condition, make, mounting, node, node_of, pod, priorities, storage_class, volume
from lab.programs import SHORT_LEASE

COSCHEDULING_PROFILE = {
    "plugins": {
        "multiPoint": {"enabled": [{"name": "Coscheduling"}]},
        "queueSort": {"enabled": [{"name": "Coscheduling"}], "disabled": [{"name": "*"}]},
    },
    "pluginConfig": [{"name": "Coscheduling", "args": {"permitWaitingTimeSeconds": 10}}],
}


def nodes_of(lab, app):
    return sorted(filter(None, lab.placements(f"labelSelector=app={app}").values()))


def wait_until_whole(lab, app, count, seconds=30):
    wait_for(lambda: len(nodes_of(lab, app)) == count, seconds, f"{count} bound pods of {app}", every=0.1)
    return nodes_of(lab, app)


def wait_for_status(lab, group, **fields):
    def status():
        found = lab.get(group).get("status", {})
        return found if fields.items() <= found.items() else None

    return wait_for(status, 30, f"the group's status to have {fields}", every=0.1)


def test_two_gangs_do_not_share_room_that_fits_one(lab, scheduler, kubelet):
    serve_groups(lab)
    first, second = gang("a", 3, 3000), gang("b", 3, 3000)
    lab.add(*(node(f"n{i}") for i in range(5)), *first)
    scheduler.start(config={"profiles": [COSCHEDULING_PROFILE]})
    wait_for_status(lab, first[0], phase="Running", running=3)

    lab.add(*second)

    for waiting in second[1:]:
        lab.wait_until_refused(waiting, "gang default/b waits: 2 of 3 fit")
    lab.wait_for_event(second[0], "Unschedulable", "2 of 3 fit")
    wait_for_status(lab, second[0], phase="Scheduling", running=0)
    lab.wait_until_bound(lab.create(pod("small", 3000)))
    lab.remove(pod("small"))
    lab.remove(first[1])
    wait_until_whole(lab, "b", 3)
    lab.wait_for_event(second[0], "Scheduled")


def test_a_gang_waits_for_its_group_its_pods_and_their_gates(lab, scheduler):
    serve_groups(lab)
    group, *members = gang("job", 3)
    members[2]["spec"]["schedulingGates"] = [{"name": "kueue.x-k8s.io/admission"}]
    lab.add(node("n1"), *members[:2])
    scheduler.start()
    lab.wait_until_refused(members[0], "default/job was not found", 40)

    lab.create(group | {"spec": {"minMember": "three"}})
    lab.wait_until_refused(members[1], "spec.minMember: expected a number")
    lab.patch(group, {"spec": {"minMember": 3}})
    lab.create(members[2])
    lab.wait_until_refused(members[0], "needs 3 pods, and has 2; 1 more are gated")
    assert condition(lab.get(members[2]), "PodScheduled")["reason"] == "SchedulingGated"

    lab.patch(members[2], {"spec": {"schedulingGates": None}})
    wait_until_whole(lab, "job", 3)


def test_the_rest_go_on_when_the_pod_that_stood_for_the_gang_is_deleted(lab, scheduler):
    serve_groups(lab)
    members = [member("job", index, 3000) for index in range(3)]
    lab.add(node("n1"), pod_group("job", minMember=2), *members)
    scheduler.start()
    for waiting in members:
        lab.wait_until_refused(waiting, "1 of 2 fit", 40)

    lab.remove(members[0])
    lab.create(node("n2"))

    assert wait_until_whole(lab, "job", 2) == ["n1", "n2"]


def test_a_plain_job_is_a_gang_and_its_last_pod_needs_no_others(lab, scheduler, kubelet):
    template = pod("train", 3000, restartPolicy="Never")
    template["metadata"] = {"labels": {"app": "train"}, "annotations": {"berth/gang-size": "2"}}
    job = make(
        "Job",
        "train",
        spec={"parallelism": 2, "completions": 3, "template": {k: template[k] for k in ("metadata", "spec")}},
    )
    lab.add(node("n1"), job)
    lab.start_controllers("job")
    scheduler.start()
    lab.wait_for_event(job, "Unschedulable", "1 of 2 fit", 40)
    lab.create(node("n2"))
    wait_for(lambda: [each["status"]["phase"] for each in lab.items("Pod")] == ["Running"] * 2, 30, "both to run")

    for name in ("n1", "n2"):
        lab.patch(node(name), {"spec": {"unschedulable": True}})
    for each in lab.items("Pod"):
        lab.patch_status(each, {"phase": "Succeeded"})
    wait_for(lambda: len(lab.items("Pod")) == 3, 30, "the third pod")
    lab.patch(node("n1"), {"spec": {"unschedulable": False}})

    wait_until_whole(lab, "train", 3)


def test_surplus_and_replacements_go_alone_in_the_gangs_rack(lab, scheduler):
    serve_groups(lab)
    racks = {"a1": "a", "b1": "b", "b2": "b", "c1": "c", "c2": "c", "c3": "c"}
    objects = gang("job", 2, 3000, required=RACK)
    lab.add(*(node(name, labels={RACK: rack}) for name, rack in racks.items()), *objects)
    scheduler.start()
    assert wait_until_whole(lab, "job", 2, 40) == ["b1", "b2"]

    lab.wait_until_refused(
        extra := lab.create(member("job", "extra", 3000)), "4 node(s) didn't match the gang's topology"
    )
    lab.remove(objects[1])

    assert lab.wait_until_bound(extra) in ("b1", "b2")


def test_volcanos_group_is_admitted_and_then_runs_and_completes(lab, scheduler, kubelet):
    serve_groups(lab, VOLCANO)
    group = pod_group("job", VOLCANO, minMember=2, minResources={"cpu": "6"}, queue="research")
    lab.add(node("n1"), group)
    scheduler.start()
    (refusal,) = wait_for_status(lab, group, phase="Pending")["conditions"]
    assert (refusal["type"], refusal["reason"]) == ("Unschedulable", "NotEnoughResources")
    lab.wait_for_event(group, "FieldsIgnored", "berth does not act on queue")

    lab.create(node("n2"))
    wait_for_status(lab, group, phase="Inqueue", conditions=[])
    lab.add(*(members := [member("job", index, 3000, VOLCANO) for index in range(2)]))
    assert wait_for_status(lab, group, phase="Running", running=2)["conditions"][0]["type"] == "Scheduled"

    for each in members:
        lab.patch_status(each, {"phase": "Succeeded"})
    wait_for_status(lab, group, phase="Completed", running=0, succeeded=2)
    written = len(lab.audit("podgroups", writes=True))
    holds_for(lambda: len(lab.audit("podgroups", writes=True)) == written, 1, "nothing more is written")


def test_another_schedulers_group_is_left_alone(lab, scheduler):
    serve_groups(lab, VOLCANO)
    lab.add(
        node("n1"), theirs := pod_group("theirs", VOLCANO), member("theirs", 0, api=VOLCANO, schedulerName="volcano")
    )
    scheduler.start()

    wait_for_status(lab, lab.create(pod_group("ours", VOLCANO)), phase="Inqueue")

    assert "status" not in lab.get(theirs)


def test_kubernetes_own_group_is_followed_and_told_how_it_fares(lab, scheduler):
    """This server has neither the kind nor the pod's field, so a proxy dresses others up as them."""
    serve_groups(lab, KUBERNETES)
    group = pod_group("job", KUBERNETES, schedulingPolicy={"gang": {"minCount": 2}})
    members = [pod(f"job-{index}", 3000, app="job", hostname="in-the-gang") for index in range(2)]
    lab.add(node("n1"), group, *members)

    def verdict():
        found = condition({"status": {}} | lab.get(group), "PodGroupInitiallyScheduled")
        return found.get("status"), found.get("reason")

    with FaultyProxy(lab) as proxy:
        proxy.rewrites = {b'"hostname":"in-the-gang"': b'"schedulingGroup":{"podGroupName":"job"}'}
        proxy.rewrites[KUBERNETES.encode()] = b"scheduling.k8s.io/v1beta1"
        proxy.kubeconfig("scheduler")
        process = scheduler.start("--kube-api-content-type=application/json", user="scheduler-proxied")
        wait_for(lambda: verdict() == ("False", "Unschedulable"), 40, "the group to be refused")
        assert nodes_of(lab, "job") == []

        lab.create(node("n2"))

        wait_for(lambda: verdict() == ("True", "Scheduled"), 30, "the group to be scheduled")
        assert wait_until_whole(lab, "job", 2) == ["n1", "n2"]
        assert process.stop() == 0


def test_no_pod_is_bound_until_all_have_their_volumes(lab, scheduler):
    serve_groups(lab)
    members = [member("job", 0), member("job", 1, **mounting("data"))]
    lab.add(node("n1"), storage_class("fast"), data := claim("data", "fast"), pod_group("job", minMember=2), *members)
    scheduler.start()
    wait_for(lambda: "annotations" in lab.get(data)["metadata"], 40, "the claim to be given a node")
    holds_for(lambda: nodes_of(lab, "job") == [], 1, "no pod is bound")

    lab.patch(data, {"metadata": {"annotations": {"volume.kubernetes.io/selected-node": None}}})  # provisioning failed
    lab.wait_for_event(members[1], "FailedScheduling", "binding volumes")
    assert nodes_of(lab, "job") == []

    wait_for(lambda: lab.get(data)["metadata"].get("annotations"), 40, "another try")
    lab.create(volume("disk", "fast", "n1", claimRef={"namespace": "default", "name": "data"}))
    lab.start_controllers("persistentvolume-binder")
    wait_until_whole(lab, "job", 2, 60)


def test_after_a_failed_bind_the_gang_keeps_its_room(lab, scheduler):
    serve_groups(lab)
    lab.add(node("n1"), node("n2"), *gang("job", 2, 4000))
    faults = [Fault.INTERNAL_ERROR] * 2

    with FaultyProxy(lab) as proxy:
        proxy.kubeconfig("scheduler")
        proxy.choose = lambda passage: faults.pop() if faults and passage.path.endswith("job-1/binding") else None
        process = scheduler.start(user="scheduler-proxied")
        lab.wait_until_bound(member("job", 0), 40)
        rival = lab.create(pod("rival", 4000))

        assert wait_until_whole(lab, "job", 2) == ["n1", "n2"]
        assert not faults and not node_of(lab.get(rival))
        assert process.stop() == 0


def test_a_new_leader_finishes_a_half_bound_gang_first(lab, scheduler):
    serve_groups(lab)
    group, *members = gang("job", 3, 4000)
    members[0]["spec"]["nodeName"] = "n0"
    lab.add(*(node(f"n{i}") for i in range(3)), make("PriorityClass", "first", value=9, preemptionPolicy="Never"))
    lab.add(pod("rival", 4000, priorityClassName="first"), group, *members)

    scheduler.start()

    wait_until_whole(lab, "job", 3, 40)


def test_a_half_bound_gang_that_cannot_be_finished_gives_its_room_back(lab, scheduler):
    serve_groups(lab)
    owned, bare = gang("owned", 2, 4000), gang("bare", 2, 4000)
    for index, objects in enumerate((owned, bare)):
        objects[1]["spec"]["nodeName"] = f"n{index}"
    for each in owned[1:]:
        each["metadata"]["ownerReferences"] = replica("job", "")["metadata"]["ownerReferences"]
    lab.add(node("n0"), node("n1"), *owned, *bare)

    scheduler.start("--hold-room-after=2s")

    wait_until_whole(lab, "bare", 2, 60)
    assert not lab.find(owned[1])
    lab.wait_for_event(owned[0], "GaveUp")


def test_it_preempts_only_for_the_whole_gang_and_takes_a_victim_gang_whole(lab, scheduler):
    serve_groups(lab)
    group, *victims = gang("old", 3, 4000)
    for index, victim in enumerate(victims):
        victim["spec"] |= {"nodeName": f"n{index}", "terminationGracePeriodSeconds": 60}
    lab.add(*(node(f"n{i}") for i in range(3)), *priorities(high=10), group, *victims)
    scheduler.start()
    lab.add(*(hopeless := gang("large", 4, 4000, priorityClassName="high")))
    lab.wait_until_refused(hopeless[1], "0 of 4 fit", 40)
    assert lab.audit("pods", user="scheduler", writes=True) == []

    lab.add(*(urgent := gang("urgent", 2, 4000, priorityClassName="high")))

    wait_for(lambda: all("deletionTimestamp" in lab.get(each)["metadata"] for each in victims), 30, "all three to go")
    wait_for(lambda: all(lab.get(each)["status"].get("nominatedNodeName") for each in urgent[1:]), 30, "nominations")
    lab.create(late := pod("late", 4000))
    for victim in victims:
        assert nodes_of(lab, "urgent") == [] or victim is victims[-1]
        lab.remove(victim)
    wait_until_whole(lab, "urgent", 2)
    assert lab.wait_until_bound(late) not in nodes_of(lab, "urgent")


def held_nodes(lab, app):
    lists = [condition(each, "berth/RoomHeld") for each in lab.items("Pod", f"labelSelector=app={app}")]
    return sorted(hold["node"] for found in lists if found for hold in json.loads(found["message"])["holds"])


@pytest.mark.slow
def test_room_is_held_for_the_oldest_gang_that_could_fit_even_through_a_failover(lab, berth, scheduler):
    serve_groups(lab)
    lab.add(node("n1", 5000), node("n2"), busy := pod("busy", 3000, nodeName="n2"), *gang("huge", 3, 4000))
    leader = scheduler.start_leader("--hold-room-after=1s", *SHORT_LEASE)
    lab.add(*gang("old", 2, 4000))
    wait_for(lambda: held_nodes(lab, "old") == ["n1", "n2"], 30, "room to be held")
    lab.add(*gang("young", 2, 4000))

    lab.wait_until_bound(lab.create(pod("small", 1000)))
    lab.wait_for_event(kept_out := lab.create(pod("large", 2000)), "FailedScheduling", "held by gang default/old")
    explained = berth.run("explain", "large", f"--kubeconfig={lab.kubeconfig()}", status=1)
    assert "gang default/old" in explained.stdout
    assert leader.stop() == 0
    scheduler.start_leader("--hold-room-after=1s", *SHORT_LEASE, user="standby")
    holds_for(lambda: not node_of(lab.get(kept_out)), 3, "the room stays held")
    assert held_nodes(lab, "huge") == held_nodes(lab, "young") == []

    lab.remove(busy)
    wait_until_whole(lab, "old", 2)
    wait_for(lambda: held_nodes(lab, "old") == [] and held_nodes(lab, "young"), 40, "the next gang's turn")


def test_a_pod_cannot_hold_room_by_itself(lab, scheduler):
    holds = {"node": "n1", "namespace": "default", "kind": "gang", "name": "x", "requests": {"cpu": "4"}}
    text = json.dumps({"version": 1, "owner": "gang", "until": "2100-01-01T00:00:00Z", "holds": [holds]})
    greedy = pod("greedy", 9000) | {
        "status": {"conditions": [{"type": "berth/RoomHeld", "status": "True", "message": text}]}
    }
    greedy["metadata"]["annotations"] = {"berth/holds": text}
    lab.create(node("n1"))
    lab.kubectl("create", "-f", "-", stdin=json.dumps(greedy))
    scheduler.start()

    lab.wait_until_bound(lab.create(pod("other", 4000)), 40)


def test_a_snapshot_keeps_the_groups(lab, berth):
    serve_groups(lab)
    serve_groups(lab, VOLCANO)
    lab.add(node("n1"), *gang("a", 2, 3000), pod_group("a", VOLCANO, minMember=1), member("a", "own", 1000, VOLCANO))

    snapshot = berth.run("snapshot", f"--kubeconfig={lab.kubeconfig()}").stdout
    result = berth.run("simulate", "-f", "-", "-o", "json", stdin=snapshot, status=1).json

    assert [each["pod"] for each in result["placed"]] == ["default/a-own"]
    assert ["1 of 2 fit" in each["message"] for each in result["pending"]] == [True, True]
    assert result["warnings"] == []
