"""Objects of the machine APIs, and a stand-in for their controllers and for the cloud behind them."""

from __future__ import annotations

import contextlib
import itertools
import threading
import time

from lab.api import API_ERRORS, Object, address
from lab.control_plane import Lab
from lab.machine_definitions import machine_definition
from lab.objects import NODE_MILLICPU, ZONE, name_of, node

CLUSTER_API, CLUSTER_API_OLD = "cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1"
OPENSHIFT = "machine.openshift.io/v1beta1"
INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io/v1beta1"
CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/"


def api_group(api: str) -> str:
    return api.partition("/")[0]


def _machine_spec(api: str, kind: str, name: str) -> Object:
    if api == OPENSHIFT:
        return {}
    where = {"apiGroup": api_group(INFRASTRUCTURE)} if api == CLUSTER_API else {"apiVersion": INFRASTRUCTURE}
    reference = {"kind": kind, "name": name, **where}
    return {"clusterName": "lab", "bootstrap": {"dataSecretName": "join"}, "infrastructureRef": reference}


def _owned_by(owner: Object) -> Object:
    meta = owner["metadata"]
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": meta["name"], "controller": True}
    return {"namespace": meta["namespace"], "ownerReferences": [reference | {"uid": meta.get("uid", meta["name"])}]}


def described(millicpu: int = NODE_MILLICPU, memory: str = "32Gi", zone: str = "a", **more: str) -> Object:
    """The annotations with which a group can grow from zero."""
    values = {"cpu": f"{millicpu}m", "memory": memory, "labels": f"{ZONE}={zone}", **more}
    return {CAPACITY + key.replace("_", "-"): value for key, value in values.items()}


def group(
    name: str,
    replicas: int = 0,
    bounds: tuple[int, int] = (0, 10),
    annotations: Object | None = None,
    *,
    api: str = CLUSTER_API,
    kind: str | None = None,
) -> Object:
    """A MachineDeployment, or OpenShift's MachineSet. It is described() unless `annotations` are given."""
    size = f"{api_group(api)}/cluster-api-autoscaler-node-group"
    limits = {f"{size}-min-size": str(bounds[0]), f"{size}-max-size": str(bounds[1])}
    meta = {"name": name, "namespace": "default"}
    template = {"metadata": {"labels": {"pool": name}}, "spec": _machine_spec(api, "LabMachineTemplate", name)}
    spec = {"replicas": replicas, "template": template} | ({} if api == OPENSHIFT else {"clusterName": "lab"})
    return {
        "apiVersion": api,
        "kind": kind or ("MachineSet" if api == OPENSHIFT else "MachineDeployment"),
        "metadata": meta | {"annotations": limits | (described() if annotations is None else annotations)},
        "spec": spec | ({} if kind == "MachinePool" else {"selector": {"matchLabels": {"pool": name}}}),
    }


def machine_set(deployment: Object, revision: str = "1") -> Object:
    """As Cluster API does, it copies the annotations."""
    meta = {"name": f"{name_of(deployment)}-{revision}", "annotations": deployment["metadata"]["annotations"]}
    spec = {key: deployment["spec"][key] for key in ("clusterName", "replicas", "selector", "template")}
    return {
        "apiVersion": deployment["apiVersion"],
        "kind": "MachineSet",
        "metadata": meta | _owned_by(deployment),
        "spec": spec,
    }


def machine(owner: Object, name: str, *, registered: bool = True) -> Object:
    """Its node has the same name."""
    api = owner["apiVersion"]
    meta = {"name": name, "labels": owner["spec"]["template"]["metadata"]["labels"], **_owned_by(owner)}
    spec = _machine_spec(api, "LabMachine", name) | {"providerID": f"lab://{name}"}
    status = {"phase": "Running", "nodeRef": {"name": name}} if registered else {"phase": "Provisioning"}
    return {"apiVersion": api, "kind": "Machine", "metadata": meta, "spec": spec, "status": status}


def failure(api: str, message: str) -> Object:
    """The status of a machine that will never run."""
    if api == CLUSTER_API:
        return {"deprecated": {"v1beta1": {"failureMessage": message}}}
    return {"errorMessage" if api == OPENSHIFT else "failureMessage": message}


