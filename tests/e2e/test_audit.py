"""berth audit: each check on both sides of its boundary."""

import json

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
    storage_class,
    volume,
    workload,
)

RUNNING = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
TWO_NODES = [node("n1", zone="a"), node("n2", zone="b")]


def changed(obj, status=None, **meta):
    return obj | {"metadata": obj["metadata"] | meta} | ({"status": status} if status else {})


def owned(obj, kind="ReplicaSet", owner=None):
    name = owner or obj["metadata"]["labels"]["app"]
    version = {"Job": "batch/v1", "Node": "v1"}.get(kind, "apps/v1")
    return changed(
        obj, RUNNING, ownerReferences=[{"apiVersion": version, "kind": kind, "name": name, "controller": True}]
    )


def replicas(app, nodes, millicpu=100, kind="ReplicaSet", **spec):
    """A workload, with a running pod on each of `nodes`."""
    pods = [owned(pod(f"{app}-{i}", millicpu, app=app, nodeName=name, **spec), kind) for i, name in enumerate(nodes)]
    return [workload(kind, pod(app, millicpu, **spec), replicas=len(nodes)), *pods]


def lease(seconds, namespace="kube-system", holder="someone", **meta):
    spec = {"holderIdentity": holder, "leaseDurationSeconds": seconds}
    return make("Lease", "lock", {"namespace": namespace, **meta}, spec=spec)


@pytest.fixture
def audit(berth):
    def audit(objects, *flags):
        result = berth.run("audit", "-f-", "-ojson", *flags, stdin="\n".join(map(json.dumps, objects)), status=None)
        assert result.status == (1 if result.stdout and result.json["findings"] else 0), result.stderr
        assert all(finding["detail"] and finding["remedy"] for finding in result.json["findings"])
        return result.json

    return audit


def found(audit, check, objects):
    findings = audit(objects, f"--checks={check}")["findings"]
    assert {finding["check"] for finding in findings} <= {check}
    return [finding["object"] for finding in findings]


def rows(names, **cases):
    return pytest.mark.parametrize(names, cases.values(), ids=cases.keys())


TOLERANT = pod("p", nodeName="n1", tolerations=[TOLERATES_CORDON])


@rows(
    ("subject", "is_found"),
    by_key=(owned(TOLERANT), True),
    everything=(owned(pod("p", tolerations=[{"operator": "Exists"}])), True),
    custom_controller=(owned(TOLERANT, "Database"), True),
    other_effect=(owned(pod("p", tolerations=[{"operator": "Exists", "effect": "NoExecute"}])), False),
    other_key=(owned(pod("p", tolerations=[{"operator": "Exists", "key": "gpu"}])), False),
    ownerless=(TOLERANT, False),
    daemon=(owned(TOLERANT, "DaemonSet"), False),
    mirror=(changed(owned(TOLERANT, "Node"), annotations={"kubernetes.io/config.mirror": "x"}), False),
    finished=(changed(owned(TOLERANT, "Job"), {"phase": "Succeeded"}), False),
)
def test_tolerates_cordon(audit, subject, is_found):
    assert found(audit, "ToleratesCordon", [*TWO_NODES, subject]) == ["Pod/default/p"] * is_found


def web(count):
    return replicas("web", ["n1"] * count)


EVICTED = changed(owned(pod("web-old", app="web", nodeName="n1")), {"phase": "Failed"})
UNREADY = changed(owned(pod("web-1", app="web", nodeName="n1")), {"phase": "Running"})


@rows(
    ("rule", "objects", "remedy"),
    all_needed=({"minAvailable": 2}, web(2), "at least 3 replicas"),
    one_spare=({"minAvailable": 2}, web(3), None),
    percentage_rounds_up=({"minAvailable": "80%"}, web(4), "at least 5 replicas"),
    percentage_leaves_one=({"minAvailable": "80%"}, web(5), None),
    hundred_per_cent=({"minAvailable": "100%"}, web(5), "maxUnavailable: 1"),
    none_unavailable=({"maxUnavailable": 0}, web(3), "maxUnavailable: 1"),
    one_per_cent_unavailable=({"maxUnavailable": "1%"}, web(1), None),
    no_rule=({}, web(3), "maxUnavailable: 1"),
    spent_for_now=({"minAvailable": 1}, [*web(2), UNREADY], None),
    replica_yet_to_come=({"minAvailable": 1}, web(2)[:2], None),
    failed_pod_never_recovers=({"minAvailable": 1}, [*web(1), EVICTED], "at least 2 replicas"),
    manifests_alone=({"minAvailable": 1}, [workload("Deployment", pod("web"), replicas=1)], "at least 2 replicas"),
    manifests_with_a_spare=({"minAvailable": "50%"}, [workload("Deployment", pod("web"), replicas=2)], None),
    selects_nothing=({"minAvailable": 1}, [], None),
    scaled_to_zero=({"maxUnavailable": 0}, web(0), None),
    no_scale=({"maxUnavailable": 1}, [changed(pod("web", nodeName="n1"), RUNNING)], "a whole number"),
)
def test_budget_never_allows(audit, rule, objects, remedy):
    findings = audit([*TWO_NODES, budget("web", **rule), *objects], "--checks=BudgetNeverAllows")["findings"]

    assert [finding["object"] for finding in findings] == ["PodDisruptionBudget/default/web"] * bool(remedy)
    assert all(remedy in finding["remedy"] for finding in findings)


