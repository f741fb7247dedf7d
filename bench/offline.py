"""berth on a file, with no API server. The whole process is timed, reading and printing included."""

from __future__ import annotations

import json
import subprocess
import tempfile
import time
from pathlib import Path

from bench.live import Figures
from bench.workloads import Workload
from lab import Object
from lab.objects import name_of
from lab.process import environment


def run_on(berth: str, args: list[str], objects: list[Object]) -> tuple[Object, Figures]:
    with tempfile.TemporaryDirectory() as folder:
        cluster, usage = Path(folder, "cluster.json"), Path(folder, "usage")
        cluster.write_text(json.dumps({"apiVersion": "v1", "items": objects, "kind": "List"}))
        # GNU time, because a child of this process would start with this process's peak memory.
        command = ["time", "-q", "-f", "%U %S %M", "-o", str(usage), berth, *args, "-f", str(cluster), "-o", "json"]
        start = time.monotonic()
        ran = subprocess.run(command, capture_output=True, env=environment(Path(folder)))
        seconds = time.monotonic() - start
        assert ran.returncode in (0, 1), ran.stderr.decode()
        user, system, kilobytes = map(float, usage.read_text().split())
    return json.loads(ran.stdout), {"seconds": seconds, "cpu_s": user + system, "peak_mb": kilobytes / 1024}


def simulate(berth: str, work: Workload) -> Figures:
    """Leaves the workload's pods on the nodes that berth gave them."""
    result, figures = run_on(berth, ["simulate"], [*work.nodes(), *work.pending])
    assert not result["pending"], result["pending"][0]
    placed = {entry["pod"]: entry["node"] for entry in result["placed"]}
    for each in work.pending:
        each["spec"]["nodeName"] = placed[f"default/{name_of(each)}"]
    work.check(work.pending)
    return figures | {"pods_per_s": len(placed) / figures["seconds"]}


def question(berth: str, work: Workload, args: list[str]) -> Figures:
    """Another command, on the cluster that `simulate` leaves, with every pod running under a controller."""
    simulate(berth, work)
    for each in work.pending:
        app = each["metadata"]["labels"]["app"]
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app, "controller": True}
        each["metadata"]["ownerReferences"] = [owner]
        each["status"] = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    return run_on(berth, args, [*work.nodes(), *work.pending])[1]
