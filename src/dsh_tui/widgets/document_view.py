"""A document: wrapped lines, some of which lead somewhere."""

from dataclasses import dataclass

from textual.message import Message

from dsh_tui.text import Line
from dsh_tui.views.document import Document, Link, Target, lay_out
from dsh_tui.views.fit import fit
from dsh_tui.widgets.cursor_list import CursorList


class DocumentView(CursorList):
    """Shows a document. The cursor appears only on a line that leads somewhere."""

    @dataclass
    class Chosen(Message):
        view: "DocumentView"
        # None on a line that leads nowhere.
        target: Target | None

    _document: Document = []
    _lines: list[tuple[Line, Target | None]] = []
    _wraps = True
    _laid_out_for = 0

    @property
    def target(self) -> Target | None:
        """Where the line under the cursor leads."""
        if not self._lines:
            return None
        _line, target = self._lines[self.cursor]
        return target

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus and self.target is not None

    def show(self, document: Document, *, wraps: bool = True) -> None:
        if (document, wraps) != (self._document, self._wraps):
            self._document = document
            self._wraps = wraps
            self._laid_out_for = 0
        if self.size.width:
            self.lay_out_for(self.line_width)

    def on_resize(self) -> None:
        self.lay_out_for(self.line_width)

    def lay_out_for(self, width: int) -> None:
        """After this, `length` is the document's height at that width."""
        if width == self._laid_out_for:
            return
        self._laid_out_for = width
        chosen = self.target
        self._lines = []
        for row in lay_out(self._document, width, wraps=self._wraps):
            if isinstance(row, Link):
                self._lines.append(([*fit(row.line, width - 2), (" →", "dim")], row.target))
            else:
                self._lines.append((row, None))
        self.set_length(len(self._lines))
        # The cursor stays on what it was on, since a key may be about to act on that.
        if chosen != self.target and chosen:
            self.cursor = next((at for at, (_line, target) in enumerate(self._lines) if target == chosen), 0)
        self.repaint()

    def on_focus(self) -> None:
        if self.target is None and not self.scroll_offset.y:
            self.select_first_link(self.size.height)

    def line_at(self, index: int) -> Line:
        if index >= len(self._lines):
            return []
        line, _target = self._lines[index]
        return line

    def action_move(self, step: int) -> None:
        """To the next link if that is on screen or just beyond; else scroll, so that no text is skipped."""
        top = self.scroll_offset.y
        beyond = top + self.size.height if step > 0 else top - 1
        reach = range(self.cursor + step, beyond + step, step)
        link = next((at for at in reach if 0 <= at < self.length and self._lines[at][1]), None)
        if link is not None:
            self.move_to(link)
        elif 0 <= beyond < self.length:
            self.move_to(beyond)

    def action_page(self, direction: int) -> None:
        self.cursor = self.scroll_offset.y
        if direction > 0:
            self.cursor += self.size.height - 1
        super().action_page(direction)

    def action_open(self) -> None:
        self.post_message(self.Chosen(self, self.target))

    def select_first_link(self, rows: int) -> None:
        """If there is one in that many rows from the top."""
        in_sight = self._lines[:rows]
        self.cursor = next((at for at, (_line, target) in enumerate(in_sight) if target), 0)
        self.repaint()
