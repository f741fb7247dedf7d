"""explain, simulate and the gate, for gangs. No cluster is involved."""

import copy

import pytest

from lab import ROOT
from lab.devices import claiming, claiming_from, gpu_claim, gpu_class, gpu_template, gpus
from lab.gangs import RACK, VOLCANO, gang, member, pod_group
from lab.objects import make, name_of, node, pod, priorities, workload
from offline import ask, listing, owned, read, served

TRAINING = ROOT / "examples/training"


def racks(**sizes):
    """Each node takes one pod of 3 cpu."""
    return [node(f"{rack}{i}", labels={RACK: rack}) for rack, size in sizes.items() for i in range(size)]


def job(name, count, size=None, annotations=None, **spec):
    template = pod(name, 3000, restartPolicy="Never", **spec)
    template["metadata"] = {"annotations": {"berth/gang-size": str(size or count), "berth/topology-required": RACK}}
    return make("Job", name, {"annotations": annotations or {}}, spec={"parallelism": count, "template": template})


def nodes_of(result):
    return sorted(each["node"] for each in result["placed"])


@pytest.fixture
def gate(berth, tmp_path):
    def gate(before, release):
        (tmp_path / "before.json").write_text(listing(before))
        result = ask(berth, release, "simulate", "--gate", "-f", tmp_path / "before.json")
        return [(fault["object"], fault["reason"]) for fault in result["gate"]]

    return gate


def test_a_member_that_would_fit_alone_waits_for_its_gang(berth):
    objects = [*racks(a=3, b=5), *gang("g", 8, 3000, required=RACK)]
    result = ask(berth, objects, "explain", "g-0", status=1)

    assert result["cause"] == (
        f"default/g-0 waits for its gang default/g: 5 of 8 fit, at best in {RACK}=b. The next, g-5, fits on no node: "
        "all 5 nodes meant for it have too little cpu (nearest is b0: asks 3, 1 free)."
    )
    assert not any(each["fits"] for each in result["nodes"]) and result["message"].startswith("gang default/g waits")
    told = result["gang"]
    assert (told["result"], told["needed"], len(told["fitted"]), told["domain"]) == ("NoRoom", 8, 5, f"{RACK}=b")
    assert [(each["fits"], len(each["pods"])) for each in ask(berth, objects, "explain", status=1)["causes"]] == [
        (False, 8)
    ]
    assert "5 of 8 fit" in read(berth, objects, "simulate", status=1)
    assert "g-5 does not fit on a0" in read(berth, objects, "explain", "g-0", "--node", "a0", status=1)


def test_a_member_of_a_gang_that_fits_goes_where_the_gang_does(berth):
    objects = [*racks(a=1, b=2), *gang("g", 2, 3000, required=RACK), *(member("g", i, 3000) for i in (2, 3)), pod("p")]
    results = [ask(berth, objects, "explain", f"g-{i}") for i in range(4)]

    assert [(each["node"] or "-")[0] for each in results] == list("bb--")
    assert "is left over once its gang default/g has started" in results[3]["cause"]
    assert ask(berth, objects, "explain", "p", status=0)["gang"] is None


def gpu_racks(**sizes):
    """Each node has two devices."""
    hosts, served_as = racks(**sizes), gpu_class(extendedResourceName="example.com/gpu")
    return [served_as, gpu_template("gpu"), *hosts, *(gpus(name_of(host), 2) for host in hosts)]


ONE_GPU = pytest.mark.parametrize("wish", [claiming_from("gpu"), {"limits": {"example.com/gpu": "1"}}])


@ONE_GPU
def test_a_gang_that_lacks_devices_is_known_not_to_fit(berth, wish):
    cause = ask(berth, [*gpu_racks(a=10), *gang("g", 21, 10, **wish)], "explain", "g-0", status=1)["cause"]

    assert "waits for its gang default/g: 20 of 21 fit" in cause
    ask(berth, [*gpu_racks(a=10), *gang("g", 20, 10, **wish)], "explain", "g-0", status=0)


@ONE_GPU
def test_the_tightest_rack_is_the_one_with_the_fewest_devices(berth, wish):
    objects = [*gpu_racks(b=2), *racks(a=1), gpus("a0", 8), *gang("g", 3, 10, required=RACK, **wish)]

    assert {name[0] for name in nodes_of(ask(berth, objects, "simulate", status=0))} == {"b"}


def test_a_shared_claim_needs_its_devices_once(berth):
    objects = [*gpu_racks(a=1), gpu_claim("c", count=2), *gang("g", 5, 10, **claiming("c"))]

    assert nodes_of(ask(berth, objects, "simulate", status=0)) == ["a0"] * 5


