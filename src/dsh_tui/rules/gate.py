"""The gate's rule for a session that declares nothing: nudge it when a turn ends for a reason that will pass."""

from dsh_tui.i18n import _
from dsh_tui.log.shapes import Failure, failure_text
from dsh_tui.rules.acts import Act, Remark, RuleContext, Rules, ms
from dsh_tui.rules.boot import is_lockless
from dsh_tui.rules.hands_off import has_human_mail, is_driven
from dsh_tui.rules.lost import attachments_of, is_urgent, owed, with_lost
from dsh_tui.state.gate import OUTAGE, Gate
from dsh_tui.state.messages import GUARD_NUDGE
from dsh_tui.state.report import Report
from dsh_tui.text import one_line

# The errors that the host itself retries for a while, beside time-outs.
_PASSING_ERRORS = ("SERVER", "RATE_LIMIT", "STREAM_CLOSED", "EMPTY_RESPONSE", OUTAGE)
# With the default delay, these try every eight minutes for thirteen hours.
_OUTAGE_DOUBLINGS = 4
_OUTAGE_NUDGES = 100
_TODOS_NAMED = 20
CAUSES = {
    "error": "Your last turn ended in a temporary model error.",
    "max-tokens": "Your last turn hit the output limit, so keep each reply shorter.",
    "interrupted": "Your last turn was cut off when the host stopped. Check what a tool did before running it again.",
    "completed": "Your last turn ended with work left to do.",
}


def will_pass(error: Failure | None) -> bool:
    """Whether asking the model again later may work."""
    return error is not None and (error.code in _PASSING_ERRORS or "TIMEOUT" in error.code)


def nudge(root: Report, rules: Rules, sight: RuleContext) -> Act | Remark | None:
    """The nudge that a root session's last turn calls for."""
    state = root.state
    turn = state.turn
    if not turn or not state.header or _goes_on_without_us(root, sight):
        return None
    end = turn.end or "interrupted"
    since = turn.ended or state.last_time
    request_id = f"{GUARD_NUDGE}{root.id}-{state.turns}"
    is_inherited = since < state.header.created_at
    if is_inherited or state.has_request(request_id) or request_id in root.surroundings.waived:
        return None

    if end == "error" and not will_pass(turn.error):
        return Remark(root, _("this error will not pass by itself: {error}").format(error=failure_text(turn.error)))
    if end == "completed" and rules.open_todos and state.open_todos and not state.jobs:
        reason = _("todos are still open")
    elif turn.end is None:
        reason = _("its host died during a turn")
    elif end in ("error", "max-tokens", "interrupted"):
        reason = root.reason
    else:
        return None

    doublings = _doublings(state.gate, rules, at_limit=end == "max-tokens")
    if doublings is None:
        return Remark(root, _("no nudges are left until a person writes to it"))
    due = since + ms(rules.delay) * 2**doublings
    # To go on without a steer that was lost could be worse than not to go on.
    lost = [message for message in owed(root) if is_urgent(message)]
    if any(message.doubtful for message in lost):
        return Remark(root, _("a steer was either withdrawn or lost; resume it to say which"))
    text = with_lost(lost, nudge_text(end, state.open_todos))
    return Act("nudge", root, request_id, since, due, reason, text, attachments=attachments_of(lost))


def nudge_text(end: str, todos: list[str]) -> str:
    opening = f"[dsh-tui guard] This message is automatic. {CAUSES[end]} Go on from where you stopped."
    return "\n".join([opening, *todo_lines(todos)])


def todo_lines(todos: list[str]) -> list[str]:
    if not todos:
        return []
    lines = ["Open todos:", *(f"- {one_line(todo, 200)}" for todo in todos[:_TODOS_NAMED])]
    if len(todos) > _TODOS_NAMED:
        lines.append(f"- and {len(todos) - _TODOS_NAMED} more")
    return lines


def _goes_on_without_us(root: Report, sight: RuleContext) -> bool:
    state = root.state
    if is_driven(root) or has_human_mail(root) or _awaits_child(root, sight):
        return True
    if state.turn_open:
        return sight.held or (bool(root.live) and not is_lockless(root))
    # A person's message clears the reason.
    return state.gate.reason is None


def _awaits_child(root: Report, sight: RuleContext) -> bool:
    """Whether a subagent is at work in the root's own host, and so will wake it."""
    states = (child.report.state for child in root.subagents())
    busy = (state for state in states if state.turn_open or state.recovery.relay == "queued")
    return sight.held and any(state.last_time >= root.state.loaded_at for state in busy)


def _doublings(gate: Gate, rules: Rules, *, at_limit: bool) -> int | None:
    """How often the delay has doubled, or None if no nudge is left.

    A request that never reached the model cost nothing, so an outage has its own, much larger allowance.
    """
    used = gate.guard_nudges - gate.guard_outage_nudges
    if used >= rules.max_nudges or (at_limit and gate.guard_limit_nudges >= rules.max_limit_nudges):
        return None
    if not gate.in_outage:
        return used
    if gate.guard_outage_nudges >= _OUTAGE_NUDGES:
        return None
    return min(gate.guard_nudges, _OUTAGE_DOUBLINGS)
