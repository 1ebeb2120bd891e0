"""What the gate will do next, and when, by its settings."""

from typing import Literal

from msgspec import Struct

from dsh_tui.state.session import SessionState

GateAction = Literal["none", "nudge", "poll", "remind"]
NoCountdown = Literal["disabled", "not-needed", "no-interval", "limit"]


class GateSettings(Struct, frozen=True, rename="camel"):
    enabled: bool = True
    scope: str = "all"
    nudge_delay_sec: float = 30
    nudge_interval_sec: float = 30
    max_nudge: float = 50
    wait_interval_sec: float = 300
    max_wait_polls: float = 20
    blocked_remind_sec: float = 0
    max_blocked_reminds: float = 0
    max_undeclared_turns: float = 0
    resume_on_boot: bool = True
    boot_resume_max_sessions: float = 3
    boot_resume_max_age_minutes: float = 720
    boot_resume_min_idle_sec: float = 120
    boot_resume_include_subagents: bool = False


class GateConfig(Struct, frozen=True):
    settings: GateSettings = GateSettings()
    # The file that set them, or None where the defaults are assumed.
    source: str | None = None


class GateOutlook(Struct, frozen=True):
    action: GateAction
    limit: float
    no_countdown: NoCountdown | None
    # The plugin holds reminders back while a turn runs.
    held: bool
    # An estimate: the plugin's own timer is not in the log.
    due_at: int | None


def gate_outlook(state: SessionState, settings: GateSettings) -> GateOutlook:
    gate = state.gate
    action: GateAction = "none"
    interval = limit = 0.0
    if not gate.withdrawn and not (settings.scope == "roots" and state.is_subagent):
        if gate.state == "nudging":
            action, limit = "nudge", settings.max_nudge
            interval = settings.nudge_interval_sec if gate.unanswered else settings.nudge_delay_sec
        elif gate.state == "waiting":
            action, interval, limit = "poll", settings.wait_interval_sec, settings.max_wait_polls
        elif gate.state == "blocked":
            action, interval, limit = "remind", settings.blocked_remind_sec, settings.max_blocked_reminds

    no_countdown: NoCountdown | None = None
    if not settings.enabled:
        no_countdown = "disabled"
    elif action == "none":
        no_countdown = "not-needed"
    elif interval <= 0:
        no_countdown = "no-interval"
    elif 0 < limit <= gate.unanswered or (action == "nudge" and 0 < settings.max_undeclared_turns <= gate.undeclared):
        no_countdown = "limit"
    due_at = None if no_countdown else state.last_time + int(interval * 1000)
    return GateOutlook(action, limit, no_countdown, held=state.turn_open, due_at=due_at)


def would_revive(state: SessionState, settings: GateSettings, now: int) -> bool:
    """Whether the gate's next start-up scan wants this session. It takes only a few, and none that is still busy."""
    if not (settings.enabled and settings.resume_on_boot) or (state.gate.governed and state.gate.withdrawn):
        return False
    if state.is_subagent and not settings.boot_resume_include_subagents:
        return False
    if now - state.last_time > settings.boot_resume_max_age_minutes * 60_000:
        return False
    return state.turn_open or state.gate.state in ("nudging", "waiting")
