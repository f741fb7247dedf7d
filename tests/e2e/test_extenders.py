"""HTTP extenders, served for real on loopback."""

import base64
import threading

import pytest

from lab import address, holds_for, wait_for
from lab.objects import is_terminating, name_of, node, node_of, pod, priorities
from lab.pki import Authority
from lab.programs import SHORT_LEASE
from lab.servers import Extender

WIDGET = "example.test/widget"


@pytest.fixture(autouse=True)
def cluster(lab):
    """Left alone, a scheduler picks `roomy`."""
    lab.add(node("roomy", 64000, providerID="lab://roomy", podCIDR="10.1.0.0/24"), node("small"))


def only(wanted):
    def verb(request):
        if request.get("NodeNames"):
            failed = {name: "no widget" for name in request["NodeNames"] if name != wanted}
            return {"NodeNames": [name for name in request["NodeNames"] if name == wanted], "FailedNodes": failed}
        return {"Nodes": {"items": [item for item in request["Nodes"]["items"] if name_of(item) == wanted]}}

    return verb


def test_a_filter_gets_whole_objects(lab, scheduler):
    web = pod("web", 1000, hostname="front")
    web["metadata"]["annotations"] = {"example.test/note": "kept"}
    with Extender(filter=only("small")) as extender:
        scheduler.start(config={"extenders": [extender.configuration()]})

        assert lab.wait_until_bound(made := lab.create(web)) == "small"

    (request,) = extender.requests["filter"]
    assert request["Pod"]["spec"] == made["spec"]
    assert request["Pod"]["metadata"]["annotations"] == {"example.test/note": "kept"}
    assert {name_of(n): n["spec"].get("podCIDR") for n in request["Nodes"]["items"]} == {
        "roomy": "10.1.0.0/24",
        "small": None,
    }


def test_a_filter_s_reasons_reach_the_pod(lab, scheduler):
    with Extender(filter=only("neither")) as extender:
        scheduler.start(config={"extenders": [extender.configuration(nodeCacheCapable=True)]})

        lab.wait_until_refused(lab.create(pod("web")), "0/2 nodes are available: 2 no widget.")

    assert sorted(extender.requests["filter"][0]["NodeNames"]) == ["roomy", "small"]
    assert not extender.requests["filter"][0].get("Nodes")


@pytest.mark.parametrize(("weight", "winner"), [(1, "roomy"), (5, "small")])
def test_priorities_are_weighted(lab, scheduler, weight, winner):
    """The plugins put `roomy` 23 points ahead, and the extender gives `small` ten times its weight."""
    with Extender(prioritize=lambda _: [{"Host": "small", "Score": 1}, {"Host": "roomy", "Score": 0}]) as extender:
        scheduler.start(config={"extenders": [extender.configuration(weight=weight)]})

        assert lab.wait_until_bound(lab.create(pod("web", 1000))) == winner

    assert len(extender.requests["prioritize"]) == 1


def test_an_extender_can_bind(lab, scheduler):
    def bind(request):
        binding = {"metadata": {"name": request["PodName"]}, "target": {"name": request["Node"]}}
        lab.call("POST", f"{address(pod(request['PodName']))}/binding", binding)
        return {}

    with Extender(bind=bind) as extender:
        scheduler.start(config={"extenders": [extender.configuration()]})
        web = lab.create(pod("web", 1000))

        lab.wait_for_event(web, "Scheduled", "to roomy")

    wanted = {"PodName": "web", "PodNamespace": "default", "PodUID": web["metadata"]["uid"], "Node": "roomy"}
    assert extender.requests["bind"] == [wanted]
    assert lab.audit("pods/binding") == []


