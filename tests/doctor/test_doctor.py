import json

from dsh_tui.doctor.hosts import CheckedHost
from dsh_tui.doctor.plugins import plugin_findings
from dsh_tui.host.abilities import Abilities
from dsh_tui.log.home import Home
from dsh_tui.store.logins import Login, save_login
from tests.support.logs import Log


def test_a_missing_home_is_an_error_with_its_remedy(cli):
    code, out, _err = cli("doctor")
    assert code == 1
    assert all(part in out for part in ("no DSH home at", "--home", "dsh-tui login"))


def test_formats_and_unreadable_logs(cli):
    Log(version=0), Log(version=9), Log(), Log()
    (broken := Log()).path.write_bytes(b"")
    code, out, _err = cli("doctor")
    assert code == 0
    for expected in ("format 4, sessions: 2", "take no lock", "Upgrade dsh-tui", f"dsh-tui status {broken.id}"):
        assert expected in out


def test_another_program_of_the_same_name(cli, tmp_path, monkeypatch):
    (tmp_path / "dsh-tui").write_text("#!/usr/bin/env node\n")
    (tmp_path / "dshmon").write_text("from dsh_tui.cli.main import main\n")
    for program in tmp_path.iterdir():
        program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    out = cli("doctor").out
    assert f"`dsh-tui` runs another program: {tmp_path}/dsh-tui\n    → Use `dshmon`" in out
    assert "✓ dshmon" in out


def test_plugins_are_judged_by_their_host(tmp_path):
    (profile := tmp_path / "profiles" / "web").mkdir(parents=True)
    wanted = {"dsh-task-control": "^0.1.0", "@scope/dsh-task-supervisor": "0.1.8", "dsh-subagent-watchdog": "0.1.0"}
    (profile / "package.json").write_text(json.dumps({"dependencies": wanted}))

    def levels(generation, commands):
        host = CheckedHost("here", Abilities(generation), commands)
        _ours, *others = plugin_findings(Home(tmp_path), [host])
        return [finding.level for finding in others]

    assert levels("0.2", {"task"}) == ["warning", "ok", "note", "warning"]
    assert levels("0.2", set()) == ["warning", "warning", "note", "warning"]
    assert levels("0.1", {"pause"}) == ["ok", "warning", "note", "ok"]


def test_a_real_host_is_checked_and_its_cold_sessions_stay_cold(cli, plugin_host):
    plugin_host.create_session()
    cold = Log(plugin_host.home).prompt().flush()
    before = cold.path.read_bytes()
    save_login(plugin_host.login)
    code, out, _err = cli("doctor", "--home", plugin_host.home)
    assert code == 0
    assert f"{plugin_host.address} is DSH 0.2 " in out
    assert "dsh-task-supervisor is running" in out
    assert plugin_host.login.cookie not in out
    assert (list(cold.folder.iterdir()), cold.path.read_bytes()) == ([cold.path], before)

    save_login(Login(plugin_host.address, "dsh-auth-stale=v1.x"))
    assert cli("doctor", "--home", plugin_host.home).code == 1
