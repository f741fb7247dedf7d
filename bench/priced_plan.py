"""CPU and memory of the searches by price, on the clusters of fleets.py. A plan that breaks a rule fails the run."""

from __future__ import annotations

from collections import Counter, defaultdict

from bench.fleets import DAEMON, FLEETS, App, Fleet, Offer
from bench.live import Figures
from bench.offline import run_on
from lab import Object

FLAGS = ["--expander=price", "--consolidate", "--scheduler=berth", "--max-nodes-per-scaleup=0"]
POD_LIMIT = 110


def _nodes_after(fleet: Fleet, plan: Object) -> dict[str, Offer]:
    offers = {f"default/{offer.name}": offer for offer in fleet.offers}
    gone = {entry["node"] for entry in plan["scaleDown"]}
    nodes = {name: offer for name, offer in fleet.nodes.items() if name not in gone}
    for entry in plan["scaleUp"]:
        nodes |= {f"{entry['group']}#{i + 1}": offers[entry["group"]] for i in range(entry["to"] - entry["from"])}
    return nodes


def _check(fleet: Fleet, nodes: dict[str, Offer], hosts: dict[str, str]) -> None:
    apps_on: dict[str, list[App]] = defaultdict(lambda: [DAEMON])
    zones_of: dict[App, Counter[str]] = defaultdict(Counter)
    for name, app in fleet.pods.items():
        assert hosts.get(name) in nodes, f"{name} is left without a node"
        apps_on[hosts[name]].append(app)
        zones_of[app][nodes[hosts[name]].zone] += 1
    for host, apps in apps_on.items():
        offer, loners = nodes[host], [app for app in apps if app.rule == "apart"]
        assert sum(app.millicpu for app in apps) <= offer.millicpu, f"{host} lacks cpu"
        assert sum(app.mebibytes for app in apps) <= offer.mebibytes, f"{host} lacks memory"
        assert len(apps) <= POD_LIMIT, f"{host} has too many pods"
        assert len(loners) == len(set(loners)), f"{host} has pods that must be apart"
        assert offer.family == "next" or all(app.rule != "family" for app in apps), f"{host} is of the wrong family"
    zones = {offer.zone for offer in nodes.values()}
    for app, counts in zones_of.items():
        skew = max(counts.values()) - min(counts[zone] for zone in zones)
        assert app.rule != "spread" or skew <= 1, f"{app.name} is spread unevenly: {counts}"


def measure(berth: str, name: str, size: int) -> Figures:
    fleet = FLEETS[name](size)
    plan, figures = run_on(berth, ["autoscale", "--plan", *FLAGS], fleet.objects())
    nodes = _nodes_after(fleet, plan)
    hosts = fleet.hosts | {entry["pod"].removeprefix("default/"): entry["node"] for entry in plan["helped"]}
    hosts |= {entry["pod"].removeprefix("default/"): entry["to"] for entry in plan["moves"]}

    _check(fleet, nodes, hosts)
    assert abs(sum(offer.price for offer in nodes.values()) - plan["cost"]["after"]) < 1e-6 * plan["cost"]["after"]
    return figures | {
        "cost_before": plan["cost"]["before"],
        "cost_after": plan["cost"]["after"],
        "nodes_after": len(nodes),
        "moves": len(plan["moves"]),
        "cut_short": int(plan["cutShort"]),
    }
