"""The stored logins: an address and its cookie each, never a token. Cheap to import."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.store import folders

FORMAT = 1


@dataclass(frozen=True)
class Login:
    """A host's address, and the cookie that lets us in."""

    address: str  # scheme, host, port and any path prefix, with no final slash
    cookie: str = field(default="", repr=False)  # DSH 0.1 issues none


class DamagedLogins(Problem):
    """The file of logins cannot be used, and is left as it is."""


def store_path() -> Path:
    return folders.state_dir() / "logins.json"


def load_logins() -> list[Login]:
    """Every login, newest first."""
    path = store_path()
    try:
        stored = json.loads(path.read_bytes())
    except FileNotFoundError:
        return []
    except OSError as error:
        message = _("The logins in {path} cannot be read: {reason}. Check the file and its permissions.")
        raise DamagedLogins(message.format(path=path, reason=error.strerror)) from None
    except ValueError:
        stored = None
    match stored:
        case {"format": int(version)} if version > FORMAT:
            message = _("The logins in {path} are from a newer dsh-tui. Upgrade, or delete that file and log in again.")
        case {"format": int(), "logins": list(entries)} if all(map(_is_login, entries)):
            return [Login(entry["address"], entry["cookie"]) for entry in entries]
        case _:
            message = _("The logins in {path} are damaged. Delete that file and log in again.")
    raise DamagedLogins(message.format(path=path))


def save_login(login: Login) -> None:
    """Keep a login, in place of any earlier one for its address."""
    with _editing() as logins:
        logins[:] = [login, *(other for other in logins if other.address != login.address)]


def remove_logins(address: str | None) -> list[str]:
    """Forget the login for an address, or with None all of them. Returns the addresses forgotten."""
    with _editing() as logins:
        removed = [login.address for login in logins if address in (None, login.address)]
        logins[:] = [login for login in logins if login.address not in removed]
    return removed


def _is_login(entry: object) -> bool:
    match entry:
        case {"address": str(address), "cookie": str(cookie)}:
            return address.startswith(("http://", "https://")) and (address + cookie).isprintable()
    return False


@contextmanager
def _editing() -> Iterator[list[Login]]:
    from filelock import FileLock

    path = store_path()
    try:
        with FileLock(folders.make_private(path.parent) / "logins.lock", mode=0o600):
            logins = load_logins()
            yield logins
            folders.write_private(path, json.dumps({"format": FORMAT, "logins": list(map(asdict, logins))}).encode())
    except OSError as error:
        message = _("The logins cannot be saved in {path}: {reason}. Check that folder and try again.")
        raise Problem(message.format(path=path.parent, reason=error.strerror)) from None
