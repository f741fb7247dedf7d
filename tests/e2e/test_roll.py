"""berth roll, with the real controllers, under berth and under kube-scheduler."""

import json
import re
import subprocess
import urllib.request
from collections import Counter

import pytest

from lab import ROOT, binary, free_port, holds_for, wait_for
from lab.maintenance import Watcher, deployment, is_ready, marks_of, ready_by_app
from lab.objects import HOST, ZONE, budget, make, name_of, node, pod, workload
from rolls import POOL, Machines, counts, member, state_of

both_schedulers = pytest.mark.parametrize("scheduler", ["berth", "kube-scheduler"], indirect=True)
ALERTS = ROOT / "deploy/prometheus/roll-alerts.yaml"


def unavailable(nodes):
    down = [each for each in nodes if each["spec"].get("unschedulable") or not is_ready(each)]
    return [each["metadata"]["labels"][ZONE] for each in down]


@both_schedulers
@pytest.mark.slow
def test_twelve_nodes_roll_within_their_limits_though_it_is_killed_midway(site):
    names = [f"n{number:02}" for number in range(12)]
    site.populate(
        *(member(name, zone="abc"[number % 3]) for number, name in enumerate(names)),
        *(deployment("web", 12, 500), budget("web", maxUnavailable=2)),
        *(deployment("api", 8, 700), budget("api", minAvailable="75%")),
        *(
            workload("StatefulSet", pod("db", 1000, terminationGracePeriodSeconds=30), replicas=3),
            budget("db", maxUnavailable=1),
        ),
        workload("DaemonSet", pod("logs")),
    )
    pods, nodes = Watcher(site.lab, "Pod", ready_by_app), Watcher(site.lab, "Node", unavailable)

    with Machines(site) as machines:
        arguments = ("roll", *POOL, "--max-unavailable=25%", "--reboot", "--exec", machines.command)
        first = site.start(*arguments)
        wait_for(lambda: len(machines.rebooted()) >= 5, 60, "five reboots", every=0.01)
        first.kill()
        assert 3 <= counts(site)[1] < 12
        second = site.start(*arguments)
        assert second.wait(90) == 0
        assert " resumed: " in second.log()

    assert sorted(set(machines.rebooted())) == names
    assert len(machines.rebooted()) <= 12 + 3
    assert machines.busy == []
    assert max(map(len, nodes.finish())) == 3
    assert all(len(set(zones)) <= 1 for zones in nodes.finish())
    least = {app: min(ready[app] for ready in pods.finish()) for app in ("web", "api", "db")}
    assert least["web"] >= 10 and least["api"] >= 6 and least["db"] == 2
    assert len(site.evictions()) <= 23 * 1.5  # only the first wave's pods have no finished node to go to
    assert counts(site) == [12, 12, 12, 0, 0]
    assert all(set(marks_of(each)) == {"berth/roll"} for each in site.lab.items("Node"))
    assert not [each for each in site.lab.items("Lease") if name_of(each).startswith("berth-roll")]


@both_schedulers
def test_pinned_pods_wait_for_their_node_and_other_cordons_stay(site):
    pinned = [deployment(f"pinned-{name}", nodeSelector={HOST: name}) for name in ("n1", "n2")]
    site.populate(member("n1"), member("n2"), member("n3", unschedulable=True), *pinned)

    with Machines(site) as machines:
        arguments = ("roll", *POOL, "--reboot", "--revision=v2", "--exec", machines.command)
        assert "node n3: MaxUnavailable" in site.run(*arguments, status=1).stderr
        assert site.lab.audit(user="admin", writes=True) == []
        watcher = Watcher(site.lab, "Node", unavailable)
        result = site.run(*arguments, "--max-unavailable=2")
        assert "0 of 3 nodes to update" in site.run(*arguments).stdout

    assert machines.rebooted() == ["n1", "n2", "n3"]
    assert max(map(len, watcher.finish())) == 2
    assert "node/n3 updated, and left cordoned as it was found" in result.stdout
    assert site.is_settled()
    assert counts(site) == [3, 3, 2, 1, 0]
    reasons = Counter(event["reason"] for event in site.lab.events(node("n1")))
    assert reasons == {"RollDraining": 1, "RollUpdating": 1, "RollReturning": 1, "RollDone": 1}


