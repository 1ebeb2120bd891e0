"""The two lines at the top of the session screen. Light to import, since the first frame shows them."""

from dsh_tui.i18n import _
from dsh_tui.text import Line, Span, dotted, if_any, one_line
from dsh_tui.views.fit import fit, spread, width_of


def banner(status: Line, title: str, tags: list[str], extras: list[Span], width: int) -> list[Line]:
    """`tags` say what kind of window this is: a demo, read-only. Extras give way to the title, from the first on."""
    name: Line = [(title, "bold")]
    while extras and width_of(name) + width_of(dotted(*extras)) + 2 > width:
        extras = extras[1:]
    labels: Line = [(f" {tag.upper()}", "warn") for tag in tags]
    if extras:
        return [spread(status, labels, width), spread(name, dotted(*extras), width)]
    return [spread(status, labels, width), fit(name, width)]


def loading_banner(title: str, progress: float, tags: list[str], width: int) -> list[Line]:
    status: Line = [("◐ " + _("loading").upper(), "dim"), (if_any("  {:.0%}", progress), "")]
    return banner(status, one_line(title, 200), tags, [], width)
