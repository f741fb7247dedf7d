"""KubeSchedulerConfiguration and kube-scheduler's command line, on a live cluster."""

import re
import subprocess
from datetime import datetime

import pytest

from lab import binary, free_port, holds_for, wait_for
from lab.objects import node, node_of, pod
from lab.process import environment

PACKING = {"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}
ONLY_FIT_SCORES = {"score": {"disabled": [{"name": "*"}], "enabled": [{"name": "NodeResourcesFit"}]}}


def test_each_profile_schedules_its_own_pods(lab, scheduler):
    lab.add(node("empty"), node("busy"), pod("ballast", 2000, nodeName="busy"))
    lab.add(node("tainted", 64000, taints=[{"key": "keep-out", "effect": "NoSchedule"}]))
    profiles = [
        {"schedulerName": "spreading"},
        {"schedulerName": "packing", "pluginConfig": [PACKING], "plugins": ONLY_FIT_SCORES},
        {"schedulerName": "heedless", "plugins": {"multiPoint": {"disabled": [{"name": "TaintToleration"}]}}},
    ]
    scheduler.start(config={"profiles": profiles})

    foreign = lab.create(pod("foreign"))
    hosts = [
        lab.wait_until_bound(lab.create(pod(p["schedulerName"], 500, schedulerName=p["schedulerName"])))
        for p in profiles
    ]

    assert hosts == ["empty", "busy", "tainted"]
    assert lab.wait_for_event(pod("packing"), "Scheduled")["reportingComponent"] == "packing"
    holds_for(
        lambda: not node_of(lab.get(foreign)) and not lab.events(foreign), 0.5, "another scheduler's pod is left alone"
    )


def test_election_settings_come_from_the_file_and_flags_override_them(lab, scheduler):
    election = {"resourceName": "own", "leaseDuration": "40s", "renewDeadline": "20s", "retryPeriod": "3s"}

    scheduler.start("--leader-elect-lease-duration=50s", user="admin", config={"leaderElection": election})

    assert wait_for(lambda: lab.lease("own"), 20, "a lease")["leaseDurationSeconds"] == 50
    assert lab.lease() == {}


def test_without_an_election_no_lease_is_touched(lab, scheduler):
    lab.add(node("n0"), pod("web"))

    scheduler.start(config={"leaderElection": {"leaderElect": False}})

    lab.wait_until_bound(pod("web"))
    assert lab.audit("leases") == []


@pytest.mark.parametrize(
    ("config", "culprit"),
    [
        ({"profiles": [{"plugins": {"score": {"enabled": [{"name": "Astrology"}]}}}]}, "Astrology"),
        ({"profiles": [{"pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoring": {}}}]}]}, "scoring"),
        ({"percentageOfNodesToScore": 101}, "percentageOfNodesToScore"),
        ({"leaderElection": {"leaseDuration": "soon"}}, "leaderElection.leaseDuration"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_configuration_is_refused_before_anything_is_sent(lab, scheduler, config, culprit):
    process = scheduler.start(config=config)

    assert process.wait() == 2
    assert culprit in process.log()
    assert len(process.log().splitlines()) == 1
    assert lab.audit(user="scheduler") == []


def test_every_flag_of_kube_scheduler_is_known(berth):
    command = [binary("kube-scheduler"), "--help"]
    usage = subprocess.run(command, capture_output=True, text=True, check=True, env=environment(berth.home)).stdout
    theirs = set(re.findall(r"^\s+(?:-\w, )?(--[a-z][a-z0-9-]*)", usage, re.MULTILINE))
    ours = set(re.findall(r"--[a-z][a-z0-9-]*", berth.run("schedule", "--help").stdout))

    assert len(theirs) > 50
    assert theirs - ours <= {"--help"}


def test_the_client_s_rate_limit_is_kept(lab, scheduler):
    lab.add(node("n0"), *(pod(f"p{i}") for i in range(25)))

    scheduler.start(config={"clientConnection": {"qps": 10, "burst": 5}})

    binds = wait_for(lambda: len(found := lab.audit("pods/binding")) == 25 and found, 30, "every bind", every=0.2)
    times = [datetime.fromisoformat(entry["requestReceivedTimestamp"]) for entry in binds]
    assert (max(times) - min(times)).total_seconds() > 1.5  # twenty beyond the burst take two


def test_under_the_name_kube_scheduler_it_takes_kubeadm_s_command_line(lab, berth, tmp_path):
    flags = [f"--{use}kubeconfig={lab.kubeconfig('scheduler')}" for use in ("authentication-", "authorization-", "")]
    (tmp_path / "kube-scheduler").symlink_to(berth.path)
    berth.path = tmp_path / "kube-scheduler"
    lab.add(node("n0"), pod("web"))

    berth.start(*flags, "--bind-address=127.0.0.1", "--leader-elect=true", f"--secure-port={free_port()}")

    assert lab.wait_until_bound(pod("web")) == "n0"
