"""What the API server would add to pods and manifests, and what it would refuse. No cluster is involved."""

import copy
import json

import pytest

from lab.objects import claim, make, node, pod, workload
from offline import ask, owned, served, taint

RUNNING = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
PROXY = {"name": "proxy", "image": "proxy:1", "resources": {"requests": {"cpu": "1"}}}
TOLERATION = {"key": "team", "operator": "Exists"}
HASH = {"pod-template-hash": "abc"}


def quota(hard, used=None, **spec):
    return make("ResourceQuota", "share", spec={"hard": hard, **spec}, status={"used": used or {}})


def namespace(name="default", **meta):
    return served(make("Namespace", name, meta))


def annotated(key, value):
    return namespace(annotations={f"scheduler.alpha.kubernetes.io/{key}": value})


def limits(**rule):
    return make("LimitRange", "bounds", spec={"limits": [{"type": "Container", **rule}]})


def unsized(name, **spec):
    made = pod(name, **spec)
    del made["spec"]["containers"][0]["resources"]
    return made


def running(template, name, owner, labels=None, **spec):
    made = copy.deepcopy(template) | {"status": RUNNING}
    made["metadata"] |= {"name": name, "labels": made["metadata"]["labels"] | (labels or {})}
    made["spec"] |= {"nodeName": "n1", "priority": 0} | spec
    return owned(served(made), owner)


def deployed(template, **admitted):
    """A Deployment with one pod on n1, to whose spec admission has done `admitted`."""
    top = served(workload("Deployment", template, replicas=1))
    hashed = copy.deepcopy(template)
    hashed["metadata"] |= {"name": "web-abc", "labels": hashed["metadata"]["labels"] | HASH}
    revision = owned(served(workload("ReplicaSet", hashed, replicas=1)), top)
    return [top, revision, running(hashed, "web-abc-x", revision, **admitted)]


def with_proxy(template):
    return {"containers": [*template["spec"]["containers"], PROXY]}


def drained(berth, objects):
    """Where the pod goes, or what blocks it."""
    plan = ask(berth, [node("n1"), *objects], "drain", "n1", "--plan")
    return " ".join([each["reason"] for each in plan["blockers"]] or [each["to"] for each in plan["moves"]])


def messages(answer):
    return " | ".join(each["message"] for each in answer["pending"])


WEB, SMALL, TAINTED = pod("web", 500), node("n2", 1200), node("n2", taints=[taint("team")])
SANDBOXED = pod("web", 500, runtimeClassName="sandbox")
SANDBOX = make("RuntimeClass", "sandbox", handler="x", overhead={"podFixed": {"cpu": "500m"}})
BUILT_IN = served(make("PriorityClass", "system-node-critical", value=2000001000))
ENFORCING = namespace(labels={"pod-security.kubernetes.io/enforce": "restricted"})
HARDENED = {"runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"}}  # fmt: skip
REPLACEMENTS = {
    "nothing added": ([SMALL, *deployed(WEB)], "n2"),
    "a sidecar": ([SMALL, *deployed(WEB, **with_proxy(WEB))], "NoRoom"),
    "a raised request": ([SMALL, *deployed(WEB, containers=pod("web", 1500)["spec"]["containers"])], "NoRoom"),
    "a toleration": ([TAINTED, *deployed(WEB, tolerations=[TOLERATION])], "n2"),
    "a selector": ([SMALL, *deployed(WEB, nodeSelector={"pool": "x"})], "NoRoom"),
    "overhead counts once": ([SMALL, SANDBOX, *deployed(SANDBOXED, overhead={"cpu": "500m"})], "n2"),
    "but it counts": ([node("n2", 900), SANDBOX, *deployed(SANDBOXED)], "NoRoom"),
    "a default that was lowered since": (
        [SMALL, limits(defaultRequest={"cpu": "1"}),
         *deployed(unsized("web"), containers=pod("web", 2000)["spec"]["containers"])], "n2"),
    "a default that was raised since": ([SMALL, limits(max={"cpu": "2"}), *deployed(unsized("web"))], "NoRoom"),
    "a new namespace selector": ([SMALL, annotated("node-selector", "pool=x"), *deployed(WEB)], "NoRoom"),
    "default tolerations that the pod lacks": (
        [TAINTED, annotated("defaultTolerations", json.dumps([TOLERATION])), *deployed(WEB)], "NoRoom"),
    "a full quota, like for like": ([SMALL, quota({"pods": "1"}, {"pods": "1"}), *deployed(WEB)], "n2"),
    "a quota that unread pods exceed": ([SMALL, quota({"pods": "2"}, {"pods": "3"}), *deployed(WEB)], "NoReplacement"),
    "a quota that asks for limits": ([SMALL, quota({"limits.cpu": "9"}), *deployed(WEB)], "NoReplacement"),
    "a class that was not listed": ([SMALL, *deployed(pod("web", priorityClassName="old"))], "n2"),
    "a class that was deleted": ([SMALL, BUILT_IN, *deployed(pod("web", priorityClassName="old"))], "NoReplacement"),
    "a new standard": ([SMALL, ENFORCING, *deployed(WEB)], "NoReplacement"),
    "that a webhook meets": (
        [SMALL, ENFORCING, *deployed(WEB, containers=[WEB["spec"]["containers"][0] | {"securityContext": HARDENED}])],
        "n2"),
}  # fmt: skip


