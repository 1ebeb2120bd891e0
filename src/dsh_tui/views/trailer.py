"""What the timeline shows below its last row: the reply that is being written."""

from dsh_tui.i18n import _
from dsh_tui.text import Line, Tone, one_line
from dsh_tui.views.document import ViewContext
from dsh_tui.views.fit import wrap

_STREAMED_LINES = 3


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
