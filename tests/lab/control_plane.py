"""etcd, kube-apiserver and, on request, kube-controller-manager."""

from __future__ import annotations

import base64
import contextlib
import http.client
import json
import secrets
import shutil
import ssl
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lab.api import API_ERRORS, ApiError, Client, Object, address, collection
from lab.objects import condition, definition, make, name_of, node_of
from lab.pki import Authority
from lab.process import Command, Process, binary, environment, free_port, wait_for

# name: user, UID, group. The audit log tells `scheduler` from `standby` by the UID.
USERS = {
    "lab": "lab,lab,system:masters",  # the lab's own requests and the controllers', which are not audited
    "admin": "admin,admin,system:masters",
    "scheduler": "system:kube-scheduler,scheduler",
    "standby": "system:kube-scheduler,standby",
    "nobody": "nobody,nobody",
}
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "None", "users": ["lab", "system:apiserver"]}, {"level": "Request"}],
}
WRITES = ("create", "update", "patch", "delete", "deletecollection")


class Lab(Client):
    """`with Lab() as lab:` starts a control plane; leaving the block ends everything that it started."""

    def __init__(
        self,
        *apiserver_flags: str,
        audited: bool = True,
        env: Mapping[str, str] | None = None,
        programs: Path | None = None,
    ) -> None:
        self._programs = programs  # a folder with another release's API server and controller manager
        self._env = dict(env or {})  # for every program that it starts
        self.dir = Path(tempfile.mkdtemp(prefix="berth-lab-"))
        self.ca = Authority(self.dir)
        self.serving = self.ca.issue("apiserver", hosts="IP:127.0.0.1,DNS:apiserver.test")
        self.tokens = {user: secrets.token_hex(16) for user in USERS}
        super().__init__(free_port(), ssl.create_default_context(cafile=self.ca.cert), self.tokens["lab"])
        self.url = f"https://127.0.0.1:{self.port}"
        self.processes: list[Process] = []
        self._etcd_port = free_port()
        self._audit_log, self._audit_start, self._reset_at = self.dir / "audit.log", 0, ""
        self._flags = list(apiserver_flags)
        if audited:
            policy = self.write("audit.json", AUDIT_POLICY)
            self._flags += [f"--audit-policy-file={policy}", f"--audit-log-path={self._audit_log}"]
            self._flags += ["--audit-log-maxsize=10000"]
        self.write("tokens.csv", "".join(f"{self.tokens[user]},{row}\n" for user, row in USERS.items()))
        for user, token in self.tokens.items():
            self.write_kubeconfig(user, {"token": token})

    def __enter__(self) -> Lab:
        try:
            self._start_etcd()
            self.start_apiserver()
            self._first_keys = self._etcd_keys()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self.processes):
            process.kill()
        shutil.rmtree(self.dir, ignore_errors=True)

    # Processes

    def spawn(self, name: str, command: Command, env: Mapping[str, str] | None = None) -> Process:
        """It is killed by reset(), if nothing has ended it before."""
        log = self.dir / f"{name}-{secrets.token_hex(2)}.log"
        self.processes.append(Process(command, log, environment(self.dir, {**self._env, **(env or {})})))
        return self.processes[-1]

    def _program(self, name: str) -> str:
        return str(self._programs / name) if self._programs else binary(name)

    def _start_etcd(self) -> None:
        clients, peers = f"http://127.0.0.1:{self._etcd_port}", f"http://127.0.0.1:{free_port()}"
        command = [
            binary("etcd"),
            f"--data-dir={self.dir}/etcd",
            "--unsafe-no-fsync",
            "--quota-backend-bytes=8000000000",
            *(f"--{flag}={clients}" for flag in ("listen-client-urls", "advertise-client-urls")),
            *(f"--{flag}={peers}" for flag in ("listen-peer-urls", "initial-advertise-peer-urls")),
            f"--initial-cluster=default={peers}",
        ]
        self.etcd = self.spawn("etcd", command)

    def start_apiserver(self) -> None:
        command = [
            self._program("kube-apiserver"),
            f"--etcd-servers=http://127.0.0.1:{self._etcd_port}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--tls-cert-file={self.serving.cert}",
            f"--tls-private-key-file={self.serving.key}",
            f"--client-ca-file={self.ca.cert}",
            f"--token-auth-file={self.dir}/tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=lab",
            f"--service-account-key-file={self.serving.cert}",
            f"--service-account-signing-key-file={self.serving.key}",
            "--service-cluster-ip-range=10.96.0.0/16",
            # Each of these counts on a controller that most tests do not run.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
            "--disable-admission-plugins=RuntimeClass",  # so that a pod can state its own overhead
            *self._flags,
        ]
        self.apiserver = self.spawn("kube-apiserver", command)
        wait_for(self._is_ready, 120, "kube-apiserver", every=0.2)

    def _is_ready(self) -> bool:
        for process in (self.etcd, self.apiserver):
            assert process.status is None, f"{process.command[0]} exited:\n{process.log()[-2000:]}"
        made_last = [
            make("Namespace", "default"),
            make("Service", "kubernetes"),
            make("ConfigMap", "extension-apiserver-authentication", {"namespace": "kube-system"}),
        ]
        with contextlib.suppress(*API_ERRORS):
            return self.call("GET", "/readyz") == "ok" and all(map(self.get, made_last))
        return False

    def restart_apiserver(self) -> None:
        self.apiserver.kill()
        self.start_apiserver()

    @contextlib.contextmanager
    def _stopped(self) -> Iterator[None]:
        self.apiserver.kill()
        self.etcd.stop()
        yield
        self._start_etcd()
        self.start_apiserver()

    def back_up(self) -> None:
        """Copies etcd's data. Like restore(), it restarts the control plane."""
        with self._stopped():
            shutil.copytree(self.dir / "etcd", self.dir / "backup")

    def restore(self) -> None:
        with self._stopped():
            shutil.rmtree(self.dir / "etcd")
            (self.dir / "backup").rename(self.dir / "etcd")

    def start_controllers(self, *names: str) -> Process:
        """Such as deployment, replicaset, daemonset, statefulset, disruption and persistentvolume-binder."""
        flags = ["--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=500"]
        flags += [f"--kubeconfig={self.kubeconfig('lab')}", f"--controllers={','.join(names)}"]
        flags += ["--pvclaimbinder-sync-period=1s", f"--flex-volume-plugin-dir={self.dir}/flex"]
        flags += ["--horizontal-pod-autoscaler-sync-period=200ms"]
        return self.spawn("kube-controller-manager", [self._program("kube-controller-manager"), *flags])

    def kubectl(self, *args: str | Path, stdin: str = "") -> str:
        """Runs as `admin`, and must succeed."""
        command = [binary("kubectl"), f"--kubeconfig={self.kubeconfig()}", *map(str, args)]
        ran = subprocess.run(
            command, input=stdin, capture_output=True, text=True, env=environment(self.dir), timeout=120
        )
        assert ran.returncode == 0, f"kubectl {args}: {ran.stderr}"
        return ran.stdout

    # Cleaning up. Deleting from etcd itself is quick, and waits for no finalizer.

    def reset(self) -> None:
        """Ends every process but etcd and the API server, and deletes every object made since the start."""
        for process in self.processes:
            if process not in (self.etcd, self.apiserver):
                process.kill()
        self.processes = [self.etcd, self.apiserver]
        self.wipe()
        for name in ("default", "kube-system"):  # they outlive the wipe, and admission reads their marks
            self.call("PUT", f"/api/v1/namespaces/{name}", {"metadata": {"name": name}})
        wait_for(lambda: not any(self.items(kind, "resourceVersion=0") for kind in ("Pod", "Node")), 10, "the caches")
        self._audit_start = self._audit_log.stat().st_size if self._audit_log.exists() else 0
        self._reset_at = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")

    def wipe(self) -> None:
        """Deletes every object made since the start. A controller that runs meanwhile may yet make a late one."""
        while keys := list(self._etcd_keys() - self._first_keys):
            for start in range(0, len(keys), 100):
                self._etcd("txn", {"success": [{"requestDeleteRange": {"key": key}} for key in keys[start:][:100]]})

    def _etcd(self, operation: str, request: Object) -> Any:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._etcd_port, timeout=60)) as connection:
            connection.request("POST", f"/v3/kv/{operation}", json.dumps(request))
            reply = connection.getresponse()
            if reply.status != 200:
                raise ApiError(reply.status, reply.read().decode())
            return json.load(reply)

    def _etcd_keys(self) -> set[str]:
        first, last = (base64.b64encode(key).decode() for key in (b"/registry/", b"/registry0"))
        return {
            entry["key"] for entry in self._etcd("range", {"key": first, "range_end": last, "keys_only": True})["kvs"]
        }

    def revision(self) -> int:
        """It rises with every write."""
        return int(self._etcd("range", {"key": base64.b64encode(b"/").decode()})["header"]["revision"])

    def compact(self) -> None:
        """Makes etcd forget all history."""
        self._etcd("compaction", {"revision": self.revision(), "physical": True})

    # Users

    def write(self, name: str, content: str | Object) -> Path:
        """A file in the lab's folder, replaced in one step. An object is written as JSON."""
        draft = self.dir / f"{name}.draft"
        draft.write_text(content if isinstance(content, str) else json.dumps(content))
        return draft.replace(self.dir / name)

    def kubeconfig(self, user: str = "admin") -> Path:
        """`admin` may do anything; `scheduler` and `standby` have system:kube-scheduler's rights; `nobody` none."""
        return self.dir / f"{user}.kubeconfig"

    def write_kubeconfig(self, name: str, user: Object, cluster: Object | None = None) -> Path:
        """`cluster` adds to, or replaces, the server's address and authority."""
        cluster = {"server": self.url, "certificate-authority": str(self.ca.cert), **(cluster or {})}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": name}}],
        }
        return self.write(f"{name}.kubeconfig", config)

    def account_token(self, name: str, namespace: str = "default") -> str:
        """A token for a service account that exists."""
        path = f"{address(make('ServiceAccount', name, {'namespace': namespace}))}/token"
        return str(self.call("POST", path, {"spec": {"expirationSeconds": 3600}})["status"]["token"])

    def add_user(self, name: str, *rules: Object, roles: tuple[str, ...] = ()) -> str:
        """Makes kubeconfig(name) work, with just these RBAC rules and cluster roles. Returns its token."""
        self.add(make("ServiceAccount", name), make("ClusterRole", f"lab:{name}", rules=rules))
        for role in (f"lab:{name}", *roles):
            subject = {"kind": "ServiceAccount", "name": name, "namespace": "default"}
            reference = {"kind": "ClusterRole", "name": role}
            self.create(make("ClusterRoleBinding", f"{name}:{role}", subjects=[subject], roleRef=reference))
        token = self.account_token(name)
        self.write_kubeconfig(name, {"token": token})
        return token

    def define(self, api_version: str, kind: str, *, scalable: bool = False) -> None:
        self.install(definition(api_version, kind, scalable=scalable))

    def install(self, custom: Object) -> None:
        """Adds a custom kind's definition, and waits until its first version is served and can be discovered."""
        spec = self.create(custom)["spec"]
        api_version, kind = f"{spec['group']}/{spec['versions'][0]['name']}", spec["names"]["kind"]

        def is_served() -> bool:
            with contextlib.suppress(ApiError):
                self.call("GET", collection(kind, None, api_version))
                return any(found["kind"] == kind for found in self.call("GET", f"/apis/{api_version}")["resources"])
            return False

        wait_for(is_served, 20, f"the kind {kind}")

    # What has happened

    def audit(self, resource: str | None = None, *, user: str | None = None, writes: bool = False) -> list[Object]:
        """Requests since reset(), refused ones too. `resource` is such as "pods" or "pods/binding"."""
        with self._audit_log.open("rb") as log:
            log.seek(self._audit_start)
            entries = [json.loads(line) for line in log if line.startswith(b"{") and line.endswith(b"\n")]

        def is_wanted(entry: Object) -> bool:
            target = entry.get("objectRef", {})
            name = "/".join(target[part] for part in ("resource", "subresource") if part in target)
            is_new = entry["requestReceivedTimestamp"] > self._reset_at  # a watch is logged when it ends
            return is_new and resource in (None, name) and user in (None, entry["user"].get("uid"))

        def is_write(entry: Object) -> bool:
            return entry["verb"] in WRITES and not entry["requestURI"].endswith("/selfsubjectaccessreviews")

        return [entry for entry in entries if is_wanted(entry) and (not writes or is_write(entry))]

    def events(self, about: Object, reason: str | None = None) -> list[Object]:
        query = f"fieldSelector=involvedObject.name={name_of(about)}" + (f",reason={reason}" if reason else "")
        return self.items("Event", query)

    def wait_for_event(self, about: Object, reason: str, saying: str = "", seconds: float = 20) -> Object:
        def found() -> Object | None:
            return next((event for event in self.events(about, reason) if saying in event["message"]), None)

        return wait_for(found, seconds, f"a {reason} event on {name_of(about)} saying {saying!r}", every=0.1)

    def wait_until_bound(self, pod: Object, seconds: float = 20) -> str:
        """Returns its node."""
        return wait_for(lambda: node_of(self.get(pod)), seconds, f"{name_of(pod)} to be bound")

    def wait_until_refused(self, pod: Object, saying: str = "", seconds: float = 20) -> str:
        """Returns the message of its PodScheduled condition."""

        def message() -> str:
            current = self.get(pod)
            assert not node_of(current), f"{name_of(pod)} was bound to {node_of(current)}"
            text: str = condition(current, "PodScheduled").get("message", "")
            return text if saying in text else ""

        return wait_for(message, seconds, f"{name_of(pod)} to be refused, saying {saying!r}")

    def placements(self, query: str = "") -> dict[str, str]:
        """Each pod's node, which is empty while it is pending."""
        return {name_of(pod): node_of(pod) for pod in self.items("Pod", query)}

    def wait_until_placed(self, count: int, query: str = "", seconds: float = 40) -> dict[str, str]:
        """Waits until there are just so many pods, all bound."""

        def placed() -> dict[str, str] | None:
            found = self.placements(query)
            return found if len(found) == count and all(found.values()) else None

        return wait_for(placed, seconds, f"{count} bound pods", every=0.2)

    def lease(self, name: str = "kube-scheduler") -> Object:
        """The spec of a lease in kube-system; empty if there is no such lease."""
        return dict((self.find(make("Lease", name, {"namespace": "kube-system"})) or {}).get("spec", {}))
