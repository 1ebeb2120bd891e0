"""The first frame of `attach`. It needs little, so it is painted before the session screen is even imported."""

from textual import getters
from textual.app import ComposeResult
from textual.screen import Screen

from dsh_tui.app import MonitorApp
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Session
from dsh_tui.tuning import without_collecting
from dsh_tui.views.banner import loading_banner
from dsh_tui.widgets.paint import Lines


class OpeningScreen(Screen[None]):
    """A session's header alone, shown while the session screen is still being imported."""

    app = getters.app(MonitorApp)

    def __init__(self, session: Session, *, row: int | None = None, review: bool = False) -> None:
        super().__init__()
        self._row = row
        self._review = review
        self._session = session
        self._head = read_head(session)

    def compose(self) -> ComposeResult:
        header = Lines(id="header")
        header.show(loading_banner(self._head.title or self._session.name, 0, self.app.tags, self.app.size.width - 2))
        yield header

    def on_ready(self) -> None:
        with without_collecting():
            from dsh_tui.screens.session.screen import SessionScreen
            from dsh_tui.views.document import Target, ToFile, ToRow

        first: Target | None = None
        if self._row is not None:
            first = ToRow(self._row)
        elif self._review:
            first = ToFile()
        self.app.start_over_with(lambda: SessionScreen(self._session, self._head, first))
