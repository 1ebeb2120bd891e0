"""A document: wrapped lines, some of which lead somewhere."""

from dataclasses import dataclass

from textual.message import Message

from dsh_tui.text import Line
from dsh_tui.views.document import Document, Link, Target
from dsh_tui.views.fit import fit, wrap
from dsh_tui.widgets.cursor_list import CursorList


class DocumentView(CursorList):
    @dataclass
    class Chosen(Message):
        view: "DocumentView"
        # None on a line that leads nowhere.
        target: Target | None

    _document: Document = []
    _lines: list[tuple[Line, Target | None]] = []
    _wraps = True

    @property
    def target(self) -> Target | None:
        """Where the line under the cursor leads."""
        return self._lines[self.cursor][1] if self._lines else None

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus and any(target for _line, target in self._lines)

    def show(self, document: Document, *, wraps: bool = True) -> None:
        if (document, wraps) != (self._document, self._wraps):
            self._document, self._wraps = document, wraps
            self._lay_out()

    def on_resize(self) -> None:
        self._lay_out()

    def _lay_out(self) -> None:
        chosen, width = self.target, self.line_width
        self._lines = []
        for item in self._document:
            if isinstance(item, Link):
                self._lines.append(([*fit(item.line, width - 2), (" →", "dim")], item.target))
            else:
                self._lines += [(line, None) for line in (wrap(item, width) if self._wraps and width > 1 else [item])]
        self.set_length(len(self._lines))
        # The cursor stays on what it was on, since a key may be about to act on that.
        if chosen != self.target and chosen:
            self.cursor = next((at for at, (_line, target) in enumerate(self._lines) if target == chosen), 0)
        self.repaint()

    def line_at(self, index: int) -> Line:
        return self._lines[index][0] if index < len(self._lines) else []

    def action_move(self, step: int) -> None:
        """To the next link if that is on screen or just beyond; else scroll, so that no text is skipped."""
        top, height = self.scroll_offset.y, self.size.height
        beyond = top + height if step > 0 else top - 1
        reach = range(self.cursor + step, beyond + step, step)
        link = next((at for at in reach if 0 <= at < self.length and self._lines[at][1]), None)
        if link is not None or 0 <= beyond < self.length:
            self.move_to(beyond if link is None else link)

    def action_page(self, direction: int) -> None:
        self.cursor = self.scroll_offset.y + (self.size.height - 1 if direction > 0 else 0)
        super().action_page(direction)

    def action_open(self) -> None:
        self.post_message(self.Chosen(self, self.target))

    def select_first_link(self) -> None:
        """If it is in sight. The window may not have grown to its full height yet."""
        in_sight = self._lines[: self.app.size.height - 3]
        self.cursor = next((at for at, (_line, target) in enumerate(in_sight) if target), 0)
        self.repaint()
