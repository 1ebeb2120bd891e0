"""Helpers that the tests share."""

import asyncio
import time
import warnings
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data is not beside this checkout")


def reference_cases(cases, count):
    """Parameters that are read from the reference data, by id. Without it, one skip says how many it stands for."""
    if not SHARED.is_dir():
        reason = f"stands for {count} cases: the reference data is not beside this checkout"
        return [pytest.param(None, marks=pytest.mark.skip(reason=reason), id=f"{count}-cases")]
    if len(cases) != count:
        warnings.warn(f"The reference data has {len(cases)} cases here, not {count}.", stacklevel=2)
    return [pytest.param(case, id=name) for name, case in cases.items()]


def patience(seconds):
    """Yields until that much time has passed. A stall, of the machine or of this process, counts as one second."""
    while seconds > 0:
        before = time.monotonic()
        yield
        seconds -= min(time.monotonic() - before, 1)


def wait_for(condition, timeout=60):
    """Return the condition's first true value."""
    for _try in patience(timeout):
        if value := condition():
            return value
        time.sleep(0.02)
    raise TimeoutError(f"never came true: {condition}")


async def until(condition, timeout=60):
    """`wait_for` that lets the event loop run."""
    # The loop gets a turn even if the condition holds already.
    await asyncio.sleep(0)
    for _try in patience(timeout):
        if value := condition():
            return value
        await asyncio.sleep(0.02)
    raise TimeoutError(f"never came true: {condition}")
