"""One long-lived control plane on which trials run in turn, and the wait for it to come to rest."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from lab.api import API_ERRORS, Object, address
from lab.control_plane import Lab
from lab.kubelet import Kubelet
from lab.maintenance import CONTROLLERS
from lab.objects import condition, is_terminating, make, pod, workload
from lab.process import Process, wait_for
from lab.programs import Berth, Scheduler
from lab.proof.state import CANARY, NUDGED_RESOURCE, State, is_at_rest, owner_kind, read

STOPPING_S = 0.2
PATIENCE_S = 2.0  # the schedulers' backoff and the Job controller's batches take 1 s
LONGEST_S = 90
SCHEDULER_CONFIG = {
    "podMaxBackoffSeconds": 1,
    "leaderElection": {"leaderElect": False},
    "clientConnection": {"qps": 500, "burst": 500},
}


class LingeringKubelet(Kubelet):
    """A deleted pod keeps its room for a moment, as a real one does while its replacement is made."""

    def _sync(self, pod: Object) -> None:
        if not is_terminating(pod):
            super()._sync(pod)
        elif owner_kind(pod) == "Job" and pod["status"]["phase"] != "Failed":
            # The Job controller waits for 10 s from the end of the container, so that is put in the past.
            ended = {"terminated": {"exitCode": 143, "finishedAt": "2020-01-01T00:00:00Z"}}
            statuses = [{"name": each["name"], "state": ended} for each in pod["spec"]["containers"]]
            self._client.patch_status(pod, {"phase": "Failed", "containerStatuses": statuses})
        elif pod["metadata"]["deletionGracePeriodSeconds"]:
            threading.Timer(STOPPING_S, self._finish, [pod]).start()

    def _finish(self, pod: Object) -> None:
        with contextlib.suppress(*API_ERRORS):
            super()._sync(pod)


class Stage:
    def __init__(self, lab: Lab, berth: Berth, patience_s: float = PATIENCE_S) -> None:
        self.lab, self.berth = lab, berth
        self._patience_s = patience_s
        self._scheduler = ""
        self._scheduling: Process | None = None
        self._nudges = 0
        self.longest_lull_s = 0.0  # of those that looked like a standstill, and then ended
        lab.start_controllers(*CONTROLLERS, "job", "resourcequota")

    def clear(self, scheduler: str) -> None:
        """Leaves an empty cluster with this scheduler."""
        self.lab.wipe()
        self.longest_lull_s = 0
        if scheduler != self._scheduler:
            self._restart_scheduler(scheduler)
        self._send_canary()  # after which the controllers have seen that everything has gone
        self.lab.wipe()

    def _restart_scheduler(self, name: str) -> None:
        if self._scheduling:
            self._scheduling.kill()
        scheduler = Scheduler.of_berth(self.lab, self.berth) if name == "berth" else Scheduler.of_kubernetes(self.lab)
        self._scheduler, self._scheduling = name, scheduler.start(config=SCHEDULER_CONFIG)

    def _readings(self) -> Iterator[State]:
        """Ten a second, while every pod is at rest and nothing is being written. Each is of a single moment."""
        deadline, seen, read_at = time.monotonic() + LONGEST_S, 0, 0
        state: State | None = None
        while time.monotonic() < deadline:
            previous, seen = seen, self.lab.revision()
            if seen == previous != read_at:
                pods = read(self.lab, "Pod")
                state = State(self.lab, pods) if all(map(is_at_rest, pods)) else None
                read_at = seen if self.lab.revision() == seen else 0
            if state and seen == read_at:
                yield state
            time.sleep(0.1)
        busy = State(self.lab, read(self.lab, "Pod")).work_in_hand()
        raise TimeoutError(f"the cluster is still busy after {LONGEST_S} s: {busy}")

    def settle(self, is_done: Callable[[State], bool], push: Callable[[State], bool] = lambda _: False) -> State:
        """Waits until nothing is in hand and either `is_done`, or nothing more will happen.

        `push` is called on each reading, and says whether it changed anything. A standstill is a cluster in which
        nothing is in hand, and nothing moves through a nudge, a wait that outlasts every backoff, and a canary.
        """
        picture, since, has_answered = None, 0.0, False
        for state in self._readings():
            has_pushed = push(state)
            if since and (has_pushed or state.picture() != picture):
                self.longest_lull_s = max(self.longest_lull_s, time.monotonic() - since)
                since, has_answered = 0, False
            if has_pushed or state.work_in_hand():
                continue
            is_preempting = any(each["status"].get("nominatedNodeName") for each in state.pending())
            if has_answered or (is_done(state) and not is_preempting):
                return state
            if not since:
                self._nudge(state)
                picture, since = state.picture(), time.monotonic()
            elif time.monotonic() - since > self._patience_s:
                self._send_canary()
                has_answered = True
        raise AssertionError("the readings never end")

    def _nudge(self, state: State) -> None:
        """Has quotas and budgets counted afresh, and controllers try again, which might else take minutes."""
        self._nudges += 1
        for quota in state.quotas:
            self.lab.patch(quota, {"spec": {"hard": {NUDGED_RESOURCE: str(100 + self._nudges % 900)}}})
        for each in (*state.workloads.values(), *state.replica_sets, *state.budgets):
            if each["kind"] != "Deployment":
                self.lab.patch(each, {"metadata": {"annotations": {"example.test/nudge": str(self._nudges)}}})
        # It overlooks some changes, such as the end of another pod's anti-affinity, for five minutes. berth gets no
        # such help, since that would hide its bugs.
        if self._scheduler == "kube-scheduler" and state.pending():
            self._restart_scheduler(self._scheduler)
            self._send_canary()

    def _send_canary(self) -> None:
        """Returns once the controllers have made a new pod and the scheduler has refused it, so neither lags behind."""
        self._nudges += 1
        template = pod(f"canary{self._nudges}", namespace=CANARY, nodeSelector={"nowhere": "true"})
        canary = workload("ReplicaSet", template, replicas=1)
        self.lab.apply(make("Namespace", CANARY))
        self.lab.create(canary)

        def refused() -> list[Object]:
            pods = self.lab.items("Pod", f"labelSelector=app=canary{self._nudges}")
            return [each for each in pods if condition(each, "PodScheduled")]

        pods = wait_for(refused, LONGEST_S, "the controllers and the scheduler to answer")
        self.lab.patch(canary, {"spec": {"replicas": 0}})
        wait_for(lambda: not any(map(self.lab.find, pods)), LONGEST_S, "the canary to go")
        self.lab.call("DELETE", address(canary))


@contextlib.contextmanager
def open_stage(program: Path, patience_s: float = PATIENCE_S) -> Iterator[Stage]:
    thrifty = {"GOGC": "400"}  # spends memory to save the processor, which is what limits the rate of trials
    with Lab("--enable-priority-and-fairness=false", audited=False, env=thrifty) as lab, LingeringKubelet(lab):
        berth = Berth(program.absolute(), lab.dir)
        try:
            yield Stage(lab, berth, patience_s)
        finally:
            berth.finish()
