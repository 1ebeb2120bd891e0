"""No command: the fleet screen."""

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.sources import sources_of
from dsh_tui.cli.terminal import run_app


def run(call: Invocation) -> int:
    sources = sources_of(call, stand_ins=True)
    from dsh_tui.screens.fleet.screen import FleetScreen  # after a mistyped option has had its quick answer

    return run_app(call, lambda: FleetScreen(sources))
