"""The model of the demo's plain session: a long job with slow tools, a todo list and one question."""

from dataclasses import replace

from dsh_tui.demo.model import Step
from dsh_tui.demo.progress import COMPLETE, declare, next_step
from dsh_tui.demo.replies import Reply, bash, call

TITLE = "Demo: migrate the orders database 迁移订单库"
PROMPT = "Move the orders to the new database, one year at a time, and check the result."
CLOSING = "The orders are migrated:\n\n- every year was copied\n- the indexes are rebuilt\n- the row counts match"
SECONDS_PER_TOOL = 12

QUESTION = {
    "id": "old-tables",
    "header": "Old tables",
    "question": "What should happen to the old tables? 旧表如何处理？",
    "options": [
        {"label": "Keep them", "description": "Read-only, for 30 days"},
        {"label": "Archive them", "description": "Frees 41 GB now"},
    ],
}


def migration(pace: float) -> Step:
    def slow(description: str, output: str) -> Reply:
        return bash(f"sleep {SECONDS_PER_TOOL * pace:g}; echo '{output}'", description)

    def copy(years: range) -> list[Reply]:
        return [slow(f"Copy the orders of {year}", f"{year}: {(year - 2009) * 48_311} rows") for year in years]

    work = {
        "Back up the database 备份": [slow("Back up the database 备份数据库", "orders.dump: 41 GB")],
        "Copy the early years": copy(range(2011, 2022)),
        "Decide on the old tables": [call("ask_user_question", questions=[QUESTION])],
        "Copy the recent years": copy(range(2022, 2027)),
        "Rebuild indexes and verify 校验": [slow("Rebuild the indexes", "7 indexes"), slow("Count the rows", "equal")],
    }
    steps = []
    for done, (todo, tools) in enumerate(work.items()):
        steps += [replace(_todos(list(work), done), text=f"Next: **{todo}**.", delay=0.1 * pace), *tools]
    steps.append(_todos(list(work), len(work)))
    return lambda request: next_step(request, "migrate", steps, may_skip=True) or declare(request, COMPLETE, CLOSING)


def _todos(names: list[str], done: int) -> Reply:
    statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(names)
    todos = [{"content": name, "status": status} for name, status in zip(names, statuses, strict=False)]
    return call("todo_write", todos=todos)
