"""`pause`, `resume`, `cancel`, `approve` and `say`: the keys' actions, from the shell."""

import asyncio
import sys
from argparse import Namespace

from dsh_tui.actions.offer import ActionInput, FormAnswer
from dsh_tui.actions.run import run_action
from dsh_tui.actions.session_controller import controlling
from dsh_tui.actions.table import ACTIONS
from dsh_tui.cli.asking import ShellAsker
from dsh_tui.cli.invocation import Invocation
from dsh_tui.errors import Exit, Problem, UsageProblem
from dsh_tui.i18n import _


def run(call: Invocation) -> int:
    asyncio.run(_act(call, _given(call.args)))
    return Exit.DONE


def _given(args: Namespace) -> ActionInput:
    # An unset variable in a script must not turn "only this" into "anything".
    if args.expect is not None and not args.expect.strip():
        raise UsageProblem(_("--expect is empty, so nothing was sent. Give it the value that `status` shows."))
    given = ActionInput.expecting(args.expect or "")
    if args.command != "say":
        return given
    text = sys.stdin.read() if args.text == "-" else args.text
    return given.plus(FormAnswer(text, ("steer" if args.steer else "queue",)))


async def _act(call: Invocation, given: ActionInput) -> None:
    options = vars(call.args)
    action = ACTIONS[options.get("mode") or options["command"]]
    asker = ShellAsker(call.output, yes=options["yes"], wanted=options.get("key"), answers=options.get("answer") or ())
    async with controlling(call.session(), read_only="read_only" in options) as controller:
        try:
            await run_action(controller, action, given, asker)
        except Problem as problem:
            # A result names its session itself. A refusal must too, since a word may have matched another.
            if controller.report and controller.about not in str(problem):
                problem.args = (f"{controller.about}: {problem}",)
            raise
