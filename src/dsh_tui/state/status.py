"""The status rules. The first that applies wins."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.i18n import N_, _, ngettext
from dsh_tui.log.events import Retry
from dsh_tui.log.shapes import Schedule, failure_text
from dsh_tui.state.answers import gist_of
from dsh_tui.state.concerns import Concern, concerns_of
from dsh_tui.state.flaws import warnings_of
from dsh_tui.state.gate_outlook import GateOutlook, gate_outlook
from dsh_tui.state.needs import Need, needs_of
from dsh_tui.state.pause import Pause, pause_of
from dsh_tui.state.report import Report, Status, Surroundings
from dsh_tui.state.runaway import budget_need, loop_need, loops_in
from dsh_tui.state.session import SessionState, Turn
from dsh_tui.state.spending import Spent, price_buckets
from dsh_tui.state.task.records import epoch_ms
from dsh_tui.state.task.status import TaskStatus, status_of_task
from dsh_tui.text import joined, one_line
from dsh_tui.units import clock, duration

REVIEW_KINDS = {
    "planning": N_("planning review"),
    "plan": N_("plan review"),
    "progress": N_("progress review"),
    "stage": N_("stage review"),
    "completion": N_("completion review"),
}
_ABORT_CAUSES = {
    "user": N_("stopped by a person"),
    "parent": N_("stopped by its parent"),
    "hook": N_("stopped by a hook"),
    "disposed": N_("stopped when its host shut down"),
}
_PAUSED_BY = {
    "plugin": N_("held by dsh-tui's plugin"),
    "supervisor": N_("the task is paused"),
    "goal": N_("the goal is paused"),
    "task-control": N_("paused by task-control"),
    "own": N_("paused from dsh-tui"),
}
_FAILURES = {
    "error": N_("the turn ended in an error"),
    "max-tokens": N_("the reply hit the token limit"),
    "interrupted": N_("the host died during the turn"),
    "blocked": N_("the host or a plugin refused to ask the model"),
}
_LONG_RETRY_MS = 10_000


class _Facts(Struct):
    """All that the rules go by."""

    state: SessionState
    surroundings: Surroundings
    children: list[Report]
    task: TaskStatus | None
    gate: GateOutlook
    pause: Pause
    needs: list[Need]
    schedules: list[Schedule]


class _Verdict(NamedTuple):
    """A status, and the reason for it."""

    status: Status
    # In our own words only, so that it can leave the machine.
    reason: str
    since: int
    # A better reason for those who may see the session, if there is one: it quotes the agent or a command.
    quoting: str = ""
    concerns: tuple[Concern, ...] = ()


def assess(name: str, state: SessionState, surroundings: Surroundings, children: list[Report], now: int) -> Report:
    """Say how a session stands. `name` stands in for its id if the header is lost."""
    if surroundings.live is False and state.inbox.is_headless:
        state = _after_headless_exit(state)
    if surroundings.live is None and state.jobs and not state.logs_jobs:
        # An old host takes no lock and logs nothing as it ends, so such a job would seem to run for ever.
        state = replace(state, jobs={})
    history = state.supervisor.current
    task = status_of_task(state.supervisor, history, now, surroundings.panel) if history else None
    gate = gate_outlook(state, surroundings.gate.settings)
    pause = pause_of(state, surroundings.control, surroundings.own, surroundings.live, wakers_of(state, children))
    needs = needs_of(state, task, gate, surroundings.live)
    schedules = _schedules(state, surroundings)
    facts = _Facts(state, surroundings, children, task, gate, pause, needs, schedules)
    own = price_buckets(state.ledger.buckets, surroundings.price)
    spent = Spent(own, sum((child.spent.total for child in children), own))
    # A subagent's loop and its spending are its main session's concern, since that is where a person can act.
    if not state.is_subagent:
        needs += _runaway_needs(facts, spent.total.known_cost)
    verdict = _judge(facts)
    return Report(
        id=state.id_or(name),
        state=state,
        surroundings=surroundings,
        children=children,
        task=task,
        gate=gate,
        pause=pause,
        needs=needs,
        status=verdict.status,
        reason=verdict.quoting or verdict.reason,
        plain_reason=verdict.reason,
        since=verdict.since,
        concerns=list(verdict.concerns),
        schedules=schedules,
        spent=spent,
        warnings=[*warnings_of(state), *surroundings.warnings],
    )


def review_name(kind: str) -> str:
    if kind in REVIEW_KINDS:
        return _(REVIEW_KINDS[kind])
    return kind


def wakers_of(state: SessionState, children: list[Report]) -> list[str]:
    """The names of the subagents and jobs that are at work, and will wake the agent when they end."""
    names = [child.title or child.id for child in _children_out(state, children)]
    names += state.external_subagents.values()
    names += [job.label or job.id for job in state.background_jobs]
    return [one_line(name, 60) for name in names]


def _after_headless_exit(state: SessionState) -> SessionState:
    """A headless run exits as soon as a turn ends, and logs nothing of what it drops: its jobs, and a goal's round."""
    previous = state.previous_turn
    has_goal = state.goal is not None and state.goal.phase == "active"
    if has_goal and previous and previous.end == "completed":
        return replace(state, turn=previous, turns=state.turns - 1, jobs={})
    if state.jobs and not state.turn_open:
        return replace(state, jobs={})
    return state


