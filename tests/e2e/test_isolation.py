"""A slow admission webhook, or a server that is short of seats, must not hold up what it does not concern."""

import base64
import json
import ssl
import threading
import time
from collections import Counter

import pytest

from lab import holds_for, wait_for
from lab.endpoints import Endpoints
from lab.gangs import gang, serve_groups
from lab.objects import make, node, pod, priorities
from lab.servers import Server

FAST = {"clientConnection": {"qps": 5000, "burst": 5000}}
IN_DEFAULT = "fieldSelector=metadata.namespace=default"
FLOW_CONTROL = "/apis/flowcontrol.apiserver.k8s.io/v1"


class Stall(Server):
    """Answers nothing until it is released, apart from dry runs, which it refuses. With a `code` it refuses all."""

    def __init__(self, lab):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(lab.serving.cert, lab.serving.key)
        super().__init__(tls)
        self.lab, self.released, self.namespaces = lab, threading.Event(), []
        self.names, self.code = [], None

    def serve(self, exchange):
        review = json.loads(exchange.body)
        request = review.pop("request")
        if not request["dryRun"]:
            self.names.append(request["name"])
            self.namespaces.append(request["namespace"])
            self.released.wait()
        response = {"uid": request["uid"], "allowed": not request["dryRun"]}
        if self.code and not request["dryRun"]:
            response |= {"allowed": False, "status": {"code": self.code, "message": "not now"}}
        exchange.reply(200, json.dumps(review | {"response": response}).encode())

    def refuse_with(self, code):
        self.code = code
        self.released.set()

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


def held_up(endpoints):
    return sum(
        n for key, n in endpoints.metrics().items() if key.startswith("berth_requests_held_up") and "ordinary" in key
    )


def deletions(lab):
    entries = lab.audit("pods")
    return {entry["objectRef"]["name"] for entry in entries if entry["verb"] == "delete"}


def has_seen_all_so_far(lab, name):
    """The scheduler refuses a new pod, and so has heard of every earlier change to a pod."""
    lab.add(marker := pod(name, 64000))
    lab.wait_until_refused(marker)


def test_an_ordinary_burst_is_not_decided_far_ahead_of_its_binds(lab, scheduler, stall):
    lab.add(make("Namespace", "other"), *(node(f"n{i}", 10000) for i in range(3)))
    lab.add(*crowd("default", 300, 100, priorityClassName="low"))
    lab.add(pod("last", 1, 1, namespace="other"))
    endpoints = Endpoints(lab)
    scheduler.start(*endpoints.flags(), config={"clientConnection": {"qps": 2, "burst": 2}})
    wait_for(lambda: any(lab.placements().values()), 20, "a first bind")

    metrics = endpoints.metrics()
    posts = {key: n for key, n in metrics.items() if key.startswith("rest_client_request_dur") and "POST" in key}
    some_were_slow = len({n for key, n in posts.items() if 'le="0.25"' in key or 'le="+Inf"' in key}) > 1
    undecided = metrics['scheduler_pending_pods{queue="active"}']
    if undecided <= 200 and some_were_slow:
        pytest.skip("the server was so slow that the binds may have stalled")
    assert undecided > 200
    assert held_up(endpoints) == 0
    lab.add(urgent := pod("urgent", 3000, priorityClassName="high"))
    lab.wait_until_bound(urgent)
    assert not deletions(lab)


