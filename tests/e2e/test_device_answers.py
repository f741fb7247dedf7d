"""explain, simulate and the gate, for pods that claim devices. Only one test involves a cluster."""

import copy
import json

import pytest

from lab.api import collection
from lab.devices import (
    FINALIZER,
    GPU_DRIVER,
    claiming,
    claiming_from,
    gpu_claim,
    gpu_class,
    gpu_template,
    gpus,
    selectors,
)
from lab.objects import HOST, make, name_of, node, one_of, pod, priorities, workload
from offline import ask, listing, owned, read, served

RUNNING = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
INDEX = f"device.attributes['{GPU_DRIVER}'].index"
QUOTA_KEY = "gpu.deviceclass.resource.k8s.io/devices"


def cluster(**counts):
    return [gpu_class(), *(node(name) for name in counts), *(gpus(name, n) for name, n in counts.items() if n)]


def allocated(claim, host, indexes, *users):
    results = [{"request": "gpu", "driver": GPU_DRIVER, "pool": host, "device": f"gpu-{i}"} for i in indexes]
    there = {"nodeSelectorTerms": [{"matchExpressions": [one_of(HOST, host)]}]}
    consumers = [{"resource": "pods", "name": name_of(user), "uid": user["metadata"]["uid"]} for user in users]
    claim["metadata"]["finalizers"] = [FINALIZER]
    status = {"allocation": {"devices": {"results": results}, "nodeSelector": there}, "reservedFor": consumers}
    return served(claim) | {"status": status}


def holder(name, host, *indexes, **spec):
    """A running pod, and the claim that it has from the template `gpu`."""
    user = served(pod(name, nodeName=host, **claiming_from("gpu"), **spec))
    user["status"] = RUNNING | {"resourceClaimStatuses": [{"name": "gpu", "resourceClaimName": f"{name}-gpu"}]}
    return [user, owned(allocated(gpu_claim(f"{name}-gpu"), host, indexes, user), user)]


def deployment(name, count, millicpu=100, template="gpu", spec=None, **fields):
    return workload(
        "Deployment", pod(name, millicpu, **claiming_from(template), **(spec or {})), replicas=count, **fields
    )


def running(name, host, spec=None):
    """A Deployment whose one pod has the node's first device."""
    top, (user, claim) = served(deployment(name, 1, spec=spec)), holder(f"{name}-0", host, 0, app=name, **(spec or {}))
    replicas = owned(served(top | {"kind": "ReplicaSet", "metadata": {"name": f"{name}-abc"}}), top)
    return [top, replicas, owned(user, replicas), claim]


def quota(count):
    return make("ResourceQuota", "gpus", spec={"hard": {QUOTA_KEY: str(count)}})


def given(result):
    return sorted(f"{device['pool']}/{device['device']}" for each in result["placed"] for device in each["devices"])


@pytest.fixture
def gate(berth, tmp_path):
    def gate(before, release):
        (tmp_path / "before.json").write_text(before if isinstance(before, str) else listing(before))
        result = ask(berth, release, "simulate", "--gate", "-f", tmp_path / "before.json")
        return [(fault["object"], fault["reason"]) for fault in result["gate"]]

    return gate


def test_explain_names_the_request_the_false_term_and_the_holder(berth):
    wish = gpu_template("gpu", count=2, selectors=selectors(f"{INDEX} >= 0 && {INDEX} < 2"))
    objects = [
        *cluster(a=0, b=1, c=4),
        *holder("one", "b", 0),
        *holder("two", "c", 0),
        pod("p", **claiming_from("gpu")),
        wish,
    ]
    text = read(berth, objects, "explain", "p", status=1)

    assert text.splitlines()[0] == "default/p fits on no node, because of insufficient matching devices."
    assert ask(berth, objects, "explain", "p")["cause"] == (
        "default/p fits on no node: both nodes meant for it have too few free devices that match "
        "(nearest is c: request gpu needs 2 of class gpu: 2 of 4 match, 1 is available)."
    )
    assert "1 has no device of the class that it asks for (a)" in text
    assert f"(1 in use by pod default/two; 2 ruled out by `{INDEX} < 2`)" in text
    assert "1 in use by pod default/two" in read(berth, objects, "simulate", status=1)