def test_an_extender_narrows_the_choice_of_victims(lab, scheduler):
    def preempt(request):
        victims = request["NodeNameToVictims"]["roomy"]["Pods"]
        return {"NodeNameToMetaVictims": {"roomy": {"Pods": [{"UID": v["metadata"]["uid"]} for v in victims]}}}

    lab.add(*priorities(medium=10, high=100))
    lab.add(pod("cheap", 4000, nodeName="small"), pod("dear", 64000, nodeName="roomy", priorityClassName="medium"))
    with Extender(preempt=preempt) as extender:
        scheduler.start(config={"extenders": [extender.configuration()]})

        assert lab.wait_until_bound(lab.create(pod("urgent", 3000, priorityClassName="high"))) == "roomy"

    assert sorted(extender.requests["preempt"][0]["NodeNameToVictims"]) == ["roomy", "small"]
    assert [name_of(p) for p in lab.items("Pod") if not is_terminating(p)] == ["cheap", "urgent"]


@pytest.mark.parametrize("failure", [500, {"Error": "out of order"}, "not an object"], ids=str)
def test_a_failing_extender_holds_the_pod_unless_it_is_ignorable(lab, scheduler, failure):
    web = lab.create(pod("web", 1000))
    with Extender(filter=lambda _: failure) as extender:
        strict = scheduler.start(config={"extenders": [extender.configuration()]})
        lab.wait_until_refused(web)
        strict.stop()

        scheduler.start(config={"extenders": [extender.configuration(ignorable=True)]})

        assert lab.wait_until_bound(web) == "roomy"


def test_only_pods_with_managed_resources_are_sent(lab, scheduler):
    managed = [{"name": WIDGET, "ignoredByScheduler": True}]  # no node lists it
    with Extender(filter=only("small")) as extender:
        scheduler.start(config={"extenders": [extender.configuration(managedResources=managed)]})

        lab.add(pod("plain", 1000), pod("gadget", 1000, limits={WIDGET: "1"}))

        assert lab.wait_until_placed(2) == {"plain": "roomy", "gadget": "small"}
    assert [name_of(request["Pod"]) for request in extender.requests["filter"]] == ["gadget"]


def test_tls_is_verified_in_both_directions(lab, scheduler):
    client, web = lab.ca.issue("extender-client"), lab.create(pod("web", 1000))
    identity = {"certFile": str(client.cert), "keyFile": str(client.key)}
    with Extender(lab.serving.server_context(lab.ca.cert), filter=only("small")) as extender:

        def start(**trust):
            return scheduler.start(
                config={"extenders": [extender.configuration(enableHTTPS=True, tlsConfig=identity | trust)]}
            )

        misled = start(caFile=str(Authority(lab.dir, "stranger").cert))
        lab.wait_until_refused(web, "certificate")
        misled.stop()
        assert extender.requests["filter"] == []

        start(caData=base64.b64encode(lab.ca.cert.read_bytes()).decode())

        assert lab.wait_until_bound(web) == "small"


def test_a_slow_extender_stalls_neither_the_lease_nor_the_watches(lab, scheduler):
    answer = threading.Event()
    with Extender(filter=lambda request: answer.wait(60) and {"NodeNames": request["NodeNames"]}) as extender:
        entry = extender.configuration(nodeCacheCapable=True, httpTimeout="60s")
        scheduler.start_leader(*SHORT_LEASE, config={"extenders": [entry]})
        web = lab.create(pod("web", 1000))
        wait_for(lambda: extender.requests["filter"], 20, "a request")

        lab.create(pod("squatter", 64000, nodeName="roomy"))
        renewals = set()
        wait_for(lambda: renewals.add(lab.lease()["renewTime"]) or len(renewals) > 3, 20, "the lease to be renewed")
        assert not node_of(lab.get(web))
        answer.set()

        assert lab.wait_until_bound(web) == "small"


def test_an_extender_that_never_answers_times_out(lab, scheduler):
    done = threading.Event()
    with Extender(filter=lambda _: done.wait(60) and {}) as extender:
        scheduler.start(config={"extenders": [extender.configuration(httpTimeout="300ms")]})

        lab.wait_until_refused(web := lab.create(pod("web")), "within 300ms")

        assert extender.requests["filter"]
        holds_for(lambda: not node_of(lab.get(web)), 1, "it is pending")
        done.set()