@rows(
    ("second", "is_found"),
    same_selector=(changed(budget("web"), name="other"), True),
    empty_selector=(make("PodDisruptionBudget", "all", spec={"selector": {}}), True),
    no_selector=(make("PodDisruptionBudget", "none", spec={}), False),
    other_pods=(budget("db"), False),
    other_namespace=(budget("web", "other"), False),
)
def test_overlapping_budgets(audit, second, is_found):
    objects = [*TWO_NODES, *web(1), EVICTED, budget("web"), second]

    assert found(audit, "OverlappingBudgets", objects) == ["Pod/default/web-0"] * is_found


EPHEMERAL = {"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": claim("x", "fast")["spec"]}}}


@rows(
    ("objects", "is_found"),
    pending=([pod("p", **mounting("data"))], True),
    running=([pod("p", nodeName="n1", **mounting("data"))], True),
    two_in_one_finding=([pod("p", **mounting("data", "logs"))], True),
    other_namespace=([pod("p", **mounting("data")), changed(claim("data", "fast"), namespace="other")], True),
    present=([pod("p", **mounting("data")), claim("data", "fast")], False),
    finished=([changed(pod("p", **mounting("data")), {"phase": "Succeeded"})], False),
    ephemeral=([pod("p", volumes=[EPHEMERAL])], False),
)
def test_missing_claim(audit, objects, is_found):
    assert found(audit, "MissingClaim", [*TWO_NODES, *objects]) == ["Pod/default/p"] * is_found


@rows(
    ("subject", "is_found"),
    usual=(lease(15), True),
    as_long_as_the_outage=(lease(60), True),
    longer=(lease(61), False),
    of_a_node=(lease(40, "kube-node-lease"), False),
    of_an_api_server=(lease(15, labels={"apiserver.kubernetes.io/identity": "kube-apiserver"}), False),
    released=(lease(1, holder=""), False),
    never_held=(lease(None), False),
)
def test_short_lease(audit, subject, is_found):
    assert found(audit, "ShortLease", [subject]) == ["Lease/kube-system/lock"] * is_found


def bare(name, on, millicpu, **spec):
    return changed(pod(name, millicpu, nodeName=on, **spec), RUNNING)


ON_N1 = {"nodeSelector": {HOST: "n1"}}
LOCAL_DATA = [storage_class("local"), volume("v", "local", "n1"), claim("data", "local", volumeName="v")]
THREE_NODES = [*TWO_NODES, node("n3", zone="b")]


@rows(
    ("objects", "expected"),
    just_room=([*replicas("web", ["n1"], 1000), bare("x", "n2", 3000)], {}),
    no_room=([*replicas("web", ["n1"], 1001), bare("x", "n2", 3000)], {"n1": "critical"}),
    room_for_one_of_two=([*replicas("web", ["n1", "n1"], 1000), bare("x", "n2", 3000)], {"n1": "warning"}),
    survivor_but_no_room=(replicas("web", ["n1", "n2"], 2500), {"n1": "warning", "n2": "warning"}),
    kept_apart=(replicas("web", ["n1", "n2"], **apart("web")), {}),
    kept_apart_and_full=(replicas("web", ["n1", "n2"], 2500, **apart("web")), {}),
    pinned_by_selector=(replicas("web", ["n1"], **ON_N1), {"n1": "critical"}),
    pinned_by_volume=(
        [*LOCAL_DATA, *replicas("db", ["n1"], 100, "StatefulSet", **mounting("data"))],
        {"n1": "critical"},
    ),
    pinned_with_a_survivor=([owned(pod(n, app="db", nodeName=n, nodeSelector={HOST: n})) for n in ("n1", "n2")], {}),
    survivor_is_not_ready=(
        [
            *replicas("web", ["n1", "n2"], **apart("web")),
            changed(TWO_NODES[1], TWO_NODES[1]["status"] | {"conditions": [{"type": "Ready", "status": "Unknown"}]}),
        ],
        {"n1": "critical"},
    ),
    other_node_is_cordoned=([*web(1), node("n2", unschedulable=True)], {"n1": "critical"}),
    bare_pods=([bare("x", "n1", 3000), bare("y", "n2", 3000)], {}),
    daemons=(replicas("agent", ["n1", "n2"], 3000, "DaemonSet"), {}),
    preempts_a_bare_pod=([*replicas("web", ["n1"], 3000, priority=9), bare("x", "n2", 3000)], {}),
    victim_finds_no_room=(
        [*replicas("web", ["n1"], 3000, priority=9), *replicas("batch", ["n2"], 3000)],
        {"n1": "critical", "n2": "critical"},
    ),
    pending_already=([*web(1), changed(owned(pod("big", 9000)), {"phase": "Pending"})], {}),
)
def test_node_loss(audit, objects, expected):
    findings = audit([*TWO_NODES, *objects], "--checks=NodeLoss")["findings"]

    assert {finding["object"].removeprefix("Node/"): finding["severity"] for finding in findings} == expected