def test_explain_shows_the_devices_that_a_pod_would_get_or_has(berth):
    objects = [*cluster(a=2), gpu_template("gpu"), *holder("old", "a", 0), pod("p", **claiming_from("gpu"))]

    assert "a/gpu-1" in read(berth, objects, "explain", "p", status=0)
    assert [device["device"] for device in ask(berth, objects, "explain", "old", status=0)["devices"]] == ["gpu-0"]
    assert ask(berth, [*cluster(a=2), gpu_template("gpu"), deployment("w", 2)], "explain", "deploy/w")["node"] == "a"


def apply(change, objects):
    devices = objects[-1]["spec"]["spec"]["devices"]
    request = devices["requests"][0]["exactly"]
    match change["action"]:
        case "LowerDeviceCount":
            request["count"] = change["value"]
        case "DropDeviceSelector":
            request["selectors"].remove(selectors(change["value"])[0])
        case "DropDeviceConstraint":
            devices["constraints"].remove({"matchAttribute": change["key"]})
        case "AddNodeLike":
            objects[:0] = [node("new"), gpus("new", 4)]
        case _:
            name = change.get("pod", change.get("claim")).removeprefix("default/")
            objects[:] = [each for each in objects if name_of(each) not in (name, f"{name}-gpu")]


def alike(template):
    template["spec"]["spec"]["devices"]["constraints"] = [{"matchAttribute": f"{GPU_DRIVER}/index"}]
    return template


@pytest.mark.parametrize(
    ("others", "wish", "expected"),
    [
        ([], gpu_template("gpu", count=6), [["LowerDeviceCount"]]),
        ([], gpu_template("gpu", selectors=selectors(f"{INDEX} > 7")), [["DropDeviceSelector"]]),
        ([], alike(gpu_template("gpu", count=2)), [["DropDeviceConstraint"], ["LowerDeviceCount"]]),
        ([allocated(gpu_claim("idle"), "a", range(4))], gpu_template("gpu"), [["DeleteClaim"], ["AddNodeLike"]]),
        (
            [each for i in range(4) for each in holder(f"h{i}", "a", i)],
            gpu_template("gpu", count=2),
            [["AddNodeLike"], ["RemovePod", "LowerDeviceCount"], ["RemovePod", "RemovePod"]],
        ),
    ],
)
def test_each_fix_for_devices_works(berth, others, wish, expected):
    objects = [*cluster(a=4), *others, pod("p", **claiming_from("gpu")), wish]
    fixes = [each["changes"] for each in ask(berth, objects, "explain", "p", status=1)["suggestions"]]

    assert [[change["action"] for change in fix] for fix in fixes] == expected
    for fix in fixes:
        mended = copy.deepcopy(objects)
        for change in fix:
            apply(change, mended)
        ask(berth, mended, "explain", "p", status=0)


def test_a_missing_template_is_named(berth):
    cause = ask(berth, [*cluster(a=1), pod("p", **claiming_from("gone"))], "explain", "p", status=1)["cause"]
    assert cause == "default/p cannot be placed: its ResourceClaimTemplate gone does not exist."


def test_a_search_that_stops_at_its_limit_is_not_a_no(berth, gate):
    """At most two partitions fit on each ring of five counters, which counting ahead does not show."""
    rings, hard = 14, gpus("a", 0)
    hard["spec"]["sharedCounters"] = [
        {"name": f"r{ring}", "counters": {f"c{i}": {"value": "1"} for i in range(5)}} for ring in range(rings)
    ]
    for ring in range(rings):
        for i in range(5):
            draws = {"counterSet": f"r{ring}", "counters": {f"c{(i + step) % 5}": {"value": "1"} for step in (0, 1)}}
            hard["spec"]["devices"].append({"name": f"d{ring}-{i}", "consumesCounters": [draws]})
    before, release = (
        [*cluster(a=0), hard],
        [gpu_template("gpu", count=2 * rings + 1), pod("p", **claiming_from("gpu"))],
    )
    result = ask(berth, before + release, "explain", "p", status=1)

    assert result["undecided"] and result["cause"].startswith("default/p is not known to fit: ")
    assert gate(before, release) == [("Pod/default/p", "NotKnown")]


