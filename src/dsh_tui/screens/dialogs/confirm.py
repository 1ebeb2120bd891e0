"""An offer, and a key for each of its choices."""

from textual import events

from dsh_tui.actions.offer import REPLY_KEY, ActionOffer
from dsh_tui.i18n import _
from dsh_tui.screens.dialogs.dialog import Dialog
from dsh_tui.text import Line
from dsh_tui.views.fit import wrap
from dsh_tui.views.offer import about_lines, offer_lines, sending_lines
from dsh_tui.views.plan import repair_marks, task_graph


class ConfirmDialog(Dialog[str]):
    """Asks for one of an offer's choices.

    Returns the key that was pressed. `offer` is what the user had in front of them then.
    """

    def __init__(self, offer: ActionOffer, name: str | None = None) -> None:
        super().__init__(name=name)
        self.offer = offer

    def on_mount(self) -> None:
        if self.offer.job:
            self.call_after_refresh(self._follow_output)

    def show(self, offer: ActionOffer) -> None:
        before = self.offer
        self.offer = offer
        if offer.terms != before.terms:
            self.error = _("This has just changed. Read it again.")
            self.scroll_text(0)
            self.disarm()
        elif offer != before:
            was_at_end = not self.rows_below
            self.redraw()
            if offer.job and was_at_end:
                self.call_after_refresh(self._follow_output)

    def _follow_output(self) -> None:
        self.scroll_text(self.rows_below + self._body.scroll_offset.y)

    @property
    def heading(self) -> str:
        return self.offer.title

    def lines(self, width: int) -> list[Line]:
        return [*about_lines(self.offer), *self._graph(width), *offer_lines(self.offer, width)]

    def _graph(self, width: int) -> list[Line]:
        """The nodes that a repair would redo."""
        repair = self.offer.repair
        if not (self.offer.plan and repair):
            return []
        from dsh_tui.dag.draw import draw  # slow to import

        plan_graph = task_graph(self.offer.plan)
        marks = plan_graph.marks | repair_marks(repair.root_node_ids, repair.affected_node_ids)
        drawing = draw(plan_graph.nodes, "lanes", width=width)
        return [*(drawing.row(y, marks, None) for y in range(drawing.height)), []]

    def hints(self) -> list[tuple[str, str]]:
        hints = [(choice.key, choice.label) for choice in self.offer.choices]
        if self.offer.reply:
            hints.append((REPLY_KEY, self.offer.reply.text or _("Reply")))
        return hints

    def press(self, event: events.Key) -> bool:
        if self.armed and event.key in ("enter", *dict(self.hints())):
            self._answer(event.key)
            return True
        # Someone is typing, perhaps into the wrong window.
        if event.is_printable or event.key == "enter":
            self.disarm()
        return False

    def _answer(self, key: str) -> None:
        if key == "y" and self._hides_terms():
            self.error = _("There is more below. Space shows it.")
            self.disarm()
        else:
            self.close(None if key == "enter" else key)

    def _hides_terms(self) -> bool:
        """Whether some of what must be seen is out of sight. The small print of what is sent need not be."""
        width = self.line_width
        small_print = sum(len(wrap(line, width)) for line in [[], *sending_lines(self.offer)])
        return self.offer.in_full and self.rows_below > small_print

    def scrolled(self) -> None:
        super().scrolled()
        if self.error and self.offer.in_full and not self._hides_terms():
            self.error = ""
            self.redraw()
