"""A row as `log --json` and `search --json` print it."""

from dsh_tui.log.events import ToolCall
from dsh_tui.text import plain
from dsh_tui.timeline.index import Row
from dsh_tui.timeline.row_text import row_texts
from dsh_tui.timeline.summary import summarise


def row_json(row: Row) -> dict[str, object]:
    summary = summarise(row)
    text, result = row_texts(row)
    fields: dict[str, object] = {
        "row": row.number,
        "seq": row.event.seq if row.event else None,
        "time": summary.time or None,
        "kind": row.kind.name.lower().replace("_", "-"),
        "label": summary.label[0],
        "summary": plain(summary.words),
        "outcome": summary.outcome[0],
        "text": text,
        "result": result,
        "open": summary.open_since is not None,
        "failed": row.failed,
        "duration_ms": summary.took,
    }
    if isinstance(row.event, ToolCall):
        fields["tool"] = row.event.data.name
    if row.facts.delivery:
        fields["delivery"] = row.facts.delivery
        fields["delivered_at"] = None
        if row.partner and row.facts.delivery == "delivered":
            fields["delivered_at"] = row.partner.time
    return fields
