"""`relay`: take actions on behalf of a dsh-tui on another machine, which runs this through SSH."""

import asyncio
import os
import sys
from contextlib import AbstractAsyncContextManager, suppress

from dsh_tui.actions.controller import Controller
from dsh_tui.actions.remote import FORMAT, LONGEST_LINE, Relay
from dsh_tui.actions.session_controller import controlling
from dsh_tui.actions.starting import MachineController
from dsh_tui.cli.invocation import Invocation
from dsh_tui.errors import Exit, UsageProblem
from dsh_tui.i18n import _


def run(call: Invocation) -> int:
    if call.args.format != FORMAT:
        raise UsageProblem(_("This dsh-tui relays only in format {number}.").format(number=FORMAT))
    asyncio.run(_relay(call))
    return Exit.DONE


async def _relay(call: Invocation) -> None:
    lines = asyncio.StreamReader(LONGEST_LINE)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    read_only = "read_only" in call.args
    if call.args.session:
        running: AbstractAsyncContextManager[Controller] = controlling(call.session(), read_only=read_only)
    else:
        running = MachineController(call.home(), read_only=read_only).running()
    async with running as controller:
        await Relay(controller, _write).serve(lines)


def _write(line: bytes) -> None:
    """A pause that waits for its safe point goes on waiting when nobody listens any more."""
    with suppress(OSError):
        while line:
            written = os.write(sys.stdout.fileno(), line)
            line = line[written:]
