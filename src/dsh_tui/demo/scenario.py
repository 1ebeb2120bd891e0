"""The demo: a real host with two scripted sessions."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from dsh_tui.demo import plain, story
from dsh_tui.demo.host import PLUGINS, DemoHost
from dsh_tui.demo.supervised import SupervisedAgent
from dsh_tui.errors import Problem
from dsh_tui.i18n import _

PLANNING_SECONDS = 60


@dataclass(frozen=True)
class Demo:
    host: DemoHost
    session_id: str
    """Supervised, with a plan that awaits approval."""
    plain_session_id: str
    """Running a long job that task-control can pause."""

    @property
    def environment(self) -> dict[str, str]:
        """The variables that keep dsh-tui inside the demo's folder."""
        own = {f"DSHMON_{name.upper()}_DIR": self.host.root / "dshmon" / name for name in ("state", "cache", "config")}
        folders = {"DSH_HOME": self.host.home, "DSH_TASK_CONTROL_STATE_DIR": self.host.task_control_dir, **own}
        return {name: str(folder) for name, folder in folders.items()}


@contextmanager
def running_demo(pace: float = 1.0) -> Iterator[Demo]:
    """Once approved, the plan takes about two minutes times `pace`. At 0 nothing waits."""
    with DemoHost(PLUGINS) as host:
        plain_id = host.create_session(plain.migration(pace), title=plain.TITLE)
        host.prompt(plain_id, plain.PROMPT)
        session_id = host.create_session(title=story.OBJECTIVE)
        SupervisedAgent(host, session_id, pace)
        # A host titles a session after a person's message, so the objective is sent as one.
        host.command(session_id, "/task")
        host.prompt(session_id, story.OBJECTIVE)
        _await_plan(host, session_id)
        yield Demo(host, session_id, plain_id)


def _await_plan(host: DemoHost, session_id: str) -> None:
    deadline = time.monotonic() + PLANNING_SECONDS
    while "approve" not in host.panel(session_id)["actions"]:
        if time.monotonic() > deadline:
            raise Problem(_("The demo's plan was not ready in time. Try again when the machine is less busy."))
        time.sleep(0.05)
