"""The sheets that open over the session screen."""

from collections.abc import Callable
from typing import NamedTuple

from dsh_tui.i18n import N_, _
from dsh_tui.views.plan import Picture
from dsh_tui.views.sheet import Scene, Sheet, paragraph
from dsh_tui.views.task_history import history_sheet, time_sheet


class SheetKey(NamedTuple):
    key: str
    title: str
    # Given what the plan pane shows, and the width.
    build: Callable[[Scene, Picture | None, int], Sheet]


def _time(scene: Scene, picture: Picture | None, width: int) -> Sheet:
    task = (picture and picture.task) or scene.report.task
    return time_sheet(scene, task, width) if task else history_sheet(scene)


def _warnings(scene: Scene, _picture: Picture | None, _width: int) -> Sheet:
    texts = [*scene.report.warnings, scene.link.message if scene.link else ""]
    return paragraph("\n".join(texts).strip() or _("There are no warnings."), indent="")


SHEETS = {
    "history": SheetKey("b", N_("History of tasks"), lambda scene, _picture, _width: history_sheet(scene)),
    "time": SheetKey("u", N_("Where the time went"), _time),
    "warnings": SheetKey("exclamation_mark", N_("Warnings in full"), _warnings),
}
