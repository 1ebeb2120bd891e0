"""What the rules work with: their limits, what they are given beside a report, and what they decide on."""

from typing import Literal

from msgspec import Struct

from dsh_tui.state.gate import GateSettings
from dsh_tui.state.inbox import Attached
from dsh_tui.state.pause import PauseCause
from dsh_tui.state.report import Report

ActKind = Literal["nudge", "continue", "notice", "steer", "pause"]

_GATE = GateSettings()


class Rules(Struct, frozen=True):
    """The limits that the rules work within. Times are in seconds."""

    # Before the first nudge. It doubles with each one.
    delay: float = _GATE.nudge_delay_sec
    # Left to a real watchdog, which acts at once if it can.
    settle: float = 3
    # Before a message that is not in the log counts as lost.
    recheck: float = 15
    max_nudges: int = 5
    max_limit_nudges: int = 2
    open_todos: bool = False
    # Whether to take over a session that a headless run, the SDK or an editor was driving.
    headless: bool = False
    # Our plugin carries them out, whose messages nothing takes for a person's.
    inside_host: bool = False
    # The boot rules, for whatever ended before we started or outlived its host.
    min_idle: float = _GATE.boot_resume_min_idle_sec
    max_age: float = _GATE.boot_resume_max_age_minutes * 60
    max_revivals: int = int(_GATE.boot_resume_max_sessions)


def ms(seconds: float) -> int:
    return int(seconds * 1000)


class RuleContext(Struct, frozen=True):
    """What whoever carries out the rules knows beyond the report."""

    now: int
    # When it began to watch.
    started: int
    # Whether a host that it can reach holds the root session, and when one was last seen to.
    held: bool
    held_at: int = 0


class Act(Struct, frozen=True):
    """Something to do to a session, now or later."""

    kind: ActKind
    # The session that gets the message.
    target: Report
    # The same for as long as the cause is, so that the act is done once.
    request_id: str
    # When its cause arose, and when it may be done.
    since: int
    due: int
    # For a person to read.
    reason: str
    # For the model to read, so never translated.
    text: str = ""
    # It wakes something old, of which only a few are allowed.
    revival: bool = False
    # What a pause is for.
    cause: PauseCause = ""
    # Those of the lost messages that `text` quotes.
    attachments: tuple[Attached, ...] = ()


class Remark(Struct, frozen=True):
    """A failure that is left alone, and that the user should hear of."""

    target: Report
    reason: str
    # It would be mended if a host of ours had the session.
    out_of_reach: bool = False
