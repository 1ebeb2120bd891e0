"""The report as Markdown. Whatever came from a log is escaped or fenced, so that it cannot become markup."""

import re

from dsh_tui.fleet.writeup import ChangesSummary, SessionWriteup, Writeup, WriteupTotals
from dsh_tui.i18n import _, ngettext
from dsh_tui.state.status_object import SpendJson
from dsh_tui.text import one_line, printable
from dsh_tui.units import amount, clock, duration
from dsh_tui.views.status import STATUSES, cost_text

_FILES_LISTED = 40
_COMMITS_LISTED = 20
_MOMENT = "%Y-%m-%d %H:%M"
_LETTERS = {"added": "A", "modified": "M", "deleted": "D", "renamed": "R"}
# Inside a word an underscore is no markup. At the start of a line, a dash or a number would begin a list.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")
_BACKTICKS = re.compile(r"`+")


def writeup_parts(writeup: Writeup) -> list[str]:
    """The totals, and then a part for each session."""
    title = _("Agent sessions")
    if writeup.since is not None:
        title = _("Agent sessions since {time}").format(time=clock(writeup.since or 1, _MOMENT))
    blocks = [f"# {title}"]
    blocks += [_labelled(_("Left out"), _escaped(problem)) for problem in writeup.left_out]
    if not writeup.sessions:
        blocks.append(_("No session did anything in that time."))
    else:
        blocks.append(_totals(writeup.totals))
    if len(writeup.sessions) > 1:
        blocks.append(_overview(writeup.sessions))
    return ["\n\n".join(part) for part in (blocks, *map(_session, writeup.sessions))]


def _totals(totals: WriteupTotals) -> str:
    sessions = ngettext("{count} session", "{count} sessions", totals.sessions).format(count=totals.sessions)
    statuses = [f"{count} {_(STATUSES[status][2])}" for status, count in totals.statuses.items()]
    if totals.with_concerns:
        statuses.append(_("{count} to look at twice").format(count=totals.with_concerns))
    return _list(
        f"**{sessions}:** {', '.join(statuses)}",
        _labelled(_("Changes"), _size(totals.files, totals.added, totals.removed)),
        _labelled(_("Time worked"), duration(totals.worked_ms)),
        _labelled(_("Estimated cost"), _cost(totals.spent)),
    )


def _overview(sessions: tuple[SessionWriteup, ...]) -> str:
    rows = [[_("Session"), _("Outcome"), _("Changes"), _("Worked"), _("Cost")], ["---"] * 5]
    for session in sessions:
        changes = session.changes
        outcome = _(STATUSES[session.status][2])
        if count := len(session.concerns):
            outcome += ", " + ngettext("{count} concern", "{count} concerns", count).format(count=count)
        lines = f"+{changes.added} -{changes.removed}" if changes.files else ""
        rows.append([_name(session), outcome, lines, duration(session.worked_ms), cost_text(session.spent)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _session(session: SessionWriteup) -> list[str]:
    where = [_code(part) for part in (session.machine, session.cwd, session.id) if part]
    facts = _list(
        _labelled(_("Outcome"), f"{_(STATUSES[session.status][2])} · {_escaped(session.reason)}"),
        *(_labelled(_("Concern"), _escaped(concern.detail)) for concern in session.concerns),
        *(_labelled(_("Warning"), _escaped(warning)) for warning in session.warnings),
        _labelled(_("Time"), _time(session)),
        _labelled(_("Estimated cost"), _cost(session.spent)),
        _labelled(_("Where"), " · ".join(where)),
    )
    blocks = [f"## {_name(session)}", facts]
    if session.request:
        blocks += ["### " + _("Request"), _fenced(session.request)]
    if session.answer:
        heading = _("Answer") if session.status == "done" else _("Last words")
        blocks += [f"### {heading}", _fenced(session.answer)]
    blocks += ["### " + _("Changes"), *_changes(session.changes)]
    blocks += ["### " + _("Last checks"), _checks(session)]
    return blocks


def _time(session: SessionWriteup) -> str:
    text = _("{worked} of work, from {start} to {end}").format(
        worked=duration(session.worked_ms),
        start=clock(session.created or 0, _MOMENT),
        end=clock(session.updated or 0, _MOMENT),
    )
    if count := session.subagents:
        text += " · " + ngettext("{count} subagent", "{count} subagents", count).format(count=count)
    return text


def _changes(changes: ChangesSummary) -> list[str]:
    blocks = [_size(len(changes.files), changes.added, changes.removed)]
    files = [
        f"{_LETTERS[file.change]} {_code(file.path)} +{file.added} -{file.removed}{_doubt(file.certain)}"
        for file in changes.files
    ]
    commits = [
        _("commit") + f" {_code(commit.id[:8])} {_escaped(commit.subject)}{_doubt(commit.certain)}"
        for commit in changes.commits
    ]
    if files or commits:
        blocks.append(_list(*_first(files, _FILES_LISTED), *_first(commits, _COMMITS_LISTED)))
    if count := changes.other_files:
        others = ngettext(
            "{count} more file differs, which this session's calls do not account for.",
            "{count} more files differ, which this session's calls do not account for.",
            count,
        )
        blocks.append(others.format(count=count))
    return blocks + [_escaped(note) for note in changes.notes]


def _doubt(certain: bool) -> str:
    return "" if certain else " · " + _("probably by this session")


def _checks(session: SessionWriteup) -> str:
    if not session.checks:
        return _("No test or build command was seen to run.")
    lines = []
    for check in session.checks:
        outcome = _("passed") if check.passed else f"**{_('failed')}**"
        lines.append(f"{clock(check.time, '%H:%M')} {outcome}: {_code(check.command)}")
    return _list(*lines)


def _size(files: int, added: int, removed: int) -> str:
    if not files:
        return _("No files")
    return ngettext("{count} file", "{count} files", files).format(count=files) + f", +{added} -{removed}"


def _cost(spent: SpendJson) -> str:
    tokens = _("{count} tokens").format(count=amount(spent.as_spend().fresh_tokens))
    cost = cost_text(spent) or _("no price")
    if spent.cost is None and spent.known_cost:
        cost += " " + _("(some models have no price)")
    return f"{cost} · {tokens}"


def _name(session: SessionWriteup) -> str:
    return _escaped(one_line(session.title, 100) or session.id)


def _first(items: list[str], limit: int) -> list[str]:
    if len(items) <= limit:
        return items
    return [*items[:limit], _("and {count} more").format(count=len(items) - limit)]


def _labelled(label: str, text: str) -> str:
    return f"**{label}:** {text}"


def _list(*items: str) -> str:
    return "\n".join(f"- {item}" for item in items)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def _code(text: str) -> str:
    text = one_line(text)
    ticks = _longer_than_any_in(text, 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def _fenced(text: str) -> str:
    text = printable(text).strip("\n")
    fence = _longer_than_any_in(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _longer_than_any_in(text: str, least: int) -> str:
    """A run of backticks that the text cannot close."""
    longest = max(map(len, _BACKTICKS.findall(text)), default=0)
    return "`" * max(longest + 1, least)