@pytest.mark.parametrize("as_gang", [False, True])
def test_a_victim_whose_bind_has_not_left_goes_back_to_the_queue(lab, scheduler, stall, as_gang):
    serve_groups(lab)
    stall.install(["slow"], "CREATE", "pods/binding")
    lab.add(node("n0", 3200), *crowd("slow", 32, 100, priorityClassName="low"))
    endpoints = Endpoints(lab)
    scheduler.start(*endpoints.flags(), config=FAST)
    wait_for(lambda: len(stall.names) == 32, 20, "every slot to be taken")
    lab.add(node("n1", 1000, labels={"pool": "second"}))
    lab.add(*(pod(f"late-{i}", 100, 1, namespace="slow", priorityClassName="low") for i in range(10)))
    wait_for(lambda: held_up(endpoints) == 10, 20, "binds to wait")

    spec = {"priorityClassName": "high", "nodeSelector": {"pool": "second"}}
    lab.add(*(urgent := gang("g", 2, 250, **spec) if as_gang else [pod("urgent", 500, **spec)]))
    assert lab.wait_until_bound(urgent[-1]) == "n1"
    lab.add(node("n2", 1000))
    stall.released.set()
    lab.wait_until_placed(44 if as_gang else 43)
    assert not deletions(lab)


@pytest.mark.parametrize("as_gang", [False, True])
def test_no_victim_is_deleted_for_a_preemptor_that_has_gone(lab, scheduler, stall, as_gang):
    serve_groups(lab)
    stall.install(["slow"], "UPDATE", "pods/status")
    lab.add(node("n0", 6000), *crowd("slow", 60, 100, nodeName="n0", priorityClassName="low"))
    spec = {"priorityClassName": "high"}
    lab.add(*(gang("g", 6, 1000, **spec) if as_gang else crowd("default", 6, 1000, **spec)))
    process = scheduler.start("-v=2", config=FAST)
    wait_for(lambda: len(stall.names) == 32, 20, "marks to stall")
    wait_for(lambda: all(one["status"].get("nominatedNodeName") for one in lab.items("Pod", IN_DEFAULT)), 20, "all")

    lab.call("DELETE", "/api/v1/namespaces/default/pods")
    has_seen_all_so_far(lab, "marker")
    stall.released.set()
    wait_for(lambda: process.log().count("Spared a victim") == 60, 20, "all to be spared")
    assert (len(stall.names), deletions(lab)) == (32, set())

    lab.add(heir := pod("heir", 6000, **spec))
    assert lab.wait_until_bound(heir) == "n0"


def test_a_pod_that_counted_on_anothers_victim_looks_again_when_that_stays(lab, scheduler, stall):
    stall.install(["slow"], "UPDATE", "pods/status")
    lab.add(node("n0", 1000), *crowd("slow", 1, 1000, nodeName="n0", priorityClassName="low"))
    lab.add(first := pod("first", 400, priorityClassName="high"))
    endpoints = Endpoints(lab)
    scheduler.start(*endpoints.flags(), config=FAST)
    wait_for(lambda: stall.names, 20, "the mark to stall")
    started = time.monotonic()
    lab.add(second := pod("second", 400, priorityClassName="high"))
    wait_for(lambda: lab.get(second)["status"].get("nominatedNodeName"), 20, "a second nomination")
    lab.delete(first)
    has_seen_all_so_far(lab, "marker")

    stall.refuse_with(403)
    may_have_woken_by_itself = time.monotonic() - started > 3
    wait_for(lambda: len(stall.names) > 1, 20, "the victim to be chosen again")
    wakings = [key for key, n in endpoints.metrics().items() if n and 'event="assignedPodUpdate"' in key]
    assert wakings or may_have_woken_by_itself
    stall.code = None
    assert lab.wait_until_bound(second) == "n0"


def test_an_unrelated_label_gives_no_room_to_less_important_pods(lab, scheduler, stall):
    stall.install(["slow"], "CREATE", "pods/binding")
    lab.add(only := node("n0", 6000), *crowd("slow", 60, 100, priorityClassName="high"))
    process = scheduler.start("-v=2", config=FAST)
    wait_for(lambda: len(stall.names) == 32, 20, "binds to stall")
    lab.add(lesser := pod("lesser", priorityClassName="low"))
    lab.wait_until_refused(lesser)

    lab.patch(only, {"metadata": {"labels": {"unrelated": "yes"}}})
    holds_for(lambda: len(stall.names) == 32, 1, "no more binds to leave")
    stall.released.set()
    lab.wait_until_placed(60, "fieldSelector=metadata.namespace=slow")
    assert "Withdrew a bind, since a node changed" in process.log()
    assert (lab.placements()["lesser"], deletions(lab)) == ("", set())


