"""The files in deploy/. No kubelet runs here, so berth is started by hand with a manifest's arguments and rights."""

import json
import re
import subprocess

import yaml

from lab import ROOT, binary, wait_for
from lab.endpoints import Endpoints
from lab.objects import claim, make, mounting, node, pod, priorities, storage_class, volume
from lab.provisioner import provision, selected_node

ACCOUNT = "system:serviceaccount:kube-system:berth"
ALERTS = ROOT / "deploy/prometheus/alerts.yaml"


def probes_pass(endpoints, container):
    paths = [probe["httpGet"]["path"] for name, probe in container.items() if name.endswith("Probe")]
    return paths and all(endpoints.get(path)[0] == 200 for path in paths)


def test_the_second_scheduler_does_everything_with_just_its_own_rights(lab, berth):
    lab.kubectl("apply", "--validate=strict", "-k", ROOT / "deploy/scheduler")
    deployment = lab.get(make("Deployment", "berth", {"namespace": "kube-system"}))["spec"]
    spec = deployment["template"]["spec"]
    (container,) = spec["containers"]
    token = lab.account_token(spec["serviceAccountName"], "kube-system")
    settings = lab.get(make("ConfigMap", spec["volumes"][0]["configMap"]["name"], {"namespace": "kube-system"}))
    connection = {"clientConnection": {"kubeconfig": str(lab.write_kubeconfig("berth", {"token": token}))}}
    lab.write("config.yaml", yaml.safe_load(settings["data"]["config.yaml"]) | connection)
    args = [arg.replace(container["volumeMounts"][0]["mountPath"], str(lab.dir)) for arg in container["args"]]
    replicas = [Endpoints(lab) for _ in range(deployment["replicas"])]
    lab.start_controllers("persistentvolume-binder")
    lab.add(node("n0"), *priorities(high=100), storage_class("late"), volume("disk", "late", "n0"))
    lab.add(
        claim("old", "late"), fresh := claim("fresh", "late", "5Gi"), pod("victim", 3000, nodeName="n0"), pod("foreign")
    )

    for endpoints in replicas:
        berth.start(*args, *endpoints.flags("berth"), "--cache-check-interval=1s")
    db = lab.create(pod("db", 3000, schedulerName="berth", priorityClassName="high", **mounting("old", "fresh")))
    provision(lab, fresh, selected_node(lab, fresh))

    lab.wait_for_event(db, "Scheduled")
    lab.wait_for_event(pod("victim"), "Preempted")
    assert lab.placements() == {"db": "n0", "foreign": ""}
    for endpoints in replicas:
        endpoints.wait_until_ready()
        assert probes_pass(endpoints, container)
    assert sorted(each.metrics()['leader_election_master_status{name="berth"}'] for each in replicas) == [0, 1]
    ours = [entry for entry in lab.audit() if entry["user"].get("username") == ACCOUNT]
    assert ours
    refused = {entry["requestURI"] for entry in ours if entry["responseStatus"]["code"] == 403}
    assert [uri for uri in refused if "volcano.sh" not in uri] == []  # whose rights are in a file of their own


def test_the_second_scheduler_can_do_little_else(lab):
    lab.kubectl("apply", "-k", ROOT / "deploy/scheduler")

    def may(verb, resource, **more):
        attributes = {"verb": verb, "resource": resource, **more}
        review = {"spec": {"user": ACCOUNT, "resourceAttributes": attributes}}
        return lab.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"]

    leases = {"group": "coordination.k8s.io", "namespace": "kube-system"}
    wait_for(lambda: may("list", "pods") and may("update", "leases", name="berth", **leases), 10, "its rights")
    assert not may("update", "leases", name="kube-scheduler", **leases)
    for verb, resource in [
        ("list", "secrets"),
        ("get", "configmaps"),
        ("create", "pods"),
        ("patch", "pods"),
        ("patch", "nodes"),
    ]:
        assert not may(verb, resource, namespace="kube-system"), (verb, resource)


