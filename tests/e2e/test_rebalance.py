"""berth rebalance, on a real control plane."""

import re
import urllib.request
from collections import Counter

import pytest

from lab import ROOT, wait_for
from lab.maintenance import Watcher, deployment, is_ready, ready_by_app
from lab.objects import budget, condition, make, node, node_of, pod, spread
from lab.process import free_port
from offline import ask, listing, owned, taint

HASTY_LEASE = (
    "--leader-elect-lease-duration=4s",
    "--leader-elect-renew-deadline=3s",
    "--leader-elect-retry-period=500ms",
)
POLICY = ROOT / "examples/descheduler-policy.yaml"


def zones_of(site, app):
    return Counter(node_of(each)[0] for each in site.pods(app) if is_ready(each))


def after_an_outage(site):
    site.populate(
        node("a1"), node("b1", zone="b"), deployment("web", 6, **spread("web")), budget("web", maxUnavailable=1)
    )
    site.lab.add(node("c1", zone="c"))


@pytest.mark.parametrize("scheduler", ["berth", "kube-scheduler"], indirect=True)
def test_a_zone_that_is_back_gets_its_share_and_a_second_run_moves_nothing(site, scheduler):
    after_an_outage(site)
    which = f"--scheduler={scheduler.name}"
    plan = site.run("rebalance", "--plan", which, "-o", "json").json
    assert [(move["to"], move["wave"]) for move in plan["moves"]] == [("c1", 1), ("c1", 2)]
    assert site.evictions() == []
    watcher = Watcher(site.lab, "Pod", ready_by_app)

    assert "Moved 2 pods." in site.run("rebalance", which).stdout

    assert zones_of(site, "web") == {"a": 2, "b": 2, "c": 2}
    assert min(ready["web"] for ready in watcher.finish()) == 5
    assert site.marks("a1") == site.marks("b1") == {}
    assert site.run("rebalance", which).stdout == "Nothing needs to move.\n"
    assert len(site.evictions()) == 2


def test_a_run_that_is_killed_in_mid_move_is_finished_by_the_next(site):
    after_an_outage(site)
    watcher = Watcher(site.lab, "Pod", ready_by_app)
    site.start_unready("web")
    first = site.start("rebalance", "--scheduler=berth", *HASTY_LEASE)
    wait_for(lambda: site.apps_on("c1"), 30, "the first replacement")
    assert (site.marks("a1") | site.marks("b1"))["berth/holds"]["owner"] == "rebalance"

    first.kill()
    site.make_ready("web")
    wait_for(site.is_settled, 30, "the replacement to be Ready")
    site.run("rebalance", "--scheduler=berth", *HASTY_LEASE)

    assert zones_of(site, "web") == {"a": 2, "b": 2, "c": 2}
    assert len(site.evictions()) == 2
    assert min(ready["web"] for ready in watcher.finish()) == 5
    assert site.marks("a1") == site.marks("b1") == {}


def test_only_a_scheduler_that_keeps_holds_lets_room_be_made_against_its_scores(site):
    site.populate(
        node("n1"),
        node("n2"),
        deployment("small", 2, 1500, **spread("small", "kubernetes.io/hostname", "ScheduleAnyway")),
    )
    large = site.lab.create(pod("large", 4000))
    wait_for(lambda: condition(site.lab.get(large), "PodScheduled"), 30, "the scheduler to try it")

    assert "keeps no holds" in site.run("rebalance", status=1).stdout  # no Lease says that berth schedules
    assert site.evictions() == []
    site.run("rebalance", "--scheduler=berth")

    assert sorted([site.apps_on("n1"), site.apps_on("n2")]) == [["large"], ["small", "small"]]
    assert node_of(site.lab.get(large))
    assert len(site.evictions()) == 1


def test_the_controller_does_everything_with_just_its_own_rights(site):
    lab, port = site.lab, free_port()
    site.populate(node("n1"), deployment("solo"), budget("solo", minAvailable=1))
    lab.kubectl("apply", "--validate=strict", "-k", ROOT / "deploy/rebalancer")
    own = lab.get(make("Deployment", "berth-rebalancer", {"namespace": "kube-system"}))
    lab.kubectl("delete", "--cascade=foreground", "--wait=false", "-n", "kube-system", "deployment", "berth-rebalancer")
    (container,) = own["spec"]["template"]["spec"]["containers"]
    kubeconfig = lab.write_kubeconfig("rebalancer", {"token": lab.account_token("berth-rebalancer", "kube-system")})
    args = (
        *container["args"],
        f"--kubeconfig={kubeconfig}",
        f"--address=127.0.0.1:{port}",
        "--interval=500ms",
        "--surge",
    )
    lab.add(node("n2"))
    lab.patch(node("n1"), {"spec": {"taints": [taint("team")]}})

    assert re.search("nothing was changed: missing rights: patch deployments", site.berth.run(*args, status=1).stderr)
    lab.kubectl("apply", "--validate=strict", "-f", ROOT / "deploy/rebalancer/rbac-surge.yaml")
    watcher = Watcher(lab, "Pod", ready_by_app)
    site.berth.start(*args).wait_for_log('"Rebalanced" moved="1"', 60)

    def get(path):
        with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}", timeout=10) as reply:
            return reply.read().decode()

    assert [node_of(each) for each in site.pods("solo") if is_ready(each)] == ["n2"]
    assert min(ready["solo"] for ready in watcher.finish()) == 1
    assert 'berth_rebalance_moves_total{reason="Taint"} 1' in get("/metrics")
    assert [get(container[probe]["httpGet"]["path"]) for probe in ("livenessProbe", "readinessProbe")] == ["ok", "ok"]
    ours = [entry for entry in lab.audit() if entry["user"].get("username", "").endswith(":berth-rebalancer")]
    assert ours
    assert [entry["requestURI"] for entry in ours if entry["responseStatus"]["code"] == 403] == []


def tainted_cluster():
    web = make("ReplicaSet", "web")
    return [node("n1", taints=[taint("team")]), node("n2"), owned(pod("web-0", nodeName="n1"), web)]


def test_a_policy_is_followed_and_what_is_not_run_is_named(berth):
    plan = ask(berth, tainted_cluster(), "rebalance", "--plan", "--policy-config-file", POLICY, status=0)

    assert [(move["pod"], move["to"], move["reason"]) for move in plan["moves"]] == [("default/web-0", "n2", "Taint")]
    assert "the policy's plugin RemovePodsHavingTooManyRestarts is not run" in plan["warnings"]


@pytest.mark.parametrize(
    ("flags", "moves", "status"),
    [(["--reasons=MakeRoom"], 0, 0), (["--max-moves=0"], 0, 1), (["--reasons=taint"], 1, 0)],
)
def test_flags_narrow_a_plan(berth, flags, moves, status):
    assert len(ask(berth, tainted_cluster(), "rebalance", "--plan", *flags, status=status)["moves"]) == moves


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--plan", "--reasons=Taints"], '"Taints" is not one of'),
        (["--plan", "--interval=1m"], "takes no --interval"),
        (["--plan", "--preferences", "--policy-config-file", POLICY], "say it in the policy"),
        (["--plan", "--policy-config-file", ROOT / "deploy/scheduler/config.yaml"], "config.yaml:.*DeschedulerPolicy"),
        ([], "-f and --live are for --plan"),
    ],
)
def test_bad_usage_is_refused(berth, flags, complaint):
    assert re.search(complaint, berth.run("rebalance", *flags, "-f", "-", stdin=listing([]), status=2).stderr)
