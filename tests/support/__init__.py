"""Helpers that the tests share."""

import asyncio
import time
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data is not beside this checkout")


def wait_for(condition, timeout=60):
    """Return the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"never came true: {condition}"
        time.sleep(0.02)
    return value


async def until(condition, timeout=60):
    """`wait_for` that lets the event loop run."""
    return await asyncio.wait_for(_poll(condition), timeout)


async def _poll(condition):
    while not (value := condition()):
        await asyncio.sleep(0.02)
    return value
