"""HTTP to one logged-in address: no proxy, no redirect, no second try."""

import json
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import aiohttp

from dsh_tui.host import errors
from dsh_tui.store.logins import Login

CONNECT_SECONDS = 10
HEARTBEAT_SECONDS = 20


@dataclass(frozen=True)
class Response:
    """A host's answer over HTTP."""

    status: int
    json: Any = field(repr=False)  # None unless the body is JSON
    cookie: str = field(repr=False)
    body: bytes = field(default=b"", repr=False)


class Transport:
    """HTTP and WebSockets to one host, with each failure turned into a `HostProblem`."""

    def __init__(self, login: Login, timeout: float) -> None:
        self.address = login.address
        self.timeout = timeout
        self._http = aiohttp.ClientSession(
            # A connection per call: a kept one that went stale would look like an answer that was lost.
            connector=aiohttp.TCPConnector(
                force_close=True, ssl=ssl.create_default_context() if self.address.startswith("https:") else True
            ),
            headers={"Cookie": login.cookie} if login.cookie else None,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=CONNECT_SECONDS + timeout, connect=CONNECT_SECONDS, sock_read=timeout),
            middlewares=[self._screen],
        )

    async def aclose(self) -> None:
        await self._http.close()

    async def get(self, path: str, query: Mapping[str, str] | None = None) -> Response:
        return await self._send("GET", path, changes=False, params=query, allow_redirects=False)

    async def post(self, path: str, body: object, *, changes: bool, query: Mapping[str, str] | None = None) -> Response:
        """aiohttp never resends a POST. `changes` says whether a lost answer leaves the outcome unknown."""
        return await self._send("POST", path, changes=changes, params=query, json=body, allow_redirects=False)

    async def call(self, method: str, payload: object, *, changes: bool = False, rpc_id: str | None = None) -> Any:
        """The value of one remote call, or None where the host gives none."""
        envelope = {"type": "client-request", "rpcId": rpc_id or str(uuid4()), "method": method, "payload": payload}
        response = await self.post(f"/api/{method}", envelope, changes=changes)
        match response.json:
            case {"result": {"ok": True} as result}:
                return result.get("value")
            case {"result": {"error": dict(error)}}:
                raise errors.refusal(self.address, error)
        if changes and response.status < 300:
            raise errors.OutcomeUnknown(self.address)
        raise errors.NotAHost(self.address, f"{method}: HTTP {response.status}")

    async def socket(self, path: str) -> aiohttp.ClientWebSocketResponse:
        with self._explained(changes=False):
            # A snapshot is as large as the session's last message, so no size is refused.
            return await self._http.ws_connect(
                self.address + path, autoping=False, heartbeat=HEARTBEAT_SECONDS, max_msg_size=0
            )

    async def _send(self, method: str, path: str, *, changes: bool, **options: Any) -> Response:
        with self._explained(changes):
            async with self._http.request(method, self.address + path, **options) as response:
                body = await response.read()
        try:
            content = json.loads(body)
        except ValueError:
            content = None
        if response.status >= 500 and content is None:  # from a proxy, which may have passed the call on
            raise self._no_answer(changes)
        cookies = (header.partition(";")[0] for header in response.headers.getall("Set-Cookie", ()))
        login_cookie = next((cookie for cookie in cookies if cookie.startswith("dsh-auth-")), "")
        return Response(response.status, content, login_cookie, body)

    def _no_answer(self, changes: bool) -> errors.HostProblem:
        """A call that changes something may have done so, although its answer never came."""
        if changes:
            return errors.OutcomeUnknown(self.address)
        return errors.HostDown(self.address)

    async def _screen(self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        """Sees WebSocket handshakes too, which aiohttp would let a redirect lead elsewhere."""
        response = await send(request)
        if response.status == 401:
            response.close()
            raise errors.Unauthorised(self.address)
        if response.status == 403:
            response.close()
            raise errors.Forbidden(self.address)
        if "Upgrade" in request.headers and 300 <= response.status < 400:
            response.close()
            raise errors.NotAHost(self.address, f"HTTP {response.status}")
        return response

    @contextmanager
    def _explained(self, changes: bool) -> Iterator[None]:
        if self._http.closed:
            raise errors.HostDown(self.address)
        # Never chained: aiohttp's errors carry the URL and the headers, and so the token or the cookie.
        try:
            yield
        except aiohttp.ClientConnectorCertificateError as error:
            raise errors.TlsFailed(self.address, getattr(error.certificate_error, "verify_message", "")) from None
        except aiohttp.ClientSSLError as error:
            raise errors.TlsFailed(self.address, getattr(error.os_error, "reason", None) or "TLS") from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            raise errors.HostDown(self.address) from None
        except (aiohttp.ClientError, OSError):
            raise self._no_answer(changes) from None
