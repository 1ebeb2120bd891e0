"""Changes made by a real host's tools, with and without its own record of them."""

import pytest

from dsh_tui.demo.replies import Reply, bash, call
from dsh_tui.log.home import Home
from dsh_tui.sessions.reports import ReportBuilder
from dsh_tui.store.logins import save_login
from dsh_tui.workspace.changes import read_changes
from dsh_tui.workspace.scope import Scope
from tests.support.hosts import wait_for_events
from tests.support.workspaces import make_repository, shell


@pytest.fixture(scope="module")
def night(stock_host, tmp_path_factory):
    """The user had uncommitted work. Two turns edit it, delete some, and undo some."""
    shop = make_repository(tmp_path_factory.mktemp("shop"))
    shell(shop, "echo '# mine' >> app/cart.py; echo mine > notes.txt; echo MINE=1 >> legacy.py; echo kept > kept.txt")
    session_id = stock_host.with_client(lambda client: client.create_session(str(shop)))
    stock_host.model.script(
        session_id,
        call("read", file_path="app/cart.py"),
        call("edit", file_path="app/cart.py", old_string="sum", new_string="max"),
        bash("echo one > built.txt; rm notes.txt; git checkout legacy.py"),
        Reply("Done."),
        bash("echo two >> built.txt"),
        Reply("Done again."),
    )
    for turn in (1, 2):
        stock_host.prompt(session_id, "Go on")
        wait_for_events(stock_host, session_id, "turn/end", turn)
    return Home(stock_host.home).find(session_id)


def read(session, **scope):
    changes = read_changes(session, ReportBuilder(session.home).report(session), Scope(**scope), ask_host=True)
    return {file.path: (file.change, file.added, file.removed, file.origin, file.source) for file in changes.files}


def test_git_alone_marks_what_it_cannot_split(night):
    assert read(night) == {
        "app/cart.py": ("modified", 2, 1, "mixed", "git"),
        "built.txt": ("added", 2, 0, "session", "git"),
        "kept.txt": ("added", 1, 0, "before", "git"),
    }


def test_the_host_knows_what_was_uncommitted_before(night, stock_host):
    save_login(stock_host.login)
    assert read(night) == {
        "app/cart.py": ("modified", 1, 1, "session", "host"),
        "built.txt": ("added", 2, 0, "session", "git"),
        "kept.txt": ("added", 1, 0, "before", "git"),
        "legacy.py": ("modified", 0, 1, "session", "host"),
        "notes.txt": ("deleted", 0, 1, "session", "host"),
    }


def test_the_host_splits_a_file_between_turns(night, stock_host):
    save_login(stock_host.login)
    assert read(night, turn=1)["built.txt"] == ("added", 1, 0, "session", "host")
    assert read(night, turn=2) == {"built.txt": ("modified", 1, 0, "session", "host")}
