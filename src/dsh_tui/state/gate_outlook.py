"""What the gate will do next, and when. Our plugin sets its timer by this, so for its sessions this is no estimate."""

from typing import Literal

from msgspec import Struct

from dsh_tui.state.gate import GateSettings
from dsh_tui.state.session import SessionState

GateAction = Literal["none", "nudge", "poll", "remind"]
# Only our own gate gives the last three.
NoCountdown = Literal["disabled", "not-needed", "no-interval", "limit", "paused", "silenced", "aside"]


class GateConfig(Struct, frozen=True):
    """The settings of a third party's gate, which are not in the log."""

    settings: GateSettings = GateSettings()
    # The file that set them, or None where the defaults are assumed.
    source: str | None = None


class GateOutlook(Struct, frozen=True):
    """What the gate will do next, and when."""

    action: GateAction
    limit: float
    no_countdown: NoCountdown | None
    # Reminders are held back while a turn runs.
    held: bool
    due_at: int | None
    # A third party's timer is not in the log.
    is_estimate: bool = True


def gate_outlook(state: SessionState, assumed: GateSettings) -> GateOutlook:
    """`assumed` counts only if the log does not hold the settings, as it does for our own gate."""
    own = state.plugin.gate
    settings = own or assumed
    action, interval, limit = _next_action(state, settings)
    no_countdown: NoCountdown | None = None
    if not settings.enabled:
        no_countdown = "disabled"
    elif action == "none":
        no_countdown = "not-needed"
    elif own and (reason := _why_own_gate_waits(state, own)):
        no_countdown = reason
    elif own and action == "poll" and own.prefer_job_settled and state.gate.job_news:
        interval = 0
    elif interval <= 0:
        no_countdown = "no-interval"
    elif _is_at_limit(state, settings, action, limit):
        no_countdown = "limit"

    due_at = None
    if no_countdown is None and own:
        due_at = _own_due_at(state, own, interval)
    elif no_countdown is None:
        due_at = state.last_time + int(interval * 1000)
    return GateOutlook(action, limit, no_countdown, held=state.turn_open, due_at=due_at, is_estimate=own is None)


def _next_action(state: SessionState, settings: GateSettings) -> tuple[GateAction, float, float]:
    """The action, its interval and its limit."""
    gate = state.gate
    if gate.withdrawn or (settings.scope == "roots" and state.is_subagent):
        return "none", 0, 0
    if gate.state == "nudging":
        interval = settings.nudge_interval_sec if gate.unanswered else settings.nudge_delay_sec
        return "nudge", interval, settings.max_nudge
    if gate.state == "waiting":
        return "poll", settings.wait_interval_sec, settings.max_wait_polls
    if gate.state == "blocked":
        return "remind", settings.blocked_remind_sec, settings.max_blocked_reminds
    return "none", 0, 0


def _is_at_limit(state: SessionState, settings: GateSettings, action: GateAction, limit: float, spare: int = 0) -> bool:
    """Whether it has had all its reminders, and `spare` more."""
    gate = state.gate
    is_ours = state.plugin.gate is not None
    # Ours also counts those that were answered, or a model that keeps saying "still waiting" would go on for ever.
    sent = gate.checks_sent if is_ours and action != "nudge" else gate.unanswered
    if 0 < limit <= sent - spare:
        return True
    # A request that never reached the model cost nothing, and was not the model's fault.
    if action != "nudge" or (is_ours and gate.in_outage):
        return False
    return 0 < settings.max_undeclared_turns <= gate.undeclared - spare


def has_last_chance(state: SessionState) -> bool:
    """Whether our gate has just reached a limit. A restart may have mended the cause, so it brings one more reminder.

    That reminder takes the count past the limit, so a host that keeps restarting does not keep sending it.
    """
    settings = state.plugin.gate
    if settings is None:
        return False
    outlook = gate_outlook(state, settings)
    if outlook.no_countdown != "limit" or outlook.action == "remind":
        return False
    return not _is_at_limit(state, settings, outlook.action, outlook.limit, spare=1)


def _why_own_gate_waits(state: SessionState, settings: GateSettings) -> NoCountdown | None:
    if state.plugin.pause:
        return "paused"
    if state.gate.silenced:
        return "silenced"
    if is_led_by_task(state) or _is_led_by_goal(state):
        return "aside"
    if _was_only_opened(state, settings):
        return "not-needed"
    return None


def is_led_by_task(state: SessionState) -> bool:
    """Whether a task is under way, or has ended with no word from a person since."""
    history = state.supervisor.current
    if history is None or state.is_subagent:
        return False
    is_in_charge = history.task.enabled and not history.task.finished
    return is_in_charge or history.updated >= state.gate.human_at


def _is_led_by_goal(state: SessionState) -> bool:
    """Whether a goal goes on by itself, or has been ended or paused since the last turn began."""
    if state.goal and state.goal.phase == "active":
        return state.goal_armed
    return state.turn is not None and state.goal_changed >= state.turn.started


def _was_only_opened(state: SessionState, settings: GateSettings) -> bool:
    """Opening a fork, an old session or a headless run does not start its work again."""
    if not (state.turn and state.turn.end and state.header):
        return False
    last_sign = max(state.turn.ended, state.plugin.let_go_at)
    if last_sign < state.header.created_at:
        return True
    unloaded_ms = state.loaded_at - last_sign
    if state.inbox.is_headless:
        return unloaded_ms > 0
    return unloaded_ms > settings.boot_resume_max_age_minutes * 60_000


def _own_due_at(state: SessionState, settings: GateSettings, interval: float) -> int:
    if state.gate.state == "waiting" and state.turn and state.loaded_at > state.turn.ended:
        # What it waits for has probably died with the last host.
        interval = min(interval, settings.nudge_delay_sec)
    started = max(state.turn.ended if state.turn else 0, state.loaded_at, state.plugin.let_go_at)
    return started + int(interval * 1000)


def would_revive(state: SessionState, assumed: GateSettings, now: int) -> bool:
    """Whether the gate's next start-up scan wants this session. It takes only a few, and none that is still busy."""
    own = state.plugin.gate
    settings = own or assumed
    if not (settings.enabled and settings.resume_on_boot) or (state.gate.governed and state.gate.withdrawn):
        return False
    if state.is_subagent and not settings.boot_resume_include_subagents:
        return False
    if now - state.last_time > settings.boot_resume_max_age_minutes * 60_000:
        return False
    if own and (state.plugin.pause or state.gate.silenced or state.inbox.is_headless):
        return False
    if state.turn_open:
        return True
    if own and gate_outlook(state, own).no_countdown:
        return has_last_chance(state)
    return state.gate.state in ("nudging", "waiting")
