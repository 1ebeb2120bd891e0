"""Pausing or resuming several sessions: one confirmation, then a result for each."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from textual.app import App

from dsh_tui.actions.controller import Controller
from dsh_tui.actions.offer import ActionInput, ActionOffer, Unavailable, yes
from dsh_tui.actions.steps import Sent
from dsh_tui.actions.table import actions
from dsh_tui.errors import Exit, Problem
from dsh_tui.fleet.commands import arguments
from dsh_tui.fleet.entry import Entry
from dsh_tui.fleet.ssh import Remote
from dsh_tui.i18n import _, ngettext
from dsh_tui.screens.dialogs.confirm import ConfirmDialog
from dsh_tui.screens.fleet.reach import Sessions
from dsh_tui.screens.fleet.remote import run_unattended
from dsh_tui.screens.popups import DocumentScreen
from dsh_tui.text import Line, one_line
from dsh_tui.views.document import Document
from dsh_tui.views.fleet import full_name
from dsh_tui.views.offer import sent_line


class _Part(NamedTuple):
    entry: Entry
    # What will be sent, or why nothing will.
    text: str
    carry_out: Callable[[], Awaitable[None]] | None = None


class BulkAction:
    """A session that needs a decision of its own is left out, with the reason."""

    def __init__(self, app: App[Any], sessions: Sessions, action_id: str) -> None:
        self._app, self._sessions, self._action_id = app, sessions, action_id
        self._title = _(actions()[action_id].title)
        self._results: dict[tuple[str, str], Line | Sent] = {}

    async def run(self, entries: Sequence[Entry], on_sent: Callable[[], object]) -> None:
        parts = await asyncio.gather(*map(self._plan, entries))
        sending = [part.carry_out for part in parts if part.carry_out]
        if sending and not await self._app.push_screen_wait(ConfirmDialog(self._offer(parts, len(sending)))):
            return
        on_sent()
        for part in parts:
            self._results[part.entry.key] = [("○ " + part.text, "accent")] if part.carry_out else _left_out(part.text)
        self._app.push_screen(DocumentScreen(self._title, partial(self._document, entries), live=True))
        await asyncio.gather(*(carry_out() for carry_out in sending))

    def _offer(self, parts: Sequence[_Part], count: int) -> ActionOffer:
        title = ngettext("{action}: {count} session", "{action}: {count} sessions", count)
        left_out = _("{session} is left out: {why}")
        return ActionOffer(
            title.format(action=self._title, count=count),
            yes(self._title),
            notes=tuple(f"{full_name(part.entry)} → {one_line(part.text)}" for part in parts if part.carry_out),
            warnings=tuple(
                left_out.format(session=full_name(part.entry), why=part.text) for part in parts if not part.carry_out
            ),
        )

    def _document(self, entries: Sequence[Entry], _width: int) -> Document:
        document: Document = []
        for entry in entries:
            result = self._results[entry.key]
            line = sent_line(result) if isinstance(result, Sent) else result
            document += [[(full_name(entry), "bold")], [("  ", ""), *line]]
        return document

    async def _plan(self, entry: Entry) -> _Part:
        if remote := self._sessions.remote_of(entry):
            # Without --yes, a pause that would cut work short is refused.
            words = arguments(self._action_id, entry, yes=self._action_id == "resume")
            return _Part(entry, remote.line(*words), partial(self._run_remote, entry, remote, words))
        try:
            controller = await self._sessions.controller_of(entry)
            offer = self._plain_offer(controller)
        except Problem as problem:
            return _Part(entry, str(problem))
        text = (
            " ".join(offer.warnings + offer.notes) if offer.loads else "; ".join(s.text for s in offer.choices[0].steps)
        )
        return _Part(entry, text, partial(self._run_here, entry, controller, offer))

    def _plain_offer(self, controller: Controller) -> ActionOffer:
        offer = controller.offer(self._action_id, ActionInput())
        cuts_work = self._action_id == "pause" and offer.ask
        if cuts_work or offer.form or len(offer.choices) != 1 or (offer.warnings and not offer.loads):
            raise Unavailable(_alone())
        return offer

    async def _run_here(self, entry: Entry, controller: Controller, offer: ActionOffer) -> None:
        try:
            self._results[entry.key] = sent = controller.send(self._action_id, ActionInput(), offer, "y")
            if (await controller.settled(sent)).stage == "in-effect" and offer.loads:
                await controller.refresh()
                self._results[entry.key] = controller.send(
                    self._action_id, ActionInput(), self._plain_offer(controller), "y"
                )
        except Problem as problem:
            self._results[entry.key] = _left_out(str(problem))

    async def _run_remote(self, entry: Entry, remote: Remote, words: list[str]) -> None:
        ran = await run_unattended(remote, words)
        self._results[entry.key] = _left_out(_alone()) if ran.code == Exit.USAGE else ran.line


def _alone() -> str:
    return _("It needs a decision of its own, so act on it alone.")


def _left_out(why: str) -> Line:
    return [("■ " + _("left out: {why}").format(why=one_line(why)), "warn")]
