"""Cutting a terminal's input into characters and whole escape sequences, however it is split in time."""

import re

ESC = "\x1b"
PASTE_START = "\x1b[200~"
PASTE_END = "\x1b[201~"

# Seconds of silence after which an Esc is a key.
ESCAPE_S = 0.05
# After this many, so is the `[` or `P` that followed it.
OPENING_S = 0.5
# After this many, an unfinished sequence is given up.
PATIENCE_S = 2.0

# OSC, DCS and APC. `]` and `P` are keys too, so each needs the start that real replies have.
_STRING = r"(?:\][0-9Ll]|P[0-9>!=$+]|[_^])[^\x00-\x08\x0e-\x1f]*+"
_PARAMETERS = r"\[[0-?]++[ -/]*+"
_WHOLE = re.compile(
    rf"""\x1b(?:
        {_STRING}(?:\x1b\\|\x07)
      | {_PARAMETERS}[@-~]
      | \[M[^\x00-\x1f]{{3}}        # a mouse report in the oldest form
      | \[(?:[A-LN-Za-d]|\[[A-E])   # arrows and function keys
      | O[0-9;]*[A-Za-y]
    )""",
    re.VERBOSE,
)
_UNFINISHED = re.compile(rf"\x1b(?:{_STRING}\x1b?|{_PARAMETERS}|\[M[^\x00-\x1f]{{0,2}}|O[0-9;]+)")
_AMBIGUOUS = re.compile(r"\x1b(?:\[\[?|[\]PO])?")


class Completed(str):
    """A whole sequence that came in pieces, so slowly that its Esc has been given as a key already."""


class InputSplitter:
    """Cuts the terminal's input into single characters, whole sequences, and pastes after a `PASTE_START`.

    An Esc cannot wait long, so it is given as a key and yet remembered: what comes late still completes its sequence.
    """

    def __init__(self) -> None:
        self._held = ""
        self._given = 0  # how much of what is held has gone out as keys

    @property
    def timeout(self) -> float | None:
        """The silence after which `time_out` is due."""
        if not self._held:
            return None
        if self._may_be_keys():
            return ESCAPE_S if self._held == ESC else OPENING_S
        return PATIENCE_S

    def time_out(self) -> list[str]:
        if self._may_be_keys():
            keys = list(self._held[self._given :])
            self._given = len(self._held)
            return keys
        held = self._held
        self._held = ""
        self._given = 0
        if held.startswith(PASTE_START):
            return [held]
        return []

    def feed(self, text: str) -> list[str]:
        text = self._held + text
        at = 0
        tokens: list[str] = []
        while at < len(text):
            if text.startswith(PASTE_START, at):
                if (end := text.find(PASTE_END, at)) < 0:
                    break
                tokens.append(Completed(text[at:end]) if at < self._given else text[at:end])
                at = end + len(PASTE_END)
            elif whole := _WHOLE.match(text, at):
                tokens.append(Completed(whole[0]) if at < self._given else whole[0])
                at = whole.end()
            elif _AMBIGUOUS.fullmatch(text, at) or _UNFINISHED.fullmatch(text, at):
                break
            elif broken := _UNFINISHED.match(text, at):
                at += len(broken[0].removesuffix(ESC))
            else:
                if at >= self._given:
                    tokens.append(text[at])
                at += 1
        self._held = text[at:]
        self._given = max(self._given - at, 0)
        return tokens

    def _may_be_keys(self) -> bool:
        return self._given < len(self._held) and bool(_AMBIGUOUS.fullmatch(self._held))
