"""The gate job: the four declarations, and a reminder whenever the gate's outlook says that one is due."""

import asyncio
from functools import partial

from msgspec.structs import asdict

from dsh_tui.i18n import _
from dsh_tui.log import events
from dsh_tui.plugin.host import Host, HostedSession
from dsh_tui.plugin.job import Job, NoArguments, Refusal, Setup, SlashCommand, Tool
from dsh_tui.rules import reminders
from dsh_tui.rules.hands_off import is_own_subagent
from dsh_tui.rules.watchdog import ended_with_host
from dsh_tui.state.gate import DECLARATIONS, Declaration, GateSettings
from dsh_tui.state.gate_outlook import gate_outlook, has_last_chance, would_revive
from dsh_tui.state.messages import Sender
from dsh_tui.state.plugin import COMMAND_MARK, NAMESPACE, GateRecord, Nudging
from dsh_tui.state.report import Report
from dsh_tui.state.session import SessionState
from dsh_tui.store.plugin_status import JobStatus
from dsh_tui.units import now_ms


class GateJob(Job):
    """The completion gate: it nudges an agent that stops without saying whether it has finished."""

    name = "gate"

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._sending: set[str] = set()

    def status(self) -> JobStatus:
        if not set(DECLARATIONS).isdisjoint(self.host.others.tools):
            return "aside"
        if not self.host.settings.gate.enabled:
            return "off"
        return "on"

    def setup(self, session: HostedSession) -> Setup:
        if not self._covers(session):
            return Setup()
        tools = [
            Tool(name, reminders.DESCRIPTIONS[declaration], NoArguments, partial(_declare, session, declaration))
            for name, declaration in DECLARATIONS.items()
        ]
        description = _("Nudge the agent now, or stop and start nudging it") + COMMAND_MARK
        command = SlashCommand("gate", description, "nudge | stop | start", partial(self._command, session))
        commands = []
        if "gate" not in self.host.others.commands:
            commands.append(command)
        return Setup(tools=tools, commands=commands, sections={"gate": reminders.GUIDANCE})

    def _covers(self, session: HostedSession) -> bool:
        if self.status() != "on" or session.is_task_helper:
            return False
        if session.state.is_subagent:
            return self.host.settings.gate.scope == "all"
        history = session.state.supervisor.current
        return history is None or history.task.finished or not history.task.enabled

    async def loaded(self, session: HostedSession) -> None:
        state = session.state
        if self._covers(session) and _has_stranded_mail(state, self.host.settings.gate):
            self.host.spawn(self._deliver_mail(session))
        if session.id in self.host.report.revived and self._covers(session):
            self.host.spawn(self._revive(session))
        elif state.turn_open or state.gate.governed:
            self._set_timer(session)

    def changed(self, session: HostedSession, event: events.Event) -> None:
        if isinstance(event, events.TurnStart):
            # Not when it is loaded, so that a session that is only looked at is not written to.
            self.host.spawn(self._note_settings(session))
        if session.is_idle:
            self._set_timer(session)

    async def idle(self, session: HostedSession) -> None:
        if not session.state.is_subagent:
            await self._note_settings(session)
        self._set_timer(session)

    async def unloaded(self, session: HostedSession) -> None:
        # A subagent settles after each turn, and is then reached through its parent.
        if not session.state.is_subagent:
            self._clear_timer(session)

    def busy(self, session: HostedSession) -> bool:
        # Nobody can answer a headless run that is blocked.
        return session.state.gate.state != "blocked" and self._due_at(session) is not None

    def wants_revival(self, state: SessionState) -> bool:
        if self.status() != "on" or state.inbox.is_headless or state.plugin.pause:
            return False
        settings = self.host.settings.gate
        if would_revive(state, settings, now_ms()) or _has_stranded_mail(state, settings):
            return True
        return bool(_subagents_to_revive(state, settings))

    async def _note_settings(self, session: HostedSession) -> None:
        """Keep the settings in the log, so that any reader knows the timer, on this machine or another."""
        settings = None
        if self.status() != "aside" and (session.state.plugin.gate or self._covers(session)):
            settings = GateSettings(**asdict(self.host.settings.gate))
        if session.is_loaded and settings != session.state.plugin.gate:
            await session.record(NAMESPACE, "gate", GateRecord(settings))

    def _due_at(self, session: HostedSession) -> int | None:
        settings = session.state.plugin.gate
        if settings is None or session.state.turn_open or session.is_held or not self._covers(session):
            return None
        return gate_outlook(session.state, settings).due_at

    def _clear_timer(self, session: HostedSession) -> None:
        if timer := self._timers.pop(session.id, None):
            timer.cancel()

    def _set_timer(self, session: HostedSession) -> None:
        self._clear_timer(session)
        if (due_at := self._due_at(session)) is not None:
            delay = (due_at - now_ms()) / 1000
            timer = asyncio.get_running_loop().call_later(delay, lambda: self.host.spawn(self._fall_due(session)))
            self._timers[session.id] = timer

    async def _fall_due(self, session: HostedSession) -> None:
        self._timers.pop(session.id, None)
        was_loaded_again = self.host.sessions.get(session.id, session) is not session
        if was_loaded_again or not session.is_idle or session.id in self._sending:
            return
        self._sending.add(session.id)
        try:
            if not session.state.is_subagent:
                await self._note_settings(session)
            due_at = self._due_at(session)
            if due_at is None or (due_at <= now_ms() and await self._remind(session)):
                return
        finally:
            self._sending.discard(session.id)
        self._set_timer(session)

    async def _remind(self, session: HostedSession) -> bool:
        """Return False if something has happened in the meantime, which calls for a fresh look."""
        text = reminders.reminder_text(session.state)
        if session.state.is_subagent:
            if parent := session.parent:
                await parent.send_to_child(self.name, session.id, text)
            return True
        # Where the plugin was running, it has noted each real withdrawal.
        await session.requeue_lost(doubtful_too=session.state.gate.governed)
        if any(message.sender in (Sender.GATE, Sender.HUMAN) for message in session.state.inbox.waiting):
            # What a failed turn or a dead host left in the inbox is reminder enough.
            await session.wake()
            return True
        message_id = f"gate-{session.id}-{session.state.last_seq}"
        return await session.send(self.name, text, message_id, if_unchanged=True)

    async def _deliver_mail(self, session: HostedSession) -> None:
        await session.requeue_lost(doubtful_too=True)
        await session.wake()

    async def _revive(self, session: HostedSession) -> None:
        state = session.state
        await self._note_settings(session)
        self._set_timer(session)
        # This process may have been started again, long after the host was.
        if state.turn and state.turn.end and state.turn.ended <= state.loaded_at:
            # A turn that began before the plugin was installed could declare nothing, but was cut off all the same.
            was_cut_off = state.turn.end == "interrupted" and state.gate.reason == "not-governed"
            if was_cut_off or has_last_chance(state):
                await self._remind(session)
        settings = self.host.settings.gate
        for child_id in _subagents_to_revive(state, settings):
            child = await self.host.disk_report(child_id)
            if child and _is_subagent_wanted(state, child, settings):
                await session.send_to_child(self.name, child_id, reminders.revival_text(child.state))

    async def _command(self, session: HostedSession, verb: str) -> str:
        if verb in ("stop", "start"):
            await session.record(NAMESPACE, "nudging", Nudging(on=verb == "start"))
            if verb == "start":
                return _("Nudging is on.")
            return _("No more nudges until you next write to it.")
        if verb != "nudge":
            raise Refusal(_("Use /gate nudge, /gate stop or /gate start."))
        if session.is_held:
            raise Refusal(_("It is paused. Resume it first."))
        if session.state.gate.state not in ("nudging", "waiting", "blocked") or not session.is_idle:
            raise Refusal(_("It is working or has finished, so there is nothing to nudge."))
        if session.state.gate.silenced:
            await session.record(NAMESPACE, "nudging", Nudging(on=True))
        if not await self._remind(session):
            raise Refusal(_("It has just gone on by itself."))
        return _("Nudged.")


