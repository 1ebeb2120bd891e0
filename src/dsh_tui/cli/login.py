"""`login`: trade the URL that `dsh web` printed for a stored cookie."""

import asyncio
import sys
from getpass import getpass

from dsh_tui.cli.invocation import Invocation
from dsh_tui.errors import Exit
from dsh_tui.host.login import login
from dsh_tui.i18n import _


def run(call: Invocation) -> int:
    pasted = " ".join(call.args.url)  # it may be the whole line, unquoted
    if pasted in ("", "-"):
        pasted = _read_url()
    granted = asyncio.run(login(pasted))
    call.output.say(_("Logged in to {address}.").format(address=granted.address))
    return Exit.DONE


def _read_url() -> str:
    if not sys.stdin.isatty():
        # Not to the end: a host's output may never have one.
        return next((line for line in sys.stdin if "://" in line), "")
    try:
        return getpass(_("Paste the URL that `dsh web` printed (it is not shown): "))
    except EOFError:
        return ""
