"""One of the status panes: its sheet in a frame or, on a small screen, its first line."""

from dsh_tui.i18n import _
from dsh_tui.text import Line
from dsh_tui.views.fit import fit
from dsh_tui.views.panes import Pane
from dsh_tui.views.sheet import Scene, lines_of
from dsh_tui.widgets.paint import set_title
from dsh_tui.widgets.sheet_view import SheetView


class StatusPane(SheetView):
    def __init__(self, pane: Pane) -> None:
        super().__init__(id=pane.id, classes="pane")
        self.pane = pane
        set_title(self, _(pane.title))

    def show_scene(self, scene: Scene, *, compact: bool, wraps: bool) -> None:
        sheet = self.pane.sheet(scene)
        if compact:
            name: Line = fit([(_(self.pane.title), "accent")], 10)
            sheet = [[*name, *lines_of(sheet)[0]]]
        self.show(sheet, wraps=wraps and not compact)
