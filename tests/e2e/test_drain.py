"""berth drain, cordon and uncordon, with the real controllers, under berth and under kube-scheduler."""

import json
import signal

import pytest

from lab import holds_for, wait_for
from lab.faults import Fault, FaultyProxy
from lab.maintenance import DRAINED, Watcher, deployment, horizontal_autoscaler, ready_by_app
from lab.objects import TOLERATES_CORDON, budget, make, name_of, node, node_of, pod, priorities, workload

both_schedulers = pytest.mark.parametrize("scheduler", ["berth", "kube-scheduler"], indirect=True)


def fill_n1(site, *objects, others=("n2",)):
    """Everything starts on n1, since the other nodes come later."""
    site.populate(node("n1"), *objects)
    site.populate(*(node(other) if isinstance(other, str) else other for other in others))


@both_schedulers
def test_it_evicts_in_waves_that_keep_workloads_up(site):
    fill_n1(
        site,
        deployment("web", 4),
        budget("web", maxUnavailable=1),
        deployment("pair", 2),
        workload("StatefulSet", pod("db"), replicas=2),
        deployment("dns", priorityClassName="system-cluster-critical"),
        workload("DaemonSet", pod("logs")),
    )
    wait_for(lambda: "logs" in site.apps_on("n1"), 10, "the daemon")
    uids = {name_of(each): each["metadata"]["uid"] for each in site.lab.items("Pod")}
    watcher = Watcher(site.lab, "Pod", ready_by_app)

    result = site.run("drain", "n1", "--ignore-daemonsets", "--grace-period=7")

    assert site.is_settled()
    history = watcher.finish()
    assert {app: min(ready[app] for ready in history) for app in ("web", "pair", "db")} == {
        "web": 3,
        "pair": 1,
        "db": 1,
    }
    assert site.apps_on("n1") == ["logs"]
    assert site.marks("n1") == DRAINED
    evicted = [entry["requestObject"] for entry in site.evictions()]
    assert [name_of(each).startswith("dns") for each in evicted] == [False] * 8 + [True]
    for each in evicted:
        assert each["deleteOptions"] == {"preconditions": {"uid": uids[name_of(each)]}, "gracePeriodSeconds": 7}
    lines = result.stdout.splitlines()
    assert (lines[0], lines[-1]) == ("node/n1 cordoned", "node/n1 drained")
    assert {"evicting pod default/db-0", "pod/db-0 evicted"} <= set(lines)
    assert "Warning: ignoring DaemonSet-managed Pods: default/logs-" in result.stderr


@both_schedulers
def test_a_blocker_or_a_dry_run_changes_nothing_and_flags_lift_blockers(site):
    scratch = deployment("scratch", volumes=[{"name": "tmp", "emptyDir": {}}])
    held = [deployment("held"), budget("held", minAvailable=1)]
    fill_n1(site, deployment("big", 1, 3000), scratch, pod("bare"), *held, others=[node("n2", 1000)])
    lifting = ("--force", "--delete-emptydir-data", "--allow-pending", "--disable-eviction")

    refused = site.run("drain", "n1", status=1)
    client = site.run("drain", "n1", *lifting, "--dry-run=client")
    assert site.lab.audit(user="admin", writes=True) == []
    server = site.run("drain", "n1", *lifting, "--dry-run=server")
    site.run("drain", "n1", "--pod-selector=app=bare", "--force", "--dry-run=server")

    for words in ("NoRoom", "Insufficient cpu", "LocalStorage", "Unmanaged", "budget default/held", "--surge"):
        assert words in refused.stderr
    assert "deleting pod default/bare (dry run)" in client.stdout
    assert "node/n1 drained (server dry run)" in server.stdout
    assert site.marks("n1") == {}
    assert site.apps_on("n1") == ["bare", "big", "held", "scratch"]

    result = site.run("drain", "n1", *lifting)

    assert "pod/bare deleted" in result.stdout
    assert "stays pending" in result.stderr
    assert [site.apps_on(name) for name in ("n1", "n2", "")] == [[], ["held", "scratch"], ["big"]]


