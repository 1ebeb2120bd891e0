"""`guard`: nudge stopped sessions and continue subagents, with no screen."""

import asyncio
from contextlib import closing

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain
from dsh_tui.errors import Exit, Problem, UsageProblem
from dsh_tui.guard.runner import Guard, GuardNews
from dsh_tui.guard.scope import GuardScope
from dsh_tui.host.errors import NoLogin
from dsh_tui.i18n import N_, _
from dsh_tui.log.head import read_head
from dsh_tui.rules.acts import Rules, ms
from dsh_tui.state.report import Report
from dsh_tui.store.logins import load_logins
from dsh_tui.text import Tone, dotted, one_line
from dsh_tui.units import date_and_clock, now_ms

# What was done, and what a dry run says instead.
_WORDS: dict[GuardNews, tuple[str, str, Tone]] = {
    "nudge": (N_("nudged"), N_("would nudge"), "accent"),
    "continue": (N_("continued"), N_("would continue"), "accent"),
    "notice": (N_("notified"), N_("would notify"), "accent"),
    "steer": (N_("steered"), N_("would steer"), "accent"),
    "pause": (N_("pausing"), N_("would pause"), "warn"),
    "load": (N_("loaded"), N_("would load"), "accent"),
    "left": (N_("left alone"), N_("would leave alone"), "warn"),
    "failed": (N_("could not act on"), N_("could not act on"), "bad"),
}


def run(call: Invocation) -> int:
    args = call.args
    output = call.output
    options = {name: value for name, value in vars(args).items() if name in Rules.__struct_fields__}
    rules = Rules(**options, headless=not args.all)
    scope = _scope(call, rules)
    if not args.dry_run and not load_logins():
        raise NoLogin

    def print_news(news: GuardNews, target: Report, reason: str) -> None:
        done, pretended, tone = _WORDS[news]
        about = dotted(one_line(target.id), one_line(target.state.recovery.label or target.title, 60), one_line(reason))
        word = _(pretended if args.dry_run else done)
        output.record([(date_and_clock(now_ms()) + "  ", "dim"), (word + " ", tone), *about])

    guard = Guard(scope, rules, print_news, dry_run=args.dry_run, read_only="read_only" in args)
    if args.dry_run:
        complain(_("Dry run: nothing is sent. Ctrl+C ends it."))
    else:
        complain(_("On guard. Ctrl+C ends it."))
    with closing(scope.scanner):
        scope.scanner.watch_home()
        asyncio.run(guard.run())
    return Exit.DONE


def _scope(call: Invocation, rules: Rules) -> GuardScope:
    if bool(call.args.sessions) == call.args.all:
        raise UsageProblem(_("Name the sessions to guard, or give --all, but not both."))
    if call.args.all:
        return GuardScope(call.home(), None, ms(rules.max_age))
    sessions = [call.session(wanted) for wanted in call.args.sessions]
    home = sessions[0].home
    for session in sessions:
        if not (home and session.home and session.home.path.samefile(home.path)) or session.pinned:
            raise Problem(_("A guard needs the current logs of one DSH home. Name sessions by id, and give --home."))
        if (header := read_head(session, events=1).header) and header.subagent_of:
            message = _("{session} is a subagent. Guard its parent, {parent}, which covers it.")
            raise Problem(message.format(session=session.name, parent=header.subagent_of))
    assert home
    return GuardScope(home, sessions, ms(rules.max_age))
