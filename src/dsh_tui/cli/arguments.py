"""argparse, speaking the user's language and never echoing a token."""

import argparse
import os
import sys
from collections.abc import Iterable
from typing import Any, NoReturn

from dsh_tui.cli.output import complain
from dsh_tui.errors import Exit, UsageProblem
from dsh_tui.i18n import N_, _
from dsh_tui.text import joined
from dsh_tui.units import now_ms

# Python ships no translations of argparse's own words, so they are in our catalogue.
ARGPARSE_WORDS = (
    N_("usage: "),
    N_("options"),
    N_("positional arguments"),
    N_("show this help message and exit"),
    N_("the following arguments are required: %s"),
    N_("unrecognized arguments: %s"),
    N_("expected one argument"),
    N_("not allowed with argument %s"),
    N_("argument %(argument_name)s: %(message)s"),
    N_("invalid choice: %(value)r (choose from %(choices)s)"),
)
vars(argparse)["_"] = _
# What other tools call our commands.
_SYNONYMS = {
    "list": "ls",
    "ps": "ls",
    "open": "attach",
    "show": "status",
    "tail": "log",
    "stop": "cancel",
    "send": "say",
}


class Parser(argparse.ArgumentParser):
    """An argument parser whose errors come with the typed command's usage, and a guess at what was meant."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        # argparse would hand a command's unknown options up, and complain with the usage of the whole program.
        parsed, unknown = super().parse_known_args(args, namespace)
        if unknown and "_ARGCOMPLETE" not in os.environ:
            options = [option for action in self._actions for option in action.option_strings]
            message = _("unrecognized arguments: %s") % " ".join(unknown)
            self.error(_with_guess(message, unknown[0].partition("=")[0], options))
        return parsed, unknown

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.dest == "command" and action.choices and value not in action.choices:
            message = _("there is no command “{name}”").format(name=value)
            self.error(_with_guess(message, _SYNONYMS.get(value, value), action.choices, _("See dsh-tui --help.")))
        super()._check_value(action, value)

    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        complain(f"{self.prog}: {message}")
        sys.exit(Exit.USAGE)


def _with_guess(message: str, typed: str, known: Iterable[str], otherwise: str = "") -> str:
    import difflib  # only a mistake needs it

    guesses = difflib.get_close_matches(typed, list(known), n=1, cutoff=0.65)
    advice = _("Did you mean “{name}”?").format(name=guesses[0]) if guesses else otherwise
    return joined(". ", message, advice)


def statuses(text: str) -> list[str]:
    """The type of an option that takes STATUS[,STATUS]."""
    from dsh_tui.fleet.entry import STATUS_NAMES  # `--help` does without the fold

    names = [name.strip() for name in text.split(",")]
    if unknown := [name for name in names if name not in STATUS_NAMES]:
        message = _("There is no status “{name}”. Choose from: {names}.")
        raise UsageProblem(message.format(name=unknown[0], names=", ".join(STATUS_NAMES)))
    return names


def add_since(parser: argparse.ArgumentParser, summary: str) -> None:
    """Add `--since WHEN`. Its value is a moment in epoch milliseconds, or None."""
    hint = _("{summary}: 12h, 2d, today, yesterday, a time or a date").format(summary=summary)
    parser.add_argument("--since", metavar="WHEN", type=_moment, help=hint)


def _moment(text: str) -> int:
    from dsh_tui.when import parse_when  # few commands need the calendar

    try:
        return parse_when(text, now_ms())
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
