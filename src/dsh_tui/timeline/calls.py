"""What a tool call's row says: the few words that matter for each of the host's tools, and how it ended."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from dsh_tui.i18n import N_, _, ngettext
from dsh_tui.log import events
from dsh_tui.log.decode import parse
from dsh_tui.log.endings import SHELL_TOOLS, Ending
from dsh_tui.log.shapes import Goal, Shape, Todo
from dsh_tui.state.answers import gist_of
from dsh_tui.text import Line, Span, Tone, dotted, if_any, one_line, printable
from dsh_tui.timeline.edits import count_lines, counts, edit_of, is_edit
from dsh_tui.timeline.wording import answers_in, readable, words_of

_LABELS = {
    "todo_write": N_("todo"),
    "ask_user_question": N_("question"),
    "exit_plan_mode": N_("plan"),
    "working_directory": "cd",
    "create_worktree": "worktree",
    "interrupt_agent": "interrupt",
    "send_message": "message",
    "spawn_teammate": "teammate",
    "subagent_fork": "subagent",
    "task_submit_plan": N_("plan"),
    "task_start_node": "start",
    "task_report_stage": "report",
    "task_rework_node": "rework",
    "task_request_completion": "finish",
    "task_review_decision": "verdict",
}
# These share a label, and the rest of the name leads their text.
_FAMILIES = ("team_task", "terminal", "schedule", "session", "cordis")
# The arguments that matter, for the tools where that is not all of them in order.
_ARGUMENTS = {
    "bash": ("command",),
    "pwsh": ("command",),
    "run_code": ("description",),
    "subagent": ("description", "prompt"),
    "subagent_fork": ("description", "prompt"),
    "spawn_teammate": ("name", "description"),
    "workflow": ("meta",),
    "create_goal": ("objective",),
    "update_goal": ("action", "blocked_reason", "objective"),
    "job_output": ("job_id",),
    "terminal_send": ("text",),
    "schedule_create": ("title", "prompt"),
    "team_task_create": ("subject",),
    "team_task_update": ("task_id", "action", "subject"),
    "cordis_define": ("name", "purpose"),
}
_CUT = {
    "ABORTED": N_("interrupted"),
    "ABORTED_BEFORE_DISPATCH": N_("not started"),
    "TOOL_NOT_STARTED": N_("not started"),
    "TOOL_OUTCOME_UNKNOWN": N_("outcome unknown"),
}
_TODO_MARKS: list[tuple[str, str, Tone]] = [
    ("completed", "✓", "good"),
    ("in_progress", "→", ""),
    ("pending", "+", "dim"),
]
_OUTPUT_TAIL = 8000
# From the most telling kind of line to the least: an exception or a compiler's error, a verdict, any complaint.
_ERROR_LINES = [
    re.compile(r"^(E\s+)?[\w.]*(Error|Exception)\b.*:|\b(error|fatal|panic)(\[\w+\]| TS\d+)?:|^E\s+assert"),
    re.compile(r"^\W*(FAIL|FAILED|not ok)\b|\b[1-9]\d* (failed|failing|errors?)\b"),
    re.compile(r"error|fail|denied|not found|no such|cannot|refused", re.IGNORECASE),
]
# The host's own remarks on a command's output.
_REMARK = re.compile(r"\[.*\]$|\(no output\)$|The persistent \w+ shell was reset|Your command timed out after")
_JOB_STATUS = re.compile(r"\[status: (.*)\]\s*$")


class ToolUse(NamedTuple):
    """A call, with what is known of its result."""

    call: events.ToolCall.Data
    arguments: dict[str, Any]
    result: events.ToolResult | None
    # The todos that the call replaces.
    earlier: events.Event | None
    # The workspace, which paths are shown from.
    folder: str

    def text(self, key: str) -> str:
        value = self.arguments.get(key)
        return value if isinstance(value, str) else ""

    def path(self) -> str:
        path = self.text("file_path") or self.text("path")
        if path == self.folder:
            return ""
        if self.folder:
            path = path.removeprefix(self.folder + "/")
        return one_line(path)

    @property
    def output(self) -> str:
        """The text of a result that is no error."""
        if self.result is None or self.result.data.message.is_error:
            return ""
        return self.result.data.message.text


class _Found(Shape):
    """How many matches a search tool reports."""

    total: int


class _Todos(Shape):
    """The arguments of `todo_write`."""

    todos: list[Todo]


class _GoalReply(Shape):
    """What a goal tool answers."""

    goal: Goal | None = None


def call_label(call: events.ToolCall.Data) -> str:
    if call.name == "str_replace_editor":
        return "edit" if is_edit(call) else "read"
    if call.name in _LABELS:
        return _(_LABELS[call.name])
    if call.name.startswith("mcp__"):
        return "mcp"
    return _family(call.name) or one_line(call.name.removeprefix("Aurorix_").removeprefix("task_"), 40)


def call_line(use: ToolUse) -> Line:
    """What the call was about."""
    name = use.call.name
    if is_edit(use.call):
        return _edit(use)
    if name in _DESCRIBERS:
        return _DESCRIBERS[name](use)
    chosen = [use.arguments[key] for key in _ARGUMENTS.get(name, ()) if key in use.arguments]
    if name in SHELL_TOOLS and use.text("command"):
        return [(one_line(use.text("command")), "")]
    words = one_line(words_of(chosen or use.arguments))
    verb = ""
    if name.startswith("mcp__"):
        verb = name.removeprefix("mcp__").replace("__", " ")
    if family := _family(name):
        verb = name.removeprefix(family).replace("_", " ")
    if not words and use.output:  # a call with no arguments is about its answer
        words = one_line(readable(use.output)) or _("none")
    return [(if_any("{} ", one_line(verb)), "dim"), (words, "")]


def ending_words(ending: Ending) -> Span:
    """The mark at the end of a call's row."""
    match ending.kind:
        case "ok":
            return "✓", "good"
        case "background":
            return _("in the background"), "accent"
        case "cut":
            return "■ " + _(_CUT[ending.detail]), "warn"
        case "exit":
            return "✗ " + _("exit {code}").format(code=ending.detail), "bad"
        case "timeout":
            return "✗ " + _("timed out"), "bad"
        case "signal":
            return "✗ " + (one_line(ending.detail, 12) or _("killed")), "bad"
        case "error":
            return "✗ " + _("error"), "bad"


