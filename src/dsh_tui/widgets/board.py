"""The panes of the session screen, put where `views.arrangement` says."""

from functools import partial

from textual.app import ComposeResult
from textual.geometry import Size
from textual.widget import Widget

from dsh_tui.i18n import _
from dsh_tui.text import Line
from dsh_tui.views.arrangement import FRAME, PaneRequest, Rectangle, arrange, with_preview, word_lines
from dsh_tui.views.document import Room, ViewContext
from dsh_tui.views.keys import PANE_NUMBERS, key_labels
from dsh_tui.views.panes import PANES, PLAN_FOLLOWS
from dsh_tui.widgets.document_pane import DocumentPane
from dsh_tui.widgets.keymap import bind
from dsh_tui.widgets.paint import Lines, set_title
from dsh_tui.widgets.plan_pane import PlanPane
from dsh_tui.widgets.timeline_view import RowPreview, TimelineView

# On a board with fewer rows, a pane that is selected fills it.
_CRAMPED = 19
# With fewer than this, the timeline does too.
_TINY = 12
_NARROW = 60
_TIMELINE_SHARE = 0.34
_TIMELINE_SHARE_WITH_GRAPH = 0.25
_SHORTEST_TIMELINE = 5
# Their words come first, so that they are always in sight.
_NEVER_LEFT_OUT = ("pause", "gate", "watchdog")

_Pane = PlanPane | DocumentPane


def _is_optional(pane: _Pane) -> bool:
    return pane.id not in _NEVER_LEFT_OUT


