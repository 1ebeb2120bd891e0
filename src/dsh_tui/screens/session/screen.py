"""The session screen: puts the feed on the board, and routes the keys."""

from collections.abc import Callable
from functools import partial

from textual import events, getters
from textual.app import ComposeResult
from textual.binding import Binding
from textual.geometry import Size
from textual.screen import Screen

from dsh_tui.actions.table import ACTIONS
from dsh_tui.app import MonitorApp
from dsh_tui.i18n import _
from dsh_tui.log.head import Head, read_head
from dsh_tui.log.home import Session
from dsh_tui.screens.alerts import Alerts
from dsh_tui.screens.controls import Controls, action_of, applies, confirm_leaving, latest_outcome
from dsh_tui.screens.popups import DocumentScreen
from dsh_tui.screens.session.explorer import EXPLORER_KEYS, Explorer
from dsh_tui.screens.session.feed import Feed
from dsh_tui.screens.session.time_travel import TimeTravel
from dsh_tui.text import Line
from dsh_tui.timeline.away import AwayTracker
from dsh_tui.timeline.index import Snapshot
from dsh_tui.views.banner import loading_banner
from dsh_tui.views.conversation import trailer_lines
from dsh_tui.views.digest import digest_document
from dsh_tui.views.document import (
    Document,
    Subject,
    Target,
    ToEvent,
    ToFile,
    ToRow,
    ToSession,
    ToTask,
    ViewContext,
    paragraph,
)
from dsh_tui.views.header import header_lines, notice_lines, past_notice
from dsh_tui.views.keys import key_label, key_named
from dsh_tui.views.plan import PlanGraph
from dsh_tui.views.task_history import history_document, time_document
from dsh_tui.views.usage import ACTIVITY_STRETCHES
from dsh_tui.widgets.board import Board
from dsh_tui.widgets.dag_view import DagView
from dsh_tui.widgets.document_pane import DocumentPane
from dsh_tui.widgets.document_view import DocumentView
from dsh_tui.widgets.key_hints import KeyHints
from dsh_tui.widgets.keymap import action_bindings, bind
from dsh_tui.widgets.paint import Lines, is_in_place

# With nothing under way, the screen's ages are shown to the minute.
_IDLE_REDRAW_S = 10
# A cached log is read within this time, and then no empty screen has to be painted first.
_QUICK_READ_S = 0.15
_FOOTER_ROWS = 1


def _time(context: ViewContext, plan_graph: PlanGraph | None, width: int) -> Document:
    task = (plan_graph and plan_graph.task) or context.report.task
    if not task:
        return history_document(context)
    return time_document(context, task, width)


def _warnings(context: ViewContext, _plan_graph: PlanGraph | None, _width: int) -> Document:
    texts = [*context.report.warnings, context.link.message if context.link else ""]
    return paragraph("\n".join(texts).strip() or _("There are no warnings."), indent="")


# By the name of the key. Each is given what the plan pane shows, and the width.
DOCUMENTS: dict[str, Callable[[ViewContext, PlanGraph | None, int], Document]] = {
    "history": lambda context, _plan_graph, _width: history_document(context),
    "time": _time,
    "warnings": _warnings,
}


