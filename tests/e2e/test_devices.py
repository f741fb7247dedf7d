"""Dynamic resource allocation by berth schedule, with the real API server and claim controller."""

import random
import threading
from collections import Counter

import pytest

from lab import holds_for, wait_for
from lab.devices import (
    FINALIZER,
    GATES,
    GPU_DRIVER,
    LATER_FEATURES,
    assert_devices_are_sound,
    claiming,
    claiming_from,
    consumers_of,
    devices_of,
    gpu_claim,
    gpu_class,
    gpu_template,
    gpus,
    is_untouched,
    selectors,
)
from lab.faults import Fault, FaultyProxy
from lab.objects import HOST, condition, make, name_of, node, node_of, now, one_of, pod, priorities
from lab.programs import SHORT_LEASE
from lab.rights import rules_without, scheduler_rules

BOTH = pytest.mark.parametrize("scheduler", ["berth", "kube-scheduler"], indirect=True)
UNELECTED = "--leader-elect=false"
CONTROLLER = "resourceclaim-controller"


def one_gpu(lab, *more, **each):
    lab.add(node("n0"), gpu_class(), gpus("n0", **each), *more)


def user(name, **spec):
    """A claim and its pod."""
    return gpu_claim(name), pod(name, **claiming(name), **spec)


def allocation(host, device="gpu-0"):
    result = {"request": "gpu", "driver": GPU_DRIVER, "pool": host, "device": device}
    term = {"matchFields": [one_of("metadata.name", host)]}
    return {"devices": {"results": [result]}, "nodeSelector": {"nodeSelectorTerms": [term]}}


def claim_writes(lab):
    entries = [entry for entry in lab.audit(user="scheduler", writes=True) if "resourceclaims" in entry["requestURI"]]
    return [(entry["objectRef"].get("subresource", ""), entry["responseStatus"]["code"]) for entry in entries]


class Pause:
    """Holds up the first write whose path ends so, and every other request of that proxy, until the block ends."""

    def __init__(self, ending, then=None):
        self._ending, self._then = ending, then
        self.reached, self._over = threading.Event(), threading.Event()

    def __call__(self, passage):
        if passage.kind == "write" and passage.path.endswith(self._ending) and not self.reached.is_set():
            self.reached.set()
            self._over.wait(60)
            return self._then
        return None

    def __enter__(self):
        assert self.reached.wait(30), f"no write to {self._ending}"

    def __exit__(self, *_):
        self._over.set()


def start_behind(proxy, scheduler, *flags):
    proxy.kubeconfig()
    return scheduler.start(*flags, user="scheduler-proxied")


@BOTH
def test_a_claim_is_written_as_kube_scheduler_writes_it(lab, scheduler):
    """No JSON encoder would leave these parameters as they are."""
    parameters = {"z": "<a & b>", "a": [1, 2]}
    opaque = {"opaque": {"driver": GPU_DRIVER, "parameters": parameters}}
    claim = gpu_claim("c", selectors=selectors(f"device.attributes['{GPU_DRIVER}'].index == 1"))
    claim["spec"]["devices"]["config"] = [opaque]
    claim["metadata"] |= {"labels": {"a": "b"}, "finalizers": ["example.test/other"]}
    lab.add(node("n0"), node("n1"), gpu_class(config=[opaque]), gpus("n0"), gpus("n1", 2), claim)
    scheduler.start(UNELECTED)

    for name in ("first", "second"):
        assert lab.wait_until_bound(lab.create(pod(name, **claiming("c")))) == "n1"

    stored, expected = lab.get(claim), allocation("n1", "gpu-1")
    expected["devices"]["config"] = [
        opaque | {"source": "FromClass", "requests": ["gpu"]},
        opaque | {"source": "FromClaim"},
    ]
    assert stored["status"]["allocation"] == expected
    assert stored["status"]["reservedFor"] == [
        {"resource": "pods", "name": name, "uid": lab.get(pod(name))["metadata"]["uid"]} for name in ("first", "second")
    ]
    assert stored["metadata"]["finalizers"] == ["example.test/other", FINALIZER]
    assert stored["metadata"]["labels"] == {"a": "b"}
    assert any("f:spec" in entry["fieldsV1"] for entry in stored["metadata"]["managedFields"])
    assert claim_writes(lab) == [("", 200), ("status", 200), ("status", 200)]


