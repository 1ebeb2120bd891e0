"""The limits on what a session may spend, and whether it has reached one."""

from typing import Literal

from msgspec import Struct


class DayReached(Struct, frozen=True):
    """What all sessions had spent today, when the plugin or the guard found that to be the day's budget or more."""

    usd: float
    at: int


class Overrun(Struct, frozen=True):
    """A budget that has been reached. Amounts are in USD."""

    of: Literal["session", "day"]
    limit: float
    spent: float


class Budget(Struct, frozen=True):
    """The limits in USD that apply to a main session together with its subagents. None is no limit."""

    session: float | None = None
    day: float | None = None
    day_reached: DayReached | None = None

    @property
    def is_set(self) -> bool:
        return self.session is not None or self.day is not None

    def overrun(self, spent: float) -> Overrun | None:
        """The budget that a session has reached by spending this much, if any."""
        if self.session is not None and spent >= self.session:
            return Overrun("session", self.session, spent)
        if self.day is not None and self.day_reached and self.day_reached.usd >= self.day:
            return Overrun("day", self.day, self.day_reached.usd)
        return None
