"""The session screen's header, and the notices under it."""

from dsh_tui.host.link_state import ConnectionStatus, LinkState
from dsh_tui.i18n import N_, _
from dsh_tui.state.report import Report
from dsh_tui.text import Line, Span, Tone, if_any, joined, one_line
from dsh_tui.units import date_and_clock
from dsh_tui.views.banner import banner
from dsh_tui.views.document import ViewContext
from dsh_tui.views.fit import wrap
from dsh_tui.views.keys import key_label
from dsh_tui.views.status import facts, status_line, title_of

_CONNECTIONS: dict[ConnectionStatus, tuple[str, Tone]] = {
    ConnectionStatus.CONNECTED: (N_("host connected"), "good"),
    ConnectionStatus.CONNECTING: (N_("connecting"), "dim"),
    ConnectionStatus.UNAUTHORISED: (N_("login refused"), "warn"),
    ConnectionStatus.DOWN: (N_("host down"), "warn"),
    ConnectionStatus.NOT_LISTED: (N_("not on this host"), "warn"),
    ConnectionStatus.NO_LOGIN: (N_("not logged in"), "dim"),
}
_NARROW = 60


def header_lines(context: ViewContext, tags: list[str], width: int, concern: str = "") -> list[Line]:
    extras: list[Span] = [(fact, "dim") for fact in facts(context.report)]
    return banner(
        status_line(context.report, context.now, concern),
        title_of(context.report),
        tags,
        extras + _link(context.link),
        width,
    )


def _link(link: LinkState | None) -> list[Span]:
    if link is None:
        return []
    if link.connected and link.loaded is False:
        return [(_("host connected, session not loaded"), "dim")]
    text, tone = _CONNECTIONS[link.connection]
    return [(_(text), tone)]


def notice_lines(
    context: ViewContext, width: int, *, outcome: Line | None, progress: float, has_news: bool
) -> list[Line]:
    """The two most pressing, each in two lines at most."""
    notices = []
    if outcome:
        notices.append(outcome)
    if progress < 1:
        notices.append([(_("Out of date: reading the log, {done:.0%}").format(done=progress), "warn")])
    if warnings := context.report.warnings:
        more = if_any(_("({key} shows {count} more)"), key=key_label("warnings"), count=len(warnings) - 1)
        notices.append([("◆ " + joined(" ", one_line(warnings[0]), more), "warn")])
    if has_news:
        news = _("Things have happened since you left: {key} shows them.").format(key=key_label("digest"))
        notices.append([(news, "accent")])
    # The header and the footer say as much about a missing login.
    if (
        context.link
        and context.link.message
        and (width >= _NARROW or context.link.connection is not ConnectionStatus.NO_LOGIN)
    ):
        notices.append([(one_line(context.link.message), "dim")])
    return [line for notice in notices[:2] for line in wrap(notice, width)[:2]]


def past_notice(then: Report | None, width: int) -> list[Line]:
    moment = date_and_clock(then.state.last_time) if then else "…"
    notice = _("THE PAST, {time}. Actions are off; {key} returns.").format(time=moment, key=key_label("back"))
    return wrap([("◀ " + notice, "bold")], width)
