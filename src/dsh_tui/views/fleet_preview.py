"""What the fleet shows of the selected session, and in its place when there is none."""

from dsh_tui.fleet.entry import Entry
from dsh_tui.fleet.model import Fleet
from dsh_tui.fleet.order import Family
from dsh_tui.i18n import _, ngettext
from dsh_tui.text import Line, dotted, one_line
from dsh_tui.units import amount
from dsh_tui.views.document import Document
from dsh_tui.views.fleet import badge_of, name_of, place_of, reason_of, short_id
from dsh_tui.views.fleet_table import plan_bar
from dsh_tui.views.keys import key_label
from dsh_tui.views.status import since_text

_CHILDREN = 20


def preview_document(family: Family, fleet: Fleet, now: int) -> Document:
    """The most telling first, since a small screen shows only the top."""
    entry, lead = family.entry, family.lead
    reach = fleet.machines[entry.machine]
    document: Document = [
        [badge_of(lead), ("  ", ""), *dotted(reason_of(family), (since_text(lead.since or 0, now), "dim"))]
    ]
    if reach.state == "lost":
        document.append([("✗ " + _("As it was when its machine was lost: {why}").format(why=reach.problem), "bad")])
    document += [[("│ ", "warn"), (one_line(need.detail), "")] for need in lead.needs if need.detail]
    document += [dotted((one_line(call.name), "bold"), one_line(call.gist)) for call in lead.running]
    document += [[("◆ " + one_line(warning), "warn")] for warning in entry.warnings]
    document += [line for line in (_plan(entry), _facts(entry)) if line]
    if entry.said:
        document.append([(_("Last said:") + " ", "dim"), (one_line(entry.said), "")])
    for child in family.children[:_CHILDREN]:
        document.append([("└ ", "dim"), *dotted(badge_of(child.lead), name_of(child.entry), (reason_of(child), "dim"))])
    if (more := len(family.children) - _CHILDREN) > 0:
        document.append([(_("and {count} more").format(count=more), "dim")])
    return document


def _plan(entry: Entry) -> Line:
    nodes = entry.task.nodes if entry.task else ()
    left = ", ".join(node.id for node in nodes if node.label != "passed")
    rest = "  " + _("to go: {nodes}").format(nodes=one_line(left, 200)) if left else ""
    return [*bar, (rest, "dim")] if (bar := plan_bar(entry.progress)) else []


def _facts(entry: Entry) -> Line:
    facts = [
        ngettext("{count} turn", "{count} turns", entry.turns).format(count=entry.turns),
        ngettext("{count} tool call", "{count} tool calls", entry.tool_calls).format(count=entry.tool_calls),
        _("{count} tokens").format(count=amount(entry.tokens.input + entry.tokens.output)),
    ]
    return dotted(*((fact, "dim") for fact in (place_of(entry), *facts * (not entry.loading), short_id(entry))))


def empty_document(fleet: Fleet, home: str, query: str) -> Document:
    if query and fleet.entries:
        message = _("No session matches “{wanted}”. {key} clears the filter.")
        return [[(message.format(wanted=one_line(query), key=key_label("fleet.clear")), "")]]
    if fleet.loading:
        return []
    if not fleet.listed:
        return [[(f"{name}: ", "bold"), (reach.problem, "")] for name, reach in fleet.machines.items()]
    ways = (
        ("dsh web", _("start a host; its sessions appear here")),
        ("dsh-tui --home DIR", _("look in another DSH home")),
        ("dsh-tui --on MACHINE", _("look on another machine, over SSH")),
        ("dsh-tui demo", _("try it with no API key")),
    )
    lead = _("There are no sessions in {home} yet.").format(home=home) if home else _("There are no sessions yet.")
    document: Document = [[(lead, "bold")], []]
    for command, effect in ways:
        document += [[(command, "accent")], [("  " + effect, "dim")]]
    return document
