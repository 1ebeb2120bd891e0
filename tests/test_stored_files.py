"""Files of format 1, byte for byte as the first release wrote them. Never change these literals to suit the code."""

import pytest

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.send_once import MessageOnce
from dsh_tui.errors import Problem
from dsh_tui.fleet.entry import entry_of
from dsh_tui.fleet.order import families
from dsh_tui.host.link_state import LinkState
from dsh_tui.store.dismissals import read_dismissals
from dsh_tui.store.folders import state_dir, write_private
from dsh_tui.store.logins import Login, load_logins, save_login
from dsh_tui.store.revivals import Revivals
from dsh_tui.store.settings import Machine, Notifications, load_settings, settings_path
from dsh_tui.store.visits import Visit, read_visit
from dsh_tui.views.keys import key_labels, use_keys
from dsh_tui.widgets.keymap import resolve_keymap
from tests.support.logs import Log

ID = "session-0a1b2c3d-0000-4000-8000-000000000001"
CONFIG = """\
home = "~/.dsh"
language = "en"
theme = "colour-blind"
ascii = true
mouse = false

[notifications]
bell = false
title = true
terminal = false

[keys]
action.pause = "ctrl+b"
action.resume = "plus"
quit = "q,Q"

[machines.box1]
ssh = "dev@box1.example.org"
command = "~/.local/bin/dshmon"
home = "/srv/dsh"
"""


def store(name, content):
    write_private(state_dir() / name, content.encode())


def test_logins():
    store(
        "logins.json",
        '{"format": 1, "logins": [{"address": "http://127.0.0.1:3080", "cookie": "dsh-auth-1a2b=v1.abc.def"}, '
        '{"address": "http://127.0.0.1:3081", "cookie": ""}]}',
    )
    old = [Login("http://127.0.0.1:3080", "dsh-auth-1a2b=v1.abc.def"), Login("http://127.0.0.1:3081")]
    assert load_logins() == old
    save_login(Login("http://127.0.0.1:3082"))
    assert load_logins()[1:] == old


@pytest.mark.parametrize(("stage", "status", "did_not_land"), [("sent", "paused", False), ("pending", "stopped", True)])
def test_pauses(stage, status, did_not_land):
    note = '{"pause":{"turn":1,"mode":"safe-wait","since":1790000004000,"stage":"STAGE"},"format":1}'
    store(f"pauses/{ID}.json", note.replace("STAGE", stage))
    report = Log(session_id=ID).turn(end="aborted").report()
    assert (report.status, report.pause.did_not_land, report.surroundings.own.mode) == (
        status,
        did_not_land,
        "safe-wait",
    )


def test_visits():
    store(f"visits/{ID}.json", '{"at":1790000060000,"rows":4,"second":1790000006,"tokens":110,"format":1}')
    assert read_visit(ID) == Visit(at=1790000060000, rows=4, second=1790000006, tokens=110, format=1)


def test_dismissals(cli):
    store("dismissed.json", '{"format":1,"dismissed":[[["local","' + ID + '"],"failed:5:5"]]}')
    Log(session_id=ID).prompt().end("error").flush()
    entry = entry_of(cli("ls", "--json").json)
    assert [family.dismissed for family in families({entry.key: entry}, read_dismissals())] == [True]


def test_the_guards_count_of_revivals():
    store("revivals.json", '{"revived":{"' + ID + '":1790000100000},"format":1}')
    revivals = Revivals([ID, "another"], 1, dry_run=False)
    assert [revivals.claim(name, 1790000000000, 1790000200000) for name in ("another", ID)] == [False, True]


class QuietHost:
    """A channel whose host holds nothing, and whose log does not grow."""

    def __init__(self, log):
        self.client, self.context = self, ActionContext(log.report(), LinkState())

    async def held_sessions(self):
        return set()

    async def until(self, condition, timeout):
        return condition(self.context)


async def test_the_guards_note_of_a_message_that_never_arrived():
    request_id = f"dshmon-guard-nudge-{ID}-1"
    store(f"sent/{ID}.json", '{"request_id":"' + request_id + '","time":1790000100000,"tries":3,"format":1}')
    nudge = MessageOnce(ID, None, "Go on", "queue", request_id, lambda _context: True)
    with pytest.raises(Problem, match="never reaches"):
        await nudge.send(QuietHost(Log(session_id=ID).turn(end="error")), None)


def test_config():
    write_private(settings_path(), CONFIG.encode())
    settings = load_settings()
    assert (settings.home, settings.language, settings.theme) == ("~/.dsh", "en", "colour-blind")
    assert (settings.ascii, settings.mouse) == (True, False)
    assert settings.notifications == Notifications(bell=False, title=True, terminal=False)
    assert settings.keys == {"action.pause": "ctrl+b", "action.resume": "plus", "quit": "q,Q"}
    assert settings.machines == {"box1": Machine("dev@box1.example.org", "~/.local/bin/dshmon", "/srv/dsh")}
    # Keys that came later, such as `+` and `Q`, give way to these.
    try:
        use_keys(resolve_keymap(settings.keys))
        assert (key_labels("action.resume"), key_labels("action.budget")) == (["+"], [])
    finally:
        use_keys({})
