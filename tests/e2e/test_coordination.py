"""Drains, rolls and the autoscaler at the same time, each in its own process."""

import pytest

from lab import holds_for, wait_for
from lab.machines import group
from lab.maintenance import CONDEMNED, DRAINED, Watcher, deployment, protect, ready_by_app, taints
from lab.objects import apart, budget, name_of, node, node_of, pod, workload

both_schedulers = pytest.mark.parametrize("scheduler", ["berth", "kube-scheduler"], indirect=True)


def one_replica_on_each(site, *more):
    site.populate(node("n1"), node("n2"), deployment("web", 2, 3000), *more)
    site.populate(node("n3"), node("n4"))
    site.start_unready("web")
    return Watcher(site.lab, "Pod", ready_by_app)


def grow(site, cloud, pool, size):
    site.lab.patch(pool, {"spec": {"replicas": size}})
    wait_for(lambda: len(site.lab.items("Node")) == size, 20, "the nodes")
    return cloud.created


@both_schedulers
def test_two_drains_take_turns_at_a_workload(site):
    watcher = one_replica_on_each(site)

    drains = [site.start("drain", name) for name in ("n1", "n2")]
    turn = "its turn at Deployment default/web, which the drain of node"
    wait_for(lambda: any(turn in each.log() for each in drains), 20, "one to wait for the other")
    assert len(site.evictions()) == 1
    site.make_ready("web")

    assert [each.wait() for each in drains] == [0, 0]
    assert min(ready["web"] for ready in watcher.finish()) == 1
    assert [site.marks(name) for name in ("n1", "n2")] == [DRAINED, DRAINED]


def test_a_budget_that_another_drain_has_spent_is_waited_for_and_not_a_blocker(site):
    one_replica_on_each(site, budget("web", maxUnavailable=1))
    first = site.start("drain", "n1")
    first.wait_for_log("to be Ready")

    second = site.start("drain", "n2")
    second.wait_for_log("node/n2 cordoned")
    site.make_ready("web")

    assert (first.wait(), second.wait()) == (0, 0)


def test_the_last_replica_outlasts_a_drain_that_was_undone_in_mid_wave(site):
    watcher = one_replica_on_each(site)
    first = site.start("drain", "n1")
    first.wait_for_log("to be Ready")
    first.kill()
    site.run("uncordon", "n1")

    second = site.start("drain", "n2")
    second.wait_for_log("is the last Ready pod of Deployment default/web")
    site.make_ready("web")

    assert second.wait() == 0
    assert min(ready["web"] for ready in watcher.finish()) == 1


def test_replacements_go_where_the_plan_said_and_their_room_is_kept(site):
    site.populate(node("n1", 8000), deployment("web", 3, 2000), budget("web", maxUnavailable=1), deployment("api", 2))
    site.populate(*(node(name, 2200) for name in ("n2", "n3", "n4")))
    plan = site.run("drain", "n1", "--plan", "-ojson").json
    site.start_unready("web")

    drain = site.start("drain", "n1")
    drain.wait_for_log("of Deployment default/web to be Ready")
    newcomer = site.lab.create(pod("newcomer", 1000))
    site.lab.wait_for_event(newcomer, "FailedScheduling", "held by the drain of n1 for ReplicaSet default/")
    assert "held by the drain of n1" in site.run("explain", "newcomer", status=1).stdout
    site.make_ready("web")

    assert drain.wait() == 0
    planned = sorted((move["pod"].partition("/")[2][:3], move["to"]) for move in plan["moves"])
    assert sorted((name_of(each)[:3], node_of(each)) for each in site.lab.items("Pod") if node_of(each)) == planned
    assert site.marks("n1") == DRAINED


def test_a_second_drain_does_not_count_on_the_first_ones_room(site):
    site.populate(node("n1"), deployment("web", 2, 2000))
    site.populate(node("n2", 2000), deployment("api", 1, 2000))
    site.populate(node("n3"))
    site.start_unready("web")
    first = site.start("drain", "n1")
    first.wait_for_log("to be Ready")

    assert "NoRoom" in site.run("drain", "n2", status=1).stderr
    assert site.marks("n2") == {}
    site.make_ready("web")
    assert first.wait() == 0


