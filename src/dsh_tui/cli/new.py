"""`new`: start a session. Standard output is its id alone, so that a script can go on with it."""

import asyncio
import sys

from dsh_tui.actions.new_session import WorkKind, answers_for
from dsh_tui.actions.offer import ActionInput
from dsh_tui.actions.run import OpenOffer, Unattended, run_action
from dsh_tui.actions.starting import MachineController, no_host
from dsh_tui.actions.steps import ActionResult
from dsh_tui.actions.table import ACTIONS
from dsh_tui.cli.asking import failure_of
from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain
from dsh_tui.errors import Exit, Problem, UsageProblem
from dsh_tui.i18n import _
from dsh_tui.text import plain
from dsh_tui.views.offer import sent_line


class _Informing(Unattended):
    """The asker for `new`. The command line has said it all, so it only passes on what the user should know."""

    async def follow(self, asking: OpenOffer, result: ActionResult) -> None:
        await asking.controller.settled(result)
        if result.opens:
            complain("\n".join([*asking.offer.notes, *asking.offer.warnings]))


def run(call: Invocation) -> int:
    result = asyncio.run(_start(call))
    if result.opens:
        call.output.say(result.opens)
    if not result.succeeded:
        raise failure_of(result)
    complain(plain(sent_line(result)))
    return Exit.DONE


async def _start(call: Invocation) -> ActionResult:
    args = call.args
    # An unset variable in a script must not lift a limit.
    if any(value is not None and not value.strip() for value in (args.permission, args.budget, args.folder)):
        raise UsageProblem(_("An option's value is empty, so no session was started."))
    prompt = sys.stdin.read() if args.prompt == "-" else args.prompt
    kind: WorkKind = args.kind or "plain"
    forms = answers_for(
        args.folder, prompt, kind, permission=args.permission, budget=args.budget, worktree=args.worktree
    )
    try:
        home = call.home()
    except Problem as problem:
        raise no_host(problem) from None
    async with MachineController(home, read_only="read_only" in args).running() as controller:
        result = await run_action(controller, ACTIONS["new"], ActionInput(forms=forms), _Informing())
    assert result
    return result
