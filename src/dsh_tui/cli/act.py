"""`pause`, `resume`, `cancel`, `approve` and `say`: the keys' actions, from the shell."""

import asyncio
import sys
from argparse import Namespace

from dsh_tui.actions.attach import controlling
from dsh_tui.actions.controller import Controller
from dsh_tui.actions.offer import ActionInput, ActionOffer, FormAnswer
from dsh_tui.actions.steps import Sent
from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.prompting import choose, fill, parse_answer, show
from dsh_tui.errors import Exit, Problem, UsageProblem
from dsh_tui.host.errors import NoLongerPending
from dsh_tui.i18n import _
from dsh_tui.text import plain
from dsh_tui.views.offer import sent_line

# How long the log is given to settle a command whose answer was lost.
_SETTLE_SECONDS = 3


class Unsettled(Problem):
    exit_code = Exit.UNKNOWN


def run(call: Invocation) -> int:
    asyncio.run(_act(call))
    return Exit.DONE


async def _act(call: Invocation) -> None:
    args = call.args
    action_id = getattr(args, "mode", None) or args.command
    given, answers = ActionInput(args.expect or ""), list(getattr(args, "answer", None) or ())
    if args.command == "say":
        given = given.plus(FormAnswer(sys.stdin.read() if args.text == "-" else args.text, ("steer",) * args.steer))
    async with controlling(call.session(), read_only="read_only" in args) as controller:
        while True:
            offer = _offer(controller, action_id, given, args)
            given = given._replace(subject=offer.subject or given.subject)
            if form := offer.form or (offer.reply if answers else None):
                if offer.choice("d") and getattr(args, "key", None) == "d":
                    args.key = None  # a reply denies too
                given = given.plus(parse_answer(answers.pop(0), form) if answers else await fill(call, offer, form))
                continue
            if answers and not offer.loads:
                raise UsageProblem(_("Nothing that is waiting takes that --answer."))
            key = await _decide(call, offer)
            await controller.refresh()  # the question may have stood for a long time
            _offer(controller, action_id, given, args)
            await _follow(call, controller, controller.send(action_id, given, offer, key))
            if not offer.loads:
                return
            await controller.refresh()


def _offer(controller: Controller, action_id: str, given: ActionInput, args: Namespace) -> ActionOffer:
    other = Problem(_("{expected} is not what is waiting now, so nothing was sent.").format(expected=args.expect))
    try:
        offer = controller.offer(action_id, given)
    except NoLongerPending:
        if args.expect:
            raise other from None
        raise
    state = controller.context.state
    # A turn is too vague a name for something that is to be approved.
    by_turn = [] if action_id == "approve" and offer.expect else [f"turn:{state.turns}"]
    if args.expect and args.expect not in (*(offer.expect or state.open_calls), *by_turn):
        raise other
    if getattr(args, "key", None) == "d" and not (offer.loads or offer.choice("d")):
        raise UsageProblem(_("What is waiting cannot be denied: {title}.").format(title=offer.title))
    return offer


async def _decide(call: Invocation, offer: ActionOffer) -> str:
    args = call.args
    wanted = getattr(args, "key", None)
    if wanted == "s" and offer.calls and not offer.choice("s"):
        raise Problem(_("A supervised task cannot be told to skip a call. Resume it without --skip."))
    if offer.loads or (wanted == "s" and not offer.choice("s")):  # with no tool cut short there is nothing to skip
        wanted = "y"
    if offer.ask:
        show(call, offer)
        if not args.yes:
            return await choose(offer, wanted)
    if offer.choice("s") and not wanted:
        raise Problem(_("A tool was cut short. Say what to do with it: --rerun or --skip."))
    if not offer.choice(wanted or "y"):
        raise Problem(" ".join(offer.warnings))
    return wanted or "y"


async def _follow(call: Invocation, controller: Controller, sent: Sent) -> None:
    if not await controller.until(lambda _now: not sent.under_way, 1):
        call.output.lines([sent_line(sent)])
        await controller.settled(sent)
    await controller.until(lambda _now: sent.stage != "unknown", _SETTLE_SECONDS)
    if sent.stage != "in-effect":
        raise (Unsettled if sent.stage == "unknown" else Problem)(plain(sent_line(sent))[2:])
    call.output.lines([sent_line(sent)])
