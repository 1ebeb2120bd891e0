"""Comments on the lines of a diff. They are kept until the session has been sent them, as one message."""

from contextlib import suppress

import msgspec

from dsh_tui.store.drafts import Drafts

_QUOTED_CHARACTERS = 200

_drafts = Drafts()


class Anchor(msgspec.Struct, frozen=True):
    """What a comment is about: a line of a file's diff or, with no `line`, the whole file."""

    path: str
    # With its `+`, `-` or space.
    line: str = ""
    # In the new file, but for a removed line. The log's edits have no numbers.
    number: int | None = None

    @property
    def place(self) -> str:
        """Such as `app/cart.py:12`."""
        if self.number:
            return f"{self.path}:{self.number}"
        return self.path


class Comment(msgspec.Struct, frozen=True):
    """A reviewer's remark on a diff, not yet sent."""

    anchor: Anchor
    text: str


class _Stored(msgspec.Struct):
    """The stored form of a session's comments."""

    comments: list[Comment]
    format: int = 1


def read_comments(session_id: str) -> list[Comment]:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(_drafts.read(_name(session_id)), type=_Stored).comments
    return []


def set_comment(session_id: str, anchor: Anchor, text: str) -> None:
    """Add or replace the comment on a line or, with no text, remove it."""
    comments = [comment for comment in read_comments(session_id) if comment.anchor != anchor]
    if text:
        comments.append(Comment(anchor, text))
    _write(session_id, comments)


def forget_comments(session_id: str, sent: list[Comment]) -> None:
    """Those that were written or changed meanwhile stay."""
    _write(session_id, [comment for comment in read_comments(session_id) if comment not in sent])


def comments_message(comments: list[Comment], root: str) -> str:
    """The words for the model."""
    parts = [f"I reviewed your changes in {root}. Please address each comment, and say what you did about it."]
    for comment in sorted(comments, key=lambda comment: (comment.anchor.path, comment.anchor.number or 0)):
        anchor = comment.anchor
        place = anchor.place
        if anchor.line.startswith("-"):
            place += " (a line that was removed)"
        lines = [place]
        if anchor.line:
            lines.append(f"> {anchor.line[1:].strip()[:_QUOTED_CHARACTERS]}")
        parts.append("\n".join([*lines, comment.text]))
    return "\n\n".join(parts)


def _name(session_id: str) -> str:
    return f"{session_id}\ncomments"


def _write(session_id: str, comments: list[Comment]) -> None:
    text = ""
    if comments:
        text = msgspec.json.encode(_Stored(comments)).decode()
    _drafts.write(_name(session_id), text)
