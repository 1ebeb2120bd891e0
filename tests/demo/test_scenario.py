import subprocess
import sys

import pytest

from dsh_tui.demo.scenario import running_demo
from dsh_tui.demo.stories import stories
from dsh_tui.i18n import use_language
from tests.support import wait_for
from tests.support.controlling import log_in


@pytest.fixture(scope="module")
def night():
    with running_demo(pace=0) as demo:
        yield demo
    assert not demo.host.root.exists()


@pytest.fixture
def status(night, cli, monkeypatch):
    log_in(night.host, monkeypatch)
    return lambda project: cli("status", night.sessions[project], "--json").json


def needs(status):
    return [need["kind"] for need in status["needs"]]


def test_the_plan_waits_and_then_runs_to_a_checked_result(night, status, cli):
    assert needs(status("catalogue")) == ["plan"]
    assert cli("approve", "catalogue", "--yes").code == 0
    wait_for(lambda: status("catalogue")["task"]["phase"] == "complete", timeout=150)
    attempts = {node["id"]: node["attempt"] for node in status("catalogue")["task"]["nodes"]}
    assert [node for node, attempt in attempts.items() if attempt > 1] == ["money", "merge"]
    prices = "sku,amount,currency\ntea,19.99,USD\n"
    folder = night.host.root / "catalogue"
    assert subprocess.check_output([sys.executable, "cli.py"], input=prices, text=True, cwd=folder) == "tea 144.93\n"


def test_the_finished_work_deserves_a_second_look(status, cli):
    assert status("shop")["status"] == "done"
    changes = cli("diff", "shop", "--json").json
    assert {file["path"]: file["change"] for file in changes["files"]} == {
        "cart.py": "modified",
        "discount.py": "added",
        "legacy.py": "deleted",
        "test_cart.py": "modified",
    }
    assert [concern["kind"] for concern in changes["concerns"]] == ["tests-weakened"]


def test_the_tool_runs_only_once_approved(night, status, cli):
    published = night.host.root / "www" / "index.html"
    assert needs(status("handbook")) == ["approval"]
    assert not published.exists()
    assert cli("approve", "handbook", "--yes").code == 0
    wait_for(lambda: status("handbook")["status"] == "done")
    assert "2027" in published.read_text()


def test_the_question_takes_an_answer_and_the_model_then_stands_by(status, cli):
    assert needs(status("portal")) == ["question"]
    assert cli("approve", "portal", "--answer", "5.2 LTS").code == 0
    wait_for(lambda: "I have your answer" in status("portal")["said"])
    assert cli("say", "portal", "Now add a blog").code == 0
    wait_for(lambda: "scripted model" in status("portal")["said"] and status("portal")["status"] == "done")


def test_the_loop_calls_the_user(status):
    wait_for(lambda: status("uploader")["pause"]["state"] == "paused")
    assert needs(status("uploader")) == ["loop"]


def test_the_night_is_in_the_users_language():
    def words():
        return [text for story in stories(0) for text in (story.title, story.prompt, story.closing)]

    assert all(text.isascii() for text in words())
    use_language("zh")
    assert not any(text.isascii() for text in words())
