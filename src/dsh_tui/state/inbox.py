"""What became of each message that was sent to a session.

The host logs a message when it is queued, takes it out of the inbox at the start of a step, and logs it again just
before the model request. A stop between the last two destroys it, and so does a clean shutdown while it waits.
The host says nothing of either loss, so both are worked out here.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from msgspec import Struct

from dsh_tui.log.events import Event, Splice
from dsh_tui.log.shapes import Block, EndReason, Message
from dsh_tui.state.messages import GUARD_NUDGE, RESUME, Sender, sender_of

MessageDelivery = Literal["queued", "delivered", "withdrawn", "lost"]

# Starts the request id of a lost message's copy. The rest is the id of the lost message.
SENT_AGAIN = "dshmon-again-"

# Reports and notices that the host or our pause makes only once. The host makes its other messages afresh.
_MADE_ONCE = ("subagent", "agent-message", "coordinator", "job", "schedule", "team", "user-question", "dsh-tui")
# Stands in a queue for a message that is of no interest, since splices count positions.
_PLACEHOLDER = ""
# Events this close together are taken for parts of one act.
_ONE_ACT_MS = 5000
_AT_ONCE_MS = 50
_HISTORY = 128


def is_made_once(source_kind: str) -> bool:
    """Whether a message of the host's is news, such as a subagent's report, rather than context."""
    return any(word in source_kind for word in _MADE_ONCE)


class Attached(Struct, frozen=True):
    """Something that came with a message, other than its text."""

    name: str
    # Its id in the host's store, if it is there.
    stored_as: str = ""
    is_image: bool = False


class InboxMessage(Struct, array_like=True, gc=False):
    """One message, and how far it got. These make up most of a cached state, so they are stored without names."""

    id: str
    sender: Sender
    source_kind: str
    request_id: str
    # Whole, and as last edited. Emptied on delivery, to keep the state small: the `user/message` event has it.
    text: str
    # `next-step` steers, `next-turn` queues.
    target: str
    # Those of the event that last queued it, which also has its whole source and any attachments.
    seq: int
    time: int
    attachments: tuple[Attached, ...] = ()
    delivery: MessageDelivery = "queued"
    # A step has taken it. Though still `queued`, it can no longer be edited or withdrawn. It may be `lost` from there.
    taken: bool = False
    # It was last edited to the same text, which is how we mark a message just before we withdraw it.
    marked: bool = False
    # If it is called lost, a person may yet have withdrawn it. Only a person's say-so should send it again.
    doubtful: bool = False
    # It quotes lost messages, and so took their place.
    quotes_lost: bool = False
    revision: int = 0

    @property
    def is_irreplaceable(self) -> bool:
        """Whether nothing would send its like again: true of a person's words and a subagent's report."""
        if self.quotes_lost:
            return True
        if self.sender is Sender.HOST:
            return is_made_once(self.source_kind)
        return self.sender in (Sender.HUMAN, Sender.WATCHDOG_NOTICE, Sender.GUARD_NOTICE)

    @property
    def is_plain_prompt(self) -> bool:
        """Whether its text alone, sent by us, is the same message again."""
        return self.sender is Sender.HUMAN and not self.attachments

    @property
    def quotation(self) -> str:
        """The message as part of a later one, for the model."""
        if self.quotes_lost or self.request_id.startswith(RESUME):
            return self.text
        author = "The user sent you this" if self.sender is Sender.HUMAN else "This notice was sent to you"
        introduction = f"{author} earlier, and it did not reach you."
        if self.attachments:
            names = ", ".join(attached.name for attached in self.attachments)
            introduction += f" It came with: {names}. Whatever of that is not attached here is lost, so ask for it."
        return f"{introduction}\n<message>\n{self.text}\n</message>"


class SessionInbox(Struct):
    """The host's two queues, and the fate of the latest messages."""

    # By id, the most recently changed last. Those that still wait, or wait to be sent again, are never dropped.
    messages: dict[str, InboxMessage] = {}
    # The ids in each target's queue.
    queues: dict[str, list[str]] = {}
    taken: list[str] = []
    # Lost messages that have not been sent again.
    owed: list[str] = []
    # Withdrawn messages that were alone in their queue. A shutdown looks the same, so what follows must tell.
    emptied: list[str] = []
    emptied_at: int = 0
    emptied_target: str = ""
    # The latest prompt had no request id, so it came from a headless run, the SDK or an editor, not from `dsh web`.
    is_headless: bool = False
    # Rises with every change to a message.
    revision: int = 0

    @property
    def waiting(self) -> list[InboxMessage]:
        """The messages in the queues, each queue in order."""
        return [self.messages[key] for queue in self.queues.values() for key in queue if key in self.messages]

    @property
    def unread(self) -> list[InboxMessage]:
        """Those that wait, and those that a step has just taken."""
        return [*(self.messages[key] for key in self.taken), *self.waiting]

    def lost(self, *, host_gone: bool = False) -> list[InboxMessage]:
        """The lost messages that should be sent again, oldest first.

        With `host_gone`, also those that the log will show as lost once a host loads the session again.
        """
        keys = list(self.owed)
        if host_gone:
            keys += [*self.taken, *self.emptied]
        lost = [self.messages[key] for key in keys if self.messages[key].is_irreplaceable]
        return sorted(lost, key=lambda message: message.seq)

    def lost_since_delivery(self, *, host_gone: bool = False) -> list[InboxMessage]:
        """Those of `lost` that no later message has overtaken, in the order in which they stood in the queue."""
        lost = sorted(self.lost(host_gone=host_gone), key=lambda message: message.revision)
        if not lost:
            return []
        delivered = (message.revision for message in self.messages.values() if message.delivery == "delivered")
        last_delivery = max(delivered, default=0)
        return [message for message in lost if message.revision > last_delivery]

    def by_request(self, request_id: str) -> InboxMessage | None:
        """The latest message that was sent under a request id."""
        return next((message for message in reversed(self.messages.values()) if message.request_id == request_id), None)

    def changed_since(self, revision: int) -> Iterator[InboxMessage]:
        """The messages that have changed since `self.revision` had this value, the latest change first."""
        for message in reversed(self.messages.values()):
            if message.revision <= revision:
                return
            yield message

    def splice(self, change: Splice.Data, event: Event) -> None:
        """Apply a change to one of the queues."""
        queue = self.queues.setdefault(change.target, [])
        span = slice(change.start, change.start + change.removed_count)
        removed = [self.messages[key] for key in queue[span] if key in self.messages]
        if change.outcome != "canceled":
            self._mark_taken(removed)
        elif removed:
            self._cancel(removed, change, event.time)
        edited = {message.id: message.text for message in removed}
        keys = []
        for index, message in enumerate(change.inserted):
            key = self._queue(message, message.id or f"{event.seq}.{index}", change.target, event)
            if key in edited:
                self.messages[key].marked = edited[key] == message.text
            keys.append(key)
        queue[span] = keys

    def deliver(self, message: Message, sender: Sender, event: Event) -> None:
        """Note that a message is now part of what the model is given."""
        key = message.id
        if not key:
            # The earliest hosts gave no ids.
            same_text = (other for other in self.taken if self.messages[other].text == message.text)
            key = next(same_text, str(event.seq))
        known = self.messages.get(key) or _new_message(message, key, sender, "next-turn", event)
        known.text = ""
        self._settle(known, "delivered")

    def on_reply(self) -> None:
        """The model has answered, so whatever is still taken was left out on purpose, by a plugin."""
        if self.taken:
            self._settle_all(self.taken, "withdrawn")

    def start_turn(self) -> None:
        self._settle_all(self.taken, "lost")
        self.emptied.clear()

    def end_turn(self, reason: EndReason, time: int) -> None:
        self._settle_all(self.taken, "withdrawn" if reason.kind == "completed" else "lost")
        # A host that shuts down may be gone before it logs the turn's end. The next one then calls it interrupted.
        # A subagent is shut down in its parent's name.
        was_shut_down = reason.kind == "aborted" and reason.cause in ("disposed", "parent")
        since_emptied = time - self.emptied_at
        if was_shut_down and since_emptied <= _AT_ONCE_MS:
            self._lose_emptied_for_certain()
        elif (was_shut_down or reason.kind == "interrupted") and since_emptied <= _ONE_ACT_MS:
            self._settle_all(self.emptied, "lost")
        self.emptied.clear()

    def reload(self) -> None:
        """A host has loaded the session again. If the last one was idle when it shut down, it logged no reason."""
        self._settle_all(self.taken, "lost")
        self._settle_all(self.emptied, "lost")

    def forget_inherited(self) -> None:
        """What was lost before a fork is for the original session to send again."""
        self._settle_all(self.taken, "lost")
        self.emptied.clear()
        self.owed.clear()

    def forget_queues(self) -> None:
        """Events are missing from the log, so nothing is known of what waited."""
        for key in [*self.taken, *(message.id for message in self.waiting)]:
            self.messages.pop(key, None)
        self.taken.clear()
        self.queues.clear()
        self.emptied = [key for key in self.emptied if key in self.messages]
        self.owed = [key for key in self.owed if key in self.messages]

    def _queue(self, message: Message, key: str, target: str, event: Event) -> str:
        sender = sender_of(message)
        if sender is Sender.CONTEXT or message.source.record:
            return _PLACEHOLDER
        queued = _new_message(message, key, sender, target, event)
        if sender is Sender.HUMAN:
            self.is_headless = not queued.request_id
        if known := self.messages.get(key):
            queued.quotes_lost = known.quotes_lost
        elif self.owed:
            self._replace_lost(queued)
        self._settle(queued, "queued")
        return key

    def _replace_lost(self, new: InboxMessage) -> None:
        """A lost message is dealt with once we quote it or send its copy, or a person types it again."""
        lost = self.lost()
        if new.request_id.startswith((RESUME, GUARD_NUDGE)):
            originals = [old for old in lost if old.quotation in new.text]
            new.quotes_lost = bool(originals)
        elif new.request_id.startswith(SENT_AGAIN):
            originals = [old for old in lost if new.request_id == SENT_AGAIN + old.id]
        else:
            originals = [old for old in lost if old.text == new.text and old.sender is new.sender][:1]
        for original in originals:
            self.owed.remove(original.id)

    def _mark_taken(self, messages: list[InboxMessage]) -> None:
        for message in messages:
            self._settle(message, "queued")
            message.taken = True
            self.taken.append(message.id)

    def _cancel(self, messages: list[InboxMessage], change: Splice.Data, time: int) -> None:
        """People withdraw one message at a time. Only the host throws several away at once."""
        first = messages[0]
        target = change.target
        together = change.removed_count > 1
        is_whole_queue = change.removed_count == len(self.queues[target]) and not change.inserted
        is_ours = first.marked and time - first.time <= _ONE_ACT_MS
        if not together and (is_ours or not is_whole_queue):
            self._settle(first, "withdrawn")
            return
        # A shutdown empties one queue straight after the other, faster than any person could.
        follows_other_queue = time - self.emptied_at <= _AT_ONCE_MS and self.emptied_target not in ("", target)
        self.emptied_at = time
        self.emptied_target = target
        if follows_other_queue:
            self._lose_emptied_for_certain()
        self.emptied.clear()
        if together or follows_other_queue:
            for message in messages:
                self._settle(message, "lost")
        else:
            self._settle(first, "withdrawn")
            self.emptied.append(first.id)
            first.doubtful = first.sender is Sender.HUMAN

    def _lose_emptied_for_certain(self) -> None:
        for key in self.emptied:
            self.messages[key].doubtful = False
        self._settle_all(self.emptied, "lost")

    def _settle_all(self, keys: list[str], delivery: MessageDelivery) -> None:
        while keys:
            self._settle(self.messages[keys[0]], delivery)

    def _settle(self, message: InboxMessage, delivery: MessageDelivery) -> None:
        """Record a message's new state, as the latest change."""
        for keys in (self.taken, self.emptied, self.owed):
            if message.id in keys:
                keys.remove(message.id)
        if delivery == "lost" and message.is_irreplaceable:
            self.owed.append(message.id)
        self.revision += 1
        message.revision = self.revision
        message.delivery = delivery
        message.taken &= delivery == "lost"
        self.messages.pop(message.id, None)
        self.messages[message.id] = message
        if len(self.messages) > _HISTORY:
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        """Forget the oldest message that is over with. A long backlog is not searched to its end."""
        for message in islice(self.messages.values(), _HISTORY):
            if message.revision > self.revision - _HISTORY:
                return
            if message.delivery != "queued" and message.id not in self.owed and message.id not in self.emptied:
                del self.messages[message.id]
                return


def _new_message(message: Message, key: str, sender: Sender, target: str, event: Event) -> InboxMessage:
    return InboxMessage(
        id=key,
        sender=sender,
        source_kind=message.source.kind,
        request_id=message.source.rpc_id,
        text=message.text,
        target=target,
        seq=event.seq or 0,
        time=event.time,
        attachments=tuple(_attached(block) for block in message.content if block.type != "text"),
    )


def _attached(block: Block) -> Attached:
    if block.attachment is None:
        return Attached(block.type)
    return Attached(block.attachment.name or block.type, block.attachment.attachment_id, block.type == "image")
