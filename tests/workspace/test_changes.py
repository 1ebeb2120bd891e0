"""What a session changed, in real repositories."""

import hashlib
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_tui.errors import Problem
from dsh_tui.text import plain
from dsh_tui.views.changes import file_lines
from dsh_tui.workspace import repository
from tests.support.workspaces import (
    SHOP,
    WorkingLog,
    let_the_clock_move,
    make_repository,
    shell,
    skip_a_test_and_commit,
    write_files,
)


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop")


def listed(changes):
    return {file.path: (file.change, file.added, file.removed, file.origin) for file in changes.files}


def origins(changes):
    return {file.path: file.origin for file in changes.files}


def test_edits_commands_and_commits_are_all_found(shop):
    base = shell(shop, "git rev-parse HEAD").decode().strip()
    changes = skip_a_test_and_commit(shop).changes()
    assert listed(changes) == {
        "app/cart.py": ("modified", 1, 1, "session"),
        "app/discount.py": ("added", 1, 0, "session"),
        "legacy.py": ("deleted", 0, 1, "session"),
        "tests/test_app.py": ("modified", 1, 0, "session"),
    }
    assert (changes.base, [commit.subject for commit in changes.commits]) == (base, ["Fix rounding"])
    assert [(concern.path, concern.detail) for concern in changes.concerns] == [
        ("tests/test_app.py", "test_dst is skipped")
    ]
    assert [call.tool for call in changes.files[0].calls] == ["edit"]
    assert "sed -i" in changes.files[3].calls[0].command


def test_a_file_under_git_lfs_has_changed_only_if_its_content_has(tmp_path):
    content = "weights\n"
    digest = hashlib.sha256(content.encode()).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n"
    models = make_repository(tmp_path / "models", {"touched.bin": pointer, "trained.bin": pointer})
    write_files(models, {"touched.bin": content, "trained.bin": content})
    log = WorkingLog(models).prompt().run("touch touched.bin trained.bin")
    assert origins(log.changes()) == {}
    assert origins(log.run("echo WEIGHTS > trained.bin").changes()) == {"trained.bin": "session"}


def test_what_was_there_before_and_what_others_did_is_marked(shop):
    shell(shop, "echo mine > notes.txt && echo '# mine' >> app/cart.py")
    log = WorkingLog(shop).prompt().run("cat notes.txt legacy.py").edit("app/cart.py", "sum", "max")
    shell(shop, "echo theirs > other.txt && rm legacy.py")
    changes = log.end().changes()
    assert origins(changes) == {
        "app/cart.py": "mixed",
        "notes.txt": "before",
        "other.txt": "other",
        "legacy.py": "other",
    }
    assert [file.path for file in changes.files if file.by_session] == ["app/cart.py"]


def test_a_subagent_and_a_command_that_names_no_file_count_as_the_session(shop):
    log = WorkingLog(shop).prompt()
    child = log.worker().prompt().run("for f in app/*; do echo pass | dd of=$f; done").end().flush()
    (file,) = log.end().changes().files
    assert (file.path, file.origin, file.calls[0].session) == ("app/cart.py", "session", child.id)


def test_a_change_made_while_a_call_awaits_approval_is_not_its_doing(shop):
    log = WorkingLog(shop).prompt().call(command="make")
    log.add("approval/asked", id="a", callId=log.call_id)
    let_the_clock_move()
    shell(shop, "echo theirs > other.txt")
    let_the_clock_move()
    log.add("approval/decided", id="a", outcome="allowed-once").result()
    assert origins(log.changes()) == {"other.txt": "other"}


def marks(changes):
    return {file.path: (file.origin, file.certain, file.by_session) for file in changes.files}


OURS = ("session", True, True)
PROBABLY = ("session", False, True)
UNCLEAR = ("other", False, False)
THEIRS = ("other", True, False)


