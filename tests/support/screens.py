"""Driving the app without a terminal."""

from contextlib import asynccontextmanager

from dsh_tui.app import MonitorApp
from dsh_tui.screens.session.screen import SessionScreen
from dsh_tui.store.settings import Settings
from tests.support import until


def session_app(log, settings=None, **options):
    log.flush()
    return MonitorApp(lambda: SessionScreen(log.session), settings or Settings(), **{"now": lambda: log.time} | options)


def screen_text(app):
    """What is on the screen, windows and notifications included."""
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def shown(app, *texts):
    try:
        await until(lambda: all(text in screen_text(app) for text in texts))
    except TimeoutError:
        raise AssertionError(f"{texts} never showed on:\n{screen_text(app)}") from None


async def gone(app, text):
    await until(lambda: text not in screen_text(app))


@asynccontextmanager
async def attached(log, size=(120, 40), settings=None, **options):
    app = session_app(log, settings, **options)
    async with app.run_test(size=size, notifications=True) as pilot:
        await until(lambda: app.screen.context)
        await pilot.pause()
        yield app, pilot
