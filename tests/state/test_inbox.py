import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.rules.lost import owed_to_subagents
from dsh_tui.state.inbox import SENT_AGAIN
from tests.support.logs import Log, text


class Mail:
    """Writes a log's inbox events as the host does. A message's text is its id."""

    def __init__(self):
        self.log = Log()

    def message(self, key, words=None, kind="user", **source):
        return {"id": key, "role": "user", "content": text(words or key), "source": {"kind": kind} | source}

    def splice(self, target="next-step", start=0, removed=0, inserted=(), **more):
        self.log.add("agent/inbox/spliced", target=target, start=start, removedCount=removed, inserted=inserted, **more)

    def queue(self, key, target="next-step", **source):
        self.splice(target, start=99, inserted=[self.message(key, **source)])

    def cancel(self, count=1, target="next-step", inserted=()):
        self.splice(target, removed=count, inserted=inserted, outcome="canceled")

    def end(self, kind, cause=None):
        self.log.add("turn/end", reason={"kind": kind, "reason": cause and {"kind": cause}})

    @property
    def inbox(self):
        return self.log.report().state.inbox

    def fates(self):
        return {key: message.delivery for key, message in self.inbox.messages.items()}

    def lost(self, **options):
        return [message.text for message in self.inbox.lost(**options)]


@pytest.fixture
def mail():
    mail = Mail()
    mail.log.start()
    mail.queue("a")
    return mail


def test_a_message_is_queued_until_the_model_is_given_it(mail):
    mail.splice(removed=1)
    assert mail.fates() == {"a": "queued"}
    assert mail.lost(host_gone=True) == ["a"]
    mail.log.add("user/message", **mail.message("a"))
    mail.end("aborted", "user")
    assert (mail.fates(), mail.lost(host_gone=True)) == ({"a": "delivered"}, [])


@pytest.mark.parametrize("end", ["aborted", "blocked", "error", "interrupted"])
def test_a_turn_that_ends_after_taking_a_message_loses_it(mail, end):
    mail.queue("report", kind="subagent-settled")
    mail.queue("round", kind="goal")
    mail.splice(removed=3)
    mail.end(end)
    assert set(mail.fates().values()) == {"lost"}
    assert mail.lost() == ["a", "report"]


def test_an_edit_keeps_the_whole_new_text(mail):
    mail.cancel(inserted=[mail.message("a", "long " * 999)])
    assert [message.text for message in mail.inbox.waiting] == ["long " * 999]


def test_a_message_that_is_put_back_is_not_lost(mail):
    mail.splice(removed=1)
    mail.queue("a")
    mail.end("aborted", "user")
    assert (mail.fates(), mail.lost()) == ({"a": "queued"}, [])


@pytest.mark.parametrize(
    ("end", "fate"), [("aborted disposed", "lost"), ("interrupted", "lost"), ("aborted user", "withdrawn")]
)
def test_only_a_shutdown_turns_a_removal_into_a_loss(mail, end, fate):
    mail.cancel()
    assert mail.fates() == {"a": "withdrawn"}
    mail.end(*end.split())
    assert mail.fates() == {"a": fate}


@pytest.mark.parametrize(("end", "doubtful"), [("aborted disposed", False), ("interrupted", True)])
def test_a_removal_is_a_certain_loss_only_if_the_shutdown_is_logged_with_it(mail, end, doubtful):
    mail.cancel()
    assert [message.doubtful for message in mail.inbox.lost(host_gone=True)] == [True]
    mail.log.time -= 1000
    mail.end(*end.split())
    assert [message.doubtful for message in mail.inbox.lost()] == [doubtful]


def test_a_message_that_we_withdrew_stays_withdrawn_through_a_shutdown(mail):
    mail.cancel(inserted=[mail.message("a")])
    mail.cancel()
    mail.end("aborted", "disposed")
    mail.log.reload()
    assert mail.fates() == {"a": "withdrawn"}


def test_an_idle_shutdown_is_certain_only_when_it_took_several_messages(mail):
    mail.end("aborted", "user")
    mail.cancel()
    mail.log.reload()
    mail.queue("b")
    mail.queue("c")
    mail.cancel(2)
    assert [(message.id, message.doubtful) for message in mail.inbox.lost()] == [
        ("a", True),
        ("b", False),
        ("c", False),
    ]


@pytest.mark.parametrize("again", [{"rpcId": SENT_AGAIN + "a"}, {"words": "a"}])
def test_a_lost_message_is_owed_until_it_is_sent_again(mail, again):
    mail.splice(removed=1)
    mail.end("aborted", "user")
    for number in range(300):
        mail.log.add("user/message", **mail.message(f"later-{number}"))
    assert mail.lost() == ["a"]
    assert len(mail.inbox.messages) < 140
    mail.queue("copy", **again)
    assert mail.lost() == []


def test_a_subagent_is_owed_its_parents_latest_order_once_that_parent_is_loaded():
    def lose(log, words):
        log.queue(words, "agent-message").start()
        return log.add("agent/inbox/spliced", target="next-turn", start=0, removedCount=1).end("aborted")

    def owed(**options):
        found = owed_to_subagents(root.report(), **options)
        return {child: [message.text for message in lost] for child, lost in found.items()}

    root = Log().turn()
    middle = root.child().turn()
    nested = lose(lose(middle.child(), "Old order").turn(), "New order").flush()
    assert (owed(), owed(in_reach=False)) == ({}, {nested.id: ["New order"]})
    with middle.held():
        assert owed() == {nested.id: ["New order"]}


@given(st.lists(st.sampled_from(["steer", "queue", "take", "deliver", "withdraw", "stop", "shut down"]), max_size=40))
def test_each_message_is_waiting_delivered_withdrawn_or_owed(moves):
    """Against a model of the host that knows which is which."""
    mail, queues, taken, fates = Mail(), {"next-step": [], "next-turn": []}, [], {}
    mail.log.start()
    for number, move in enumerate(moves):
        steers = queues["next-step"]
        if move in ("steer", "queue"):
            key, target = f"m{number}", "next-step" if move == "steer" else "next-turn"
            mail.queue(key, target)
            queues[target].append(key)
            fates[key] = "queued"
        elif move == "take" and steers:
            mail.splice(removed=len(steers))
            taken += steers
            steers.clear()
        elif move == "deliver" and taken:
            mail.log.add("user/message", **mail.message(taken[0]))
            fates[taken.pop(0)] = "delivered"
        elif move == "withdraw" and steers:
            mail.cancel(inserted=[mail.message(steers[0])])
            mail.cancel()
            fates[steers.pop(0)] = "withdrawn"
        elif move in ("stop", "shut down"):
            for target, queue in queues.items():
                if move == "shut down" and queue:
                    mail.cancel(len(queue), target)
                    mail.log.time -= 1000  # the host empties both queues at once
                    taken += queue
                    queue.clear()
            mail.end("aborted", "user" if move == "stop" else "disposed")
            mail.log.start()
            fates |= dict.fromkeys(taken, "lost")
            taken.clear()
    assert mail.fates() == fates
    assert mail.lost() == [key for key, fate in fates.items() if fate == "lost"]
