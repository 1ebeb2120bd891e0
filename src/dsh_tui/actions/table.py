"""The one table of actions. Keys, the footer, help, the palette, menus and the shell commands all read it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from dsh_tui.actions import answering, messages, pausing, repairs, resuming, subagents, tasks
from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Unavailable, yes
from dsh_tui.actions.steps import Load
from dsh_tui.errors import Problem
from dsh_tui.host.errors import HeadlessSession, SessionHeld, StaleCopy, SubagentSession
from dsh_tui.i18n import N_, _

Menu = Literal["task-menu", "pause-menu"]
# DSH 0.1 has no lock, and two hosts on one log corrupt it. A tool can be silent this long inside a turn.
_SILENT_TOOL_MINUTES = 10


class Action(NamedTuple):
    id: str
    key: str
    title: str
    # What it would do now; raises a Problem that says why not. None for a window of the screen's own.
    offer: Callable[[ActionContext, ActionInput], ActionOffer] | None = None
    menu: Menu | None = None
    in_footer: bool = False
    changes: bool = True


def _verb(name: str) -> Action:
    return Action(f"task-{name}", "", tasks.VERBS[name][0], partial(tasks.verb, name), "task-menu")


_ALL = (
    Action("approve", "a", N_("Approve"), answering.answer, in_footer=True),
    Action("pause", "p", N_("Pause"), partial(pausing.pause, "safe-wait"), in_footer=True),
    Action("force-pause", "P", N_("Force pause"), partial(pausing.pause, "force")),
    Action("resume", "r", N_("Resume"), resuming.resume, in_footer=True),
    Action("cancel", "x", N_("Cancel"), pausing.cancel, in_footer=True),
    Action("continue-subagent", "c", N_("Continue subagent"), subagents.go_on, in_footer=True),
    Action("stop-subagent", "S", N_("Stop subagent"), subagents.stop),
    Action("say", "i", N_("Message"), messages.say, in_footer=True),
    Action("command", "colon", N_("Command"), messages.command, in_footer=True),
    Action("task-menu", "t", N_("Task menu"), in_footer=True),
    Action("pause-menu", "m", N_("Pause modes")),
    Action("sent", "o", N_("What was sent"), changes=False),
    Action("login", "C", N_("Connect"), in_footer=True),
    *map(_verb, tasks.VERBS),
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


def actions(*, read_only: bool = False) -> dict[str, Action]:
    return {action.id: action for action in _ALL if not (read_only and action.changes)}


def offer_for(action: Action, context: ActionContext, given: ActionInput) -> ActionOffer:
    """What the action would do. On a cold session that is, at first, only to have the host load it."""
    assert action.offer
    link = context.link
    if context.setup.headless and not link.loaded:
        raise HeadlessSession
    if not link.connected:
        raise Unavailable(link.message or _("Still connecting to the host. Try again in a moment."))
    if context.report.around.behind == "copy":
        raise StaleCopy
    if context.state.is_subagent and not (link.pending and action.offer is answering.answer):
        raise SubagentSession
    if not context.cold:
        offer = action.offer(context, given)
        if context.report.around.behind:
            warning = _("The host is ahead of this log, so what is shown may be out of date.")
            return replace(offer, ask=True, warnings=(warning, *offer.warnings))
        return offer
    if rival := _other_writer(context):
        raise rival
    later = action.offer(context, given)
    note = _("No host has this session open. The host at {address} will load it, which locks it and adds to its log.")
    return ActionOffer(
        _("Load the session first"),
        yes(_("Load"), Load()),
        loads=True,
        expect=later.expect,
        warnings=(note.format(address=link.address),),
        notes=(_("Loading starts no turn. Next: {action}.").format(action=later.title),),
    )


def _other_writer(context: ActionContext) -> Problem | None:
    if context.link.loaded:
        return None
    if context.report.live:
        return SessionHeld(context.link.address)
    if (
        not context.link.abilities.locks_sessions
        and context.state.turn_open
        and context.now - context.state.last_time < _SILENT_TOOL_MINUTES * 60_000
    ):
        message = _(
            "Another process may be in the middle of this session's turn, and this host has no lock to tell. "
            "Open it in the host's web page if you know better, or wait until it has been silent for {count} minutes."
        )
        return Unavailable(message.format(count=_SILENT_TOOL_MINUTES))
    return None
