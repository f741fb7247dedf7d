"""berth simulate --gate: what a release is blamed for, and what it is not."""

import json
import re

import pytest

from lab.objects import node, pod, priorities, workload
from lab.process import wait_for
from offline import listing, owned, served

RUNNING = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
N1 = node("n1", 4000)
CLASSES = priorities(high=100)
HIGH = {"priorityClassName": "high"}


def manifest(name, count, millicpu, kind="Deployment", **spec):
    return workload(kind, pod(name, millicpu, **spec), replicas=count)


def deployed(name, nodes, millicpu, count=None, **spec):
    """A Deployment as a server has it, with a pod on each of `nodes`. None is a pending one."""
    count = count or len(nodes)
    deployment = served(manifest(name, count, millicpu, **spec))
    revision = {"labels": {"pod-template-hash": "abc"}, "app": name}
    replica_set = owned(served(manifest(f"{name}-abc", count, millicpu, "ReplicaSet", **revision, **spec)), deployment)
    pods = [
        owned(served(pod(f"{name}-{i}", millicpu, nodeName=on, **revision, **spec)), replica_set)
        | (RUNNING if on else {})
        for i, on in enumerate(nodes)
    ]
    return [deployment, replica_set, *pods]


def hook(occasion):
    migrate = pod("migrate", 9000)
    migrate["metadata"]["annotations"] = {"helm.sh/hook": occasion}
    return migrate


@pytest.fixture
def run_gate(berth, tmp_path):
    def run_gate(cluster, release, *flags, status=None):
        (tmp_path / "cluster.json").write_text(listing(cluster))
        text = release if isinstance(release, str) else listing(release)
        return berth.run(
            "simulate", "--gate", "-f", tmp_path / "cluster.json", "-f-", *flags, stdin=text, status=status
        )

    return run_gate


def rows(names, **cases):
    return pytest.mark.parametrize(names, cases.values(), ids=cases.keys())


def no_room(name):
    return [(f"Deployment/default/{name}", "NoRoom")]


def not_known(name):
    return [(name, "NotKnown")]


BARE = served(pod("debug", 3000, nodeName="n1")) | RUNNING
OTHER_SELECTOR = manifest("web", 1, 100, labels={"tier": "front"})
CUSTOM = {"apiVersion": "example.test/v1", "kind": "Database", "metadata": {"name": "db"}}
QUOTA = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"pods": "2"}}}
NO_MORE_BATCH = QUOTA | {
    "spec": {
        "hard": {"pods": "0"},
        "scopeSelector": {
            "matchExpressions": [{"scopeName": "PriorityClass", "operator": "NotIn", "values": ["high"]}]
        },
    }
}
CRON_JOB = {
    "apiVersion": "batch/v1",
    "kind": "CronJob",
    "metadata": {"name": "nightly"},
    "spec": {"jobTemplate": {"spec": {"template": {"spec": pod("nightly")["spec"]}}}},
}
AUTOSCALER = {
    "apiVersion": "autoscaling/v2",
    "kind": "HorizontalPodAutoscaler",
    "metadata": {"name": "web"},
    "spec": {
        "minReplicas": 2,
        "maxReplicas": 4,
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
    },
}
SETTINGS = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}


