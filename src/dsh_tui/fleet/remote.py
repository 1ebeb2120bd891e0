"""The sessions of another machine: its `ls --json --follow`, read through ssh and started again when it drops."""

import json
import os
import subprocess
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO

import msgspec

from dsh_tui.fleet.entry import LISTED, Entry, SessionKey, entry_of, farewell
from dsh_tui.fleet.model import MachineStatus, Update, UpdateListener
from dsh_tui.fleet.ssh import Remote
from dsh_tui.units import now_ms

RETRY_SECONDS = (1, 2, 5, 10, 30, 60)
_LONGEST_LINE = 8 << 20
_MOST_IN_VIEW = 80


class RemoteSource:
    """Another machine's sessions. An older dsh-tui there ignores what `request_details` sends it."""

    def __init__(self, remote: Remote) -> None:
        self.name = remote.name
        self.remote = remote
        self._in_view: list[str] = []
        self._known: dict[SessionKey, Entry] = {}
        self._status = MachineStatus()
        self._stopped = threading.Event()
        self._ssh: subprocess.Popen[bytes] | None = None

    def stop(self) -> None:
        self._stopped.set()
        if self._ssh:
            self._ssh.terminate()

    def request_details(self, sessions: list[str]) -> None:
        self._in_view = sessions
        # One short write is whole or nothing, and never waits for a stalled connection.
        line = json.dumps({"look_closer": sessions[:_MOST_IN_VIEW]}).encode() + b"\n"
        if self._ssh and self._ssh.stdin and self._status.state == "live":
            with suppress(OSError, ValueError):  # the connection has ended
                os.write(self._ssh.stdin.fileno(), line)

    def run(self, on_update: UpdateListener, *, follow: bool) -> None:
        failures = 0
        while True:
            started = time.monotonic()
            problem = self._listen(on_update, follow)
            if self._stopped.is_set() or (self._status.state == "live" and not follow):
                return
            self._status = MachineStatus("lost", problem=problem, lost_at=self._status.lost_at or now_ms())
            on_update(Update(self.name, self._status))
            if time.monotonic() - started > RETRY_SECONDS[-1]:
                failures = 0
            if not follow or self._stopped.wait(RETRY_SECONDS[min(failures, len(RETRY_SECONDS) - 1)]):
                return
            failures += 1

    def _listen(self, on_update: UpdateListener, follow: bool) -> str:
        """Returns why it ended. However we die, ssh's input closes, and that ends the command over there."""
        arguments = ["ls", "--json", "--feed"]
        if follow:
            arguments.append("--follow")
        command = self.remote.command(*arguments)
        pipe = subprocess.PIPE
        errors: deque[bytes] = deque(maxlen=4)
        # With no terminal of its own, not even a jump host's ssh can prompt on ours.
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True) as ssh:
            assert ssh.stdin
            os.set_blocking(ssh.stdin.fileno(), False)
            self._ssh = ssh
            if self._stopped.is_set():
                ssh.terminate()
            draining = threading.Thread(target=errors.extend, args=(_lines(ssh.stderr),), daemon=True)
            draining.start()
            self._read(_lines(ssh.stdout), on_update)
            draining.join()
        return self.remote.explain(ssh.returncode, b"".join(errors).decode(errors="replace"))

    def _read(self, lines: Iterator[bytes], on_update: UpdateListener) -> None:
        unheard = set(self._known)
        for line in lines:
            value = _parse(line)
            if value == LISTED:
                self._status = MachineStatus("live")
                on_update(Update(self.name, self._status, [farewell(self._known.pop(key)) for key in unheard]))
                unheard = set()
                if self._in_view:
                    self.request_details(self._in_view)
            elif entry := self._entry(value):
                unheard.discard(entry.key)
                if entry == self._known.get(entry.key):
                    continue
                self._known[entry.key] = entry
                if entry.gone:
                    del self._known[entry.key]
                if self._status.state == "loading":
                    self._status = MachineStatus(done=len(self._known))
                on_update(Update(self.name, self._status, [entry]))

    def _entry(self, value: object) -> Entry | None:
        with suppress(msgspec.ValidationError, UnicodeError):
            if isinstance(value, dict):
                entry = entry_of(value | {"machine": self.name}, self.name)
                if entry.key.session.isprintable():
                    return entry
        return None


def _lines(stream: IO[bytes] | None) -> Iterator[bytes]:
    assert stream
    return iter(partial(stream.readline, _LONGEST_LINE), b"")


def _parse(line: bytes) -> object:
    """A login script may print anything, and may not end its last line."""
    try:
        return json.loads(line[line.index(b'{"') :])
    except (ValueError, RecursionError):
        return None