@pytest.mark.parametrize(
    ("command", "mark"),
    [
        ("sleep 60 && git status | head", THEIRS),
        ("for i in $(seq 9); do sed -n '1,2p' app/cart.py 2>&1; sleep 1; done", THEIRS),
        ("find . -name '*.py' | sort > /dev/null", THEIRS),
        ("sleep 9; sed -i 's/a$/app/' legacy.py && rm -f old.txt; echo a >> cart.py.txt", THEIRS),
        ("cat > notes.md <<'EOF'\nrun `make` first\nEOF\nsleep 9", THEIRS),
        ("python -m pytest -q app/cart.py 2>&1 | tail", UNCLEAR),
        ("git add -A && git commit -m 'Tidy up'", UNCLEAR),
        ("python generate.py", PROBABLY),
        ("ruff check --fix", PROBABLY),
        ("# It's time\n./generate; echo 'done'", PROBABLY),
        ("find . -name '*.py' -exec ./tidy {} +", PROBABLY),
        ('sed -i s/a/b/ "$FILE"', PROBABLY),
        ("cp -r ../template/. .", PROBABLY),
        ('echo "$(./generate)"', PROBABLY),
        ("cd app && sed -i s/a/b/ cart.py", OURS),
        ("printf x | tee -a app/*.py", OURS),
        ("python -c \"open('app/cart.py', 'w').write('')\"", OURS),
    ],
)
def test_a_file_written_during_a_command_is_judged_by_what_that_can_write(shop, command, mark):
    log = WorkingLog(shop).prompt().call(command=command)
    let_the_clock_move()
    shell(shop, "echo more >> app/cart.py")
    assert marks(log.result().changes()) == {"app/cart.py": mark}


def test_the_sed_the_deletion_and_the_commit_are_certain_and_a_bystander_is_not_drawn_in(shop):
    log = skip_a_test_and_commit(shop).prompt().call(command="rm -f scratch.txt; sleep 9")
    shell(shop, "touch theirs.txt")
    changes = log.result().changes()
    assert marks(changes) == dict.fromkeys([*SHOP, "app/discount.py"], OURS) | {"theirs.txt": THEIRS}
    assert [(commit.by_session, commit.certain) for commit in changes.commits] == [(True, True)]


def test_a_write_through_a_link_and_what_tests_leave_behind_are_the_sessions(shop):
    shell(shop, "ln -s legacy.py alias && git add -A && git commit -qm Link")
    log = WorkingLog(shop).prompt().run("echo x >> alias").call(command="pytest")
    shell(shop, "touch coverage.xml")
    assert marks(log.result().changes()) == {"legacy.py": OURS, "coverage.xml": PROBABLY}


def test_another_sessions_calls_in_the_workspace_count_against_timing(shop, tmp_path):
    log = WorkingLog(shop).prompt().call(command="./long-build")
    rival = WorkingLog(shop).prompt().edit("app/cart.py", "sum", "max").run("rm legacy.py")
    rival.run("git commit -qam Theirs").run("sh -c 'echo x | dd of=either.txt'").end().flush()
    elsewhere = WorkingLog(make_repository(tmp_path / "blog")).prompt().call(command="./long-build")
    shell(shop, "touch built.txt")
    elsewhere.result().flush()
    changes = log.result().changes()
    assert marks(changes) == {"app/cart.py": THEIRS, "legacy.py": THEIRS, "either.txt": UNCLEAR, "built.txt": PROBABLY}
    assert [(commit.by_session, commit.certain) for commit in changes.commits] == [(False, True)]
    assert [file.path for file in rival.changes().own_files] == ["app/cart.py", "legacy.py"]
    assert ["probably" in plain(line) for line in file_lines(changes)] == [True, False, False, False]


def test_later_work_by_someone_else_is_listed_but_not_counted(shop):
    log = WorkingLog(shop).prompt().run("echo x > a.txt; git add -A; git commit -qm 'Remove tests later'").end()
    shell(shop, "git rm -qr tests && git commit -qm Theirs", GIT_COMMITTER_DATE=f"{log.time // 1000 + 60} +0000")
    changes = log.changes()
    assert [(commit.subject, commit.by_session) for commit in changes.commits] == [
        ("Remove tests later", True),
        ("Theirs", False),
    ]
    assert (changes.added, changes.removed, len(changes.concerns), changes.own_concerns) == (1, 0, 1, [])


