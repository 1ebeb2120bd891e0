"""The one way to run an action: offer, ask, check again, send. Who is asked, and how, is passed in."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from typing import Protocol

from dsh_tui.actions.controller import Controller
from dsh_tui.actions.offer import REPLY_KEY, ActionInput, ActionOffer, Form, FormAnswer, Unavailable
from dsh_tui.actions.steps import ActionResult
from dsh_tui.actions.table import Action
from dsh_tui.errors import Problem
from dsh_tui.i18n import _


@dataclass
class OpenOffer:
    """An offer that waits for the user. An asker that shows a newer one puts that in `offer`."""

    controller: Controller
    action: Action
    given: ActionInput
    offer: ActionOffer
    # Why the last answer to this form was not taken.
    refusal: Problem | None = None

    def note_typing(self, text: str) -> None:
        """Have the next update complete this text."""
        self.given = self.given._replace(typing=text)
        self.controller.announce()

    async def updates(self) -> AsyncIterator[ActionOffer | Problem]:
        """After each change of the target, what the action would do now, or why it cannot be taken."""
        seen = self.controller.changes
        while True:
            try:
                yield await self.controller.offer(self.action, self.given)
            except Problem as problem:
                yield problem
            seen = await self.controller.next_change(seen)


class Asker(Protocol):
    """Whoever decides: a person at the screen or the shell, or a program. A Problem from it ends the action."""

    async def fill(self, asking: OpenOffer, form: Form) -> FormAnswer | None:
        """The answer to a form, or None to give up."""

    async def choose(self, asking: OpenOffer) -> str | None:
        """The key of a choice, REPLY_KEY for the offer's `reply` form, or None to give up."""

    async def follow(self, asking: OpenOffer, result: ActionResult) -> None:
        """Hear that something has been sent. `result` is kept current."""


class Unattended:
    """An asker for programs. It takes an offer's only choice, and decides nothing."""

    async def fill(self, asking: OpenOffer, form: Form) -> FormAnswer | None:
        raise needs_a_decision()

    async def choose(self, asking: OpenOffer) -> str | None:
        if len(asking.offer.choices) != 1:
            raise needs_a_decision()
        return asking.offer.choices[0].key

    async def follow(self, asking: OpenOffer, result: ActionResult) -> None:
        pass


def needs_a_decision() -> Problem:
    return Unavailable(_("It needs a decision of its own, so act on it alone."))


async def run_action(controller: Controller, action: Action, given: ActionInput, asker: Asker) -> ActionResult | None:
    """Run an action until its result is no longer under way. None means that the asker gave up.

    A Problem means that the action was not sent.
    """
    while True:
        decided = await _decide(await _open(controller, action, given), asker)
        if decided is None:
            return None
        asking, key = decided
        if asking.offer.ask:
            await controller.refresh()  # the question may have stood for a long time
        result = await controller.send(action, asking.given, asking.offer, key)
        await asker.follow(asking, result)
        await controller.settled(result)
        if not (asking.offer.loads and result.succeeded):
            return result
        # Only now that the host has loaded the session can the action itself be offered.
        await controller.refresh()
        given = asking.given


async def _open(controller: Controller, action: Action, given: ActionInput) -> OpenOffer:
    offer = await controller.offer(action, given)
    # Later offers must be about the same request, even if another comes first.
    pinned = given._replace(subject=offer.subject or given.subject)
    return OpenOffer(controller, action, pinned, offer)


async def _decide(asking: OpenOffer | None, asker: Asker) -> tuple[OpenOffer, str] | None:
    """Ask until one of an offer's choices is chosen."""
    while asking:
        if not (asking.offer.form or asking.offer.ask):
            # Nobody will read this offer, so it must not be a stale one.
            await asking.controller.refresh()
            asking = await _open(asking.controller, asking.action, asking.given)
        if asking.offer.form:
            asking = await _fill(asking, asking.offer.form, asker)
            continue
        key = await asker.choose(asking)
        if key == REPLY_KEY and asking.offer.reply:
            asking = await _fill(asking, asking.offer.reply, asker)
        elif key:
            return asking, key
        else:
            return None
    return None


async def _fill(asking: OpenOffer, form: Form, asker: Asker) -> OpenOffer | None:
    """Ask for a form until its answer is taken, and return the offer that follows."""
    while answer := await asker.fill(asking, form):
        try:
            return await _open(asking.controller, asking.action, asking.given.plus(answer))
        except Problem as problem:
            asking = replace(asking, refusal=problem)
    return None
