"""A bad network between berth and the real API server: one fault at a time, then all of them at random."""

import random
import time

import pytest

from lab import holds_for, wait_for
from lab.churn import Churn, overcommitted
from lab.faults import Fault, FaultyProxy
from lab.objects import HOST, node, node_of, pod
from lab.programs import SHORT_LEASE


@pytest.fixture
def proxy(lab):
    with FaultyProxy(lab) as proxy:
        for user in ("scheduler", "standby"):
            proxy.kubeconfig(user)
        yield proxy


def first(count, fault, kind, ending=""):
    """Injects a fault into the first few passages of one kind whose path has this ending."""
    left = [fault] * count
    return lambda passage: left.pop() if left and passage.kind == kind and passage.path.endswith(ending) else None


@pytest.mark.parametrize(
    ("fault", "kind", "ending"),
    [
        (Fault.INTERNAL_ERROR, "list", "/nodes"),
        (Fault.CUT, "list", "/nodes"),
        (Fault.GONE, "watch", "/pods"),
        (Fault.UNAVAILABLE, "watch", "/pods"),
        (Fault.CUT, "event", "/pods"),
        (Fault.TOO_MANY_REQUESTS, "write", "/binding"),
        (Fault.INTERNAL_ERROR, "write", "/binding"),
        (Fault.HANG_UP, "write", "/leases"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_one_fault(lab, proxy, scheduler, fault, kind, ending):
    proxy.choose = first(1, fault, kind, ending)
    lab.add(node("n0"), pod("listed"))
    scheduler.start(*SHORT_LEASE, user="scheduler-proxied")

    lab.wait_until_bound(pod("listed"), 30)
    lab.wait_until_bound(lab.create(pod("watched")), 30)

    assert proxy.injected == {fault: 1}


@pytest.mark.parametrize("fault", [Fault.HANG_UP, Fault.TIMEOUT], ids=lambda fault: fault.name)
def test_a_bind_with_an_unknown_outcome_keeps_its_room(lab, proxy, scheduler, fault):
    """The bind takes effect, but neither its reply nor its watch event arrives, and the pod cannot be read back."""
    lab.add(node("n0"), pod("a", 3000))
    lost_reply = first(1, fault, "write", "/binding")

    def unreadable(passage):
        return Fault.UNAVAILABLE if passage.kind == "get" and passage.path.endswith("/pods/a") else None

    def unseen(passage):
        return Fault.DROP if passage.kind == "event" and passage.path.endswith("/pods") else None

    proxy.choose = lambda passage: lost_reply(passage) or unreadable(passage) or unseen(passage)
    # If the room were given up, `a` would not be quick to take it again.
    scheduler.start(user="scheduler-proxied", config={"podInitialBackoffSeconds": 10})
    wait_for(lambda: proxy.injected[Fault.DROP] and proxy.injected[Fault.UNAVAILABLE], 20, "berth to be in doubt")
    holds_for(lambda: lab.placements() == {"a": "n0"}, 1, "a is bound")
    proxy.choose = unreadable

    lab.wait_until_refused(lab.create(pod("b", 3000)), "Insufficient cpu")
    holds_for(lambda: lab.placements() == {"a": "n0", "b": ""}, 2, "only a is bound")
    assert proxy.injected[fault] == 1
    proxy.heal()

    lab.remove(pod("a"))
    lab.wait_until_bound(pod("b"), 40)


def test_the_drift_check_repairs_dropped_events(lab, proxy, scheduler):
    lab.add(node("gone"), node("full"), hog := pod("hog", 4000, nodeName="full"), probe := pod("probe", 9000))
    process = scheduler.start("--cache-check-interval=1s", user="scheduler-proxied")
    lab.wait_until_refused(probe)
    proxy.choose = lambda p: Fault.DROP if p.kind == "event" and p.path.endswith(("/pods", "/nodes")) else None

    lab.remove(node("gone"))
    lab.remove(hog)
    lab.add(node("new"), pod("a", 4000, nodeSelector={HOST: "full"}), pod("b", 4000, nodeSelector={HOST: "new"}))
    wait_for(lambda: proxy.injected[Fault.DROP] >= 5, 10, "the events to be dropped")
    proxy.heal()

    def is_repaired():
        """Other changes go on, as in a real cluster. In a still one, berth gives the watch a minute to catch up."""
        for unrelated in (node("full"), probe):
            lab.patch(unrelated, {"metadata": {"annotations": {"example.test/touched": str(time.time())}}})
        return lab.placements() == {"a": "full", "b": "new", "probe": ""}

    wait_for(is_repaired, 30, "the unseen pods to be bound", every=0.3)
    lab.wait_until_refused(lab.create(pod("last")), "0/2 nodes are available: 2 Insufficient cpu.")
    assert "The cache differs from the server" in process.log()


@pytest.mark.slow
def test_connections_that_go_silent_are_abandoned(lab, proxy, scheduler):
    """As after a load balancer has failed over: new connections work, and the old ones never close."""
    seen = set()
    proxy.choose = lambda passage: seen.add(passage.connection)
    lab.add(node("n0"), pod("before"))
    scheduler.start(user="scheduler-proxied")
    lab.wait_until_bound(pod("before"))

    proxy.choose = lambda passage: Fault.SILENCE if passage.connection in seen else None

    lab.wait_until_bound(lab.create(pod("after")), 150)
    assert proxy.injected[Fault.SILENCE] > 0


def test_a_pod_seen_before_its_node_takes_room_there(lab, scheduler):
    scheduler.start_leader()
    lab.create(pod("early", 3000, nodeName="n0"))
    lab.wait_until_refused(late := lab.create(pod("late", 3000)))

    lab.create(node("n0"))
    lab.wait_until_bound(lab.create(pod("small", 1000)))

    assert not node_of(lab.get(late))


def test_a_pod_recreated_under_its_name_is_a_new_pod(lab, scheduler):
    lab.add(node("n0"), node("n1"), pod("web", 4000, nodeSelector={HOST: "n0"}))
    process = scheduler.start()
    lab.wait_until_bound(pod("web"))

    process.freeze()
    lab.remove(pod("web"))
    lab.create(pod("web", 4000, nodeSelector={HOST: "n1"}))
    lab.create(pod("heir", 4000, nodeSelector={HOST: "n0"}))
    process.thaw()

    assert lab.wait_until_placed(2) == {"web": "n1", "heir": "n0"}


REFUSALS = [Fault.TOO_MANY_REQUESTS, Fault.INTERNAL_ERROR, Fault.UNAVAILABLE]
# kind of passage: the chance of a fault, and those that it can have
CHAOS = {
    "list": (0.15, [*REFUSALS, Fault.CUT, Fault.HANG_UP]),
    "get": (0.1, [*REFUSALS, Fault.CUT, Fault.HANG_UP]),
    "watch": (0.3, [*REFUSALS, Fault.GONE, Fault.GONE, Fault.GONE]),
    "event": (0.03, [Fault.DROP] * 6 + [Fault.CUT] * 5 + [Fault.SILENCE]),
    "write": (0.15, [*REFUSALS, Fault.TIMEOUT, Fault.HANG_UP, Fault.CUT]),
}


@pytest.mark.slow
def test_chaos(lab, proxy, scheduler, seed, size):
    """The seed fixes the changes and the series of dice throws; which request meets which throw is up to timing."""
    dice, churn = random.Random(seed), Churn(lab, seed)
    flags = (*SHORT_LEASE, "--cache-check-interval=2s")
    replicas = [scheduler.start(*flags, user=f"{user}-proxied") for user in ("scheduler", "standby")]
    wait_for(lab.lease, 30, "a leader")
    proxy.choose = lambda p: dice.choice(CHAOS[p.kind][1]) if dice.random() < CHAOS[p.kind][0] else None

    for step in range(600 * size):
        churn.step()
        time.sleep(0.06)
        if step % 10 == 0:
            assert not overcommitted(lab.items("Pod")), f"at step {step}"
        if step % 150 == 0:  # for longer than the lease, each replica in turn sleeps
            replicas.reverse()
            replicas[0].thaw()
            if step % 600:
                replicas[1].freeze()
    for replica in replicas:
        replica.thaw()
    proxy.heal()

    wait_for(lambda: not churn.stranded(), 90, "every pod that fits to be bound", every=0.5)
    pods = lab.items("Pod")
    assert not overcommitted(pods)
    assert len(lab.audit("pods/binding")) > 30
    assert len(proxy.injected) >= 6

    # No room has leaked: each node takes a pod of exactly what it has left.
    lab.add(
        *(pod(f"fill-{n}", free, app="fill", nodeSelector={HOST: n}) for n, free in churn.free_millicpu(pods).items())
    )
    lab.wait_until_placed(len(churn.nodes), "labelSelector=app=fill", 60)
