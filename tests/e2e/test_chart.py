"""The Helm chart. No kubelet runs here, so berth is started by hand with each Deployment's arguments and rights."""

import json
import subprocess

import pytest
import yaml

from lab import ROOT, binary, wait_for
from lab.machines import group
from lab.objects import make, node, pod
from lab.process import environment

CHART = ROOT / "deploy"
PARTS = sorted(each.parent.name for each in CHART.glob("*/kustomization.yaml"))
EVERYTHING = {"image": {"repository": "berth"}} | {part: {"enabled": True} for part in PARTS}


def helm(home, *args, values=None, succeeds=True):
    given = () if values is None else ("--values=-",)
    command, env = [binary("helm"), *args, *given], environment(home)
    ran = subprocess.run(command, input=json.dumps(values), capture_output=True, text=True, env=env, timeout=120)
    assert (ran.returncode == 0) == succeeds, ran.stdout + ran.stderr
    return ran.stdout if succeeds else ran.stderr


def rendered(home, values):
    return by_name(helm(home, "template", CHART, "--namespace=kube-system", "--kube-version=1.34.3", values=values))


def by_name(text):
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(text) if each}


def test_it_passes_lint_and_installs_what_kustomize_would(tmp_path):
    helm(tmp_path, "lint", "--strict", CHART, values=EVERYTHING)
    charted, plain = rendered(tmp_path, EVERYTHING), {}
    for part in PARTS:
        plain |= by_name(
            subprocess.check_output([binary("kubectl"), "kustomize", CHART / part], env=environment(tmp_path))
        )

    for objects in (charted, plain):  # each has its own way to restart pods when their configuration changes
        maps = [objects.pop(key)["data"]["config.yaml"] for key in sorted(objects) if key[0] == "ConfigMap"]
        for template in (each["spec"]["template"] for key, each in objects.items() if key[0] == "Deployment"):
            template["metadata"].pop("annotations", None)
            template["spec"].pop("volumes", None)
        objects["configurations"] = sorted(json.dumps(yaml.safe_load(text), sort_keys=True) for text in maps)
    assert charted == plain


def test_values_reach_the_pods_and_a_new_configuration_restarts_them(tmp_path):
    image = {"repository": "example.test/berth", "tag": "next", "pullSecrets": ["a", "b"]}
    placement = {"nodeSelector": {"pool": "infra"}, "tolerations": [{"operator": "Exists"}]}
    settings = {"replicas": 0, "extraArgs": ["--v=2"], "resources": {"limits": {"memory": "1Gi"}}, "volcano": True}
    usual = rendered(tmp_path, {"image": image})
    changed = rendered(tmp_path, {"image": image, "scheduler": placement | settings | {"config": {"profiles": []}}})

    assert [name for kind, name in usual if kind == "Deployment"] == ["berth"]
    assert changed.keys() - usual.keys() == {("ClusterRole", "berth-volcano"), ("ClusterRoleBinding", "berth-volcano")}
    spec = changed["Deployment", "berth"]["spec"]
    template, (container,) = spec["template"], spec["template"]["spec"]["containers"]
    assert (spec["replicas"], container["image"], container["args"][-1]) == (0, "example.test/berth:next", "--v=2")
    assert container["resources"] == settings["resources"]
    assert template["spec"].items() >= (placement | {"imagePullSecrets": [{"name": "a"}, {"name": "b"}]}).items()
    assert (
        template["metadata"]["annotations"]
        != usual["Deployment", "berth"]["spec"]["template"]["metadata"]["annotations"]
    )


def test_a_surge_comes_with_its_rights_and_files_can_be_mounted(tmp_path):
    volume, mount = {"name": "policy", "configMap": {"name": "policy"}}, {"name": "policy", "mountPath": "/policy"}
    extras = {"enabled": True, "extraVolumes": [volume], "extraVolumeMounts": [mount]}
    found = rendered(tmp_path, EVERYTHING | {"rebalancer": extras | {"surge": True}, "shadow": extras})
    rebalancer, shadow = (
        found["Deployment", f"berth-{part}"]["spec"]["template"]["spec"] for part in ("rebalancer", "shadow")
    )

    assert (
        "--surge" in rebalancer["containers"][0]["args"] and ("ClusterRoleBinding", "berth-rebalancer-surge") in found
    )
    assert (rebalancer["volumes"], rebalancer["containers"][0]["volumeMounts"]) == ([volume], [mount])
    assert [each["name"] for each in shadow["volumes"]] == ["config", "policy"]


