"""etcd goes back to an older copy under a running berth."""

import pytest

from lab import wait_for
from lab.autoscaler import Autoscaler, refused
from lab.faults import Fault, FaultyProxy
from lab.machines import group
from lab.objects import node, pod
from lab.programs import SHORT_LEASE

pytestmark = [pytest.mark.slow, pytest.mark.private]


def run_ahead(lab):
    """So that the restored server does not reach these versions during the test."""
    for turn in range(300):
        lab.patch(node("n1"), {"metadata": {"annotations": {"turn": str(turn)}}})


@pytest.mark.parametrize("flags", [SHORT_LEASE, ["--leader-elect=false"]], ids=["lease", "no-lease"])
def test_the_scheduler_sees_the_pods_that_came_back(lab, scheduler, flags):
    lab.add(node("n1"), old := pod("old", 3000, nodeName="n1"))
    lab.back_up()
    process = scheduler.start(*flags)
    lab.remove(old)
    run_ahead(lab)
    lab.wait_until_bound(lab.create(pod("lost", 500)), 60)

    lab.restore()

    lab.wait_until_refused(lab.create(pod("large", 3000)), "Insufficient cpu", 60)
    lab.wait_until_bound(lab.create(pod("small", 1000)), 60)
    assert "gone back in time" in process.log()


def test_the_autoscaler_sees_the_size_that_came_back(lab, berth, cloud):
    autoscaler = Autoscaler(lab, berth)  # the fixture would mind the refusals of a server that is starting
    pool = cloud.add(group("pool"))
    cloud.silent.add("pool")
    lab.add(node("n1", 100))
    lab.back_up()
    lab.patch(pool, {"metadata": {"labels": {"since": "backup"}}})
    process = autoscaler.start("--leader-elect=false")
    run_ahead(lab)
    lab.create(refused("first"))
    wait_for(lambda: cloud.created, 60, "a machine")

    lab.restore()

    lab.create(refused("second"))
    wait_for(lambda: autoscaler.resizes() == [("pool", 1), ("pool", 1)], 90, "the machine to be bought again")
    assert "gone back in time" in process.log()


class RestoredBehindABalancer(FaultyProxy):
    """Its watches go on, and say nothing. Once `behind` is set, one look at its version shows an early one."""

    behind = False

    def serve(self, exchange):
        if self.behind and "berth-probe" in exchange.path:
            self.behind = False
            exchange.reply(200, b'{"metadata": {"resourceVersion": "1"}}', {"Content-Type": "application/json"})
        else:
            super().serve(exchange)


def test_the_autoscaler_notices_a_silent_restore_of_the_management_cluster(lab, cloud, autoscaler):
    with RestoredBehindABalancer(lab, lambda passage: Fault.DROP if passage.kind == "event" else None) as management:
        process = autoscaler.start("--leader-elect=false", f"--cloud-config={management.kubeconfig('admin')}")
        process.wait_for_log("Scaling", 40)
        cloud.add(group("came-back"))
        lab.create(refused("waiting"))

        management.behind = True

        wait_for(lambda: cloud.created, 15, "a machine")
        assert "gone back in time" in process.log()
