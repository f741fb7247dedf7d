"""berth's admission against the real API server's, and --server-dry-run."""

import base64
import json
import re
import ssl
from random import Random

import pytest

from lab.api import API_VERSIONS, collection, plural
from lab.objects import claim, make, name_of, node, pod, priorities, workload
from lab.process import wait_for
from lab.servers import Server
from offline import listing

ENFORCE = "pod-security.kubernetes.io/enforce"
HUGE = node("n1", 10**7, room={"memory": "9Ti", "pods": "999", "ephemeral-storage": "9Ti"})


def dry_create(lab, obj):
    """The stored object and None, or None and why it is refused."""
    status, body = lab.exchange("POST", collection(obj["kind"], obj["metadata"]["namespace"]) + "?dryRun=All", obj)
    return (body, None) if status == 201 else (None, body["message"])


def simulate(berth, lab, objects, *flags, user="admin", status=None):
    arguments = ("simulate", "--live", "-f-", "-ojson", "--kubeconfig", lab.kubeconfig(user), *flags)
    return berth.run(*arguments, stdin=listing(objects), status=status).json


def refusals(answer):
    pending = {each["pod"].split("/")[1]: each["message"] for each in answer["pending"]}
    return {name: message for name, message in pending.items() if "nodes are available" not in message}


def maybe(random, chance, **choices):
    return {key: random.choice(values) for key, values in choices.items() if random.random() < chance}


def insecure_pod(random, name, namespace):
    """Hardened, and then weakened in a few ways."""
    shared = {
        "runAsNonRoot": [True, False, None],
        "runAsUser": [0, 7],
        "seccompProfile": [{"type": "Unconfined"}, {"type": "RuntimeDefault"}, None],
        "appArmorProfile": [{"type": "Unconfined"}, {"type": "RuntimeDefault"}],
        "seLinuxOptions": [{"type": "container_engine_t"}, {"type": "container_t"}, {"type": "spc_t"}, {"role": "r"}],
    }
    added = [{"drop": ["ALL"], "add": [each]} for each in ("NET_BIND_SERVICE", "CHOWN", "NET_ADMIN")]
    sysctls = ("net.ipv4.tcp_syncookies", "net.ipv4.tcp_rmem", "net.ipv4.tcp_fin_timeout", "kernel.msgmax")

    def container(name):
        context = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
        context |= maybe(random, 0.06, **shared, capabilities=[*added, {}], allowPrivilegeEscalation=[True, None])
        return {"name": name, "image": "app:1", "securityContext": context}

    context = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    context |= maybe(random, 0.1, **shared, sysctls=[[{"name": each, "value": "1"}] for each in sysctls])
    sources = [{"hostPath": {"path": "/a"}}, {"nfs": {"server": "a", "path": "/"}}, {"secret": {"secretName": "a"}}, {}]
    probes = [{"tcpSocket": {"port": 1, "host": "a"}}, {"httpGet": {"port": 1}}]
    ports = [[{"containerPort": 1}], [{"containerPort": 1, "hostPort": 1}]]
    spec = {
        "securityContext": context,
        "containers": [container("main") | maybe(random, 0.1, livenessProbe=probes, ports=ports)],
        **maybe(random, 0.3, initContainers=[[container("init")]], volumes=[[{"name": "v"} | s] for s in sources]),
        **maybe(random, 0.03, hostPID=[True], hostIPC=[True], hostNetwork=[True]),
    }
    return make("Pod", name, {"namespace": namespace}, spec=spec)


def test_pod_security_agrees_with_the_server(lab, berth, seed, size):
    random, versions = Random(seed), ("latest", "v1.20", "v1.24", "v1.28", "v1.31", "v1.33")
    spaces = [
        make("Namespace", f"{level}-{n}", {"labels": {ENFORCE: level, f"{ENFORCE}-version": version}})
        for level in ("baseline", "restricted")
        for n, version in enumerate(versions)
    ]
    lab.add(HUGE, *spaces)
    pods = [insecure_pod(random, f"p{n}", name_of(random.choice(spaces))) for n in range(300 * size)]

    def reasons(message):
        return re.sub(r" \([^)]*\)", "", message.partition("violates PodSecurity ")[2])

    expected = {name_of(each): reasons(why) for each in pods if (why := dry_create(lab, each)[1])}
    assert len(pods) / 5 < len(expected) < len(pods) * 4 / 5
    assert {name: reasons(why) for name, why in refusals(simulate(berth, lab, pods)).items()} == expected