def _schedules(state: SessionState, surroundings: Surroundings) -> list[Schedule]:
    """The soonest first."""
    schedules = list(surroundings.schedules)
    # A host that writes format 4 ignores the schedules in a log that it has migrated.
    if state.header and state.header.version < 4:
        schedules += state.schedules.values()
    return sorted(schedules, key=lambda schedule: epoch_ms(schedule.scheduled_at) or 0)


def _runaway_needs(facts: _Facts, spent: float) -> list[Need]:
    state = facts.state
    looping = next(loops_in(state, facts.children, facts.surroundings), None)
    if not (looping or facts.surroundings.budget.is_set or facts.pause.cause):
        return []
    has_work = state.turn_open or _subagents_out(facts) or _driven_by_plugin(facts) or _continuation(facts)
    goes_on = bool(has_work) and facts.surroundings.live is not False
    needs = [
        budget_need(state, facts.surroundings.budget, spent, facts.pause, goes_on=goes_on),
        loop_need(state, looping, facts.pause, goes_on=goes_on),
    ]
    return [need for need in needs if need]


def _judge(facts: _Facts) -> _Verdict:
    for rule in _RULES:
        if verdict := rule(facts):
            return verdict
    return _ended(facts)


def _unreadable(facts: _Facts) -> _Verdict | None:
    state = facts.state
    if facts.surroundings.trouble:
        reason = facts.surroundings.trouble
    elif state.header or state.events:
        return None
    elif state.flaws:
        reason = _("the file is damaged, or no DSH log: JSON lines in UTF-8, plain or in zstd")
    else:
        reason = _("the log is empty")
    return _Verdict("unreadable", reason, state.last_time)


def _end_of_turn_may_be_lost(facts: _Facts) -> _Verdict | None:
    state = facts.state
    is_damaged = state.ends_in_damage or state.in_doubt
    if state.turn_open and is_damaged and not facts.surroundings.live:
        return _Verdict("unknown", _("damage to the log may hide the end of its turn"), state.last_time)
    return None


def _is_held(facts: _Facts) -> bool:
    """Our plugin's pause leaves the turn open, and stands whether or not the host lives."""
    return facts.pause.by == "plugin" and facts.pause.state == "paused"


def _crashed(facts: _Facts) -> _Verdict | None:
    if facts.surroundings.live is not False or _is_held(facts):
        return None
    work = _activity(facts)
    if not work and not _has_failed(facts.state):
        work = _background_work(facts)
    work = work or _driven_by_plugin(facts)
    if work:
        return _Verdict("crashed", _("its host is gone; last seen: {work}").format(work=work), facts.state.last_time)
    return None


def _needs_you(facts: _Facts) -> _Verdict | None:
    if not facts.needs:
        return None
    need = facts.needs[0]
    if need.kind == "loop" and need.detail:
        return _Verdict("needs-you", need.reason, need.since, f"{need.reason}: {need.detail}")
    return _Verdict("needs-you", need.reason, need.since)


def _host_may_be_gone(facts: _Facts) -> _Verdict | None:
    if facts.state.turn_open and facts.surroundings.live is None and not _is_held(facts):
        return _Verdict("unknown", _("a turn is open, and nothing tells whether its host lives"), facts.state.last_time)
    return None


