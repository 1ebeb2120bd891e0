"""The pause job: /pause, /resume and /cancel.

A pause is a hold in the bridge, which stops a session and its subagents before their next step or call. The turns
stay open, so resuming usually just lifts the hold. Only where a stop or a restart has ended a turn in the meantime
does resuming have to start it again.
"""

import asyncio
from collections import defaultdict
from contextlib import suppress

from msgspec.structs import replace

from dsh_tui.i18n import _
from dsh_tui.plugin.channel import HostCallFailed
from dsh_tui.plugin.host import Host, HostedSession
from dsh_tui.plugin.job import Job, Refusal, Setup, SlashCommand
from dsh_tui.rules import pause as rules
from dsh_tui.sessions.third_party import has_first_task_control
from dsh_tui.state.plugin import (
    COMMAND_MARK,
    NAMESPACE,
    HeldCall,
    HeldSubagent,
    Nudging,
    PauseCause,
    PauseMode,
    PluginPause,
)
from dsh_tui.store.plugin_status import JobStatus
from dsh_tui.units import now_ms

_MODES: dict[str, PauseMode] = {
    "": "safe-wait",
    "safe": "safe-wait",
    "safe wait": "safe-wait",
    "safe stop": "safe-stop",
    "force": "force",
}
_RERUN_CHOICES = {"": None, "confirm rerun": True, "confirm skip": False}
_STOP_SEC = 2


async def request_pause(session: HostedSession, mode: PauseMode, cause: PauseCause = "") -> bool:
    """Pause a session's root, for `cause` if no person asked. Return whether that changed anything."""
    return await session.host.job(PauseJob).pause(session.root, mode, cause)


