"""Preemption on a live cluster. Which victims are chosen is the differential test's business."""

import pytest

from lab import holds_for, wait_for
from lab.objects import HOST, budget, condition, is_terminating, make, name_of, node, node_of, pod, priorities

URGENT = pod("urgent", 3000, priorityClassName="high")


def resident(name, host, priority="low", grace=30):
    return pod(name, 3000, nodeName=host, priorityClassName=priority, terminationGracePeriodSeconds=grace)


def terminating(lab):
    return sorted(name_of(p) for p in lab.items("Pod") if is_terminating(p))


def nominee(lab):
    return lab.get(URGENT)["status"].get("nominatedNodeName")


@pytest.fixture(autouse=True)
def cluster(lab):
    """There is no kubelet, so a victim stays until the test removes it."""
    lab.add(*priorities(low=1, medium=10, high=100), node("n0"), node("n1"))


def test_the_victim_is_marked_and_deleted_and_the_preemptor_takes_its_place(lab, scheduler):
    victim = resident("victim", "n1")
    lab.add(resident("spared", "n0", "medium"), victim)
    uid = lab.create(URGENT)["metadata"]["uid"]
    scheduler.start()

    assert wait_for(lambda: terminating(lab), 20, "a victim") == ["victim"]
    assert wait_for(lambda: nominee(lab), 10, "a nomination") == "n1"
    mark = condition(lab.get(victim), "DisruptionTarget")
    assert (mark["status"], mark["reason"]) == ("True", "PreemptionByScheduler")
    assert mark["message"] == "default-scheduler: preempting to accommodate a higher priority pod"
    assert lab.get(victim)["metadata"]["deletionGracePeriodSeconds"] == 30
    assert lab.wait_for_event(victim, "Preempted")["message"] == f"Preempted by pod {uid} on node n1"
    holds_for(lambda: not node_of(lab.get(URGENT)), 1, "it waits for its victim")

    lab.remove(victim)

    assert lab.wait_until_bound(URGENT) == "n1"
    assert terminating(lab) == []


def test_a_preemptor_whose_victim_lingers_without_a_grace_period_is_nominated(lab, scheduler):
    victim = resident("victim", "n1", grace=0)
    victim["metadata"]["finalizers"] = ["example.test/keep"]
    lab.add(resident("spared", "n0", "medium"), victim, URGENT)
    scheduler.start()

    assert wait_for(lambda: nominee(lab), 20, "a nomination") == "n1"
    assert condition(lab.get(URGENT), "PodScheduled")["reason"] == "Unschedulable"
    lab.patch(victim, {"metadata": {"finalizers": None}})
    assert lab.wait_until_bound(URGENT) == "n1"


def test_a_pod_that_never_preempts_waits(lab, scheduler):
    lab.add(
        make("PriorityClass", "polite", value=100, preemptionPolicy="Never"), resident("a", "n0"), resident("b", "n1")
    )
    scheduler.start()

    lab.wait_until_refused(lab.create(pod("p", 3000, priorityClassName="polite")), "preemptionPolicy=Never")

    assert terminating(lab) == []


def test_a_nomination_outlasts_the_scheduler_that_made_it(lab, scheduler):
    victim = resident("victim", "n1")
    lab.add(resident("spared", "n0", "medium"), victim, URGENT)
    first = scheduler.start("--leader-elect=false")
    wait_for(lambda: terminating(lab) and nominee(lab), 20, "a preemption")
    first.kill()
    small = lab.create(pod("small", 1000, nodeSelector={HOST: "n1"}))  # it fits beside the victim, not beside both

    scheduler.start("--leader-elect=false")

    lab.wait_until_refused(small, "Insufficient cpu")
    assert (terminating(lab), nominee(lab)) == (["victim"], "n1")
    lab.remove(victim)
    assert lab.wait_until_placed(3) == {"spared": "n0", "urgent": "n1", "small": "n1"}