@BOTH
def test_messages_are_kube_schedulers_and_a_freed_device_wakes_a_pod(lab, scheduler):
    lab.start_controllers(CONTROLLER)
    one_gpu(lab, gpu_template("t"), first := pod("first", **claiming_from("t")))
    scheduler.start(UNELECTED)
    lab.wait_until_bound(first, 40)
    lab.add(second := pod("second", **claiming_from("t")), huge := pod("huge", 9000))
    unhelpful = "preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling."

    for waiting, cause in [
        (second, "1 cannot allocate all claims. still not schedulable"),
        (huge, "1 Insufficient cpu. no new claims to deallocate"),
    ]:
        assert lab.wait_until_refused(waiting) == f"0/1 nodes are available: {cause}, {unhelpful}"
        assert lab.wait_for_event(waiting, "FailedScheduling")["message"] == lab.wait_until_refused(waiting)
    lab.remove(first)

    lab.wait_until_bound(second)
    assert lab.events(first, "FailedScheduling") == []
    assert_devices_are_sound(lab)


def test_a_pod_wakes_for_its_claim_its_class_and_a_slice(lab, scheduler):
    claim, waiting = user("a")
    lab.add(node("n0"), waiting)
    scheduler.start(UNELECTED)

    for lacking, saying in [
        (claim, 'could not find ResourceClaim "default/a"'),
        (gpu_class(), "request gpu: device class gpu does not exist"),
        (gpus("n0"), "cannot allocate all claims"),
    ]:
        lab.wait_until_refused(waiting, saying)
        lab.create(lacking)

    lab.wait_until_bound(waiting)


def test_pods_that_share_a_claim_share_its_writes(lab, scheduler):
    one_gpu(lab, gpu_claim("c"), *(pod(f"p{i}", 10, **claiming("c")) for i in range(40)))
    scheduler.start(UNELECTED)

    lab.wait_until_placed(40)

    assert len(claim_writes(lab)) < 10 and {code for _, code in claim_writes(lab)} == {200}
    assert_devices_are_sound(lab)


@BOTH
def test_an_allocation_that_keeps_its_pod_from_every_node_is_undone(lab, scheduler):
    claim, waiting = user("a", nodeSelector={HOST: "n1"})
    one_gpu(lab, node("n1"), gpus("n1"), claim | {"status": {"allocation": allocation("n0")}}, waiting)
    scheduler.start(UNELECTED)

    assert lab.wait_until_bound(waiting) == "n1"
    lab.wait_for_event(waiting, "FailedScheduling", "deallocation of ResourceClaim completed, preemption:")
    assert_devices_are_sound(lab)


def test_bad_selectors_and_broken_pools_cost_only_their_pods(lab, scheduler):
    twins = [gpus("n1") | {"metadata": {"name": name}} for name in ("one", "two")]
    for each in twins:
        each["spec"]["pool"]["resourceSliceCount"] = 2
    typo = gpu_claim("typo", selectors=selectors(f"device.attributes['{GPU_DRIVER}'].idnex == 0"))
    lab.add(node("n0"), node("n1"), gpu_class(), gpus("n0", 2), *twins, typo, pod("typo", **claiming("typo")))
    lab.add(*user("pinned", nodeSelector={HOST: "n1"}), *user("sound"))
    scheduler.start(UNELECTED)

    assert lab.wait_until_bound(pod("sound")) == "n0"
    cause = "claim default/typo: selector #0: CEL runtime error: no such key: idnex"
    lab.wait_for_event(pod("typo"), "FailedScheduling", cause)
    lab.wait_until_refused(pod("typo"), cause)
    assert condition(lab.get(pod("typo")), "PodScheduled")["reason"] == "SchedulerError"
    lab.wait_for_event(
        pod("pinned"), "FailedScheduling", f"pool {GPU_DRIVER}/n1 is invalid: duplicate device name gpu-0"
    )


