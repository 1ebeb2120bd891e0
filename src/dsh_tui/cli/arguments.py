"""argparse, speaking the user's language and never echoing a token."""

import argparse
import sys
from typing import NoReturn

from dsh_tui.cli.output import complain
from dsh_tui.errors import Exit
from dsh_tui.i18n import N_, _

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
