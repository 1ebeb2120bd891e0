"""`attach`: the session screen."""

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.terminal import run_app


def run(call: Invocation) -> int:
    session = call.session()
    from dsh_tui.screens.session.opening import OpeningScreen  # after a mistyped SESSION has had its quick answer

    return run_app(call, lambda: OpeningScreen(session, row=call.args.row, review=call.args.review))
