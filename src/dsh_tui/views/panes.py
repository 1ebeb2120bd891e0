"""The status panes, in order. A document's first line must do on its own: a small screen shows no more."""

from collections.abc import Callable
from typing import NamedTuple

from dsh_tui.i18n import N_
from dsh_tui.views.document import Document, ViewContext
from dsh_tui.views.gate import gate_document
from dsh_tui.views.pause import pause_document
from dsh_tui.views.usage import usage_document
from dsh_tui.views.watchdog import watchdog_document


class Pane(NamedTuple):
    id: str
    title: str
    document: Callable[[ViewContext], Document]


PANES = [
    Pane("pause", N_("Pause"), pause_document),
    Pane("gate", N_("Gate"), gate_document),
    Pane("watchdog", N_("Watchdog"), watchdog_document),
    Pane("usage", N_("Usage"), usage_document),
]
