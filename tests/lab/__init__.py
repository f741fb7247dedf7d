"""A real Kubernetes control plane on loopback, for berth's end-to-end tests, benchmarks and playground."""

from lab.api import API_ERRORS, ApiError, Object, address, collection
from lab.control_plane import Lab
from lab.kubelet import Kubelet
from lab.process import ROOT, Process, binary, free_port, holds_for, wait_for

__all__ = [
    "API_ERRORS", "ROOT", "ApiError", "Kubelet", "Lab", "Object", "Process",
    "address", "binary", "collection", "free_port", "holds_for", "wait_for",
]  # fmt: skip
