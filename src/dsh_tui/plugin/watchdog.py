"""The watchdog job: continue a subagent once after its token limit, and tell its parent if it fails again."""

import asyncio
from collections import defaultdict

from dsh_tui.log.events import Event, TurnStart
from dsh_tui.plugin.channel import HostCallFailed
from dsh_tui.plugin.host import Host, HostedSession
from dsh_tui.plugin.job import Job, Setup
from dsh_tui.rules.acts import Act, Rules
from dsh_tui.rules.boot import is_too_old
from dsh_tui.rules.hands_off import TASK_HELPERS
from dsh_tui.rules.watchdog import has_lost_its_continuation, recovery, undelivered_text
from dsh_tui.state.report import Report
from dsh_tui.store.plugin_status import JobStatus
from dsh_tui.units import now_ms

_RULES = Rules(inside_host=True)


class WatchdogJob(Job):
    """Continues a subagent that hit the token limit, once, and then tells its parent."""

    name = "watchdog"

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        # By the parent's id.
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def status(self) -> JobStatus:
        if not self.host.settings.watchdog.enabled:
            return "off"
        if any("watchdog" in name for name in self.host.others.plugins):
            return "aside"
        return "on"

    def setup(self, session: HostedSession) -> Setup:
        # A subagent that is continued before it settles never tells its parent that it ran out of room.
        return Setup(settles_after_idle=self._watches(session))

    def _watches(self, session: HostedSession) -> bool:
        return session.state.is_subagent and not session.is_task_helper and self.status() == "on"

    async def idle(self, session: HostedSession) -> None:
        parent = session.parent
        if parent and session.state.recovery.relay is None and self._watches(session):
            async with self._locks[parent.id]:
                await self._mend(parent, session.report())

    async def unloaded(self, session: HostedSession) -> None:
        self._locks.pop(session.id, None)
        parent = session.parent
        if parent and session.state.recovery.cut_short and not session.is_task_helper:
            await self._mend_settled(parent, [session.id])

    async def loaded(self, session: HostedSession) -> None:
        """Catch up with what ended while no process was there to see it."""
        gate = session.state.gate
        if session.state.children and gate.state != "complete" and not gate.stopped_by_person and not gate.silenced:
            self.host.spawn(self._mend_settled(session, list(session.state.children)))

    def changed(self, session: HostedSession, event: Event) -> None:
        """A parent that was not to be woken as it loaded hears of a failure when it first goes on."""
        if not isinstance(event, TurnStart):
            return
        state = session.state
        if state.children and state.previous_turn and state.previous_turn.ended <= state.loaded_at:
            self.host.spawn(self._mend_settled(session, list(state.children), only_tell=True))

    async def _mend_settled(self, parent: HostedSession, child_ids: list[str], *, only_tell: bool = False) -> None:
        if self.status() == "off":
            return
        if self.status() == "aside":
            # It goes first. Only its silence tells that it cannot work on this host.
            await asyncio.sleep(_RULES.settle)
        for child_id in child_ids:
            async with self._locks[parent.id]:
                if child_id in self.host.sessions or child_id.startswith(TASK_HELPERS) or not parent.is_loaded:
                    continue
                child = await self.host.disk_report(child_id)
                if child and child_id not in self.host.sessions:
                    await self._mend(parent, child, only_tell=only_tell)

    async def _mend(self, parent: HostedSession, child: Report, *, only_tell: bool = False) -> None:
        if parent.is_held and has_lost_its_continuation(parent.state, child):
            return  # resuming will take it up
        act = recovery(parent.report(), child, _RULES)
        if not isinstance(act, Act) or (is_too_old(act, _RULES, now_ms()) and not only_tell):
            return
        if act.kind == "notice":
            await self._notify_parent(parent, child, act.text)
        elif not only_tell:
            await self._continue(parent, child, act)

    async def _continue(self, parent: HostedSession, child: Report, act: Act) -> None:
        # A gate that covers subagents has its chance first.
        if child.gate.due_at and not child.gate.is_estimate:
            return
        try:
            await parent.send_to_child(self.name, child.id, act.text)
        except HostCallFailed as failure:
            await self._notify_parent(parent, child, undelivered_text(child, str(failure)))

    async def _notify_parent(self, parent: HostedSession, child: Report, text: str) -> None:
        await parent.send(self.name, text, f"watchdog-{child.id}", "steer", about=child.id)
