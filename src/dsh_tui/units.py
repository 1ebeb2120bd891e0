"""Times and amounts, as short as a narrow screen needs them. Times are epoch milliseconds, as in the log."""

import time


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def duration(ms: float | None) -> str:
    """Empty for a length of time that is not known."""
    if ms is None:
        return ""
    seconds = max(ms, 0) / 1000
    if seconds < 10:
        return f"{seconds:.1f}s"
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes}m"
    if minutes:
        return f"{minutes}m {seconds}s"
    return f"{seconds}s"


def age(ms: float) -> str:
    """One unit only, so that a screen showing it rarely has to be repainted."""
    seconds = int(max(ms, 0) // 1000)
    if seconds < 60:
        return f"{seconds}s"
    if seconds < 2 * 3600:
        return f"{seconds // 60}m"
    if seconds < 2 * 86400:
        return f"{seconds // 3600}h"
    return f"{seconds // 86400}d"


def clock(ms: int, pattern: str = "%H:%M:%S") -> str:
    if not ms:
        return "--:--:--"
    return time.strftime(pattern, time.localtime(ms // 1000))


def date_and_clock(ms: int) -> str:
    return clock(ms, "%Y-%m-%d %H:%M:%S")


def amount(count: int) -> str:
    for size, unit in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if count >= 10 * size:
            return f"{count // size}{unit}"
        if count >= size:
            return f"{count / size:.1f}{unit}"
    return str(count)


def dollars(usd: float) -> str:
    """An amount of money. One under a cent gets more digits, so that it does not read as free."""
    if 0 < usd < 0.01:
        return f"${max(usd, 0.0001):.4f}"
    return f"${usd:,.2f}"
