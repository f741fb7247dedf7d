"""Which pods berth explain takes: by label, in any namespace, or of a CronJob."""

import pytest

from lab.objects import make, node, pod
from offline import ask, listing, owned, served

PODS = [
    node("n1"),
    pod("web", 9000),
    pod("web", 9000, namespace="shop"),
    pod("db", 9000, namespace="shop"),
    pod("cache", nodeName="n1"),
]


def cron_job(millicpu, namespace="default", **spec):
    template = {"spec": pod("nightly", millicpu, restartPolicy="Never")["spec"]}
    spec |= {"schedule": "0 3 * * *", "jobTemplate": {"spec": {"parallelism": 2, "template": template}}}
    meta = {"name": "nightly", "namespace": namespace}
    return {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": meta, "spec": spec}


def job_of(cron, name, millicpu, **status):
    return served(owned(make("Job", name, spec=cron_job(millicpu)["spec"]["jobTemplate"]["spec"], status=status), cron))


@pytest.mark.parametrize(
    ("flags", "pods"),
    [
        (["-n", "shop"], ["shop/db", "shop/web"]),
        (["-An", "shop"], ["default/web", "shop/db", "shop/web"]),
        (["-l", "app=web"], ["default/web", "shop/web"]),
        (["-l", "app notin (web)", "-n", "shop"], ["shop/db"]),
        (["-l", "app=cache"], []),
    ],
)
def test_pending_pods(berth, flags, pods):
    objects = [each | {"metadata": {"namespace": "default"} | each["metadata"]} for each in PODS]
    causes = ask(berth, objects, "explain", *flags, status=1 if pods else 0)["causes"]

    assert [name for cause in causes for name in cause["pods"]] == pods


@pytest.mark.parametrize("name", [["db"], ["pod/db"], ["po", "db"], ["shop/db"]])
def test_a_name_in_any_namespace(berth, name):
    assert ask(berth, PODS, "explain", "-A", *name, status=1)["pod"] == "shop/db"


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["-A", "web"], '2 namespaces have a Pod "web", such as default and shop'),
        (["-A", "cj/nightly"], '2 namespaces have a CronJob "nightly"'),
        (["-l", "app=wbe"], "no pod matches app=wbe"),
        (["-l", "app in"], "app in"),
        (["-l", "app=web", "web"], "takes no name"),
        (["cronjob/daily"], 'CronJob "daily" was not found in namespace default'),
        (["cronjob/"], "was not found"),
    ],
)
def test_what_has_no_answer(berth, arguments, error):
    objects = listing([*PODS, cron_job(1), cron_job(1, "shop")])

    assert error in berth.run("explain", *arguments, "-f-", stdin=objects, status=2).stderr


@pytest.mark.parametrize(
    "name",
    [["cronjob/nightly", "-nshop"], ["cj", "nightly", "-nshop"], ["shop/cronjobs.batch/nightly"], ["-A", "cj/nightly"]],
)
def test_a_cron_jobs_next_job(berth, name):
    answer = ask(berth, [node("n1"), cron_job(1, "shop"), cron_job(3000, "shop")], "explain", *name, status=1)

    assert answer["workload"].items() >= {"name": "shop/nightly-next", "placed": 1, "pending": 1}.items()


def test_a_job_under_way_comes_before_the_next(berth):
    cron = served(cron_job(100))
    done = job_of(cron, "nightly-1", 9000, conditions=[{"type": "Complete", "status": "True"}])
    stuck = job_of(cron, "nightly-2", 9000)

    def explained(*objects):
        return ask(berth, [node("n1"), *objects], "explain", "cj/nightly")["workload"]["name"]

    assert explained(cron, done) == explained(stuck, cron_job(100)) == "default/nightly-next"
    assert explained(cron, done, stuck) == explained(stuck) == "default/nightly-2"


def test_a_job_that_would_be_refused(berth):
    cron = cron_job(100) | {"metadata": {"name": (name := "n" * 62)}}
    stderr = berth.run("explain", f"cj/{name}", "-f-", stdin=listing([node("n1"), cron]), status=2).stderr

    assert "would refuse the next Job" in stderr and "63" in stderr


def test_a_live_cron_job(berth, lab):
    lab.add(node("n1"))
    lab.call("POST", "/apis/batch/v1/namespaces/default/cronjobs", cron_job(1500, suspend=True))
    flags = ("cronjob/nightly", "-ojson", "--kubeconfig", lab.kubeconfig())
    answer = berth.run("explain", *flags).json

    assert (answer["node"], answer["workload"]["placed"]) == ("n1", 2)
    assert "CronJob default/nightly is suspended, so it starts no Job" in answer["warnings"]
    assert berth.run("capacity", *flags).json["more"]["count"] == 2
