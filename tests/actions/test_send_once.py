"""Each of the three safeguards alone. The sends here go nowhere, as if they were still on their way."""

import pytest

from dsh_tui.actions.send_once import Overtaken, send_once
from dsh_tui.errors import Problem
from dsh_tui.host.client import HostClient
from dsh_tui.host.errors import HostDown, OutcomeUnknown
from dsh_tui.sessions.follower import LogFollower
from tests.support.logs import Log


class Sender:
    def __init__(self, client):
        self.client, self.log, self.sent = client, Log().turn(), 0

    async def __call__(self, then=None, *, wanted=True, recheck=60):
        async def send():
            self.sent += 1
            if isinstance(then, Exception):
                raise then
            if then:
                await then()

        follower = LogFollower(self.log.session)
        await send_once(self.client, follower, "the-id", send, still_wanted=lambda: wanted, recheck=recheck)


@pytest.fixture
async def send(stock_host):
    async with HostClient(stock_host.login) as client:
        yield Sender(client)


async def test_the_lock_keeps_a_second_sender_out(send):
    with pytest.raises(Overtaken, match="Another dsh-tui"):
        await send(lambda: send(recheck=0))
    assert send.sent == 1


async def test_the_note_covers_a_message_on_its_way_but_not_one_that_never_left(send):
    for problem in (HostDown, OutcomeUnknown):
        with pytest.raises(problem):
            await send(problem())
    with pytest.raises(Overtaken, match="on its way"):
        await send()
    assert send.sent == 2


async def test_the_log_and_the_caller_have_the_last_word(send):
    with pytest.raises(Overtaken):
        await send(wanted=False)
    send.log.queue("Go on", rpcId="the-id").flush()
    with pytest.raises(Overtaken):
        await send()
    assert send.sent == 0


async def test_a_message_that_never_arrives_is_given_up(send):
    for _try in range(3):
        await send(recheck=0)
    with pytest.raises(Problem, match="never reaches"):
        await send(recheck=0)
    assert send.sent == 3
