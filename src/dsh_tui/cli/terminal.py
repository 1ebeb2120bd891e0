"""Running the app in a terminal, and leaving the terminal as it was found."""

import asyncio
import ctypes
import dataclasses
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain, speaks_utf8
from dsh_tui.errors import Exit, UsageProblem
from dsh_tui.i18n import _
from dsh_tui.terminal.crash import crash_report
from dsh_tui.terminal.leaving import Leaving

if TYPE_CHECKING:
    from textual.screen import Screen

    from dsh_tui.app import MonitorApp

# For threads to save their caches once the screen has gone.
_TIDYING_S = 1.0
_M_ARENA_MAX = -8


def require_terminal(call: Invocation) -> None:
    if not (os.isatty(0) and os.isatty(1)):
        cause = _("The screen needs a terminal as its input and output.")
    elif os.environ.get("TERM") in ("dumb", "unknown"):
        cause = _("TERM={name} cannot show the screen.").format(name=os.environ["TERM"])
    else:
        return
    instead = {
        "attach": _("Use `dsh-tui status SESSION` or `dsh-tui log SESSION --follow`."),
        "demo": _("Run the demo in a full terminal."),
    }
    raise UsageProblem(cause + " " + (instead.get(call.args.command) or _("Use `dsh-tui ls`.")))


def check_keys(call: Invocation) -> None:
    if call.settings.keys:
        from dsh_tui.widgets.keymap import resolve_keymap  # it imports Textual

        resolve_keymap(call.settings.keys)


def run_app(call: Invocation, first_screen: "Callable[[], Screen[None]]", *, demo: bool = False) -> int:
    require_terminal(call)
    from dsh_tui.app import MonitorApp

    settings = dataclasses.replace(call.settings, ascii=call.ascii or not speaks_utf8(sys.stdout))
    app = MonitorApp(first_screen, settings, read_only="read_only" in call.args, demo=demo)
    app.fit_terminal(sys.stdout.encoding)
    _tune_threads()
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
    leaving = Leaving(lambda: soon(app.exit), app.abandon_terminal)
    with leaving:
        with runner:
            runner.run(app.run_async(mouse=settings.mouse))
            leaving.code = leaving.code or _outcome(app)
            leaving.within(_TIDYING_S)
        for thread in set(threading.enumerate()) - earlier_threads:
            if not thread.daemon:
                thread.join()
    return leaving.code


def _tune_threads() -> None:
    # A thread that folds or searches hands over this soon, many times within one key's handling.
    sys.setswitchinterval(0.0005)
    # glibc would keep a heap for each thread, and never reuse what one frees in another.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)


def _outcome(app: "MonitorApp") -> int:
    if app.failure is None:
        return app.return_code or Exit.DONE
    with suppress(OSError):
        complain(crash_report(app.failure))
    return Exit.FAILED
