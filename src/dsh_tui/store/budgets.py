"""Budgets that were set for one session or one day. They take the place of those in the config."""

import math
from pathlib import Path

import msgspec

from dsh_tui.errors import Problem, UsageProblem
from dsh_tui.i18n import _
from dsh_tui.state.budget import Budget, DayReached
from dsh_tui.store.folders import note_path, state_dir, write_private
from dsh_tui.store.settings import current_settings
from dsh_tui.units import clock


class _BudgetFile(msgspec.Struct):
    usd: float
    at: int = 0
    format: int = 1


def parse_usd(text: str) -> float:
    """An amount as people type it: `5`, `2.50` or `$0.25`."""
    try:
        usd = float(text.strip().removeprefix("$"))
    except ValueError:
        usd = math.nan
    if not 0 < usd < math.inf:
        raise UsageProblem(_("A budget is an amount in US dollars above zero, such as 2.50."))
    return usd


class Budgets:
    """The budgets in force at one moment."""

    def __init__(self, now: int) -> None:
        self._defaults = current_settings().budget
        self._has_files = budgets_dir().is_dir()
        self.day = self._stored(day_name(now)) or self._defaults.day
        self.day_reached: DayReached | None = None
        if self.day and (reached := _read(_reached_name(now))):
            self.day_reached = DayReached(reached.usd, reached.at)

    def of(self, session_id: str) -> Budget:
        return Budget(self._stored(session_id) or self._defaults.session, self.day, self.day_reached)

    def _stored(self, name: str) -> float | None:
        if self._has_files and (stored := _read(name)):
            return stored.usd
        return None


def budgets_dir() -> Path:
    return state_dir() / "budgets"


def day_name(now: int) -> str:
    return clock(now, "%Y-%m-%d")


def write_budget(name: str, usd: float) -> None:
    """`name` is a session's id, or a `day_name`."""
    _write(name, _BudgetFile(usd))


def write_day_reached(reached: DayReached) -> None:
    """Tell the screens, which would otherwise each have to add up the whole home."""
    _write(_reached_name(reached.at), _BudgetFile(reached.usd, reached.at))


def _reached_name(now: int) -> str:
    return f"{day_name(now)}.reached"


def _read(name: str) -> _BudgetFile | None:
    try:
        return msgspec.json.decode(note_path("budgets", name).read_bytes(), type=_BudgetFile)
    except (OSError, msgspec.DecodeError):
        return None


def _write(name: str, content: _BudgetFile) -> None:
    path = note_path("budgets", name)
    try:
        write_private(path, msgspec.json.encode(content))
    except OSError as error:
        raise Problem(_("{path} cannot be written: {error}").format(path=path, error=error.strerror)) from None
