"""What controllers, operators and admission do to the plans of drains and rolls, from files."""

import json

import pytest

from drain_cases import BOUND, RUNNING, app, bare, changed, digest, limit, nodes, plan, with_nodes
from lab.gangs import pod_group
from lab.objects import DRIVER, HOST, claim, make, mounting, node, pod, term, volume
from offline import listing

DATABASE = {"apiVersion": "db.example.test/v1", "kind": "Database", "name": "main", "controller": True}
IGNORING = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}
FAILING = {"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0]}}
SYNC_FAILED = {"type": "DisruptionAllowed", "status": "False", "reason": "SyncFailed", "message": "no scale here"}
LEAVING = {"deletionTimestamp": "2024-01-01T00:00:00Z"}
RESTRICTED = make("Namespace", "default", {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}})


def amended(objects, kind, **parts):
    """Merges each change into that part of every object of a kind."""
    return [
        each | {part: each.get(part, {}) | change for part, change in parts.items()} if each["kind"] == kind else each
        for each in objects
    ]


def owned_by(owner, objects, kind):
    return amended(objects, kind, metadata={"ownerReferences": [owner]})


def job(hosts, failed=0, notes=None, **spec):
    objects = app("j", hosts, kind="Job")
    objects = amended(objects, "Job", spec={"parallelism": 9, **spec}, status={"failed": failed})
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "j", "controller": True}
    return amended(owned_by(owner, objects, "Pod"), "Pod", metadata={"annotations": notes or {}})


def ordered(hosts, millicpu=100, **spec):
    return amended(app("s", hosts, millicpu, kind="StatefulSet"), "StatefulSet", spec=spec)


def custom(hosts):
    return owned_by(DATABASE, app("a", hosts, absent=True), "Pod")


def with_status(budgets, generation=1, **status):
    return amended(budgets, "PodDisruptionBudget", metadata={"generation": generation}, status=status)


def managed(owner=DATABASE, **spec):
    return owned_by(owner, limit("a", **spec), "PodDisruptionBudget")


def everything(version):
    return [make("PodDisruptionBudget", "x", spec={"maxUnavailable": 0, "selector": {}}) | {"apiVersion": version}]


def disk(mode="ReadWriteOnce", name="data"):
    bound = claim(name, "disk", volumeName=name, accessModes=[mode]) | {"status": {"phase": "Bound"}}
    bound["metadata"] |= BOUND
    return [bound, volume(name, "disk", "", nodeAffinity=None, accessModes=[mode])]


def mounted(*users):
    """Each is an app's name, its hosts, and the disks that it mounts. Only n4 has room to spare."""
    apps = [each for name, hosts, *disks in users for each in app(name, hosts, 1500, **mounting(*disks))]
    return [node("n1"), node("n2", 1500), node("n3", 1500), node("n4"), *disk(), *disk(name="logs"), *apps]


def sharers(*sizes, mode="ReadWriteOnce", **second):
    """Two apps of 1500m on n1 that mount one disk, and other nodes of these sizes. `second` is more of b's spec."""
    others = [node(f"n{number}", size) for number, size in enumerate(sizes, 2)]
    apps = app("a", "n1", 1500, **mounting("data")) + app("b", "n1", 1500, **mounting("data"), **second)
    return [node("n1"), *others, *disk(mode), *apps]


