"""Tool calls, the approvals that they wait for, and the jobs that they start."""

import re

from msgspec import Struct

from dsh_tui.log import events
from dsh_tui.log.decode import parse
from dsh_tui.log.endings import SHELL_TOOLS, ending_of, job_ending
from dsh_tui.log.shapes import Message
from dsh_tui.state.checks import check_in, check_in_call, with_check
from dsh_tui.state.fold import loops
from dsh_tui.state.gate import DECLARATIONS
from dsh_tui.state.recent import remember
from dsh_tui.state.session import ANSWER_LIMIT, ASKING_TOOLS, Call, CutCall, RunningJob, SessionState
from dsh_tui.state.task.history import Change

# The codes of a call that a stop cut short, and whether it had started.
_CUT_SHORT = {
    "ABORTED": True,
    "TOOL_OUTCOME_UNKNOWN": True,
    "ABORTED_BEFORE_DISPATCH": False,
    "TOOL_NOT_STARTED": False,
}
_EVIDENCE_TOOLS = ("read_task", "inspect_task_artifact", "read_review_evidence")
_HANDED_IN = {"task_review_decision": ("verdict", "findings"), "task_report_stage": ("evidence",)}
_JOB_NOTICE = re.compile(r"background job (\S+)")
_RECENT = 32
_OPEN = 1000


class _QuestionResult(Struct):
    pending: bool = False


def call(state: SessionState, event: events.ToolCall) -> None:
    data = event.data
    if not data.nested:
        state.tool_calls += 1
    remember(state.open_calls, data.call_id, Call(data.call_id, data.name, data.arguments, event.time), _OPEN)
    if data.name in DECLARATIONS:
        state.gate.governed = True
        state.gate.withdrawn = False


def result(state: SessionState, event: events.ToolResult) -> list[Change] | None:
    message = event.data.message
    ended = state.open_calls.get(message.tool_call_id)
    if ended is None:
        return None
    if ended.name in ASKING_TOOLS:
        state.settle_wait(event.time)
    del state.open_calls[ended.call_id]
    if ended.name in SHELL_TOOLS and not message.is_error:
        _command_ended(state, ended, event)
        return None
    _watch_for_loop(state, ended, event, failed=False)
    if message.is_error:
        _refused(state, ended, event)
    elif ended.name in DECLARATIONS:
        state.gate.declare(DECLARATIONS[ended.name], event.time, state.last_said)
    elif ended.name in _HANDED_IN and state.is_subagent and state.turn:
        # These calls end the turn, so they hold all that a worker or a reviewer has to say.
        parts = (ended.fields.get(key) for key in _HANDED_IN[ended.name])
        state.turn.answer = ": ".join(part for part in parts if isinstance(part, str))[:ANSWER_LIMIT]
    elif ended.name == "task_rework_node":
        return state.supervisor.rework(ended.arguments, event)
    elif ended.name == "ask_user_question":
        answer = parse(message.text, _QuestionResult)
        if answer and answer.pending:
            remember(state.open_questions, ended.call_id, ended, _RECENT)
    elif ended.name in ("job_output", "job_kill") and not state.logs_jobs:
        # No notice follows once the model has killed a job, or has read that it is over.
        if not message.text.rpartition("[status: ")[2].startswith(("running", "stopping")):
            state.jobs.pop(str(ended.fields.get("job_id")), None)
    elif ended.name.startswith(_EVIDENCE_TOOLS):
        state.evidence_reads += 1
    return None


def _refused(state: SessionState, ended: Call, event: events.ToolResult) -> None:
    code = event.data.error.code if event.data.error else ""
    if code in _CUT_SHORT and state.turn:
        state.turn.cut.append(CutCall(ended, started=_CUT_SHORT[code]))
    elif code == "TOOL_TIMEOUT" and ended.name in SHELL_TOOLS and (command := check_in_call(ended.arguments)):
        state.checks = with_check(state.checks, command.ran(ending_of(ended.name, event), "", event.time))
    elif ended.name in DECLARATIONS:
        state.gate.refuse(DECLARATIONS[ended.name], event.time, event.data.message.text, state.open_todos)


def _command_ended(state: SessionState, ended: Call, event: events.ToolResult) -> None:
    ending = ending_of(ended.name, event)
    failed = ending.failed
    if ending.kind == "background" and not state.logs_jobs:
        _unlogged_job_started(state, ended, ending.detail)
    command = check_in_call(ended.arguments)
    # One that goes on in the background is judged when its job settles.
    if command and ending.kind != "background":
        check = command.ran(ending, event.data.message.text, event.time)
        state.checks = with_check(state.checks, check)
        failed = check.failed
    _watch_for_loop(state, ended, event, failed=failed)


def _watch_for_loop(state: SessionState, ended: Call, event: events.ToolResult, *, failed: bool) -> None:
    was_cut_short = event.data.error is not None and event.data.error.code in _CUT_SHORT
    # In code mode a program repeats calls by design. Only the program as a whole is the model's own step.
    is_in_program = bool(state.open_calls) and next(iter(state.open_calls.values())).name == "run_code"
    if not was_cut_short and not is_in_program:
        loops.on_result(state.loops, ended, event.data.message, event.time, failed=failed)


def approval_asked(state: SessionState, event: events.ApprovalAsked) -> None:
    remember(state.approvals, event.data.id, event, _OPEN)


def approval_decided(state: SessionState, event: events.ApprovalDecided) -> None:
    state.settle_wait(event.time)
    if asked := state.approvals.pop(event.data.id, None):
        remember(state.decided, asked.data.call_id or asked.data.id, event.data.outcome, _RECENT)


def job_registered(state: SessionState, event: events.JobRegistered) -> None:
    data = event.data
    call_id = data.tool_call.call_id if data.tool_call else ""
    remember(state.jobs, data.job_id, RunningJob(data.job_id, data.kind, data.label[:200], event.time, call_id), _OPEN)


def _unlogged_job_started(state: SessionState, started_by: Call, job_id: str) -> None:
    # A quick job's notice comes before the result of the call that started it.
    if any(_job_named_by(message.source_kind, message.text) == job_id for message in state.inbox.waiting):
        return
    label = str(started_by.fields.get("command", ""))[:200]
    remember(state.jobs, job_id, RunningJob(job_id, started_by.name, label, started_by.time, started_by.call_id), _OPEN)


def job_notice(state: SessionState, message: Message) -> None:
    """End the job that a message of the host's says has ended, if it is such a message."""
    job_id = _job_named_by(message.source.kind, message.text)
    if job_id in state.jobs and not state.logs_jobs:
        del state.jobs[job_id]
        state.gate.on_job_end(was_last=not state.jobs)


def _job_named_by(source_kind: str, text: str) -> str:
    found = _JOB_NOTICE.match(text)
    if found and source_kind == "plugin:tool-jobs":
        return found[1]
    return ""


def job_settled(state: SessionState, event: events.JobSettled) -> None:
    job = state.jobs.pop(event.data.job_id, None)
    if job and job.call_id not in state.open_calls:
        state.gate.on_job_end(was_last=not state.jobs)
    # A call that still waits for its job has the output too. A watcher that is killed has not failed.
    if job is None or job.call_id in state.open_calls or event.data.status == "killed":
        return
    if job.kind in SHELL_TOOLS and (command := check_in(job.label)):
        ending = job_ending(event.data.status, event.data.detail)
        state.checks = with_check(state.checks, command.ran(ending, "", event.time))
