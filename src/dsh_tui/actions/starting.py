"""Starting a session: the one action that belongs to a machine, and to no session yet."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dsh_tui.actions.budgets import unenforced
from dsh_tui.actions.controller import Controller
from dsh_tui.actions.managing import FULL_ACCESS, PERMISSIONS, permission_warnings
from dsh_tui.actions.new_session import NewSession, folder_form, read_folder, read_forms, settings_form, work_form
from dsh_tui.actions.offer import ActionInput, ActionOffer, Choice, Unavailable, yes
from dsh_tui.actions.session_controller import EFFECT_SECONDS, name_and_project
from dsh_tui.actions.steps import IN_EFFECT, ActionResult, Outcome, Worded, in_effect_if, message_lost
from dsh_tui.actions.table import Action
from dsh_tui.errors import Problem, UsageProblem
from dsh_tui.host.errors import HostProblem, OutcomeUnknown, SessionNotFound
from dsh_tui.i18n import _
from dsh_tui.log.decode import parse
from dsh_tui.log.head import read_head
from dsh_tui.log.home import Home, Session, newest_first
from dsh_tui.log.seek import SeekTable, lines_from
from dsh_tui.observable import in_background
from dsh_tui.sessions.live import LiveSession, new_session_in
from dsh_tui.state.session import SessionState
from dsh_tui.store.budgets import write_budget
from dsh_tui.store.logins import load_logins

if TYPE_CHECKING:
    from dsh_tui.host.client import HostClient
    from dsh_tui.host.models import Permissions
    from dsh_tui.workspace.worktrees import Worktree

_RECENT_SESSIONS = 60
_SESSIONS_TO_ASK_FOR = 5
_TIMEOUT_SECONDS = 15
_SETUP_EVENTS = 50


@dataclass(frozen=True)
class _Recent:
    """What the latest sessions of a home tell."""

    session_ids: list[str]
    folders: list[str]


class MachineController(Controller):
    """The controller of this machine's home. Its one action starts a session."""

    def __init__(self, home: Home, *, read_only: bool = False) -> None:
        super().__init__(str(home.path), read_only=read_only)
        self._home = home
        self._recent = _Recent([], [])

    async def _until_ready(self) -> None:
        self._recent = await asyncio.to_thread(_read_recent, self._home)

    async def _offer(self, action: Action, given: ActionInput) -> ActionOffer:
        title = _("New session")
        if not given.forms:
            if given.typing is None:
                async with self._host():  # say so before anything is written, if there is none
                    pass
            # At first the subject is a folder to suggest. Drafts must not depend on it.
            form = folder_form(given, self._recent.folders)
            return ActionOffer(_("New session: in which folder?"), form=form, subject=action.id)
        folder = read_folder(given.forms[0].text)
        if len(given.forms) == 1:
            return ActionOffer(title, form=work_form(), about=str(folder))

        wanted = read_forms(given.forms)
        async with self._host() as client:
            permissions = await client.permissions()
        _check_permission(wanted, permissions)
        worktree = await _plan_worktree(wanted)
        permission = wanted.permission or permissions.default_preset
        return ActionOffer(
            title,
            yes(_("Start"), *map(Worded, _lines(wanted, worktree))),
            reply=settings_form(),
            about=name_and_project(wanted.prompt, str(_workspace(wanted, worktree))),
            warnings=(*permission_warnings(wanted.permission), *_sandbox_warnings(worktree, permission)),
            quote=wanted.prompt,
            notes=_notes(wanted, worktree, permission),
        )

    async def _start(self, action: Action, given: ActionInput, offer: ActionOffer, choice: Choice) -> ActionResult:
        result = ActionResult(_("New session"), choice.lines, offer.about)
        self._spawn(self._carry_out(read_forms(given.forms), result, offer.warnings))
        return result

    async def _carry_out(self, wanted: NewSession, result: ActionResult, warned: tuple[str, ...]) -> None:
        try:
            async with self._host() as client, _in_workspace(wanted) as workspace:
                session_id = await _prepare_session(client, wanted, workspace)
                # An answer that is lost leaves it to the log to tell.
                with suppress(OutcomeUnknown):
                    await _begin_work(client, session_id, wanted)
        except Problem as problem:
            self.advance(result, Outcome("refused", str(problem)))
            return
        result.opens = session_id
        self.advance(result, Outcome("accepted", session_id))
        outcome = await self._outcome(session_id, wanted)
        if wanted.worktree and (session := await asyncio.to_thread(self._home.find, session_id)):
            warning = await asyncio.to_thread(_logged_sandbox_warning, session, wanted)
            if warning and warning not in warned:
                outcome = outcome._replace(detail=f"{outcome.detail} · {warning}")
        self.advance(result, outcome)

    async def _outcome(self, session_id: str, wanted: NewSession) -> Outcome:
        if session := await new_session_in(self._home, session_id, EFFECT_SECONDS):
            with suppress(TimeoutError):
                async with asyncio.timeout(EFFECT_SECONDS):
                    return await _first_outcome(session, session_id, wanted)
        message = _("The host made {session}, but no log in {home} shows that its work began.")
        return Outcome("unknown", message.format(session=session_id, home=self._home.path))

    @asynccontextmanager
    async def _host(self) -> AsyncIterator[HostClient]:
        """The logged-in host that keeps its sessions in our home."""
        from dsh_tui.host.client import HostClient

        reason = _("No host is logged in.")
        for login in load_logins():
            async with AsyncExitStack() as stack:
                try:
                    client = await stack.enter_async_context(HostClient(login, _TIMEOUT_SECONDS))
                    is_ours = await self._is_served_by(client)
                except HostProblem as problem:
                    reason = str(problem)
                    continue
                if is_ours:
                    yield client
                    return
                elsewhere = _("The host at {address} does not keep its sessions in {home}.")
                reason = elsewhere.format(address=login.address, home=self._home.path)
        raise no_host(reason)

    async def _is_served_by(self, client: HostClient) -> bool:
        """A host does not say where its home is, but it knows that home's sessions. An empty home fits any."""
        for session_id in self._recent.session_ids[:_SESSIONS_TO_ASK_FOR]:
            with suppress(SessionNotFound):
                await client.projections(session_id)
                return True
        return not self._recent.session_ids


