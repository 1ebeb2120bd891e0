"""`ls`: the fleet as text or JSON."""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain
from dsh_tui.cli.sources import apply_aloud, sources_of
from dsh_tui.errors import Exit, UsageProblem
from dsh_tui.fleet.entry import HERE, LISTED, Entry, Key
from dsh_tui.fleet.model import Fleet, Inbox, listening
from dsh_tui.fleet.order import families, rows
from dsh_tui.i18n import _
from dsh_tui.store.dismissals import read_dismissals
from dsh_tui.units import now_ms


def run(call: Invocation) -> int:
    args = call.args
    if args.feed and not args.json:
        raise UsageProblem(_("--feed needs --json."))
    args.all |= args.feed
    sources = sources_of(call)
    fleet, inbox = Fleet(sources), Inbox()
    if args.follow:
        call.output.on_reader_gone(inbox.close)
        if args.feed:
            threading.Thread(target=_close_with_input, args=(inbox,), daemon=True).start()
    with listening(sources, inbox, follow=args.follow):
        while fleet.loading and not inbox.closed:
            for update in inbox.take():
                apply_aloud(fleet, update)
                if args.feed:
                    call.output.json(*(entry.json for entry in update.entries))
        if inbox.closed:
            return Exit.DONE
        if args.feed:
            call.output.json(LISTED)
        else:
            _print_fleet(call, fleet)
        if args.follow:
            _follow(call, fleet, inbox)
            return Exit.DONE
    return Exit.FAILED if any(machine.problem for machine in fleet.machines.values()) else Exit.DONE


def _print_fleet(call: Invocation, fleet: Fleet) -> None:
    shown = list(rows(families(fleet.entries, read_dismissals()), None if call.args.all else ()))
    if call.args.json:
        call.output.json(*(row.family.entry.json for row in shown))
    elif shown:
        from dsh_tui.views.fleet_table import listing  # scripts want JSON, and want it fast

        call.output.lines(listing(shown, fleet, call.output.width, now_ms()))
    elif list(fleet.machines) == [HERE]:
        complain(_("There are no sessions in {home}.").format(home=call.home().path))
    elif fleet.listed:
        complain(_("There are no sessions."))


def _follow(call: Invocation, fleet: Fleet, inbox: Inbox) -> None:
    said = {key: _gist(entry) for key, entry in fleet.entries.items()}
    while not inbox.closed:
        for update in inbox.take():
            apply_aloud(fleet, update)
            entries = [entry for entry in update.entries if call.args.all or entry.under not in fleet.entries]
            if call.args.json:
                call.output.json(*(entry.json for entry in entries))
            else:
                raised = [entry for entry in update.entries if entry.status == "needs-you"]
                _print_changes(call, [*entries, *raised], said)


def _gist(entry: Entry) -> object:
    """As text, a session is printed again when its status changes, not for each step of its work."""
    return entry.status, entry.turns, entry.needs, entry.gone


def _print_changes(call: Invocation, entries: Iterable[Entry], said: dict[Key, object]) -> None:
    from dsh_tui.views.fleet import change_line

    for entry in entries:
        if said.get(entry.key) != _gist(entry):
            said[entry.key] = _gist(entry)
            call.output.lines([change_line(entry, now_ms())])


def _close_with_input(inbox: Inbox) -> None:
    with suppress(OSError):
        while os.read(0, 4096):
            pass
    inbox.close()
