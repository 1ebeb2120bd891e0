"""What the timeline shows below its last row: things that are not in the log yet."""

from dsh_tui.i18n import _
from dsh_tui.text import Line, one_line
from dsh_tui.views.document import ViewContext
from dsh_tui.views.fit import wrap

_STREAMED_LINES = 3


def trailer_lines(context: ViewContext, width: int) -> list[Line]:
    lines: list[Line] = []
    if context.link and (streamed := context.link.text or context.link.reasoning):
        label = _("writing") if context.link.text else _("thinking")
        # Wrapped from the start of a paragraph, so that words stay put as more arrive.
        paragraphs = [one_line(part, 4000) for part in streamed.splitlines() if part.strip()][-_STREAMED_LINES:]
        wrapped = [
            line for part in paragraphs for line in wrap([(part, "" if context.link.text else "dim")], width - 2)
        ]
        lines.append([(f"● {label}…", "accent")])
        lines += [[("  ", ""), *line] for line in wrapped[-_STREAMED_LINES:]]
    return lines
