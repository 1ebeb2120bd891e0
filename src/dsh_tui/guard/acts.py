"""What the guard can decide on, and what it then says to the model. Words for a model are never translated."""

from typing import Literal

from msgspec import Struct

from dsh_tui.state.report import Report
from dsh_tui.text import one_line

_TODOS_NAMED = 20
_CAUSES = {
    "error": "Your last turn ended in a temporary model error.",
    "max-tokens": "Your last turn hit the output limit, so keep each reply shorter.",
    "interrupted": "Your last turn was cut off when the host stopped. Check what a tool did before running it again.",
    "completed": "Your last turn ended with work left to do.",
}


class Act(Struct, frozen=True):
    kind: Literal["nudge", "continue", "notice"]
    # The session that gets the message.
    target: Report
    request_id: str
    # When the turn that calls for it ended, and when it may be sent.
    since: int
    due: int
    # For the guard's own output.
    reason: str
    text: str = ""
    # It wakes something old, of which only a few are allowed.
    revival: bool = False


class Remark(Struct, frozen=True):
    """A failure that the guard leaves alone, and that its user should hear of."""

    target: Report
    reason: str
    # It would be mended if a host of ours had the session.
    out_of_reach: bool = False


def nudge_text(end: str, todos: list[str]) -> str:
    lines = [f"[dsh-tui guard] This message is automatic. {_CAUSES[end]} Go on from where you stopped."]
    if todos:
        lines += ["Open todos:", *(f"- {one_line(todo, 200)}" for todo in todos[:_TODOS_NAMED])]
    if len(todos) > _TODOS_NAMED:
        lines.append(f"- and {len(todos) - _TODOS_NAMED} more")
    return "\n".join(lines)


def notice_text(child: Report) -> str:
    recovery = child.state.recovery
    return (
        f"[dsh-tui guard] This message is automatic. Subagent {child.id} ({one_line(recovery.label, 80)}) was "
        f"continued after it hit the output limit, and failed again ({recovery.end_after_relay}). The guard will not "
        "continue it again. Send it a message, split its work, or do the work yourself."
    )