def _working(facts: _Facts) -> _Verdict | None:
    activity = _activity(facts)
    if activity is None or _is_held(facts):
        return None
    calls = facts.state.open_calls
    since = next(reversed(calls.values())).time if calls else facts.state.last_time
    return _Verdict("working", activity, since)


def _paused(facts: _Facts) -> _Verdict | None:
    if facts.pause.state == "paused":
        return _Verdict("paused", _paused_reason(facts.pause), facts.pause.since)
    if facts.pause.state == "pausing" and facts.pause.by == "own":
        reason = _("pausing")
        if work := _background_work(facts):
            reason = _("pausing: {work}").format(work=work)
        return _Verdict("waiting", reason, facts.pause.since)
    return None


def _waiting(facts: _Facts) -> _Verdict | None:
    state = facts.state
    since = state.turn_ended_at
    continuation = _driven_by_plugin(facts) or _continuation(facts)
    if _has_failed(state):
        return _Verdict("waiting", continuation, since) if continuation else None
    reason = _background_work(facts) or continuation or _next_schedule(facts)
    if reason is None:
        return None
    if continuation or _subagents_out(facts):
        return _Verdict("waiting", reason, since)
    # A development server never ends, and must not hide a question either.
    questions = tuple(concern for concern in concerns_of(state, None) if concern.kind == "question")
    if questions:
        return _Verdict("waiting", reason, since, f"{questions[0].detail} · {reason}", questions)
    names = [job.label for job in state.jobs.values()]
    if not names and facts.schedules:
        names = [facts.schedules[0].title]
    if named := one_line(joined(", ", *names), 100):
        return _Verdict("waiting", reason, since, f"{reason}: {named}")
    return _Verdict("waiting", reason, since)


def _later_turn_may_be_lost(facts: _Facts) -> _Verdict | None:
    state = facts.state
    if state.in_doubt or state.ends_in_damage in ("frame", "expansion"):
        return _Verdict("unknown", _("damage to the log may hide a later turn"), state.last_time)
    return None


_RULES: list[Callable[[_Facts], _Verdict | None]] = [
    _unreadable,
    _end_of_turn_may_be_lost,
    _crashed,
    _needs_you,
    _host_may_be_gone,
    _working,
    _paused,
    _waiting,
    _later_turn_may_be_lost,
]


def _ended(facts: _Facts) -> _Verdict:
    """Nothing more will happen: it is `stopped`, `failed` or `done`."""
    turn = facts.state.turn
    since = facts.state.turn_ended_at
    concerns = tuple(concerns_of(facts.state, facts.task))
    if facts.task and facts.task.task.phase == "closed" and not _has_failed(facts.state):
        # Closing a task may stop a turn, which says less than that it was closed.
        status: Status = "stopped" if turn and turn.end == "aborted" else "done"
        return _Verdict(status, concerns[0].detail, since, concerns=concerns)
    if turn and turn.end == "aborted":
        reason = _ABORT_CAUSES.get(turn.cause or "", N_("the turn was aborted"))
        return _Verdict("stopped", _(reason), since, concerns=concerns)
    if turn and turn.end in _FAILURES:
        return _Verdict("failed", _failure_reason(turn, facts.surroundings), since, concerns=concerns)
    if concerns:
        return _Verdict("done", concerns[0].summary, since, concerns[0].detail, concerns)
    if facts.task and facts.task.task.phase == "complete":
        return _Verdict("done", _("its task is complete"), since, gist_of(facts.state.answer))
    if turn is None:
        return _Verdict("done", _("no turn yet"), since)
    if turn.end == "completed":
        return _Verdict("done", _("turn {number} completed").format(number=turn.number), since, gist_of(turn.answer))
    return _Verdict("done", _("turn {number} ended: {how}").format(number=turn.number, how=turn.end), since)


def _has_failed(state: SessionState) -> bool:
    """Whether its last turn failed. A job or a schedule does nothing to mend that, and so must not hide it."""
    return state.turn is not None and state.turn.end in _FAILURES


def _failure_reason(turn: Turn, surroundings: Surroundings) -> str:
    if turn.end == "blocked" and surroundings.archived:
        return _("it is archived, so the host refused to ask the model")
    return failure_text(turn.error) or _(_FAILURES[turn.end or "error"])