@pytest.mark.parametrize("case", REPLACEMENTS)
def test_a_replacement_goes_through_admission(berth, case):
    objects, expected = REPLACEMENTS[case]
    assert drained(berth, objects) == expected


@pytest.mark.parametrize(
    ("revision", "strategy", "expected"),
    [
        ("new", {}, "NoRoom"),  # so a webhook added the proxy
        ("old", {}, "n2"),  # the new revision has dropped it
        ("old", {"type": "OnDelete"}, "n2"),
        ("old", {"rollingUpdate": {"partition": 1}}, "NoRoom"),
    ],
)
def test_an_earlier_revision_is_not_taken_for_an_injection(berth, revision, strategy, expected):
    owner = served(workload("StatefulSet", WEB, replicas=1, updateStrategy=strategy))
    owner["status"] = {"currentRevision": "old", "updateRevision": "new"}
    member = running(WEB, "web-0", owner, {"controller-revision-hash": revision}, **with_proxy(WEB))
    assert drained(berth, [SMALL, owner, member]) == expected


@pytest.mark.parametrize("strategy", [{}, {"type": "Recreate"}])
def test_a_new_revision_gets_the_sidecar_of_the_old(berth, strategy):
    release = workload("Deployment", pod("web", 700), replicas=2, strategy=strategy)
    answer = ask(berth, [node("n1", 9000), *deployed(WEB, **with_proxy(WEB)), release], "simulate", status=0)
    assert answer["utilisation"]["cpu"]["requested"] == 2 * 1700


def test_a_snapshot_without_security_contexts_is_not_held_against_its_pods(berth):
    objects = copy.deepcopy([node("n1"), SMALL, ENFORCING, *deployed(WEB)])
    for each in objects:
        each["metadata"]["resourceVersion"] = "7"
    plan = ask(berth, objects, "drain", "n1", "--plan", status=0)
    assert "Pod Security admits new pods in namespace default is not known" in plan["warnings"][0]


THREE = workload("Deployment", WEB, replicas=3)
STATEFUL = workload("StatefulSet", WEB, replicas=3, serviceName="web", volumeClaimTemplates=[claim("data", "fast")])
FAST = make("StorageClass", "fast", provisioner="disk.example.test")
LISTED = [namespace("kube-system"), namespace()]
PODS = {
    "bare pods share a quota": ([quota({"pods": "2"}), *map(pod, "abc")], 2, "used: pods=2, limited: pods=2"),
    "replicas do": ([quota({"requests.cpu": "1"}), THREE], 2, "requested: requests.cpu=500m, used: requests.cpu=1,"),
    "a scope spares others": ([quota({"pods": "0"}, scopes=["BestEffort"]), THREE], 3, ""),
    "no room for a ReplicaSet": ([quota({"count/replicasets.apps": "0"}), THREE], 0, "count/replicasets.apps=1"),
    "claims count": ([FAST, quota({"requests.storage": "2Gi"}), STATEFUL], 2, "claim data-web-2: exceeded quota"),
    "a missing runtime": ([SANDBOXED], 0, 'RuntimeClass "sandbox" not found'),
    "a built-in class": ([pod("a", priorityClassName="system-cluster-critical")], 1, ""),
    "selectors conflict": (
        [annotated("node-selector", "pool=x"), pod("a", nodeSelector={"pool": "y"})], 0, "selector conflicts"),
    "a toleration off the list": (
        [annotated("tolerationsWhitelist", '[{"key": "x"}]'), pod("a", tolerations=[TOLERATION])], 0, "whitelist"),
    "a terminating namespace": ([namespace(deletionTimestamp="2024-01-01T00:00:00Z"), WEB], 0, "being terminated"),
    "an absent namespace": ([*LISTED, pod("a", namespace="shop")], 0, 'namespaces "shop" not found'),
    "one that comes later": ([*LISTED, pod("a", namespace="shop"), make("Namespace", "shop")], 1, ""),
    "an invalid name": ([pod("a", namespace="SHOP")], 0, 'metadata.namespace: Invalid value: "SHOP"'),
}  # fmt: skip


@pytest.mark.parametrize("case", PODS)
def test_a_refused_pod_is_pending_and_says_why(berth, case):
    objects, placed, saying = PODS[case]
    answer = ask(berth, [node("n1"), *objects], "simulate", status=1 if saying else 0)
    assert len(answer["placed"]) == placed
    assert saying in messages(answer)


