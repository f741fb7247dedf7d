"""One seed: build its cluster, ask berth, carry the change out whatever the answer, and see what became of it."""

from __future__ import annotations

import json
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from lab.api import ApiError, Object, address
from lab.objects import is_terminating, make, name_of
from lab.programs import Result
from lab.proof.scenario import Scenario, question_of, scheduler_of
from lab.proof.stage import Stage
from lab.proof.state import WORKLOADS, State, wanted
from lab.proof.workloads import size_field

SAVED_KINDS = (
    *("Namespace", "Node", "PriorityClass", "LimitRange", "ResourceQuota", "PodDisruptionBudget"),
    *(*WORKLOADS, "ReplicaSet", "ControllerRevision", "Pod"),
)
VERDICTS = ("true yes", "true no", "FALSE YES", "false no", "not known", "no answer", "no outcome")
AGREEMENTS = VERDICTS[:2]


@dataclass
class Report:
    seed: int
    answer: str = ""  # yes, no, not known or no answer
    reasons: list[str] = field(default_factory=list)  # berth's
    faults: list[str] | None = None  # the cluster's; None if the trial broke off
    replay: str = ""
    longest_lull_s: float = 0

    @property
    def verdict(self) -> str:
        if self.faults is None:
            return "no outcome"
        if self.answer == "yes":
            return "FALSE YES" if self.faults else "true yes"
        if self.answer == "no":
            return "true no" if self.faults else "false no"
        return self.answer

    def __str__(self) -> str:
        lines = [f"seed {self.seed}, a {question_of(self.seed)} under {scheduler_of(self.seed)}: {self.verdict}"]
        lines += [f"berth: {reason}" for reason in self.reasons]
        lines += [f"cluster: {fault}" for fault in (["it went well"] if self.faults == [] else self.faults or [])]
        return "\n    ".join(lines + ([f"replay: {self.replay}"] if self.replay else []))


class Trial:
    """Its files stay in a folder under `keep`, unless berth and the cluster agree."""

    def __init__(self, stage: Stage, seed: int, keep: Path, *, has_gate: bool = True) -> None:
        self._stage, self._lab = stage, stage.lab
        self._scenario, self._report = Scenario(seed), Report(seed)
        self._folder = keep.absolute() / str(seed)
        self._gate = ["--gate"] if has_gate else []

    def run(self) -> Report:
        report = self._report
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        try:
            self._stage.clear(scheduler_of(report.seed))
            before = self._build()
            self._save("snapshot.json", self._everything())
            report.faults = self._drain(before) if question_of(report.seed) == "drain" else self._release(before)
        except TimeoutError as error:
            report.reasons.append(f"(the trial broke off: {error})")
        report.longest_lull_s = self._stage.longest_lull_s
        if report.verdict in AGREEMENTS:
            shutil.rmtree(self._folder)
            report.replay = ""
        else:
            self._save("after.json", self._everything() + self._lab.items("Event"))
            (self._folder / "report.txt").write_text(f"{report}\n")
        return report

    def _everything(self) -> list[Object]:
        return [each for kind in SAVED_KINDS for each in self._lab.items(kind)]

    def _save(self, name: str, objects: list[Object]) -> Path:
        (self._folder / name).write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        return self._folder / name

    # The cluster

    def _build(self) -> State:
        scenario = self._scenario
        for each in scenario.foundations() + scenario.bare_pods + scenario.workloads:
            self._lab.apply(each)

        def is_whole(state: State) -> bool:
            return not any(map(state.unfinished, state.workloads))

        state = self._stage.settle(is_whole, lambda state: not scenario.keeps_pending_pods and self._shrink(state))
        for each in scenario.policies(state):
            self._lab.apply(each)
        for each in scenario.deletions():
            self._lab.delete(each)
        return self._stage.settle(lambda _: True)

    def _shrink(self, state: State) -> bool:
        """Takes a replica from the first workload that has a pod without room."""
        for each in [] if state.work_in_hand() else self._scenario.workloads:
            name = name_of(each)
            is_current = each["kind"] != "DaemonSet" and wanted(state.workloads[name]) == each["spec"][size_field(each)]
            if is_current and state.ready[name] < state.live[name]:
                each["spec"][size_field(each)] -= 1
                self._lab.apply(each)
                return True
        return False

    # The question

    def _berth(self, *args: str | Path) -> Result:
        return self._stage.berth.run(*args, f"--kubeconfig={self._lab.kubeconfig()}", status=None)

    def _ask(self, command: list[str], release: Path | None = None) -> None:
        report, files = self._report, ["-f", str(release)] if release else []
        result = self._berth(*command, *(["--live"] if release else []), *files, "-ojson")
        report.replay = " ".join([str(self._stage.berth.path), *command, "-f", f"{self._folder}/snapshot.json", *files])
        (self._folder / "plan.json").write_text(result.stdout)
        if result.status == 2:
            report.answer, report.reasons = "no answer", [result.stderr.strip()]
            return
        plan = result.json
        objections = plan.get("blockers", plan.get("gate", plan.get("pending")))
        report.reasons = [" ".join(str(value) for value in each.values()) for each in objections]
        report.reasons += [f"not known: {each}" for each in plan.get("unknown", [])]
        is_sure = any(each.get("reason") != "NotKnown" for each in objections)
        report.answer = "yes" if result.status == 0 else "no" if is_sure else "not known"

    # Drains

    def _drain(self, before: State) -> list[str]:
        node = self._scenario.node_to_drain(before)
        self._ask(["drain", node, "--ignore-daemonsets", "--plan"])
        waiting: list[Object] = []
        if self._report.answer == "yes":
            result = self._berth("drain", node, "--ignore-daemonsets", "--timeout=60s")
            (self._folder / "drain.log").write_text(result.stdout + result.stderr)
        else:  # berth would refuse, so do as kubectl does
            self._lab.patch(make("Node", node), {"spec": {"unschedulable": True}})
            waiting = before.to_evict(node)

        last_tried: State | None = None

        def evict(state: State) -> bool:
            nonlocal last_tried
            if state is last_tried:  # nothing has been written since
                return False
            count, last_tried = len(waiting), state
            waiting[:] = [each for each in waiting if not self._evict(each)]
            return len(waiting) < count

        def faults(state: State) -> list[str]:
            return state.losses(before) + [f"{name_of(each)} is on {node}" for each in state.to_evict(node)]

        return faults(self._stage.settle(lambda state: not faults(state), evict))

    def _evict(self, pod: Object) -> bool:
        """Whether the pod is on its way out."""
        current = self._lab.find(pod)
        if not current or current["metadata"]["uid"] != pod["metadata"]["uid"] or is_terminating(current):
            return True
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pod)}}
        return self._lab.exchange("POST", f"{address(pod)}/eviction", eviction)[0] < 300

    # Releases

    def _release(self, before: State) -> list[str]:
        release = self._scenario.release(before)
        self._ask(["simulate", *self._gate], self._save("release.json", release))
        for each in release:
            try:
                self._lab.apply(each)
            except ApiError as error:
                if error.status not in (403, 422):
                    raise
                message = re.sub(r"\{.*\}", "{...}", json.loads(error.text)["message"])  # it may quote a whole template
                return [f"{name_of(each)} is refused: {message}"]
            if each["kind"] not in WORKLOADS:
                self._stage.settle(lambda _: True)
        apps = frozenset(name_of(each) for each in release if each["kind"] in WORKLOADS)

        def faults(state: State) -> list[str]:
            return [fault for app in sorted(apps) for fault in state.unfinished(app)] + state.losses(before, but=apps)

        return faults(self._stage.settle(lambda state: not faults(state)))
