"""berth snapshot, on the real API server."""

import json
import re
import subprocess

import pytest
import yaml

from lab import ROOT
from lab.api import address
from lab.devices import LATER_FEATURES
from lab.faults import Fault, FaultyProxy
from lab.objects import budget, claim, mounting, node, pod
from lab.process import environment

DATA = ROOT / "tests/e2e/data"
EVERY_RESOURCE = (
    "ns,nodes,pods,svc,rc,rs,sts,deploy,ds,jobs,hpa,pdb,pc,pv,pvc,sc,csinodes,csidrivers,csistoragecapacities,"
    "volumeattachments,leases,limitranges,resourcequotas,runtimeclasses"
)
DEVICE_RESOURCES = "deviceclasses,resourceslices,resourceclaims,resourceclaimtemplates,devicetaintrules"
QUESTIONS = [
    ("explain", "shop/rules"),
    ("explain", "shop/web-a"),
    ("simulate",),
    ("audit",),
    ("capacity",),
    ("drain", "n1", "--plan", "--force", "--ignore-daemonsets"),
]


@pytest.fixture
def full_lab(lab):
    lab.add(*yaml.safe_load((DATA / "every_field.yaml").read_text())["items"])
    lab.delete(pod("leaving", namespace="shop"))
    return lab


def snapshot(berth, kubeconfig):
    return berth.run("snapshot", "--kubeconfig", kubeconfig).stdout


def differences(lab, berth, file):
    command = [ROOT / "build/sanitize/same_objects", lab.kubeconfig(), file]
    compared = subprocess.run(command, capture_output=True, text=True, env=environment(berth.home), timeout=90)
    assert (compared.returncode != 0, compared.stderr) == (compared.stdout != "", "")
    return {line.partition(" is absent")[0] for line in compared.stdout.splitlines()}


def fields_decoded(pattern):
    decoders = "".join(path.read_text() for path in (ROOT / "src/codec/objects").glob(pattern))
    return set(re.findall(r'"(\w+)",\s+[1-9]\d*[,)]', decoders))


def fields_in(text):
    return set(re.findall(r'"(\w+)":', text))


DEVICE_FIELDS = fields_decoded("device*.c") | {
    "resourceClaimTemplateName",
    "resourceClaimStatuses",
    "extendedResourceClaimStatus",
    "claims",
}
# The lab's server drops these, or does not know them.
LATER_FIELDS = {
    *("volumeMounts", "bindMountOptions"),  # a snapshot keeps only the mounts that have options
    *("declaredFeatures", "preventPodSchedulingIfMissing", "reference", "restartPolicyRules"),
    *("nodeAllocatableResourceClaimStatuses", "mapping", "perContainer", "perPod", "quantity"),
    *("podGroup", "podGroupName", "podGroupReplicaKey", "schedulingGroup", "workloadRef"),
}


@pytest.mark.private(*LATER_FEATURES)
def test_devices_are_the_same_in_a_snapshot_but_for_their_parameters(lab, berth):
    lab.add(*yaml.safe_load((DATA / "every_device_field.yaml").read_text())["items"])
    saved = lab.write("snapshot.json", snapshot(berth, lab.kubeconfig()))
    listed = lab.write("listed.json", lab.kubectl("get", f"{EVERY_RESOURCE},{DEVICE_RESOURCES}", "-A", "-o", "json"))

    assert differences(lab, berth, listed) == set()
    assert differences(lab, berth, saved) == {"DeviceClass configured", "ResourceClaim ops/configured"}
    assert "password" not in saved.read_text()
    only_in_protobuf, after_this_release = {"raw"}, {"ints", "bools", "strings", "versions"}
    assert DEVICE_FIELDS - fields_in(saved.read_text()) == {"parameters"} | only_in_protobuf | after_this_release


def test_cluster_snapshot_and_kubectl_give_equal_objects_and_answers(full_lab, berth):
    saved = full_lab.write("snapshot.json", snapshot(berth, full_lab.kubeconfig()))
    listed = full_lab.write("listed.yaml", full_lab.kubectl("get", EVERY_RESOURCE, "-A", "-o", "yaml"))

    for file in (saved, listed):
        assert differences(full_lab, berth, file) == set(), file.name
    for question in QUESTIONS:
        live = berth.run(*question, "-ojson", "--kubeconfig", full_lab.kubeconfig(), status=None)
        assert live.status != 2, live.stderr
        for file in (saved, listed):
            assert berth.run(*question, "-ojson", "-f", file, status=live.status).json == live.json, (question, file)

    # The comparison says nothing of a field that the cluster does not set.
    decoded = fields_decoded("*.c")
    only_in_protobuf = {"intVal", "strVal"}
    assert len(decoded) > 100
    assert decoded - only_in_protobuf - DEVICE_FIELDS - LATER_FIELDS - fields_in(saved.read_text()) == set()


