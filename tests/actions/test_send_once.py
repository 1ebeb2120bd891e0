"""Each of the three safeguards alone. The sends here go nowhere, as if they were still on their way."""

import pytest

from dsh_tui.actions.context import ActionContext
from dsh_tui.actions.send_once import MessageOnce
from dsh_tui.actions.steps import Lapsed
from dsh_tui.errors import Problem
from dsh_tui.host.client import HostClient
from dsh_tui.host.errors import HostDown, OutcomeUnknown
from dsh_tui.host.link_state import LinkState
from tests.support.logs import Log


class Sender:
    """A channel to a written log, which no host holds."""

    def __init__(self, client):
        self.client, self.log, self.sent = client, Log().turn(), 0

    @property
    def context(self):
        return ActionContext(self.log.report(), LinkState())

    async def until(self, condition, timeout):
        return condition(self.context)

    async def __call__(self, then=None, *, wanted=True, recheck=60):
        async def post(*_arguments):
            self.sent += 1
            if isinstance(then, Exception):
                raise then
            if then:
                await then()

        self.client.load_and_prompt = post
        step = MessageOnce(self.log.id, None, "Go on", "queue", "the-id", lambda _context: wanted, recheck)
        await step.send(self, None)


@pytest.fixture
async def send(stock_host):
    async with HostClient(stock_host.login) as client:
        yield Sender(client)


async def test_the_lock_keeps_a_second_sender_out(send):
    with pytest.raises(Lapsed, match="Another dsh-tui"):
        await send(lambda: send(recheck=0))
    assert send.sent == 1


async def test_the_note_covers_a_message_on_its_way_but_not_one_that_never_left(send):
    for problem in (HostDown, OutcomeUnknown):
        with pytest.raises(problem):
            await send(problem())
    with pytest.raises(Lapsed, match="on its way"):
        await send()
    assert send.sent == 2


async def test_the_log_and_the_caller_have_the_last_word(send):
    with pytest.raises(Lapsed):
        await send(wanted=False)
    send.log.queue("Go on", rpcId="the-id").flush()
    with pytest.raises(Lapsed):
        await send()
    assert send.sent == 0


async def test_a_message_that_never_arrives_is_given_up(send):
    for _try in range(3):
        await send(recheck=0)
    with pytest.raises(Problem, match="never reaches"):
        await send(recheck=0)
    assert send.sent == 3
