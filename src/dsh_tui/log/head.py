"""What the first few events of a log tell, at a cost that does not depend on its size."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from dsh_tui.log.events import Header, Title
from dsh_tui.log.home import Session
from dsh_tui.log.tail import Cursor, open_log, read_on


class Head(NamedTuple):
    header: Header | None = None
    # The session may have been renamed further on.
    title: str = ""


def read_head(session: Session, events: int = 100) -> Head:
    header, title = None, ""
    with suppress(OSError):
        if path := session.log():
            with open_log(path) as file:
                for event in islice(read_on(file, Cursor()), events):
                    if isinstance(event, Header):
                        header = header or event
                    elif isinstance(event, Title):
                        title = event.data.title
    return Head(header, title)
