"""The panes of the session screen that show a document, the most important first."""

from collections.abc import Callable
from typing import NamedTuple

from dsh_tui.i18n import N_
from dsh_tui.views.document import PaneContent, ViewContext
from dsh_tui.views.gate import gate_pane
from dsh_tui.views.pause import pause_pane
from dsh_tui.views.usage import usage_pane
from dsh_tui.views.watchdog import watchdog_pane


class Pane(NamedTuple):
    """A kind of pane. To add one, write its `content` function and give it a line in `PANES`."""

    id: str
    title: str
    content: Callable[[ViewContext], PaneContent]
    # For a pane that reads the disk: `content` then runs in a thread, and only when this function's result changes.
    reload_on: Callable[[ViewContext], object] | None = None


PANES = [
    Pane("pause", N_("Pause"), pause_pane),
    Pane("gate", N_("Gate"), gate_pane),
    Pane("watchdog", N_("Watchdog"), watchdog_pane),
    Pane("usage", N_("Usage"), usage_pane),
]
