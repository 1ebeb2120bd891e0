"""Budgets that were set for one session or one day. They take the place of those in the config."""

import math

import msgspec

from dsh_tui.errors import Problem, UsageProblem
from dsh_tui.i18n import _
from dsh_tui.store.folders import note_path, write_private


class _BudgetFile(msgspec.Struct):
    usd: float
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


def read_budget(name: str) -> float | None:
    """`name` is a session's id, or a date such as 2026-03-02."""
    try:
        return msgspec.json.decode(note_path("budgets", name).read_bytes(), type=_BudgetFile).usd
    except (OSError, msgspec.DecodeError):
        return None


def write_budget(name: str, usd: float) -> None:
    path = note_path("budgets", name)
    try:
        write_private(path, msgspec.json.encode(_BudgetFile(usd)))
    except OSError as error:
        raise Problem(_("{path} cannot be written: {error}").format(path=path, error=error.strerror)) from None
