"""The two lists of the review screen: the diff, of any length, and its files."""

from collections.abc import Sequence

from textual.message import Message
from textual.strip import Strip

from dsh_tui.text import Line
from dsh_tui.timeline.places import neighbour
from dsh_tui.views.diff import DiffListing
from dsh_tui.views.fit import fit
from dsh_tui.widgets.cursor_list import CursorList
from dsh_tui.widgets.keymap import bind
from dsh_tui.widgets.paint import to_strip

_PAN = 16
_BACKGROUNDS = {"+": "diff-view--added", "-": "diff-view--removed"}


class DiffView(CursorList):
    """Every file's diff, one after another."""

    class Moved(Message):
        pass

    DEFAULT_CSS = """
    DiffView > .diff-view--added { background: $success 14%; }
    DiffView > .diff-view--removed { background: $error 14%; }
    DiffView > .diff-view--file { background: $panel; }
    """
    COMPONENT_CLASSES = {*_BACKGROUNDS.values(), "diff-view--file"}
    BINDINGS = [bind("review.left", "pan(-1)"), bind("review.right", "pan(1)")]

    listing: DiffListing | None = None
    # Shown while there is no file.
    placeholder: Line = []
    _pan = 0

    @property
    def file(self) -> int | None:
        """The index of the file that the cursor is in."""
        if self.listing and self.listing.entries:
            return self.listing.entries[self.cursor].file
        return None

    def show(self, listing: DiffListing) -> None:
        self.listing = listing
        self.set_length(len(listing.entries))
        self.refresh()
        self.repaint()

    def line_at(self, index: int) -> Line:
        if self.listing and index < self.length:
            return self.listing.line_at(index, self.line_width, self._pan)
        if index == 0:
            return self.placeholder
        return []

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        is_marked = self.shows_cursor and index == self.cursor
        if self.listing is None or index >= self.length or is_marked:
            return super().render_line(y)
        entry = self.listing.entries[index]
        background = {"file": "diff-view--file", "code": _BACKGROUNDS.get(entry.text[:1])}.get(entry.kind)
        base = self.get_component_rich_style(background) if background else None
        return to_strip(self, fit([(" ", ""), *self.line_at(index)], self.line_width + 1), base)

    def move_to(self, index: int, *, centre: bool = False) -> None:
        super().move_to(index, centre=centre)
        self.post_message(self.Moved())

    def step_among(self, starts: Sequence[int], step: int) -> None:
        """Go to the next or the previous of some lines."""
        index = neighbour(starts, self.cursor, step)
        if index is not None:
            self.bring_to_top(index)

    def bring_to_top(self, index: int) -> None:
        # A file's heading stays in sight above its first hunk.
        follows_heading = self.listing is not None and index > 0 and self.listing.entries[index - 1].kind == "file"
        self.scroll_to(y=index - follows_heading, animate=False, immediate=True, force=True)
        self.move_to(index)

    def action_pan(self, direction: int) -> None:
        self._pan = max(self._pan + direction * _PAN, 0)
        self.repaint()

    async def action_open(self) -> None:
        await self.screen.run_action("calls")


class FileList(CursorList):
    """A line for each file, and then for each commit."""

    class Moved(Message):
        pass

    lines: Sequence[Line] = ()
    _file_count = 0

    @property
    def shows_cursor(self) -> bool:
        return self._file_count > 0

    def show(self, files: Sequence[Line], commits: Sequence[Line]) -> None:
        self.lines = [*files, *commits]
        self._file_count = len(files)
        self.set_length(len(self.lines))
        self.repaint()

    def line_at(self, index: int) -> Line:
        if index >= len(self.lines):
            return []
        return self.lines[index]

    def follow(self, file: int) -> None:
        """Show which file the diff's cursor is in."""
        super().move_to(file)

    def move_to(self, index: int, *, centre: bool = False) -> None:
        super().move_to(index, centre=centre)
        if self.cursor < self._file_count:
            self.post_message(self.Moved())

    async def action_open(self) -> None:
        await self.screen.run_action("calls")
