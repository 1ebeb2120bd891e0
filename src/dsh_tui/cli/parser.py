"""Every command and option. A command is carried out by `run` in the module that it names."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter

from dsh_tui import __version__
from dsh_tui.cli.arguments import Parser, add_since, statuses
from dsh_tui.i18n import _


def build_parser() -> ArgumentParser:
    everywhere = Parser(add_help=False, argument_default=SUPPRESS)
    everywhere.add_argument("--home", metavar="DIR", help=_("the DSH home (default: $DSH_HOME, else ~/.dsh)"))
    everywhere.add_argument("--ascii", action="store_true", help=_("draw with ASCII symbols only"))

    parser = Parser(
        prog="dsh-tui",
        description=_("Watch and control DeepSeek Harness agents. With no command, show every session."),
        epilog=_examples("", "attach latest", "ls --json", "demo"),
        parents=[everywhere],
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"dsh-tui {__version__}", help=_("print the version"))
    parser.add_argument("--read-only", action="store_true", default=SUPPRESS, help=_("turn off every action"))
    _machine_option(parser, "on")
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
            hint = _("an id or its start, words of the title, a project, `latest`, or the path of a log or an export")
            added.add_argument("session", metavar="SESSION", help=hint)
        return added

    attach = command("attach", _("watch and control one session"), "latest", "'csv converter' --read-only")
    attach.add_argument("--read-only", action="store_true", default=SUPPRESS, help=_("turn off every action"))
    place = attach.add_mutually_exclusive_group()
    place.add_argument("--review", action="store_true", help=_("open the review of its changes"))
    place.add_argument("--row", metavar="N", type=_count, help=_("open at this row, as `search --json` numbers them"))

    ls = command("ls", _("print every session"), "", "--status failed --since 12h", "--json --follow", session=False)
    ls.add_argument("--json", action="store_true", help=_("print one status object per line"))
    ls.add_argument("--all", action="store_true", help=_("subagents, archived and blank sessions too"))
    ls.add_argument("--status", metavar="STATUS[,STATUS]", type=statuses, help=_("only sessions with one of these"))
    add_since(ls, _("only sessions that have changed since then"))
    ls.add_argument("--follow", "-f", action="store_true", help=_("go on printing as it changes"))
    hint = _("for a program that reads --json: mark the end of the listing, and stop when standard input closes")
    ls.add_argument("--feed", action="store_true", help=hint)
    _machine_option(ls, "also_on")

    examples = ("latest --until done,failed --timeout 3600", "--any --until needs-you")
    wait = command("wait", _("block until a session has a status"), *examples, session=False)
    wait.add_argument("sessions", metavar="SESSION", nargs="*", help=_("with several, wait for them all"))
    wait.add_argument("--any", action="store_true", help=_("the first of those named will do, or else any session"))
    add_since(wait, _("with --any alone, also count sessions that have ended since then"))
    wait.add_argument("--until", metavar="STATUS[,STATUS]", type=statuses, required=True, help=_("any one of these"))
    wait.add_argument("--timeout", metavar="SECONDS", type=_delay, help=_("exit 1 after this long"))
    wait.add_argument("--json", action="store_true", help=_("print JSON"))

    summary = _("run a command when a session starts to need you, fails, crashes or finishes")
    watch = command("watch", summary, "--run 'cat >> calls.jsonl'", "--on all --run ~/bin/push", session=False)
    watch.add_argument("--run", metavar="COMMAND", required=True, help=_("it gets the status JSON on standard input"))
    hint = _("end a command that takes longer (default: 60)")
    watch.add_argument("--timeout", metavar="SECONDS", type=_delay, default=60, help=hint)
    _machine_option(watch, "also_on")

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
    log.add_argument("--tail", "-n", metavar="N", type=_count, help=_("only the last N rows"))
    add_since(log, _("only rows since then"))

    summary = _("find rows in every session")
    search = command("search", summary, "apply_coupon", "'rate limit' --since today --json", session=False)
    search.add_argument("text", metavar="TEXT", help=_("in any case; results of calls are searched too"))
    add_since(search, _("only rows since then"))
    search.add_argument("--limit", metavar="N", type=_count, help=_("only each session's latest N matches"))
    search.add_argument("--json", action="store_true", help=_("print JSON"))

    diff = command("diff", _("print what changed in a session's workspace"), "latest --stat", "shop --turn 3")
    diff.add_argument("--stat", action="store_true", help=_("the files and commits, without their lines"))
    diff.add_argument("--json", action="store_true", help=_("print JSON"))
    part = diff.add_mutually_exclusive_group()
    part.add_argument("--turn", metavar="N", type=_count, help=_("only what this turn changed"))
    part.add_argument("--node", metavar="ID", help=_("only what the work on this node of its task changed"))

    summary = _("write up a night's sessions in Markdown, for a colleague")
    report = command("report", summary, "> night.md", "shop --json", "--since 22:00", session=False)
    report.add_argument("sessions", metavar="SESSION", nargs="*", help=_("default: every one of the last 24 hours"))
    add_since(report, _("only sessions active since then"))
    report.add_argument("--json", action="store_true", help=_("print JSON"))

    usage = command("usage", _("print tokens and money"), "", "--by session --since today", session=False)
    groupings = ["hour", "day", "project", "model", "session"]
    usage.add_argument("--by", choices=groupings, default="day", help=_("default: day"))
    add_since(usage, _("only requests since then"))
    usage.add_argument("--json", action="store_true", help=_("print one object per line"))

    demo = command("demo", _("try it on a real host with a scripted model; no API key needed"), "", session=False)
    demo.add_argument("--pace", type=float, default=1.0, help=_("1 is normal; 0 runs without waiting"))

    summary = _("nudge stopped sessions and continue subagents, on a host without the gate or the watchdog")
    _guard_options(command("guard", summary, "latest", "--all --dry-run", session=False))

    def action(name: str, summary: str, *examples: str) -> ArgumentParser:
        added = command(name, summary, *examples, module="act")
        added.add_argument("--yes", "-y", action="store_true", help=_("confirm without being asked"))
        hint = _("act only if things are as you saw them: TASK:REVISION, CALL_ID or turn:N")
        added.add_argument("--expect", metavar="ID", help=hint)
        return added

    def one_of(parser: ArgumentParser, dest: str, *options: tuple[str, str, str]) -> None:
        group = parser.add_mutually_exclusive_group()
        for flag, value, summary in options:
            group.add_argument(flag, dest=dest, action="store_const", const=value, help=summary)

    one_of(
        action("pause", _("pause at a safe point"), "latest", "latest --force --yes"),
        "mode",
        ("--force", "force-pause", _("stop now, even inside a tool")),
        ("--stop", "pause-stop", _("let a tool finish, but not the model's reply")),
    )
    resume = action("resume", _("undo a pause"), "latest", "latest --skip --yes")
    one_of(
        resume,
        "key",
        ("--rerun", "y", _("run the tool that was cut short again")),
        ("--skip", "s", _("go on without it")),
    )
    hint = _("for a message that may have been withdrawn: 1 sends it again, and 2 leaves it out")
    resume.add_argument("--answer", action="append", metavar="NUMBER", help=hint)
    action("cancel", _("stop the running turn"), "latest --yes")
    approve = action("approve", _("answer what waits for you"), "latest", "latest --deny", "latest --answer SQLite")
    one_of(approve, "key", ("--deny", "d", _("deny the tool, plan or repair")))
    hint = _("an option's label or number, or your own words; once for each question")
    approve.add_argument("--answer", action="append", metavar="TEXT", help=hint)
    say = action("say", _("send a message"), "latest 'use SQLite'", "latest --steer - < note.txt")
    say.add_argument("text", metavar="TEXT", help=_("the message, or - to read it from standard input"))
    say.add_argument("--steer", action="store_true", help=_("deliver at the next step, not the next turn"))

    examples = ("'Fix the flaky cart tests'", "- --in ~/shop --task --worktree --budget 5 < plan.md")
    new = command("new", _("start a session, and print its id"), *examples, session=False)
    new.add_argument("prompt", metavar="PROMPT", help=_("what to do, or - to read it from standard input"))
    new.add_argument("--in", dest="folder", metavar="DIR", default=".", help=_("where to work (default: here)"))
    one_of(
        new,
        "kind",
        ("--task", "task", _("a supervised task: you approve a plan, and each part is reviewed")),
        ("--goal", "goal", _("a goal: the agent goes on until it is met")),
    )
    new.add_argument("--worktree", action="store_true", help=_("give it a git branch and a folder of its own"))
    hint = _("read-only, workspace-write or danger-full-access (default: the host's)")
    new.add_argument("--permission", metavar="NAME", help=hint)
    new.add_argument("--budget", metavar="USD", help=_("pause it once it has cost this much"))

    summary = _("take actions for a dsh-tui on another machine, which runs this itself")
    relay = command("relay", summary, "latest", session=False)
    relay.add_argument("session", metavar="SESSION", nargs="?", help=_("without one, it starts sessions"))
    relay.add_argument("--format", type=_count, default=1, help=_("the version of the messages (default: 1)"))

    login = command("login", _("connect to a host"), "", "- < dsh-web.log", session=False)
    hint = _("as `dsh web` printed it; by default it is read from standard input, unseen")
    login.add_argument("url", metavar="URL", nargs="*", help=hint)
    logout = command("logout", _("forget a login"), "", "127.0.0.1:3080", session=False)
    logout.add_argument("address", metavar="ADDRESS", nargs="?", help=_("default: every host"))

    summary = _("give the host a true pause, the gate, the watchdog and supervised tasks")
    plugin = command("plugin", summary, "install", "status", "remove --yes", session=False)
    hint = _("put our plugin into the home, or upgrade it; take it out; show each job and who does it")
    plugin.add_argument("verb", choices=["install", "remove", "status"], help=hint)
    plugin.add_argument("--yes", "-y", action="store_true", help=_("confirm without being asked"))

    command("doctor", _("check the home, the logins, the plugins and the terminal"), "", session=False)
    completion = command("completion", _("print the script for a shell's Tab key"), "bash >> ~/.bashrc", session=False)
    completion.add_argument("shell", choices=["bash", "zsh", "fish"], help=_("your shell"))

    return parser


def _machine_option(parser: ArgumentParser, dest: str) -> None:
    """A command's options overwrite those given before it, so each place has a `dest` of its own."""
    hint = _("a machine to reach over SSH, `local`, or `all` for this one and those in the config; may be repeated")
    parser.add_argument("--on", metavar="MACHINE", dest=dest, action="append", default=[], help=hint)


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
