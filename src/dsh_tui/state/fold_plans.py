"""The part of the fold that reads the host's own ways of planning: todos, goals, teams, workflows, subagents."""

from dsh_tui.log import events
from dsh_tui.state.recent import remember
from dsh_tui.state.session import SessionState, Workflow, WorkflowAgent
from dsh_tui.state.watchdog import ChildNotes

_WORKFLOWS = 8


def descriptor(state: SessionState, event: events.Descriptor) -> None:
    if state.recovery.mode is None:
        state.recovery.mode, state.recovery.label = event.data.mode, event.data.label


def catalog(state: SessionState, event: events.Catalog) -> None:
    state.children.setdefault(event.data.child_id, ChildNotes())


def todos(state: SessionState, event: events.TodoWrite) -> None:
    state.todos = event.data.todos


def goal(state: SessionState, event: events.GoalChange) -> None:
    state.goal, state.goal_changed = event.data.goal, event.time
    if event.data.operation != "edit":
        state.goal_armed = event.data.operation in ("create", "resume")


def team_task(state: SessionState, event: events.TeamTaskChange) -> None:
    task = state.team_tasks[event.data.task.id] = event.data.task
    if task.status == "deleted":
        del state.team_tasks[task.id]


def schedule(state: SessionState, event: events.ScheduleChange) -> None:
    change = event.data
    if change.schedule:
        state.schedules[change.schedule.id] = change.schedule.kind
    elif change.operation == "delete" or state.schedules.get(change.id) in ("after", "at"):
        state.schedules.pop(change.id, None)


def workflow_start(state: SessionState, event: events.WorkflowStart) -> None:
    remember(state.workflows, event.data.run_id, Workflow(event.data.name), _WORKFLOWS)


def workflow_agent_start(state: SessionState, event: events.WorkflowAgentStart) -> None:
    if workflow := state.workflows.get(event.data.run_id):
        workflow.agents[event.data.seq] = WorkflowAgent(event.data.label, event.data.child_id)


def workflow_agent_end(state: SessionState, event: events.WorkflowAgentEnd) -> None:
    if (workflow := state.workflows.get(event.data.run_id)) and (agent := workflow.agents.get(event.data.seq)):
        agent.outcome = event.data.outcome


def workflow_end(state: SessionState, event: events.WorkflowEnd) -> None:
    if workflow := state.workflows.get(event.data.run_id):
        workflow.stop_reason = event.data.stop_reason
