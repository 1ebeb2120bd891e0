"""`attach`: the session screen."""

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.terminal import run_app
from dsh_tui.tuning import tune_for_screen, without_collecting


def run(call: Invocation) -> int:
    tune_for_screen()  # already, since finding the session starts threads
    session = call.session()
    with without_collecting():  # after a mistyped SESSION has had its quick answer
        from dsh_tui.screens.session.opening import OpeningScreen

    return run_app(call, lambda: OpeningScreen(session, row=call.args.row, review=call.args.review))