@pytest.mark.parametrize("forbidden", ["pods/binding", "resourceclaims/status"])
def test_a_failure_gives_everything_back(lab, scheduler, forbidden):
    rules = rules_without(scheduler_rules(lab), forbidden)
    elsewhere = {"apiGroups": [""], "resources": ["pods/binding"], "verbs": ["create"]}
    lab.add_user("limited", *rules)
    lab.add(  # without the right to bind anywhere, it would not try
        make("Role", "bind", {"namespace": "kube-system"}, rules=[elsewhere]),
        make(
            "RoleBinding",
            "bind",
            {"namespace": "kube-system"},
            roleRef={"kind": "Role", "name": "bind"},
            subjects=[{"kind": "ServiceAccount", "name": "limited", "namespace": "default"}],
        ),
    )
    claim, waiting = user("a")
    one_gpu(lab, claim, waiting)
    scheduler.start(UNELECTED, user="limited", config={"podInitialBackoffSeconds": 60, "podMaxBackoffSeconds": 60})

    lab.wait_until_refused(waiting, forbidden)

    wait_for(lambda: is_untouched(lab.get(claim)), 10, "the claim to be given back")


def test_a_kill_between_allocation_and_bind_keeps_the_device_for_its_pod(lab, scheduler):
    claim, first = user("first")
    one_gpu(lab, claim, first, *priorities(high=100))
    with FaultyProxy(lab, pause := Pause("/binding", then=Fault.GONE)) as proxy:
        doomed = start_behind(proxy, scheduler, UNELECTED)
        with pause:
            doomed.kill()
    assert (devices_of(lab.get(claim)), lab.placements()) == (["n0/gpu-0"], {"first": ""})
    lab.add(*user("urgent", priorityClassName="high"))

    scheduler.start(UNELECTED)

    assert lab.wait_until_bound(first) == "n0"
    lab.wait_until_refused(pod("urgent"), "cannot allocate all claims")
    assert claim_writes(lab) == [("", 200), ("status", 200)]
    assert_devices_are_sound(lab)


def test_a_dead_leaders_allocation_cannot_land_after_failover(lab, scheduler):
    claim, first = user("first")
    one_gpu(lab, claim, first, *priorities(high=100))
    with FaultyProxy(lab, pause := Pause("/resourceclaims/first/status")) as proxy:
        doomed = start_behind(proxy, scheduler, *SHORT_LEASE)
        with pause:
            doomed.kill()
            lab.add(*user("urgent", priorityClassName="high"))
            scheduler.start(*SHORT_LEASE, user="standby")
            lab.wait_until_bound(pod("urgent"), 40)

        wait_for(lambda: len(claim_writes(lab)) == 2, 10, "the late write")

    assert claim_writes(lab)[1] == ("status", 409)
    assert is_untouched(lab.get(claim))
    assert_devices_are_sound(lab)


def test_a_change_to_the_claim_meanwhile_is_kept(lab, scheduler):
    claim, waiting = user("a")
    one_gpu(lab, claim, waiting)
    with FaultyProxy(lab, pause := Pause("/resourceclaims/a")) as proxy:
        start_behind(proxy, scheduler, UNELECTED)
        with pause:
            lab.patch(claim, {"metadata": {"labels": {"a": "b"}}})

        lab.wait_until_bound(waiting)

    assert lab.get(claim)["metadata"]["labels"] == {"a": "b"}
    assert claim_writes(lab) == [("", 409), ("", 200), ("status", 200)]


def test_a_claim_that_another_scheduler_allocates_first_is_followed(lab, scheduler):
    claim, waiting = user("a")
    one_gpu(lab, claim, waiting)
    with FaultyProxy(lab, pause := Pause("/resourceclaims/a/status")) as proxy:
        start_behind(proxy, scheduler, UNELECTED)
        with pause:
            lab.add(node("n1"), gpus("n1"))
            lab.patch_status(claim, {"allocation": allocation("n1")})

        assert lab.wait_until_bound(waiting) == "n1"
        lab.wait_for_event(waiting, "FailedScheduling", "claim default/a got allocated elsewhere in the meantime")
    assert_devices_are_sound(lab)


def test_a_device_that_another_scheduler_gives_away_first_is_given_up(lab, scheduler):
    claim, waiting = user("a")
    one_gpu(lab, claim, waiting)
    with FaultyProxy(lab, pause := Pause("/resourceclaims/a/status")) as proxy:
        start_behind(proxy, scheduler, UNELECTED)
        with pause:
            lab.create(gpu_claim("rival") | {"status": {"allocation": allocation("n0")}})

        lab.wait_until_refused(waiting, "cannot allocate all claims")

    assert is_untouched(lab.get(claim))


