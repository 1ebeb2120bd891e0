"""Showing an offer in the shell, and asking about it on a terminal."""

import asyncio
import sys

from dsh_tui.actions.offer import ActionOffer, Form, FormAnswer
from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain
from dsh_tui.errors import Problem, UsageProblem
from dsh_tui.i18n import _
from dsh_tui.text import dotted, one_line
from dsh_tui.views.offer import offer_lines


def show(call: Invocation, offer: ActionOffer) -> None:
    call.output.lines([[(one_line(offer.title), "bold")], *offer_lines(offer)])


async def choose(offer: ActionOffer, wanted: str | None) -> str:
    """The key of a choice. Where an option has already named one, `y` confirms that."""
    if not sys.stdin.isatty():
        raise UsageProblem(_("Nothing was sent: there is no terminal to ask on. Add --yes to confirm."))
    named = offer.choice(wanted or "")
    choices = {"y": named} if named else {choice.key: choice for choice in offer.choices}
    keys = ", ".join(f"{key} {choice.label}" for key, choice in choices.items())
    typed = (await _read_line(_("{keys}; anything else does nothing:").format(keys=keys))).lower()
    if not (choice := choices.get("y" if typed == "yes" else typed)):
        raise Problem(_("Nothing was sent."))
    return choice.key


async def fill(call: Invocation, offer: ActionOffer, form: Form) -> FormAnswer:
    show(call, offer)
    for number, option in enumerate(form.options, 1):
        label = f"{number}. " * form.numbered + one_line(option.label)
        call.output.lines([dotted("  " + label, (one_line(option.note), "dim"))])
    if call.args.yes or not sys.stdin.isatty():
        raise UsageProblem(_("Nothing was sent: this needs an answer. Give it with --answer, once for each question."))
    return parse_answer(await _read_line(_("Your answer:")), form)


def parse_answer(text: str, form: Form) -> FormAnswer:
    if not text.strip():
        raise UsageProblem(_("Nothing was sent: the answer is empty."))
    return form.read(text)


async def _read_line(prompt: str) -> str:
    """The session is still followed meanwhile, so that the answer is checked against the present."""
    complain(prompt)
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return sys.stdin.readline().strip()
