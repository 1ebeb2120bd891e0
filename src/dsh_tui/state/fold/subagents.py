"""Subagents, as their own logs and their parents' describe them, and the workflows that run them."""

from dsh_tui.log import events
from dsh_tui.state.recent import remember
from dsh_tui.state.session import SessionState, Workflow, WorkflowAgent
from dsh_tui.state.watchdog import ChildNotes

_WORKFLOWS = 8


def descriptor(state: SessionState, event: events.Descriptor) -> None:
    if state.recovery.mode is None:
        state.recovery.mode = event.data.mode
        state.recovery.label = event.data.label


def catalog(state: SessionState, event: events.Catalog) -> None:
    child = event.data
    state.children.setdefault(child.child_id, ChildNotes())
    if child.mode == "external":
        state.external_subagents[child.child_id] = child.label


def workflow_start(state: SessionState, event: events.WorkflowStart) -> None:
    remember(state.workflows, event.data.run_id, Workflow(event.data.name), _WORKFLOWS)


def workflow_agent_start(state: SessionState, event: events.WorkflowAgentStart) -> None:
    if workflow := state.workflows.get(event.data.run_id):
        workflow.agents[event.data.seq] = WorkflowAgent(event.data.label, event.data.child_id)


def workflow_agent_end(state: SessionState, event: events.WorkflowAgentEnd) -> None:
    workflow = state.workflows.get(event.data.run_id)
    if workflow and (agent := workflow.agents.get(event.data.seq)):
        agent.outcome = event.data.outcome


def workflow_end(state: SessionState, event: events.WorkflowEnd) -> None:
    if workflow := state.workflows.get(event.data.run_id):
        workflow.stop_reason = event.data.stop_reason
