"""Builders of the objects of resource.k8s.io, and what must always be true of them."""

from __future__ import annotations

from collections import Counter

from lab.api import Object
from lab.control_plane import Lab
from lab.objects import make, name_of, node_of

GPU_DRIVER = "gpu.example.test"
FINALIZER = "resource.kubernetes.io/delete-protection"
GATES = (
    "--feature-gates=DRAPartitionableDevices=true,DRADeviceTaints=true,DRAConsumableCapacity=true,"
    "DRAExtendedResource=true,DRADeviceBindingConditions=true"
)
LATER_FEATURES = (GATES, "--runtime-config=resource.k8s.io/v1alpha3=true")  # flags of the API server


def selectors(*expressions: str) -> list[Object]:
    return [{"cel": {"expression": expression}} for expression in expressions]


def gpu_class(**spec: object) -> Object:
    usual: Object = {"selectors": selectors(f"device.driver == '{GPU_DRIVER}'")}
    return make("DeviceClass", "gpu", spec=usual | spec)


def gpus(host: str, count: int = 1, **each: object) -> Object:
    """The node's slice, and its pool of the same name. Each device has the attribute `index`."""
    devices = [{"name": f"gpu-{i}", "attributes": {"index": {"int": i}}} | each for i in range(count)]
    pool = {"name": host, "generation": 1, "resourceSliceCount": 1}
    return make("ResourceSlice", host, spec={"driver": GPU_DRIVER, "nodeName": host, "pool": pool, "devices": devices})


def gpu_claim(name: str, **exactly: object) -> Object:
    request = {"name": "gpu", "exactly": {"deviceClassName": "gpu"} | exactly}
    return make("ResourceClaim", name, spec={"devices": {"requests": [request]}})


def gpu_template(name: str, **exactly: object) -> Object:
    return make("ResourceClaimTemplate", name, spec={"spec": gpu_claim(name, **exactly)["spec"]})


def claiming(*claims: str) -> Object:
    """Part of a pod's spec, as is the next."""
    return {"resourceClaims": [{"name": name, "resourceClaimName": name} for name in claims]}


def claiming_from(template: str) -> Object:
    return {"resourceClaims": [{"name": template, "resourceClaimTemplateName": template}]}


def devices_of(claim: Object) -> list[str]:
    """Each as pool/device."""
    results = claim["status"].get("allocation", {}).get("devices", {}).get("results", [])
    return [f"{result['pool']}/{result['device']}" for result in results]


def consumers_of(claim: Object) -> list[str]:
    return sorted(consumer["name"] for consumer in claim["status"].get("reservedFor", []))


def is_untouched(claim: Object) -> bool:
    return not claim["status"] and not claim["metadata"].get("finalizers")


def assert_devices_are_sound(lab: Lab) -> None:
    """No device is given twice, and each bound pod has its claims, on its node."""
    pods = [pod for pod in lab.items("Pod") if node_of(pod)]
    claims = {name_of(claim): claim for claim in lab.items("ResourceClaim")}
    given = Counter(device for claim in claims.values() for device in devices_of(claim))
    assert [device for device, count in given.items() if count > 1] == []
    for pod in pods:
        for entry in pod["spec"].get("resourceClaims", []) + pod["status"].get("resourceClaimStatuses", []):
            if claim := claims.get(entry.get("resourceClaimName")):
                assert name_of(pod) in consumers_of(claim) and FINALIZER in claim["metadata"]["finalizers"], claim
                assert {device.partition("/")[0] for device in devices_of(claim)} == {node_of(pod)}, claim
