"""berth as it runs in a pod: with a service account's files, in a mount namespace of its own."""

import shutil

import pytest

from lab import wait_for
from lab.autoscaler import refused
from lab.machines import group
from lab.maintenance import HASTY
from lab.objects import node, pod

MOUNT = (
    "mount -t tmpfs tmpfs /var/run && mkdir -p /var/run/secrets/kubernetes.io && "
    'ln -s "$0" /var/run/secrets/kubernetes.io/serviceaccount && exec "$@"'
)


@pytest.fixture
def start_in_pod(lab, berth, tmp_path):
    def start(token, *args, **variables):
        (tmp_path / "token").write_text(token)
        (tmp_path / "namespace").write_text("kube-system")
        shutil.copy(lab.ca.cert, tmp_path / "ca.crt")
        service = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(lab.port)}
        under = ("unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, tmp_path)
        return berth.start(*args, env=service | variables, under=under)

    return start


@pytest.mark.parametrize("flags", [[], ["--clusterapi-cloud-config-authoritative"]])
def test_the_autoscaler_uses_its_service_account_whatever_the_environment_says(
    lab, cloud, autoscaler, start_in_pod, flags
):
    cloud.add(group("pool"))
    lab.create(refused("job"))
    args = (*autoscaler.container["args"], "--address=", *HASTY, *flags)

    start_in_pod(lab.tokens["autoscaler"], *args, KUBECONFIG=str(lab.kubeconfig("admin")))

    wait_for(lambda: cloud.created, 30, "a machine")
    assert autoscaler.resizes() == [("pool", 1)]
    assert lab.audit(user="admin", writes=True)[-1]["userAgent"].startswith("kubectl")


def test_the_scheduler_uses_its_service_account(lab, start_in_pod):
    token = lab.add_user("own", roles=("system:kube-scheduler", "system:volume-scheduler"))
    lab.add(node("n1"), waiting := pod("p"))

    start_in_pod(token, "schedule", "--secure-port=0")

    assert lab.wait_until_bound(waiting, 40) == "n1"
    assert [entry["user"]["username"] for entry in lab.audit("pods/binding")] == ["system:serviceaccount:default:own"]
