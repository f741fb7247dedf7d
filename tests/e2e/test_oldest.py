"""The oldest release that berth supports, with the rights that it gives kube-scheduler."""

import pytest

from lab import ROOT, Lab
from lab.maintenance import deployment
from lab.objects import claim, mounting, node, pod, priorities, storage_class, volume

pytestmark = pytest.mark.slow


@pytest.fixture
def lab():
    with Lab(programs=ROOT / ".tools/kubernetes-oldest/bin") as lab:
        yield lab


def test_it_binds_preempts_and_drains(lab, berth, site):
    check = berth.run("schedule", f"--kubeconfig={lab.kubeconfig('scheduler')}", "--check", "-o", "json").json
    assert (check["kubernetesVersion"], check["missing"]) == ("1.29", [])

    site.populate(node("n1"), deployment("web", 2))
    site.populate(node("n2"))
    site.run("drain", "n1")
    assert site.apps_on("n2") == ["web", "web"]

    lab.start_controllers("persistentvolume-binder")
    lab.add(
        storage_class("fast", "kubernetes.io/no-provisioner"),
        volume("disk", "fast", "n2"),
        claim("data", "fast"),
        *priorities(high=10),
    )
    assert lab.wait_until_bound(lab.create(pod("stateful", **mounting("data"))), 60) == "n2"

    lab.wait_until_bound(lab.create(filler := pod("filler", 3500)))
    lab.wait_until_bound(lab.create(pod("urgent", 3500, priorityClassName="high")), 60)
    assert not lab.find(filler)
