"""What our gate says to a model: the four declarations, and the reminder that each state calls for."""

from dsh_tui.rules.gate import CAUSES, todo_lines
from dsh_tui.state.gate import WAIT_SETTLED, Declaration
from dsh_tui.state.session import SessionState
from dsh_tui.text import one_line

GUIDANCE = """\
# Ending a turn
This session may run with nobody watching. Before your closing words in each turn, call one of these tools:
- Aurorix_complete, when all that the user asked for is done, or their question is answered.
- Aurorix_wait, when you can only wait for a background job, a subagent or another machine.
- Aurorix_blocked, when you cannot go on without the user.
Then write your closing words: the answer, what you wait for, or what you need.
A turn that ends with none of them is taken to have been cut short, and you will be asked to go on."""

DESCRIPTIONS: dict[Declaration, str] = {
    "complete": "Declare that the user's request is done. Refused while the todo list has open items.",
    "wait": "Declare that you wait for a job, a subagent or another machine. It stands until you declare otherwise.",
    "blocked": "Declare that you need something from the user. It stands until the user writes.",
    "cancel": "Take back Aurorix_wait, because the wait is over and there is more work to do.",
}
ACCEPTED: dict[Declaration, str] = {
    "complete": "Accepted. Now give your final answer.",
    "wait": "Accepted. Now say what you wait for, and end your turn. You will be woken.",
    "blocked": "Accepted. Now say exactly what you need from the user, and end your turn.",
    "cancel": "Accepted. Go on with the work.",
}
_AUTOMATIC = "[dsh-tui gate] This message is automatic, and gives you no new task or permission."
_DECLARE = "Before you end the turn, call Aurorix_complete, Aurorix_wait or Aurorix_blocked."


def refusal(declaration: Declaration, state: SessionState) -> str | None:
    """Why a declaration is not accepted."""
    if declaration == "cancel" and state.gate.standing != "wait":
        return "Refused: you have not declared a wait."
    open_todos = [todo for todo in state.todos if todo.status in ("pending", "in_progress")]
    if declaration != "complete" or not open_todos:
        return None
    listed = "\n".join(f"  - [{todo.status}] {one_line(todo.content, 200)}" for todo in open_todos)
    return (
        f"Refused: {len(open_todos)} of your todos are still open.\n{listed}\n"
        "Finish them, or update the list if they are done or no longer apply. Then declare again."
    )


def reminder_text(state: SessionState) -> str:
    gate = state.gate
    if gate.state == "waiting":
        return _wait_text(state)
    if gate.state == "blocked":
        return f"{_AUTOMATIC} The user has not answered. Go on if you can do so without them; if not, end your turn."
    end = "interrupted"
    if state.turn and state.turn.end and state.turn.end != "aborted":
        end = state.turn.end
    cause = "Your last turn ended without a declaration." if end == "completed" else CAUSES.get(end, "")
    advice = "If work is left, go on from where you stopped."
    return "\n".join([f"{_AUTOMATIC} {cause} {advice} {_DECLARE}", *todo_lines(state.open_todos)])


def revival_text(state: SessionState) -> str:
    """For a subagent, which may not have the gate's tools."""
    if state.gate.present:
        return reminder_text(state)
    return f"{_AUTOMATIC} {CAUSES['interrupted']} Go on from where you stopped."


def _wait_text(state: SessionState) -> str:
    if state.gate.job_news == "last":
        return f"{WAIT_SETTLED}\n{_AUTOMATIC} Your last background job has ended, and with it your wait. {_DECLARE}"
    if state.gate.job_news == "some":
        return f"{_AUTOMATIC} One of your background jobs has ended, and others still run. Your wait stands."
    news = ""
    if state.turn and state.loaded_at > state.turn.ended:
        news = " The host has been restarted, which ended your background jobs and subagents."
    return (
        f"{_AUTOMATIC}{news} Check once on what you are waiting for. If it is not ready, say so and end your turn. "
        "If it is, call Aurorix_cancel_wait and go on."
    )
