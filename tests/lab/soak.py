"""Churns pods and nodes whose names, labels and rules never repeat, and fails if berth's memory keeps growing."""

from __future__ import annotations

import argparse
import signal
import statistics
from pathlib import Path

from lab import Lab, Object, collection, wait_for
from lab.objects import HOST, apart, condition, make, near, node, pod, spread
from lab.programs import Berth, Scheduler

NODES, PODS_PER_ROUND, PODS_PER_APP = 50, 500, 5
MOST_GROWTH_MB = 2  # over the default run, that is 40 bytes a pod


def fresh_node(serial: int) -> Object:
    taint = {"key": f"taint-{serial}", "effect": "PreferNoSchedule"}
    return node(f"node-{serial}", zone=f"zone-{serial // 20}", labels={f"rack-{serial}": "x"}, taints=[taint])


def fresh_pod(serial: int) -> Object:
    number = serial // PODS_PER_APP
    app = f"app-{number}"
    rules: list[Object] = [
        {"tolerations": [{"key": app, "operator": "Exists"}]},
        spread(app, HOST),
        apart(app),
        near(app),
        {"nodeSelector": {app: "nowhere"}} if number % 4 == 0 else {},  # these are parked
    ]
    made = pod(f"pod-{serial}", 10, 10 + number % 997, app=app, labels={f"key-{serial}": "x"}, **rules[number % 5])
    made["spec"]["containers"][0]["image"] = f"example.test/{app}:1"
    return made


def play_round(lab: Lab, number: int) -> None:
    service = make(
        "Service", f"service-{number}", spec={"clusterIP": "None", "selector": {"app": f"app-{number * 100}"}}
    )
    lab.remove(fresh_node(number))
    lab.add(
        fresh_node(number + NODES), service, *(fresh_pod(number * PODS_PER_ROUND + i) for i in range(PODS_PER_ROUND))
    )

    def is_settled() -> bool:
        waiting = lab.items("Pod", "fieldSelector=spec.nodeName=")
        return all("nodeSelector" in each["spec"] and condition(each, "PodScheduled") for each in waiting)

    wait_for(is_settled, 120, f"round {number} to be scheduled", every=0.2)
    lab.call("DELETE", f"{collection('Pod', 'default')}?gracePeriodSeconds=0")
    lab.remove(service)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("berth", type=Path)
    parser.add_argument("--pods", type=int, default=100_000)
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    with Lab("--event-ttl=2m", "--delete-collection-workers=8", audited=False) as lab:
        lab.add(*map(fresh_node, range(NODES)))
        berth = Berth(args.berth, lab.dir)
        process = Scheduler.of_berth(lab, berth).start("--kube-api-qps=5000", "--kube-api-burst=5000", "--v=2")
        samples = []
        try:
            for number in range(max(4, -(-args.pods // PODS_PER_ROUND))):
                play_round(lab, number)
                samples.append(process.megabytes())
                print(f"{(number + 1) * PODS_PER_ROUND:7} pods  {samples[-1]:6.1f} MB", flush=True)
        finally:
            berth.finish()

    quarter = len(samples) // 4  # the first is for caches to fill
    growth = statistics.median(samples[-quarter:]) - statistics.median(samples[quarter : 2 * quarter])
    print(f"From the second quarter to the last, resident memory changed by {growth:+.1f} MB.")
    if growth > MOST_GROWTH_MB:
        raise SystemExit(f"That is more than {MOST_GROWTH_MB} MB.")


if __name__ == "__main__":
    main()
