"""Buying by price and swapping nodes, against the real API server and its controllers. The cloud is a stand-in."""

import json

import pytest

from lab import holds_for, wait_for
from lab.autoscaler import STATUS
from lab.faults import Fault, FaultyProxy
from lab.machines import described, group
from lab.maintenance import CONDEMNED, Site, Watcher, deployment, ready_by_app, taints
from lab.objects import make, name_of, node_of

THRIFTY = ("--expander=price", "--consolidate", "--scheduler=berth", "--leader-elect=false")
BOOTING = {"key": "startup-taint.cluster-autoscaler.kubernetes.io/lab", "effect": "NoSchedule"}


@pytest.fixture
def site(autoscaler, lab, request):
    """Its controllers start only once the autoscaler's own Deployment and budget are gone."""
    lab.each(lab.remove, lab.items("PodDisruptionBudget"))
    return Site(lab, *map(request.getfixturevalue, ("kubelet", "berth", "scheduler")))


def add_group(cloud, name, price, replicas=0, cores=4):
    cloud.millicpu[name] = cores * 1000
    return cloud.add(group(name, replicas, annotations=described(cores * 1000) | {"berth/price": str(price)}))


def names(cloud, pool):
    return [name_of(each) for each in cloud.machines(pool)]


def test_pods_land_on_the_nodes_that_were_bought_for_them(autoscaler, site, lab, cloud):
    """By itself a scheduler would give each node a small pod, and leave no room for the large one."""
    pool = add_group(cloud, "a", 1)
    cloud.join_with = [BOOTING]
    lab.add(deployment("small", 2, 2000))
    wait_for(lambda: len(site.pods("small")) == 2, 20, "the first pods")
    lab.add(deployment("large", 1, 4000))
    wait_for(lambda: site.pods("large"), 20, "the last pod")
    for each in lab.items("Pod"):
        lab.wait_until_refused(each)

    autoscaler.start(*THRIFTY)

    def holds():
        lists = [each["metadata"].get("annotations", {}).get("berth/holds") for each in lab.items("Node")]
        return sorted((hold["name"][:5], hold["count"]) for each in lists if each for hold in json.loads(each)["holds"])

    wait_for(lambda: holds() == [("large", 1), ("small", 2)], 30, "the holds")
    for name in names(cloud, pool):
        lab.patch(make("Node", name), {"spec": {"taints": None}})
    wait_for(site.is_settled, 30, "every pod to run")
    wait_for(lambda: not holds(), 10, "the holds to end")
    assert autoscaler.resizes() == [("a", 2)]


@pytest.fixture
def dear_fleet(site, cloud):
    """One node at 9, whose pods fit two at 1 only if each takes a large and a small one."""
    dear, cheap = add_group(cloud, "dear", 9, 1, cores=16), add_group(cloud, "cheap", 1)
    site.populate(deployment("large", 2, 2800), deployment("small", 2, 1200))
    return dear, cheap


def test_a_swap_buys_first_moves_each_pod_once_and_then_rests(autoscaler, site, lab, cloud, dear_fleet):
    dear, cheap = dear_fleet
    (old,) = names(cloud, dear)
    cloud.join_with = [BOOTING]
    watcher = Watcher(lab, "Pod", lambda pods: min(ready_by_app(pods)[app] for app in ("large", "small")))

    autoscaler.start(*THRIFTY)

    wait_for(lambda: len(lab.items("Node")) == 3, 30, "the new nodes")
    first, second = names(cloud, cheap)
    lab.patch(make("Node", first), {"spec": {"taints": None}})
    holds_for(lambda: CONDEMNED not in taints(lab, old), 2, "the old node is left alone until both are ready")
    lab.patch(make("Node", second), {"spec": {"taints": None}})
    lab.wait_for_event(STATUS, "Swapped", "saves 7.00 an hour", seconds=60)
    assert site.apps_on(first) == site.apps_on(second) == ["large", "small"]
    holds_for(lambda: autoscaler.resizes() == [("cheap", 2), ("dear", 0)], 3, "nothing more is done")
    assert len(site.evictions()) == 4
    assert min(watcher.finish()) == 1
    assert 'berth_autoscaler_swaps_total{outcome="done"} 1' in autoscaler.get("/metrics")


@pytest.mark.parametrize("step", ["/scale", "/eviction"])
def test_a_successor_finishes_a_swap_with_the_nodes_that_were_bought(autoscaler, site, lab, cloud, dear_fleet, step):
    dear, cheap = dear_fleet
    with FaultyProxy(lab) as proxy:
        doomed = autoscaler.start(*THRIFTY, f"--kubeconfig={proxy.kubeconfig('autoscaler')}")

        def strike(passage):
            if passage.kind != "write" or step not in passage.path:
                return None
            doomed.kill()
            return Fault.HANG_UP

        proxy.choose = strike
        wait_for(lambda: doomed.status is not None, 60, f"a write to {step}")
    autoscaler.start(*THRIFTY)

    wait_for(lambda: cloud.replicas(dear) == 0 and site.is_settled(), 120, "the old node to go")
    assert {node_of(each) for each in lab.items("Pod")} == set(names(cloud, cheap))
    assert [name for name in cloud.created if name.startswith("cheap")] == names(cloud, cheap)
    assert cloud.replicas(cheap) == 2


def test_a_sold_out_group_is_tried_once_and_the_old_node_keeps_running(autoscaler, site, lab, cloud, dear_fleet):
    dear, cheap = dear_fleet
    cloud.failing.add("cheap")

    autoscaler.start(*THRIFTY, "--initial-node-group-backoff-duration=500ms")

    lab.wait_for_event(STATUS, "SwapAbandoned", "out of stock", seconds=30)
    wait_for(lambda: cloud.replicas(cheap) == 0 and not cloud.machines(cheap), 30, "the failed machines to go")
    holds_for(lambda: cloud.replicas(cheap) == 0, 4, "the group is not asked again when its backoff ends")
    assert len(cloud.created) == 3
    assert not site.evictions()
    assert CONDEMNED not in taints(lab, names(cloud, dear)[0])
