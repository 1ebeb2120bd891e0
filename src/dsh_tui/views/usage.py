"""The usage pane: context, tokens, and activity over time."""

from dsh_tui.i18n import _
from dsh_tui.text import Span, dotted, one_line
from dsh_tui.units import amount, clock
from dsh_tui.views.document import Document, PaneContent, Room, ViewContext

ACTIVITY_STRETCHES = 24
_BARS = "▁▂▃▄▅▆▇█"


def usage_pane(context: ViewContext) -> PaneContent:
    state = context.report.state
    return PaneContent(Room.WORD, [_context(state.context_used, state.context_window)], usage_document(context))


def usage_document(context: ViewContext) -> Document:
    state = context.report.state
    tokens = state.tokens
    totals = _("{input} in · {output} out").format(input=amount(tokens.input), output=amount(tokens.output))
    cached = _("{count} cached").format(count=amount(tokens.cache_read)) if tokens.cache_read else ""
    document: Document = [dotted(_context(state.context_used, state.context_window), totals, (cached, "dim"))]
    if peak := max(context.activity, default=0):
        bars = "".join(_BARS[(count * len(_BARS) - 1) // peak] if count else " " for count in context.activity)
        start = clock(state.header.created_at if state.header else 0, "%H:%M")
        document.append([(start + " ", "dim"), (bars, "accent"), (" " + clock(state.last_time, "%H:%M"), "dim")])
    if children := [child.report.state.tokens for child in context.report.subagents()]:
        spent = sum(child.input + child.output for child in children)
        document.append([(_("{count} more tokens in subagents").format(count=amount(spent)), "dim")])
    return [*document, [(one_line(state.model), "dim")]] if state.model else document


def _context(used: int, window: int | None) -> Span:
    if not window:
        return _("context {used}").format(used=amount(used)), ""
    text = _("context {percent}% of {window}").format(percent=100 * used // window, window=amount(window))
    return text, "warn" if used > 0.8 * window else ""