class PauseJob(Job):
    """The job behind `/pause`, `/resume` and `/cancel`."""

    name = "pause"

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        # All by the id of a root session.
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._watchers: dict[str, asyncio.Task[None]] = {}
        self._reruns: dict[str, asyncio.Task[None]] = {}

    def status(self) -> JobStatus:
        # Version 0.1.0 loads on these hosts if it is forced to, but cannot pause a turn there.
        if "pause" in self.host.others.commands and not has_first_task_control(self.host.home):
            return "aside"
        return "on"

    def setup(self, session: HostedSession) -> Setup:
        # Even where it stands aside, a pause of ours must be ours to end.
        # A pause of the other plugin's is likewise for that one to end.
        is_paused_by_other = session.state.control == "paused" and "pause" in self.host.others.commands
        is_aside = self.status() == "aside" or is_paused_by_other
        if session.state.is_subagent or (is_aside and not session.is_held):
            return Setup()
        return Setup(
            commands=[
                SlashCommand(
                    "pause",
                    _("Hold this session and its subagents") + COMMAND_MARK,
                    "[force | safe stop | safe wait]",
                    lambda words: self._pause_command(session, words),
                ),
                SlashCommand(
                    "resume",
                    _("End the pause") + COMMAND_MARK,
                    "[confirm rerun | confirm skip]",
                    lambda words: self._resume_command(session, words),
                ),
                SlashCommand(
                    "cancel",
                    _("Stop this session and its subagents, and end any pause") + COMMAND_MARK,
                    "",
                    lambda _words: self._cancel(session),
                ),
            ]
        )

    async def loaded(self, session: HostedSession) -> None:
        if session.state.is_subagent:
            # It is loaded only to be given a turn, which must not go without what it lost.
            if not session.is_task_helper:
                await session.requeue_lost(doubtful_too=True)
            return
        if session.state.plugin.has_void_hold:
            await _record(session, PluginPause(session.id, "over", "safe-wait", now_ms()), hold=False)
        if session.state.plugin.pause:
            self._watch(session)
            # Before the host takes a new message, so that those which a shutdown dropped keep their place.
            async with self._locks[session.id]:
                await self._stay_paused(session)
                await self._tend(session)

    async def unloaded(self, session: HostedSession) -> None:
        self._locks.pop(session.id, None)
        for tasks in (self._watchers, self._reruns):
            if task := tasks.pop(session.id, None):
                task.cancel()

    def exit_code(self, session: HostedSession) -> int | None:
        return 1 if session.is_held else None

    # Pausing

    async def _pause_command(self, root: HostedSession, words: str) -> str:
        mode = _MODES.get(" ".join(words.split()))
        if mode is None:
            raise Refusal(_("Nothing was paused. Use /pause, /pause safe stop or /pause force."))
        if not await self.pause(root, mode):
            return _("It is paused already.")
        if (pause := root.state.plugin.pause) and pause.stage == "pausing":
            return _("Pausing. Nothing new will start.")
        return _("Paused.")

    async def pause(self, root: HostedSession, mode: PauseMode, cause: PauseCause = "") -> bool:
        async with self._locks[root.id]:
            earlier = root.state.plugin.pause
            if earlier and earlier.stage == "paused":
                return False
            pause = earlier or PluginPause(root.id, "pausing", mode, now_ms(), cause)
            had_goal = pause.had_goal or rules.has_running_goal(root.state)
            await _record(root, replace(pause, stage="pausing", mode=mode, had_goal=had_goal), hold=True)
            self._watch(root)
            # Stopping a subagent's turn would end the subagent, so its reply is always left to finish.
            if mode != "safe-wait" and not _is_still(root) and not root.state.open_calls:
                await root.stop_turn("paused")
            if mode == "force":
                self._abort_rerun(root)
            await self._tend(root)
            return True

    def _watch(self, root: HostedSession) -> None:
        if root.id not in self._watchers or self._watchers[root.id].done():
            self._watchers[root.id] = self.host.spawn(self._keep_tending(root))

    async def _keep_tending(self, root: HostedSession) -> None:
        def progress() -> object:
            members = [(member.id, member.state.last_seq, member.activity) for member in root.family()]
            return members, self._is_rerunning(root)

        while root.state.plugin.pause:
            seen = progress()
            # A subagent may be unloaded under our hands. That is a change too, so there will be another look.
            with suppress(HostCallFailed):
                async with self._locks[root.id]:
                    await self._tend(root)
            await self.host.until(lambda seen=seen: progress() != seen)  # type: ignore[misc]

    async def _tend(self, root: HostedSession) -> None:
        """Bring the pause's record up to date with what the session and its subagents are doing."""
        pause = root.state.plugin.pause
        if pause is None or pause.stage == "resuming":
            return
        for member in root.family():
            await member.requeue_lost(doubtful_too=True)
            if pause.mode == "force":
                for call_id in _running_calls(member):
                    await member.interrupt(call_id)

        family = list(root.family())
        landed = all(map(_is_still, family)) and not self._is_rerunning(root)
        subagents = {subagent.id: subagent for subagent in pause.subagents}
        for member in family[1:]:
            if member.parent and member.state.turn_open and not member.requested_id:
                subagents.setdefault(member.id, HeldSubagent(member.id, member.parent.id))
        for member in family:
            if member.state.turn and member.state.turn.end == "completed" and member.is_idle:
                subagents.pop(member.id, None)
        stage = "paused" if landed or pause.stage == "paused" else "pausing"
        now = replace(pause, stage=stage, calls=_held_calls(pause, family), subagents=list(subagents.values()))
        if now != pause:
            await _record(root, now)
        for member in family[1:]:
            # So that the subagent's own log tells why it stands still.
            if member.state.turn_open and _is_still(member) and not member.state.plugin.pause:
                await _record(member, PluginPause(member.id, "paused", pause.mode, pause.since, pause.cause))
        if landed and root.headless:
            # Nobody could resume it there, so let the run end.
            for member in reversed(family):
                await member.stop_turn("paused")

    async def _stay_paused(self, root: HostedSession) -> None:
        """If a resume broke off, go back to the pause: only a person may say that a call runs once more."""
        if (pause := root.state.plugin.pause) and pause.stage == "resuming":
            await _record(root, replace(pause, stage="paused"))

    # Resuming

    async def _resume_command(self, root: HostedSession, words: str) -> str:
        words = " ".join(words.split())
        if words not in _RERUN_CHOICES:
            raise Refusal(_("Nothing was resumed. Use /resume, /resume confirm rerun or /resume confirm skip."))
        rerun = _RERUN_CHOICES[words]
        async with self._locks[root.id]:
            await self._tend(root)
            pause = root.state.plugin.pause
            if pause is None or pause.stage == "resuming":
                raise Refusal(_("It is not paused, so there is nothing to resume."))
            if self._is_rerunning(root):
                await _record(root, replace(pause, stage="resuming"))
                return _("Resumed.")
            if rerun is None and pause.needs_choice:
                names = ", ".join(call.name for call in pause.calls)
                advice = _("The pause holds {tools}. Use /resume confirm rerun or /resume confirm skip.")
                raise Refusal(advice.format(tools=names))
            await _record(root, replace(pause, stage="resuming"))
            self._reruns[root.id] = self.host.spawn(self._resume(root, pause, skip=rerun is False))
        if rerun is False or not any(map(self._has_lost_its_turn, pause.calls)):
            await asyncio.shield(self._reruns[root.id])
        return _("Resumed.")

    async def _resume(self, root: HostedSession, pause: PluginPause, *, skip: bool) -> None:
        try:
            async with self._locks[root.id]:
                await self._start_turns(root, pause)
            for call in pause.calls:
                if not skip and self._has_lost_its_turn(call) and _is_resuming(root):
                    await self._rerun(root, call)
            async with self._locks[root.id]:
                if _is_resuming(root):
                    await self._release(root, pause.calls if skip else [])
        finally:
            if root.is_loaded:
                await self._stay_paused(root)

    async def _start_turns(self, root: HostedSession, pause: PluginPause) -> None:
        """Start again what a stop or a restart ended. It all waits at the hold."""
        ended = []
        for subagent in pause.subagents:
            if subagent.id not in self.host.sessions and not await self._continue(subagent, pause):
                ended.append(subagent.id)
        if ended or (root.is_idle and rules.was_cut_off(root.state, pause)):
            await root.send(self.name, rules.resume_text(ended), f"resume-{pause.since}", "steer")
        for member in root.family():
            await member.requeue_lost(doubtful_too=True)
            await member.wake()
        if pause.had_goal and rules.has_stopped_goal(root.state):
            await root.run_command("/goal resume")

    async def _continue(self, subagent: HeldSubagent, pause: PluginPause) -> bool:
        """Load a subagent that the pause had held. Return whether it needs no more of its parent."""
        report = await self.host.disk_report(subagent.id)
        if report and not report.state.turn_open and not rules.was_cut_off(report.state, pause):
            return True
        try:
            await self.host.sessions[subagent.parent].send_to_child(self.name, subagent.id, rules.resume_text([]))
        except (KeyError, HostCallFailed):
            return False
        return True

    def _has_lost_its_turn(self, call: HeldCall) -> bool:
        session = self.host.sessions.get(call.session)
        return session is None or call.call_id not in session.activity.held_calls

    async def _rerun(self, root: HostedSession, call: HeldCall) -> None:
        """Run a call whose own turn is over, and give the model its result in a message."""
        session = self.host.sessions.get(call.session)
        pause = root.state.plugin.pause
        if session is None or pause is None:
            return
        calls = [replace(other, started=True) if other.call_id == call.call_id else other for other in pause.calls]
        await _record(root, replace(pause, calls=calls))
        await self.host.until(lambda: _is_still(session))
        result = await session.run_tool(call.name, call.arguments)
        await session.send(self.name, rules.rerun_text(call, result), _rerun_id(call), "steer")

    def _is_rerunning(self, root: HostedSession) -> bool:
        return root.id in self._reruns and not self._reruns[root.id].done()

    def _abort_rerun(self, root: HostedSession) -> None:
        if self._is_rerunning(root):
            self._reruns[root.id].cancel()

    async def _release(self, root: HostedSession, skipped: list[HeldCall]) -> None:
        for member in reversed(list(root.family())):
            if own := [call for call in skipped if call.session == member.id]:
                await member.send(self.name, rules.skip_text(own), f"skip-{own[0].call_id}", "inject")
            if pause := member.state.plugin.pause:
                over = replace(pause, stage="over", calls=[], subagents=[])
                if member is root:
                    await root.record(
                        NAMESPACE, "pause", over, hold=False, skip_reason=rules.SKIPPED if skipped else None
                    )
                else:
                    await _record(member, over)

    # Cancelling

    async def _cancel(self, root: HostedSession) -> str:
        self._abort_rerun(root)
        async with self._locks[root.id]:
            # The hold keeps a parent from being woken by the end of its subagents.
            pause = root.state.plugin.pause or PluginPause(root.id, "pausing", "safe-wait", now_ms())
            await _record(root, replace(pause, stage="pausing"), hold=True)
            await root.record(NAMESPACE, "nudging", Nudging(on=False))
            await root.stop_turn(None)
            for member in reversed(list(root.family())):
                with suppress(HostCallFailed, TimeoutError):
                    await member.stop_turn(None)
                    await asyncio.wait_for(self.host.until(lambda one=member: _has_stopped(one)), _STOP_SEC)  # type: ignore[misc]
            await root.requeue_lost(doubtful_too=False)
            await self._release(root, [])
        return _("Cancelled. Queued messages were kept.")


