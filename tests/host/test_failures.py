import asyncio
import shutil
import sys
from pathlib import Path

import pytest

from dsh_tui.errors import Exit
from dsh_tui.host import errors
from dsh_tui.host.client import HostClient
from dsh_tui.host.login import login
from tests.host.helpers import Tunnel, connect, finished_session, logged, new_session
from tests.support import SHARED, needs_shared, until

SLOW = Path(__file__).with_name("slow.mjs")


async def test_sent_and_never_sent_are_told_apart_and_nothing_is_resent(start_either_host):
    host = start_either_host([SLOW])
    session = await finished_session(host)
    async with Tunnel(host) as tunnel, HostClient(await login(tunnel.url)) as client:
        tunnel.cut()  # any connection kept from an earlier call is now stale
        with pytest.raises(errors.Refused, match="blew up") as thrown:
            await client.load_and_execute(session, "/boom")
        assert str(thrown.value).isprintable()

        hanging = asyncio.create_task(client.load_and_execute(session, "/hang"))
        await logged(host, session, "command/run", 2)
        tunnel.cut()
        with pytest.raises(errors.OutcomeUnknown) as lost:
            await hanging
        assert lost.value.exit_code == Exit.UNKNOWN
        assert tunnel.count("commands/execute") == 2

    async with HostClient(await login(host.url), timeout=2) as client:
        with pytest.raises(errors.OutcomeUnknown):
            await client.load_and_execute(session, "/hang")
        assert len(await logged(host, session, "command/run", 3)) == 3
        host.kill()
        with pytest.raises(errors.HostDown) as refused:
            await client.load_and_execute(session, "/hang")
        assert refused.value.exit_code == Exit.FAILED


async def test_the_holder_is_chosen_and_another_host_says_that_it_is_held(start_host):
    holder = start_host()
    other = start_host(launcher=["env", f"DSH_HOME={holder.home}", Path(sys.executable).with_name("dsh")])
    session = await finished_session(holder)
    await login(holder.url)
    async with HostClient(await login(other.url)) as client:
        assert not await client.holds(session)
        with pytest.raises(errors.SessionHeld, match="Another process"):
            await client.load_and_execute(session, "/plan")
        async with connect(session) as link:
            assert (link.state.address, link.state.loaded) == (holder.address, True)
            holder.kill()
            await until(lambda: (link.state.address, link.state.loaded) == (other.address, False))
            await link.client.load_commands(session)
            await until(lambda: link.state.commands)


@needs_shared
async def test_a_failed_migration_is_named(start_host):
    host = start_host()
    old_log = min((SHARED / "data" / "recordings").rglob("session.jsonl.zstd"))
    shutil.copytree(old_log.parents[2], host.home / "sessions", dirs_exist_ok=True)
    async with HostClient(await login(host.url)) as client:
        with pytest.raises(errors.MigrationFailed):
            await client.load_commands(old_log.parent.name)


async def test_a_session_that_cannot_be_loaded_is_named(start_either_host):
    host = start_either_host()
    session = await finished_session(host)
    host.kill()
    [log] = host.home.glob(f"sessions/*/{session}/*.zstd")
    content = log.read_bytes()
    middle = len(content) // 2
    log.write_bytes(content[:middle] + bytes(20) + content[middle + 20 :])
    host.restart()
    async with HostClient(await login(host.url)) as client:
        with pytest.raises(errors.LoadFailed):
            await client.load_commands(session)


async def test_a_closed_client_says_that_nothing_was_sent(either_host):
    async with HostClient(await login(either_host.url)) as client:
        session = await new_session(either_host)
    with pytest.raises(errors.HostDown):
        await client.cancel(session)
    with pytest.raises(errors.HostDown):
        await client.holds(session)


@pytest.mark.parametrize("code", ["agent-busy", "session/agent-busy"])
def test_a_busy_agent_is_named_on_both_wires(code):
    problem = errors.refusal("http://127.0.0.1:1", {"code": code, "message": "prompt rejected"})
    assert isinstance(problem, errors.AgentBusy)
    assert "prompt rejected" in str(problem)
