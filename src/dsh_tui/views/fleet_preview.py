"""What the fleet shows of the selected session, and in its place when there is none."""

from dsh_tui.fleet.entry import Entry
from dsh_tui.fleet.model import Fleet
from dsh_tui.fleet.order import Family
from dsh_tui.i18n import _, ngettext
from dsh_tui.text import DOT, Line, Span, dotted, if_any, one_line
from dsh_tui.units import amount
from dsh_tui.views.changes import file_lines
from dsh_tui.views.document import Document, Markdown
from dsh_tui.views.fleet import badge_of, folder_text, name_of, reason_of, short_id
from dsh_tui.views.fleet_table import plan_bar
from dsh_tui.views.keys import key_label
from dsh_tui.views.status import cost_if_any, since_text
from dsh_tui.views.task_notes import label_look
from dsh_tui.workspace.model import Changes

_CHILDREN = 20
_FILES = 6
_NODES = 24
_ID_COLUMN = 16


def preview_document(family: Family, fleet: Fleet, now: int) -> Document:
    """The most telling first, since a small screen shows only the top."""
    entry = family.entry
    lead = family.lead
    document: Document = [_standing(family, now)]
    machine_status = fleet.machines[entry.machine]
    if machine_status.state == "lost":
        document.append(
            [("✗ " + _("As it was when its machine was lost: {why}").format(why=machine_status.problem), "bad")]
        )
    document += [[("│ ", "warn"), (one_line(need.detail), "")] for need in lead.needs if need.detail]
    document += [dotted((one_line(call.name), "bold"), one_line(call.gist)) for call in lead.running]
    concerns = [*entry.weakened_tests[1:], *(concern.detail for concern in entry.concerns)]
    document += [[("◇ " + one_line(concern), "warn")] for concern in concerns if concern not in lead.reason]
    document += [[("◆ " + one_line(warning), "warn")] for warning in entry.warnings]
    bar = plan_bar(entry.progress)
    if bar:
        document.append([*bar, DOT, *_facts(entry)])
    else:
        document.append(_facts(entry))
    for part in (_nodes(entry), _changed_files(entry), _last_words(entry), _children(family)):
        if part:
            document += [[], *part]
    return document


def _standing(family: Family, now: int) -> Line:
    since = since_text(family.lead.since or 0, now)
    reason: Span = (reason_of(family), "warn" if family.lead.is_concerning else "")
    return [badge_of(family.lead), ("  ", ""), *dotted(reason, (since, "dim"))]


def _changed_files(entry: Entry) -> Document:
    if not entry.changes:
        return []
    files = list(entry.changes.files[:_FILES])
    document: Document = list(file_lines(Changes("", "git", files=files)))
    return document + _and_more(entry.changes.file_count - len(files))


def _last_words(entry: Entry) -> Document:
    if entry.answer:
        return [Markdown(entry.answer)]
    if entry.said:
        return [[(_("Last said:") + " ", "dim"), (one_line(entry.said), "")]]
    return []


def _children(family: Family) -> Document:
    document: Document = [
        [("└ ", "dim"), *dotted(badge_of(child.lead), name_of(child.entry), (reason_of(child), "dim"))]
        for child in family.children[:_CHILDREN]
    ]
    return document + _and_more(len(family.children) - _CHILDREN)


def _and_more(count: int) -> Document:
    if count <= 0:
        return []
    return [[(_("and {count} more").format(count=count), "dim")]]


def _nodes(entry: Entry) -> Document:
    """A supervised task's plan, a node to a line."""
    nodes = entry.task.nodes if entry.task else ()
    id_width = min(max((len(node.id) for node in nodes), default=0), _ID_COLUMN)
    document: Document = []
    for node in nodes[:_NODES]:
        glyph, tone = label_look(node.label)
        after = if_any(_("after {nodes}"), nodes=one_line(", ".join(node.depends_on)))
        name: Line = [(f"{glyph} ", tone), (one_line(node.id).ljust(id_width) + "  ", "bold")]
        document.append([*name, *dotted(one_line(node.title), (after, "dim"))])
    return document + _and_more(len(nodes) - _NODES)


def _facts(entry: Entry) -> Line:
    facts = [folder_text(entry.cwd, entry.machine)]
    if not entry.loading:
        facts += [
            cost_if_any(entry.spent.total),
            _("{count} tokens").format(count=amount(entry.fresh_tokens)),
            ngettext("{count} turn", "{count} turns", entry.turns).format(count=entry.turns),
            ngettext("{count} tool call", "{count} tool calls", entry.tool_calls).format(count=entry.tool_calls),
        ]
    return dotted(*((fact, "dim") for fact in (*facts, short_id(entry))))


def empty_document(fleet: Fleet, home: str, query: str) -> Document:
    if query and fleet.entries:
        message = _("No session matches “{wanted}”. {key} clears the filter.")
        return [[(message.format(wanted=one_line(query), key=key_label("fleet.clear")), "")]]
    if fleet.loading:
        return []
    if fleet.entries:
        hint = _("Every session is archived or blank. {key} finds them.").format(key=key_label("fleet.filter"))
        return [[(hint, "")]]
    if not fleet.listed:
        return [
            [(f"{name}: ", "bold"), (machine_status.problem, "")] for name, machine_status in fleet.machines.items()
        ]
    ways = (
        ("dsh web", _("start a host; its sessions appear here")),
        ("dsh-tui --home DIR", _("look in another DSH home")),
        ("dsh-tui --on MACHINE", _("look on another machine, over SSH")),
        ("dsh-tui demo", _("try it with no API key")),
    )
    lead = if_any(_("There are no sessions in {home} yet."), home=home) or _("There are no sessions yet.")
    document: Document = [[(lead, "bold")], []]
    for command, effect in ways:
        document += [[(command, "accent")], [("  " + effect, "dim")]]
    return document
