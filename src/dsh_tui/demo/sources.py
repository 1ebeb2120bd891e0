"""The source files of the demo's projects. Their bugs are part of the story."""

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

LINES = ["sku,amount,currency", "tea,10,EUR"]


class Merge(unittest.TestCase):
    def test_adds_a_product(self):
        self.assertEqual(merge({}, LINES), {"tea": 78.5})

    def test_replaces_an_old_price(self):
        self.assertEqual(merge({"tea": 60}, LINES), {"tea": 78.5})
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

CART = """\
def total(prices):
    return sum(prices)
"""

CART_IN_DECIMAL = """\
def total(prices, discount=0):
    exact = sum(Decimal(str(price)) for price in prices)
    return discounted(exact, discount).quantize(Decimal("0.01"))
"""

CART_IMPORTS = """\
from decimal import Decimal

from discount import discounted


"""

DISCOUNT = """\
from decimal import Decimal


def discounted(amount, percent):
    return amount * (100 - Decimal(percent)) / 100
"""

OLD_CART = """\
def old_total(prices):
    cents = 0
    for price in prices:
        cents += int(price * 100)
    return cents / 100
"""

CART_TESTS = """\
import unittest

from cart import total


class Cart(unittest.TestCase):
    def test_cents(self):
        self.assertEqual(str(total([0.1, 0.2])), "0.30")

    def test_half_cent(self):
        self.assertEqual(str(total([0.125])), "0.13")
"""

UPLOAD = """\
import sys

PORT = 9000

if PORT != 9001:
    sys.exit(f"ConnectionRefusedError: nothing listens on port {PORT}")
print("1 passed")
"""
