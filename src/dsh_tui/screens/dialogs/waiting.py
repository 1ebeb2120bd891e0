"""What stands between the keys and the fleet while an action waits for a host or another machine."""

from textual import events

from dsh_tui.i18n import _
from dsh_tui.screens.dialogs.dialog import Dialog
from dsh_tui.text import Line, one_line


class WaitingDialog(Dialog[None]):
    """Stands in while an action's first dialog is prepared.

    Swallows what is typed ahead for the action's own dialogs. In the fleet, those letters would be actions.
    """

    def __init__(self, title: str, about: str) -> None:
        super().__init__()
        self._title = title
        self._about = about

    @property
    def heading(self) -> str:
        return self._title

    def lines(self, width: int) -> list[Line]:
        return [[(one_line(self._about), "bold")], [("○ " + _("asking its host…"), "dim")]]

    def hints(self) -> list[tuple[str, str]]:
        return []

    def press(self, event: events.Key) -> bool:
        return event.is_printable

    def stand_back(self) -> None:
        """Go on swallowing keys between one dialog and the next, but out of sight."""
        self._frame.display = False
