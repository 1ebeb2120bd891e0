"""Outside text measured in terminal cells."""

from string import ascii_uppercase

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from dsh_tui.dag.model import Node
from dsh_tui.text import one_line

# Terminals disagree on the width of emoji sequences, but not of their parts. A flag becomes its two letters.
_JOINERS_AND_TINTS = [0x200D, 0xFE0E, 0xFE0F, 0x20E3, *range(0x1F3FB, 0x1F400)]
_PARTS = dict.fromkeys(_JOINERS_AND_TINTS, "") | dict(enumerate(ascii_uppercase, 0x1F1E6))
# Rich wants one to wrap with. Nothing is printed on it.
_CONSOLE = Console()


def steady(text: str) -> str:
    """The whole text as one harmless line that every terminal gives the same width."""
    return one_line(text.translate(_PARTS), len(text))


def title_of(node: Node) -> str:
    """Empty where it would only repeat the id."""
    if node.title == node.id:
        return ""
    return steady(one_line(node.title))


def cut(text: str, room: int | None) -> str:
    if room is None or cell_len(text) <= room:
        return text
    if room <= 0:
        return ""
    return set_cell_size(text, room - 1).rstrip() + "…"


def wrap(text: str, room: int) -> list[str]:
    """Lines of at most `room` cells, broken between words where there are any."""
    return [line.plain.rstrip() for line in Text(text).wrap(_CONSOLE, max(room, 2))]


def pad(text: str, room: int) -> str:
    """Exactly `room` cells."""
    return set_cell_size(cut(text, room), room)
