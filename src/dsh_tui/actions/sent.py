"""The record of one thing that was sent, and what came of it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from uuid import uuid4

from dsh_tui.actions.context import ActionContext
from dsh_tui.units import now_ms

# `waiting`: held back until a safe point or an idle agent. `lapsed`: withdrawn, or overtaken by events.
Stage = Literal["waiting", "sent", "accepted", "in-effect", "refused", "unknown", "lapsed"]


class Outcome(NamedTuple):
    stage: Stage
    detail: str = ""


IN_EFFECT = Outcome("in-effect")


@dataclass(eq=False)
class Sent:
    label: str
    lines: tuple[str, ...]
    # How things stood when it was sent.
    before: ActionContext
    stage: Stage = "sent"
    detail: str = ""
    changed: int = field(default_factory=now_ms)
    # A session that it opened, to attach to.
    opens: str = ""
    # Goes out with a message, so that the log can show it even if the host's answer is lost.
    request_id: str = field(default_factory=lambda: f"dshmon-{uuid4()}")

    @property
    def under_way(self) -> bool:
        return self.stage in ("waiting", "sent", "accepted")
