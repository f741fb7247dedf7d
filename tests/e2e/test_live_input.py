"""explain and simulate against an API server."""

import json

from lab import oracle
from lab.clusters import Cluster
from lab.objects import claim, mounting, name_of, node, pod, workload

KINDS = "pods,nodes,ns,svc,rs,pdb,pc,pv,pvc,sc,csinodes,csidrivers,csistoragecapacities,volumeattachments"


def reader(*resources):
    return {"apiGroups": ["*"], "resources": list(resources), "verbs": ["list"]}


def test_a_dump_gives_the_live_answers(lab, berth, seed):
    cluster = Cluster("volumes", seed)
    oracle.populate(lab, cluster.objects + [cluster.pod(f"new-{i}") for i in range(6)])
    dump = lab.write("dump.yaml", lab.kubectl("get", KINDS, "--all-namespaces", "-o", "yaml"))
    waiting = [each for each in lab.items("Pod") if name_of(each).startswith("new-")]
    assert waiting
    for question in [["simulate"], ["explain"], *(["explain", f"shop/{name_of(each)}"] for each in waiting[:3])]:
        live = berth.run(*question, "--kubeconfig", lab.kubeconfig(), "-o", "json", status=None)
        assert live.json == berth.run(*question, "-f", dump, "-o", "json", status=live.status).json


def test_files_are_laid_over_the_live_cluster(lab, berth):
    lab.add(node("n1"), pod("old", 2000, nodeName="n1"), workload("Deployment", pod("web", 500), replicas=3))
    lab.add_user("lister", reader("*"))
    flags = ["simulate", "--live", "-f", "-", "--kubeconfig", lab.kubeconfig("lister"), "-o", "json"]
    answer = berth.run(*flags, stdin=json.dumps(workload("Deployment", pod("web", 1000))), status=1).json
    assert (len(answer["placed"]), len(answer["pending"]), answer["warnings"]) == (2, 1, [])


def test_kinds_that_the_caller_may_not_list_are_unknown(lab, berth):
    lab.add(node("n1"), claim("data", "none"), pod("web", **mounting("data")))
    lab.add_user("narrow", reader("nodes", "pods"))
    answer = berth.run("explain", "web", "--kubeconfig", lab.kubeconfig("narrow"), "-o", "json").json
    assert "you may not list them" in answer["warnings"][0]
    assert "PersistentVolumeClaim" in answer["warnings"][0]
    assert "volumes are not checked" in answer["warnings"][1]

    lab.add_user("blind", reader("pods"))
    text = berth.run("explain", "web", "--kubeconfig", lab.kubeconfig("blind"), status=1).stdout
    assert text == "default/web cannot be judged: the nodes are unknown.\n"


def test_a_workload_whose_pods_are_unknown_is_not_taken_to_lack_them(lab, berth):
    lab.add(node("n1"), workload("Deployment", pod("web"), replicas=3))
    lab.add_user("podless", reader("nodes", "deployments"))
    answer = berth.run("simulate", "--kubeconfig", lab.kubeconfig("podless"), "-o", "json").json
    assert answer["placed"] == []
    assert "free room is overstated" in answer["warnings"][1]


def test_bad_credentials_are_no_answer(lab, berth):
    result = berth.run("explain", "--kubeconfig", lab.write_kubeconfig("stranger", {"token": "wrong"}), status=2)
    assert result.stderr.startswith("berth: listing namespaces: ")
