"""The session screen: puts the feed on the board, and routes the keys."""

from collections.abc import Callable
from functools import partial

from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from dsh_tui.app import MonitorApp
from dsh_tui.i18n import N_, _
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Session
from dsh_tui.monitor.absence import Absence
from dsh_tui.monitor.observer import Observer
from dsh_tui.screens.alerts import Alerts
from dsh_tui.screens.controls import Controls, action_bindings, confirm_leaving, is_offered, latest_outcome
from dsh_tui.screens.explorer import Explorer
from dsh_tui.screens.feed import Feed
from dsh_tui.screens.popups import AskScreen, SheetScreen
from dsh_tui.screens.time_travel import TimeTravel
from dsh_tui.text import Line, one_line
from dsh_tui.units import date_and_clock
from dsh_tui.views.digest import digest_sheet
from dsh_tui.views.fit import wrap
from dsh_tui.views.header import header_lines, loading_lines
from dsh_tui.views.sheet import Scene, Sheet, Target, ToEvent, ToSession, ToTask, paragraph
from dsh_tui.views.task_history import history_sheet, time_sheet
from dsh_tui.views.trailer import trailer_lines
from dsh_tui.views.usage import ACTIVITY_STRETCHES
from dsh_tui.widgets.board import Board
from dsh_tui.widgets.dag_view import DagView
from dsh_tui.widgets.key_hints import KeyHints
from dsh_tui.widgets.lines import Lines
from dsh_tui.widgets.sheet_view import SheetView
from dsh_tui.widgets.status_pane import StatusPane


