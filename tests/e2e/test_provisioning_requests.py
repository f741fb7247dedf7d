"""ProvisioningRequests, as Kueue makes and reads them. Nodes have 4 cpu, so each takes one pod of 3."""

import pytest

from autoscale_plans import growth, plan, pool, running, template
from lab import holds_for, wait_for
from lab.autoscaler import refused, replica
from lab.devices import GPU_DRIVER, claiming_from, gpu_class, gpu_template
from lab.machines import described, group
from lab.objects import ZONE, definition, now, pod

API = "autoscaling.x-k8s.io/v1"
ATOMIC, CHECK = "best-effort-atomic-scale-up.autoscaling.x-k8s.io", "check-capacity.autoscaling.x-k8s.io"
ON = "--enable-provisioning-requests"
LONG_AGO = "2020-01-01T00:00:00Z"


def request(name="job", kind=ATOMIC, parameters=None, **counts):
    sets = [{"podTemplateRef": {"name": each}, "count": count} for each, count in (counts or {"worker": 3}).items()]
    spec = {"provisioningClassName": kind, "podSets": sets, "parameters": parameters or {}}
    return {
        "apiVersion": API,
        "kind": "ProvisioningRequest",
        "metadata": {"name": name, "namespace": "default"},
        "spec": spec,
    }


def provisioned(since):
    condition = {"type": "Provisioned", "status": "True", "reason": "CapacityIsFound", "lastTransitionTime": since}
    return {"conditions": [condition]}


def consuming(made):
    made["metadata"]["annotations"] = {"autoscaling.x-k8s.io/consume-provisioning-request": "job"}
    return made


BOOKED = request()
IN_A_ZONE = template("near", notes={"berth/topology-required": ZONE})
GPU_WORK = [gpu_class(), gpu_template("one"), template("gpu", 100, **claiming_from("one"))]
PLANS = {
    "bought": ([*pool("a", 1), request()], {"a": 3}, ["Coming"]),
    "not twice": ([*pool("a", target=3), request()], {}, ["Coming"]),
    "not in part": ([*pool("a", bounds=(0, 2)), request()], {}, ["NoRoom"]),
    "two sets": ([*pool("a"), template("lead", 2000), request(worker=2, lead=1)], {"a": 3}, ["Coming"]),
    "one domain": ([*pool("a", bounds=(0, 2)), *pool("b", zone="b"), IN_A_ZONE, request(near=3)], {"b": 3}, ["Coming"]),
    "devices": (
        [*pool("a", notes=described(dra_driver=GPU_DRIVER, gpu_count="2")), *GPU_WORK, request(gpu=4)],
        {"a": 2},
        ["Coming"],
    ),
    "a check buys nothing": ([*pool("a", 2), request(kind=CHECK)], {}, ["NoRoom"]),
    "room is promised once": ([*pool("a", 4), request(kind=CHECK), request("late", CHECK)], {}, ["Ready", "NoRoom"]),
    "a booking comes first": ([*pool("a", 4), request("early", CHECK), BOOKED], {}, ["Booked", "NoRoom"]),
    "a partly used booking": ([*pool("a", 3), BOOKED, consuming(running("p", "a0", 3000))], {}, ["Booked"]),
    "no template": ([*pool("a"), request(absent=1)], {}, ["Unusable"]),
    "too many pods": ([*pool("a"), request(worker=2**31 - 1)], {}, ["Unusable"]),
    "another's class": ([*pool("a"), request(kind="queued-provisioning.gke.io")], {}, []),
    "another's instance": ([*pool("a", 3), request(kind=CHECK, parameters={"processorInstance": "x"})], {}, []),
}


@pytest.mark.parametrize("objects, bought, states", PLANS.values(), ids=PLANS)
def test_a_plan_judges_each_request(berth, objects, bought, states):
    BOOKED["status"] = provisioned(now())  # a booking lasts ten minutes, and the suite may run for longer
    result = plan(berth, [template(), *objects], ON, status=int(bool({"NoRoom", "Unusable"} & set(states))))

    assert (growth(result), [each["state"] for each in result.json["provisioningRequests"]]) == (bought, states)


