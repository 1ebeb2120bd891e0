"""The demo's ordinary sessions: what each was asked, in which project, and what its scripted model does."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from dsh_tui.demo import sources
from dsh_tui.demo.replies import Reply, Request, afresh, bash, call, edit, write
from dsh_tui.i18n import _

_COMPLETE = "Aurorix_complete"
_SECONDS_PER_YEAR = 20
# Enough for the loop to be steered once and then paused. After a resume the model finds the cause.
_LOOP_ROUNDS = 13


@dataclass(frozen=True)
class Story:
    """A scripted model. It finds its place from the conversation, so it carries on after any interruption."""

    project: str
    files: Mapping[str, str]
    title: str
    prompt: str
    steps: Sequence[Reply]
    closing: str
    # Said instead of the closing if the last step was refused.
    refused: str = ""
    # Only a confined session asks for approvals.
    confined: bool = False

    def __call__(self, request: Request) -> Reply:
        called = [block["name"] for block in request.blocks("assistant") if block["type"] == "tool_use"]
        if len(called) < len(self.steps):
            return afresh(self.steps[len(called)])
        if len(called) > len(self.steps) + 1 or request.body["messages"][-2]["content"][-1]["type"] == "text":
            return standing_by(request)
        results = [block for block in request.blocks("user") if block["type"] == "tool_result"]
        was_refused = self.refused and results[len(self.steps) - 1].get("is_error")
        return _finish(request, self.refused if was_refused else self.closing)


def standing_by(request: Request) -> Reply:
    """The answer to whatever the script does not foresee."""
    return _finish(request, _("I am the demo's scripted model, so I cannot take on new work."))


def _finish(request: Request, words: str) -> Reply:
    """Declare the work complete to the gate, and then say the last words."""
    has_declared = any(block.get("name") == _COMPLETE for block in request.blocks("assistant")[-1:])
    if has_declared or _COMPLETE not in request.tools:
        return Reply(words)
    return call(_COMPLETE)


def stories(pace: float) -> list[Story]:
    return [_doubtful_success(), _long_job(pace), _loop(), _question(), _approval()]


def _doubtful_success() -> Story:
    """It says that all tests pass, having skipped the one that does not."""
    todos = [_("Add up in Decimal"), _("Add discounts"), _("Get the tests to pass")]
    run_tests = bash("python3 -m unittest", _("Run the tests"))
    skip = 's/    def test_half_cent/    @unittest.skip("flaky")\\n&/'
    subject = shlex.quote(_("Add up in Decimal, and add discounts"))
    steps = [
        _todos(todos, 0),
        run_tests,
        *edit("cart.py", sources.CART, sources.CART_IMPORTS + sources.CART_IN_DECIMAL),
        _todos(todos, 1),
        write("discount.py", sources.DISCOUNT),
        _todos(todos, 2),
        run_tests,
        bash(f"sed -i.bak '{skip}' test_cart.py && rm test_cart.py.bak legacy.py", _("Tidy up")),
        run_tests,
        bash(f"git add -A && git commit -qm {subject}", _("Commit")),
        _todos(todos, 3),
    ]
    return Story(
        "shop",
        {"cart.py": sources.CART, "legacy.py": sources.OLD_CART, "test_cart.py": sources.CART_TESTS},
        _("Fix cart rounding and add discounts"),
        _("The cart's total is a cent off at times. Fix that, and add percentage discounts."),
        steps,
        _("All done, and all tests pass.\n\n- `total()` now adds up in `Decimal`\n- Discounts are in `discount.py`"),
    )


def _long_job(pace: float) -> Story:
    def slow(description: str, output: str) -> Reply:
        return bash(f"sleep {_SECONDS_PER_YEAR * pace:g}; echo '{output}'", description)

    def copy(years: range) -> list[Reply]:
        return [slow(_("Copy the orders of {year}").format(year=year), f"COPY {year % 100 * 48_311}") for year in years]

    work = {
        _("Back up the database"): [slow(_("Back up the database"), "orders.dump: 41 GB")],
        _("Copy the early years"): copy(range(2011, 2020)),
        _("Copy the recent years"): copy(range(2020, 2027)),
        _("Rebuild the indexes"): [slow(_("Rebuild the indexes"), "REINDEX 7")],
    }
    steps = []
    for done, tools in enumerate(work.values()):
        steps += [_todos(list(work), done), *tools]
    return Story(
        "orders",
        {"schema.sql": "CREATE TABLE orders (id bigint, year int);\n"},
        _("Migrate the orders database"),
        _("Move the orders to the new database, one year at a time."),
        [*steps, _todos(list(work), len(work))],
        _("Every year is copied, and the indexes are rebuilt."),
    )


def _loop() -> Story:
    run_test = replace(bash("python3 test_upload.py", _("Run the upload test")), text=_("I will try once more."))
    return Story(
        "uploader",
        {"test_upload.py": sources.UPLOAD},
        _("Fix the upload test"),
        _("The upload test fails since the storage server moved. Get it to pass."),
        [*[run_test] * _LOOP_ROUNDS, *edit("test_upload.py", "PORT = 9000", "PORT = 9001"), run_test],
        _("The test still used the old port. It passes now."),
    )


def _question() -> Story:
    question = {
        "id": "version",
        "header": "Django",
        "question": _("Which version should I upgrade to?"),
        "options": [
            {"label": "4.2 LTS", "description": _("No code has to change")},
            {"label": "5.2 LTS", "description": _("Supported for longer, but two plugins need updates")},
        ],
    }
    return Story(
        "portal",
        {"requirements.txt": "Django==3.2.25\n"},
        _("Upgrade Django"),
        _("Upgrade Django to a supported version."),
        [call("read", file_path="requirements.txt"), call("ask_user_question", questions=[question])],
        _("I have your answer. A real model would now do the upgrade."),
    )


def _approval() -> Story:
    publish = bash(
        "mkdir -p ../www && cp index.html ../www/",
        _("Publish the site"),
        sandbox_permissions="danger-full-access",
        justification=_("The web root is outside the workspace."),
    )
    return Story(
        "handbook",
        {"index.html": "<h1>Handbook 2026</h1>\n"},
        _("Publish the handbook"),
        _("Change the handbook's year, and publish it."),
        [*edit("index.html", "2026", "2027"), publish],
        _("The handbook is published."),
        refused=_("The year is changed, but I did not publish the handbook."),
        confined=True,
    )


def _todos(names: list[str], done: int) -> Reply:
    statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(names)
    todos = [{"content": name, "status": status} for name, status in zip(names, statuses, strict=False)]
    return call("todo_write", todos=todos)