def member(name: str, pool: str, millicpu: int = NODE_MILLICPU, zone: str = "a") -> Object:
    return node(name, millicpu, zone=zone, labels={"pool": pool}, providerID=f"lab://{name}")


class MachineController:
    """`with MachineController(lab, api) as cloud:` makes and deletes machines and nodes to match each group's replicas.

    It deletes marked machines first, and otherwise the oldest, so a wrong decrement costs a node that was to stay.
    """

    def __init__(self, lab: Lab, api: str, workload: Lab | None = None) -> None:
        self.api = api
        self.failing: set[str] = set()  # groups whose new machines fail
        self.silent: set[str] = set()  # groups whose new machines never register
        self.stalled: set[str] = set()  # groups that it leaves alone
        self.millicpu: dict[str, int] = {}  # of the nodes of groups that differ
        self.join_with: list[Object] = []  # the taints that new nodes have
        self.created: list[str] = []
        self.deleted: list[str] = []
        self._lab, self._workload = lab, workload or lab
        self._groups: list[tuple[Object, Object, str]] = []
        self._serials = itertools.count(100)
        self._working = threading.Lock()
        self._running = False

    def __enter__(self) -> MachineController:
        tops = () if self.api == OPENSHIFT else ("MachineDeployment", "MachinePool")
        for kind in (*tops, "MachineSet", "Machine"):
            self._lab.install(machine_definition(self.api, kind))
        self._running = True
        threading.Thread(target=self._run, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._working:
            self._running = False

    def add(self, wanted: Object, zone: str = "a") -> Object:
        """Creates a group, with its machines and nodes."""
        top = self._create(wanted)
        owner = self._create(machine_set(top)) if top["kind"] == "MachineDeployment" else top
        with self._working:
            self._groups.append((top, owner, zone))
            self._reconcile(top, owner, zone)
        return top

    def paused(self) -> threading.Lock:
        """`with cloud.paused():` holds the controller still."""
        return self._working

    def replicas(self, of: Object) -> int:
        return int(self._lab.get(of)["spec"]["replicas"])

    def machines(self, of: Object) -> list[Object]:
        return self._lab.items("Machine", f"labelSelector=pool={name_of(of)}", self.api)

    def _create(self, obj: Object) -> Object:
        """A real definition would drop a field that it does not have, in silence."""
        self._lab.call("POST", f"{address(obj).rpartition('/')[0]}?dryRun=All&fieldValidation=Strict", obj)
        return self._lab.create(obj)

    def _run(self) -> None:
        while self._running:
            with self._working, contextlib.suppress(*API_ERRORS):
                for each in self._groups if self._running else ():
                    self._reconcile(*each)
            time.sleep(0.15)

    def _reconcile(self, top: Object, owner: Object, zone: str) -> None:
        if name_of(top) in self.stalled:
            return
        wanted, machines = self.replicas(top), self.machines(top)
        machines.sort(
            key=lambda each: f"{api_group(self.api)}/delete-machine" not in each["metadata"].get("annotations", {})
        )
        for each in machines[: max(0, len(machines) - wanted)]:
            self._workload.remove(node(name_of(each)))
            self._lab.remove(each)
            self.deleted.append(name_of(each))
        for _ in range(wanted - len(machines)):
            self._launch(name_of(top), owner, zone)
        if top["kind"] == "MachinePool":
            providers = [each["spec"]["providerID"] for each in self.machines(top)]
            self._lab.patch(top, {"spec": {"providerIDList": providers}})

    def _launch(self, pool: str, owner: Object, zone: str) -> None:
        name = f"{pool}-{next(self._serials)}"
        works = pool not in self.failing | self.silent
        made = machine(owner, name, registered=works)
        if pool in self.failing:
            made["status"] |= failure(self.api, "out of stock")
        self._create(made)
        self.created.append(name)
        if works:
            joined = member(name, pool, self.millicpu.get(pool, NODE_MILLICPU), zone)
            joined["spec"]["taints"] = self.join_with
            self._workload.create(joined)
