"""Each login, and what its host is."""

import asyncio
from typing import NamedTuple

from dsh_tui.doctor import Finding
from dsh_tui.errors import Problem
from dsh_tui.host.abilities import Abilities
from dsh_tui.host.client import HostClient
from dsh_tui.host.errors import HostProblem, NoLogin
from dsh_tui.i18n import _
from dsh_tui.state.plugin import COMMAND_MARK
from dsh_tui.store.logins import Login, load_logins

_PATIENCE_S = 5


class CheckedHost(NamedTuple):
    """What `doctor` found out about a logged-in host."""

    address: str
    abilities: Abilities
    # Those of the host and of third parties. None if it holds no session that could be asked without being loaded.
    commands: set[str] | None


def check_hosts() -> tuple[list[CheckedHost], list[Finding]]:
    async def check_all(logins: list[Login]) -> list[CheckedHost | Problem]:
        return await asyncio.gather(*map(_check_host, logins))

    try:
        seen = asyncio.run(check_all(load_logins()))
    except Problem as problem:
        seen = [problem]
    hosts = []
    findings = []
    for one in seen:
        if isinstance(one, Problem):
            findings.append(Finding("error", str(one)))
            continue
        hosts.append(one)
        text = _("{address} is DSH {version} and accepts the login.")
        findings.append(Finding("ok", text.format(address=one.address, version=one.abilities.generation)))
    return hosts, findings or [Finding("warning", str(NoLogin()))]


async def _check_host(login: Login) -> CheckedHost | Problem:
    try:
        async with HostClient(login, _PATIENCE_S) as client:
            roots = [name for name in await client.held_sessions() if name.startswith("session-")]
            commands = None
            if roots:
                listed = await client.load_commands(roots[0])
                commands = {command.name for command in listed if not command.description.endswith(COMMAND_MARK)}
            return CheckedHost(login.address, client.abilities, commands)
    except HostProblem as problem:
        return problem
