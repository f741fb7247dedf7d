"""A slow admission webhook, or a server that is short of seats, must not hold up what it does not concern."""

import base64
import json
import ssl
import threading
from collections import Counter

import pytest

from lab import holds_for, wait_for
from lab.endpoints import Endpoints
from lab.objects import make, node, pod, priorities
from lab.servers import Server

FAST = {"clientConnection": {"qps": 5000, "burst": 5000}}
FLOW_CONTROL = "/apis/flowcontrol.apiserver.k8s.io/v1"


class Stall(Server):
    """Answers nothing until it is released, apart from dry runs, which it refuses."""

    def __init__(self, lab):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(lab.serving.cert, lab.serving.key)
        super().__init__(tls)
        self.lab, self.released, self.namespaces = lab, threading.Event(), []

    def serve(self, exchange):
        review = json.loads(exchange.body)
        request = review.pop("request")
        if not request["dryRun"]:
            self.namespaces.append(request["namespace"])
            self.released.wait()
        response = {"uid": request["uid"], "allowed": not request["dryRun"]}
        exchange.reply(200, json.dumps(review | {"response": response}).encode())

    def install(self, namespaces, operation, resource):
        self.lab.add(*(make("Namespace", name, {"labels": {"slow": "yes"}}) for name in namespaces))
        rule = {"apiGroups": ["*"], "apiVersions": ["v1"], "operations": [operation], "resources": [resource]}
        hook = {
            "name": "stall.example.test",
            "clientConfig": {"url": self.url, "caBundle": base64.b64encode(self.lab.ca.cert.read_bytes()).decode()},
            "namespaceSelector": {"matchLabels": {"slow": "yes"}},
            "rules": [rule, rule | {"operations": ["CREATE"], "resources": ["configmaps"]}],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "admissionReviewVersions": ["v1"],
        }
        self.lab.create(make("MutatingWebhookConfiguration", "stall", webhooks=[hook]))
        probe = f"/api/v1/namespaces/{namespaces[0]}/configmaps?dryRun=All"
        wait_for(lambda: self.lab.exchange("POST", probe, make("ConfigMap", "probe"))[0] == 400, 10, "the webhook")


@pytest.fixture
def stall(lab, berth):
    lab.add(*priorities(low=1, high=100))
    with Stall(lab) as server:
        yield server
        server.released.set()


def crowd(namespace, count, millicpu=1, **spec):
    return [pod(f"{namespace}-{i}", millicpu, 1, namespace=namespace, **spec) for i in range(count)]


def is_served(lab):
    """A pod is bound and one is refused, and each is told so."""
    lab.add(plain := pod("plain"), huge := pod("huge", 64000))
    lab.wait_until_bound(plain)
    lab.wait_for_event(plain, "Scheduled")
    lab.wait_until_refused(huge, "Insufficient cpu")
    return lab.wait_for_event(huge, "FailedScheduling")


@pytest.mark.parametrize(
    ("namespaces", "each", "millicpu", "operation", "resource"),
    [
        (1, 300, 1, "CREATE", "pods/binding"),
        (36, 6, 1, "CREATE", "pods/binding"),
        (2, 60, 64000, "UPDATE", "pods/status"),
        (2, 60, 1, "CREATE", "events"),
    ],
)
def test_other_namespaces_are_served(lab, scheduler, stall, namespaces, each, millicpu, operation, resource):
    names = [f"slow-{i}" for i in range(namespaces)]
    stall.install(names, operation, resource)
    lab.add(*(node(f"n{i}") for i in range(4)))
    lab.add(*(one for name in names for one in crowd(name, each, millicpu, priorityClassName="high")))
    scheduler.start(config=FAST)

    wait_for(lambda: len(stall.namespaces) >= 16, 20, "requests to stall")
    assert is_served(lab)
    assert len(stall.namespaces) <= 80