def test_each_replica_gets_a_claim_and_a_device_of_its_own(berth):
    result = ask(berth, [*cluster(a=2, b=1), deployment("w", 5), gpu_template("gpu")], "simulate", status=1)

    assert given(result) == ["a/gpu-0", "a/gpu-1", "b/gpu-0"] and len(result["pending"]) == 2
    assert result["utilisation"][f"devices/{GPU_DRIVER}"] == {"requested": 3, "allocatable": 3}


def test_a_pod_whose_claim_is_allocated_does_not_fail_with_its_twin(berth):
    (first, _), (second, claim) = holder("p1", "a", 0, app="p"), holder("p2", "a", 0, app="p")
    for each in (first, second):
        del each["spec"]["nodeName"]
        each["status"]["phase"] = "Pending"
    objects = [*cluster(a=1), gpu_template("gpu"), first, second, claim]

    assert [each["pod"] for each in ask(berth, objects, "simulate", status=1)["placed"]] == ["default/p2"]
    assert [cause["fits"] for cause in ask(berth, objects, "explain", status=1)["causes"]] == [False, True]


def test_a_rollout_needs_a_spare_device_or_frees_its_own(berth, gate):
    before = [*cluster(a=1), gpu_template("gpu"), *running("w", "a")]
    (stuck,) = ask(berth, [*before, deployment("w", 1, 200)], "simulate", status=1)["stuckRollouts"]
    recreated = deployment("w", 1, 200, strategy={"type": "Recreate"})

    assert stuck["remedy"] == "maxUnavailable: 1"
    assert given(ask(berth, [*before, recreated], "simulate", status=0)) == ["a/gpu-0"]
    assert gate(before, [deployment("w", 1, 200)]) == [("Deployment/default/w", "NoRoom")]
    assert gate(before, [gpu_template("gpu"), recreated]) == []