@both_schedulers
def test_it_stops_when_a_pod_has_lost_its_room(site):
    fill_n1(site, deployment("web", 2, 1500), budget("web", maxUnavailable=1))
    site.start_unready("web")
    drain = site.start("drain", "n1")
    wait_for(lambda: site.apps_on("n2"), 20, "the first replacement")

    site.lab.create(pod("squatter", 2000, nodeName="n2"))
    site.make_ready("web")

    assert drain.wait() == 1
    (left,) = (name_of(each) for each in site.pods("web") if node_of(each) == "n1")
    assert f"pod default/{left} has lost its room" in drain.log()
    assert len(site.evictions()) == 1


@both_schedulers
def test_it_names_a_replacement_that_finds_no_room(site):
    fill_n1(site, workload("StatefulSet", pod("db", 3000, terminationGracePeriodSeconds=30), replicas=1))
    site.kubelet.hold(pod("db-0"))
    drain = site.start("drain", "n1")
    drain.wait_for_log("for pod default/db-0 to leave n1: it is within its grace period of 30s")

    site.lab.create(pod("squatter", 2000, nodeName="n2"))
    site.kubelet.release(pod("db-0"))

    assert drain.wait() == 1
    assert "pod default/db-0 of StatefulSet default/db is left without room: 0/2 nodes" in drain.log()


@both_schedulers
def test_it_follows_the_pods_that_a_replacement_preempts(site):
    site.populate(node("n2"), *priorities(high=100), deployment("batch", 1, 2000))
    high = deployment("api", 1, 3000, priorityClassName="high")
    fill_n1(site, high, others=[node("n3", 2000)])
    site.start_unready("batch")
    assert [each["to"] for each in site.run("drain", "n1", "--plan", "-ojson").json["preempted"]] == ["n3"]

    drain = site.start("drain", "n1")
    drain.wait_for_log("of Deployment default/batch to be Ready on n3")
    site.make_ready("batch")

    assert drain.wait() == 0
    assert [site.apps_on(name) for name in ("n1", "n2", "n3")] == [[], ["api"], ["batch"]]


@both_schedulers
def test_it_takes_pods_that_arrive_meanwhile_and_names_a_finalizer(site):
    fill_n1(site, deployment("web"))
    (web,) = site.pods("web")
    site.lab.patch(web, {"metadata": {"finalizers": ["example.test/backup"]}})
    drain = site.start("drain", "n1", "--force")
    drain.wait_for_log("it is stuck past its grace period, held by finalizer example.test/backup")

    site.lab.create(pod("late", nodeName="n1"))
    drain.wait_for_log("pod/late evicted")

    assert drain.stop(signal.SIGINT) == 1
    timed_out = site.run("drain", "n1", "--timeout=200ms", status=1)
    assert f"timed out while waiting for pod default/{name_of(web)} to leave n1" in timed_out.stderr
    assert "node/n1 drained" in site.run("drain", "n1", "--skip-wait-for-delete-timeout=1").stdout


@both_schedulers
def test_it_steers_a_pod_that_tolerates_the_cordon(site):
    ballast = pod("ballast", 3000, 20000, nodeName="n2")
    fill_n1(site, deployment("operator", tolerations=[TOLERATES_CORDON]), others=["n2", ballast])

    result = site.run("drain", "n1")

    assert "kube-scheduler would rank n1 first" in result.stderr
    assert site.apps_on("n2") == ["ballast", "operator"]
    assert len(site.evictions()) == 1
    assert site.marks("n1") == DRAINED


@pytest.mark.parametrize("scheduler", ["kube-scheduler"], indirect=True)  # berth's own would not send it back
def test_it_does_not_fight_a_pod_that_comes_back(site):
    ballast = pod("ballast", 3000, 20000, nodeName="n2")
    fill_n1(
        site, deployment("operator", tolerations=[{"operator": "Exists"}]), deployment("web"), others=["n2", ballast]
    )

    result = site.run("drain", "n1", status=1)

    assert "of Deployment default/operator has come back to n1" in result.stderr
    assert site.apps_on("n1") == ["operator"]
    assert len(site.evictions()) == 2