def test_other_namespaces_are_served_while_victims_cannot_be_deleted(lab, scheduler, stall):
    stall.install(["slow"], "DELETE", "pods")
    lab.add(node("n0", 10000), node("n1", 200), *crowd("slow", 100, 100, nodeName="n0", priorityClassName="low"))
    lab.add(pod("urgent", 10000, priorityClassName="high"))
    scheduler.start(config=FAST)

    wait_for(lambda: len(stall.namespaces) >= 16, 20, "deletions to stall")
    assert is_served(lab)


def test_a_crowd_of_preemptors_whose_victims_stall_holds_up_no_pod_behind_it(lab, scheduler, stall):
    stall.install(["slow"], "UPDATE", "pods/status")
    lab.add(node("n0", 10000), node("n1", 200), *crowd("slow", 100, 100, nodeName="n0", priorityClassName="low"))
    lab.add(*crowd("default", 30, 300, priorityClassName="high"))
    scheduler.start(config=FAST)

    wait_for(lambda: len(stall.namespaces) >= 16, 20, "marks to stall")
    assert is_served(lab)


def test_held_up_pods_keep_their_room_and_avoid_a_node_cordoned_since(lab, scheduler, stall):
    stall.install(["slow"], "CREATE", "pods/binding")
    lab.add(first := node("n0", 10000))
    lab.add(*crowd("slow", 100, 100, priorityClassName="high"))
    endpoints = Endpoints(lab)
    process = scheduler.start(*endpoints.flags(), config=FAST)
    wait_for(lambda: len(stall.namespaces) == 32, 20, "binds to stall")

    lab.add(plain := pod("plain"))
    lab.wait_until_refused(plain, "Insufficient cpu")
    metrics = endpoints.metrics()
    labels = f'client="scheduler",host="127.0.0.1:{lab.port}",lane="ordinary"'
    assert metrics[f"berth_requests_held_up{{{labels}}}"] == 68
    assert metrics[f'berth_request_slots{{{labels},pool="slow"}}'] == 32

    lab.patch(first, {"spec": {"unschedulable": True}})
    lab.add(node("n1", 20000))
    assert lab.wait_until_bound(plain) == "n1"
    holds_for(lambda: len(stall.namespaces) == 32, 2, "no more binds to leave")
    stall.released.set()
    assert Counter(lab.wait_until_placed(101).values()) == {"n0": 32, "n1": 69}
    assert process.log().count('may be the cause" namespace="slow" request="POST pods/binding"') == 1


@pytest.mark.private("--max-requests-inflight=20", "--max-mutating-requests-inflight=20")
def test_a_server_that_refuses_is_asked_less_often(lab, scheduler):
    level = {"nominalConcurrencyShares": 20, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}}
    rule = {"verbs": ["*"], "apiGroups": [""], "resources": ["pods/binding"], "namespaces": ["*"]}
    schema = {
        "priorityLevelConfiguration": {"name": "narrow"},
        "matchingPrecedence": 200,
        "rules": [{"subjects": [{"kind": "User", "user": {"name": "system:kube-scheduler"}}], "resourceRules": [rule]}],
    }
    for plural, spec in ("prioritylevelconfigurations", {"type": "Limited", "limited": level}), ("flowschemas", schema):
        lab.call("POST", f"{FLOW_CONTROL}/{plural}", {"metadata": {"name": "narrow"}, "spec": spec})
    wait_for(lambda: lab.call("GET", f"{FLOW_CONTROL}/flowschemas/narrow")["status"], 10, "the schema")
    lab.add(*(node(f"n{i}") for i in range(3)), *crowd("default", 300))
    endpoints = Endpoints(lab)
    process = scheduler.start(*endpoints.flags(), config=FAST)

    lab.wait_until_placed(300, seconds=90)
    refusals = f'rest_client_requests_total{{code="429",host="127.0.0.1:{lab.port}",method="POST"}}'
    assert endpoints.metrics()[refusals] < 150
    assert "The server asks for fewer requests" in process.log()
