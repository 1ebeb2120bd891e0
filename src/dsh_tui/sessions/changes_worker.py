"""Reading a session's changes in a process of its own. Run as a program, this module is that process.

Reading them holds the interpreter's lock, and needs every writing call of the session in memory.
"""

import msgspec

from dsh_tui.i18n import use_language
from dsh_tui.log.home import Session
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.sessions.worker import Worker, serve
from dsh_tui.store.settings import load_settings
from dsh_tui.workspace.model import Changes

_ASK_HOST = "ask-host"


class ChangesWorker(Worker):
    """A process that lists sessions' changes, without each file's lines and calls."""

    def __init__(self) -> None:
        super().__init__(__name__)

    def changes_of(self, session: Session, *, ask_host: bool = False) -> Changes | None:
        """None if the process has died."""
        answer = self.ask(session, _ASK_HOST if ask_host else "")
        if answer is None:
            return None
        return msgspec.msgpack.decode(answer, type=Changes)


def _list_changes(session: Session, option: str) -> bytes:
    from dsh_tui.workspace.changes import read_changes  # only the worker pays for pygit2

    builder = ReportBuilder(session.home)
    changes = read_changes(session, builder.report(session), ask_host=option == _ASK_HOST)
    builder.save()
    for file in changes.files:
        file.hunks = []
        file.calls = []
    return msgspec.msgpack.encode(changes)


if __name__ == "__main__":
    use_language(load_settings().language)
    serve(_list_changes)
