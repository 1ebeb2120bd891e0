"""Something to fill in: options to pick, text to write, or both."""

from collections.abc import Callable
from dataclasses import replace

from textual import events
from textual.content import Content
from textual.widgets import TextArea

from dsh_tui.actions.offer import ActionOffer, Form, FormAnswer, Option
from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.screens.dialogs.dialog import Dialog
from dsh_tui.text import Line, one_line, printable
from dsh_tui.views.fit import fit, wrap
from dsh_tui.views.offer import offer_lines

_COMPLETIONS = 8


class _Box(TextArea):
    """Its dialog has the first pick of the keys, so that Enter sends."""

    async def _on_key(self, event: events.Key) -> None:
        assert isinstance(self.screen, Dialog)
        if self.screen.take(event):
            event.stop()
            event.prevent_default()

    async def _on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text)


class FormDialog(Dialog[FormAnswer]):
    """Nothing is picked at first, so Enter alone does nothing. `check` raises a Problem to keep the dialog open."""

    def __init__(self, offer: ActionOffer, form: Form, check: Callable[[FormAnswer], object], draft: str = "") -> None:
        self._text = _Box(draft, id="box", highlight_cursor_line=False, placeholder=Content(form.text or ""))
        self._text.cursor_blink = False
        self._text.move_cursor(self._text.document.end)
        super().__init__(None if form.text is None else self._text)
        self._offer, self._form, self._check, self._draft = offer, form, check, draft
        self._cursor: int | None = None
        self._ticked: set[str] = set()
        self._way = 0

    @property
    def text(self) -> str:
        return self._text.text

    def show(self, offer: ActionOffer) -> None:
        """Its options stay as they were, so that none moves under the cursor."""
        if offer != self._offer:
            self._offer = offer
            self.redraw()

    @property
    def heading(self) -> str:
        return self._offer.title

    @property
    def _options(self) -> tuple[Option, ...]:
        typed = "/" + self.text.lstrip().removeprefix("/")
        depth = min(typed.count(" "), 1)
        fitting = (each for each in self._form.completions if min(each.value.count(" "), 1) == depth)
        return self._form.options or tuple(each for each in fitting if each.value.startswith(typed))

    def lines(self, width: int) -> list[Line]:
        return [line for block in self._blocks(width) for line in block]

    def _blocks(self, width: int) -> list[list[Line]]:
        """What comes before the options, then each of them."""
        intro = offer_lines(replace(self._offer, choices=()))
        if self._form.ways:
            intro.append([("→ " + self._form.ways[self._way].label, "accent")])
        blocks = [[*intro, []] if intro and self._options else intro]
        named = self._form.read(self.text).selected if self._cursor is None and not self._ticked else ()
        for index, option in enumerate(self._options):
            here = index == self._cursor or option.value in named
            tick = ("[x] " if option.value in self._ticked else "[ ] ") if self._form.several else ""
            number = f"{index + 1} " if self._form.numbered else ""
            line: Line = [("▸ " if here else "  ", "accent"), (number, "dim"), (tick, "")]
            line += [(one_line(option.label), "accent" if here else "bold"), ("  " + one_line(option.note), "dim")]
            blocks.append([line if self._form.options else fit(line, width)])
        # The box stays where it is as completions come and go.
        return [*blocks, [[]] * (_COMPLETIONS - len(self._options))] if self._form.completions else blocks

    def hints(self) -> list[tuple[str, str]]:
        form = self._form
        hints = [
            ("↑↓", _("Pick"), form.options),
            ("Space", _("Tick"), form.several),
            ("Tab", _("Complete"), form.completions),
            ("Tab", _("Switch"), form.ways),
            ("Enter", _("Go on") if form.text is None else _("Send"), True),
            ("^J", _("New line"), form.ways),
        ]
        return [(key, label) for key, label, applies in hints if applies]

    def on_text_area_changed(self) -> None:
        self._cursor, self.error = None, ""
        self.redraw()

    def press(self, event: events.Key) -> bool:
        form, options = self._form, self._options
        moves = {"up": -1, "down": 1} | ({"k": -1, "j": 1} if form.text is None else {})
        if event.key in moves and options:
            step = moves[event.key]
            self._move((min(step, 0) if self._cursor is None else self._cursor + step) % len(options))
        elif event.key == "space" and form.several and self._cursor is not None:
            self._ticked ^= {options[self._cursor].value}
        elif form.text is None and event.key in map(str, range(1, len(options) + 1)):
            self._move(int(event.key) - 1)
        elif (
            form.completions and options and (event.key == "tab" or (event.key == "enter" and self._cursor is not None))
        ):
            self._text.replace(options[self._cursor or 0].value + " ", (0, 0), self._text.document.end)
            self._text.move_cursor(self._text.document.end)
            self._cursor = None
        elif event.key == "tab":
            self._way = (self._way + 1) % max(len(form.ways), 1)
        elif event.key == "enter":
            self._submit()
        elif form.text is not None and (event.is_printable or event.key == "ctrl+j"):
            # Here and not in the box, so that what was typed before the box had the focus is kept too.
            self._text.replace(
                event.character if event.is_printable and event.character else "\n",
                *self._text.selection,
                maintain_selection_offset=False,
            )
            self._cursor = None
        else:
            return False
        self.redraw()
        return True

    def _move(self, cursor: int) -> None:
        self._cursor, width, body = cursor, self.line_width, self.body
        heights = [sum(len(wrap(line, width)) for line in block) for block in self._blocks(width)]
        top = sum(heights[: cursor + 1])
        body.go(min(max(body.scroll_offset.y, top + heights[cursor + 1] - body.size.height), top))

    def _submit(self) -> None:
        filled = self._filled()
        if not filled or (self._draft and filled.text == self._draft and not self.armed):
            self.disarm()
            return
        try:
            self._check(filled)
        except Problem as problem:
            self.error = one_line(str(problem))
        else:
            self.close(filled)

    def _filled(self) -> FormAnswer | None:
        form, text = self._form, self.text if self.text.strip() else ""
        if ticked := tuple(option.value for option in form.options if option.value in self._ticked):
            return FormAnswer(text, ticked)
        if form.options and self._cursor is not None:
            return FormAnswer(text if form.several else "", (form.options[self._cursor].value,))
        if not text:
            return None
        return FormAnswer(text, (form.ways[self._way].value,)) if form.ways else form.read(text)
