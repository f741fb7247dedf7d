"""What `audit` and `roll --status` make of OpenShift's ClusterVersion and MachineConfigPools."""

import json

import pytest

from lab.objects import definition, node

SINCE = "2026-01-02T03:04:05Z"
DRAIN_FAILED = 'Node w1 is reporting: "failed to drain node: w1 after 1 hour"'
POOL_API, VERSION_API = "machineconfiguration.openshift.io/v1", "config.openshift.io/v1"


def conditions(**messages):
    """Each is a status, or a status and a message."""
    pairs = {kind: (given, "") if isinstance(given, str) else given for kind, given in messages.items()}
    return [
        {"type": kind, "status": status, "message": message, "lastTransitionTime": SINCE}
        for kind, (status, message) in pairs.items()
    ]


def version(**given):
    usual = {"Failing": "False", "ReleaseAccepted": "True", "RetrievedUpdates": "False"}
    usual["Progressing"] = ("True", "Working towards 4.16.2")
    status = {"desired": {"version": "4.16.2"}, "conditions": conditions(**usual | given)}
    return {"apiVersion": VERSION_API, "kind": "ClusterVersion", "metadata": {"name": "version"}, "status": status}


def pool(updated=1, spec=None, **given):
    status = {"machineCount": 4, "updatedMachineCount": updated, "conditions": conditions(Updating="True", **given)}
    header = {"apiVersion": POOL_API, "kind": "MachineConfigPool", "metadata": {"name": "worker"}}
    return header | {"spec": spec or {}, "status": status}


def machine(name, of="worker", desired="1", state="Done", reason="", cordoned=False):
    marks = {"currentConfig": f"rendered-{of}-1", "desiredConfig": f"rendered-{of}-{desired}"}
    made = node(name)
    made["metadata"]["annotations"] = {
        f"machineconfiguration.openshift.io/{key}": value
        for key, value in (marks | {"state": state, "reason": reason}).items()
    }
    made.setdefault("spec", {})["unschedulable"] = cordoned
    return made


def answers(berth, *flags, stdin=""):
    """The status, once the audit is seen to agree with it."""
    openshift = berth.run("roll", "--status", "-ojson", *flags, stdin=stdin).json["openshift"]
    stuck = openshift["stuck"] if openshift else []
    audit = berth.run("audit", "--checks=StuckUpgrade", "-ojson", *flags, stdin=stdin, status=int(bool(stuck))).json
    shared = ("object", "severity", "detail", "remedy")
    assert [[each[key] for key in shared] for each in audit["findings"]] == [
        [each[key] for key in shared] for each in stuck
    ]
    assert audit["incomplete"] == (["StuckUpgrade"] if openshift and not openshift["complete"] else [])
    return openshift


def listed(*objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})


UPDATING = machine("w1", desired="2", state="Working", cordoned=True)
FORGOTTEN = machine("w1", cordoned=True)
CASES = {
    "under way": ([UPDATING, version(Upgradeable="False")], None),
    "a cordon with nothing to update": ([FORGOTTEN, pool(4)], None),
    "a cordon in another pool": ([machine("w1", of="worker-gpu", cordoned=True)], None),
    "a cordon within the limit": ([FORGOTTEN, pool(spec={"maxUnavailable": "50%"})], None),
    "a cordon at the limit": (
        [FORGOTTEN, pool(spec={"maxUnavailable": "49%"})],
        ("MachineConfigPool/worker", "NodesUnavailable", "warning", "w1 (cordoned)"),
    ),
    "a failed drain": (
        [machine("w1", state="Degraded"), pool(Degraded="True", NodeDegraded=("True", DRAIN_FAILED))],
        ("MachineConfigPool/worker", "NodeDegraded", "critical", f"since {SINCE}: {DRAIN_FAILED}"),
    ),
    "only the summary": ([pool(Degraded="True")], ("MachineConfigPool/worker", "Degraded", "critical", "1 of 4")),
    "paused and behind": ([pool(spec={"paused": True})], ("MachineConfigPool/worker", "Paused", "warning", "1 of 4")),
    "paused": ([pool(4, {"paused": True})], ("MachineConfigPool/worker", "Paused", "info", "next upgrade")),
    "failing": (
        [version(Failing=("True", "Multiple errors:\n* etcd is degraded\n* dns is down\n"))],
        ("ClusterVersion/version", "Failing", "critical", ": Multiple errors: * etcd is degraded * dns is down"),
    ),
    "slow": ([version(Failing=("Unknown", "on etcd"))], ("ClusterVersion/version", "Failing", "warning", "on etcd")),
    "refused": ([version(ReleaseAccepted="False")], ("ClusterVersion/version", "ReleaseAccepted", "critical", SINCE)),
    "held back": (
        [version(Upgradeable="False", Progressing="False")],
        ("ClusterVersion/version", "Upgradeable", "warning", "minor"),
    ),
}


