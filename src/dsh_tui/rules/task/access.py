"""Which of the host's tools each agent of a task may call. Whatever is not known to be harmless counts as writing."""

from dsh_tui.rules.task.plans import covers
from dsh_tui.state.gate import DECLARATIONS
from dsh_tui.state.task.history import TaskHistory
from dsh_tui.state.task.records import Stage

REVIEWER_TOOLS = ("read", "glob", "grep")
# With the argument that names the file.
FILE_WRITERS = {"write": "file_path", "edit": "file_path", "str_replace_editor": "path"}
# No shell: the host's could write anywhere in the workspace. They get `task_shell`, which can write nothing.
WORKER_TOOLS = (*REVIEWER_TOOLS, *FILE_WRITERS)
_HARMLESS = frozenset(
    {
        *REVIEWER_TOOLS,
        *DECLARATIONS,
        "read_image",
        "web_search",
        "web_fetch",
        "ask_user_question",
        "todo_write",
        "skill",
        "job_list",
        "job_output",
        "get_goal",
        "schedule_list",
        # Ours, which do their own refusing.
        "task_submit_plan",
        "task_start_node",
        "task_report_stage",
        "task_rework_node",
        "task_request_completion",
        "task_review_decision",
        "task_shell",
        "task_status",
        "task_propose_draft",
        "task_propose_repair",
    }
)
_LOOK_AROUND = "To look around, use read, glob, grep, or task_shell, which runs a command that cannot write."


def refusal_for_main(history: TaskHistory, tool: str) -> str | None:
    """Why the main agent, or a subagent of its own, may not call the tool now."""
    task = history.task
    if tool in _HARMLESS or task.finished or not task.enabled:
        return None
    if task.approved_plan_version != task.plan_version:
        return f"{tool} is refused: nothing may change until the person has approved a plan. {_LOOK_AROUND}"
    if tool == "working_directory":
        return f"{tool} is refused: the task's checks and files are relative to the present folder."
    handed_in = (history.nodes.runs[node_id] for node_id in history.nodes.busy)
    being_judged = any(run.status in ("checking", "reviewing") and not run.worker for run in handed_in)
    if task.phase == "reviewing" or (task.phase == "active" and being_judged):
        return f"{tool} is refused: your work is being checked, and must not change meanwhile. End your turn."
    return None


def refusal_for_reader(tool: str) -> str | None:
    """Why a reviewer or a consultation may not call the tool."""
    if tool in _HARMLESS:
        return None
    return f"{tool} is refused: this session only reads. {_LOOK_AROUND}"


def refusal_for_worker(stage: Stage, tool: str, path: str | None) -> str | None:
    """`path` is the file that the call names, relative to the workspace and with links followed. None if outside."""
    if tool in _HARMLESS:
        return None
    if tool not in FILE_WRITERS:
        return f"{tool} is refused: a worker changes files only with write and edit. {_LOOK_AROUND}"
    if path is None or not covers(stage.write_paths, path):
        return f"{tool} is refused: this node may write only {', '.join(stage.write_paths)}."
    return None
