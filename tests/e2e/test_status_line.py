"""The line that shows long work on a terminal. A FIFO makes a run last for as long as a test likes."""

import json
import os
import re
import signal
import socket

import pytest

from lab.process import free_port, holds_for, wait_for
from lab.terminal import Terminal

XTERM = {"TERM": "xterm"}
READY = {"allocatable": {"cpu": "4", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}


def nodes(count):
    each = ({"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"n{i}"}, "status": READY} for i in range(count))
    return "".join(f"---\n{json.dumps(node)}\n" for node in each)


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "cluster")
    return tmp_path / "cluster"


def await_line(terminal, pattern):
    wait_for(lambda: re.fullmatch(pattern, terminal.text().strip()), 60, f"only the line {pattern}")


@pytest.mark.parametrize(
    "command",
    [["simulate"], ["explain"], ["audit"], ["capacity"], ["drain", "n1", "--plan"], ["rebalance", "--plan"]],
    ids=lambda command: command[0],
)
def test_it_is_shown_and_leaves_no_trace(berth, fifo, command):
    plain = berth.run(*command, "-f", "-", stdin=nodes(2), status=None)
    with Terminal(100, 300) as terminal:
        run = berth.start(*command, "-f", fifo, env=XTERM, under=terminal.command)
        await_line(terminal, r"berth: reading the input \(\d+s\)")
        fifo.write_text(nodes(2))
        assert run.wait() == plain.status
        assert sorted(terminal.text().split()) == sorted((plain.stdout + plain.stderr).split())


def test_it_counts_and_follows_the_width(berth, fifo):
    with Terminal(10, 80) as terminal:
        run = berth.start("explain", "-f", fifo, env=XTERM, under=terminal.command)
        with fifo.open("w") as writer:
            writer.write(nodes(2000) + "#\n" * (1 << 20))
            writer.flush()
            await_line(terminal, r"berth: reading the input: \d+ objects \(\d+s\)")
            terminal.resize(10, 20)
            await_line(terminal, "berth: reading the")
        run.wait()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_erases_it_and_still_ends_the_process(berth, fifo, ending):
    with Terminal(10, 80) as terminal:
        run = berth.start("audit", "-f", fifo, env=XTERM, under=terminal.command)
        await_line(terminal, "berth: reading.*")
        assert run.stop(ending) == -ending
        assert not terminal.text().strip()


def test_an_error_takes_its_place(berth, fifo):
    with Terminal(10, 300) as terminal:
        run = berth.start("audit", "-f", fifo, env=XTERM, under=terminal.command)
        await_line(terminal, "berth: reading.*")
        fifo.write_text("{")
        assert run.wait() == 2
        await_line(terminal, f"berth: {fifo}:[^(]*")


def test_a_pipe_gets_only_the_result(berth, fifo, tmp_path):
    plain = berth.run("simulate", "-f", "-", "-o", "json", stdin=nodes(2))
    piped = ["sh", "-c", '"$@" | cat >"$0"', tmp_path / "result"]
    with Terminal(10, 80) as terminal:
        run = berth.start("simulate", "-f", fifo, "-o", "json", env=XTERM, under=[*terminal.command, *piped])
        await_line(terminal, "berth: reading.*")
        fifo.write_text(nodes(2))
        run.wait()
        assert not terminal.text().strip()
    assert (tmp_path / "result").read_text() == plain.stdout


def test_it_is_kept_from_files_dumb_terminals_and_a_person_who_types(berth, fifo):
    with Terminal(10, 80) as shown, Terminal(10, 80) as dumb, Terminal(10, 80) as typed:
        runs = [
            berth.start("audit", "-f", fifo, env=XTERM),
            berth.start("audit", "-f", fifo, env={"TERM": "dumb"}, under=dumb.command),
            berth.start("audit", "-f", "-", env=XTERM, under=typed.command),
            berth.start("audit", "-f", fifo, env=XTERM, under=shown.command),
        ]
        await_line(shown, r"berth: reading the input \(([2-9]|\d\d+)s\)")
        assert (runs[0].log(), dumb.text().strip(), typed.text().strip()) == ("", "", "")
        for run in runs:
            run.stop()


def kubeconfig(folder, port, user):
    config = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": f"https://127.0.0.1:{port}"}}],
        "users": [{"name": "u", "user": user}],
    }
    (folder / "config").write_text(json.dumps(config))
    return f"--kubeconfig={folder / 'config'}"


def test_a_command_that_logs_has_none(berth, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent, Terminal(20, 200) as logged, Terminal(20, 200) as shown:
        config = kubeconfig(tmp_path, silent.getsockname()[1], {"token": "t"})
        runs = [
            berth.start("shadow", config, env=XTERM, under=logged.command),
            berth.start("audit", config, env=XTERM, under=shown.command),
        ]
        await_line(shown, r"berth: listing the cluster \(([2-9]|\d\d+)s\)")
        assert "listing the cluster" not in logged.text()
        for run in runs:
            run.stop()


def test_it_keeps_off_a_credential_plugins_prompt(berth, tmp_path):
    plugin = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "interactiveMode": "IfAvailable",
        "command": "sh",
        "args": ["-c", "printf 'Code: ' >&2; read code; exit 1"],
    }
    config = kubeconfig(tmp_path, free_port(), {"exec": plugin})
    with Terminal(10, 80) as terminal:
        run = berth.start("audit", config, env=XTERM, under=terminal.command)
        await_line(terminal, "Code:")
        holds_for(lambda: terminal.text().strip() == "Code:", 2, "the prompt is alone")
        terminal.press(b"1\n")
        assert run.wait() == 2
