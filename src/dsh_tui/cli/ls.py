"""`ls`: the fleet as text or JSON."""

import threading
from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress

import msgspec

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain
from dsh_tui.cli.sources import sources_of
from dsh_tui.errors import Exit, UsageProblem
from dsh_tui.fleet.entry import HERE, LISTED, Entry, SessionKey
from dsh_tui.fleet.model import Fleet, Source
from dsh_tui.fleet.order import FleetRow, families, rows
from dsh_tui.fleet.receiver import FleetReceiver
from dsh_tui.i18n import _, ngettext
from dsh_tui.store.dismissals import read_dismissals
from dsh_tui.tuning import without_collecting
from dsh_tui.units import now_ms


class _FeedRequest(msgspec.Struct):
    """A line on a feed's standard input."""

    look_closer: list[str]


def run(call: Invocation) -> int:
    args = call.args
    if args.feed and not args.json:
        raise UsageProblem(_("--feed needs --json."))
    if args.feed and (args.status or args.since is not None):
        raise UsageProblem(_("--feed gives every session, so it takes no --status or --since."))
    sources = sources_of(call)
    with FleetReceiver(sources, follow=args.follow, on_notice=complain) as receiver:
        if args.follow:
            call.output.on_reader_gone(receiver.close)
        if args.feed:
            _feed(call, receiver, sources)
        else:
            _list(call, receiver)
    is_incomplete = any(machine.problem for machine in receiver.fleet.machines.values())
    if is_incomplete and not args.follow:
        return Exit.FAILED
    return Exit.DONE


def _feed(call: Invocation, receiver: FleetReceiver, sources: Sequence[Source]) -> None:
    if call.args.follow:
        threading.Thread(target=_read_input, args=(receiver, sources), daemon=True).start()
    is_listed = False
    while not receiver.closed:
        call.output.json(*(entry.feed_json for entry in receiver.receive()))
        if not is_listed and not receiver.fleet.loading:
            is_listed = True
            call.output.json(LISTED)
            if not call.args.follow:
                return


def _read_input(receiver: FleetReceiver, sources: Sequence[Source]) -> None:
    # Not through sys.stdin, whose lock would keep the interpreter from ending.
    with suppress(OSError), open(0, "rb", closefd=False) as lines:
        for line in lines:
            with suppress(msgspec.DecodeError):
                request = msgspec.json.decode(line, type=_FeedRequest)
                for source in sources:
                    source.request_details(request.look_closer)
    receiver.close()


def _list(call: Invocation, receiver: FleetReceiver) -> None:
    fleet = receiver.fleet
    with without_collecting():
        while fleet.loading:
            receiver.receive()
            if receiver.closed:
                return
        _print_fleet(call, fleet)
    if not call.args.follow:
        return
    said = {key: _gist(entry) for key, entry in fleet.entries.items()}
    while not receiver.closed:
        changed = receiver.receive()
        # As text, a subagent that needs you is worth a line. As JSON, it is only if that was asked for.
        raises = bool(call.args.status) or not call.args.json
        entries = [entry for entry in changed if _is_wanted(entry, entry.under in fleet.entries, call.args, raises)]
        if call.args.json:
            call.output.json(*(entry.json for entry in entries))
        else:
            _print_changes(call, entries, said)
            said |= {entry.key: _gist(entry) for entry in changed}


def _is_wanted(entry: Entry, is_child: bool, args: Namespace, raises: bool) -> bool:
    """With `raises`, a subagent that needs you is wanted although subagents are not."""
    if args.status and entry.status not in args.status:
        return False
    if args.all or (raises and entry.status == "needs-you"):
        return True
    return not (is_child or entry.is_out_of_the_way)


def _chosen_rows(fleet: Fleet, args: Namespace) -> list[FleetRow]:
    roots = families(fleet.entries, read_dismissals())
    if args.since is not None:
        roots = [family for family in roots if family.updated >= args.since]
    everything = rows(roots, None if args.all or args.status else ())
    if args.status:  # a subagent may then come without its parent
        return [FleetRow(row.family) for row in everything if _is_wanted(row.family.entry, row.depth > 0, args, True)]
    return [row for row in everything if args.all or not row.family.is_hidden]


def _print_fleet(call: Invocation, fleet: Fleet) -> None:
    args = call.args
    shown = _chosen_rows(fleet, args)
    if args.json:
        call.output.json(*(row.family.entry.json for row in shown))
    elif shown:
        from dsh_tui.views.fleet_table import listing  # scripts want JSON, and want it fast

        call.output.lines(listing(shown, fleet, call.output.width, now_ms()))
    elif fleet.entries and (args.status or args.since is not None):
        complain(_("No session matches."))
    elif count := len(fleet.entries):
        message = ngettext(
            "{count} session is archived or blank. --all shows it.",
            "{count} sessions are archived or blank. --all shows them.",
            count,
        )
        complain(message.format(count=count))
    elif list(fleet.machines) == [HERE]:
        complain(_("There are no sessions in {home}.").format(home=call.home().path))
    elif fleet.listed:
        complain(_("There are no sessions."))


def _gist(entry: Entry) -> object:
    """As text, a session is printed again when its status changes, not for each step of its work."""
    return entry.status, entry.turns, entry.needs, entry.gone


def _print_changes(call: Invocation, entries: Iterable[Entry], said: dict[SessionKey, object]) -> None:
    from dsh_tui.views.fleet import change_line

    for entry in entries:
        if said.get(entry.key) != _gist(entry):
            said[entry.key] = _gist(entry)
            call.output.lines([change_line(entry, now_ms())])