def test_a_snapshot_holds_no_secret_and_its_objects_are_valid(full_lab, berth):
    assert "hush" in full_lab.kubectl("get", "pods", "-A", "-o", "json")
    text = snapshot(berth, full_lab.kubeconfig())

    assert "hush" not in text
    assert '"berth/note":"kept"' in text
    saved = json.loads(text)
    assert (saved["apiVersion"], saved["kind"]) == ("v1", "List")
    assert len({item["kind"] for item in saved["items"]}) == len(EVERY_RESOURCE.split(","))
    for item in saved["items"]:
        meta = {key: item["metadata"][key] for key in ("namespace", "labels") if key in item["metadata"]}
        copy = item | {"metadata": meta | {"name": f"copy-{item['metadata']['name']}"}}
        if item["kind"] == "PriorityClass":  # a second default, or a second system class, is refused
            copy |= {"globalDefault": False, "value": min(item["value"], 1000)}
        elif item["kind"] == "Job":  # as with any Job that is copied: its selector names its UID
            copy["spec"]["manualSelector"] = True
        elif item["kind"] == "Service":
            del copy["spec"]["clusterIP"]
        elif address(item).endswith("/pods/rules"):  # the server adds the requirements of its label keys again
            copy["spec"] |= {"affinity": {}, "topologySpreadConstraints": []}
        full_lab.call("POST", f"{address(copy).rpartition('/')[0]}?dryRun=All&fieldValidation=Strict", copy)


def test_kinds_that_could_not_be_listed_stay_unknown(lab, berth):
    lab.add(node("n1"), node("n2"), pod("web", nodeName="n1", **mounting("data")), claim("data", "fast"), budget("web"))
    lab.add_user("reader", {"apiGroups": [""], "resources": ["nodes", "pods", "namespaces"], "verbs": ["list"]})
    saved = snapshot(berth, lab.kubeconfig("reader"))

    answer = berth.run("audit", "-f-", "-ojson", stdin=saved).json
    plan = berth.run("drain", "n1", "--plan", "--force", "-f-", "-ojson", stdin=saved, status=1).json

    assert {"PersistentVolumeClaim", "PodDisruptionBudget"} <= set(answer["unknown"])
    assert any("you may not list" in warning for warning in answer["warnings"])
    assert plan["safe"] is None
    assert "PodDisruptionBudget" in plan["unknown"]


def test_a_failure_midway_leaves_nothing_that_reads_as_a_cluster(lab, berth):
    lab.add(node("n1"), pod("web"))
    with FaultyProxy(lab, lambda passage: Fault.GONE if "replicasets" in passage.path else None) as proxy:
        result = berth.run("snapshot", "--kubeconfig", proxy.kubeconfig("admin"), status=2)

    assert "listing replicasets" in result.stderr
    assert '"name":"web"' in result.stdout
    berth.run("audit", "-f-", stdin=result.stdout, status=2)


def test_a_snapshot_cut_at_any_line_is_refused(berth):
    lines = (DATA / "snapshot_v1.json").read_text().splitlines(keepends=True)

    for kept in range(1, len(lines)):
        berth.run("audit", "-f-", stdin="".join(lines[:kept]), status=2)
    closed = "".join(lines[:-1]) + "]}"
    assert "cut short" in berth.run("audit", "-f-", stdin=closed, status=2).stderr


def test_a_version_1_snapshot_keeps_opening(berth):
    answer = berth.run("audit", "-f", DATA / "snapshot_v1.json", "-ojson", status=1).json

    assert [finding["object"] for finding in answer["findings"]] == ["PodDisruptionBudget/default/web"]
    assert answer["unknown"] == ["Lease"]
    assert berth.run("explain", "web", "-f", DATA / "snapshot_v1.json", "-ojson").json["node"] == "n1"


def test_a_later_version_is_refused(berth):
    later = (DATA / "snapshot_v1.json").read_text().replace('"berthSnapshot":1', '"berthSnapshot":2')

    assert 'reads snapshots of version 1, not "2"' in berth.run("audit", "-f-", stdin=later, status=2).stderr