@both_schedulers
def test_a_surge_has_no_downtime_and_survives_being_killed(site):
    web, scaler = deployment("web"), horizontal_autoscaler("web", 1, 1)
    fill_n1(site, web, budget("web", minAvailable=1), scaler, deployment("lone"))
    watcher = Watcher(site.lab, "Pod", ready_by_app)

    def numbers():
        limits = site.lab.get(scaler)["spec"]
        return site.lab.get(web)["spec"]["replicas"], limits["minReplicas"], limits["maxReplicas"]

    def kill_in_a_surge():
        site.start_unready("web")
        drain = site.start("drain", "n1", "--surge")
        wait_for(lambda: numbers() == (2, 2, 2) and "web" in site.apps_on("n2"), 20, "the surge")
        drain.kill()

    kill_in_a_surge()
    site.run("uncordon", "n1")
    assert (numbers(), site.marks("n1"), site.evictions()) == ((1, 1, 1), {}, [])
    wait_for(site.is_settled, 20, "the extra replicas to go")

    kill_in_a_surge()
    resumed = site.start("drain", "n1", "--surge")
    resumed.wait_for_log("node/n1 already cordoned")
    site.make_ready("web")

    assert resumed.wait() == 0
    assert numbers() == (1, 1, 1)
    assert (site.apps_on("n1"), site.apps_on("n2")) == ([], ["lone", "web"])
    assert not any(site.lab.get(each)["metadata"].get("labels") for each in (web, scaler))
    assert all(ready["web"] and ready["lone"] for ready in watcher.finish())


def test_a_running_horizontal_autoscaler_does_not_undo_a_surge(site):
    """Without metrics, its controller still holds a Deployment to its bounds."""
    web, scaler = deployment("web", 2), horizontal_autoscaler("web", 1, 1)

    def replicas():
        return site.lab.get(web)["spec"]["replicas"]

    site.lab.start_controllers("horizontalpodautoscaling")
    site.lab.add(web, scaler)
    wait_for(lambda: replicas() == 1, 30, "the controller to act")
    fill_n1(site)
    watcher = Watcher(site.lab, "Pod", ready_by_app)
    site.start_unready("web")

    def has_surged():
        return site.lab.get(scaler)["status"]["currentReplicas"] == replicas() == 2 and site.apps_on("n2")

    drain = site.start("drain", "n1", "--surge")
    wait_for(has_surged, 30, "the extra replica")
    holds_for(lambda: replicas() == 2 and not site.evictions(), 2, "the surge lasts")
    site.make_ready("web")
    assert drain.wait() == 0
    wait_for(lambda: replicas() == 1 and site.is_settled(), 30, "the count to be back")
    limits = site.lab.get(scaler)["spec"]
    assert (limits["minReplicas"], limits["maxReplicas"]) == (1, 1)
    assert (site.apps_on("n1"), site.apps_on("n2")) == ([], ["web"])
    assert all(ready["web"] for ready in watcher.finish())


@pytest.mark.parametrize("scaled_up_again", [True, False])
def test_a_surge_that_is_undone_is_waited_for_and_never_costs_the_pod(site, scaled_up_again):
    web = deployment("web")
    fill_n1(site, web)
    site.start_unready("web")
    drain = site.start("drain", "n1", "--surge")
    drain.wait_for_log("of Deployment default/web to be Ready on n2")

    site.lab.patch(web, {"spec": {"replicas": 1}})
    drain.wait_for_log("Deployment default/web to be scaled up again")

    if scaled_up_again:
        wait_for(lambda: not site.apps_on("n2"), 20, "the extra replica to go")
        site.lab.patch(web, {"spec": {"replicas": 2}})
        wait_for(lambda: site.apps_on("n2"), 20, "another")
        holds_for(lambda: not site.evictions(), 1, "the old pod stays until that is Ready")
        site.make_ready("web")
        assert drain.wait() == 0 and len(site.evictions()) == 1
    else:
        assert drain.wait(60) == 1 and "so it cannot surge" in drain.log() and not site.evictions()
    assert site.lab.get(web)["spec"]["replicas"] == 1


