"""Lending the terminal to another program: ssh, or a shell."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.text import one_line

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def lend_terminal(
    app: App[Any], command: Sequence[str], heading: str, *, folder: str | None = None, after_failure: str = ""
) -> int:
    """Return the exit code. It blocks the app, which must not draw meanwhile.

    With `after_failure`, what a failed command printed stays until that has been answered.
    """
    trouble = None
    try:
        with app.suspend():
            print(f"\n{one_line(heading)}", flush=True)
            try:
                code = _run(command, folder, after_failure)
            except OSError as error:  # Textual resumes only if the block ends well
                trouble = f"{error.filename}: {error.strerror}"
    except SuspendNotSupported:
        trouble = _("This terminal cannot be handed to another program.")
    if trouble:
        raise Problem(trouble)
    return code


def edit_text(app: App[Any], text: str) -> str:
    """The text as the user leaves it in their editor. Raises a Problem if the editor cannot run or gives up."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="dshmon-") as folder:
        path = Path(folder, "message.md")
        path.write_text(text, encoding="utf-8")
        # As git does it: the variable may hold options, and the path is an argument.
        command = ["sh", "-c", f'{editor} "$1"', editor, str(path)]
        if lend_terminal(app, command, _("Waiting for the editor.")) or not path.exists():
            raise Problem(_("{editor} failed, so the text is as it was.").format(editor=editor))
        return path.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")


def _run(command: Sequence[str], folder: str | None, after_failure: str) -> int:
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
        return program.returncode
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
