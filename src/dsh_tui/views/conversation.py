"""The session as a conversation: prompts, rendered replies, and the reply that is still being written."""

from dsh_tui.i18n import _, ngettext
from dsh_tui.state.recent import remember
from dsh_tui.text import Line, Tone, dotted, if_any, one_line, printable
from dsh_tui.timeline.index import Row, Timeline
from dsh_tui.timeline.row_text import row_texts
from dsh_tui.timeline.rows import Kind, RowVersion
from dsh_tui.timeline.summary import summarise
from dsh_tui.units import date_and_clock
from dsh_tui.views.document import PROSE_WIDTH, Document, Link, Markdown, PickedValue, ToEvent, ViewContext, lay_out
from dsh_tui.views.fit import wrap

EARLIER = PickedValue("earlier")
_PAGE = 60
_SPOKEN = (Kind.PROMPT, Kind.COMMAND, Kind.REPLY)

_STREAMED_LINES = 3


class Conversation:
    """The latest messages of a timeline. It reads the log, so it is not for the event loop."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._shown = _PAGE
        # By the row, its version and the width.
        self._rendered: dict[tuple[int, RowVersion, int], Document] = {}

    def show_more(self) -> None:
        self._shown += _PAGE

    def document(self, row_count: int, width: int) -> Document:
        spoken = self._timeline.rows.matching(_SPOKEN, 0, row_count)
        shown = spoken[-self._shown :]
        document: Document = []
        after = 0
        if hidden := len(spoken) - len(shown):
            earlier = ngettext("{count} earlier message", "{count} earlier messages", hidden).format(count=hidden)
            document += [Link([(earlier, "accent")], EARLIER), []]
            after = shown[0]
        for number in shown:
            document += [*self._folded(after, number), *self._message(number, width), []]
            after = number + 1
        document += self._folded(after, row_count)
        if not document:
            return [[(_("Nothing has been said yet."), "dim")]]
        return document[:-1]  # without the last blank line

    def _message(self, number: int, width: int) -> Document:
        key = (number, self._timeline.rows.version(number), width)
        if key not in self._rendered:
            remember(self._rendered, key, _message(self._timeline.read([number])[0], width), 2 * self._shown)
        return self._rendered[key]

    def _folded(self, start: int, end: int) -> Document:
        """One line for the calls between two messages. It leads to the first of them in the timeline."""
        rows = self._timeline.rows
        calls = rows.matching((Kind.TOOL, Kind.EDIT), start, end)
        if not calls:
            return []
        edits = len(rows.matching((Kind.EDIT,), start, end))
        failed = sum(map(rows.failed, calls))
        line = dotted(
            (ngettext("{count} tool call", "{count} tool calls", len(calls)).format(count=len(calls)), "dim"),
            (if_any(ngettext("{count} edit", "{count} edits", edits), count=edits), "dim"),
            (if_any(_("{count} failed"), count=failed), "bad"),
        )
        return [Link([("└ ", "dim"), *line], ToEvent(rows.positions[calls[0]])), []]


def _message(row: Row, width: int) -> Document:
    text, _result = row_texts(row)
    if row.kind is Kind.REPLY:
        return [*lay_out([Markdown(text)], width)]
    summary = summarise(row)
    lines: list[Line] = [dotted((_("You"), "accent"), (date_and_clock(summary.time), "dim"), summary.outcome)]
    for line in printable(text).strip().split("\n"):
        lines += wrap([(line, "bold")], min(width, PROSE_WIDTH) - 2, hang=0)
    return [[("┃ ", "accent"), *line] for line in lines]


def trailer_lines(context: ViewContext, width: int) -> list[Line]:
    link = context.link
    if not (link and (link.text or link.reasoning)):
        return []
    label = _("writing") if link.text else _("thinking")
    tone: Tone = "" if link.text else "dim"
    # Wrapped from the start of a paragraph, so that words stay put as more arrive.
    paragraphs = [part for part in (link.text or link.reasoning).splitlines() if part.strip()][-_STREAMED_LINES:]
    wrapped = [line for part in paragraphs for line in wrap([(one_line(part, 4000), tone)], width - 2)]
    return [[(f"● {label}…", "accent")], *([("  ", ""), *line] for line in wrapped[-_STREAMED_LINES:])]