@rows(
    ("objects", "expected"),
    room_elsewhere=([*THREE_NODES, *replicas("web", ["n2", "n3"], 2000)], []),
    room_for_a_node_only=([*THREE_NODES, *replicas("web", ["n2", "n3"], 2001)], ["Zone/b"]),
    pinned=([*THREE_NODES, *replicas("web", ["n2", "n3"], nodeSelector={ZONE: "b"})], ["Zone/b"]),
    no_zones=([*(changed(each, labels={}) for each in TWO_NODES), *replicas("web", ["n1", "n2"], 3000)], []),
)
def test_zone_loss(audit, objects, expected):
    assert found(audit, "ZoneLoss", objects) == expected


def terminating(obj):
    return changed(obj, deletionTimestamp="2099-01-01T00:00:00Z")


def test_a_terminating_pod_is_no_lasting_obstacle(audit):
    objects = [*TWO_NODES, *replicas("web", ["n1"], 2000)]

    assert found(audit, "NodeLoss", [*objects, bare("x", "n2", 3000)]) == ["Node/n1"]
    assert found(audit, "NodeLoss", [*objects, terminating(bare("x", "n2", 3000))]) == []


def members(zones, replica_count=None, *, pinned=True):
    """A StatefulSet with a member on each of these nodes, which are named after their zones."""
    objects = [workload("StatefulSet", pod("db"), replicas=replica_count or len(zones)), storage_class("local")]
    if pinned:
        objects[0]["spec"]["volumeClaimTemplates"] = [claim("data", "local")]
    for i, zone in enumerate(zones):
        data = f"data-db-{i}"
        objects += [volume(data, "local", zone), claim(data, "local", volumeName=data)]
        objects += [owned(pod(f"db-{i}", app="db", nodeName=zone, **mounting(*[data] * pinned)), "StatefulSet")]
    return objects


ZONES = [node(name, zone=name) for name in "abc"]


@rows(
    ("objects", "expected"),
    one_in_each=(members("abc"), []),
    two_of_three=(members("aab"), ["Zone/a"]),
    exactly_half=(members("aabc"), ["Zone/a"]),
    two_of_five=(members("aabbc"), []),
    a_pair_has_no_quorum=(members("ab"), []),
    free_to_move=(members("aab", pinned=False), []),
    one_is_missing_already=(members("ab", 3), ["Zone/a", "Zone/b"]),
    no_room=(
        replicas("db", "aab", 2000, "StatefulSet") + [bare(z, z, 2000) for z in "bc"] + [bare("y", "c", 1)],
        ["Zone/a"],
    ),
    first_is_not_ready=(
        [
            changed(each, {"phase": "Running"}) if each["metadata"]["name"] == "db-0" else each
            for each in members("baa")
        ],
        ["Zone/a"],
    ),
    not_applied_yet=(
        [node("a2", zone="a"), node("a3", zone="a"), workload("StatefulSet", pod("db", **apart("db")), replicas=5)],
        ["Zone/a"],
    ),
    not_stateful=(replicas("web", "aaa", nodeSelector={ZONE: "a"}), []),
)
def test_quorum_loss(audit, objects, expected):
    assert found(audit, "QuorumLoss", [*ZONES, *objects]) == expected