def test_a_surge_leaves_a_count_that_someone_else_has_changed(site):
    web = deployment("web")
    fill_n1(site, web)
    site.start_unready("web")
    drain = site.start("drain", "n1", "--surge")
    drain.wait_for_log("deployment.apps/web surged to 2 replicas")

    site.lab.patch(web, {"spec": {"replicas": 5}})

    assert drain.stop(signal.SIGINT) == 1
    assert site.lab.get(web)["spec"]["replicas"] == 5
    assert not site.lab.get(web)["metadata"].get("labels")


@both_schedulers
def test_a_killed_drain_still_waits_for_its_replacements_and_outlasts_an_outage(site):
    fill_n1(site, deployment("web"))
    site.start_unready("web")
    first = site.start("drain", "n1")
    wait_for(lambda: site.apps_on("n2"), 20, "the replacement")
    first.kill()

    with FaultyProxy(site.lab) as proxy:
        second = site.berth.start("drain", "n1", f"--kubeconfig={proxy.kubeconfig('admin')}")
        second.wait_for_log("of Deployment default/web to be Ready on n2")
        proxy.choose = lambda passage: Fault.CUT if passage.kind == "event" else Fault.UNAVAILABLE
        site.make_ready("web")
        holds_for(lambda: second.status is None, 1.5, "the drain waits")
        proxy.heal()

        assert second.wait() == 0
    assert site.marks("n1") == DRAINED
    assert len(site.evictions()) == 1


def test_writes_whose_replies_are_lost_are_made_once(site):
    web = deployment("web")
    fill_n1(site, web, budget("web", minAvailable=1))

    def lose_replies(passage):
        return Fault.HANG_UP if passage.kind == "write" and "accessreviews" not in passage.path else None

    with FaultyProxy(site.lab, lose_replies) as proxy:
        site.berth.run("drain", "n1", "--surge", f"--kubeconfig={proxy.kubeconfig('admin')}")

    assert site.lab.get(web)["spec"]["replicas"] == 1
    assert (site.apps_on("n1"), site.apps_on("n2"), site.marks("n1")) == ([], ["web"], DRAINED)


def test_it_waits_for_a_budget_and_gives_way_to_an_uncordon(site):
    site.populate(node("n2"), deployment("web"))
    site.populate(node("n1"), pod("web-here", app="other", nodeName="n1"), budget("other", minAvailable=0))
    site.controllers.freeze()  # so that the budget's status stays as it is set here
    site.lab.patch_status(budget("other"), {"disruptionsAllowed": 0})
    drain = site.start("drain", "n1", "--force")
    drain.wait_for_log("the status of budget default/other allows no disruption")

    site.lab.kubectl("uncordon", "n1")

    assert drain.wait() == 1
    assert "node n1 has been uncordoned" in drain.log()
    assert "cordoned" not in site.marks("n1")


