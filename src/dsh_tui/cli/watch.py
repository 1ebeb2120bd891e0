"""`watch`: run a command whenever a session calls for the user, with no screen."""

import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain
from dsh_tui.cli.sources import sources_of
from dsh_tui.errors import Exit, UsageProblem
from dsh_tui.fleet.calls import Notifier
from dsh_tui.fleet.entry import Entry
from dsh_tui.fleet.outgoing import discreet, outgoing_json
from dsh_tui.fleet.receiver import FleetReceiver
from dsh_tui.i18n import _, ngettext
from dsh_tui.units import now_ms
from dsh_tui.views.fleet import change_line

_AT_ONCE = 8


def run(call: Invocation) -> int:
    if not call.args.run.strip():
        raise UsageProblem(_("--run needs a command."))
    notifier = Notifier()
    receiver = FleetReceiver(sources_of(call), notifier=notifier, on_notice=complain)
    fleet = receiver.fleet
    signal.signal(signal.SIGTERM, lambda _signal, _frame: receiver.close())
    with receiver, closing(_Runner(call.args.run, call.args.timeout)) as runner:
        while not receiver.closed:
            was_loading = fleet.loading
            receiver.receive(notifier.wait(time.monotonic()))
            if was_loading and not fleet.loading:
                count = len(fleet.entries)
                complain(ngettext("Watching {count} session.", "Watching {count} sessions.", count).format(count=count))
            for entry in notifier.due(time.monotonic()):
                runner.start(entry)
                call.output.record(change_line(discreet(entry), now_ms()))
    return Exit.DONE


class _Runner:
    """Runs the command beside the watch, so that a slow one holds nothing up. None is run twice."""

    def __init__(self, command: str, timeout: float) -> None:
        self._command = command
        self._timeout = timeout
        self._threads = ThreadPoolExecutor(_AT_ONCE, "run")
        self._running: set[subprocess.Popen[bytes]] = set()

    def start(self, entry: Entry) -> None:
        self._threads.submit(self._run, entry)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in list(self._running):
            _end(process)

    def _run(self, entry: Entry) -> None:
        try:
            with subprocess.Popen(self._command, shell=True, stdin=subprocess.PIPE, process_group=0) as process:
                self._running.add(process)
                try:
                    process.communicate(json.dumps(outgoing_json(entry)).encode() + b"\n", self._timeout)
                except subprocess.TimeoutExpired:
                    _end(process)
                    fault = _("it took more than {seconds:g} s, and was ended").format(seconds=self._timeout)
                else:
                    fault = ""
                    if process.returncode:
                        fault = _("exit code {code}").format(code=process.returncode)
                self._running.discard(process)
        except OSError as error:
            fault = str(error)
        if fault:
            complain(_("The command failed for {session}: {fault}.").format(session=entry.id, fault=fault))


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
