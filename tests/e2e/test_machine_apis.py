"""What the machine APIs' fields and cluster-autoscaler's flags mean, as their own code has it. Plans on files."""

import json

import pytest

from autoscale_plans import disk, edited, full, growth, plan, pods, pool
from lab.machines import CAPACITY, CLUSTER_API, CLUSTER_API_OLD, OPENSHIFT, described
from lab.objects import DRIVER, now, pod, ready_condition, scheduler_configuration

OWN, MIRRORS = "openshift-machine-api", "openshift-cluster-api"
PAUSED = {"conditions": [{"type": "Paused", "status": "True"}]}
PAUSING = {"annotations": {"cluster.x-k8s.io/paused": ""}}


def inside(namespace, objects):
    for each in objects:
        if each["kind"] != "Node":
            each["metadata"]["namespace"] = namespace
    return objects


def noted(objects, kind, name, key, value):
    for each in objects:
        if (each["kind"], each["metadata"]["name"]) == (kind, name):
            each["metadata"]["annotations"] = each["metadata"].get("annotations", {}) | {key: value}
    return objects


def assert_left_alone(berth, objects, words):
    """The group neither grows for a pod nor loses its empty node."""
    up = plan(berth, [*objects, *full("w0"), pod("p", 3000)], status=1).json
    down = plan(berth, objects, status=0).json
    assert (up["scaleUp"], down["scaleDown"]) == ([], [])
    assert words in up["unhelped"][0]["message"] and words in down["kept"][0]["detail"]


def assert_scaled(berth, objects):
    assert growth(plan(berth, [*objects, *full("w0"), pod("p", 3000)], status=0)) == {"w": 2}
    assert plan(berth, objects, status=0).json["scaleDown"] == [{"node": "w0"}]


@pytest.mark.parametrize(
    ("api", "kind", "name", "change"),
    [
        (CLUSTER_API, "MachineDeployment", "w", {"status": PAUSED}),
        (CLUSTER_API_OLD, "MachineDeployment", "w", {"status": {"v1beta2": PAUSED}}),
        (CLUSTER_API, "MachineSet", "w-1", {"metadata": PAUSING}),
        (OPENSHIFT, "MachineSet", "w", {"status": PAUSED}),
    ],
)
def test_a_group_whose_controller_is_paused_is_left_alone(berth, api, kind, name, change):
    assert_left_alone(berth, edited(pool("w", 1, api=api), kind, name, **change), "paused")


@pytest.mark.parametrize(
    "change", [{"spec": {"paused": True}}, {"status": {"conditions": [{"type": "Paused", "status": "False"}]}}]
)
def test_a_paused_rollout_still_scales(berth, change):
    assert_scaled(berth, edited(pool("w", 1), "MachineDeployment", "w", **change))


@pytest.mark.parametrize(("paused", "sizes"), [(False, {"w": 1}), (True, {})])
def test_a_paused_rollout_does_not_promise_its_new_template(berth, paused, sizes):
    deployment, older = json.loads(json.dumps(pool("w")))
    deployment["spec"]["paused"] = paused
    older["spec"]["template"]["spec"]["infrastructureRef"]["name"] = "smaller"

    result = plan(berth, [deployment, older, pod("p")])

    assert growth(result) == sizes
    assert any("older template of MachineSet w-1" in each for each in result.json["warnings"]) == paused


@pytest.mark.parametrize(
    ("api", "change"),
    [
        (CLUSTER_API, {"metadata": PAUSING}),
        (CLUSTER_API, {"status": PAUSED}),
        (OPENSHIFT, {"spec": {"authoritativeAPI": "ClusterAPI"}}),
        (OPENSHIFT, {"status": {"authoritativeAPI": "Migrating"}}),
    ],
)
def test_a_paused_machine_keeps_only_its_own_node(berth, api, change):
    result = plan(berth, edited(pool("w", 2, api=api), "Machine", "w0", **change)).json

    assert result["scaleDown"] == [{"node": "w1"}]
    assert "machine w0 is paused" in result["kept"][0]["detail"]


def test_a_pool_that_another_autoscaler_sizes_is_left_alone(berth):
    def managed_by(value):
        return noted(
            pool("w", 1, kind="MachinePool"), "MachinePool", "w", "cluster.x-k8s.io/replicas-managed-by", value
        )

    assert_left_alone(berth, managed_by(""), "another autoscaler")
    assert_scaled(berth, managed_by("false"))


