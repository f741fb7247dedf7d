"""berth autoscale against the real API server, with just the rights in deploy/autoscaler. The cloud is a stand-in."""

import pytest

from lab import ApiError, Lab, address, holds_for, wait_for
from lab.autoscaler import STATUS, Autoscaler, refused, replica
from lab.faults import Fault, FaultyProxy
from lab.machines import CLUSTER_API, CLUSTER_API_OLD, INFRASTRUCTURE, OPENSHIFT, MachineController, described, group
from lab.maintenance import CONDEMNED, protect, taints
from lab.objects import HOST, budget, make, name_of, node, pod, priorities, ready_condition, spread, workload
from lab.programs import SHORT_LEASE

both_apis = pytest.mark.parametrize("cloud", [CLUSTER_API, OPENSHIFT], indirect=True, ids=["cluster-api", "openshift"])


@pytest.mark.parametrize("cloud", [CLUSTER_API, CLUSTER_API_OLD, OPENSHIFT], indirect=True)
def test_up_from_zero_and_down_again(lab, cloud, autoscaler, scheduler, kubelet):
    pools = [cloud.add(group(zone, annotations=described(zone=zone), api=cloud.api), zone) for zone in "ab"]
    web = [pod(f"web-{i}", 3000, app="web", **spread("web")) for i in range(4)]
    for each in web:
        each["spec"]["topologySpreadConstraints"][0]["minDomains"] = 2
    lab.add(*web, giant := pod("giant", 9000))
    scheduler.start("--leader-elect=false")
    for each in (*web, giant):
        lab.wait_until_refused(each)
    autoscaler.start()

    lab.wait_until_placed(4, "labelSelector=app=web")
    assert sorted(autoscaler.resizes()) == [("a", 2), ("b", 2)]
    lab.wait_for_event(web[0], "TriggeredScaleUp", "0->2 (max: 10)")
    lab.wait_for_event(giant, "NotTriggerScaleUp", "default/a, default/b: Insufficient cpu")
    lab.wait_for_event(STATUS, "ScaledUpGroup")
    for probe in ("livenessProbe", "readinessProbe"):
        assert autoscaler.get(autoscaler.container[probe]["httpGet"]["path"]) == "OK"

    bound = f"{cloud.api.partition('/')[0]}/cluster-api-autoscaler-node-group-min-size"
    lab.patch(pools[0], {"metadata": {"annotations": {bound: "1"}}})
    lab.each(lab.remove, web)

    wait_for(lambda: len(cloud.deleted) == 3, 20, "three machines to go")
    wait_for(lambda: autoscaler.metric('scaled_down_nodes_total{reason="empty"}') == 3, 5, "the count")
    holds_for(lambda: [cloud.replicas(each) for each in pools] == [1, 0], 1, "the groups are at their minimum")
    assert autoscaler.metric("scaled_up_nodes_total") == len(cloud.created) == 4
    status = autoscaler.status()
    assert status["clusterWide"]["health"]["nodeCounts"]["registered"]["ready"] == 1
    assert [each["health"]["cloudProviderTarget"] for each in status["nodeGroups"]] == [1, 0]


def test_a_pending_pod_prompts_a_decision_and_booting_nodes_are_not_bought_twice(lab, cloud, autoscaler):
    lab.define(INFRASTRUCTURE, "LabMachineTemplate")
    template = {"apiVersion": INFRASTRUCTURE, "kind": "LabMachineTemplate", "metadata": {"name": "pool"}}
    lab.create(template | {"status": {"capacity": {"cpu": "4", "memory": "32Gi"}}})
    pool = cloud.add(group("pool", annotations={}, kind="MachinePool"))
    cloud.silent.add("pool")
    autoscaler.start("--scan-interval=1h").wait_for_log("Scaling")

    for count in (1, 2):
        lab.create(refused(f"job-{count}"))
        wait_for(lambda count=count: len(cloud.machines(pool)) == count, 10, "another machine")

    assert autoscaler.resizes() == [("pool", 1), ("pool", 2)]