def test_a_pod_that_is_deleted_meanwhile_leaves_its_device(lab, scheduler):
    claim, doomed = user("a")
    one_gpu(lab, claim, doomed)
    with FaultyProxy(lab, pause := Pause("/resourceclaims/a/status")) as proxy:
        start_behind(proxy, scheduler, UNELECTED)
        with pause:
            lab.remove(doomed)
            lab.add(*user("b"))

        lab.wait_until_bound(pod("b"))
        wait_for(lambda: is_untouched(lab.get(claim)), 10, "the claim to be given back")


def test_no_device_is_given_twice_when_writes_and_replies_are_lost(lab, scheduler, seed, size):
    chance, count = random.Random(seed), 24 * size
    faults = [Fault.TIMEOUT, Fault.HANG_UP, Fault.CUT, Fault.INTERNAL_ERROR, Fault.UNAVAILABLE]

    def choose(passage):
        is_target = passage.kind in ("write", "get") and (
            "/resourceclaims/" in passage.path or "/pods/" in passage.path
        )
        return chance.choice(faults) if is_target and chance.random() < 0.3 else None

    lab.add(gpu_class(), *(each for i in range(count // 4) for each in (node(f"n{i}"), gpus(f"n{i}", 4))))
    lab.add(*(each for i in range(count + 8) for each in user(f"p{i}")))
    start = lab.call("GET", path := "/apis/resource.k8s.io/v1/resourceclaims")["metadata"]["resourceVersion"]
    with FaultyProxy(lab, choose) as proxy:
        for bound in (count // 3, count):
            process = start_behind(proxy, scheduler, UNELECTED)
            wait_for(lambda wanted=bound: sum(map(bool, lab.placements().values())) >= wanted, 90, "pods to be bound")
            process.kill()

    assert sum(proxy.injected.values()) > 10
    assert_devices_are_sound(lab)
    held = {}
    for event in lab.watch(f"{path}?watch=1&resourceVersion={start}&timeoutSeconds=1"):
        held[name_of(event["object"])] = devices_of(event["object"])
        assert max(Counter(device for each in held.values() for device in each).values(), default=0) <= 1
    assert sum(map(len, held.values())) == count


def test_preempting_for_devices_takes_no_more_victims_than_it_needs(lab, scheduler):
    lab.add(node("n0"), gpu_class(), gpus("n0", 3), *priorities(high=100))
    lab.add(*(each for i in range(3) for each in user(f"p{i}")))
    scheduler.start(UNELECTED, "--preempt-for-devices")
    lab.wait_until_placed(3)

    lab.add(gpu_claim("big", count=2), big := pod("big", priorityClassName="high", **claiming("big")), *user("late"))
    wait_for(lambda: len(lab.placements()) == 3, 20, "two victims to go")
    holds_for(lambda: len(lab.placements()) == 3, 6, "it waits for the claim controller")
    lab.start_controllers(CONTROLLER)

    lab.wait_until_bound(big, 40)
    assert sorted(lab.placements().values()) == ["", "n0", "n0"]
    assert_devices_are_sound(lab)


@pytest.mark.parametrize(
    "version",
    [
        pytest.param(
            each, marks=pytest.mark.private(f"--runtime-config=resource.k8s.io/v1=false,resource.k8s.io/{each}=true")
        )
        for each in ("v1beta1", "v1beta2")
    ],
)
def test_a_server_without_v1(lab, scheduler, version):
    claim, devices = gpu_claim("a", selectors=selectors(f"device.attributes['{GPU_DRIVER}'].index == 1")), gpus("n0", 2)
    if version == "v1beta1":
        (request,) = claim["spec"]["devices"]["requests"]
        request |= request.pop("exactly")
        for device in devices["spec"]["devices"]:
            device["basic"] = {"attributes": device.pop("attributes")}
    objects = [each | {"apiVersion": f"resource.k8s.io/{version}"} for each in (claim, devices, gpu_class())]
    lab.add(node("n0"), *objects, waiting := pod("a", **claiming("a")))
    scheduler.start(UNELECTED)

    lab.wait_until_bound(waiting)

    assert devices_of(lab.get(objects[0])) == ["n0/gpu-1"]


@pytest.mark.private(*LATER_FEATURES)
def test_binding_conditions(lab, scheduler):
    claim, waiting = user("a")
    one_gpu(lab, claim, waiting, bindingConditions=["Attached"], bindingFailureConditions=["Broken"])
    arguments = {"name": "DynamicResources", "args": {"bindingTimeout": "4s"}}
    scheduler.start(UNELECTED, GATES, config={"profiles": [{"pluginConfig": [arguments]}]})

    def report(kind):
        wait_for(lambda: lab.get(claim)["status"].get("allocation", {}).get("allocationTimestamp"), 20, "an allocation")
        met = {"type": kind, "status": "True", "reason": kind, "message": "", "lastTransitionTime": now()}
        lab.patch_status(
            claim, {"devices": [{"driver": GPU_DRIVER, "pool": "n0", "device": "gpu-0", "conditions": [met]}]}
        )

    report("Broken")
    lab.wait_until_refused(waiting, "claim default/a failed to bind")
    lab.wait_until_refused(waiting, "device binding timeout")
    wait_for(lambda: is_untouched(lab.get(claim)), 10, "the claim to be given back")
    report("Attached")

    lab.wait_until_bound(waiting)
    assert_devices_are_sound(lab)


@BOTH
@pytest.mark.private(*LATER_FEATURES)
def test_shares_taint_rules_and_extended_resources(lab, scheduler):
    rule = make(
        "DeviceTaintRule",
        "t",
        spec={"deviceSelector": {"device": "gpu-0"}, "taint": {"key": "k", "effect": "NoSchedule"}},
    )
    shared = gpus("n0", allowMultipleAllocations=True, capacity={"memory": {"value": "10Gi"}})
    lab.add(node("n0"), node("n1"), gpu_class(extendedResourceName="example.test/gpu"), shared, gpus("n1", 3), rule)
    for name in ("a", "b"):
        lab.create(
            gpu_claim(name, capacity={"requests": {"memory": "4Gi"}}, tolerations=[{"key": "k", "operator": "Exists"}])
        )
    lab.add(
        pod("a", **claiming("a")), pod("b", **claiming("b")), legacy := pod("legacy", limits={"example.test/gpu": "2"})
    )
    scheduler.start(UNELECTED, GATES)

    assert lab.wait_until_placed(3) == {"a": "n0", "b": "n0", "legacy": "n1"}

    shares = [lab.get(gpu_claim(name))["status"]["allocation"]["devices"]["results"][0] for name in ("a", "b")]
    assert [share["consumedCapacity"] for share in shares] == [{"memory": "4Gi"}] * 2
    assert shares[0]["shareID"] != shares[1]["shareID"]
    status = lab.get(legacy)["status"]["extendedResourceClaimStatus"]
    assert status["requestMappings"] == [
        {"containerName": "main", "resourceName": "example.test/gpu", "requestName": "container-0-request-1"}
    ]
    made = lab.get(gpu_claim(status["resourceClaimName"]))
    assert (devices_of(made), consumers_of(made)) == (["n1/gpu-1", "n1/gpu-2"], ["legacy"])
    assert made["metadata"]["ownerReferences"][0]["uid"] == lab.get(legacy)["metadata"]["uid"]
    assert made["metadata"]["finalizers"] == [FINALIZER]


@pytest.mark.private(*LATER_FEATURES)
def test_a_claim_for_extended_resources_that_a_kill_left_behind_is_deleted(lab, scheduler):
    lab.add(node("n0"), gpu_class(extendedResourceName="example.test/gpu"), gpus("n0"))
    legacy = lab.create(pod("legacy", limits={"example.test/gpu": "1"}))
    with FaultyProxy(lab, pause := Pause("/binding", then=Fault.GONE)) as proxy:
        doomed = start_behind(proxy, scheduler, UNELECTED)
        with pause:
            doomed.kill()
    assert len(lab.items("ResourceClaim")) == 1 and not node_of(lab.get(legacy))
    lab.delete(gpus("n0"))
    lab.create(node("plugin", room={"example.test/gpu": "1"}))

    scheduler.start(UNELECTED)

    assert lab.wait_until_bound(legacy) == "plugin"
    assert lab.items("ResourceClaim") == []
    assert "extendedResourceClaimStatus" not in lab.get(legacy)["status"]
