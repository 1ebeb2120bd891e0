"""Actions on a session as a whole: its title, its permission and plan modes, and copies of it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.offer import ActionInput, ActionOffer, Form, Option, Unavailable, yes
from dsh_tui.actions.steps import Channel, Command, HostCall, Receipt, Sent, Step, once
from dsh_tui.errors import Problem, UsageProblem
from dsh_tui.host.errors import PluginMissing
from dsh_tui.i18n import N_, _
from dsh_tui.sessions.live import FLUSH_SECONDS, new_session_in
from dsh_tui.store.folders import note_path, write_private

FULL_ACCESS = "danger-full-access"
# The presets of a stock host. Its config may name more.
PERMISSIONS = {
    "read-only": N_("it may change nothing without your approval"),
    "workspace-write": N_("it may change its own folder, and asks for anything more"),
    FULL_ACCESS: N_("no sandbox, and it never asks"),
}


def rename(context: ActionContext, given: ActionInput) -> ActionOffer:
    heading = _("Rename")
    if given.written is None:
        return ActionOffer(heading, form=Form(_("The new title"), initial=context.state.title))
    title = " ".join(given.written.split())
    session_id = context.report.id
    before = context.state.title
    if not title:
        raise UsageProblem(_("The title is empty."))
    # The host may shorten it.
    renamed = once(lambda later: later.state.title != before or title == before)
    step = HostCall(f"session/rename: {title}", lambda client: client.load_and_rename(session_id, title), renamed)
    return ActionOffer(heading, yes(heading, step), ask=False)


def permission(context: ActionContext, given: ActionInput) -> ActionOffer:
    if not context.may_have("permission"):
        raise PluginMissing(context.link.address, "/permission")
    title = _("Permission mode")
    current = context.state.permission
    if not given.forms:
        options = tuple(Option(name, name, _(meaning)) for name, meaning in PERMISSIONS.items() if name != current)
        notes: tuple[str, ...] = ()
        if current:
            notes = (_("Now: {mode}").format(mode=current),)
        return ActionOffer(title, form=Form(_("Or the name of a preset of your own"), options), notes=notes)
    answer = given.forms[0]
    name = answer.selected[0] if answer.selected else answer.text.strip()
    return ActionOffer(
        title,
        yes(_("Change"), Command(f"/permission {name}")),
        warnings=permission_warnings(name),
        notes=(_("It holds from the next tool call, and for subagents that start later."),),
    )


def permission_warnings(name: str) -> tuple[str, ...]:
    if name != FULL_ACCESS:
        return ()
    return (_("The agent may run any command as you, anywhere on the machine, without asking."),)


def plan_mode(context: ActionContext, given: ActionInput) -> ActionOffer:
    if not context.may_have("plan"):
        raise PluginMissing(context.link.address, "/plan")
    if context.state.plan_mode:
        title = _("Leave plan mode")
        return ActionOffer(title, yes(title, Command("/plan off")), notes=(_("The agent may then start the work."),))
    title = _("Enter plan mode")
    note = _("The agent is told to plan first and ask you. Only the read-only permission mode enforces that.")
    return ActionOffer(title, yes(title, Command("/plan")), notes=(note,))


@dataclass(frozen=True)
class _Fork(Step):
    """The step that copies a session into a new one."""

    @property
    def text(self) -> str:
        return "session/fork"

    async def send(self, via: Channel, sent: Sent) -> Receipt:
        sent.opens = await via.client.fork(via.session_id)
        if home := via.session.home:
            await new_session_in(home, sent.opens, FLUSH_SECONDS)  # so that it can be attached to
        return Receipt(text=_("The copy is {session}.").format(session=sent.opens))


def fork(context: ActionContext, given: ActionInput) -> ActionOffer:
    state = context.state
    if state.turns <= state.turn_open:
        raise Unavailable(_("A fork starts from a finished turn, and this session has none."))
    note = _("The copy has the conversation up to the last finished turn, and works in the same folder.")
    return ActionOffer(_("Fork"), yes(_("Fork"), _Fork()), notes=(note,))


@dataclass(frozen=True)
class _Export(Step):
    """The step that saves the host's export of a session as a file."""

    path: Path

    @property
    def text(self) -> str:
        return "GET /api/session.export"

    async def send(self, via: Channel, sent: Sent) -> Receipt:
        archive = await via.client.export(via.session_id)
        try:
            write_private(self.path, archive)
        except OSError as error:
            raise Problem(_("Could not save {path}: {error}").format(path=self.path, error=error.strerror)) from None
        return Receipt(text=_("Saved as {path}").format(path=self.path))


def export(context: ActionContext, given: ActionInput) -> ActionOffer:
    """Not the host's /export, which only tells a browser to download the file."""
    path = note_path("saved", context.report.id, ".zip")
    return ActionOffer(_("Export"), yes(_("Export"), _Export(path)), ask=False)
