"""The two needs of a session that would go on by itself and should not: it is in a loop, or has reached a budget."""

from collections.abc import Iterator
from typing import NamedTuple

from dsh_tui.i18n import N_, _
from dsh_tui.state.budget import Budget, Overrun
from dsh_tui.state.loops import Loop, LoopKind
from dsh_tui.state.needs import Need
from dsh_tui.state.pause import Pause
from dsh_tui.state.report import Report, Surroundings
from dsh_tui.state.session import SessionState
from dsh_tui.text import one_line
from dsh_tui.units import dollars

_LOOP_REASONS: dict[LoopKind, str] = {
    "repeat": N_("the same call gave the same result {count} times"),
    "cycle": N_("the same calls gave the same results {count} times round"),
    "failure": N_("the same command failed in the same way {count} times"),
    "idle": N_("{count} rounds in a row made no tool call"),
}


class Looping(NamedTuple):
    """A loop, and the session or subagent that is in it."""

    loop: Loop
    state: SessionState


def loops_in(state: SessionState, children: list[Report], surroundings: Surroundings) -> Iterator[Looping]:
    """The loops of a session, and of the subagents that run or that we paused, unless a person lets them be."""
    own = surroundings.own
    is_paused = own is not None and (own.is_attended or (state.turn is not None and state.turn.number == own.turn))
    paused_subagents = own.subagents if own and is_paused else []
    family = [state]
    below = list(children)
    while below:
        child = below.pop()
        below += child.children
        is_running = child.state.turn_open and child.state.last_time >= state.loaded_at
        if is_running or child.id in paused_subagents:
            family.append(child.state)
    for member in family:
        loop = member.loops.loop
        if loop and loop.id not in surroundings.waived:
            yield Looping(loop, member)


def loop_need(state: SessionState, looping: Looping | None, pause: Pause, *, goes_on: bool) -> Need | None:
    """A loop that has ended, or that a person has paused, needs nobody."""
    if pause.state != "none" and pause.cause != "loop":
        return None
    if looping is None and pause.cause:
        # The step that was under way when it was paused may have broken the loop.
        return Need("loop", _("it was paused in a loop"), pause.since, expect="loop")
    if looping is None:
        return None
    if not goes_on and pause.state == "none":
        return None
    loop = looping.loop
    reason = _(_LOOP_REASONS[loop.kind]).format(count=loop.count)
    if looping.state is not state:
        reason = _("in a subagent, {reason}").format(reason=reason)
    if pause.state == "paused":
        reason = _("paused: {reason}").format(reason=reason)
    calls = " · ".join(one_line(call, 80) for call in loop.calls)
    return Need("loop", reason, loop.since, calls, expect=loop.id)


def budget_need(state: SessionState, budget: Budget, spent: float, pause: Pause, *, goes_on: bool) -> Need | None:
    """A session that has finished needs nobody, whatever it cost."""
    overrun = budget.overrun(spent)
    if overrun is None:
        if pause.cause != "budget":
            return None
        return Need("budget", _("it was paused at a budget, which has room again"), pause.since, expect="budget")
    is_paused = pause.state != "none"
    if not goes_on and not is_paused:
        return None
    # A session that was paused long ago has no part in today's spending.
    paused_earlier = is_paused and budget.day_reached is not None and pause.since < budget.day_reached.at
    if overrun.of == "day" and paused_earlier and pause.cause != "budget":
        return None
    since = pause.since if is_paused else state.last_time
    return Need("budget", overrun_reason(overrun), since, expect=f"budget:{overrun.of}:{overrun.limit:g}")


def overrun_reason(overrun: Overrun) -> str:
    if overrun.of == "session":
        reason = _("it has spent ~{spent} of its budget of {limit}")
    else:
        reason = _("~{spent} of the day's budget of {limit} is spent")
    return reason.format(spent=dollars(overrun.spent), limit=dollars(overrun.limit))