def no_host(reason: object) -> Problem:
    how = _("To start a host, run `dsh web --no-open` in tmux, and give the URL that it prints to `dsh-tui login`.")
    return Unavailable(f"{reason} {how}")


def _read_recent(home: Home) -> _Recent:
    headers = (read_head(session, events=1).header for session in newest_first(home.sessions())[:_RECENT_SESSIONS])
    main = [header for header in headers if header and not header.subagent_of]
    folders = dict.fromkeys(header.cwd for header in main if header.cwd)
    return _Recent([header.id for header in main], [folder for folder in folders if Path(folder).is_dir()])


def _check_permission(wanted: NewSession, permissions: Permissions) -> None:
    known = [option.value for option in permissions.options]
    if wanted.permission and known and wanted.permission not in known:
        message = _("The host has no permission mode “{name}”. Choose from: {names}.")
        raise UsageProblem(message.format(name=wanted.permission, names=", ".join(known)))


async def _plan_worktree(wanted: NewSession) -> Worktree | None:
    if not wanted.worktree:
        return None
    from dsh_tui.workspace.worktrees import plan_worktree  # libgit2 is slow to import

    return await asyncio.to_thread(plan_worktree, wanted.folder, wanted.prompt)


def _workspace(wanted: NewSession, worktree: Worktree | None) -> Path:
    if worktree is None:
        return wanted.folder
    return worktree.folder / wanted.folder.relative_to(worktree.repository)


@asynccontextmanager
async def _in_workspace(wanted: NewSession) -> AsyncIterator[Path]:
    """The folder to start in. A worktree is made for it if one is wanted, and taken back if the start fails."""
    worktree = await _plan_worktree(wanted)
    if worktree is None:
        yield wanted.folder
        return
    from dsh_tui.workspace.worktrees import add_worktree, remove_unused

    await asyncio.to_thread(add_worktree, worktree)
    try:
        workspace = _workspace(wanted, worktree)
        if not workspace.is_dir() or not workspace.resolve().is_relative_to(worktree.folder):
            raise Problem(_("{path} is not committed, so a worktree would not have it.").format(path=wanted.folder))
        yield workspace
    except Problem:
        await asyncio.to_thread(remove_unused, worktree)
        raise


