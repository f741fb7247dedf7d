import os
import pty
import subprocess

import pytest

from lab import ROOT
from lab.objects import (
    ZONE,
    apart,
    budget,
    claim,
    make,
    mounting,
    node,
    one_of,
    pod,
    priorities,
    scheduler_configuration,
    spread,
    storage_class,
    term,
    volume,
    workload,
)
from offline import ask, immediate_class, listing, read, served, taint

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def on_port(obj):
    obj["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
    return obj


CAUSES = {
    "room": (
        [node("n1"), node("n2"), pod("a", 3500, nodeName="n1"), pod("b", 3900, nodeName="n2"), pod("web", 2000)],
        "fits on no node: both nodes have too little cpu (nearest is n1: asks 2, 500m free).",
        "lower its cpu request from 2 to 500m",
    ),
    "own pool": (
        [node("n1", labels={"pool": "a"}, unschedulable=True), node("n2"), pod("web", nodeSelector={"pool": "a"})],
        "fits on no node: the only node meant for it is cordoned.",
        "uncordon n1",
    ),
    "taint": (
        [node("n1", taints=[taint("team", "data")]), pod("web")],
        "the only node has a taint that it does not tolerate (on n1: does not tolerate team=data:NoSchedule).",
        "tolerate team=data:NoSchedule",
    ),
    "sick node": (
        [node("n1", taints=[taint("node.kubernetes.io/disk-pressure")]), pod("web")],
        "does not tolerate node.kubernetes.io/disk-pressure:NoSchedule).",
        "clear the cause of taint node.kubernetes.io/disk-pressure on n1",
    ),
    "misspelt label": (
        [node("n1"), node("n2", labels={"pool": "general"}), pod("web", nodeSelector={"pool": "genral"})],
        "both nodes are ruled out by its node selector or affinity",
        "change its nodeSelector to pool=general",
    ),
    "port": (
        [node("n1"), on_port(pod("old", nodeName="n1")), on_port(pod("web"))],
        "(on n1: port 80/TCP is taken by pod default/old).",
        "take pod default/old off n1",
    ),
    "tainted zone": (
        [
            node("n1"),
            node("n2", zone="b", taints=[taint("team")]),
            pod("old", app="web", nodeName="n1"),
            pod("web", **spread("web")),
        ],
        "the only node meant for it would break its topology spread",
        f"set nodeTaintsPolicy: Honor on its spread over {ZONE}",
    ),
    "pinned by a volume": (
        [
            node("n1", 50),
            node("n2"),
            volume("disk", "local", "n1"),
            claim("data", "local", volumeName="disk"),
            pod("web", **mounting("data")),
        ],
        "the only node meant for it has too little cpu",
        "lower its cpu request from 100m to 50m",
    ),
    "gate": (
        [node("n1"), pod("web", schedulingGates=[{"name": "quota"}])],
        "is held back by scheduling gate quota.",
        "remove its scheduling gate",
    ),
    "missing class": (
        [node("n1"), claim("data", "fast"), pod("web", **mounting("data"))],
        "its claim data has no volume, and its storage class fast does not exist.",
        None,
    ),
    "slow provisioner": (
        [node("n1"), immediate_class("fast"), served(claim("data", "fast")), pod("web", **mounting("data"))],
        "its claim data waits for disk.example.test to make its volume.",
        None,
    ),
    "missing claim": ([node("n1"), pod("web", **mounting("data"))], 'persistentvolumeclaim "data" not found.', None),
    "no nodes": ([pod("web")], "fits on no node: there are none.", None),
}


@pytest.mark.parametrize(("objects", "cause", "remedy"), CAUSES.values(), ids=CAUSES)
def test_leads_with_the_cause_and_offers_the_mildest_remedy(berth, objects, cause, remedy):
    text, answer = read(berth, objects, "explain", "web", status=1), ask(berth, objects, "explain", "web", status=1)
    assert cause in answer["cause"]
    assert answer["headline"] == text.splitlines()[0]
    assert answer["node"] is None
    assert answer["message"]
    assert [each["text"] for each in answer["suggestions"][:1]] == ([remedy] if remedy else [])
    assert not remedy or remedy in text


def test_a_node_lists_every_rule_that_it_fails_once(berth):
    two_ports = pod("web", 9000, nodeSelector={"pool": "a"})
    two_ports["spec"]["containers"][0]["ports"] = [{"containerPort": n, "hostPort": n} for n in (80, 443)]
    holder = pod("old", nodeName="n1") | {"spec": two_ports["spec"] | {"nodeName": "n1"}}
    objects = [node("n1", unschedulable=True, taints=[taint("team")]), holder, two_ports]
    reasons = ask(berth, objects, "explain", "web", status=1)["nodes"][0]["reasons"]
    plugins = ["NodeUnschedulable", "TaintToleration", "NodeAffinity", "NodePorts", "NodeResourcesFit"]
    assert [reason["plugin"] for reason in reasons] == plugins
    assert "80/TCP" in reasons[3]["detail"]
    assert "443/TCP" in reasons[3]["detail"]


def test_a_bound_pod_is_judged_off_its_node(berth):
    alone = [node("n1"), pod("web", 4000, nodeName="n1")]
    assert ask(berth, alone, "explain", "web", status=0)["cause"] == "default/web is on n1, the only node that it fits."
    assert "still fits there, but would now go to n2" in read(berth, [*alone, node("n2", 16000)], "explain", "web")
    tainted = [*alone, node("n1", taints=[taint("team")])]
    assert "would not be put there now, because of taints." in read(berth, tainted, "explain", "web", status=1)


def test_names_the_victim_even_when_it_is_the_last_to_hold_a_term(berth):
    objects = [node("n1"), *priorities(high=9), pod("old", nodeName="n1", **apart("web"))]
    objects.append(pod("web", priorityClassName="high"))
    answer = ask(berth, objects, "explain", "web", status=1)
    assert answer["preemption"] == {"node": "n1", "victims": ["default/old"]}
    assert "pod default/old keeps pods with app=web out of" in answer["nodes"][0]["reasons"][0]["detail"]


@pytest.mark.parametrize(("least", "victim"), [(0, "default/a"), (1, "default/b")])
def test_a_budget_without_a_status_gets_one(berth, least, victim):
    ready = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
    objects = [node("n1"), node("n2"), budget("a", minAvailable=least), pod("web", priority=9)]
    objects += [pod("a", 4000, nodeName="n1") | ready, pod("b", 4000, nodeName="n2", priority=1) | ready]
    assert ask(berth, objects, "explain", "web", status=1)["preemption"]["victims"] == [victim]


def test_a_waiting_preemptor_names_its_victim(berth):
    victim = pod("old", 4000, nodeName="n1")
    victim["metadata"] |= {"deletionTimestamp": "2024-01-01T00:00:30Z", "finalizers": ["example.test/hold"]}
    victim["status"] = {
        "conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]
    }
    waiting = pod("web", priority=9) | {"status": {"nominatedNodeName": "n1"}}
    headline, detail, *_ = read(berth, [node("n1"), victim, waiting], "explain", "web", status=1).splitlines()
    assert headline == "default/web is waiting for a pod that it preempted to leave."
    assert "is waiting for pod default/old to leave node n1: it has been terminating for" in detail
    assert "example.test/hold" in detail


def test_stays_one_screen_long_at_5000_nodes(berth):
    objects = [
        node(f"n{i}", 100 + i % 900, labels={"pool": str(i % 9)}, taints=[taint(f"team-{i % 50}")] * (i % 3 == 0))
        | ({"spec": {"unschedulable": True}} if i % 7 == 0 else {})
        for i in range(5000)
    ]
    text = read(berth, [*objects, pod("web", 2000, nodeSelector={"pool": "4"})], "explain", "web", status=1)
    assert len(text.splitlines()) <= 30
    assert "lower its cpu request from 2 to 995m" in text


def test_one_node_in_full(berth):
    objects = [node("n1"), node("n2", taints=[taint("team")]), pod("old", 3950, nodeName="n2"), pod("web")]
    text = read(berth, objects, "explain", "web", "--node", "n2", status=0)
    assert text.startswith(
        "default/web does not fit on n2: does not tolerate team:NoSchedule; cpu: asks 100m, 50m free."
    )
    assert "tolerate team:NoSchedule, and lower its cpu request from 100m to 50m" in text
    assert "default/old" in text
    assert "ranks 1 of 1" in read(berth, objects, "explain", "web", "--node", "n1", status=0)


@pytest.mark.parametrize(
    "name", ["deploy/web -n shop", "shop/deployment/web", "deployments.apps/web -n shop", "deploy web -n shop"]
)
def test_a_workload_is_explained_by_its_first_pod_that_does_not_fit(berth, name):
    objects = [node("n1"), node("n2"), workload("Deployment", pod("web", namespace="shop", **apart("web")), replicas=3)]
    answer = ask(berth, objects, "explain", *name.split(), status=1)
    counts = {"bound": 0, "placed": 2, "pending": 1, "preempted": 0}
    assert answer["workload"] == {"kind": "Deployment", "name": "shop/web", **counts}
    assert "both nodes are near a pod that it must avoid" in answer["cause"]


def test_a_pod_wins_over_a_workload_of_the_same_spelling(berth):
    objects = [node("n1"), pod("web", namespace="ds"), workload("DaemonSet", pod("web"))]
    assert ask(berth, objects, "explain", "ds/web", status=0)["pod"] == "ds/web"
    assert ask(berth, objects, "explain", "default/ds/web", status=0)["pod"] == "default/web-n1"


def test_pending_pods_are_grouped_by_cause(berth):
    objects = [
        node("n1"),
        pod("a", 5000),
        pod("b", 6000, namespace="shop"),
        pod("c", nodeSelector={"x": "y"}),
        pod("d"),
    ]
    causes = ask(berth, objects, "explain", status=1)["causes"]
    assert [(cause["pods"], cause["fits"]) for cause in causes] == [
        (["default/a", "shop/b"], False),
        (["default/c"], False),
        (["default/d"], True),
    ]
    assert read(berth, objects, "explain", status=1).startswith("4 pods are pending, with 3 causes.")
    assert ask(berth, objects, "explain", "-n", "shop", status=1)["pendingCount"] == 1
    assert read(berth, objects[:1], "explain", status=0) == "No pod is pending.\n"


def test_manifests_are_admitted_and_served_objects_are_not(berth):
    urgent = make("PriorityClass", "usual", value=5, globalDefault=True)
    crowd = [node("n1"), urgent, served(pod("old", 4000, nodeName="n1", priority=0))]
    assert ask(berth, [pod("web"), *crowd], "explain", "web")["preemption"]["victims"] == ["default/old"]
    assert ask(berth, [served(pod("web", priority=0)), *crowd], "explain", "web")["preemption"] is None
    assert ask(berth, [pod("web", priorityClassName="system-node-critical"), *crowd], "explain", "web")["preemption"]
    assert "PriorityClass gone" in ask(berth, [pod("web", priorityClassName="gone")], "explain", "web")["warnings"][0]

    by_revision = {"podAntiAffinity": {REQUIRED: [term("web", ZONE) | {"matchLabelKeys": ["revision"]}]}}
    for revision, fits in (("1", False), ("2", True)):
        objects = [node("n1"), pod("old", app="web", labels={"revision": "1"}, nodeName="n1")]
        objects.append(pod("web", labels={"revision": revision}, affinity=by_revision))
        assert ask(berth, objects, "explain", "web")["nodes"][0]["fits"] == fits

    classless = claim("data", None)
    default = storage_class("usual")
    default["metadata"]["annotations"] = {"storageclass.kubernetes.io/is-default-class": "true"}
    ask(berth, [node("n1"), classless, pod("web", **mounting("data")), default], "explain", "web", status=0)
    scratch = {"name": "tmp", "ephemeral": {"volumeClaimTemplate": {"spec": classless["spec"]}}}
    ask(berth, [node("n1"), pod("web", volumes=[scratch]), default], "explain", "web", status=0)


def test_says_what_it_cannot_judge(berth, tmp_path):
    config = tmp_path / "config.json"
    extenders = [{"urlPrefix": "http://127.0.0.1:1", "filterVerb": "filter"}]
    config.write_text(str(scheduler_configuration(extenders=extenders)))
    answer = ask(berth, [node("n1"), pod("web", schedulerName="batch")], "explain", "web", "--config", config, status=0)
    assert [text.split(":")[0].split(",")[0] for text in answer["warnings"]] == [
        "extenders are skipped",
        "no profile is called batch",
    ]


@pytest.mark.parametrize(
    ("args", "error"),
    [
        ("shop/wbe-0", 'Pod "wbe-0" was not found in namespace shop; did you mean shop/web-0?'),
        ("web-0", "did you mean shop/web-0?"),
        ("shop/web-0 --node worker-l", "did you mean worker-1?"),
        ("shop/secret/web", "neither a pod nor a workload"),
        ("sts/web", 'StatefulSet "web" was not found'),
        ("/", "was not found"),
        ("a b", 'unexpected argument "b"'),
        ("--node worker-1", "--node needs a pod"),
    ],
)
def test_a_bad_question_gets_one_line(berth, args, error):
    objects = [node("worker-1"), pod("web-0", namespace="shop")]
    result = berth.run("explain", *args.split(), "-f", "-", stdin=listing(objects), status=2)
    assert not result.stdout
    assert error in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("args", ["explain web", "explain web --node n1", "explain", "simulate"])
def test_control_characters_never_reach_the_terminal(berth, args):
    evil = "\x1b[2J\r\x9b"
    objects = [node("n1", labels={evil: evil}, taints=[taint(evil)]), pod("web", schedulerName=evil)]
    objects.append(pod(evil, tolerations=[{"operator": "Exists"}]))
    result = berth.run(*args.split(), "-f", "-", stdin=listing(objects), status=1)
    assert "\\x1b[2J" in result.stdout
    assert (result.stdout + result.stderr).replace("\n", "").isprintable()


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal(berth, env, coloured):
    ours, theirs = pty.openpty()
    command = [berth.path, "explain", "-f", ROOT / "examples/shop"]
    assert subprocess.run(command, stdout=theirs, env=env, timeout=60).returncode == 1
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)