@both_apis
def test_a_failing_group_is_backed_off_and_another_stands_in(lab, cloud, autoscaler):
    cheap, dear = (cloud.add(group(name, api=cloud.api)) for name in ("cheap", "dear"))
    cloud.failing.add("cheap")
    ranks = {"priorities": "20: ['.*cheap']\n10: ['.*']"}
    lab.add(make("ConfigMap", "cluster-autoscaler-priority-expander", {"namespace": "kube-system"}, data=ranks))
    lab.create(refused("job"))

    autoscaler.start("--expander=priority", "--scan-interval=1h")

    wait_for(lambda: cloud.replicas(dear) == 1 and cloud.deleted, 15, "the other group")
    assert sorted(autoscaler.resizes()) == [("cheap", 0), ("cheap", 1), ("dear", 1)]
    assert cloud.machines(cheap) == []
    lab.wait_for_event(STATUS, "FailedToScaleUpGroup", "out of stock")
    backoff = autoscaler.status()["nodeGroups"][0]["scaleUp"]
    assert backoff["status"] == "Backoff"
    assert "out of stock" in backoff["backoffInfo"]["errorMessage"]
    assert autoscaler.metric('failed_scale_ups_total{reason="cloudProviderError"}') == 1


@pytest.mark.parametrize("trouble", ["silent", "stalled"])
def test_machines_that_never_come_are_given_up(lab, cloud, autoscaler, trouble):
    pool = cloud.add(group("pool"))
    getattr(cloud, trouble).add("pool")
    job = lab.create(refused("job"))

    autoscaler.start("--max-node-provision-time=1s")

    lab.wait_for_event(STATUS, "ScaleUpTimedOut")
    lab.wait_for_event(job, "NotTriggerScaleUp", "backing off")
    wait_for(lambda: cloud.replicas(pool) == 0 and not cloud.machines(pool), 10, "the group to be empty")
    assert autoscaler.resizes() == [("pool", 1), ("pool", 0)]


# The write at which the process is killed, and whether the server gets it.
CRASHES = [
    ("/nodes/", Fault.HANG_UP),
    ("/eviction", Fault.HANG_UP),
    ("/machines/", Fault.UNAVAILABLE),
    ("/machines/", Fault.HANG_UP),
    ("/scale", Fault.UNAVAILABLE),
    ("/scale", Fault.HANG_UP),
]


@both_apis
def test_a_kill_at_any_step_of_a_removal_costs_exactly_that_machine(lab, cloud, autoscaler, kubelet):
    pool = cloud.add(group("pool", len(CRASHES) + 2, api=cloud.api))
    names = list(cloud.created)
    for name in names:
        protect(lab, name)
        lab.create(replica(f"on-{name}", name))
    flags = ("--leader-elect=false", "--max-bulk-soft-taint-count=0", "--scale-down-unneeded-time=0s")

    with FaultyProxy(lab) as proxy:
        for removed, (step, fault) in enumerate(CRASHES):
            victim, size = names[-1 - removed], len(names) - removed - 1
            with cloud.paused():  # so that the next leader finds the machine alive, whatever was written
                protect(lab, victim, False)
                doomed = autoscaler.start(*flags, f"--kubeconfig={proxy.kubeconfig('autoscaler')}")

                def strike(passage, doomed=doomed, step=step, fault=fault):
                    if passage.kind != "write" or step not in passage.path:
                        return None
                    doomed.kill()
                    return fault

                proxy.choose = strike
                wait_for(lambda doomed=doomed: doomed.status is not None, 20, f"a write to {step}")
                successor = autoscaler.start(*flags)
                successor.wait_for_log("a removal that was interrupted")
                wait_for(lambda size=size: cloud.replicas(pool) <= size, 20, "the group to shrink")
                holds_for(lambda size=size: cloud.replicas(pool) == size, 0.5, f"it shrank once, after {step} {fault}")
            successor.wait_for_log("Scaled down")
            assert successor.stop() == 0
            wait_for(lambda victim=victim: victim in cloud.deleted, 5, "the victim to go")
            assert not lab.find(pod(f"on-{victim}"))

    assert cloud.deleted == names[:1:-1]
    assert [size for _, size in autoscaler.resizes()] == list(range(len(names) - 1, 1, -1))


