"""The catalogues say everything that the source says, and are found at run time."""

import ast
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from dsh_tui.i18n import DOMAIN, LOCALES, _, current_language, ngettext, use_language


def forms(message):
    """A message's singular and plural, or its only form."""
    return (message,) if isinstance(message, str) else tuple(message)


def placeholders(text):
    return {(name, spec, conversion) for _text, name, spec, conversion in Formatter().parse(text) if name is not None}


@pytest.fixture(scope="module")
def extracted():
    return {forms(message) for _file, _line, message, *_rest in extract_from_dir(LOCALES.parent)}


@pytest.fixture(scope="module", params=sorted(LOCALES.glob(f"*/*/{DOMAIN}.po")), ids=lambda path: path.parts[-3])
def catalogue(request):
    with request.param.open("rb") as file:
        return read_po(file, abort_invalid=True)


@pytest.fixture(scope="module")
def messages(catalogue):
    return {forms(message.id): message for message in catalogue if message.id}


def test_every_message_of_the_source_is_in_the_catalogue(extracted, messages):
    assert extracted
    assert extracted - messages.keys() == set(), "run ./run catalogue, then translate these"


def test_no_message_hides_from_the_extractor(extracted):
    """It misses a call inside an f-string, or inside another marked call."""
    marked = {
        node.args[0].value
        for source in LOCALES.parent.rglob("*.py")
        for node in ast.walk(ast.parse(source.read_bytes()))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", "") in ("_", "N_", "ngettext")
        and isinstance(node.args[0], ast.Constant)
    }
    assert marked == {message[0] for message in extracted}


def test_every_message_is_translated(messages):
    assert [source for source, message in messages.items() if message.fuzzy or not all(forms(message.string))] == []


def test_no_message_is_obsolete(extracted, catalogue, messages):
    assert messages.keys() - extracted == set(), "run ./run catalogue"
    assert not catalogue.obsolete


def test_translations_keep_their_placeholders(messages):
    changed = [
        (source, translation)
        for sources, message in messages.items()
        for source in sources
        for translation in forms(message.string)
        if translation and placeholders(translation) != placeholders(source)
    ]
    assert changed == []


def test_choosing_chinese_changes_messages():
    assert _("working") == "working"
    assert current_language() == "en"
    use_language("zh")
    assert current_language() == "zh"
    assert _("working") == "工作中"
    assert ngettext("{count} session", "{count} sessions", 2) == "{count} 个会话"


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "工作中"),
        ({"LANG": "en_US.UTF-8"}, "working"),
        ({"LANGUAGE": "zh_CN", "LANG": "en_US.UTF-8"}, "工作中"),
        ({"LANGUAGE": "en", "LANG": "zh_CN.UTF-8"}, "working"),
        ({}, "working"),
    ],
)
def test_auto_follows_the_locale(monkeypatch, environment, expected):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    use_language("auto")
    assert _("working") == expected
