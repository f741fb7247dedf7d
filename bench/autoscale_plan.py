"""What `berth autoscale --plan` costs beside merely loading the same cluster, in CPU time.

At full size: 1,000 nodes in 20 groups, 30,000 running pods and 3,000 pending ones, all with anti-affinity.
Loading is measured as `berth simulate` of the same file without its pending pods, which leaves nothing to place.
"""

from __future__ import annotations

from bench.live import Figures
from bench.offline import run_on
from lab import Object
from lab.machines import OPENSHIFT, group, machine, member
from lab.objects import apart, pod

GROUPS, PODS_PER_NODE, REPLICAS = 20, 30, 100


def _replica(app: str, index: int, millicpu: int, node_name: str | None) -> Object:
    made = pod(f"{app}-{index}", millicpu, 256, app=app, **apart(app))
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app, "controller": True}
    made["metadata"]["ownerReferences"] = [owner]
    if node_name:
        made["spec"]["nodeName"] = node_name
        made["status"] = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    return made


def _running(nodes: int, idle: bool) -> list[Object]:
    """Groups of five sizes in four zones. Nodes are nine tenths full, or three tenths if they are idle."""
    objects = []
    per_group = max(1, nodes // GROUPS)
    for g in range(GROUPS):
        pool = group(f"pool-{g}", per_group, (1, 3 * per_group), {}, api=OPENSHIFT)
        millicpu = 8000 + 2000 * (g % 5)
        objects.append(pool)
        for i in range(per_group):
            number = g * per_group + i
            name, tenths = f"node-{number}", 3 if idle else 9
            objects += [machine(pool, name), member(name, f"pool-{g}", millicpu, "abcd"[g % 4])]
            size = millicpu * tenths // 10 // PODS_PER_NODE
            objects += [_replica(f"app-{number // REPLICAS}-{k}", number, size, name) for k in range(PODS_PER_NODE)]
    return objects


def measure(berth: str, nodes: int, *, idle: bool) -> Figures:
    """On full nodes the plan adds hundreds. On idle ones the pending pods are small, and it removes hundreds."""
    running = _running(nodes, idle)
    pending = [
        _replica(f"new-{i // REPLICAS}", i, (100 if idle else 1700) + 30 * (i // REPLICAS), None)
        for i in range(3 * nodes)
    ]
    _, loading = run_on(berth, ["simulate"], running)
    plan, figures = run_on(berth, ["autoscale", "--plan"], running + pending)

    assert not plan["unhelped"], plan["unhelped"][0]
    added = sum(entry["to"] - entry["from"] for entry in plan["scaleUp"])
    assert plan["scaleDown"] if idle else added
    return figures | {
        "load_cpu_s": loading["cpu_s"],
        "times_loading": figures["cpu_s"] / max(loading["cpu_s"], 0.01),
        "nodes_added": added,
        "nodes_removed": len(plan["scaleDown"]),
    }