def error_line(result: events.ToolResult) -> str:
    """The line of a failed call's result that best says what went wrong."""
    text = result.data.message.text
    if result.data.message.is_error or text.startswith('{"code":'):
        return one_line(readable(text.removeprefix("Error: ")), 200)
    lines = [line.strip() for line in printable(text[-_OUTPUT_TAIL:]).splitlines()]
    lines = [line[:400] for line in reversed(lines) if line and not _REMARK.match(line)]
    for pattern in _ERROR_LINES:
        if telling := next(filter(pattern.search, lines), None):
            return one_line(telling.removeprefix("E "), 200)
    if not lines:
        return ""
    return one_line(lines[0], 200)


def _family(name: str) -> str:
    return next((family for family in _FAMILIES if name.startswith(family + "_")), "")


def _edit(use: ToolUse) -> Line:
    edit = edit_of(use.call, use.result)
    if edit is None:
        return [(one_line(words_of(use.arguments)), "")]
    # An edit that was refused changed nothing.
    was_refused = use.result and use.result.data.message.is_error
    changed = counts(count_lines(edit.hunks, "+"), count_lines(edit.hunks, "-"))
    if was_refused or not changed:
        return [(use.path(), "")]
    return [(use.path() + " ", ""), *changed]


def _read(use: ToolUse) -> Line:
    start = use.arguments.get("offset")
    length = use.arguments.get("limit")
    if not isinstance(start, int):
        start = 1
    lines = ""
    if isinstance(length, int):
        lines = f":{start}-{start + length - 1}"
    elif start > 1:
        lines = f":{start}-"
    return [(use.path() or ".", ""), (lines, "dim")]


