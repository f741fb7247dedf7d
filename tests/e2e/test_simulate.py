from collections import Counter

import pytest

from lab import ROOT
from lab.objects import HOST, ZONE, apart, claim, make, mounting, node, pod, priorities, spread, term, volume, workload
from offline import ask, immediate_class, listing, owned, read, served, taint


def where(answer):
    return {each["pod"].removeprefix("default/"): each["node"] for each in answer["placed"]}


def pending(answer):
    return [each["pod"].removeprefix("default/") for each in answer["pending"]]


def running_deployment(nodes, millicpu, **spec):
    """As a server holds it, with a pod on each of `nodes`."""
    deployment = served(workload("Deployment", pod("web", millicpu), replicas=len(nodes), **spec))
    labels = {"pod-template-hash": "old"}
    replicas = workload("ReplicaSet", pod("web-old", millicpu, app="web", labels=labels), replicas=len(nodes))
    pods = [pod(f"web-old-{i}", millicpu, app="web", labels=labels, nodeName=name) for i, name in enumerate(nodes)]
    return [deployment, owned(served(replicas), deployment), *(owned(served(each), replicas) for each in pods)]


def test_the_example_cluster(berth):
    text = berth.run("simulate", "-f", ROOT / "examples/shop", status=1).stdout
    assert text.startswith("19 pods placed, 1 pending.\n")
    assert "analytics/train-ranker fits on no node" in text


def test_priority_goes_first_and_preempts(berth):
    objects = [node("n1"), *priorities(high=9), pod("old", 2000, nodeName="n1"), pod("small", 2000)]
    answer = ask(berth, [*objects, pod("urgent", 3000, priorityClassName="high")], "simulate", status=1)
    assert (where(answer), pending(answer)) == ({"urgent": "n1"}, ["small"])
    assert answer["preempted"] == [{"pod": "default/old", "by": "default/urgent"}]
    assert answer["utilisation"]["cpu"] == {"requested": 3000, "allocatable": 4000}
    assert (answer["nodeCount"], answer["podCount"]) == (1, 3)


@pytest.mark.parametrize(("spare", "goes_to"), [(3000, "n2"), (100, None)])
def test_a_victims_replacement_is_followed(berth, spare, goes_to):
    objects = [node("n1"), node("n2", spare), *running_deployment(["n1"], 3000), pod("urgent", 4000, priority=9)]
    answer = ask(berth, objects, "simulate", status=0)
    assert answer["displaced"] == [{"pod": "default/web-old-0", "from": "n1", "node": goes_to}]


def test_a_pod_is_tried_again_once_its_partner_is_placed(berth):
    def beside(app):
        return {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term(app, HOST)]}}

    objects = [node("n1"), node("n2"), pod("a", affinity=beside("b")), pod("b", affinity=beside("c")), pod("c")]
    assert len(set(where(ask(berth, objects, "simulate", status=0)).values())) == 1

    # The second try preempts a pod that was placed only a moment ago.
    objects = [node("n1"), pod("a", 3000, priority=9, affinity=beside("b")), pod("b", priority=9), pod("c", 3000)]
    answer = ask(berth, objects, "simulate", status=1)
    assert (sorted(where(answer)), pending(answer), answer["preempted"]) == (["a", "b"], ["c"], [])


def test_gates_and_resource_claims_keep_a_pod_pending(berth):
    objects = [
        node("n1"),
        pod("a", schedulingGates=[{"name": "quota"}]),
        pod("b", resourceClaims=[{"name": "gpu", "resourceClaimName": "gpu"}]),
    ]
    gated, claiming = ask(berth, objects, "simulate", status=1)["pending"]
    assert gated["message"] == "waiting for scheduling gates: [quota]"
    assert 'could not find ResourceClaim "default/gpu"' in claiming["message"]


def test_each_controller_adds_what_it_lacks(berth):
    job = workload("Job", pod("job"), parallelism=3, completions=5) | {"status": {"succeeded": 3}}
    database = workload("StatefulSet", pod("db"), replicas=2, ordinals={"start": 1})
    database["spec"]["volumeClaimTemplates"] = [claim("data", "fast")]
    agent = workload("DaemonSet", pod("agent"))
    objects = [node("n1"), node("n2", unschedulable=True), node("n3", taints=[taint("team")]), node("n4")]
    objects += [immediate_class("fast"), job, database, agent, owned(pod("agent-x", nodeName="n4"), agent)]
    objects += [owned(pod("db-1", nodeName="n1"), database), *running_deployment(["n1"], 100)]
    objects += [workload("Deployment", pod("web"), replicas=2), workload("ReplicaSet", pod("adopts"), replicas=2)]
    objects.append(pod("adopts-00001", app="adopts", nodeName="n1"))
    placed = where(ask(berth, objects, "simulate", status=0))
    assert sorted(placed) == ["adopts-00002", "agent-n1", "agent-n2", "db-2", "job-00001", "job-00002", "web-old-00001"]
    assert (placed["agent-n1"], placed["agent-n2"]) == ("n1", "n2")


def test_new_claims_are_bound_as_their_controller_would(berth):
    objects = [node("n1"), node("n2"), immediate_class("fast"), volume("disk", "manual", "n2")]
    objects += [claim("a", "fast"), claim("b", "manual"), claim("c", "manual"), served(claim("d", "fast"))]
    answer = ask(berth, objects + [pod(name, **mounting(name)) for name in "abcd"], "simulate", status=1)
    assert (where(answer)["b"], pending(answer)) == ("n2", ["c", "d"])


