"""Fixtures for the end-to-end tests. Each worker shares one control plane, emptied after every test."""

from __future__ import annotations

import os
import signal
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from lab import ROOT, Kubelet, Lab
from lab.autoscaler import Autoscaler
from lab.machines import CLUSTER_API, MachineController
from lab.maintenance import Site
from lab.programs import Berth, Scheduler


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--berth", type=Path, default=ROOT / "build/sanitize/berth", help="the program to test")
    parser.addoption("--scheduler", choices=("berth", "kube-scheduler"), default="berth", help="to check the tests")
    parser.addoption("--seed", type=int, default=1, help="the first seed of the randomised tests")
    parser.addoption("--size", type=int, default=1, help="multiplies the length of the randomised tests")


def pytest_configure() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that fixtures end their processes
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # under nohup, berth would ignore it too
    # The lab's programs inherit nothing. This covers whatever a test starts by itself.
    for name in list(os.environ):
        if name.startswith("KUBERNETES_SERVICE_") or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ["KUBECONFIG"] = os.devnull


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]  # pluggy has no annotations
def pytest_runtest_makereport(item: pytest.Function) -> Generator[None, Any, None]:
    """A failure shows the end of each program's log."""
    report = (yield).get_result()
    if report.failed and report.when == "call":
        for owner in (item.funcargs.get("berth"), item.funcargs.get("lab")):
            for process in getattr(owner, "processes", []):
                if not process.log_path.name.startswith(("etcd", "kube-apiserver", "kube-controller-manager")):
                    report.sections.append((process.log_path.name, process.log()[-4000:]))


@pytest.fixture(scope="session")
def shared_lab() -> Iterator[Lab]:
    with Lab() as lab:
        yield lab


@pytest.fixture
def lab(request: pytest.FixtureRequest) -> Iterator[Lab]:
    """An empty cluster. A test that breaks its control plane asks for its own with @pytest.mark.private."""
    if private := request.node.get_closest_marker("private"):
        with Lab(*private.args) as own:
            yield own
    else:
        shared = request.getfixturevalue("shared_lab")
        yield shared
        shared.reset()


@pytest.fixture
def kubelet(lab: Lab) -> Iterator[Kubelet]:
    with Kubelet(lab) as kubelet:
        yield kubelet


@pytest.fixture
def berth(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Berth]:
    """The sanitised build, unless --berth names another."""
    if "lab" in request.fixturenames:
        request.getfixturevalue("lab")  # so that the cluster outlives berth
    berth = Berth(request.config.getoption("--berth").absolute(), tmp_path_factory.mktemp("home"))
    yield berth
    berth.finish()


@pytest.fixture
def kube_scheduler(lab: Lab) -> Scheduler:
    return Scheduler.of_kubernetes(lab)


@pytest.fixture
def scheduler(request: pytest.FixtureRequest, lab: Lab, berth: Berth, kube_scheduler: Scheduler) -> Scheduler:
    """berth. For both: @pytest.mark.parametrize("scheduler", ["berth", "kube-scheduler"], indirect=True)."""
    wanted = getattr(request, "param", request.config.getoption("--scheduler"))
    return Scheduler.of_berth(lab, berth) if wanted == "berth" else kube_scheduler


@pytest.fixture
def seed(request: pytest.FixtureRequest) -> int:
    return int(request.config.getoption("--seed"))


@pytest.fixture
def size(request: pytest.FixtureRequest) -> int:
    return int(request.config.getoption("--size"))


@pytest.fixture
def site(lab: Lab, kubelet: Kubelet, berth: Berth, scheduler: Scheduler) -> Site:
    return Site(lab, kubelet, berth, scheduler)


@pytest.fixture
def cloud(request: pytest.FixtureRequest, lab: Lab) -> Iterator[MachineController]:
    with MachineController(lab, getattr(request, "param", CLUSTER_API)) as controller:
        yield controller


@pytest.fixture
def autoscaler(lab: Lab, berth: Berth, cloud: MachineController) -> Iterator[Autoscaler]:
    autoscaler = Autoscaler(lab, berth)
    yield autoscaler
    assert autoscaler.forbidden() == []
