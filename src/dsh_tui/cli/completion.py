"""`completion`: the shell's Tab key, sessions included."""

from argparse import Action, ArgumentParser, Namespace
from contextlib import suppress
from typing import Any

from argcomplete.completers import FilesCompleter
from argcomplete.finders import CompletionFinder
from argcomplete.shell_integration import shellcode

from dsh_tui.cli.invocation import Invocation
from dsh_tui.errors import Exit, Problem
from dsh_tui.i18n import _
from dsh_tui.log.head import read_head
from dsh_tui.log.home import newest_first
from dsh_tui.store.settings import Settings
from dsh_tui.text import one_line

_OFFERED = 30


def run(call: Invocation) -> int:
    print(shellcode(["dsh-tui", "dshmon"], shell=call.args.shell))
    return Exit.DONE


def complete(parser: ArgumentParser, settings: Settings) -> None:
    """Answers the shell, and exits."""

    def values(prefix: str, action: Action, parsed_args: Namespace, **more: Any) -> object:
        if action.metavar == "SESSION" and "/" not in prefix:
            return _sessions(Invocation(parsed_args, settings), prefix)
        if action.metavar in ("SESSION", "DIR"):
            return FilesCompleter()(prefix, action=action, parsed_args=parsed_args, **more)
        return []

    CompletionFinder()(parser, default_completer=values, always_complete_options=False)  # type: ignore[arg-type]


def _sessions(call: Invocation, prefix: str) -> dict[str, str]:
    offered = {"latest": _("the session that was written last")}
    with suppress(Problem):
        matching = [
            session for session in call.home().sessions() if session.name.startswith((prefix, f"session-{prefix}"))
        ]
        for session in newest_first(matching)[:_OFFERED]:
            name = session.name
            if not (prefix and name.startswith(prefix)):
                name = name.removeprefix("session-")
            offered[one_line(name)] = one_line(read_head(session).title, 60)
    return offered
