"""Pods that the API server accepts and berth cannot read."""

from lab import holds_for
from lab.machines import CLUSTER_API, MachineController, group
from lab.objects import is_terminating, make, node, node_of, pod, priorities, scheduler_configuration
from offline import owned

AGENT = make("DaemonSet", "agent", {"uid": "uid-agent"})
WHY = "spec.containers[0].resources.requests: more than 256 resources"


def odd(name, **spec):
    obj = pod(name, **spec)
    many = {f"example.test/r{i}": "1" for i in range(300)}
    obj["spec"]["containers"][0]["resources"] = {"requests": many, "limits": many}
    return obj


def test_its_node_takes_no_pod_until_it_has_gone(lab, scheduler):
    stranger, lesser = odd("odd", nodeName="n1"), pod("lesser", 3000, nodeName="n1")
    lab.add(*priorities(high=10), node("n1"))
    lab.add(stranger, lesser)
    lenient = {"plugins": {"multiPoint": {"disabled": [{"name": "NodeResourcesFit"}]}}}
    scheduler.start(config=scheduler_configuration(profiles=[lenient]))

    urgent = lab.create(pod("urgent", 2000, priorityClassName="high"))

    assert lab.wait_for_event(urgent, "FailedScheduling")["message"] == (
        f"Node n1 takes no pods, since pod default/odd cannot be read: {WHY}. "
        "0/1 nodes are available: 1 node(s) had an object that berth cannot read. no new claims to deallocate, "
        "preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling."
    )
    assert not any(is_terminating(each) for each in lab.items("Pod"))
    lab.remove(lesser)
    lab.remove(stranger)
    assert lab.wait_until_bound(urgent, 10) == "n1"


def test_a_pending_one_is_told_why_and_stops_no_other(lab, scheduler):
    lab.add(node("n1"))
    scheduler.start()
    stranger = lab.create(odd("odd"))

    lab.wait_until_refused(stranger, f"berth cannot read this pod: {WHY}")

    assert lab.wait_until_bound(lab.create(pod("web"))) == "n1"
    holds_for(lambda: not node_of(lab.get(stranger)), 1, "it stays pending")


def test_explain_drain_plans_and_snapshots_see_it(lab, berth):
    daemon = owned(odd("agent", nodeName="n2"), AGENT)
    lab.add(node("n1"), node("n2"), odd("odd", nodeName="n1"), daemon, pod("web"))
    live = ["--kubeconfig", lab.kubeconfig()]
    lifting = ["--force", "--allow-pending", "--ignore-daemonsets", "--delete-emptydir-data", "--disable-eviction"]

    result = berth.run("explain", "web", *live, status=1)
    assert f"pod default/odd cannot be read: {WHY}" in " ".join(result.stdout.split())
    assert "Pod default/odd could not be understood" in result.stderr

    plan = berth.run("drain", "n1", "--plan", *lifting, *live, "-o", "json", status=1).json
    assert [(each["pod"], each["reason"]) for each in plan["blockers"]] == [("default/odd", "Unreadable")]
    saved = berth.run("snapshot", *live).stdout
    again = berth.run("drain", "n1", "--plan", *lifting, "-f", "-", "-o", "json", stdin=saved, status=1).json
    assert again["blockers"] == plan["blockers"]
    berth.run("drain", "n2", "--plan", "--ignore-daemonsets", *live, status=0)


def test_scale_down_keeps_its_node(lab, berth):
    with MachineController(lab, CLUSTER_API) as cloud:
        cloud.add(group("idle", 1, (0, 1)))
        command = ["autoscale", "--plan", "-o=json", f"--kubeconfig={lab.kubeconfig()}"]
        (removal,) = berth.run(*command).json["scaleDown"]

        lab.create(owned(odd("agent", nodeName=removal["node"]), AGENT))

        result = berth.run(*command)
        assert result.json["scaleDown"] == []
        assert f"pod default/agent cannot be read: {WHY}" in result.stdout
