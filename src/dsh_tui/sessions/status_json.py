"""The status object. Programs rely on it: fields are only ever added."""

from typing import Any

from dsh_tui.state.report import Report
from dsh_tui.state.session import Call
from dsh_tui.state.task.status import PlanNode, TaskStatus
from dsh_tui.text import one_line

Json = dict[str, Any]


def status_json(report: Report) -> Json:
    state, gate, pause = report.state, report.state.gate, report.pause
    return {
        "id": report.id,
        "title": report.title,
        "cwd": state.cwd,
        "format": state.header.version if state.header else None,
        "status": report.status,
        "reason": report.reason,
        "since": report.since or None,
        "created": (state.header.created_at or None) if state.header else None,
        "updated": state.last_time or None,
        "live": report.live,
        "parent": report.parent,
        "events": state.events,
        "turns": state.turns,
        "tool_calls": state.tool_calls,
        "tokens": {"input": state.tokens.input, "output": state.tokens.output, "cache_read": state.tokens.cache_read},
        "context": {"used": state.context_used, "window": state.context_window},
        "last_turn": {"number": state.turn.number, "end": state.turn.end} if state.turn else None,
        "said": one_line(state.last_said),
        "running": [_call(call) for call in state.open_calls.values()],
        "progress": _progress(report),
        "needs": [{"kind": need.kind, "expect": need.expect, "detail": one_line(need.detail)} for need in report.needs],
        "pause": {
            "state": pause.state,
            "by": pause.by,
            "needs_confirm": bool(pause.tools),
            "tools": [{"name": cut.call.name, "call_id": cut.call.call_id} for cut in pause.tools],
        },
        "gate": {
            "governed": gate.governed,
            "state": gate.state,
            "action": report.gate.action,
            "reason": gate.reason,
            "unanswered": gate.unanswered,
            "undeclared": gate.undeclared,
            "guard_nudges": gate.guard_nudges,
        },
        "watchdog": [{"child": child.report.id, "state": child.state} for child in report.subagents()],
        "task": _task(report.task, report.live) if report.task else None,
        "warnings": report.warnings,
    }


def _call(call: Call) -> Json:
    return {"name": call.name, "call_id": call.call_id, "gist": one_line(call.gist)}


def _progress(report: Report) -> Json | None:
    if report.task and report.task.nodes:
        return {"done": report.task.passed, "total": len(report.task.nodes)}
    todos = report.state.todos
    return {"done": sum(todo.status == "completed" for todo in todos), "total": len(todos)} if todos else None


def _task(task_status: TaskStatus, live: bool | None) -> Json:
    task = task_status.task
    return {
        "id": task.id,
        "revision": task.revision,
        "phase": task.phase,
        "pause_reason": task.pause_reason if task.phase == "paused" else None,
        "preview": task_status.preview is not None,
        "passed": task_status.passed,
        "actions": [] if live is False else task_status.actions,
        "nodes": [_node(node) for node in task_status.nodes],
    }


def _node(node: PlanNode) -> Json:
    return {
        "id": node.stage.id,
        "title": node.stage.title,
        "depends_on": list(node.depends_on),
        "status": node.run.status if node.run else None,
        "attempt": node.run.attempt if node.run else None,
        "label": node.label,
        "executor": f"Worker {node.worker}" if node.worker else "main",
    }
