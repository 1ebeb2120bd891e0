"""Telling pasted text from keys, and handing both to the app: one key at a time, and text only to a text field."""

import asyncio
import re
from collections import deque
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from textual import events
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.message import Message
from textual.message_pump import MessagePump
from textual.widgets import Input

from dsh_tui.i18n import _
from dsh_tui.terminal.sequences import ESC, PASTE_START, Completed
from dsh_tui.text import printable

# A slow link bunches up a few keys, or any number of a held one. These are the keys that people hold: they only move.
_MOST_KEYS = 3
_MOVES = frozenset("hjklnNe[] \t\b\x7f")
# A long paste comes in pieces, and the last may be short.
_SAME_PASTE_S = 0.1
_SEARCH = "/"
_OPEN_A_FIELD = {_SEARCH: "slash", "i": "i", ":": "colon"}
# With Alt, these move and delete by words. Alt with any other character does nothing in a text field.
_BY_WORD = ("b", "f", "\x7f")
# How long an Esc in a text field waits to see whether it only began a sequence.
_ESCAPE_IN_FIELD_S = 0.3
_RUBBED_OUT = re.compile("(?:^|[^\b\x7f])[\b\x7f]")
_LONGEST_KNOWN = 32
_SETTLE_S = 0.5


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


def events_of(token: str) -> list[Message]:
    """What Textual makes of a character or a whole sequence. Left to itself, it types out those it does not know."""
    if token == ESC:
        return [events.Key("escape", ESC)]
    parser = XTermParser()
    with suppress(ValueError, OverflowError):
        if len(token) == 1 or (len(token) <= _LONGEST_KNOWN and not list(parser.feed(token[:-1]))):
            return list(parser.feed(token[-1]))
    return []


class Keyboard:
    """Turns what the terminal sent into events for the app, in order."""

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._in_order = asyncio.Lock()
        self._next_item: asyncio.Future[str | Pasted] | None = None

    async def deliver(self, items: list[str | Pasted]) -> None:
        """Hand over what arrived together."""
        if not items:
            return
        if self._next_item:
            self._next_item.set_result(items[0])
        self._next_item = next_item = asyncio.get_running_loop().create_future()
        async with self._in_order:
            await _caught_up(self._app)  # keys may be typed ahead of the first screen
            waiting = deque(items)
            while waiting:
                item = waiting.popleft()
                if isinstance(item, Pasted):
                    await self._paste(item)
                elif item == ESC and self._editing():
                    await self._escape_in_field(waiting, next_item)
                else:
                    await self._press(item)

    async def _escape_in_field(self, waiting: deque[str | Pasted], next_item: asyncio.Future[str | Pasted]) -> None:
        """Esc would close the field, and the rest of the sentence would be taken for actions. So make sure of it."""
        following = waiting[0] if waiting else None
        if following is None:
            if not await _completes_escape(next_item):
                await self._press(ESC)
        elif isinstance(following, Pasted) and following.text.startswith("\r"):
            waiting[0] = following._replace(text=following.text[1:])
            await self._post(events.Key("alt+enter", None))
        elif following == "\r":
            waiting.popleft()
            await self._post(events.Key("alt+enter", None))
        elif len(waiting) == 1 and isinstance(following, str) and not following.startswith(ESC):
            waiting.popleft()
            if following in _BY_WORD:
                await self._press(ESC + following)
        else:
            await self._press(ESC)

    async def _press(self, token: str) -> None:
        for event in events_of(token):
            await self._post(event)

    async def _paste(self, pasted: Pasted) -> None:
        text = pasted.text
        submits = pasted.maybe_typed and text.endswith(("\r", "\n"))
        if pasted.maybe_typed and not self._editing() and self._opens_a_field(text[0]):
            await self._press(text[0])
            # A pasted "import os" and its line break must not send "mport os" to the agent.
            submits = submits and text[0] == _SEARCH
            text = text[1:]
        if not self._editing():
            self._app.clear_notifications()
            self._app.notify(_("Pasted text was ignored: no text field is open."), timeout=2)
            return
        while pasted.maybe_typed and _RUBBED_OUT.search(text):
            text = _RUBBED_OUT.sub("", text)
        text = printable(text).rstrip("\n")
        if isinstance(self._app.focused, Input):
            text = text.replace("\n", " ")  # a one-line field would drop all but the first line
        await self._post(events.Paste(text))
        if submits:
            await self._press("\r")

    def _editing(self) -> bool:
        return bool(self._app.focused and self._app.focused.check_consume_key("a", "a"))

    def _opens_a_field(self, character: str) -> bool:
        active = self._app.active_bindings.get(_OPEN_A_FIELD.get(character, ""))
        return active is not None and active.binding.id not in self._app._keymap

    async def _post(self, event: Message) -> None:
        """A key may open a dialog that the next one is meant for, so it is followed until it has had its effect."""
        app = self._app
        path = (app.focused or app.screen).ancestors_with_self
        app.post_message(event.set_sender(app))
        if isinstance(event, events.Key | events.Paste):
            for node in (app, *path):
                await _caught_up(node)
            await _caught_up(app.screen)


async def _completes_escape(next_item: asyncio.Future[str | Pasted]) -> bool:
    await asyncio.wait([next_item], timeout=_ESCAPE_IN_FIELD_S)
    if not next_item.done():
        return False
    item = next_item.result()
    if isinstance(item, Pasted):
        return item.completes_escape
    return isinstance(item, Completed)


async def _caught_up(node: MessagePump) -> None:
    done = asyncio.Event()
    if node.call_later(done.set):
        with suppress(TimeoutError):
            async with asyncio.timeout(_SETTLE_S):
                await done.wait()
