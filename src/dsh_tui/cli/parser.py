"""Every command and option. A command is carried out by `run` in the module that it names."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter

from dsh_tui import __version__
from dsh_tui.i18n import _


def build_parser() -> ArgumentParser:
    everywhere = ArgumentParser(add_help=False, argument_default=SUPPRESS)
    everywhere.add_argument("--home", metavar="DIR", help=_("the DSH home (default: $DSH_HOME, else ~/.dsh)"))
    everywhere.add_argument("--ascii", action="store_true", help=_("draw with ASCII symbols only"))

    parser = ArgumentParser(
        prog="dsh-tui",
        description=_("Watch and control DeepSeek Harness agents. With no command, show every session."),
        epilog=_examples("", "attach latest", "ls --json", "demo"),
        parents=[everywhere],
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"dsh-tui {__version__}")
    parser.set_defaults(module="fleet")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, *examples: str, module: str = "", session: bool = True) -> ArgumentParser:
        added = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=_examples(*(f"{name} {example}" for example in examples)),
            parents=[everywhere],
            formatter_class=RawDescriptionHelpFormatter,
        )
        added.set_defaults(module=module or name)
        if session:
            hint = _("an id or its start, words of the title, `latest`, or the path of a log")
            added.add_argument("session", metavar="SESSION", help=hint)
        return added

    attach = command("attach", _("watch and control one session"), "latest", "'csv converter' --read-only")
    attach.add_argument("--read-only", action="store_true", default=SUPPRESS, help=_("turn off every action"))

    status = command("status", _("print one session's state"), "latest", "3f2a --json --at 120")
    status.add_argument("--json", action="store_true", help=_("print JSON"))
    status.add_argument("--at", metavar="SEQ", type=_count, help=_("as it was after this event"))

    dag = command("dag", _("print the plan"), "latest --view lanes", "latest --format dot | dot -Tsvg > plan.svg")
    dag.add_argument("--view", choices=["boxes", "lanes"], help=_("default: boxes if they fit"))
    dag.add_argument("--all-edges", action="store_true", help=_("draw redundant edges too"))
    dag.add_argument("--format", choices=["text", "mermaid", "dot"], default="text", help=_("default: text"))

    log = command("log", _("print the timeline"), "latest --follow", "latest --json | jq .text")
    log.add_argument("--follow", "-f", action="store_true", help=_("go on printing as it changes"))
    log.add_argument("--json", action="store_true", help=_("print JSON"))

    demo = command("demo", _("try it on a real host with a scripted model; no API key needed"), "", session=False)
    demo.add_argument("--pace", type=float, default=1.0, help=_("1 is normal; 0 runs without waiting"))

    summary = _("nudge stopped sessions and continue subagents, on a host without the gate or the watchdog")
    _guard_options(command("guard", summary, "latest", "--all --dry-run", session=False))

    return parser


def _guard_options(guard: ArgumentParser) -> None:
    guard.add_argument("sessions", metavar="SESSION", nargs="*", help=_("each with all its subagents"))
    guard.add_argument("--all", action="store_true", help=_("every session, new ones too"))
    guard.add_argument("--dry-run", action="store_true", help=_("print what would be done, and send nothing"))
    guard.add_argument("--open-todos", action="store_true", help=_("also nudge a turn that completed with todos open"))
    for option, unit, text in (
        ("--delay", "SECONDS", _("before the first nudge; it doubles with each (default: 30)")),
        ("--max-nudges", "N", _("since a person last wrote (default: 5)")),
        ("--max-limit-nudges", "N", _("of those, after the token limit (default: 2)")),
        ("--settle", "SECONDS", _("before acting on a subagent (default: 3)")),
        ("--recheck", "SECONDS", _("before a message that never reached the log counts as lost (default: 15)")),
        ("--min-idle", "SECONDS", _("an old session must have been quiet this long (default: 120)")),
        ("--max-age", "SECONDS", _("nothing older is woken (default: 43200, or 12 hours)")),
        ("--max-revivals", "N", _("old sessions woken per start or crash (default: 3)")),
    ):
        guard.add_argument(option, metavar=unit, type=_count if unit == "N" else _delay, default=SUPPRESS, help=text)


def _delay(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or float(text) > 1e9:
        raise ArgumentTypeError(_("expected a number of seconds, 0 or more"))
    return float(text)


def _examples(*examples: str) -> str:
    return "\n".join([_("examples:"), *(f"  dsh-tui {example}".rstrip() for example in examples)])


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(_("expected a whole number, 0 or more"))
    return int(text)
