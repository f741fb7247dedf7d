"""The machine APIs' CustomResourceDefinitions: the lab's own, or the real ones that $MACHINE_CRDS names."""

from __future__ import annotations

import functools
import os
from pathlib import Path

import yaml

from lab.api import Object
from lab.objects import definition, name_of


@functools.cache
def _published() -> dict[str, Object]:
    """From files and folders, with spaces between them."""
    paths = [Path(word) for word in os.environ.get("MACHINE_CRDS", "").split()]
    files = [file for path in paths for file in (sorted(path.glob("*.yaml")) if path.is_dir() else [path])]
    documents = [each for file in files for each in yaml.load_all(file.read_text(), yaml.CSafeLoader) if each]
    found = {name_of(each): each for each in documents if each["kind"] == "CustomResourceDefinition"}
    assert found or not paths, "$MACHINE_CRDS names no definition"
    return found


def _relied_on(spec: Object) -> object:
    subresources = spec["versions"][0]["subresources"]
    replicas = subresources.get("scale", {}).get("specReplicasPath")
    return spec["scope"], spec["names"]["kind"], sorted(subresources), replicas


def machine_definition(api: str, kind: str) -> Object:
    """It has only that version, since no conversion webhook runs. A real one must agree with the lab's own."""
    own = definition(api, kind, scalable=kind != "Machine")
    if not _published():
        return own
    assert name_of(own) in _published(), f"$MACHINE_CRDS lacks {name_of(own)}"
    spec = _published()[name_of(own)]["spec"]
    versions = [each | {"storage": True} for each in spec["versions"] if f"{spec['group']}/{each['name']}" == api]
    assert versions and versions[0]["served"], f"$MACHINE_CRDS does not serve {kind} as {api}"
    spec = spec | {"versions": versions, "conversion": {"strategy": "None"}}
    assert _relied_on(spec) == _relied_on(own["spec"])
    return own | {"spec": spec}