def amounts(random, chance):
    return maybe(random, chance, cpu=["100m", "200m", "400m"], memory=["100Mi", "200Mi", "400Mi"])


def limit_range(random, meta):
    rules = [
        {"type": "Container", "default": {"cpu": "300m"}, "defaultRequest": {"cpu": "150m", "memory": "50Mi"}},
        {"type": "Container", "min": {"cpu": "200m"}},
        {"type": "Container", "max": {"cpu": "300m", "memory": "400Mi"}},
        {"type": "Container", "maxLimitRequestRatio": {"cpu": "2"}, "default": {"cpu": "400m"}},
        {"type": "Pod", "max": {"memory": "500Mi"}},
        {"type": "Pod", "min": {"cpu": "300m"}},
    ]
    return make("LimitRange", "bounds", meta, spec={"limits": [random.choice(rules)]})


def resource_quota(random, meta):
    hard = maybe(random, 0.3, **{key: ["300m", "1"] for key in ("cpu", "requests.cpu", "limits.cpu")})
    hard |= maybe(random, 0.2, **{"limits.memory": ["500Mi"], "count/pods": ["1", "2"]}) | {
        "pods": random.choice("122")
    }
    classes = [
        {"scopeSelector": {"matchExpressions": [{"scopeName": "PriorityClass", "operator": each, "values": ["high"]}]}}
        for each in ("In", "NotIn")
    ]
    scope = random.choice([{}, {}, {"scopes": ["Terminating"]}, {"scopes": ["NotBestEffort"]}, *classes])
    if scope:
        hard.pop("count/pods", None)
    used = {key: "1" if "pods" in key else "100m" if "cpu" in key else "100Mi" for key in hard}
    return make("ResourceQuota", "share", meta, spec={"hard": hard} | scope, status={"hard": hard, "used": used})


def sized_pod(random, name):
    def container(name):
        resources = {"requests": amounts(random, 0.6), "limits": maybe(random, 0.6, cpu=["400m"], memory=["400Mi"])}
        return {"name": name, "image": "app:1", "resources": resources}

    first = [[container("init")], [container("side") | {"restartPolicy": "Always"}]]
    spec = maybe(random, 0.3, initContainers=first, activeDeadlineSeconds=[60], priorityClassName=["high"])
    return make("Pod", name, {"namespace": name}, spec=spec | {"containers": [container("main")]})


def test_limit_ranges_and_quotas_agree_with_the_server(lab, berth, seed, size):
    random = Random(seed)
    pods = [sized_pod(random, f"p{n}") for n in range(100 * size)]
    lab.add(HUGE, *priorities(high=9), *(make("Namespace", name_of(each)) for each in pods))
    for rule in (limit_range, resource_quota):
        lab.add(*(rule(random, {"namespace": name_of(each)}) for each in pods if random.random() < 0.6))
    none = {"pods": "0"}
    lab.create(make("ResourceQuota", "last", spec={"hard": none}, status={"hard": none, "used": none}))
    wait_for(lambda: "exceeded" in (dry_create(lab, pod("probe"))[1] or ""), 10, "the server's cache of quotas")

    def rule_of(message):
        return re.search(r"exceeded quota|failed quota|usage per|ratio per|Invalid value", message)[0]

    expected = {name_of(each): rule_of(why) for each in pods if (why := dry_create(lab, each)[1])}
    assert {"exceeded quota", "failed quota", "usage per"} <= set(expected.values())
    assert len(expected) < len(pods) * 4 / 5
    assert {name: rule_of(why) for name, why in refusals(simulate(berth, lab, pods)).items()} == expected


class Injector(Server):
    """Adds a 1-CPU proxy to every pod, and refuses those labelled banned."""

    def serve(self, exchange):
        review = json.loads(exchange.body)
        request = review.pop("request")
        proxy = {"name": "proxy", "image": "proxy:1", "resources": {"requests": {"cpu": "1"}}}
        patch = base64.b64encode(json.dumps([{"op": "add", "path": "/spec/containers/-", "value": proxy}]).encode())
        response = {"allowed": True, "patchType": "JSONPatch", "patch": patch.decode()}
        if request["object"]["metadata"]["labels"]["app"] == "banned":
            response = {"allowed": False, "status": {"message": "not that one"}}
        exchange.reply(200, json.dumps(review | {"response": response | {"uid": request["uid"]}}).encode())


