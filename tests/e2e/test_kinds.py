"""Kinds that the server lacks, serves at another version, or does not let berth list."""

import pytest

from lab import holds_for
from lab.objects import (
    DRIVER,
    budget,
    claim,
    make,
    mounting,
    node,
    node_of,
    pod,
    priorities,
    storage_class,
    volume,
    workload,
)
from lab.rights import scheduler_rules, set_rules


def test_a_forbidden_kind_holds_back_only_the_pods_that_need_it_until_it_is_allowed(lab, scheduler):
    lab.add_user("short", *scheduler_rules(lab, without=("csinodes", "services")))
    lab.add(node("n0"), storage_class("fast"), volume("disk", "fast", "n0"), claim("data", "fast"))
    lab.start_controllers("persistentvolume-binder")
    process = scheduler.start(user="short")

    stateful = lab.create(pod("stateful", **mounting("data")))
    lab.wait_until_bound(lab.create(pod("plain")), 60)
    lab.wait_until_refused(stateful, "depends on csinodes")

    set_rules(lab, "short", scheduler_rules(lab, without=("services",)))
    lab.wait_until_bound(stateful, 90)
    assert 'Following a resource that was missing" resource="csinodes"' in process.log()
    for resource in ("csinodes", "services"):
        assert process.log().count(f'may not be listed" resource="{resource}"') == 1


def test_unknown_attachments_cannot_pass_a_limit(lab, scheduler):
    lab.add_user("short", *scheduler_rules(lab, without=("volumeattachments",)))
    drivers = [{"name": DRIVER, "nodeID": "n0", "allocatable": {"count": 1}}]
    lab.add(node("n0"), make("CSINode", "n0", spec={"drivers": drivers}))
    lab.add(storage_class("fast"), volume("disk", "fast", "n0"), claim("data", "fast"))
    scheduler.start(user="short")

    lab.wait_until_refused(lab.create(pod("stateful", **mounting("data"))), "depends on volumeattachments", 60)


def test_nobody_is_preempted_while_budgets_are_unknown(lab, scheduler):
    lab.add_user("short", *scheduler_rules(lab, without=("poddisruptionbudgets",)))
    guarded = pod("guarded", 900, nodeName="n0")
    lab.add(node("n0", 1000), *priorities(high=10), guarded, budget("guarded", minAvailable=1))
    scheduler.start(user="short")

    urgent = lab.create(pod("urgent", 900, priorityClassName="high"))
    lab.wait_until_refused(urgent, "Insufficient cpu", 60)
    holds_for(lambda: lab.find(guarded) and not node_of(lab.get(urgent)), 1, "the guarded pod stays")


@pytest.mark.private("--runtime-config=autoscaling/v2=false,node.k8s.io/v1=false,storage.k8s.io/v1/csidrivers=false")
def test_kinds_that_are_absent_or_served_at_another_version(lab, berth, scheduler):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    scaler = make("HorizontalPodAutoscaler", "web", spec={"scaleTargetRef": target, "minReplicas": 3, "maxReplicas": 5})
    lab.add(node("n0"), scaler | {"apiVersion": "autoscaling/v1"})
    manifest = lab.write("web.json", workload("Deployment", pod("web")))

    plan = berth.run("simulate", f"--kubeconfig={lab.kubeconfig()}", "--live", "-f", manifest, "-o", "json").json
    assert len(plan["placed"]) == 3
    assert not [warning for warning in plan["warnings"] if "unknown" in warning]

    # The server refuses this user before it looks for the resource, so only discovery shows that there is none.
    lab.add_user("short", *scheduler_rules(lab, without=("csidrivers",)))
    process = scheduler.start(user="short")
    lab.wait_until_bound(lab.create(pod("plain")), 60)
    assert process.log().count('the server lacks" resource="csidrivers"') == 1


def test_a_kind_at_a_version_that_cannot_be_read_is_unknown(lab, berth):
    lab.add(node("n0"))
    lab.define("keda.sh/v9", "ScaledObject")

    plan = berth.run("simulate", f"--kubeconfig={lab.kubeconfig()}", "-o", "json").json

    assert "unknown, because the server has no version of them that berth can read: ScaledObject" in plan["warnings"]
