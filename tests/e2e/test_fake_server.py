"""The real API server answers as the simulation's fake one does (tests/sim/test_server.c)."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pytest
import yaml

from lab.control_plane import Lab
from lab.machines import CLUSTER_API

EXCHANGES = Path(__file__).parents[1] / "sim/exchanges.yaml"


def includes(whole: Any, part: Any) -> bool:
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(includes(whole.get(key), value) for key, value in part.items())
    if isinstance(part, list):
        return isinstance(whole, list) and len(whole) == len(part) and all(map(includes, whole, part))
    return bool(whole == part)


@pytest.mark.private
def test_the_real_server_answers_as_the_fake_one_does(lab: Lab) -> None:
    lab.define(CLUSTER_API, "MachineDeployment", scalable=True)
    wrong, last_version = [], None
    for exchange in yaml.safe_load(EXCHANGES.read_text()):
        method, path = exchange["do"].split()
        status, reply = lab.exchange(method, path, exchange.get("body"), strategic=exchange.get("strategic", False))
        version = reply.get("metadata", {}).get("resourceVersion") if isinstance(reply, dict) else None
        change = "same" if version == last_version else "new"
        if (status, change) != (exchange["status"], exchange.get("version", change)) or (
            "has" in exchange and not includes(reply, exchange["has"])
        ):
            wrong.append(f"{exchange}\n    got {status} {reply}")
        last_version = version
    assert not wrong, "\n".join(wrong)
