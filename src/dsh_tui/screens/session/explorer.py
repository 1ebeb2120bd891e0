"""Getting about in the timeline: search, filter, next error, go to, and a row in full."""

import asyncio
from collections.abc import Callable, Sequence

from textual.screen import Screen

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.screens.popups import AskScreen, DocumentScreen
from dsh_tui.screens.session.feed import Feed
from dsh_tui.screens.session.row import RowScreen, copy_row, save_row
from dsh_tui.text import Line
from dsh_tui.timeline.index import Row, Timeline
from dsh_tui.timeline.listing import EVERYTHING, FILTERS
from dsh_tui.timeline.places import find_place, neighbour
from dsh_tui.timeline.search import search
from dsh_tui.views.document import Document, Link, PickedValue, Target
from dsh_tui.views.keys import key_label
from dsh_tui.widgets.board import Board


class Explorer:
    """The session screen's search and filter, and the keys that move the timeline's cursor or use its row."""

    def __init__(self, screen: Screen[None], board: Board, feed: Feed) -> None:
        self._screen = screen
        self._board = board
        self._view = board.timeline
        self._feed = feed
        self._plan_query = ""
        self.query = ""
        self._searching = False
        self._searched_rows = 0
        self._found: list[int] = []
        self.retitle()

    @property
    def _timeline(self) -> Timeline | None:
        if self._view.summaries and self._view.row_count:
            return self._view.summaries.timeline
        return None

    def retitle(self) -> None:
        notes = []
        if self.query:
            count = _("searching…") if self._searching else _("{count} found").format(count=len(self._view.found))
            notes.append(f"/{self.query[:20]}: {count}")
        if not self._view.following:
            notes.append(_("not following: {key}").format(key=key_label("list.last")))
        shown: Line = []
        if self._view.row_filter is not EVERYTHING:
            shown.append((_(self._view.row_filter.name), "accent"))
        self._board.describe_timeline(shown, " · ".join(notes))

    def go_to_event(self, position: int) -> None:
        if timeline := self._timeline:
            self.go_to(timeline.rows.at_position(position, self._view.row_count))

    def go_to(self, row: int) -> None:
        self._board.select(self._view)
        if not self._view.shows(row):
            self._apply_filter(PickedValue(EVERYTHING.name))
        self._view.go_to(row)

    def choose_filter(self) -> None:
        document: Document = [
            Link([(_(each.name), "bold" if each is self._view.row_filter else "")], PickedValue(each.name))
            for each in FILTERS
        ]
        self._screen.app.push_screen(DocumentScreen(_("Show only"), lambda _width: document), self._apply_filter)

    def _apply_filter(self, choice: Target | None) -> None:
        if isinstance(choice, PickedValue):
            self._board.select(self._view)
            self._view.filter(next(each for each in FILTERS if each.name == choice.value))
            self.retitle()

    def ask_query(self) -> None:
        def search(query: str | None) -> None:
            if query is not None and in_plan:
                self._plan_query = query
                self.next_match(1)
            elif query is not None:
                self.search(query)

        in_plan = self._board.current is self._board.plan
        title = _("Search the plan") if in_plan else _("Search the whole log")
        self._screen.app.push_screen(AskScreen(title), search)

    def search(self, query: str, step: int = -1) -> None:
        """An empty query ends the search. The first match is the nearest above, since the newest rows are last."""
        self.query = query
        self._found = []
        self._view.found = ()
        self._searching = bool(query and self._timeline)
        self._screen.workers.cancel_group(self._screen, "search")
        if query and self._timeline:
            self._screen.run_worker(self._search(self._timeline, query, step), group="search")
        self._view.repaint()
        self.retitle()

    async def _search(self, timeline: Timeline, query: str, step: int) -> None:
        self._searched_rows = self._view.row_count
        batches = search(timeline, query, self._searched_rows)
        found: set[int] = set()
        try:
            while (batch := await asyncio.to_thread(next, batches, None)) is not None:
                found |= batch
        except OSError as error:
            self.search("")
            self._screen.notify(_("the log cannot be read: {error}").format(error=error.strerror), severity="error")
            return
        self._searching = False
        self._found = sorted(found)
        self._view.found = found
        if step < 0 and self._view.row in found:
            self._view.repaint()
        else:
            self._step_among(self._found, step, _("No row has that text."))
        self.retitle()

    def next_match(self, step: int) -> None:
        if self._board.current is self._board.plan:
            if self._plan_query and not self._board.plan.drawing.find(self._plan_query, step):
                self._screen.notify(_("No node has that text."))
            return
        at_last_match = step > 0 and neighbour(self._found, self._view.row or 0, step) is None
        if self.query and (not self._view.found or (at_last_match and self._searched_rows != self._view.row_count)):
            self.search(self.query, step)
        elif self.query:
            self._step_among(self._found, step, _("No row has that text."))

    def next_error(self) -> None:
        """Backwards while following, since the newest error is the one that matters."""
        if timeline := self._timeline:
            errors = timeline.rows.matching((), 0, self._view.row_count, failures=True)
            if self._view.following and errors and errors[-1] != self._view.row:
                self.go_to(errors[-1])
            else:
                self._step_among(errors, 1, _("There are no errors."))

    def _step_among(self, rows: Sequence[int], step: int, none_message: str) -> None:
        if not rows:
            self._screen.notify(none_message)
            return
        row = neighbour(rows, self._view.row or 0, step)
        if row is None:  # past the end, it goes round
            row = rows[0] if step > 0 else rows[-1]
        self.go_to(row)

    def ask_place(self) -> None:
        async def go(wanted: str | None) -> None:
            if wanted and self._feed.snapshot and (timeline := self._timeline):
                last_turn = self._feed.snapshot.report.state.turn_number
                try:
                    self.go_to(await asyncio.to_thread(find_place, timeline, self._view.row_count, last_turn, wanted))
                except Problem as problem:
                    self._screen.notify(str(problem), severity="warning")

        self._screen.app.push_screen(AskScreen(_("Go to a turn (7) or a time (02:14)")), go)

    def open_row(self) -> None:
        async def step(rows: int) -> Row | None:
            self._view.action_move(rows)
            return await self._read_row()

        self._with_row(lambda row: self._screen.app.push_screen(RowScreen(row, self._feed.link.session_id, step)))

    def copy_row(self) -> None:
        self._with_row(lambda row: copy_row(self._screen.app, row))

    def save_row(self) -> None:
        self._with_row(lambda row: save_row(self._screen.app, row, self._feed.link.session_id))

    def _with_row(self, use: Callable[[Row], object]) -> None:
        async def read_and_use() -> None:
            if row := await self._read_row():
                use(row)

        self._screen.run_worker(read_and_use(), group="row", exclusive=True)

    async def _read_row(self) -> Row | None:
        """The row under the cursor, read off the event loop."""
        if self._timeline is None or self._view.row is None:
            return None
        return (await asyncio.to_thread(self._timeline.read, [self._view.row]))[0]


EXPLORER_KEYS: dict[str, Callable[[Explorer], None]] = {
    "search": Explorer.ask_query,
    "search.next": lambda explorer: explorer.next_match(1),
    "search.previous": lambda explorer: explorer.next_match(-1),
    "timeline.error": Explorer.next_error,
    "timeline.filter": Explorer.choose_filter,
    "timeline.go": Explorer.ask_place,
    "row.copy": Explorer.copy_row,
    "row.save": Explorer.save_row,
}
