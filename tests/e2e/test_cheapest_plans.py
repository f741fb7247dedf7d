"""What --expander=price buys and --consolidate swaps, in plans. Nodes have 32 GiB, and the cpu of their group."""

import json
import random
from collections import Counter

import pytest

from autoscale_plans import edited, growth, plan, pods, pool, running
from lab.machines import described
from lab.objects import HOST, ZONE, apart, budget, make, millicpu_of, name_of, pod, priorities, spread, term

PRICE, SWAP = "--expander=price", "--consolidate"
KUBE_SCHEDULER = "--scheduler=kube-scheduler"


def priced(name, cores, price, size=0, bounds=(0, 50), zone="a"):
    notes = described(cores * 1000, zone=zone) | ({"berth/price": str(price)} if price else {})
    return pool(name, size, bounds, notes, zone=zone, millicpu=cores * 1000)


def replicas(app, millicpu, *hosts, **more):
    made = [running(f"{app}-{i}", host, millicpu, app=app, **more) for i, host in enumerate(hosts)]
    for each in made:
        each["metadata"]["ownerReferences"][0]["name"] = app
    return made


def gone(result):
    return sorted(entry["node"] for entry in result.json["scaleDown"])


def kept(result):
    return {entry["node"]: entry["reason"] for entry in result.json["kept"]}


CATALOGUE = [*priced("small", 2, 1.1), *priced("large", 8, 4)]
ONLY_B = {"nodeSelector": {ZONE: "b"}}
PURCHASES = {
    "a mix of sizes": ([*CATALOGUE, *pods(9, 1000)], (), {"large": 1, "small": 1}),
    "one large before four small": ([*CATALOGUE, *pods(7, 1000)], (), {"large": 1}),
    "small ones for pods that keep apart": ([*CATALOGUE, *pods(3, 1000, **apart("p"))], (), {"small": 3}),
    "sizes that pair up": ([*priced("a", 10, 1), *pods(3, 3000, "s"), *pods(3, 7000, "l")], (), {"a": 3}),
    "where first fit would need a third": (
        [*priced("a", 12, 1), *pods(2, 5000, "l"), *pods(2, 4000, "m"), *pods(2, 3000, "s")],
        (),
        {"a": 2},
    ),
    "others fill the node that one pod must have": (
        [*priced("a", 4, 1), *priced("b", 4, 3, zone="b"), *pods(3, 1000), pod("picky", 1000, **ONLY_B)],
        (),
        {"b": 1},
    ),
    "the next cheapest beyond a maximum": (
        [*priced("a", 4, 1, bounds=(0, 1)), *priced("b", 4, 2), *priced("c", 4, 3), *pods(2, 4000)],
        (),
        {"a": 1, "b": 1},
    ),
    "a large one where only one may be added": (
        [*priced("a", 2, 1), *priced("b", 8, 9), *pods(3, 2000)],
        ("--max-nodes-total=1",),
        {"b": 1},
    ),
    "any price before none": ([*priced("a", 4, None), *priced("b", 4, 99), *pods(1, 4000)], (), {"b": 1}),
    "no price before no node": ([*priced("a", 8, None), *priced("b", 4, 1), *pods(1, 8000)], (), {"a": 1}),
    "equal groups grow evenly": ([*priced("a", 4, 1), *priced("b", 4, 1), *pods(4, 4000)], (), {"a": 2, "b": 2}),
}


@pytest.mark.parametrize(("objects", "flags", "expected"), PURCHASES.values(), ids=PURCHASES)
def test_the_cheapest_mix_is_bought(berth, objects, flags, expected):
    assert growth(plan(berth, objects, PRICE, *flags, status=0)) == expected


def test_a_priority_outranks_a_price(berth):
    ranks = make("ConfigMap", "cluster-autoscaler-priority-expander", {"namespace": "kube-system"})
    ranks["data"] = {"priorities": "20: ['.*/(b|c)']\n10: ['.*']"}
    objects = [ranks, *priced("a", 4, 1), *priced("b", 4, 2), *priced("c", 4, 3), *pods(100, 1000)]

    assert growth(plan(berth, objects, "--expander=priority,price", status=0)) == {"b": 25}


def test_the_important_pod_gets_the_last_node(berth):
    urgent = pod("urgent", 3000, priorityClassName="high")
    objects = [*priorities(high=10), *priced("a", 4, 1, bounds=(0, 1)), *pods(2, 2000), urgent]

    assert [each["pod"] for each in plan(berth, objects, PRICE, status=1).json["helped"]] == ["default/urgent"]


def test_kube_scheduler_is_not_counted_on_to_pack(berth):
    """It gives each node one of the pods that go first, and then has room for the large one on neither."""
    first = pods(2, 2000, "first", priorityClassName="high")
    objects = [*priorities(high=10), *priced("a", 4, 1), *first, pod("last", 4000)]

    assert growth(plan(berth, objects, PRICE, status=0)) == {"a": 2}
    assert growth(plan(berth, objects, PRICE, KUBE_SCHEDULER, status=0)) == {"a": 3}


