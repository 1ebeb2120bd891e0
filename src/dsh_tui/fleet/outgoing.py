"""What is made to leave the machine: what `watch` passes on, notifications and the terminal's title.

None of it quotes a reply or a tool's arguments, and credentials are masked in the text that remains.
"""

import msgspec

from dsh_tui.credentials import mask_credentials
from dsh_tui.fleet.entry import Entry
from dsh_tui.state.status_object import Json

# A field goes out only if it is named here, so a new one cannot leak by default. `None` lets a value through whole.
_Allowed = dict[str, "_Allowed | None"]
_NODE: _Allowed = dict.fromkeys(["id", "depends_on", "status", "attempt", "label", "executor"])
_ALLOWED: _Allowed = {
    **dict.fromkeys(["id", "title", "cwd", "format", "parent", "status", "reason", "since", "created", "updated"]),
    **dict.fromkeys(["live", "archived", "blank", "events", "turns", "tool_calls", "tokens", "spent", "context"]),
    **dict.fromkeys(["model", "goal", "schedules", "last_turn", "progress", "pause", "gate", "watchdog", "warnings"]),
    **dict.fromkeys(["machine", "folder"]),
    "needs": dict.fromkeys(["kind", "expect"]),
    "concerns": dict.fromkeys(["kind"]),
    "task": {
        **dict.fromkeys(["id", "revision", "phase", "pause_reason", "preview", "passed", "actions"]),
        "nodes": _NODE,
    },
}


def discreet(entry: Entry) -> Entry:
    """The entry with a title, a reason and warnings that may be shown anywhere."""
    return msgspec.structs.replace(
        entry,
        title=mask_credentials(entry.title),
        # A machine too old to have a plain reason quotes nothing in its reason.
        reason=mask_credentials(entry.plain_reason or entry.reason),
        warnings=tuple(map(mask_credentials, entry.warnings)),
        received=None,
    )


def outgoing_json(entry: Entry) -> Json:
    """What `watch` gives its command."""
    return _keep(discreet(entry).json, _ALLOWED)


def _keep(fields: Json, allowed: _Allowed) -> Json:
    kept = {}
    for name, value in fields.items():
        if name not in allowed:
            continue
        inner = allowed[name]
        if inner is None or value is None:
            kept[name] = value
        elif isinstance(value, dict):
            kept[name] = _keep(value, inner)
        else:
            kept[name] = [_keep(item, inner) for item in value]
    return kept
