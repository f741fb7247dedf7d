"""Asks berth about objects given on standard input. No cluster is involved."""

import json

from lab.objects import make


def listing(objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})


def ask(berth, objects, *args, status=None):
    return berth.run(*args, "-f", "-", "-o", "json", stdin=listing(objects), status=status).json


def read(berth, objects, *args, status=None):
    return berth.run(*args, "-f", "-", stdin=listing(objects), status=status).stdout


def served(obj):
    """As if a server had returned it."""
    obj["metadata"] |= {"creationTimestamp": "2024-01-01T00:00:00Z", "uid": f"uid-{obj['metadata']['name']}"}
    return obj


def owned(obj, owner):
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {"name": owner["metadata"]["name"]}
    obj["metadata"]["ownerReferences"] = [reference | {"uid": owner["metadata"].get("uid", ""), "controller": True}]
    return obj


def taint(key, value=None, effect="NoSchedule"):
    return {"key": key, "effect": effect} | ({"value": value} if value else {})


def immediate_class(name, **meta):
    return make("StorageClass", name, meta, provisioner="disk.example.test")
