"""The fleet screen: every session, those that need you first."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import Screen
from textual.widgets import Input

from dsh_tui.app import MonitorApp
from dsh_tui.errors import Problem
from dsh_tui.fleet.entry import HERE, SessionKey
from dsh_tui.fleet.local import LocalSource
from dsh_tui.fleet.model import Source
from dsh_tui.fleet.order import Family, families, matching, rows
from dsh_tui.fleet.receiver import FleetReceiver
from dsh_tui.i18n import _, ngettext
from dsh_tui.screens.alerts import Alerts
from dsh_tui.screens.fleet.actions import FLEET_ACTIONS, FleetActions, is_likely
from dsh_tui.store.dismissals import Name, change_dismissals, read_dismissals
from dsh_tui.text import Line, if_any, one_line, plain
from dsh_tui.tuning import keep_what_is_loaded
from dsh_tui.views.document import ToFile, ToRow
from dsh_tui.views.fit import wrap
from dsh_tui.views.fleet import call_line, counts, full_name, header_line, machine_notices, searchable, today_totals
from dsh_tui.views.fleet_preview import empty_document, preview_document
from dsh_tui.views.status import short_path
from dsh_tui.when import parse_when
from dsh_tui.widgets.document_view import DocumentView
from dsh_tui.widgets.fleet_list import FleetList
from dsh_tui.widgets.key_hints import KeyHints
from dsh_tui.widgets.keymap import action_bindings, bind
from dsh_tui.widgets.paint import Lines, is_in_place, set_title

# Updates that come closer together than this are shown as one. A large fleet, slow to arrange, waits longer.
_PACE_S = 0.25
_SLOWEST_PACE_S = 0.75
_NOTICE_LINES = 4
_TALL_ENOUGH_TO_PREVIEW = 16
_SMALLEST_PREVIEW = 5
_USUAL_PREVIEW = 14
# The header, the list's frame and headings, the footer, and a line for a notice.
_LINES_AROUND_LIST = 6
# Ages are shown to the minute, so an idle fleet needs no tick each second.
_IDLE_REDRAW_S = 30


class _Filter(Input):
    """The field that narrows the list."""

    BINDINGS = [
        bind("fleet.filter.keep", "submit"),
        bind("fleet.filter.clear", "screen.back"),
    ]


class FleetScreen(Screen[None]):
    """Every session in one list, with a preview of the selected one."""

    CSS_PATH = Path(__file__).with_name("fleet.tcss")
    AUTO_FOCUS = "FleetList"
    BINDINGS = [
        *action_bindings(FLEET_ACTIONS),
        # With priority, or the letters that follow at once would be taken for actions.
        bind("fleet.filter", "filter", priority=True),
        bind("fleet.dismiss", "put_aside"),
        bind("fleet.read", "mark_read"),
        bind("fleet.group", "group"),
        bind("fleet.search", "search", priority=True),
        bind("review", "review"),
        bind("fleet.report", "report"),
        bind("fleet.usage", "usage"),
        bind("fleet.clear", "back"),
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
    ]
    app = getters.app(MonitorApp)

    def __init__(self, sources: Sequence[Source]) -> None:
        super().__init__()
        self._sources = sources
        self._alerts = Alerts(self.app)
        self._arrived = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._receiver = FleetReceiver(sources, notifier=self._alerts.notifier, on_arrival=self._wake_from_thread)
        self.fleet = self._receiver.fleet
        self.list = FleetList(self.fleet, self.app.now)
        self.preview = DocumentView(id="preview", classes="pane")
        # Paced like any news: a repaint for each word that a host streams would hold up the pauses that wait.
        self.actions = FleetActions(self, sources, self._arrived.set)
        self._home = next((short_path(str(each.home.path)) for each in sources if isinstance(each, LocalSource)), "")
        self._roots: list[Family] = []
        # The same, without the archived and blank ones.
        self._listed: list[Family] = []
        self._in_view: list[SessionKey] = []
        self._counts = ""
        self._midnight = 0
        self._today = ("", "")
        self._dismissed = read_dismissals()
        self._header = Lines(id="header")
        self._notices = Lines(id="notices")
        self._columns = Lines(id="columns")
        self._hints = KeyHints(self._is_offered)
        self._empty = DocumentView(id="empty")
        self._filter = _Filter(id="filter", placeholder=_("Words of a title, project, status or machine"))
        self._filter.cursor_blink = False
        self._filter.select_on_focus = False
        self._empty.can_focus = False
        self._frame = Vertical(self._filter, self._columns, self.list, self._empty, id="sessions", classes="pane")

    def compose(self) -> ComposeResult:
        yield from (self._header, self._frame, self.preview, self._notices, self._hints)

    def on_mount(self) -> None:
        self._ticking = self.set_interval(1, self._tick)
        self.set_interval(_IDLE_REDRAW_S, self._tick)
        self._rearrange()
        self.call_after_refresh(lambda: self.run_worker(self._listen()))

    def on_unmount(self) -> None:
        self._alerts.close()

    def on_resize(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self._rearrange()

    def on_key(self) -> None:
        self.list.touch()
        self._alerts.unseen = ""
        self._ticking.resume()

    def _wake_from_thread(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._arrived.set)

    async def _listen(self) -> None:
        with self._receiver:
            while await self._arrived.wait():
                self._arrived.clear()
                was_loading = self.fleet.loading
                self._receiver.receive(timeout=0)
                if was_loading:
                    keep_what_is_loaded()
                started = self._loop.time()
                self._rearrange()
                await asyncio.sleep(min(_PACE_S + 20 * (self._loop.time() - started), _SLOWEST_PACE_S))

    def _tick(self) -> None:
        if parse_when("today", self.app.now()) != self._midnight:
            self._add_up_today()
        for entry in self._alerts.ring(self._counts)[:3]:
            if not self.is_active:
                self.notify(plain(call_line(entry)))
        if self.list.held and not self.list.in_use:
            self._rearrange()
        else:
            self.redraw()
        if not (self.list.held or self._alerts.pending or self._notices.size.height):
            self._ticking.pause()

    def _rearrange(self, *, asked: bool = False) -> None:
        self._roots = families(self.fleet.entries, self._dismissed)
        self._listed = [family for family in self._roots if not family.is_hidden]
        self._counts = plain(counts(self._listed))
        self._add_up_today()
        self._select(asked=asked)

    def _add_up_today(self) -> None:
        self._midnight = parse_when("today", self.app.now())
        self._today = today_totals(self.fleet.entries.values(), self._midnight)

    def _select(self, *, asked: bool) -> None:
        def matches(family: Family) -> bool:
            text = searchable(family)
            return all(word in text for word in words)

        words = self._filter.value.casefold().split()
        if words:
            chosen = matching(self._roots, matches)
        else:
            chosen = rows(self._listed, self.list.unfolded)
        self.list.show(list(chosen), asked=asked)
        self.redraw()

    def redraw(self) -> None:
        self._ticking.resume()
        if not (is_in_place(self) and self.is_current):
            return
        now = self.app.now()
        width = self.app.size.width - 2
        row = self.list.row
        places = ", ".join(self._home if name == HERE else one_line(name) for name in self.fleet.machines)
        self._header.show([header_line(self._listed, self._today, places, self.app.tags, width)])
        self._notices.show(self._notice_lines(now, width))
        self._columns.show([self.list.heading])
        self.list.repaint()
        self.set_class(row is None, "-empty")
        self.set_class(self.app.size.height < _TALL_ENOUGH_TO_PREVIEW, "-short")
        marked = len(self.list.marked)
        set_title(self._frame, self._list_title(), if_any(_("{count} marked"), count=marked))
        if row:
            set_title(self.preview, full_name(row.family.entry))
            self.preview.show(preview_document(row.family, self.fleet, now))
        else:
            self._empty.show(empty_document(self.fleet, self._home, self._filter.value))
        self._share_height()
        needs = row.family.lead.needs if row else ()
        self._hints.need = needs[0].kind if needs else ""
        self._hints.update()
        self._request_details()

    def _share_height(self) -> None:
        """The preview takes what a short list leaves, and more when it has the focus."""
        height = self.app.size.height
        least = max(min(height * 3 // 10, _USUAL_PREVIEW), _SMALLEST_PREVIEW)
        spare = height - len(self.list.items) - _LINES_AROUND_LIST
        wanted = height * 7 // 10 if self.focused is self.preview else 0
        self.preview.styles.height = max(least, min(spare, height * 6 // 10), wanted)

    def _request_details(self) -> None:
        """Changes take a while to count, so each machine is asked only about its rows in view."""
        in_view = self.list.in_view
        if in_view != self._in_view:
            self._in_view = in_view
            for source in self._sources:
                source.request_details([key.session for key in in_view if key.machine == source.name])

    def _notice_lines(self, now: int, width: int) -> list[Line]:
        notices = [*self.actions.notices(), *machine_notices(self.fleet, now)][:_NOTICE_LINES]
        each = _NOTICE_LINES // max(len(notices), 1)
        return [line for notice in notices for line in wrap(notice, width)[:each]]

    def _list_title(self) -> str:
        total = len(self._listed)
        if self._filter.value:
            shown = sum(not row.depth for row in self.list.rows)
            return _("{shown} of {count} sessions").format(shown=shown, count=len(self._roots))
        title = ngettext("{count} session", "{count} sessions", total).format(count=total)
        if hidden := len(self._roots) - total:
            title += " · " + _("{count} archived or blank").format(count=hidden)
        return title

    def _chosen(self) -> list[Family]:
        """The marked sessions, shown or not, or else the one under the cursor."""
        if self.list.marked:
            return [row.family for row in rows(self._roots, None) if row.key in self.list.marked]
        if self.list.row and not self.list.steady:
            self.notify(_("Another session has just come under the cursor, so nothing was done."), severity="warning")
            return []
        if self.list.row:
            return [self.list.row.family]
        return []

    def _is_offered(self, binding: Binding) -> bool:
        if not (row := self.list.row):
            return binding.id in ("help", "quit", "action.new", "action.login") or self.focused is self._filter
        return is_likely(binding, row.family, marked=bool(self.list.marked))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "control" and self.app.read_only:
            return False
        return not (
            self.focused is self._filter
            and action in ("control", "filter", "search", "put_aside", "mark_read", "group")
        )

    def on_fleet_list_moved(self) -> None:
        self.preview.move_to(0)
        self.redraw()

    def on_fleet_list_scrolled(self) -> None:
        self._request_details()

    def on_descendant_focus(self) -> None:
        self._share_height()

    def on_fleet_list_folded(self) -> None:
        self._select(asked=True)

    def on_fleet_list_opened(self) -> None:
        if self.list.row and self.is_active:
            self.actions.attach(self.list.row.family.entry)

    def on_input_changed(self) -> None:
        self.list.touch()
        self._select(asked=True)
        if self._filter.value:
            self.list.move_to(0)

    def on_input_submitted(self) -> None:
        self.set_class(bool(self._filter.value), "-filtering")
        self.set_focus(self.list)

    def action_filter(self) -> None:
        self.add_class("-filtering")
        self.set_focus(self._filter)

    def action_move(self, step: int) -> None:
        self.list.action_move(step)

    def action_back(self) -> None:
        if self.focused is not self.preview and self.has_class("-filtering"):
            self._filter.value = ""
            self.remove_class("-filtering")
        elif self.focused is self.list:
            self.list.marked.clear()
        self.set_focus(self.list)
        self.redraw()

    def action_put_aside(self) -> None:
        """Or bring back, if all that are chosen have been dismissed."""
        chosen = [family for family in self._chosen() if not family.entry.loading]
        undo = all(family.dismissed for family in chosen)
        self._store_marks({family.entry.key: None if undo else family.token for family in chosen}, move_on=not undo)

    def action_mark_read(self) -> None:
        unread = [family for family in self._chosen() if family.unread]
        self._store_marks({family.entry.key: family.read_token for family in unread}, move_on=True)

    def _store_marks(self, tokens: dict[Name, str | None], *, move_on: bool) -> None:
        try:
            if tokens:
                self._dismissed = change_dismissals(tokens)
        except Problem as problem:
            self.notify(str(problem), severity="error")
            return
        if tokens and move_on and not self.list.marked:
            self.list.action_move(1)
        self.list.marked.clear()
        self.list.touch()
        self._rearrange()

    def action_group(self) -> None:
        self.list.grouped = not self.list.grouped
        self._select(asked=True)

    def action_report(self) -> None:
        from dsh_tui.screens.fleet.overviews import ReportScreen  # the first frame can do without git

        marked = []
        if self.list.marked:
            marked = [family.entry for family in self._chosen()]
        self.app.push_screen(ReportScreen(self._sources, marked, self.app.now()))

    def action_review(self) -> None:
        if self.list.row:
            self.actions.attach(self.list.row.family.entry, ToFile())

    def action_search(self) -> None:
        from dsh_tui.screens.fleet.overviews import SearchScreen
        from dsh_tui.screens.popups import AskScreen

        def search(text: str | None) -> None:
            if text:
                self.app.push_screen(SearchScreen(self._sources, text, self._open_match))

        self.app.push_screen(AskScreen(_("Search every session")), search)

    def _open_match(self, match: ToRow) -> None:
        entries = self.fleet.entries.values()
        entry = next((each for each in entries if (each.machine, each.id) == (match.machine, match.session)), None)
        if entry:
            self.actions.attach(entry, match)
        else:
            self.notify(_("{session} is not in the fleet.").format(session=match.session), severity="warning")

    def action_usage(self) -> None:
        from dsh_tui.screens.fleet.overviews import usage_screen

        self.app.push_screen(usage_screen(self._sources, self.app.now()))

    def action_control(self, action_id: str) -> None:
        selected = self.list.row.family if self.list.row else None
        if action_id == "login":
            self.actions.log_in(selected)
            return
        if action_id == "new":
            self.actions.new_session(selected)
            return
        chosen = self._chosen()
        self.list.touch()
        if self.list.marked:
            self.actions.start_bulk(action_id, [family.entry for family in chosen], self.list.marked.clear)
        elif chosen:
            self.actions.start(action_id, chosen[0])
