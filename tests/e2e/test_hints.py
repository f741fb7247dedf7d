"""What berth tells people to type is followed to the letter. The hints of a stopped roll or drain are in
test_long_rolls.py."""

import json
import re
import shlex
import subprocess

import pytest

import test_drain_controllers
import test_drain_devices
import test_drain_gangs
import test_drain_plans
from drain_cases import bare, plan, with_nodes
from lab import ROOT
from lab.objects import make, node, pod, workload
from offline import ask, listing, read

FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*[a-z]")
STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
UNLISTED = ["--estimator"]  # taken from cluster-autoscaler, with one value that works


def strings_in(path):
    """C's, with neighbours joined."""
    return STRING.findall(re.sub(r'"\s*\n\s*"', "", path.read_text()))


def commands(berth):
    return re.findall(r"^  ([a-z]+)  +[A-Z]", berth.run("help").stdout, re.MULTILINE)


def test_every_flag_that_a_message_names_exists(berth):
    known = set(FLAG.findall(berth.run("man").stdout.replace("\\-", "-"))) | {"--help", "--version", *UNLISTED}
    sources = [path for path in (ROOT / "src").rglob("*.c") if path.parent.name != "help"]
    named = {flag for path in sources for text in strings_in(path) for flag in FLAG.findall(text)}

    assert len(named) > 40 and named - known == set()


def command_lines(text):
    for line in re.findall(r"(?:^ +(?:\$ )?|\| )berth ((?:.*\\\n)*.*)", text, re.MULTILINE):
        words = shlex.split(line.replace("\\\n", " "), comments=True)
        yield tuple(words[: min(i for i, word in enumerate([*words, "|"]) if word in ("|", ">", "<", "&&", "||"))])


def test_every_example_is_a_command_that_berth_takes(berth):
    names = commands(berth)
    texts = [berth.run("help", name).stdout.partition("Examples:")[2] for name in names]
    texts += [page.read_text() for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))]
    lines = {words for text in texts for words in command_lines(text) if set(words[:1]) & set(names)}

    assert len(lines) > 50
    for words in lines:
        berth.run(*words, "--help")


def drains():
    for module in (test_drain_plans, test_drain_controllers, test_drain_devices, test_drain_gangs):
        for objects, flags, expected, *_ in module.DRAINS.values():
            if "!" in expected:
                yield with_nodes(objects), ["drain", "n1", *flags.split()]
    yield with_nodes(bare("a", "n1", **test_drain_plans.SCRATCH)), ["drain", "n1"]


def test_the_flag_that_a_remedy_names_lifts_its_blocker(berth):
    followed = set()

    for objects, command in drains():
        for blocker in plan(berth, objects, *command)["blockers"]:
            if "pass --" not in (remedy := blocker["remedy"] or "") or (remedy, blocker["reason"]) in followed:
                continue
            flags = FLAG.findall(remedy)
            for choice in [[flag] for flag in flags] if " or --" in remedy else [flags]:
                left = plan(berth, objects, *command, *choice)["blockers"]
                assert not set(choice) <= set(command), blocker
                assert (blocker["pod"], remedy) not in [(each["pod"], each["remedy"]) for each in left], (
                    command,
                    choice,
                )
            followed.add((remedy, blocker["reason"]))

    assert {remedy for remedy, _ in followed} == {
        json.loads(text) for text in strings_in(ROOT / "src/wording/blockers.c") if "pass --" in text
    }


@pytest.mark.parametrize("mistake", [["nonesuch"], ["--kubeconfig=x"], ["completion"], ["audit", "extra"]])
def test_the_help_that_an_error_points_to(berth, mistake):
    hint = re.search(r'see "berth (.*)"', berth.run(*mistake, status=2).stderr)[1]

    assert "Usage" in berth.run(*hint.split()).stdout


@pytest.mark.parametrize("typed", [["explian", "web"], ["explain", "wbe"], ["explain", "web", "--sede=2"]])
def test_what_berth_thinks_was_meant(berth, typed):
    objects = listing([node("n1"), pod("web")])
    meant = re.search(r'did you mean "?([^"?]+)', berth.run(*typed, "-f-", stdin=objects, status=2).stderr)[1]
    corrected = [re.sub("explian|wbe|--sede", meant, word) for word in typed]

    assert "fits on n1" in berth.run(*corrected, "-f-", stdin=objects).stdout


def test_the_flags_that_an_audit_offers(berth):
    claimless = [pod(f"p{i}", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "v"}}]) for i in range(30)]
    hint = re.search(r"more, which (.*) lists", read(berth, claimless, "audit", status=1))[1]
    assert read(berth, claimless, "audit", *hint.split(), status=1).count("Pod/default/p") == 30

    lease = make(
        "Lease",
        "kube-scheduler",
        {"namespace": "kube-system"},
        spec={"holderIdentity": "a", "leaseDurationSeconds": 15},
    )
    hint = re.search(r"(--\S+) leaves such findings out", read(berth, [lease], "audit", status=1))[1]
    read(berth, [lease], "audit", hint, status=0)


def test_the_flags_that_capacity_and_simulate_offer(berth):
    objects = [node("n1"), *(workload("Deployment", pod(f"w{i}"), replicas=1) for i in range(30))]
    (flag,) = FLAG.findall(ask(berth, objects, "capacity")["warnings"][0])
    assert ask(berth, objects, "capacity", flag)["placedFirst"] == 30

    hint = re.search(r"more pods; (.*) lists all", read(berth, objects, "simulate", status=0))[1]
    assert len(json.loads(read(berth, objects, "simulate", *hint.split()))["placed"]) == 30


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_the_command_that_converts_a_file(berth, encoding):
    saved = listing([node("n1")]).encode(encoding)
    hint = berth.run("simulate", "-f-", stdin=saved, status=2).stderr.partition("convert it with ")[2]

    berth.run("simulate", "-f-", stdin=subprocess.run(shlex.split(hint), input=saved, capture_output=True).stdout)


def test_both_ways_out_of_an_unfinished_roll(site):
    site.lab.add(node("n1"))
    site.run("roll", "n1", "--exec=exit 3", "--revision=old", status=1)
    refusal = site.run("roll", "n1", "--exec=exit 4", "--revision=new", status=1).stderr
    carry_on, give_up = re.search(r"carry that on with (\S+), or give it up with (\S+)", refusal).groups()

    assert "exited with status 4" in site.run("roll", "n1", "--exec=exit 4", carry_on, status=1).stderr
    site.run("roll", "n1", give_up)
    assert site.marks("n1") == {}
