"""berth autoscale --plan on files. Nodes have 4 cpu unless a case says otherwise."""

import random

import pytest

from autoscale_plans import disk, edited, full, growth, plan, pods, pool, running
from lab import machines
from lab.machines import CLUSTER_API, OPENSHIFT, described, failure, group, machine, machine_set, member
from lab.objects import (
    DRIVER,
    HOST,
    ZONE,
    apart,
    budget,
    make,
    node,
    now,
    pod,
    priorities,
    ready_condition,
    spread,
    term,
    workload,
)

CA = "cluster-autoscaler.kubernetes.io/"
GPU = "nvidia.com/gpu"


def unready(count):
    return [node(f"down{i}") | {"status": {"conditions": [ready_condition(False)]}} for i in range(count)]


def ranks(text):
    return make(
        "ConfigMap", "cluster-autoscaler-priority-expander", {"namespace": "kube-system"}, data={"priorities": text}
    )


def zones(size=0):
    return [each for zone in "abc" for each in pool(zone, size, zone=zone)]


SIZES = [*pool("small", millicpu=2000, notes=described(2000, "1Gi")), *pool("large", notes=described(16000, "64Gi"))]
STARTING = {"taints": [{"key": "cni", "effect": "NoSchedule"}]}
BESIDE = {"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term("b", HOST)]}}}
FOUR_DISKS = [each for i in range(4) for each in disk(f"d{i}")]
LIMITED = make("CSINode", "w0", spec={"drivers": [{"name": DRIVER, "nodeID": "w0", "allocatable": {"count": 2}}]})
BROKEN = machine(machine_set(group("w")), "broken", registered=False) | {"status": failure(CLUSTER_API, "no stock")}

# name: objects, flags, each group's new size, and words of the message for pods that are not helped
UP = {
    "packs large pods first": ([*pool("w"), *pods(3, 1000, "a"), *pods(3, 3000, "b")], "", {"w": 3}, None),
    "uses room that exists": ([*pool("w", 1), *pods(2, 3000)], "", {"w": 2}, None),
    "expands workloads": ([*pool("w"), workload("Deployment", pod("web", 3000), replicas=3)], "", {"w": 3}, None),
    "anti-affinity": ([*pool("w"), *pods(3, 100, **apart("p"))], "", {"w": 3}, None),
    "affinity to a later pod": ([*pool("w"), pod("a", 2000, **BESIDE), pod("b", 100)], "", {"w": 1}, None),
    "zone spread in one step": (
        [*zones(1), *full("a0", "b0", "c0"), *pods(12, 2000, **spread("p"))],
        "",
        {"a": 3, "b": 3, "c": 3},
        None,
    ),
    "a zone that cannot grow holds the others": (
        [*pool("a", 1), node("b0", zone="b"), *full("a0", "b0"), *pods(3, 3000, **spread("p"))],
        "",
        {"a": 2},
        "topology spread",
    ),
    "a zone bought for one pod counts for another's spread": (
        [
            *pool("a"),
            *pool("b", notes=described(zone="b", memory="64Gi")),
            *pods(4, 1000, **spread("p")),
            pod("z", 3500, nodeSelector={ZONE: "b"}),
        ],
        "",
        {"a": 1, "b": 2},
        None,
    ),
    "zonal volumes in one step": ([*zones(), *disk("x", "a"), *disk("y", "c")], "", {"a": 1, "c": 1}, None),
    "attach limits of a member": ([*pool("w", 1), LIMITED, *full("w0"), *FOUR_DISKS], "", {"w": 3}, None),
    "attach limits at zero": ([*pool("w", notes=described(csi_driver=f"{DRIVER}=1")), *FOUR_DISKS], "", {"w": 4}, None),
    "daemons": ([*pool("w"), workload("DaemonSet", pod("agent", 1000)), *pods(2, 2000)], "", {"w": 2}, None),
    "daemons for other nodes": (
        [*pool("w"), workload("DaemonSet", pod("agent", 1000, nodeSelector={"x": "y"})), *pods(2, 2000)],
        "",
        {"w": 1},
        None,
    ),
    "static pods of a member": (
        [*pool("w", 1), running("proxy", "w0", 2500, None, {"kubernetes.io/config.mirror": "x"}), *pods(1, 2000)],
        "",
        {},
        "Insufficient cpu",
    ),
    "a member outranks the annotations": (
        [*pool("w", 1, notes=described(64000)), *full("w0"), *pods(2, 3000)],
        "",
        {"w": 3},
        None,
    ),
    "a cordoned member serves if nothing else does": (
        [*edited(pool("w", 1, notes={}), "Node", "w0", spec={"unschedulable": True}), *pods(1, 100)],
        "",
        {"w": 2},
        None,
    ),
    "nothing to go by": ([*pool("w", notes={}), *pods(1, 100)], "", {}, "no node to copy"),
    "upcoming nodes": ([*pool("w", target=2), *pods(3, 3000)], "", {"w": 3}, None),
    "a booting node": (
        [*edited(pool("w", 1), "Node", "w0", spec=STARTING), *pods(2, 3000)],
        "--startup-taint=cni",
        {"w": 2},
        None,
    ),
    "a new node that is not ready yet": (
        [
            *edited(
                pool("w", 1),
                "Node",
                "w0",
                metadata={"creationTimestamp": now()},
                status={"conditions": [ready_condition(False)]},
            ),
            *pods(1, 3000),
        ],
        "",
        {},
        None,
    ),
    "an old one": (
        [*edited(pool("w", 1), "Node", "w0", status={"conditions": [ready_condition(False)]}), *pods(1, 3000)],
        "",
        {"w": 2},
        None,
    ),
    "a status taint": (
        [*edited(pool("w", 1), "Node", "w0", spec=STARTING), *pods(1, 3000)],
        "--status-taint=cni",
        {"w": 2},
        None,
    ),
    "any other taint": (
        [*edited(pool("w", 1), "Node", "w0", spec=STARTING), *pods(1, 3000)],
        "",
        {},
        "untolerated taint",
    ),
    "a failed machine is not upcoming, and its group comes last": (
        [*pool("w", target=1), BROKEN, *pool("x", millicpu=9000), *pods(1, 3000)],
        "",
        {"x": 1},
        None,
    ),
    "expendable pods buy nothing": ([*pool("w"), *pods(1, 100, priority=-11)], "", {}, None),
    "pods at the cutoff do": ([*pool("w"), *pods(1, 100, priority=-10)], "", {"w": 1}, None),
    "expendable pods make room": (
        [*pool("w", 1), running("x", "w0", 4000, priority=-11), *pods(1, 3000)],
        "",
        {},
        None,
    ),
    "but not for a pod that never preempts": (
        [*pool("w", 1), running("x", "w0", 4000, priority=-11), *pods(1, 3000, preemptionPolicy="Never")],
        "",
        {"w": 2},
        None,
    ),
    "nominated pods": (
        [*pool("w", 1), *full("w0"), pod("p", 3000) | {"status": {"nominatedNodeName": "w0"}}],
        "",
        {},
        None,
    ),
    "gated pods": ([*pool("w"), *pods(1, 100, schedulingGates=[{"name": "wait"}])], "", {}, None),
    "group maximum": ([*pool("w", 0, (0, 2)), *pods(3, 3000)], "", {"w": 2}, "max node group size reached (2)"),
    "overflow to another group": (
        [*pool("w", 0, (0, 2)), *pool("x", millicpu=5000), *pods(3, 3000)],
        "",
        {"w": 2, "x": 1},
        None,
    ),
    "a scarce group goes to the pod that needs it": (
        [
            *pool("w", 0, (0, 1)),
            *pool("x", millicpu=5000, zone="b"),
            pod("any", 4000),
            pod("picky", 1000, nodeSelector={ZONE: "a"}),
        ],
        "",
        {"w": 1, "x": 1},
        None,
    ),
    "nodes in all": (
        [*pool("w", target=1), node("other", 1), *pods(4, 3000)],
        "--max-nodes-total=3",
        {"w": 2},
        "--max-nodes-total",
    ),
    "cores in all": ([*pool("w"), *pods(3, 3000)], "--cores-total=0:11", {"w": 2}, "cpu limit"),
    "memory in all": ([*pool("w"), *pods(3, 3000)], "--memory-total=0:64", {"w": 2}, "memory limit"),
    "gpus in all": (
        [
            *pool("w", notes=described(gpu_count="2", gpu_type=GPU, labels="cluster-api/accelerator=t4")),
            *pods(3, 100, limits={GPU: 2}),
        ],
        "--gpu-total=t4:0:5",
        {"w": 2},
        "t4 limit",
    ),
    "nodes in one step": (
        [*pool("w"), *pods(3, 3000)],
        "--max-nodes-per-scaleup=1",
        {"w": 1},
        "--max-nodes-per-scaleup",
    ),
    "below the minimum": (pool("w", 1, (3, 5)), "", {}, None),
    "and enforced": ([*pool("w", 1, (3, 5)), *pods(3, 3000)], "--enforce-node-group-min-size", {"w": 3}, None),
    "least waste": ([*SIZES, *pods(4, 2000)], "", {"small": 4}, None),
    "least nodes": ([*SIZES, *pods(4, 2000)], "--expander=least-nodes", {"large": 1}, None),
    "most pods": ([*SIZES, *pods(4, 2000), pod("big", 3000)], "--expander=most-pods", {"large": 1}, None),
    "priority": (
        [*SIZES, *pods(4, 2000), ranks("1: ['.*']\n9: ['^MachineDeployment/\\w+/l']")],
        "--expander=priority",
        {"large": 1},
        None,
    ),
    "priority by a pattern that only RE2 has": (
        [*SIZES, *pods(4, 2000), ranks("1: ['.*']\n9: ['/(?i:L)\\pL+?\\z']")],
        "--expander=priority",
        {"large": 1},
        None,
    ),
    "a chain": ([*SIZES, *pods(4, 2000), ranks("1: ['.*']")], "--expander=priority,least-nodes", {"large": 1}, None),
    "balancing": (
        [*pool("a", 3), *pool("b", 1, zone="b"), *full("a0", "a1", "a2", "b0"), *pods(4, 3000)],
        "--balance-similar-node-groups --balancing-ignore-label=pool",
        {"a": 4, "b": 4},
        None,
    ),
    "but not of unlike groups": (
        [*pool("a"), *pool("b", millicpu=5000), *pods(4, 3000)],
        "--balance-similar-node-groups",
        {"a": 4},
        None,
    ),
    "discovery": (
        [*pool("w"), *pods(1, 100)],
        "--node-group-auto-discovery=clusterapi:clusterName=other",
        {},
        "no node group",
    ),
    "three unready nodes": ([*pool("w"), *unready(3), *pods(1, 100)], "", {"w": 1}, None),
    "four": ([*pool("w"), *unready(4), *pods(1, 100)], "", {}, "halted while 4 of 4 nodes are unready"),
    "four of nine": (
        [*pool("w"), *unready(4), *(node(f"n{i}", 1) for i in range(5)), *pods(1, 100)],
        "",
        {"w": 1},
        None,
    ),
    "a machine pool": ([*pool("w", 1, kind="MachinePool"), *pods(2, 3000)], "", {"w": 2}, None),
    "openshift at zero": (
        [
            *pool("w", notes={"machine.openshift.io/vCPU": "2", "machine.openshift.io/memoryMb": "150"}, api=OPENSHIFT),
            *pods(2, 100),
        ],
        "",
        {"w": 2},
        None,
    ),
}


@pytest.mark.parametrize(
    ("value", "is_copied"), [("w0", False), ("W0.example.test", False), ("lvm-w0", False), ("w01", True), ("w", True)]
)
def test_a_label_that_names_its_node_is_not_copied(berth, value, is_copied):
    objects = edited(pool("w", 1), "Node", "w0", metadata={"labels": {HOST: "w0", "disks/at": value}})

    result = plan(berth, [*objects, *full("w0"), pod("p", nodeSelector={"disks/at": value})])

    assert growth(result) == ({"w": 2} if is_copied else {})


@pytest.mark.parametrize("name", UP)
def test_scaling_up(berth, name):
    objects, flags, sizes, words = UP[name]

    result = plan(berth, objects, *flags.split(), status=int(bool(words)))

    assert growth(result) == sizes
    assert all(words in entry["message"] for entry in result.json["unhelped"])


def test_many_kinds_of_pod_each_find_the_one_group_that_suits(berth):
    groups = [each for zone in "abc" for each in pool(zone, 1, zone=zone)]
    choosy = [pod(f"p{i}", 2100 + i, nodeSelector={ZONE: "bcd"[i % 3]}) for i in range(9)]

    result = plan(berth, [*groups, *full("a0", "b0", "c0"), *choosy, pod("huge", 9000)], status=1)

    assert growth(result) == {"b": 4, "c": 4}
    assert {entry["pod"] for entry in result.json["unhelped"]} == {
        f"default/{name}" for name in ("huge", "p2", "p5", "p8")
    }


def beside_a_roomy_node(*objects, size=1, **options):
    return [*pool("w", size, **options), node("roomy", 16000), *objects]


def on_it(millicpu=100, owner="ReplicaSet", notes=None, **more):
    return beside_a_roomy_node(running("p", "w0", millicpu, owner, notes, **more))


def allowing(count, **spec):
    return budget("p", **spec) | {
        "status": {"disruptionsAllowed": count, "currentHealthy": 1, "desiredHealthy": 1 - count, "expectedPods": 1}
    }


SCRATCH = {"volumes": [{"name": "tmp", "emptyDir": {}}]}
REVISION = "machinedeployment.clusters.x-k8s.io/revision"
SAFE = {f"{CA}safe-to-evict": "true"}
FRAGILE = workload("Job", pod("p"), backoffLimit=0)
OPTION = "cluster.x-k8s.io/autoscaling-options-scaledownutilizationthreshold"

# name: objects, flags, how many nodes go, and words of the reason that the others stay
DOWN = {
    "at the threshold": (on_it(2000), "", 1, None),
    "above it": (on_it(2001), "", 0, "of its cpu"),
    "above it in memory": (on_it(mebibytes=17000), "", 0, "of its memory"),
    "a group's own threshold": (beside_a_roomy_node(running("p", "w0", 3000), notes={OPTION: "0.8"}), "", 1, None),
    "only gpus count on a gpu node": (
        edited(on_it(3900), "Node", "w0", status={"allocatable": {"cpu": 4, "memory": "1Gi", "pods": 9, GPU: 1}}),
        "",
        1,
        None,
    ),
    "daemons count": (on_it(3000, "DaemonSet"), "", 0, "of its cpu"),
    "unless ignored": (on_it(3000, "DaemonSet"), "--ignore-daemonsets-utilization", 1, None),
    "disabled on the node": (
        edited(on_it(), "Node", "w0", metadata={"annotations": {f"{CA}scale-down-disabled": "true"}}),
        "",
        0,
        "annotated",
    ),
    "disabled by flag": (on_it(), "--scale-down-enabled=false", 0, None),
    "no controller": (on_it(owner=None), "", 0, "no controller"),
    "but safe to evict": (on_it(owner=None, notes=SAFE, **SCRATCH), "", 1, None),
    "or expendable": (on_it(4000, None, priority=-11), "", 1, None),
    "or finished": (edited(on_it(owner=None), "Pod", "p", status={"phase": "Succeeded"}), "", 1, None),
    "not safe to evict": (on_it(notes={f"{CA}safe-to-evict": "false"}), "", 0, "safe-to-evict=false"),
    "not until it ends": (on_it(notes={f"{CA}safe-to-evict": "on-completion"}), "", 0, "safe-to-evict=on-completion"),
    "not to be disrupted": (on_it(notes={"karpenter.sh/do-not-disrupt": "true"}), "", 0, "do-not-disrupt=true"),
    "a job that would fail": ([*on_it(owner="Job"), FRAGILE], "", 0, "backoffLimit is 0"),
    "unless its pod consents": ([*on_it(owner="Job", notes=SAFE), FRAGILE], "", 1, None),
    "a job": (on_it(owner="Job"), "", 1, None),
    "a custom controller": (on_it(owner="Rollout"), "", 0, "Rollout"),
    "allowed": (on_it(owner="Rollout"), "--skip-nodes-with-custom-controller-pods=false", 1, None),
    "a system pod": (on_it(namespace="kube-system"), "", 0, "system pod"),
    "with a budget": (
        [*on_it(namespace="kube-system"), allowing(1, namespace="kube-system", maxUnavailable=1)],
        "",
        1,
        None,
    ),
    "local storage": (on_it(**SCRATCH), "", 0, "volume tmp"),
    "named as safe": (on_it(notes={f"{CA}safe-to-evict-local-volumes": "tmp2,tmp"}, **SCRATCH), "", 1, None),
    "in memory": (on_it(volumes=[{"name": "tmp", "emptyDir": {"medium": "Memory"}}]), "", 1, None),
    "a spent budget": ([*on_it(), allowing(0, maxUnavailable=1)], "", 0, "allows no eviction"),
    "a manifest's budget": ([*on_it(), budget("p", minAvailable=1)], "", 0, "allows no eviction"),
    "binds even a safe pod": ([*on_it(notes=SAFE), budget("p", minAvailable=1)], "", 0, "cannot be evicted"),
    "nowhere to go": (on_it(nodeSelector={"pool": "w"}), "", 0, "nowhere to go"),
    "not even by preempting": (
        [*pool("w", 1), node("n"), *full("n"), *priorities(high=9), running("p", "w0", priorityClassName="high")],
        "",
        0,
        "nowhere to go",
    ),
    "nor onto a node that is still to come": (
        [*pool("w", 1), *pool("x", target=1), running("p", "w0")],
        "",
        0,
        "nowhere to go",
    ),
    "room is promised once": (
        [*pool("w", 3), *(running(f"p{i}", f"w{i}", 1500) for i in range(3))],
        "",
        1,
        "nowhere to go",
    ),
    "pending pods take theirs first": ([*pool("w", 1), *pods(1, 3000)], "", 0, "of its cpu"),
    "the minimum": (pool("w", 3, (2, 5)), "", 1, "minimum size of 2"),
    "the cluster's minimum": (pool("w", 3), "--cores-total=5:100", 1, "minimum cpu"),
    "mid-rollout": ([*pool("w", 2), machine_set(group("w", 1), "2")], "", 0, "mid-rollout"),
    "at the start of one": (
        edited(
            edited(pool("w", 2), "MachineSet", "w-1", metadata={"annotations": {REVISION: "1"}}),
            "MachineDeployment",
            "w",
            metadata={"annotations": group("w")["metadata"]["annotations"] | {REVISION: "2"}},
        ),
        "",
        0,
        "mid-rollout",
    ),
    "a failed machine does not make up the minimum": (
        [*pool("w", 1, (1, 5), target=2), BROKEN],
        "",
        0,
        "minimum size of 1",
    ),
    "after a rollout": ([*pool("w", 2), machine_set(group("w", 0), "0")], "", 2, None),
    "a failed machine ties with the mark": (
        edited(pool("w", 2, api=OPENSHIFT), "Machine", "w1", status={"errorMessage": "gone"}),
        "",
        1,
        "machine w1 instead",
    ),
    "a pool without machines": (
        [
            *edited(
                pool("w", target=1, kind="MachinePool"), "MachinePool", "w", spec={"providerIDList": ["lab:///a/n"]}
            ),
            member("n", "w"),
        ],
        "",
        0,
        "no Machine",
    ),
    "halted": ([*pool("w", 1), *unready(4)], "", 0, None),
}


@pytest.mark.parametrize("name", DOWN)
def test_scaling_down(berth, name):
    objects, flags, count, words = DOWN[name]

    result = plan(berth, objects, *flags.split(), status=0).json

    assert len(result["scaleDown"]) == count
    assert bool(result["kept"]) == bool(words)
    assert all(words in entry["detail"] for entry in result["kept"])


def test_the_nodes_that_are_bought_take_the_pods_they_are_bought_for(berth, seed, size):
    """Checked by arithmetic that shares nothing with the planner."""
    for number in range(seed, seed + 10 * size):
        dice = random.Random(number)
        rooms = {f"g{i}": dice.choice([2000, 4000, 8000]) for i in range(3)}
        groups = [
            each for name, room in rooms.items() for each in pool(name, 0, (0, dice.randint(1, 6)), millicpu=room)
        ]
        sizes = {f"a{i}": dice.randint(1, 30) * 100 for i in range(6)}
        wanted = [
            each for app, ask in sizes.items() for each in pods(dice.randint(1, 6), ask, app + "-", **apart(app + "-"))
        ]

        result = plan(berth, groups + wanted)

        assert len(result.json["helped"]) + len(result.json["unhelped"]) == len(wanted), number
        for name, count in growth(result).items():
            apps = [each["pod"][8:10] for each in result.json["helped"] if each["group"] == f"default/{name}"]
            assert sum(sizes[app] for app in apps) <= count * rooms[name], number
            assert max(map(apps.count, apps)) <= count <= len(apps), number


def test_text_and_html_say_the_same(berth):
    objects = [*pool("a", 0, (0, 1)), *pool("b", 1, millicpu=1000), *pods(2, 3000)]

    text, page = (plan(berth, objects, f"-o={form}", status=1).stdout for form in ("text", "html"))

    assert text == (
        "2 node groups: 1 node to add, 1 to remove. 1 pod cannot be helped.\n\n"
        "Scale up:\n  default/a: 0 -> 1, for default/p0\n\n"
        "Scale down:\n  b0 (default/b): empty\n\n"
        "Cannot be helped:\n  default/p1\n"
        "    default/a: max node group size reached (1)\n"
        "    default/b: Insufficient cpu (asks 3, 1 free)\n"
    )
    for words in (text.splitlines()[0], "#1", "Nodes to remove", "max node group size reached"):
        assert words in page


def test_the_arguments_of_an_openshift_deployment_work(berth):
    flags = (
        "--logtostderr --record-duplicated-events --cloud-provider=clusterapi --namespace=openshift-machine-api "
        "--leader-elect-lease-duration=137s --leader-elect-renew-deadline=107s --leader-elect-retry-period=26s "
        "--max-bulk-soft-taint-count=0 --kube-api-content-type=application/json --max-graceful-termination-sec=600 "
        "--expendable-pods-priority-cutoff=-10 --cores-total=8:128 --gpu-total=nvidia.com/gpu:0:16 --v=1 "
        "--scale-down-enabled=true --balance-similar-node-groups=true --enable-provisioning-requests=false"
    )

    assert growth(plan(berth, [*pool("w", api=OPENSHIFT), *pods(1, 100)], *flags.split(), status=0)) == {"w": 1}


@pytest.mark.parametrize(
    "flag",
    [
        "--cloud-provider=aws",
        "--expander=grpc",
        "--expander=random,random",
        "--enable-proactive-scaleup",
        "--nodes=1:2:w",
        "--drain-priority-config=0:10",
        "--cores-total=9:1",
        "--gpu-total=t4",
        "--scale-down-utilization-threshold=50",
        "--node-group-auto-discovery=asg:tag=x",
        "--scan-interval=0s",
        "--feature-gates=GangScheduling=true",
    ],
)
def test_a_flag_that_cannot_be_honoured_is_refused_by_name(berth, flag):
    assert flag.partition("=")[0] in plan(berth, [], flag, status=2).stderr


@pytest.mark.parametrize(
    ("notes", "words"),
    [
        ({"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": "ten"}, '"ten" is not a number'),
        ({"cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size": "11"}, "is above its maximum"),
        ({machines.CAPACITY + "memory": "lots"}, '"lots" is not a quantity'),
        ({machines.CAPACITY + "taints": "a=b"}, "is not key=value:Effect"),
        ({machines.CAPACITY + "labels": "a=b, =c"}, '"=c" is not key=value'),
        ({OPTION: "2"}, "from 0 to 1"),
    ],
)
def test_a_bad_annotation_is_named_and_spares_other_groups(berth, notes, words):
    result = plan(berth, [*pool("bad", notes=notes), *pool("good"), *pods(1, 100)], status=0)

    assert growth(result) == {"good": 1}
    assert [warning for warning in result.json["warnings"] if "default/bad" in warning and words in warning]


@pytest.mark.parametrize("text", ["x: [a]", "1: a", "1: ['(']", "1: ['((a{99}){99}){99}']", "["])
def test_bad_priorities_are_refused(berth, text):
    assert "data.priorities" in plan(berth, [ranks(text)], "--expander=priority", status=2).stderr


@pytest.mark.parametrize(("gates", "goes"), [([], True), ([{"name": "example.test/queue"}], False)])
def test_a_node_stays_if_a_replacement_would_wait_at_a_scheduling_gate(berth, gates, goes):
    owner = workload("ReplicaSet", pod("a", schedulingGates=gates), replicas=1)
    objects = [*pool("w", 1), node("roomy"), owner, running("a", "w0")]

    answer = plan(berth, objects).json

    assert answer["scaleDown"] == [{"node": "w0"}] * goes
    assert goes or "scheduling gate" in answer["kept"][0]["detail"]


@pytest.mark.parametrize(("count", "sampled"), [(20, False), (2000, True)])
def test_many_groups_are_ranked_by_a_sample_and_the_plan_says_so(berth, count, sampled):
    loose = [each for i in range(250) for each in pool(f"loose{i}", 0, (0, 999), millicpu=20300 + i)]
    rare = pod("rare", 100, nodeSelector={ZONE: "b"})
    groups = [*loose, *pool("snug", 0, (0, 999), millicpu=20000), *pool("tiny", zone="b", millicpu=900)]

    result = plan(berth, [*groups, *pods(count, 1000), rare], "--expander=least-waste", status=0)

    assert growth(result) == {"snug": count // 20, "tiny": 1}
    assert result.json["cutShort"] == sampled
    assert any("limit on work" in warning for warning in result.json["warnings"]) == sampled


def test_with_many_groups_a_message_gives_examples_and_leads_with_a_limit(berth):
    small = [each for i in range(20) for each in pool(f"small{i:02}", millicpu=1000)]

    result = plan(berth, [*small, *pool("wide", 1, (0, 1)), *full("wide0"), *pods(1, 2000)], status=1)

    first, second = result.json["unhelped"][0]["message"].replace("default/", "").split("; ")
    assert first.startswith("wide: max node group size") and second.startswith(
        "small00, small01, small02 and 17 more: "
    )