IDLE = [*priced("large", 8, 4, 1), *priced("small", 2, 1.1)]
WEB = replicas("web", 1500, "large0")
DEAR = [*priced("dear", 4, 2, 1), *priced("cheap", 4, 1)]
FULL = replicas("web", 4000, "dear0")
STAY = {"karpenter.sh/do-not-disrupt": "true"}
SWAPS = {
    "a large node for a small one": ([*IDLE, *WEB], (), {"small": 1}, ["large0"]),
    "one for two": ([*IDLE, *replicas("web", 1500, "large0", "large0")], (), {"small": 2}, ["large0"]),
    "four for one": (
        [*priced("large", 8, 3), *priced("s", 2, 1, 4), *replicas("web", 2000, "s0", "s1", "s2", "s3")],
        (),
        {"large": 1},
        ["s0", "s1", "s2", "s3"],
    ),
    "a full node for a cheaper one": ([*DEAR, *FULL], (), {"cheap": 1}, ["dear0"]),
    "a busy node into the gaps of others": (
        [*priced("a", 4, 1, 3), *replicas("big", 2800, "a0", "a1"), *replicas("web", 1200, "a2", "a2")],
        (),
        {},
        ["a2"],
    ),
    "onto an empty node that is there": (
        [*priced("dear", 4, 2, 1), *priced("cheap", 4, 1, 1), *FULL],
        (),
        {},
        ["dear0"],
    ),
    "not for too little": ([*priced("dear", 4, 1.04, 1), *priced("cheap", 4, 1), *FULL], (), {}, []),
    "for that little, if asked": (
        [*priced("dear", 4, 1.04, 1), *priced("cheap", 4, 1), *FULL],
        ("--consolidation-min-saving=0.01",),
        {"cheap": 1},
        ["dear0"],
    ),
    "not if moves cost more": ([*DEAR, *FULL], ("--consolidation-move-cost=0.5",), {}, []),
    "not for a group without a price": ([*priced("dear", 4, 2, 1), *priced("cheap", 4, None), *FULL], (), {}, []),
    "not below a minimum": ([*priced("dear", 4, 2, 1, (1, 9)), *priced("cheap", 4, 1), *FULL], (), {}, []),
    "not if both cannot be there at once": ([*DEAR, *FULL], ("--max-nodes-total=1",), {}, []),
    "one after another where only one more may be there": (
        [*priced("dear", 4, 2, 3), *priced("cheap", 4, 1), *replicas("web", 4000, "dear0", "dear1", "dear2")],
        ("--max-nodes-total=4",),
        {"cheap": 3},
        ["dear0", "dear1", "dear2"],
    ),
    "not beyond the cores": ([*DEAR, *FULL], ("--cores-total=0:7",), {}, []),
    "not against a budget": ([*DEAR, *FULL, budget("web", minAvailable=1)], (), {}, []),
    "not against a pod's wish": ([*DEAR, *replicas("web", 4000, "dear0", notes=STAY)], (), {}, []),
    "not where the pod may not go": (
        [*priced("dear", 4, 2, 1, zone="b"), *priced("cheap", 4, 1), *replicas("web", 4000, "dear0", **ONLY_B)],
        (),
        {},
        [],
    ),
    "not so that replicas share a node": (
        [*priced("a", 4, 1, 2), *replicas("web", 100, "a0", "a1", **apart("web"))],
        (),
        {},
        [],
    ),
    "within each zone": (
        [
            *(each for zone in "ab" for each in priced(f"dear-{zone}", 4, 3, 1, zone=zone)),
            *priced("a", 4, 1),
            *priced("b", 4, 2, zone="b"),
            *replicas("web", 3000, "dear-a0", "dear-b0", **spread("web")),
        ],
        (),
        {"a": 1, "b": 1},
        ["dear-a0", "dear-b0"],
    ),
}


@pytest.mark.parametrize(("objects", "flags", "bought", "removed"), SWAPS.values(), ids=SWAPS)
def test_nodes_are_swapped_when_that_pays_and_may_be(berth, objects, flags, bought, removed):
    result = plan(berth, objects, SWAP, *flags, status=0)

    assert (growth(result), gone(result)) == (bought, removed)
    assert {move["from"] for move in result.json["moves"]} == set(removed)


