"""Following a roll: its lines, its view and its status. And what it waits for between waves."""

import re
import signal
import subprocess

import pytest

from lab import binary, holds_for, wait_for
from lab.maintenance import deployment, is_ready
from lab.objects import HOST, make, node, node_of, pod, workload
from lab.process import environment
from lab.terminal import Terminal
from rolls import POOL, Machines, counts, member, state_of

TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"
XTERM = {"TERM": "xterm"}


def status(site, *flags):
    return site.run("roll", *POOL, "--status", "-ojson", *flags).json


def test_each_line_says_how_far_the_roll_is_and_no_warning_comes_twice(site):
    zones = {"n1": "a", "n2": "a", "n3": "b", "n4": "c", "n5": "c"}
    site.populate(*(member(name, zone=zone) for name, zone in zones.items()), workload("DaemonSet", pod("logs")))
    wait_for(lambda: len(site.pods("logs")) == 5, 20, "the daemons")
    site.populate(*(deployment(f"cache-{name}", nodeSelector={HOST: name}) for name in ("n1", "n3")), deployment("web"))

    with Machines(site) as machines:
        flags = ("--max-unavailable=2", "--pod-selector=app in (web, logs)", "--reboot")
        result = site.run("roll", *POOL, *flags, "--exec", machines.command)

    first, *lines = result.stdout.splitlines()
    assert re.fullmatch(rf"{TIME} roll \S+ started: 5 of 5 nodes to update", first)
    form = rf"{TIME} \[wave (\d)/3, (\d)/5 nodes done(, about \w+ left|, longer than expected)?\] (.+)"
    parsed = [re.fullmatch(form, line).groups() for line in lines]
    begun = [(wave, done, bool(left), text) for wave, done, left, text in parsed if text.startswith("wave")]
    assert begun == [
        ("1", "0", False, "wave started: n1 and n2"),
        ("2", "2", True, "wave started: n3"),
        ("3", "3", True, "wave started: n4 and n5"),
    ]
    assert [done for _, done, _, text in parsed if text.endswith(" updated")] == list("12345")
    assert (result.stderr.count("DaemonSet-managed"), result.stderr.count("--pod-selector leaves")) == (1, 1)
    warnings = [line for line in result.stderr.splitlines() if line.startswith("Warning")]
    assert len(warnings) == len(set(warnings))


def test_a_terminal_keeps_a_view_below_the_lines_and_gets_its_screen_back(site):
    long_name = "n2-" + "x" * 60
    site.populate(member("n1"), member(long_name), member("n3", zone="b"))
    arguments = ("roll", *POOL, "--max-unavailable=2", "--revision=v2", "--reboot", "--exec", "seq -f said-%g 30")

    with Terminal(16, 80) as terminal:
        kubeconfig = f"--kubeconfig={site.lab.kubeconfig()}"
        roll = site.berth.start(*arguments, kubeconfig, env=XTERM, under=terminal.command)

        def shows(*patterns):
            def matches():
                rows = terminal.rows()[-len(patterns) :]
                return all(re.fullmatch(pattern, row) for pattern, row in zip(patterns, rows, strict=True))

            wait_for(matches, 30, f"the view {patterns}")

        shows(
            r"Roll v2, for \w+",
            r"\[\.{20}\] wave 1/2, 0/3 nodes done",
            r"  n1 +Returning +\w+  0 pods",
            r"  n2-x+ +Returning.*\.\.\.",
            r"Waiting \w+ for node n2-x+\.\.\.",
        )
        said = [row for row in terminal.text().splitlines() if "said" in row]
        assert sorted(said) == sorted(f"said-{number}" for number in range(1, 31) for _ in "12")
        assert terminal.text().count("Roll v2") == 1

        terminal.resize(24, 100)
        for name in ("n1", long_name):
            site.kubelet.reboot(node(name))
        shows(r"\[#{13}\.{7}\] wave 2/2, 2/3 nodes done, .+", "  n3  Returning .*", "Waiting .* new boot ID", "")
        assert terminal.text().count("Roll v2") == 1

        terminal.press(b"\x03")
        assert roll.wait() == 1
        assert terminal.scrolls_whole()
        assert "Roll v2" not in terminal.text() and "berth: roll v2 has stopped: interrupted" in terminal.text()