@pytest.mark.parametrize(
    ("strategy", "millicpu", "placed"),
    [
        ({}, 1000, 2),
        ({}, 3000, 0),  # no room to surge, and a quarter of two pods is none
        ({"rollingUpdate": {"maxUnavailable": 1}}, 3000, 2),
        ({"rollingUpdate": {"maxSurge": 0}}, 3000, 2),
        ({"type": "Recreate"}, 4000, 2),
    ],
)
def test_a_changed_template_rolls_out_within_its_strategy(berth, strategy, millicpu, placed):
    release = workload("Deployment", pod("web", millicpu), strategy=strategy)
    objects = [node("n1"), node("n2"), *running_deployment(["n1", "n2"], 2500), release]
    answer = ask(berth, objects, "simulate", status=0 if placed else 1)
    assert (len(answer["placed"]), len(answer["pending"]), len(answer["retired"])) == (placed, 2 - placed, placed)


def test_a_new_revision_is_spread_apart_from_the_old(berth):
    rule = spread("web", HOST)
    rule["topologySpreadConstraints"][0]["matchLabelKeys"] = ["pod-template-hash"]
    objects = [
        *map(node, "abc"),
        *running_deployment("aab", 100),
        workload("Deployment", pod("web", **rule), replicas=3),
    ]
    assert sorted(where(ask(berth, objects, "simulate", status=0)).values()) == ["a", "b", "c"]


def test_a_changed_daemon_set_replaces_its_pods_in_place(berth):
    agent = served(workload("DaemonSet", pod("agent", 3000)))
    objects = [node("n1"), agent, owned(pod("agent-x", 3000, nodeName="n1"), agent)]
    assert ask(berth, [*objects, workload("DaemonSet", pod("agent", 3000))], "simulate", status=0)["placed"] == []
    answer = ask(berth, [*objects, workload("DaemonSet", pod("agent", 4000))], "simulate", status=0)
    assert (where(answer), answer["retired"]) == ({"agent-n1": "n1"}, ["default/agent-x"])


@pytest.mark.parametrize("without", [[f"{ZONE}=a"], ["n1", "n2"], [f"{ZONE} notin (b)", "n1"]])
def test_losing_a_zone(berth, without):
    agent = workload("DaemonSet", pod("agent", 0))
    objects = [node("n1"), node("n2"), node("n3", zone="b"), *running_deployment(["n1", "n2"], 3000), agent]
    objects += [owned(pod(f"agent-{i}", 0, nodeName=f"n{i}"), agent) for i in (1, 2, 3)] + [pod("bare", nodeName="n1")]
    flags = [f"--without={each}" for each in without]
    answer = ask(berth, objects, "simulate", *flags, status=1)
    assert answer["placed"] == [{"pod": "default/web-old-0", "node": "n3", "from": "n1"}]
    assert (pending(answer), answer["lostPods"], answer["lostNodes"]) == (["web-old-1"], ["default/bare"], ["n1", "n2"])
    assert read(berth, objects, "simulate", *flags).startswith("Without 2 nodes: 1 pod placed, 1 pending, 1 lost.")


def test_adds_only_the_nodes_that_help_and_counts_their_daemons(berth):
    objects = [node("n1", unschedulable=True), workload("DaemonSet", pod("agent", 1000)), pod("huge", 3500)]
    objects += [workload("Deployment", pod(name, size), replicas=3) for name, size in (("a", 1000), ("b", 2000))]
    answer = ask(berth, objects, "simulate", "--add-node-like", "n1", status=1)
    assert (answer["addedNodes"], pending(answer)) == (["n1-new-1", "n1-new-2", "n1-new-3"], ["huge"])
    assert Counter(where(answer).values()) == {"n1": 1, "n1-new-1": 3, "n1-new-2": 3, "n1-new-3": 3}

    objects = [node("n1"), workload("Deployment", pod("web", **apart("web")), replicas=70)]
    assert read(berth, objects, "simulate", "--add-node-like", "n1", status=0).startswith("With 69 more nodes like n1:")


def test_the_order_of_nodes_in_the_input_changes_nothing(berth):
    nodes, web = [node(f"n{i}") for i in range(9)], workload("Deployment", pod("web"), replicas=3)
    answer = ask(berth, [*nodes, web], "simulate")
    assert ask(berth, [web, *reversed(nodes)], "simulate") == answer
    assert ask(berth, [*nodes, web], "simulate", "--seed", "2") != answer


@pytest.mark.parametrize(
    ("extra", "flags", "error"),
    [
        (
            [workload("Deployment", pod("web"), replicas=2**31 - 1)],
            [],
            "Deployment default/web: its 2147483647 replicas",
        ),
        ([workload("StatefulSet", pod(n), replicas=300_000) for n in "ab"], [], "past the limit of 500000"),
        ([make("Pod", "p", spec={"priority": "high"})], [], "Pod p: spec.priority"),
        ([], ["--without", "worker-l"], "did you mean worker-1?"),
        ([], ["--without", "pool=none"], "--without: no node matches pool=none"),
        ([], ["--without", "pool in (a"], "--without: "),
        ([], ["--without", ""], "expected a value"),
        ([], ["--add-node-like", "nothing"], '--add-node-like: Node "nothing" was not found'),
    ],
)
def test_refusals(berth, extra, flags, error):
    result = berth.run("simulate", "-f", "-", *flags, stdin=listing([node("worker-1"), *extra]), status=2)
    assert not result.stdout
    assert error in result.stderr
    assert result.stderr.count("\n") == 1
