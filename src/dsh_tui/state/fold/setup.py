"""What a session is called, where it works, and how it is set up."""

from dsh_tui.log import events
from dsh_tui.state.recent import EXCERPT
from dsh_tui.state.session import SessionState


def header(state: SessionState, event: events.Header) -> None:
    if state.header is None:
        state.header = event
        state.cwd = event.cwd
        state.last_time = state.last_time or event.created_at


def title(state: SessionState, event: events.Title) -> None:
    state.title = event.data.title[:EXCERPT]


def directory(state: SessionState, event: events.DirectoryChange) -> None:
    state.cwd = event.data.cwd


def model_selected(state: SessionState, event: events.ModelSelection) -> None:
    state.selected_model = event.data.model


def permission(state: SessionState, event: events.PermissionPreset) -> None:
    state.permission = event.data.preset


def plan_mode(state: SessionState, event: events.PlanMode) -> None:
    state.plan_mode = event.data.active
