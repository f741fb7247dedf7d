"""Headless Chromium, driven through its DevTools pipe. It can resolve no host name."""

from __future__ import annotations

import base64
import json
import os
import select
import shutil
import subprocess
from pathlib import Path
from typing import Any

from lab.api import Object
from lab.process import environment, wait_for

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"),
    "--remote-debugging-pipe",
)
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowRight": 39, "ArrowDown": 40, "/": 191}


class Browser:
    """One tab. `events` holds what the page has done since it was opened: requests, errors and log entries."""

    def __init__(self, home: Path) -> None:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        assert program, "chromium is not on PATH; `make test` installs it"
        flags = [*FLAGS, f"--user-data-dir={home}/profile", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment(home))
        self._unread = b""
        self._calls = 0
        self._session: Object = {}
        self.events: list[Object] = []

    def __enter__(self) -> Browser:
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", targetId=tab["targetId"], flatten=True)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._process.communicate(timeout=20)  # it exits when the pipe closes
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _receive(self) -> Object:
        assert self._process.stdout
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], 90)[0], "chromium does not answer"
            more = os.read(self._process.stdout.fileno(), 1 << 20)
            assert more, "chromium has exited"
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return dict(json.loads(message))

    def call(self, method: str, **params: object) -> Object:
        assert self._process.stdin
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != self._calls:
            self.events.append(message)
        assert "error" not in message, f"{method}: {message}"
        return dict(message["result"])

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def resize(self, width: int, height: int = 800, media: str = "screen", scheme: str = "light") -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call(
            "Emulation.setEmulatedMedia", media=media, features=[{"name": "prefers-color-scheme", "value": scheme}]
        )

    def open(self, page: Path, place: str = "", width: int = 1280, height: int = 800, scheme: str = "light") -> None:
        """`place` starts with "#"."""
        self.resize(width, height, scheme=scheme)
        self.call("Page.navigate", url="about:blank")  # or a change of `place` alone would load nothing
        self.wait_until("location.href === 'about:blank'")
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri() + place)
        self.wait_until("location.protocol === 'file:' && document.readyState === 'complete'")

    def wait_until(self, condition: str) -> None:
        def holds() -> bool:
            try:
                return bool(self.evaluate(condition))
            except AssertionError as failure:
                if "navigated or closed" not in str(failure):
                    raise
                return False  # one document has gone, and the next has not come

        wait_for(holds, 60, condition)

    def reload(self) -> None:
        self.evaluate("window.isStale = true")
        self.call("Page.reload")
        self.wait_until("!window.isStale && document.readyState === 'complete'")

    def follow(self, place: str) -> None:
        """As if the part of the address from "#" on had been edited."""
        self.evaluate(f"location.hash = {json.dumps(place)}")
        self.wait_until(f"location.href.endsWith({json.dumps(place)})")

    def travel(self, steps: int) -> None:
        """Goes back or forward in the history of one document."""
        self.evaluate(f"new Promise(done => {{ addEventListener('popstate', () => done()); history.go({steps}) }})")

    def click(self, selector: str, text: str | None = None) -> None:
        """With the mouse, on the first such element that has this text."""
        x, y = self.evaluate(f"""{{
            const text = {json.dumps(text)};
            const found = [...document.querySelectorAll({json.dumps(selector)})]
                .find(each => text === null || each.textContent === text);
            found.scrollIntoView({{block: "nearest"}});
            const box = found.getClientRects()[0];
            [box.x + box.width / 2, box.y + box.height / 2]
        }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def texts(self, selector: str) -> list[str]:
        return list(self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"))

    def press(self, *keys: str) -> None:
        for key in keys:
            text = {"Enter": "\r", "/": "/"}.get(key, "")
            self.call(
                "Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=KEY_CODES[key], text=text
            )
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=KEY_CODES[key])

    def type(self, text: str) -> None:
        self.call("Input.insertText", text=text)

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
