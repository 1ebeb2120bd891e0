"""Reading what bears on a session and is not in its log: the files of the host, of plugins and of our own."""

from pathlib import Path

from dsh_tui.i18n import _
from dsh_tui.log.home import Home
from dsh_tui.log.storages import HostStorages
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.sessions.liveness import HostFacts, Liveness
from dsh_tui.sessions.third_party import control_dir, read_control_pause, read_gate_config
from dsh_tui.state.budget import Budget
from dsh_tui.state.gate_outlook import GateConfig
from dsh_tui.state.report import Surroundings
from dsh_tui.state.spending import no_prices
from dsh_tui.store.budgets import Budgets, budgets_dir
from dsh_tui.store.guards import GuardPost, guarding, guards_dir, read_posts
from dsh_tui.store.pauses import pauses_dir, read_own_pause
from dsh_tui.store.plugin_status import running_jobs
from dsh_tui.store.prices import current_prices
from dsh_tui.store.waivers import read_waivers, waivers_dir
from dsh_tui.units import now_ms

_CONFIG_FRESH_MS = 5000


def surrounding_folders(home: Home | None) -> list[Path]:
    """Where those files lie. The scanner watches these folders, so that a change shows at once."""
    folders = [control_dir(), pauses_dir(), guards_dir(), waivers_dir(), budgets_dir()]
    if home:
        folders.append(home.path / "storages")
    return folders


class SurroundingsReader:
    """Reads what is known of sessions from outside their logs: our files, the host's and third parties'."""

    def __init__(self, home: Home | None, *, with_prices: bool = True) -> None:
        self._home = home
        self._with_prices = with_prices
        self._gate_config = GateConfig()
        self._gate_config_read_at = 0
        self._storages = HostStorages(home.path) if home else None
        self._guard_posts: list[GuardPost] = []
        self._plugin_jobs: frozenset[str] = frozenset()
        self._has_own_pauses = False
        self._has_control_pauses = False
        self._has_waivers = False
        self._budgets = Budgets(now_ms())
        self._prices = current_prices()
        self._concerned: set[str] = set()

    def refresh(self) -> None:
        """Read again the files that all sessions share."""
        self._prices = current_prices()
        # Most of these folders are missing or empty, which spares looking for a file for each session.
        self._has_own_pauses = _may_have_files(pauses_dir())
        self._has_control_pauses = _may_have_files(control_dir())
        self._has_waivers = _may_have_files(waivers_dir())
        self._budgets = Budgets(now_ms())
        if self._home:
            self._guard_posts = read_posts(self._home.path)
            self._plugin_jobs = running_jobs(self._home.path)
        if self._storages:
            self._concerned |= self._storages.refresh()

    def drain_concerned(self) -> set[str]:
        """The ids of the sessions whose schedules or archiving have changed since the last call. It is cheap."""
        concerned = self._concerned
        self._concerned = set()
        if self._storages:
            concerned |= self._storages.refresh()
        return concerned

    def read(self, session_id: str, follower: LogFollower, liveness: Liveness, host: HostFacts) -> Surroundings:
        state = follower.state
        warnings = []
        control = None
        own = None
        guard = None
        budget = Budget()
        if not state.is_subagent:
            guard = guarding(self._guard_posts, session_id)
            budget = self._budgets.of(session_id)
            own = read_own_pause(session_id) if self._has_own_pauses else None
            try:
                control = read_control_pause(session_id) if self._has_control_pauses else None
            except (OSError, ValueError):
                warnings.append(_("task-control's state file cannot be read, so a pause may be missed"))
        if follower.cut_short:
            warnings.append(_("the log is cut short inside a large frame; what that held so far was read"))
        if liveness.behind:
            warnings.append(_("the host is ahead of its log on disk; if it restarts, the newest events are lost"))
        storages = self._storages
        if storages and storages.schedules_unreadable:
            warnings.append(_("the host's list of schedules cannot be read, so one may be missed"))
        return Surroundings(
            live=liveness.live,
            control=control,
            own=own,
            gate=self._current_gate_config() if state.gate.governed else GateConfig(),
            panel=host.panel,
            trouble=follower.trouble,
            warnings=tuple(warnings),
            behind=liveness.behind,
            schedules=tuple(storages.schedules.get(session_id, ())) if storages else (),
            archived=storages is not None and session_id in storages.archived,
            price=self._prices if self._with_prices else no_prices,
            guard=guard,
            budget=budget,
            plugin_jobs=self._plugin_jobs,
            waived=read_waivers(session_id) if self._has_waivers else (),
        )

    def _current_gate_config(self) -> GateConfig:
        if self._home and now_ms() - self._gate_config_read_at > _CONFIG_FRESH_MS:
            self._gate_config = read_gate_config(self._home.path)
            self._gate_config_read_at = now_ms()
        return self._gate_config


def _may_have_files(folder: Path) -> bool:
    try:
        return any(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        return True
