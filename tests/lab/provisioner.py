"""The two steps of an external volume provisioner, for a test to take when it likes."""

from lab.api import Client, Object
from lab.objects import volume
from lab.process import wait_for

SELECTED_NODE = "volume.kubernetes.io/selected-node"


def selected_node(client: Client, claim: Object) -> str:
    """Waits until a scheduler asks for the claim to be provisioned."""

    def selected() -> str:
        return str(client.get(claim)["metadata"].get("annotations", {}).get(SELECTED_NODE, ""))

    return wait_for(selected, 30, "a selected node")


def provision(client: Client, claim: Object, host: str) -> None:
    meta, spec = client.get(claim)["metadata"], claim["spec"]
    reference = {key: meta[key] for key in ("namespace", "name", "uid")}
    size = spec["resources"]["requests"]["storage"]
    client.create(volume(f"disk-{meta['name']}", spec["storageClassName"], host, size, claimRef=reference))
