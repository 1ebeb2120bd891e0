"""Lending the terminal to another program: ssh, or a shell."""

import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from textual.app import App, SuspendNotSupported

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.text import one_line

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def lend_terminal(
    app: App[Any], command: Sequence[str], heading: str, *, folder: str | None = None, after_failure: str = ""
) -> None:
    """Block the app, which must not draw meanwhile. With `after_failure`, what a failed command printed stays."""
    trouble = None
    try:
        with app.suspend():
            print(f"\n{one_line(heading)}", flush=True)
            try:
                _run(command, folder, after_failure)
            except OSError as error:  # Textual resumes only if the block ends well
                trouble = f"{error.filename}: {error.strerror}"
    except SuspendNotSupported:
        trouble = _("This terminal cannot be handed to another program.")
    if trouble:
        raise Problem(trouble)


def _run(command: Sequence[str], folder: str | None, after_failure: str) -> None:
    handlers = {number: signal.getsignal(number) for number in _ENDING}
    program = subprocess.Popen(command, cwd=folder)

    def end(number: int, frame: Any) -> None:
        # An interactive shell ignores SIGTERM.
        program.send_signal(signal.SIGHUP)
        program.terminate()
        # Ctrl+C is meant for the program alone.
        if number != signal.SIGINT and callable(handler := handlers[signal.Signals(number)]):
            handler(number, frame)

    try:
        for number in handlers:
            signal.signal(number, end)
        if program.wait() > 0 and after_failure:
            with suppress(EOFError, OSError, UnicodeError):
                input(after_failure)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