def _search(use: ToolUse) -> Line:
    line: Line = [(one_line(use.text("pattern")), "")]
    if place := " ".join(filter(None, [use.path(), one_line(use.text("include"))])):
        line.append((" " + _("in {place}").format(place=place), "dim"))
    if use.result and (found := parse(use.result.data.meta, _Found)):
        line.append(
            (" · " + ngettext("{count} match", "{count} matches", found.total).format(count=found.total), "dim")
        )
    return line


def _todos(use: ToolUse) -> Line:
    """The todos that this call finished and started, or for a new list its length."""
    written = parse(use.call.arguments, _Todos)
    todos = written.todos if written else []
    before = {}
    if isinstance(use.earlier, events.TodoWrite):
        before = {todo.content: todo.status for todo in use.earlier.data.todos}
    changed = [todo for todo in todos if before.get(todo.content) != todo.status]
    parts: Line = []
    if not any(todo.content in before for todo in todos):
        parts.append((ngettext("{count} todo", "{count} todos", len(todos)).format(count=len(todos)), "dim"))
        changed = [todo for todo in todos if todo.status == "in_progress"] or todos
        before = {}
    for status, mark, tone in _TODO_MARKS:
        names = [todo.content for todo in changed if todo.status == status]
        if names:
            parts.append((f"{mark} {one_line(', '.join(names))}", tone))
    kept = {todo.content for todo in todos}
    if dropped := [name for name, status in before.items() if name not in kept and status != "completed"]:
        parts.append((f"− {one_line(', '.join(dropped))}", "warn"))
    if not parts:
        return [(_("no change"), "dim")]
    return [span for part in parts for span in ((" ", ""), part)][1:]


def _question(use: ToolUse) -> Line:
    questions = use.arguments.get("questions")
    asked = []
    if isinstance(questions, list):
        asked = [item.get("question") for item in questions if isinstance(item, dict)]
    line: Line = [(one_line(words_of(asked)), "")]
    reply = parse(use.output, dict[str, Any])
    if reply and reply.get("pending"):
        line.append((" → " + _("not answered in time"), "bold"))
    elif answer := answers_in(reply):
        line.append((f" → {one_line(answer)}", "bold"))
    return line


def _plan(use: ToolUse) -> Line:
    return [(one_line(use.text("plan").lstrip("# \n").partition("\n")[0]), "")]


def _job_output(use: ToolUse) -> Line:
    line: Line = [(one_line(use.text("job_id")), "")]
    if status := _JOB_STATUS.search(use.output[-400:]):
        line.append((f" · {one_line(status[1])}", "dim"))
    return line


def _goal(use: ToolUse) -> Line:
    reply = parse(use.output, _GoalReply)
    if reply and reply.goal:
        return dotted((one_line(reply.goal.phase), "dim"), one_line(reply.goal.objective))
    return [(_("none") if use.output else "", "")]


def _task_plan(use: ToolUse) -> Line:
    nodes = use.arguments.get("nodes") or use.arguments.get("stages")
    if not isinstance(nodes, list):
        return [(one_line(words_of(use.arguments)), "")]
    titles = words_of([node.get("title") for node in nodes if isinstance(node, dict)])
    count = ngettext("{count} node", "{count} nodes", len(nodes)).format(count=len(nodes))
    return [(f"{count} · ", "dim"), (one_line(titles), "")]


def _task_summary(use: ToolUse) -> Line:
    return [(one_line(gist_of(use.text("summary") or use.text("evidence"))), "")]


_DESCRIBERS: dict[str, Callable[[ToolUse], Line]] = {
    "read": _read,
    "read_image": _read,
    "str_replace_editor": _read,
    "grep": _search,
    "glob": _search,
    "todo_write": _todos,
    "ask_user_question": _question,
    "exit_plan_mode": _plan,
    "get_goal": _goal,
    "job_output": _job_output,
    "task_submit_plan": _task_plan,
    "task_request_completion": _task_summary,
}
