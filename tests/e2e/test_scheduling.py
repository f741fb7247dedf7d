"""`berth schedule` as the only scheduler of a real cluster."""

import json
from collections import Counter

import pytest

from lab import wait_for
from lab.objects import (
    HOST,
    TOLERATES_CORDON,
    ZONE,
    apart,
    condition,
    make,
    node,
    node_of,
    one_of,
    pod,
    priorities,
    spread,
    term,
    workload,
)

TAINT = {"key": "dedicated", "value": "db", "effect": "NoSchedule"}


def test_workloads_made_with_kubectl_are_bound(lab, kubelet, scheduler):
    lab.add(*(node(f"n{i}") for i in range(3)))
    lab.start_controllers("deployment", "replicaset", "daemonset")
    scheduler.start()

    lab.kubectl("create", "deployment", "web", "--image=example.test/web", "--replicas=6")
    lab.kubectl("apply", "-f", "-", stdin=json.dumps(workload("DaemonSet", pod("agent"))))
    lab.kubectl("rollout", "status", "deployment/web", "--timeout=40s")

    assert sorted(lab.wait_until_placed(3, "labelSelector=app=agent").values()) == ["n0", "n1", "n2"]
    assert set(lab.wait_until_placed(6, "labelSelector=app=web").values()) == {"n0", "n1", "n2"}
    # Rights are checked before routes, so asking for a kind that the server lacks is refused too.
    refused = {entry["requestURI"] for entry in lab.audit(user="scheduler") if entry["responseStatus"]["code"] == 403}
    assert [uri for uri in refused if lab.exchange("GET", uri)[0] != 404] == []


def test_kubectl_describe_shows_why_a_pod_does_not_fit(lab, scheduler):
    big = pod("big", 9000)
    lab.add(node("n0"), node("n1"), node("n2", unschedulable=True), big)
    scheduler.start()

    message = lab.wait_until_refused(big)
    event = lab.wait_for_event(big, "FailedScheduling")

    assert message.startswith("0/3 nodes are available: 1 node(s) were unschedulable, 2 Insufficient cpu. ")
    assert message.endswith("preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.")
    assert condition(lab.get(big), "PodScheduled").items() >= {"status": "False", "reason": "Unschedulable"}.items()
    assert (event["type"], event["action"], event["message"]) == ("Warning", "Scheduling", message)
    assert message in lab.kubectl("describe", "pod", "big")


def test_every_bind_gets_its_event(lab, scheduler):
    lab.add(node("n0"), *(pod(f"p{i}", 10) for i in range(30)))
    scheduler.start()

    events = wait_for(
        lambda: len(found := lab.items("Event", "fieldSelector=reason=Scheduled")) >= 30 and found, 20, "events"
    )

    assert sorted(e["message"] for e in events) == sorted(
        f"Successfully assigned default/p{i} to n0" for i in range(30)
    )
    assert {(e["type"], e["action"], e["reportingComponent"]) for e in events} == {
        ("Normal", "Binding", "default-scheduler")
    }
    assert {e["involvedObject"]["uid"] for e in events} == {p["metadata"]["uid"] for p in lab.items("Pod")}


def test_a_gated_pod_waits_for_its_last_gate(lab, scheduler):
    gated = pod("gated", schedulingGates=[{"name": "example.test/a"}, {"name": "example.test/b"}])
    lab.add(node("n0"), gated)
    scheduler.start()

    lab.patch(gated, {"spec": {"schedulingGates": [{"name": "example.test/b"}]}})
    lab.wait_until_bound(lab.create(pod("later")))
    assert not node_of(lab.get(gated))
    assert lab.events(gated) == []

    lab.patch(gated, {"spec": {"schedulingGates": None}})
    assert lab.wait_until_bound(gated) == "n0"


N0, HOG = node("n0"), pod("hog", 4000, nodeName="n0")
BESIDE_DB = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term("db", HOST)]}}
TEAM_TERM = term("db", HOST) | {"namespaceSelector": {"matchLabels": {"team": "data"}}}
BESIDE_TEAM_DB = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [TEAM_TERM]}}
# name: the cluster, the pod's spec, and the change that lets it in
CURES = {
    "node appears": ([], {}, lambda lab: lab.create(N0)),
    "pod leaves": ([N0, HOG], {}, lambda lab: lab.remove(HOG)),
    "pod finishes": ([N0, HOG], {}, lambda lab: lab.patch_status(HOG, {"phase": "Succeeded"})),
    "node grows": ([N0, HOG], {}, lambda lab: lab.patch_status(N0, {"allocatable": {"cpu": "8"}})),
    "node is labelled": (
        [N0],
        {"nodeSelector": {"disk": "ssd"}},
        lambda lab: lab.patch(N0, {"metadata": {"labels": {"disk": "ssd"}}}),
    ),
    "taint is lifted": ([node("n0", taints=[TAINT])], {}, lambda lab: lab.patch(N0, {"spec": {"taints": None}})),
    "pod tolerates": (
        [node("n0", taints=[TAINT])],
        {},
        lambda lab: lab.patch(pod("p"), {"spec": {"tolerations": [*lab.get(pod("p"))["spec"]["tolerations"], TAINT]}}),
    ),
    "node is uncordoned": ([node("n0", unschedulable=True)], {}, lambda lab: lab.kubectl("uncordon", "n0")),
    "friend arrives": ([N0], {"affinity": BESIDE_DB}, lambda lab: lab.create(pod("db", nodeName="n0"))),
    "enemy is relabelled": (
        [N0, pod("db", nodeName="n0")],
        apart("db"),
        lambda lab: lab.patch(pod("db"), {"metadata": {"labels": {"app": "x"}}}),
    ),
    "skew evens out": (
        [N0, node("n1", 50, zone="b"), pod("old", app="p", nodeName="n0")],
        spread("p"),
        lambda lab: lab.create(pod("other", 10, app="p", nodeName="n1")),
    ),
    "empty zone goes": (
        [N0, node("n1", 50, zone="b"), pod("old", app="p", nodeName="n0")],
        spread("p"),
        lambda lab: lab.remove(node("n1")),
    ),
    "namespace is labelled": (
        [N0, pod("db", namespace="data", nodeName="n0"), make("Namespace", "data")],
        {"affinity": BESIDE_TEAM_DB},
        lambda lab: lab.patch(make("Namespace", "data"), {"metadata": {"labels": {"team": "data"}}}),
    ),
}


