import pytest

from dsh_tui.sessions.third_party import control_dir, read_gate_config
from dsh_tui.state.gate import GateSettings
from dsh_tui.state.gate_outlook import GateConfig
from tests.support.logs import Log

WEB, HOME = "profiles/web/cordis.patch.yml", "cordis.patch.yml"


def row(config, name="dsh-task-gate"):
    return f"- id: {name}\n  config:\n    {config}\n"


@pytest.fixture
def read(tmp_path):
    def written(files, encoding="utf-8", newline="\n"):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content, encoding, newline=newline)
        return read_gate_config(tmp_path)

    return written


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        ({"settings.yaml": "other: {maxNudge: 1}\ntask-gate: {maxNudge: 7}"}, {"max_nudge": 7}),
        ({WEB: row("maxNudge: 1\n    scope: roots"), HOME: row("maxNudge: 2")}, {"max_nudge": 2, "scope": "roots"}),
        ({WEB: row("maxNudge: 1"), "profiles/acp/cordis.patch.yml": row("scope: roots")}, {"max_nudge": 1}),
        ({WEB: row("a: 1", "other"), "profiles/acp/cordis.patch.yml": row("maxNudge: 3")}, {"max_nudge": 3}),
        ({WEB: "- insert: [{id: g, name: dsh-task-gate}]", HOME: row("maxNudge: 4", "g")}, {"max_nudge": 4}),
        ({WEB: "- insert: [{name: task-gate, config: {maxNudge: 5}}]\n- config: {maxNudge: 9}"}, {"max_nudge": 5}),
        ({WEB: "- {id: task-gate, disabled: true}", HOME: row("enabled: true")}, {"enabled": False}),
        ({WEB: "- {id: task-gate, disabled: true}", HOME: "- {id: task-gate, disabled: false}"}, {}),
        ({WEB: row("maxNudge: !!js 1 + 1\n    scope: roots") + row("key: !!js env.KEY", "x")}, {"scope": "roots"}),
        ({WEB: row("maxNudge: !!python/object/apply:int ['3']")}, {}),
        ({WEB: row("maxNudge: 1"), HOME: row("maxNudge: .inf\n    nudgeDelaySec: .nan")}, {}),
        ({WEB: row("maxNudge: many\n    enabled: 0\n    maxWaitPolls: true\n    unknown: 1")}, {}),
    ],
)
def test_settings(read, files, settings):
    config = read(files)
    assert config.settings == GateSettings(**settings)
    assert config.source


@pytest.mark.parametrize("content", ["", "- id: [task-gate", "task-gate", row("maxNudge: 1", "other"), "- [1]\n- 2"])
def test_defaults_are_assumed_without_a_usable_row(read, content):
    assert read({WEB: content}) == GateConfig()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(read, tmp_path, encoding):
    config = read({WEB: row("maxNudge: 7  # 催促")}, encoding, "\r\n")
    assert config == GateConfig(GateSettings(max_nudge=7), str(tmp_path / WEB))


def test_task_controls_file_gives_its_pause_and_a_damaged_one_a_warning():
    log = Log().turn()
    path = control_dir() / f"{log.id}.json"
    path.parent.mkdir()
    path.write_text('{"paused": true, "forced": true, "interruptedTool": {"name": "bash", "callId": "c1"}}')
    assert (log.report().status, [cut.call.call_id for cut in log.report().pause.tools]) == ("paused", ["c1"])
    path.write_text('{"paused": tr')
    assert "task-control's state file cannot be read" in log.report().warnings[0]