def beside(name):
    return {"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term(name, HOST)]}}}


def led(*sizes):
    return sharers(*sizes, **beside("a"))


def gaining(host):
    """a's template has the disk that b uses on `host`, but its pod has not. Only n3 has room to spare."""
    apps = app("a", "n1", 1500, template=pod("a", 1500, **mounting("data"))) + app("b", host, 1000, **mounting("data"))
    return [node("n1"), node("n2", 1000 if host == "n2" else 100), node("n3"), *disk(), *apps]


def parted(others="n2", **spec):
    """A large pod from n1 preempts v on n2, whose disk has other users too. v then fits only on n3."""
    big, victim = app("big", "n1", 3000, priority=5), app("v", "n2", 1500, **mounting("data"), **spec)
    users = app("w", others, 100, priority=9, **mounting("data"))
    return [node("n1"), node("n2"), node("n3", 2000), node("n4", 100), *disk(), *big, *victim, *users]


def preempting_leader():
    """a must preempt, on n2 for choice, or else on n3, where b cannot follow."""
    users = app("a", "n1", 1000, priority=9, **mounting("data"))
    users += app("b", "n1", 500, priority=9, preemptionPolicy="Never", **beside("a"), **mounting("data"))
    low = bare("low", "n2", 2000, priority=1) + bare("high", "n3", 1000, priority=2)
    return [node("n1"), node("n2", 2000), node("n3", 1000), *disk(), *users, *low]


def quota(**hard):
    return [make("ResourceQuota", "q", {"namespace": "default"}, spec={"hard": hard})]


def guards(namespace="openshift-etcd", hosts=("n1", "n2", "n3")):
    pods = [pod(f"etcd-guard-{host}", app="guard", namespace=namespace, nodeName=host) for host in hosts]
    return (
        nodes(3) + [each | {"status": RUNNING} for each in pods] + limit("guard", namespace=namespace, minAvailable=2)
    )


def in_mid_roll(static=True, cordoned=True):
    """A roll has drained n1, guard and all. `cordoned` is whether the cordon is the roll's own."""
    record = {"version": 1, "revision": "r", "state": "Updating", "cordoned": cordoned}
    first = node("n1") | {"spec": {"unschedulable": True}}
    first["metadata"]["annotations"] = {"berth/roll": json.dumps(record)}
    mirror = amended(bare("etcd-n1", "n1", namespace="openshift-etcd"), "Pod", metadata={"annotations": MIRRORED})
    return changed(guards(hosts=("n2", "n3")), "n1", **first) + (mirror if static else [])


def updating(*revisions):
    """A StatefulSet whose pods, on n1 and n2, are of these revisions. The old ones have a proxy."""
    made, *pods = ordered(" ".join(["n1", "n2"][: len(revisions)]))
    for each, revision in zip(pods, revisions, strict=True):
        each["metadata"]["labels"]["controller-revision-hash"] = revision
        each["metadata"]["creationTimestamp"] = f"2024-01-0{1 if revision == 'old' else 2}T00:00:00Z"
        if revision == "old":
            each["spec"]["containers"].append({"name": "proxy", "resources": {"requests": {"cpu": "1"}}})
    return [made | {"status": {"currentRevision": "old", "updateRevision": "new"}}, *pods]


MIRRORED = {"kubernetes.io/config.mirror": "1"}
GATED = pod("a", schedulingGates=[{"name": "example.test/queue"}])
FINISHED = amended(amended(job("n2"), "Pod", metadata={"labels": {"app": "a"}}), "Pod", status={"phase": "Succeeded"})
INDEX_FAILURES = "batch.kubernetes.io/job-index-failure-count"
ONE_AT_A_TIME = limit("a", maxUnavailable=1)
GROWN = app("a", "n1", template=pod("a", 200)) + app("b", "n1", template=pod("b", 200))
UNREACHABLE = node("n3")["status"] | {"conditions": [{"type": "Ready", "status": "Unknown"}]}
TWO_DISKS = mounted(("a", "n1", "data", "logs"), ("b", "n2 n3", "data"), ("c", "n1", "logs"))

# name: the cluster, what follows `drain n1`, the digest, and what is unknown
DRAINS = {
    "a failed sync": (
        app("a", "n1 n2") + with_status(ONE_AT_A_TIME, expectedPods=2, conditions=[SYNC_FAILED]),
        "", "a-0!DisruptionBudget"),
    "a finished Job's pod fails the sync": (app("a", "n1 n2") + FINISHED + ONE_AT_A_TIME, "", "a-0!DisruptionBudget"),
    "unless pods are merely counted": (app("a", "n1 n2") + FINISHED + limit("a", minAvailable=1), "", "a-0>n2@1"),
    "bare pods have no scale": (bare("a", "n1") + ONE_AT_A_TIME, "--force", "a!DisruptionBudget"),
    "a custom controller has one by the status": (
        custom("n1 n2") + with_status(ONE_AT_A_TIME, observedGeneration=1, expectedPods=2), "", "a-0>n2@1"),
    "which may be more than its pods": (
        custom("n1 n2") + with_status(ONE_AT_A_TIME, observedGeneration=1, expectedPods=3), "", "a-0!DisruptionBudget"),
    "without a status that is not known": (custom("n1 n2") + ONE_AT_A_TIME, "", "a-0>n2@1", "BudgetStatus"),
    "a stale status is not believed": (
        app("a", "n1 n2") + with_status(ONE_AT_A_TIME, 2, observedGeneration=1, expectedPods=9),
        "", "a-0>n2@1", "BudgetStatus"),
    "an empty selector selects all": (app("a", "n1") + everything("policy/v1"), "", "a-0!DisruptionBudget"),
    "but once selected none": (app("a", "n1") + everything("policy/v1beta1"), "", "a-0>n2@1"),

    "an operator may lift its budget": (app("a", "n1") + managed(minAvailable=1), "", "a-0>n2@1", "Operator"),
    "it need not if the budget allows": (app("a", "n1 n2") + managed(minAvailable=1), "", "a-0>n2@1"),
    "nor does that make room": (app("a", "n1", 5000) + managed(minAvailable=1), "", "a-0!NoRoom"),
    "it may get no time": (app("a", "n1") + managed(minAvailable=1), "--operator-timeout=0", "a-0!DisruptionBudget"),
    "a Deployment is no operator": (
        app("a", "n1") + managed(DATABASE | {"apiVersion": "apps/v1", "kind": "Deployment"}, minAvailable=1),
        "", "a-0!DisruptionBudget"),
    "nor is an installer": (
        app("a", "n1") + managed(DATABASE | {"apiVersion": "helm.toolkit.fluxcd.io/v2"}, minAvailable=1),
        "", "a-0!DisruptionBudget"),
    "a guard does not move": (guards(), "", "openshift-etcd/etcd-guard-n1!Unmanaged"),
    "but it may wait": (guards(), "--allow-pending", "openshift-etcd/etcd-guard-n1>pending@1"),

    "a Job with a retry left": (job("n1", 1, backoffLimit=2), "", "j-0>n2@1"),
    "a Job with none": (job("n1", 2, backoffLimit=2), "", "j-0!NoReplacement"),
    "force loses its pod": (job("n1", backoffLimit=0), "--force", "j-0>deleted@1"),
    "a Job's pods fail it together": (job("n1 n1 n2", backoffLimit=1), "", "j-0!NoReplacement j-1!NoReplacement"),
    "a policy ignores evictions": (job("n1", backoffLimit=0, podFailurePolicy={"rules": [IGNORING]}), "", "j-0>n2@1"),
    "but not deletions": (
        job("n1", backoffLimit=0, podFailurePolicy={"rules": [IGNORING]}), "--disable-eviction", "j-0!NoReplacement"),
    "the first rule decides": (job("n1", podFailurePolicy={"rules": [FAILING, IGNORING]}), "", "j-0!NoReplacement"),
    "an index with a retry left": (job("n1", notes={INDEX_FAILURES: "0"}, backoffLimitPerIndex=1), "", "j-0>n2@1"),
    "an index with none": (job("n1", notes={INDEX_FAILURES: "1"}, backoffLimitPerIndex=1), "", "j-0!NoReplacement"),
    "a suspended Job": (job("n1", suspend=True), "", "j-0!NoReplacement"),
    "an earlier pod is not Ready": (ordered("n2? n1"), "", "s-1!NoReplacement"),
    "a later one does not matter": (ordered("n1 n2?"), "", "s-0>n2@1"),
    "nor any, in parallel": (ordered("n2? n1", podManagementPolicy="Parallel"), "", "s-1>n2@1"),
    "an ordered set loses a pod at a time": (ordered("n1 n1 n2"), "", "s-0>n2@1 s-1>n2@2"),
    "its later pods are stranded first": (ordered("n1 n1", 5000), "--allow-pending", "s-1>pending@1 s-0>pending@2"),
    "an ordinal that is no longer wanted": (ordered("n2 n1", replicas=1), "", "s-1!NoReplacement"),
    "one replica too many": (
        amended(app("a", "n1 n1"), "ReplicaSet", spec={"replicas": 1}), "--force", "a-1>n2@1 a-0>deleted@1"),
    "a Deployment that is being deleted": (
        amended(app("a", "n1"), "Deployment", metadata=LEAVING), "", "a-0!NoReplacement"),
    "a victim's Job would fail": (
        app("a", "n1", 4000, priority=9) + job("n2", backoffLimit=0), "", "a-0>n2@1 j-0~nowhere@1 j-0!NoReplacement"),
    "admission refuses": ([RESTRICTED, *app("a", "n1")], "--allow-pending", "a-0!NoReplacement"),
    "admission refuses, with force": ([RESTRICTED, *app("a", "n1")], "--force", "a-0>deleted@1"),
    "admission: a full quota takes a replacement": (app("a", "n1") + quota(pods="1"), "", "a-0>n2@1"),
    "admission: but no surge": (
        app("a", "n1") + quota(pods="1") + limit("a", minAvailable=1), "--surge", "a-0!DisruptionBudget"),
    "admission: replacements share a quota": (GROWN + quota(cpu="300m"), "", "a-0>n2@1 b-0!NoReplacement"),
    "an earlier revision's sidecar may be a webhook's": (updating("old"), "", "s-0>n2@1", "Webhook"),
    "unless a new pod shows that it is not": (updating("old", "new"), "", "s-0>n2@1"),
    "a template has a gate": (app("a", "n1", template=GATED), "", "a-0>n2@1", "SchedulingGate"),
    "Recreate never surges": (
        amended(app("a", "n1"), "Deployment", spec={"strategy": {"type": "Recreate"}}) + limit("a", minAvailable=1),
        "--surge", "a-0!DisruptionBudget"),

    "a disk's users move together": (sharers(3000), "", "a-0>n2@1 b-0>n2@1"),
    "or not at all": (sharers(2000, 2000), "--allow-pending", "a-0!NoRoom b-0!NoRoom"),
    "a scheduler might part them": (sharers(2000, 3000), "", "a-0>n3@1 b-0>n3@1", "SharedDisk"),
    "an affinity keeps them together": (led(9000, 4000), "", "a-0>n2@1 b-0>n2@1"),
    "unless the first may choose a node too small for both": (led(9000, 2000), "", "a-0>n2@1 b-0>n2@1", "SharedDisk"),
    "which does not count if it would have to preempt": (
        led(9000, 2000) + app("low", "n3", 1000, priority=-1), "", "a-0>n2@1 b-0>n2@1"),
    "a victim cannot leave its disk": (parted(), "--allow-pending", "big-0>n2@1 v-0~nowhere@1 v-0!NoRoom"),
    "unless that seems to serve two nodes": (parted("n2 n4"), "", "big-0>n2@1 v-0~n3@1", "SharedDisk"),
    "a victim's gang is placed without regard to its disk": (
        [pod_group("g", minMember=1), *parted(labels={"scheduling.x-k8s.io/pod-group": "g"})],
        "", "big-0>n2@1 v-0~n3@1", "SharedDisk"),
    "a first user that preempts has a choice too": (
        preempting_leader(), "--force", "a-0>n2@1 b-0>n2@1 low~nowhere@1", "SharedDisk"),
    "a template has gained a disk that is held": (gaining("n2"), "", "a-0!NoRoom"),
    "or whose holder moves too": (gaining("n1"), "", "a-0>n3@1 b-0>n3@1", "SharedDisk"),
    "one that stays keeps it": (sharers(3000), "--pod-selector=app=a", "a-0!NoRoom"),
    "all may wait for their node": (sharers(1000), "--allow-pending", "a-0>pending@1 b-0>pending@1"),
    "a disk for many nodes": (sharers(3000, mode="ReadWriteMany"), "--pod-selector=app=a", "a-0>n2@1"),
    "a disk that seems to serve two nodes": (
        mounted(("a", "n1", "data"), ("b", "n2 n3?", "data")), "", "a-0>n4@1", "SharedDisk"),
    "whichever of them is met first": (
        mounted(("a", "n1", "data"), ("b", "n2? n3", "data")), "", "a-0>n4@1", "SharedDisk"),
    "but not one whose other users wait": (mounted(("a", "n1", "data"), ("b", "n2? n3?", "data")), "", "a-0!NoRoom"),
    "or may be dead": (
        changed(mounted(("a", "n1", "data"), ("b", "n2? n3", "data")), "n3", status=UNREACHABLE), "", "a-0!NoRoom"),
    "the pod itself need not show it": (
        mounted(("a", "n1?", "data"), ("b", "n2 n3", "data")), "", "a-0>n4@1", "SharedDisk"),
    "a second disk still ties its users": (TWO_DISKS, "", "a-0>n4@1 c-0>n4@1", "SharedDisk"),
    "a driver that attaches nothing": (
        [*sharers(3000), make("CSIDriver", DRIVER, spec={"attachRequired": False})],
        "--pod-selector=app=a", "a-0>n2@1"),
}  # fmt: skip


@pytest.mark.parametrize("row", DRAINS.values(), ids=DRAINS)
def test_drain(berth, row):
    objects, flags, expected, *unknown = row

    result = plan(berth, with_nodes(objects), "drain", "n1", *flags.split())

    assert (digest(result), result["unknown"]) == (expected, unknown)
    assert result["safe"] == (None if unknown else "!" not in expected)


def test_a_list_gives_its_budgets_their_version(berth, tmp_path):
    (old,) = everything("policy/v1beta1")
    items = [{key: old[key] for key in ("metadata", "spec")}]
    path = tmp_path / "budgets.json"
    path.write_text(listing(items).replace('"v1"', '"policy/v1beta1"').replace('"List"', '"PodDisruptionBudgetList"'))

    assert plan(berth, with_nodes(app("a", "n1")), "drain", "n1", "-f", str(path))["safe"]


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        (job("n1", notes={"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}), "safe-to-evict=false"),
        (job("n1", notes={"karpenter.sh/do-not-disrupt": "true"}), "do-not-disrupt=true"),
        (app("j", "n1", schedulerName="batcher"), "scheduler batcher"),
    ],
)
@pytest.mark.parametrize("command", ["drain", "roll"])
def test_a_pod_with_other_masters_is_mentioned(berth, command, objects, words):
    warnings = plan(berth, with_nodes(objects), command, "n1")["warnings"]

    assert any("default/j-0" in text and words in text for text in warnings)


# name: the cluster, the flags, and the waves followed by NODE!REASON for each blocker
ROLLS = {
    "guards go one at a time": (guards(), "--max-unavailable=3", "n1 n2 n3"),
    "with force too": (guards(), "--force", "n1 n2 n3"),
    "one that is missing keeps the others": (
        guards(hosts=("n1", "n2")), "", "n3 n1!DisruptionBudget n2!DisruptionBudget"),
    "one that the roll evicted comes back": (in_mid_roll(), "--revision=r", "n1 n2 n3"),
    "but not without its static pod": (
        in_mid_roll(static=False), "--revision=r", "n1 n2!DisruptionBudget n3!DisruptionBudget"),
    "nor under another's cordon": (
        in_mid_roll(cordoned=False), "--revision=r", "n1 n2!DisruptionBudget n3!DisruptionBudget"),
    "a lookalike is no guard": (guards("shop"), "n1", "n1!Unmanaged"),
    "an operator is asked for one node at a time": (
        nodes(3) + app("a", "n1 n2") + managed(maxUnavailable=0), "n1 n2 --max-unavailable=2", "n1 n2"),
    "and not for a workload that is unwell": (
        nodes(2) + app("a", "n1 n2?") + managed(maxUnavailable=1), "n1", "n1!DisruptionBudget"),
    "a Job counts every move": (nodes(2) + job("n1", backoffLimit=1), "", "n1 n2!NoReplacement"),
}  # fmt: skip


@pytest.mark.parametrize(("objects", "flags", "expected"), ROLLS.values(), ids=ROLLS)
def test_roll(berth, objects, flags, expected):
    result = plan(berth, objects, "roll", *flags.split())

    blockers = [f"{blocker['node']}!{blocker['reason']}" for blocker in result["blockers"]]
    assert " ".join([",".join(wave) for wave in result["waves"]] + blockers) == expected


def test_a_roll_names_the_pods_that_its_selector_leaves(berth):
    objects = with_nodes(app("a", "n1") + app("b", "n1") + app("logs", "n1", kind="DaemonSet"))
    command = ("roll", "n1", "--pod-selector=app=a")

    result = plan(berth, objects, *command)
    text = berth.run(*command, "--plan", "-f-", stdin=listing(objects)).stdout

    assert result["left"] == [{"pod": "default/b-0", "node": "n1", "wave": 1}]
    assert "default/b-0 on n1" in result["warnings"][0]
    assert "default/b-0" in text.split("Left running")[1]


def test_a_lost_node_loses_the_same_pods(berth):
    objects = with_nodes(job("n1", backoffLimit=0, parallelism=1) + app("a", "n1"))

    result = berth.run("simulate", "--without=n1", "-f-", "-ojson", stdin=listing(objects), status=None).json

    assert result["lostPods"] == ["default/j-0"]
    assert [each["pod"] for each in result["placed"]] == ["default/a-0"]


@pytest.mark.parametrize("unready", [None, 0, 31, 32, 63, 64, 69, 71, 95])
def test_a_long_ordered_set_waits_for_any_earlier_pod(berth, unready):
    hosts = ["n1" if i == 70 else "n2?" if i == unready else "n2" for i in range(96)]

    result = plan(berth, with_nodes(ordered(" ".join(hosts), 10)), "drain", "n1")

    waits = unready is not None and unready < 70
    assert [f"until s-{unready} is Ready" in each["detail"] for each in result["blockers"]] == [True] * waits


def test_a_blocker_names_the_disk_that_ties_the_pod(berth):
    [blocker] = plan(berth, TWO_DISKS, "drain", "n1", "--pod-selector=app=a")["blockers"]

    assert "claim logs, whose disk attaches to one node at a time, with default/c-0" in blocker["detail"]