async def _record(session: HostedSession, pause: PluginPause, *, hold: bool | None = None) -> None:
    await session.record(NAMESPACE, "pause", pause, hold=hold)


def _is_resuming(root: HostedSession) -> bool:
    return root.state.plugin.pause is not None and root.state.plugin.pause.stage == "resuming"


def _running_calls(session: HostedSession) -> list[str]:
    """The calls that are at work, rather than waiting for a person or a subagent."""
    calls = session.state.open_calls
    running = (calls.get(call_id) for call_id in session.activity.running_calls)
    return [call.call_id for call in running if call and call.name not in rules.WAITING_TOOLS]


def _is_still(session: HostedSession) -> bool:
    if session.is_idle or session.activity.held_step:
        return True
    activity = session.activity
    # Between two calls none is running, and yet it has not come to rest.
    is_waiting = bool(activity.held_calls or activity.running_calls or session.state.approvals)
    return is_waiting and not _running_calls(session)


def _has_stopped(session: HostedSession) -> bool:
    """A subagent with an empty inbox goes on to settle, and only then tells its parent."""
    stays_loaded = not session.state.is_subagent or bool(session.state.inbox.waiting)
    return not session.is_loaded or (session.is_idle and stays_loaded)


def _rerun_id(call: HeldCall) -> str:
    return f"rerun-{call.call_id}"


def _held_calls(pause: PluginPause, family: list[HostedSession]) -> list[HeldCall]:
    """The calls that wait at the hold, and those that did until a stop or a crash ended their turn."""
    calls = {call.call_id: call for call in pause.calls}
    for member in family:
        state = member.state
        held = member.activity.held_calls
        found = [(call, held[call.call_id]) for call in state.open_calls.values() if call.call_id in held]
        if rules.was_cut_off(state, pause):
            found += [(cut.call, cut.started) for cut in state.cut_calls if cut.call.name not in rules.WAITING_TOOLS]
        for call, started in found:
            # The first word on a call is the true one: after a crash the host cannot tell that it never started.
            calls.setdefault(call.call_id, HeldCall(member.id, call.call_id, call.name, call.arguments, started))
        calls = {key: call for key, call in calls.items() if _rerun_id(call) not in state.inbox.messages}
    return list(calls.values())
