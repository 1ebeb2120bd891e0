"""Something to fill in: options to pick, text to write, or both."""

from collections.abc import Callable
from dataclasses import replace

from textual import events
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList, TextArea

from dsh_tui.actions.offer import ActionOffer, Form, FormAnswer, Option
from dsh_tui.errors import Problem
from dsh_tui.i18n import _
from dsh_tui.screens.dialogs.dialog import Dialog
from dsh_tui.screens.dialogs.options import OneOf, SeveralOf
from dsh_tui.terminal.lending import edit_text
from dsh_tui.text import Line, dotted, one_line, printable
from dsh_tui.views.fit import wrap
from dsh_tui.views.offer import about_lines, offer_lines

_COMPLETION_ROWS = 8
_BOX_ROWS = 5
_LONG_BOX_ROWS = 12
# The cells that a row with a tick box has for other things than its words.
_OPTION_MARGIN = 13
_NEW_LINE_KEYS = ("ctrl+j", "alt+enter", "shift+enter")


class _TextBox(TextArea):
    """A form's text field. Its dialog has the first pick of the keys, so that Enter sends."""

    def on_key(self, event: events.Key) -> None:
        assert isinstance(self.screen, Dialog)
        if self.screen.use_key(event):
            event.stop()
            event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text)


class FormDialog(Dialog[FormAnswer]):
    """Shows a form. Returns what was filled in. Nothing is picked at first, so Enter alone does nothing."""

    def __init__(self, offer: ActionOffer, form: Form, draft: str = "") -> None:
        self._box = _TextBox(draft, id="box", highlight_cursor_line=False, placeholder=Content(form.text or ""))
        self._box.cursor_blink = False
        self._box.move_cursor(self._box.document.end)
        self.options: OneOf | SeveralOf = OneOf(numbered=form.numbered)
        if form.several:
            self.options = SeveralOf(form.options, numbered=form.numbered)
        fields: list[Widget] = [self.options]
        if form.text is not None:
            fields.append(self._box)
        super().__init__(*fields)
        # Told of each change to the text, so that it can `show` an offer with other completions.
        self.on_typed: Callable[[str], object] = lambda _text: None
        self._offer = offer
        self._form = form
        self._draft = draft
        self._way = 0
        self._completes = bool(form.completions or form.folders)
        self._offer_options()

    @property
    def text(self) -> str:
        return self._box.text

    def show(self, offer: ActionOffer) -> None:
        """Its options stay as they were, so that none moves under the cursor."""
        if offer != self._offer:
            self._offer = offer
            self._offer_options()
            self.redraw()

    def _offer_options(self) -> None:
        if isinstance(self.options, OneOf):
            self.options.offer(self._form.options or self._completions())

    def _completions(self) -> tuple[Option, ...]:
        if self._form.folders:
            return (self._offer.form or self._form).completions
        # A command's name is completed first, and then its argument.
        typed = "/" + self.text.lstrip().removeprefix("/")
        fitting = (each for each in self._form.completions if (" " in each.value) == (" " in typed))
        return tuple(each for each in fitting if each.value.startswith(typed))

    @property
    def heading(self) -> str:
        return self._offer.title

    def lines(self, width: int) -> list[Line]:
        lines = [*about_lines(self._offer), *offer_lines(replace(self._offer, choices=()), width)]
        if lines and lines[-1] and (self._form.options or self._completes or self._form.ways):
            lines.append([])
        if self._form.ways:
            way = self._form.ways[self._way]
            lines.append(dotted(("→ " + way.label, "accent"), way.note))
        # A tick box's row cannot wrap, so what it cuts off is shown here.
        if isinstance(self.options, SeveralOf):
            for option in self._form.options:
                if len(wrap(_as_line(option), width - _OPTION_MARGIN)) > 1:
                    lines += [_as_line(option), []]
        return lines

    def fit_fields(self, room: int, text_rows: int) -> int:
        self.options.mark(self._form.read(self.text).selected)
        box_rows = 0
        if self.has_box:
            box_rows = max(min(_LONG_BOX_ROWS if self._form.long else _BOX_ROWS, room // 2), 3)
            self._box.styles.max_height = box_rows
        room -= box_rows
        rows = min(self._option_rows(), max(room - text_rows, room // 2, 1))
        self.options.styles.height = rows
        return box_rows + rows

    def _option_rows(self) -> int:
        if self._completes:
            return _COMPLETION_ROWS  # so that the box stays where it is as completions come and go
        if self._form.several:
            return len(self._form.options)
        margin: Line = [("▸ 0 " if self._form.numbered else "▸ ", "")]
        return sum(len(wrap([*margin, *_as_line(option)], self.line_width, hang=0)) for option in self._form.options)

    def hints(self) -> list[tuple[str, str]]:
        form = self._form
        hints = [
            ("↑↓", _("Pick"), form.options),
            ("Space", _("Tick"), form.several),
            ("Tab", _("Complete"), self._completes),
            ("Tab", _("Switch"), form.ways),
            ("Enter", _("Go on") if form.text is None else _("Send"), True),
            ("^J", _("New line"), form.long),
            ("^E", _("Editor"), form.long),
        ]
        return [(key, label) for key, label, applies in hints if applies]

    def on_mount(self) -> None:
        self.options.set_class(self._completes, "-completions")

    def on_text_area_changed(self) -> None:
        self.error = ""
        self._offer_options()
        self.on_typed(self.text)
        self.redraw()

    def on_option_list_option_highlighted(self, _message: OptionList.OptionHighlighted) -> None:
        self.redraw()

    def on_selection_list_selected_changed(self) -> None:
        self.redraw()

    def press(self, event: events.Key) -> bool:
        is_used = self._press_in_list(event.key) or self._press_elsewhere(event)
        if is_used:
            self.redraw()
        return is_used

    def _press_in_list(self, key: str) -> bool:
        options = self.options
        if not options.offered:
            return False
        if key == "up" or (key == "k" and not self.has_box):
            options.action_cursor_up()
        elif key == "down" or (key == "j" and not self.has_box):
            options.action_cursor_down()
        elif key == "space" and isinstance(options, SeveralOf) and options.highlighted is not None:
            options.toggle(options.offered[options.highlighted].value)
        elif not self.has_box and key in map(str, range(1, len(options.offered) + 1)):
            options.highlighted = int(key) - 1
        elif self._completes and (key == "tab" or (key == "enter" and options.picked)):
            completion = options.offered[options.highlighted or 0].value
            if not self._form.folders:
                completion += " "
            self._replace_text(completion)
        else:
            return False
        return True

    def _press_elsewhere(self, event: events.Key) -> bool:
        if event.key == "tab":
            self._way = (self._way + 1) % max(len(self._form.ways), 1)
        elif event.key == "enter":
            self._submit()
        elif event.key == "ctrl+e" and self._form.long:
            self._edit()
        elif self.has_box and (event.is_printable or event.key in _NEW_LINE_KEYS):
            # Here and not in the box, so that what was typed before the box had the focus is kept too.
            typed = event.character if event.is_printable and event.character else "\n"
            self._box.replace(typed, *self._box.selection, maintain_selection_offset=False)
            self.options.highlighted = None
            self._offer_options()
        else:
            return False
        return True

    def _replace_text(self, text: str) -> None:
        self._box.replace(text, (0, 0), self._box.document.end)
        self._box.move_cursor(self._box.document.end)
        self.options.highlighted = None
        self._offer_options()

    def _edit(self) -> None:
        try:
            self._replace_text(printable(edit_text(self.app, self.text), keep_tabs=True))
        except Problem as problem:
            self.error = one_line(str(problem))

    def _submit(self) -> None:
        answer = self._answer()
        # The Enter that opened the form must not also send an old draft.
        is_unread_draft = bool(answer and self._draft and answer.text == self._draft and not self.armed)
        if answer is None or is_unread_draft:
            self.disarm()
        else:
            self.close(answer)

    def _answer(self) -> FormAnswer | None:
        form = self._form
        text = self.text if self.text.strip() else ""
        if form.options and self.options.picked:
            return FormAnswer(text if form.several else "", self.options.picked)
        if not text:
            return None
        if form.ways:
            return FormAnswer(text, (form.ways[self._way].value,))
        return form.read(text)


def _as_line(option: Option) -> Line:
    return [(one_line(option.label), "bold"), ("  " + one_line(option.note), "dim")]
