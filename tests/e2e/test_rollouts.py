"""How simulate follows controllers through a release."""

import copy
import json

import pytest

from lab.objects import DRIVER, apart, budget, claim, make, mounting, node, pod, volume, workload
from offline import ask, listing, owned, read, served

NODES = [node("n1"), node("n2"), node("n3")]
NOT_READY = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]}}
ONE_AT_A_TIME = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}


def names(entries):
    return [(each if isinstance(each, str) else each["pod"]).removeprefix("default/") for each in entries]


def stuck(answer):
    return [(each["object"], each["reason"], each["remedy"]) for each in answer["stuckRollouts"]]


def container(obj):
    return obj["spec"]["template"]["spec"]["containers"][0]


def changed(manifest):
    """In nothing that bears on placement."""
    manifest = copy.deepcopy(manifest)
    container(manifest)["args"] = ["--verbose"]
    return manifest


def running(manifest, nodes, labels=None):
    """The workload as a server holds it, with a pod on each of `nodes`."""
    top = owner = served(copy.deepcopy(manifest))
    name, objects = top["metadata"]["name"], [top]
    if top["kind"] == "Deployment":
        owner = make("ReplicaSet", f"{name}-old", {"namespace": "default"}, spec=copy.deepcopy(top["spec"]))
        objects.append(owned(served(owner), top))
    for i, host in enumerate(nodes):
        meta = {"namespace": "default", "labels": {"app": name, **(labels or {})}}
        spec = top["spec"]["template"]["spec"] | {"nodeName": host}
        objects.append(owned(served(make("Pod", f"{name}-{i}", meta, spec=spec)), owner))
    return objects


def quota(**hard):
    return make("ResourceQuota", "team", {"namespace": "default"}, spec={"hard": hard})


def test_any_change_starts_a_rollout_and_its_remedy_works(berth):
    web = workload("Deployment", pod("web", **apart("web")), replicas=3)
    cluster = [*NODES, *running(web, ["n1", "n2", "n3"])]
    assert ask(berth, [*cluster, web], "simulate", status=0)["placed"] == []

    release = changed(web)
    answer = ask(berth, [*cluster, release], "simulate", status=1)
    assert stuck(answer) == [("Deployment/default/web", "NoRoom", "maxUnavailable: 1")]
    assert (answer["placed"], answer["retired"]) == ([], [])
    assert "It finishes with maxUnavailable: 1" in read(berth, [*cluster, release], "simulate", status=1)

    release["spec"]["strategy"] = {"rollingUpdate": {"maxUnavailable": 1}}
    answer = ask(berth, [*cluster, release], "simulate", status=0)
    assert (len(answer["placed"]), len(answer["retired"]), stuck(answer)) == (3, 3, [])


@pytest.mark.parametrize(("millicpu", "remedy"), [(3000, "maxUnavailable: 1"), (4000, None), (1900, "type: Recreate")])
def test_a_remedy_is_offered_only_if_it_finishes(berth, millicpu, remedy):
    if remedy == "type: Recreate":  # the new pods shun every old one
        old, new = (
            pod("web", 100),
            pod("web", millicpu, labels={"age": "new"}, **apart("web", "topology.kubernetes.io/zone")),
        )
        rule = new["spec"]["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"][0]
        rule["labelSelector"]["matchExpressions"] = [{"key": "age", "operator": "DoesNotExist"}]
    else:
        old, new = pod("web", 3000), pod("web", millicpu)
    before, release = workload("Deployment", old, replicas=2), changed(workload("Deployment", new, replicas=2))
    release["spec"]["selector"] = before["spec"]["selector"]
    objects = [node("n1", 3500), node("n2", 3500), *running(before, ["n1", "n2"]), release]
    assert stuck(ask(berth, objects, "simulate", status=1)) == [("Deployment/default/web", "NoRoom", remedy)]


@pytest.mark.parametrize(("replicas", "status"), [(3, 1), (4, 0)])
def test_a_quarter_unavailable_rounds_down(berth, replicas, status):
    hosts = [f"n{i}" for i in range(replicas)]
    web = workload("Deployment", pod("web", 3000), replicas=replicas)
    ask(berth, [*map(node, hosts), *running(web, hosts), changed(web)], "simulate", status=status)


