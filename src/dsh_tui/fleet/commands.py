"""The keys' actions as commands for another machine. Each names what the user saw, so it can hit nothing else."""

from dsh_tui.fleet.entry import Entry

_WORDS = {"force-pause": ("pause", "--force")}


def expectation(action_id: str, entry: Entry) -> str:
    """The request, cut tool or paused task that the row shows, or else its turn."""
    named = None
    if action_id == "approve" and entry.needs:
        named = entry.needs[0].expect
    elif action_id == "resume" and entry.pause.tools:
        named = entry.pause.tools[0].call_id
    elif action_id == "resume" and entry.task and entry.task.phase == "paused":
        named = f"{entry.task.id}:{entry.task.revision}"
    return named if named and named.isprintable() else f"turn:{entry.turns}"


def arguments(action_id: str, entry: Entry, *, yes: bool = False) -> list[str]:
    """`say` reads its text from standard input."""
    options = [f"--expect={expectation(action_id, entry)}", *["--yes"] * yes]
    return [*_WORDS.get(action_id, (action_id,)), *options, "--", entry.key.session, *["-"] * (action_id == "say")]
