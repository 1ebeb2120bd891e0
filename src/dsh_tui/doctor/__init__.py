"""Checks of the set-up. Each finding that is not fine says what to do."""

from typing import Literal, NamedTuple

Level = Literal["ok", "note", "warning", "error"]


class Finding(NamedTuple):
    """One line of `doctor`'s report, with what to do about it."""

    level: Level
    text: str
    # Empty where the text itself ends with the next step.
    remedy: str = ""
