"""What the first few events of a log tell, at a cost that does not depend on its size."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from dsh_tui.log.events import AssistantMessage, Header, Title, TurnStart
from dsh_tui.log.home import Session
from dsh_tui.log.shapes import MessageSource
from dsh_tui.log.tail import Cursor, open_log, read_on


class Head(NamedTuple):
    """What the first few events of a log say."""

    header: Header | None = None
    # The session may have been renamed further on.
    title: str = ""
    has_turn: bool = False
    # Which model gave it.
    first_reply: MessageSource | None = None


def read_head(session: Session, events: int = 100) -> Head:
    header = None
    title = ""
    has_turn = False
    first_reply = None
    with suppress(OSError):
        if path := session.log():
            with open_log(path) as file:
                for event in islice(read_on(file, Cursor()), events):
                    if isinstance(event, Header):
                        header = header or event
                    elif isinstance(event, Title):
                        title = event.data.title
                    elif isinstance(event, TurnStart):
                        has_turn = True
                    elif isinstance(event, AssistantMessage):
                        first_reply = first_reply or event.data.message.source
    return Head(header, title, has_turn, first_reply)
