"""The session screen's header. The status word, its reason and the title always show."""

from dsh_tui.host.link_state import Connection, LinkState
from dsh_tui.i18n import N_, _
from dsh_tui.text import Line, Span, Tone, one_line
from dsh_tui.views.fit import fit, spread, width_of
from dsh_tui.views.sheet import Scene, dotted
from dsh_tui.views.status import facts, status_line, title_of

_CONNECTIONS: dict[Connection, tuple[str, Tone]] = {
    Connection.CONNECTED: (N_("host connected"), "good"),
    Connection.CONNECTING: (N_("connecting"), "dim"),
    Connection.UNAUTHORISED: (N_("login refused"), "warn"),
    Connection.DOWN: (N_("host down"), "warn"),
    Connection.NOT_LISTED: (N_("not on this host"), "warn"),
    Connection.NO_LOGIN: (N_("not logged in"), "dim"),
}


def header_lines(scene: Scene, tags: list[str], width: int) -> list[Line]:
    """`tags` say what kind of window this is: a demo, read-only."""
    extras: list[Span] = [(fact, "dim") for fact in facts(scene.report)]
    return _arrange(
        status_line(scene.report, scene.now), title_of(scene.report), tags, extras + _link(scene.link), width
    )


def loading_lines(title: str, progress: float, tags: list[str], width: int) -> list[Line]:
    status: Line = [("◐ " + _("loading").upper(), "dim"), (f"  {progress:.0%}" if progress else "", "")]
    return _arrange(status, one_line(title, 200), tags, [], width)


def _link(link: LinkState | None) -> list[Span]:
    if link is None:
        return []
    if link.connected and link.loaded is False:
        return [(_("host connected, session not loaded"), "dim")]
    text, tone = _CONNECTIONS[link.connection]
    return [(_(text), tone)]


def _arrange(status: Line, title: str, tags: list[str], extras: list[Span], width: int) -> list[Line]:
    """Always two lines, so that the panes never jump. Extras give way to the title."""
    name: Line = [(title, "bold")]
    while extras and width_of(name) + width_of(dotted(*extras)) + 2 > width:
        extras = extras[1:]
    labels: Line = [(f" {tag.upper()}", "warn") for tag in tags]
    return [spread(status, labels, width), spread(name, dotted(*extras), width) if extras else fit(name, width)]
