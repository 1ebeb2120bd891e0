"""Acting on a session that an older host began and the current one has migrated."""

import pytest

from dsh_tui.demo.replies import Reply
from tests.support.controlling import log_in, started_session
from tests.support.old_host import OLD_GENERATIONS, under_node


@pytest.mark.old_host
@pytest.mark.parametrize("generation", OLD_GENERATIONS)
def test_a_message_reaches_the_model_once_with_the_old_history(start_host, monkeypatch, cli, generation):
    old = start_host(launcher=under_node(generation))
    session = started_session(old, Reply("Remember the heron."), event="turn/end")
    old.kill()
    new = start_host(launcher=["env", f"DSH_HOME={old.home}", *under_node("0.2")])
    log_in(new, monkeypatch)
    monkeypatch.setenv("DSH_HOME", str(old.home))

    ran = cli("say", session, "Which bird?", "--yes")

    assert ran.code == 0, ran.err
    assert cli("wait", session, "--until", "done", "--timeout", "60").code == 0
    [request] = new.model.requests
    assert request.prompts.count("Which bird?") == 1
    assert "Remember the heron." in str(request.body["messages"])
    status = cli("status", session, "--json").json
    assert (status["format"], status["turns"]) == (4, 2)
