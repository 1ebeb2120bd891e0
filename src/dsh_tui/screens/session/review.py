"""The review screen: a session's changes, file by file, with comments that go back to it."""

import asyncio
import os
from collections.abc import Callable

from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.screen import Screen

from dsh_tui.actions.comments import SEND_COMMENTS
from dsh_tui.actions.offer import ActionInput, FormAnswer
from dsh_tui.actions.run import run_action
from dsh_tui.app import MonitorApp
from dsh_tui.errors import Problem
from dsh_tui.i18n import _, ngettext
from dsh_tui.screens.asking import DialogAsker
from dsh_tui.screens.controls import latest_outcome, warn
from dsh_tui.screens.popups import AskScreen, DocumentScreen
from dsh_tui.screens.session.feed import Feed
from dsh_tui.state.report import Report
from dsh_tui.terminal.lending import lend_terminal
from dsh_tui.text import Line, dotted, one_line
from dsh_tui.views import changes as view
from dsh_tui.views.banner import banner
from dsh_tui.views.diff import DiffListing, calls_document
from dsh_tui.views.document import Document, Link, PickedValue, Target
from dsh_tui.views.fit import width_of, wrap
from dsh_tui.views.keys import key_label
from dsh_tui.views.status import title_of
from dsh_tui.widgets.diff_view import DiffView, FileList
from dsh_tui.widgets.key_hints import KeyHints
from dsh_tui.widgets.keymap import bind
from dsh_tui.widgets.paint import Lines, is_in_place, set_title
from dsh_tui.workspace.changes import read_changes, workspace_of
from dsh_tui.workspace.comments import comments_message, forget_comments, read_comments, set_comment
from dsh_tui.workspace.model import Changes
from dsh_tui.workspace.scope import WHOLE, Scope, nodes_worked_on

# From this width on, the files stand beside the diff rather than above it.
_WIDE = 110
# Below this height, a list above the diff would leave too little of it.
_TALL = 22
# A frame, and in width also the cursor's mark and the scrollbar.
_FRAME = 2
_MARGINS = 4
# The margins, a file's letter, its counts and the mark of a concern.
_BESIDE_A_NAME = 18