def test_a_search_that_stopped_leaves_the_gang_open_and_not_its_next_pod(berth):
    unlike = [gpu_template("pair", count=2), member("g", 19, 10, **claiming_from("pair"))]
    objects = [*gpu_racks(a=10), *gang("g", 20, 10, **claiming_from("gpu"))[:-1], *unlike]
    cause = ask(berth, objects, "explain", "g-0", status=1)["cause"]

    assert "is not known to fit with its gang default/g: 19 of 20 fit" in cause and ", fits on no node: " in cause


def test_an_incomplete_gang_or_one_without_its_resources_says_so(berth):
    few = ask(berth, [*racks(a=4), *gang("g", 3)[:-1]], "explain", "g-0", status=1)
    poor = [*racks(a=1), pod_group("g", minMember=1, minResources={"cpu": "9"}), member("g", 0)]

    assert few["cause"] == "default/g-0 waits for its gang default/g: it needs 3 pods, and has 2."
    assert "minResources asks for 9 cpu" in ask(berth, poor, "explain", "g-0", status=1)["cause"]


def test_a_gang_that_must_preempt_does_not_simply_fit(berth):
    objects = [*racks(a=2), *priorities(high=9), pod("low", 3000, nodeName="a0"), job("j", 2, priorityClassName="high")]
    result = ask(berth, objects, "explain", "job/j", status=1)

    assert (
        result["preemption"]["victims"] == ["default/low"]
        and "only if its gang default/j preempts 1 pod" in result["cause"]
    )


def apply(change, objects):
    group = next(each for each in objects if each["kind"] == "PodGroup")
    match change["action"]:
        case "PreferGangTopology":
            group["metadata"]["annotations"] = {"berth/topology-preferred": change["key"]}
        case "LowerGangMinimum":
            group["spec"]["minMember"] = change["value"]
        case "AddNodeLike":
            objects += [node(f"new{i}", labels={RACK: change["node"][0]}) for i in range(change.get("value", 1))]
        case "LowerRequest":
            for each in objects[objects.index(group) :]:
                for container in each["spec"].get("containers", []):
                    container["resources"]["requests"][change["key"]] = change["value"]
        case "RemovePod":
            objects[:] = [each for each in objects if f"default/{name_of(each)}" != change["pod"]]


def test_each_fix_makes_the_whole_gang_fit(berth):
    others = [pod(f"x{i}", 4000, nodeName=f"b{i}") for i in range(2)]
    objects = [*racks(a=2, b=5), *others, *gang("g", 5, 3000, required=RACK)]
    fixes = ask(berth, objects, "explain", "g-0", status=1)["suggestions"]

    assert [fix["text"] for fix in fixes] == [
        "in each pod, lower its cpu request from 3 to 2",
        f"make its gang's topology {RACK} preferred instead of required",
        "add 2 nodes like b2",
        "lower its gang's minimum from 5 to 3",
        "take pod default/x0 off b0, and take pod default/x1 off b1",
    ]
    for fix in fixes:
        mended = copy.deepcopy(objects)
        for change in fix["changes"]:
            apply(change, mended)
        assert len(ask(berth, mended, "simulate")["placed"]) >= 3


def test_gates_come_off_the_whole_gang(berth):
    members = gang("g", 2, 3000, schedulingGates=[{"name": "kueue"}])
    fixes = ask(berth, [*racks(a=2), *members], "explain", "g-0", status=1)["suggestions"]
    assert [fix["text"] for fix in fixes] == ["in each pod, remove its scheduling gate"]


@pytest.mark.parametrize("flag", ["--without", "--outage"])
@pytest.mark.parametrize(("spare", "nodes"), [({"b": 1, "c": 1}, []), ({"b": 1, "c": 2}, ["c0", "c1"])])
def test_a_gang_that_loses_its_rack_moves_whole_or_not_at_all(berth, flag, spare, nodes):
    owner = served(job("j", 2))
    pods = [served(pod(f"j-{i}", 3000, nodeName=f"a{i}")) for i in range(2)]
    for each in pods:
        owned(each, owner)["metadata"] |= owner["spec"]["template"]["metadata"]
    result = ask(berth, [*racks(a=2, **spare), owner, *pods], "simulate", flag, f"{RACK}=a")

    assert nodes_of(result) == nodes and len(result["pending"]) == 2 - len(nodes)


@pytest.mark.parametrize(("model", "added"), [("a0", 4), ("b0", 2), ("loose", 0)])
def test_nodes_are_added_for_a_whole_gang_or_not_at_all(berth, model, added):
    result = ask(berth, [*racks(a=1, b=3), node("loose"), job("j", 5)], "simulate", "--add-node-like", model)
    assert (len(result["addedNodes"]), len(result["placed"])) == (added, 5 if added else 0)


