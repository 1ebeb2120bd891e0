"""The least that a Textual app can be: the baseline for start-up."""

from textual.app import App
from textual.widgets import Static


class Bare(App):
    def compose(self):
        yield Static("bare app is up")


if __name__ == "__main__":
    Bare().run()