@rows(
    ("objects", "expected"),
    by_chance=(replicas("web", "aa"), ["ReplicaSet/default/web"]),
    controller_not_read=(replicas("web", "aa")[1:], ["ReplicaSet/default/web"]),
    stateful=(members("aa", pinned=False), ["StatefulSet/default/db"]),
    spread=(replicas("web", "aab"), []),
    single=(replicas("web", "a"), []),
    second_is_leaving=([*replicas("web", "a"), terminating(replicas("web", "aa")[2])], []),
    by_selector=(replicas("web", "aa", nodeSelector={ZONE: "a"}), []),
    by_volumes=(members("aa"), []),
    others_are_full=([*replicas("web", "aa"), bare("x", "b", 4000), bare("y", "c", 4000)], []),
    daemons=(replicas("agent", "aa", kind="DaemonSet"), []),
)
def test_one_zone(audit, objects, expected):
    assert found(audit, "OneZone", [*ZONES, *objects]) == expected


def chart(kind="Deployment", count=2, **spec):
    return workload(kind, pod("web", **spec), **({} if kind == "DaemonSet" else {"replicas": count}))


TWO_BUDGETS = [budget("web", maxUnavailable=1), changed(budget("web", maxUnavailable=1), name="other")]
OWN_CLAIMS = chart("StatefulSet", **mounting("data"))
OWN_CLAIMS["spec"]["volumeClaimTemplates"] = [claim("data", "fast")]


@rows(
    ("check", "objects", "expected"),
    overlap=("OverlappingBudgets", [chart(), *TWO_BUDGETS], ["Deployment/default/web"]),
    scaled_to_zero=("OverlappingBudgets", [chart(count=0), *TWO_BUDGETS], []),
    tolerant=("ToleratesCordon", [chart(tolerations=[TOLERATES_CORDON])], ["Deployment/default/web"]),
    names_its_node=("ToleratesCordon", [chart("StatefulSet", nodeName="n1")], ["StatefulSet/default/web"]),
    tolerant_daemons=("ToleratesCordon", [chart("DaemonSet", tolerations=[TOLERATES_CORDON])], []),
    budget_over_daemons=(
        "BudgetNeverAllows",
        [chart("DaemonSet"), TWO_BUDGETS[0]],
        ["PodDisruptionBudget/default/web"],
    ),
    number_over_daemons=("BudgetNeverAllows", [chart("DaemonSet"), budget("web", minAvailable=1)], []),
    missing_claim=("MissingClaim", [chart(**mounting("data"))], ["Deployment/default/web"]),
    claim_from_a_template=("MissingClaim", [OWN_CLAIMS], []),
    pinned=("NodeLoss", [*TWO_NODES, chart(**ON_N1)], ["Node/n1"]),
    free_to_move=("NodeLoss", [*TWO_NODES, chart()], []),
)
def test_a_workload_stands_in_for_the_pods_that_it_lacks(audit, check, objects, expected):
    assert found(audit, check, objects) == expected


def test_a_template_that_names_its_node_returns_there(audit):
    objects = [*TWO_NODES, *web(1), chart("ReplicaSet", 1, nodeName="n1"), *replicas("api", ["n1"])]

    assert found(audit, "ToleratesCordon", objects) == ["Pod/default/web-0"]


def test_a_namespace_narrows_the_findings_but_not_the_cluster(audit):
    def troubles(namespace, on):
        pinned = replicas("web", [on], namespace=namespace, nodeSelector={HOST: on}, tolerations=[TOLERATES_CORDON])
        return [*pinned, budget("web", namespace, minAvailable=1), lease(15, namespace)]

    objects = [*TWO_NODES, *troubles("shop", "n1"), *troubles("lab", "n2")]
    in_shop = ["PodDisruptionBudget/shop/web", "Node/n1", "Zone/a", "Pod/shop/web-0", "Lease/shop/lock"]

    assert [each["object"] for each in audit(objects, "-n", "shop")["findings"]] == in_shop
    assert len(audit(objects)["findings"]) == 2 * len(in_shop)
    assert any("namespace shpo" in warning for warning in audit(objects, "-n", "shpo")["warnings"])


@rows(
    ("namespace", "name", "severity"),
    scheduler=("kube-system", "kube-scheduler", "info"),
    controllers=("kube-system", "kube-controller-manager", "info"),
    own=("infra", "berth", "info"),
    namesake=("shop", "kube-scheduler", "warning"),
    operator=("kube-system", "cilium-operator", "warning"),
)
def test_stock_leases_are_only_information(audit, namespace, name, severity):
    objects = [changed(lease(15, namespace), name=name)]

    assert [each["severity"] for each in audit(objects)["findings"]] == [severity]
    assert len(audit(objects, "--min-severity=warning")["findings"]) == (severity == "warning")


