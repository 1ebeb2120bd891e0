"""From `--on` to the machines that a command listens to."""

import dataclasses

from dsh_tui.cli.invocation import Invocation
from dsh_tui.fleet.entry import HERE
from dsh_tui.fleet.local import LocalSource
from dsh_tui.fleet.model import Source
from dsh_tui.store.settings import Machine


def sources_of(call: Invocation, *, stand_ins: bool = False) -> list[Source]:
    asked = [*call.args.on, *getattr(call.args, "also_on", ())] or [HERE]
    everywhere = [HERE, *call.settings.machines]
    names = dict.fromkeys(name for each in asked for name in (everywhere if each == "all" else [each]))
    return [LocalSource(call.home(), stand_ins=stand_ins) if name == HERE else _remote(call, name) for name in names]


def _remote(call: Invocation, name: str) -> Source:
    from dsh_tui.fleet.remote import RemoteSource
    from dsh_tui.fleet.ssh import Remote

    machine = call.settings.machines.get(name, Machine())
    home = machine.home or getattr(call.args, "home", None)
    return RemoteSource(Remote(name, dataclasses.replace(machine, home=home)).check())
