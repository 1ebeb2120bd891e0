"""How much the rules may do, and how soon. The defaults follow the gate's."""

from msgspec import Struct

from dsh_tui.state.gate import GateSettings

_GATE = GateSettings()


class Rules(Struct, frozen=True):
    """The limits that the rules work within. Times are in seconds."""

    # Before the first nudge. It doubles with each one.
    delay: float = _GATE.nudge_delay_sec
    # Left to a real watchdog, which acts at once if it can.
    settle: float = 3
    # Before a message that is not in the log counts as lost.
    recheck: float = 15
    max_nudges: int = 5
    max_limit_nudges: int = 2
    open_todos: bool = False
    # Whether to take over a session that a headless run, the SDK or an editor was driving.
    headless: bool = False
    # Our plugin carries them out, whose messages nothing takes for a person's.
    inside_host: bool = False
    # The boot rules, for whatever ended before we started or outlived its host.
    min_idle: float = _GATE.boot_resume_min_idle_sec
    max_age: float = _GATE.boot_resume_max_age_minutes * 60
    max_revivals: int = int(_GATE.boot_resume_max_sessions)


def ms(seconds: float) -> int:
    return int(seconds * 1000)