class SessionScreen(Screen[None]):
    """One session: a header, notices, the board of panes and a footer."""

    BLANK = True  # its widgets cover it
    AUTO_FOCUS = "#timeline"
    BINDINGS = [
        *action_bindings(),
        *(bind(name, f"explore('{name}')") for name in EXPLORER_KEYS),
        bind("conversation", "conversation"),
        bind("review", "review"),
        bind("digest", "digest"),
        bind("past.toggle", "time_travel"),
        bind("past.previous", "step_change(-1)"),
        bind("past.next", "step_change(1)"),
        *(bind(name, f"document('{name}')") for name in DOCUMENTS),
        bind("back", "back"),
    ]
    app = getters.app(MonitorApp)

    def __init__(self, session: Session, head: Head | None = None, first: Target | None = None) -> None:
        """It goes to `first` as soon as the log has been read."""
        super().__init__()
        self._first = first
        self.session = session
        self._head = head or read_head(session)
        self.session_id = self._head.header.id if self._head.header else session.name
        self.feed = Feed(session, self.session_id, self.update, read_only=self.app.read_only)
        self.board = Board()
        self.past = TimeTravel(self.board.timeline, self.feed, self.update)
        self.context: ViewContext | None = None
        self._may_update = False
        self._was_covered = False
        self._shown_at: Size | None = None
        self._controls = Controls(self, lambda session_id: self.follow_link(ToSession(session_id)))
        self._explorer = Explorer(self, self.board, self.feed)
        self._away = AwayTracker(self.session_id)
        self._alerts = Alerts(self.app)
        self._header = Lines(id="header")
        self._notices = Lines(id="notices")
        self._hints = KeyHints(self._applies)
        self._hints.unhinted = {"row.copy", "row.save"}

    def compose(self) -> ComposeResult:
        self.run_worker(self.feed.controller.run())  # the log is read while the widgets are mounted
        yield from (self._header, self._notices, self.board, self._hints)

    async def on_mount(self) -> None:
        self.app.controllers.append(self.feed.controller)
        await self.feed.wait_until(lambda: self.feed.snapshot, _QUICK_READ_S)
        self._may_update = True
        self.update()
        self.set_interval(1, self._tick)
        self.set_interval(_IDLE_REDRAW_S, self.update)

    def on_resize(self) -> None:
        if self.app.size != self._shown_at:
            self.update()

    def on_screen_suspend(self) -> None:
        self._was_covered = True

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        """Textual also resumes a screen that is new, twice, when it has nothing to catch up on."""
        if self._was_covered:
            self.update()
        else:
            event.refresh_styles = False

    def on_key(self) -> None:
        self.call_after_refresh(self.update)
        if self.feed.snapshot:
            self._away.record_visit(self.feed.snapshot, self.app.now())

    def on_unmount(self) -> None:
        self._alerts.close()
        self.app.clear_notifications()
        self.app.controllers.remove(self.feed.controller)
        self._away.save()

    def _tick(self) -> None:
        report = self.feed.report
        counts_seconds = report and (report.status == "working" or report.state.turn_open or report.gate.due_at)
        if counts_seconds or self._alerts.pending or latest_outcome(self.feed.controller):
            self.update()

    def update(self) -> None:
        if not (self._may_update and is_in_place(self)):
            return
        snapshot = self.feed.snapshot
        self._shown_at = size = self.app.size
        width = size.width - 2
        if snapshot is None:
            title = self._head.title or self.session.name
            self._header.show(loading_banner(title, self.feed.progress, self.app.tags, width))
            return
        if self.past.outlived_by(snapshot):
            self.past.leave()
            return
        if self.context is None:
            self._away.record_visit(snapshot, self.app.now())
        if self.app.screen_stack[:1] == [self]:
            # Its first call is slow, and so waits for the first paint.
            self.call_later(self._alerts.follow, snapshot.report)
        present, self.context = self._contexts(snapshot)
        self.set_class(self.past.active, "-past")
        header = header_lines(self.context, self.app.tags, width, self.board.concern)
        notices = self._notice_lines(snapshot, present, width)
        self._header.show(header)
        self._notices.show(notices)
        if self.feed.summaries:
            timeline = self.board.timeline
            trailer = [] if self.past.active else trailer_lines(present, timeline.line_width)
            running_at = present.now if present.report.live else None
            timeline.show(self.feed.summaries, snapshot.row_count, trailer, running_at)
        rows_left = size.height - len(header) - len(notices) - _FOOTER_ROWS
        self.board.show(self.context, Size(size.width, max(rows_left, 1)))
        needs = present.report.needs
        self._hints.need = needs[0].kind if needs else ""
        self._hints.update((self.focused, self.board.numbered))
        self._explorer.retitle()
        if self._first is not None:
            self.call_after_refresh(self._go_to_first, self._first)
            self._first = None

    def _go_to_first(self, target: Target) -> None:
        if isinstance(target, ToFile):
            # Whoever asked only for the review goes back to where they came from.
            self.action_review(target.path, lambda _result: self._leave())
        else:
            self.follow_link(target)

    def _contexts(self, snapshot: Snapshot) -> tuple[ViewContext, ViewContext]:
        """The present, and what the panes show."""
        then = self.past.report
        rows = snapshot.row_count
        if then:
            rows = min((self.past.row or 0) + 1, rows)
        activity = snapshot.timeline.rows.activity(rows, ACTIVITY_STRETCHES) if snapshot.timeline else []
        present = ViewContext(snapshot.report, self.app.now(), self.feed.link.state, activity, self.feed.setup)
        present = present._replace(session=self.session, timeline=snapshot.timeline, row_count=snapshot.row_count)
        if not then:
            return present, present
        return present, present._replace(report=then, now=then.state.last_time, link=None, row_count=rows)

    def _notice_lines(self, snapshot: Snapshot, present: ViewContext, width: int) -> list[Line]:
        if self.past.active:
            return past_notice(self.past.report, width)
        if self.app.read_only:
            present = present._replace(link=None)
        return notice_lines(
            present,
            width,
            outcome=latest_outcome(self.feed.controller, named=False),
            progress=self.feed.progress,
            has_news=self._away.has_news(snapshot, present.now),
        )

    def _applies(self, binding: Binding) -> bool:
        if binding.id == "back":
            return self.past.active or self.board.zoomed or self.app.screen_stack[:1] != [self]
        if action := action_of(binding):
            return not self.past.active and applies(action, self.feed.controller)
        if binding.id in ("history", "time"):
            return bool(self.context and self.context.report.state.supervisor.tasks)
        if binding.id == "warnings":
            return bool(self.context and self.context.report.warnings)
        return True

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (action == "control" and self.app.read_only and ACTIONS[str(parameters[0])].changes)

    def open_document(self, title: str, build: Callable[[ViewContext, int], Document]) -> None:
        """It stays current while it is open."""
        if opened_on := self.context:
            document = DocumentScreen(title, lambda width: build(self.context or opened_on, width), live=True)
            self.app.push_screen(document, self.follow_link)

    def follow_link(self, target: Target | None) -> None:
        match target:
            case ToSession(session_id):
                self._open_relative(session_id)
            case Subject(subject, action_id) if self.check_action("control", (action_id,)):
                self.call_next(self.action_control, action_id, subject)
            # In a screen of its own even if it is this session's, so that going back returns to the review.
            case ToEvent(position, session_id) if session_id:
                self._open_relative(session_id, ToEvent(position))
            case ToEvent(position):
                self._explorer.go_to_event(position)
            case ToRow(row):
                self._explorer.go_to(row)
            case ToFile(path):
                self.action_review(path)
            case ToTask(task_id):
                self.board.plan.show_task(task_id)
                self.board.select(self.board.plan)

    def _open_relative(self, session_id: str, first: Target | None = None) -> None:
        session: Session | None = self.session
        if session_id != self.session_id:
            session = self.session.relative(session_id)
        if session:
            self.app.push_screen(SessionScreen(session, first=first))
        else:
            self.notify(_("The log of {session} is not in this home.").format(session=session_id))

    def on_document_view_chosen(self, message: DocumentView.Chosen) -> None:
        if message.target:
            self.follow_link(message.target)
        elif isinstance(view := message.view, DocumentPane):
            self.open_document(view.title, lambda _context, _width: view.content.in_full)

    def on_document_pane_loaded(self) -> None:
        self.update()

    def on_dag_view_opened(self, message: DagView.Opened) -> None:
        from dsh_tui.views.inspector import inspect

        plan = self.board.plan
        node = message.node_id
        snapshot = self.feed.snapshot
        if plan.plan_graph and node in plan.plan_graph.sessions:
            self.follow_link(ToSession(plan.plan_graph.sessions[node]))
        elif snapshot and (timeline := snapshot.timeline):
            self.open_document(node, lambda context, _width: inspect(context, plan.plan_graph, node, timeline.rows))

    def on_timeline_view_opened(self) -> None:
        self._explorer.open_row()

    def on_timeline_view_moved(self) -> None:
        self._explorer.retitle()
        if self.past.active:
            self.past.go_to_cursor()

    async def action_control(self, action_id: str, subject: str = "") -> None:
        if self.past.active and ACTIONS[action_id].changes:
            message = _("Actions are off during time travel. {key} returns to the present.")
            self.notify(message.format(key=key_label("back")))
            return
        await self._controls.start(action_id, self.feed.controller, subject or self._subject_for(action_id))

    def _subject_for(self, action_id: str) -> str:
        """What is under the cursor, if that is something that the action applies to."""
        pane = self.board.current
        if not isinstance(pane, DocumentPane):
            return ""
        match pane.target:
            case ToSession(session_id) if action_id.endswith("-subagent"):
                return session_id
            case Subject(subject, action) if action == action_id:
                return subject
        return ""

    def action_explore(self, name: str) -> None:
        EXPLORER_KEYS[name](self._explorer)

    def action_document(self, name: str) -> None:
        self.open_document(
            _(key_named(name).title), lambda context, width: DOCUMENTS[name](context, self.board.plan.plan_graph, width)
        )

    def action_conversation(self) -> None:
        from dsh_tui.screens.session.conversation import ConversationScreen

        if self.feed.snapshot and self.feed.snapshot.timeline:
            self.app.push_screen(ConversationScreen(self.feed, self.feed.snapshot.timeline), self.follow_link)

    def action_review(self, path: str = "", on_close: Callable[[None], None] | None = None) -> None:
        from dsh_tui.screens.session.review import ReviewScreen  # the first frame can do without git

        if self.feed.snapshot:
            self.app.push_screen(ReviewScreen(self.feed, self.feed.snapshot.report, path, self.follow_link), on_close)

    def action_digest(self) -> None:
        snapshot = self.feed.snapshot
        now = self.app.now()
        if snapshot and snapshot.timeline:
            left = self._away.catch_up(snapshot, now)
            build = partial(digest_document, self.session, snapshot, snapshot.timeline, left, now)
            self.app.push_screen(DocumentScreen(_("Since you left"), build), self.follow_link)

    def action_time_travel(self) -> None:
        if self.past.active:
            self.past.leave()
        else:
            self.past.go_to_cursor()

    def action_step_change(self, step: int) -> None:
        if (row := self.past.next_change(step)) is not None:
            self._explorer.go_to(row)
            self.past.go_to_cursor()
        elif step > 0 and self.past.active:
            self.past.leave()

    def action_back(self) -> None:
        """One step out. It never does anything to the agent."""
        if self.past.active:
            self.past.leave()
        elif self.board.zoomed:
            self.board.action_zoom()
        elif self._explorer.query:
            self._explorer.search("")
        elif len(self.app.screen_stack) > 1:
            self._leave()

    def _leave(self) -> None:
        has_screen_below = len(self.app.screen_stack) > 1
        confirm_leaving(self.app, [self.feed.controller], self.dismiss if has_screen_below else self.app.exit)
