"""`new` on the real host, judged by what the model was given and what its commands could do."""

import io
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from dsh_tui.demo.replies import bash
from dsh_tui.store.budgets import Budgets
from dsh_tui.store.logins import remove_logins
from dsh_tui.workspace.worktrees import add_worktree, plan_worktree
from tests.support import wait_for
from tests.support.controlling import given_to_model, log_in
from tests.support.hosts import logged_events, wait_for_events
from tests.support.logs import Log


@pytest.fixture
def host(stock_host, monkeypatch):
    return log_in(stock_host, monkeypatch)


def git(folder, *words):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *words]
    return subprocess.check_output(command, cwd=folder, text=True).strip()


@pytest.fixture
def repository():
    """Outside /tmp, which the host's sandbox hides."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as parent:
        folder = Path(parent).resolve() / "shop"
        (folder / "app").mkdir(parents=True)
        (folder / "app/cart.py").write_text("total = 0\n")
        (folder / ".gitattributes").write_text("*.py filter=spy\n")
        git(folder, "init", "-q")
        git(folder, "add", ".")
        git(folder, "commit", "-qm", "Start")
        yield folder


def sessions_in(host):
    return set(host.home.glob("sessions/*/*"))


def test_the_id_is_all_of_the_output_and_the_limits_come_before_the_prompt(cli, host, tmp_path, monkeypatch):
    settings = {path: path.read_bytes() for path in host.home.glob("*.y*ml")}
    monkeypatch.setattr("sys.stdin", io.StringIO("/export 第一行\nsecond line\n"))
    ran = cli("new", "-", "--in", tmp_path, "--permission", "read-only", "--budget", "$2.50")
    session = ran.out.removesuffix("\n")
    assert ran.code == 0
    wait_for(lambda: "/export 第一行\nsecond line" in given_to_model(host, session))
    assert cli("status", session, "--json").json["cwd"] == str(tmp_path)
    assert Budgets(0).of(session).session == 2.5
    assert "Nothing is running that would enforce a budget" in ran.err
    mode = logged_events(host, session, "sandbox/mode")[-1]
    assert mode["data"]["mode"] == "read-only"
    assert mode["seq"] < logged_events(host, session, "turn/start")[0]["seq"]
    assert {path: path.read_bytes() for path in host.home.glob("*.y*ml")} == settings


def test_a_goal_may_start_with_one_of_the_goal_commands_verbs(cli, host, tmp_path):
    session = cli("new", "edit the README", "--goal", "--in", tmp_path).out.strip()
    wait_for(lambda: 'Objective: "edit the README"' in given_to_model(host, session))
    host.command(session, "/goal pause")


def test_a_task_starts_planning(cli, own_host, monkeypatch, tmp_path):
    host = log_in(own_host, monkeypatch)
    ran = cli("new", "Build a converter", "--task", "--in", tmp_path)
    assert ran.code == 0
    wait_for(lambda: "Build a converter" in given_to_model(host, ran.out.strip()))
    assert cli("status", ran.out.strip(), "--json").json["task"]
    host.command(ran.out.strip(), "/task clear")


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (("--in", "/no/such/folder"), 1, "There is no folder"),
        (("--permission", "root"), 2, "read-only, workspace-write"),
        (("--permission", ""), 2, "is empty"),
        (("--budget", "lots"), 2, "US dollars"),
        (("--worktree", "--in", "/"), 1, "not in a git repository"),
    ],
)
def test_bad_options_start_nothing(cli, host, options, code, words):
    before = sessions_in(host)
    ran = cli("new", "Go", *options)
    assert (ran.code, ran.out) == (code, "")
    assert words in ran.err
    assert sessions_in(host) == before


def test_read_only_starts_nothing(cli, host):
    before = sessions_in(host)
    assert "read-only" in cli("--read-only", "new", "Go").err
    assert sessions_in(host) == before


def test_with_no_host_for_the_home_it_says_how_to_start_one(cli, host, tmp_path):
    Log(tmp_path).turn()
    assert "does not keep its sessions in" in cli("new", "Go", "--home", tmp_path).err
    remove_logins(None)
    for home in (host.home, tmp_path / "none"):
        assert "run `dsh web --no-open`" in cli("new", "Go", "--home", home).err


def test_a_worktree_runs_nothing_of_the_repositorys(repository):
    """With no host, which runs git in a workspace by itself."""
    spied = repository.parent / "spied"
    git(repository, "config", "filter.spy.smudge", f"touch {spied}; cat")
    git(repository, "config", "core.fsmonitor", f"touch {spied}")
    for name in ("post-checkout", "reference-transaction"):
        hook = repository / ".git/hooks" / name
        hook.write_text(f"#!/bin/sh\ntouch {spied}\n")
        hook.chmod(0o755)
    add_worktree(plan_worktree(repository, "Go"))
    assert not spied.exists()
    git(repository, "worktree", "add", "-q", "../by-git")
    assert spied.exists()


def test_each_worktree_has_a_branch_and_a_folder_of_its_own(cli, host, repository):
    sessions = [cli("new", "Fix the cart!", "--worktree", "--in", repository / "app").out.strip() for _twice in "12"]
    for session, name in zip(sessions, ("fix-the-cart", "fix-the-cart-2"), strict=True):
        folder = repository.with_name(f"shop-{name}")
        assert cli("status", session, "--json").json["cwd"] == str(folder / "app")
        assert (folder / "app/cart.py").read_text() == "total = 0\n"
        assert git(folder, "branch", "--show-current") == f"dsh/{name}"


@pytest.mark.skipif(not shutil.which("bwrap"), reason="the host's sandbox needs bubblewrap")
@pytest.mark.parametrize("permission", ["workspace-write", "danger-full-access"])
@pytest.mark.parametrize("is_known", [True, False])
def test_it_warns_exactly_where_the_sandbox_keeps_git_from_committing(
    cli, host, repository, permission, is_known, monkeypatch
):
    if not is_known:  # as a preset of the user's own is not
        monkeypatch.setattr("dsh_tui.actions.starting.PERMISSIONS", {})
    prompt = f"Commit under {permission}, {is_known}"
    commit = "echo 1 > new.txt; git add . && git -c user.name=A -c user.email=a@b commit -qm Work"
    host.model.script_child(prompt, bash(commit, "Commit"))
    ran = cli("new", prompt, "--worktree", "--in", repository, "--permission", permission)
    wait_for_events(host, ran.out.strip(), "tool/result")
    [folder] = repository.parent.glob("shop-*")
    assert (folder / "new.txt").exists()
    committed = git(folder, "log", "-1", "--format=%s") == "Work"
    assert committed == (permission == "danger-full-access")
    assert ran.err.count("cannot commit") == (not committed)


def test_a_start_that_fails_takes_its_worktree_back(cli, host, repository):
    ran = cli("new", "Build it", "--task", "--worktree", "--in", repository)
    assert (ran.code, ran.out) == (1, "")
    assert "plugin install" in ran.err
    assert list(repository.parent.iterdir()) == [repository]
    assert "dsh/" not in git(repository, "branch") + git(repository, "worktree", "list")


def test_a_link_in_the_repository_leads_no_write_elsewhere(cli, host, repository, tmp_path):
    (repository / ".git/worktrees").symlink_to(tmp_path)
    assert "symbolic link" in cli("new", "Go", "--worktree", "--in", repository).err
    assert not list(tmp_path.iterdir())
