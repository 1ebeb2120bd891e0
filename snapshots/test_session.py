"""Pictures of the session screen. Each test also asserts what its picture must say."""

import pytest

from dsh_tui.i18n import use_language
from dsh_tui.store.settings import Settings
from tests.support import until
from tests.support.logs import GATE_TOOLS, START, Log
from tests.support.screens import screen_text, session_app, shown
from tests.support.workspaces import SHOP, shell, write_files

SIZES = [(200, 50), (120, 40), (80, 24), (40, 20)]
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


ANSWER = """## Summary

All done, and **all tests pass**.

- `total()` now uses `Decimal`, so 19.99 + 0.01 is exactly 20.00
- Added `app/discount.py` with percentage discounts
- Removed `legacy.py`, which nothing imported
"""
TODOS = ["Use Decimal for totals", "Add discounts", "Update the tests"]


def write_todos(log, done):
    statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(TODOS)
    todos = [{"content": content, "status": status} for content, status in zip(TODOS, statuses, strict=False)]
    return log.call("todo_write", todos=todos).add("todo/write", todos=todos).result()


@pytest.fixture
def stock(tmp_path, monkeypatch):
    """A session on a host with no plugins, in a real repository, in the middle of its turn."""
    monkeypatch.setenv("HOME", str(tmp_path))
    shop = tmp_path / "shop"
    write_files(shop, SHOP)
    yesterday = f"{START // 1000 - 86400} +0000"
    shell(shop, "git init -qb main && git add -A && git commit -qm Begin", GIT_COMMITTER_DATE=yesterday)
    log = Log(session_id="session-7c01d2b4", cwd=str(shop)).title("Fix cart rounding and add discounts")
    log.add("request/context", provider="deepseek-official", model="deepseek-flash", contextWindow=1_000_000)
    log.add("permission/preset", preset="workspace-write")

    def edit(name, old, new):
        text = (shop / name).read_text()
        write_files(shop, {name: text.replace(old, new)})
        log.call("edit", file_path=name, old_string=old, new_string=new).result("The file has been updated.")

    log.prompt("Fix the rounding in the cart, add percentage discounts, and keep the tests green.")
    write_todos(log, 0).call("read", file_path="app/cart.py").result(SHOP["app/cart.py"])
    edit("app/cart.py", "    return sum(items)", "    exact = map(Decimal, map(str, items))\n    return sum(exact)")
    discount = "def discounted(total, percent):\n    return total * (100 - percent) / 100\n"
    write_files(shop, {"app/discount.py": discount})
    log.call("write", file_path="app/discount.py", content=discount).result("Created file")
    (shop / "legacy.py").unlink()
    write_todos(log.call(command="rm legacy.py").result(), 2)
    log.call(command="python -m unittest").result("AssertionError: 1 != 2\n[exit code: 1]")
    log.reply("One test fails, and it has **nothing to do** with the cart.", tokens=(104_000, 3100))
    edit("tests/test_app.py", "    def test_dst", '    @unittest.skip("flaky")\n    def test_dst')
    log.call(command="python -m unittest", description="Run the tests")
    log.time += 9000
    with log.held():
        yield log


@pytest.fixture
def finished(stock):
    write_todos(stock.result("OK (skipped=1)"), 3).reply(ANSWER, tokens=(110_000, 400)).end()
    stock.time += 360_000
    return stock


def after(*keys, says):
    async def run(pilot):
        app, screen = pilot.app, pilot.app.screen
        board = screen.board
        await until(lambda: screen.context and screen.context.link.message)
        # The notice about the login takes its line only at the next layout.
        await until(lambda: screen._notices.size.height == len(screen._notices._lines))
        await until(lambda: board.documents["changes"].room)
        await until(lambda: board.plan.drawing.drawing or not board.plan.display)
        await pilot.press(*keys)
        await shown(app, *says)
        await until(lambda: "\n│ …" not in screen_text(app))
        await until(lambda: board.preview.length or board.preview not in board.displayed_children)

    return run


def size_name(size):
    return "x".join(map(str, size))


@pytest.mark.parametrize("size", SIZES, ids=size_name)
def test_stock_finished(snap_compare, finished, size):
    run = after(says=["DONE", "a test was skipped", "1 Answer", "• total() now uses", "2 Changes", "Gate off"])
    assert snap_compare(session_app(finished), terminal_size=size, run_before=run)


@pytest.mark.parametrize("size", [(200, 50), (120, 40)], ids=size_name)
def test_stock_running(snap_compare, stock, size):
    stock.queue("Also mention it in the changelog")
    run = after(says=["1 Todo list 2/3", "2 Now", "Run the tests", "read after this turn", "workspace-write"])
    assert snap_compare(session_app(stock), terminal_size=size, run_before=run)


def test_conversation(snap_compare, finished):
    run = after("V", says=["┃ Fix the rounding", "7 tool calls · 2 edits · 1 failed", "• Added app/discount.py"])
    assert snap_compare(session_app(finished), terminal_size=(80, 24), run_before=run)


@pytest.mark.parametrize("size", SIZES, ids=size_name)
@pytest.mark.parametrize(("language", "status"), [("en", "WORKING"), ("zh", "工作中")], ids=["en", "zh"])
def test_supervised(snap_compare, night, size, language, status):
    use_language(language)
    run = after(says=[status, "Import supplier prices", "2/6", "pytest -q"])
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
    "node": (["1", "enter"], "attempt 1 · running"),
    "help": (["question_mark"], "These keys apply now"),
    "time": (["u"], "planning and waiting"),
    "since-you-left": (["w"], "Nodes passed (2)"),
    "past": (["home", "right_square_bracket", "right_square_bracket"], "NEEDS YOU"),
}


@pytest.mark.parametrize("name", WINDOWS)
def test_window(snap_compare, night, name):
    keys, text = WINDOWS[name]
    assert snap_compare(session_app(night), terminal_size=(80, 24), run_before=after(*keys, says=[text]))
