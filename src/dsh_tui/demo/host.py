"""The real `dsh web`, in a temporary folder, talking to the scripted model."""

import asyncio
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, Self, TypeVar
from urllib.parse import urlsplit

from dsh_tui.demo.model import ScriptedModel, Step
from dsh_tui.errors import Problem
from dsh_tui.host.client import HostClient
from dsh_tui.host.errors import PluginMissing, Refused
from dsh_tui.host.login import fetch_login
from dsh_tui.i18n import _
from dsh_tui.plugin.install import bridge_config, install
from dsh_tui.store.logins import Login

KEEPER = Path(__file__).with_name("keeper.py")
_OWN_FOLDERS = ("config", "state", "cache")

T = TypeVar("T")


class DemoHost:
    """A real host with a scripted model, in a temporary home.

    A context manager. It sees nothing of the user's, and leaves no process or file behind.

    `plugins` are the files of other plugins, and `settings` holds their config, by the stem of each name.
    With `approvals` the host keeps its default permission mode, in which a tool can ask for approval.
    `launcher` replaces the `dsh` command.
    `own_plugin` installs our plugin, or a command to run in place of its process, and `config` is its config.toml.
    """

    root: Path
    model: ScriptedModel
    pid: int
    url: str
    """As the host printed it, with the token."""
    address: str
    login: Login
    """Not stored anywhere."""

    def __init__(
        self,
        plugins: Sequence[Path] = (),
        *,
        settings: Mapping[str, Mapping[str, Any]] | None = None,
        approvals: bool = False,
        launcher: Sequence[str | Path] = (),
        own_plugin: bool | Sequence[str] = False,
        config: str = "",
    ) -> None:
        self._own_plugin = own_plugin
        self._config = config
        self._plugins = plugins
        self._settings = settings or {}
        self._permission_mode = "workspace-write" if approvals else "danger-full-access"
        self._launcher = launcher or _installed_launcher()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.root = Path(tempfile.mkdtemp(prefix="dshmon-demo-")).resolve()
            stack.callback(shutil.rmtree, self.root, ignore_errors=True)
            self.home = self.root / "dsh"
            self.task_control_dir = self.root / "task-control"
            self.workspace = self.root / "shop"
            for folder in (self.home, self.workspace, self.root / "tmp"):
                folder.mkdir()
            self.own_folders = {f"DSHMON_{name.upper()}_DIR": str(self.root / name) for name in _OWN_FOLDERS}
            self.config_file = self.root / "config" / "config.toml"
            if self._own_plugin:
                self._install_plugin()
            self.model = stack.enter_context(ScriptedModel())
            self._launch(port=0)
            stack.callback(self._stop, keep_root=False)
            self._await_url()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def kill(self, how: signal.Signals = signal.SIGKILL) -> None:
        """Crash the host, or with SIGTERM shut it down. It is gone, with its tools and its locks, when this returns."""
        if self._drain.is_alive():
            os.kill(self.pid, how)
            self._drain.join()

    def restart(self) -> None:
        """Crash the host if it lives, and start it on the same home and port. `url` gets a new token."""
        self._stop(keep_root=True)
        self._launch(urlsplit(self.address).port or 0)
        self._await_url()

    def create_session(self, *steps: Step, title: str | None = None, folder: Path | None = None) -> str:
        """Create a session with this script. The model gives it the title after the first prompt."""
        session_id = self.with_client(lambda client: client.create_session(str(folder or self.workspace)))
        self.model.script(session_id, *steps)
        if title:
            self.model.titles[session_id] = title
        return session_id

    def prompt(self, session_id: str, text: str) -> None:
        self.with_client(lambda client: client.load_and_prompt(session_id, text))

    def command(self, session_id: str, line: str) -> dict[str, str] | None:
        """Run a slash command and return its `kind` and `text`, or None if the host does not know it."""
        try:
            reply = self.with_client(lambda client: client.load_and_execute(session_id, line))
        except PluginMissing:
            return None
        except Refused as refusal:
            return {"kind": "error", "text": refusal.detail}
        return {"kind": reply.kind, "text": reply.text}

    def panel(self, session_id: str) -> dict[str, Any]:
        """The supervisor's own view of a session."""
        return self.with_client(lambda client: client.panel(session_id))

    def with_client(self, use: Callable[[HostClient], Awaitable[T]]) -> T:
        """Wait for a call of the client's, whether or not an event loop is running here."""

        async def connected() -> T:
            async with HostClient(self.login) as client:
                return await use(client)

        return _complete(connected())

    def run_headless(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        """Run `dsh headless` to its end, on the same home and model."""
        command = [*self._launcher, "--profile=headless", "--patch", self.root / "patch.yml", *arguments]
        environment = self._environment()
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, cwd=self.workspace, env=environment
        )

    def _install_plugin(self) -> None:
        self.config_file.parent.mkdir()
        self.config_file.write_text(self._config)
        command = () if isinstance(self._own_plugin, bool) else self._own_plugin
        install(self.home, bridge_config(self.home, command, self.own_folders))

    def _launch(self, port: int) -> None:
        patch = self.root / "patch.yml"
        patch.write_text(json.dumps(self._patch()))
        command = [*self._launcher, "web", "--patch", patch, "--no-open", "--port", str(port)]
        with (self.root / "host.log").open("wb") as log:
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", KEEPER, self.root, *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.workspace,
                env=self._environment(),
                start_new_session=True,
            )

    def _await_url(self) -> None:
        assert self._keeper.stdout
        output: IO[bytes] = self._keeper.stdout
        for line in map(bytes.decode, output):
            if line.startswith("pid "):
                self.pid = int(line.split()[1])
            elif printed := re.match(r"dsh web: ((http://[\d.:]+)\S*)", line):
                self.url, self.address = printed.groups()
                self._drain = threading.Thread(target=output.read, daemon=True)
                self._drain.start()
                self.login = _complete(fetch_login(self.url))
                return
        last_words = (self.root / "host.log").read_text(errors="replace")[-2000:]
        raise Problem(_("The demo's DSH host did not start. It said:\n{output}").format(output=last_words))

    def _stop(self, *, keep_root: bool) -> None:
        assert self._keeper.stdin
        assert self._keeper.stdout
        with suppress(BrokenPipeError), self._keeper.stdin as orders:
            orders.write(b"k" if keep_root else b"")
        self._keeper.wait()
        self._keeper.stdout.close()

    def _patch(self) -> list[dict[str, Any]]:
        rows = [
            {"id": f"stand-in-{file.stem}", "name": str(file), "config": self._settings.get(file.stem, {})}
            for file in self._plugins
        ]
        return [{"insert": rows}, {"id": "session-log-deepseek", "disabled": True}]

    def _environment(self) -> dict[str, str]:
        # Where the host unpacks its 80 MB of modules. Without it they go into the temporary home, each time anew.
        unpacked = {name: value for name, value in os.environ.items() if name == "PKG_NATIVE_CACHE_PATH"}
        return unpacked | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
            "LANG": "C.UTF-8",
            "PYTHONDONTWRITEBYTECODE": "1",  # a scripted edit is too quick for Python to see that its cache is stale
            "HOME": str(self.root),
            "TMPDIR": str(self.root / "tmp"),
            "DSH_HOME": str(self.home),
            "DSH_TASK_CONTROL_STATE_DIR": str(self.task_control_dir),
            "DSH_TELEMETRY_DISABLED": "1",
            "DSH_PERMISSION_MODE": self._permission_mode,
            "DEEPSEEK_API_KEY": "scripted",
            "DEEPSEEK_BASE_URL": self.model.url,
        }


def _complete(work: Coroutine[Any, Any, T]) -> T:
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()


def _installed_launcher() -> Sequence[str]:
    try:
        from deepseek_harness_runtime import resolve_bundled_launch_args  # type: ignore[import-untyped]
    except ImportError:
        raise Problem(
            _("The demo needs the DSH host, which is not installed. Install it with: pip install 'dsh-tui[demo]'")
        ) from None
    return tuple(resolve_bundled_launch_args("exe"))