BETA_ZONE, BETA_REGION = "failure-domain.beta.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/region"
IN_TREE = {
    "aws-ebs": ({"awsElasticBlockStore": {"volumeID": "v"}}, "topology.ebs.csi.aws.com/zone"),
    "gce-pd": ({"gcePersistentDisk": {"pdName": "v"}}, "topology.gke.io/zone"),
    "cinder": ({"cinder": {"volumeID": "v"}}, "topology.cinder.csi.openstack.org/zone"),
    "azure-disk": ({"azureDisk": {"diskName": "v", "diskURI": "u"}}, "topology.disk.csi.azure.com/zone"),
}


@pytest.mark.parametrize("plugin", IN_TREE)
@pytest.mark.parametrize(
    ("required", "labels", "translated", "as_written"),
    [
        ({BETA_ZONE: "a", BETA_REGION: "r"}, {}, {"migrated"}, set()),
        ({ZONE: "a"}, {}, {"migrated", "old"}, {"migrated", "old", "no-driver"}),
        ({}, {BETA_ZONE: "a__c"}, {"migrated", "old"}, {"migrated", "old", "no-driver"}),
    ],
)
def test_in_tree_zones_are_translated_on_migrated_nodes(berth, plugin, required, labels, translated, as_written):
    source, key = IN_TREE[plugin]
    region = {"topology.kubernetes.io/region": "r"}
    plugins = {"annotations": {"storage.alpha.kubernetes.io/migrated-plugins": f"x,kubernetes.io/{plugin}"}}
    terms = [{"matchExpressions": [one_of(*each) for each in required.items()]}]
    affinity = {"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}} if required else {}
    objects = [
        node("migrated", labels=region | {key: "a"}),
        node("old", labels=region | {key: "a"}),
        node("no-driver", labels=region),
        node("far", zone="b", labels=region | {key: "b"}),
        *(make("CSINode", name, plugins, spec={"drivers": []}) for name in ("migrated", "no-driver", "far")),
        make("PersistentVolume", "v", {"labels": labels}, spec=source | affinity),
        claim("data", "", volumeName="v"),
        pod("db", **mounting("data")),
    ]

    fitting = {each["name"] for each in ask(berth, objects, "explain", "db")["nodes"] if each["fits"]}

    assert fitting == (as_written if plugin == "azure-disk" else translated)
