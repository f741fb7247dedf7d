"""Every way of reaching the API server that a kubeconfig can describe."""

import base64
import json
import os
import pty
import subprocess
import sys

import pytest

from lab import holds_for, wait_for
from lab.objects import make, node, node_of, pod
from lab.pki import Authority
from lab.process import environment
from lab.servers import Tunnel

SCHEDULER_ROLES = ("system:kube-scheduler", "system:volume-scheduler")


@pytest.fixture(autouse=True)
def cluster(lab):
    lab.add(node("n0"), pod("web"))


def schedules(lab, scheduler, user, cluster=None):
    lab.write_kubeconfig("custom", user, cluster)
    process = scheduler.start("--v=10", user="custom")
    assert lab.wait_until_bound(pod("web")) == "n0"
    return process


def data(path):
    return base64.b64encode(path.read_bytes()).decode()


def test_a_client_certificate_in_files_beside_the_kubeconfig(lab, scheduler):
    pair = lab.ca.issue("client", "/CN=system:kube-scheduler")

    schedules(lab, scheduler, {"client-certificate": pair.cert.name, "client-key": pair.key.name})


def test_a_client_certificate_inside_the_kubeconfig(lab, scheduler):
    pair = lab.ca.issue("client", "/CN=system:kube-scheduler")
    user = {"client-certificate-data": data(pair.cert), "client-key-data": data(pair.key)}

    process = schedules(
        lab, scheduler, user, {"certificate-authority": None, "certificate-authority-data": data(lab.ca.cert)}
    )

    assert data(pair.key)[40:80] not in process.log()
    assert pair.key.read_text().splitlines()[1] not in process.log()


def test_an_exec_plugin(lab, scheduler):
    token = lab.tokens["scheduler"]
    version = "client.authentication.k8s.io/v1"
    script = (
        "import json, os, sys; asked = json.loads(os.environ['KUBERNETES_EXEC_INFO']);"
        "assert asked['spec']['cluster']['server'] == sys.argv[1];"
        "print(json.dumps(asked | {'status': {'token': os.environ['SECRET']}}))"
    )
    plugin = {
        "apiVersion": version,
        "command": sys.executable,
        "args": ["-c", script, lab.url],
        "interactiveMode": "Never",
    }
    plugin |= {"env": [{"name": "SECRET", "value": token}], "provideClusterInfo": True}

    assert token not in schedules(lab, scheduler, {"exec": plugin}).log()


def prompting_kubeconfig(lab, mode, source):
    """Its plugin reads the token from `source`, and fails unless it is told truly whether it has the terminal."""
    script = (
        "import json, os, sys; asked = json.loads(os.environ['KUBERNETES_EXEC_INFO']);"
        "assert asked['spec']['interactive'] == os.isatty(0) == (sys.argv[1] == '/dev/stdin');"
        "print(json.dumps(asked | {'status': {'token': open(sys.argv[1]).readline()}}))"
    )
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": mode}
    return lab.write_kubeconfig(
        "custom", {"exec": plugin | {"command": sys.executable, "args": ["-c", script, source]}}
    )


@pytest.mark.parametrize(
    ("mode", "redirection", "source"),
    [
        ("Always", "", "/dev/stdin"),
        ("IfAvailable", "", "/dev/stdin"),
        ("IfAvailable", "</dev/null", "/dev/tty"),
        ("Never", "", "/dev/tty"),
    ],
)
def test_an_exec_plugin_may_prompt_on_the_terminal(lab, berth, mode, redirection, source):
    command = [berth.path, "explain", "web", "--kubeconfig", prompting_kubeconfig(lab, mode, source)]
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, f"{lab.tokens['admin']}\n".encode())
        ran = subprocess.run(
            ["setsid", "--ctty", "sh", "-c", f'exec "$@" {redirection}', "sh", *command],
            stdin=terminal,
            capture_output=True,
            env=environment(berth.home),
            timeout=50,
        )
    finally:
        os.close(keyboard)
        os.close(terminal)

    assert ran.returncode == 0, ran.stderr


def test_an_exec_plugin_that_needs_a_terminal_is_not_run_without_one(lab, berth):
    result = berth.run("explain", "web", "--kubeconfig", prompting_kubeconfig(lab, "Always", "/dev/stdin"), status=2)

    assert "it needs a terminal" in result.stderr


