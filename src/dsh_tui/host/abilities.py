"""What each generation of host can do. Code outside `host/` asks these questions, never for a version."""

from typing import NamedTuple


class Abilities(NamedTuple):
    """What a host can do. The defaults are the current host's."""

    # Only for showing: no host says its version, so this is the oldest release that answers as it does.
    generation: str = "0.2"
    # It locks each session that it loads, so a second host cannot ruin the log.
    locks_sessions: bool = True
    # It logs a turn's end even when the turn is stopped before the model's first word.
    logs_early_stop: bool = True
    # It tells a follower when a request to the model begins.
    announces_requests: bool = True
    # dsh-task-control 0.1.0 can pause and resume a turn on it.
    runs_first_task_control: bool = False
    # It has the extension points that our own plugin needs.
    takes_our_plugin: bool = True
    # It loads a plugin that is installed while it runs.
    reloads_bundles: bool = True


DSH_0_2 = Abilities()
DSH_0_1_5 = Abilities("0.1.5", logs_early_stop=False, reloads_bundles=False)
DSH_0_1_2 = Abilities(
    "0.1.2", locks_sessions=False, logs_early_stop=False, announces_requests=False, takes_our_plugin=False
)
DSH_0_1_0 = Abilities(
    "0.1.0",
    locks_sessions=False,
    logs_early_stop=False,
    announces_requests=False,
    runs_first_task_control=True,
    takes_our_plugin=False,
)
