"""Groups and pods for tests of berth autoscale --plan."""

import json

from lab.machines import CLUSTER_API, described, group, machine, machine_set, member
from lab.objects import ZONE, claim, mounting, one_of, pod, volume

RUNNING = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


def pool(name, size=0, bounds=(0, 10), notes=None, *, target=None, zone="a", millicpu=4000, api=CLUSTER_API, kind=None):
    """A group, and its machines and nodes, which are NAME0, NAME1 and so on."""
    notes = described(millicpu, zone=zone) if notes is None else notes
    top = group(name, size if target is None else target, bounds, notes, api=api, kind=kind)
    owners = [top, machine_set(top)] if top["kind"] == "MachineDeployment" else [top]
    names = [f"{name}{i}" for i in range(size)]
    return [
        *owners,
        *(machine(owners[-1], each) for each in names),
        *(member(each, name, millicpu, zone) for each in names),
    ]


def edited(objects, kind, name, **changes):
    """Merges each change into that part of one object."""
    for each in objects:
        if (each["kind"], each["metadata"]["name"]) == (kind, name):
            each |= {part: each.get(part, {}) | change for part, change in changes.items()}
    return objects


def running(name, on, millicpu=100, owner="ReplicaSet", notes=None, **more):
    made = pod(name, millicpu, nodeName=on, **more) | {"status": RUNNING}
    made["metadata"]["annotations"] = notes or {}
    if owner:
        version = "batch/v1" if owner == "Job" else "apps/v1"
        made["metadata"]["ownerReferences"] = [{"apiVersion": version, "kind": owner, "name": name, "controller": True}]
    return made


def pods(count, millicpu, app="p", **more):
    return [pod(f"{app}{i}", millicpu, app=app, **more) for i in range(count)]


def full(*names):
    return [running(f"on-{name}", name, 4000) for name in names]


def disk(name, zone=None):
    reach = {"required": {"nodeSelectorTerms": [{"matchExpressions": [one_of(ZONE, zone)]}]}} if zone else None
    bound = claim(name, "disk", volumeName=name) | {"status": {"phase": "Bound"}}
    bound["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    return [bound, volume(name, "disk", "", nodeAffinity=reach), pod(name, **mounting(name))]


def template(name="worker", millicpu=3000, notes=None, **more):
    body = {"metadata": {"annotations": notes or {}}, "spec": pod(name, millicpu, **more)["spec"]}
    return {
        "apiVersion": "v1",
        "kind": "PodTemplate",
        "metadata": {"name": name, "namespace": "default"},
        "template": body,
    }


def plan(berth, objects, *flags, status=None):
    cluster = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    return berth.run("autoscale", "--plan", "-f-", "-o=json", *flags, stdin=cluster, status=status)


def growth(result):
    return {entry["group"].removeprefix("default/"): entry["to"] for entry in result.json["scaleUp"]}
