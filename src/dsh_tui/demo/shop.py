"""The small project that the demo's agents write. Its two bugs are part of the story."""

SCHEMA = '''\
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Price:
    """One line of a supplier's price list."""

    sku: str
    amount: Decimal
    currency: str
'''

READER = """\
import csv
from decimal import Decimal

from schema import Price


def read(lines):
    return [Price(row["sku"], Decimal(row["amount"]), row["currency"]) for row in csv.DictReader(lines)]
"""

MONEY = """\
from decimal import ROUND_DOWN as ROUNDING
from decimal import Decimal

RATES = {"CNY": Decimal(1), "EUR": Decimal("7.85"), "USD": Decimal("7.25")}


def to_yuan(price):
    return (price.amount * RATES[price.currency]).quantize(Decimal("0.01"), ROUNDING)
"""

IMPORTER = """\
from money import to_yuan
from reader import read


def merge(catalogue, lines):
    imported = {price.sku: to_yuan(price) for price in read(lines)}
    return imported | catalogue
"""

IMPORTER_TESTS = """\
import unittest

from importer import merge

LINES = ["sku,amount,currency", "龙井茶,10,EUR"]


class Merge(unittest.TestCase):
    def test_adds_a_product(self):
        self.assertEqual(merge({}, LINES), {"龙井茶": 78.5})

    def test_replaces_an_old_price(self):
        self.assertEqual(merge({"龙井茶": 60}, LINES), {"龙井茶": 78.5})
"""

CLI = """\
import fileinput

from importer import merge

for sku, yuan in merge({}, fileinput.input()).items():
    print(sku, yuan)
"""

BENCH = """\
import time

from importer import merge

lines = ["sku,amount,currency", *(f"sku-{n},{n}.99,USD" for n in range(20_000))]
start = time.perf_counter()
print(len(merge({}, lines)), f"rows in {time.perf_counter() - start:.2f} s")
"""

NOTES = """\
# 1.4.0

- Import a supplier's price list: `python3 cli.py prices.csv`.
- 外币价格按四舍五入换算为人民币。
"""
