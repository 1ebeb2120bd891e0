from pathlib import Path

import pytest

from dsh_tui.errors import UsageProblem
from dsh_tui.store.folders import write_private
from dsh_tui.store.settings import Machine, load_settings, settings_path
from dsh_tui.views.keys import all_keys
from dsh_tui.widgets.keymap import clashes, resolve_keymap
from tests.support.logs import Log

CONFIG = """home = "~/dsh"
theme = "light"

[keys]
quit = "Q"
action.pause = "ctrl+b"

[machines.box1]
command = "~/.local/bin/dshmon"
"""


@pytest.mark.parametrize("saved", [CONFIG.encode(), CONFIG.replace("\n", "\r\n").encode("utf-8-sig")])
def test_settings_are_read(saved):
    write_private(settings_path(), saved)
    settings = load_settings()
    assert (settings.home, settings.theme, settings.keys) == ("~/dsh", "light", {"quit": "Q", "action.pause": "ctrl+b"})
    assert settings.machines == {"box1": Machine(command="~/.local/bin/dshmon")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'theme = "pink"', "theme: Input should be 'dark', 'light' or 'colour-blind'"),
        (b"mose = true", "mose: no such setting"),
        (b"[machines.box]\nhome = 3", "machines.box.home: Input should be a valid string"),
        (b"[notifications]\nbel = false", "notifications.bel: no such setting"),
        (b"[gate]\nmax_nuge = 1", "gate.max_nuge: no such setting"),
        (b"[gate]\nmax_nudge = -1", "max_nudge must be a number, and not below zero"),
        (b"[prices.m]\ninput = 1", "prices.m.output: Field required"),
        (b"theme = \n", "line 1"),
        ("ascii = true".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_error_names_the_key(content, message, cli):
    write_private(settings_path(), content)
    code, _out, err = cli("status", "latest")
    assert (code, message in err, "config.toml" in err) == (2, True, True)


def test_a_number_or_a_switch_may_be_quoted():
    write_private(settings_path(), b'ascii = "yes"\n[task]\nworkers = "2"')
    settings = load_settings()
    assert (settings.ascii, settings.task.workers, settings.task.max_attempts) == (True, 2, 3)


def test_the_option_beats_the_variable_which_beats_the_setting(cli, tmp_path, monkeypatch):
    by_option, by_variable, by_setting = Log(tmp_path / "a").turn(), Log().turn(), Log(tmp_path / "c").turn()
    write_private(settings_path(), f"home = '{by_setting.home}'".encode())
    assert cli("--home", by_option.home, "status", "latest", "--json").json["id"] == by_option.id
    assert cli("status", "latest", "--json").json["id"] == by_variable.id
    monkeypatch.delenv("DSH_HOME")
    assert cli("status", "latest", "--json").json["id"] == by_setting.id


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"action.paws": "b"}, "keys.action.paws: no such action"),
        ({"quit": "Ctrl-Q"}, "is not a key"),
        ({"quit": "p"}, "also the key of action.pause"),
        ({"action.pause": "?"}, "also the key of help"),
        ({"action.pause": "j"}, "also the key of (list|plan).down"),
        ({"search.next": "e"}, "also the key of timeline.error"),
        ({"digest": "j"}, "“j” is also the key of (list|plan).down"),
        ({"digest": "full_stop"}, "also the key of plan.active"),
        ({"digest": "ctrl+c"}, "always quits"),
        ({"digest": "ctrl+i"}, "as “tab”"),
        ({"digest": "shift+w"}, "as “W”"),
        ({"digest": ""}, "is not a key"),
        ({"fleet.filter.keep": "="}, "typed into the filter"),
    ],
)
def test_a_wrong_key_is_named(keys, message):
    resolve_keymap({"quit": "Q,ctrl+q", "action.pause": "+", "help": "f1"})
    resolve_keymap({"action.pause": "r", "action.resume": "p"})
    with pytest.raises(UsageProblem, match=message):
        resolve_keymap(keys)


def test_no_default_key_clashes():
    found = {
        (pressed, *sorted([name, rival.name]))
        for name, key in all_keys().items()
        for pressed, rival in clashes(key, {})
    }
    assert found == {("enter", "fleet.attach", "list.open"), ("space", "fleet.mark", "list.page_down")}


def test_a_newer_key_gives_way_to_the_config():
    assert resolve_keymap({"action.pause": "1"}) == {"action.pause": "1", "pane.1": ""}


def test_help_works_with_a_broken_config(cli):
    write_private(settings_path(), b"mose = true")
    with pytest.raises(SystemExit, match="0"):
        cli("--help")


def test_every_action_that_can_be_remapped_is_documented():
    page = (Path(__file__).parents[1] / "docs" / "keys.md").read_text()
    with_a_key = [name for name, key in all_keys().items() if key.default and not name[-1].isdigit()]
    assert [name for name in with_a_key if f"`{name}`" not in page] == []
