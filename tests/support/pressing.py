"""The app on a session of a real host, and a user who reads each dialog before answering it."""

from contextlib import asynccontextmanager

from dsh_tui.actions.table import ACTIONS, why_not
from dsh_tui.app import MonitorApp
from dsh_tui.log.home import Session
from dsh_tui.screens.session.screen import SessionScreen
from dsh_tui.store.settings import Settings
from tests.support import until
from tests.support.screens import shown


class User:
    def __init__(self, app, pilot):
        self.app, self.press = app, pilot.press
        self.screen = app.screen
        self.controller = app.screen.feed.controller

    @property
    def in_dialog(self):
        return self.app.screen is not self.screen

    async def sees(self, *texts):
        await shown(self.app, *texts)

    async def can(self, action_id):
        await until(lambda: not why_not(ACTIONS[action_id], self.controller.context))

    async def reads(self, *texts):
        await self.sees(*texts)
        await until(lambda: getattr(self.app.screen, "armed", False))

    async def answers(self, key, *texts, stage="in-effect"):
        """Read the dialog, press the key, and wait until that is in effect."""
        await self.reads(*texts)
        count = len(self.controller.sent)
        await self.press(key)
        await self.outcome(stage, count)

    async def outcome(self, stage, index=0):
        await until(lambda: len(self.controller.sent) > index)
        sent = self.controller.sent[index]
        await until(lambda: sent.stage == stage or not (sent.under_way or sent.stage == "queued"))
        assert sent.stage == stage, sent.detail

    async def picks(self, menu_key, label):
        await self.press(menu_key)
        await self.sees(label)
        labels = [option.label for option in self.app.screen.options.offered]
        await self.press(*["down"] * (labels.index(label) + 1), "enter")


@asynccontextmanager
async def using(host, session_id, size=(120, 40), settings=None, **options):
    session = Session(await until(lambda: next(host.home.glob(f"sessions/*/{session_id}"), None)))
    app = MonitorApp(lambda: SessionScreen(session), settings or Settings(), **options)
    async with app.run_test(size=size, notifications=True) as pilot:
        user = User(app, pilot)
        await until(lambda: user.controller.report and user.controller.link.state.connection != "connecting")
        yield user
