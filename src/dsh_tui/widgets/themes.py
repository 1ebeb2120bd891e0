"""The colour themes."""

from textual.theme import Theme


def _theme(name: str, *, dark: bool, primary: str, good: str, warn: str, bad: str) -> Theme:
    if dark:
        background = "#14171c"
        panel = "#232831"
        foreground = "#dde1e6"
    else:
        background = "#fbfbf9"
        panel = "#e6e8ec"
        foreground = "#1f2328"
    tones = {"text-primary": primary, "text-success": good, "text-warning": warn, "text-error": bad}
    return Theme(
        name,
        primary,
        success=good,
        warning=warn,
        error=bad,
        accent=primary,
        foreground=foreground,
        background=background,
        surface=background,
        panel=panel,
        dark=dark,
        variables=tones,
    )


THEMES = [
    _theme("dark", dark=True, primary="#6cb6ff", good="#6bd18a", warn="#f0be5a", bad="#ff7b72"),
    _theme("light", dark=False, primary="#0b5cad", good="#17722f", warn="#8a5a00", bad="#c0222e"),
    # Okabe and Ito's colours, which stay apart under each common kind of colour blindness.
    _theme("colour-blind", dark=True, primary="#cc79a7", good="#56b4e9", warn="#f0e442", bad="#e69f00"),
]
