"""`logout`: forget one login, or all."""

from dsh_tui.cli.invocation import Invocation
from dsh_tui.errors import Exit
from dsh_tui.host.login import logout
from dsh_tui.i18n import _


def run(call: Invocation) -> int:
    forgotten = [_("Logged out of {address}.").format(address=address) for address in logout(call.args.address)]
    call.output.say("\n".join(forgotten) or _("No host was logged in."))
    return Exit.DONE
