"""A terminal, and what it shows."""

from __future__ import annotations

import fcntl
import os
import re
import struct
import termios

import pyte  # type: ignore[import]  # it has no annotations


class Terminal:
    """A program that is started `under` its `command` has it as its controlling terminal, and as all three streams."""

    def __init__(self, rows: int, columns: int) -> None:
        self._master, self._slave = os.openpty()
        os.set_blocking(self._master, False)
        self._screen = pyte.HistoryScreen(columns, rows, history=10000)
        self._stream = pyte.ByteStream(self._screen)
        self.received = b""
        heeding = ["env", "--default-signal=INT,QUIT"]  # which a shell ignores in a background job
        self.command = [*heeding, "setsid", "sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(self._slave)]
        self.resize(rows, columns)

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._master)
        os.close(self._slave)

    def resize(self, rows: int, columns: int) -> None:
        self._screen.resize(rows, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def press(self, keys: bytes) -> None:
        os.write(self._master, keys)

    def rows(self) -> list[str]:
        try:
            while True:
                data = os.read(self._master, 1 << 16)
                self.received += data
                self._stream.feed(data)
        except BlockingIOError:
            return [row.rstrip() for row in self._screen.display]

    def text(self) -> str:
        """What has scrolled off, and then the screen."""
        shown, columns = self.rows(), range(self._screen.columns)
        gone = ["".join(line[column].data for column in columns).rstrip() for line in self._screen.history.top]
        return "\n".join(gone + shown)

    def scrolls_whole(self) -> bool:
        """By the last sequence that set the margins, since pyte overlooks the one without numbers."""
        self.rows()
        return bool(re.findall(rb"\x1b\[([\d;]*)r", self.received)[-1:] in ([], [b""]))