class Board(Widget):
    """The body of the session screen.

    From the top: the panes that have something to say, a line of words for the others, and the timeline.
    """

    BLANK = True  # its panes cover it
    BINDINGS = [
        *(bind(f"pane.{number}", f"go_to({number})") for number in PANE_NUMBERS),
        bind("pane.next", "cycle(1)"),
        bind("pane.previous", "cycle(-1)"),
        bind("pane.zoom", "zoom"),
        bind("timeline.preview", "toggle_preview"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.plan = PlanPane()
        self.documents = {pane.id: DocumentPane(pane) for pane in PANES}
        self.timeline = TimelineView(id="timeline", classes="pane")
        self.preview = RowPreview()
        self.current: Widget = self.timeline
        self.zoomed = False
        self._all_panes: list[_Pane] = list(self.documents.values())
        self._all_panes.insert(list(self.documents).index(PLAN_FOLLOWS) + 1, self.plan)
        self._words = Lines(id="words")
        self._timeline_summary: Line = []
        self._timeline_note = ""
        self._previews = True
        self._has_browsed = False
        self._room = Size(0, 0)
        self._placed: dict[Widget, Rectangle] = {}
        # While the same panes have frames, none gives height back, or the screen would jump at every tool call.
        self._tallest: dict[tuple[str, int], int] = {}
        self._tallest_among: list[Widget] = []

    def compose(self) -> ComposeResult:
        """Mounting is slow, so the other panes wait until they get a frame. One that loads must be here to say so."""
        loading = [pane for pane in self.documents.values() if pane.pane.reload_on]
        for widget in (self.plan, *loading, self._words, self.timeline):
            widget.display = widget is self.timeline
            yield widget

    @property
    def _panes(self) -> list[_Pane]:
        """Those that have anything to say, the most important first."""
        return sorted((pane for pane in self._all_panes if pane.room), key=lambda pane: -pane.room)

    @property
    def numbered(self) -> list[Widget]:
        """The panes that a number leads to. It does not depend on whether they fit."""
        return [*(pane for pane in self._panes if pane.room >= Room.SMALL), self.timeline]

    @property
    def concern(self) -> str:
        """The first reason to look twice that a pane has found."""
        return next((pane.content.concern for pane in self.documents.values() if pane.content.concern), "")

    def show(self, context: ViewContext, room: Size) -> None:
        """`room` is the size that the board is about to have. Were it to wait for that, all would be painted twice."""
        if room != self._room:
            self._room = room
            self._tallest = {}
        for pane in self._all_panes:
            pane.show_context(context)
        if isinstance(self.current, DocumentPane) and self.current.room == Room.NONE:
            self.select(self.timeline)
        self.rearrange()

    def describe_timeline(self, summary: Line, note: str) -> None:
        self._timeline_summary = summary
        self._timeline_note = note
        self._retitle()

    def select(self, pane: Widget) -> None:
        self.current = pane
        self.rearrange()
        focusable = self.plan.drawing if pane is self.plan else pane
        focusable.focus(scroll_visible=False)

    def rearrange(self) -> None:
        if not self._room:
            return
        if self.numbered != self._tallest_among:
            self._tallest_among = self.numbered
            self._tallest = {}
        places, words = self._places_and_words()
        picture = self.plan.drawing.picture
        self.plan.draw_at(places[self.plan].width if self.plan in places else 0)
        if self.plan.drawing.picture is not picture:
            places, words = self._places_and_words()  # the picture tells the plan's height
        self._words.show(words)
        self._move(places)
        self._retitle()
        if self.preview in places:
            self.preview.follow(self.timeline)

    def _places_and_words(self) -> tuple[dict[Widget, Rectangle], list[Line]]:
        """The words' height and the frames that fit depend on each other. A second round settles it."""
        width, height = self._room
        places = self._places(width, height, 1)
        words = self._word_lines(places, width)
        if len(words) > 1:
            places = self._places(width, height, len(words))
            words = self._word_lines(places, width, len(words))
        return places, words

    def _places(self, width: int, height: int, word_rows: int) -> dict[Widget, Rectangle]:
        rest = max(height - word_rows, 1)
        places: dict[Widget, Rectangle] = {}
        if self.zoomed or height < _TINY or (height < _CRAMPED and self.current is not self.timeline):
            places[self._words] = Rectangle(0, 0, width, word_rows)
            area = Rectangle(0, word_rows, width, rest)
            if self.current is self.plan:
                self.plan.allow(rest)
            if self.current is not self.timeline:
                return places | {self.current: area}
        else:
            draws_graph = self.plan.is_graph and self.plan.room == Room.LARGE
            share = _TIMELINE_SHARE_WITH_GRAPH if draws_graph else _TIMELINE_SHARE
            for_timeline = min(int(height * share), self.timeline.length + FRAME)
            places = self._frames(width, rest - max(for_timeline, _SHORTEST_TIMELINE))
            top = max((place.y + place.height for place in places.values()), default=0)
            places[self._words] = Rectangle(0, top, width, word_rows)
            area = Rectangle(0, top + word_rows, width, rest - top)
        places[self.timeline] = area
        if self._previews and self.timeline.row is not None:
            is_browsing = not self.timeline.following
            self._has_browsed |= is_browsing
            timeline, preview = with_preview(area, is_browsing=is_browsing, has_browsed=self._has_browsed)
            if preview:
                places |= {self.timeline: timeline, self.preview: preview}
        return places

    def _frames(self, width: int, height: int) -> dict[Widget, Rectangle]:
        panes = {str(pane.id): pane for pane in self._panes}
        requests = [
            PaneRequest(name, pane.room, partial(self._height_at, pane), pane is self.plan and self.plan.is_graph)
            for name, pane in panes.items()
        ]
        selected = str(self.current.id)
        # A graph's shape depends on the height that it may have, so that is found before the graph is measured.
        greedy = [each._replace(height_at=lambda _width: height) if each.is_graph else each for each in requests]
        if most := arrange(greedy, width, height, selected).get("plan"):
            self.plan.allow(most.height)
        return {panes[name]: place for name, place in arrange(requests, width, height, selected).items()}

    def _height_at(self, pane: _Pane, width: int) -> int:
        key = (str(pane.id), width)
        height = max(pane.height_at(width), self._tallest.get(key, 0))
        if pane is not self.plan:
            self._tallest[key] = height
        return height

    def _word_lines(self, places: dict[Widget, Rectangle], width: int, most_lines: int = 0) -> list[Line]:
        panes = sorted((pane for pane in self._panes if pane not in places), key=_is_optional)
        words: list[Line] = []
        for pane in panes:
            word: Line = [(self._number(pane), "accent"), (pane.title, "")]
            if pane.summary:
                word += [(" ", ""), *pane.summary]
            words.append(word)
        if self.timeline not in places:
            at = sum(pane.id in _NEVER_LEFT_OUT or pane.room > Room.WORD for pane in panes)
            words.insert(at, [(self._number(self.timeline), "accent"), (_("Timeline"), "")])
        is_crowded = width < _NARROW and (self.timeline not in places or any(pane.room > Room.WORD for pane in panes))
        return word_lines(words, width - 2, most_lines or (3 if is_crowded else 2))

    def _number(self, pane: Widget) -> str:
        """Its key and a space, if it has one."""
        numbered = self.numbered[: len(PANE_NUMBERS)]
        if pane in numbered and (labels := key_labels(f"pane.{numbered.index(pane) + 1}")):
            return labels[0] + " "
        return ""

    def _move(self, places: dict[Widget, Rectangle]) -> None:
        if places == self._placed:
            return
        self._placed = places
        newcomers = [widget for widget in places if widget not in self.children]
        for widget in (*self.children, *newcomers):
            widget.display = widget in places
            if place := places.get(widget):
                widget.styles.offset = (place.x, place.y)
                widget.styles.width = place.width
                widget.styles.height = place.height
        if newcomers:
            self.mount_all(newcomers)

    def _retitle(self) -> None:
        for pane in self._panes:
            if pane in self._placed:
                set_title(pane, self._number(pane) + pane.title, summary=pane.summary)
        title = self._number(self.timeline) + _("Timeline")
        set_title(self.timeline, title, self._timeline_note, summary=self._timeline_summary)

    def on_document_pane_loaded(self) -> None:
        self.refresh_bindings()

    def on_plan_pane_changed(self) -> None:
        self.rearrange()

    def on_timeline_view_moved(self) -> None:
        self.rearrange()

    def on_descendant_focus(self) -> None:
        focused = next((pane for pane in (*self._panes, self.timeline) if pane.has_focus_within), self.current)
        if focused is not self.current:
            self.current = focused
            self.rearrange()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "go_to" or parameters[0] in range(len(self.numbered) + 1)

    def action_go_to(self, number: int) -> None:
        self.select(self.numbered[number - 1])

    def action_cycle(self, step: int) -> None:
        quiet = sorted((pane for pane in self._panes if pane.room == Room.WORD), key=_is_optional)
        order = [*self.numbered[:-1], *quiet, self.timeline]
        at = order.index(self.current) if self.current in order else -1
        self.select(order[(at + step) % len(order)])

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self.rearrange()

    def action_toggle_preview(self) -> None:
        self._previews = not self._previews
        self.rearrange()
