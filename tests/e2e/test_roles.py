"""The roles in deploy/rbac, bound as docs/install.md binds them: each is enough, and none has a right to spare."""

import re
import shlex

import yaml

from lab import ROOT, wait_for
from lab.maintenance import deployment, horizontal_autoscaler
from lab.objects import budget, make, node
from rolls import POOL, member

USER = "system:serviceaccount:default:ops"


def rights_of(*roles):
    found = (each for file in (ROOT / "deploy/rbac").glob("*.yaml") for each in yaml.safe_load_all(file.read_text()))
    rules = [rule for each in found if each["metadata"]["name"] in roles for rule in each["rules"]]
    return {
        (verb, group, resource)
        for rule in rules
        for verb in rule["verbs"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
    }


class Operator:
    def __init__(self, site, *roles):
        self.site, lab = site, site.lab
        lab.kubectl("apply", "--validate=strict", "-f", ROOT / "deploy/rbac")
        lab.create(make("ServiceAccount", "ops"))
        manual = (ROOT / "docs/install.md").read_text()
        for role in roles:
            (command,) = re.findall(rf"^ +kubectl (create \w+ \S+ --clusterrole={role} .*)$", manual, re.MULTILINE)
            lab.kubectl(*shlex.split(command.replace("--group=ops", f"--user={USER}").replace("-n shop", "-n default")))
        self.flag = f"--kubeconfig={lab.write_kubeconfig('ops', {'token': lab.account_token('ops')})}"

    def run(self, *args, status=0):
        return self.site.berth.run(*args, self.flag, status=status)

    def requests(self, *, refused):
        def right(entry):
            target = entry["objectRef"]
            resource = "/".join(target[part] for part in ("resource", "subresource") if part in target)
            return entry["verb"], target.get("apiGroup", ""), resource

        ours = (each for each in self.site.lab.audit() if each["user"].get("username") == USER and "objectRef" in each)
        return {right(each) for each in ours if (each["responseStatus"]["code"] == 403) == refused}

    def has_used_just(self, rights):
        assert self.requests(refused=True) == set()
        wait_for(lambda: rights <= self.requests(refused=False), 10, f"{rights - self.requests(refused=False)}")


def test_a_reader_gets_every_answer_and_can_change_nothing(site):
    site.populate(member("n1"), deployment("web"))
    site.populate(member("n2"))
    site.run("roll", "n2", "--exec=false", status=1)
    site.lab.define("autoscaling.x-k8s.io/v1", "ProvisioningRequest")
    reader, before = Operator(site, "berth-read"), site.marks("n1")
    questions = [
        ["explain", site.pods("web")[0]["metadata"]["name"]],
        ["simulate"],
        ["audit"],
        ["capacity", "deployment/web"],
        ["drain", "n1", "--plan"],
        ["roll", "n1", "--plan"],
        ["roll", "--status"],
        ["autoscale", "--plan", "--enable-provisioning-requests"],
        ["rebalance", "--plan"],
    ]

    for question in questions:
        assert reader.run(*question, "-ojson", status=None).json == site.run(*question, "-ojson", status=None).json
    assert reader.run("snapshot").json["berthSource"]["warnings"] == []
    assert "was not found" in reader.run("explain", "cronjob/nightly", status=2).stderr
    reader.run("shadow", "--for=1s")
    # A kind that the server lacks is never watched.
    reader.has_used_just({right for right in rights_of("berth-read") if right[0] != "watch"})

    assert "missing rights" in reader.run("drain", "n1", "--allow-pending", status=1).stderr
    assert site.marks("n1") == before == {}
    assert {verb for verb, _, _ in rights_of("berth-read")} == {"get", "list", "watch"}


def test_a_drainer_evicts_but_cannot_get_round_a_budget_or_roll(site):
    site.populate(node("n1"), deployment("web"))
    site.populate(node("n2"))
    drainer = Operator(site, "berth-read", "berth-drain")

    drainer.run("drain", "n1")
    drainer.run("uncordon", "n1")

    assert (site.apps_on("n2"), site.marks("n1")) == (["web"], {})
    drainer.has_used_just(rights_of("berth-drain"))
    assert "missing rights: delete pods" in drainer.run("drain", "n2", "--disable-eviction", status=1).stderr
    assert "missing rights: create leases" in drainer.run("roll", "n2", "--exec=true", status=None).stderr


def test_a_surge_needs_its_role_only_in_the_workloads_namespace(site):
    site.populate(node("n1"), deployment("web"), budget("web", minAvailable=1), horizontal_autoscaler("web", 1, 1))
    site.populate(node("n2"))
    drainer = Operator(site, "berth-read", "berth-drain", "berth-surge")

    drainer.run("drain", "n1", "--surge")

    assert site.apps_on("n2") == ["web"]
    drainer.has_used_just(rights_of("berth-drain", "berth-surge"))


def test_a_roller_updates_a_pool(site):
    site.populate(member("n1"), deployment("web"))
    site.populate(node("n2"))
    roles = ("berth-drain", "berth-roll", "berth-roll-lease")
    roller = Operator(site, "berth-read", *roles)

    roll = site.berth.start("roll", *POOL, "--exec=true", roller.flag)
    wait_for(
        lambda: site.kubelet.set_node_ready(node("n1"), True) or roll.status is not None,
        60,
        "the roll to end",
        every=0.5,
    )

    assert roll.wait() == 0
    assert (site.apps_on("n2"), site.marks("n1")["berth/roll"]["state"]) == (["web"], "Done")
    roller.has_used_just(rights_of(*roles))