class SessionScreen(Screen[None]):
    AUTO_FOCUS = "#timeline"
    BINDINGS = [
        *action_bindings(),
        Binding("slash", "search", N_("Search"), id="search"),
        Binding("n", "next_match(1)", N_("Next match"), show=False, id="search.next"),
        Binding("N", "next_match(-1)", N_("Previous match"), show=False, id="search.previous"),
        Binding("e", "next_error", N_("Next error"), show=False, id="timeline.error"),
        Binding("f", "filter", N_("Filter by kind"), show=False, id="timeline.filter"),
        Binding("g", "go_to", N_("Go to a turn or a time"), show=False, id="timeline.go"),
        Binding("y", "copy_row", N_("Copy"), show=False, id="row.copy"),
        Binding("Y", "save_row", N_("Save to a file"), show=False, id="row.save"),
        Binding("w", "digest", N_("Since you left"), id="digest"),
        Binding("T", "time_travel", N_("Time travel to this row, or back"), show=False, id="past.toggle"),
        Binding("left_square_bracket", "step_change(-1)", N_("Previous state change"), show=False, id="past.previous"),
        Binding("right_square_bracket", "step_change(1)", N_("Next state change"), show=False, id="past.next"),
        Binding("b", "task_history", N_("History of tasks"), show=False, id="task.history"),
        Binding("u", "time_view", N_("Where the time went"), show=False, id="task.time"),
        Binding("exclamation_mark", "warnings", N_("Warnings in full"), show=False, id="warnings"),
        Binding("escape", "back", N_("Back"), show=False, id="back"),
    ]
    app = getters.app(MonitorApp)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._head = session, read_head(session)
        self.session_id = self._head.header.id if self._head.header else session.name
        self.feed = Feed(session, self.session_id, self.update, read_only=self.app.read_only)
        self._controls = Controls(self, lambda session_id: self.follow_link(ToSession(session_id)))
        self.board = Board()
        self.past = TimeTravel(self, session, self.update)
        self.scene: Scene | None = None
        self._explorer = Explorer(self, self.board.timeline)
        self._absence: Absence | None = None
        self._header, self._notices, self._hints = Lines(id="header"), Lines(id="notices"), KeyHints(self._is_offered)
        self._plan_query = ""
        self._alerts = Alerts(self.app)

    def compose(self) -> ComposeResult:
        yield self._header
        yield self._notices
        yield self.board
        yield self._hints

    def on_mount(self) -> None:
        self.app.controllers.append(self.feed.controller)
        self.update()
        self.call_after_refresh(lambda: self.run_worker(self.feed.run()))
        self.set_interval(1, self.update)

    def on_resize(self) -> None:
        self.update()

    def on_screen_resume(self) -> None:
        self.update()

    def on_key(self) -> None:
        if self._absence and self.feed.snapshot:
            self._absence.look(self.feed.snapshot, self.app.now())

    def on_unmount(self) -> None:
        self._alerts.close()
        self.app.controllers.remove(self.feed.controller)
        if self._absence:
            self._absence.save()

    def update(self) -> None:
        snapshot, width = self.feed.snapshot, self.app.size.width - 2
        if not self.is_attached:
            return
        if snapshot is None:
            self._header.show(
                loading_lines(self._head.title or self.session_id, self.feed.progress, self.app.tags, width)
            )
            return
        if self.app.screen_stack[:1] == [self]:
            self._alerts.follow(snapshot.report)
        if self._absence is None:
            self._absence = Absence(self.session_id)
            self.on_key()
        then = self.past.report
        rows = (self.past.row or 0) + 1 if then else snapshot.row_count
        activity = (
            snapshot.timeline.rows.activity(min(rows, snapshot.row_count), ACTIVITY_STRETCHES)
            if snapshot.timeline
            else []
        )
        present = Scene(snapshot.report, self.app.now(), self.feed.link.state, activity, self.feed.controller.setup)
        self.scene = scene = Scene(then, then.state.last_time, None, activity) if then else present
        self.set_class(self.past.active, "-past")
        self._header.show(header_lines(scene, self.app.tags, width))
        self._notices.show([line for notice in self._notice_lines(present)[:2] for line in wrap(notice, width)[:2]])
        self._hints.update()
        self.board.show(scene)
        if self.feed.summaries:
            timeline = self.board.timeline
            running_at = present.now if present.report.live else None
            timeline.show(
                self.feed.summaries, snapshot.row_count, trailer_lines(present, timeline.line_width), running_at
            )
        self._explorer.retitle()

    def _notice_lines(self, present: Scene) -> list[Line]:
        """Most pressing first; only the first two show."""
        if self.past.active:
            moment = date_and_clock(self.past.report.state.last_time) if self.past.report else "…"
            return [[("◀ " + _("THE PAST, {time}. Actions are off; Esc returns.").format(time=moment), "bold")]]
        notices: list[Line] = [outcome] if (outcome := latest_outcome(self.feed.controller)) else []
        if self.feed.progress < 1:
            notices.append([(_("Out of date: reading the log, {done:.0%}").format(done=self.feed.progress), "warn")])
        if warnings := present.report.warnings:
            more = f" (+{len(warnings) - 1}, !)" if len(warnings) > 1 else ""
            notices.append([("◆ " + one_line(warnings[0]) + more, "warn")])
        if present.link and present.link.message and not self.app.read_only:
            notices.append([(one_line(present.link.message), "dim")])
        if self._absence and self.feed.snapshot and self._absence.has_news(self.feed.snapshot, present.now):
            notices.append([(_("Things have happened since you left: w shows them."), "accent")])
        return notices

    def _is_offered(self, binding: Binding) -> bool:
        return is_offered(binding, self.feed.controller, off=self.past.active)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "control" or parameters[0] in self.feed.controller.actions

    def action_control(self, action_id: str) -> None:
        if self.past.active and self.feed.controller.actions[action_id].changes:
            self.notify(_("Actions are off in the past. Esc returns to the present."))
            return
        pane = self.board.current
        target = pane.target if isinstance(pane, StatusPane) and action_id.endswith("-subagent") else None
        self._controls.start(action_id, self.feed.controller, target.id if isinstance(target, ToSession) else "")

    def open_sheet(self, title: str, build: Callable[[Scene, int], Sheet]) -> None:
        """It stays current while it is open."""
        if opened_on := self.scene:
            sheet = SheetScreen(title, lambda width: build(self.scene or opened_on, width), live=True)
            self.app.push_screen(sheet, self.follow_link)

    def follow_link(self, target: Target | None) -> None:
        snapshot = self.feed.snapshot
        match target:
            case ToSession(session_id):
                if session := Observer(self.session.home).session_of(session_id):
                    self.app.push_screen(SessionScreen(session))
                else:
                    self.notify(_("The log of {session} is not in this home.").format(session=session_id))
            case ToEvent(position) if snapshot and snapshot.timeline:
                self.board.select(self.board.timeline)
                self._explorer.go_to(snapshot.timeline.rows.at_position(position, snapshot.row_count))
            case ToTask(task_id):
                self.board.plan.show_task(task_id)
                self.board.select(self.board.plan)

    def on_sheet_view_chosen(self, message: SheetView.Chosen) -> None:
        if message.target:
            self.follow_link(message.target)
        elif isinstance(view := message.view, StatusPane):
            self.open_sheet(_(view.pane.title), lambda scene, _width: view.pane.sheet(scene))

    def on_dag_view_opened(self, message: DagView.Opened) -> None:
        from dsh_tui.views.inspector import inspect

        picture, snapshot = self.board.plan.picture, self.feed.snapshot
        if picture and message.node_id in picture.sessions:
            self.follow_link(ToSession(picture.sessions[message.node_id]))
        elif picture and snapshot:
            rows = snapshot.timeline.rows if snapshot.timeline else None
            self.open_sheet(
                message.node_id, lambda scene, _width: inspect(scene, self.board.plan.picture, message.node_id, rows)
            )

    def on_timeline_view_opened(self) -> None:
        from dsh_tui.screens.row import RowScreen

        self._explorer.with_row(lambda row: self.app.push_screen(RowScreen(row, self.session_id)))

    def on_timeline_view_moved(self) -> None:
        self._explorer.retitle()
        if self.past.active:
            self._travel_to_cursor()

    def _travel_to_cursor(self) -> None:
        if self.feed.snapshot and (row := self.board.timeline.row) is not None:
            self.board.timeline.following = False
            self.past.go(self.feed.snapshot, row)

    def action_copy_row(self) -> None:
        from dsh_tui.screens.row import copy_row

        self._explorer.with_row(partial(copy_row, self.app))

    def action_save_row(self) -> None:
        from dsh_tui.screens.row import save_row

        self._explorer.with_row(partial(save_row, self.app, session_id=self.session_id))

    def action_search(self) -> None:
        def search(query: str | None) -> None:
            if query is not None and in_plan:
                self._plan_query = query
                self.action_next_match(1)
            elif query is not None:
                self.board.select(self.board.timeline)
                self._explorer.search(query)

        in_plan = self.board.current is self.board.plan
        self.app.push_screen(AskScreen(_("Search the plan") if in_plan else _("Search the whole log")), search)

    def action_next_match(self, step: int) -> None:
        if self.board.current is not self.board.plan:
            self._explorer.next_match(step)
        elif self._plan_query and not self.board.plan.drawing.find(self._plan_query, step):
            self.notify(_("No node has that text."))

    def action_next_error(self) -> None:
        self.board.select(self.board.timeline)
        self._explorer.next_error()

    def action_filter(self) -> None:
        self.board.select(self.board.timeline)
        self._explorer.choose_filter()

    def action_go_to(self) -> None:
        if self.feed.snapshot and (turn := self.feed.snapshot.report.state.turn):
            self.board.select(self.board.timeline)
            self._explorer.ask_place(turn.number)

    def action_digest(self) -> None:
        snapshot, now = self.feed.snapshot, self.app.now()
        if snapshot and snapshot.timeline and self._absence:
            build = partial(digest_sheet, snapshot, snapshot.timeline, self._absence.catch_up(snapshot, now), now)
            self.app.push_screen(SheetScreen(_("Since you left"), build), self.follow_link)

    def action_time_travel(self) -> None:
        if self.past.active:
            self.action_back()
        else:
            self._travel_to_cursor()

    def action_step_change(self, step: int) -> None:
        if self.feed.snapshot and (row := self.board.timeline.row) is not None:
            if (change := self.past.next_change(self.feed.snapshot, row, step)) is not None:
                self._explorer.go_to(change)
                self._travel_to_cursor()
            elif step > 0 and self.past.active:
                self.action_back()

    def action_task_history(self) -> None:
        self.open_sheet(_("History of tasks"), lambda scene, _width: history_sheet(scene))

    def action_time_view(self) -> None:
        def build(scene: Scene, width: int) -> Sheet:
            picture = self.board.plan.picture
            task = (picture and picture.task) or scene.report.task
            return time_sheet(scene, task, width) if task else history_sheet(scene)

        self.open_sheet(_("Where the time went"), build)

    def action_warnings(self) -> None:
        def build(scene: Scene, _width: int) -> Sheet:
            texts = [*scene.report.warnings, scene.link.message if scene.link else ""]
            return [line for text in texts for line in paragraph(text, indent="")] or paragraph(
                _("There are no warnings.")
            )

        self.open_sheet(_("Warnings"), build)

    def action_back(self) -> None:
        """One step out. It never does anything to the agent."""
        if self.past.active:
            self.past.leave()
            self.board.timeline.action_last()
        elif self.board.zoomed:
            self.board.action_zoom()
        elif self.board.timeline.found:
            self._explorer.search("")
        elif len(self.app.screen_stack) > 1:
            confirm_leaving(self.app, [self.feed.controller], self.dismiss)