@both_schedulers
def test_the_autoscaler_empties_a_node_as_gently_as_a_drain(site, cloud):
    pool = cloud.add(group("pool", 1))
    site.populate(deployment("web", 3))
    victim, keeper = grow(site, cloud, pool, 2)
    protect(site.lab, keeper)
    site.start_unready("web")
    watcher = Watcher(site.lab, "Pod", ready_by_app)

    site.autoscale()
    wait_for(lambda: len(site.apps_on(keeper)) == 2, 20, "the first wave")
    holds_for(lambda: site.apps_on(victim) == ["web"], 1.5, "the last replica stays")
    site.make_ready("web")

    wait_for(lambda: cloud.deleted == [victim], 20, "the machine to go")
    assert min(ready["web"] for ready in watcher.finish()) == 1


def test_a_removal_whose_replacement_never_starts_is_undone(site, cloud):
    pool = cloud.add(group("pool", 1))
    site.populate(deployment("web", 2))
    victim, keeper = grow(site, cloud, pool, 2)
    protect(site.lab, keeper)
    site.start_unready("web")

    site.autoscale("--max-pod-replacement-time=2s", "--max-bulk-soft-taint-count=0")

    site.lab.wait_for_event(node(victim), "ScaleDownFailed", "of Deployment default/web to be Ready")
    wait_for(lambda: site.marks(victim) == {} and not taints(site.lab, victim), 10, "the node to be given back")
    assert site.apps_on(victim) == ["web"]
    (kept,) = (each for each in site.run("autoscale", "--plan", "-ojson").json["kept"] if each["node"] == victim)
    assert "is the only Ready replica of several" in kept["detail"]


def test_the_autoscaler_leaves_a_roll_its_nodes_and_then_takes_them(site, cloud):
    cloud.add(group("pool", 2))
    for name in cloud.created:
        site.kubelet.reboot(node(name))
    roll = site.start("roll", *cloud.created, "--reboot", "--exec", "true")
    roll.wait_for_log(f"node/{cloud.created[0]} updating")
    autoscaler = site.autoscale("-v=2")

    for name, why in zip(cloud.created, ("has it, in state", "counts on its room"), strict=True):
        roll.wait_for_log(f"for node {name} to report a new boot ID")
        autoscaler.wait_for_log(why)
        assert "Node is unneeded" not in autoscaler.log()
        site.kubelet.reboot(node(name))

    assert roll.wait() == 0
    wait_for(lambda: len(cloud.deleted) == 2, 30, "both machines to go")


def test_the_autoscaler_keeps_a_drained_node_and_the_room_that_a_drain_counts_on(site, cloud):
    pool = cloud.add(group("pool", 1))
    site.populate(deployment("web", 2, 1000), deployment("db", 2, 1000), budget("db", maxUnavailable=1))
    drained, *_ = grow(site, cloud, pool, 5)
    site.start_unready("web")
    drain = site.start("drain", drained)
    drain.wait_for_log("to be Ready")

    autoscaler = site.autoscale("-v=2")
    autoscaler.wait_for_log(f"it has room that the pods of node {drained} are to move to")
    site.make_ready("web")

    assert drain.wait() == 0
    autoscaler.wait_for_log("a drain has it, until it is uncordoned")
    holds_for(lambda: drained not in cloud.deleted and CONDEMNED not in taints(site.lab, drained), 3, "it stays")
    site.run("uncordon", drained)
    wait_for(lambda: drained in cloud.deleted, 30, "the machine to go")


def condemn(site, cloud):
    cloud.add(group("pool", 1))
    (victim,) = cloud.created
    site.kubelet.reboot(node(victim))
    autoscaler = site.autoscale("--node-delete-delay-after-taint=10m", "--max-bulk-soft-taint-count=0")
    wait_for(lambda: site.marks(victim).get("cordoned"), 20, "the removal to begin")
    return victim, autoscaler


@pytest.mark.parametrize("how", ["berth cordon", "berth drain", "kubectl"])
def test_undoing_a_removal_leaves_a_cordon_that_has_become_someone_elses(site, cloud, how):
    victim, autoscaler = condemn(site, cloud)

    if how == "kubectl":
        site.lab.kubectl("uncordon", victim)
        site.lab.kubectl("cordon", victim)
    else:
        site.run(how.split()[1], victim)
    protect(site.lab, victim)

    autoscaler.wait_for_log("Calling off a removal")
    wait_for(lambda: not taints(site.lab, victim), 10, "the taints to go")
    assert site.marks(victim) == (DRAINED if how == "berth drain" else {"cordoned": True})