@pytest.fixture
def injecting(lab):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(lab.serving.cert, lab.serving.key)
    with Injector(tls) as server:
        hook = {
            "name": "inject.example.test",
            "clientConfig": {"url": server.url, "caBundle": base64.b64encode(lab.ca.cert.read_bytes()).decode()},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        configuration = lab.create(make("MutatingWebhookConfiguration", "inject", webhooks=[hook]))
        lab.add(node("n1", 3000))
        wait_for(lambda: dry_create(lab, pod("banned"))[1], 10, "the webhook")
        yield lab
        lab.delete(configuration)
        wait_for(lambda: dry_create(lab, pod("banned"))[0], 10, "the webhook to go")


def test_a_dry_run_shows_what_webhooks_do_and_changes_nothing(injecting, berth):
    lab, mounted = injecting, pod("db")
    mounted["spec"]["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    release = [
        workload("Deployment", pod("web", 400), replicas=3),
        workload("Deployment", pod("banned")),
        workload("StatefulSet", mounted, replicas=0, volumeClaimTemplates=[claim("data", "fast")]),
        make("ConfigMap", "settings", data={"a": "b"}),
    ]
    assert len(simulate(berth, lab, release, status=0)["placed"]) == 4
    before = lab._etcd_keys()

    answer = simulate(berth, lab, release, "--server-dry-run", status=1)

    assert answer["utilisation"]["cpu"]["requested"] == 2 * 1400
    assert ["not that one" in why for why in refusals(answer).values()] == [True]
    assert (len(answer["pending"]), answer["refused"], answer["warnings"]) == (2, [], [])
    assert lab._etcd_keys() == before
    assert all("dryRun=All" in entry["requestURI"] for entry in lab.audit("deployments", writes=True))


def test_a_dry_run_has_the_last_word_on_any_kind(lab, berth):
    lab.add(node("n1"), make("ConfigMap", "fixed", immutable=True, data={"a": "b"}))
    broken = workload("Deployment", pod("broken", dnsPolicy="Sometimes"))
    custom = {"apiVersion": "example.test/v1", "kind": "Widget", "metadata": {"name": "w"}}
    release = [make("ConfigMap", "fixed", data={"a": "c"}), broken, custom, workload("Deployment", pod("web"))]

    simulate(berth, lab, release, "--gate", status=0)
    faults = simulate(berth, lab, release, "--gate", "--server-dry-run", status=1)["gate"]

    assert [(each["object"], each["reason"]) for each in faults] == [
        (name, "Refused") for name in ("ConfigMap/default/fixed", "Deployment/default/broken", "Widget/default/w")
    ]
    simulate(berth, lab, release[-1:], "--gate", "--server-dry-run", status=0)


def test_a_dry_run_without_a_verdict_is_not_known(lab, berth):
    lab.add(node("n1"))
    lab.add_user("reader", {"apiGroups": ["*"], "resources": ["*"], "verbs": ["list"]})
    web = workload("Deployment", pod("web"))
    fresh = [make("Namespace", "new"), workload("Deployment", pod("web", namespace="new"))]

    for release, user in (([web], "reader"), (fresh, "admin")):
        faults = simulate(berth, lab, release, "--gate", "--server-dry-run", user=user, status=1)["gate"]
        assert [each["reason"] for each in faults] == ["NotKnown"]
        assert len(simulate(berth, lab, release, "--server-dry-run", user=user, status=1)["placed"]) == 1
    assert "needs --live" in berth.run("simulate", "--server-dry-run", "-f-", stdin=listing([web]), status=2).stderr


def test_a_drain_does_without_the_rights_to_policies(lab, berth, kubelet, scheduler):
    """Its pod names a RuntimeClass, which must not be taken for missing."""
    later = {"limitranges", "resourcequotas", "runtimeclasses"}
    readable = sorted({plural(kind) for kind in API_VERSIONS} - later)
    lab.add_user(
        "operator",
        {"apiGroups": ["*"], "resources": readable, "verbs": ["get", "list", "watch"]},
        {"apiGroups": [""], "resources": ["nodes", "pods/eviction"], "verbs": ["patch", "create"]},
    )
    lab.add(node("n1"), workload("ReplicaSet", pod("web", runtimeClassName="sandbox")))
    lab.start_controllers("replicaset")
    scheduler.start()
    lab.wait_until_placed(1)
    lab.add(node("n2"))

    result = berth.run("drain", "n1", "--timeout=60s", "--kubeconfig", lab.kubeconfig("operator"))

    assert all(each in result.stderr for each in later)
    assert list(lab.placements().values()) == ["n2"]