def test_openshift_would_delete_a_machine_with_only_a_reason_first(berth):
    objects = edited(pool("w", 2, api=OPENSHIFT), "Machine", "w0", status={"errorReason": "CreateError"})

    result = plan(berth, [*objects, *full("w0")]).json

    assert result["scaleDown"] == []
    assert "might lose machine w0 instead" in {each["node"]: each["detail"] for each in result["kept"]}["w1"]


def mirrored(wanted, present=None):
    own = inside(OWN, pool("w", 1, api=OPENSHIFT))
    copies = inside(MIRRORS, [each for each in pool("w", 1, kind="MachineSet") if each["kind"] != "Node"])
    status = {"authoritativeAPI": present} if present else {}
    return [*edited(own, "MachineSet", "w", spec={"authoritativeAPI": wanted}, status=status), *copies]


@pytest.mark.parametrize("flags", [[], [f"--node-group-auto-discovery=clusterapi:namespace={MIRRORS}"]])
@pytest.mark.parametrize(("authority", "namespace"), [("MachineAPI", OWN), ("ClusterAPI", MIRRORS)])
def test_a_mirrored_set_counts_once(berth, authority, namespace, flags):
    result = plan(berth, [*mirrored(authority, authority), *full("w0"), pod("p", 3000)], *flags, status=0).json

    assert result["scaleUp"] == [{"group": f"{namespace}/w", "from": 1, "to": 2}]
    assert [(each["group"], each["ready"]) for each in result["groups"]] == [(f"{namespace}/w", 1)]


@pytest.mark.parametrize(
    ("wanted", "present"),
    [
        ("MachineAPI", "Migrating"),
        ("MachineAPI", "ClusterAPI"),
        ("ClusterAPI", "Migrating"),
        ("ClusterAPI", "MachineAPI"),
    ],
)
def test_a_set_is_left_alone_while_its_authority_changes(berth, wanted, present):
    assert_left_alone(berth, mirrored(wanted, present), "moving to the other machine API")


@pytest.mark.parametrize(
    ("objects", "words"), [(mirrored("ThirdAPI"), "ThirdAPI, is not known"), (mirrored("ClusterAPI")[:3], "no copy")]
)
def test_a_set_of_which_no_copy_counts_is_named(berth, objects, words):
    result = plan(berth, objects).json

    assert result["groups"] == []
    assert [each for each in result["warnings"] if f"{OWN}/w is not scaled" in each and words in each]


@pytest.mark.parametrize(
    ("provider", "spec", "found"),
    [
        ("clusterapi", f"namespace={MIRRORS}", [f"{MIRRORS}/copy", f"{OWN}/own"]),
        ("openshift", "namespace=elsewhere", ["elsewhere/other", f"{OWN}/own"]),
        ("openshift", "clusterName=absent", [f"{OWN}/own"]),
        ("openshift", f"namespace={OWN},team=absent", []),
        ("clusterapi", "namespace=elsewhere", ["elsewhere/other"]),
    ],
)
def test_openshifts_filter_is_only_for_cluster_api(berth, provider, spec, found):
    objects = [
        *inside(OWN, pool("own", api=OPENSHIFT)),
        *inside(MIRRORS, pool("copy")),
        *inside("elsewhere", pool("other")),
    ]

    result = plan(berth, objects, f"--cloud-provider={provider}", f"--node-group-auto-discovery=clusterapi:{spec}")

    assert [each["group"] for each in result.json["groups"]] == found


def tainted(propagation="Always", **notes):
    objects = pool("w", notes=described(**notes))
    taint = {"key": "for", "value": "gpu", "effect": "NoSchedule", "propagation": propagation}
    objects[0]["spec"]["template"]["spec"]["taints"] = [taint]
    return objects


TOLERANT = pod("p", tolerations=[{"key": "for", "value": "ml"}])
WANTS_GPU = pod("p")
WANTS_GPU["spec"]["containers"][0]["resources"]["limits"] = {"nvidia.com/gpu": 1}

