"""What a model charges, by date, time of day and size of prompt."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time

from msgspec import Struct

from dsh_tui.state.spending import Bucket

# DeepSeek's peak hours, and the days from which it has had them, and has left out days of rest.
PEAK_HOURS = ((time(1), time(4)), (time(6), time(10)))
_HOURS_IN_PEAK = frozenset(hour for start, end in PEAK_HOURS for hour in range(start.hour, end.hour))
_PEAK_BEGAN = date(2026, 8, 17)
_REST_DAYS_BEGAN = date(2026, 8, 23)
_PEAK_FACTOR = 2
_SATURDAY = 5


class Rate(Struct, frozen=True):
    """USD for a million tokens of one kind."""

    base: float
    # Each size of prompt above which another price holds, with that price. The smallest comes first.
    tiers: tuple[tuple[int, float], ...] = ()

    def at(self, prompt_above: int) -> float:
        for size, price in reversed(self.tiers):
            if prompt_above >= size:
                return price
        return self.base


class Period(Struct, frozen=True):
    """A model's rates, and when they hold: always, from a day on, or in certain hours of every day (UTC)."""

    input: Rate
    output: Rate
    cache_read: Rate
    cache_write: Rate
    first_day: date | None = None
    hours: tuple[time, time] | None = None

    def holds_at(self, moment: datetime) -> bool:
        if self.first_day and moment.date() < self.first_day:
            return False
        return self.hours is None or _is_within(moment.time(), *self.hours)


class Tariff(Struct, frozen=True):
    """One model's prices. The last period that holds is the one that counts."""

    periods: tuple[Period, ...]
    has_peak_hours: bool = False

    def cost(self, bucket: Bucket, is_chinese_holiday: Callable[[date], bool]) -> float:
        moment = datetime.fromtimestamp(bucket.start // 1000, UTC)
        period = self._period_at(moment)
        tokens = bucket.tokens
        millionths = (
            tokens.input * period.input.at(bucket.above)
            + tokens.output * period.output.at(bucket.above)
            + tokens.cache_read * period.cache_read.at(bucket.above)
            + tokens.cache_write * period.cache_write.at(bucket.above)
        )
        if self.has_peak_hours and _is_peak(moment, is_chinese_holiday):
            millionths *= _PEAK_FACTOR
        return millionths / 1_000_000

    def _period_at(self, moment: datetime) -> Period:
        for period in reversed(self.periods):
            if period.holds_at(moment):
                return period
        return self.periods[0]


def _is_peak(moment: datetime, is_chinese_holiday: Callable[[date], bool]) -> bool:
    # In those hours the date is the same in Beijing as in UTC.
    day = moment.date()
    if moment.hour not in _HOURS_IN_PEAK or day < _PEAK_BEGAN:
        return False
    if day < _REST_DAYS_BEGAN:
        return True
    return day.weekday() < _SATURDAY and not is_chinese_holiday(day)


def _is_within(clock: time, start: time, end: time) -> bool:
    if end < start:  # across midnight
        return clock >= start or clock < end
    return start <= clock < end
