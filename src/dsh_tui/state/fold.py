"""The one fold: each event is applied to the state once, here."""

from collections.abc import Callable, Sequence
from typing import Any

from dsh_tui.log import events
from dsh_tui.log.shapes import EndReason
from dsh_tui.state import fold_messages, fold_plans
from dsh_tui.state.gate import DECLARATIONS
from dsh_tui.state.messages import Sender
from dsh_tui.state.recent import EXCERPT, remember
from dsh_tui.state.session import Call, Command, CutCall, SessionState, Turn, pack_state, unpack_state
from dsh_tui.state.task.history import Change
from dsh_tui.state.watchdog import Recovery

# What an event brought that it does not show by itself: a message seen for the first time, or a supervisor's step.
News = Sequence[Sender | Change] | None

_CUT_SHORT = {
    "ABORTED": True,
    "TOOL_OUTCOME_UNKNOWN": True,
    "ABORTED_BEFORE_DISPATCH": False,
    "TOOL_NOT_STARTED": False,
}
_EVIDENCE_TOOLS = ("read_task", "inspect_task_artifact", "read_review_evidence")
_INSIDE_A_TURN = (events.Reply, events.ToolCall, events.ToolResult)
_RECENT = 32
_OPEN = 1000


def apply(state: SessionState, event: events.Event) -> News:
    kind = type(event)
    if kind is events.Header or kind is events.Damage:
        return _HANDLERS[kind](state, event)
    count = event.count if type(event) is events.Packed else 1
    if (seq := event.seq) is not None:
        expected = 0 if state.last_seq is None else state.last_seq + 1
        if seq != expected:
            _jump(state, seq, expected)
        if state.header and seq == state.header.seed_length:
            _forget_inherited(state)
        state.last_seq = seq + count - 1
    state.events += count
    state.ends_in_damage = None
    if state.in_doubt:
        _regain_track(state, event)
    if event.time - state.last_time > state.longest_silence and state.turn_open:
        state.longest_silence = event.time - state.last_time
    news = handler(state, event) if (handler := _HANDLERS.get(kind)) else None
    state.last_time = event.time or state.last_time
    return news


def with_turn_stopped(state: SessionState) -> SessionState:
    """A copy, as it would be had the host logged the stop."""
    copy = unpack_state(pack_state(state))
    _turn_end(copy, events.TurnEnd(events.TurnEnd.Data(reason=EndReason("aborted", "user")), time=state.last_time))
    return copy


def _header(state: SessionState, header: events.Header) -> None:
    if state.header is None:
        state.header, state.cwd = header, header.cwd
        state.last_time = state.last_time or header.created_at


def _damage(state: SessionState, damage: events.Damage) -> None:
    state.flag(damage.kind, 0 if state.last_seq is None else state.last_seq + 1)
    state.ends_in_damage = damage.kind


def _jump(state: SessionState, seq: int, expected: int) -> None:
    if not state.ends_in_damage:
        state.flag("seq-back" if seq < expected else "seq-gap", expected)
        return
    # What ended these may be among the lost events, and then they would stay for good.
    state.jobs.clear()
    state.inbox.forget_queues()
    state.in_doubt = True


def _regain_track(state: SessionState, event: events.Event) -> None:
    if isinstance(event, _INSIDE_A_TURN) and not state.turn_open:
        _turn_start(state, events.TurnStart(events.TurnStart.Data(), time=event.time))
    state.in_doubt = not isinstance(event, (*_INSIDE_A_TURN, events.TurnStart, events.TurnEnd))


def _other(state: SessionState, event: events.Other) -> None:
    if event.fault:
        state.flag("shape", f"{event.name}: {event.fault}")
    # Whatever is wrong with them, a status that overlooked these two would be false.
    if event.name == "turn/start":
        _turn_start(state, events.TurnStart(events.TurnStart.Data(), time=event.time))
    elif event.name == "turn/end":
        _turn_end(state, events.TurnEnd(events.TurnEnd.Data(), time=event.time))


def _turn_start(state: SessionState, event: events.TurnStart) -> None:
    state.turns += 1
    state.turn = Turn(event.data.turn or state.turns, event.time)
    state.last_said = ""
    _drop_pending(state)
    state.inbox.start_turn()
    state.gate.declared = None
    state.recovery.start_turn()


def _turn_end(state: SessionState, event: events.TurnEnd) -> None:
    reason = event.data.reason
    if state.turn is None or not state.turn_open:  # its start was lost
        state.turns += 1
        state.turn = Turn(state.turns, event.time)
    turn = state.turn
    turn.number = event.data.turn or turn.number
    turn.ended, turn.end, turn.error = event.time, reason.kind, reason.error
    turn.cause = reason.cause if reason.kind == "aborted" else None
    _drop_pending(state)
    if reason.kind == "interrupted":
        state.jobs.clear()
    if state.control == "pausing":
        state.control = "paused" if reason.kind == "aborted" else "none"
    state.goal_armed &= reason.kind == "completed"
    state.supervisor.armed &= reason.kind in ("completed", "max-tokens")
    state.inbox.end_turn(reason, event.time)
    state.gate.end_turn(reason)
    state.recovery.end_turn(reason.kind)


def _drop_pending(state: SessionState) -> None:
    state.open_calls.clear()
    state.approvals.clear()
    state.retry = None


def _seed_end(state: SessionState, event: events.SeedEnd) -> None:
    if event.data.inherited:
        _forget_inherited(state)
    _drop_pending(state)
    state.jobs.clear()
    state.loaded_at, state.goal_armed = event.time, False
    if state.control == "pausing":
        state.control = "none"
    state.inbox.reload()
    state.supervisor.reload(state.last_time)


