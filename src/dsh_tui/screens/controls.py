"""The actions as a screen offers them: keys, menus and dialogs. Any screen can use it, for any session's controller."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import App
from textual.binding import Binding
from textual.screen import Screen

from dsh_tui.actions.controller import Controller
from dsh_tui.actions.offer import ActionInput, ActionOffer, Form, FormAnswer, Option, yes
from dsh_tui.actions.table import actions
from dsh_tui.app import MonitorApp
from dsh_tui.errors import Problem
from dsh_tui.host.errors import NoLongerPending
from dsh_tui.host.link_state import ConnectionStatus
from dsh_tui.i18n import _
from dsh_tui.screens.popups import DocumentScreen
from dsh_tui.text import Line
from dsh_tui.units import now_ms
from dsh_tui.views.offer import sent_line, sent_lines
from dsh_tui.views.pause import outlook

if TYPE_CHECKING:
    from dsh_tui.screens.dialogs.confirm import ConfirmDialog
    from dsh_tui.screens.dialogs.form import FormDialog

_ID_PREFIX = "action."
_NEWS_MS = 20_000


def action_bindings(only: Iterable[str] | None = None) -> list[Binding]:
    """They run the screen's `action_control(id)`. With priority, what is typed next goes to the dialog."""
    table = actions()
    return [
        Binding(
            action.key,
            f"control('{action.id}')",
            action.title,
            action.in_footer,
            id=_ID_PREFIX + action.id,
            priority=True,
        )
        for action in map(table.__getitem__, only or table)
        if action.key
    ]


def is_offered(binding: Binding, controller: Controller, *, off: bool = False) -> bool:
    """For the footer. The key of an action that is not offered still works, to say why."""
    action = controller.actions.get((binding.id or "").removeprefix(_ID_PREFIX))
    if not action or not (binding.id or "").startswith(_ID_PREFIX):
        return True
    if off:
        return False
    if action.id == "login":
        return controller.link.state.connection not in (ConnectionStatus.CONNECTED, ConnectionStatus.CONNECTING)
    if action.id in ("pause", "cancel") and not controller.link.state.loaded:
        return False
    if action.offer:
        return not controller.why_not(action.id)
    return controller.link.state.has_command("task")


def latest_outcome(controller: Controller) -> Line | None:
    """What is under way or, for a while, what came of the last thing."""
    going = [sent for sent in controller.sent if sent.under_way]
    latest = max(going or controller.sent, key=lambda sent: sent.changed, default=None)
    return sent_line(latest) if latest and (going or now_ms() - latest.changed < _NEWS_MS) else None


def confirm_leaving(app: App[Any], controllers: Iterable[Controller], leave: Callable[[], object]) -> None:
    waiting = [sent for controller in controllers for sent in controller.sent if sent.stage == "waiting"]
    if not waiting or app.screen.name == "leaving":
        leave()
        return
    from dsh_tui.screens.dialogs.confirm import ConfirmDialog

    def closed(key: str | None) -> None:
        if key:
            leave()

    warning = _("This has not been sent yet. If you leave now it never is, and the agent goes on.")
    lines = "\n".join(f"{sent.label}: {sent.lines[-1]}" for sent in waiting)
    dialog = ConfirmDialog(ActionOffer(_("Leave?"), yes(_("Leave")), warnings=(warning,), quote=lines), name="leaving")
    app.push_screen(dialog, closed)


