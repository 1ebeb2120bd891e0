"""From `--on` to the machines that a command listens to."""

import msgspec

from dsh_tui.cli.invocation import Invocation
from dsh_tui.fleet.entry import HERE
from dsh_tui.fleet.local import LocalSource
from dsh_tui.fleet.model import Source
from dsh_tui.store.settings import Machine


def sources_of(call: Invocation, *, stand_ins: bool = False) -> list[Source]:
    asked = [*call.args.on, *getattr(call.args, "also_on", ())] or [HERE]
    names = []
    for name in asked:
        if name == "all":
            names += [HERE, *call.settings.machines]
        else:
            names.append(name)
    sources: list[Source] = []
    for name in dict.fromkeys(names):
        if name == HERE:
            sources.append(LocalSource(call.home(), stand_ins=stand_ins))
        else:
            sources.append(_remote(call, name))
    return sources


def _remote(call: Invocation, name: str) -> Source:
    from dsh_tui.fleet.remote import RemoteSource
    from dsh_tui.fleet.ssh import Remote

    machine = call.settings.machines.get(name, Machine())
    home = machine.home or getattr(call.args, "home", None)
    return RemoteSource(Remote(name, msgspec.structs.replace(machine, home=home)).check())
