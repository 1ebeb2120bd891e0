"""An offer in words, and what came of sending it. The dialogs and the shell commands show the same lines."""

import json
import re
from collections.abc import Iterator, Sequence

from dsh_tui.actions.offer import ActionOffer
from dsh_tui.actions.steps import ActionResult, Stage
from dsh_tui.i18n import N_, _
from dsh_tui.state.session import Call
from dsh_tui.state.task.records import Repair
from dsh_tui.state.task.records import Stage as PlanStage
from dsh_tui.state.task.status import TaskStatus
from dsh_tui.text import Line, Span, Tone, dotted, if_any, one_line, printable, verbatim
from dsh_tui.units import clock
from dsh_tui.views.document import Markdown, heading, lines_of, paragraph

_STAGES: dict[Stage, tuple[str, Tone, str]] = {
    "waiting": ("◐", "warn", N_("waiting")),
    "sent": ("○", "accent", N_("sent")),
    "accepted": ("◐", "accent", N_("accepted")),
    "queued": ("◐", "accent", N_("queued")),
    "in-effect": ("✓", "good", N_("in effect")),
    "refused": ("✗", "bad", N_("refused")),
    "unknown": ("◆", "warn", N_("outcome unknown")),
    "lapsed": ("■", "warn", N_("lapsed")),
}
_BLANK_LINES = re.compile(r"\n((?: *\n){2,})")
_SPACES = re.compile(r"( {17,})")


def about_lines(offer: ActionOffer) -> list[Line]:
    """Which session it is about, to stand above everything else."""
    if not offer.about:
        return []
    return [[(one_line(offer.about), "accent")], []]


def offer_lines(offer: ActionOffer, width: int = 80) -> list[Line]:
    """The thing to decide first, and the exact command last. Only Markdown is fitted to the width."""
    show_call = call_in_full if offer.in_full else _call_in_brief
    blocks: list[list[Line]] = [
        [[("◆ " + one_line(warning), "warn")] for warning in offer.warnings],
        *map(show_call, offer.calls),
        _quoted(offer, width),
        _plan_lines(offer.plan, offer.repair) if offer.plan else [],
        [[(note, "")] for note in offer.notes],
        [[("│ ", "dim"), (line, "")] for line in printable(offer.output).splitlines()],
        list(sending_lines(offer)),
    ]
    lines: list[Line] = []
    for block in filter(None, blocks):
        lines += [[], *block]
    return lines[1:]


def _quoted(offer: ActionOffer, width: int) -> list[Line]:
    if offer.in_full and any(offer.quote.endswith(str(call.fields.get("justification"))) for call in offer.calls):
        return []  # the host's reason only repeats the call's arguments
    # Beside a command, an asterisk is an asterisk.
    if offer.in_full or offer.job or not offer.quote:
        return lines_of(paragraph(offer.quote, indent=""))
    return lines_of([Markdown(offer.quote)], width)


def sending_lines(offer: ActionOffer) -> Iterator[Line]:
    for choice in offer.choices:
        lead = _("Sends")
        if len(offer.choices) > 1:
            lead = _("{key} sends").format(key=choice.key)
        for step in choice.steps:
            first, *rest = verbatim(step.text).split("\n")
            yield [(f"{lead} {first}", "dim")]
            lead = "  +"
            for line in rest:
                yield [("  " + line, "dim")]


def _call_in_brief(call: Call) -> list[Line]:
    purpose = one_line(call.purpose)
    gist = one_line(call.gist)
    lines = [dotted((one_line(call.name), "bold"), purpose)]
    if gist != purpose:
        lines += lines_of(paragraph(gist))
    return lines


def call_in_full(call: Call) -> list[Line]:
    """Every argument, the most telling first. Nothing is dropped, and padding cannot push any of it out of sight."""
    fields = call.fields or {_("arguments"): call.arguments}
    gist = call.gist
    lines: list[Line] = []
    for name, value in sorted(fields.items(), key=lambda field: field[1] != gist):
        label: Span = (verbatim(name).replace("\n", "\\n") + ": ", "dim")
        text = list(_exact(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)))
        if value == gist or len(text) > 1:
            lines += [[label], *([("│ ", "accent"), *line] for line in text)]
        else:
            lines.append([label, *((part, tone if tone == "warn" else "") for part, tone in text[0])])
    return lines


def _exact(text: str) -> Iterator[Line]:
    for index, part in enumerate(_BLANK_LINES.split(verbatim(text))):
        if index % 2:
            yield [(_("[{count} blank lines]").format(count=part.count("\n")), "warn")]
            continue
        for line in part.split("\n"):
            spans: Line = []
            for at, piece in enumerate(_SPACES.split(line)):
                if at % 2:  # splitting puts what matched at the odd places
                    spans.append((_("[{count} spaces]").format(count=len(piece)), "warn"))
                else:
                    spans.append((piece, "bold"))
            yield spans


def _plan_lines(task_status: TaskStatus, repair: Repair | None) -> list[Line]:
    if repair:
        return [
            [(_("Wrong: {nodes}").format(nodes=one_line(", ".join(repair.root_node_ids))), "bold")],
            [(_("To redo: {nodes}").format(nodes=one_line(", ".join(repair.affected_node_ids), 4000)), "bold")],
        ]
    lines = lines_of(paragraph(task_status.task.objective, "bold", indent=""))
    for node in task_status.nodes:
        after = if_any(_("after {nodes}"), nodes=one_line(", ".join(node.depends_on)))
        lines.append(dotted(("○ " + one_line(node.stage.id), "accent"), one_line(node.stage.title), (after, "dim")))
        lines += _terms_of(node.stage)
    if task_status.criteria:
        lines += lines_of([*heading(_("Done when")), *paragraph("\n".join(each.text for each in task_status.criteria))])
    return lines


def _terms_of(stage: PlanStage) -> list[Line]:
    """What approving a node of our plugin's agrees to. Its check will be run, so nothing of that is left out."""
    lines = lines_of(paragraph("\n".join(f"- {criterion}" for criterion in stage.criteria)))
    if stage.write_paths:
        lines.append([("  " + _("writes {files}").format(files=verbatim(", ".join(stage.write_paths))), "dim")])
    if stage.check:
        lines += [[("  $ ", "accent"), *line] for line in _exact(stage.check)]
    elif stage.criteria:
        lines.append([("  " + _("no check"), "warn")])
    return lines


def sent_line(sent: ActionResult, *, named: bool = True) -> Line:
    """What came of an action. Leave its session unnamed only where the name stands close by."""
    glyph, tone, word = _STAGES[sent.stage]
    about = one_line(sent.about) if named else ""
    what_was_sent: Span = (one_line("; ".join(sent.lines), 120), "dim")
    return dotted((f"{glyph} {sent.label}: {_(word)}", tone), (about, "bold"), one_line(sent.detail) or what_was_sent)


def sent_lines(record: Sequence[ActionResult]) -> list[Line]:
    """The newest first."""
    lines: list[Line] = []
    for sent in reversed(record):
        glyph, tone, word = _STAGES[sent.stage]
        lines.append([(clock(sent.began) + " ", "dim"), (f"{glyph} {sent.label}: {_(word)}", tone)])
        lines += lines_of([*paragraph("\n".join(sent.lines), "accent"), *paragraph(sent.detail)])
    return lines or [[(_("Nothing has been sent."), "dim")]]
