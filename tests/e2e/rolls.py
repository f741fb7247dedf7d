"""What the tests of rolls share."""

import threading
import time

from lab.objects import node

POOL = ("-l", "pool=web")


def member(name, **fields):
    return node(name, labels={"pool": "web"}, **fields)


def state_of(site, name):
    return site.marks(name).get("berth/roll", {}).get("state")


def counts(site):
    status = site.run("roll", *POOL, "--status", "-ojson").json
    return [status[key] for key in ("total", "updated", "ready", "unavailable", "degraded")]


class Machines:
    """Reboots each node that `command` is run for. As a real one does, it reads Ready for a moment longer."""

    def __init__(self, site):
        self._site = site
        self._log = site.berth.home / "rebooted"
        self._log.touch()
        self._running = True
        self._thread = threading.Thread(target=self._run)
        self.command = f'echo "$BERTH_NODE" >> {self._log}'
        self.busy = []  # nodes that still had pods when they were rebooted

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()

    def rebooted(self):
        return self._log.read_text().split()

    def _run(self):
        done = 0
        while self._running:
            names = self.rebooted()[done:]
            done += len(names)
            time.sleep(0.1)
            for name in names:
                self.busy += [name] if set(self._site.apps_on(name)) - {"logs"} else []
                self._site.kubelet.set_node_ready(node(name), False)
            for name in names:
                self._site.kubelet.reboot(node(name))