@pytest.mark.parametrize(
    ("variables", "proxied"),
    [
        ({"HTTPS_PROXY": "{proxy}"}, True),
        ({"ALL_PROXY": "{proxy}"}, False),
        ({"HTTPS_PROXY": "{proxy}", "NO_PROXY": "api.localhost:{port}"}, False),
        ({"HTTPS_PROXY": "{proxy}", "NO_PROXY": "a.test,*.localhost"}, False),
        ({"HTTPS_PROXY": "{proxy}", "NO_PROXY": ".api.localhost,apiserver.test", "no_proxy": "*"}, True),
    ],
)
def test_the_environment_names_a_proxy_as_it_does_for_kubectl(lab, berth, variables, proxied):
    """curl takes every name under localhost for loopback without asking, and Go's rules do not."""
    cluster = {"server": f"https://api.localhost:{lab.port}", "tls-server-name": "apiserver.test"}
    kubeconfig = lab.write_kubeconfig("custom", {"token": lab.tokens["admin"]}, cluster)
    with Tunnel(lab.port) as tunnel:
        proxy = tunnel.url.removeprefix("http://")
        env = {name: value.format(proxy=proxy, port=lab.port) for name, value in variables.items()}

        berth.run("explain", "web", "--kubeconfig", kubeconfig, env=env)

    assert tunnel.asked_for == ({f"api.localhost:{lab.port}"} if proxied else set())


def test_a_proxy(lab, scheduler):
    """Only the proxy knows where apiserver.test is."""
    with Tunnel(lab.port) as tunnel:
        cluster = {"server": "https://apiserver.test:6443", "proxy-url": tunnel.url}

        schedules(lab, scheduler, {"token": lab.tokens["scheduler"]}, cluster).stop()

    assert tunnel.asked_for == {"apiserver.test:6443"}


def test_a_server_name_that_the_certificate_has(lab, scheduler):
    """The certificate does not name localhost."""
    cluster = {"server": f"https://localhost:{lab.port}", "tls-server-name": "apiserver.test"}

    schedules(lab, scheduler, {"token": lab.tokens["scheduler"]}, cluster)


@pytest.mark.parametrize("flaw", ["another authority", "another name"])
def test_a_server_that_cannot_be_verified_is_told_nothing(lab, berth, flaw):
    clusters = {
        "another authority": {"certificate-authority": str(Authority(lab.dir, "stranger").cert)},
        "another name": {"tls-server-name": "elsewhere.test"},
    }
    kubeconfig = lab.write_kubeconfig("custom", {"token": lab.tokens["scheduler"]}, clusters[flaw])

    result = berth.run("explain", "web", "--kubeconfig", kubeconfig, status=2)

    assert "certificate" in result.stderr
    assert lab.audit(user="scheduler") == []


def test_kubeconfig_files_are_merged_and_the_first_wins(lab, berth):
    whole = json.loads(lab.kubeconfig().read_text())
    first = {"current-context": "chosen", "users": whole["users"]}
    second = {
        "current-context": "other",
        "clusters": whole["clusters"],
        "users": [{"name": "admin", "user": {"token": lab.tokens["nobody"]}}],
        "contexts": [
            {"name": "chosen", "context": {"cluster": "lab", "user": "admin", "namespace": "shop"}},
            {"name": "other", "context": {"cluster": "lab", "user": "admin"}},
        ],
    }
    env = {"KUBECONFIG": f"{lab.write('first', first)}:{lab.dir}/absent:{lab.write('second', second)}"}
    lab.add(make("Namespace", "shop"), pod("web", namespace="shop"))

    assert berth.run("explain", "web", "-o", "json", env=env).json["pod"] == "shop/web"
    assert berth.run("explain", "web", "-o", "json", "--context", "other", env=env).json["pod"] == "default/web"


def test_a_rotated_token_file_is_read_again(lab, scheduler):
    old, new = (lab.add_user(name, roles=SCHEDULER_ROLES) for name in ("old", "new"))
    lab.write_kubeconfig("custom", {"tokenFile": str(lab.write("token", old))})
    process = scheduler.start("--leader-elect=false", "--v=10", user="custom")
    lab.wait_until_bound(pod("web"))

    lab.write("token", new)
    lab.remove(make("ServiceAccount", "old"))

    def binds_with_the_new_token():
        lab.wait_until_bound(lab.create(pod(f"probe-{len(lab.placements())}", 1)), 30)
        return lab.audit("pods/binding")[-1]["user"].get("username", "").endswith(":new")

    wait_for(binds_with_the_new_token, 75, "the new token to be used", every=2)
    assert old not in process.log()
    assert new not in process.log()


def test_a_rotated_client_certificate_is_read_again(lab, scheduler):
    """The first is from an authority that the server does not trust."""
    pair = Authority(lab.dir, "stranger").issue("client", "/CN=system:kube-scheduler")
    lab.write_kubeconfig("custom", {"client-certificate": str(pair.cert), "client-key": str(pair.key)})
    scheduler.start(user="custom")
    wait_for(lambda: any(entry["responseStatus"]["code"] in (401, 403) for entry in lab.audit()), 20, "a refusal")
    holds_for(lambda: not node_of(lab.get(pod("web"))), 0.5, "it is pending")

    lab.ca.issue("client", "/CN=system:kube-scheduler")

    assert lab.wait_until_bound(pod("web"), 75) == "n0"
