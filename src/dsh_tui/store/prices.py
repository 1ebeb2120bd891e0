"""Where prices come from: `[prices]` in the config, and else the data that ships with genai-prices.

That library, and the one that knows China's holidays, are slow to import. So each answer of theirs is kept in the
cache until they are upgraded.
"""

import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from functools import cache as once
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec import Struct

from dsh_tui.log.tail import Stamp
from dsh_tui.state.spending import Bucket
from dsh_tui.state.tariffs import PEAK_HOURS, Period, Rate, Tariff
from dsh_tui.store import cache
from dsh_tui.store.heavy import call_heavy
from dsh_tui.store.settings import Price, current_settings

_MOST_KEPT = 256
_LIBRARIES = ("genai_prices", "holidays")


class PriceList:
    """Prices buckets of tokens. It never changes: other settings make another list."""

    def __init__(self, overrides: Mapping[str, Price]) -> None:
        self._overrides = {name.lower(): _flat_tariff(price) for name, price in overrides.items()}

    def __call__(self, bucket: Bucket) -> float | None:
        name = f"{bucket.provider}/{bucket.model}".lower()
        tariff = self._overrides.get(name) or self._overrides.get(bucket.model.lower())
        if tariff is None and bucket.model:
            tariff = _published().tariff(bucket.provider, bucket.model)
        return tariff.cost(bucket, _is_chinese_holiday) if tariff else None


_current: tuple[Mapping[str, Price] | None, PriceList] = (None, PriceList({}))


def current_prices() -> PriceList:
    """The prices by the config as it is now. It is the same object until the file changes."""
    global _current
    overrides = current_settings().prices
    if overrides is not _current[0]:
        _current = (overrides, PriceList(overrides))
    return _current[1]


def _flat_tariff(price: Price) -> Tariff:
    cache_read = price.input if price.cache_read is None else price.cache_read
    cache_write = price.input if price.cache_write is None else price.cache_write
    return Tariff((Period(Rate(price.input), Rate(price.output), Rate(cache_read), Rate(cache_write)),))


class _Published(Struct):
    """What the libraries have answered so far."""

    # Tells one installation of them, and of this file, from another.
    stamps: list[Stamp]
    tariffs: dict[tuple[str, str], Tariff | None] = {}
    holidays: dict[int, frozenset[date]] = {}

    def tariff(self, provider: str, model: str, *, apart: bool = False) -> Tariff | None:
        with _learning:
            if (provider, model) not in self.tariffs:
                self.tariffs[provider, model] = call_heavy(_look_up_tariff, provider, model, apart=apart)
                self._save()
        return self.tariffs[provider, model]

    def holidays_of(self, year: int) -> frozenset[date]:
        if year not in self.holidays:
            with _learning:
                self.holidays[year] = call_heavy(_look_up_holidays, year)
                self._save()
        return self.holidays[year]

    def _save(self) -> None:
        # Each save writes it all, so a log that names thousands of models must not cause one for each.
        if len(self.tariffs) + len(self.holidays) <= _MOST_KEPT:
            cache.save(Path(__file__), "prices", self)


_learning = threading.Lock()


@once
def _published() -> _Published:
    specs = [find_spec(name) for name in _LIBRARIES]
    files = [__file__, *(spec.origin for spec in specs if spec and spec.origin)]
    stamps = [Stamp.of(Path(file).stat()) for file in files]
    kept = cache.load(Path(__file__), "prices", _Published)
    if kept and kept.stamps == stamps:
        return kept
    return _Published(stamps)


def look_up_ahead(provider: str, model: str) -> None:
    """Have another process find a model's price, while this one reads the log that will need it."""
    look_up = partial(_published().tariff, provider, model, apart=True)
    threading.Thread(target=look_up, name="prices", daemon=True).start()


def _is_chinese_holiday(day: date) -> bool:
    return day in _published().holidays_of(day.year)


def _look_up_holidays(year: int) -> frozenset[date]:
    from holidays import country_holidays

    return frozenset(country_holidays("CN", years=year))


def _look_up_tariff(provider: str, model: str) -> Tariff | None:
    from genai_prices.data_snapshot import get_snapshot

    # A provider's name is the user's own choice. If it says nothing, the price is that of the model's maker.
    for provider_id in (provider or None, None):
        with suppress(LookupError):
            seller, info = get_snapshot().find_provider_model(model, None, provider_id, None)
            return _tariff_of(info.prices, is_deepseek=seller.id == "deepseek")
    return None


def _tariff_of(prices: Any, *, is_deepseek: bool) -> Tariff | None:
    """The library's prices for one model, in our terms."""
    if isinstance(prices, list):
        periods = [_period_of(entry.prices, entry.constraint) for entry in prices]
    else:
        periods = [_period_of(prices, None)]
    # The library charges DeepSeek's peak on every day there has ever been. `Tariff` has the true rule.
    off_peak = [period for period in periods if period and not (is_deepseek and period.hours in PEAK_HOURS)]
    if None in periods or not off_peak:
        return None
    return Tariff(tuple(off_peak), has_peak_hours=len(off_peak) < len(periods))


def _period_of(price: Any, constraint: Any) -> Period | None:
    """None for a model that is not sold by the token."""
    if price.input_mtok is None or price.output_mtok is None:
        return None
    hours = None
    if hasattr(constraint, "start_time"):
        hours = (constraint.start_time.replace(tzinfo=None), constraint.end_time.replace(tzinfo=None))
    input_rate = _rate_of(price.input_mtok)
    return Period(
        input=input_rate,
        output=_rate_of(price.output_mtok),
        cache_read=input_rate if price.cache_read_mtok is None else _rate_of(price.cache_read_mtok),
        cache_write=input_rate if price.cache_write_mtok is None else _rate_of(price.cache_write_mtok),
        first_day=getattr(constraint, "start_date", None),
        hours=hours,
    )


def _rate_of(price: Any) -> Rate:
    if hasattr(price, "tiers"):
        return Rate(float(price.base), tuple((tier.start, float(tier.price)) for tier in price.tiers))
    return Rate(float(price))
