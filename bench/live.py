"""One scheduler on a fresh control plane. Both schedulers get the same configuration, with raised client limits."""

from __future__ import annotations

import contextlib
import statistics
import sys
import threading
import time
from collections.abc import Callable

from bench import bare_client
from bench.workloads import Workload, production_pod
from lab import API_ERRORS, Lab, Object, Process, wait_for
from lab.objects import condition, name_of, node_of, pod, scheduler_configuration

Figures = dict[str, float]
PENDING = "resourceVersion=0&fieldSelector=spec.nodeName="
CLOCK_TICK_S = 0.01  # the least CPU time that the kernel reports


def _start(lab: Lab, command: list[str]) -> Process:
    connection = {"kubeconfig": str(lab.kubeconfig("scheduler")), "qps": 5000, "burst": 5000}
    config = lab.write("config.json", scheduler_configuration(clientConnection=connection))
    return lab.spawn("scheduler", [*command, f"--config={config}", "--secure-port=0"])


def _wait(scheduler: Process, done: Callable[[], object], what: str, every: float = 0.05) -> None:
    wait_for(lambda: scheduler.status is not None or done(), 900, what, every)
    assert scheduler.status is None, f"the scheduler exited:\n{scheduler.log()[-2000:]}"


def _watch_binds(lab: Lab) -> dict[str, float]:
    """Fills, in the background, with when each pod labelled `watched` was first seen bound."""
    seen: dict[str, float] = {}

    def follow() -> None:
        while lab.apiserver.status is None:  # the server closes a watch that falls behind
            with contextlib.suppress(ValueError, *API_ERRORS):
                for event in lab.watch("/api/v1/pods?watch=1&resourceVersion=0&labelSelector=watched"):
                    if event["type"] != "ERROR" and node_of(event["object"]):
                        seen.setdefault(name_of(event["object"]), time.monotonic())

    threading.Thread(target=follow, daemon=True).start()
    return seen


def _watched(each: Object) -> Object:
    each["metadata"]["labels"]["watched"] = "yes"
    return each


def _wait_for_events(lab: Lab, wanted: int) -> tuple[int, float]:
    """How many Scheduled events came, and about when the last one did."""
    seen, changed = -1, time.monotonic()
    while seen < wanted and time.monotonic() - changed < 5:
        asked = time.monotonic()
        if (count := len(lab.items("Event", "fieldSelector=reason=Scheduled,involvedObject.kind=Pod"))) != seen:
            seen, changed = count, asked
        time.sleep(2 if seen < wanted else 0)
    return seen, changed


def throughput(command: list[str], work: Workload) -> Figures:
    """The clock runs from the scheduler's start, so its first list counts, until no pod is pending.

    CPU and memory are read once the events have stopped arriving, so putting those off hides no cost.
    """
    sample = {name_of(_watched(each)) for each in work.pending[::50] + work.pending[-1:]}  # watching all would cost
    with Lab(audited=False) as lab:

        def server_seconds() -> float:
            return lab.apiserver.cpu_seconds() + lab.etcd.cpu_seconds()

        work.load(lab)
        bound = _watch_binds(lab)
        server_before, start = server_seconds(), time.monotonic()
        scheduler = _start(lab, command)
        _wait(scheduler, lambda: len(bound) == len(sample) and not lab.items("Pod", PENDING), "every pod to be bound")
        seconds, server, count = time.monotonic() - start, server_seconds() - server_before, len(work.pending)
        events, last_event = _wait_for_events(lab, count)
        figures = {
            "pods_per_s": count / seconds,
            "with_events_per_s": count / (last_event - start),
            "events_pct": 100 * events / count,
            "cpu_ms_per_pod": 1000 * max(scheduler.cpu_seconds(), CLOCK_TICK_S) / count,
            "server_ms_per_pod": 1000 * server / count,
            "peak_mb": scheduler.megabytes(peak=True),
        }
        work.check_live(lab)
        return figures


def limit(work: Workload) -> Figures:
    """The throughput of a client that only binds and writes events. `work` must be one of BOUND_IN_TURN."""
    sizes = [f"--pods={len(work.pending)}", f"--nodes={work.node_count}"]
    return throughput([sys.executable, bare_client.__file__, *sizes], work)


def latency(command: list[str], nodes: int, parked: int, count: int, per_second: int = 50) -> Figures:
    """From just before each pod is created until a watch shows it bound, with pods arriving at a steady rate.

    Each parked pod lacks only CPU, and one pod leaves for each that arrives, so the parked ones keep getting hope.
    """
    with Lab(audited=False) as lab:
        ballast = [pod(f"ballast-{i}", 1000, nodeName=f"node-{i}") for i in range(nodes)]
        leavers = [pod(f"leaver-{i}", 10, nodeName=f"node-{i % nodes}") for i in range(count)]
        Workload(nodes, [pod(f"parked-{i}", 3500, app="parked") for i in range(parked)], ballast + leavers).load(lab)
        bound, created = _watch_binds(lab), {}
        scheduler = _start(lab, command)
        lab.wait_until_bound(lab.create(pod("first")), 900)
        _wait(
            scheduler, lambda: all(condition(p, "PodScheduled") for p in lab.items("Pod", PENDING)), "parking", every=2
        )
        cpu_before, start = scheduler.cpu_seconds(), time.monotonic()

        def arrive(index: int) -> None:
            time.sleep(max(0, start + index / per_second - time.monotonic()))
            created[f"pod-{index}"] = time.monotonic()
            lab.create(_watched(pod(f"pod-{index}", 10, app="web")))
            lab.remove(leavers[index])

        lab.each(arrive, range(count), workers=32)
        _wait(scheduler, lambda: len(bound) == count, "every pod to be bound")
        waits_ms = [1000 * (bound[name] - created[name]) for name in created]
        return {
            "median_ms": statistics.median(waits_ms),
            "p99_ms": statistics.quantiles(waits_ms, n=100, method="inclusive")[98],
            "cpu_ms_per_pod": 1000 * max(scheduler.cpu_seconds() - cpu_before, CLOCK_TICK_S) / count,
        }


def memory(command: list[str], nodes: int, pods_per_node: int = 10) -> Figures:
    """What it takes to follow a cluster of production-sized pods."""
    with Lab(audited=False) as lab:
        Workload(nodes, [], [production_pod(i, f"node-{i % nodes}") for i in range(pods_per_node * nodes)]).load(lab)
        start, scheduler = time.monotonic(), _start(lab, command)
        lab.wait_until_bound(lab.create(pod("first")), 900)
        first_bind_s = time.monotonic() - start
        time.sleep(5)
        return {
            "first_bind_s": first_bind_s,
            "resident_mb": scheduler.megabytes(),
            "peak_mb": scheduler.megabytes(peak=True),
        }
