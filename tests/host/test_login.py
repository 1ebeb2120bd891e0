import json
import stat
import subprocess
import sys
import traceback
from contextlib import aclosing, suppress
from pathlib import Path

import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.errors import Problem, UsageProblem
from dsh_tui.host import errors
from dsh_tui.host.client import HostClient
from dsh_tui.host.login import login, logout, parse_url
from dsh_tui.host.transport import Transport
from dsh_tui.store.logins import DamagedLogins, Login, load_logins, save_login, store_path
from tests.host.helpers import Tunnel, connect, new_session


@pytest.mark.parametrize(
    ("pasted", "address", "token"),
    [
        ("dsh web: http://127.0.0.1:3080/?token=a-B_9\r\n", "http://127.0.0.1:3080", "a-B_9"),
        ("  'http://localhost:9/?token=t' ", "http://localhost:9", "t"),
        ('"HTTP://LocalHost:9/?token=t#chat"', "http://localhost:9", "t"),
        ("打开“http://[::1]:9/?token=t”。", "http://[::1]:9", "t"),
        (r"http://localhost:9/\?token\=t", "http://localhost:9", "t"),
        ("<https://me:pw@box.example/dsh/?token=t>", "https://box.example/dsh", "t"),
        ("dsh web: http://127.0.0.1:3080 (LAN: http://box.example:3080)", "http://127.0.0.1:3080", ""),
    ],
)
def test_a_url_is_found_as_people_paste_it(pasted, address, token):
    assert parse_url(pasted) == (address, token)


@pytest.mark.parametrize(
    "pasted", ["", "SECRET", "ftp://x/?token=SECRET", "http://:9/?token=SECRET", "http://a:SECRET"]
)
def test_anything_else_is_refused_without_being_repeated(pasted):
    with pytest.raises(UsageProblem) as refused:
        parse_url(pasted)
    assert "SECRET" not in "".join(traceback.format_exception(refused.value))


@given(st.text("ab1.:/?#[]@%-", max_size=12))
def test_an_address_never_keeps_the_token(middle):
    with suppress(UsageProblem):
        address, _token = parse_url(f"http://{middle}/?token=SECRET")
        assert "SECRET" not in address
        assert address.startswith("http://")


async def test_only_the_address_and_cookie_are_kept_and_privately(stock_host):
    granted = await login(f"dsh web: {stock_host.url}\n")
    assert load_logins() == [granted]
    assert granted.cookie.startswith("dsh-auth-")
    assert granted.cookie not in repr(granted)
    stored = {"format": 1, "logins": [{"address": stock_host.address, "cookie": granted.cookie}]}
    assert json.loads(store_path().read_text()) == stored
    assert stat.S_IMODE(store_path().stat().st_mode) == 0o600


@pytest.mark.parametrize("query", ["", "/?token=WRONG"])
async def test_a_bad_token_is_refused_and_spoils_no_login(stock_host, query):
    granted = await login(stock_host.url)
    with pytest.raises(errors.Unauthorised) as refused:
        await login(stock_host.address + query)
    assert "WRONG" not in "".join(traceback.format_exception(refused.value))
    assert load_logins() == [granted]


async def test_a_host_that_is_down_leaks_no_token(stock_host):
    async with Tunnel(stock_host) as tunnel:
        pass
    with pytest.raises(errors.HostDown) as down:
        await login(tunnel.url)
    assert parse_url(tunnel.url)[1] not in "".join(traceback.format_exception(down.value))


async def test_an_untrusted_name_is_forbidden(either_host):
    class Renaming(Tunnel):
        def rewrite(self, head):
            return head.replace(b"Host: 127.0.0.1", b"Host: box.example")

    async with Renaming(either_host) as tunnel:
        with pytest.raises(errors.Forbidden, match="--trusted-host"):
            await login(tunnel.url)