def test_the_static_pod_takes_over_from_kube_scheduler(lab, berth, kube_scheduler):
    manifest = ROOT / "deploy/static-pod/kube-scheduler.yaml"
    lab.kubectl("create", "--validate=strict", "--dry-run=server", "-f", manifest)
    (container,) = yaml.safe_load(manifest.read_text())["spec"]["containers"]
    args = [
        arg.replace(container["volumeMounts"][0]["mountPath"], str(lab.kubeconfig("standby")))
        for arg in container["command"]
    ]
    endpoints, incumbent = Endpoints(lab), kube_scheduler.start_leader()
    berth.start(*args[1:], *(flag for flag in endpoints.flags() if flag.startswith(("--secure-port", "--tls"))))
    endpoints.wait_until_ready()

    incumbent.stop()
    lab.add(node("n0"), pod("web"))

    assert lab.wait_until_bound(pod("web"), 30) == "n0"
    assert probes_pass(endpoints, container)


def test_the_manifests_name_this_version(berth):
    version = berth.run("version").stdout.split()[1]

    for name in (
        "scheduler/kustomization.yaml",
        "shadow/kustomization.yaml",
        "rebalancer/kustomization.yaml",
        "static-pod/kube-scheduler.yaml",
        "Dockerfile",
    ):
        assert set(re.findall(r"(?:berth:|newTag: )([\d.]+)", (ROOT / "deploy" / name).read_text())) == {version}, name
    chart = yaml.safe_load((ROOT / "deploy/Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == version


def test_alerts_use_series_that_exist_from_the_start(lab, scheduler):
    """increase() cannot see a counter's first step unless it was exported at zero."""
    endpoints = Endpoints(lab)
    scheduler.start_leader(*endpoints.flags())
    endpoints.wait_until_ready()

    exported = {name.partition("{")[0] for name in endpoints.metrics()}

    assert set(re.findall(r'(\w+)\{job="berth"', ALERTS.read_text())) - exported == {"up"}


# alert: a series, and its values minute by minute when all is well and when it is not
SYMPTOMS = {
    "BerthDown": ("up{", "1+0x40", "0+0x40"),
    "BerthHasNoLeader": ("leader_election_master_status{", "1+0x40", "0+0x40"),
    "BerthSchedulingErrors": ('scheduler_schedule_attempts_total{result="error",', "3+0x40", "0+1x40"),
    "BerthFallingBehind": ('scheduler_pending_pods{queue="active",', "5+0x40", "500+0x40"),
    "BerthPodsUnschedulable": ('scheduler_pending_pods{queue="unschedulable",', "0+0x40", "1+0x40"),
    "BerthApiErrors": ('rest_client_requests_total{code="503",', "3+0x40", "0+9x40"),
    "BerthCacheDrift": ("berth_cache_drift_total{", "1+0x40", "0+0x30 1+0x9"),
    "BerthEventsDropped": ("berth_events_dropped_total{", "1+0x40", "0+0x30 1+0x9"),
}


def test_each_alert_fires_on_its_symptom_and_not_otherwise(tmp_path):
    cases = []
    for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]:
        series, well, unwell = SYMPTOMS[rule["alert"]]
        for values, alerts in {
            well: [],
            unwell: [{"exp_labels": rule["labels"], "exp_annotations": rule["annotations"]}],
        }.items():
            expected = {"eval_time": "40m", "alertname": rule["alert"], "exp_alerts": alerts}
            given = {"series": series + 'job="berth"}', "values": values}
            cases.append({"interval": "1m", "input_series": [given], "alert_rule_test": [expected]})
    (tmp_path / "cases.yaml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": cases}))

    for command in (["check", "rules", ALERTS], ["test", "rules", tmp_path / "cases.yaml"]):
        ran = subprocess.run([binary("promtool"), *command], capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
