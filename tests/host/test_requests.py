import asyncio
import json

import pytest

from dsh_tui.demo.replies import call
from dsh_tui.errors import UsageProblem
from dsh_tui.host.errors import NoLongerPending
from dsh_tui.host.models import PendingRequest, QuestionAnswer, Settled
from tests.host.helpers import QUESTION, asks, connect, first, logged, needs_approval, new_session
from tests.support import until
from tests.support.hosts import logged_events


async def result_text(host, session):
    return json.dumps(await logged(host, session, "tool/result"), ensure_ascii=False)


@pytest.mark.parametrize(("allow", "outcome"), [(True, "allowed-once"), (False, "rejected")])
async def test_an_approval_is_answered(client, either_host, allow, outcome):
    step = needs_approval()
    session = await new_session(either_host, step, prompt="Go")
    async with client.watch() as watch:
        request = await first(watch, PendingRequest, lambda request: request.session_id == session)
        assert (request.kind, request.tool_name, request.call_id) == ("approval", "bash", step.calls[0].id)
        assert "It writes elsewhere" in request.reason
        with pytest.raises(UsageProblem):
            await client.answer(request.id, [QuestionAnswer(custom="yes")])
        await client.answer(request.id, allow)
        assert await first(watch, Settled) == Settled(request.id)
    assert (await logged(either_host, session, "approval/decided"))[0]["outcome"] == outcome


async def test_watching_and_leaving_never_decides_an_approval(client, either_host):
    session = await new_session(either_host, needs_approval())
    async with client.watch(session) as watch:
        await client.load_and_prompt(session, "Go")
        request = await first(watch, PendingRequest)
    for watched in (session, None, "session-other"):
        async with client.watch(watched):
            pass
    async with connect(session) as link:
        assert link.state.pending == (request,)
        assert not logged_events(either_host, session, "approval/decided")
        await link.client.answer(request.id, True)
    assert [data["outcome"] for data in await logged(either_host, session, "approval/decided")] == ["allowed-once"]


async def test_a_request_settled_elsewhere_goes_and_a_late_key_does_not_answer_the_next(client, either_host):
    session = await new_session(either_host, needs_approval("echo one"), needs_approval("echo two"), prompt="Go")
    async with connect(session) as here, connect(session) as there:
        [request] = await until(lambda: there.state.pending and here.state.pending)
        await there.client.answer(request.id, False)
        await until(lambda: [waiting.id != request.id for waiting in here.state.pending] == [True])
        with pytest.raises(NoLongerPending):
            await here.client.answer(request.id, True)
        await client.cancel(session)
        await until(lambda: not here.state.pending and not there.state.pending)
    decided = await logged(either_host, session, "approval/decided", 2)
    assert [data["outcome"] for data in decided] == ["rejected", "cancelled"]


async def test_a_repeated_key_answers_once(client, either_host):
    session = await new_session(either_host, needs_approval(), prompt="Go")
    async with client.watch(session) as watch:
        request = await first(watch, PendingRequest)
        answers = (client.answer(request.id, True), client.answer(request.id, False))
        taken, late = await asyncio.gather(*answers, return_exceptions=True)
    assert taken is None
    assert isinstance(late, NoLongerPending)


async def test_questions_take_options_and_free_text(client, either_host):
    cut_emoji = {"id": "name", "question": "Name? \ud83d"}
    session = await new_session(either_host, asks(QUESTION, cut_emoji), prompt="Go")
    async with client.watch(session) as watch:
        request = await first(watch, PendingRequest)
        assert request.kind == "question"
        assert [question.question for question in request.questions] == [QUESTION["question"], cut_emoji["question"]]
        free = QuestionAnswer(custom="叫 shop")
        for wrong in (
            True,
            [free],
            [QuestionAnswer(selected=["Oracle"]), free],
            [QuestionAnswer(selected=["SQLite"], custom="x"), free],
        ):
            with pytest.raises(UsageProblem):
                await client.answer(request.id, wrong)
        await client.answer(request.id, [QuestionAnswer(selected=["SQLite"]), free])
        await first(watch, Settled)
    result = await result_text(either_host, session)
    assert "SQLite" in result
    assert "叫 shop" in result


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (True, "Plan approved"),
        (False, "keep planning; revise"),
        ([QuestionAnswer(custom="Add tests")], "feedback: Add tests"),
    ],
)
async def test_a_plan_review_is_approved_declined_or_given_feedback(client, either_host, reply, told):
    step = call("exit_plan_mode", plan="# Plan\n\n1. Do it")
    session = await new_session(either_host, step)
    await client.load_and_execute(session, "/plan")
    await client.load_and_prompt(session, "Go")
    async with client.watch(session) as watch:
        request = await first(watch, PendingRequest)
        assert (request.kind, request.questions[0].detail) == ("plan-review", "# Plan\n\n1. Do it")
        assert request.call_id == (step.calls[0].id if client.abilities.generation == "0.2" else None)
        await client.answer(request.id, reply)
    assert told in await result_text(either_host, session)