def _forget_inherited(state: SessionState) -> None:
    state.recovery = Recovery(inherited_tokens=state.tokens.input + state.tokens.output)
    state.children = {}
    state.control = "none"
    state.inbox.forget_inherited()


def _reply(state: SessionState, event: events.Reply) -> None:
    if usage := event.data.usage:
        cached = usage.cache_read_tokens or 0
        tokens = state.tokens
        tokens.input += usage.input_tokens
        tokens.output += usage.output_tokens
        tokens.cache_read += cached
        state.context_used = usage.input_tokens + cached
    state.retry = None
    state.last_said = event.data.message.text[:EXCERPT]
    state.inbox.hear_reply()
    state.gate.hear_reply(state.last_said)


def _tool_call(state: SessionState, event: events.ToolCall) -> None:
    call = event.data
    state.tool_calls += not call.nested
    remember(state.open_calls, call.call_id, Call(call.call_id, call.name, call.arguments, event.time), _OPEN)
    if call.name in DECLARATIONS:
        state.gate.governed, state.gate.withdrawn = True, False


def _tool_result(state: SessionState, event: events.ToolResult) -> News:
    result = event.data.message
    if not (call := state.open_calls.pop(result.tool_call_id, None)):
        return None
    if result.is_error:
        if event.data.error and event.data.error.code in _CUT_SHORT and state.turn:
            state.turn.cut.append(CutCall(call, started=_CUT_SHORT[event.data.error.code]))
        elif call.name in DECLARATIONS:
            state.gate.refuse(DECLARATIONS[call.name], event.time, result.text, state.open_todos)
    elif call.name in DECLARATIONS:
        state.gate.declare(DECLARATIONS[call.name], event.time, state.last_said)
    elif call.name == "task_rework_node":
        return state.supervisor.rework(call.arguments, event)
    elif call.name.startswith(_EVIDENCE_TOOLS):
        state.evidence_reads += 1
    return None


def _approval_asked(state: SessionState, event: events.ApprovalAsked) -> None:
    remember(state.approvals, event.data.id, event, _OPEN)


def _approval_decided(state: SessionState, event: events.ApprovalDecided) -> None:
    if asked := state.approvals.pop(event.data.id, None):
        remember(state.decided, asked.data.call_id or asked.data.id, event.data.outcome, _RECENT)


def _command_run(state: SessionState, event: events.CommandRun) -> None:
    command = Command(event.data.name, event.data.args.strip()[:EXCERPT], event.time)
    remember(state.commands, event.data.command_id, command, _RECENT)


def _command_done(state: SessionState, event: events.CommandDone) -> None:
    if not (command := state.commands.get(event.data.command_id)):
        return
    command.kind, command.text = event.data.kind, event.data.text[:EXCERPT]
    if command.kind != "success":
        return
    if command.name == "pause" and not command.text.startswith("task is already"):
        state.control = "pausing" if command.text.startswith("task pausing") else "paused"
        state.control_command = command
    elif command.name in ("resume", "cancel"):
        state.control = "none"
    elif command.name == "task" and command.text.startswith(("Task resumed", "Supervisor already running")):
        state.supervisor.armed = True


def _retry(state: SessionState, event: events.Retry) -> None:
    state.retry = event


def _title(state: SessionState, event: events.Title) -> None:
    state.title = event.data.title[:EXCERPT]


def _request_header(state: SessionState, event: events.RequestHeader) -> None:
    if not isinstance(tools := event.data.header.tools, str):
        state.gate.offer({tool.name for tool in tools})


def _request_context(state: SessionState, event: events.RequestContext) -> None:
    state.model, state.context_window = event.data.model, event.data.context_window


def _directory(state: SessionState, event: events.DirectoryChange) -> None:
    state.cwd = event.data.cwd


def _job_registered(state: SessionState, event: events.JobRegistered) -> None:
    remember(state.jobs, event.data.job_id, event.data.label[:200], _OPEN)


def _job_settled(state: SessionState, event: events.JobSettled) -> None:
    state.jobs.pop(event.data.job_id, None)


_HANDLERS: dict[type[events.Event], Callable[[SessionState, Any], News]] = {
    events.Header: _header,
    events.Damage: _damage,
    events.Other: _other,
    events.TurnStart: _turn_start,
    events.TurnEnd: _turn_end,
    events.SeedEnd: _seed_end,
    events.Reply: _reply,
    events.ToolCall: _tool_call,
    events.ToolResult: _tool_result,
    events.ApprovalAsked: _approval_asked,
    events.ApprovalDecided: _approval_decided,
    events.CommandRun: _command_run,
    events.CommandDone: _command_done,
    events.Retry: _retry,
    events.Title: _title,
    events.RequestHeader: _request_header,
    events.RequestContext: _request_context,
    events.DirectoryChange: _directory,
    events.JobRegistered: _job_registered,
    events.JobSettled: _job_settled,
    events.Splice: fold_messages.splice,
    events.UserMessage: fold_messages.delivered,
    events.SupervisorRecord: fold_messages.record,
    events.Descriptor: fold_plans.descriptor,
    events.Catalog: fold_plans.catalog,
    events.TodoWrite: fold_plans.todos,
    events.GoalChange: fold_plans.goal,
    events.TeamTaskChange: fold_plans.team_task,
    events.ScheduleChange: fold_plans.schedule,
    events.WorkflowStart: fold_plans.workflow_start,
    events.WorkflowAgentStart: fold_plans.workflow_agent_start,
    events.WorkflowAgentEnd: fold_plans.workflow_agent_end,
    events.WorkflowEnd: fold_plans.workflow_end,
}
