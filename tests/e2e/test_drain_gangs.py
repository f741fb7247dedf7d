"""Gangs in drains, rolls and audits: first from files, then under berth schedule with the real Job controller."""

import json

import pytest

from drain_cases import app, digest, limit, plan
from lab import wait_for
from lab.gangs import RACK, pod_group, serve_groups
from lab.maintenance import is_ready
from lab.objects import TOLERATES_CORDON, make, node, node_of, pod
from offline import ask, read

STARTED = {"startTime": "2024-01-01T00:00:00Z"}


def racks(*racks):
    """Nodes n1 and on, each given as its rack and its CPUs: a4."""
    return [
        node(f"n{number}", int(each[1:]) * 1000, labels={RACK: each[0]}, zone=each[0])
        for number, each in enumerate(racks, 1)
    ]


def notes(minimum, required=RACK):
    return {"berth/gang-size": str(minimum)} | ({"berth/topology-required": required} if required else {})


def gang(hosts, minimum=None, *, kind="Job", required=RACK, name="t", **spec):
    """A workload with a running pod of one CPU on each of `hosts`."""
    size = len(hosts.split())
    owner, *pods = app(name, hosts, 1000, kind=kind, **spec)
    annotations = notes(minimum or size, required)
    owner["spec"]["template"]["metadata"]["annotations"] = annotations
    owner["spec"] |= {"parallelism": size, "backoffLimit": 99} if kind == "Job" else {}
    for each in pods:
        each["metadata"]["annotations"] = annotations
        each["metadata"]["ownerReferences"][0]["apiVersion"] = owner["apiVersion"]
        each["status"] = each["status"] | STARTED
    return [owner, *pods]


def holding(host, millicpu):
    """A pod of a gang that waits, with the room that is held for it."""
    hold = {"node": host, "namespace": "default", "kind": "gang", "name": "big", "requests": {"cpu": f"{millicpu}m"}}
    held = {"version": 1, "owner": "gang", "until": "2999-01-01T00:00:00Z", "holds": [hold]}
    waiting = pod("big", 9000)
    waiting["metadata"]["annotations"] = notes(1, None)
    condition = {"type": "berth/RoomHeld", "status": "True", "message": json.dumps(held)}
    return [waiting | {"status": {"phase": "Pending", "conditions": [condition]}}]


URGENT = app("u", "n1", 1000, priority=9, nodeSelector={RACK: "a"})

