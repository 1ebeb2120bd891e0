"""Telling pasted text from keys, also where the terminal does not bracket it."""

from itertools import groupby
from typing import NamedTuple

from dsh_tui.terminal.sequences import ESC, PASTE_START

# A slow link bunches up a few keys, or any number of a held one. These are the keys that people hold: they only move.
_MOST_KEYS = 3
_MOVES = frozenset("hjklnNe[] \t\b\x7f")
# A long paste comes in pieces, and the last may be short.
_SAME_PASTE_S = 0.1


class Pasted(NamedTuple):
    text: str
    # One line that came by itself and without brackets, which is also how fast typing looks.
    maybe_typed: bool = False


class Bursts:
    def __init__(self) -> None:
        self._pasting_until = 0.0

    def sort(self, tokens: list[str], now: float) -> list[str | Pasted]:
        """Of tokens that arrived together, keys and sequences stay as they are and the rest becomes `Pasted`."""
        text = "".join(filter(_is_character, tokens))
        continues = now < self._pasting_until
        is_paste = len(text) > _MOST_KEYS or (continues and any(map(str.isprintable, text)))
        is_paste = is_paste and not _MOVES.issuperset(text)
        if is_paste:
            self._pasting_until = now + _SAME_PASTE_S
        maybe_typed = not continues and len(text.splitlines()) == 1
        items: list[str | Pasted] = []
        for are_characters, run in groupby(tokens, _is_character):
            if are_characters and is_paste:
                items.append(Pasted("".join(run), maybe_typed))
            else:
                items += (
                    Pasted(token[len(PASTE_START) :]) if token.startswith(PASTE_START) else token for token in run
                )
        return items


def _is_character(token: str) -> bool:
    return not token.startswith(ESC)
