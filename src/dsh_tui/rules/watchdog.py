"""The watchdog's rule: continue a subagent once after its token limit, and tell its parent if it fails again."""

from collections.abc import Iterator

from dsh_tui.i18n import _
from dsh_tui.rules.acts import Act, Remark, Rules, ms
from dsh_tui.rules.hands_off import has_human_mail, is_driven, is_in_doubt, is_off_limits, is_own_subagent
from dsh_tui.state.messages import GUARD_CONTINUE, GUARD_NOTICE
from dsh_tui.state.report import Report
from dsh_tui.state.session import SessionState
from dsh_tui.state.watchdog import ChildNotes
from dsh_tui.text import one_line

CONTINUE_TEXT = (
    "[dsh-tui] Your last turn was cut short before you finished. Go on from where it stopped, "
    "without repeating finished work, and keep each reply short enough for the output limit."
)
_WHAT_NEXT = "Send it a message, split its work, or do the work yourself."


def continuation_id(child_id: str, child: SessionState) -> str:
    """The request id of an automatic continuation. A person's has `BY_HAND` added."""
    return f"{GUARD_CONTINUE}{child_id}-{child.turns}"


def recoveries(parent: Report, rules: Rules) -> Iterator[Act | Remark]:
    """What to do for each descendant of a session, the deepest first."""
    # Subagents can nest deeper than recursion could follow.
    pairs = []
    waiting = [(parent, child) for child in parent.children]
    while waiting:
        above, child = waiting.pop()
        pairs.append((above, child))
        if not is_off_limits(child):
            waiting += [(child, grandchild) for grandchild in child.children]
    for above, child in reversed(pairs):
        if found := recovery(above, child, rules):
            yield found


def recovery(parent: Report, child: Report, rules: Rules) -> Act | Remark | None:
    """What to do for one subagent."""
    state = child.state
    notes = parent.state.children.get(child.id, ChildNotes())
    if not is_own_subagent(parent.state, child):
        return None
    if has_lost_its_continuation(parent.state, child):
        return _notice(parent, child, rules, state.last_time, "the host stopped before it had finished")
    if not state.turn or state.turn_open or has_human_mail(child) or is_off_limits(child):
        return None
    ended = state.turn.ended
    due = ended + ms(rules.settle)

    if state.recovery.relay is None and state.recovery.at_limit:
        if rules.inside_host and notes.undelivered:
            return None  # the one attempt has been made
        if child.gate.due_at:
            # A gate that covers subagents has its chance first.
            due = max(due, child.gate.due_at + ms(rules.settle))
        return Act("continue", child, continuation_id(child.id, state), ended, due, child.reason, CONTINUE_TEXT)

    if state.recovery.end_after_relay and state.recovery.cut_short:
        return _notice(parent, child, rules, ended, f"failed again ({state.recovery.end_after_relay})")
    return None


def ended_with_host(parent: SessionState, child: Report) -> bool:
    """Whether a crash or a shutdown ended a subagent at its work, so that its parent waits for a report in vain."""
    turn = child.state.turn
    if turn is None or child.live is not False or is_in_doubt(child):
        return False
    if turn.end is None or child.state.recovery.is_under_way:
        return True
    # A shutdown stops it just as its parent would. But then no report follows.
    reported_at = parent.children.get(child.id, ChildNotes()).reported_at
    return turn.cause in ("disposed", "parent") and reported_at < turn.ended


def has_lost_its_continuation(parent: SessionState, child: Report) -> bool:
    """Whether a subagent was continued, and then ended with its host."""
    return child.state.recovery.relay is not None and ended_with_host(parent, child)


def _notice(parent: Report, child: Report, rules: Rules, since: int, outcome: str) -> Act | Remark | None:
    """The one notice that a continuation came to nothing."""
    notes = parent.state.children.get(child.id, ChildNotes())
    continued_by_us = rules.inside_host or child.state.recovery.relayed_by in ("guard", "person")
    if not continued_by_us or notes.failure_reported:
        return None
    reason = _("subagent {child} was continued and failed again").format(child=child.id)
    if is_driven(parent) and not rules.inside_host:
        return Remark(child, reason)
    label = one_line(child.state.recovery.label, 80)
    text = (
        f"[dsh-tui] This message is automatic. Subagent {child.id} ({label}) was continued after it hit the "
        f"output limit, and {outcome}. It will not be continued again. {_WHAT_NEXT}"
    )
    return Act("notice", parent, GUARD_NOTICE + child.id, since, since + ms(rules.settle), reason, text)


def undelivered_text(child: Report, cause: str) -> str:
    label = one_line(child.state.recovery.label, 80)
    return (
        f"[dsh-tui] This message is automatic. Subagent {child.id} ({label}) hit the output limit, and a request to "
        f"go on could not be delivered: {one_line(cause, 200)}. {_WHAT_NEXT}"
    )
