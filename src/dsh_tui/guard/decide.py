"""The guard's whole policy: from one root session's report to what should be sent, and when. Pure."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.actions.relay import continuation_id
from dsh_tui.guard.acts import Act, Remark, notice_text, nudge_text
from dsh_tui.guard.rules import Rules, ms
from dsh_tui.i18n import _
from dsh_tui.log.shapes import failure_text
from dsh_tui.state.messages import GUARD_NOTICE, GUARD_NUDGE, Sender
from dsh_tui.state.report import Report
from dsh_tui.state.watchdog import ChildNotes

_PASSING_ERRORS = ("SERVER", "RATE_LIMIT", "STREAM_CLOSED")
# A host that was seen to hold a session may have written for this much longer before it died.
_LAST_WORDS_MS = 5000


class Sight(Struct, frozen=True):
    """What the guard knows beyond the report."""

    now: int
    started: int
    # Whether a logged-in host holds the root session, and when one was last seen to.
    held: bool
    held_at: int = 0


def decide(root: Report, rules: Rules, sight: Sight) -> list[Act | Remark]:
    """Acts may be due later. Subagents come first, since one that goes on will wake its parent."""
    if _off_limits(root) or (root.task and root.task.task.enabled and not root.task.task.finished):
        return []
    found = [*_recoveries(root, rules), *_nudges(root, rules, sight)]
    timed = (_timed(item, root, rules, sight) if isinstance(item, Act) else item for item in found)
    return [item for item in timed if item and sight.now - _ended(item) <= ms(rules.max_age)]


def last_activity(root: Report) -> int:
    return max([root.state.last_time, *(child.report.state.last_time for child in root.subagents())])


def is_lockless(report: Report) -> bool:
    """Written by DSH 0.1, where only asking tells who holds a session, and a second writer ruins the log."""
    return report.state.header is not None and report.state.header.version == 0


def _off_limits(report: Report) -> bool:
    """A person has the say here, or the evidence is in doubt."""
    state = report.state
    doubtful = report.status == "unreadable" or bool(state.ends_in_damage or state.in_doubt or report.around.warnings)
    stopped = state.gate.stopped_by_person or (state.turn is not None and state.turn.end == "aborted")
    # A subagent may have inherited a goal or a task, which are not its own.
    if state.is_subagent:
        return doubtful or stopped or any(need.call for need in report.needs)
    return doubtful or stopped or bool(report.needs) or report.pause.state != "none" or report.pause.did_not_land


def _is_driven(report: Report) -> bool:
    """By the real gate or a goal, either of which would take our message for a person's."""
    goal = report.state.goal
    gated = report.state.gate.present and report.around.gate.settings.enabled
    return gated or (goal is not None and goal.phase == "active" and not report.state.is_subagent)


def _has_human_mail(report: Report) -> bool:
    return any(message.sender is Sender.HUMAN for _target, message in report.state.queued)


def _recoveries(parent: Report, rules: Rules) -> Iterator[Act | Remark]:
    for child in parent.children:
        if _off_limits(child):
            continue
        yield from _recoveries(child, rules)
        state, recovery = child.state, child.state.recovery
        if recovery.mode != "continuable" or not state.turn or state.turn_open or _has_human_mail(child):
            continue
        ended, due = state.turn.ended, state.turn.ended + ms(rules.settle)
        if recovery.relay is None and recovery.at_limit:
            if child.gate.due_at:  # the real gate has its chance first
                due = max(due, child.gate.due_at + ms(rules.settle))
            yield Act("continue", child, continuation_id(child.id, state), ended, due, child.reason)
        elif recovery.relayed_by in ("guard", "person") and recovery.end_after_relay and recovery.cut_short:
            if parent.state.children.get(child.id, ChildNotes()).failure_reported:
                continue
            reason = _("subagent {child} was continued and failed again").format(child=child.id)
            if _is_driven(parent):
                yield Remark(child, reason)
            else:
                yield Act("notice", parent, GUARD_NOTICE + child.id, ended, due, reason, notice_text(child))


def _nudges(root: Report, rules: Rules, sight: Sight) -> Iterator[Act | Remark]:
    state, gate, turn = root.state, root.state.gate, root.state.turn
    if not (turn and state.header) or _is_driven(root) or _has_human_mail(root) or _awaits_child(root, sight):
        return
    if turn.end is None and (sight.held or (root.live and not is_lockless(root))):
        return  # it is running
    if turn.end is not None and gate.reason is None:
        return  # a person has written since
    end, since = turn.end or "interrupted", turn.ended or state.last_time
    request_id = f"{GUARD_NUDGE}{root.id}-{state.turns}"
    if since < state.header.created_at or state.has_request(request_id):
        return  # a fork's inherited turn, or one that has had its nudge

    code = turn.error.code if turn.error else ""
    if end == "error" and not (code in _PASSING_ERRORS or "TIMEOUT" in code):
        yield Remark(root, _("this error will not pass by itself: {error}").format(error=failure_text(turn.error)))
        return
    unfinished = end == "completed" and rules.open_todos and state.open_todos and not state.jobs
    if not (unfinished or end in ("error", "max-tokens", "interrupted")):
        return
    out_of_room = end == "max-tokens" and gate.guard_limit_nudges >= rules.max_limit_nudges
    if out_of_room or gate.guard_nudges >= rules.max_nudges:
        yield Remark(root, _("no nudges are left until a person writes to it"))
        return
    reason = _("todos are still open") if unfinished else root.reason if turn.end else _("its host died during a turn")
    due = since + ms(rules.delay) * 2**gate.guard_nudges
    yield Act("nudge", root, request_id, since, due, reason, nudge_text(end, state.open_todos))


def _awaits_child(root: Report, sight: Sight) -> bool:
    """A subagent at work in the root's own host will wake it."""
    states = (child.report.state for child in root.subagents())
    busy = (state for state in states if state.turn_open or state.recovery.relay == "queued")
    return sight.held and any(state.last_time >= root.state.loaded_at for state in busy)


def _timed(act: Act, root: Report, rules: Rules, sight: Sight) -> Act | Remark | None:
    """Put under the boot rules whatever did not happen before our eyes, on a host that still has the session."""
    turn = act.target.state.turn
    repaired = act.kind == "nudge" and turn is not None and turn.end == "interrupted"
    if sight.held and not repaired and act.since >= max(sight.started, root.state.loaded_at):
        return act
    quiet_since = max(act.since, act.target.state.last_time if act.kind == "nudge" else 0)
    if not sight.held:
        quiet_since = last_activity(root)
        written_by_stranger = quiet_since > max(sight.started, sight.held_at + _LAST_WORDS_MS)
        elsewhere = written_by_stranger if is_lockless(root) else root.live
        if elsewhere:
            return Remark(act.target, _("it is held by a process that is not a logged-in host"), out_of_reach=True)
        if _is_driven(root) or act.target.parent not in (None, root.id):
            return None  # the first is not ours to load, and only a root can be loaded
    return replace(act, due=max(act.due, quiet_since + ms(rules.min_idle)), revival=True)


def _ended(item: Act | Remark) -> int:
    """Not the log's last event, which is new as soon as someone opens an old session."""
    if isinstance(item, Act):
        return item.since
    state = item.target.state
    return (state.turn.ended if state.turn else 0) or state.last_time
