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

    return parser


def _examples(*examples: str) -> str:
    return "\n".join([_("examples:"), *(f"  dsh-tui {example}".rstrip() for example in examples)])


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(_("expected a whole number, 0 or more"))
    return int(text)
