"""The plans of drains and rolls, from files. A row's name says which rule it pins down."""

import pytest

from drain_cases import app, bare, changed, digest, limit, local_disk, nodes, plan, with_nodes
from lab.objects import HOST, TOLERATES_CORDON, ZONE, apart, budget, make, mounting, node, pod, spread, term
from offline import listing

SCRATCH = {"volumes": [{"name": "tmp", "emptyDir": {}}]}
BESIDE_DB = {"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term("db", HOST)]}}}
HONOURING = {
    "topologySpreadConstraints": [spread("a", HOST)["topologySpreadConstraints"][0] | {"nodeTaintsPolicy": "Honor"}]
}
TWO_BUDGETS = [*limit("a", minAvailable=0), budget("a", minAvailable=0) | {"metadata": {"name": "other"}}]
PINNED = [*app("db", "n1", **mounting("data")), *local_disk("data", "n1")]


def hashed(objects):
    """The last is a pod, which gets the label that names its revision."""
    objects[-1]["metadata"]["labels"]["pod-template-hash"] = "a"
    return objects


# name: the cluster (with nodes n1 and n2 unless it has its own), what follows `drain n1`, and the digest
DRAINS = {
    "a workload keeps one replica": (app("a", "n1 n1 n1"), "", "a-0>n2@1 a-1>n2@1 a-2>n2@2"),
    "a replica elsewhere is enough": (app("a", "n1 n1 n2"), "", "a-0>n2@1 a-1>n2@1"),
    "critical pods go last": (app("a", "n1", priority=2000000000) + app("b", "n1"), "", "b-0>n2@1 a-0>n2@2"),
    "a budget only slows": (app("a", "n1 n1 n2") + limit("a", minAvailable=2), "", "a-0>n2@1 a-1>n2@2"),
    "a spent budget holds back no other pod": (
        app("a", "n1 n1 n1 n2") + limit("a", maxUnavailable=1) + app("b", "n1 n1 n2"),
        "", "a-0>n2@1 b-0>n2@1 b-1>n2@1 a-1>n2@2 a-2>n2@3"),
    "nor an unready one of its own": (
        app("a", "n1 n1 n1? n2") + limit("a", minAvailable=2), "", "a-0>n2@1 a-2>n2@1 a-1>n2@2"),
    "nor one that can surge": (
        app("a", "n1 n1", kind="ReplicaSet") + app("b", "n1")
        + [make("PodDisruptionBudget", "x", spec={"minAvailable": 3, "selector": {}})],
        "--surge", "b-0+n2@1 a-0!DisruptionBudget a-1!DisruptionBudget"),
    "a budget that gains a pod lets its own go in the next wave": (
        app("a", "n1") + limit("a", minAvailable=1) + app("c", "n1 n1 n1 n2") + limit("c", maxUnavailable=1)
        + app("b", "n1", kind="StatefulSet", template=pod("b", labels={"app": "a"})),
        "", "b-0>n2@1 c-0>n2@1 a-0>n2@2 c-1>n2@2 c-2>n2@3"),
    "an ordered set is stranded from its last pod": (
        [node("n1"), node("n2", 50), *app("a", "n1 n1 n1", kind="StatefulSet")],
        "--allow-pending", "a-2>pending@1 a-1>pending@2 a-0>pending@3"),
    "maxUnavailable rounds up": (app("a", "n1 n1 n2") + limit("a", maxUnavailable="34%"), "", "a-0>n2@1 a-1>n2@1"),
    "minAvailable rounds up": (app("a", "n1 n2 n2") + limit("a", minAvailable="67%"), "", "a-0!DisruptionBudget"),
    "a budget that never allows": (app("a", "n1 n2") + limit("a", maxUnavailable=0), "", "a-0!DisruptionBudget"),
    "a budget without a rule": (app("a", "n1 n2") + limit("a"), "", "a-0!DisruptionBudget"),
    "an unready pod spends the budget": (app("a", "n1 n2?") + limit("a", maxUnavailable=1), "", "a-0!DisruptionBudget"),
    "a missing replica spends it": (app("a", "n1 n2")[:-1] + limit("a", maxUnavailable=1), "", "a-0!DisruptionBudget"),
    "so does a workload that is all pending": (
        app("a", "n1") + changed(app("b", "n2"), "b-0", spec=pod("b")["spec"], status={})
        + [make("PodDisruptionBudget", "x", spec={"maxUnavailable": 1, "selector": {}})], "", "a-0!DisruptionBudget"),
    "an unready pod's replacement is unready": (
        app("a", "n1? n1") + limit("a", minAvailable=1), "", "a-0>n2@1 a-1!DisruptionBudget"),
    "a pod that has not started bypasses budgets": (
        changed(app("a", "n1"), "a-0", status={"phase": "Pending"}) + TWO_BUDGETS, "", "a-0>n2@1"),
    "a budget of another namespace": (app("a", "n1") + limit("a", namespace="b", minAvailable=1), "", "a-0>n2@1"),
    "overlapping budgets": (app("a", "n1") + TWO_BUDGETS, "", "a-0!OverlappingBudgets"),
    "deleting ignores budgets": (app("a", "n1") + TWO_BUDGETS, "--disable-eviction", "a-0>n2@1"),
    "no controller": (bare("a", "n1"), "", "a!Unmanaged"),
    "a deleted pod needs no room": (bare("a", "n1", 9000), "--force", "a>deleted@1"),
    "a deleted pod never restores its budget": (
        bare("a", "n1") + bare("b", "n1", app="a") + limit("a", minAvailable=1),
        "--force", "a>deleted@1 b!DisruptionBudget"),
    "emptyDir": (app("a", "n1", **SCRATCH), "", "a-0!LocalStorage"),
    "hostPath is not local storage": (
        app("a", "n1", volumes=[{"name": "h", "hostPath": {"path": "/"}}]), "", "a-0>n2@1"),
    "a daemon": (app("a", "n1", kind="DaemonSet"), "--force", "a-0!DaemonSet"),
    "an orphaned daemon": (app("a", "n1", kind="DaemonSet", absent=True), "--force", "a-0>deleted@1"),
    "a pod selector": (bare("a", "n1") + app("b", "n1"), "--pod-selector=app!=a", "b-0>n2@1"),
    "the template has grown": (app("a", "n1", template=pod("a", 5000)), "", "a-0!NoRoom"),
    "the template has shrunk": (app("a", "n1", 5000, kind="ReplicaSet", template=pod("a")), "", "a-0>n2@1"),
    "a revision cannot, so a webhook adds that": (hashed(app("a", "n1", 5000, template=pod("a"))), "", "a-0!NoRoom"),
    "the template names the node": (app("a", "n1", template=pod("a", nodeName="n1")), "", "a-0!ReturnsToNode"),
    "a volume pins": (PINNED, "", "db-0!NoRoom"),
    "a pinned pod may wait": (PINNED, "--allow-pending", "db-0>pending@1"),
    "but only as its budget allows": (
        app("a", "n1 n1 n1", 3000) + limit("a", maxUnavailable=1),
        "--allow-pending", "a-0>n2@1 a-1>pending@2 a-2!DisruptionBudget"),
    "pods with room use the budget first": (
        app("a", "n1", 5000, labels={"tier": "x"}) + app("b", "n1", labels={"tier": "x"})
        + [make("PodDisruptionBudget", "x", spec={"maxUnavailable": 1, "selector": {}})],
        "--allow-pending", "b-0>n2@1 a-0>pending@2"),
    "the cordoned node is still a domain": (app("a", "n1 n2", **spread("a", HOST)), "", "a-0!NoRoom"),
    "unless taints are honoured": (app("a", "n1 n2", **HONOURING), "", "a-0>n2@1"),
    "a pod does not repel its own replacement": (app("a", "n1", **apart("a", ZONE)), "", "a-0>n2@1"),
    "a pod follows the one that it needs": (
        app("a", "n1", 200, **BESIDE_DB) + app("db", "n1"), "", "db-0>n2@1 a-0>n2@2"),
    "a victim finds room": (
        [*nodes(2), node("n3", 2000), *app("a", "n1", 3000, priority=9), *app("b", "n2", 2000)],
        "", "a-0>n2@1 b-0~n3@1"),
    "a victim finds none": (
        app("a", "n1", 3000, priority=9) + app("b", "n2", 2000), "", "a-0>n2@1 b-0~nowhere@1 b-0!NoRoom"),
    "a victim has no controller": (
        app("a", "n1", 3000, priority=9) + bare("b", "n2", 2000), "", "a-0>n2@1 b~nowhere@1 b!NoRoom"),
    "returning comes before preempting": (
        app("a", "n1", 3000, priority=9, tolerations=[TOLERATES_CORDON]) + app("b", "n2", 2000),
        "--allow-pending", "a-0!ReturnsToNode"),
    "two nodes share what room is left": (
        nodes(3) + app("a", "n1", 3000) + app("b", "n2", 3000), "n2", "a-0>n3@1 b-0!NoRoom"),
    "two nodes share a budget": (
        nodes(3) + app("a", "n1 n2 n3") + limit("a", maxUnavailable=1), "n2", "a-0>n3@1 a-1>n3@2"),
    "a surge satisfies minAvailable": (app("a", "n1 n1") + limit("a", minAvailable=2), "--surge", "a-0+n2@1 a-1+n2@2"),
    "but not maxUnavailable 0": (app("a", "n1") + limit("a", maxUnavailable=0), "--surge", "a-0!DisruptionBudget"),
    "a surge needs room beside the original": (
        app("a", "n1", **apart("a", ZONE)) + limit("a", minAvailable=1), "--surge", "a-0!DisruptionBudget"),
    "without it the pod just moves": (app("a", "n1", **apart("a", ZONE)), "--surge", "a-0>n2@1"),
    "only Deployments surge": (
        app("a", "n1", kind="StatefulSet") + limit("a", minAvailable=1), "--surge", "a-0!DisruptionBudget"),
}  # fmt: skip


@pytest.mark.parametrize(("objects", "flags", "expected"), DRAINS.values(), ids=DRAINS)
def test_drain(berth, objects, flags, expected):
    result = plan(berth, with_nodes(objects), "drain", "n1", *flags.split())

    assert digest(result) == expected
    assert result["safe"] == ("!" not in expected)


def test_what_is_assumed_is_said(berth):
    drawn_back = app("a", "n1", tolerations=[{"operator": "Exists"}]) + bare("ballast", "n2", 3000)

    (copied,) = plan(berth, with_nodes(app("a", "n1", kind="ReplicaSet", absent=True)), "drain", "n1")["warnings"]
    (returning,) = plan(berth, with_nodes(drawn_back), "drain", "n1")["warnings"]

    assert "ReplicaSet default/a" in copied
    assert "kube-scheduler would rank n1 first" in returning


def pinned_pair(**spec):
    pods = [app("db", "n1 n2 n3", absent=True, nodeSelector={HOST: f"n{n + 1}"})[n] for n in range(3)]
    return nodes(4) + pods + (limit("db", **spec) if spec else [])


DOWN = {"status": node("n1")["status"] | {"conditions": [{"type": "Ready", "status": "False"}]}}

# name: the cluster, --max-unavailable, and the waves followed by NODE!REASON for each blocker
ROLLS = {
    "a number": (nodes(5), "2", "n1,n2 n3,n4 n5"),
    "a percentage rounds down": (nodes(5), "59%", "n1,n2 n3,n4 n5"),
    "but not to zero": (nodes(2), "1%", "n1 n2"),
    "zone by zone": ([node(f"n{n}", zone="ba"[n % 2]) for n in range(1, 5)], "3", "n1,n3 n2,n4"),
    "a node that is down counts": (changed(nodes(4), "n1", **DOWN), "3", "n2,n3 n4 n1"),
    "and may leave no room": (changed(nodes(2), "n1", **DOWN), "1", "n1!MaxUnavailable"),
    "spare room": (nodes(3) + app("a", "n1", 3000) + app("b", "n2", 3000), "2", "n1 n2 n3"),
    "pods move rather than wait": (nodes(2) + app("a", "n1") + app("b", "n2"), "2", "n1 n2"),
    "pinned pods under a budget": (pinned_pair(maxUnavailable=1), "4", "n1,n4 n2 n3"),
    "a workload is never all down": (pinned_pair(), "4", "n1,n4 n2 n3"),
    "a blocked node is left out": (
        nodes(3) + app("a", "n2") + limit("a", minAvailable=1), "1", "n1 n3 n2!DisruptionBudget"),
    "daemons are ignored": (nodes(2) + app("a", "n1 n2", kind="DaemonSet"), "2", "n1,n2"),
}  # fmt: skip


@pytest.mark.parametrize(("objects", "most", "expected"), ROLLS.values(), ids=ROLLS)
def test_roll(berth, objects, most, expected):
    result = plan(berth, objects, "roll", f"--max-unavailable={most}")

    blockers = [f"{blocker['node']}!{blocker['reason']}" for blocker in result["blockers"]]
    assert " ".join([",".join(wave) for wave in result["waves"]] + blockers) == expected


@pytest.mark.parametrize("command", ["drain", "roll"])
@pytest.mark.parametrize("output", ["text", "html"])
def test_every_format_names_the_blocker_and_its_remedy(berth, command, output):
    objects = with_nodes(bare("lone", "n1") + app("a", "n1"))

    result = berth.run(command, "n1", "n2", "--plan", "-f-", "-o", output, stdin=listing(objects), status=1)

    assert all(words in result.stdout for words in ("default/lone", "Unmanaged", "pass --force"))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("drain --plan", "name some nodes"),
        ("drain n1 -l a --plan", "not both"),
        ("drain --selector= --plan", "--selector is empty"),
        ("drain -l a=b=c --plan", "goes wrong at character 4"),
        ("drain -l a=b --plan", 'no node matches "a=b"'),
        ("drain n11 --plan", 'did you mean "n1"'),
        ("drain n1", "are for --plan"),
        ("roll n1", "--exec must say"),
        ("roll n1 --plan --status", "only one of"),
        ("roll n1 --plan --max-unavailable=0", "--max-unavailable"),
        ("roll n1 --plan --max-unavailable=101%", "--max-unavailable"),
    ],
)
def test_bad_usage_is_named(berth, arguments, complaint):
    assert complaint in berth.run(*arguments.split(), "-f-", stdin=listing(nodes(1)), status=2).stderr
