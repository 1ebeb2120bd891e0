"""What a command is given."""

import os
from argparse import Namespace
from typing import NamedTuple

from dsh_tui.cli.output import Output
from dsh_tui.log.home import Home, Session
from dsh_tui.store.settings import Settings


class Invocation(NamedTuple):
    """One run of a command: its arguments and settings, and the home, session and output that they name."""

    args: Namespace
    settings: Settings

    @property
    def ascii(self) -> bool:
        return self.settings.ascii or "ascii" in self.args

    @property
    def output(self) -> Output:
        return Output(ascii_only=self.ascii)

    def home(self) -> Home:
        return Home.locate(getattr(self.args, "home", None), os.environ.get("DSH_HOME"), self.settings.home)

    def session(self, wanted: str | None = None) -> Session:
        from dsh_tui.sessions.resolve import resolve

        return resolve(self.args.session if wanted is None else wanted, self.home)
