"""kubectl's global flags, against the real kubectl's own list and the real API server."""

import re
import subprocess
import threading

import pytest

from lab import wait_for
from lab.objects import node, pod
from lab.process import binary, environment
from lab.servers import Server

LOCAL_COMMANDS = {"completion", "man", "version", "help"}


def commands(berth):
    return set(re.findall(r"^  ([a-z]+)  +[A-Z]", berth.run("help").stdout, re.MULTILINE)) - LOCAL_COMMANDS


def test_every_command_takes_every_global_flag_once(berth):
    options = subprocess.run(
        [binary("kubectl"), "options"], capture_output=True, text=True, env=environment(berth.home)
    )
    found = re.findall(r"^    (?:(-\w), )?(--[\w-]+)=(.*):$", options.stdout, re.MULTILINE)
    flags = [f"{name}={default if re.fullmatch('false|[0-9]+s?', default) else 'x'}" for _, name, default in found]
    flags += [f"{letter}1" for letter, _, _ in found if letter]
    assert len(found) > 20 and len(commands(berth)) > 10

    for command in commands(berth):
        listed = berth.run(command, *flags, "--help").stdout
        named = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", listed, re.MULTILINE)
        named += re.findall(r"--[\w-]+", listed.partition("Accepted with a warning, and ignored:")[2])
        assert all(named.count(name) == 1 for _, name, _ in found), command


def test_impersonation_is_what_the_server_judges(berth, lab):
    lab.add(node("n1"))
    admin = f"--kubeconfig={lab.kubeconfig()}"

    assert 'User "ann" cannot' in berth.run("--as", "ann", admin, "cordon", "n1", status=2).stderr
    berth.run("cordon", "n1", admin, "--as=ann", "--as-group=system:masters", "--as-group=team", "--as-uid=7")
    (write,) = wait_for(lambda: lab.audit("nodes", user="admin", writes=True), 10, "the audit log")
    groups = ["system:masters", "team", "system:authenticated"]
    assert write["impersonatedUser"] == {"username": "ann", "uid": "7", "groups": groups}


@pytest.mark.parametrize("command", [["schedule", "--secure-port=0"], ["autoscale", "--address=127.0.0.1:0"]])
def test_a_controller_impersonates_too(berth, lab, command):
    berth.start(*command, f"--kubeconfig={lab.kubeconfig()}", "--as=ann", "--as-group=system:masters")

    requests = wait_for(lambda: lab.audit(user="admin"), 30, "a request")
    assert {entry["impersonatedUser"]["username"] for entry in requests} == {"ann"}


def test_flags_alone_or_over_a_kubeconfig(berth, lab):
    lab.add(node("n1"), pod("web"))
    pair = lab.ca.issue("ann", "/CN=ann/O=system:masters")
    token, authority = f"--token={lab.tokens['admin']}", f"--certificate-authority={lab.ca.cert}"
    plugin = {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "false"}}
    stale = lab.write_kubeconfig("stale", plugin | {"as": "nobody"}, {"tls-server-name": "elsewhere.test"})
    as_admin = ("--as=admin", "--as-group=system:masters")

    for flags in (
        ["-s", lab.url, authority, token],
        ["-s", lab.url.removeprefix("https://"), "--insecure-skip-tls-verify", token],
        ["-s", lab.url, authority, f"--client-certificate={pair.cert}", f"--client-key={pair.key}"],
        ["--kubeconfig", stale, "--server", lab.url, token, *as_admin],
        ["--kubeconfig", stale, "--tls-server-name=127.0.0.1", token, *as_admin],
    ):
        assert berth.run("explain", "web", "-ojson", *flags).json["node"] == "n1"
    assert "certificate" in berth.run("explain", "web", "-s", lab.url, token, status=2).stderr


def test_a_user_from_another_file(berth, lab):
    lab.add(node("n1"), pod("web"))
    both = {"KUBECONFIG": f"{lab.kubeconfig('nobody')}:{lab.kubeconfig()}"}

    berth.run("explain", "web", env=both, status=2)
    berth.run("explain", "web", "--user=admin", "--cluster=lab", env=both)


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (["--as-group=team"], "--as-group and --as-uid need --as"),
        (["--as=ann\r\nX-Other: 1"], "has a control character"),
        (["--token=secret\n1"], "--token has a control character"),
        (["--cluster=other"], 'there is no cluster named "other"'),
        (["--user=other"], 'there is no user named "other"'),
        (["--client-certificate=a.crt"], "needs --client-key"),
        (["--insecure-skip-tls-verify", "--certificate-authority=a.crt"], "cannot go with"),
        (["--request-timeout=soon"], "expected a duration"),
    ],
)
def test_what_is_refused(berth, lab, flags, error):
    stderr = berth.run("explain", f"--kubeconfig={lab.kubeconfig()}", *flags, status=2).stderr

    assert error in stderr and "secret" not in stderr


def test_a_request_gives_up_when_told(berth):
    ended = threading.Event()

    class Silent(Server):
        def serve(self, exchange):
            ended.wait()

    with Silent() as server:
        try:
            berth.run("explain", "-s", f"127.0.0.1:{server.server_port}", "--request-timeout=1", status=2, seconds=50)
        finally:
            ended.set()


def test_a_hint_keeps_the_identity_but_not_its_secret(site):
    site.lab.add(node("n1"))
    token, home = site.lab.tokens["admin"], site.berth.home
    flags = [
        "-s",
        site.lab.url,
        "--insecure-skip-tls-verify",
        "--token",
        token,
        "--as=a b",
        "--as-group=system:masters",
    ]
    stderr = site.berth.run("roll", "n1", "--exec=false", *flags, status=1).stderr
    (home / "berth").symlink_to(site.berth.path)

    def follow(**variables):
        hint = stderr.partition(", run:\n")[2].splitlines()[0]
        return subprocess.run(hint, shell=True, env=environment(home, {"PATH": str(home), **variables})).returncode

    assert token not in stderr and follow() != 0 and site.marks("n1")
    assert follow(TOKEN=token) == 0 and site.marks("n1") == {}
    assert {entry["impersonatedUser"]["username"] for entry in site.lab.audit(user="admin", writes=True)} == {"a b"}
