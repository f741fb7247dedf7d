"""Work that version 1 of the stored formats left half done is resumed and undone. These marks are on people's
objects: never change them to suit a new format."""

import pytest

from lab import wait_for
from lab.machines import group
from lab.maintenance import CONDEMNED, DRAINED, deployment, horizontal_autoscaler, protect, taints
from lab.objects import node

AWAITS_WEB = (
    '{"version":1,"state":"Draining","awaits":'
    '[{"kind":"Deployment","namespace":"default","name":"web","placed":2,"ready":2}]}'
)
DRAINING = {"key": "berth/draining", "effect": "PreferNoSchedule"}
OUTDATED = {"key": "berth/outdated", "effect": "PreferNoSchedule"}
TO_BE_DELETED = {"key": CONDEMNED, "value": "1767225600", "effect": "NoSchedule"}
KEEP_CORDON = {"key": "berth/keep-cordon", "value": "1767225600", "effect": "PreferNoSchedule"}


def mark(site, name, taints, cordoned=True, **annotations):
    notes = {f"berth/{key}": text for key, text in annotations.items()}
    site.lab.patch(
        node(name), {"metadata": {"annotations": notes}, "spec": {"unschedulable": cordoned, "taints": taints}}
    )


def roll_record(state, cordoned, more=""):
    since = '"since":"2026-01-01T00:00:00Z"'
    return f'{{"version":1,"revision":"v2","state":"{state}",{since},"cordoned":{str(cordoned).lower()}{more}}}'


def stopped_drain(site):
    """One of two replicas has moved to n2, and is not Ready."""
    site.populate(node("n1"), web := deployment("web"))
    site.populate(node("n2"))
    mark(site, "n1", [DRAINING], drain=AWAITS_WEB)
    site.start_unready("web")
    site.lab.patch(web, {"spec": {"replicas": 2}})
    wait_for(lambda: site.apps_on("n2"), 20, "the other replica")
    return web


def stopped_surge(site):
    web, scaler = stopped_drain(site), horizontal_autoscaler("web", 2, 2)
    whose = {"berth/surge-node": site.lab.get(node("n1"))["metadata"]["uid"]}
    site.lab.patch(web, {"metadata": {"labels": {"berth/surge": "v1.1.2"} | whose}})
    scaler["metadata"]["labels"] = {"berth/surge": "v1.1.1.2"} | whose
    site.lab.create(scaler)
    return web, scaler


def assert_restored(site, web, scaler):
    web, scaler = site.lab.get(web), site.lab.get(scaler)
    assert (web["spec"]["replicas"], scaler["spec"]["minReplicas"], scaler["spec"]["maxReplicas"]) == (1, 1, 1)
    assert "labels" not in web["metadata"] and "labels" not in scaler["metadata"]


def test_a_drain_is_resumed(site):
    stopped_drain(site)

    drain = site.start("drain", "n1")
    drain.wait_for_log("of Deployment default/web to be Ready on n2")
    assert site.evictions() == []
    site.make_ready("web")

    assert drain.wait() == 0
    assert (site.apps_on("n2"), site.marks("n1")) == (["web", "web"], DRAINED)


def test_a_surge_is_resumed(site):
    web, scaler = stopped_surge(site)

    drain = site.start("drain", "n1", "--surge")
    drain.wait_for_log("to be Ready on n2")
    site.make_ready("web")

    assert drain.wait() == 0
    assert_restored(site, web, scaler)
    assert (site.apps_on("n2"), site.marks("n1")) == (["web"], DRAINED)


def test_a_drain_and_its_surge_are_undone(site):
    web, scaler = stopped_surge(site)

    site.run("uncordon", "n1")

    assert_restored(site, web, scaler)
    assert site.marks("n1") == {}


def stopped_roll(site):
    drained = '{"version":1,"state":"Drained","awaits":[]}'
    site.populate(*(node(f"n{number}") for number in range(1, 5)))
    mark(site, "n1", [], cordoned=False, roll=roll_record("Done", False, ',"bootID":"a"'))
    mark(site, "n2", [OUTDATED], roll=roll_record("Returning", True, ',"bootID":"before"'), drain=drained)
    failure = ',"bootID":"b","failedStep":"Updating","reason":"the command exited with status 3"'
    mark(site, "n3", [OUTDATED], roll=roll_record("Degraded", False, failure), drain=drained)
    mark(site, "n4", [OUTDATED], cordoned=False, roll=roll_record("Waiting", False))
    return "n1", "n2", "n3", "n4"


def test_a_roll_is_resumed(site):
    names = stopped_roll(site)

    roll = site.start(
        "roll", *names, "--revision=v2", "--max-unavailable=2", "--reboot", "--exec", "echo ran $BERTH_NODE."
    )
    for name in ("n3", "n4"):
        roll.wait_for_log(f"ran {name}.")
        site.kubelet.reboot(node(name))

    assert roll.wait() == 0
    assert "resumed: 3 of 4 nodes" in roll.log() and roll.log().count("ran n") == 2
    marks = [site.marks(name) for name in names]
    assert [each.pop("berth/roll")["state"] for each in marks] == ["Done"] * 4
    assert marks == [{}, {}, {"cordoned": True}, {}]


@pytest.mark.parametrize(("boot_id", "runs"), [("before", 0), ("first", 1)])
def test_a_roll_that_was_killed_in_mid_update_reboots_only_a_node_that_has_not_rebooted(site, boot_id, runs):
    site.populate(node("n1"))
    mark(site, "n1", [OUTDATED], roll=roll_record("Updating", True, f',"bootID":"{boot_id}"'))

    roll = site.start("roll", "n1", "--revision=v2", "--reboot", "--exec", "echo ran $BERTH_NODE.")
    if runs:
        roll.wait_for_log("ran n1.")
        site.kubelet.reboot(node("n1"))

    assert roll.wait() == 0
    assert roll.log().count("ran n1.") == runs
    assert ("node/n1 has rebooted, so the command is not run again" in roll.log()) == (not runs)
    assert set(site.marks("n1")) == {"berth/roll"}


def test_a_roll_is_undone(site):
    names = stopped_roll(site)

    site.run("roll", *names, "--abandon")

    assert [set(site.marks(name)) for name in names] == [{"berth/roll"}, set(), {"cordoned"}, set()]


def test_a_scale_down_with_a_marked_machine_is_resumed(site, cloud):
    pool = cloud.add(group("pool", 2))
    for name in cloud.created:
        protect(site.lab, name)  # so that no new decision takes it
    victim, generation = cloud.created[0], site.lab.get(pool)["metadata"]["generation"]
    mark(site, victim, [TO_BE_DELETED])
    (machine,) = (each for each in cloud.machines(pool) if each["metadata"]["name"] == victim)
    notes = {"cluster.x-k8s.io/delete-machine": "berth", "berth/removal": str(generation)}
    site.lab.patch(machine, {"metadata": {"annotations": notes}})

    site.autoscale()

    wait_for(lambda: cloud.deleted, 20, "the machine to go")
    assert (cloud.deleted, cloud.replicas(pool)) == ([victim], 1)


@pytest.mark.parametrize("was_cordoned", [False, True])
def test_a_scale_down_without_one_is_undone(site, cloud, was_cordoned):
    cloud.add(group("pool", 1))
    (victim,) = cloud.created
    protect(site.lab, victim)
    mark(site, victim, [TO_BE_DELETED, KEEP_CORDON] if was_cordoned else [TO_BE_DELETED])

    site.autoscale()

    wait_for(lambda: not taints(site.lab, victim), 20, "the taints to go")
    assert site.marks(victim) == ({"cordoned": True} if was_cordoned else {})
