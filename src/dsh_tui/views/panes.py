"""The panes of the session screen that show a document, the most important first."""

from collections.abc import Callable
from typing import NamedTuple

from dsh_tui.i18n import N_
from dsh_tui.views.budget import budget_pane
from dsh_tui.views.changes_pane import changes_pane, changes_reload_key
from dsh_tui.views.document import PaneContent, ViewContext
from dsh_tui.views.gate import gate_pane
from dsh_tui.views.outcome import answer_pane, answer_version, needs_pane, now_pane
from dsh_tui.views.pause import pause_pane
from dsh_tui.views.pending import goal_pane, jobs_pane, queue_pane, schedules_pane, settings_pane
from dsh_tui.views.usage import usage_pane
from dsh_tui.views.watchdog import watchdog_pane


class Pane(NamedTuple):
    """A kind of pane. To add one, write its `content` function and give it a line in `PANES`."""

    id: str
    title: str
    content: Callable[[ViewContext], PaneContent]
    # For a pane that reads the disk: `content` then runs in a thread, and only when this function's result changes.
    reload_on: Callable[[ViewContext], object] | None = None
    # Whether the `status` command prints it too.
    in_status: bool = True


PANES = [
    Pane("needs", N_("Needs you"), needs_pane, in_status=False),
    Pane("answer", N_("Answer"), answer_pane, reload_on=answer_version),
    Pane("changes", N_("Changes"), changes_pane, reload_on=changes_reload_key),
    Pane("now", N_("Now"), now_pane, in_status=False),
    Pane("goal", N_("Goal"), goal_pane),
    Pane("queue", N_("Queue"), queue_pane),
    Pane("pause", N_("Pause"), pause_pane),
    Pane("budget", N_("Budget"), budget_pane),
    Pane("gate", N_("Gate"), gate_pane),
    Pane("watchdog", N_("Watchdog"), watchdog_pane),
    Pane("jobs", N_("Jobs"), jobs_pane),
    Pane("schedules", N_("Schedules"), schedules_pane),
    Pane("usage", N_("Usage"), usage_pane),
    Pane("model", N_("Model"), settings_pane),
]
# The plan pane has a widget of its own. In importance it comes after this one.
PLAN_FOLLOWS = "answer"
