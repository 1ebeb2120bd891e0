"""The rules for a session that runs away: pause it at its budget; steer it out of a loop once, and then pause it."""

from dsh_tui.rules.acts import Act
from dsh_tui.rules.hands_off import is_supervised
from dsh_tui.state.loops import Loop
from dsh_tui.state.messages import LOOP_STEER, Sender
from dsh_tui.state.needs import Need
from dsh_tui.state.pause import PauseCause
from dsh_tui.state.report import Report
from dsh_tui.state.runaway import loops_in
from dsh_tui.text import one_line

# The repeats that are allowed after the steer. The first may have been under way when it came.
_GRACE = 3


def budget_act(root: Report) -> Act | None:
    """The pause that a budget calls for."""
    need = root.need("budget")
    if need is None or root.surroundings.budget.overrun(root.spent.total.known_cost) is None:
        return None
    return _pause(root, need, "budget")


def loop_act(root: Report) -> Act | None:
    """The steer or the pause that a loop in a session, or in one of its subagents, calls for."""
    need = root.need("loop")
    # A task has its own reviews of progress, and its own limits.
    if need is None or is_supervised(root):
        return None
    for loop, state in loops_in(root.state, root.children, root.surroundings):
        steered = state.loops.steered
        if steered and steered.id == loop.id:
            has_begun_again = loop.since > steered.since
            if has_begun_again or loop.count >= steered.count + _GRACE:
                return _pause(root, need, "loop")
            continue
        request_id = f"{LOOP_STEER}{loop.id}-{loop.since}"
        is_on_its_way = any(message.sender is Sender.LOOP_STEER for message in state.inbox.unread)
        if root.pause.state == "none" and not is_on_its_way and not state.has_request(request_id):
            target = next(member for member in root.family() if member.state is state)
            return Act("steer", target, request_id, loop.since, loop.since, need.reason, steer_text(loop))
    return None


def steer_text(loop: Loop) -> str:
    """For the model, so never translated. It gives no count, which would change while a person is asked to send it."""
    calls = "; ".join(f"`{one_line(call, 120)}`" for call in loop.calls)
    if loop.kind == "idle":
        fact = "Turn after turn you have made no tool call, so nothing is changing."
    elif loop.kind == "failure":
        fact = f"{calls} keeps failing in the same way, whatever you change in between."
    else:
        fact = f"You keep repeating {calls}, with the same result each time."
    return (
        f"[dsh-tui] You seem to be in a loop. {fact} Work out why, and try another way. "
        "If you are waiting for something, wait with a sleep. If you are stuck, stop and say what you need."
    )


def _pause(root: Report, need: Need, cause: PauseCause) -> Act | None:
    is_held = root.pause.state != "none" and not root.pause.unattended
    # Another plugin's pause does not hold a turn that has begun since.
    has_slipped = root.pause.state == "paused" and root.pause.by != "plugin" and root.state.turn_open
    if is_held and not has_slipped:
        return None
    request_id = f"pause-{cause}-{root.id}-{root.state.turns}"
    return Act("pause", root, request_id, need.since, need.since, need.reason, cause=cause)
