"""A timeline row laid out as one line."""

from datetime import date

from rich.cells import cell_len

from dsh_tui.i18n import _
from dsh_tui.text import Line, Span, plain, printable
from dsh_tui.timeline.index import Row
from dsh_tui.timeline.row_text import row_texts
from dsh_tui.timeline.summary import Summary, summarise
from dsh_tui.units import age, clock, duration
from dsh_tui.views.fit import fit, width_of

_NARROW = 60
_LABEL = 11
_NARROW_LABEL = 7
_DURATION = 8


def row_as_text(row: Row) -> str:
    """For the clipboard and for files."""
    text, result = row_texts(row)
    parts = [text or plain(summarise(row).text)]
    if result is not None:
        parts.append(result)
    return printable("\n\n".join(parts), keep_tabs=True)


def date_line(day: date) -> Line:
    weekday = _("Mon Tue Wed Thu Fri Sat Sun").split()[day.weekday()]
    month = _("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec").split()[day.month - 1]
    words = _("{weekday} {day} {month} {year}").format(weekday=weekday, day=day.day, month=month, year=day.year)
    return [(f"── {words} ──", "dim")]


def row_line(summary: Summary, width: int | None, running_at: int | None) -> Line:
    """With no `width` nothing is cut. `running_at` is the time now, or None if nothing is running the session."""
    outcome, took = _ending(summary, running_at)
    right: Line = []
    if outcome[0]:
        right.append((" " + outcome[0], outcome[1]))
    if width is None:
        left = _start(summary, "%H:%M:%S", max(_LABEL, cell_len(summary.label[0])))
        return [*left, *summary.words, (" ", ""), *right, (" " + took, "dim")]
    if width < _NARROW:
        left = _start(summary, "%H:%M", _NARROW_LABEL)
    else:
        left = _start(summary, "%H:%M:%S", _LABEL)
        if took:
            right.append((f" {took}".rjust(_DURATION), "dim"))
    room = width - width_of(left) - width_of(right)
    return [*left, *_words(summary, room), *right]


def _start(summary: Summary, time_format: str, label_width: int) -> Line:
    return [(clock(summary.time, time_format) + " ", "dim"), *fit([summary.label], label_width), (" ", "")]


def _ending(summary: Summary, running_at: int | None) -> tuple[Span, str]:
    """The outcome, and how long it took or has taken so far."""
    if summary.open_since is None:
        return summary.outcome, duration(summary.took)
    words, tone = summary.outcome
    if running_at is None and words:
        return summary.outcome, ""
    if running_at is None:
        return (_("no result yet"), "warn"), ""
    so_far = age(running_at - summary.open_since) if summary.open_since else ""
    return (f"● {words}".rstrip(), tone or "accent"), so_far


def _words(summary: Summary, room: int) -> Line:
    """A long command gives up to half of the room to the reason that it failed."""
    text_room = max(room // 2, room - cell_len(summary.error) - len(" · "))
    if summary.error and width_of(summary.text) > text_room:
        summary = summary._replace(text=fit(summary.text, text_room))
    return fit(summary.words, room)
