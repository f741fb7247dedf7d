"""Rights are checked before they are needed: by `schedule --check`, by the scheduler, and before a first write."""

from urllib.error import HTTPError

import pytest
import yaml

from lab import ROOT, holds_for, wait_for
from lab.autoscaler import ACCOUNT, Autoscaler, refused, replica
from lab.endpoints import Endpoints
from lab.machines import group
from lab.maintenance import CONDEMNED, deployment
from lab.objects import make, node, pod
from lab.process import free_port
from lab.programs import SHORT_LEASE
from lab.rights import scheduler_rules, set_rules

READS = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}


def rule(verb, resource, api_group=""):
    return {"apiGroups": [api_group], "resources": [resource], "verbs": verb.split()}


def check(lab, berth, user, *flags, status):
    return berth.run("schedule", f"--kubeconfig={lab.kubeconfig(user)}", "--check", *flags, status=status)


def writes_of(lab, user):
    return [entry for entry in lab.audit(writes=True) if entry["user"]["username"].endswith(user)]


def test_the_stock_rights_pass_the_check_and_nothing_is_written(lab, berth):
    result = check(lab, berth, "scheduler", "-o", "json", status=0).json

    assert (result["ok"], result["kubernetesVersion"], result["missing"]) == (True, "1.34", [])
    assert lab.audit(user="scheduler") and not lab.audit(writes=True)


def test_the_roles_that_the_check_prints_are_enough_to_schedule(lab, berth, scheduler):
    lab.add_user("bare")
    lease = ("--leader-elect-resource-name=own", "--leader-elect-resource-namespace=default")

    roles = list(yaml.safe_load_all(check(lab, berth, "bare", *lease, status=1).stdout))

    assert [role["kind"] for role in roles] == ["ClusterRole", "Role"]
    subjects = [{"kind": "ServiceAccount", "name": "bare", "namespace": "default"}]
    for role in roles:
        reference = {"kind": role["kind"], "name": role["metadata"]["name"]}
        binding = role | {"kind": f"{role['kind']}Binding", "subjects": subjects, "roleRef": reference}
        del binding["rules"]
        lab.kubectl("apply", "--validate=strict", "-f", "-", stdin=yaml.safe_dump_all([role, binding]))
    wait_for(lambda: check(lab, berth, "bare", *lease, status=None).status == 0, 20, "the check to pass")
    lab.add(node("n1"), waiting := pod("p"))
    scheduler.start(*lease, user="bare")
    lab.wait_for_event(waiting, "Scheduled", seconds=40)
    assert not [entry for entry in writes_of(lab, "bare") if entry["responseStatus"]["code"] == 403]


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--leader-elect-resource-namespace=absent", "absent, does not exist"),
        ("--leader-elect-resource-name=My_Lease", 'cannot be named "My_Lease"'),
    ],
)
def test_a_lease_that_cannot_be_made_fails_the_check_and_readiness(lab, berth, scheduler, flag, words):
    assert words in check(lab, berth, "admin", flag, status=1).stdout

    process = scheduler.start(*(served := Endpoints(lab)).flags(), flag, user="admin")

    process.wait_for_log("Failed to update the lease", 40)
    holds_for(lambda: "the lease cannot be taken" in served.get("/readyz")[1], 3, "it is not ready")
    assert (served.get("/healthz")[0], served.get("/readyz")[0]) == (200, 500)


def test_a_replica_is_ready_only_once_it_may_take_the_lease(lab, scheduler):
    lab.add_user("short", *scheduler_rules(lab, without=("leases",)))
    process = scheduler.start(*(served := Endpoints(lab)).flags(), *SHORT_LEASE, user="short")

    process.wait_for_log("Failed to read the lease", 40)
    process.wait_for_log("Serving securely")
    holds_for(lambda: served.get("/readyz")[0] == 500, 3, "it is not ready")

    set_rules(lab, "short", scheduler_rules(lab))
    served.wait_until_ready()


@pytest.mark.parametrize("flag", ["--tls-cert-file", "--client-ca-file", "--authentication-kubeconfig"])
def test_the_check_fails_on_a_serving_file_that_would_stop_the_start(lab, berth, flag):
    flags = (*Endpoints(lab).flags(), f"{flag}={lab.dir}/absent")

    assert flag in check(lab, berth, "scheduler", *flags, status=2).stderr
    check(lab, berth, "scheduler", *flags, "--secure-port=0", status=0)


def test_the_check_covers_the_reviews_for_metrics_and_writes_no_certificate(lab, berth):
    lab.add_user("short", *scheduler_rules(lab, without=("tokenreviews",)))
    flags = [f"--{kind}-kubeconfig={lab.kubeconfig('short')}" for kind in ("authentication", "authorization")]

    result = check(lab, berth, "scheduler", *flags, f"--cert-dir={berth.home}/certs", "-o", "json", status=1).json

    assert [right["resource"] for right in result["missing"]] == ["tokenreviews"]
    assert not (berth.home / "certs").exists()


def test_the_check_has_no_answer_without_a_server(lab, berth):
    lab.write_kubeconfig("lost", {"token": "t"}, {"server": f"https://127.0.0.1:{free_port()}"})

    assert "asking for the server's version" in check(lab, berth, "lost", status=2).stderr


@pytest.mark.parametrize("lacking", [("pods/binding", "bindings"), ("nodes",)])
def test_a_replica_that_could_not_bind_does_not_campaign(lab, scheduler, lacking):
    lab.add_user("short", *scheduler_rules(lab, without=lacking))
    lab.add(node("n1"), waiting := pod("p"))
    process = scheduler.start(*(served := Endpoints(lab)).flags(), *SHORT_LEASE, user="short")

    process.wait_for_log("Cannot schedule, and so will not lead", 40)
    holds_for(lambda: not lab.lease(), 2, "there is no lease")
    assert lacking[0] in process.log()
    assert (served.get("/healthz")[0], served.get("/readyz")[0]) == (200, 500)

    set_rules(lab, "short", scheduler_rules(lab))
    lab.wait_until_bound(waiting, 60)


