"""The demo's supervised task: its plan, and the work on each node."""

from dataclasses import dataclass, replace
from pathlib import Path

from dsh_tui.demo import shop
from dsh_tui.demo.progress import Wait
from dsh_tui.demo.replies import Reply, Request, bash, call

OBJECTIVE = "Demo: import supplier prices 导入供应商价格"
AUDIT_PROMPT = "Compare last year's invoices with money.py and write what differs to audit.md."
AUDIT_FINDING = "`to_yuan` rounds down, but invoices round half up: 19.99 USD gives 144.92 instead of 144.93."
CLOSING = """\
## Supplier prices can be imported

```sh
python3 cli.py prices.csv
```

| Found by | Fault | Fixed in |
|---|---|---|
| Tests | Old prices won the merge | `importer.py` |
| Audit | Amounts were rounded down | `money.py` |
| Review | Chinese names depended on the locale | `cli.py` |
"""


@dataclass(frozen=True)
class Node:
    id: str
    title: str
    depends_on: tuple[str, ...]
    criterion: str
    steps: tuple[Reply | Wait, ...]
    delegated: bool = False
    objection: str = ""
    """What the reviewer finds the first time."""
    second_steps: tuple[Reply, ...] = ()
    """The work once it has been reviewed: after an objection, or in a rework."""


def plan(workspace: Path, pace: float) -> dict[str, Node]:
    def run(command: str, description: str, seconds: float, **options: bool) -> Reply:
        return bash(f"sleep {seconds * pace:g}; {command}", description, **options)

    def audit_is_over(request: Request) -> bool:
        return (workspace / "audit.md").exists() or any("was stopped" in text for text in request.prompts)

    tests = run("python3 -m unittest", "Run the tests", 1.5)
    nodes = (
        Node(
            "schema",
            "Define the price schema",
            (),
            "A price has a SKU, an exact amount and a currency",
            (_write("schema.py", shop.SCHEMA, "Floats would lose cents, so the amount has to be a Decimal."),),
        ),
        Node(
            "reader",
            "Parse supplier CSV",
            ("schema",),
            "A CSV list is read into prices",
            (_write("reader.py", shop.READER), run("python3 -c 'import reader'", "Check the reader", 4)),
            delegated=True,
        ),
        Node(
            "money",
            "货币换算",
            ("schema",),
            "外币价格换算为人民币，与发票一致",
            (_write("money.py", shop.MONEY), run("python3 -c 'import money'", "检查换算模块", 6)),
            delegated=True,
            second_steps=_edit("money.py", "ROUND_DOWN", "ROUND_HALF_UP", "改为**四舍五入**，与发票一致。"),
        ),
        Node(
            "merge",
            "Merge into the catalogue",
            ("reader", "money"),
            "Imported prices replace old ones",
            (
                _write("importer.py", shop.IMPORTER),
                _write("test_importer.py", shop.IMPORTER_TESTS, "Two cases matter: a new product and a new price."),
                tests,
                *_edit(
                    "importer.py",
                    "imported | catalogue",
                    "catalogue | imported",
                    "One test fails. In `a | b` the **right** side wins, so the old price survived.",
                ),
                tests,
            ),
            second_steps=(tests,),
        ),
        Node(
            "audit",
            "核对历史发票",
            ("money",),
            "换算结果与去年的发票一致",
            (
                call("subagent", description="Audit old invoices 核对发票", prompt=AUDIT_PROMPT),
                Wait(audit_is_over, "Waiting for the subagent's audit of last year's invoices."),
                replace(
                    call("task_rework_node", stage_id="money", reason=AUDIT_FINDING),
                    text=f"The audit found a fault in a node that has passed:\n\n> {AUDIT_FINDING}",
                ),
            ),
        ),
        Node(
            "cli",
            "Add the import command",
            ("merge",),
            "A price list can be imported from the shell, in any locale",
            (_write("cli.py", shop.CLI),),
            objection="The list is read in the locale's encoding.\n\n- `龙井茶` breaks under GBK.\n- Read it as UTF-8.",
            second_steps=_edit("cli.py", "input()", 'input(encoding="utf-8")', "The reviewer is right."),
        ),
        Node(
            "bench",
            "Load test 压力测试",
            ("merge",),
            "20,000 rows are imported",
            (
                _write("bench.py", shop.BENCH),
                run("python3 bench.py > out && mv out bench.txt", "Import 20,000 rows", 10, run_in_background=True),
                Wait(lambda request: (workspace / "bench.txt").exists(), "Waiting for the load test to finish."),
                call("read", file_path="bench.txt"),
            ),
        ),
        Node(
            "notes",
            "Release notes 发布说明",
            ("audit", "cli", "bench"),
            "The release notes describe the command",
            (_write("CHANGES.md", shop.NOTES),),
        ),
    )
    return {node.id: node for node in nodes}


def audit(pace: float) -> tuple[Reply, ...]:
    """The subagent, which runs into its token limit once."""
    rows = "".join(f"| {month} 月 | {month * 37} | {month % 3} |\n" for month in range(1, 9))
    return (
        call("read", file_path="money.py"),
        Reply(f"| Month | Invoices | Differ |\n|---|---|---|\n{rows}| 9", max_tokens=True, delay=0.15 * pace),
        bash(f"sleep {4 * pace:g}; echo 'Rounding differs.' > audit.md", "Check the remaining months"),
        call("Aurorix_complete"),
        Reply(AUDIT_FINDING),
    )


def _write(path: str, content: str, reasoning: str = "") -> Reply:
    return replace(call("write", file_path=path, content=content), reasoning=reasoning)


def _edit(path: str, old: str, new: str, text: str) -> tuple[Reply, Reply]:
    edit = call("edit", file_path=path, old_string=old, new_string=new)
    return call("read", file_path=path), replace(edit, text=text)
