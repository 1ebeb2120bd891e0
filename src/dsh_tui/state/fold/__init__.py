"""The one fold: each event is applied to the state once, here. The modules beside this one have a subject each."""

from collections.abc import Callable, Sequence
from typing import Any

from dsh_tui.log import events
from dsh_tui.state.fold import calls, commands, integrity, messages, plans, requests, setup, subagents, turns
from dsh_tui.state.messages import Sender
from dsh_tui.state.session import SessionState
from dsh_tui.state.task.history import Change

# What an event brought that it does not show by itself: a message seen for the first time, or a supervisor's step.
News = Sequence[Sender | Change] | None

_HANDLERS: dict[type[events.Event], Callable[[SessionState, Any], News]] = {
    events.Header: setup.header,
    events.Title: setup.title,
    events.DirectoryChange: setup.directory,
    events.ModelSelection: setup.model_selected,
    events.PermissionPreset: setup.permission,
    events.PlanMode: setup.plan_mode,
    events.Damage: integrity.damage,
    events.Packed: integrity.packed,
    events.Other: integrity.unreadable_event,
    events.TurnStart: turns.start,
    events.TurnEnd: turns.end,
    events.SeedEnd: turns.reload,
    events.RequestHeader: requests.header,
    events.RequestContext: requests.context,
    events.Streamed: requests.streamed,
    events.AssistantMessage: requests.reply,
    events.FailedRequest: requests.failed,
    events.Retry: requests.retry,
    events.CompactionStart: requests.compaction_start,
    events.CompactionSummary: requests.compaction_summary,
    events.CompactionEnd: requests.compaction_end,
    events.ToolCall: calls.call,
    events.ToolResult: calls.result,
    events.ApprovalAsked: calls.approval_asked,
    events.ApprovalDecided: calls.approval_decided,
    events.JobRegistered: calls.job_registered,
    events.JobSettled: calls.job_settled,
    events.CommandRun: commands.run,
    events.CommandDone: commands.done,
    events.Splice: messages.splice,
    events.UserMessage: messages.delivered,
    events.SupervisorRecord: messages.record,
    events.TodoWrite: plans.todos,
    events.GoalChange: plans.goal,
    events.TeamTaskChange: plans.team_task,
    events.ScheduleChange: plans.schedule,
    events.Descriptor: subagents.descriptor,
    events.Catalog: subagents.catalog,
    events.WorkflowStart: subagents.workflow_start,
    events.WorkflowAgentStart: subagents.workflow_agent_start,
    events.WorkflowAgentEnd: subagents.workflow_agent_end,
    events.WorkflowEnd: subagents.workflow_end,
}


def apply(state: SessionState, event: events.Event) -> News:
    """Change the state as one event does."""
    kind = type(event)
    seq = event.seq
    if seq == state.routine_seq:
        state.events += 1
        state.last_seq = seq
        state.routine_seq += 1
    elif kind is events.Header or kind is events.Damage:
        state.routine_seq = -1
        return _HANDLERS[kind](state, event)
    else:
        integrity.count_with_care(state, event)
    time = event.time or state.last_time
    if time - state.last_time > state.longest_silence and state.turn_open:
        state.longest_silence = time - state.last_time
    news = _HANDLERS[kind](state, event) if kind in _HANDLERS else None
    state.last_time = time
    return news
