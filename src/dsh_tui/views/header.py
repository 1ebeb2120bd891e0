"""The session screen's header, and the notices under it."""

from dsh_tui.host.link_state import Connection, LinkState
from dsh_tui.i18n import N_, _
from dsh_tui.state.report import Report
from dsh_tui.text import Line, Span, Tone, one_line
from dsh_tui.units import date_and_clock
from dsh_tui.views.banner import banner
from dsh_tui.views.fit import wrap
from dsh_tui.views.sheet import Scene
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
    extras: list[Span] = [(fact, "dim") for fact in facts(scene.report)]
    return banner(status_line(scene.report, scene.now), title_of(scene.report), tags, extras + _link(scene.link), width)


def _link(link: LinkState | None) -> list[Span]:
    if link is None:
        return []
    if link.connected and link.loaded is False:
        return [(_("host connected, session not loaded"), "dim")]
    text, tone = _CONNECTIONS[link.connection]
    return [(_(text), tone)]


def notice_lines(scene: Scene, width: int, *, outcome: Line | None, progress: float, has_news: bool) -> list[Line]:
    """The two most pressing, each in two lines at most."""
    notices = [outcome] if outcome else []
    if progress < 1:
        notices.append([(_("Out of date: reading the log, {done:.0%}").format(done=progress), "warn")])
    if warnings := scene.report.warnings:
        more = " " + _("(! shows {count} more)").format(count=len(warnings) - 1) if len(warnings) > 1 else ""
        notices.append([("◆ " + one_line(warnings[0]) + more, "warn")])
    if has_news:
        notices.append([(_("Things have happened since you left: w shows them."), "accent")])
    if scene.link and scene.link.message:
        notices.append([(one_line(scene.link.message), "dim")])
    return [line for notice in notices[:2] for line in wrap(notice, width)[:2]]


def past_notice(then: Report | None, width: int) -> list[Line]:
    moment = date_and_clock(then.state.last_time) if then else "…"
    return wrap([("◀ " + _("THE PAST, {time}. Actions are off; Esc returns.").format(time=moment), "bold")], width)