BY_CACHE = {"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term("cache", ZONE)]}}}
FOLLOWED = {
    "it stays in their zone": (priced("near", 4, 1.5), False, {"near": 1}),
    "or where it is": ([], False, {}),
    "even if it could not come back there": ([], True, {}),
}


@pytest.mark.parametrize(("groups", "cordoned", "bought"), FOLLOWED.values(), ids=FOLLOWED)
def test_a_swap_takes_no_pod_from_those_that_must_be_near_it(berth, groups, cordoned, bought):
    objects = edited(priced("dear", 4, 2, 1), "Node", "dear0", spec={"unschedulable": cordoned})
    objects += [*priced("far", 4, 1, zone="b"), *priced("own", 4, 3, 1, (1, 1)), *groups]
    objects += [*replicas("cache", 4000, "dear0"), *replicas("web", 4000, "own0", **BY_CACHE)]

    result = plan(berth, objects, SWAP, status=0)

    assert (growth(result), gone(result)) == (bought, ["dear0"] if bought else [])


def test_a_plan_says_what_keeps_each_node_and_what_that_costs(berth):
    objects = [*priced("a", 4, 1, 4), *replicas("web", 1000, "a0", notes=STAY), *replicas("api", 3000, "a1")]
    objects += [*replicas("db", 4000, "a2"), *replicas("big", 3000, "a3", notes=STAY)]

    result = plan(berth, objects, SWAP, status=0)

    assert result.json["moves"] == [{"pod": "default/api-0", "from": "a1", "to": "a0"}]
    assert (result.json["cost"]["before"], result.json["cost"]["after"]) == (4, 3)
    assert kept(result) == {"a0": "BlockedByPod", "a2": "NoCheaperFleet", "a3": "BlockedByPod"}
    assert {each["node"]: each["idleCost"] for each in result.json["kept"]} == {"a0": 0, "a2": 0, "a3": 0.25}


def test_a_limit_that_keeps_a_cheaper_node_away_is_named(berth):
    (stays,) = plan(berth, [*DEAR, *FULL], SWAP, "--max-nodes-total=1", status=0).json["kept"]

    assert "a limit keeps default/cheap from growing" in stays["detail"]


def random_fleet(seed):
    """Half-empty nodes, and pods with and without rules. Some have no node yet."""
    rng = random.Random(seed)
    kinds = [(f"{zone}{cores}x", cores, zone) for zone in "ab" for cores in (4, 8, 16)]
    sizes = {name: rng.randint(1, 4) for name, _, _ in kinds}
    objects = [
        o for name, cores, zone in kinds for o in priced(name, cores, cores + rng.random() * 3, sizes[name], zone=zone)
    ]
    free = {f"{name}{i}": cores * 1000 for name, cores, _ in kinds for i in range(sizes[name])}
    for app in (f"app{i}" for i in range(14)):
        millicpu, rule, hosts = rng.choice([250, 500, 1000, 1500, 3000]), rng.choice([None, apart, spread]), []
        for index in range(rng.randint(1, 4)):
            fits = [h for h in free if free[h] >= millicpu and h not in hosts and h[0] == "ab"[index % 2]]
            if not fits:
                break
            hosts.append(rng.choice(fits))
            free[hosts[-1]] -= millicpu
        objects += replicas(app, millicpu, *hosts, **(rule(app) if rule else {}))
    return objects + pods(rng.choice([0, 0, 3]), 15000, "new")


@pytest.mark.parametrize("scheduler", ["berth", "kube-scheduler"])
@pytest.mark.parametrize("seed", range(6))
def test_the_end_of_a_random_plan_breaks_no_rule(berth, seed, scheduler):
    objects = random_fleet(seed)

    answer = plan(berth, objects, PRICE, SWAP, f"--scheduler={scheduler}", "--consolidation-max-nodes=8", status=0).json

    nodes = {name_of(each) for each in objects if each["kind"] == "Node"} - {e["node"] for e in answer["scaleDown"]}
    nodes |= {f"{e['group']}#{n + 1}" for e in answer["scaleUp"] for n in range(e["to"] - e["from"])}
    moved = {e["pod"]: e.get("to", e.get("node")) for e in answer["moves"] + answer["helped"]}
    assert len(moved) == len(answer["moves"]) + len(answer["helped"])
    load, on_host, in_zone, spreading = Counter(), Counter(), Counter(), set()
    for each in (each for each in objects if each["kind"] == "Pod"):
        host, app = (
            moved.get(f"default/{name_of(each)}", each["spec"].get("nodeName")),
            each["metadata"]["labels"]["app"],
        )
        if host is None:
            continue  # it fitted a node that was there
        assert host in nodes
        load[host] += millicpu_of(each)
        on_host[app, host] += HOST in json.dumps(each["spec"].get("affinity"))
        in_zone[app, host.removeprefix("default/")[0]] += 1
        spreading |= {app} if "topologySpreadConstraints" in each["spec"] else set()
    assert all(used <= 1000 * int(host.removeprefix("default/")[1:].partition("x")[0]) for host, used in load.items())
    assert max(on_host.values()) <= 1
    assert all(abs(in_zone[app, "a"] - in_zone[app, "b"]) <= 1 for app in spreading)
    assert answer["swaps"]
    assert all(swap["saving"] > 0 for swap in answer["swaps"])


@pytest.mark.parametrize("scheduler", ["berth", "kube-scheduler"])
def test_a_fleet_that_is_searched_in_parts_ends_cheaper_than_by_scale_down_alone(berth, scheduler):
    def total(*flags):
        flags = (PRICE, f"--scheduler={scheduler}", "--consolidation-max-nodes=3", *flags)
        return sum(plan(berth, random_fleet(seed), *flags).json["cost"]["after"] for seed in range(6))

    assert total(SWAP) < total()
