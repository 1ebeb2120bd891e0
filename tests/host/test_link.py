import subprocess
import sys
import threading
from pathlib import Path

import pytest

from dsh_tui.demo.replies import Reply
from dsh_tui.host import connection as tracker
from dsh_tui.host import errors
from dsh_tui.host.client import HostClient
from dsh_tui.host.link_state import ConnectionStatus
from dsh_tui.host.login import login, logout
from dsh_tui.store.logins import DamagedLogins, Login, remove_logins, save_login, store_path
from tests.host.helpers import Tunnel, connect, finished_session, logged, needs_approval, new_session, running_link
from tests.support import until
from tests.support.hosts import logged_events


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def is_locked(folder):
    locks = Path("/proc/locks").read_text()
    return any(f":{path.stat().st_ino} " in locks for path in folder.iterdir())


async def test_a_restart_needs_no_login_and_leaves_the_session_cold_and_untouched(start_either_host, wire):
    host = start_either_host(approvals=True)
    session = await new_session(host, needs_approval(), prompt="Go")  # loading would close this open turn
    granted = await login(host.url)
    async with running_link(session) as link:
        await until(lambda: link.state.pending and link.state.commands)
        await logged(host, session, "approval/asked")
        [folder] = host.home.glob(f"sessions/*/{session}")
        assert is_locked(folder) == (wire in ("0.1.5", "0.2"))
        host.kill()
        before = contents(folder)
        await until(lambda: link.state.connection is ConnectionStatus.DOWN)
        assert (link.state.pending, link.state.loaded, link.state.commands) == ((), None, None)
        assert "dsh web" in link.state.message
        with pytest.raises(errors.HostDown):
            await link.client.cancel(session)

        host.restart()
        await until(lambda: link.state.connected)
        async with HostClient(granted) as client, connect(session) as second, client.watch(session):
            assert [(listed.session_id, listed.loaded) for listed in await client.sessions()] == [(session, False)]
            await client.projections(session)
            with pytest.raises(errors.SessionNotFound):
                await client.cancel(session)
            assert not await client.holds(session)
            assert second.state == link.state
        assert (link.state.loaded, link.state.commands, link.state.seq) == (False, None, None)
        assert contents(folder) == before
        assert not is_locked(folder)

        await link.client.load_and_prompt(session, "Again")
        await logged(host, session, "turn/end", 2)
        await until(lambda: link.state.has_command("plan") and link.state.loaded and not link.state.running)
        await until(lambda: link.state.seq == logged_events(host, session)[-1]["seq"])


async def test_the_link_follows_logins_as_they_come_and_go(either_host):
    session = await new_session(either_host)
    async with running_link(session) as link:
        await until(lambda: link.state.connection is ConnectionStatus.NO_LOGIN)
        assert "dsh-tui login" in link.state.message
        await login(either_host.url)
        await until(lambda: link.state.connected)
        assert link.client.address == either_host.address
        logout()
        link.relogin()
        await until(lambda: link.state.connection is ConnectionStatus.NO_LOGIN)


async def test_a_stale_cookie_is_unauthorised_until_the_next_login(stock_host):
    session = await new_session(stock_host)
    save_login(Login(stock_host.address, "dsh-auth-old=v1.stale"))
    with pytest.raises(errors.Unauthorised):
        async with connect(session):
            pass
    async with running_link(session) as link:
        await until(lambda: link.state.connection is ConnectionStatus.UNAUTHORISED)
        await login(stock_host.url)
        link.relogin()
        await until(lambda: link.state.connected)


async def test_streaming_text_is_a_bounded_printable_tail_that_goes_when_logged(client, either_host):
    hold = threading.Event()
    text = "words " * tracker.TAIL_CHARACTERS + "\x1b[2Jend"
    session = await new_session(either_host, Reply(text, reasoning="Let me see", hold=hold))
    async with connect(session) as link:
        await client.load_and_prompt(session, "Go")
        await until(lambda: link.state.text.endswith("�[2Jend"))
        assert len(link.state.text) == tracker.TAIL_CHARACTERS
        assert (link.state.reasoning, link.state.running) == ("Let me see", True)
        if client.abilities.generation == "0.2":
            async with connect(session) as late:
                assert late.state == link.state
        hold.set()
        await until(lambda: not link.state.running)
        await until(lambda: (link.state.text, link.state.reasoning) == ("", ""))


async def test_a_cut_tunnel_drops_a_request_and_brings_it_back(either_host):
    session = await new_session(either_host, needs_approval(), prompt="Go")
    states = []
    async with Tunnel(either_host) as tunnel:
        await login(tunnel.url)
        async with running_link(session, states.append) as link:
            [request] = await until(lambda: link.state.pending)
            states.clear()
            tunnel.cut()
            await until(lambda: states and states[-1].pending)
            assert [state.pending for state in states if not state.connected] == [()]
            await link.client.answer(request.id, True)
    assert (await logged(either_host, session, "approval/decided"))[0]["outcome"] == "allowed-once"


async def test_a_connected_link_makes_no_further_calls(client, either_host):
    session = await finished_session(either_host)
    async with Tunnel(either_host) as tunnel:
        remove_logins(None)
        await login(tunnel.url)
        async with connect(session) as link:
            calls = len(tunnel.requests)
            await finished_session(either_host)
            await client.load_and_prompt(session, "Again")
            await logged(either_host, session, "turn/end", 2)
            await until(lambda: link.state.seq == logged_events(either_host, session)[-1]["seq"])
        assert len(tunnel.requests) == calls


async def test_a_dead_host_does_not_hide_a_live_one(either_host):
    session = await new_session(either_host)
    await login(either_host.url)
    async with Tunnel(either_host) as tunnel:
        await login(tunnel.url)
    async with connect(session) as link:
        assert link.state.address == either_host.address
        assert link.state.has_command("plan")


async def test_connect_raises_what_is_wrong(either_host):
    async def attempt():
        async with connect("session-none"):
            pass

    with pytest.raises(errors.NoLogin):
        await attempt()
    await login(either_host.url)
    with pytest.raises(errors.SessionNotFound):
        await attempt()
    store_path().write_text("{")
    with pytest.raises(DamagedLogins):
        await attempt()


def test_without_a_login_nothing_heavy_is_imported():
    program = """
import asyncio, sys
from dsh_tui.host.link import HostLink
async def main():
    link = HostLink("session-none")
    task = asyncio.create_task(link.run())
    await link.until(lambda state: state.problem)
asyncio.run(main())
print(sorted({"aiohttp", "pydantic", "filelock"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
