"""Runs a control plane with pretend nodes, and berth as its scheduler, until it is interrupted."""

from __future__ import annotations

import argparse
import contextlib
import signal
import time
from pathlib import Path

from lab import Kubelet, Lab, binary
from lab.objects import node

CONTROLLERS = (
    *("deployment", "replicaset", "daemonset", "statefulset", "job", "disruption"),
    *("persistentvolume-binder", "ephemeral-volume", "garbagecollector", "namespace"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("berth", type=Path)
    parser.add_argument("--nodes", type=int, default=6)
    args = parser.parse_args()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)

    with contextlib.suppress(KeyboardInterrupt), Lab(audited=False) as lab, Kubelet(lab):
        lab.add(*(node(f"node-{i}", zone="abc"[i % 3], labels={"pool": "general"}) for i in range(args.nodes)))
        lab.start_controllers(*CONTROLLERS)
        flags = [f"--kubeconfig={lab.kubeconfig('scheduler')}", "--secure-port=0", "--v=2"]
        berth = lab.spawn("berth", [args.berth, "schedule", *flags])
        print(
            f"berth is scheduling {args.nodes} pretend nodes. Pods become Ready, but nothing runs.\n"
            "In another shell:\n\n"
            f"    export KUBECONFIG={lab.kubeconfig()}\n"
            f"    export PATH={args.berth.resolve().parent}:{Path(binary('kubectl')).parent}:$PATH\n"
            "    kubectl create deployment web --image=example.test/web --replicas=5\n"
            "    kubectl get pods -o wide\n"
            "    berth drain node-0 --plan\n\n"
            f"berth's log is {berth.log_path}. Ctrl-C ends everything and deletes it.",
            flush=True,
        )
        while berth.status is None:
            time.sleep(0.5)
        raise SystemExit(f"berth exited with status {berth.status}:\n{berth.log()[-2000:]}")


if __name__ == "__main__":
    main()