def test_the_base_survives_an_amended_commit_and_a_change_of_branch(shop):
    base = shell(shop, "git rev-parse HEAD").decode().strip()
    log = WorkingLog(shop).prompt().run("git checkout -qb fix && git mv legacy.py old.py && git commit -q --amend -m X")
    changes = log.changes()
    assert (changes.base, changes.branch) == (base, "fix")
    assert [(file.change, file.old_path, file.path, file.origin) for file in changes.files] == [
        ("renamed", "legacy.py", "old.py", "session")
    ]


def test_commits_just_before_and_just_after_the_start_are_told_apart(shop):
    shell(shop, "git commit -q --allow-empty -m Mine")
    changes = WorkingLog(shop).prompt().run("git commit -q --allow-empty -m Its").changes()
    assert [commit.subject for commit in changes.commits] == ["Its"]


def test_a_background_job_accounts_for_its_time_also_when_read_in_two_parts(shop):
    log = WorkingLog(shop).prompt().call(command="make").result("started background job bash-1").end()
    let_the_clock_move()
    shell(shop, "touch built")
    assert origins(log.changes()) == {"built": "other"}
    assert origins(log.add("job/settled", jobId="bash-1").changes()) == {"built": "session"}


def test_what_changes_while_a_server_runs_is_of_unclear_origin(shop, monkeypatch):
    monkeypatch.setattr("dsh_tui.workspace.calls._JOB_MS", 0)
    log = WorkingLog(shop).prompt().call(command="./serve > served.txt").result("started background job bash-1").end()
    let_the_clock_move()
    shell(shop, "touch served.txt theirs.txt")
    with log.flush().held():
        assert marks(log.changes()) == {"served.txt": OURS, "theirs.txt": UNCLEAR}


@given(st.lists(st.tuples(st.integers(0, 30), st.sampled_from(["", "a\n", "b\nc\n", "-- d\n"])), max_size=6))
@settings(max_examples=15)
def test_the_hunks_turn_the_old_file_into_the_new(tmp_path_factory, replacements):
    old = [f"line {number}\n" for number in range(31)]
    shop = make_repository(tmp_path_factory.mktemp("shop"), {"a.txt": "".join(old)})
    new = "".join(dict(replacements).get(number, line) for number, line in enumerate(old))
    write_files(shop, {"a.txt": new})
    for file in WorkingLog(shop).prompt().changes().files:
        for hunk in reversed(file.hunks):
            length = sum(line[0] != "+" for line in hunk.lines)
            old[hunk.old_start - 1 : hunk.old_start - 1 + length] = [
                f"{line[1:]}\n" for line in hunk.lines if line[0] != "-"
            ]
    assert "".join(old) == new


def test_a_file_that_is_again_as_it_was_is_not_listed_but_an_ignored_one_is(tmp_path):
    shop = make_repository(tmp_path / "shop", SHOP | {".gitignore": ".env\n"})
    log = WorkingLog(shop).prompt().edit("legacy.py", "1", "2").run("git add -A").edit("legacy.py", "2", "1")
    (file,) = log.write(".env", "A=1\n").changes().files
    assert (file.path, file.source, file.added) == (".env", "log", 1)


def test_a_turn_shows_its_own_part(shop):
    log = WorkingLog(shop).prompt().edit("app/cart.py", "sum", "max").run("echo A >> legacy.py").end()
    log.prompt().edit("app/cart.py", "total", "cost").run("echo B >> legacy.py; echo C > new.txt").end()
    first = {file.path: file for file in log.changes(turn=1).files}
    assert list(first["app/cart.py"].hunks[0].marked("+")) == ["    return max(items)"]
    assert (set(first), first["legacy.py"].wider) == ({"app/cart.py", "legacy.py"}, True)
    assert "new.txt" in origins(log.changes(turn=2))
    assert log.changes().turns == [1, 2]
    with pytest.raises(Problem, match="no turn 3"):
        log.changes(turn=3)


def test_a_node_shows_its_own_part(shop):
    log = WorkingLog(shop).prompt().task(plan={"a": [], "b": []}).task(runs={"a": "running"}).run("touch a.txt")
    log.task(runs={"a": "passed", "b": "running"}).run("touch b.txt")
    assert (list(origins(log.changes(node="a"))), list(origins(log.changes(node="b")))) == (["a.txt"], ["b.txt"])


