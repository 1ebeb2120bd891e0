"""Pictures of the session screen. Each test also asserts what its picture must say."""

import pytest

from dsh_tui.i18n import use_language
from dsh_tui.store.settings import Settings
from tests.support import until
from tests.support.logs import GATE_TOOLS, Log
from tests.support.screens import screen_text, session_app, shown

SIZES = [(120, 40), (80, 24), (40, 20)]
PLAN = {
    "schema": ("Define the schema", []),
    "reader": ("Parse the CSV", ["schema"]),
    "money": ("货币换算", ["schema"]),
    "merge": ("Merge the prices", ["reader", "money"]),
    "audit": ("Audit invoices", ["money"]),
    "release": ("Release", ["merge", "audit"]),
}


@pytest.fixture
def night():
    """A supervised task in full swing, with a subagent that recovered from its token limit."""
    log = Log(session_id="session-3f2a9c1e").title("Import supplier prices").offer(*GATE_TOOLS)
    log.add("request/context", model="deepseek-flash", contextWindow=1_000_000)
    stages = [{"id": name, "title": title, "dependsOn": needs} for name, (title, needs) in PLAN.items()]
    log.prompt("Import the suppliers' price lists into the catalogue")
    log.task("awaiting-approval", {name: [] for name in PLAN}, stages=stages, objective="Import supplier prices").end()
    log.task("active")
    for node, finding in [("schema", "Prices are exact decimals."), ("money", "Rounding follows each currency.")]:
        log.prompt("Continue with the next node.", "task-supervisor").task(runs={node: "running"})
        log.time += 900_000
        log.reply(f"The {node} node is ready.", tokens=(61_000, 4200)).end()
        log.task(runs={node: "passed"}).job(
            node, "applied", stage=node, decision={"verdict": "pass", "finding": finding}
        )
    child = log.child("Scan old invoices", session_id="c1").turn(end="max-tokens")
    child.prompt("Go on", "subagent-watchdog", form="relay").reply(tokens=(31_000, 900)).end().flush()
    log.prompt("Continue with the next node.", "task-supervisor").task(runs={"reader": "running"})
    log.call("Aurorix_wait").result().reply("Waiting for the import test to finish.").end()
    log.prompt("Is the test done?", "plugin:task-gate").call(command="pytest -q tests/reader")
    log.time += 2200
    log.result("1 failed\n[exit code: 1]")
    log.reply("Fixing the **byte order mark** in the header.", "Excel writes a BOM first.", tokens=(182_000, 700))
    log.call("edit", file_path="reader.py", old_string='open(path, "r")', new_string='open(path, encoding="utf-8-sig")')
    log.result("The file reader.py has been updated.").call(command="pytest -q")
    log.time += 12_000
    with log.held():
        yield log


def after(*keys, says):
    async def run(pilot):
        app, screen = pilot.app, pilot.app.screen
        await until(lambda: screen.context and screen.context.link.message)
        await until(lambda: screen.board.plan.drawing.drawing or not screen.board.plan.display)
        if screen.board.arrangement == "wide":
            await until(lambda: screen_text(app).count("Parse the CSV") == 2)
        await pilot.press(*keys)
        await shown(app, *says)
        await until(lambda: "\n│ …" not in screen_text(app))

    return run


@pytest.mark.parametrize("size", SIZES, ids=lambda size: "x".join(map(str, size)))
@pytest.mark.parametrize(("language", "status"), [("en", "WORKING"), ("zh", "工作中")], ids=["en", "zh"])
def test_session(snap_compare, night, size, language, status):
    use_language(language)
    run = after(says=[status, "Import supplier prices", "pytest -q"])
    assert snap_compare(session_app(night), terminal_size=size, run_before=run)


@pytest.mark.parametrize(
    "settings",
    [Settings(theme="light"), Settings(theme="colour-blind"), Settings(ascii=True)],
    ids=["light", "colour-blind", "ascii"],
)
def test_looks(snap_compare, night, settings):
    run = after(says=["* WORKING" if settings.ascii else "● WORKING", "Plan 2/6"])
    assert snap_compare(session_app(night, settings), terminal_size=(120, 40), run_before=run)


WINDOWS = {
    "row": (["up", "enter"], '+open(path, encoding="utf-8-sig")'),
    "node": (["tab", "enter"], "attempt 1 · running"),
    "time": (["u"], "planning and waiting"),
    "since-you-left": (["w"], "Nodes passed (2)"),
    "past": (["home", "right_square_bracket", "right_square_bracket"], "NEEDS YOU"),
}


@pytest.mark.parametrize("name", WINDOWS)
def test_window(snap_compare, night, name):
    keys, text = WINDOWS[name]
    assert snap_compare(session_app(night), terminal_size=(80, 24), run_before=after(*keys, says=[text]))
