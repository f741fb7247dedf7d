"""Gangs, in each of the ways to declare one. No release that is packaged serves Kubernetes' own PodGroup, so a custom
definition stands in for it."""

from __future__ import annotations

from typing import Any

from lab.api import Object
from lab.control_plane import Lab
from lab.objects import definition, make, pod

COSCHEDULING = "scheduling.x-k8s.io/v1alpha1"
VOLCANO = "scheduling.volcano.sh/v1beta1"
KUBERNETES = "stand-in.example.test/v1beta1"
RACK = "example.com/rack"


def serve_groups(lab: Lab, api: str = COSCHEDULING) -> None:
    """Defines the kind, and lets system:kube-scheduler do what berth needs with it."""
    kind = definition(api, "PodGroup")
    if api == VOLCANO:
        del kind["spec"]["versions"][0]["subresources"]
    lab.install(kind)
    group = api.partition("/")[0]
    rules = [
        {"apiGroups": [group], "resources": ["podgroups"], "verbs": ["list", "watch"]},
        {
            "apiGroups": [group],
            "resources": ["podgroups" if api == VOLCANO else "podgroups/status"],
            "verbs": ["patch"],
        },
    ]
    subjects = [{"kind": "User", "name": "system:kube-scheduler"}]
    binding = make("ClusterRoleBinding", group, subjects=subjects, roleRef={"kind": "ClusterRole", "name": group})
    lab.add(make("ClusterRole", group, rules=rules), binding)


def pod_group(name: str, api: str = COSCHEDULING, *, required: str | None = None, **spec: object) -> Object:
    annotations = {"berth/topology-required": required} if required else {}
    meta = {"name": name, "namespace": "default", "annotations": annotations}
    return {"apiVersion": api, "kind": "PodGroup", "metadata": meta, "spec": spec}


def member(gang: str, index: int | str, millicpu: int = 1000, api: str = COSCHEDULING, **more: Any) -> Object:
    made = pod(f"{gang}-{index}", millicpu, app=gang, **more)
    if api == COSCHEDULING:
        made["metadata"]["labels"]["scheduling.x-k8s.io/pod-group"] = gang
    else:
        made["metadata"]["annotations"] = {"scheduling.k8s.io/group-name": gang}
    return made


def gang(name: str, size: int, millicpu: int = 1000, *, required: str | None = None, **more: Any) -> list[Object]:
    """Coscheduling's group, and then its pods."""
    members = [member(name, index, millicpu, **more) for index in range(size)]
    return [pod_group(name, required=required, minMember=size), *members]
