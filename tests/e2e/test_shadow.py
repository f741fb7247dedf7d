"""berth shadow beside the real kube-scheduler. tests/sim/test_shadow.c has each race by itself."""

import json
import os
import signal
import urllib.request

import pytest
import yaml

from lab import ROOT, wait_for
from lab.api import address
from lab.gangs import gang, serve_groups
from lab.objects import (
    HOST,
    apart,
    claim,
    make,
    mounting,
    name_of,
    node,
    pod,
    priorities,
    spread,
    storage_class,
    volume,
)
from lab.process import free_port

ACCOUNT = "system:serviceaccount:kube-system:berth-shadow"
KEPT = [{"key": "kept", "effect": "NoSchedule"}]


class Shadow:
    def __init__(self, lab, berth, *args, user="admin"):
        self.port, self.output = free_port(), berth.home / "report"
        flags = [f"--kubeconfig={lab.kubeconfig(user)}", f"--address=127.0.0.1:{self.port}"]
        self.process = berth.start(*(args or ("shadow", "-o", "json")), *flags, stdout=self.output)
        self.process.wait_for_log("Shadowing", 60)

    def get(self, path):
        with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=30) as reply:
            return reply.read().decode()

    def count(self, name):
        lines = self.get("/metrics").splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"berth_shadow_{name}"))

    def report(self, binds, status):
        wait_for(lambda: self.count("binds_total") == binds, 60, f"{binds} binds to be judged")
        assert self.process.stop() == status, self.output.read_text()
        return self.output.read_text()


def bind(lab, obj, node_name):
    lab.call("POST", f"{address(obj)}/binding", {"metadata": {"name": name_of(obj)}, "target": {"name": node_name}})


def differences(report):
    return [(each["reason"], each["pod"], each["node"]) for each in report["differences"]]


def test_it_agrees_with_kube_scheduler_and_finds_a_stray_bind_with_just_its_own_rights(lab, berth, kube_scheduler):
    lab.kubectl("apply", "--validate=strict", "-k", ROOT / "deploy/shadow")
    spec = lab.get(make("Deployment", "berth-shadow", {"namespace": "kube-system"}))["spec"]["template"]["spec"]
    (container,) = spec["containers"]
    lab.write_kubeconfig("shadow", {"token": lab.account_token(spec["serviceAccountName"], "kube-system")})
    settings = lab.get(make("ConfigMap", spec["volumes"][0]["configMap"]["name"], {"namespace": "kube-system"}))
    lab.write("config.yaml", settings["data"]["config.yaml"])
    args = [arg.replace(container["volumeMounts"][0]["mountPath"], str(lab.dir)) for arg in container["args"]]
    lab.add(*(node(f"n{i}", zone="abc"[i % 3]) for i in range(5)), node("kept", taints=KEPT))
    kube_scheduler.start("--leader-elect=false")
    lab.wait_until_bound(lab.create(pod("first")), 60)
    shadow = Shadow(lab, berth, *args, user="shadow")

    for i in range(8):
        lab.wait_until_bound(lab.create(pod(f"web-{i}", 100 + 150 * i, app="web", **spread("web"))))
    lab.wait_until_refused(stray := lab.create(pod("stray", nodeSelector={HOST: "kept"})))
    bind(lab, stray, "kept")

    shadow.process.wait_for_log('reason="WouldRefuse" pod="default/stray"')
    assert shadow.count('differences_total{reason="WouldRefuse"}') == 1
    assert {shadow.get(probe["httpGet"]["path"]) for name, probe in container.items() if "Probe" in name} == {"ok"}
    text = shadow.report(9, status=1)
    assert "default/stray on kept" in text
    assert "TaintToleration: node(s) had untolerated taint" in text
    assert "8 of 9 binds" in text
    ours = [entry for entry in lab.audit() if entry["user"].get("username") == ACCOUNT]
    assert ours
    assert {entry["verb"] for entry in ours} <= {"get", "list", "watch"}
    assert [entry["requestURI"] for entry in ours if entry["responseStatus"]["code"] == 403] == []


def test_its_rights_are_to_read_what_the_scheduler_reads():
    def rules(folder):
        documents = yaml.safe_load_all((ROOT / "deploy" / folder / "rbac.yaml").read_text())
        return next(each for each in documents if each["kind"] == "ClusterRole")["rules"]

    reading = [rule for rule in rules("scheduler") if rule["verbs"] == ["list", "watch"]]
    groups = next(rule for rule in reading if "podgroups" in rule["resources"])
    groups["apiGroups"].append("scheduling.volcano.sh")  # the scheduler's right to these is in a file of its own

    assert rules("shadow") == reading