def test_cordon_and_uncordon_print_what_kubectl_does_and_keep_other_marks(lab, berth):
    theirs = {"key": "theirs", "value": "x", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"}
    ours = {"key": "berth/draining", "effect": "PreferNoSchedule"}
    lab.add(node("n1", taints=[theirs, ours], labels={"pool": "a"}), node("n2", labels={"pool": "a"}), node("n3"))

    def run(*args, status=0):
        result = berth.run(*args, f"--kubeconfig={lab.kubeconfig()}", status=status)
        return result.stdout + result.stderr

    assert run("cordon", "node/n1") == "node/n1 cordoned\n"
    assert run("cordon", "n3", "--dry-run=server") == "node/n3 cordoned (server dry run)\n"
    assert run("cordon", "-l", "pool=a") == "node/n1 already cordoned\nnode/n2 cordoned\n"
    assert 'node "n4" not found' in run("uncordon", "n1", "n4", status=2)
    lab.patch(make("Node", "n1"), {"metadata": {"annotations": {"berth/drain": json.dumps({"version": 2})}}})
    assert "a later berth may have written it" in run("drain", "n1", status=2)
    assert run("uncordon", "n1", "n3") == "node/n1 uncordoned\nnode/n3 already uncordoned\n"

    assert lab.get(node("n1"))["spec"] == {"taints": [theirs]}
    assert "annotations" not in lab.get(node("n1"))["metadata"]
    assert "forbidden" in berth.run("drain", "n1", f"--kubeconfig={lab.kubeconfig('nobody')}", status=2).stderr


def test_a_hang_up_ends_a_surge_as_an_interrupt_does(site):
    web = deployment("web")
    fill_n1(site, web)
    site.start_unready("web")
    drain = site.start("drain", "n1", "--surge")
    drain.wait_for_log("deployment.apps/web surged to 2 replicas")

    assert drain.stop(signal.SIGHUP) == 1
    assert site.lab.get(web)["spec"]["replicas"] == 1
    assert set(site.marks("n1")) == {"cordoned", "berth/drain", "berth/draining"}


@pytest.mark.private
def test_a_drain_that_starts_while_the_api_server_is_down_waits_for_it(lab, berth):
    lab.add(node("n1"))
    lab.apiserver.kill()
    arguments = ("drain", "n1", f"--kubeconfig={lab.kubeconfig()}")
    assert "cannot read the cluster" in berth.run(*arguments, "--timeout=1s", status=2).stderr

    drain = berth.start(*arguments)
    drain.wait_for_log("for the API server, which does not answer")
    lab.start_apiserver()

    assert drain.wait() == 0
    assert lab.get(node("n1"))["spec"]["unschedulable"]


def test_a_node_is_not_drained_over_a_pod_that_the_cache_has_missed(site):
    site.populate(node("n1"), pod("first", nodeName="n1", terminationGracePeriodSeconds=30))
    site.kubelet.hold(pod("first"))
    with FaultyProxy(site.lab) as proxy:
        drain = site.berth.start("drain", "n1", "--force", "--timeout=8s", f"--kubeconfig={proxy.kubeconfig('admin')}")
        drain.wait_for_log("for pod default/first to leave n1")
        proxy.choose = lambda way: Fault.DROP if (way.kind, way.path) == ("event", "/api/v1/pods") else None
        site.lab.create(pod("unseen", nodeName="n1"))
        wait_for(lambda: proxy.injected[Fault.DROP] >= 2, 10, "its creation and its start to be lost")
        proxy.heal()
        site.kubelet.release(pod("first"))

        assert drain.wait() == 1
    assert "pod default/unseen, which it lists on n1" in drain.log()


def test_an_operator_gets_a_while_to_lift_its_budget(site):
    held = budget("db", minAvailable=1)
    owner = {"apiVersion": "db.example.test/v1", "kind": "Database", "name": "db", "uid": "1", "controller": True}
    held["metadata"]["ownerReferences"] = [owner]
    fill_n1(site, deployment("db"), deployment("web"), held)

    given_up = site.run("drain", "n1", "--operator-timeout=1s", status=1)

    assert given_up.stdout.splitlines() == ["node/n1 cordoned", "node/n1 uncordoned"]
    assert "the cordon has been undone" in given_up.stderr
    assert site.marks("n1") == {}

    drain = site.start("drain", "n1")
    drain.wait_for_log("for the operator of Database db")
    assert site.evictions() == []
    site.lab.remove(held)

    assert drain.wait() == 0
    assert site.marks("n1") == DRAINED


def test_force_does_not_wait_for_a_replacement_that_will_not_come(site):
    fill_n1(site, deployment("web"))
    restricted = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    site.lab.call("PATCH", "/api/v1/namespaces/default", restricted)

    refused = site.run("drain", "n1", status=1)
    forced = site.run("drain", "n1", "--force", "--timeout=20s")

    assert "NoReplacement" in refused.stderr
    assert "nothing replaces pod default/web-" in forced.stderr
    assert site.pods("web") == []
