"""On random clusters, a drain that the plan calls safe either works or names the pod that lost its room.

`--size N` tries N times as many clusters, and `-s` shows how often each outcome happened.
"""

import itertools
import random
import re
from collections import Counter

import pytest

from lab import wait_for
from lab.maintenance import Site, app_of, is_ready
from lab.objects import (
    HOST,
    NODE_MILLICPU,
    ZONE,
    apart,
    budget,
    is_terminating,
    millicpu_of,
    name_of,
    node,
    node_of,
    pod,
    priorities,
    spread,
    workload,
)

CLUSTERS = 2  # for each scheduler


def random_workload(chance, name, millicpu, replicas):
    rule = chance.choice([{}, {}, {}, apart(name), spread(name, ZONE), spread(name, HOST, "ScheduleAnyway")])
    priority = chance.choice([{}, {}, {}, {"priorityClassName": "high"}])
    template = pod(
        name, millicpu, chance.choice([100, 1000, 3000]), terminationGracePeriodSeconds=30, **rule, **priority
    )
    made = [workload(chance.choice(["Deployment"] * 3 + ["StatefulSet"]), template, replicas=replicas)]
    if replicas > 1 and chance.random() < 0.5:
        made.append(budget(name, **chance.choice([{"maxUnavailable": 1}, {"minAvailable": "50%"}])))
    return made


def build(site, chance, full):
    """Adds workloads until the cluster is as full as wanted. Returns its nodes' names and how full it is."""
    names = [f"n{number}" for number in range(chance.randint(11, 14) if full else chance.randint(3, 6))]
    capacity = len(names) * NODE_MILLICPU
    room = capacity * (chance.uniform(0.855, 0.88) if full else chance.uniform(0.4, 0.7))
    largest, numbers = chance.choice([600, 800]) if full else 1500, itertools.count()
    site.lab.add(*(node(name, zone="ab"[number % 2]) for number, name in enumerate(names)), *priorities(high=100))
    while room > 0:
        batch = []
        while room > 0:
            millicpu = chance.randrange(200, largest + 1, 50)
            replicas = min(chance.randint(1, 6), int(room // millicpu) + 1)
            batch += random_workload(chance, f"app{next(numbers)}", millicpu, replicas)
            room -= millicpu * replicas
        site.lab.add(*batch)
        room += drop_what_does_not_fit(site)
        largest = max(200, largest - 200)
    wait_for(site.is_settled, 60, "the cluster to settle", every=0.3)
    return names, sum(map(millicpu_of, site.lab.items("Pod"))) / capacity


def drop_what_does_not_fit(site):
    """Deletes the workloads that have an unschedulable pod. Returns the millicpu that this frees."""
    freed = 0

    def at_rest():
        nonlocal freed
        pods, workloads = site.lab.items("Pod"), site.lab.items("Deployment") + site.lab.items("StatefulSet")
        refused = {app_of(each) for each in pods if not node_of(each) and each["status"].get("conditions")}
        for each in workloads:
            if name_of(each) in refused and each["spec"]["replicas"]:
                freed += each["spec"]["replicas"] * millicpu_of(each["spec"]["template"])
                site.lab.patch(each, {"spec": {"replicas": 0}})
        return all(map(is_ready, pods)) and len(pods) == sum(each["spec"]["replicas"] for each in workloads)

    wait_for(at_rest, 60, "the pods to be placed", every=0.3)
    return freed


def drain_one(site, chance, names):
    """Drains the first node whose plan is safe."""
    for name in chance.sample(names, len(names)):
        plan = site.run("drain", name, "--plan", "-ojson", status=None).json
        if plan["safe"] and plan["moves"]:
            break
    else:
        return "no safe plan"
    result = site.run("drain", name, "--timeout=60s", status=None)
    pods = {f"default/{name_of(each)}": each for each in site.lab.items("Pod") if not is_terminating(each)}
    if result.status == 0:
        assert not {"", name} & set(map(node_of, pods.values())), result.stdout + result.stderr
        return "drained"
    named = re.search(r"pod (\S+) (has lost its room|of \w+ \S+ is left without room)", result.stderr)
    assert named and named[1] in pods, result.stdout + result.stderr
    if node_of(pods[named[1]]):
        plan = site.run("drain", name, "--plan", "-ojson", status=None).json
        assert not plan["safe"], f"the plan is still safe, after:\n{result.stderr}"
        return "stopped with the pod still running"
    site.lab.wait_until_refused(pods[named[1]], "nodes are available")
    return "stopped with the pod pending"


@pytest.mark.slow
@pytest.mark.parametrize("scheduler", ["berth", "kube-scheduler"], indirect=True)
def test_a_safe_plan_ends_well_or_names_the_pod_without_room(lab, kubelet, berth, scheduler, seed, size):
    outcomes = Counter()

    def has_drained():
        return any(outcome == "drained" for _, outcome in outcomes)

    for number in range(CLUSTERS * size + 10):  # with spares, in case none is drained
        if number >= CLUSTERS * size and has_drained():
            break
        chance, full = random.Random(f"{seed}/{number}/{scheduler.name}"), number % 2 == 1
        site = Site(lab, kubelet, berth, scheduler)
        names, fullness = build(site, chance, full)
        assert (fullness > 0.85) == full
        outcomes["over 85% full" if full else "roomy", drain_one(site, chance, names)] += 1
        for process in berth.processes:
            process.kill()
        lab.reset()

    print(f"\n{scheduler.name}: {sorted(outcomes.items())}")
    assert has_drained()
