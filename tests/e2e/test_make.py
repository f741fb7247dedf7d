"""What `make demo` and `make playground` run."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lab import ROOT, Process, binary, wait_for
from lab.process import environment


def test_the_demo_places_all_but_one_pod_and_explains_that_one(berth):
    shown = subprocess.run(
        [ROOT / "scripts/demo", berth.path], capture_output=True, text=True, env=environment(berth.home)
    )
    result = berth.run("simulate", "-f", ROOT / "examples/shop", "-o", "json", status=1).json
    hosts = {entry["pod"]: entry["node"] for entry in result["placed"]}

    assert (shown.returncode, shown.stderr) == (0, "")
    assert "example.com/gpu: asks 2, 1 free" in shown.stdout.partition("$ berth explain")[2]
    assert [entry["pod"] for entry in result["pending"]] == ["analytics/train-ranker"]
    assert len(hosts) == 7 + 6 + 3 + 3
    assert sorted(hosts[f"shop/db-{i}"] for i in range(3)) == ["general-a1", "general-b1", "general-c1"]


def test_the_example_is_valid_kubernetes(lab):
    lab.kubectl("create", "--validate=strict", "-f", ROOT / "examples/shop/cluster.yaml")

    lab.kubectl("apply", "--validate=strict", "--dry-run=server", "-f", ROOT / "examples/shop")


@pytest.mark.slow
def test_the_playground_runs_a_deployment_and_leaves_nothing_behind(berth):
    env = environment(
        berth.home, {"PYTHONPATH": f"{ROOT}/tests", "KUBEBUILDER_ASSETS": str(Path(binary("kubectl")).parent)}
    )
    playground = Process([sys.executable, "-m", "lab.playground", berth.path], berth.home / "playground.log", env)
    try:
        kubeconfig = Path(wait_for(lambda: re.search(r"KUBECONFIG=(\S+)\n", playground.log()), 120, "a kubeconfig")[1])
        for args in (
            "create deployment web --image=example.test/web --replicas=5",
            "rollout status deployment/web --timeout=60s",
        ):
            subprocess.run([binary("kubectl"), f"--kubeconfig={kubeconfig}", *args.split()], check=True, env=env)
    finally:
        status = playground.stop(signal.SIGTERM)

    assert status == 0
    assert not kubeconfig.parent.exists()
