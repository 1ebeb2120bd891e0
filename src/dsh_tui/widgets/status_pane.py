"""One of the status panes: its document in a frame or, on a small screen, its first line."""

from dsh_tui.i18n import _
from dsh_tui.text import Line
from dsh_tui.views.document import ViewContext, lines_of
from dsh_tui.views.fit import fit
from dsh_tui.views.panes import Pane
from dsh_tui.widgets.document_view import DocumentView
from dsh_tui.widgets.paint import set_title


class StatusPane(DocumentView):
    def __init__(self, pane: Pane) -> None:
        super().__init__(id=pane.id, classes="pane")
        self.pane = pane
        set_title(self, _(pane.title))

    def show_context(self, context: ViewContext, *, compact: bool, wraps: bool) -> None:
        document = self.pane.document(context)
        if compact:
            name: Line = fit([(_(self.pane.title), "accent")], 10)
            document = [[*name, *lines_of(document)[0]]]
        self.show(document, wraps=wraps and not compact)
