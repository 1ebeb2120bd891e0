"""`demo`: a real host in a temporary home, with a scripted model."""

import asyncio
import os
import signal
import sys

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.terminal import require_terminal, run_app
from dsh_tui.demo.scenario import running_demo
from dsh_tui.fleet.local import LocalSource
from dsh_tui.host.login import login
from dsh_tui.i18n import _
from dsh_tui.log.home import Home
from dsh_tui.screens.fleet.screen import FleetScreen
from dsh_tui.screens.session.screen import SessionScreen
from dsh_tui.sessions.resolve import resolve
from dsh_tui.terminal.hangup import when_hung_up


def run(call: Invocation) -> int:
    require_terminal(call)
    # Until the app takes these over. However the process ends, the host's keeper removes the host and its files.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, lambda number, _frame: sys.exit(128 + number))
        when_hung_up(sys.stdin, lambda: os.kill(os.getpid(), signal.SIGHUP))
    call.output.say(_("Starting a real DSH host in a temporary home…"), "dim")
    with running_demo(call.args.pace) as demo:
        os.environ.update(demo.environment)
        asyncio.run(login(demo.host.url))
        session = resolve(demo.session_id, lambda: Home(demo.host.home))

        def fleet_under_session() -> FleetScreen:
            fleet = FleetScreen([LocalSource(Home(demo.host.home), stand_ins=True)])
            fleet.call_later(fleet.app.push_screen, SessionScreen(session))
            return fleet

        return run_app(call, fleet_under_session, demo=True)