def test_without_the_flag_requests_are_ignored_and_their_pods_are_ordinary(berth):
    objects = [*pool("a"), template(), request(), consuming(pod("p", 3000))]

    assert growth(plan(berth, objects, status=0)) == {"a": 1}


@pytest.fixture
def conditions(lab):
    """Serves the kind. Gives a request's conditions, as the status and reason of each type."""
    lab.install(definition(API, "ProvisioningRequest"))
    lab.create(template())

    def read(of):
        return {
            each["type"]: (each["status"], each["reason"])
            for each in lab.get(of).get("status", {}).get("conditions", [])
        }

    return read


ACCEPTED = {"Accepted": ("True", "Accepted")}


def test_a_request_is_provisioned_once_its_nodes_are_ready_and_booked_until_its_pods_come(
    lab, berth, cloud, autoscaler, conditions
):
    nodes = cloud.add(group("a"))
    cloud.stalled.add("a")
    first = autoscaler.start(ON, "--leader-elect=false")
    job = lab.create(request())

    wait_for(lambda: conditions(job) == ACCEPTED | {"Provisioned": ("False", "CapacityIsOnItsWay")}, 20, "a purchase")
    live = berth.run("autoscale", "--plan", ON, "-o=json", f"--kubeconfig={lab.kubeconfig()}", status=0)
    assert [each["state"] for each in live.json["provisioningRequests"]] == ["Coming"]
    cloud.stalled.clear()
    wait_for(lambda: conditions(job) == ACCEPTED | {"Provisioned": ("True", "CapacityIsProvisioned")}, 20, "the nodes")

    first.stop()
    lab.add(*(consuming(refused(f"early-{i}")) for i in range(4)))
    autoscaler.start(ON, "--leader-elect=false")
    lab.wait_for_event(refused("early-0"), "NotTriggerScaleUp", "it consumes ProvisioningRequest default/job")
    holds_for(lambda: autoscaler.resizes() == [("a", 3)], 3, "the booking outlasts a restart, and its pods buy nothing")

    lab.add(*(consuming(replica(f"on-{name}", name, 3000)) for name in cloud.created))
    wait_for(lambda: conditions(job).get("BookingExpired") == ("True", "CapacityBookingConsumed"), 20, "its use")
    assert cloud.replicas(nodes) == 3


def test_checks_buy_nothing_and_an_expired_booking_frees_its_room(lab, cloud, autoscaler, conditions):
    nodes = cloud.add(group("a", 3))
    job = lab.create(request(kind=CHECK))
    autoscaler.start(ON)
    wait_for(lambda: conditions(job) == ACCEPTED | {"Provisioned": ("True", "CapacityIsFound")}, 20, "the check")

    patient = lab.create(request("patient", CHECK, worker=1))
    hasty = lab.create(request("hasty", CHECK, {"noRetry": "true"}))
    foreign = lab.create(request("foreign", "queued-provisioning.gke.io"))
    wait_for(lambda: conditions(patient).get("Provisioned") == ("False", "CapacityIsNotFound"), 20, "a refusal")
    wait_for(lambda: conditions(hasty).get("Failed") == ("True", "CapacityIsNotFound"), 20, "a failure")
    assert (conditions(foreign), autoscaler.resizes()) == ({}, [])

    others = {"type": "Reviewed", "status": "True", "reason": "ByHand", "lastTransitionTime": LONG_AGO}
    lab.patch_status(job, {"conditions": [others, *provisioned(LONG_AGO)["conditions"]]})
    wait_for(lambda: conditions(job).get("BookingExpired") == ("True", "CapacityReservationTimeExpired"), 20, "expiry")
    wait_for(lambda: cloud.replicas(nodes) == 1, 30, "all nodes to go but the one that the next request has")
    assert conditions(patient)["Provisioned"] == ("True", "CapacityIsFound")
    assert conditions(job)["Reviewed"] == ("True", "ByHand")
