"""berth simulate --outage: which pods come back while their nodes are still in the cluster."""

import pytest

from lab.objects import ZONE, apart, claim, mounting, node, pod, spread, volume, workload
from offline import ask, listing, owned, read, served

NODES = [node("a1"), node("a2"), node("b1", zone="b")]
UNREACHABLE = {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}


def running(kind, *nodes, **spec):
    controller = workload(kind, pod("app", **spec), **({} if kind == "DaemonSet" else {"replicas": len(nodes)}))
    return [
        controller,
        *(owned(pod(f"app-{i}", app="app", nodeName=n, **spec), controller) for i, n in enumerate(nodes)),
    ]


def data(mode):
    modes = {"accessModes": [mode]}
    return [volume("v", "", "a1", nodeAffinity=None, **modes), claim("data", "", volumeName="v", **modes)]


CASES = {
    "replaced": (running("ReplicaSet", "a1"), None),
    "stateful": (running("StatefulSet", "a1"), "stays Terminating"),
    "tolerates_for_ever": (running("ReplicaSet", "a1", tolerations=[UNREACHABLE]), "never evicted"),
    "tolerates_a_while": (running("ReplicaSet", "a1", tolerations=[UNREACHABLE | {"tolerationSeconds": 0}]), None),
    "attached_disk": (running("ReplicaSet", "a1", **mounting("data")) + data("ReadWriteOnce"), "attached to a1"),
    "shared_disk": (running("ReplicaSet", "a1", **mounting("data")) + data("ReadWriteMany"), None),
    "repelled_by_its_remains": (running("ReplicaSet", "a1", "b1", **apart("app", ZONE)), "anti-affinity"),
}


@pytest.mark.parametrize(("objects", "why"), CASES.values(), ids=CASES.keys())
def test_what_keeps_a_pod_down(berth, objects, why):
    answer = ask(berth, NODES + objects, "simulate", "--outage=a1", status=1 if why else 0)

    assert answer["unreachableNodes"] == ["a1"]
    assert [(each["pod"], each["from"]) for each in answer["pending" if why else "placed"]] == [("default/app-0", "a1")]
    assert not answer["placed" if why else "pending"]
    assert all(why in each["message"] for each in answer["pending"])
    assert not ask(berth, NODES + objects, "simulate", "--without=a1")["pending"]


def test_a_zone_that_is_down_is_still_a_domain(berth):
    objects = NODES + running("ReplicaSet", "a1", "b1", **spread("app"))

    assert len(ask(berth, objects, "simulate", f"--outage={ZONE}=a", status=1)["pending"]) == 1
    assert len(ask(berth, objects, "simulate", f"--without={ZONE}=a", status=0)["placed"]) == 1


def test_evicted_pods_give_their_quota_back(berth):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"pods": "2"}}}
    objects = [*NODES, quota, *map(served, running("ReplicaSet", "a1", "a1"))]

    assert len(ask(berth, objects, "simulate", "--outage=a1", status=0)["placed"]) == 2


def test_a_quota_that_was_lowered_refuses_replacements(berth):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"pods": "1"}}}
    objects = [*NODES, quota, *map(served, running("ReplicaSet", "a1", "a1"))]
    answer = ask(berth, objects, "simulate", "--outage=a1", status=1)

    assert len(answer["placed"]) == 1
    assert ["exceeded quota" in each["message"] for each in answer["pending"]] == [True]


def test_daemons_are_not_missed_and_bare_pods_are_lost(berth):
    objects = [*NODES, *running("DaemonSet", "a1", "a2", "b1"), pod("debug", nodeName="a1")]
    answer = ask(berth, objects, "simulate", "--outage=a1", status=0)

    assert (answer["placed"], answer["lostPods"]) == ([], ["default/debug"])


@pytest.mark.parametrize(
    ("down", "size", "evicts"), [(3, 5, False), (3, 6, True), (2, 3, True), (5, 5, True), (40, 51, True)]
)
def test_kubernetes_stops_evicting_from_a_small_zone_that_is_mostly_down(berth, down, size, evicts):
    nodes = [node(f"a{i}", labels={"down": str(i < down)}) for i in range(size)]
    objects = [*nodes, node("b1", zone="b"), *running("ReplicaSet", "a0")]

    answer = ask(berth, objects, "simulate", "--outage=down=True", status=0 if evicts else 1)

    assert len(answer["placed"]) == evicts


def test_text_says_who_is_stranded(berth):
    text = read(berth, NODES + running("StatefulSet", "a1"), "simulate", "--outage=a1", status=1)

    assert text.startswith("With a1 unreachable: 0 pods placed, none pending, 1 stranded.")
    assert "default/app-0  not replaced: it stays Terminating" in text


def test_a_node_cannot_both_go_and_stay(berth):
    result = berth.run("simulate", "-f-", "--outage=a1", f"--without={ZONE}=a", stdin=listing(NODES), status=2)

    assert "both --without and --outage name node a1" in result.stderr