@both_schedulers
def test_a_drain_past_its_timeout_degrades_the_node_and_sets_the_metric(site):
    site.populate(member("n1"), deployment("web"))
    site.populate(member("n2"))
    (web,) = site.pods("web")
    site.lab.patch(web, {"metadata": {"finalizers": ["example.test/backup"]}})
    port = free_port()
    site.start("roll", *POOL, "--status", f"--metrics-port={port}").wait_for_log("serving")

    def metrics():
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
            return reply.read().decode()

    with Machines(site) as machines:
        arguments = ("roll", *POOL, "--reboot", "--exec", machines.command)
        result = site.run(*arguments, "--timeout=2s", status=1)

        assert "node n1 is degraded" in result.stderr and "example.test/backup" in result.stderr
        assert (machines.rebooted(), counts(site)) == ([], [2, 0, 0, 1, 1])
        assert "example.test/backup" in site.run("roll", *POOL, "--status").stdout
        assert 'berth_roll_drain_error{node="n1"} 1\n' in metrics()
        assert all(f"\n{name}{{" in metrics() for name in re.findall(r"expr: (\w+)", ALERTS.read_text()))
        assert site.lab.wait_for_event(node("n1"), "RollDegraded")["type"] == "Warning"

        site.lab.patch(web, {"metadata": {"finalizers": None}})
        site.run(*arguments)

    assert machines.rebooted() == ["n1", "n2"]
    assert 'berth_roll_drain_error{node="n1"} 0\n' in metrics()


def test_a_failed_command_stops_the_roll_and_keeps_others_out_until_it_is_abandoned(site):
    site.populate(member("n1"), member("n2"), member("n3", unschedulable=True))
    limit = "--max-unavailable=2"

    result = site.run("roll", *POOL, limit, "--revision=v1", "--exec", "exit 3", status=1)

    assert "node n1 is degraded: the command exited with status 3" in result.stderr
    assert [state_of(site, name) for name in ("n1", "n2")] == ["Degraded", "Waiting"]
    assert site.marks("n2")["berth/outdated"] == "PreferNoSchedule"
    assert "node n1 is part of roll v1" in site.run("roll", *POOL, limit, "--exec", "true", status=1).stderr

    site.run("roll", *POOL, "--abandon")

    assert [site.marks(name) for name in ("n1", "n2", "n3")] == [{}, {}, {"cordoned": True}]


@pytest.mark.slow
def test_a_node_is_back_only_after_a_new_heartbeat_and_a_roll_never_runs_twice(site):
    lease = make("Lease", "n1", {"namespace": "kube-node-lease"}, spec={"renewTime": "2099-01-01T00:00:00.000000Z"})
    site.populate(member("n1"), lease)
    arguments = ("roll", *POOL, "--exec", "true")
    roll = site.start(*arguments)
    roll.wait_for_log("for node n1 to report a new heartbeat")

    assert "is being run by another process" in site.run(*arguments, status=1).stderr
    assert state_of(site, "n1") == "Returning"
    site.lab.patch(lease, {"spec": {"renewTime": "2099-01-01T00:00:10.000000Z"}})

    assert roll.wait() == 0
    assert counts(site) == [1, 1, 1, 0, 0]


def test_a_cordon_that_someone_adds_during_the_roll_stays(site):
    site.populate(member("n1"))
    roll = site.start("roll", *POOL, "--reboot", "--exec", "true")
    wait_for(lambda: state_of(site, "n1") == "Returning", 20, "the command to end")

    site.run("cordon", "n1")
    site.kubelet.reboot(node("n1"))

    assert roll.wait() == 0
    assert counts(site) == [1, 1, 0, 1, 0]


def test_with_reboot_a_heartbeat_is_not_enough(site):
    site.populate(member("n1"))
    roll = site.start("roll", *POOL, "--reboot", "--update-timeout=2s", "--exec", "true")
    wait_for(lambda: state_of(site, "n1") == "Returning", 20, "the command to end")

    holds_for(lambda: site.kubelet.set_node_ready(node("n1"), True) or site.marks("n1")["cordoned"], 1.2, "the cordon")

    assert roll.wait() == 1
    assert "timed out while waiting for node n1 to report a new boot ID" in roll.log()


def test_the_alert_fires_for_a_node_that_did_not_drain(tmp_path):
    labels = {"node": "n1", "severity": "warning"}
    alert = {"exp_labels": labels, "exp_annotations": {"summary": "A roll has stopped, because node n1 did not drain."}}
    series = [{"series": f'berth_roll_drain_error{{node="n{on}"}}', "values": f"{on}+0x10"} for on in (0, 1)]
    expected = {"eval_time": "10m", "alertname": "BerthDrainError", "exp_alerts": [alert]}
    case = {"interval": "1m", "input_series": series, "alert_rule_test": [expected]}
    (tmp_path / "cases.yaml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [case]}))

    ran = subprocess.run([binary("promtool"), "test", "rules", tmp_path / "cases.yaml"], capture_output=True, text=True)

    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_it_names_the_pods_that_its_selector_leaves_before_it_runs_the_command(site):
    site.populate(member("n1"), deployment("web"), deployment("cache"))
    site.populate(node("n2"))

    result = site.run("roll", *POOL, "--pod-selector=app=web", "--exec", "echo updating now; false", status=1)

    before = result.stderr.split("updating now")[0]
    assert len(re.findall(r"--pod-selector leaves 1 pod running.*default/cache-\S+ on n1", before)) == 1