@pytest.mark.slow
def test_a_standby_takes_over_and_a_leader_that_wakes_writes_nothing(lab, cloud, autoscaler):
    """The first stops in mid-removal, with a machine still booting. Neither is done twice."""
    cloud.add(group("idle", 1, (0, 1)))
    cloud.add(group("large", annotations=described(16000)))
    cloud.silent.add("large")
    (victim,) = cloud.created
    flags = (*SHORT_LEASE, "--scale-down-delay-type-local")
    lab.create(refused("job-1", 9000))
    first = autoscaler.start(*flags, "--node-delete-delay-after-taint=1h")
    wait_for(lambda: autoscaler.resizes() and CONDEMNED in taints(lab, victim), 30, "the first to act")
    second = autoscaler.start(*flags)
    wait_for(lambda: "Following machine resources" in second.log(), 30, "the second to stand by")
    holds_for(lambda: CONDEMNED in taints(lab, victim), 1, "a standby leaves the removal alone")

    first.freeze()
    lab.create(refused("job-2", 9000))
    wait_for(lambda: cloud.deleted == [victim] and len(autoscaler.resizes()) == 3, 60, "the second to act")
    first.thaw()

    first.wait_for_log("Scaling is paused")
    assert sorted(autoscaler.resizes()) == [("idle", 0), ("large", 1), ("large", 2)]
    assert len(autoscaler.requests("machinedeployments/scale")) == 3

    assert second.stop() == 0
    lab.create(refused("job-3", 9000))
    wait_for(lambda: autoscaler.resizes()[3:] == [("large", 3)], 60, "the first to lead again")


@pytest.mark.slow
@pytest.mark.private
def test_an_etcd_stall_pauses_it_and_never_ends_it(lab, berth, cloud, autoscaler):
    """Both machine APIs at once, each with a node whose time runs out during the stall."""
    with MachineController(lab, OPENSHIFT) as other:
        clouds = {"capi": cloud, "openshift": other}
        pools = {
            name: each.add(group(name, 1, annotations=described(labels=f"pool={name}"), api=each.api))
            for name, each in clouds.items()
        }
        process = autoscaler.start(*SHORT_LEASE, "--scale-down-unneeded-time=8s")
        wait_for(lambda: process.log().count("Node is unneeded") == 2, 20, "both timers to start")

        lab.etcd.freeze()
        holds_for(lambda: autoscaler.get("/health-check") == "OK", 30, "it is alive")
        lab.etcd.thaw()

        assert "Scaling is paused" in process.log()
        assert "Removing a node" not in process.log()
        wait_for(lambda: cloud.deleted and other.deleted, 60, "scaling down to resume")
        lab.add(*(refused(name, nodeSelector={"pool": name}) for name in pools))
        wait_for(lambda: len(cloud.created) == len(other.created) == 2, 20, "scaling up to resume")
        assert sorted(autoscaler.resizes()) == [("capi", 0), ("capi", 1), ("openshift", 0), ("openshift", 1)]


@both_apis
def test_a_hard_spread_rule_causes_no_flapping(lab, cloud, autoscaler, scheduler, kubelet):
    """The three replicas keep their nodes. The lone one of another workload can move, and does."""
    workers = cloud.add(group("workers", 3, api=cloud.api))
    spare = cloud.add(group("spare", 1, api=cloud.api))
    lab.start_controllers("replicaset")
    scheduler.start("--leader-elect=false")
    lab.add(workload("ReplicaSet", pod("web", nodeSelector={"pool": "workers"}, **spread("web", HOST)), replicas=3))
    before = lab.wait_until_placed(3)
    lab.add(workload("ReplicaSet", pod("lone", 1000), replicas=1))
    assert cloud.created[-1] in lab.wait_until_placed(4).values()

    autoscaler.start()

    wait_for(lambda: cloud.deleted, 20, "the spare node to go")
    lab.wait_until_placed(4)
    holds_for(lambda: (cloud.replicas(workers), cloud.replicas(spare)) == (3, 0), 3, "nothing else changes")
    assert autoscaler.resizes() == [("spare", 0)]
    assert lab.placements("labelSelector=app=web") == before
    assert autoscaler.metric('unremovable_nodes_count{reason="NoPlaceToMovePods"}') == 3


def test_a_failed_removal_is_undone(lab, cloud, autoscaler):
    """The budget has no status, so berth works out that it allows an eviction, while the server refuses."""
    pool = cloud.add(group("pool", 2))
    keeper, victim = cloud.created
    protect(lab, keeper)
    lab.patch(node(victim), {"spec": {"taints": [{"key": "theirs", "effect": "NoExecute"}]}})
    guarded = replica("guarded", victim)
    guarded["metadata"]["annotations"] = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}
    lab.add(guarded, budget("guarded", minAvailable=0))

    autoscaler.start("--max-pod-eviction-time=1s", "--max-bulk-soft-taint-count=0")

    lab.wait_for_event(node(victim), "ScaleDownFailed", "default/guarded was not evicted")
    wait_for(lambda: taints(lab, victim) == ["theirs"], 5, "the taint to go")
    holds_for(lambda: not lab.get(node(victim))["spec"].get("unschedulable"), 1, "the node is open again")
    assert cloud.replicas(pool) == 2


