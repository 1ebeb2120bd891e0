"""A status and the figures beside it."""

from pathlib import Path

from dsh_tui.i18n import N_, _
from dsh_tui.state.report import Report, Status
from dsh_tui.state.spending import Spend
from dsh_tui.state.status_object import SpendJson
from dsh_tui.text import Line, Span, Tone, dotted, one_line
from dsh_tui.units import age, amount, dollars

STATUSES: dict[Status, tuple[str, Tone, str]] = {
    "unreadable": ("✗", "bad", N_("unreadable")),
    "crashed": ("✗", "bad", N_("crashed")),
    "needs-you": ("◆", "warn", N_("needs you")),
    "unknown": ("◇", "warn", N_("unknown")),
    "working": ("●", "accent", N_("working")),
    "paused": ("‖", "warn", N_("paused")),
    "waiting": ("◐", "accent", N_("waiting")),
    "stopped": ("■", "", N_("stopped")),
    "failed": ("✗", "bad", N_("failed")),
    "done": ("✓", "good", N_("done")),
}
_QUIET_MS = (2 * 60_000, 30 * 60_000)


def status_look(status: Status, *, concerned: bool = False) -> tuple[str, Tone, str]:
    """A status's glyph, tone and word. With a concern, `done` must not look like a success."""
    glyph, tone, word = STATUSES[status]
    if concerned and status == "done":
        return "◇", "warn", word
    return glyph, tone, word


def badge(status: Status, *, concerned: bool = False) -> Span:
    glyph, tone, word = status_look(status, concerned=concerned)
    return f"{glyph} {_(word).upper()}", tone


def since_text(since: int, now: int) -> str:
    """Seconds are left out, or an idle screen would be repainted for a minute."""
    if not since:
        return ""
    if now - since < 60_000:
        return _("just now")
    return age(now - since)


def status_line(report: Report, now: int, concern: str = "") -> Line:
    """`concern` is one that the log does not show, such as a skipped test."""
    since = since_text(report.since, now)
    if report.status == "working" and report.since:
        since = age(now - report.since)
    quiet: Span | None = None
    if is_unusually_quiet(report, now):
        quiet = (_("unusually quiet"), "warn")
    word = badge(report.status, concerned=bool(report.concerns or concern))
    reasons: list[Span] = [(one_line(report.reason), ""), (concern, "warn")]
    if report.status == "done":  # its own reason may be the agent's claim of success
        reasons.reverse()
    return [word, ("  ", ""), *dotted(*reasons, (since, "dim"), quiet)]


def is_unusually_quiet(report: Report, now: int) -> bool:
    """Silent inside a turn for twice as long as it ever was before, and so is every subagent."""
    if report.status not in ("working", "unknown") or not report.state.last_time:
        return False
    least, most = _QUIET_MS
    last = max([report.state.last_time, *(child.report.state.last_time for child in report.subagents())])
    if retry := report.state.retry:
        last = max(last, retry.time + int(retry.data.delay_ms))
    return now - last > min(max(2 * report.state.longest_silence, least), most)


def title_of(report: Report) -> str:
    return one_line(report.title, 200) or one_line(report.id)


def short_path(path: str | None) -> str:
    home = str(Path.home())
    if path and Path(path).is_relative_to(home):
        path = "~" + path.removeprefix(home)
    return one_line(path or "")


def tokens_text(report: Report) -> str:
    return _("{count} tokens").format(count=amount(report.spent.total.fresh_tokens))


def cost_text(spend: Spend | SpendJson) -> str:
    """`~` marks the estimate, and `+` that some of the tokens have no price. Empty if none has."""
    if spend.cost is not None:
        return "~" + dollars(spend.cost)
    if spend.known_cost:
        return f"~{dollars(spend.known_cost)}+"
    return ""


def cost_if_any(spend: Spend | SpendJson) -> str:
    """Empty also where nothing has been spent."""
    return cost_text(spend) if spend.known_cost else ""


def facts(report: Report) -> list[str]:
    """Least telling first, so that a narrow header can drop from the front."""
    turn = report.state.turn
    turn_text = _("turn {number}").format(number=turn.number) if turn else ""
    cost = cost_text(report.spent.total) if report.spent.total.fresh_tokens else ""
    return [fact for fact in (short_path(report.state.cwd), turn_text, tokens_text(report), cost) if fact]
