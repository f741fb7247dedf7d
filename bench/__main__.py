"""Measures berth beside kube-scheduler, in alternating runs, and reports medians and their ratios.

Single runs vary by a third on a busy machine, so only figures taken side by side can be compared.
"""

from __future__ import annotations

import argparse
import json
import os
import signal
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import autoscale_plan, awkward, live, offline, priced_plan
from bench.awkward import AWKWARD
from bench.fleets import FLEETS
from bench.live import Figures
from bench.workloads import BOUND_IN_TURN, FULL_SIZE, GANGS, LIVE, OFFLINE, Workload, uniform
from lab import Object, binary

QUESTIONS = {"explain": ["explain", "pod-0"], "audit": ["audit"], "drain-plan": ["drain", "node-0", "--plan"]}
AUTOSCALE = {"autoscale-plan": False, "autoscale-plan-idle": True}
NAMES = [*LIVE, *GANGS, "latency", "latency-parked", "memory", *OFFLINE, *QUESTIONS, *AUTOSCALE, *FLEETS, *AWKWARD]


def contenders(name: str, berth: str, nodes: int) -> dict[str, Callable[[], Figures]]:
    if name in OFFLINE:
        return {"berth": lambda: offline.simulate(berth, OFFLINE[name](nodes))}
    if name in GANGS:
        basic = Workload(nodes, uniform(len(GANGS[name](nodes).pending), {}))
        return {
            "basic": partial(live.throughput, [berth, "schedule"], basic),
            "berth": partial(live.throughput, [berth, "schedule"], GANGS[name](nodes)),
        }
    if name in AUTOSCALE:
        return {"berth": lambda: autoscale_plan.measure(berth, nodes // 5, idle=AUTOSCALE[name])}
    if name in FLEETS:
        return {"berth": lambda: priced_plan.measure(berth, name, nodes)}
    if name in AWKWARD:
        return {"berth": lambda: awkward.measure(berth, AWKWARD[name], nodes)}
    if name in QUESTIONS:
        return {"berth": lambda: offline.question(berth, OFFLINE["apps"](nodes), QUESTIONS[name])}

    def measure(command: list[str]) -> Figures:
        if name in LIVE:
            return live.throughput(command, LIVE[name](nodes))
        if name == "memory":
            return live.memory(command, nodes * 2 // 5)
        return live.latency(
            command, nodes // 5, parked=nodes * 3 // 5 if name == "latency-parked" else 0, count=nodes // 5
        )

    schedulers: dict[str, Callable[[], Figures]] = {
        "kube-scheduler": partial(measure, [binary("kube-scheduler")]),
        "berth": partial(measure, [berth, "schedule"]),
    }
    if name in BOUND_IN_TURN:
        schedulers["bare-client"] = lambda: live.limit(LIVE[name](nodes))
    return schedulers


def compare(name: str, measures: dict[str, Callable[[], Figures]], run_count: int) -> Object:
    runs: dict[str, list[Figures]] = {who: [] for who in measures}
    for _ in range(run_count):
        for who, measure in measures.items():
            runs[who].append(measure())
    medians = {who: {key: statistics.median(run[key] for run in runs[who]) for key in runs[who][0]} for who in runs}
    if theirs := medians.get("kube-scheduler") or medians.get("basic"):
        medians["ratio"] = {key: ours / theirs[key] for key, ours in medians["berth"].items()}
    if limit := medians.get("bare-client"):
        medians["of-limit"] = {key: medians["berth"][key] / limit[key] for key in ("pods_per_s", "with_events_per_s")}
    for who, figures in medians.items():
        print(
            f"{name:19} {who:15}",
            *(f"{key}={value:.{3 if value < 1 else 1}f}" for key, value in figures.items()),
            flush=True,
        )
    return {**medians, "runs": runs}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="BENCHMARK", help=f"of {', '.join(NAMES)}; by default all")
    parser.add_argument("--berth", required=True, help="the optimised program")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help=f"1 is {FULL_SIZE} nodes; at least 0.02")
    parser.add_argument("--out", type=Path, help="a JSON file for every run, rewritten after each benchmark")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in NAMES]:
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    if args.scale < 0.02 or args.runs < 1:
        parser.error("--scale must be at least 0.02, and --runs at least 1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    nodes = int(FULL_SIZE * args.scale)
    results: Object = {}
    for name in args.names or NAMES:
        results[name] = compare(name, contenders(name, args.berth, nodes), args.runs)
        if name in OFFLINE and "mixed" in results:
            times = results[name]["berth"]["pods_per_s"] / results["mixed"]["kube-scheduler"]["pods_per_s"]
            results[name]["times_kube_scheduler_on_mixed"] = times
            print(f"{name:19} {times:.0f} times kube-scheduler's live pods_per_s on mixed")
        if args.out:
            args.out.write_text(
                json.dumps({"nodes": nodes, "cores": os.cpu_count(), "results": results}, indent=1) + "\n"
            )


if __name__ == "__main__":
    main()
