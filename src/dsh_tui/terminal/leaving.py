"""Leaving on a signal or a hang-up: in good order if that is quick, and otherwise at once."""

import os
import signal
import sys
import threading
from collections.abc import Callable

from dsh_tui.terminal.hangup import when_hung_up

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_BY_SIGNAL = 128
_HUNG_UP = 129
_GRACE_S = 2.0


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