@pytest.mark.parametrize(("pods", "unavailable", "status"), [(2, 0, 1), (3, 0, 0), (2, 1, 0)])
def test_a_quota_frees_up_as_old_pods_go(berth, pods, unavailable, status):
    strategy = {"rollingUpdate": {"maxSurge": "100%", "maxUnavailable": unavailable}}
    web = workload("Deployment", pod("web"), replicas=2, strategy=strategy)
    objects = [*NODES, served(quota(pods=str(pods))), *running(web, ["n1", "n2"]), changed(web)]
    answer = ask(berth, objects, "simulate", status=status)
    assert len(answer["placed"]) == (0 if status else 2)
    assert stuck(answer) == ([("Deployment/default/web", "Refused", "maxUnavailable: 1")] if status else [])
    assert all("exceeded quota" in each["message"] for each in answer["pending"])


def test_a_rollout_under_way_goes_on(berth):
    web = workload("Deployment", pod("web", 3000), replicas=2)
    objects = running(web, ["n1", "n2"])
    container(objects[0])["image"] = "example.test/app:2"
    answer = ask(berth, [*NODES, *objects], "simulate", status=0)
    assert (len(answer["placed"]), sorted(names(answer["retired"]))) == (2, ["web-0", "web-1"])
    assert stuck(ask(berth, [*NODES[:2], *objects], "simulate", status=1))


def test_no_strategy_mends_a_new_pod_that_is_not_ready(berth):
    objects = running(workload("Deployment", pod("web"), replicas=1), ["n1"])
    container(objects[0])["image"] = "example.test/app:2"
    newer = owned(served(make("ReplicaSet", "web-new", spec=objects[0]["spec"])), objects[0])
    objects += [newer, owned(pod("web-x", app="web", nodeName="n2"), newer) | NOT_READY]
    assert stuck(ask(berth, [*NODES, *objects], "simulate")) == [("Deployment/default/web", "NotReady", None)]


def test_a_paused_deployment_scales_the_revision_that_it_has(berth):
    before = workload("Deployment", pod("web", 1000), replicas=1)
    release = workload("Deployment", pod("web", 9000), replicas=2, paused=True)
    answer = ask(berth, [*NODES, *running(before, ["n1"]), release], "simulate", status=0)
    assert (names(answer["placed"]), answer["retired"]) == (["web-old-00001"], [])
    assert "makes no pods" in ask(berth, [*NODES, release], "simulate", status=0)["warnings"][0]


def test_more_replicas_go_to_the_old_revision_first(berth):
    before = workload("Deployment", pod("web", 2000), replicas=1, strategy=ONE_AT_A_TIME)
    release = workload("Deployment", pod("web", 1000), replicas=2, strategy=ONE_AT_A_TIME)
    assert stuck(ask(berth, [node("n1"), *running(before, ["n1"]), release], "simulate", status=1))
    answer = ask(berth, [node("n1", 5000), *running(before, ["n1"]), release], "simulate", status=0)
    assert (len(answer["placed"]), names(answer["retired"])) == (2, ["web-0"])


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "ReplicaSet"])
def test_scaling_in_makes_room(berth, kind):
    before = workload(kind, pod("web", 2000), replicas=2)
    objects = [
        node("n1"),
        *running(before, ["n1", "n1"]),
        workload(kind, pod("web", 2000), replicas=1),
        pod("new", 2000),
    ]
    answer = ask(berth, objects, "simulate", status=0)
    assert (names(answer["placed"]), len(answer["scaledIn"]), answer["retired"]) == (["new"], 1, [])


