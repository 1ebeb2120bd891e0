"""Our own plugin and the third parties' four: whether each is installed, and works on the hosts logged in."""

from collections.abc import Iterator
from typing import NamedTuple

from dsh_tui.doctor import Finding
from dsh_tui.doctor.hosts import CheckedHost
from dsh_tui.doctor.own_plugin import own_plugin_findings
from dsh_tui.i18n import N_, _
from dsh_tui.log.home import Home
from dsh_tui.plugin.install import read_note
from dsh_tui.sessions.third_party import installed


class _Plugin(NamedTuple):
    """A third party's plugin, and the faults that it is known to have."""

    name: str
    # The command that shows it to be running, if it has one.
    command: str | None
    without_it: str
    # The host generation and plugin version (None for any) that are known not to work together, and why.
    broken: tuple[str, str | None, str] | None


_PLUGINS = [
    _Plugin(
        "dsh-task-control",
        "pause",
        N_("Pause, resume and cancel use the host's own stop."),
        ("0.2", "0.1.0", N_("Remove it: the host disables it, and if forced on, its /resume stops the log for good.")),
    ),
    _Plugin(
        "dsh-task-supervisor",
        "task",
        N_("The plan pane draws todo lists, team tasks, workflows and subagents."),
        ("0.1", None, N_("Upgrade DSH: the supervisor is built for 0.2.")),
    ),
    _Plugin("dsh-task-gate", None, N_("`dsh-tui guard` nudges a session that stops."), None),
    _Plugin(
        "dsh-subagent-watchdog",
        None,
        N_("`dsh-tui guard` continues a subagent that hits its token limit."),
        ("0.2", "0.1.0", N_("Remove it and run `dsh-tui guard`: it cannot continue a subagent on this host.")),
    ),
]


def plugin_findings(home: Home | None, hosts: list[CheckedHost]) -> Iterator[Finding]:
    if home:
        yield from own_plugin_findings(home, hosts)
    has_ours = home is not None and read_note(home.path) is not None
    for plugin in _PLUGINS:
        versions = sorted({copy.version for copy in installed(home, plugin.name)}) if home else []
        label = " ".join([plugin.name, *versions])
        found = [finding for host in hosts if (finding := _on_host(plugin, label, versions, host))]
        if found:
            yield from found
        elif versions and not hosts:
            yield Finding(
                "note", _("{plugin} is installed.").format(plugin=label), _("Log in to check it against its host.")
            )
        elif versions:
            yield Finding("ok", _("{plugin} is installed, and no fault is known on this host.").format(plugin=label))
        elif not has_ours:
            yield Finding(
                "note", _("{plugin} is in no profile of this home.").format(plugin=label), _(plugin.without_it)
            )


def _on_host(plugin: _Plugin, label: str, versions: list[str], host: CheckedHost) -> Finding | None:
    names = {"plugin": label, "address": host.address}
    if plugin.broken and versions:
        generation, version, remedy = plugin.broken
        if host.abilities.generation.startswith(generation) and (version is None or version in versions):
            return Finding("warning", _("{plugin} does not work on {address}.").format(**names), _(remedy))
    if plugin.command is None or host.commands is None:
        return None
    if plugin.command in host.commands:
        return Finding("ok", _("{plugin} is running on {address}.").format(**names))
    if versions:
        remedy = _("Read the start of that host's output: a plugin that fails to load is only a warning there.")
        return Finding("warning", _("{plugin} is installed, but not running on {address}.").format(**names), remedy)
    return None
