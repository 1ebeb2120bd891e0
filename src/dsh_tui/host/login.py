"""Trading the URL that `dsh web` printed for a stored login."""

import re
from contextlib import aclosing

from yarl import URL

from dsh_tui.errors import Problem, UsageProblem
from dsh_tui.host.client import TIMEOUT_SECONDS, HostClient
from dsh_tui.host.transport import Transport
from dsh_tui.i18n import _
from dsh_tui.store.logins import Login, load_logins, remove_logins, save_login

_URL = re.compile(r"https?://[\w.~:/?#\[\]@!$&*+=%-]+", re.IGNORECASE | re.ASCII)


async def login(text: str) -> Login:
    """Log in with the first URL in some pasted text. It is stored only once the host has accepted a call with it."""
    granted = await fetch_login(text)
    save_login(granted)
    return granted


async def fetch_login(text: str) -> Login:
    """A working login that is not stored."""
    address, token = parse_url(text)
    granted = Login(address)
    if token:
        async with aclosing(Transport(granted, TIMEOUT_SECONDS)) as transport:
            granted = Login(address, (await transport.get("/", {"token": token})).cookie)
    async with HostClient(granted):
        return granted


def logout(address: str | None = None) -> list[str]:
    """Forget one login, or all of them, and return their addresses. The host is not told."""
    if address is None:
        return remove_logins(None)
    if "://" not in address:
        address = f"http://{address}"
    address, _token = parse_url(address)
    if removed := remove_logins(address):
        return removed
    if known := ", ".join(stored.address for stored in load_logins()):
        raise Problem(_("There is no login for {address}. Name one of: {known}").format(address=address, known=known))
    raise Problem(_("There is no login for {address}, or for any other host.").format(address=address))


def parse_url(text: str) -> tuple[str, str]:
    """The address and the token, which may be empty."""
    found = _URL.search(text.replace("\\", ""))  # zsh escapes a URL as it is pasted
    try:
        url = URL(found[0].rstrip(".") if found else "")
        address = url.origin().with_path(url.raw_path, encoded=True)
        (url.raw_host or "").encode("idna")  # what the resolver would refuse
    except ValueError:
        # The text is not repeated, since it may hold a token.
        message = _("That is not a host's URL. Give the one that `dsh web` printed, which starts with http.")
        raise UsageProblem(message) from None
    return str(address).rstrip("/"), url.query.get("token", "")
