"""How berth autoscale finds and follows the machine APIs, on the real API server."""

import pytest

from lab import wait_for
from lab.autoscaler import Autoscaler, refused, replica
from lab.machines import (
    CLUSTER_API,
    CLUSTER_API_OLD,
    INFRASTRUCTURE,
    OPENSHIFT,
    MachineController,
    api_group,
    group,
    member,
)
from lab.maintenance import protect
from lab.objects import definition, make, node

OWN, MIRRORS = "openshift-machine-api", "openshift-cluster-api"
PROVIDERS = api_group(INFRASTRUCTURE)


def define_template(lab, labels):
    """Another provider makes the group prefer a version that this kind lacks."""
    lab.define(f"{PROVIDERS}/v1beta2", "OtherMachineTemplate")
    kind = definition(INFRASTRUCTURE, "LabMachineTemplate")
    kind["metadata"]["labels"] = labels
    (stored,) = kind["spec"]["versions"]
    kind["spec"]["versions"] += [stored | {"name": name, "storage": False} for name in ("v1alpha9", "v1alpha10")]
    lab.install(kind)


def withhold(lab, role, resource):
    found = lab.get(make("ClusterRole", role))
    lab.patch(found, {"rules": [rule for rule in found["rules"] if resource not in rule["resources"]]})


@pytest.mark.parametrize(
    ("labels", "may_read_labels", "version"),
    [
        ({CLUSTER_API: "v1alpha10_v1alpha9", CLUSTER_API_OLD: "v1beta1"}, True, "v1alpha10"),
        ({CLUSTER_API_OLD: "v1alpha9"}, True, "v1alpha9"),
        ({CLUSTER_API_OLD: "v1alpha9"}, False, "v1beta1"),
        ({}, True, "v1beta1"),
    ],
)
def test_a_template_is_read_in_the_version_of_its_contract(lab, berth, cloud, labels, may_read_labels, version):
    autoscaler = Autoscaler(lab, berth)
    if not may_read_labels:
        withhold(lab, "berth-autoscaler-machines", "customresourcedefinitions")
    define_template(lab, labels)
    template = {"apiVersion": INFRASTRUCTURE, "kind": "LabMachineTemplate", "metadata": {"name": "pool"}}
    lab.create(template | {"status": {"capacity": {"cpu": "4", "memory": "32Gi"}}})
    cloud.add(group("pool", annotations={}))
    job = lab.create(refused("job"))

    plan = berth.run("autoscale", "--plan", "-o=json", f"--kubeconfig={autoscaler.kubeconfig}").json
    autoscaler.start("--scale-up-batch-window=0s", "--leader-elect=false")

    assert plan["scaleUp"] == [{"group": "default/pool", "from": 0, "to": 1}]
    assert wait_for(autoscaler.resizes, 30, "a decision") == [("pool", 1)]
    assert {entry["objectRef"]["apiVersion"] for entry in autoscaler.requests("labmachinetemplates")} == {version}
    assert lab.events(job, "NotTriggerScaleUp") == []


def test_a_template_that_is_not_there_is_named(lab, berth, cloud, autoscaler):
    define_template(lab, {CLUSTER_API: "v1beta1"})
    cloud.add(group("pool", annotations={}))
    problem = f"it is not found at {INFRASTRUCTURE}"

    plan = berth.run("autoscale", "--plan", "-o=json", f"--kubeconfig={lab.kubeconfig()}").json

    assert f"cannot read LabMachineTemplate default/pool: {problem}" in plan["warnings"]
    autoscaler.start().wait_for_log(problem)


