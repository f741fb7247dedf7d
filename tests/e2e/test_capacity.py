"""berth capacity: each answer is checked against the command that would act on it, and against a real cluster."""

import copy
import random

import pytest

from lab.objects import (
    HOST,
    TOLERATES_CORDON,
    ZONE,
    apart,
    budget,
    claim,
    make,
    mounting,
    node,
    pod,
    priorities,
    ready_condition,
    spread,
    storage_class,
    term,
    volume,
    workload,
)
from offline import ask, listing, owned, read, taint

NODES = [node("a1"), node("a2"), node("b1", 2000, zone="b")]


def running(name, millicpu, *nodes, **spec):
    controller = workload("ReplicaSet", pod(name, millicpu, **spec), replicas=len(nodes))
    pods = [pod(f"{name}-{i}", millicpu, app=name, nodeName=where, **spec) for i, where in enumerate(nodes)]
    status = {"phase": "Running", "conditions": [ready_condition()]}
    return [controller, *(owned(each, controller) | {"status": status} for each in pods)]


def web(millicpu=1000, mebibytes=100, kind="Deployment", **spec):
    return workload(kind, pod("web", millicpu, mebibytes, **spec), replicas=0)


def quota(**hard):
    return make("ResourceQuota", "team", spec={"hard": {name.replace("_", "."): most for name, most in hard.items()}})


def scaled(template, replicas):
    template = copy.deepcopy(template)
    template["spec"]["replicas"] = replicas
    return template