# name: the cluster, what follows `drain n1`, and the digest
DRAINS = {
    "a member stays in its domain": (racks("a1", "b9", "a1", "a1") + gang("n1 n3"), "", "t-0>n4@1"),
    "though only another has room": (racks("a1", "b9", "a1") + gang("n1 n3"), "", "t-0!NoRoom"),
    "where it may wait": (racks("a1", "b9", "a1") + gang("n1 n3"), "--allow-pending", "t-0>pending@1"),
    "some members fit": (racks("a2", "a1", "a1") + gang("n1 n1 n2"), "", "t-0>n3@1 t-1!NoRoom"),
    "a whole gang changes domain": (racks("a2", "b1", "c2") + gang("n1 n1"), "", "t-0>n3@1 t-1>n3@1"),
    "from several nodes": (racks("a1", "a1", "b1", "c2") + gang("n1 n2"), "n2", "t-0>n4@1 t-1>n4@1"),
    "but is not split": (racks("a2", "b1", "c1") + gang("n1 n1"), "", "t-0!NoRoom t-1!NoRoom"),
    "nor placed in part": (racks("a2", "b1") + gang("n1 n1", required=None), "", "t-0!NoRoom t-1!NoRoom"),
    "it waits whole": (racks("a2", "b1") + gang("n1 n1"), "--allow-pending", "t-0>pending@1 t-1>pending@1"),
    "its surplus must fit too": (racks("a3", "b2") + gang("n1 n1 n1", 2), "", "t-0!NoRoom t-1!NoRoom t-2!NoRoom"),
    "or wait": (racks("a3", "b2") + gang("n1 n1 n1", 2), "--allow-pending", "t-0>n2@1 t-1>n2@1 t-2>pending@1"),
    "a budget keeps it in its domain": (
        racks("a2", "b9") + gang("n1 n1") + limit("t", minAvailable=1), "", "t-0!NoRoom t-1!NoRoom"),
    "so does the replica that a wave keeps": (
        racks("a2", "b9") + gang("n1 n1", kind="ReplicaSet"), "", "t-0!NoRoom t-1!NoRoom"),
    "until its pods may wait for each other": (
        racks("a2", "b9") + gang("n1 n1", kind="ReplicaSet"), "--allow-pending", "t-0>n2@1 t-1>n2@2"),
    "it would come back": (
        racks("a2", "b1") + gang("n1 n1", tolerations=[TOLERATES_CORDON]), "", "t-0!ReturnsToNode t-1!ReturnsToNode"),
    "it preempts for all its pods": (
        racks("a2", "b2", "c1") + gang("n1 n1", priority=9) + app("v", "n2", 1000), "", "t-0>n2@1 t-1>n2@1 v-0~n3@1"),
    "a victim gang moves whole": (
        racks("a1", "a1", "a1", "b2") + URGENT + gang("n2 n3"), "", "t-0~n4@1 t-1~n4@1"),
    "its pod on the drained node goes with it": (
        racks("a2", "a1", "b2") + URGENT + gang("n1 n2") + limit("t", minAvailable=2), "", "t-0~n3@1 t-1~n3@1"),
    "or blocks whole": (
        racks("a1", "a1", "a1", "b1") + URGENT + gang("n2 n3"),
        "", "t-0~nowhere@1 t-1~nowhere@1 t-0!NoRoom t-1!NoRoom"),
    "room that a waiting gang holds": (
        racks("a1", "a1") + app("a", "n1", 1000) + holding("n2", 1000), "", "a-0!NoRoom"),
    "its holds on the node are no rival's": (
        racks("a2", "a1") + app("a", "n1", 1000) + holding("n1", 1000), "", "a-0>n2@1"),
}  # fmt: skip


@pytest.mark.parametrize(("objects", "flags", "expected"), DRAINS.values(), ids=DRAINS)
def test_plan(berth, objects, flags, expected):
    result = plan(berth, objects, "drain", "n1", *flags.split())

    assert sorted(word for word in digest(result).split() if not word.startswith("u-")) == sorted(expected.split())
    assert result["safe"] == ("!" not in expected)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("though only another has room", f"It must stay in {RACK}=a, where gang default/t still has a pod on n3."),
        ("but is not split", "gang default/t waits: 1 of 2 fit"),
        ("its surplus must fit too", "its gang moves whole, and default/t-2 cannot"),
        ("room that a waiting gang holds", "Room on node n2 is held by gang default/big."),
    ],
)
def test_a_blocker_names_the_gang(berth, row, words):
    assert words in plan(berth, DRAINS[row][0], "drain", "n1")["blockers"][0]["detail"]


def test_a_domain_with_room_for_some_is_a_doubt(berth):
    some = plan(berth, racks("a2", "a1", "b2") + gang("n1 n1"), "drain", "n1")
    enough = plan(berth, racks("a2", "a3", "b2") + gang("n1 n1"), "drain", "n1")

    assert (some["safe"], some["unknown"], digest(some)) == (None, ["GangDomain"], "t-0>n3@1 t-1>n3@1")
    assert enough["safe"] is True


def test_plans_say_when_a_job_stops(berth):
    cluster = racks("a1", "a1", "a1")
    stopped = {"gang": "default/t", "wave": 1, "pods": ["default/t-0"], "running": 2, "minimum": 2}

    assert plan(berth, cluster + gang("n1 n2"), "drain", "n1")["stoppedGangs"] == [stopped]
    assert plan(berth, racks("a1", "a2", "a1") + gang("n1 n2 n2", 2), "drain", "n1")["stoppedGangs"] == []
    assert plan(berth, cluster + gang("n1", 1), "drain", "n1")["stoppedGangs"] == []
    (victim,) = plan(berth, DRAINS["a victim gang moves whole"][0], "drain", "n1")["stoppedGangs"]
    assert victim["pods"] == ["default/t-0", "default/t-1"]
    rolled = plan(berth, cluster + gang("n1 n2"), "roll", "n1", "n2")["stoppedGangs"]
    assert rolled == [stopped, stopped | {"wave": 2, "pods": ["default/t-1"]}]
    for command in ("drain", "roll"):
        text = " ".join(read(berth, cluster + gang("n1 n2"), command, "n1", "--plan", status=0).split())
        assert "It stops 1 whole job." in text and "1 default/t 1 of its 2 pods: t-0" in text


