import pytest

from tests.support.logs import Log

KIND = "subagent-watchdog"
RELAY = {"kind": KIND, "form": "relay"}


def play(story, version=4, mode="continuable"):
    parent = Log(version=version).turn()
    child = parent.child(mode=mode).prompt()

    def notice(words):
        return lambda: parent.queue(f"[watchdog] It {words}.", KIND, form="notice", senderSessionId=child.id)

    steps = {
        "queued": lambda: child.reload().queue("Go on", **RELAY),
        "relay": lambda: child.reload().prompt("Go on", **RELAY),
        "guard": lambda: child.prompt("Go on", rpcId="dshmon-guard-continue-1"),
        "by-parent": lambda: child.prompt("Go on", "agent-message" if version else "coordinator", form="relay"),
        "typed": lambda: child.prompt("[watchdog] Your previous turn was cut"),
        "undelivered": notice("could not be delivered"),
        "unflushed": notice("had its durability checkpoint failed"),
        "told": notice("was automatically continued once.\nFailure: could not be delivered"),
        "namesake": lambda: parent.queue("could not be delivered", KIND, childId=child.id, reason="idle"),
    }
    for word in story.split():
        steps.get(word, lambda kind=word: child.end(kind))()
    child.flush()
    return parent


def states(parent):
    return [child.state for child in parent.report().subagents()]


@pytest.mark.parametrize("version", [0, 4])
@pytest.mark.parametrize(
    ("story", "state"),
    [
        ("max-tokens undelivered", "not-delivered"),
        ("max-tokens unflushed", "not-delivered"),
        ("max-tokens undelivered guard completed", "recovered"),
        ("max-tokens queued", "relay-queued"),
        ("max-tokens relay", "continuing"),
        ("max-tokens guard", "continuing"),
        ("max-tokens relay max-tokens", "failed-again"),
        ("max-tokens relay error told", "failed-again"),
        ("max-tokens relay completed", "recovered"),
        ("max-tokens relay completed by-parent max-tokens", "failed-again"),
        ("max-tokens relay aborted", "stopped"),
        ("max-tokens relay blocked", "stopped"),
        ("max-tokens", "not-continued"),
        ("max-tokens told", "not-continued"),
        ("max-tokens namesake", "not-continued"),
        ("max-tokens by-parent", "continued-by-hand"),
        ("max-tokens typed completed", "continued-by-hand"),
        ("max-tokens typed max-tokens", "not-continued"),
        ("", "not-needed"),
        ("completed", "not-needed"),
        ("error", "not-needed"),
    ],
)
def test_states(story, state, version):
    assert states(play(story, version)) == [state]


@pytest.mark.parametrize(("mode", "state"), [("one-shot", "one-shot"), (None, "unverifiable"), ("x", "unverifiable")])
def test_children_that_cannot_be_continued(mode, state):
    assert states(play("max-tokens", mode=mode)) == [state]


@pytest.mark.parametrize("version", [0, 4])
def test_inherited_history_does_not_count(version):
    parent = Log(version=version).turn()
    child = parent.child("the parent's", "one-shot", **({} if version else {"seedLength": 7}))
    child.prompt("Go on", **RELAY).reply().end("max-tokens")
    if version:
        child.reload(inherited=True)
    child.add("subagent/descriptor", mode="continuable", label="its own").turn(end="max-tokens")
    [found] = parent.report().subagents()
    recovery = found.report.state.recovery
    assert (found.state, recovery.label) == ("not-continued", "its own")


def test_nested_children_follow_their_parent_and_a_fork_is_no_child():
    root = Log().turn()
    first = root.child("first").turn()
    root.turn().child("second").turn()
    first.child("nested").turn(end="max-tokens")
    root.child("fork", origin=None).turn()
    found = [(child.report.title, child.depth, child.state) for child in root.report().subagents()]
    assert found == [("first", 0, "not-needed"), ("nested", 1, "not-continued"), ("second", 0, "not-needed")]