def test_an_old_pod_keeps_its_device_while_it_lingers(gate):
    """So the new pod goes to the other node, where it has to preempt."""
    high, strategy = {"priorityClassName": "high"}, {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
    before = [*cluster(a=1, b=1), *priorities(high=9), gpu_template("gpu"), *running("w", "a", high)]
    before.append(served(pod("bare", 4000, nodeName="b")))

    assert gate(before, [deployment("w", 1, 200, spec=high, strategy=strategy)]) == [("Pod/default/bare", "NotKnown")]


def test_a_hook_gives_its_device_back(gate):
    hook = pod("check", **claiming_from("gpu"))
    hook["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
    assert gate(cluster(a=1), [hook, gpu_template("gpu"), deployment("w", 1)]) == []


def test_applying_a_claim_again_frees_nothing_and_changing_it_is_refused(gate):
    user = served(pod("user", nodeName="a", **claiming("c")))
    before = [*cluster(a=1), user, allocated(gpu_claim("c"), "a", [0], user), served(gpu_template("gpu"))]

    assert gate(before, [gpu_claim("c"), deployment("w", 1)]) == [("Deployment/default/w", "NoRoom")]
    assert gate(before, [gpu_claim("c", count=2)]) == [("ResourceClaim/default/c", "Refused")]
    assert gate(before, [gpu_template("gpu", count=2)]) == [("ResourceClaimTemplate/default/gpu", "Refused")]


@pytest.mark.parametrize("expression", ["true //\0\n && false", "true\0 && false"])
def test_a_selector_is_not_cut_short_at_a_nul(berth, expression):
    objects = [*cluster(a=1), gpu_template("gpu", selectors=selectors(expression)), deployment("w", 1)]
    (pending,) = ask(berth, objects, "simulate", status=1)["pending"]

    assert "raw NUL byte" in pending["message"]


ANY = {"name": "r", "exactly": {"deviceClassName": "gpu"}}
FIRST = {"name": "x", "deviceClassName": "gpu"}
TEMPLATE_REFUSED, NO_ROOM = [("ResourceClaimTemplate/default/gpu", "Refused")], [("Deployment/default/w", "NoRoom")]
MISWRITTEN = {
    "sound": ({"requests": [{"name": "r", "firstAvailable": [FIRST]}],
               "constraints": [{"requests": ["r", "r/x"], "matchAttribute": f"{GPU_DRIVER}/index"}]}, []),
    "a name twice": ({"requests": [ANY, ANY]}, TEMPLATE_REFUSED),
    "a subrequest twice": ({"requests": [{"name": "r", "firstAvailable": [FIRST, FIRST]}]}, TEMPLATE_REFUSED),
    "a constraint on no request": (
        {"requests": [ANY], "constraints": [{"requests": ["x"], "matchAttribute": "a.test/b"}]}, TEMPLATE_REFUSED),
    "a config for no request": (
        {"requests": [ANY], "config": [{"requests": ["x"], "opaque": {"driver": "a", "parameters": {}}}]},
        TEMPLATE_REFUSED),
    "no domain": ({"requests": [ANY], "constraints": [{"matchAttribute": "index"}]}, TEMPLATE_REFUSED),
    "a selector that is never reached": (
        {"requests": [{"name": "r", "firstAvailable": [FIRST, FIRST | {"name": "y", "selectors": selectors("((")}]}]},
        TEMPLATE_REFUSED),
    "all, and a count": (
        {"requests": [{"name": "r", "exactly": ANY["exactly"] | {"allocationMode": "All", "count": 1}}]}, NO_ROOM),
    "both kinds of request": ({"requests": [ANY | {"firstAvailable": [FIRST]}]}, NO_ROOM),
    "the layout of v1beta1": ({"requests": [FIRST]}, NO_ROOM),
}  # fmt: skip


@pytest.mark.parametrize(("devices", "faults"), MISWRITTEN.values(), ids=MISWRITTEN)
def test_the_gate_passes_no_template_that_a_server_refuses(gate, devices, faults):
    template = make("ResourceClaimTemplate", "gpu", spec={"spec": {"devices": devices}})
    assert gate(cluster(a=2), [template, deployment("w", 1)]) == faults


def test_a_real_server_refuses_the_same_templates(lab):
    for name, (devices, faults) in MISWRITTEN.items():
        template = make("ResourceClaimTemplate", "gpu", spec={"spec": {"devices": devices}})
        status, _ = lab.exchange("POST", collection("ResourceClaimTemplate", "default") + "?dryRun=All", template)
        assert status == (422 if faults else 201), name


def test_the_gate_refuses_a_bad_class_and_a_claim_with_two_sources(gate):
    entry = {"name": "gpu", "resourceClaimName": "c", "resourceClaimTemplateName": "gpu"}

    assert gate(cluster(a=1), [gpu_class(selectors=selectors("(("))]) == [("DeviceClass/gpu", "Refused")]
    assert gate(cluster(a=1), [gpu_claim("c"), pod("p", resourceClaims=[entry])]) == [("Pod/default/p", "Refused")]


def test_the_gate_passes_no_flat_template_and_no_container_with_an_undeclared_claim(gate):
    flat, user = gpu_template("gpu"), pod("p", **claiming_from("gpu"))
    flat["spec"] = flat["spec"]["spec"]
    assert gate(cluster(a=1), [flat, deployment("w", 1)]) == NO_ROOM

    for name, faults in [("gpu", []), ("gpus", [("Pod/default/p", "Refused")])]:
        user["spec"]["containers"][0]["resources"]["claims"] = [{"name": name}]
        assert gate(cluster(a=1), [gpu_template("gpu"), user]) == faults


def test_a_server_may_drop_the_extended_resource_of_a_new_class(gate):
    serving, user = gpu_class(extendedResourceName="example.com/gpu"), pod("p", limits={"example.com/gpu": "1"})

    assert gate(cluster(a=1), [serving, user]) == [("Pod/default/p", "NotKnown")]
    assert gate([*cluster(a=1), served(copy.deepcopy(serving))], [serving, user]) == []


def test_admin_access_needs_the_label_on_the_namespace(gate):
    release, label = [gpu_claim("c", adminAccess=True)], {"resource.kubernetes.io/admin-access": "true"}

    assert gate([*cluster(a=1), served(make("Namespace", "default"))], release) == [
        ("ResourceClaim/default/c", "Refused")
    ]
    assert gate([*cluster(a=1), served(make("Namespace", "default", {"labels": label}))], release) == []


@pytest.mark.parametrize(
    ("asks", "limit", "placed"), [({"count": 2}, 5, 2), ({"count": 2}, 6, 3), ({"allocationMode": "All"}, 63, 1)]
)
def test_a_quota_counts_the_devices_of_a_class(berth, asks, limit, placed):
    result = ask(
        berth, [*cluster(a=2, b=2, c=2), quota(limit), deployment("w", 3), gpu_template("gpu", **asks)], "simulate"
    )

    assert len(result["placed"]) == placed
    assert ["exceeded quota: gpus" in each["message"] for each in result["pending"]] == [True] * (3 - placed)


def test_a_quota_counts_named_claims_and_those_for_extended_resources(berth):
    asking = [pod(f"p{i}", limits={"example.com/gpu": "1"}) for i in range(2)]
    objects = [*cluster(a=4), gpu_class(extendedResourceName="example.com/gpu"), quota(2), gpu_claim("c")]
    result = ask(berth, [*objects, gpu_claim("d", count=2), *asking], "simulate", status=1)

    assert [each["object"] for each in result["refused"]] == ["ResourceClaim/default/d"]
    assert len(result["placed"]) == 1 and "exceeded quota: gpus" in result["pending"][0]["message"]


def test_added_nodes_have_the_devices_of_their_model(berth):
    objects = [*cluster(a=2), gpu_template("gpu"), deployment("w", 5)]
    result = ask(berth, objects, "simulate", "--add-node-like", "a", status=0)

    assert result["addedNodes"] == ["a-new-1", "a-new-2"] and len(set(given(result))) == 5


@pytest.mark.parametrize(
    ("flag", "shared", "status"), [("--without", True, 0), ("--outage", False, 0), ("--outage", True, 1)]
)
def test_a_named_claim_stays_with_a_pod_that_cannot_be_reached(berth, flag, shared, status):
    top, replicas, user, claim = running("w", "a")
    if shared:
        for spec in (top["spec"]["template"]["spec"], user["spec"]):
            spec |= claiming("w-0-gpu")
        del claim["metadata"]["ownerReferences"]
    objects = [*cluster(a=1, b=1), gpu_template("gpu"), top, replicas, user, claim]

    assert given(ask(berth, objects, "simulate", flag, "a", status=status)) == ["b/gpu-0"] * (1 - status)


def test_nothing_allocates_the_claims_of_a_template_that_names_its_node(berth, gate):
    objects = [*cluster(a=1), gpu_template("gpu"), deployment("w", 1, spec={"nodeName": "a"})]
    (pending,) = ask(berth, objects, "simulate", status=1)["pending"]
    sharing = workload("Deployment", pod("w", nodeName="a", **claiming("c")), replicas=1)

    assert "no scheduler allocates claim" in pending["message"]
    assert gate([*cluster(a=1), allocated(gpu_claim("c"), "a", [0])], [sharing]) == []


def test_a_bound_pod_without_an_allocation_is_warned_of(berth):
    objects = [*cluster(a=1), gpu_template("gpu"), pod("p", nodeName="a", **claiming_from("gpu"))]
    assert "claims of 1 bound pod" in ask(berth, objects, "simulate")["warnings"][0]


def test_a_snapshot_from_before_devices_opens_and_knows_none(berth, gate):
    known = ["Namespace", "Node", "Pod", "Deployment", "ReplicaSet", "LimitRange", "ResourceQuota"]
    items = [node("a"), served(make("Namespace", "default"))]
    old = json.dumps(
        {
            "apiVersion": "v1",
            "kind": "List",
            "berthSnapshot": 1,
            "items": items,
            "berthSource": {"completeKinds": known},
        }
    )

    assert gate(old, [pod("plain")]) == []
    assert set(gate(old, [gpu_template("gpu"), deployment("w", 1)])) == {
        ("Cluster", "NotKnown"),
        ("Deployment/default/w", "NotKnown"),
    }


LAYOUTS = {
    "must-gather": {
        "timestamp": None,
        "cluster-scoped-resources/core/nodes/a.yaml": "Node",
        "cluster-scoped-resources/resource.k8s.io/deviceclasses/gpu.yaml": "DeviceClass",
        "cluster-scoped-resources/resource.k8s.io/resourceslices.yaml": "ResourceSlice",
        "namespaces/default/core/pods.yaml": "Pod",
        "namespaces/default/resource.k8s.io/resourceclaimtemplates.yaml": "ResourceClaimTemplate",
        "namespaces/default/resource.k8s.io/resourceclaims.yaml": "ResourceClaim",
    },
    "support bundle": {
        "cluster-resources/nodes.json": "Node",
        "cluster-resources/device-classes.json": "DeviceClass",
        "cluster-resources/resource-slices.json": "ResourceSlice",
        "cluster-resources/pods/default.json": "Pod",
        "cluster-resources/resource-claim-templates/default.json": "ResourceClaimTemplate",
        "cluster-resources/resource-claims/default.json": "ResourceClaim",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS.keys())
def test_a_dump_gives_its_devices_or_says_that_it_lacks_them(berth, tmp_path, layout):
    objects = [*cluster(a=2), gpu_template("gpu"), *holder("old", "a", 0), served(pod("p", **claiming_from("gpu")))]
    for name, kind in layout.items():
        path = tmp_path / "dump" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(listing([each for each in objects if each["kind"] == kind]))
    whole = berth.run("explain", "p", "-f", tmp_path / "dump", "-o", "json", status=0).json
    path.unlink()
    partial = berth.run("explain", "p", "-f", tmp_path / "dump", "-o", "json", status=1).json

    assert [device["device"] for device in whole["devices"]] == ["gpu-1"]
    assert partial["undecided"] and "cannot be judged" in partial["cause"]
    assert "unknown, though some pods have resourceClaims: ResourceClaim, DeviceTaintRule" in partial["warnings"]


def test_a_device_that_is_taken_whole_may_still_have_shares_that_count(berth):
    def holder(name, host, **share):
        result = {"request": "gpu", "driver": GPU_DRIVER, "pool": host, "device": "gpu-0"} | share
        return gpu_claim(name) | {"status": {"allocation": {"devices": {"results": [result]}}}}

    objects = [gpu_class(), holder("part", "n3", shareID="1", consumedCapacity={"mem": "9"})]
    for host in ("n1", "n2", "n3"):
        shareable = gpus(host, allowMultipleAllocations=True, capacity={"mem": {"value": "10"}})
        objects += [node(host), shareable, holder(host, host)]
    objects += [gpu_claim("look", adminAccess=True, capacity={"requests": {"mem": "5"}}), pod("p", **claiming("look"))]

    nodes = ask(berth, objects, "explain", "p")["nodes"]

    assert {each["name"]: each["fits"] for each in nodes} == {"n1": True, "n2": True, "n3": False}
