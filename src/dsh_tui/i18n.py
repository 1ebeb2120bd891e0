"""Translation of our own words. Text from logs is never translated."""

import gettext
from pathlib import Path

DOMAIN = "dshmon"
LOCALES = Path(__file__).with_name("locale")

_catalogue = gettext.NullTranslations()


def use_language(language: str) -> None:
    """Switch to `en` or `zh`, or with `auto` to what the locale asks for."""
    global _catalogue
    _catalogue = gettext.translation(DOMAIN, LOCALES, None if language == "auto" else [language], fallback=True)


def _(message: str) -> str:
    return _catalogue.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue.ngettext(singular, plural, count)


def N_(message: str) -> str:
    """Mark a message in a table for extraction; `_` translates it when it is shown."""
    return message
