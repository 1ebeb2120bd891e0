"""WHEN, as `--since` takes it: `12h`, `2d`, `today`, `yesterday`, a time or a date. All are in local time."""

import re
from datetime import date, datetime, time, timedelta

from dsh_tui.i18n import _

_AGE = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])")
_TIME_OF_DAY = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?")
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


def parse_when(text: str, now: int) -> int:
    """The moment that `text` names. Times are epoch milliseconds. Raises ValueError with a message for the user."""
    word = text.strip().lower()
    if age := _AGE.fullmatch(word):
        return max(now - round(float(age[1]) * _UNIT_SECONDS[age[2]] * 1000), 0)
    try:
        return round(_moment(word, datetime.fromtimestamp(now / 1000)).timestamp() * 1000)
    except (ValueError, OverflowError):
        message = _("“{text}” is not a time. Try 90m, 12h, 2d, today, yesterday, 22:30 or {date}.")
        raise ValueError(message.format(text=text, date=date.fromtimestamp(now / 1000))) from None


def _moment(word: str, now: datetime) -> datetime:
    midnight = datetime.combine(now.date(), time())
    if word == "today":
        return midnight
    if word == "yesterday":
        return midnight - timedelta(days=1)
    if clock := _TIME_OF_DAY.fullmatch(word):
        moment = midnight.replace(hour=int(clock[1]), minute=int(clock[2]), second=int(clock[3] or 0))
        if moment > now:  # in the morning, 22:30 means last night
            moment -= timedelta(days=1)
        return moment
    return datetime.fromisoformat(word.upper())
