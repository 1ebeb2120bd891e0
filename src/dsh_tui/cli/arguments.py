"""argparse, speaking the user's language and never echoing a token."""

import argparse
import sys
from typing import NoReturn

from dsh_tui.cli.output import complain
from dsh_tui.errors import Exit
from dsh_tui.i18n import N_, _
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


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        complain(f"{self.prog}: {message}")
        sys.exit(Exit.USAGE)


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
