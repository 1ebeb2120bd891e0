"""`usage`: tokens and money, for every session of the home."""

import msgspec

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain
from dsh_tui.errors import Exit
from dsh_tui.i18n import _
from dsh_tui.sessions.home_reports import read_home
from dsh_tui.state.status_object import spend_json
from dsh_tui.state.usage import charges_of, group_charges, topmost
from dsh_tui.tuning import without_collecting
from dsh_tui.units import now_ms


def run(call: Invocation) -> int:
    by = call.args.by
    with without_collecting():
        reports = read_home(call.home(), "spending")
    for report in reports.values():
        if report.surroundings.trouble:
            complain(_("{session} is left out: {reason}").format(session=report.id, reason=report.reason))
    roots = list(topmost(reports).values())
    since = call.args.since
    if since is None:
        groups = group_charges(charges_of(roots), by)
    else:
        from dsh_tui.sessions.day_spend import charges_since  # it brings the budgets' store with it

        groups = group_charges(charges_since(reports, since), by)
    if call.args.json:
        for key, spend in groups.items():
            call.output.json({"key": key, by: key, "since": since, **msgspec.structs.asdict(spend_json(spend))})
    elif groups:
        from dsh_tui.views.usage import usage_lines  # scripts want JSON, and want it fast

        call.output.lines(usage_lines(groups, by, roots, since, now_ms(), call.output.width))
    elif since is None:
        complain(_("No session in {home} has used a model.").format(home=call.home().path))
    else:
        complain(_("No session has used a model in that time."))
    return Exit.DONE