@pytest.mark.slow
def test_a_leader_that_loses_the_right_to_bind_is_unhealthy_and_steps_down(lab, scheduler):
    lab.add_user("short", *scheduler_rules(lab))
    lab.create(node("n1"))
    scheduler.start_leader(*(served := Endpoints(lab)).flags(), *SHORT_LEASE, user="short")
    scheduler.start(*SHORT_LEASE, user="standby")

    set_rules(lab, "short", scheduler_rules(lab, without=("pods/binding", "bindings")))

    wait_for(lambda: served.get("/healthz")[0] == 500, 40, "it to be unhealthy", every=0.5)
    lab.wait_until_bound(lab.create(pod("p")), 90)
    assert served.get("/healthz")[0] == 200


@pytest.mark.parametrize(
    ("command", "granted", "missing"),
    [
        (["drain", "n1"], [rule("patch", "nodes")], "create pods/eviction"),
        (["drain", "n1"], [rule("create", "pods/eviction")], 'patch nodes "n1"'),
        (
            ["drain", "n1", "--disable-eviction"],
            [rule("patch", "nodes"), rule("create", "pods/eviction")],
            "delete pods",
        ),
        (["drain", "n1", "--surge"], [rule("patch", "nodes"), rule("create", "pods/eviction")], "patch deployments"),
        (
            ["roll", "-l", "pool=web", "--exec", "true"],
            [rule("patch", "nodes"), rule("create update", "leases", "coordination.k8s.io")],
            "create pods/eviction",
        ),
        (
            ["roll", "-l", "pool=web", "--exec", "true"],
            [rule("patch", "nodes"), rule("create", "pods/eviction")],
            "create leases.coordination.k8s.io",
        ),
    ],
)
def test_a_drain_or_roll_that_lacks_a_right_changes_nothing(site, command, granted, missing):
    site.populate(node("n1", labels={"pool": "web"}), deployment("web"))
    site.populate(node("n2"))
    site.lab.add_user("short", READS, *granted)

    result = site.berth.run(*command, f"--kubeconfig={site.lab.kubeconfig('short')}", status=None)

    assert result.status != 0 and f"missing rights: {missing}" in result.stderr
    assert writes_of(site.lab, "short") == []


def test_the_right_to_evict_in_one_namespace_is_enough_for_its_pods(site):
    site.populate(node("n1"), deployment("web"))
    site.populate(node("n2"))
    site.lab.add_user("short", READS, rule("patch", "nodes"))
    site.lab.kubectl("create", "role", "evict", "--verb=create", "--resource=pods/eviction")
    site.lab.kubectl("create", "rolebinding", "evict", "--role=evict", "--serviceaccount=default:short")

    site.berth.run("drain", "n1", f"--kubeconfig={site.lab.kubeconfig('short')}")

    assert site.apps_on("n2") == ["web"]


def test_an_autoscaler_that_may_not_list_machines_is_not_ready_and_does_not_campaign(lab, berth, cloud):
    autoscaler = Autoscaler(lab, berth)  # the fixture would mind the refusals
    cloud.add(group("pool"))
    role = lab.get(make("ClusterRole", "berth-autoscaler-machines"))
    lab.patch(role, {"rules": []})

    autoscaler.start().wait_for_log("Cannot list machine resources", 40)

    holds_for(lambda: not lab.lease("cluster-autoscaler"), 3, "there is no lease")
    with pytest.raises(HTTPError, match="500"):
        autoscaler.get("/readyz")
    lab.patch(role, {"rules": role["rules"]})
    lab.create(refused("waiting"))
    wait_for(lambda: cloud.created, 60, "a machine")


def test_an_autoscaler_that_could_not_delete_the_machine_moves_no_pod(lab, cloud, autoscaler):
    cloud.add(group("pool", 2, (1, 2)))
    lab.add(*(replica(f"on-{name}", name) for name in cloud.created))
    role = lab.get(make("ClusterRole", "berth-autoscaler-machines"))
    lab.patch(role, {"rules": [each for each in role["rules"] if not any("/scale" in r for r in each["resources"])]})

    process = autoscaler.start()

    process.wait_for_log("Some groups cannot be resized", 40)
    wait_for(lambda: process.log().count("missing rights") > 1, 40, "a removal to be refused")
    assert autoscaler.requests("pods/eviction") == []
    assert CONDEMNED not in str(autoscaler.requests("nodes", writes=True))


def test_an_autoscaler_that_could_not_surge_says_so_and_moves_no_pod(lab, cloud, autoscaler):
    def may(*words):
        return lab.kubectl("auth", "can-i", f"--as={ACCOUNT}", *words).strip() == "yes"

    cloud.add(group("pool", 2, (1, 2)))
    lab.create(deployment("web", 2))
    lab.add(*(replica(f"web-{i}", name, app="web") for i, name in enumerate(cloud.created)))

    process = autoscaler.start("--surge")

    process.wait_for_log("narrower rights", 40)
    wait_for(lambda: process.log().count("patch deployments") > 1, 40, "a removal to be refused")
    assert autoscaler.requests("pods/eviction") == []
    lab.kubectl("apply", "--validate=strict", "-f", ROOT / "deploy/autoscaler/rbac-surge.yaml")
    assert all(may("patch", kind) for kind in ("deployments", "horizontalpodautoscalers"))
    assert all(may("watch", f"leases/{name}", "-n=kube-system") for name in ("berth", "kube-scheduler"))