class ReviewScreen(Screen[None]):
    """A session's changes, with comments to send back.

    It reads the workspace when it opens and when asked to, so that nothing moves under the reader.
    """

    DEFAULT_CSS = """
    ReviewScreen #lists { height: 1fr; }
    ReviewScreen.-wide #lists { layout: horizontal; }
    ReviewScreen DiffView { width: 1fr; }
    """
    AUTO_FOCUS = "DiffView"
    BINDINGS = [
        bind("review.next_file", "step_file(1)"),
        bind("review.previous_file", "step_file(-1)"),
        bind("review.next_hunk", "step_hunk(1)"),
        bind("review.previous_hunk", "step_hunk(-1)"),
        # With priority, what is typed next goes to the box.
        bind("review.comment", "comment", priority=True),
        bind("review.send", "send"),
        bind("review.narrow", "narrow"),
        bind("review.calls", "calls"),
        bind("review.shell", "shell"),
        bind("review.reload", "reload"),
        bind("back", "dismiss"),
    ]
    app = getters.app(MonitorApp)

    def __init__(self, feed: Feed, report: Report, path: str, open_call: Callable[[Target | None], None]) -> None:
        """It opens at the file of that `path`. `open_call` shows a call in its session's timeline."""
        super().__init__()
        self._feed = feed
        self._read_at = report
        self._first_path = path
        self._open_call = open_call
        self._scope = WHOLE
        self._comments = read_comments(feed.session_id)
        self._is_reading = False
        self._is_sending = False
        self.diff = DiffView(classes="pane")
        self.diff.placeholder = [(_("Reading the workspace…"), "dim")]
        self.files = FileList(classes="pane")
        self._header = Lines(id="header")
        self._notices = Lines(id="notices")
        self._hints = KeyHints(self._applies)

    @property
    def changes(self) -> Changes | None:
        return self.diff.listing.changes if self.diff.listing else None

    @property
    def _report(self) -> Report:
        return self._feed.report or self._read_at

    def compose(self) -> ComposeResult:
        yield from (self._header, self._notices, Container(self.files, self.diff, id="lists"), self._hints)

    def on_mount(self) -> None:
        self._feed.controller.listeners.append(self._redraw)
        self.action_reload()

    def on_unmount(self) -> None:
        self._feed.controller.listeners.remove(self._redraw)

    def on_resize(self) -> None:
        self._arrange()
        self._redraw()

    def on_diff_view_moved(self) -> None:
        if self.changes and self.diff.file is not None:
            if not self.files.has_focus:
                self.files.follow(self.diff.file)
            set_title(self.diff, view.file_name(self.changes.files[self.diff.file]), self._position(self.diff.file))

    def on_file_list_moved(self) -> None:
        if self.diff.listing:
            self.diff.bring_to_top(self.diff.listing.file_starts[self.files.cursor])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (self.app.read_only and action in ("comment", "send", "shell"))

    def action_step_file(self, step: int) -> None:
        if self.diff.listing:
            self.diff.focus()
            self.diff.step_among(self.diff.listing.file_starts, step)

    def action_step_hunk(self, step: int) -> None:
        if self.diff.listing:
            self.diff.focus()
            self.diff.step_among(self.diff.listing.hunk_starts, step)

    def action_reload(self) -> None:
        self.run_worker(self._read(), group="read", exclusive=True)

    def action_narrow(self) -> None:
        def chosen(choice: Target | None) -> None:
            if isinstance(choice, PickedValue):
                self._scope = scopes[int(choice.value)]
                self.action_reload()

        turns = self.changes.turns if self.changes else []
        nodes = nodes_worked_on(self._report)
        scopes = [WHOLE, *(Scope(node=node) for node in nodes), *(Scope(turn=turn) for turn in reversed(turns))]
        document: Document = [
            Link([(_scope_name(scope), "bold" if scope == self._scope else "")], PickedValue(str(index)))
            for index, scope in enumerate(scopes)
        ]
        self.app.push_screen(DocumentScreen(_("Show the changes of"), lambda _width: document), chosen)

    def action_calls(self) -> None:
        if self.changes and self.diff.file is not None:
            file = self.changes.files[self.diff.file]
            names = {subagent.report.id: subagent.report.title for subagent in self._report.subagents()}
            document = calls_document(file, self._report.id, names)
            title = _("Calls that touched {path}").format(path=file.path)
            self.app.push_screen(DocumentScreen(title, lambda _width: document), self._open_call)

    def action_comment(self) -> None:
        async def written(text: str | None) -> None:
            if text is not None:
                set_comment(self._feed.session_id, anchor, text)
                await self._show_comments()

        if self.diff.listing is None or self.diff.file is None:
            return
        anchor = self.diff.listing.anchor_at(self.diff.cursor)
        earlier = next((comment.text for comment in self._comments if comment.anchor == anchor), "")
        place = anchor.place
        self.app.push_screen(AskScreen(_("Comment on {place}").format(place=place), earlier), written)

    def action_send(self) -> None:
        if not self._comments:
            warn(self.app, _("There are no comments yet. {key} writes one.").format(key=key_label("review.comment")))
        elif self.changes and not self._is_sending:
            self._is_sending = True
            # The app's, so that comments that have arrived are forgotten even if this screen is closed first.
            self.app.run_worker(self._send(self.changes.root))

    def action_shell(self) -> None:
        folder = workspace_of(self._report)
        heading = _("A shell in {path}, outside the agent's sandbox. `exit` returns to the review.").format(path=folder)
        try:
            lend_terminal(self.app, [os.environ.get("SHELL") or "/bin/sh"], heading, folder=folder)
        except Problem as problem:
            warn(self.app, problem)
        self.action_reload()

    async def _send(self, root: str) -> None:
        sending = self._comments
        given = ActionInput(forms=(FormAnswer(comments_message(sending, root)),))
        try:
            result = await run_action(self._feed.controller, SEND_COMMENTS, given, DialogAsker(self.app, self._redraw))
        except Problem as problem:
            warn(self.app, problem)
            return
        finally:
            self._is_sending = False
        if result and result.succeeded:
            forget_comments(self._feed.session_id, sending)
            await self._show_comments()

    async def _read(self) -> None:
        self._is_reading = True
        self._read_at = self._report
        self._redraw()
        try:
            changes = await asyncio.to_thread(
                read_changes, self._feed.session, self._read_at, self._scope, ask_host=True
            )
        except Problem as problem:  # the log was replaced by one without this turn
            warn(self.app, problem)
            self._scope = WHOLE
            self.action_reload()
            return
        listing = await asyncio.to_thread(DiffListing, changes, self._comments)
        path, offset = self._place()
        self._is_reading = False
        self.diff.placeholder = [(view.nothing_changed(changes), "dim")]
        self.diff.show(listing)
        self._arrange()
        self._redraw()
        set_title(self.diff, _("Diff"))
        self.call_after_refresh(self._return_to, listing, path, offset)

    def _place(self) -> tuple[str, int]:
        """The file that the cursor is in, and how far into it."""
        listing = self.diff.listing
        if listing is None or self.diff.file is None:
            return self._first_path, 0
        return listing.changes.files[self.diff.file].path, self.diff.cursor - listing.file_starts[self.diff.file]

    def _return_to(self, listing: DiffListing, path: str, offset: int) -> None:
        if listing is not self.diff.listing:
            return
        paths = [file.path for file in listing.changes.files]
        if path not in paths:
            self.diff.bring_to_top(0)
        elif offset:
            self.diff.move_to(listing.file_starts[paths.index(path)] + offset, centre=True)
        else:
            self.diff.bring_to_top(listing.file_starts[paths.index(path)])

    async def _show_comments(self) -> None:
        self._comments = read_comments(self._feed.session_id)
        if changes := self.changes:
            listing = await asyncio.to_thread(DiffListing, changes, self._comments)
            if is_in_place(self) and changes is self.changes:
                self.diff.show(listing)
        self._redraw()

    def _arrange(self) -> None:
        """The list of files takes what it needs, up to a third."""
        width, height = self.app.size
        is_wide = width >= _WIDE
        self.set_class(is_wide, "-wide")
        if changes := self.changes:
            list_width = width // 3 if is_wide else width
            longest_name = max(list_width - _BESIDE_A_NAME, 2)
            self.files.show(list(view.file_lines(changes, longest_name)), list(map(view.commit_line, changes.commits)))
        self.files.display = bool(self.files.lines) and (is_wide or height >= _TALL)
        needed = max(map(width_of, self.files.lines), default=0) + _MARGINS
        if is_wide:
            self.files.styles.width = min(needed, width // 3)
            self.files.styles.height = "100%"
        else:
            self.files.styles.width = "100%"
            self.files.styles.height = min(len(self.files.lines) + _FRAME, height // 3)
        set_title(self.files, _("Files"))

    def _redraw(self) -> None:
        if not is_in_place(self):
            return
        width = self.app.size.width - 2
        status: Line = dotted((_("REVIEW"), "accent"), _scope_name(self._scope))
        baseline: Line = []
        if self.changes:
            status += [("  ", ""), *view.totals_line(self.changes)]
            if concern := view.concern_words(self.changes):
                status.append((f"  ! {concern}", "warn"))
            baseline = view.baseline(self.changes)
        self._header.show(banner(status, title_of(self._report), self.app.tags, baseline, width))
        self._notices.show([line for notice in self._notice_lines() for line in wrap(notice, width)[:3]])
        self._hints.update()

    def _notice_lines(self) -> list[Line]:
        notices: list[Line] = []
        if outcome := latest_outcome(self._feed.controller, named=False):
            notices.append(outcome)
        if count := len(self._comments):
            words = ngettext("{count} comment. {key} sends it.", "{count} comments. {key} sends them.", count)
            notices.append([(words.format(count=count, key=key_label("review.send")), "accent")])
        if self._is_reading and self.changes:
            notices.append([(_("Reading the workspace…"), "dim")])
        elif _calls_made(self._report) != _calls_made(self._read_at):
            words = _("The session has gone on. {key} reads its changes again.")
            notices.append([(words.format(key=key_label("review.reload")), "warn")])
        if self.changes:
            notices += [[(one_line(note), "warn")] for note in self.changes.notes]
        return notices

    def _position(self, file: int) -> str:
        count = len(self.changes.files) if self.changes else 0
        return _("file {number} of {count}").format(number=file + 1, count=count)

    def _applies(self, binding: Binding) -> bool:
        return binding.id != "review.send" or bool(self._comments)


def _calls_made(report: Report) -> int:
    states = [report.state, *(subagent.report.state for subagent in report.subagents())]
    return sum(state.tool_calls - len(state.open_calls) for state in states)


def _scope_name(scope: Scope) -> str:
    if scope.node is not None:
        return _("node {id}").format(id=one_line(scope.node))
    if scope.turn is not None:
        return _("turn {number}").format(number=scope.turn)
    return _("the whole session")
