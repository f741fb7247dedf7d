"""Users with some of a role's rights."""

from __future__ import annotations

from lab.api import Object
from lab.control_plane import Lab
from lab.objects import make


def rules_without(rules: list[Object], *resources: str) -> list[Object]:
    kept = [rule | {"resources": [each for each in rule["resources"] if each not in resources]} for rule in rules]
    return [rule for rule in kept if rule["resources"]]


def scheduler_rules(lab: Lab, *, without: tuple[str, ...] = ()) -> list[Object]:
    """What this release gives system:kube-scheduler across the cluster, less some resources."""
    roles = [lab.get(make("ClusterRole", name)) for name in ("system:kube-scheduler", "system:volume-scheduler")]
    return rules_without([rule for role in roles for rule in role["rules"]], *without)


def set_rules(lab: Lab, user: str, rules: list[Object]) -> None:
    """Replaces those of a user that Lab.add_user made."""
    lab.call("PATCH", f"/apis/rbac.authorization.k8s.io/v1/clusterroles/lab:{user}", {"rules": rules})
