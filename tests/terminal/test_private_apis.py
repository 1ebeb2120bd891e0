"""Each use of a library's private API: that it is in terminal/, and that the library still behaves as it assumes."""

import ast
import inspect
from pathlib import Path

import pytest
from textual._context import active_app
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers import linux_driver
from textual.drivers.linux_driver import LinuxDriver
from textual.screen import ModalScreen, Screen
from textual.widgets import Input, OptionList, SelectionList, TextArea

import dsh_tui
from dsh_tui.terminal import driver
from dsh_tui.terminal.app import TerminalApp

SOURCE = Path(dsh_tui.__file__).parent
# Each has a test below.
TESTED = {
    "textual._xterm_parser",
    *("_context", "_driver", "_exception", "_fatal_error", "_handle_exception", "_keymap", "_load_screen_css"),
    *("_file", "_get_terminal_size", "_loop", "_app", "_run_input_thread", "_writer_thread"),
}


def private_names(*classes):
    """What Textual's classes define or set on their instances."""
    names = set()
    for base in {base for each in classes for base in each.__mro__ if base.__module__.startswith("textual")}:
        names |= set(vars(base))
        for function in filter(inspect.isfunction, vars(base).values()):
            if function.__name__ == "__init__":
                names |= set(function.__code__.co_names)
    return {name for name in names if name.startswith("_") and not name.endswith("__")} - {"_", "_replace"}


def private_uses(path, of_widgets):
    tree = ast.parse(path.read_text())
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] in ("textual", "rich"):
            if "._" in node.module or any(alias.name.startswith("_") for alias in node.names):
                yield node.module
        elif isinstance(node, ast.Attribute) and node.attr in of_widgets and ast.unparse(node.value) != "self":
            yield node.attr
        elif isinstance(node, ast.ClassDef):
            module = __import__(f"dsh_tui.{'.'.join(path.relative_to(SOURCE).with_suffix('').parts)}", fromlist="_")
            own = getattr(module, node.name, object)
            inherited = private_names(own) if isinstance(own, type) else set()
            for inner in ast.walk(node):
                name = inner.name if isinstance(inner, ast.FunctionDef | ast.AsyncFunctionDef) else None
                if isinstance(inner, ast.Attribute) and ast.unparse(inner.value) == "self":
                    name = inner.attr
                if name in inherited:
                    yield name


def test_private_apis_are_used_only_in_terminal_and_only_those_tested_here():
    of_widgets = private_names(App, Screen, ModalScreen, Input, TextArea, OptionList, SelectionList)
    found = {}
    for path in SOURCE.rglob("*.py"):
        text = path.read_text()
        if "textual" in text or "rich" in text or "dsh_tui.widgets" in text or "dsh_tui.app" in text:
            for name in private_uses(path, of_widgets):
                found.setdefault(name, set()).add(str(path.relative_to(SOURCE)))
    outside = {name: files for name, files in found.items() if any(not file.startswith("terminal/") for file in files)}
    assert outside == {}
    assert set(found) == TESTED


def test_the_parser_takes_a_sequence_in_pieces():
    parser = XTermParser()
    assert list(parser.feed("\x1b[")) == []
    assert [event.key for event in parser.feed("A")] == ["up"]


@pytest.mark.parametrize("sequence", driver._INSTEAD)
def test_the_driver_still_writes_each_sequence_that_we_replace(sequence):
    written = []
    app = App()
    real = LinuxDriver.__new__(LinuxDriver)
    vars(real).update(_app=app, _mouse=True, write=written.append, flush=lambda: None)
    real._enable_mouse_support()
    real._disable_mouse_support()
    real._query_in_band_window_resize()
    # The keyboard protocol is asked for amid the setting up of a real terminal, so only its parts can be looked at.
    assert 'self.write(f"\\x1b[>{KITTY_PROTOCOL_FLAG}u")' in inspect.getsource(LinuxDriver.start_application_mode)
    flags = (
        linux_driver.KITTY_DISAMBIGUATE_ESCAPE_CODES
        | linux_driver.KITTY_REPORT_ALL_KEYS
        | linux_driver.KITTY_REPORT_ASSOCIATED_TEXT
    )
    assert sequence in [*written, f"\x1b[>{flags}u"]


@pytest.mark.parametrize(
    ("name", "used_in"),
    [
        ("_file", LinuxDriver.start_application_mode),
        ("_writer_thread", LinuxDriver.write),
        ("_run_input_thread", LinuxDriver.start_application_mode),
        ("_get_terminal_size", LinuxDriver.start_application_mode),
        ("_loop", LinuxDriver.send_message),
        ("_app", LinuxDriver.send_message),
    ],
)
def test_the_driver_still_goes_through_what_we_override_or_read(name, used_in):
    assert f"self.{name}" in inspect.getsource(used_in)


async def test_the_apps_context_driver_and_keymap(monkeypatch):
    app = TerminalApp(ascii_only=False)
    with app._context():
        assert active_app.get() is app
    async with app.run_test():
        written = []
        monkeypatch.setattr(app._driver, "write", written.append)
        app.set_terminal_title("cart")
        app.set_keymap({"quit": "Q"})
        assert (written[-1], "quit" in app._keymap) == ("\x1b]2;cart\x07", True)


async def test_an_error_is_kept_and_textual_prints_no_report(capsys):
    app = TerminalApp(ascii_only=False)
    error = KeyError("hunter2")

    async def crash(_pilot):
        app.crash(error)

    await app.run_async(headless=True, auto_pilot=crash)
    assert (app.failure, app.return_code, capsys.readouterr().err) == (error, 1, "")


async def test_the_default_screen_gets_its_stylesheet():
    class Styled(Screen):
        CSS = "Styled { padding: 3; }"

    class WithStyles(TerminalApp):
        def get_default_screen(self):
            return self.with_its_styles(Styled())

    async with WithStyles(ascii_only=False).run_test() as pilot:
        assert pilot.app.screen.styles.padding.top == 3
