"""All the rules together: from one root session's report to what should be done, and when."""

from dsh_tui.i18n import _
from dsh_tui.rules.acts import Act, Remark, RuleContext, Rules
from dsh_tui.rules.boot import is_too_old, under_boot_rules
from dsh_tui.rules.gate import nudge
from dsh_tui.rules.hands_off import is_off_limits, is_supervised
from dsh_tui.rules.runaway import budget_act, loop_act
from dsh_tui.rules.watchdog import recoveries
from dsh_tui.state.report import Report


def decide(root: Report, rules: Rules, sight: RuleContext) -> list[Act | Remark]:
    """Acts may be due later. Subagents come first, since one that goes on will wake its parent."""
    # What our plugin does in a running host is left to it.
    plugin_jobs = root.surroundings.plugin_jobs
    if act := _restraint(root, plugin_jobs):
        if sight.held:
            return [act]
        return [Remark(root, _("it is held by a process that is not a logged-in host"), out_of_reach=True)]
    if is_off_limits(root) or is_supervised(root):
        return []
    wanted: list[Act | Remark | None] = []
    if "watchdog" not in plugin_jobs:
        wanted += recoveries(root, rules)
    if "gate" not in plugin_jobs:
        wanted.append(nudge(root, rules, sight))
    decided: list[Act | Remark] = []
    for item in wanted:
        if isinstance(item, Act):
            item = under_boot_rules(item, root, rules, sight)
        if item and not is_too_old(item, rules, sight.now):
            decided.append(item)
    # Ctrl+C logs nothing, so a headless run that a person stopped looks just like one that crashed.
    if decided and root.state.inbox.is_headless and not rules.headless:
        return [Remark(root, _("it was run headless; name it to have it guarded"))]
    return decided


def _restraint(root: Report, plugin_jobs: frozenset[str]) -> Act | None:
    """What holds a session back comes before all that would drive it on."""
    for job, rule in (("budget", budget_act), ("loop", loop_act)):
        if job not in plugin_jobs and root.live is not False and (act := rule(root)):
            return act
    return None
