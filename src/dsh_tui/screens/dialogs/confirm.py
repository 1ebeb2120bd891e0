"""An offer, and a key for each of its choices."""

from textual import events

from dsh_tui.actions.offer import ActionOffer
from dsh_tui.app import WORD_GAP_S
from dsh_tui.i18n import _
from dsh_tui.screens.dialogs.dialog import Dialog
from dsh_tui.text import Line
from dsh_tui.views.offer import offer_lines
from dsh_tui.views.plan import repair_marks, task_graph

REPLY_KEY = "i"


class ConfirmDialog(Dialog[str]):
    """Returns the key that was pressed. `offer` is what the user had in front of them then.

    If a `deliberate` key opened it, an answer that comes before it is armed counts too, unless more of a word follows.
    """

    def __init__(self, offer: ActionOffer, name: str | None = None, *, deliberate: bool = False) -> None:
        super().__init__(name=name)
        self.offer = offer
        self._expects_answer = deliberate
        self._early: str | None = None

    def show(self, offer: ActionOffer) -> None:
        before, self.offer = self.offer, offer
        if offer.terms != before.terms:
            self.error = _("This has just changed. Read it again.")
            self.body.go(0)
            self._expects_answer, self._early = False, None
            self.disarm()
        elif offer != before:
            self.redraw()

    @property
    def heading(self) -> str:
        return self.offer.title

    def lines(self, width: int) -> list[Line]:
        return [*self._graph(width), *offer_lines(self.offer)]

    def _graph(self, width: int) -> list[Line]:
        plan, repair = self.offer.plan, self.offer.repair
        if not (plan and repair):
            return []
        from dsh_tui.dag.draw import draw

        plan_graph = task_graph(plan)
        marks = plan_graph.marks | repair_marks(repair.root_node_ids, repair.affected_node_ids)
        drawing = draw(plan_graph.nodes, "lanes", width=width)
        return [*(drawing.row(y, marks, None) for y in range(drawing.height)), []]

    def hints(self) -> list[tuple[str, str]]:
        reply = [(REPLY_KEY, _("Reply"))] if self.offer.reply else []
        return [*((choice.key, choice.label) for choice in self.offer.choices), *reply]

    def press(self, event: events.Key) -> bool:
        is_first, self._expects_answer, self._early = self._expects_answer, False, None
        if self.armed and event.key in ("enter", *dict(self.hints())):
            self._answer(event.key)
            return True
        if event.is_printable or event.key == "enter":
            self.disarm()
        if is_first and event.key in dict(self.hints()) and event.time > self.body.painted_at:
            self._early = event.key
            self._later("early", WORD_GAP_S, lambda: self._answer(self._early) if self._early else None)
        return False

    def on_paste(self) -> None:
        self._expects_answer, self._early = False, None

    def _answer(self, key: str) -> None:
        if key == "y" and self.offer.in_full and self.body.below:
            self.error = _("There is more below. Space shows it.")
            self.disarm()
        elif not self.gone:
            self.close(None if key == "enter" else key)

    def retitle(self) -> None:
        super().retitle()
        if self.error and self.offer.in_full and self.body.scroll_offset.y and not self.body.below:
            self.error = ""
            self.redraw()
