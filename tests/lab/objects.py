"""Builders of Kubernetes objects, and readers of the fields that tests ask about most."""

from __future__ import annotations

import time

from lab.api import API_VERSIONS, Object, plural

HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
DRIVER = "disk.example.test"
NODE_MILLICPU = 4000
TOLERATES_CORDON = {"key": "node.kubernetes.io/unschedulable", "operator": "Exists", "effect": "NoSchedule"}


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def make(kind: str, name: str, meta: Object | None = None, **body: object) -> Object:
    return {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": {"name": name, **(meta or {})}, **body}


def ready_condition(ready: bool = True) -> Object:
    return {"type": "Ready", "status": str(ready), "lastHeartbeatTime": now(), "lastTransitionTime": now()}


def node(
    name: str,
    millicpu: int = NODE_MILLICPU,
    *,
    zone: str = "a",
    labels: Object | None = None,
    room: Object | None = None,
    **spec: object,
) -> Object:
    """A Ready node. `room` adds to or replaces its allocatable resources."""
    room = {"cpu": f"{millicpu}m", "memory": "32Gi", "pods": "110", **(room or {})}
    status = {"allocatable": room, "capacity": room, "conditions": [ready_condition()], "nodeInfo": {"bootID": "first"}}
    return make("Node", name, {"labels": {HOST: name, ZONE: zone, **(labels or {})}}, spec=spec, status=status)


def pod(
    name: str,
    millicpu: int = 100,
    mebibytes: int = 100,
    *,
    app: str | None = None,
    namespace: str = "default",
    labels: Object | None = None,
    limits: Object | None = None,
    **spec: object,
) -> Object:
    """Labelled app=NAME unless `app` is given. It has no grace period unless `spec` gives one."""
    resources = {"requests": {"cpu": f"{millicpu}m", "memory": f"{mebibytes}Mi"}} | (
        {"limits": limits} if limits else {}
    )
    container = {"name": "main", "image": "example.test/app:1", "resources": resources}
    meta = {"namespace": namespace, "labels": {"app": app or name, **(labels or {})}}
    return make("Pod", name, meta, spec={"containers": [container], "terminationGracePeriodSeconds": 0, **spec})


def workload(kind: str, template: Object, **spec: object) -> Object:
    """A Deployment, ReplicaSet, StatefulSet or DaemonSet of pods like `template`, and named after it."""
    labels, meta = template["metadata"]["labels"], {"namespace": template["metadata"]["namespace"]}
    spec |= {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": template["spec"]},
    }
    return make(kind, name_of(template), meta, spec=spec)


def budget(app: str, namespace: str = "default", **spec: object) -> Object:
    spec["selector"] = {"matchLabels": {"app": app}}
    return make("PodDisruptionBudget", app, {"namespace": namespace}, spec=spec)


def priorities(**values: int) -> list[Object]:
    return [make("PriorityClass", name, value=value) for name, value in values.items()]


def one_of(key: str, *values: str) -> Object:
    return {"key": key, "operator": "In", "values": list(values)}


def term(app: str, key: str) -> Object:
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}


def spread(app: str, key: str = ZONE, mode: str = "DoNotSchedule") -> Object:
    """Part of a pod's spec, as are the next three: pod("web-0", **spread("web"))."""
    return {"topologySpreadConstraints": [{"maxSkew": 1, "whenUnsatisfiable": mode, **term(app, key)}]}


def apart(app: str, key: str = HOST) -> Object:
    return {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term(app, key)]}}}


def near(app: str, key: str = HOST) -> Object:
    wish = {"weight": 10, "podAffinityTerm": term(app, key)}
    return {"affinity": {"podAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [wish]}}}


def mounting(*claims: str) -> Object:
    return {"volumes": [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]}


def storage_class(name: str, provisioner: str = DRIVER, **fields: object) -> Object:
    return make("StorageClass", name, provisioner=provisioner, volumeBindingMode="WaitForFirstConsumer") | fields


def claim(name: str, class_name: str, size: str = "1Gi", **spec: object) -> Object:
    usual = {"storageClassName": class_name, "accessModes": ["ReadWriteOnce"]}
    return make("PersistentVolumeClaim", name, spec=usual | {"resources": {"requests": {"storage": size}}} | spec)


def volume(name: str, class_name: str, host: str, size: str = "1Gi", **spec: object) -> Object:
    """A volume that only the node `host` can reach."""
    usual = {
        "storageClassName": class_name,
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": size},
        "csi": {"driver": DRIVER, "volumeHandle": name},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [one_of(HOST, host)]}]}},
    }
    return make("PersistentVolume", name, spec=usual | spec)


def definition(api_version: str, kind: str, *, scalable: bool = False) -> Object:
    """A namespaced custom kind that takes any fields, with a status and perhaps a scale subresource."""
    group, version = api_version.split("/")
    scale: Object = {"scale": {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}}
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served: Object = {"name": version, "served": True, "storage": True, "schema": schema}
    served["subresources"] = {"status": {}, **(scale if scalable else {})}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural(kind)},
        "versions": [served],
    }
    return make("CustomResourceDefinition", f"{plural(kind)}.{group}", spec=spec)


def scheduler_configuration(**fields: object) -> Object:
    return {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", **fields}


def name_of(obj: Object) -> str:
    return str(obj["metadata"]["name"])


def node_of(pod: Object) -> str:
    """Empty while it is pending."""
    return str(pod["spec"].get("nodeName", ""))


def is_terminating(obj: Object) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def condition(obj: Object, kind: str) -> Object:
    """Empty if it has none of this type."""
    return next((found for found in obj["status"].get("conditions", []) if found["type"] == kind), {})


def millicpu_of(pod: Object) -> int:
    """Of a pod from pod()."""
    cpu = pod["spec"]["containers"][0]["resources"]["requests"]["cpu"]
    return int(cpu[:-1]) if cpu.endswith("m") else 1000 * int(cpu)
