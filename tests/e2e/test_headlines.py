"""The sentence that opens an explanation."""

import pytest

from lab.objects import ZONE, apart, make, node, pod, spread, workload
from offline import ask, owned, read, taint

LONG = "a-name-as-long-as-clouds-make-them-" * 4
RESTRICTED = make("Namespace", "default", {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}})
SET = workload("ReplicaSet", pod("web"), replicas=0)


def terminating(obj):
    return obj | {"metadata": obj["metadata"] | {"deletionTimestamp": "2024-01-01T00:00:00Z"}}


HEADLINES = {
    "fits on no node, because of anti-affinity": [
        node(LONG),
        pod(LONG, app="web", nodeName=LONG),
        pod("web", **apart("web")),
    ],
    "fits on no node, because of another pod's anti-affinity": [
        node("n1"),
        pod("loner", nodeName="n1", **apart("web")),
        pod("web"),
    ],
    "fits on no node, because of insufficient cpu and memory": [node("n1"), pod("web", 9000, 99000)],
    "fits on no node, because of insufficient cpu on 2 nodes, and cordons on 1": [
        node("n1", 50),
        node("n2", 50),
        node("n3", unschedulable=True),
        pod("web"),
    ],
    "fits on no node, because of cordons, taints, its node selector or affinity, and more": [
        node("n1", 50, unschedulable=True, taints=[taint(LONG)]),
        pod("web", nodeSelector={"pool": "a"}),
    ],
    "fits on no node, because of a missing topology label": [node("n1"), pod("web", **spread("web", "rack"))],
    "fits only by preempting 1 pod on n1, because of insufficient cpu": [
        node("n1"),
        pod("low", 4000, nodeName="n1"),
        pod("web", priority=9),
    ],
    'cannot be placed: the API server would refuse it: violates PodSecurity "restricted:latest"': [
        node("n1"),
        RESTRICTED,
        pod("web"),
    ],
}


@pytest.mark.parametrize("headline", HEADLINES)
def test_headline(berth, headline):
    text = read(berth, HEADLINES[headline], "explain", "web", status=1)

    assert text.splitlines()[0] == f"default/web {headline}."
    assert "PodSecurity" not in headline or "allowPrivilegeEscalation" in text


TERMINATING = {
    "its own old revision": (
        [terminating(owned(pod("old", app="web", nodeName="n1"), SET)), owned(pod("web", **apart("web")), SET)],
        "anti-affinity; the pod in the way, default/old, is already terminating.",
    ),
    "on another node of the zone": (
        [
            node("n2", taints=[taint("db")]),
            terminating(pod("old", app="web", nodeName="n2")),
            terminating(pod("bystander", nodeName="n1")),
            pod("web", **apart("web", ZONE)),
        ],
        "anti-affinity; the pod in the way, default/old, is already terminating.",
    ),
    "several": (
        [terminating(pod(name, 1500, nodeName="n1")) for name in "ab"] + [pod("web", 4000)],
        "insufficient cpu; the pods in the way, such as default/b, are already terminating.",
    ),
    "not enough": (
        [terminating(pod("a", 1500, nodeName="n1")), pod("b", 1500, nodeName="n1"), pod("web", 4000)],
        "because of insufficient cpu.",
    ),
}


@pytest.mark.parametrize(("objects", "ending"), TERMINATING.values(), ids=TERMINATING.keys())
def test_a_terminating_pod_in_the_way(berth, objects, ending):
    answer = ask(berth, [node("n1"), *objects], "explain", "web", status=1)

    assert answer["headline"].endswith(ending)
    assert (answer["terminating"] or "") in ending and bool(answer["terminating"]) == ("terminating" in ending)


def test_waiting_for_it_is_the_mildest_remedy(berth):
    text = read(berth, [node("n1"), *TERMINATING["its own old revision"][0]], "explain", status=1)

    assert "To make it fit: wait for terminating pod default/old to leave n1" in text
    assert "past its grace period" in text
