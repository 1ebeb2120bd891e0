"""`plugin install`, `plugin remove` and `plugin status`."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from dsh_tui.cli.doctor import print_findings
from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import complain
from dsh_tui.doctor.hosts import check_hosts
from dsh_tui.doctor.own_plugin import JOBS, own_plugin_findings, require_supported_host
from dsh_tui.errors import Exit, Problem, UsageProblem
from dsh_tui.i18n import N_, _
from dsh_tui.plugin import install
from dsh_tui.store.plugin_status import read_statuses, remove_dead_statuses

# A running host applies a change to its profile within about two seconds.
_APPLY_SECONDS = 15


def run(call: Invocation) -> int:
    if call.args.verb == "status":
        return _status(call)
    if "read_only" in call.args:
        raise Problem(_("Nothing was written: --read-only turns off every action."))
    try:
        if call.args.verb == "install":
            return _install(call)
        return _remove(call)
    except OSError as error:
        raise Problem(f"{error.filename or call.home().path}: {error.strerror}") from None


def _status(call: Invocation) -> int:
    hosts, _findings = check_hosts()
    return print_findings(call.output, {_("Plugin"): list(own_plugin_findings(call.home(), hosts))})


def _install(call: Invocation) -> int:
    home = call.home()
    hosts, _findings = check_hosts()
    require_supported_host(home, hosts)
    config = install.bridge_config(home.path)
    output = call.output
    output.say(_("This writes:"), "bold")
    for path in install.paths_to_write(home.path, config):
        output.say(f"  {path}")
    output.say(
        _("`dsh web` and `dsh headless` will then run {python}, for these jobs:").format(python=sys.executable), "bold"
    )
    turned_off = {"gate": not call.settings.gate.enabled, "watchdog": not call.settings.watchdog.enabled}
    for name, (summary, _other) in JOBS.items():
        if turned_off.get(name):
            summary = N_("off in config.toml")
        output.say(f"  {name:<9} {_(summary)}")
    output.say(_("Nudges, continuations and reviews are requests to the model, and cost tokens."), "dim")
    _confirm(call)

    folder = Path(config.status_folder)
    remove_dead_statuses(folder)
    is_running = bool(hosts or read_statuses(folder))
    install.install(home.path, config)

    def is_loaded() -> bool:
        return any(one.install == config.install and (one.pid or one.failures) for one in read_statuses(folder))

    unaware = [host for host in hosts if not host.abilities.reloads_bundles]
    if unaware and not is_loaded():
        notice = _("Installed, but not in effect until you restart the host at {address}, which is DSH {version}.")
        for host in unaware:
            output.say(notice.format(address=host.address, version=host.abilities.generation), "warn")
        return Exit.DONE
    if is_running:
        _wait(is_loaded)
    return _status(call)


def _remove(call: Invocation) -> int:
    home = call.home().path
    note = install.read_note(home)
    manifests = [install.manifest_path(home, name) for name in install.PROFILES if install.listed_bundles(home, name)]
    output = call.output
    if not (manifests or install.bundle_folders(home)):
        output.say(_("dsh-tui's plugin is not installed."))
        return Exit.DONE
    output.say(_("This takes the plugin out of:"), "bold")
    for path in [*install.bundle_folders(home), *manifests]:
        output.say(f"  {path}")
    output.say(_("Tasks stop. A paused session stays still, but the next message to it will start it."), "dim")
    _confirm(call)

    install.remove(home)
    if note and not _wait(lambda: not read_statuses(Path(note.config.status_folder))):
        output.say(_("Removed. A host that is running keeps it until it is restarted."))
    else:
        output.say(_("Removed."))
    return Exit.DONE


def _confirm(call: Invocation) -> None:
    if call.args.yes:
        return
    if not sys.stdin.isatty():
        raise UsageProblem(_("Nothing was written: there is no terminal to ask on. Add --yes to confirm."))
    complain(_("y goes ahead; anything else does nothing:"))
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Problem(_("Nothing was written."))


def _wait(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _APPLY_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True
