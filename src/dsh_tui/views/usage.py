"""Tokens and money: the usage pane, and the table that `usage` prints."""

from collections.abc import Callable, Mapping, Sequence

from rich.cells import cell_len

from dsh_tui.i18n import N_, _
from dsh_tui.state.report import Report
from dsh_tui.state.spending import Spend
from dsh_tui.state.usage import Charge, Grouping, charges_of, group_charges, hourly_rate, total_of
from dsh_tui.text import Line, Span, Tone, dotted, if_any, one_line
from dsh_tui.units import amount, clock, dollars
from dsh_tui.views.document import Deferred, Document, PaneContent, Room, ViewContext, heading
from dsh_tui.views.fit import fit
from dsh_tui.views.status import cost_text, short_path, title_of

ACTIVITY_STRETCHES = 24
_LEVELS = "▁▂▃▄▅▆▇█"
_EIGHTHS = " ▏▎▍▌▋▊▉"
_BAR_WIDTH = 20
_NAME_WIDTH = 48
_CHART_ROWS = 24
_DAY_MS = 86_400_000
_COUNTS_NEED_WIDTH = 72
_GROUP_TITLES: dict[Grouping, str] = {
    "hour": N_("HOUR"),
    "day": N_("DAY"),
    "project": N_("PROJECT"),
    "model": N_("MODEL"),
    "session": N_("SESSION"),
}