@rows(("spare", "priority", "is_found"), room=(1000, 0, False), none=(999, 0, True), preempts=(999, 9, False))
def test_a_large_cluster_is_searched_in_full(audit, spare, priority, is_found):
    full = [node(f"full-{i}", 100) for i in range(400)]
    last = [node("last"), bare("x", "last", 4000 - spare)]
    objects = [node("n1"), *replicas("web", ["n1"], 1000, priority=priority), *full, *last]

    assert found(audit, "NodeLoss", objects) == ["Node/n1"] * is_found


def test_the_only_node_and_zone_are_noted_once_each(audit):
    findings = audit([node("n1"), *web(3), *replicas("db", ["n1"])])["findings"]

    assert [(each["object"], each["severity"]) for each in findings] == [("Node/n1", "info"), ("Zone/a", "info")]


def test_text_names_the_workload_the_cause_and_the_remedy(berth):
    objects = [*TWO_NODES, *replicas("web", ["n1"], 1001), bare("x", "n2", 3000), pod("a\x1b[2Jb", **mounting("data"))]
    text = berth.run("audit", "-f-", stdin="\n".join(map(json.dumps, objects)), status=1).stdout

    assert "ReplicaSet default/web would have no running replica" in text
    assert "1 pod would be pending for lack of cpu: default/web-0." in text
    assert "Add capacity for these pods outside this node" in text
    assert "Pod/default/a\\x1b[2Jb" in text
    assert text.endswith("3 findings in a cluster of 2 nodes: 3 critical.\n")


@rows(("checks", "message"), mistyped=("NodeLos", 'did you mean "NodeLoss"'), empty=("", "--checks"))
def test_a_bad_check_is_refused(berth, checks, message):
    result = berth.run("audit", "-f-", f"--checks={checks}", stdin=json.dumps(node("n1")), status=2)

    assert message in result.stderr


def test_kinds_that_may_not_be_listed_are_said_and_not_guessed(lab, berth):
    lab.add(node("n1"), pod("p", **mounting("data")), claim("data", "fast"))
    lab.add_user("viewer", {"apiGroups": [""], "resources": ["nodes", "pods", "namespaces"], "verbs": ["list"]})

    answer = berth.run("audit", "--kubeconfig", lab.kubeconfig("viewer"), "-ojson").json

    assert {"MissingClaim", "BudgetNeverAllows", "ShortLease"} <= set(answer["incomplete"])
    assert "ToleratesCordon" not in answer["incomplete"]
    assert "PersistentVolumeClaim" in answer["unknown"]
    assert any("MissingClaim was not run" in warning for warning in answer["warnings"])
    assert lab.audit(user="system:serviceaccount:default:viewer", writes=True) == []


def test_a_zone_loss_names_the_pods_left_pending(audit, berth):
    objects = [*TWO_NODES, *replicas("big", ["n1"] * 4 + ["n2"] * 4, 900)]
    objects += [*replicas("apart", ["n1", "n2"], **apart("apart")), *replicas("small", ["n1"], 1)]
    finding = audit(objects, "--checks=ZoneLoss")["findings"][0]
    pending = ["default/apart-0", *(f"default/big-{i}" for i in range(4))]

    assert (finding["object"], finding["pending"]) == ("Zone/a", pending)
    assert finding["detail"].endswith("Left pending in all: default/apart-0, default/big-0, default/big-1 and 2 more.")
    text = berth.run("simulate", f"--without={ZONE}=a", "-f-", stdin=json.dumps(objects), status=1).stdout
    rows = text.partition("Left pending by the loss\n")[2].partition("\n\n")[0].splitlines()
    assert sorted(row.split() for row in rows) == [[name, "was", "on", "n1"] for name in pending]


def test_a_loss_gets_the_search_that_other_losses_do_not_need(audit):
    """The pods of `big` preempt 70 times over. Only the last ten victims are their workloads' only replicas."""
    objects = [node("big", 7500), node("twin", 600)]
    for i in range(118):
        objects += [node(f"n{i}", 200 if i < 60 else 100), *replicas(f"single{i}", [f"n{i}"], priority=1)]
    objects += replicas("batch", [f"n{i}" for i in range(60)], priority=0)
    objects += replicas("db", ["big", "twin"], 500, priority=1000)
    objects += replicas("web", ["big"] * 70 + ["twin"], priority=100)

    answer = audit(objects, "--checks=NodeLoss", "--min-severity=critical")
    assert "Node/big" in [finding["object"] for finding in answer["findings"]]
    assert answer["incomplete"] == []
    names = [finding["object"] for finding in audit(objects, "--checks=NodeLoss")["findings"]]
    assert names == sorted(set(names))