def changed(obj, **spec):
    """The object on the server, and then a manifest that changes it."""
    return [served(copy.deepcopy(obj)), obj | {"spec": obj["spec"] | spec}]


def job(millicpu, **meta):
    template = {"spec": pod("job", millicpu)["spec"]}
    return make("Job", "job", meta, spec={"template": template})


def job_with(**spec):
    return job(100) | {"spec": job(100)["spec"] | spec}


INDEXED = job_with(completionMode="Indexed", completions=2, parallelism=2)
IGNORE_EVICTIONS = {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]}


def resized(size):
    return changed(claim("data", "fast", "2Gi", volumeName="disk"), resources={"requests": {"storage": size}})


OBJECTS = {
    "a selector": (changed(THREE, selector={"matchExpressions": [{"key": "app", "operator": "Exists"}]}), "immutable"),
    "a mismatch": ([THREE | {"spec": THREE["spec"] | {"selector": {"matchLabels": {"a": "b"}}}}], "does not match"),
    "a service name": ([FAST, *changed(STATEFUL, serviceName="other")], "spec.serviceName"),
    "a claim template": (changed(STATEFUL, volumeClaimTemplates=[claim("data", "fast", "2Gi")]), "ClaimTemplates"),
    "replicas": ([FAST, *changed(STATEFUL, replicas=1)], None),
    "a job": ([served(job(100)), job(200)], "spec.template"),
    "the same job": ([served(job(100)), job(100)], None),
    "its parallelism": (changed(job_with(completions=3), parallelism=2), None),
    "its completions": (changed(job_with(completions=3), completions=4, parallelism=4), "spec.completions"),
    "their default": ([served(job_with(completions=1, parallelism=1)), job(100)], None),
    "an indexed job's": (changed(INDEXED, completions=3), "spec.completions"),
    "with its parallelism": (changed(INDEXED, completions=3, parallelism=3), None),
    "its mode": (changed(INDEXED, completionMode="NonIndexed"), "spec.completionMode"),
    "its limit for an index": (changed(INDEXED, backoffLimitPerIndex=1), "spec.backoffLimitPerIndex"),
    "its failure policy": (changed(job(100), podFailurePolicy=IGNORE_EVICTIONS), "spec.podFailurePolicy"),
    "a hook": ([served(job(100)), job(200, annotations={"helm.sh/hook": "pre-upgrade"})], None),
    "a smaller claim": (resized("1Gi"), "less than previous"),
    "a larger claim": ([FAST, *resized("3Gi")], "allows volume expansion"),
    "that may grow": ([FAST | {"allowVolumeExpansion": True}, *resized("3Gi")], None),
    "past a quota": (
        [FAST | {"allowVolumeExpansion": True}, quota({"requests.storage": "2Gi"}), *resized("3Gi")], "quota"),
    "a new claim": ([limits(type="PersistentVolumeClaim", max={"storage": "1Gi"}), claim("a", "x", "2Gi")], "maximum"),
    "one too many": ([quota({"count/deployments.apps": "1"}, {"count/deployments.apps": "1"}), THREE], "exceeded"),
    "an update at the limit": ([quota({"count/deployments.apps": "1"}), *changed(THREE, replicas=1)], None),
    "a label": ([workload("Deployment", pod("web", labels={"chart": "1.0+build"}))], '"1.0+build"'),
    "a namespace": ([workload("Deployment", pod("web", namespace="SHOP"))], '"SHOP"'),
    "a request": ([workload("Deployment", pod("web", 200, limits={"cpu": "100m"}))], "cpu limit of 100m"),
}  # fmt: skip


@pytest.mark.parametrize("case", OBJECTS)
def test_a_refused_manifest_is_never_a_yes(berth, case):
    objects, saying = OBJECTS[case]
    answer = ask(berth, [node("n1"), *objects], "simulate", status=1 if saying else 0)
    assert [saying in each["reason"] for each in answer["refused"]] == ([True] if saying else [])


@pytest.mark.parametrize(
    ("sketch", "saying"),
    [
        (THREE | {"spec": {"template": THREE["spec"]["template"]}}, "spec.selector"),
        (job(100), "OnFailure or Never"),
        (workload("Deployment", pod("web", restartPolicy="Never")), "must be Always"),
        (pod("a", containers=[{"name": "a"}]), "image"),
        (pod("a", containers=[PROXY | {"resources": {"requests": {"example.test/gpu": "1"}}}]), "needs a limit"),
    ],
)
def test_a_sketch_is_placed_but_does_not_pass_the_gate(berth, tmp_path, sketch, saying):
    cluster = tmp_path / "cluster.json"
    cluster.write_text(json.dumps(node("n1", room={"example.test/gpu": "1"})))
    ask(berth, [sketch], "simulate", "-f", cluster, status=0)
    [fault] = ask(berth, [sketch], "simulate", "--gate", "-f", cluster, status=1)["gate"]
    assert (fault["reason"], saying in fault["detail"]) == ("Refused", True)