def test_a_removal_is_called_off_for_a_pod_that_needs_the_node(lab, cloud, autoscaler):
    cloud.add(group("pool", 2))
    protect(lab, cloud.created[0])
    lab.create(replica("busy", cloud.created[0], 3000))
    victim = cloud.created[1]
    process = autoscaler.start("--node-delete-delay-after-taint=1m")
    wait_for(lambda: CONDEMNED in taints(lab, victim), 10, "the taint")

    lab.create(refused("job"))

    process.wait_for_log("Calling off a removal")
    wait_for(lambda: taints(lab, victim) == [], 5, "both taints to go")
    holds_for(lambda: not autoscaler.resizes(), 1, "no node is bought")


def test_a_refused_resize_unmarks_the_machine_and_keeps_an_earlier_cordon(lab, cloud, autoscaler):
    pool = cloud.add(group("pool", 1))
    (victim,) = cloud.created
    lab.patch(node(victim), {"spec": {"unschedulable": True}})
    rules = {
        "resourceRules": [
            {
                "apiGroups": ["*"],
                "apiVersions": ["*"],
                "operations": ["UPDATE"],
                "resources": ["machinedeployments/scale"],
            }
        ]
    }
    policy = {"matchConstraints": rules, "validations": [{"expression": "false", "message": "frozen"}]}
    binding = {"policyName": "freeze", "validationActions": ["Deny"]}
    path = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic"
    lab.call("POST", f"{path}ies", {"metadata": {"name": "freeze"}, "spec": policy})
    lab.call("POST", f"{path}ybindings", {"metadata": {"name": "freeze"}, "spec": binding})

    def is_frozen():
        try:
            lab.call("PATCH", f"{address(pool)}/scale?dryRun=All", {"spec": {"replicas": 0}})
        except ApiError:
            return True
        return False

    wait_for(is_frozen, 10, "the policy")
    try:
        autoscaler.start("--max-bulk-soft-taint-count=0")

        lab.wait_for_event(node(victim), "ScaleDownFailed", "frozen")
        wait_for(lambda: taints(lab, victim) == [], 5, "the taints to go")
        assert lab.get(node(victim))["spec"]["unschedulable"]
        assert not cloud.machines(pool)[0]["metadata"].get("annotations")
    finally:
        lab.call("DELETE", f"{path}ybindings/freeze")
        wait_for(lambda: not is_frozen(), 10, "the policy to end")


def test_a_node_is_not_removed_over_a_pod_that_the_cache_has_missed(lab, cloud, autoscaler):
    pool = cloud.add(group("pool", 1))
    (victim,) = cloud.created
    protect(lab, victim)

    with FaultyProxy(
        lab, lambda way: Fault.DROP if (way.kind, way.path) == ("event", "/api/v1/pods") else None
    ) as proxy:
        process = autoscaler.start("--leader-elect=false", f"--kubeconfig={proxy.kubeconfig('autoscaler')}")
        process.wait_for_log("Scaling")
        lab.create(replica("unseen", victim))
        protect(lab, victim, False)

        lab.wait_for_event(node(victim), "ScaleDownFailed", "pod default/unseen has arrived")
        wait_for(lambda: CONDEMNED not in taints(lab, victim), 5, "the taint to go")
        assert process.stop() == 0
    assert cloud.replicas(pool) == 1


def test_nothing_is_scaled_while_too_many_nodes_are_unready(lab, cloud, autoscaler):
    cloud.add(group("idle", 1, (0, 1)))
    cloud.add(group("large", annotations=described(16000)))
    stuck = [node(f"stuck-{i}") | {"status": {"conditions": [ready_condition(False)]}} for i in range(4)]
    lab.add(*stuck, refused("job", 9000))
    process = autoscaler.start("--max-node-startup-time=0s", "--scale-down-delay-after-add=0s")

    lab.wait_for_event(STATUS, "ClusterUnhealthy", "4 of 5 nodes")
    holds_for(lambda: "Node is unneeded" not in process.log() and not autoscaler.resizes(), 1, "nothing is scaled")
    assert autoscaler.metric("cluster_safe_to_autoscale") == 0
    assert autoscaler.status()["clusterWide"]["health"]["status"] == "Unhealthy"

    lab.remove(stuck[0])
    wait_for(lambda: {("large", 1), ("idle", 0)} <= set(autoscaler.resizes()), 15, "scaling to resume")


