"""The one door through which everything is sent, whoever asks and wherever it goes."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, Self

from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Unavailable
from dsh_tui.actions.steps import ActionResult, Outcome
from dsh_tui.actions.table import Action
from dsh_tui.i18n import _
from dsh_tui.observable import Observable, in_background
from dsh_tui.units import now_ms


class Changed(Unavailable):
    """What the user agreed to is no longer what would be sent."""


class ReadOnly(Unavailable):
    """`--read-only` is on."""

    def __init__(self) -> None:
        super().__init__(_("This is read-only, so nothing can be sent."))


class Controller(Observable, ABC):
    """Offers and sends the actions of one target: a session, a machine with no session yet, or either over SSH.

    Run `run()` as a task, or use `async with controller.running()`. It announces each change of the target,
    and of a result in `sent`.
    """

    def __init__(self, key: str, *, read_only: bool) -> None:
        super().__init__()
        # Names the target for good. Drafts are kept under it.
        self.key = key
        self.read_only = read_only
        self.sent: list[ActionResult] = []
        # Why it has lost its target for good. A new controller may reach it.
        self.lost = ""
        self._tasks = asyncio.TaskGroup()

    @property
    def held_back(self) -> list[ActionResult]:
        """What waits to be sent, and never will be if this controller stops."""
        return [result for result in self.sent if result.stage == "waiting"]

    async def run(self) -> None:
        async with self._tasks:
            await self._keep_current()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        """Run for the length of a block, ready to make offers. Leaving gives up whatever is held back."""
        async with in_background(self.run()):
            await asyncio.sleep(0)  # let it start
            await self._until_ready()
            yield self

    async def offer(self, action: Action, given: ActionInput) -> ActionOffer:
        """What the action would do just now. Raises a Problem that says why it cannot be taken."""
        if self.read_only and action.changes:
            raise ReadOnly  # `send` would refuse, so ask the user nothing
        offer = await self._offer(action, given)
        if self.read_only:
            return replace(offer, choices=())
        return offer

    async def send(self, action: Action, given: ActionInput, seen: ActionOffer, key: str) -> ActionResult:
        """Start to send one choice of the offer that the user saw, if that is still what the action would do."""
        if self.read_only:
            raise ReadOnly
        choice = seen.choice(key)
        current = await self._offer(action, given)
        if not choice or current.terms != seen.terms:
            raise Changed(_("Things have changed since you looked, so nothing was sent."))
        if any(result.under_way and result.lines == choice.lines for result in self.sent):
            raise Unavailable(_("That has been sent, and is on its way."))
        result = await self._start(action, given, seen, choice)
        self.sent.append(result)
        self.announce()
        return result

    async def settled(self, result: ActionResult) -> ActionResult:
        await self.wait_until(lambda: not result.under_way)
        return result

    def advance(self, result: ActionResult, outcome: Outcome) -> None:
        result.stage = outcome.stage
        result.detail = outcome.detail
        result.changed = now_ms()
        self.announce()

    async def refresh(self) -> None:
        """Make sure that the next offer is about the present."""

    async def _until_ready(self) -> None:
        """Wait until offers can be made."""

    async def _keep_current(self) -> None:
        """Follow the target until cancelled."""
        await asyncio.Future()

    def _spawn(self, work: Coroutine[Any, Any, object]) -> None:
        self._tasks.create_task(work)

    @abstractmethod
    async def _offer(self, action: Action, given: ActionInput) -> ActionOffer: ...

    @abstractmethod
    async def _start(self, action: Action, given: ActionInput, offer: ActionOffer, choice: Choice) -> ActionResult:
        """Begin the sending, and return a result that is kept current."""
