"""A form's options, in Textual's own lists. They never take the focus, so that typing always reaches the box."""

from collections.abc import Iterable, Sequence

from textual.content import Content
from textual.strip import Strip
from textual.widgets import OptionList, SelectionList

from dsh_tui.actions.offer import Option
from dsh_tui.text import one_line

# The cells of Textual's own tick box.
_BUTTON = 4


def _prompts(options: Sequence[Option], marks: Iterable[str], *, numbered: bool) -> list[Content]:
    """Each mark says in text what Textual shows only in colour."""
    return [
        Content.assemble(
            (mark, "$text-primary"),
            (f"{number} " if numbered else "", "dim"),
            (one_line(option.label), "bold"),
            ("  " + one_line(option.note), "dim"),
        )
        for number, (option, mark) in enumerate(zip(options, marks, strict=True), 1)
    ]


def _replace_prompts(widget: OptionList, prompts: list[Content]) -> None:
    for index, prompt in enumerate(prompts):
        if widget.get_option_at_index(index).prompt != prompt:
            widget.replace_option_prompt_at_index(index, prompt)


class OneOf(OptionList, can_focus=False):
    """Options of which one can be picked. None is at first."""

    def __init__(self, *, numbered: bool) -> None:
        super().__init__(id="options", compact=True)
        self.offered: Sequence[Option] = ()
        self._numbered = numbered

    def offer(self, options: Sequence[Option]) -> None:
        if options != self.offered:
            self.offered = options
            self.set_options(_prompts(options, ["  "] * len(options), numbered=self._numbered))

    @property
    def picked(self) -> tuple[str, ...]:
        if self.highlighted is None:
            return ()
        return (self.offered[self.highlighted].value,)

    def mark(self, named: Sequence[str]) -> None:
        """Point at the highlighted option or, with none, at the one that the typed text names."""
        pointed = self.picked or named
        marks = ("▸ " if option.value in pointed else "  " for option in self.offered)
        _replace_prompts(self, _prompts(self.offered, marks, numbered=self._numbered))


class SeveralOf(SelectionList[str], can_focus=False):
    """Options of which any number can be ticked."""

    def __init__(self, options: Sequence[Option], *, numbered: bool) -> None:
        super().__init__(*((Content(), option.value) for option in options), id="options", compact=True)
        self.offered = options
        self._numbered = numbered

    def on_mount(self) -> None:
        self.call_next(setattr, self, "highlighted", None)  # Textual starts on the first option

    @property
    def picked(self) -> tuple[str, ...]:
        """Those that are ticked or, with none, the highlighted one."""
        if self.selected:
            return tuple(option.value for option in self.offered if option.value in self.selected)
        if self.highlighted is None:
            return ()
        return (self.offered[self.highlighted].value,)

    def mark(self, named: Sequence[str]) -> None:
        """Tick what is selected or, with nothing, what the typed text names."""
        ticked = self.selected or named
        marks = []
        for index, option in enumerate(self.offered):
            pointer = "▸ " if index == self.highlighted else "  "
            marks.append(pointer + ("[x] " if option.value in ticked else "[ ] "))
        _replace_prompts(self, _prompts(self.offered, marks, numbered=self._numbered))

    def render_line(self, y: int) -> Strip:
        """Without Textual's tick box, which always holds an X."""
        return super().render_line(y).crop_extend(_BUTTON, _BUTTON + self.size.width, self.rich_style)