@pytest.mark.parametrize(
    ("mishap", "said"), [("rm -r .git", "not in a git"), ("echo x > .git/index", "cannot be read")]
)
def test_without_a_repository_the_edits_of_the_log_are_shown(shop, mishap, said):
    log = skip_a_test_and_commit(shop)
    shell(shop, mishap)
    changes = log.changes()
    assert (changes.source, changes.base, set(origins(changes))) == ("log", None, {"app/cart.py", "app/discount.py"})
    assert said in changes.notes[0]


def test_what_a_sparse_checkout_leaves_out_is_not_deleted(shop):
    shell(shop, "git sparse-checkout set --no-sparse-index app")
    assert origins(WorkingLog(shop).prompt().run("rm app/cart.py").changes()) == {"app/cart.py": "session"}


def test_a_workspace_that_is_gone_is_named(shop):
    log = skip_a_test_and_commit(shop)
    shutil.rmtree(shop)
    changes = log.changes()
    assert (f"{shop} is gone" in changes.notes[0], changes.added, changes.removed) == (True, 2, 1)


def test_a_repository_made_in_the_session_has_no_base(tmp_path):
    write_files(tmp_path / "new", {"old.txt": "old\n"})
    changes = WorkingLog(tmp_path / "new").prompt().run("git init -q && echo a > a.txt").changes()
    assert (changes.base, origins(changes)) == (None, {"a.txt": "session", "old.txt": "before"})


def test_a_workspace_known_through_a_link_or_inside_a_repository(shop, tmp_path):
    (tmp_path / "link").symlink_to(shop / "app")
    log = WorkingLog(tmp_path / "link").prompt().edit("cart.py", "sum", "max")
    assert origins(log.changes()) == {"app/cart.py": "session"}


def test_binary_and_huge_files_and_nested_repositories_are_only_named(shop):
    log = WorkingLog(shop).prompt()
    log.run(f"printf 'a\\0b' > logo.png; yes | head -c {repository.FILE_BYTES + 1} > dump.sql; mkfifo pipe")
    make_repository(shop / "vendor")
    found = {file.path: (file.omitted, file.hunks) for file in log.changes().files}
    assert found == {"logo.png": ("binary", []), "dump.sql": ("huge", []), "vendor/": ("repository", [])}


def test_names_and_text_that_are_not_utf8_are_shown(shop):
    log = WorkingLog(shop).prompt()
    (shop / os.fsdecode(b"caf\xe9.txt")).write_bytes(b"caf\xe9\r\n")
    (file,) = log.changes().files
    assert (file.path, file.hunks[0].lines) == ("caf�.txt", ["+caf�\r"])


def everything_in(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_ctime_ns) for path in [folder, *folder.rglob("*")]}


def test_nothing_is_run_and_nothing_is_written(shop, tmp_path):
    log = skip_a_test_and_commit(shop)
    script = tmp_path / "script"
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    script.chmod(0o755)
    for key in ("core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external"):
        shell(shop, f"git config {key} {script}")
    shutil.copy(script, shop / ".git/hooks/post-index-change")
    shell(shop, "echo '* filter=x diff=x' > .gitattributes && touch tests/* && echo more >> app/cart.py")
    before = everything_in(shop)
    assert len(log.changes().files) == 5
    assert (everything_in(shop), (tmp_path / "ran").exists()) == (before, False)
    shell(shop, "git diff </dev/null")
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "command",
    [
        "ln -s {private}/cart.py leak && ln -s {private} folder",
        "rm -r app && ln -s {private} app",
        "echo x >> app/cart.py && git add -A && git update-index --assume-unchanged app/cart.py"
        " && rm -r app && ln -s {private} app",
        "echo x >> legacy.py && git add -A && git update-index --assume-unchanged legacy.py"
        " && ln -sf {private}/cart.py legacy.py",
        "git config core.worktree {private}",
    ],
)
def test_nothing_outside_the_workspace_is_read(shop, tmp_path, command):
    write_files(tmp_path / "private", {"cart.py": "S" + "ECRET" + "." * 3 + "\n"})
    log = WorkingLog(shop).prompt().run(command.format(private=tmp_path / "private"))
    assert "SECRET" not in repr(log.changes())
