"""What the dialogs share: a frame around text that scrolls, and deafness to keys that were not meant for them."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from textual import events
from textual._time import get_time
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from dsh_tui.i18n import _, ngettext
from dsh_tui.text import Line
from dsh_tui.views.fit import width_of, wrap
from dsh_tui.widgets.lines import Lines
from dsh_tui.widgets.paint import set_title, to_strip

T = TypeVar("T")
# Longer than the gap between a held key's repeats, and shorter than it takes to read anything.
QUIET_SECONDS = 0.3
_TYPING_SECONDS = 1.0
_WIDEST = 100
_FRAME_COLUMNS = 4
_TALLEST_BOX = 5


class Body(ScrollView, can_focus=False):
    lines: Sequence[Line] = ()
    painted_at = math.inf

    def show(self, lines: Sequence[Line], room: int) -> None:
        self.styles.height = min(len(lines), room)
        if lines != self.lines:
            self.lines, self.virtual_size = lines, Size(0, len(lines))
            self.refresh()

    @property
    def below(self) -> int:
        return max(len(self.lines) - self.scroll_offset.y - self.size.height, 0)

    def go(self, y: int) -> None:
        self.scroll_to(y=y, animate=False, immediate=True, force=True)

    def render_line(self, y: int) -> Strip:
        self.painted_at = min(self.painted_at, get_time())
        index = self.scroll_offset.y + y
        strip = to_strip(self, self.lines[index] if index < len(self.lines) else [])
        return strip.adjust_cell_length(self.size.width, self.rich_style)


class Dialog(ModalScreen[T], inherit_bindings=False):
    """Esc closes it with None. It is `armed` only after a moment with no key and no change to what it asks."""

    CSS_PATH = Path(__file__).with_name("dialogs.tcss")
    SCOPED_CSS = False
    AUTO_FOCUS = "#box"

    def __init__(self, box: Widget | None = None, name: str | None = None) -> None:
        super().__init__(name)
        self.body, self.has_box, self._hints = Body(), box is not None, Lines()
        self._frame = Vertical(self.body, *filter(None, [box]), self._hints, id="frame")
        self.armed = False
        self.error = ""
        self._typing = False
        self._timers_by_use: dict[str, Timer] = {}

    @property
    def heading(self) -> str:
        raise NotImplementedError

    def lines(self, width: int) -> list[Line]:
        raise NotImplementedError

    def hints(self) -> list[tuple[str, str]]:
        raise NotImplementedError

    def press(self, event: events.Key) -> bool:
        """Return whether the key was used."""
        return False

    @property
    def line_width(self) -> int:
        return max(min(self.app.size.width, _WIDEST) - _FRAME_COLUMNS, 4)

    def compose(self) -> ComposeResult:
        yield self._frame

    def on_mount(self) -> None:
        self.watch(self.body, "scroll_y", self.retitle, init=False)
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
        errors = wrap([("✗ " + self.error, "bad")], width)[:4] if self.error else []
        hints = [*(errors or ([] if self.has_box else [[]])), *self._hint_lines(width)]
        room = self.app.size.height - 2 - len(hints) - (_TALLEST_BOX if self.has_box else 0)
        self.body.show([part for line in self.lines(width) for part in wrap(line, width)], max(room, 1))
        self._hints.show(hints)
        self.call_after_refresh(self.retitle)

    def retitle(self) -> None:
        below, above = self.body.below, self.body.scroll_offset.y
        more = ngettext("↓ {count} more line", "↓ {count} more lines", below).format(count=below)
        set_title(self._frame, self.heading, more if below else _("↑ more above") if above else "")

    def _hint_lines(self, width: int) -> list[Line]:
        lines: list[Line] = [[]]
        for key, label in [*self.hints(), ("Esc", _("Close") if self.has_box else _("Do nothing"))]:
            live = self.armed or self.has_box or key == "Esc"
            hint: Line = [(key, "accent" if live else "dim"), (f" {label}", "" if live else "dim")]
            if lines[-1] and width_of([*lines[-1], *hint]) > width:
                lines.append([])
            lines[-1] += [*hint, ("  ", "")]
        return [line[:-1] for line in lines]

    def disarm(self) -> None:
        self._set_armed(False)
        self._later("arm", QUIET_SECONDS, lambda: self._set_armed(True))

    def _set_armed(self, armed: bool) -> None:
        self.armed = armed
        self.redraw()

    def _later(self, use: str, seconds: float, callback: Callable[[], object]) -> None:
        if earlier := self._timers_by_use.get(use):
            earlier.stop()
        self._timers_by_use[use] = self.set_timer(seconds, callback)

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
        if not self._typing:
            self.close()

    def _typing_ended(self) -> None:
        self._typing = False
        if self.gone:
            self.close()

    def on_paste(self) -> None:
        self.disarm()

    def on_key(self, event: events.Key) -> None:
        if self.take(event):
            event.stop()

    def take(self, event: events.Key) -> bool:
        if event.is_printable:
            self._typing = True
            self._later("typing", _TYPING_SECONDS, self._typing_ended)
        if event.key == "escape":
            self.close()
            return True
        return self.gone or self.press(event) or self._scroll(event.key)

    def _scroll(self, key: str) -> bool:
        page = max(self.body.size.height - 1, 1)
        steps = {"pageup": -page, "pagedown": page}
        if not self.has_box:
            end = len(self.body.lines)
            steps |= {"up": -1, "k": -1, "down": 1, "j": 1, "space": page, "home": -end, "end": end, "G": end}
        if key in steps:
            self.body.go(self.body.scroll_offset.y + steps[key])
        return key in steps