def test_the_last_holder_uncordons(site, cloud):
    """The cordon is the autoscaler's, and passes to the roll."""
    victim, autoscaler = condemn(site, cloud)
    autoscaler.freeze()

    roll = site.start("roll", victim, "--reboot", "--exec", "true")
    roll.wait_for_log("to report a new boot ID")
    protect(site.lab, victim)
    autoscaler.thaw()
    wait_for(lambda: CONDEMNED not in taints(site.lab, victim), 10, "the removal to be called off")
    assert site.marks(victim)["cordoned"]
    site.kubelet.reboot(node(victim))

    assert roll.wait() == 0
    assert set(site.marks(victim)) == {"berth/roll"}


def test_a_drain_waits_for_a_node_whose_machine_is_being_deleted(site, cloud):
    cloud.add(group("pool", 1))
    (victim,) = cloud.created
    with cloud.paused():
        site.autoscale()
        wait_for(lambda: site.marks(victim).get("berth/scale-down", {}).get("state") == "Deleting", 20, "the commit")

        stopped = site.run("drain", victim, "--timeout=1s", status=1)

    assert f"waiting for the autoscaler to finish deleting node {victim}" in stopped.stderr


def test_a_drain_of_a_rolling_node_outlasts_the_roll(site):
    site.populate(node("n1"))
    roll = site.start("roll", "n1", "--reboot", "--exec", "true")
    roll.wait_for_log("node/n1 updating")

    site.run("drain", "n1")
    site.kubelet.reboot(node("n1"))

    assert roll.wait() == 0
    assert site.marks("n1") == DRAINED | {"berth/roll": site.marks("n1")["berth/roll"]}


def test_a_node_that_has_another_drains_only_room_is_not_taken_from_it(site):
    site.populate(node("n1"), workload("StatefulSet", pod("db", 3000, terminationGracePeriodSeconds=30), replicas=1))
    site.populate(node("n2"))
    site.kubelet.hold(pod("db-0"))
    drain = site.start("drain", "n1")
    drain.wait_for_log("for pod default/db-0 to leave n1")

    assert "the room that is held for the pod" in site.run("drain", "n2", "--plan", status=1).stdout
    roll = site.start("roll", "n2", "--reboot", "--exec", "true")
    roll.wait_for_log("for node n1 to be emptied, since pod default/db-0 counts on room")
    assert "cordoned" not in site.marks("n2")
    roll.kill()
    site.kubelet.release(pod("db-0"))

    assert drain.wait() == 0


def test_a_pod_that_waits_for_a_rolled_node_keeps_the_last_replica_up_after_that_roll_has_died(site):
    site.populate(node("n1"), node("n2"), deployment("web", 2, **apart("web")))
    first = site.start("roll", "n1", "--reboot", "--exec", "true")
    first.wait_for_log("node/n1 updating")
    first.kill()
    assert [each["name"] for each in site.marks("n1")["berth/drain"]["awaits"]] == ["web"]
    site.lab.patch(node("n1"), {"metadata": {"annotations": {"berth/disturbing": None}}})  # as if it had lapsed

    second = site.start("drain", "n2", "--allow-pending")
    second.wait_for_log("is the last Ready pod of Deployment default/web")

    assert (second.stop(), site.apps_on("n2")) == (1, ["web"])


def test_a_node_that_is_uncordoned_in_mid_update_does_not_count_as_updated(site):
    site.populate(node("n1"), node("n2"))
    roll = site.start("roll", "n1", "n2", "--reboot", "--exec", "true")
    roll.wait_for_log("for node n1 to report a new boot ID")

    site.run("uncordon", "n1")

    assert roll.wait() == 1
    assert "node n1 has been taken out of the roll" in roll.log()
    assert (site.marks("n1"), site.marks("n2")["berth/roll"]["state"]) == ({}, "Waiting")


def test_a_roll_leaves_a_cordon_that_was_set_anew_and_a_blocked_drain_does_not_take_its_own(site):
    site.populate(node("n1"), deployment("web"), workload("DaemonSet", pod("logs")))
    site.populate(node("n2"))
    wait_for(lambda: "logs" in site.apps_on("n1"), 10, "the daemon")
    site.start_unready("web")
    roll = site.start("roll", "n1", "--exec", "true")
    roll.wait_for_log("to be Ready")
    roll.kill()

    assert "nothing has been changed" in site.run("drain", "n1", status=1).stderr
    assert site.marks("n1")["berth/roll"]["cordoned"]
    site.lab.kubectl("uncordon", "n1")
    site.lab.kubectl("cordon", "n1")
    site.run("roll", "n1", "--abandon")

    assert site.marks("n1") == {"cordoned": True}
