"""Histories of bounded length, so that state does not grow with the log."""

from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

# Enough of a text to show in a pane; the log has the rest.
EXCERPT = 2000


def remember(history: dict[K, V], key: K, value: V, keep: int) -> None:
    history[key] = value
    if len(history) > keep:
        del history[next(iter(history))]
