"""Running actions on a real host's session, and reading what its model was given."""

from contextlib import asynccontextmanager

from dsh_tui.actions.offer import ActionInput, FormAnswer
from dsh_tui.actions.run import Unattended, run_action
from dsh_tui.actions.session_controller import controlling
from dsh_tui.actions.table import ACTIONS
from dsh_tui.log.home import Home


class Agreeing(Unattended):
    """Takes the choice on one key if it is offered, and otherwise the first. Of a form's options it takes the first."""

    def __init__(self, key):
        self.key = key

    async def fill(self, asking, form):
        if not form.options:
            return await super().fill(asking, form)
        return FormAnswer(selected=(form.options[0].value,))

    async def choose(self, asking):
        return self.key if asking.offer.choice(self.key) else asking.offer.choices[0].key


class Driver:
    def __init__(self, controller):
        self.controller = controller

    @property
    def report(self):
        return self.controller.context.report

    async def do(self, action, *answer, key="y"):
        given = ActionInput(forms=(FormAnswer(answer[0], answer[1:]),) if answer else ())
        return await run_action(self.controller, ACTIONS[action], given, Agreeing(key))

    async def until(self, condition, seconds=60):
        assert await self.controller.until(lambda context: condition(context.report), seconds), self.report.reason


@asynccontextmanager
async def driving(host, session_id):
    async with controlling(Home(host.home).find(session_id)) as controller:
        yield Driver(controller)


def requests(host, session_id):
    return [request for request in host.model.requests if request.session_id == session_id]


def times_given(host, session_id, words):
    """How often the words are in the conversation that the model was last given."""
    return "\n".join(requests(host, session_id)[-1].prompts).count(words)