def test_the_autoscaler_gets_the_rights_to_surge_with_the_flag(tmp_path):
    objects = rendered(tmp_path, EVERYTHING | {"autoscaler": {"enabled": True, "surge": True}})

    assert "--surge" in objects["Deployment", "berth-autoscaler"]["spec"]["template"]["spec"]["containers"][0]["args"]
    assert ("ClusterRoleBinding", "berth-autoscaler-surge") in objects


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"image": {"repository": ""}}, "set image.repository"),
        ({"autoscalar": {"enabled": True}}, "autoscalar"),
        ({"shadow": {"surge": True}}, "surge"),
        ({"scheduler": {"replica": 3}}, "replica"),
        ({"scheduler": {"config": {"leaderElection": {"resourceNamespace": "berth"}}}}, "only in kube-system"),
    ],
)
def test_a_slip_in_the_values_is_refused(tmp_path, values, words):
    assert words in helm(
        tmp_path, "template", CHART, "--kube-version=1.34.3", values=EVERYTHING | values, succeeds=False
    )


def start(lab, berth, name, *flags):
    installed = lab.get(make("Deployment", name, {"namespace": "tools"}))
    lab.remove(installed)  # or plans would count its pods
    spec = installed["spec"]["template"]["spec"]
    (container,) = spec["containers"]
    kubeconfig = lab.write_kubeconfig(name, {"token": lab.account_token(spec["serviceAccountName"], "tools")})
    args = container["args"]
    for volume in spec.get("volumes", []):
        config = yaml.safe_load(
            lab.get(make("ConfigMap", volume["configMap"]["name"], {"namespace": "tools"}))["data"]["config.yaml"]
        )
        file = lab.write(f"{name}.yaml", config | {"clientConnection": {"kubeconfig": str(kubeconfig)}})
        args = [arg.replace(f"{container['volumeMounts'][0]['mountPath']}/config.yaml", str(file)) for arg in args]
    return berth.start(*args, f"--kubeconfig={kubeconfig}", *flags)


def test_each_part_works_from_another_namespace_with_just_its_rights(lab, berth, cloud):
    where = ("--namespace=tools", f"--kubeconfig={lab.kubeconfig()}")
    config = {
        "profiles": [{"schedulerName": "default-scheduler"}],
        "leaderElection": {"resourceName": "kube-scheduler"},
    }
    values = EVERYTHING | {"scheduler": {"config": config, "volcano": True}}
    values["autoscaler"] = {"enabled": True, "extraArgs": ["--scan-interval=300ms"]}
    values["rebalancer"] = {"enabled": True, "surge": True}
    lab.create(make("Namespace", "tools"))
    helm(berth.home, "install", "berth", CHART, *where, values=values)
    cloud.add(group("pool"))
    lab.add(node("small", 100))

    shadow = start(lab, berth, "berth-shadow", "--address=127.0.0.1:0")
    start(lab, berth, "berth", "--secure-port=0")
    for name in ("berth-autoscaler", "berth-rebalancer"):
        start(lab, berth, name, "--address=127.0.0.1:0")

    assert lab.wait_until_bound(lab.create(pod("web", 1000)), 60).startswith("pool")
    wait_for(lambda: lab.lease("berth-rebalancer").get("holderIdentity"), 30, "the rebalancer to lead")
    ours = [each for each in lab.audit() if each["user"].get("username", "").startswith("system:serviceaccount:tools:")]
    assert len({each["user"]["username"] for each in ours}) == len(PARTS)
    assert [each["requestURI"] for each in ours if each["responseStatus"]["code"] == 403] == []
    shadow.stop()

    helm(berth.home, "uninstall", "berth", *where)
    assert "berth" not in lab.kubectl("get", "clusterroles,clusterrolebindings,roles,serviceaccounts", "-A", "-oname")
