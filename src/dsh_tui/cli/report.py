"""`report`: what some sessions were asked, did and cost, for a colleague to read."""

import msgspec

from dsh_tui.cli.invocation import Invocation
from dsh_tui.errors import Exit
from dsh_tui.fleet.writeup import NIGHT_MS, combine_writeups, write_up_home, write_up_sessions
from dsh_tui.units import now_ms


def run(call: Invocation) -> int:
    since = call.args.since
    if call.args.sessions:
        sessions = write_up_sessions(map(call.session, call.args.sessions), since)
    else:
        if since is None:
            since = now_ms() - NIGHT_MS
        sessions = write_up_home(call.home(), since)
    writeup = combine_writeups(sessions, since)
    if call.args.json:
        call.output.json(msgspec.to_builtins(writeup))
    else:
        from dsh_tui.views.writeup import writeup_parts  # scripts want JSON, and want it fast

        call.output.say("\n\n".join(writeup_parts(writeup)))
    return Exit.DONE
