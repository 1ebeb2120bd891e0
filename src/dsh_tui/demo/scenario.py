"""The demo: a real host with our plugin, and a night of six scripted sessions."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pygit2

from dsh_tui.demo.host import DemoHost
from dsh_tui.demo.price_task import price_task
from dsh_tui.demo.stories import Story, standing_by, stories
from dsh_tui.errors import Problem
from dsh_tui.i18n import _, current_language
from dsh_tui.log.home import Home
from dsh_tui.sessions.reports import ReportBuilder

_SETTLING_SECONDS = 120
# Of a streamed reply. The approved task then takes about a minute.
_SECONDS_PER_PIECE = 0.5


@dataclass(frozen=True)
class Demo:
    """A running demo: its host and its sessions."""

    host: DemoHost
    # The id of each project's session.
    sessions: dict[str, str]


@contextmanager
def running_demo(pace: float = 1.0) -> Iterator[Demo]:
    """It is entered once the night has got as far as it can alone. At a `pace` of 0 nothing waits."""
    # The demo has a config of its own, from which the plugin takes its language.
    config = f'language = "{current_language()}"\n'
    with DemoHost(own_plugin=True, config=config) as host:
        # Every prompt has the empty word in it, so this answers the sessions that the user starts.
        host.model.script_child("", standing_by)
        sessions = {story.project: _begin(host, story) for story in stories(pace)}
        _await_rest(host, [session for project, session in sessions.items() if project != "orders"])

        # The fleet lists the latest first, and this is the one to try first.
        task = price_task().serve(host.model)
        sessions["catalogue"] = host.create_session(task, folder=_make_project(host.root / "catalogue", {}))
        host.command(sessions["catalogue"], f"/task new {task.objective}")
        _await_rest(host, [sessions["catalogue"]])
        task.delay = _SECONDS_PER_PIECE * pace
        yield Demo(host, sessions)


def _begin(host: DemoHost, story: Story) -> str:
    folder = _make_project(host.root / story.project, story.files)
    session_id = host.create_session(story, title=story.title, folder=folder)
    if story.confined:
        host.command(session_id, "/permission workspace-write")
    host.prompt(session_id, story.prompt)
    return session_id


def _make_project(folder: Path, files: Mapping[str, str]) -> Path:
    """A git repository with these files committed."""
    repository = pygit2.init_repository(folder, initial_head="main")
    repository.config["user.name"] = "dsh-tui demo"
    repository.config["user.email"] = "demo@localhost"
    for name, content in {"README.md": f"# {folder.name}\n", **files}.items():
        (folder / name).write_text(content, encoding="utf-8")
    repository.index.add_all()
    repository.index.write()
    author = repository.default_signature
    repository.create_commit("HEAD", author, author, _("Start the project"), repository.index.write_tree(), [])
    return folder


def _await_rest(host: DemoHost, session_ids: list[str]) -> None:
    """Wait until each session is done, or needs the user."""
    home = Home(host.home)
    builder = ReportBuilder(home)

    def is_at_rest(session_id: str) -> bool:
        session = home.find(session_id)
        if session is None:
            return False
        report = builder.report(session)
        return report.state.turns > 0 and report.status in ("done", "needs-you")

    deadline = time.monotonic() + _SETTLING_SECONDS
    while not all(map(is_at_rest, session_ids)):
        if time.monotonic() > deadline:
            raise Problem(_("The demo's sessions were not ready in time. Try again when the machine is less busy."))
        time.sleep(0.1)