def keda(annotations=None, **spec):
    meta = {"name": "web", "annotations": annotations or {}}
    spec["scaleTargetRef"] = {"name": "web"}
    return {"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "metadata": meta, "spec": spec}


def job(millicpu, *args, annotations=None):
    spec = pod("job", millicpu, restartPolicy="Never")["spec"]
    spec["containers"][0]["args"] = list(args)
    meta = {"name": "job", "annotations": annotations or {}}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": meta, "spec": {"template": {"spec": spec}}}


def finished(job):
    labels = {
        f"{prefix}{key}": "job" for prefix in ("", "batch.kubernetes.io/") for key in ("job-name", "controller-uid")
    }
    job["spec"]["template"]["metadata"] = {"labels": labels}
    return served(job) | {"status": {"conditions": [{"type": "Complete", "status": "True"}]}}


def with_strategy(deployment, **strategy):
    return deployment | {"spec": deployment["spec"] | {"strategy": strategy}}


def without_surge(deployment):
    return with_strategy(deployment, type="RollingUpdate", rollingUpdate={"maxSurge": 0, "maxUnavailable": 1})


def asleep(millicpu):
    return served(manifest("web", 0, millicpu))


@rows(
    ("cluster", "release", "expected", "note"),
    just_fits=([N1], [manifest("web", 2, 2000)], [], None),
    one_over=([N1], [manifest("web", 2, 2001)], no_room("web"), None),
    bare_pod=([N1], [pod("p", 4001)], [("Pod/default/p", "NoRoom")], None),
    bare_pod_runs_already=([N1, BARE, *deployed("old", [None], 3000)], [pod("debug", 3000)], [], None),
    bare_pod_is_changed=([N1, BARE], [pod("debug", 100)], not_known("Pod/default/debug"), None),
    bare_pod_names_its_node=([N1], [pod("p", 9000, nodeName="n1")], not_known("Pod/default/p"), None),
    no_pods_at_all=([], [SETTINGS], [], None),
    refused=([N1, *deployed("web", ["n1"], 100)], [OTHER_SELECTOR], [("Deployment/default/web", "Refused")], None),
    refused_before=([N1, *deployed("web", ["n1"], 100), OTHER_SELECTOR], [manifest("api", 1, 100)], [], None),
    no_room_to_surge=([N1, *deployed("web", ["n1"], 3000)], [manifest("web", 1, 3001)], no_room("web"), None),
    old_pending=([N1, *deployed("big", [None], 9000)], [manifest("web", 1, 100)], [], None),
    old_pending_goes_first=([N1, *deployed("old", [None], 3000)], [manifest("web", 1, 3000)], no_room("web"), None),
    outranks_old_pending=(
        [N1, *CLASSES, *deployed("old", [None], 3000)],
        [manifest("web", 1, 3000, **HIGH)],
        [],
        "Deployment/default/old is not part of the release",
    ),
    stuck_and_unchanged=(
        [N1, *deployed("web", ["n1", None], 3000)],
        [manifest("web", 2, 3000)],
        [],
        "before the release",
    ),
    stuck_and_scaled_out=([N1, *deployed("web", ["n1", None], 3000)], [manifest("web", 3, 3000)], no_room("web"), None),
    stuck_and_changed=([N1, *deployed("web", [None], 9000)], [manifest("web", 1, 8000)], no_room("web"), None),
    stuck_and_mended=([N1, *deployed("web", [None], 9000)], [manifest("web", 1, 1000)], [], None),
    only_promised_before=([N1, manifest("web", 1, 9000)], [manifest("web", 1, 9000)], no_room("web"), None),
    displaces=(
        [N1, *CLASSES, *deployed("batch", ["n1"], 3000)],
        [manifest("web", 1, 3000, **HIGH)],
        [("Deployment/default/batch", "Displaces")],
        None,
    ),
    displaces_a_bare_pod=(
        [N1, *CLASSES, BARE],
        [manifest("web", 1, 3000, **HIGH)],
        [("Pod/default/debug", "Displaces")],
        None,
    ),
    victim_finds_room=(
        [N1, node("n2", 2000), *CLASSES, *deployed("batch", ["n1"], 2000)],
        [manifest("web", 1, 3000, **HIGH)],
        [],
        "there is room elsewhere",
    ),
    victim_is_refused_by_quota=(
        [N1, node("n2", 2000), *CLASSES, NO_MORE_BATCH, *deployed("batch", ["n1"], 2000)],
        [manifest("web", 1, 3000, **HIGH)],
        [("Deployment/default/batch", "Displaces")],
        None,
    ),
    victim_of_an_old_pod=(
        [N1, *CLASSES, *deployed("batch", ["n1"], 3000), *deployed("old", [None], 3000, **HIGH)],
        [manifest("web", 1, 100)],
        [],
        None,
    ),
    no_nodes=([], [manifest("web", 1, 100)], not_known("Cluster"), None),
    no_nodes_for_daemons=([], [workload("DaemonSet", pod("agent"))], not_known("Cluster"), None),
    gated=(
        [N1],
        [manifest("web", 1, 100, schedulingGates=[{"name": "queue"}])],
        not_known("Deployment/default/web"),
        None,
    ),
    other_scheduler=(
        [N1],
        [manifest("web", 1, 100, schedulerName="volcano")],
        not_known("Deployment/default/web"),
        None,
    ),
    old_version=(
        [N1],
        [manifest("web", 1, 100) | {"apiVersion": "apps/v1beta2"}],
        not_known("Deployment/default/web"),
        None,
    ),
    misspelt=([N1], [SETTINGS, QUOTA | {"kind": "resourcequota"}], not_known("Release"), None),
    custom_workload=([N1], [CUSTOM | {"spec": {"instances": 3}}], not_known("Database/default/db"), None),
    custom_workload_before=([N1, CUSTOM | {"spec": {"instances": 3}}], [SETTINGS], [], None),
    paused=(
        [N1, *deployed("web", ["n1"], 100)],
        [workload("Deployment", pod("web", 9000), replicas=1, paused=True)],
        [],
        "is paused",
    ),
    cron_job=([N1], [CRON_JOB], [], "CronJob/default/nightly"),
    over_quota=([N1, QUOTA], [manifest("web", 3, 100)], [("Deployment/default/web", "Refused")], None),
    within_quota=([N1, QUOTA], [manifest("web", 2, 100)], [], None),
    raises_anothers_minimum=([N1, *deployed("web", ["n1"], 3000)], [AUTOSCALER], no_room("web"), None),
    wakes_and_fits=([N1], [manifest("web", None, 4000), keda()], [], None),
    wakes_without_room=([N1], [manifest("web", None, 4001), keda()], no_room("web"), None),
    wakes_changed=([N1, asleep(100), keda()], [manifest("web", None, 4001)], no_room("web"), None),
    wakes_to_its_minimum=(
        [N1, asleep(100), keda(idleReplicaCount=0, minReplicaCount=2)],
        [manifest("web", None, 2001)],
        no_room("web"),
        None,
    ),
    sleeps_unchanged=([N1, asleep(9000), keda()], [manifest("web", None, 9000)], [], None),
    paused_at_zero=([N1], [manifest("web", None, 9000), keda({"autoscaling.keda.sh/paused-replicas": "0"})], [], None),
    switched_off=([N1], [manifest("web", 0, 9000), AUTOSCALER], [], None),
    job_has_run=([N1, finished(job(9000))], [job(9000)], [], None),
    job_has_other_arguments=([N1, finished(job(100, "1"))], [job(100, "2")], not_known("Job/default/job"), None),
    job_has_other_requests=([N1, finished(job(100))], [job(200)], [("Job/default/job", "Refused")], None),
    hook_runs_again=(
        [N1, finished(job(9000, "1"))],
        [job(9000, "2", annotations={"helm.sh/hook": "pre-upgrade"})],
        [("Job/default/job", "NoRoom")],
        None,
    ),
    bounds_cross=(
        [N1],
        [AUTOSCALER | {"spec": AUTOSCALER["spec"] | {"minReplicas": 5}}],
        [("HorizontalPodAutoscaler/default/web", "Refused")],
        None,
    ),
    hook_without_room=([N1], [hook("pre-upgrade")], [("Pod/default/migrate", "NoRoom")], None),
    hook_without_nodes=([], [hook("pre-upgrade")], not_known("Cluster"), None),
    hook_that_does_not_run=([N1], [hook("test")], [], None),
    victim_of_its_own_rollout=(
        [N1, *CLASSES, *deployed("web", ["n1"], 3000)],
        [manifest("web", 1, 3000, **HIGH)],
        [],
        None,
    ),
    old_pod_lingers_beside_a_bare_pod=(
        [N1, *CLASSES, BARE, *deployed("web", ["n1"], 1000, **HIGH)],
        [without_surge(manifest("web", 1, 999, **HIGH))],
        not_known("Pod/default/debug"),
        None,
    ),
    old_pod_lingers_beside_a_replica=(
        [N1, *CLASSES, *deployed("batch", ["n1"], 3000), *deployed("web", ["n1"], 1000, **HIGH)],
        [without_surge(manifest("web", 1, 999, **HIGH))],
        [],
        "Unless old pods end at once, default/batch-0 makes way",
    ),
    old_pod_lingers_and_quota_refuses=(
        [N1, *CLASSES, NO_MORE_BATCH, *deployed("batch", ["n1"], 3000), *deployed("web", ["n1"], 1000, **HIGH)],
        [without_surge(manifest("web", 1, 999, **HIGH))],
        not_known("Deployment/default/batch"),
        None,
    ),
    old_pod_lingers_and_is_awaited=(
        [N1, *CLASSES, BARE, *deployed("web", ["n1"], 1000, **HIGH)],
        [with_strategy(manifest("web", 1, 999, **HIGH), type="Recreate")],
        [],
        None,
    ),
    old_pod_lingers_among_equals=(
        [N1, BARE, *deployed("web", ["n1"], 1000)],
        [without_surge(manifest("web", 1, 999))],
        [],
        None,
    ),
    room_of_a_scaled_in_pod=(
        [N1, *CLASSES, BARE, *deployed("old", ["n1"], 1000, **HIGH)],
        [manifest("old", 0, 1000, **HIGH), manifest("web", 1, 1000, **HIGH)],
        not_known("Pod/default/debug"),
        None,
    ),
    plain_custom_resource=([N1], [CUSTOM], [], None),
)
def test_ruling(run_gate, cluster, release, expected, note):
    answer = run_gate(cluster, release, "-ojson", status=1 if expected else 0).json

    assert [(each["object"], each["reason"]) for each in answer["gate"]] == expected
    assert [note in each for each in answer["notCounted"]] == [True] if note else not answer["notCounted"]


@pytest.mark.parametrize(
    ("kind", "name", "limits", "refused"),
    [
        ("Deployment", "RollingUpdate", {"maxSurge": "0%", "maxUnavailable": 0}, True),
        ("Deployment", "RollingUpdate", {"maxSurge": 0}, False),
        ("Deployment", "Recreate", {"maxSurge": 1}, True),
        ("Deployment", "Recreate", None, False),
        ("Deployment", "OnDelete", None, True),
        ("DaemonSet", "RollingUpdate", {"maxSurge": 1}, True),
        ("DaemonSet", "RollingUpdate", {"maxUnavailable": 0}, True),
        ("DaemonSet", "RollingUpdate", {"maxSurge": 1, "maxUnavailable": 0}, False),
        ("DaemonSet", "OnDelete", {"maxUnavailable": 1}, False),
        ("StatefulSet", "OnDelete", {"partition": 1}, True),
        ("StatefulSet", "Recreate", None, True),
        ("StatefulSet", "", {"partition": 1}, False),
    ],
)
def test_a_strategy_must_be_valid(run_gate, kind, name, limits, refused):
    field = "strategy" if kind == "Deployment" else "updateStrategy"
    release = workload(kind, pod("web"), **{field: {"type": name, "rollingUpdate": limits}})

    faults = run_gate([N1], [release], "-ojson", status=int(refused)).json["gate"]

    assert [(each["reason"], f"spec.{field}" in each["detail"]) for each in faults] == [("Refused", True)] * refused


@rows(
    "release",
    empty="",
    comments="---\n# Source: chart/templates/web.yaml\n",
    empty_list=listing([]),
    helm_error="Error: INSTALLATION FAILED\n",
    helm_usage="Use --debug flag to render out invalid YAML\n",
)
def test_a_release_without_objects_has_no_answer(run_gate, release):
    result = run_gate([N1], release, "-ojson", status=2)

    assert "the release: standard input" in result.stderr
    assert not result.stdout


def test_a_release_that_ends_in_an_error_does_not_pass(run_gate):
    release = f"---\n{json.dumps(SETTINGS)}\n---\nError: template failed\n"

    assert run_gate([N1], release, status=1).stdout.startswith("The release is not known to pass")


def test_only_the_last_path_is_the_release_and_it_may_be_a_folder(berth, tmp_path):
    (tmp_path / "release").mkdir()
    for name in ("a", "b"):
        (tmp_path / "release" / f"{name}.json").write_text(json.dumps(manifest(name, 1, 9000)))
    earlier = listing([N1, manifest("c", 1, 9000)])

    answer = berth.run("simulate", "--gate", "-f-", "-f", tmp_path / "release", "-ojson", stdin=earlier, status=1).json

    assert [each["object"] for each in answer["gate"]] == ["Deployment/default/a", "Deployment/default/b"]


@rows(
    ("flags", "message"),
    no_release=(["--gate"], "needs a release"),
    what_if=(["--gate", "-f-", "--without=n1"], "takes no --without"),
    markdown_alone=(["-f-", "-omarkdown"], "needs --gate"),
)
def test_bad_usage(berth, flags, message):
    assert message in berth.run("simulate", *flags, stdin=listing([N1]), status=2).stderr


def test_text_gives_the_verdict_the_cause_and_a_remedy(run_gate):
    lines = run_gate([N1], [manifest("web", 1, 5000)], status=1).stdout.splitlines()

    assert lines[:3] == ["The release fails: 1 problem.", "", "NoRoom: Deployment/default/web"]
    assert "too little cpu" in lines[3]
    assert "lower its cpu request from 5 to 4" in lines[4]
    assert len(lines) == 5
    assert run_gate([N1], [manifest("web", 2, 100)], status=0).stdout == "The release passes: 1 object, 2 new pods.\n"


def test_a_stuck_rollout_comes_with_the_strategy_that_finishes(run_gate):
    cluster, release = [N1, *deployed("web", ["n1", "n1"], 2000)], [manifest("web", 2, 1999)]

    assert run_gate(cluster, release, "-ojson", status=1).json["gate"][0]["remedy"] == "maxUnavailable: 1"
    assert "To mend it: set its strategy to maxUnavailable: 1" in run_gate(cluster, release, status=1).stdout


def test_markdown_keeps_text_as_text_and_is_bounded(run_gate):
    hostile = "<b>|`x`\n[a](http://b) @team #1 " + "é@" * 2000
    release = [manifest(f"web-{i}", 1, 10, schedulerName=f"{i}{hostile}") for i in range(50)]

    text = run_gate([N1], release, "-omarkdown", status=1).stdout
    table = [re.sub(r"\\.|&#8203;", "~", line) for line in text.splitlines() if line.startswith("| NotKnown")]

    assert text.startswith("### The release is not known to pass: 50 open questions.")
    assert len(table) == 20 and "And 30 more" in text
    assert all(line.count("|") == 5 and not re.search(r"[<`\[#]|://|@\w", line) for line in table)
    assert len(text.encode()) < 65536


def test_over_a_live_cluster_it_needs_to_read_what_could_refuse_pods(lab, berth):
    lab.add(node("n1"))
    lab.add_user(
        "viewer",
        {"apiGroups": ["", "apps"], "resources": ["nodes", "pods", "namespaces", "deployments"], "verbs": ["list"]},
    )

    def gate(millicpu, user, status):
        flags = ["--gate", "--live", "--kubeconfig", lab.kubeconfig(*user), "-f-", "-ojson"]
        return berth.run("simulate", *flags, stdin=listing([manifest("web", 1, millicpu)]), status=status).json["gate"]

    assert gate(100, [], 0) == []
    assert [each["reason"] for each in gate(9000, [], 1)] == ["NoRoom"]
    (doubt,) = gate(100, ["viewer"], 1)
    assert doubt["reason"] == "NotKnown" and "ResourceQuota" in doubt["detail"]


def test_against_a_snapshot_only_a_changed_release_is_blamed(lab, berth, tmp_path):
    lab.start_controllers("deployment", "replicaset")
    lab.add(node("n1"), manifest("web", 1, 9000))
    wait_for(lambda: lab.items("Pod"), 20, "the pod of web")
    (tmp_path / "snapshot.json").write_text(berth.run("snapshot", "--kubeconfig", lab.kubeconfig()).stdout)

    def reasons(release):
        flags = ["--gate", "-f", tmp_path / "snapshot.json", "-f-", "-ojson"]
        answer = berth.run("simulate", *flags, stdin=listing([release]), status=None).json
        return [each["reason"] for each in answer["gate"]]

    restarted = manifest("web", 1, 9000)
    restarted["spec"]["template"]["metadata"]["annotations"] = {"checksum/config": "2"}
    assert reasons(manifest("web", 1, 9000)) == []
    assert reasons(restarted) == ["NoRoom"]
    assert reasons(manifest("web", 1, 100)) == []
