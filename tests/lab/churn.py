"""Random comings and goings of pods and nodes, and what must be true of the result."""

from __future__ import annotations

import itertools
import random
from collections import Counter

from lab.api import Client, Object
from lab.objects import NODE_MILLICPU, millicpu_of, name_of, node, node_of, pod

SIZES = (300, 700, 1100, 1900)


def used_millicpu(pods: list[Object]) -> Counter[str]:
    used: Counter[str] = Counter()
    for placed in filter(node_of, pods):
        used[node_of(placed)] += millicpu_of(placed)
    return used


def overcommitted(pods: list[Object]) -> dict[str, int]:
    """Of nodes that have the usual size."""
    return {host: used for host, used in used_millicpu(pods).items() if used > NODE_MILLICPU}


class Churn:
    """Keeps demand a little above the room there is, so that a stale view overcommits or strands a pod."""

    def __init__(self, client: Client, seed: int, node_count: int = 8) -> None:
        self._client = client
        self._random = random.Random(seed)
        self._serial = itertools.count()
        self._pods: list[str] = []
        self._most_pods = node_count * 5
        self.nodes = [f"node-{next(self._serial)}" for _ in range(node_count)]
        client.add(*map(node, self.nodes))

    def step(self) -> None:
        if len(self._pods) < self._most_pods:
            self._pods.append(self._create(f"pod-{next(self._serial)}"))
        else:
            changes = [self._remove_pod, self._recreate_pod, self._replace_node, self._recreate_node]
            self._random.choices(changes, [10, 6, 1, 1])[0]()

    def _create(self, name: str) -> str:
        self._client.create(pod(name, self._random.choice(SIZES)))
        return name

    def _remove_pod(self) -> None:
        self._client.remove(pod(self._pods.pop(self._random.randrange(len(self._pods)))))

    def _recreate_pod(self) -> None:
        name = self._random.choice(self._pods[-8:])  # a recent one, whose bind may be under way
        self._client.remove(pod(name))
        self._create(name)

    def _replace_node(self) -> None:
        """The old node goes before its pods, and the new one comes after its first."""
        old, new = self.nodes.pop(self._random.randrange(len(self.nodes))), f"node-{next(self._serial)}"
        self._client.remove(node(old))
        self._client.each(self._client.remove, self._client.items("Pod", f"fieldSelector=spec.nodeName={old}"))
        self._client.create(pod(f"agent-{new}", 0, nodeName=new))
        self._client.create(node(new))
        self.nodes.append(new)

    def _recreate_node(self) -> None:
        again = node(self._random.choice(self.nodes))
        self._client.remove(again)
        self._client.create(again)

    def free_millicpu(self, pods: list[Object]) -> dict[str, int]:
        used = used_millicpu(pods)
        return {host: NODE_MILLICPU - used[host] for host in self.nodes}

    def stranded(self) -> list[str]:
        """Pending pods that some node has room for."""
        pods = self._client.items("Pod")
        most_free = max(self.free_millicpu(pods).values())
        return [name_of(each) for each in pods if not node_of(each) and millicpu_of(each) <= most_free]