@pytest.mark.parametrize(("room", "faults"), [(3, []), (2, [("Job/default/j", "NoRoom")])])
@pytest.mark.parametrize("annotations", [{}, {"helm.sh/hook": "pre-install"}])
def test_the_gate_judges_a_gang_and_a_hook_that_is_one(gate, room, faults, annotations):
    assert gate(racks(a=room, b=2), [job("j", 3, annotations=annotations)]) == faults


def test_a_rollout_that_never_has_a_whole_gang_is_stuck(berth):
    def deployment(millicpu):
        made = workload("Deployment", pod("d", millicpu), replicas=4)
        made["spec"]["template"]["metadata"]["annotations"] = {"berth/gang-size": "4"}
        return made

    old = served(deployment(100))
    replicas = owned(served(old | {"kind": "ReplicaSet", "metadata": {"name": "d-abc"}}), old)
    pods = [owned(served(pod(f"d-{i}", app="d", nodeName="a0")), replicas) for i in range(4)]
    (stuck,) = ask(berth, [*racks(a=1), old, replicas, *pods, deployment(200)], "simulate", status=1)["stuckRollouts"]
    assert "it needs 4 pods, and has 2" in stuck["message"] and stuck["remedy"] == "type: Recreate"


def test_the_gate_judges_groups(gate):
    group = "PodGroup.scheduling.x-k8s.io/default/g"
    waiting = [*racks(a=2), *map(served, gang("g", 2, 3000))]

    assert gate(racks(a=2), gang("g", 2, 3000)) == gate(racks(a=2), [pod_group("g", minMember=2)]) == []
    assert gate(racks(a=2), [pod_group("g", minMember=2, minResources={"cpu": "9"})]) == [(group, "NoRoom")]
    assert gate(racks(a=2), [pod_group("g", required="a,,b", minMember=2)]) == [(group, "NoRoom")]
    assert gate(waiting, [pod_group("g", minMember=3)]) == [(f"Pod/default/g-{i}", "NoRoom") for i in range(2)]


@pytest.mark.parametrize("command", [["simulate"], ["explain", "g-0"]])
def test_fields_of_volcano_that_do_nothing_are_warned_of(berth, command):
    group = pod_group("g", VOLCANO, minMember=1, queue="research", minResources={"cpu": "1"})
    assert ask(berth, [*racks(a=1), group, member("g", 0, api=VOLCANO)], *command, status=0)["warnings"] == [
        "PodGroup.scheduling.volcano.sh default/g sets queue, which berth does not act on"
    ]


def test_a_group_without_a_spec_stops_only_its_own_pods(berth):
    empty = {"apiVersion": "scheduling.k8s.io/v1alpha2", "kind": "PodGroup", "metadata": {"name": "g"}}
    objects = [*racks(a=1), empty, pod("in", schedulingGroup={"podGroupName": "g"}), pod("out")]
    (pending,) = ask(berth, objects, "simulate", status=1)["pending"]

    assert pending["pod"] == "default/in" and "spec: is required" in pending["message"]


def test_annotations_that_do_nothing_are_warned_of(berth):
    misplaced = job("a", 2, annotations={"berth/gang-size": "2"})
    del misplaced["spec"]["template"]["metadata"]["annotations"]["berth/gang-size"]

    assert ask(berth, [*racks(a=2), misplaced], "simulate", status=0)["warnings"] == [
        "annotation berth/gang-size of Job default/a does nothing, since it is not on the pod template",
        "annotation berth/topology-required of Job default/a does nothing, since its pods are in no gang",
    ]


def test_a_surplus_member_keeps_its_turn_before_less_important_pods(berth):
    """Otherwise `next` would preempt `last`, only to be preempted itself."""
    members = [member("g", 0, 1000, priority=9), member("g", 1, 4000, priority=9)]
    others = [pod("last", 4000, nodeName="n0", priority=0), pod("next", 4000, priority=5)]
    objects = [node("n0"), node("n1"), pod_group("g", minMember=1), *members, *others]
    result = ask(berth, objects, "simulate", status=1)

    assert [(each["pod"], each["by"]) for each in result["preempted"]] == [("default/last", "default/g-0")]


def test_the_training_example_does_what_the_manual_shows(berth):
    result = berth.run("simulate", "-f", TRAINING, "-o", "json", status=1).json
    shown = berth.run("explain", "ml/job/pretrain", "-f", TRAINING, status=1).stdout

    assert len(result["placed"]) == 5 and {each[0] for each in nodes_of(result)} in ({"a"}, {"c"})
    assert len(result["pending"]) == 8 and result["warnings"] == []
    assert (
        berth.run("explain", "ml/job/finetune-launcher", "-f", TRAINING, "-o", "json", status=0).json["gang"]["needed"]
        == 5
    )
    manual = " ".join((ROOT / "docs/gangs.md").read_text().split())
    paragraphs = shown.split("\n\n")
    assert paragraphs[0].splitlines()[1] in manual and " ".join(paragraphs[-1].split()) in manual
