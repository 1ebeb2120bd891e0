"""Asking about an action in dialogs. They stay current while they are open, and what is typed in them is kept."""

import asyncio
from collections.abc import Callable
from typing import Any

from textual.app import App

from dsh_tui.actions.offer import Form, FormAnswer
from dsh_tui.actions.run import OpenOffer
from dsh_tui.actions.steps import ActionResult
from dsh_tui.errors import Problem
from dsh_tui.host.errors import NoLongerPending
from dsh_tui.observable import in_background
from dsh_tui.screens.dialogs.confirm import ConfirmDialog
from dsh_tui.screens.dialogs.form import FormDialog
from dsh_tui.store.drafts import Drafts
from dsh_tui.text import one_line

# A dropped SSH connection ends the program with no time to save.
_SAVE_SECONDS = 1

_drafts = Drafts()
# Drafts that are on their way, by name. They stay stored until they have arrived, but are not offered again.
_in_flight: dict[str, str] = {}


class DialogAsker:
    """The asker of one action on a screen."""

    def __init__(self, app: App[Any], on_sent: Callable[[], object]) -> None:
        self._app = app
        self._on_sent = on_sent
        self._written: dict[str, str] = {}
        self._overtaken_by: Problem | None = None
        self.has_sent = False

    async def fill(self, asking: OpenOffer, form: Form) -> FormAnswer | None:
        name = _draft_name(asking)
        draft = _drafts.read(name)
        if draft == _in_flight.get(name):
            draft = ""
        dialog = FormDialog(asking.offer, form, draft or form.initial)
        if asking.refusal:
            dialog.error = one_line(str(asking.refusal))
        if form.folders:
            dialog.on_typed = asking.note_typing
        saved = dialog.text

        def save() -> None:
            nonlocal saved
            if dialog.text != saved:
                saved = dialog.text
                _drafts.write(name, saved)

        saving = self._app.set_interval(_SAVE_SECONDS, save)
        try:
            answer: FormAnswer | None = await self._show(dialog, asking)
        finally:
            saving.stop()
            save()
        self._written[name] = dialog.text
        return answer

    async def choose(self, asking: OpenOffer) -> str | None:
        if not asking.offer.ask:
            return asking.offer.choices[0].key
        dialog = ConfirmDialog(asking.offer)
        key: str | None = await self._show(dialog, asking)
        asking.offer = dialog.offer
        return key

    async def follow(self, asking: OpenOffer, result: ActionResult) -> None:
        if asking.offer.loads:
            return
        self.has_sent = True
        self._on_sent()
        if not self._written:
            return
        _in_flight.update(self._written)
        try:
            await asking.controller.settled(result)
        finally:
            for name, text in self._written.items():
                _in_flight.pop(name, None)
                if result.succeeded and _drafts.read(name) == text:
                    _drafts.write(name, "")

    async def _show(self, dialog: ConfirmDialog | FormDialog, asking: OpenOffer) -> Any:
        self._app.clear_notifications()  # they would cover part of it
        closed = self._app.push_screen(dialog, wait_for_dismiss=True)
        async with in_background(self._keep_current(dialog, asking)):
            answer = await asyncio.shield(closed)
        if self._overtaken_by:
            raise self._overtaken_by
        return answer

    async def _keep_current(self, dialog: ConfirmDialog | FormDialog, asking: OpenOffer) -> None:
        async for update in asking.updates():
            if not isinstance(update, Problem):
                dialog.call_later(dialog.show, update)
            # Text that is being written outlasts a lost connection.
            elif isinstance(update, NoLongerPending) or not dialog.has_box:
                dialog.call_later(dialog.vanish)
                self._overtaken_by = update
                return


def _draft_name(asking: OpenOffer) -> str:
    given = asking.given
    return "\n".join([asking.controller.key, asking.action.id, given.subject, str(len(given.forms))])
