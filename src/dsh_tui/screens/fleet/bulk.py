"""Pausing or resuming several sessions: one confirmation, then a result for each."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from textual.app import App

from dsh_tui.actions.offer import ActionInput, ActionOffer, yes
from dsh_tui.actions.run import OpenOffer, Unattended, needs_a_decision, run_action
from dsh_tui.actions.session_controller import name_and_project
from dsh_tui.actions.steps import ActionResult
from dsh_tui.actions.table import ACTIONS
from dsh_tui.errors import Problem
from dsh_tui.fleet.entry import Entry
from dsh_tui.i18n import _, ngettext
from dsh_tui.screens.dialogs.confirm import ConfirmDialog
from dsh_tui.screens.fleet.controllers import ControllerPool
from dsh_tui.screens.popups import DocumentScreen
from dsh_tui.text import Line, one_line
from dsh_tui.views.document import Document
from dsh_tui.views.fleet import full_name
from dsh_tui.views.offer import sent_line


class _MarkedSession(Unattended):
    """The asker for one marked session. It waits for the confirmation that all of them share."""

    def __init__(self, entry: Entry, confirmed: asyncio.Future[bool]) -> None:
        self.name = name_and_project(full_name(entry), entry.cwd)
        # Set once `plan` says what will be sent, or `left_out` why nothing will.
        self.planned = asyncio.Event()
        self.plan = ""
        self.left_out = ""
        self._result: ActionResult | None = None
        self._confirmed = confirmed

    @property
    def line(self) -> Line:
        if self.left_out:
            return [("■ " + _("left out: {why}").format(why=one_line(self.left_out)), "warn")]
        if self._result:
            return sent_line(self._result, named=False)
        return [("○ " + self.plan, "accent")]

    async def choose(self, asking: OpenOffer) -> str | None:
        offer = asking.offer
        key = await super().choose(asking)
        cuts_work = asking.action.id == "pause" and offer.ask
        if offer.loads:
            self.plan = " ".join(offer.warnings + offer.notes)
        elif cuts_work or offer.warnings:
            raise needs_a_decision()
        else:
            self.plan = "; ".join(offer.choices[0].lines)
        self.planned.set()
        return key if await asyncio.shield(self._confirmed) else None

    async def follow(self, asking: OpenOffer, result: ActionResult) -> None:
        self._result = result


class BulkAction:
    """One action for all the marked sessions. One that needs a decision of its own is left out, with the reason."""

    def __init__(self, app: App[Any], pool: ControllerPool, action_id: str) -> None:
        self._app = app
        self._pool = pool
        self._action = ACTIONS[action_id]
        self._title = _(self._action.title)

    async def run(self, entries: Sequence[Entry], on_sent: Callable[[], object]) -> None:
        confirmed = asyncio.Future[bool]()
        marked = [_MarkedSession(entry, confirmed) for entry in entries]
        async with asyncio.TaskGroup() as tasks:
            for entry, asker in zip(entries, marked, strict=True):
                tasks.create_task(self._run_one(entry, asker))
            for asker in marked:
                await asker.planned.wait()
            confirmed.set_result(await self._confirm(marked))
            if confirmed.result():
                on_sent()
                self._app.push_screen(DocumentScreen(self._title, partial(_results, marked), live=True))

    async def _run_one(self, entry: Entry, asker: _MarkedSession) -> None:
        try:
            await run_action(await self._pool.controller_of(entry), self._action, ActionInput(), asker)
        except Problem as problem:
            asker.left_out = str(problem)
            asker.planned.set()

    async def _confirm(self, marked: Sequence[_MarkedSession]) -> bool:
        plans = tuple(f"{each.name} → {one_line(each.plan)}" for each in marked if not each.left_out)
        if not plans:
            return True  # nothing will be sent, and the results say why
        left_out = _("{session} is left out: {why}")
        warnings = tuple(left_out.format(session=each.name, why=each.left_out) for each in marked if each.left_out)
        title = ngettext("{action}: {count} session", "{action}: {count} sessions", len(plans))
        title = title.format(action=self._title, count=len(plans))
        dialog = ConfirmDialog(ActionOffer(title, yes(self._title), notes=plans, warnings=warnings))
        return bool(await self._app.push_screen_wait(dialog))


def _results(marked: Sequence[_MarkedSession], _width: int) -> Document:
    document: Document = []
    for each in marked:
        document += [[(each.name, "bold")], [("  ", ""), *each.line]]
    return document