def test_a_burst_with_volumes_and_preemption_raises_no_alarm(lab, berth, kube_scheduler):
    lab.start_controllers("persistentvolume-binder")
    lab.add(*(node(f"n{i}", zone="abc"[i % 3]) for i in range(9)), *priorities(high=100), storage_class("late"))
    lab.add(*(volume(f"disk-{i}", "late", f"n{i}") for i in range(9)), *(claim(f"db-{i}", "late") for i in range(6)))
    lab.add(node("full", taints=KEPT), pod("victim", 3500, nodeName="full"))
    urgent = {"priorityClassName": "high", "nodeSelector": {HOST: "full"}, "tolerations": KEPT}
    lab.add(
        *(pod(f"web-{i}", 50, app="web", **spread("web")) for i in range(60)),
        *(pod(f"db-{i}", app="web", **spread("web"), **mounting(f"db-{i}")) for i in range(6)),
        *(pod(f"lone-{i}", app="lone", **apart("lone")) for i in range(12)),  # three too many
        pod("urgent", 3000, **urgent),
    )
    shadow = Shadow(lab, berth)

    kube_scheduler.start("--leader-elect=false", config={"clientConnection": {"qps": 5000, "burst": 5000}})

    report = json.loads(shadow.report(60 + 6 + 9 + 1, status=0))
    assert report["unjudged"] == 0
    assert report["agreed"] + report["counts"]["Outscored"] == report["binds"]


def test_a_scheduler_with_other_rules_is_found_out(lab, berth, kube_scheduler):
    """This one ignores taints, and keeps to the pool "old"."""
    only_old = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "pool", "operator": "In", "values": ["old"]}]}]}
    affinity = {"addedAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": only_old}}
    profile = {
        "plugins": {"multiPoint": {"disabled": [{"name": "TaintToleration"}]}},
        "pluginConfig": [{"name": "NodeAffinity", "args": affinity}],
    }
    lab.add(node("old", 1000, labels={"pool": "old"}, taints=KEPT), node("new"))
    kube_scheduler.start("--leader-elect=false", config={"profiles": [profile]})
    shadow = Shadow(lab, berth)

    lab.wait_until_bound(lab.create(pod("small")), 60)
    lab.wait_until_refused(lab.create(pod("large", 2000)))
    shadow.process.wait_for_log('reason="WouldPlace"', 60)

    report = json.loads(shadow.report(1, status=1))
    assert differences(report) == [("WouldRefuse", "default/small", "old"), ("WouldPlace", "default/large", "new")]
    assert "default-scheduler said: 0/2 nodes are available" in report["differences"][1]["detail"]


def test_a_refused_member_is_a_difference_only_if_its_gang_fits(lab, berth):
    serve_groups(lab)
    large, small = gang("large", 3, 3000), gang("small", 2, 3000)
    lab.add(node("n0"), node("n1"), *large, *small)
    shadow = Shadow(lab, berth)
    refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no"}

    for member in (*large[1:], *small[1:]):
        lab.patch_status(member, {"conditions": [refusal]})
    wait_for(lambda: shadow.count('differences_total{reason="WouldPlace"') >= 2, 60, "two differences")

    reported = sorted(name for _, name, _ in differences(json.loads(shadow.report(0, status=1))))
    assert reported == ["default/small-0", "default/small-1"]


def test_only_the_named_schedulers_are_judged(lab, berth):
    lab.add(node("n0"), node("kept", taints=KEPT), ours := pod("ours"), other := pod("other", schedulerName="other"))
    shadow = Shadow(lab, berth, "shadow", "-o", "json", "--scheduler-name=default-scheduler")

    bind(lab, other, "kept")
    bind(lab, ours, "n0")

    assert json.loads(shadow.report(1, status=0))["agreed"] == 1


def test_a_run_without_binds_says_so(lab, berth):
    report = berth.run("shadow", "--for=100ms", "--lag=0s", "-o", "json", "--kubeconfig", lab.kubeconfig()).json

    assert (report["binds"], report["differences"]) == (0, [])
    assert "no bind was seen" in report["warnings"][0]


def test_a_second_signal_cuts_the_last_wait_short(lab, berth):
    shadow = Shadow(lab, berth, "shadow", "--lag=5m")

    os.kill(shadow.process.pid, signal.SIGINT)
    shadow.process.wait_for_log("Stopping")

    assert shadow.process.stop() == 1
    assert "before the last decisions were judged" in shadow.process.log()


@pytest.mark.parametrize(
    ("flag", "user", "message"),
    [
        ("--for=0s", "admin", "--for: must be more than 0"),
        ("--lag=1h", "admin", "--lag: must be 5m0s or less"),
        ("--address=nowhere", "admin", '--address: "nowhere" is not [IP]:PORT'),
        ("--for=1s", "nobody", "cannot read the cluster"),
    ],
)
def test_no_answer(lab, berth, flag, user, message):
    result = berth.run("shadow", flag, "--kubeconfig", lab.kubeconfig(user), status=2)

    assert message in result.stderr
    assert result.stdout == ""
