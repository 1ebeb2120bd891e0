"""Our own plugin: whether it is installed and current, whether it runs, and who does each job."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from dsh_tui import __version__
from dsh_tui.doctor import Finding
from dsh_tui.doctor.hosts import CheckedHost
from dsh_tui.errors import Problem
from dsh_tui.i18n import N_, _, ngettext
from dsh_tui.log.home import Home, log_format
from dsh_tui.plugin.install import BRIDGE, PROFILES, InstallNote, bundle_folder, listed_bundles, read_note
from dsh_tui.store.folders import config_dir
from dsh_tui.store.plugin_status import BridgeStatus, read_statuses
from dsh_tui.units import clock

# What each job does, and the third party's plugin that ours stands aside for.
JOBS = {
    "pause": (N_("/pause, /resume and /cancel hold a session and its subagents"), "dsh-task-control"),
    "gate": (N_("an agent must say how its turn ended, and is nudged if it does not"), "dsh-task-gate"),
    "watchdog": (N_("a subagent that hits its token limit is continued once"), "dsh-subagent-watchdog"),
    "task": (N_("/task carries an approved plan to a checked result"), "dsh-task-supervisor"),
    "budget": (N_("a session is paused at its budget"), ""),
    "loop": (N_("a session that goes round in a loop is paused"), ""),
}
_SUPPORTED = re.compile(r"0\.(2\.1|1\.5)(?!\d)")
# DSH 0.1.5 was the first to write this format.
_OLDEST_FORMAT = 3
_INSTALL = N_("Run `dsh-tui plugin install`.")


def require_supported_host(home: Home, hosts: list[CheckedHost]) -> None:
    """Raise the reason why the plugin cannot be installed. A running host is the best witness, then `dsh`."""
    refusal = _("The plugin needs DSH 0.2.1 or 0.1.5, and {reason}. Nothing was written; `dsh-tui guard` still works.")
    reason = None
    if hosts:
        if old := next((host for host in hosts if not host.abilities.takes_our_plugin), None):
            reason = _("the host at {address} is {version}").format(
                address=old.address, version=old.abilities.generation
            )
    elif version := _version_of_dsh():
        if not _SUPPORTED.match(version):
            reason = _("`dsh --version` says {version}").format(version=version)
    elif (newest := _newest_format(home)) is None:
        reason = _("nothing tells which one you run: put `dsh` on your PATH, or log in to a host")
    elif newest < _OLDEST_FORMAT:
        reason = _("this home's logs were written by an older one")
    if reason:
        raise Problem(refusal.format(reason=reason))


def _version_of_dsh() -> str | None:
    if (program := shutil.which("dsh")) is None:
        return None
    try:
        # The launcher from PyPI wants a home, though it does not touch it for this.
        environment = {"DSH_HOME": os.devnull} | dict(os.environ)
        printed = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=30, env=environment)
    except (OSError, subprocess.TimeoutExpired):
        return None
    if not re.fullmatch(r"\d+\.\d+\.\d+\S*\s*", printed.stdout):
        return None  # other programs are called dsh too
    return printed.stdout.strip()


def _newest_format(home: Home) -> int | None:
    formats = (log_format(path.name) for path in home.path.glob("sessions/*/*/session*"))
    return max((number for number in formats if number is not None), default=None)


def own_plugin_findings(home: Home, hosts: list[CheckedHost]) -> Iterator[Finding]:
    note = read_note(home.path)
    try:
        listed = {profile: listed_bundles(home.path, profile) for profile in PROFILES}
    except (Problem, OSError) as problem:
        yield Finding("error" if note else "note", str(problem))
        return
    if note is None and any(listed.values()):
        yield Finding("error", _("dsh-tui's plugin is named in a profile, but its files are missing."), _(_INSTALL))
        return
    if note is None:
        remedy = _("`dsh-tui plugin install` adds a true pause, the gate, the watchdog and supervised tasks.")
        yield Finding("note", _("dsh-tui's plugin is not installed."), remedy)
        return

    faults = list(_install_faults(home, note, listed))
    yield from faults or [Finding("ok", _("dsh-tui's plugin {version} is installed.").format(version=note.version))]
    statuses = read_statuses(Path(note.config.status_folder))
    for status in statuses:
        yield from _host_findings(status, note)
    if not statuses and hosts:
        remedy = _("If that host serves this home, restart it and read the start of its output.")
        yield Finding("warning", _("A host is running, but none has loaded the plugin."), remedy)
    elif not statuses:
        remedy = _(
            "It starts with `dsh web` and `dsh headless`. A DSH 0.1.5 that is already running must be restarted."
        )
        yield Finding("note", _("No host is running it now."), remedy)


def _install_faults(home: Home, note: InstallNote, listed: dict[str, list[str]]) -> Iterator[Finding]:
    config = note.config
    for profile, names in listed.items():
        if config.install not in names:
            text = _("The {profile} profile no longer names the plugin.").format(profile=profile)
            yield Finding("warning", text, _(_INSTALL))
    if not os.access(config.command[0], os.X_OK):
        text = _("The plugin's Python is gone: {path}. Paused sessions stay paused.").format(path=config.command[0])
        yield Finding("error", text, _(_INSTALL))
    bridge = bundle_folder(home.path, config.install) / BRIDGE.name
    if note.version != __version__ or not bridge.exists() or bridge.read_bytes() != BRIDGE.read_bytes():
        text = _("The install is stale: it was made by another copy of dsh-tui ({version}).")
        yield Finding("warning", text.format(version=note.version), _(_INSTALL))
    if (folder := config.env["DSHMON_CONFIG_DIR"]) != str(config_dir().absolute()):
        text = _("The plugin reads its config from {path}, and this command does not.").format(path=folder)
        yield Finding("warning", text, _(_INSTALL))


def _host_findings(status: BridgeStatus, note: InstallNote) -> Iterator[Finding]:
    host = _("host {pid}").format(pid=status.host_pid)
    last_words = status.failure.splitlines()[-1] if status.failure else _("it has not answered yet")
    if status.install != note.config.install:
        yield Finding("warning", _("In {host} an earlier install still runs.").format(host=host), _("Restart it."))
    if status.fault:
        text = _("In {host} the bridge met a fault: {fault}").format(host=host, fault=status.fault)
        yield Finding("warning", text, _("That host's hooks may have changed. Its sessions go on without them."))
    if status.pid is None or status.report is None:
        text = _("In {host} the plugin's process is not running: {cause}").format(host=host, cause=last_words)
        yield Finding("error", text, _("Sessions go on without it, and paused ones stay paused."))
        return
    if status.failures:
        text = ngettext(
            "In {host} the process was restarted {count} time, last at {time}: {cause}",
            "In {host} the process was restarted {count} times, last at {time}: {cause}",
            status.failures,
        )
        yield Finding(
            "warning", text.format(host=host, count=status.failures, time=clock(status.failed_at), cause=last_words)
        )
    report = status.report
    if report.config_fault:
        yield Finding("error", report.config_fault, _("The plugin keeps its last good settings until this is mended."))
    if report.fault:
        yield Finding("warning", _("In {host} a job failed: {fault}").format(host=host, fault=report.fault))
    for job, job_status in report.jobs.items():
        names = {"job": job, "host": host, "other": JOBS[job][1] if job in JOBS else ""}
        if job_status == "on":
            yield Finding("ok", _("{job}: done by dsh-tui's plugin, in {host}.").format(**names))
        elif job_status == "aside":
            yield Finding("ok", _("{job}: done by {other}, in {host}; ours stands aside.").format(**names))
        else:
            yield Finding("note", _("{job}: off in config.toml.").format(**names))
