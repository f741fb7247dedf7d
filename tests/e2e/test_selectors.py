"""The outcomes that the unit tests ask of berth's device selectors are kube-scheduler's."""

from lab import ROOT, wait_for
from lab.objects import condition, name_of, node, node_of, pod

API = "/apis/resource.k8s.io/v1"
DRIVER = "gpu.example.com"
DEVICE = {  # as in tests/unit/test_cel.c
    "attributes": {
        "model": {"string": "A100-SXM4"},
        f"{DRIVER}/cores": {"int": 108},
        "healthy": {"bool": True},
        "firmware": {"version": "1.10.2-rc.1+b7"},
        "pci.example.com/root": {"string": ""},
    },
    "capacity": {"memory": {"value": "80Gi"}, "power": {"value": "1500"}},
}


def submit(lab, name, selector):
    """False if the API server refuses the selector."""
    text = selector.replace("$G", f"device.attributes['{DRIVER}']").replace("$M", f"device.capacity['{DRIVER}'].memory")
    request = {"name": "gpu", "exactly": {"deviceClassName": "any", "selectors": [{"cel": {"expression": text}}]}}
    claim = {"metadata": {"name": name}, "spec": {"devices": {"requests": [request]}}}
    if lab.exchange("POST", f"{API}/namespaces/default/resourceclaims", claim)[0] == 422:
        return False
    lab.create(pod(name, 1, 1, resourceClaims=[{"name": "gpu", "resourceClaimName": name}]))
    return True


def outcome(claimant):
    if node_of(claimant):
        return "true"
    message = condition(claimant, "PodScheduled").get("message", "")
    return "false" if "cannot allocate all claims" in message else message.partition("CEL runtime error: ")[2]


def test_recorded_outcomes_are_kube_schedulers(lab, kube_scheduler):
    rows = [line.split("\t") for line in (ROOT / "tests/unit/selectors.tsv").read_text().splitlines()]
    devices = [{"name": f"gpu-{number}", **DEVICE} for number in range(128)]
    pool = {"name": "n", "generation": 1, "resourceSliceCount": 1}
    spec = {"driver": DRIVER, "nodeName": "n", "pool": pool, "devices": devices}
    lab.add(node("n", room={"pods": "500"}))
    lab.call("POST", f"{API}/deviceclasses", {"metadata": {"name": "any"}, "spec": {}})
    lab.call("POST", f"{API}/resourceslices", {"metadata": {"name": "n"}, "spec": spec})
    refused = {f"p{i}": "refused" for i, (_, selector) in enumerate(rows) if not submit(lab, f"p{i}", selector)}
    kube_scheduler.start()

    wait_for(lambda: all(map(outcome, lab.items("Pod"))), 90, "every selector to be judged")

    outcomes = refused | {name_of(claimant): outcome(claimant) for claimant in lab.items("Pod")}
    assert [[outcomes[f"p{i}"], selector] for i, (_, selector) in enumerate(rows)] == rows
