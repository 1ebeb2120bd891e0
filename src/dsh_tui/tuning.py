"""Every change that we make to the interpreter's and the allocator's defaults."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Parameters of glibc's mallopt.
_M_TOP_PAD = -2
_M_ARENA_MAX = -8


def tune_for_command() -> None:
    # Imports and folds make many objects and no cycles; at the default threshold collecting takes a tenth of the time.
    gc.set_threshold(20_000, 3, 3)


def tune_for_screen() -> None:
    # Python lets a busy thread keep the interpreter for 5 ms, and handling one key needs it back many times.
    sys.setswitchinterval(0.0005)
    # glibc would keep a heap for each thread, and never reuse what one frees in another.
    _set_allocator(_M_ARENA_MAX, 1)


def tune_for_folding() -> None:
    """For a process that does nothing else."""
    gc.disable()  # a fold makes no cycles
    # glibc would give the memory of each stretch of log back, and then ask for it again.
    _set_allocator(_M_TOP_PAD, 8 << 20)


def keep_what_is_loaded() -> None:
    """Spare the collector all present objects. Searching thousands of sessions would stop a screen, or slow an exit."""
    gc.freeze()


@contextmanager
def without_collecting() -> Iterator[None]:
    """For a large import or a whole listing. What it makes stays in use, so the collector would search it in vain."""
    gc.disable()
    try:
        yield
    finally:
        keep_what_is_loaded()
        gc.enable()


def _set_allocator(parameter: int, value: int) -> None:
    import ctypes  # most commands do without it

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(parameter, value)
