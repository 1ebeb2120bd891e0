"""The actions as a screen offers them: keys, menus and results. Any screen can use it, with any controller."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from textual.app import App
from textual.binding import Binding
from textual.screen import Screen

from dsh_tui.actions.controller import Controller
from dsh_tui.actions.offer import ActionInput, ActionOffer, Form, FormAnswer, Option, yes
from dsh_tui.actions.run import run_action
from dsh_tui.actions.session_controller import SessionController
from dsh_tui.actions.table import ACTIONS, Action, is_offered, menu_entries, why_not
from dsh_tui.app import MonitorApp
from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.screens.popups import DocumentScreen
from dsh_tui.text import Line
from dsh_tui.units import now_ms
from dsh_tui.views.offer import sent_line, sent_lines
from dsh_tui.views.pause import outlook

_NEWS_MS = 20_000


def action_of(binding: Binding) -> Action | None:
    """The action that a key runs, if it runs one."""
    kind, _dot, action_id = (binding.id or "").partition(".")
    if kind != "action":
        return None
    return ACTIONS.get(action_id)


def applies(action: Action, controller: SessionController) -> bool:
    """Whether to hint at an action's key on a session's screen."""
    if action.id == "sent":
        return bool(controller.sent)
    return controller.report is not None and is_offered(action, controller.context)


def latest_outcome(controller: Controller, *, named: bool = True) -> Line | None:
    """What is under way or, for a while, what came of the last thing."""
    under_way = [result for result in controller.sent if result.under_way]
    recent = [result for result in controller.sent if now_ms() - result.changed < _NEWS_MS]
    latest = max(under_way or recent, key=lambda result: result.changed, default=None)
    if latest is None:
        return None
    return sent_line(latest, named=named)


def confirm_leaving(app: App[Any], controllers: Iterable[Controller], leave: Callable[[], object]) -> None:
    """Call `leave`, but ask first if that would give up something that waits to be sent."""
    waiting = [result for controller in controllers for result in controller.held_back]
    if not waiting or app.screen.name == "leaving":
        leave()
        return
    from dsh_tui.screens.dialogs.confirm import ConfirmDialog

    def closed(key: str | None) -> None:
        if key:
            leave()

    warning = _("This has not been sent yet. If you leave now it never is, and the agent goes on.")
    lines = "\n".join(f"{result.about} · {result.label}: {result.lines[-1]}" for result in waiting)
    dialog = ConfirmDialog(ActionOffer(_("Leave?"), yes(_("Leave")), warnings=(warning,), quote=lines), name="leaving")
    app.push_screen(dialog, closed)


def ask_for_login(app: App[Any]) -> None:
    from dsh_tui.screens.dialogs.login import LoginDialog

    def closed(address: str | None) -> None:
        if not address:
            return
        app.notify(_("Connected to {address}.").format(address=address))
        if not isinstance(app, MonitorApp):
            return
        for controller in app.controllers:
            if isinstance(controller, SessionController):
                controller.link.relogin()

    app.push_screen(LoginDialog(), closed)


def warn(app: App[Any], reason: object) -> None:
    app.clear_notifications()  # a held key says it once
    app.notify(str(reason), severity="warning")


class Controls:
    """Starts the actions of one screen. `open_session` is given the id of a session that an action made or opened."""

    def __init__(self, screen: Screen[Any], open_session: Callable[[str], object]) -> None:
        self._screen = screen
        self._open_session = open_session
        # Actions that have been started and not yet sent. A held key must not start them again.
        self._starting: set[tuple[str, str]] = set()
        if isinstance(app := screen.app, MonitorApp):
            app.leave = partial(confirm_leaving, app, app.controllers, app.exit)

    async def start(self, action_id: str, controller: Controller, subject: str = "") -> None:
        """`subject` names the request, subagent, message, job or schedule that is selected, if any."""
        action = ACTIONS[action_id]
        app = self._screen.app
        if action_id == "sent":
            app.push_screen(DocumentScreen(_(action.title), lambda _width: [*sent_lines(controller.sent)], live=True))
        elif action_id == "login":
            ask_for_login(app)
        elif menu_entries(action) and isinstance(controller, SessionController):
            self._open_menu(action, controller)
        else:
            self._screen.run_worker(self.run(action, controller, subject))
            # Let it open its dialog before the next key is handled, so that what is typed next goes there.
            await asyncio.sleep(0)

    async def run(
        self, action: Action, controller: Controller, subject: str = "", on_asked: Callable[[], object] = lambda: None
    ) -> None:
        """Run an action to its outcome, in a worker. `on_asked` is called once it has no more to ask."""
        from dsh_tui.screens.asking import DialogAsker

        def asked() -> None:
            self._starting.discard(job)
            on_asked()

        job = (controller.key, action.id)
        if job in self._starting:
            return
        self._starting.add(job)
        asker = DialogAsker(self._screen.app, on_sent=asked)
        try:
            result = await run_action(controller, action, ActionInput(subject), asker)
        except Problem as problem:
            warn(self._screen.app, problem)
            return
        finally:
            if not asker.has_sent:
                asked()
        if result and result.succeeded and result.opens:
            self._open_session(result.opens)

    def _open_menu(self, menu: Action, controller: SessionController) -> None:
        from dsh_tui.screens.dialogs.form import FormDialog

        if controller.report is None:
            return
        context = controller.context
        entries = menu_entries(menu)
        options = tuple(Option(entry.id, _(entry.title)) for entry in entries if not why_not(entry, context))
        if not options:
            warn(self._screen.app, why_not(entries[0], context))
            return

        async def closed(picked: FormAnswer | None) -> None:
            if picked:
                await self.start(picked.selected[0], controller)

        notes: tuple[str, ...] = ()
        if menu.id == "pause-menu":
            notes = (" · ".join(outlook(context)),)
        offer = ActionOffer(_(menu.title), about=controller.about, notes=notes)
        self._screen.app.push_screen(FormDialog(offer, Form(options=options)), closed)
