"""The status panes, in order. A sheet's first line must do on its own: a small screen shows no more."""

from collections.abc import Callable
from typing import NamedTuple

from dsh_tui.i18n import N_
from dsh_tui.views.gate import gate_sheet
from dsh_tui.views.pause import pause_sheet
from dsh_tui.views.sheet import Scene, Sheet
from dsh_tui.views.usage import usage_sheet
from dsh_tui.views.watchdog import watchdog_sheet


class Pane(NamedTuple):
    id: str
    title: str
    sheet: Callable[[Scene], Sheet]


PANES = [
    Pane("pause", N_("Pause"), pause_sheet),
    Pane("gate", N_("Gate"), gate_sheet),
    Pane("watchdog", N_("Watchdog"), watchdog_sheet),
    Pane("usage", N_("Usage"), usage_sheet),
]
