"""What each running guard covers and means to do, for the screens and commands to show."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from dsh_tui.state.report import DueNudge, Guarding
from dsh_tui.store.folders import state_dir, write_private
from dsh_tui.store.presence import holding, is_held


class GuardPost(msgspec.Struct):
    """One guard's own account of itself."""

    home: str
    # The root sessions that it was given, or None for all.
    named: list[str] | None
    # By session.
    nudges: dict[str, DueNudge] = {}
    format: int = 1


def guards_dir() -> Path:
    return state_dir() / "guards"


@contextmanager
def on_duty() -> Iterator[Path]:
    """Yield the path for a guard's post, which counts for as long as the block lasts."""
    path = guards_dir() / f"{os.urandom(8).hex()}.json"
    for old in guards_dir().glob("*.json"):
        if not is_held(old.with_suffix(".lock")):
            old.unlink(missing_ok=True)
            old.with_suffix(".lock").unlink(missing_ok=True)
    with holding(path.with_suffix(".lock")):
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)


def write_post(path: Path, post: GuardPost) -> None:
    write_private(path, msgspec.json.encode(post))


def read_posts(home: Path) -> list[GuardPost]:
    """Those of the guards that are running on a DSH home."""
    posts = []
    for path in guards_dir().glob("*.json"):
        with suppress(OSError, msgspec.DecodeError):
            post = msgspec.json.decode(path.read_bytes(), type=GuardPost)
            if is_held(path.with_suffix(".lock")) and home.samefile(post.home):
                posts.append(post)
    return posts


def guarding(posts: list[GuardPost], session_id: str) -> Guarding | None:
    """What those guards say of a root session, or None if none covers it."""
    covering = [post for post in posts if post.named is None or session_id in post.named]
    if not covering:
        return None
    nudges = (post.nudges[session_id] for post in covering if session_id in post.nudges)
    return Guarding(min(nudges, key=lambda nudge: nudge.due, default=None))
