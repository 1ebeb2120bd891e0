"""The host's own records of work to come: todos, goals, a team's tasks and schedules."""

from dsh_tui.log import events
from dsh_tui.state.session import SessionState


def todos(state: SessionState, event: events.TodoWrite) -> None:
    state.todos = event.data.todos
    state.todos_turn = state.turn_number


def goal(state: SessionState, event: events.GoalChange) -> None:
    change = event.data
    state.goal = change.goal
    state.goal_changed = event.time
    state.goal_round = change.rounds_started
    if change.operation != "edit":
        state.goal_armed = change.operation in ("create", "resume")
    if change.goal and not state.request:
        state.request = change.goal.objective


def team_task(state: SessionState, event: events.TeamTaskChange) -> None:
    task = event.data.task
    if task.status == "deleted":
        state.team_tasks.pop(task.id, None)
    else:
        state.team_tasks[task.id] = task


def schedule(state: SessionState, event: events.ScheduleChange) -> None:
    change = event.data
    known = state.schedules.get(change.id)
    if change.schedule:
        state.schedules[change.schedule.id] = change.schedule
    elif known and (change.operation == "delete" or known.kind in ("after", "at")):
        del state.schedules[change.id]
    elif known:
        # It repeats, and the log does not say when it is next due.
        known.scheduled_at = ""
