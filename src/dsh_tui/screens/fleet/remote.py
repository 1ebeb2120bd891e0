"""Lending the terminal to a command on another machine."""

import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from textual.app import App

from dsh_tui.fleet.ssh import Remote
from dsh_tui.i18n import _
from dsh_tui.text import one_line


def run_in_terminal(app: App[Any], remote: Remote, arguments: Sequence[str], heading: str) -> int:
    """Blocks the app, which must not draw meanwhile. What a failed command printed stays until Enter."""
    with app.suspend():
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
        print(f"\n{one_line(heading)}", flush=True)
        ssh = subprocess.Popen(remote.command(*arguments, terminal=True))

        def end(number: int, frame: Any) -> None:
            ssh.terminate()
            # Ctrl+C is meant for ssh alone.
            if number != signal.SIGINT and callable(handler := handlers[signal.Signals(number)]):
                handler(number, frame)

        try:
            for number in handlers:
                signal.signal(number, end)
            if (code := ssh.wait()) > 0:
                with suppress(EOFError, OSError, UnicodeError):
                    input(_("Press Enter to return to the fleet."))
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
    return code
