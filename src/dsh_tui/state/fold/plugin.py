"""The records of our own plugin's pause and gate."""

from dsh_tui.log import events
from dsh_tui.log.decode import parse
from dsh_tui.log.shapes import OWN_FORMAT
from dsh_tui.state.plugin import GateRecord, Nudging, PluginPause
from dsh_tui.state.session import SessionState


def record(state: SessionState, event: events.SupervisorRecord) -> None:
    """One that is damaged, or of a newer format, is flagged as unread."""
    kind = event.data.kind
    payload = event.data.payload
    if event.data.schema_version != OWN_FORMAT:
        state.flag("record", event.seq)
    elif kind == "pause" and (pause := parse(payload, PluginPause)):
        _pause(state, pause, event.time)
    elif kind == "gate" and (gate := parse(payload, GateRecord)):
        state.plugin.gate = gate.settings
        # The host may end before the first request, which would have shown the gate's tools.
        if gate.settings and gate.settings.enabled and not state.gate.withdrawn:
            state.gate.governed = True
    elif kind == "nudging" and (nudging := parse(payload, Nudging)):
        state.gate.silenced = not nudging.on
        state.plugin.let_go_at = event.time
    elif kind == "withdrawn":
        state.inbox.emptied.clear()
    else:
        state.flag("record", event.seq)


def message_delivered(state: SessionState) -> None:
    """No new turn reaches the model under a hold. If one does, the plugin was removed, and the pause is over."""
    if state.plugin.pause and state.turns > state.plugin.paused_after:
        state.plugin.pause = None
        state.plugin.has_void_hold = True


def _pause(state: SessionState, pause: PluginPause, time: int) -> None:
    if state.header is None or pause.session != state.header.id:
        return
    state.settle_wait(time)
    state.plugin.recorded_at = time
    state.plugin.has_void_hold = False
    if state.plugin.pause is None:
        state.plugin.paused_after = state.turns
    if pause.stage == "over":
        state.plugin.pause = None
        state.loops.on_person()
        state.plugin.let_go_at = time
    else:
        state.plugin.pause = pause
