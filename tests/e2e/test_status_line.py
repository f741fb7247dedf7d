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


class Fifo:
    """It holds a comment already, since nothing is shown before the first byte."""

    def __init__(self, path):
        os.mkfifo(path)
        self.path, self.writer = path, path.open("r+b", buffering=0)
        self.writer.write(b"#\n")

    def end_with(self, text):
        with self.writer:
            self.writer.write(text.encode())


@pytest.fixture
def fifo(tmp_path):
    fed = Fifo(tmp_path / "cluster")
    yield fed
    fed.writer.close()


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
        run = berth.start(*command, "-f", fifo.path, env=XTERM, under=terminal.command)
        await_line(terminal, r"berth: reading the input \(\d+s\)")
        fifo.end_with(nodes(2))
        assert run.wait() == plain.status
        assert sorted(terminal.text().split()) == sorted((plain.stdout + plain.stderr).split())


def test_it_counts_and_follows_the_width(berth, fifo):
    with Terminal(10, 80) as terminal:
        run = berth.start("explain", "-f", fifo.path, env=XTERM, under=terminal.command)
        with fifo.writer as writer:
            writer.write((nodes(2000) + "#\n" * (1 << 20)).encode())
            await_line(terminal, r"berth: reading the input: \d+ objects \(\d+s\)")
            terminal.resize(10, 20)
            await_line(terminal, "berth: reading the")
        run.wait()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_erases_it_and_still_ends_the_process(berth, fifo, ending):
    with Terminal(10, 80) as terminal:
        run = berth.start("audit", "-f", fifo.path, env=XTERM, under=terminal.command)
        await_line(terminal, "berth: reading.*")
        assert run.stop(ending) == -ending
        assert not terminal.text().strip()


def test_an_error_takes_its_place(berth, fifo):
    with Terminal(10, 300) as terminal:
        run = berth.start("audit", "-f", fifo.path, env=XTERM, under=terminal.command)
        await_line(terminal, "berth: reading.*")
        fifo.end_with("{")
        assert run.wait() == 2
        await_line(terminal, f"berth: {fifo.path}:[^(]*")


def test_a_pipe_gets_only_the_result(berth, fifo, tmp_path):
    plain = berth.run("simulate", "-f", "-", "-o", "json", stdin=nodes(2))
    piped = ["sh", "-c", '"$@" | cat >"$0"', tmp_path / "result"]
    with Terminal(10, 80) as terminal:
        run = berth.start("simulate", "-f", fifo.path, "-o", "json", env=XTERM, under=[*terminal.command, *piped])
        await_line(terminal, "berth: reading.*")
        fifo.end_with(nodes(2))
        run.wait()
        assert not terminal.text().strip()
    assert (tmp_path / "result").read_text() == plain.stdout


def test_it_is_kept_from_files_dumb_terminals_and_a_person_who_types(berth, fifo, tmp_path):
    others = Fifo(tmp_path / "a"), Fifo(tmp_path / "b")
    with (
        Terminal(10, 80) as shown,
        Terminal(10, 80) as dumb,
        Terminal(10, 80) as typed,
        others[0].writer,
        others[1].writer,
    ):
        runs = [
            berth.start("audit", "-f", others[0].path, env=XTERM),
            berth.start("audit", "-f", others[1].path, env={"TERM": "dumb"}, under=dumb.command),
            berth.start("audit", "-f", "-", env=XTERM, under=typed.command),
            berth.start("audit", "-f", fifo.path, env=XTERM, under=shown.command),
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


@pytest.mark.parametrize("source", [["-f", "-"], ["-f", "/dev/stdin"], ["-f", "-", "--live"]], ids=" ".join)
def test_it_keeps_off_the_prompt_of_a_program_that_feeds_it(berth, tmp_path, source):
    feeder = [
        "sh",
        "-c",
        """(printf 'Code: ' >/dev/tty; read code </dev/tty; echo '#'; read more </dev/tty) | "$@" """,
        "sh",
    ]
    with socket.create_server(("127.0.0.1", 0)) as silent, Terminal(10, 80) as terminal:
        config = [kubeconfig(tmp_path, silent.getsockname()[1], {"token": "t"})] if "--live" in source else []
        run = berth.start("audit", *source, *config, env=XTERM, under=[*terminal.command, *feeder])
        await_line(terminal, "Code:")
        holds_for(lambda: terminal.text().strip() == "Code:", 1.6, "the prompt is alone")
        terminal.press(b"1\n")
        await_line(terminal, r"Code: 1\s+berth: (reading the input|listing the cluster).*")
        terminal.press(b"\x03")
        run.wait()
