"""What a drawing is made from. Importing this is cheap."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from dsh_tui.text import Tone

View = Literal["boxes", "lanes"]


class Node(NamedTuple):
    """One node of a plan, with the ids of those that it depends on."""

    id: str
    title: str
    depends_on: tuple[str, ...] = ()


class Mark(NamedTuple):
    """A node's state. It is given at paint time, so a change of state never moves a node."""

    glyph: str
    tone: Tone
    label: str
    active: bool = False


Marks = Mapping[str, Mark]
UNMARKED = Mark("○", "", "")
