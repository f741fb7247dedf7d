"""Small clusters for the plans of drains and rolls, and a short form of those plans."""

from lab.objects import budget, claim, node, pod, volume, workload
from offline import listing

RUNNING = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
UNREADY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]}
BOUND = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}


def app(name, hosts, millicpu=100, *, kind="Deployment", template=None, absent=False, **spec):
    """A workload with a pod NAME-N on each of `hosts`, which is not Ready if a ? follows."""
    made = [] if absent else [workload(kind, template or pod(name, millicpu, **spec), replicas=len(hosts.split()))]
    owner = {"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": True}
    if kind == "Deployment" and not absent:
        made.append(made[0] | {"kind": "ReplicaSet", "metadata": {"name": f"{name}-a", "ownerReferences": [owner]}})
        owner = owner | {"kind": "ReplicaSet", "name": f"{name}-a"}
    for number, host in enumerate(hosts.split()):
        one = pod(f"{name}-{number}", millicpu, app=name, nodeName=host.rstrip("?"), **spec)
        one["metadata"]["ownerReferences"] = [owner]
        made.append(one | {"status": UNREADY if "?" in host else RUNNING})
    return made


def bare(name, host, millicpu=100, **spec):
    return [pod(name, millicpu, nodeName=host, **spec) | {"status": RUNNING}]


def nodes(count, **fields):
    return [node(f"n{number}", **fields) for number in range(1, count + 1)]


def limit(name, **spec):
    return [budget(name, **spec)]


def local_disk(name, host):
    bound = claim(name, "local", volumeName=name) | {"status": {"phase": "Bound"}}
    bound["metadata"] |= BOUND
    return [bound, volume(name, "local", host, claimRef={"namespace": "default", "name": name})]


def changed(objects, name, **fields):
    return [each | fields if each["metadata"]["name"] == name else each for each in objects]


def plan(berth, objects, *args):
    result = berth.run(*args, "--plan", "-f-", "-ojson", stdin=listing(objects), status=None)
    assert result.stdout, result.stderr
    assert result.status == (0 if result.json.get("safe", not result.json["blockers"]) else 1)
    return result.json


def digest(result):
    """POD>NODE@WAVE for each eviction, then POD!REASON for each blocker."""
    words = []
    for key, nowhere in {"moves": "", "pending": "pending", "deleted": "deleted", "preempted": "nowhere"}.items():
        for move in result[key]:
            if key == "preempted" or "by" not in move:
                mark = "+" if move.get("surge") else "~" if key == "preempted" else ">"
                words.append(f"{move['pod']}{mark}{move['to'] or nowhere}@{move['wave']}")
    words += [f"{blocker['pod']}!{blocker['reason']}" for blocker in result["blockers"]]
    return " ".join(words).replace("default/", "")


def with_nodes(objects):
    return objects if any(each["kind"] == "Node" for each in objects) else nodes(2) + objects