# name: objects, flags, whether the group grows
TEMPLATES = {
    "a taint": ([*tainted(), pod("p")], "", False),
    "one that is set on initialization": ([*tainted("OnInitialization"), pod("p")], "", False),
    "unless it is a startup taint": ([*tainted("OnInitialization"), pod("p")], "--startup-taint=for", True),
    "or starts like one": ([*tainted(), pod("p")], "--startup-taint-prefix=x --startup-taint-prefix=fo", True),
    "another prefix": ([*tainted(), pod("p")], "--startup-taint-prefix=fort", False),
    "an annotation replaces a taint": ([*tainted(taints="for=ml:NoSchedule"), TOLERANT], "", True),
    "but not one of another effect": ([*tainted(taints="for=ml:NoExecute"), TOLERANT], "", False),
    "taints without an effect": ([*pool("w", notes=described(taints="a,b=c,d=e:")), pod("p")], "", True),
    "beside one that has one": ([*pool("w", notes=described(taints="a,b=c:NoSchedule")), pod("p")], "", False),
    "an unknown effect": ([*pool("w", notes=described(taints="a=b:Sometimes")), pod("p")], "", False),
    "gpus": ([*pool("w", notes=described(gpu_count="1")), WANTS_GPU], "", True),
    "those of a driver": ([*pool("w", notes=described(gpu_count="1", dra_driver="gpu.test")), WANTS_GPU], "", False),
    "an allowed scheduler": ([*pool("w"), pod("p")], "--allowed-scheduler-names=a,default-scheduler", True),
    "another scheduler": ([*pool("w"), pod("p")], "--allowed-scheduler-names=a", False),
}


@pytest.mark.parametrize("name", TEMPLATES)
def test_growing_from_zero(berth, name):
    objects, flags, grows = TEMPLATES[name]
    assert growth(plan(berth, objects, *flags.split())) == ({"w": 1} if grows else {})


@pytest.mark.parametrize(("limit", "size"), [(0, 1), (1, 2)])
def test_an_attach_limit_of_zero_is_none(berth, limit, size):
    objects = noted(pool("w"), "MachineDeployment", "w", f"{CAPACITY}csi-driver", f"{DRIVER}={limit}")
    assert growth(plan(berth, [*objects, *disk("a"), *disk("b")])) == {"w": size}


@pytest.mark.parametrize(("own", "flag", "size"), [("1h", "0s", {}), ("0s", "1h", {"w": 2}), ("", "1h", {})])
def test_a_group_has_its_own_startup_time(berth, own, flag, size):
    """While its node counts as booting, the pod can wait for it."""
    objects = noted(
        pool("w", 1), "MachineDeployment", "w", "cluster.x-k8s.io/autoscaling-options-maxnodestartuptime", own
    )
    edited(
        objects, "Node", "w0", metadata={"creationTimestamp": now()}, status={"conditions": [ready_condition(False)]}
    )

    result = plan(berth, [*objects, pod("p")], f"--max-node-startup-time={flag}", status=0)

    assert growth(result) == size
    assert not [each for each in result.json["warnings"] if "default/w" in each]


def test_the_flags_of_other_releases_are_taken(berth):
    flags = (
        "--max-empty-bulk-delete=5 --max-autoprovisioned-node-group-count=15 --parallel-drain "
        "--gce-expander-ephemeral-storage-support --lease-resource-name=other "
        "--enable-dynamic-resource-allocation=true --scale-from-unschedulable --enable-csi-node-aware-scheduling "
        "--predicate-parallelism=4 --node-removal-latency-tracking-enabled --max-node-skip-eval-time-tracker-enabled "
        "--salvo-scale-up --salvo-scale-up-budget=1m --max-startup-time=20m --fastpath-binpacking-enabled "
        "--capacity-buffer-pod-dry-run-enabled --capacity-quotas-enabled=false "
        "--scaleup-simulation-for-skipped-node-groups-enabled --legacy_stderr_threshold_behavior=false "
        "--scheduler-verbosity=0 --pending-pods-batching-timeout=4m --enable-graceful-degradation"
    )
    assert growth(plan(berth, [*pool("w"), *pods(1, 100)], *flags.split(), status=0)) == {"w": 1}


@pytest.mark.parametrize(
    "flags", ["--capacity-quotas-enabled", "--allowed-scheduler-names=a --bypassed-scheduler-names=b"]
)
def test_those_that_cannot_be_honoured_are_refused(berth, flags):
    assert flags.partition("=")[0] in plan(berth, [], *flags.split(), status=2).stderr


def test_the_schedulers_configuration_can_be_given_by_its_other_name(berth, tmp_path):
    plugins = {"multiPoint": {"disabled": [{"name": "TaintToleration"}]}}
    (path := tmp_path / "config.json").write_text(json.dumps(scheduler_configuration(profiles=[{"plugins": plugins}])))

    assert growth(plan(berth, [*tainted(), pod("p")], f"--scheduler-config-file={path}")) == {"w": 1}


def test_the_running_autoscaler_never_takes_its_cluster_from_the_environment(berth, tmp_path):
    variable = {"KUBECONFIG": str(tmp_path / "unread")}
    (tmp_path / "unread").write_text("[")

    assert "give --kubeconfig, or run in a pod" in berth.run("autoscale", "--address=", env=variable, status=2).stderr
