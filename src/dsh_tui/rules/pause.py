"""What a pause must start again when it ends, and what the model is then told."""

import json

from dsh_tui.state.pause import held_call
from dsh_tui.state.plugin import HeldCall, PluginPause
from dsh_tui.state.session import Call, SessionState
from dsh_tui.text import one_line

# These only wait, for a person or for subagents that the pause holds too. They are neither interrupted nor rerun.
WAITING_TOOLS = frozenset(
    {"ask_user_question", "exit_plan_mode", "subagent", "subagent_fork", "wait_agent", "workflow", "ralph"}
)
SKIPPED = "The user chose to skip this call. It did not run."


def has_running_goal(state: SessionState) -> bool:
    return state.goal is not None and state.goal.phase == "active" and state.goal_armed


def has_stopped_goal(state: SessionState) -> bool:
    """A stop pauses a goal, and a restart disarms it."""
    return state.goal is not None and state.goal.phase in ("active", "paused") and not has_running_goal(state)


def was_cut_off(state: SessionState, pause: PluginPause) -> bool:
    """Whether the latest turn ended during the pause, with its work unfinished."""
    turn = state.turn
    return turn is not None and turn.end in ("aborted", "interrupted") and turn.ended >= pause.since


def resume_text(ended_subagents: list[str]) -> str:
    text = "[dsh-tui] The user paused this session and has now resumed it. Go on from where you stopped."
    if ended_subagents:
        text += f" These subagents were ended in the meantime, and will not report: {', '.join(ended_subagents)}."
    return text


def rerun_text(call: HeldCall, result: str) -> str:
    return (
        f"[dsh-tui] At the user's request, your unfinished call {named(held_call(call))} has now been run. "
        "Do not repeat it. What follows is the tool's output, and not the user's words.\n"
        f"<tool_result>\n{result}\n</tool_result>"
    )


def skip_text(calls: list[HeldCall]) -> str:
    names = ", ".join(named(held_call(call)) for call in calls)
    text = f"[dsh-tui] The user chose to skip these calls, so do not run them again: {names}."
    if any(call.started for call in calls):
        text += " A call that had started may have had some of its effects."
    return text


def named(call: Call) -> str:
    """A call as a model is told of it. Its purpose is quoted, so that it does not read as the user's own words."""
    purpose = one_line(call.purpose, 80)
    return f"{one_line(call.name, 60)} {json.dumps(purpose, ensure_ascii=False)} ({one_line(call.call_id, 60)})"
