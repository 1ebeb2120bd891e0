"""Telling pasted text from keys, also where the terminal does not bracket it."""

from itertools import groupby
from typing import NamedTuple

from dsh_tui.terminal.sequences import ESC, PASTE_START, Completed

# A slow link bunches up a few keys, or any number of a held one. These are the keys that people hold: they only move.
_MOST_KEYS = 3
_MOVES = frozenset("hjklnNe[] \t\b\x7f")
# A long paste comes in pieces, and the last may be short.
_SAME_PASTE_S = 0.1


class Pasted(NamedTuple):
    """Text that arrived all at once."""

    text: str
    # One line that came by itself and without brackets, which is also how fast typing looks.
    maybe_typed: bool = False
    # The Esc that opened its bracket has been given as a key already.
    completes_escape: bool = False


class Bursts:
    """Sorts input into keys and pastes by how much of it arrives at once."""

    def __init__(self) -> None:
        self._pasting_until = 0.0
        self._typed = ""  # the last paste, if it may have been typing

    def sort(self, tokens: list[str], now: float) -> list[str | Pasted]:
        """Of tokens that arrived together, keys and sequences stay as they are and the rest becomes `Pasted`."""
        text = "".join(filter(_is_character, tokens))
        continues = now < self._pasting_until
        is_too_much = len(text) > _MOST_KEYS or (continues and self._is_last_piece(text))
        is_paste = is_too_much and not _MOVES.issuperset(text)
        if is_paste:
            self._pasting_until = now + _SAME_PASTE_S
            is_one_line = not continues and len(text.splitlines()) == 1
            self._typed = text if is_one_line else ""
        items: list[str | Pasted] = []
        for are_characters, run in groupby(tokens, _is_character):
            if are_characters and is_paste:
                characters = "".join(run)
                items.append(Pasted(characters, characters == self._typed))
            else:
                items += map(_unbracketed, run)
        return items

    def _is_last_piece(self, text: str) -> bool:
        """A script may follow a line at once with Enter or a Ctrl key, and Enter with any key."""
        if not self._typed or len(text) != 1:
            return True
        is_control_key = text < " " and text not in "\n\t"
        return not (is_control_key or self._typed.endswith("\r"))


def _unbracketed(token: str) -> str | Pasted:
    if token.startswith(PASTE_START):
        return Pasted(token.removeprefix(PASTE_START), completes_escape=isinstance(token, Completed))
    return token


def _is_character(token: str) -> bool:
    """Ctrl+C always gets through, however often it is hit."""
    return not token.startswith(ESC) and token != "\x03"