class Controls:
    """`open_session` is given the id of a session that an action opened."""

    def __init__(self, screen: Screen[Any], open_session: Callable[[str], object]) -> None:
        self._screen, self._open_session = screen, open_session
        self._drafts: dict[tuple[str, str, str, int], str] = {}
        self._preparing = False
        if isinstance(app := screen.app, MonitorApp):
            app.leave = partial(confirm_leaving, app, app.controllers, app.exit)

    def start(self, action_id: str, controller: Controller, subject: str = "") -> None:
        """`subject` names the subagent or request that is selected, if any."""
        action, app = controller.actions.get(action_id), self._screen.app
        if self._preparing:
            return
        if not action or action.offer:
            self._offer(
                controller,
                action_id,
                ActionInput(subject),
                deliberate=isinstance(app, MonitorApp) and app.key_stood_alone,
            )
        elif action_id == "sent":
            app.push_screen(DocumentScreen(_(action.title), lambda _width: [*sent_lines(controller.sent)], live=True))
        elif action_id == "login":
            from dsh_tui.screens.dialogs.login import LoginDialog

            app.push_screen(LoginDialog(), lambda address: controller.link.relogin() if address else None)
        else:
            self._menu(controller, action_id)

    def _menu(self, controller: Controller, menu: str) -> None:
        from dsh_tui.screens.dialogs.form import FormDialog

        entries = {
            action: controller.why_not(action.id) for action in controller.actions.values() if action.menu == menu
        }
        form = Form(options=tuple(Option(action.id, _(action.title)) for action, why in entries.items() if not why))
        if not form.options:
            self._tell(next(iter(entries.values())))
            return
        notes = (" · ".join(outlook(controller.context)),) if menu == "pause-menu" else ()
        dialog = FormDialog(ActionOffer(_(controller.actions[menu].title), notes=notes), form, lambda _filled: None)
        self._screen.app.push_screen(
            dialog, lambda filled: self.start(filled.selected[0], controller) if filled else None
        )

    def _offer(
        self,
        controller: Controller,
        action_id: str,
        given: ActionInput,
        *,
        fresh: bool = False,
        deliberate: bool = False,
    ) -> None:
        try:
            offer = controller.offer(action_id, given)
        except Problem as problem:
            self._tell(problem)
            return
        given = given._replace(subject=offer.subject or given.subject)
        if offer.form:
            self._fill(controller, action_id, given, offer, offer.form)
        elif offer.ask:
            self._confirm(controller, action_id, given, offer, deliberate=deliberate)
        elif fresh:
            self._send(controller, action_id, given, offer, offer.choices[0].key)
        else:
            self._preparing = True
            self._screen.run_worker(self._offer_afresh(controller, action_id, given))

    async def _offer_afresh(self, controller: Controller, action_id: str, given: ActionInput) -> None:
        try:
            await controller.refresh()
        finally:
            self._preparing = False
        self._offer(controller, action_id, given, fresh=True)

    def _fill(self, controller: Controller, action_id: str, given: ActionInput, offer: ActionOffer, form: Form) -> None:
        from dsh_tui.screens.dialogs.form import FormDialog

        draft = (controller.session_id, action_id, given.subject, len(given.forms))

        def check(filled: FormAnswer) -> None:
            controller.offer(action_id, given.plus(filled))

        def closed(filled: FormAnswer | None) -> None:
            self._drafts[draft] = dialog.text
            if filled:
                self._offer(controller, action_id, given.plus(filled))

        dialog = FormDialog(offer, form, check, self._drafts.get(draft, ""))
        self._keep_current(dialog, controller, partial(controller.offer, action_id, given), closed)

    def _confirm(
        self, controller: Controller, action_id: str, given: ActionInput, offer: ActionOffer, *, deliberate: bool
    ) -> None:
        from dsh_tui.screens.dialogs.confirm import ConfirmDialog

        async def send_once_caught_up(seen: ActionOffer, key: str) -> None:
            await controller.refresh()
            self._send(controller, action_id, given, seen, key)

        def closed(key: str | None) -> None:
            seen = dialog.offer
            if key and seen.choice(key) and controller.has_caught_up:
                self._send(controller, action_id, given, seen, key)
            elif key and seen.choice(key):
                self._screen.run_worker(send_once_caught_up(seen, key))
            elif key and seen.reply:
                self._fill(controller, action_id, given, seen, seen.reply)

        dialog = ConfirmDialog(offer, deliberate=deliberate)
        self._keep_current(dialog, controller, partial(controller.offer, action_id, given), closed)

    def _keep_current(
        self,
        dialog: ConfirmDialog | FormDialog,
        controller: Controller,
        look: Callable[[], ActionOffer],
        closed: Callable[[Any], None],
    ) -> None:
        def follow() -> None:
            if dialog.gone:
                return
            try:
                offer = look()
            except Problem as problem:
                # Text that is being written outlasts a lost connection.
                if isinstance(problem, NoLongerPending) or not dialog.has_box:
                    dialog.vanish()
                    self._tell(problem)
            else:
                dialog.show(offer)

        def done(result: object) -> None:
            controller.listeners.remove(listener)
            closed(result)

        listener = partial(dialog.call_later, follow)
        controller.listeners.append(listener)
        self._screen.app.clear_notifications()  # they would cover part of it
        self._screen.app.push_screen(dialog, done)

    def _send(self, controller: Controller, action_id: str, given: ActionInput, offer: ActionOffer, key: str) -> None:
        async def follow() -> None:
            await controller.settled(sent)
            if sent.stage != "in-effect":
                self._drafts = drafts | {key: text for key, text in self._drafts.items() if text}
            elif sent.opens:
                self._open_session(sent.opens)
            elif offer.loads and self._screen.is_active:
                await self._offer_afresh(controller, action_id, given)

        try:
            sent = controller.send(action_id, given, offer, key)
        except Problem as problem:
            self._tell(problem)
            return
        used = [] if offer.loads else [key for key in self._drafts if key[:2] == (controller.session_id, action_id)]
        drafts = {key: self._drafts.pop(key) for key in used}
        self._screen.run_worker(follow())

    def _tell(self, reason: object) -> None:
        self._screen.app.clear_notifications()  # a held key says it once
        self._screen.app.notify(str(reason), severity="warning")