def test_watching_and_planning_write_nothing(lab, berth, cloud, autoscaler):
    lab.define(INFRASTRUCTURE, "LabMachineTemplate")
    for name in ("idle", "large"):
        lab.create({"apiVersion": INFRASTRUCTURE, "kind": "LabMachineTemplate", "metadata": {"name": name}})
    cloud.add(group("idle", 1, (0, 1)))
    cloud.add(group("large", annotations=described(16000)))
    lab.create(refused("job", 9000))

    process = autoscaler.start("--watch-only", "--scale-down-delay-type-local")
    plan = berth.run("autoscale", "--plan", "-o=json", f"--kubeconfig={lab.kubeconfig()}").json
    saved = berth.run("snapshot", f"--kubeconfig={lab.kubeconfig()}").stdout

    process.wait_for_log('"Would scale up" group="default/large" from="0" to="1"')
    process.wait_for_log('"Would remove a node" node="idle-100"')
    assert plan["scaleUp"] == [{"group": "default/large", "from": 0, "to": 1}]
    assert plan["scaleDown"] == [{"node": "idle-100"}]
    assert berth.run("autoscale", "--plan", "-o=json", "-f-", stdin=saved).json == plan
    assert autoscaler.requests(writes=True) == []


@pytest.mark.slow
def test_machines_can_be_in_a_management_cluster(lab, berth):
    with Lab(audited=False) as management, MachineController(management, CLUSTER_API, workload=lab) as cloud:
        ours, theirs = cloud.add(group("ours")), group("theirs", annotations=described(3000))
        theirs["spec"]["clusterName"] = theirs["spec"]["template"]["spec"]["clusterName"] = "another"
        cloud.add(theirs)
        job = lab.create(refused("job"))

        Autoscaler(lab, berth).start(
            f"--cloud-config={management.kubeconfig()}",
            "--node-group-auto-discovery=clusterapi:namespace=default,clusterName=lab",
        )

        wait_for(lambda: cloud.created, 20, "a machine")
        lab.remove(job)
        wait_for(lambda: cloud.deleted, 20, "it to go again")
        assert cloud.created == cloud.deleted == [f"{name_of(ours)}-100"]


def test_without_the_rights_that_were_added_later_it_still_scales(lab, berth, cloud):
    autoscaler = Autoscaler(lab, berth)
    path = "/apis/rbac.authorization.k8s.io/v1/clusterroles/berth-autoscaler"
    role = lab.call("GET", path)
    later = ("deployments", "priorityclasses", "limitranges", "resourcequotas", "runtimeclasses")
    for rule in role["rules"]:
        rule["resources"] = [each for each in rule["resources"] if each not in later]
    lab.call("PUT", path, role | {"rules": [rule for rule in role["rules"] if rule["resources"]]})
    cloud.add(group("pool", 1))

    process = autoscaler.start()

    wait_for(lambda: cloud.deleted, 20, "the empty node to go")
    assert all(f'may not be listed" resource="{each}"' in process.log() for each in later)


def test_it_follows_priority_classes_as_a_plan_does(lab, berth, cloud, autoscaler):
    """The daemons do not fit together. Only its class says that the small one wins, and leaves room for both jobs."""
    cloud.add(group("pool"))
    daemons = (pod("a-big", 3000), pod("z-small", 1500, priorityClassName="high"))
    lab.add(*priorities(high=100), *(workload("DaemonSet", each) for each in daemons))
    lab.add(refused("job-0", 1000), refused("job-1", 1000))
    plan = berth.run("autoscale", "--plan", "-o=json", f"--kubeconfig={lab.kubeconfig()}").json

    autoscaler.start()

    wait_for(autoscaler.resizes, 20, "a decision")
    assert (autoscaler.resizes(), plan["scaleUp"][0]["to"]) == ([("pool", 1)], 1)
