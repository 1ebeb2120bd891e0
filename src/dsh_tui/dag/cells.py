"""Outside text measured in terminal cells."""

import re

from rich.cells import cell_len, set_cell_size

from dsh_tui.dag.model import Node
from dsh_tui.text import one_line

# Terminals disagree on the width of joined, varied and tinted emoji, but not on the width of their parts.
_EMOJI_MODIFIERS = re.compile("[\u200d\ufe0e\ufe0f\u20e3\U0001f3fb-\U0001f3ff]")


def steady(text: str) -> str:
    """The whole text as one harmless line that every terminal gives the same width."""
    return one_line(_EMOJI_MODIFIERS.sub("", text), len(text))


def title_of(node: Node) -> str:
    """Empty where it would only repeat the id."""
    return steady(one_line(node.title)) if node.title != node.id else ""


def cut(text: str, room: int | None) -> str:
    if room is None or cell_len(text) <= room:
        return text
    return set_cell_size(text, room - 1).rstrip() + "…" if room > 0 else ""


def pad(text: str, room: int) -> str:
    """Exactly `room` cells."""
    return set_cell_size(cut(text, room), room)