@pytest.mark.parametrize(
    ("modes", "attaches", "status"),
    [("ReadWriteOnce", True, 1), ("ReadWriteMany", True, 0), ("ReadWriteOnce", False, 0)],
)
def test_a_disk_stays_attached_to_the_old_pod(berth, modes, attaches, status):
    disk = volume("disk", "manual", "n1", accessModes=[modes], nodeAffinity=None)
    web = workload("Deployment", pod("web", 3000, **mounting("data")), replicas=1)
    data = served(claim("data", "manual", volumeName="disk", accessModes=[modes]))
    data["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    objects = [*NODES, make("CSIDriver", DRIVER, spec={"attachRequired": attaches}), disk, data]
    objects += [*running(web, ["n1"]), changed(web)]
    answer = ask(berth, objects, "simulate", status=status)
    assert [each["message"][:12] for each in answer["pending"]] == ["Multi-Attach"] * status
    assert stuck(answer) == [("Deployment/default/web", "NoRoom", "maxUnavailable: 1")] * status
    assert ("Multi-Attach" in read(berth, objects, "explain", "deployment/web", status=status)) == bool(status)


@pytest.mark.parametrize(("other_millicpu", "status"), [(1000, 1), (999, 0)])
def test_a_disk_is_safe_only_if_no_other_node_fits(berth, other_millicpu, status):
    web = workload("Deployment", pod("web", 1000, **mounting("data")), replicas=1)
    data = served(claim("data", "manual", volumeName="disk"))
    data["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    nodes = [node("n1", 64000), node("n2", other_millicpu)]  # the disk's own node scores best
    objects = [*nodes, volume("disk", "manual", "n1", nodeAffinity=None), data, *running(web, ["n1"]), changed(web)]
    answer = ask(berth, objects, "simulate", status=status)
    assert ["may go to n2" in each["message"] for each in answer["pending"]] == [True] * status
    assert stuck(answer) == [("Deployment/default/web", "NoRoom", "maxUnavailable: 1")] * status


@pytest.mark.parametrize(("policy", "placed"), [("OrderedReady", ["db-0"]), ("Parallel", ["db-0", "db-2"])])
def test_a_stuck_pod_holds_back_the_later_ones(berth, policy, placed):
    database = workload("StatefulSet", pod("db"), replicas=3, podManagementPolicy=policy)
    objects = [*NODES, database, owned(pod("db-1", 9000, app="db"), database)]
    answer = ask(berth, objects, "simulate", status=1)
    assert sorted(names(answer["placed"])) == placed
    held_back = [each["message"] for each in answer["pending"] if each["pod"] == "default/db-2"]
    assert held_back == ([] if "db-2" in placed else ["its controller does not make it until default/db-1 is Ready"])


@pytest.mark.parametrize(
    ("strategy", "millicpu", "retired", "pending"),
    [
        ({}, 4000, ["db-2", "db-1", "db-0"], []),
        ({}, 5000, ["db-2"], ["db-2"]),
        ({"rollingUpdate": {"partition": 1}}, 4000, ["db-2", "db-1"], []),
        ({"rollingUpdate": {"maxUnavailable": 2}}, 5000, ["db-2", "db-1"], ["db-1", "db-2"]),
        ({"type": "OnDelete"}, 5000, [], []),
    ],
)
def test_a_stateful_set_is_replaced_downwards(berth, strategy, millicpu, retired, pending):
    before = workload("StatefulSet", pod("db", 3000), replicas=3)
    release = workload("StatefulSet", pod("db", millicpu), replicas=3, updateStrategy=strategy)
    answer = ask(berth, [*NODES, *running(before, ["n1", "n2", "n3"]), release], "simulate", status=int(bool(pending)))
    assert (names(answer["retired"]), names(answer["pending"])) == (retired, pending)


def test_below_the_partition_a_missing_pod_is_of_the_old_revision(berth):
    before = workload("StatefulSet", pod("db", 1000), replicas=2)
    release = workload("StatefulSet", pod("db", 9000), replicas=2, updateStrategy={"rollingUpdate": {"partition": 2}})
    assert names(ask(berth, [*NODES, *running(before, ["n1"]), release], "simulate", status=0)["placed"]) == ["db-1"]


def test_an_unready_pod_keeps_a_stateful_set_from_rolling(berth):
    database = workload("StatefulSet", pod("db"), replicas=2)
    objects = running(database, ["n1", "n2"])
    objects[1] |= NOT_READY
    answer = ask(berth, [*NODES, *objects, changed(database)], "simulate", status=1)
    assert (stuck(answer), answer["retired"]) == ([("StatefulSet/default/db", "NotReady", None)], [])


@pytest.mark.parametrize(
    ("kind", "label", "meta", "status"),
    [
        ("StatefulSet", "controller-revision-hash", {}, {"currentRevision": "1", "updateRevision": "2"}),
        (
            "DaemonSet",
            "pod-template-generation",
            {"annotations": {"deprecated.daemonset.template.generation": "2"}},
            {"currentNumberScheduled": 1},
        ),
    ],
)
@pytest.mark.parametrize(("revision", "retired"), [("1", ["db-0"]), ("2", [])])
def test_labels_tell_which_pods_are_yet_to_be_replaced(berth, kind, label, meta, status, revision, retired):
    objects = running(workload(kind, pod("db")), ["n1"], {label: revision})
    objects[0]["metadata"] |= meta
    objects[0]["status"] = status
    assert names(ask(berth, [node("n1"), *objects], "simulate", status=0)["retired"]) == retired


@pytest.mark.parametrize(
    ("strategy", "millicpu", "retired", "pending", "remedy"),
    [
        ({}, 3000, 3, 0, None),
        ({}, 5000, 1, 1, None),
        ({"rollingUpdate": {"maxUnavailable": "50%"}}, 5000, 2, 2, None),
        (ONE_AT_A_TIME, 1000, 3, 0, None),
        (ONE_AT_A_TIME, 3000, 0, 1, "maxSurge: 0 and maxUnavailable: 1"),
        ({"type": "OnDelete"}, 5000, 0, 0, None),
    ],
)
def test_a_daemon_set_rolls_within_its_strategy(berth, strategy, millicpu, retired, pending, remedy):
    before = workload("DaemonSet", pod("agent", 2500))
    release = workload("DaemonSet", pod("agent", millicpu), updateStrategy=strategy)
    answer = ask(berth, [*NODES, *running(before, ["n1", "n2", "n3"]), release], "simulate", status=int(pending > 0))
    assert (len(answer["retired"]), len(answer["pending"])) == (retired, pending)
    assert stuck(answer) == ([("DaemonSet/default/agent", "NoRoom", remedy)] if pending else [])


def test_an_old_api_version_keeps_its_old_strategy(berth):
    agent = workload("DaemonSet", pod("agent"))
    release = changed(agent) | {"apiVersion": "extensions/v1beta1"}
    assert ask(berth, [node("n1"), *running(agent, ["n1"]), release], "simulate", status=0)["retired"] == []


def horizontal(least, most):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    return make(
        "HorizontalPodAutoscaler", "web", spec={"scaleTargetRef": target, "minReplicas": least, "maxReplicas": most}
    )


def keda(least, most):
    spec = {"scaleTargetRef": {"name": "web"}, "minReplicaCount": least, "maxReplicaCount": most}
    return {"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "metadata": {"name": "web"}, "spec": spec}


@pytest.mark.parametrize("scaler", [horizontal, keda])
@pytest.mark.parametrize(
    ("now", "stated", "after"), [(0, None, 3), (0, 1, 3), (2, None, 3), (4, None, 4), (4, 1, 4), (7, None, 5)]
)
def test_an_autoscaler_owns_the_replicas(berth, scaler, now, stated, after):
    cluster = running(workload("Deployment", pod("web"), replicas=now), ["n1"] * now) if now else []
    objects = [*NODES, *cluster, workload("Deployment", pod("web"), replicas=stated), scaler(3, 5)]
    answer = ask(berth, objects, "simulate", status=0)
    assert now + len(answer["placed"]) - len(answer["scaledIn"]) == after


def test_an_audit_counts_an_autoscalers_minimum(berth):
    objects = [workload("Deployment", pod("web")), budget("web", minAvailable=2)]
    ask(berth, [*objects, horizontal(2, 9)], "audit", "--checks", "BudgetNeverAllows", status=1)
    ask(berth, [*objects, horizontal(3, 9)], "audit", "--checks", "BudgetNeverAllows", status=0)


@pytest.mark.parametrize("kind", ["Job", "Pod"])
@pytest.mark.parametrize(
    ("occasions", "upgrade", "outcome"),
    [
        ("test", False, None),
        ("pre-delete,post-rollback", True, None),
        ("pre-install", False, "placed"),  # it has ended before the rest needs the room
        ("pre-install", True, None),
        ("post-install", False, "pending"),
        ("pre-install, pre-upgrade", True, "placed"),
        ("post-upgrade", True, "pending"),
    ],
)
def test_hooks_run_only_on_their_occasions(berth, kind, occasions, upgrade, outcome):
    hook = pod("hook", 2000) if kind == "Pod" else workload("Job", pod("hook", 2000))
    hook["metadata"]["annotations"] = {"helm.sh/hook": occasions}
    cluster = running(workload("Deployment", pod("web", 2000), replicas=1), ["n1"]) if upgrade else []
    answer = ask(berth, [node("n1"), *cluster, workload("Deployment", pod("web", 2000), replicas=2), hook], "simulate")
    found = {key for key in ("placed", "pending") for name in names(answer[key]) if name.startswith("hook")}
    assert found == ({outcome} if outcome else set())
    assert not [name for name in names(answer["pending"]) if name.startswith("web")]


@pytest.mark.parametrize(
    ("spec", "warns"),
    [
        ({"instances": 3}, True),
        ({"groups": [{"template": {"spec": {"containers": [{"name": "main"}]}}}]}, True),
        ({"broker": {"resources": {"limits": {"cpu": "1"}}}}, True),
        ({"secretName": "tls", "resources": ["pods"]}, False),
    ],
)
def test_a_custom_resource_that_may_make_pods_draws_a_warning(berth, spec, warns):
    things = [{"apiVersion": "example.test/v1", "kind": "Thing", "metadata": {"name": n}, "spec": spec} for n in "ab"]
    warnings = ask(berth, [node("n1"), *things], "simulate", status=0)["warnings"]
    assert [text.split(":")[0] for text in warnings] == ["skipped Thing a and 1 more"] * warns


def test_the_closing_line_of_a_dump_is_no_fault(berth):
    text = listing([node("n1")]) + "\nCluster info dumped to standard output\n"
    assert berth.run("simulate", "-f", "-", "-ojson", stdin=text).json["nodeCount"] == 1
    berth.run("simulate", "-f", "-", stdin=text.replace("standard output", "the floor"), status=2)


def elaborate():
    """A manifest that leaves many defaults to the server, and spells values as the server does not."""
    web = workload("Deployment", pod("web", serviceAccountName="default", hostPID=False), replicas=1)
    container(web).update(
        image="example.test/app",
        resources={"requests": {"cpu": 0.5, "memory": "1024Mi"}, "limits": {}},
        ports=[{"containerPort": 80}],
        env=[
            {"name": "PASSWORD", "value": "hush"},
            {"name": "EMPTY", "value": ""},
            {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
            {"name": "CPU", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}},
        ],
        readinessProbe={"httpGet": {"port": 80}, "initialDelaySeconds": 0},
        livenessProbe={"grpc": {"port": 81}},
        volumeMounts=[{"name": "keys", "mountPath": "/keys", "readOnly": False}],
    )
    web["spec"]["template"]["spec"] |= {
        "initContainers": [{"name": "first", "image": "example.test:5000/app:1"}],
        "tolerations": [],
        "nodeSelector": {},
        "volumes": [
            {"name": "keys", "secret": {"secretName": "keys"}},
            {"name": "logs", "hostPath": {"path": "/logs"}},
            {"name": "scratch", "emptyDir": {}},
            {"name": "token", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}},
        ],
    }
    return web


def test_a_servers_defaults_are_no_change_and_a_snapshot_shows_one_without_its_secrets(lab, berth):
    web, rotated = elaborate(), elaborate()
    container(rotated)["env"][0]["value"] = "quiet"
    stored = copy.deepcopy(web)
    stored["spec"]["template"]["metadata"]["annotations"] = {
        "kubectl.kubernetes.io/restartedAt": "2024-01-01T00:00:00Z"
    }
    lab.add(node("n1"), stored)
    deployment = lab.get(web)
    lab.add(owned(make("ReplicaSet", "web-old", spec=deployment["spec"]), deployment))
    lab.add(owned(pod("web-0", app="web", nodeName="n1"), lab.get(make("ReplicaSet", "web-old"))))
    saved = berth.run("snapshot", "--kubeconfig", lab.kubeconfig()).stdout
    assert "hush" not in saved

    def release(manifest, *source):
        return berth.run("simulate", "-ojson", *source, "-f", "-", stdin=json.dumps(manifest)).json

    for source in (("--live", "--kubeconfig", lab.kubeconfig()), ("-f", lab.write("saved.json", saved))):
        assert (release(web, *source)["retired"], release(web, *source)["warnings"]) == ([], [])
        assert names(release(rotated, *source)["retired"]) == ["web-0"]

    older = lab.write("older.json", saved.replace("berth/template-digest", "somethingElse"))
    answer = release(web, "-f", older)
    assert names(answer["retired"]) == ["web-0"]
    assert "is not known" in answer["warnings"][0]
    assert berth.run("simulate", "-ojson", "-f", older).json["retired"] == []
