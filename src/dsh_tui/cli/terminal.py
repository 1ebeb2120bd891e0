"""What the commands that open a screen share."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain, speaks_utf8
from dsh_tui.errors import UsageProblem
from dsh_tui.i18n import _
from dsh_tui.store.heavy import keep_libraries_out

if TYPE_CHECKING:
    from textual.screen import Screen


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
    from dsh_tui.terminal.running import run_in_terminal

    keep_libraries_out()
    settings = msgspec.structs.replace(call.settings, ascii=call.ascii or not speaks_utf8(sys.stdout))
    app = MonitorApp(first_screen, settings, read_only="read_only" in call.args, demo=demo)
    return run_in_terminal(app, mouse=settings.mouse, complain=complain)
