"""Asking about an action in the shell. Options answer first; what they leave open is asked on a terminal."""

import asyncio
import sys
from collections.abc import Sequence

from dsh_tui.actions.offer import REPLY_KEY, ActionOffer, Form, FormAnswer
from dsh_tui.actions.run import OpenOffer
from dsh_tui.actions.steps import ActionResult
from dsh_tui.cli.output import Output, complain
from dsh_tui.errors import Exit, Problem, UsageProblem
from dsh_tui.i18n import _
from dsh_tui.text import dotted, one_line, plain
from dsh_tui.views.offer import offer_lines, sent_line

# How long the log is given to settle a command whose answer was lost.
_SETTLE_SECONDS = 3


class Unsettled(Problem):
    """The error for an action whose effect is not known."""

    exit_code = Exit.UNKNOWN


def failure_of(result: ActionResult) -> Problem:
    words = plain(sent_line(result))[2:]
    if result.stage == "unknown":
        return Unsettled(words)
    return Problem(words)


class ShellAsker:
    """The asker for shell commands.

    `wanted` is the key of the choice that an option named, and `answers` are for the forms, in order.
    """

    def __init__(self, output: Output, *, yes: bool, wanted: str | None = None, answers: Sequence[str] = ()) -> None:
        self._output = output
        self._yes = yes
        self._wanted = wanted
        self._answers = list(answers)

    async def fill(self, asking: OpenOffer, form: Form) -> FormAnswer:
        if asking.refusal:
            raise asking.refusal
        self._check_denial(asking.offer)
        if self._wanted == "d":
            self._wanted = None  # a reply denies too
        if self._answers:
            text = self._answers.pop(0)
        else:
            text = await self._ask_for_answer(asking.offer, form)
        if not text.strip():
            raise UsageProblem(_("Nothing was sent: the answer is empty."))
        return form.read(text)

    async def choose(self, asking: OpenOffer) -> str:
        offer = asking.offer
        if self._answers and offer.reply:
            self._check_reply(offer)
            return REPLY_KEY
        if self._answers and not offer.loads:
            raise UsageProblem(_("Nothing that is waiting takes that --answer."))
        self._check_denial(offer)
        wanted = self._wanted_of(offer)
        if offer.ask:
            self._show(offer)
            if not self._yes:
                return await _ask_for_choice(offer, wanted)
        if offer.choice("s") and not wanted:
            raise Problem(_("A tool was cut short. Say what to do with it: --rerun or --skip."))
        if not offer.choice(wanted or "y"):
            raise Problem(" ".join(offer.warnings))
        return wanted or "y"

    async def follow(self, asking: OpenOffer, result: ActionResult) -> None:
        """Print the outcome, or raise it if it is a failure."""
        controller = asking.controller
        if not await controller.wait_until(lambda: not result.under_way, 1):
            self._output.record(sent_line(result))
            await controller.settled(result)
        await controller.wait_until(lambda: result.stage != "unknown", _SETTLE_SECONDS)
        if not result.succeeded:
            raise failure_of(result)
        # It has happened, whether or not that can be printed.
        self._output.record(sent_line(result))

    def _check_denial(self, offer: ActionOffer) -> None:
        if self._wanted == "d" and not (offer.loads or offer.choice("d")):
            raise UsageProblem(_("What is waiting cannot be denied: {title}.").format(title=offer.title))

    def _check_reply(self, offer: ActionOffer) -> None:
        """`--answer` alone must not deny a tool that the user meant to approve."""
        if offer.calls and self._wanted != "d":
            raise UsageProblem(_("A tool takes --answer only with --deny, as the reason."))

    def _wanted_of(self, offer: ActionOffer) -> str | None:
        if offer.loads:
            return "y"
        if self._wanted != "s" or offer.choice("s"):
            return self._wanted
        if offer.calls:
            raise Problem(_("A supervised task cannot be told to skip a call. Resume it without --skip."))
        return "y"  # with no tool cut short there is nothing to skip

    def _show(self, offer: ActionOffer) -> None:
        heading = dotted((one_line(offer.title), "bold"), offer.about)
        self._output.lines([heading, *offer_lines(offer)])
        if offer.plan and offer.reply:
            self._output.lines([[(_("To send the plan back, add --answer TEXT."), "dim")]])

    async def _ask_for_answer(self, offer: ActionOffer, form: Form) -> str:
        self._show(offer)
        for number, option in enumerate(form.options, 1):
            prefix = f"  {number}. " if form.numbered else "  "
            self._output.lines([dotted(prefix + one_line(option.label), (one_line(option.note), "dim"))])
        if self._yes or not sys.stdin.isatty():
            message = _("Nothing was sent: this needs an answer. Give it with --answer, once for each question.")
            raise UsageProblem(message)
        return await _read_line(_("Your answer:"))


async def _ask_for_choice(offer: ActionOffer, wanted: str | None) -> str:
    """The key of a choice. Where an option has already named one, `y` confirms that."""
    if not sys.stdin.isatty():
        raise UsageProblem(_("Nothing was sent: there is no terminal to ask on. Add --yes to confirm."))
    choices = {choice.key: choice for choice in offer.choices}
    if wanted in choices:
        choices = {"y": choices[wanted]}
    keys = ", ".join(f"{key} {choice.label}" for key, choice in choices.items())
    typed = (await _read_line(_("{keys}; anything else does nothing:").format(keys=keys))).lower()
    if typed == "yes":
        typed = "y"
    choice = choices.get(typed)
    if not choice:
        raise Problem(_("Nothing was sent."))
    return choice.key


async def _read_line(prompt: str) -> str:
    """The session is still followed meanwhile, so that the answer is checked against the present."""
    complain(prompt)
    loop = asyncio.get_running_loop()
    ready = asyncio.Event()
    loop.add_reader(sys.stdin, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return sys.stdin.readline().strip()
