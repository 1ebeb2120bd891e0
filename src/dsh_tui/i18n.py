"""Translation of our own words. Text from logs is never translated."""

import gettext
from collections.abc import Mapping
from pathlib import Path
from typing import Any

DOMAIN = "dshmon"
LOCALES = Path(__file__).with_name("locale")

_catalogue = gettext.NullTranslations()


def use_language(language: str) -> None:
    """Switch to `en` or `zh`, or with `auto` to what the locale asks for."""
    global _catalogue
    _catalogue = gettext.translation(DOMAIN, LOCALES, None if language == "auto" else [language], fallback=True)


def current_language() -> str:
    """The language in use: `en` or `zh`, never `auto`."""
    return _catalogue.info().get("language", "en")


def _(message: str) -> str:
    if not message:
        return ""  # gettext would give the catalogue's header
    return _catalogue.gettext(message)


def words_for(table: Mapping[Any, str], key: object) -> str:
    """The translation of a table's message for the key, or nothing if the table has none."""
    message = table.get(key) or ""
    return _(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue.ngettext(singular, plural, count)


def N_(message: str) -> str:
    """Mark a message in a table for extraction; `_` translates it when it is shown."""
    return message
