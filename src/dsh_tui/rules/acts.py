"""What the rules are given beside a report, and what they decide on."""

from typing import Literal

from msgspec import Struct

from dsh_tui.state.pause import PauseCause
from dsh_tui.state.report import Report

ActKind = Literal["nudge", "continue", "notice", "steer", "pause"]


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


class Remark(Struct, frozen=True):
    """A failure that is left alone, and that the user should hear of."""

    target: Report
    reason: str
    # It would be mended if a host of ours had the session.
    out_of_reach: bool = False