def _has_stranded_mail(state: SessionState, settings: GateSettings) -> bool:
    """Whether the host ended while messages waited, in a state in which no nudge would bring them on."""
    turn = state.turn
    if turn is None or state.gate.state in ("nudging", "stopped") or state.gate.silenced or state.plugin.pause:
        return False
    host_ended_it = turn.end == "interrupted" or turn.cause == "disposed"
    is_recent = now_ms() - turn.ended <= settings.boot_resume_max_age_minutes * 60_000
    return host_ended_it and is_recent and bool(state.inbox.waiting or state.inbox.lost(host_gone=True))


def _subagents_to_revive(state: SessionState, settings: GateSettings) -> list[str]:
    """The subagents whose logs are worth a look."""
    is_wanted = settings.resume_on_boot and settings.boot_resume_include_subagents
    is_over = state.gate.state in ("complete", "stopped") or state.gate.silenced
    if is_over or not is_wanted:
        return []
    return list(state.children)


def _is_subagent_wanted(parent: SessionState, child: Report, settings: GateSettings) -> bool:
    """Whether to revive a subagent. One that the watchdog has continued has had its one continuation."""
    if child.live or child.state.recovery.relay or not is_own_subagent(parent, child):
        return False
    if ended_with_host(parent, child):
        return now_ms() - child.state.last_time <= settings.boot_resume_max_age_minutes * 60_000
    return would_revive(child.state, settings, now_ms())


async def _declare(session: HostedSession, declaration: Declaration, _arguments: NoArguments) -> str:
    if refusal := reminders.refusal(declaration, session.state):
        raise Refusal(refusal)
    return reminders.ACCEPTED[declaration]
