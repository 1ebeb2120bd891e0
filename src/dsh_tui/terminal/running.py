"""Running an app in the real terminal, and leaving it as it was found, on a signal or a hang-up too."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dsh_tui.errors import Exit
from dsh_tui.terminal.app import TerminalApp
from dsh_tui.terminal.crash import crash_report
from dsh_tui.terminal.hangup import when_hung_up
from dsh_tui.tuning import tune_for_screen

# For threads to save their caches once the screen has gone.
_TIDYING_S = 1.0
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_BY_SIGNAL = 128
_HUNG_UP = 129
_GRACE_S = 2.0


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


class ExitOnSignal:
    """Ends the app on a signal or a hang-up.

    Inside this context, a signal or a hang-up calls `ask` from any thread, and the process ends soon after.

    `last_resort` is called if it has to be ended by force.
    """

    def __init__(self, ask: Callable[[], object], last_resort: Callable[[], object]) -> None:
        self.code = 0
        self._ask = ask
        self._last_resort = last_resort
        self._left = threading.Event()

    def __enter__(self) -> None:
        self._handlers = {number: signal.signal(number, self._signalled) for number in _SIGNALS}
        when_hung_up(sys.stdin, self._hung_up)

    def __exit__(self, *exception: object) -> None:
        self._left.set()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def within(self, seconds: float) -> None:
        """End the process if the context has not been left by then."""

        def force() -> None:
            if not self._left.wait(seconds):
                try:
                    self._last_resort()
                finally:
                    os._exit(self.code)

        threading.Thread(target=force, name="leaving", daemon=True).start()

    def _signalled(self, number: int, _frame: object) -> None:
        self._leave(_BY_SIGNAL + number)

    def _hung_up(self) -> None:
        # Writing to a terminal that has gone fails, and would get in the way of leaving.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for descriptor in (1, 2):
            os.dup2(nowhere, descriptor)
        self._leave(_HUNG_UP)

    def _leave(self, code: int) -> None:
        if not self._left.is_set():
            self.code = code
            self.within(_GRACE_S)
            self._ask()