def test_the_preemptor_binds_as_soon_as_room_appears_elsewhere(lab, scheduler):
    lab.add(other := resident("other", "n0", "medium"), resident("victim", "n1"), URGENT)
    scheduler.start()
    wait_for(lambda: terminating(lab) and nominee(lab), 20, "a preemption")

    lab.remove(other)

    assert lab.wait_until_bound(URGENT) == "n0"
    assert lab.wait_until_bound(lab.create(pod("small", 1000, nodeSelector={HOST: "n1"}))) == "n1"


def test_a_waiting_preemptor_names_its_victim(lab, berth, scheduler):
    lab.add(resident("spared", "n0", "medium"), resident("slowpoke", "n1"), URGENT)
    scheduler.start()

    event = lab.wait_for_event(URGENT, "FailedScheduling", "default/slowpoke")
    wait_for(lambda: terminating(lab), 20, "a victim")
    explained = berth.run("explain", "urgent", "--kubeconfig", lab.kubeconfig(), status=1)

    assert "terminating" in event["message"]
    assert any("default/slowpoke" in line and "terminating" in line for line in explained.stdout.splitlines())


@pytest.mark.slow
def test_a_stuck_victim_costs_one_more_victim_and_no_more(lab, scheduler):
    ranks = {"first": ("n0", "low"), "second": ("n1", "medium"), "third": ("n2", "upper")}
    lab.add(node("n2"), *priorities(upper=50), *(resident(name, *ranks[name], grace=1) for name in ranks), URGENT)
    scheduler.start()

    wait_for(lambda: terminating(lab), 20, "a victim")
    holds_for(lambda: terminating(lab) == ["first"], 25, "it waits for the first victim")
    wait_for(lambda: terminating(lab) == ["first", "second"], 25, "a second victim")
    holds_for(lambda: terminating(lab) == ["first", "second"], 40, "it stops at the second victim")
    lab.wait_for_event(URGENT, "FailedScheduling", "default/second")

    lab.remove(pod("first"))
    assert lab.wait_until_bound(URGENT) == "n0"


def exhausted_budget(app):
    return budget(app, minAvailable=1) | {"status": {"disruptionsAllowed": 0, "observedGeneration": 1}}


def test_a_budget_steers_preemption_but_does_not_stop_it(lab, scheduler):
    lab.add(resident("guarded", "n0"), exhausted_budget("guarded"), resident("bare", "n1", "medium"), URGENT)
    scheduler.start()
    assert wait_for(lambda: terminating(lab), 20, "a victim") == ["bare"]
    lab.remove(pod("bare"))
    lab.wait_until_bound(URGENT)

    lab.create(pod("next", 3000, priorityClassName="high"))

    assert wait_for(lambda: terminating(lab), 20, "a victim") == ["guarded"]


def test_strict_budgets_are_never_broken(lab, scheduler):
    guard = exhausted_budget("guarded")
    lab.add(resident("guarded", "n0"), guard, resident("peer", "n1", "high"), URGENT)
    scheduler.start("--strict-budgets")
    lab.wait_until_refused(URGENT, "1 Preemption would violate a PodDisruptionBudget")
    holds_for(lambda: not terminating(lab), 1, "nothing is preempted")

    lab.patch_status(guard, {"disruptionsAllowed": 1})

    assert wait_for(lambda: terminating(lab), 20, "a victim") == ["guarded"]


def test_a_bind_refused_for_good_is_not_retried(lab, scheduler):
    namespace, doomed = make("Namespace", "doomed"), pod("doomed", 4000, namespace="doomed", nodeSelector={HOST: "n2"})
    lab.add(namespace, doomed)
    scheduler.start(config={"podInitialBackoffSeconds": 1, "podMaxBackoffSeconds": 1})
    lab.wait_until_refused(doomed)
    lab.delete(namespace)  # with no namespace controller, it stays terminating
    holds_for(lambda: is_terminating(lab.get(namespace)), 1, "admission has time to see it")

    lab.create(node("n2"))

    wait_for(lambda: lab.audit("pods/binding"), 20, "an attempt to bind")
    holds_for(lambda: len(lab.audit("pods/binding")) == 1, 4, "there is one attempt")
    assert lab.wait_until_bound(lab.create(pod("heir", 4000, nodeSelector={HOST: "n2"}))) == "n2"