def usage_pane(context: ViewContext) -> PaneContent:
    state = context.report.state
    text, tone = _context(state.context_used, state.context_window)
    if state.context_window:
        text = _("context {percent}%").format(percent=100 * state.context_used // state.context_window)
    return PaneContent(Room.WORD, [(text, tone or "dim")], usage_document(context))


def usage_document(context: ViewContext) -> Document:
    report = context.report
    state = report.state
    total = report.spent.total
    document: Document = [
        spend_line(total),
        dotted(_context(state.context_used, state.context_window), _cache_hits(total), (one_line(state.model), "dim")),
    ]
    if report.children:
        own = dotted(*_tokens_and_cost(report.spent.own))
        document.append([(_("without its subagents: "), "dim"), *own])
    if report.status in ("working", "waiting", "needs-you"):
        document += _rate_lines([report], context.now)
    document += _activity(context)
    document.append(Deferred(lambda: _chart(report)))
    return [*document, *estimate_notes(total)]


def spend_line(spend: Spend) -> Line:
    """The cost, and the four counts."""
    parts: list[Span | str] = [
        (cost_text(spend) or _("no price"), "bold"),
        _("{input} in · {output} out").format(input=amount(spend.input), output=amount(spend.output)),
    ]
    if spend.cache_read:
        parts.append((_("{count} cached").format(count=amount(spend.cache_read)), "dim"))
    if spend.cache_write:
        parts.append((_("{count} written to cache").format(count=amount(spend.cache_write)), "dim"))
    return dotted(*parts)


def estimate_notes(spend: Spend) -> list[Line]:
    """How far the cost can be trusted."""
    notes: list[Line] = []
    if spend.known_cost:
        notes.append([(_("Costs are estimates in USD, not a bill."), "dim")])
    if spend.unpriced:
        models = ", ".join(sorted(_model_name(model) for model in spend.unpriced))
        notes.append(
            [(_("No price for {models}: add one under [prices] in the config.").format(models=models), "warn")]
        )
    return notes


def usage_lines(
    groups: Mapping[str, Spend], by: Grouping, roots: Sequence[Report], since: int | None, now: int, width: int | None
) -> list[Line]:
    """What `usage` prints. `width` is None where nothing must be cut."""
    total = sum(groups.values(), Spend())
    lines = [*_table(groups, by, roots, width), []]
    if since is not None:
        lines.append(_period_line(since))
    return [*lines, *_rate_lines(roots, now), *estimate_notes(total)]


def _period_line(since: int) -> Line:
    start = clock(since or 1, "%Y-%m-%d %H:%M")
    return [(_("Counted from {time}.").format(time=start), "dim")]


def home_usage_document(
    roots: Sequence[Report], charges_since: Callable[[int], list[Charge]], now: int, width: int
) -> Document:
    """The last day by hour and by session, and the last month by day, project and model."""
    month = charges_since(now - 30 * _DAY_MS)
    if not month:
        return [[(_("No session has used a model in the last 30 days."), "dim")]]
    sections: list[tuple[str, int, tuple[Grouping, ...]]] = [
        (_("The last 24 hours"), now - _DAY_MS, ("hour", "session")),
        (_("The last 30 days"), now - 30 * _DAY_MS, ("day", "project", "model")),
    ]
    document: Document = [*_rate_lines(roots, now), *estimate_notes(total_of(month))]
    for title, since, groupings in sections:
        if charges := charges_since(since):
            document += [*heading(title), _period_line(since)]
            for by in groupings:
                document += [*_table(group_charges(charges, by), by, roots, width), []]
            document.pop()
    return document


def _table(groups: Mapping[str, Spend], by: Grouping, roots: Sequence[Report], width: int | None) -> list[Line]:
    """A row for each group, with a bar for its cost, and the totals."""
    total = sum(groups.values(), Spend())
    titles = {}
    if by == "session":
        titles = {root.id: title_of(root) for root in roots}
    headings = [_("INPUT"), _("OUTPUT"), _("CACHE READ"), _("WRITTEN"), _("HITS"), _("COST")]
    rows: list[tuple[str, list[str], Tone]] = [
        (_(_GROUP_TITLES[by]), headings, "dim"),
        *((_group_name(key, by, titles), _figures(spend), "") for key, spend in groups.items()),
        (_("total"), _figures(total), "bold"),
    ]
    if width is not None and width < _COUNTS_NEED_WIDTH:
        rows = [(name, figures[-1:], tone) for name, figures, tone in rows]
    columns = zip(*(figures for _name, figures, _tone in rows), strict=True)
    widths = [max(map(cell_len, column)) + 2 for column in columns]
    name_width = max(cell_len(name) for name, _figures, _tone in rows)
    bar_width = _BAR_WIDTH
    if width is not None:
        name_width = min(name_width, _NAME_WIDTH, max(width - sum(widths), 10))
        bar_width = min(bar_width, width - name_width - sum(widths) - 2)
    bars = ["", *_bars(list(groups.values()), bar_width), ""]
    lines: list[Line] = []
    for (name, figures, tone), bar in zip(rows, bars, strict=True):
        cells = [_right_aligned(figure, cell_width) for figure, cell_width in zip(figures, widths, strict=True)]
        lines.append([*fit([(name, tone)], name_width), ("".join(cells), tone), (if_any("  {}", bar), "accent")])
    return lines


def _group_name(key: str, by: Grouping, titles: Mapping[str, str]) -> str:
    if by == "session":
        return f"{one_line(key).removeprefix('session-')[:8]}  {titles[key]}"
    if by == "project":
        return short_path(key) or _("no folder")
    if by == "model":
        return _model_name(key)
    return key


def _model_name(model: str) -> str:
    return one_line(model, 100) or _("an unnamed model")


def _figures(spend: Spend) -> list[str]:
    share = spend.cache_hit_share
    counts = (spend.input, spend.output, spend.cache_read, spend.cache_write)
    hits = "" if share is None else f"{share:.0%}"
    return [*map(amount, counts), hits, cost_text(spend) or _("no price")]


def _right_aligned(text: str, width: int) -> str:
    return " " * (width - cell_len(text)) + text


def _bars(spends: list[Spend], width: int) -> list[str]:
    """Bars in proportion to the costs or, if nothing has a price, to the tokens."""
    sizes = [spend.known_cost for spend in spends]
    if not any(sizes):
        sizes = [spend.fresh_tokens for spend in spends]
    longest = max(sizes, default=0)
    bars = []
    for size in sizes:
        eighths = 0
        if size and width > 0:
            eighths = max(round(8 * width * size / longest), 1)
        bars.append("█" * (eighths // 8) + _EIGHTHS[eighths % 8].strip())
    return bars


def _chart(report: Report) -> Document:
    """Spending by hour, or by day once the hours would not fit."""
    charges = list(charges_of([report]))
    title = _("By hour")
    groups = group_charges(charges, "hour")
    if len(groups) > _CHART_ROWS:
        title = _("By day")
        groups = group_charges(charges, "day")
    if len(groups) < 2:
        return []
    shown = dict(list(groups.items())[-_CHART_ROWS:])
    document = heading(title)
    for (key, spend), bar in zip(shown.items(), _bars(list(shown.values()), _BAR_WIDTH), strict=True):
        without_year = key[5:]
        figures = dotted(*_tokens_and_cost(spend))
        document.append([(f"  {without_year} ", "dim"), (bar.ljust(_BAR_WIDTH + 1), "accent"), *figures])
    return document


def _tokens_and_cost(spend: Spend) -> list[Span]:
    return [(cost_text(spend), ""), (_("{count} tokens").format(count=amount(spend.fresh_tokens)), "dim")]


def _rate_lines(roots: Sequence[Report], now: int) -> list[Line]:
    if rate := hourly_rate(roots, now):
        return [[(_("spending about {cost} an hour now").format(cost=dollars(rate)), "")]]
    return []


def _cache_hits(spend: Spend) -> str | None:
    return if_any(_("{share:.0%} cache hits"), share=spend.cache_hit_share)


def _activity(context: ViewContext) -> list[Line]:
    """How busy the session was over its life."""
    peak = max(context.activity, default=0)
    if not peak:
        return []
    state = context.report.state
    levels = ""
    for count in context.activity:
        if count:
            levels += _LEVELS[(count * len(_LEVELS) - 1) // peak]
        else:
            levels += " "
    start = clock(state.created_at, "%H:%M")
    return [[(start + " ", "dim"), (levels, "accent"), (" " + clock(state.last_time, "%H:%M"), "dim")]]


def _context(used: int, window: int | None) -> Span:
    if not window:
        return _("context {used}").format(used=amount(used)), ""
    text = _("context {percent}% of {window}").format(percent=100 * used // window, window=amount(window))
    return text, "warn" if used > 0.8 * window else ""