@pytest.mark.parametrize(("objects", "expected"), CASES.values(), ids=CASES)
def test_what_is_stuck_is_reported_once(berth, objects, expected):
    found = answers(berth, "-f-", stdin=listed(machine("w0"), version(), pool(), *objects))

    assert found["complete"]
    assert [(each["object"], each["reason"], each["severity"]) for each in found["stuck"]] == (
        [expected[:3]] if expected else []
    )
    assert all(expected[3] in each["detail"] for each in found["stuck"])


def test_without_their_pool_nodes_speak_for_themselves_and_other_clusters_hear_nothing(berth):
    found = answers(berth, "-f-", stdin=listed(machine("w0"), machine("w1", state="Unreconcilable", reason="bad file")))

    assert not found["complete"]
    assert [(each["object"], each["detail"]) for each in found["stuck"]] == [
        ("Node/w1", "Its machine config is Unreconcilable: bad file")
    ]
    assert answers(berth, "-f-", stdin=listed(node("n1"))) is None


def test_the_text_keeps_a_message_as_text_and_a_miswritten_pool_is_refused(berth):
    objects = (machine("w0"), version(), pool(RenderDegraded=("True", "bad \x1b[2J config")))
    text = berth.run("roll", "--status", "-f-", stdin=listed(*objects)).stdout
    refused = berth.run("audit", "-f-", stdin=listed(pool(spec={"paused": "perhaps"})), status=2)

    assert "OpenShift: Working towards 4.16.2" in text and "MachineConfigPool/worker: RenderDegraded" in text
    assert "\x1b" not in text
    assert "MachineConfigPool worker: spec.paused" in refused.stderr
    assert (
        "metadata: is required" in berth.run("audit", "-f-", stdin=listed(pool() | {"metadata": None}), status=2).stderr
    )


def test_a_live_cluster_and_its_snapshot_agree_and_missing_rights_are_told(lab, berth):
    admin = f"--kubeconfig={lab.kubeconfig()}"
    lab.add(machine("w1", state="Degraded", reason="failed to drain"))
    assert answers(berth, admin)["complete"]  # as with a hosted control plane, which has no pools

    for each in (version(Upgradeable="False", Progressing="False"), pool(NodeDegraded=("True", DRAIN_FAILED))):
        custom = definition(each["apiVersion"], each["kind"])
        custom["spec"]["scope"] = "Cluster"
        del custom["spec"]["versions"][0]["subresources"]  # so that the status is taken at once
        lab.install(custom)
        lab.call("POST", f"/apis/{each['apiVersion']}/{each['kind'].lower()}s", each)
    live = answers(berth, admin)
    assert [each["reason"] for each in live["stuck"]] == ["Upgradeable", "NodeDegraded"]
    assert (live["version"], [(each["name"], each["total"]) for each in live["pools"]]) == ("4.16.2", [("worker", 4)])
    assert answers(berth, "-f-", stdin=berth.run("snapshot", admin).stdout) == live

    lab.add_user("viewer", {"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]})
    limited = answers(berth, f"--kubeconfig={lab.kubeconfig('viewer')}")
    assert (limited["complete"], [each["object"] for each in limited["stuck"]]) == (False, ["Node/w1"])
