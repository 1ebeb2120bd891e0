"""Running an app in the real terminal, and leaving the terminal as it was found."""

import asyncio
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dsh_tui.errors import Exit
from dsh_tui.terminal.app import TerminalApp
from dsh_tui.terminal.crash import crash_report
from dsh_tui.terminal.leaving import ExitOnSignal
from dsh_tui.tuning import tune_for_screen

# For threads to save their caches once the screen has gone.
_TIDYING_S = 1.0


def run_in_terminal(app: TerminalApp, *, mouse: bool, complain: Callable[[str], object]) -> int:
    """Return the exit code. An internal error in any thread or callback ends the app, and goes to `complain`."""
    app.fit_terminal(sys.stdout.encoding)
    tune_for_screen()
    earlier_threads = set(threading.enumerate())
    runner = asyncio.Runner()
    loop = runner.get_loop()

    def soon(callback: Callable[..., object], *arguments: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(callback, *arguments)

    def callback_failed(_loop: object, context: dict[str, Any]) -> None:
        if "handle" in context:  # the rest is asyncio's remarks on connections and tasks that were dropped
            app.crash(context["exception"])

    loop.set_exception_handler(callback_failed)
    threading.excepthook = lambda failure: soon(app.crash, failure.exc_value)
    leaving = ExitOnSignal(lambda: soon(app.exit), app.abandon_terminal)
    with leaving:
        with runner:
            runner.run(app.run_async(mouse=mouse))
            leaving.code = leaving.code or _exit_code(app, complain)
            leaving.within(_TIDYING_S)
        for thread in set(threading.enumerate()) - earlier_threads:
            if not thread.daemon:
                thread.join()
    return leaving.code


def _exit_code(app: TerminalApp, complain: Callable[[str], object]) -> int:
    if app.failure is None:
        return app.return_code or Exit.DONE
    with suppress(OSError):
        complain(crash_report(app.failure))
    return Exit.FAILED