def test_a_roll_gives_a_waiting_gang_its_room_back(berth):
    result = plan(berth, racks("a2", "b1") + gang("n1 n1") + app("a", "n2", 1000), "roll")

    assert [(each["pod"], each["wave"]) for each in result["pending"]] == [
        ("default/t-0", 1),
        ("default/t-1", 1),
        ("default/a-0", 2),
    ]


@pytest.mark.parametrize(
    ("check", "objects", "lost", "words"),
    [
        ("NodeLoss", racks("a1", "a1", "a1") + gang("n1 n2"), [], ""),
        ("NodeLoss", racks("a1", "a1", "b9") + gang("n1 n2"), ["Node/n1", "Node/n2"], "Gang default/t would have"),
        ("NodeLoss", racks("a1", "a1", "a1", "b9") + gang("n1 n2 n3", 2), [], ""),
        ("ZoneLoss", racks("a1", "a1", "b1", "c2") + gang("n1 n2"), [], ""),
        ("ZoneLoss", racks("a1", "a1", "b1", "c1") + gang("n1 n2"), ["Zone/a"], "1 of 2 fit"),
    ],
)  # fmt: skip
def test_an_audit_knows_what_a_gang_needs(berth, check, objects, lost, words):
    findings = ask(berth, objects, "audit", f"--checks={check}")["findings"]
    critical = [finding for finding in findings if finding["severity"] == "critical"]

    assert [finding["object"] for finding in critical] == lost
    assert all(words in finding["detail"] for finding in critical)


def start_job(site, size, **meta):
    """On the nodes that exist."""
    template = pod("train", 1000, restartPolicy="Never")
    template = {"metadata": {"labels": {"app": "train"}} | meta, "spec": template["spec"]}
    site.lab.start_controllers("job")
    site.lab.add(make("Job", "train", spec={"parallelism": size, "template": template}))
    wait_for(lambda: len(running(site)) == size, 30, "the job to run", every=0.1)


def running(site):
    return sorted(node_of(each) for each in site.pods("train") if is_ready(each))


def test_a_drain_moves_a_whole_gang_to_a_domain_that_takes_it(site):
    first, small, other, large = racks("a2", "b1", "c1", "d2")
    site.populate(first)
    start_job(site, 2, annotations=notes(2))
    site.populate(small, other)

    refusal = site.run("drain", "n1", status=1)
    assert "1 of 2 fit" in refusal.stderr and not site.evictions()

    site.populate(large)
    result = site.run("drain", "n1")

    assert "the whole job stops" in result.stderr
    assert running(site) == ["n4", "n4"]


def test_a_drain_keeps_a_member_beside_its_gang_whose_group_it_may_not_know(site):
    first, second, far, near = racks("a1", "a1", "b9", "a1")
    serve_groups(site.lab)
    site.populate(first, second)
    site.lab.add(pod_group("train", required=RACK, minMember=2))
    start_job(site, 2, labels={"app": "train", "scheduling.x-k8s.io/pod-group": "train"})
    site.populate(far)
    groups = ["", "apps", "batch", "policy", "storage.k8s.io", "scheduling.k8s.io", "node.k8s.io", "autoscaling"]
    site.lab.add_user("old", {"apiGroups": groups, "resources": ["*"], "verbs": ["list"]})
    old = f"--kubeconfig={site.lab.kubeconfig('old')}"

    blind = site.berth.run("drain", "n1", "--plan", "-ojson", old, status=1).json
    assert (blind["safe"], blind["unknown"]) == (None, ["PodGroup.scheduling.x-k8s.io"])
    assert site.berth.run("audit", "--checks=NodeLoss", "-ojson", old).json["incomplete"] == ["NodeLoss"]
    assert f"It must stay in {RACK}=a" in site.run("drain", "n1", status=1).stderr

    site.populate(near)
    site.run("drain", "n1")

    assert running(site) == ["n2", "n4"]