def test_a_gang_stays_whole_when_a_node_is_cordoned_under_its_binds(lab, scheduler, stall):
    """The first gang has begun to bind, and finishes. The second has not, and moves."""
    serve_groups(lab)
    stall.install(["slow"], "CREATE", "pods/binding")
    begun, unsent = gang("begun", 40, 100, namespace="slow"), gang("unsent", 4, 100, namespace="slow")
    begun[0]["metadata"]["namespace"] = unsent[0]["metadata"]["namespace"] = "slow"
    lab.add(first := node("n0", 4400), *begun)
    endpoints = Endpoints(lab)
    scheduler.start(*endpoints.flags(), config=FAST)
    wait_for(lambda: len(stall.names) == 32, 20, "binds to stall")
    lab.add(*unsent)
    wait_for(lambda: held_up(endpoints) == 12, 20, "both gangs to wait")

    lab.patch(first, {"spec": {"unschedulable": True}})
    lab.add(node("n1", 500), plain := pod("plain"))
    assert lab.wait_until_bound(plain) == "n1"
    holds_for(lambda: len(stall.names) == 32, 1, "no more binds to leave")
    stall.released.set()
    assert Counter(lab.wait_until_placed(45).values()) == {"n0": 40, "n1": 5}


def test_a_webhooks_429_takes_no_slots_from_other_namespaces(lab, scheduler, stall):
    names = [f"slow-{i}" for i in range(6)]
    stall.install(names, "CREATE", "pods/binding")
    stall.refuse_with(429)
    lab.add(node("n0"), *(one for name in names for one in crowd(name, 3)))
    endpoints = Endpoints(lab)
    process = scheduler.start(*endpoints.flags(), config=FAST)

    wait_for(lambda: len(stall.names) >= 18, 20, "refusals")
    labels = f'client="scheduler",host="127.0.0.1:{lab.port}",lane="ordinary"'
    assert endpoints.metrics()[f'berth_request_slots{{{labels},pool="prompt"}}'] > 16
    assert "The server asks for fewer requests" not in process.log()


@pytest.mark.parametrize(("operation", "resource"), [("UPDATE", "pods/status"), ("CREATE", "events")])
def test_a_failing_webhook_pauses_only_its_namespace(lab, scheduler, stall, operation, resource):
    """A shared pause would end with each other namespace's success, and so be retried at once."""
    stall.install(["slow"], operation, resource)
    stall.refuse_with(500)
    lab.add(node("n0"), *crowd("slow", 1, 64000))
    scheduler.start(config=FAST)

    wait_for(lambda: len(stall.names) >= 6, 20, "the pause to grow to seconds")
    tries, started = len(stall.names), time.monotonic()
    for i in range(8):
        lab.add(huge := pod(f"huge-{i}", 64000))
        lab.wait_until_refused(huge)
        lab.wait_for_event(huge, "FailedScheduling")
    assert len(stall.names) - tries <= 1 + (time.monotonic() - started) / 1.6


def test_a_drain_writes_no_log_lines_about_refusals(lab, berth, stall):
    stall.install(["slow"], "CREATE", "pods/eviction")
    stall.refuse_with(429)
    lab.add(node("n0"), node("n1"), *crowd("slow", 2, nodeName="n0"))
    run = berth.start("drain", "n0", "--force", f"--kubeconfig={lab.kubeconfig()}")

    wait_for(lambda: len(stall.names) >= 2, 20, "refusals")
    run.wait_for_log("not now")
    run.stop()
    assert "lanes.c" not in run.log()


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
