"""The one table of actions. Keys, the footer, help, the palette, menus and the shell commands all read it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from dsh_tui.actions import (
    answering,
    background,
    budgets,
    managing,
    messages,
    pausing,
    plugin_jobs,
    queue,
    repairs,
    resuming,
    subagents,
    tasks,
)
from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Unavailable, yes
from dsh_tui.actions.steps import Load
from dsh_tui.errors import Problem
from dsh_tui.host.errors import HeadlessSession, NoLongerPending, SessionHeld, StaleCopy, SubagentSession
from dsh_tui.host.link_state import ConnectionStatus
from dsh_tui.i18n import N_, _
from dsh_tui.state.report import Status

Menu = Literal["task-menu", "pause-menu"]
# DSH 0.1 has no lock, and two hosts on one log corrupt it. A tool can be silent this long inside a turn.
_SILENT_TOOL_MINUTES = 10


class Action(NamedTuple):
    """Something that a key or a command does."""

    id: str
    key: str
    title: str
    # What it would do now; raises a Problem that says why not. None where no session offers it.
    offer: Callable[[ActionContext, ActionInput], ActionOffer] | None = None
    menu: Menu | None = None
    in_footer: bool = False
    # False where it is also of use in read-only mode, without its choices.
    changes: bool = True
    # False where the host needs only the session's log, whoever holds it.
    needs_loading: bool = True
    # False where it changes only what dsh-tui itself stores.
    needs_host: bool = True
    # It has watched the session, and knows better than a rule of thumb whether another process is writing it.
    judges_holder: bool = False
    # The statuses in which it usually applies, for where no more is known of a session. None stands for all.
    likely: tuple[Status, ...] | None = None


def _verb(name: str) -> Action:
    return Action(f"task-{name}", "", tasks.VERBS[name][0], partial(tasks.verb, name), "task-menu")


_AT_WORK: tuple[Status, ...] = ("working", "needs-you", "unknown")
_PAUSABLE: tuple[Status, ...] = ("working", "waiting", "unknown")
_AT_REST: tuple[Status, ...] = ("paused", "stopped", "failed", "crashed")

_ALL = (
    Action("approve", "a", N_("Approve"), answering.answer, in_footer=True, likely=("needs-you",)),
    Action("pause", "p", N_("Pause"), partial(pausing.pause, "safe-wait"), in_footer=True, likely=_PAUSABLE),
    Action("force-pause", "P", N_("Force pause"), partial(pausing.pause, "force"), likely=_AT_WORK),
    Action("resume", "r", N_("Resume"), resuming.resume, in_footer=True, likely=_AT_REST),
    Action("cancel", "x", N_("Cancel"), pausing.cancel, in_footer=True, likely=_AT_WORK),
    Action("continue-subagent", "c", N_("Continue subagent"), subagents.go_on, in_footer=True),
    Action("stop-subagent", "S", N_("Stop subagent"), subagents.stop),
    Action("nudge-now", "I", N_("Nudge now"), plugin_jobs.nudge_now, likely=("waiting", "needs-you")),
    Action("stop-nudging", "Z", N_("Stop or start nudging"), plugin_jobs.switch_nudging, likely=("waiting",)),
    Action("say", "i", N_("Message"), messages.say, in_footer=True),
    Action("command", "colon", N_("Command"), messages.command, in_footer=True),
    Action("queue", "Q", N_("Waiting messages"), queue.manage),
    Action("job", "B", N_("Background jobs"), background.job, changes=False),
    Action("schedule", "A", N_("Delete a schedule"), background.schedule),
    Action("budget", "plus", N_("Budget"), budgets.set_budget, needs_host=False),
    Action("let-lost-go", "", N_("Let the lost messages go"), resuming.let_lost_go, needs_host=False),
    Action("permission", "M", N_("Permission mode"), managing.permission),
    Action("plan-mode", "#", N_("Plan mode on or off"), managing.plan_mode),
    Action("rename", "R", N_("Rename"), managing.rename),
    Action("fork", "F", N_("Fork"), managing.fork, needs_loading=False),
    Action("export", "X", N_("Export"), managing.export, needs_loading=False),
    # It belongs to a machine, whose controller makes its offers.
    Action("new", "n", N_("New session"), in_footer=True),
    Action("task-menu", "t", N_("Task menu"), in_footer=True),
    Action("pause-menu", "m", N_("Pause modes")),
    Action("sent", "o", N_("What was sent"), changes=False),
    Action("login", "C", N_("Connect"), in_footer=True, likely=()),
    *map(_verb, tasks.VERBS),
    Action("task-revise", "", N_("Send the plan back"), tasks.send_back, "task-menu"),
    Action("task-new", "", N_("Start a new task"), tasks.new, "task-menu"),
    Action("task-edit", "", N_("Replace the objective"), tasks.edit, "task-menu"),
    Action("task-draft", "", N_("Create the drafted task"), tasks.create_from_draft, "task-menu"),
    Action("repair-propose", "", N_("Propose a repair"), repairs.propose, "task-menu"),
    Action("repair-decide", "", N_("Decide on the repair"), repairs.decide, "task-menu"),
    Action("task-consult", "", N_("Open the consultation"), tasks.consult, "task-menu"),
    Action("pause-wait", "", N_("Safe wait: finish the step"), partial(pausing.pause, "safe-wait"), "pause-menu"),
    Action("pause-stop", "", N_("Safe stop: finish only a tool"), partial(pausing.pause, "safe-stop"), "pause-menu"),
    Action("pause-force", "", N_("Force: stop now"), partial(pausing.pause, "force"), "pause-menu"),
    Action("default-wait", "", N_("Default to safe wait"), partial(pausing.save_default, "safe-wait"), "pause-menu"),
    Action("default-stop", "", N_("Default to safe stop"), partial(pausing.save_default, "safe-stop"), "pause-menu"),
    Action("default-force", "", N_("Default to force"), partial(pausing.save_default, "force"), "pause-menu"),
)
ACTIONS = {action.id: action for action in _ALL}


def menu_entries(menu: Action) -> list[Action]:
    return [action for action in _ALL if action.menu == menu.id]


def is_offered(action: Action, known: ActionContext | str) -> bool:
    """Whether to hint at an action, given its session's context or only its status.

    The key of an action that is not offered still works, to say why.
    """
    if isinstance(known, str):
        return action.likely is None or known in action.likely
    if action.id == "login":
        return known.link.connection not in (ConnectionStatus.CONNECTED, ConnectionStatus.CONNECTING)
    if action.id in ("pause", "cancel") and (not known.link.loaded or known.report.status == "done"):
        return False  # nothing runs, so nobody looks for them
    if action.id == "task-menu" and not known.link.has_command("task"):
        return False
    return any(why_not(each, known) is None for each in menu_entries(action) or [action] if each.offer)


def why_not(action: Action, context: ActionContext) -> str | None:
    """Why an action cannot be taken now, or None if it can."""
    try:
        offer_for(action, context, ActionInput())
    except Problem as problem:
        return str(problem)
    return None


def offer_for(action: Action, context: ActionContext, given: ActionInput) -> ActionOffer:
    """What the action would do. On a cold session that is, at first, only to have the host load it."""
    if not action.needs_host:
        return _as_expected(action, context, given)
    _require_control(action, context)
    offer = _as_expected(action, context, given)
    if context.cold and action.needs_loading:
        return _load_first(offer, context)
    if context.report.surroundings.behind:
        warning = _("The host is ahead of this log, so what is shown may be out of date.")
        return replace(offer, ask=True, warnings=(warning, *offer.warnings))
    return offer


def _require_control(action: Action, context: ActionContext) -> None:
    """Raise what stands between us and the session, if anything does."""
    link = context.link
    if context.setup.headless and not link.loaded and action.needs_loading:
        raise HeadlessSession
    if not link.connected:
        raise Unavailable(link.message or _("Still connecting to the host. Try again in a moment."))
    if context.report.surroundings.behind == "copy":
        raise StaleCopy
    answers_a_request = link.pending and action.id == "approve"
    if context.state.is_subagent and not answers_a_request:
        raise SubagentSession
    if link.loaded or not action.needs_loading:
        return
    if context.report.live:
        raise SessionHeld(link.address)
    recently_active = context.now - context.state.last_time < _SILENT_TOOL_MINUTES * 60_000
    if not link.abilities.locks_sessions and context.state.turn_open and recently_active and not action.judges_holder:
        message = _(
            "Another process may be in the middle of this session's turn, and this host has no lock to tell. "
            "Open it in the host's web page if you know better, or wait until it has been silent for {count} minutes."
        )
        raise Unavailable(message.format(count=_SILENT_TOOL_MINUTES))


def _as_expected(action: Action, context: ActionContext, given: ActionInput) -> ActionOffer:
    """The action's own offer, provided that it is about what `--expect` named."""
    assert action.offer
    if not given.expect:
        return action.offer(context, given)
    with suppress(NoLongerPending):
        offer = action.offer(context, given)
        names = set(offer.expect or context.state.open_calls)
        # A turn is too vague a name for something to be approved that has a name of its own.
        has_own_name = context.link.pending or any(need.expect in offer.expect for need in context.report.needs)
        if action.id != "approve" or not has_own_name:
            names.add(f"turn:{context.state.turns}")
        if given.expect in names:
            return offer
    raise Problem(_("{expected} is not what is waiting now, so nothing was sent.").format(expected=given.expect))


def _load_first(later: ActionOffer, context: ActionContext) -> ActionOffer:
    note = _("No host has this session open. The host at {address} will load it, which locks it and adds to its log.")
    effect = _("Loading starts no turn. Next: {action}.")
    task_status = context.report.task
    if task_status and task_status.task.is_ours and task_status.task.under_way:
        effect = _("Its task may then go on by itself. Next: {action}.")
    return ActionOffer(
        _("Load the session first"),
        yes(_("Load"), Load()),
        loads=True,
        expect=later.expect,
        warnings=(note.format(address=context.link.address),),
        notes=(effect.format(action=later.title),),
    )