def _sandbox_warnings(worktree: Worktree | None, permission: str) -> tuple[str, ...]:
    """For the stock modes, whose sandboxes are known. Every mode is checked again once the session has begun."""
    if worktree is None or permission == FULL_ACCESS or permission not in PERMISSIONS:
        return ()
    return (_cannot_commit(worktree.repository),)


def _logged_sandbox_warning(session: Session, wanted: NewSession) -> str:
    """Only the host knows which sandbox a permission mode stands for, and it logs that as the session begins."""
    from dsh_tui.workspace.repository import repository_root  # libgit2 is slow to import

    log = session.log()
    repository = repository_root(str(wanted.folder))
    if log is None or repository is None:
        return ""
    mode = None
    for _position, line in islice(lines_from(log, SeekTable(), 0), _SETUP_EVENTS):
        match parse(line, dict[str, Any]):
            case {"type": "sandbox/mode", "data": {"mode": logged}}:
                mode = logged
    if mode == FULL_ACCESS:
        return ""
    return _cannot_commit(repository)


def _cannot_commit(repository: Path) -> str:
    """The sandbox lets a command write only in the session's folder, and a worktree's commits are kept outside it."""
    message = _(
        "Under the host's sandbox the agent can edit files here but cannot commit: git keeps a worktree's history "
        "in {path}, outside its folder. Commit its work yourself, or give it the permission mode {full}."
    )
    return message.format(path=repository / ".git", full=FULL_ACCESS)


def _notes(wanted: NewSession, worktree: Worktree | None, permission: str) -> tuple[str, ...]:
    where = _("It starts as {kind}, in {path}.")
    notes = [where.format(kind=wanted.kind_in_words, path=_workspace(wanted, worktree))]
    if worktree:
        note = _("Its branch, {branch}, starts from the last commit. Uncommitted changes stay behind.")
        notes.append(note.format(branch=worktree.branch))
    if permission:
        notes.append(_("Permission mode: {mode}.").format(mode=permission))
    if wanted.budget:
        notes.append(_("Budget: ${usd:g}. Our plugin or `dsh-tui guard` pauses it there.").format(usd=wanted.budget))
    return tuple(notes)


def _lines(wanted: NewSession, worktree: Worktree | None) -> list[str]:
    lines = [f"session/create {_workspace(wanted, worktree)}"]
    if wanted.permission:
        lines.append(f"/permission {wanted.permission}")
    return [*lines, {"plain": "session/prompt", "goal": "goals/create", "task": "/task new"}[wanted.kind]]


async def _prepare_session(client: HostClient, wanted: NewSession, workspace: Path) -> str:
    """Make a blank session with its limits in place. No model is chosen, since that would change the default."""
    session_id = await client.create_session(str(workspace))
    if wanted.kind == "task" and all(command.name != "task" for command in await client.load_commands(session_id)):
        raise Unavailable(_("This host has no supervised tasks. Run `dsh-tui plugin install` first."))
    if wanted.budget:
        write_budget(session_id, wanted.budget)
    if wanted.permission:
        await client.load_and_execute(session_id, f"/permission {wanted.permission}")
    return session_id


async def _begin_work(client: HostClient, session_id: str, wanted: NewSession) -> None:
    match wanted.kind:
        case "plain":
            await client.load_and_prompt(session_id, wanted.prompt, request_id=_first_request(session_id))
        case "goal":
            await client.load_and_start_goal(session_id, wanted.prompt)
        case "task":
            await client.load_and_execute(session_id, f"/task new {wanted.prompt}")


async def _first_outcome(session: Session, session_id: str, wanted: NewSession) -> Outcome:
    def outcome_of(state: SessionState) -> Outcome | None:
        if wanted.kind != "plain":
            return in_effect_if(state.goal or state.supervisor.current)
        message = state.inbox.by_request(_first_request(session_id))
        if message is None or message.delivery == "queued":
            return None
        if message.delivery == "delivered":
            return IN_EFFECT
        return message_lost()

    live = LiveSession(session, session_id, with_host=False)
    async with in_background(live.run()):
        await live.wait_until(lambda: live.report and outcome_of(live.report.state))
    assert live.report
    outcome = outcome_of(live.report.state) or IN_EFFECT
    caveat = unenforced(live.report) if wanted.budget else None
    return outcome._replace(detail=outcome.detail or caveat or session_id)


def _first_request(session_id: str) -> str:
    return f"dshmon-first-{session_id}"
