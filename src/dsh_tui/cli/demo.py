"""`demo`: a real host in a temporary home, with a scripted model."""

import os
import signal
import sys

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.terminal import require_terminal, run_app
from dsh_tui.demo.scenario import running_demo
from dsh_tui.fleet.local import LocalSource
from dsh_tui.i18n import _
from dsh_tui.log.home import Home
from dsh_tui.screens.fleet.screen import FleetScreen
from dsh_tui.store.logins import save_login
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
        host = demo.host
        # Nothing of the user's is read or written from here on.
        os.environ.update(host.own_folders, HOME=str(host.root), DSH_HOME=str(host.home))
        os.environ["DSH_TASK_CONTROL_STATE_DIR"] = str(host.task_control_dir)
        save_login(host.login)
        return run_app(call, lambda: FleetScreen([LocalSource(Home(host.home), stand_ins=True)]), demo=True)
