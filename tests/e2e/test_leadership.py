"""The lease, and outages of the control plane. The `berth` fixture fails any test in which berth exits."""

import contextlib
import os
import signal
import time

import pytest

from lab import API_ERRORS, holds_for, wait_for
from lab.churn import overcommitted
from lab.objects import make, node, node_of, pod
from lab.programs import SHORT_LEASE


def binder_of(lab, name):
    """Creates a pod, and returns the user whose bind placed it."""
    lab.wait_until_bound(lab.create(pod(name)), 40)
    entries = wait_for(
        lambda: [e for e in lab.audit("pods/binding") if e["objectRef"]["name"] == name], 5, "the audit log"
    )
    assert len(entries) == 1
    return entries[0]["user"]["uid"]


def start_standby(lab, scheduler, *flags):
    process = scheduler.start(*flags, user="standby")
    wait_for(lambda: lab.audit("leases", user="standby"), 30, "the standby to campaign")
    return process


def test_the_lease_passes_to_kube_scheduler_and_back(lab, scheduler, kube_scheduler):
    lab.create(node("n0"))
    ours = scheduler.start_leader(*SHORT_LEASE)
    theirs = start_standby(lab, kube_scheduler, *SHORT_LEASE)
    holds_for(lambda: not lab.lease().get("leaseTransitions"), 9, "kube-scheduler respects berth's lease")
    assert binder_of(lab, "first") == "scheduler"

    assert ours.stop() == 0
    assert binder_of(lab, "second") == "standby"

    scheduler.start(*SHORT_LEASE)
    holds_for(lambda: lab.lease()["leaseTransitions"] == 1, 10, "berth respects kube-scheduler's lease")
    assert binder_of(lab, "third") == "standby"

    theirs.kill()  # so the lease has to run out
    assert binder_of(lab, "fourth") == "scheduler"
    assert lab.lease()["leaseTransitions"] == 2


@pytest.mark.parametrize("inherited", [signal.SIG_DFL, signal.SIG_IGN], ids=["plain", "nohup"])
def test_a_hang_up_hands_the_lease_back_unless_it_is_ignored(lab, scheduler, inherited):
    lab.create(node("n0"))
    usual = signal.signal(signal.SIGHUP, inherited)
    try:
        process = scheduler.start_leader()
    finally:
        signal.signal(signal.SIGHUP, usual)

    os.kill(process.pid, signal.SIGHUP)

    if inherited == signal.SIG_IGN:
        assert binder_of(lab, "web") == "scheduler"
    else:
        assert process.wait(30) == 0
        assert not lab.lease().get("holderIdentity")


def test_a_standby_writes_nothing(lab, scheduler):
    lab.create(node("n0"))
    scheduler.start_leader()
    standby = start_standby(lab, scheduler)
    holder = lab.lease()["holderIdentity"]

    lab.wait_until_refused(lab.create(pod("big", 9000)))
    assert binder_of(lab, "web") == "scheduler"
    assert standby.stop() == 0

    assert lab.audit(user="standby", writes=True) == []
    assert lab.lease()["holderIdentity"] == holder


@pytest.mark.slow
def test_a_frozen_leader_wakes_sends_nothing_stale_and_leads_again(lab, scheduler):
    lab.add(*(node(f"n{i}") for i in range(10)), make("PriorityClass", "first", value=100, preemptionPolicy="Never"))
    leader = scheduler.start_leader("--kube-api-qps=5", "--kube-api-burst=1", *SHORT_LEASE)  # slow, to be caught midway
    standby = start_standby(lab, scheduler, *SHORT_LEASE)
    lab.add(*(pod(f"early-{i}", 1000) for i in range(30)))
    wait_for(lambda: lab.audit("pods/binding"), 20, "the first bind")

    leader.freeze()
    lab.add(*(pod(f"late-{i}", 1000, priorityClassName="first") for i in range(40)))
    wait_for(lambda: sum(map(bool, lab.placements().values())) == 40, 40, "the standby to fill every node", every=0.3)
    writes = len(lab.audit(user="scheduler", writes=True))
    assert len(lab.audit("pods/binding", user="scheduler")) < 30
    leader.thaw()
    time.sleep(4)

    later = lab.audit(user="scheduler", writes=True)[writes:]
    stale = [entry["objectRef"]["resource"] for entry in later if entry["objectRef"]["resource"] != "leases"]
    assert stale in ([], ["events"])  # the first bind's event may have been frozen between its check and its sending
    assert not overcommitted(lab.items("Pod"))

    assert standby.stop() == 0
    lab.create(node("spare", 64000))
    lab.wait_until_placed(70, seconds=60)
    assert not overcommitted([p for p in lab.items("Pod") if node_of(p) != "spare"])


def create_when_possible(lab, obj):
    def attempt():
        with contextlib.suppress(*API_ERRORS):
            return lab.find(obj) or lab.create(obj)

    return wait_for(attempt, 60, "the API server to recover", every=0.3)


@pytest.mark.slow
@pytest.mark.private
def test_an_etcd_stall_and_a_restarted_api_server_are_survived(lab, scheduler):
    lab.add(node("old"), node("staying", 1000))
    replicas = [scheduler.start_leader(*SHORT_LEASE), start_standby(lab, scheduler, *SHORT_LEASE)]
    lab.wait_until_bound(lab.create(pod("before", 2000)))

    lab.etcd.freeze()
    time.sleep(12)  # well past the lease
    lab.etcd.thaw()
    lab.wait_until_bound(create_when_possible(lab, pod("after-stall", 2000)), 60)

    # The replicas sleep through these changes, and the history that would tell of them is gone.
    for replica in replicas:
        replica.freeze()
    lab.remove(node("old"))
    lab.create(node("new"))
    lab.compact()
    lab.restart_apiserver()
    for replica in replicas:
        replica.thaw()
    assert lab.wait_until_bound(lab.create(pod("after-compaction", 2000)), 60) == "new"
    lab.wait_until_refused(lab.create(pod("probe", 9000)), "0/2 nodes are available: 2 Insufficient cpu.")

    lab.restart_apiserver()  # this time they see it start, when it answers 403 for a moment
    assert lab.wait_until_bound(lab.create(pod("after-restart", 2000)), 60) == "new"