@pytest.mark.parametrize("prefix", ["", "/tools/dsh"])
async def test_a_tunnel_and_a_path_prefix_work_and_no_proxy_is_used(either_host, prefix, monkeypatch):
    session = await new_session(either_host)
    async with Tunnel(either_host, prefix) as tunnel, Tunnel(either_host) as proxy:
        for name in ("http_proxy", "ws_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.address)
        monkeypatch.setenv("no_proxy", "")
        await login(tunnel.url)
        async with connect(session) as link:
            assert link.state.address == tunnel.address
            assert (await link.client.load_and_execute(session, "/plan")).kind == "success"
    assert not proxy.requests


async def test_each_address_gets_only_its_own_cookie(stock_host):
    session = await new_session(stock_host)
    async with Tunnel(stock_host) as one, Tunnel(stock_host) as two:
        cookie = (await login(one.url)).cookie
        await login(two.url)
        async with connect(session):
            assert one.count(cookie)
            assert not two.count(cookie)


async def test_redirects_are_never_followed(stock_host):
    async def redirect(request):
        return web.Response(status=307, headers={"Location": elsewhere.address + request.path})

    async with Tunnel(stock_host) as elsewhere, RawTestServer(redirect) as server:
        address = f"http://127.0.0.1:{server.port}"
        with pytest.raises(errors.NotAHost):
            await login(f"{address}/?token=t")
        async with aclosing(Transport(Login(address), 30)) as transport:
            with pytest.raises(errors.NotAHost):
                await transport.socket("/api/remote.mux")
    assert not elsewhere.requests
    assert not load_logins()


@pytest.fixture
def tls_url(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "key.pem")
    command = [Path(sys.executable).with_name("dsh"), "web", "--no-open", "--port", "0"]
    command += ["--tls-cert", "cert.pem", "--tls-key", "key.pem"]
    environment = {"HOME": str(tmp_path), "DSH_HOME": str(tmp_path / "dsh"), "DSH_TELEMETRY_DISABLED": "1"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True) as host:
        yield host.stdout.readline()
        host.kill()


async def test_tls_works_once_its_authority_is_trusted(tls_url, tmp_path, monkeypatch):
    with pytest.raises(errors.TlsFailed, match="SSL_CERT_FILE"):
        await login(tls_url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    async with HostClient(await login(tls_url)) as client:
        session = await client.create_session(str(tmp_path))
    async with connect(session) as link:
        assert link.state.address.startswith("https://")
        assert link.state.has_command("plan")


def test_logins_are_replaced_and_forgotten_one_by_one_or_together():
    for port, cookie in [(1, "a=old"), (2, ""), (3, ""), (1, "a=new")]:
        save_login(Login(f"http://localhost:{port}", cookie))
    assert load_logins()[0] == Login("http://localhost:1", "a=new")
    assert logout("localhost:2/") == ["http://localhost:2"]
    with pytest.raises(Problem, match="localhost:1, http://localhost:3"):
        logout("http://localhost:2")
    assert logout() == ["http://localhost:1", "http://localhost:3"]
    assert load_logins() == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "damaged"),
        (b"\xff\xfeSECRET", "damaged"),
        (b'{"format": 1, "logins": [{"address": "http://a", "cookie": "SECRET', "damaged"),
        (b'{"format": 1, "logins": [{"cookie": "SECRET"}]}', "damaged"),
        (b'{"format": 1, "logins": [{"address": "http://a", "cookie": "SECRET\\n"}]}', "damaged"),
        (b'{"format": 2}', "newer"),
    ],
)
def test_a_damaged_store_is_reported_and_left_alone(content, cause):
    store_path().parent.mkdir()
    store_path().write_bytes(content)
    for attempt in (load_logins, logout, lambda: save_login(Login("http://localhost:1"))):
        with pytest.raises(DamagedLogins, match=cause) as damaged:
            attempt()
        assert "SECRET" not in "".join(traceback.format_exception(damaged.value))
    assert store_path().read_bytes() == content
