"""`doctor`: what is wrong with the set-up, and what to do about it. It changes nothing and loads no session."""

import sys

from dsh_tui.cli.invocation import Invocation
from dsh_tui.cli.output import Output, speaks_utf8
from dsh_tui.cli.terminal import check_keys
from dsh_tui.doctor import Finding, Level
from dsh_tui.doctor.home import home_findings
from dsh_tui.doctor.hosts import check_hosts
from dsh_tui.doctor.machine import command_findings, terminal_findings
from dsh_tui.doctor.plugins import plugin_findings
from dsh_tui.errors import Exit, Problem
from dsh_tui.i18n import _
from dsh_tui.text import Span, one_line

_GLYPHS: dict[Level, Span] = {
    "ok": ("✓", "good"),
    "note": ("○", "dim"),
    "warning": ("◆", "warn"),
    "error": ("✗", "bad"),
}


def run(call: Invocation) -> int:
    check_keys(call)
    try:
        home = call.home()
        about_home = list(home_findings(home))
    except Problem as problem:
        home = None
        about_home = [Finding("error", str(problem))]
    hosts, about_hosts = check_hosts()
    sections = {
        _("Home"): about_home,
        _("Hosts"): about_hosts,
        _("Plugins"): list(plugin_findings(home, hosts)),
        _("Terminal"): list(terminal_findings(utf8=speaks_utf8(sys.stdout))),
        _("Command"): list(command_findings()),
    }
    return print_findings(call.output, sections)


def print_findings(output: Output, sections: dict[str, list[Finding]]) -> int:
    """Print findings under their headings, and return the exit code that they call for."""
    for title, findings in sections.items():
        output.say(title, "bold")
        for finding in findings:
            output.lines([[("  ", ""), _GLYPHS[finding.level], (" " + one_line(finding.text), "")]])
            if finding.remedy:
                output.say(f"    → {finding.remedy}", "dim")
    failed = any(finding.level == "error" for findings in sections.values() for finding in findings)
    return Exit.FAILED if failed else Exit.DONE