def with_host_port(template):
    template["spec"]["template"]["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
    return template


def with_claims(template):
    template["spec"]["volumeClaimTemplates"] = [claim("data", "local")]
    return template


def with_gang(template, size):
    template["spec"]["template"]["metadata"]["annotations"] = {"berth/gang-size": str(size)}
    return template


def without_requests(template):
    del template["spec"]["template"]["spec"]["containers"][0]["resources"]
    return template


TOGETHER = {"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term("web", HOST)]}}}
LOCAL = storage_class("local", "kubernetes.io/no-provisioner")
DEFAULTS = make("LimitRange", "usual", spec={"limits": [{"type": "Container", "defaultRequest": {"cpu": "2"}}]})
AT_MOST = make("LimitRange", "small", spec={"limits": [{"type": "Container", "max": {"cpu": "500m"}}]})
NOMINEE = pod("urgent", 3000, nodeSelector={"none": "such"}) | {"status": {"nominatedNodeName": "a1"}}

MORE = {
    "cpu": (web(), [], 10, "cpu"),
    "pieces": (web(1500), [], 5, "cpu"),
    "memory": (web(100, 20000), [], 3, "memory"),
    "mixed": (web(1000, 10000), [], 8, "memory on 2 nodes, and cpu on 1"),
    "slots": (web(1, 1), [], 330, "pod slots"),
    "selector": (web(nodeSelector={ZONE: "b"}), [], 2, "cpu"),
    "nowhere": (web(nodeSelector={ZONE: "c"}), [], 0, "node selector or affinity"),
    "cordon": (web(), [node("a1", unschedulable=True)], 6, "cpu"),
    "taint": (web(), [node("a1", taints=[taint("db")])], 6, "cpu"),
    "anti_affinity": (web(**apart("web")), [], 3, "anti-affinity"),
    "zone_anti_affinity": (web(**apart("web", ZONE)), [], 2, "anti-affinity"),
    "kept_away": (web(), running("loner", 100, "a1", **apart("web", ZONE)), 2, "cpu"),
    "affinity": (web(**TOGETHER), [], 4, "pod affinity on 2 nodes, and cpu on 1"),
    "spread": (web(**spread("web")), [], 5, "topology spread on 2 nodes, and cpu on 1"),
    "host_port": (with_host_port(web()), [], 3, "host ports"),
    "quota": (web(), [quota(requests_cpu="4500m"), *running("old", 1000, "a1")], 3, "quota team (requests.cpu)"),
    "pod_quota": (web(**apart("web")), [quota(pods="2")], 2, "quota team (pods)"),
    "full_quota": (web(), [quota(pods="0")], 0, "quota team (pods)"),
    "loose_quota": (web(), [quota(pods="50")], 10, "cpu"),
    "default_request": (without_requests(web()), [DEFAULTS], 5, "cpu"),
    "refused": (web(), [AT_MOST], 0, "the API server refuses it"),
    "gated": (web(schedulingGates=[{"name": "wait"}]), [], 0, "scheduling gate wait"),
    "volumes": (
        with_claims(web(kind="StatefulSet")),
        [LOCAL, volume("v1", "local", "a1"), volume("v2", "local", "b1")],
        2,
        "a claim with no volume",
    ),
    "pending_first": (web(), [pod("waiting", 3000)], 7, "cpu"),
    "nominee": (web(), [NOMINEE], 7, "cpu"),
    "gang": (with_gang(web(), 4), [], 10, "cpu"),
    "gang_too_large": (with_gang(web(), 11), [], 0, "gang"),
}


@pytest.mark.parametrize(("template", "others", "count", "limit"), MORE.values(), ids=MORE.keys())
def test_that_many_more_fit_and_no_more(berth, template, others, count, limit):
    objects = NODES + others
    more = ask(berth, [*objects, template], "capacity", f"{template['kind']}/web", status=0 if count else 1)["more"]

    assert (more["count"], more["atLeast"]) == (count, False)
    assert limit in more["limit"]
    for replicas in (count, count + 1):
        placed = ask(berth, [*objects, scaled(template, replicas)], "simulate")["placed"]
        assert sum("/web" in each["pod"] for each in placed) == count


def test_nothing_is_preempted(berth):
    objects = [*NODES, *priorities(high=10), *running("low", 2000, "a1", "a1", "a2", "a2", "b1")]
    answer = ask(berth, [*objects, web(priorityClassName="high")], "capacity", "deploy/web", status=1)

    assert (answer["more"]["count"], answer["more"]["limit"], answer["spare"]) == (0, "cpu", [])


def test_a_disk_that_attaches_to_one_node_limits_the_count(berth):
    disk = [volume("v", "", "a1", nodeAffinity=None), claim("data", "", volumeName="v")]
    answer = ask(berth, NODES + disk + running("web", 100, "a1", **mounting("data")), "capacity", "rs/web", status=1)

    assert "Multi-Attach" in answer["more"]["limit"]


DOWN = node("a1", taints=[taint("node.kubernetes.io/unreachable")])
DOWN["status"]["conditions"] = [{"type": "Ready", "status": "Unknown"}]
TOLERANT = {"tolerations": [{"key": "node.kubernetes.io/unreachable", "operator": "Exists"}]}


@pytest.mark.parametrize(
    ("template", "count"),
    [
        (web(**TOLERANT), 6),
        (web(**TOLERANT, **apart("web")), 2),
        (web(**TOLERANT, nodeSelector={HOST: "a1"}), 0),
        (with_gang(web(**TOLERANT), 4), 6),
        (with_gang(web(**TOLERANT), 7), 0),
    ],
)
def test_a_node_that_is_down_has_no_room(berth, template, count):
    more = ask(berth, [*NODES, DOWN, template], "capacity", "deploy/web")["more"]

    assert more["count"] == count
    assert count == 6 or "not Ready" in more["limit"]


def test_no_node_is_spare_thanks_to_one_that_is_down(berth):
    objects = [DOWN, node("a2"), pod("anchor", nodeName="a1"), *running("app", 100, "a2", **TOLERANT)]

    assert ask(berth, objects, "capacity")["spare"] == []


@pytest.mark.parametrize(
    ("claims", "waiting", "gang", "count"), [(1, 0, 0, 6), (2, 0, 0, 2), (1, 2, 0, 4), (1, 0, 7, 0)]
)
def test_new_volumes_use_up_the_storage_that_is_reported(berth, claims, waiting, gang, count):
    disks = storage_class("local")
    storage = {"apiVersion": "storage.k8s.io/v1"}
    objects = [*NODES, disks, web(100, kind="StatefulSet")]
    objects[-1]["spec"]["volumeClaimTemplates"] = [claim(f"data{i}", "local") for i in range(claims)]
    if gang:
        with_gang(objects[-1], gang)
    driver = {"kind": "CSIDriver", "metadata": {"name": disks["provisioner"]}, "spec": {"storageCapacity": True}}
    objects.append(storage | driver)
    for zone in "ab":
        pool = {"storageClassName": "local", "capacity": "3Gi", "nodeTopology": {"matchLabels": {ZONE: zone}}}
        objects.append(storage | pool | {"kind": "CSIStorageCapacity", "metadata": {"name": zone}})
    for i in range(waiting):
        objects += [claim(f"old{i}", "local"), pod(f"old{i}", **mounting(f"old{i}"))]
    more = ask(berth, objects, "capacity", "sts/web")["more"]

    assert more["count"] == count
    assert "storage" in more["limit"]


@pytest.mark.parametrize(("replicas", "spare"), [(1, []), (0, ["a1"])])
def test_the_successor_of_a_terminating_pod_keeps_its_room(berth, replicas, spare):
    controller = workload("StatefulSet", pod("db", 3000), replicas=replicas)
    leaving = owned(pod("db-0", 3000, app="db", nodeName="a1"), controller)
    leaving["metadata"]["deletionTimestamp"] = "2020-01-01T00:00:00Z"

    assert ask(berth, [node("a1"), controller, leaving], "capacity")["spare"] == spare


def test_data_that_would_go_with_the_spare_nodes_is_named(berth):
    objects = [*NODES, pod("anchor", nodeName="a1"), LOCAL]
    for host in ("a1", "b1"):
        objects += [volume(host, "local", host), claim(f"on-{host}", "local", volumeName=host)]
    answer = ask(berth, objects, "capacity")

    assert answer["spare"] == ["a2", "b1"]
    assert answer["warnings"] == ["only spare nodes can reach the data of claim default/on-b1, which no pod uses now"]


def test_a_huge_count_is_worked_out(berth):
    nodes = [node(f"n{i}", 10**9, room={"pods": "2G", "memory": "4Pi"}) for i in range(3)]

    assert ask(berth, [*nodes, web(1, 1)], "capacity", "deploy/web")["more"]["count"] == 3 * 10**9


def test_a_count_that_stops_early_says_so(berth):
    objects = [node("n", 10**9, room={"pods": "2G", "memory": "4Pi"}), storage_class("local")]
    more = ask(berth, [*objects, with_claims(web(1, 1, "StatefulSet"))], "capacity", "sts/web")["more"]

    assert (more["count"], more["atLeast"]) == (10000, True)


def test_pods_that_workloads_lack(berth):
    objects = [*NODES, web(), workload("Deployment", pod("api", 4000), replicas=2)]
    plain = ask(berth, objects, "capacity", "deploy/web")
    full = ask(berth, objects, "capacity", "deploy/web", "--with-missing-pods")

    assert (plain["more"]["count"], len(plain["spare"])) == (10, 3)
    assert "workloads lack 2 pods" in plain["warnings"][0]
    assert (full["more"]["count"], full["spare"], full["warnings"]) == (2, ["b1"], [])


def test_free_room_and_the_largest_pod(berth):
    nodes = [
        node("a1", room={"memory": "1Gi"}),
        node("a2", 2000),
        node("a3", 64000, unschedulable=True),
        node("a4", 16000, taints=[taint("db")]),
        node("a5", 8000, room={"pods": "1"}),
        node("b1", zone="b", taints=[taint("gpu")]),
        node("c1", 100, zone="c"),
    ]
    objects = nodes + running("old", 500, "a1", "a5", "c1")
    a, b, c = ask(berth, objects, "capacity")["groups"]

    assert (a["nodes"], a["closed"], a["free"]["cpu"], a["allocatable"]["cpu"]) == (5, 1, "29", "94")
    assert a["largest"] == {"node": "a1", "cpu": "3500m", "memory": "924Mi", "taint": None}
    assert a["largestByMemory"] == {"node": "a2", "cpu": "2", "memory": "32Gi", "taint": None}
    assert b["largest"]["taint"] == "gpu:NoSchedule"
    assert (c["free"]["cpu"], c["largest"]) == ("0", None)
    ask(berth, [*objects, pod("new", 3500, 924)], "explain", "new", status=0)
    ask(berth, [*objects, pod("new", 3501, 1)], "explain", "new", status=1)


@pytest.mark.parametrize(
    ("by", "names"),
    [("zone", ["a"]), ("pool", ["infra", "p2", "p10", ""]), ("karpenter.sh/nodepool", ["p2", "p10", ""])],
)
def test_groups(berth, by, names):
    labels = [{"karpenter.sh/nodepool": "p10"}, {"karpenter.sh/nodepool": "p2"}, {"node-role.kubernetes.io/infra": ""}]
    nodes = [node(f"n{i}", labels=each) for i, each in enumerate([*labels, {}])]

    assert [group["name"] for group in ask(berth, nodes, "capacity", "--by", by)["groups"]] == names


SCRATCH = {"volumes": [{"name": "scratch", "emptyDir": {}}]}
KEPT = {
    "Unmanaged": [pod("bare", nodeName="b1")],
    "LocalStorage": running("app", 100, "b1", **SCRATCH),
    "DisruptionBudget": [*running("app", 100, "b1"), budget("app", minAvailable=1)],
    "NoRoom": running("app", 100, "b1", nodeSelector={ZONE: "b"}),
    "ReturnsToNode": running("app", 100, "b1", nodeSelector={ZONE: "b"}, tolerations=[TOLERATES_CORDON]),
    "NotKnown": [*running("app", 100, "b1", schedulingGates=[{"name": "wait"}]), pod("bare", nodeName="a1")],
    "ControlPlane": [node("b1", labels={"node-role.kubernetes.io/control-plane": ""})],
}


@pytest.mark.parametrize("reason", KEPT)
def test_what_keeps_a_node(berth, reason):
    answer = ask(berth, [*NODES, pod("anchor", nodeName="a1"), *KEPT[reason]], "capacity", status=0)

    assert answer["spare"] == ["a2"]
    assert {each["node"]: each["reason"] for each in answer["kept"]} == {"a1": "Unmanaged", "b1": reason}


@pytest.mark.parametrize(
    "role",
    [
        "node-role.kubernetes.io/etcd",
        "node-role.kubernetes.io/controlplane",
        "node.kubernetes.io/microk8s-controlplane",
    ],
)
def test_no_part_of_the_control_plane_is_spare(berth, role):
    answer = ask(berth, [node("plain"), node("special", labels={role: "true"})], "capacity", status=0)

    assert answer["spare"] == ["plain"]
    assert [(each["node"], each["reason"]) for each in answer["kept"]] == [("special", "ControlPlane")]


def test_empty_dirs_may_be_given_up(berth):
    objects = [*NODES, pod("anchor", nodeName="a1"), *KEPT["LocalStorage"]]

    assert ask(berth, objects, "capacity", "--delete-emptydir-data")["spare"] == ["a2", "b1"]


def test_a_pending_pod_keeps_its_room(berth):
    assert ask(berth, [*NODES, pod("waiting", nodeSelector={ZONE: "b"})], "capacity")["spare"] == ["a1", "a2"]


def test_the_spare_nodes_can_be_drained_together(berth, seed, size):
    found = 0
    for draw in map(random.Random, range(seed, seed + 6 * size)):
        objects = [node(f"n{i}", draw.choice([2000, 4000, 8000]), zone=draw.choice("abc")) for i in range(12)]
        for name in "stuvwx":
            rule = draw.choice([{}, {}, apart(name), spread(name), {"tolerations": [TOLERATES_CORDON]}])
            millicpu = draw.choice([200, 700, 1300])
            placed = ask(berth, [*objects, workload("ReplicaSet", pod(name, millicpu, **rule), replicas=4)], "simulate")
            objects += running(name, millicpu, *(each["node"] for each in placed["placed"]), **rule)
            objects += [budget(name, maxUnavailable=1)] * draw.randint(0, 1)

        spare = ask(berth, objects, "capacity")["spare"]
        if spare:
            found += 1
            assert ask(berth, objects, "drain", "--plan", *spare, status=0)["preempted"] == []
    assert found > 3


@pytest.mark.parametrize("command", ["capacity", "explain"])
@pytest.mark.parametrize("name", ["web", "default/web"])
def test_a_workload_named_without_its_kind_is_offered(berth, command, name):
    objects = [*NODES, scaled(web(), 1)]
    error = berth.run(command, name, "-f", "-", stdin=listing(objects), status=2).stderr

    ask(berth, objects, command, error.split("did you mean ")[1].rstrip("?\n"), status=0)


def test_text(berth):
    text = read(berth, NODES + running("web", 1500, "a1", "a2"), "capacity", "rs/web")

    assert text.splitlines()[:2] == [
        "3 more pods of ReplicaSet default/web fit, beside the 2 that it has. Limit: cpu.",
        "2 of 3 nodes are spare: a1, b1. Draining them together now would move 1 pod.",
    ]
    assert "2500m cpu and 31.9Gi on a1" in text


@pytest.mark.parametrize(
    ("subject", "error"),
    [("ds/web", "one pod for each node"), ("pod/bare", "has no workload"), ("deploy/wbe", "was not found")],
)
def test_what_cannot_be_counted(berth, subject, error):
    objects = [*NODES, pod("bare"), workload("DaemonSet", pod("web"))]

    assert error in berth.run("capacity", subject, "-f", "-", stdin=listing(objects), status=2).stderr


@pytest.mark.parametrize("limit", [[], [quota(requests_cpu="3")]], ids=["spread", "quota"])
def test_the_count_comes_true_under_kube_scheduler(berth, lab, kubelet, kube_scheduler, limit):
    template = web(**spread("web"))
    lab.add(*NODES, *limit, template)
    lab.start_controllers("deployment", "replicaset", "resourcequota")
    kube_scheduler.start()
    question = ("capacity", "deploy/web", "-o", "json", "--kubeconfig", lab.kubeconfig())
    count = berth.run(*question).json["more"]["count"]
    assert count == (3 if limit else 5)

    lab.patch(template, {"spec": {"replicas": count}})
    lab.wait_until_placed(count)
    berth.run(*question, status=1)
