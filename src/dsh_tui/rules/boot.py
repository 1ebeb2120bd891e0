"""The boot rules: which old sessions may be woken, and how soon."""

from msgspec.structs import replace

from dsh_tui.i18n import _
from dsh_tui.rules.acts import Act, Remark, RuleContext, Rules, ms
from dsh_tui.rules.hands_off import is_driven
from dsh_tui.state.report import Report

# A host that was seen to hold a session may have written for this much longer before it died.
_LAST_WORDS_MS = 5000


def last_activity(root: Report) -> int:
    """When a session or any of its subagents last wrote."""
    return max([root.state.last_time, *(child.report.state.last_time for child in root.subagents())])


def is_lockless(report: Report) -> bool:
    """Whether DSH 0.1 wrote it. There only asking tells who holds a session, and a second writer ruins the log."""
    return report.state.header is not None and report.state.header.version == 0


def under_boot_rules(act: Act, root: Report, rules: Rules, sight: RuleContext) -> Act | Remark | None:
    """The act as it may be done. It is a revival, unless we saw its cause on a host that still has the session."""
    target = act.target.state
    was_repaired = act.kind == "nudge" and target.turn is not None and target.turn.end == "interrupted"
    was_seen = act.since >= max(sight.started, root.state.loaded_at)
    if sight.held and was_seen and not was_repaired:
        return act

    if not sight.held:
        if _is_held_by_stranger(root, sight):
            return Remark(act.target, _("it is held by a process that is not a logged-in host"), out_of_reach=True)
        # A driven session is not ours to load, and only a root can be loaded.
        if is_driven(root) or act.target.parent not in (None, root.id):
            return None
        quiet_since = last_activity(root)
    elif act.kind == "nudge":
        quiet_since = max(act.since, target.last_time)
    else:
        quiet_since = act.since
    return replace(act, due=max(act.due, quiet_since + ms(rules.min_idle)), revival=True)


def is_too_old(item: Act | Remark, rules: Rules, now: int) -> bool:
    """Judged by the turn's end, since the log's last event is new as soon as someone opens an old session."""
    state = item.target.state
    if isinstance(item, Act):
        ended = item.since
    elif state.turn and state.turn.ended:
        ended = state.turn.ended
    else:
        ended = state.last_time
    return now - ended > ms(rules.max_age)


def _is_held_by_stranger(root: Report, sight: RuleContext) -> bool:
    if is_lockless(root):
        return last_activity(root) > max(sight.started, sight.held_at + _LAST_WORDS_MS)
    return bool(root.live)