def test_it_follows_the_copy_that_counts_with_openshifts_arguments(lab, cloud, autoscaler):
    lab.add(make("Namespace", OWN), make("Namespace", MIRRORS))
    own, copy = group("pool", api=OPENSHIFT), group("pool", 1, kind="MachineSet")
    own["metadata"]["namespace"], copy["metadata"]["namespace"] = OWN, MIRRORS
    own["spec"]["authoritativeAPI"] = "MachineAPI"

    def resized():
        scales = autoscaler.requests("machinesets/scale")
        return [entry["objectRef"]["namespace"] for entry in scales if entry["responseStatus"]["code"] == 200]

    with MachineController(lab, OPENSHIFT) as openshift:
        openshift.silent.add("pool")
        lab.add(own | {"status": {"replicas": 0, "authoritativeAPI": "MachineAPI"}}, copy, refused("first"))
        process = autoscaler.start(
            "--cloud-provider=openshift",
            f"--node-group-auto-discovery=clusterapi:namespace={MIRRORS}",
            env={"CAPI_VERSION": "v1beta2"},
        )
        assert wait_for(resized, 30, "the first machine") == [OWN]

        lab.patch(own, {"spec": {"authoritativeAPI": "ClusterAPI"}})
        lab.patch_status(own, {"authoritativeAPI": "Migrating"})
        lab.wait_for_event(lab.create(refused("second")), "NotTriggerScaleUp", "moving to the other machine API")
        assert resized() == [OWN]

        lab.patch_status(own, {"authoritativeAPI": "ClusterAPI"})
        wait_for(lambda: resized() == [OWN, MIRRORS], 30, "the second machine")
    assert autoscaler.resizes() == [("pool", 1), ("pool", 2)]
    assert "Cannot list" not in process.log()


@pytest.mark.slow
@pytest.mark.private
def test_an_api_can_appear_and_retire_a_version_while_it_runs(lab, berth):
    autoscaler = Autoscaler(lab, berth)
    process = autoscaler.start()
    process.wait_for_log("Scaling")
    kinds = [definition(CLUSTER_API_OLD, kind, scalable=kind != "Machine") for kind in ("MachineSet", "Machine")]
    for kind in kinds:
        lab.install(kind)
    lab.add(group("pool", api=CLUSTER_API_OLD, kind="MachineSet"), refused("first"))
    wait_for(autoscaler.resizes, 60, "the first machine")

    for kind in kinds:
        (old,) = kind["spec"]["versions"]
        lab.patch(kind, {"spec": {"versions": [old | {"served": False, "storage": False}, old | {"name": "v1beta2"}]}})
    wait_for(lambda: process.log().count('version="v1beta2"') == 2, 90, "it to follow the new version")
    lab.create(refused("second"))

    wait_for(lambda: autoscaler.resizes() == [("pool", 1), ("pool", 2)], 90, "the second machine")
    assert autoscaler.requests("machinesets/scale")[-1]["objectRef"]["apiVersion"] == "v1beta2"


@pytest.mark.parametrize("cloud", [CLUSTER_API, CLUSTER_API_OLD], indirect=True)
def test_a_machine_pool_loses_the_machines_that_were_emptied(lab, cloud, autoscaler, kubelet):
    """Left to itself, the pool would lose its oldest. Its list of providers changes its generation each time."""
    pool = cloud.add(group("pool", 3, api=cloud.api, kind="MachinePool"))
    oldest, *others = cloud.created
    protect(lab, oldest)
    lab.create(replica("mover", others[0]))

    autoscaler.start()

    wait_for(lambda: sorted(cloud.deleted) == others, 60, "two machines to go")
    assert autoscaler.resizes() == [("pool", 2), ("pool", 1)]
    assert [entry["objectRef"]["name"] for entry in autoscaler.requests("pods/eviction")] == ["mover"]
    wait_for(lambda: lab.get(pool)["spec"]["providerIDList"] == [f"lab://{oldest}"], 10, "the pool's list")


def test_a_machine_pool_without_machines_keeps_its_nodes(lab, autoscaler):
    pool = group("pool", 1, kind="MachinePool")
    pool["spec"]["providerIDList"] = ["lab://idle"]
    lab.add(pool, member("idle", "pool"))

    autoscaler.start("-v=2").wait_for_log("it has no Machine, so its pool might lose another instead")

    assert autoscaler.resizes() == [] and not lab.get(node("idle"))["spec"].get("taints")