def _activity(facts: _Facts) -> str | None:
    """What the session itself is doing now."""
    state = facts.state
    if facts.task and facts.task.review:
        return _("{review} running").format(review=review_name(facts.task.review.kind))
    if state.compacting_since is not None:
        return _("compacting its history")
    if not state.turn_open:
        return _task_activity(facts.task)
    if state.open_calls:
        return _("running {tool}").format(tool=next(reversed(state.open_calls.values())).name)
    if state.retry:
        return _retry_reason(state.retry)
    return _("the model is answering")


def _task_activity(task_status: TaskStatus | None) -> str | None:
    """What our plugin runs for a task while its main agent waits."""
    if not (task_status and task_status.task.is_ours and task_status.armed):
        return None
    nodes = task_status.history.nodes
    busy = [nodes.runs[node_id] for node_id in nodes.busy]
    if count := sum(run.status == "running" and run.worker is not None for run in busy):
        return ngettext("{count} worker running", "{count} workers running", count).format(count=count)
    if count := sum(run.status == "checking" for run in busy):
        return ngettext("checking {count} node", "checking {count} nodes", count).format(count=count)
    if task_status.task.phase == "reviewing":
        return _("running every check again")
    return None


def _retry_reason(event: Retry) -> str:
    retry = event.data
    reason = _("retry {number} after {error}").format(number=retry.retry, error=retry.failure.code)
    if retry.delay_ms < _LONG_RETRY_MS:
        return reason
    until = clock(event.time + int(retry.delay_ms), "%H:%M")
    return _("{retry}: a wait of {wait}, until {time}").format(retry=reason, wait=duration(retry.delay_ms), time=until)


def _subagents_out(facts: _Facts) -> int:
    return len(_children_out(facts.state, facts.children)) + len(facts.state.external_subagents)


def _children_out(state: SessionState, children: list[Report]) -> list[Report]:
    # A child left open by an earlier host is not coming back by itself.
    return [child for child in children if _is_out(child) and child.state.last_time >= state.loaded_at]


def _is_out(child: Report) -> bool:
    return child.state.turn_open or child.status in ("working", "waiting", "crashed")


def _background_work(facts: _Facts) -> str | None:
    """Work that goes on outside a turn, and dies with the host."""
    if count := _subagents_out(facts):
        return ngettext("waiting for {count} subagent", "waiting for {count} subagents", count).format(count=count)
    if count := len(facts.state.jobs):
        return ngettext("waiting for {count} job", "waiting for {count} jobs", count).format(count=count)
    return None


def _driven_by_plugin(facts: _Facts) -> str | None:
    """A plugin that has work in hand, and will start the next turn."""
    if facts.gate.action == "poll":
        return _("waiting for a machine")
    if facts.task and facts.task.armed and facts.pause.state == "none":
        return _("the task is under way")
    return None


def _continuation(facts: _Facts) -> str | None:
    goal = facts.state.goal
    if goal and goal.phase == "active":
        return _("the goal goes on by itself")
    nudge_is_due = facts.gate.action == "nudge" and facts.gate.due_at
    if nudge_is_due and facts.surroundings.live is not False:
        return _("the gate will nudge it")
    return None


def _next_schedule(facts: _Facts) -> str | None:
    """A host loads the session when a schedule is due, so it need not hold the session until then."""
    if not facts.schedules or facts.surroundings.archived:
        return None
    due = epoch_ms(facts.schedules[0].scheduled_at)
    if due is None:
        return _("waiting for a schedule")
    return _("scheduled for {time}").format(time=clock(due, "%Y-%m-%d %H:%M"))


def _paused_reason(pause: Pause) -> str:
    count = len(pause.tools)
    if any(cut.started for cut in pause.tools):
        reason = ngettext("{tools} was interrupted: rerun or skip", "{tools} were interrupted: rerun or skip", count)
    elif count:
        reason = ngettext("{tools} was deferred: rerun or skip", "{tools} were deferred: rerun or skip", count)
    else:
        return _(_PAUSED_BY[pause.by or "own"])
    return reason.format(tools=", ".join(cut.call.name for cut in pause.tools))
