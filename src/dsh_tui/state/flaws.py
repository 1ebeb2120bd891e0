"""What is wrong with a log, in words."""

from dsh_tui.i18n import N_, _
from dsh_tui.log.events import NEWEST_FORMAT
from dsh_tui.log.limits import EVENT_BYTES, EXPANSION, MIB, NESTING
from dsh_tui.state.session import SessionState

_FLAWS = {
    "frame": N_("a damaged frame was skipped"),
    "junk": N_("bytes that are no frame were skipped"),
    "line": N_("a line that is not an event was skipped"),
    "size": N_("an event over the limit of {size} MiB was skipped"),
    "expansion": N_("a frame that expands beyond the limit ({ratio} times, or {size} MiB for one event) was skipped"),
    "nesting": N_("an event nested deeper than the limit of {depth} levels was skipped"),
    "seq-gap": N_("events are missing"),
    "seq-back": N_("sequence numbers repeat, as when two hosts write one log"),
    "shape": N_("an event has an unexpected shape"),
    "record": N_("a supervisor record could not be read"),
}


def describe_flaw(kind: str) -> str:
    return _(_FLAWS[kind]).format(size=EVENT_BYTES // MIB, ratio=EXPANSION, depth=NESTING)


def warnings_of(state: SessionState) -> list[str]:
    warnings = []
    if state.header is None and state.events:
        warnings.append(_("the log's header is missing"))
    if state.header and state.header.version > NEWEST_FORMAT:
        message = _("log format {version} is newer than {known}, the newest known; some events may be misread")
        warnings.append(message.format(version=state.header.version, known=NEWEST_FORMAT))
    for kind, flaw in state.flaws.items():
        where = str(flaw.detail)
        if kind != "shape":
            where = _("at event {seq}").format(seq=flaw.detail)
        if flaw.count > 1:
            where += _(", {count} times in all").format(count=flaw.count)
        warnings.append(f"{describe_flaw(kind)} ({where})")
    if state.supervisor.broken_chain:
        warnings.append(_("a revision of the supervised task is missing or repeated"))
    return warnings
