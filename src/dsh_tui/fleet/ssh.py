"""Running dsh-tui on another machine, through OpenSSH and the user's own SSH config."""

import shlex
import shutil
import subprocess
from typing import NamedTuple

from dsh_tui.errors import Problem, UsageProblem
from dsh_tui.i18n import _
from dsh_tui.store.settings import Machine, settings_path
from dsh_tui.text import one_line

SSH_FAILED = 255
_ASK_SECONDS = 60
_NOT_RUNNABLE = (126, 127)
_ALWAYS = ("ConnectTimeout=10", "ServerAliveInterval=5", "ServerAliveCountMax=3", "RemoteCommand=none")
# No prompt may take over the screen, and the user's own logins keep their forwarded ports and shared connections.
_UNATTENDED = ("BatchMode=yes", "ClearAllForwardings=yes", "ControlMaster=no")


class Remote(NamedTuple):
    """Another machine, and how to run dsh-tui on it over SSH."""

    name: str
    machine: Machine

    @property
    def destination(self) -> str:
        return self.machine.ssh or self.name

    def check(self) -> "Remote":
        if self.destination.startswith("-") or self.destination.split() != [self.destination]:
            message = _("“{name}” is not a machine's name. Give what you would give ssh, such as me@box1.")
            raise UsageProblem(message.format(name=self.destination))
        if not shutil.which("ssh"):
            raise Problem(_("There is no ssh command here. Install the OpenSSH client."))
        return self

    def line(self, *arguments: str) -> str:
        """For the shell over there. The command is the user's own shell text; all the rest is quoted."""
        if self.machine.home:
            arguments = (f"--home={self.machine.home}", *arguments)
        return f"{self.machine.command} {shlex.join(arguments)}"

    def command(self, *arguments: str, terminal: bool = False) -> list[str]:
        options = ["-t" if terminal else "-T"]
        settings = _ALWAYS if terminal else _ALWAYS + _UNATTENDED
        for setting in settings:
            options += ["-o", setting]
        return ["ssh", *options, "--", self.destination, self.line(*arguments)]

    def ask(self, *arguments: str) -> bytes:
        """Run a command over there that ends by itself, and return what it printed."""
        command = self.command(*arguments)
        try:
            # With no terminal of its own, not even a jump host's ssh can prompt on ours.
            ran = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True, timeout=_ASK_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise Problem(_("there was no answer in {seconds} s").format(seconds=_ASK_SECONDS)) from None
        if ran.returncode:
            raise Problem(self.explain(ran.returncode, ran.stderr.decode(errors="replace")))
        return ran.stdout

    def explain(self, code: int, errors: str) -> str:
        """Why a command ended, from its exit code and what it wrote to standard error."""
        if code in _NOT_RUNNABLE:
            message = _("“{command}” is not there. Install dsh-tui on it, or set machines.{name}.command in {config}.")
            return message.format(command=self.machine.command, name=self.name, config=settings_path())
        last = one_line(errors.strip().rpartition("\n")[2])
        if code == SSH_FAILED:
            return last or _("the connection was lost")
        return last or _("dsh-tui ended there with exit code {code}").format(code=code)