@pytest.mark.parametrize(
    ("flags", "term", "rows"), [(["--no-live-view"], "xterm", 24), ([], "dumb", 24), ([], "xterm", 5)]
)
def test_without_a_view_a_terminal_gets_whole_lines(site, flags, term, rows):
    site.populate(member("n1"))

    with Terminal(rows, 120) as terminal:
        arguments = ("roll", *POOL, *flags, "--reboot", "--exec", "true", f"--kubeconfig={site.lab.kubeconfig()}")
        roll = site.berth.start(*arguments, env={"TERM": term}, under=terminal.command)
        wait_for(lambda: "new boot ID" in terminal.text(), 30, "the roll to wait")
        site.kubelet.reboot(node("n1"))

        assert roll.wait() == 0
        assert "[wave 1/1, 1/1 nodes done] node/n1 updated" in terminal.text()
        assert b"\x1b" not in terminal.received


@pytest.mark.slow
def test_the_status_tells_a_running_roll_from_a_stopped_or_a_dead_one(site):
    site.populate(member("n1"))
    arguments = ("roll", *POOL, "--revision=v2", "--reboot", "--exec", "true")
    assert status(site)["run"] is None

    roll = site.start(*arguments)
    wait_for(lambda: state_of(site, "n1") == "Returning", 20, "the command to end")
    running = status(site)
    (lease,) = [each for each in site.lab.items("Lease") if each["metadata"]["name"].startswith("berth-roll")]
    assert (running["run"], running["runner"]) == ("Running", lease["spec"]["holderIdentity"])
    elsewhere = status(site, "--lease-namespace=default")
    assert elsewhere["run"] == "Unknown" and "no Lease in default" in elsewhere["warnings"][0]
    site.lab.add_user("viewer", {"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]})
    refused = site.berth.run("roll", "--status", "-ojson", f"--kubeconfig={site.lab.kubeconfig('viewer')}").json
    assert refused["run"] == "Unknown" and "forbidden" in refused["warnings"][0]
    assert (
        site.berth.run("roll", "--status", "-ojson", "-f-", stdin=site.run("snapshot").stdout).json["run"] == "Unknown"
    )

    roll.kill()
    dead = status(site)
    assert (dead["run"], dead["lastSeen"][:19]) == (
        "Dead",
        site.lab.get(lease | {"kind": "Lease"})["spec"]["renewTime"][:19],
    )

    roll = site.start(*arguments)
    roll.wait_for_log("new boot ID", 30)
    assert roll.stop(signal.SIGINT) == 1
    assert site.run("roll", *POOL, "--status").stdout.startswith("Roll v2 stopped at ")

    site.kubelet.reboot(node("n1"))
    site.run(*arguments)
    assert status(site)["run"] == "Finished"


def test_no_wave_begins_until_the_health_command_passes_even_after_a_restart(site):
    site.populate(member("n1"), member("n2"), member("n3"))
    healthy, asked = site.berth.home / "healthy", site.berth.home / "asked"
    health = f'echo "$BERTH_REVISION $BERTH_NODES" >> {asked}; test -e {healthy}'

    with Machines(site) as machines:
        arguments = ("roll", *POOL, "--revision=v2", "--reboot", "--exec", machines.command, "--health-command", health)
        stopped = site.run(*arguments, "--health-timeout=2s", status=1)
        assert "timed out while waiting for the health command to pass; it exited with status 1" in stopped.stderr
        assert (counts(site), asked.read_text()) == ([3, 1, 1, 0, 0], "v2 n1\n")

        roll = site.start(*arguments)
        roll.wait_for_log("the health command to pass")
        assert (machines.rebooted(), state_of(site, "n2")) == (["n1"], "Waiting")
        healthy.touch()
        assert roll.wait() == 0

    assert machines.rebooted() == ["n1", "n2", "n3"]
    *earlier, last = asked.read_text().splitlines()
    assert (set(earlier), last) == ({"v2 n1"}, "v2 n2") and len(earlier) >= 3
    assert roll.log().count("the health command passed") == 2


def test_a_health_command_that_hangs_is_killed_and_an_empty_one_is_refused(site):
    site.populate(member("n1"), member("n2"))

    with Machines(site) as machines:
        arguments = ("roll", *POOL, "--reboot", "--exec", machines.command, "--health-timeout=1s")
        assert "would always pass" in site.run(*arguments, "--health-command= ", status=2).stderr
        result = site.run(*arguments, "--health-command=sleep 600", status=1)  # it would hold the pipes open

    assert "timed out while waiting for the health command to end" in result.stderr
    assert machines.rebooted() == ["n1"]


def start_job(site, name, on):
    spec = pod(name, restartPolicy="Never", nodeSelector={HOST: on})["spec"]
    site.lab.create(make("Job", name, spec={"template": {"metadata": {"labels": {"app": name}}, "spec": spec}}))
    return wait_for(lambda: [each for each in site.pods(name) if is_ready(each)], 20, "the Job's pod")[0]


def test_jobs_get_their_time_to_finish_on_a_cordoned_node_and_no_more(site):
    site.lab.start_controllers("job")
    site.populate(member("n1"), deployment("web"))
    site.populate(member("n2"))
    short, endless = start_job(site, "short", "n1"), start_job(site, "endless", "n2")

    with Machines(site) as machines:
        roll = site.start("roll", "n1", "--wait-for-jobs=1h", "--reboot", "--exec", machines.command)
        roll.wait_for_log(f"the pods of Jobs to finish: default/{short['metadata']['name']}")
        holds_for(lambda: site.marks("n1")["cordoned"] and not site.evictions(), 1, "nothing is evicted")
        site.lab.patch_status(short, {"phase": "Succeeded"})
        assert roll.wait() == 0
        assert [node_of(each) for each in site.pods("web")] == ["n2"]
        assert "no longer waiting" not in roll.log()

        result = site.run("roll", "n2", "--wait-for-jobs=1s", "--reboot", "--exec", machines.command)

    assert f"no longer waiting, after 1s, for the pods of Jobs: default/{endless['metadata']['name']}" in result.stderr
    assert site.lab.find(endless | {"kind": "Pod"}) is None
    assert machines.rebooted() == ["n1", "n2"]


@pytest.mark.parametrize(
    ("program", "arguments"),
    [
        ("berth", ["roll", "-l", "pool in (web),!gpu", "--exec=false"]),
        ("kubectl-berth", ["roll", "n1", "node/n2", "--context=lab", "--exec=false"]),
        ("berth", ["drain", "n1", "--timeout=2s"]),
    ],
)
def test_the_hint_after_a_stop_runs_as_printed(site, program, arguments):
    site.populate(member("n1"), *([deployment("web")] if "drain" in arguments else []))
    site.populate(member("n2"))
    site.start_unready("web")
    home = site.berth.home
    (home / program).symlink_to(site.berth.path)
    (home / "kubectl").symlink_to(binary("kubectl"))
    (kubeconfig := home / "Ann's $HOME config").write_text(site.lab.kubeconfig().read_text())
    options = {"env": environment(home, {"PATH": str(home)}), "capture_output": True, "text": True}

    stopped = subprocess.run([program, *arguments, "--kubeconfig", kubeconfig], **options)
    assert stopped.returncode == 1 and site.marks("n1")["cordoned"], stopped.stderr
    undone = subprocess.run(stopped.stderr.partition(", run:\n")[2].splitlines()[0], shell=True, **options)

    assert undone.returncode == 0, undone.stderr
    assert site.marks("n1") == site.marks("n2") == {}
