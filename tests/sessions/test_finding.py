"""Finding a session, and finding a row in it."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from dsh_tui.errors import Problem
from dsh_tui.log.home import Home, desktop_home
from dsh_tui.sessions.follower import LogFollower
from dsh_tui.timeline.places import find_place
from dsh_tui.timeline.row_text import full_text
from dsh_tui.timeline.search import search
from dsh_tui.units import clock
from tests.support.fleets import archive
from tests.support.logs import Log


@pytest.fixture
def sessions():
    cart = Log(session_id="session-ab12").title("First name").turn().title("Fix the 购物车 cart").flush()
    shop = Log(session_id="session-ab34").title("Deploy the shop").turn()
    child = shop.child(session_id="cd56").title("Deploy the shop, part one").flush()
    for age, log in enumerate([child, shop, cart]):
        os.utime(log.path, (0, 1000 - age))
    return cart, shop


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("session-ab12", "session-ab12"),
        ("ab1", "session-ab12"),
        ("session-ab3", "session-ab34"),
        ("cd", "cd56"),
        ("CART 购物", "session-ab12"),
        ("deploy", "session-ab34"),
        ("latest", "session-ab34"),
    ],
)
def test_a_session_is_named_in_many_ways(wanted, found, sessions, cli):
    assert cli("status", wanted, "--json").json["id"] == found


def test_a_path_needs_no_home(sessions, cli, monkeypatch):
    monkeypatch.setenv("DSH_HOME", "/nonexistent")
    for path in (sessions[0].path, sessions[0].folder):
        assert cli("status", path, "--json").json["id"] == "session-ab12"


@pytest.mark.parametrize(("wanted", "message"), [("ab", "2 sessions match"), ("first name", "No session matches")])
def test_a_miss_lists_the_candidates(wanted, message, sessions, cli):
    code, out, err = cli("attach", wanted)
    assert (code, out) == (1, "")
    assert message in err
    assert "session-ab12  Fix the 购物车 cart" in err
    assert "session-ab34  Deploy the shop" in err


def test_a_missing_or_empty_home_says_so(cli, tmp_path):
    assert "no DSH home at" in cli("status", "latest").err
    assert "no sessions in" in cli("status", "latest", "--home", tmp_path).err
    assert "no file or folder" in cli("status", tmp_path / "session.jsonl").err


def test_a_word_that_matches_several_sessions_in_different_ways_is_ambiguous(cli):
    by_id = Log(session_id="session-db41").title("Write the docs").turn()
    by_title = Log().title("Migrate db schema").turn()
    by_project = Log(cwd="/srv/db").title("Tune the indexes").turn()
    code, out, err = cli("say", "db", "drop the old tables", "--yes")
    assert (code, out) == (1, "")
    assert "3 sessions match" in err
    assert f"{by_project.id}  Tune the indexes  db" in err
    for log in (by_id, by_title, by_project):
        assert cli("status", log.id, "--json").json["id"] == log.id


def test_a_whole_title_or_another_sessions_subagent_is_still_a_rival(cli):
    Log().title("Deploy").turn()
    Log().title("Deploy the shop").turn().child("check prices").turn()
    Log().title("Audit prices").turn()
    assert "2 sessions match" in cli("status", "deploy").err
    assert "2 sessions match" in cli("status", "prices").err


def test_a_project_names_its_one_session_whatever_subagents_and_blanks_it_has(cli):
    wanted = Log(cwd="/srv/Billing").turn()
    wanted.child(cwd="/srv/Billing").turn()
    Log(cwd="/srv/Billing")
    Log(cwd="/srv/billing-old").turn()
    assert cli("status", "billing", "--json").json["id"] == wanted.id


def test_latest_passes_over_blank_and_archived_sessions(cli):
    real, archived, _blank = Log().turn(), Log().turn(), Log().reload().flush()
    os.utime(real.path, (0, 1000))
    archive(archived)
    assert cli("status", "latest", "--json").json["id"] == real.id


def test_an_id_that_the_host_escapes_in_its_folders_name(cli):
    parent = Log(session_id="team~003A~8D2D~D83D~DED2", id="team:购🛒").turn()
    child = Log(session_id="part~002F1", id="part/1", origin="subagent", parentSession="team:购🛒").turn()
    status = cli("status", "team:购🛒", "--json").json
    assert [each["child"] for each in status["watchdog"]] == ["part/1"]
    assert parent.session.relative("part/1") == child.session
    assert not any("folder" in each for each in cli("ls", "--json", "--all").json_lines)


def test_a_symlink_loop_hides_no_session(cli):
    log = Log().turn()
    for folder in (log.folder.parent, log.folder.parent.parent):
        (folder / "loop").symlink_to("loop")
    assert cli("ls", "--json").json["id"] == log.id


def test_a_root_that_cannot_be_listed_is_a_failure_that_names_its_cause(cli, tmp_path):
    (tmp_path / "sessions").symlink_to("sessions")
    code, _out, err = cli("ls", "--home", tmp_path)
    assert code == 1
    assert "Too many levels of symbolic links" in err


def move_root(log, setting, root):
    patch = log.home / "profiles" / "web" / "cordis.patch.yml"
    patch.parent.mkdir(parents=True)
    patch.write_text(f"- id: session-persistence-jsonl\n  config:\n    root: {setting}\n")
    (log.home / "sessions").rename(root)


@pytest.mark.parametrize("setting", ["{home}/logs", "!!js dshHomePath('logs')"])
def test_a_root_that_a_profile_has_moved_is_found(cli, setting):
    log = Log().turn()
    child = log.child().turn()
    move_root(log, setting.format(home=log.home), log.home / "logs")
    for home in (log.home, log.home / "logs"):
        assert cli("ls", "--json", "--home", home).json["id"] == log.id
        assert cli("status", "latest", "--json", "--home", home).json["watchdog"][0]["child"] == child.id
    assert Home(log.home).find(log.id).home.path == log.home


def test_a_root_that_only_the_host_can_work_out_is_named(cli, tmp_path):
    move_root(Log().turn(), "!!js process.env.LOGS", tmp_path / "logs")
    for command in (["ls"], ["status", "latest"]):
        assert "moves the sessions to “process.env.LOGS”" in cli(*command).err


def test_the_desktop_apps_home_serves_when_the_usual_one_has_no_sessions(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("DSH_HOME")
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    on_desktop = Log(desktop_home()).turn()
    assert cli("ls", "--json").json["id"] == on_desktop.id
    usual = Log(tmp_path / ".dsh").turn()
    assert cli("ls", "--json").json["id"] == usual.id
    assert "The desktop app keeps its own sessions" in cli("doctor").out


@pytest.mark.parametrize("linked", ["home", "root", "project", "session"])
@pytest.mark.parametrize("is_our_home", [True, False])
def test_a_session_named_through_a_symlink_waits_for_its_child(cli, tmp_path, linked, is_our_home):
    parent = Log(None if is_our_home else tmp_path / "other").turn()
    child = parent.child().prompt().flush()
    moved = [parent.folder, *parent.folder.parents][["session", "project", "root", "home"].index(linked)]
    moved.symlink_to(moved.rename(tmp_path / "moved"))
    (tmp_path / "shortcut").symlink_to(parent.folder)
    paths = [parent.folder, parent.path, *([tmp_path / "shortcut"] if is_our_home else [])]
    with parent.held(), child.held():
        assert {cli("status", path, "--json").json["status"] for path in paths} == {"waiting"}


@pytest.fixture
def export(tmp_path):
    """The members of an export, and the ids of its session and subagent."""
    parent = Log(tmp_path / "far away", compressed=False).prompt().flush()
    child = parent.child(compressed=False).turn()
    members = {"session.v4.jsonl": parent.path, f"subagents/{child.id}/session.v4.jsonl": child.path}
    return {name: path.read_bytes() for name, path in members.items()}, parent.id, child.id


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_an_export_opens_with_its_subagents_zipped_or_not(cli, tmp_path, export):
    members, parent, child = export
    path = zipped(tmp_path / "a.zip", members)
    again = zipped(tmp_path / "b.ZIP", {f"folder/{name}": content for name, content in members.items()})
    shutil.unpack_archive(path, tmp_path / "unzipped")
    for named in (path, again, tmp_path / "unzipped", tmp_path / "unzipped" / "session.v4.jsonl"):
        status = cli("status", named, "--json").json
        # Its turn was open when it was exported, which is no crash.
        assert (status["id"], status["status"], status["watchdog"][0]["child"]) == (parent, "unknown", child)


def test_an_export_leaves_nothing_behind_and_writes_nothing_outside(tmp_path, export):
    strays = dict.fromkeys(["../stray", "subagents/../session.v3.jsonl", f"{tmp_path}/session.v4.jsonl"], b"x")
    path = zipped(tmp_path / "a.zip", export[0] | strays)
    (tmp_path / "tmp").mkdir()
    before = set(tmp_path.rglob("*"))
    command = [sys.executable, "-m", "dsh_tui", "status", path, "--json"]
    ran = subprocess.run(command, env=os.environ | {"TMPDIR": str(tmp_path / "tmp")}, capture_output=True, check=True)
    assert json.loads(ran.stdout)["id"] == export[1]
    assert set(tmp_path.rglob("*")) == before


def test_a_zip_that_is_too_large_damaged_or_no_export_is_refused(cli, tmp_path, export, monkeypatch):
    path = zipped(tmp_path / "a.zip", export[0])
    (tmp_path / "cut.zip").write_bytes(path.read_bytes()[:200])
    assert "cannot be unpacked" in cli("status", tmp_path / "cut.zip").err
    assert "is not the export of one" in cli("status", zipped(tmp_path / "b.zip", {"notes.txt": b""})).err
    monkeypatch.setattr("dsh_tui.log.export.EXPORT_BYTES", 100)
    assert "Unzip it yourself" in cli("status", path).err


def timeline_of(log):
    follower = LogFollower(log.flush().session, "timeline")
    follower.catch_up()
    return follower.timeline


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("NEEDLE", [0, 1, 2, 4]),
        ('"quoted"', [1]),
        ("c:\\tmp/x", [2]),
        ("购物", [3]),
        ("ÉCOLE", [4]),
        ("callId", []),
        ("no such", []),
    ],
)
def test_search_finds_what_a_person_would_read(query, rows):
    log = Log().prompt("a needle").call(command='grep "quoted" Needle').result()
    log.call(command="ls").result("C:\\tmp/x needle").reply("needle école", reasoning="购物车").end()
    timeline = timeline_of(log)
    assert sorted(set().union(*search(timeline, query, len(timeline.rows)))) == rows


@pytest.mark.parametrize(("query", "rows"), [("failed tests", [1]), ("3 passed", [1]), ("bold words.", [2])])
def test_search_looks_through_colour_and_emphasis(query, rows):
    log = (
        Log().prompt().call().result("\x1b[31mFAILED\x1b[0m tests\n3 pas\x1b[1msed").reply("**bold** **words**.").end()
    )
    timeline = timeline_of(log)
    assert sorted(set().union(*search(timeline, query, len(timeline.rows)))) == rows


def test_go_to_a_turn_or_a_time():
    log = Log()
    for number in range(1, 6):
        log.turn(f"prompt {number}")
        log.time += 3_600_000
    timeline = timeline_of(log)

    def text_at(wanted):
        (row,) = timeline.read([find_place(timeline, len(timeline.rows), 5, wanted)])
        return full_text(row.kind, row.event)

    assert [text_at(turn) for turn in ("1", "3", "5")] == ["prompt 1", "prompt 3", "prompt 5"]
    assert text_at(clock(timeline.rows.seconds[9] * 1000, "%H:%M")) == "prompt 4"
    for wrong in ("6", "25:00", "noon"):
        with pytest.raises(Problem):
            text_at(wrong)