@pytest.mark.parametrize("cure", CURES)
def test_a_parked_pod_is_retried_when(lab, scheduler, cure):
    cluster, spec, change = CURES[cure]
    lab.add(*cluster)
    parked = lab.create(pod("p", **spec))
    scheduler.start()
    lab.wait_until_refused(parked)

    change(lab)

    assert lab.wait_until_bound(parked) == "n0"


def test_a_cordoned_node_is_the_last_resort(lab, scheduler):
    lab.add(node("cordoned", 64000, unschedulable=True), node("busy"), pod("ballast", 2500, nodeName="busy"))
    scheduler.start()

    first = lab.wait_until_bound(lab.create(pod("first", 1000, tolerations=[TOLERATES_CORDON])))
    second = lab.wait_until_bound(lab.create(pod("second", 1000, tolerations=[TOLERATES_CORDON])))

    assert (first, second) == ("busy", "cordoned")


def test_higher_priority_goes_first_and_nothing_is_overcommitted(lab, scheduler):
    lab.add(node("n0"), make("PriorityClass", "first", value=10, preemptionPolicy="Never"))
    lab.add(*(pod(f"plain-{i}", 1000) for i in range(6)))
    lab.add(*(pod(f"urgent-{i}", 1000, priorityClassName="first") for i in range(3)))
    scheduler.start()

    wait_for(lambda: all(condition(p, "PodScheduled") for p in lab.items("Pod")), 20, "a verdict on every pod")

    assert Counter(name.split("-")[0] for name, host in lab.placements().items() if host) == {"urgent": 3, "plain": 1}


def test_protobuf_and_json_give_the_same_placements(lab, scheduler):
    """No two nodes tie, so the answer is unique."""
    wish = {"weight": 30, "preference": {"matchExpressions": [one_of(ZONE, "b")]}}
    rules = [
        {},
        spread("web"),
        apart("web"),
        {"tolerations": [TAINT], "nodeSelector": {HOST: "n3"}},
        {"tolerations": [TAINT], "affinity": BESIDE_DB},
        {"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [wish]}}},
    ]
    pods = [pod(f"p{i}", 500 + 70 * i, app="web" if i < 3 else "db", **rule) for i, rule in enumerate(rules)]
    lab.add(*(node(f"n{i}", 2000 * 2**i, zone="abca"[i], taints=[TAINT] * (i == 3)) for i in range(4)))
    outcomes = {}
    for content in ("application/json", "application/vnd.kubernetes.protobuf"):
        process = scheduler.start(f"--kube-api-content-type={content}")
        outcomes[content] = [lab.wait_until_bound(lab.create(each)) for each in pods]
        assert process.stop() == 0
        lab.each(lab.remove, pods)

    assert list(outcomes.values()) == [["n2", "n1", "n0", "n3", "n3", "n1"]] * 2


def test_sigterm_releases_the_lease(lab, scheduler):
    process = scheduler.start_leader()
    assert lab.lease()["leaseDurationSeconds"] == 15

    assert process.stop() == 0

    assert not lab.lease().get("holderIdentity")


def test_an_urgent_pod_does_not_wait_behind_a_burst(lab, scheduler):
    lab.add(*(node(f"n{i}") for i in range(4)), *priorities(high=100), *(pod(f"p{i}", 10) for i in range(400)))
    scheduler.start("--kube-api-qps=20", "--kube-api-burst=20")
    wait_for(lambda: lab.audit("pods/binding"), 20, "the first bind")

    urgent = lab.create(pod("urgent", priorityClassName="high"))
    before = len(lab.audit("pods/binding"))

    lab.wait_until_bound(urgent, 40)
    assert len(lab.audit("pods/binding")) - before < 100


def test_odd_objects_that_the_server_accepts_cost_only_themselves(lab, scheduler):
    unparsable = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "age", "operator": "Gt", "values": ["old"]}]}]}
    odd = [
        pod("unparsable", affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": unparsable}}),
        pod("enormous", limits={"example.test/widget": "9e18"}),
    ]
    lab.add(node("n0", labels={"age": "3"}), make("Node", "blank"), *odd)
    lab.add(*(pod(f"glutton-{i}", 9 * 10**18, 10**12, nodeName="blank") for i in range(3)))
    scheduler.start()

    assert lab.wait_until_bound(lab.create(pod("web"))) == "n0"
    for each in odd:
        lab.wait_until_refused(each, "0/2 nodes are available")
