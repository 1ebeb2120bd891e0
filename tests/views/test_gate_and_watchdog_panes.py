import pytest

from dsh_tui.text import plain
from dsh_tui.views.document import Link, ToSession, ViewContext, lines_of
from dsh_tui.views.gate import gate_pane
from dsh_tui.views.watchdog import watchdog_document
from tests.support.gating import gated
from tests.support.logs import Log


def gate_document(context):
    return gate_pane(context).in_full


def shown(document, log, seconds_later=0):
    return [plain(line) for line in lines_of(document(ViewContext(log.report(), log.time + seconds_later * 1000)))]


@pytest.mark.parametrize(
    ("story", "later", "first_line"),
    [
        ("", 0, "idle · no reminder needed"),
        ("human say .ok", 10, "stopped without saying why · next nudge in ~20s"),
        ("human say .ok", 31, "stopped without saying why · next nudge is due"),
        ("human say .ok nudge", 99, "stopped without saying why · next nudge waits for the turn's end"),
        ("human say .ok" + " nudge .error" * 50, 0, "stopped without saying why · limit reached, no more reminders"),
        ("human wait say .ok", 100, "waiting for a machine · next check in ~3m"),
        ("human block say .ok", 0, "waiting for you · no reminder is set"),
        ("human done say .ok", 0, "complete · no reminder needed"),
        ("human .user", 0, "stopped · no reminder needed"),
    ],
)
def test_the_gates_first_line(story, later, first_line):
    with gated(story).held() as log:
        assert shown(gate_document, log, later)[0] == first_line


def test_the_whole_gate_pane_with_the_host_down():
    assert shown(gate_document, gated("human done- wait say .ok nudge .error")) == [
        "waiting for a machine · nothing is due while the host is down",
        "It said: The build is running.",
        "standing-wait · 1 unanswered · 0 undeclared",
        "If the host restarts, the gate wakes this session.",
        "Default settings are assumed.",
        "Reconstructed from the log; times are estimates.",
        "",
        "History",
        "14:13:34  the gate sent a reminder",
        "14:13:31  said that it is waiting",
        "14:13:28  the gate did not accept what it said",
    ]


def test_a_refusal_shows_its_todos_until_a_person_writes():
    log = gated("human done- say .ok")
    assert "  ○ Write the docs" in shown(gate_document, log)
    assert "  ○ Write the docs" not in shown(gate_document, log.turn())


def test_settings_come_from_the_home():
    log = gated("human say .ok")
    (log.home / "cordis.patch.yml").write_text("- {id: task-gate, disabled: true}")
    lines = shown(gate_document, log)
    assert lines[0] == "stopped without saying why · monitoring is off"
    assert lines[2] == "If the host restarts, the gate leaves this session alone."
    assert lines[3].endswith("cordis.patch.yml.")


def test_without_a_gate_only_the_guards_nudges_show():
    log = Log().turn(end="error")
    assert shown(gate_document, log)[0] == "no gate in this session"
    assert "plugin install" in shown(gate_document, log)[1]
    log.prompt(rpcId="dshmon-guard-nudge-1")
    assert shown(gate_document, log) == [
        "no gate in this session · 1 nudge by the guard",
        "",
        "History",
        "14:13:27  the guard sent a nudge",
    ]


def test_the_watchdog_pane():
    root = Log().turn()
    assert shown(watchdog_document, root) == ["no subagents"]
    audit = root.child("audit").turn(end="max-tokens").prompt(rpcId="dshmon-guard-continue-1").reply().end().flush()
    audit.child("sample", "one-shot").turn(end="max-tokens")
    forked = root.turn().child(mode=None).turn().reload(inherited=True)
    forked.add("subagent/descriptor", mode="continuable", label="count").turn(end="max-tokens")
    lost = root.turn().child("lost").turn(end="max-tokens").prompt(rpcId="dshmon-guard-continue-1-by-hand").flush()
    assert shown(watchdog_document, root) == [
        "4 subagents · 1 stuck · 1 recovered",
        "✓ audit  hit the limit, continued, recovered · by the guard · continuable · 220 tokens",
        "  ✗ sample  the reply hit the token limit · one-shot · 110 tokens",
        "    → it cannot be continued; ask its parent to start another",
        "✗ count  hit the limit, not continued · continuable · 110 tokens",
        "  → continue it yourself, or run the guard",
        "✗ lost  hit the limit, continuing · from dsh-tui · its host is gone; last seen: the model is answering"
        " · continuable · 110 tokens",
        "  → its host is gone; ask its parent to take it up again",
    ]
    links = [item.target for item in watchdog_document(ViewContext(root.report(), 0)) if isinstance(item, Link)]
    assert (links[0], links[-1]) == (ToSession(audit.id), ToSession(lost.id))


def test_finished_subagents_come_last():
    root = Log().turn()
    root.child("finished").turn()
    running = root.turn().child("running").prompt().flush()
    root.turn().child("stuck").turn(end="max-tokens")
    with running.held():
        rows = [line.split()[1] for line in shown(watchdog_document, root)[1:] if "→" not in line]
    assert rows == ["stuck", "running", "finished"]


def test_a_child_that_got_further_is_no_longer_stuck():
    root = Log().turn()
    child = root.child().turn(end="max-tokens").turn()
    root.queue("It could not be delivered", "subagent-watchdog", form="notice", senderSessionId=child.id)
    summary, _row = shown(watchdog_document, root)
    assert summary == "1 subagent"
