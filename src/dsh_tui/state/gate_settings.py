"""A gate's settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GateSettings:
    """A gate's settings, with dsh-task-gate's defaults. A limit of 0 means none, and an interval of 0 never."""

    enabled: bool = True
    scope: str = "all"
    nudge_delay_sec: float = 30
    nudge_interval_sec: float = 30
    max_nudge: float = 50
    wait_interval_sec: float = 300
    max_wait_polls: float = 20
    prefer_job_settled: bool = True
    blocked_remind_sec: float = 0
    max_blocked_reminds: float = 0
    max_undeclared_turns: float = 0
    resume_on_boot: bool = True
    boot_resume_grace_sec: float = 20
    boot_resume_max_sessions: float = 3
    boot_resume_max_age_minutes: float = 720
    boot_resume_min_idle_sec: float = 120
    boot_resume_include_subagents: bool = False
    boot_resume_scan_limit: float = 15
