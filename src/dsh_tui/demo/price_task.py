"""The demo's supervised task: a plan of eight nodes, with a check that fails and a reviewer who objects."""

from dsh_tui.demo import sources
from dsh_tui.demo.replies import Reply, edit, write
from dsh_tui.demo.task_model import Brief, ScriptedNode, TaskModel, verdict
from dsh_tui.i18n import _


def price_task() -> TaskModel:
    summary = _(
        "Supplier prices can be imported with `python3 cli.py prices.csv`.\n\n"
        "- A check caught that old prices won the merge.\n"
        "- A review caught that amounts were rounded down."
    )
    return TaskModel(_("Import supplier prices"), _nodes(), summary, _review)


def _review(brief: Brief) -> Reply | None:
    if brief.job != "review":
        return None
    if brief.node == "money" and "+from decimal import ROUND_DOWN" in brief.text:
        return verdict("revise", _("Amounts are rounded down, but invoices round half up: 19.99 USD must be 144.93."))
    return verdict("pass", _("The criteria are met."))


def _nodes() -> list[ScriptedNode]:
    def node(name: str, title: str, needs: str, criterion: str, check: str, files: dict[str, str]) -> ScriptedNode:
        steps = [write(path, content) for path, content in files.items()]
        return ScriptedNode(name, title, needs.split(), [criterion], check, list(files), [steps], criterion)

    schema = node(
        "schema",
        _("Define a price"),
        "",
        _("A price has a SKU, an exact amount and a currency"),
        "python3 -c 'import schema'",
        {"schema.py": sources.SCHEMA},
    )
    reader = node(
        "reader",
        _("Read supplier CSV"),
        "schema",
        _("A CSV list is read into prices"),
        "python3 -c 'import reader'",
        {"reader.py": sources.READER},
    )
    money = node(
        "money",
        _("Convert currencies"),
        "schema",
        _("Foreign prices convert as they do on invoices"),
        "python3 -c 'import money'",
        {"money.py": sources.MONEY},
    )
    merge = node(
        "merge",
        _("Merge into the catalogue"),
        "reader money",
        _("Imported prices replace old ones"),
        "python3 -m unittest",
        {"importer.py": sources.IMPORTER, "test_importer.py": sources.IMPORTER_TESTS},
    )
    rates = node(
        "rates",
        _("Document the rates"),
        "money",
        _("Each currency's rate is written down"),
        "grep -q USD RATES.md",
        {"RATES.md": "- EUR: 7.85\n- USD: 7.25\n"},
    )
    cli = node(
        "cli",
        _("Add the command"),
        "merge",
        _("A price list can be imported from the shell"),
        "printf 'sku,amount,currency\\ntea,19.99,USD\\n' | python3 cli.py | grep tea",
        {"cli.py": sources.CLI},
    )
    bench = node(
        "bench", _("Load test"), "merge", _("20,000 rows are imported"), "python3 bench.py", {"bench.py": sources.BENCH}
    )
    notes = node(
        "notes",
        _("Release notes"),
        "rates cli bench",
        _("The release notes describe the command"),
        "grep -q cli.py CHANGES.md",
        {"CHANGES.md": "# 1.4.0\n\n- `python3 cli.py prices.csv`\n"},
    )
    money.attempts = [*money.attempts, edit("money.py", "ROUND_DOWN", "ROUND_HALF_UP")]
    merge.attempts = [*merge.attempts, edit("importer.py", "imported | catalogue", "catalogue | imported")]
    return [schema, reader, money, merge, rates, cli, bench, notes]
