"""The window that shows the conversation."""

from dsh_tui.i18n import _
from dsh_tui.screens.popups import DocumentScreen
from dsh_tui.screens.session.feed import Feed
from dsh_tui.timeline.index import Timeline
from dsh_tui.views.conversation import EARLIER, Conversation
from dsh_tui.views.document import Document
from dsh_tui.widgets.document_view import DocumentView
from dsh_tui.widgets.keymap import bind


class ConversationScreen(DocumentScreen):
    """Opens at the newest message, and stays there as more arrive until the reader scrolls away."""

    BINDINGS = [bind("conversation", "dismiss")]

    def __init__(self, feed: Feed, timeline: Timeline) -> None:
        super().__init__(_("Conversation"), self._document, live=True)
        self._feed = feed
        self._timeline = timeline
        self._conversation = Conversation(timeline)
        self._row_count = 0
        self._adds_above = False
        self.view.add_class("-tall")
        self.hints.unhinted = {"conversation"}

    def _document(self, width: int) -> Document:
        if self._feed.snapshot and self._feed.snapshot.timeline is self._timeline:
            self._row_count = self._feed.snapshot.row_count
        return self._conversation.document(self._row_count, width)

    def show(self, rows: Document) -> None:
        view = self.view
        length = view.length
        follows = view.scroll_offset.y + view.size.height >= length
        view.show(rows, wraps=False)
        if self._adds_above and view.length > length:
            self._adds_above = False
            view.call_after_refresh(view.move_to, view.length - length, centre=True)
        elif follows and view.length != length:
            view.call_after_refresh(view.action_last)

    def on_document_view_chosen(self, message: DocumentView.Chosen) -> None:
        if message.target == EARLIER:
            message.prevent_default()
            self._adds_above = True
            self._conversation.show_more()
            self.rebuild()
