"""Windows over a screen: a document, and a one-line question."""

import asyncio
from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen
from textual.widgets import Input
from textual.worker import Worker

from dsh_tui.views.document import Document, Target, lay_out
from dsh_tui.widgets.document_view import DocumentView
from dsh_tui.widgets.key_hints import KeyHints
from dsh_tui.widgets.keymap import bind
from dsh_tui.widgets.paint import set_title

CLOSE = bind("popup.close", "dismiss")


class DocumentScreen(ModalScreen[Target]):
    """A document in a window, which returns where the chosen line leads.

    `build` is given the width. It runs in a thread, so it may read the log, and each second if `live`.
    """

    BINDINGS = [CLOSE]

    def __init__(self, title: str, build: Callable[[int], Document], *, live: bool = False) -> None:
        super().__init__(classes="popup")
        self._build = build
        self._live = live
        self._building: Worker[None] | None = None
        self.view = DocumentView(classes="window")
        self.hints = KeyHints()
        set_title(self.view, title)

    def compose(self) -> ComposeResult:
        yield self.view
        yield self.hints

    def on_mount(self) -> None:
        if self._live:
            self.set_interval(1, self._keep_current)

    def on_resize(self) -> None:
        self.call_after_refresh(self.rebuild)

    def rebuild(self) -> None:
        self._building = self.run_worker(self._show(), exclusive=True)

    def _keep_current(self) -> None:
        # On a busy machine a build may outlast the interval, and would then never be shown.
        if self._building is None or self._building.is_finished:
            self.rebuild()

    async def _show(self) -> None:
        width = self.view.line_width
        rows = await asyncio.to_thread(lambda: lay_out(self._build(width), width))
        self.show([*rows])

    def show(self, rows: Document) -> None:
        is_first = not self.view.length
        self.view.show(rows, wraps=False)
        if is_first:
            # The window may not have grown to its full height yet.
            self.view.select_first_link(self.app.size.height - 3)

    def on_document_view_chosen(self, message: DocumentView.Chosen) -> None:
        if message.target and self.is_active:
            self.dismiss(message.target)


class AskScreen(ModalScreen[str]):
    """One line of input at the foot of the screen."""

    BINDINGS = [Binding("escape", "dismiss", show=False)]

    def __init__(self, question: str, initial: str = "") -> None:
        super().__init__()
        self._input = Input(initial, select_on_focus=False)
        self._input.cursor_blink = False
        set_title(self._input, question)

    def compose(self) -> ComposeResult:
        yield self._input

    def on_input_submitted(self, message: Input.Submitted) -> None:
        if self.is_active:
            self.dismiss(message.value.strip())
