"""The fleet's action keys: the same table and dialogs as a session's, or another machine's own commands."""

import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from textual.binding import Binding
from textual.screen import Screen

from dsh_tui.app import MonitorApp
from dsh_tui.errors import Exit, Problem
from dsh_tui.fleet.commands import arguments
from dsh_tui.fleet.entry import Entry, Key
from dsh_tui.fleet.model import Source
from dsh_tui.fleet.order import Family
from dsh_tui.fleet.ssh import Remote
from dsh_tui.i18n import _
from dsh_tui.screens.controls import Controls, latest_outcome
from dsh_tui.screens.fleet.reach import Sessions
from dsh_tui.screens.fleet.remote import run_in_terminal, run_unattended
from dsh_tui.screens.popups import AskScreen
from dsh_tui.text import Line, one_line
from dsh_tui.views.fleet import full_name

ACTIONS = ("approve", "pause", "force-pause", "resume", "cancel", "say")
_TOGETHER = ("pause", "resume")
_MOST_TOGETHER = 40
_NEWS_SECONDS = 20
# No host is asked until a key is pressed, so the footer goes by the status.
_LIKELY = {
    "approve": ("needs-you",),
    "pause": ("working", "waiting", "unknown"),
    "resume": ("paused", "stopped", "failed", "crashed"),
    "cancel": ("working", "needs-you", "unknown"),
}
# An action, and its session unless it is for the marked ones.
_Job = tuple[str, Key | None]


def is_likely(binding: Binding, family: Family, *, marked: bool) -> bool:
    kind, _dot, action_id = (binding.id or "").partition(".")
    if kind != "action":
        return True
    if marked:
        return action_id in _TOGETHER
    return action_id not in _LIKELY or family.lead.status in _LIKELY[action_id]


class FleetActions:
    def __init__(self, screen: Screen[Any], sources: Sequence[Source], on_change: Callable[[], object]) -> None:
        assert isinstance(screen.app, MonitorApp)
        self._screen, self._app, self._on_change = screen, screen.app, on_change
        self._sessions = Sessions(screen, sources, on_change)
        self._controls = Controls(screen, lambda _session_id: None)
        # What is being done for a session, or what came of it, and until when that is shown.
        self._news: dict[Key, tuple[Entry, Line, float]] = {}
        self._busy: set[_Job] = set()

    def notices(self) -> list[Line]:
        self._news = {key: news for key, news in self._news.items() if news[2] > time.monotonic()}
        outcomes = [(entry, latest_outcome(controller)) for entry, controller in self._sessions.controllers]
        said = [*((entry, line) for entry, line, _until in self._news.values()), *outcomes]
        return [[(one_line(full_name(entry), 30) + "  ", "bold"), *line] for entry, line in reversed(said) if line]

    def attach(self, entry: Entry) -> None:
        from dsh_tui.screens.session.screen import SessionScreen

        if remote := self._sessions.remote_of(entry):
            options = ["--read-only"] * self._app.read_only + ["--ascii"] * self._app.settings.ascii
            run_in_terminal(self._app, remote, ["attach", *options, "--", entry.key.session], full_name(entry))
            return
        try:
            self._app.push_screen(SessionScreen(self._sessions.session_of(entry)))
        except Problem as problem:
            self._tell(str(problem))

    def start(self, action_id: str, family: Family, selected: Callable[[], object]) -> None:
        """`selected` gives the key under the cursor, which may move while the host is asked."""
        entry = family.lead if action_id == "approve" else family.entry
        if remote := self._sessions.remote_of(entry):
            self._work((action_id, entry.key), self._start_there(action_id, entry, remote))
        else:
            self._work(
                (action_id, entry.key), self._start_here(action_id, entry, lambda: selected() == family.entry.key)
            )

    def start_together(self, action_id: str, entries: list[Entry], on_sent: Callable[[], object]) -> None:
        from dsh_tui.screens.fleet.bulk import BulkAction

        def sent() -> None:
            self._busy.discard((action_id, None))
            on_sent()

        if action_id not in _TOGETHER:
            self._tell(_("Marked sessions can be paused, resumed or dismissed together. Esc clears the marks."))
        elif len(entries) > _MOST_TOGETHER:
            self._tell(_("Mark at most {count} sessions for this.").format(count=_MOST_TOGETHER))
        else:
            self._work((action_id, None), BulkAction(self._app, self._sessions, action_id).run(entries, sent))

    def _work(self, job: _Job, work: Coroutine[Any, Any, None]) -> None:
        """Not while the same is under way, so that a held key sends once."""

        async def run() -> None:
            try:
                await work
            except Problem as problem:
                self._tell(str(problem))
            finally:
                self._busy.discard(job)

        if job in self._busy:
            work.close()
        else:
            self._busy.add(job)
            self._screen.run_worker(run())

    async def _start_here(self, action_id: str, entry: Entry, is_selected: Callable[[], bool]) -> None:
        self._report(entry, [("○ " + _("asking its host…"), "dim")], float("inf"))
        try:
            controller = await self._sessions.controller_of(entry)
        finally:
            self._report(entry, [], 0)
        # A dialog does not name its session, so it must open over the row that it is about.
        if self._screen.is_active and (is_selected() or action_id == "pause"):
            self._controls.start(action_id, controller)

    async def _start_there(self, action_id: str, entry: Entry, remote: Remote) -> None:
        text = ""
        if action_id == "say":
            text = await self._app.push_screen_wait(
                AskScreen(_("Message to {session}").format(session=full_name(entry)))
            )
            if not text:
                return
        words = arguments(action_id, entry, yes=action_id == "say")
        if action_id in ("pause", "say"):
            self._report(entry, [("○ " + one_line(remote.line(*words)), "accent")], float("inf"))
            ran = await run_unattended(remote, words, text)
            # That code means that nothing was sent, because there is something to confirm.
            if ran.code != Exit.USAGE or action_id == "say" or not self._screen.is_active:
                self._report(entry, ran.line, _NEWS_SECONDS)
                return
        code = run_in_terminal(self._app, remote, words, full_name(entry))
        self._report(entry, [("✓ " + _("in effect"), "good")] if code == Exit.DONE else [], _NEWS_SECONDS)

    def _report(self, entry: Entry, line: Line, seconds: float) -> None:
        self._news[entry.key] = entry, line, time.monotonic() + seconds
        self._on_change()

    def _tell(self, message: str) -> None:
        self._app.clear_notifications()
        self._app.notify(message, severity="warning")
