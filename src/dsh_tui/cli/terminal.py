"""Running the app in a terminal."""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING

from dsh_tui.cli.invocation import Invocation

if TYPE_CHECKING:
    from textual.screen import Screen


def run_app(call: Invocation, first_screen: "Callable[[], Screen[None]]", *, demo: bool = False) -> int:
    from dsh_tui.app import MonitorApp

    settings = dataclasses.replace(call.settings, ascii=call.ascii)
    app = MonitorApp(first_screen, settings, read_only="read_only" in call.args, demo=demo)
    app.run(mouse=settings.mouse)
    return app.return_code or 0
