"""Acting on another machine's session: unattended through ssh, or by lending it the terminal."""

import asyncio
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from textual.app import App

from dsh_tui.errors import Exit
from dsh_tui.fleet.ssh import SSH_FAILED, Remote
from dsh_tui.i18n import _
from dsh_tui.text import Line, one_line


class Ran(NamedTuple):
    code: int
    line: Line


async def run_unattended(remote: Remote, arguments: Sequence[str], text: str = "") -> Ran:
    pipe = subprocess.PIPE
    ssh = await asyncio.create_subprocess_exec(
        *remote.command(*arguments), stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    )
    try:
        out, errors = (
            stream.decode(errors="replace") for stream in await ssh.communicate(text.encode(errors="replace"))
        )
    finally:
        with suppress(ProcessLookupError):
            ssh.terminate()
    code = await ssh.wait()
    if code == Exit.DONE:
        return Ran(code, [(one_line(out.strip().rpartition("\n")[2]), "good")])
    why = remote.explain(code, errors)
    # The connection may have dropped after the command was sent.
    if code == SSH_FAILED or code < 0:
        return Ran(code, [("◆ " + _("outcome unknown: {why}").format(why=why), "warn")])
    return Ran(code, [("◆ " + why, "warn")] if code == Exit.UNKNOWN else [("✗ " + why, "bad")])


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
