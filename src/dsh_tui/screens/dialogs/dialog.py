"""What the dialogs share: a frame around text that scrolls, and deafness to keys that were not meant for them."""

from pathlib import Path
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.timer import Timer
from textual.widget import Widget

from dsh_tui.i18n import _, ngettext
from dsh_tui.text import Line
from dsh_tui.views.fit import width_of, wrap
from dsh_tui.widgets.paint import Lines, set_title

T = TypeVar("T")
# Longer than the gap between a held key's repeats, and shorter than it takes to read anything.
QUIET_SECONDS = 0.3
_TYPING_SECONDS = 1.0
_WIDEST = 100
_FRAME_COLUMNS = 4
_FRAME_ROWS = 2
_ERROR_LINES = 4


class Dialog(ModalScreen[T], inherit_bindings=False):
    """A window that asks something. From the top: its text, its `fields`, and hints. Esc closes it with None.

    It is `armed` only after a moment with no key and no change to what it asks.
    """

    CSS_PATH = Path(__file__).with_name("dialogs.tcss")
    SCOPED_CSS = False
    AUTO_FOCUS = "#box"

    def __init__(self, *fields: Widget, name: str | None = None) -> None:
        super().__init__(name)
        self.has_box = any(field.id == "box" for field in fields)
        self.armed = False
        self.error = ""
        self._body_lines = Lines()
        self._body = VerticalScroll(self._body_lines, can_focus=False)
        self._hints = Lines()
        self._frame = Vertical(self._body, *fields, self._hints, id="frame")
        self._hidden_rows = 0
        self._is_typing = False
        self._arming: Timer | None = None
        self._typing_pause: Timer | None = None

    @property
    def heading(self) -> str:
        raise NotImplementedError

    def lines(self, width: int) -> list[Line]:
        raise NotImplementedError

    def hints(self) -> list[tuple[str, str]]:
        """Each key, and what it does."""
        raise NotImplementedError

    def press(self, event: events.Key) -> bool:
        """Return whether the key was used."""
        return False

    def fit_fields(self, room: int, text_rows: int) -> int:
        """Size the fields, which share `room` rows with the text. Return how many they take."""
        return 0

    @property
    def line_width(self) -> int:
        return max(min(self.app.size.width, _WIDEST) - _FRAME_COLUMNS, 4)

    @property
    def rows_below(self) -> int:
        """How much of the text is still to be scrolled to."""
        return max(self._hidden_rows - self._body.scroll_offset.y, 0)

    def scroll_text(self, y: int) -> None:
        self._body.scroll_to(y=y, animate=False, immediate=True, force=True)

    def compose(self) -> ComposeResult:
        yield self._frame

    def on_mount(self) -> None:
        self.watch(self._body, "scroll_y", self.scrolled, init=False)
        self.redraw()
        self.call_after_refresh(self.disarm)

    def on_resize(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.disarm()
        if self.gone:
            self.close()

    def redraw(self) -> None:
        width = self.line_width
        foot: list[Line] = [] if self.has_box else [[]]
        if self.error:
            foot = wrap([("✗ " + self.error, "bad")], width)[:_ERROR_LINES]
        foot += self._hint_lines(width)
        lines = [part for line in self.lines(width) for part in wrap(line, width)]
        room = self.app.size.height - _FRAME_ROWS - len(foot)
        room -= self.fit_fields(room, len(lines))
        height = min(len(lines), max(room, 1))
        self._hidden_rows = len(lines) - height
        self._body.styles.height = height
        self._body_lines.show(lines)
        self._hints.show(foot)
        self._retitle()

    def scrolled(self) -> None:
        self._retitle()

    def _retitle(self) -> None:
        more = ""
        if below := self.rows_below:
            more = ngettext("↓ {count} more line", "↓ {count} more lines", below).format(count=below)
        elif self._hidden_rows:
            more = _("↑ more above")
        set_title(self._frame, self.heading, more)

    def _hint_lines(self, width: int) -> list[Line]:
        lines: list[Line] = [[]]
        escape = ("Esc", _("Close") if self.has_box else _("Do nothing"))
        for key, label in [*self.hints(), escape]:
            hint: Line = [(f"{key} {label}", "dim")]
            if self.armed or self.has_box or key == "Esc":
                hint = [(key, "accent"), (f" {label}", "")]
            if lines[-1] and width_of([*lines[-1], *hint]) > width:
                lines.append([])
            lines[-1] += [*hint, ("  ", "")]
        return [line[:-1] for line in lines]

    def disarm(self) -> None:
        self._set_armed(False)
        if self._arming:
            self._arming.stop()
        self._arming = self.set_timer(QUIET_SECONDS, lambda: self._set_armed(True))

    def _set_armed(self, armed: bool) -> None:
        self.armed = armed
        self.redraw()

    def close(self, result: T | None = None) -> None:
        if self.is_active:
            self.dismiss(result)

    @property
    def gone(self) -> bool:
        return self.has_class("-gone")

    def vanish(self) -> None:
        """Go at once, but swallow the rest of what is being typed: on the screen below, letters are actions."""
        self._frame.display = False
        self.add_class("-gone")
        if not self._is_typing:
            self.close()

    def _note_typing(self) -> None:
        self._is_typing = True
        if self._typing_pause:
            self._typing_pause.stop()
        self._typing_pause = self.set_timer(_TYPING_SECONDS, self._typing_ended)

    def _typing_ended(self) -> None:
        self._is_typing = False
        if self.gone:
            self.close()

    def on_paste(self) -> None:
        self.disarm()

    def on_key(self, event: events.Key) -> None:
        if self.use_key(event):
            event.stop()

    def use_key(self, event: events.Key) -> bool:
        """Return whether the key was used. The dialog sees each key before its fields do."""
        if event.is_printable:
            self._note_typing()
        if event.key == "escape":
            self.close()
            return True
        return self.gone or self.press(event) or self._scroll(event.key)

    def _scroll(self, key: str) -> bool:
        page = max(self._body.size.height - 1, 1)
        steps = {"pageup": -page, "pagedown": page}
        if not self.has_box:
            end = self._hidden_rows
            steps |= {"up": -1, "k": -1, "down": 1, "j": 1, "space": page, "home": -end, "end": end, "G": end}
        if key in steps:
            self.scroll_text(self._body.scroll_offset.y + steps[key])
        return key in steps
