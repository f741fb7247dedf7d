"""A small client for the Kubernetes API. Objects are plain dictionaries."""

from __future__ import annotations

import contextlib
import http.client
import json
import ssl
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from lab.process import wait_for

T = TypeVar("T")
Object = dict[str, Any]

_VERSIONS = {
    "v1": "Namespace Node Pod Service ServiceAccount ConfigMap Secret ReplicationController PersistentVolume "
    "PersistentVolumeClaim Event ResourceQuota LimitRange",
    "apps/v1": "ReplicaSet Deployment DaemonSet StatefulSet ControllerRevision",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "batch/v1": "Job",
    "policy/v1": "PodDisruptionBudget",
    "scheduling.k8s.io/v1": "PriorityClass",
    "storage.k8s.io/v1": "StorageClass CSINode CSIDriver CSIStorageCapacity VolumeAttachment",
    "resource.k8s.io/v1": "DeviceClass ResourceSlice ResourceClaim ResourceClaimTemplate",
    "resource.k8s.io/v1alpha3": "DeviceTaintRule",
    "node.k8s.io/v1": "RuntimeClass",
    "admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration",
    "coordination.k8s.io/v1": "Lease",
    "rbac.authorization.k8s.io/v1": "Role RoleBinding ClusterRole ClusterRoleBinding",
    "apiextensions.k8s.io/v1": "CustomResourceDefinition",
}
API_VERSIONS = {kind: version for version, kinds in _VERSIONS.items() for kind in kinds.split()}
CLUSTER_SCOPED = {
    *("Namespace", "Node", "PersistentVolume", "PriorityClass", "StorageClass", "CSINode", "CSIDriver"),
    *("RuntimeClass", "VolumeAttachment", "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition"),
    *("MutatingWebhookConfiguration", "DeviceClass", "ResourceSlice", "DeviceTaintRule"),
}


class ApiError(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(f"{status}: {text[:600]}")
        self.status, self.text = status, text


API_ERRORS = (ApiError, OSError, http.client.HTTPException)


def plural(kind: str) -> str:
    word = kind.lower()
    return f"{word}es" if word.endswith("s") else f"{word[:-1]}ies" if word.endswith("y") else f"{word}s"


def collection(kind: str, namespace: str | None = None, api_version: str | None = None) -> str:
    """A custom kind needs its `api_version`, and is taken to be namespaced."""
    version = api_version or API_VERSIONS[kind]
    scope = f"/namespaces/{namespace}" if namespace and kind not in CLUSTER_SCOPED else ""
    return f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{plural(kind)}"


def address(obj: Object) -> str:
    meta = obj["metadata"]
    return f"{collection(obj['kind'], meta.get('namespace', 'default'), obj['apiVersion'])}/{meta['name']}"


class Client:
    """Safe to share between threads."""

    def __init__(self, port: int, tls: ssl.SSLContext, token: str) -> None:
        self.port = port
        self._tls = tls
        self._token = token
        self._kept = threading.local()

    def _connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=self._tls, timeout=120)

    def _send(
        self, connection: http.client.HTTPSConnection, method: str, path: str, body: object, strategic: bool = False
    ) -> None:
        patch = "application/strategic-merge-patch+json" if strategic else "application/merge-patch+json"
        patch = "application/apply-patch+yaml" if "fieldManager=" in path else patch
        content = patch if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": content}
        connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)

    def _request(self, method: str, path: str, body: object, strategic: bool) -> tuple[int, str, bool]:
        connection, used_at = getattr(self._kept, "connection", (None, 0))
        if not connection or time.monotonic() - used_at > 2:  # the server may have closed an idle connection
            connection = self._connect()
        self._kept.connection = (None, 0)
        self._send(connection, method, path, body, strategic)
        reply = connection.getresponse()
        text = reply.read().decode()
        self._kept.connection = (connection, time.monotonic())
        return reply.status, text, "json" in reply.getheader("Content-Type", "")

    def exchange(self, method: str, path: str, body: object = None, *, strategic: bool = False) -> tuple[int, Any]:
        """The status and the body, even of a failure."""
        status, text, is_json = self._request(method, path, body, strategic)
        return status, json.loads(text) if is_json else text

    def call(self, method: str, path: str, body: object = None) -> Any:
        status, text, is_json = self._request(method, path, body, strategic=False)
        if status >= 300:
            raise ApiError(status, text)
        return json.loads(text) if is_json else text

    def watch(self, path: str) -> Iterator[Object]:
        """The events of one watch; `path` carries its own query."""
        connection = self._connect()
        self._send(connection, "GET", path, None)
        return (json.loads(line) for line in connection.getresponse())

    def create(self, obj: Object) -> Object:
        """Creates an object, and sets its status too where the API server would drop it."""

        def attempt() -> Object | None:
            try:
                return dict(self.call("POST", address(obj).rpartition("/")[0], obj))
            except ApiError as error:
                if error.status != 403 or "no PriorityClass" not in str(error):
                    raise
                return None  # admission reads a cache, which lags

        made = wait_for(attempt, 5, f"the priority class of {address(obj)}")
        if "status" in obj and obj["kind"] != "Node":
            made = self.patch_status(obj, obj["status"])
        return made

    def add(self, *objects: Object) -> None:
        """Creates objects quickly: namespaces first, pods last, otherwise in no order."""
        ranks = {"Namespace": 0, "Pod": 2}
        for rank in range(3):
            self.each(self.create, [obj for obj in objects if ranks.get(obj["kind"], 1) == rank])

    @staticmethod
    def each(action: Callable[[T], object], items: Iterable[T], workers: int = 8) -> None:
        with ThreadPoolExecutor(workers) as pool:
            for _ in pool.map(action, items):
                pass

    def get(self, obj: Object) -> Object:
        return dict(self.call("GET", address(obj)))

    def find(self, obj: Object) -> Object | None:
        with _unless_absent():
            return self.get(obj)
        return None

    def patch(self, obj: Object, change: Object) -> Object:
        """A JSON merge patch: None removes a key, and a list replaces the whole list."""
        return dict(self.call("PATCH", address(obj), change))

    def apply(self, obj: Object) -> Object:
        """As kubectl apply --server-side --force-conflicts does."""
        return dict(self.call("PATCH", f"{address(obj)}?fieldManager=lab&force=true", obj))

    def patch_status(self, obj: Object, status: Object) -> Object:
        return dict(self.call("PATCH", f"{address(obj)}/status", {"status": status}))

    def delete(self, obj: Object) -> None:
        """As kubectl does: a pod gets its grace period."""
        self.call("DELETE", address(obj))

    def remove(self, obj: Object) -> None:
        """At once, if it is there."""
        with _unless_absent():
            self.call("DELETE", f"{address(obj)}?gracePeriodSeconds=0")

    def items(self, kind: str, query: str = "", api_version: str | None = None) -> list[Object]:
        """In every namespace. `query` is such as "labelSelector=app=web"."""
        found = self.call("GET", f"{collection(kind, None, api_version)}?{query}")
        return [{"apiVersion": found["apiVersion"], "kind": kind, **item} for item in found["items"]]


@contextlib.contextmanager
def _unless_absent() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status != 404:
            raise
