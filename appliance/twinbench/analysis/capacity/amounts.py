"""Numbers of hosts and their costs, as people type them."""

import re
from decimal import Decimal
from typing import NamedTuple

from twinbench.analysis.fleet import MOST_HOSTS
from twinbench.errors import InputError

_MOST_COST = 10**12
_SCALES = {None: 1, "k": 1000, "K": 1000, "M": 1_000_000}
_NUMBER = (
    r"(?P<digits>(?:\d{1,3}(?:[ _'\u2019]\d{3}){1,4}|\d{1,15})(?:\.\d{1,6})?|\.\d{1,6})"
    r" ?(?P<scale>[kKM])?"
)
_CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|MX|NT|[ACRS])?\$|[£¥\u0e3f\u20a0-\u20c0]|[A-Za-z]{3}|kr|zł|Kč|Ft|Fr|Rs"
)
_HOSTS = re.compile(rf"\+?{_NUMBER}(?: ?hosts?)?")
_COST = re.compile(rf"(?P<before>{_CURRENCY})? ?{_NUMBER} ?(?P<after>{_CURRENCY})?")
_CODES = {"€": "EUR", "£": "GBP", "₹": "INR", "US$": "USD"}  # signs that have one meaning
_SHELL = "A shell takes $9 out of $9000, so put a value with $ in single quotes."


class Cost(NamedTuple):
    amount: Decimal
    currency: str  # as it is shown; may be empty

    @property
    def code(self) -> str:
        return _CODES.get(self.currency, self.currency)


def read_hosts(text: str) -> int:
    found = _HOSTS.fullmatch(text.removeprefix("-"))
    if found and re.fullmatch(r"\d+\.\d{3}", found["digits"]) and not found["scale"]:
        raise InputError(
            f"The point in '{text}' could mark thousands or a fraction of a host.",
            "Write a whole number with no separator, such as 1200.",
        )
    if not found or (hosts := _read_number(found)) % 1:
        raise InputError(
            f"'{text}' is not a number of hosts.",
            "Write a whole number, such as 40, or one for each workload: varnish=40,postgres=12.",
        )
    if text.startswith("-") or not 1 <= hosts <= MOST_HOSTS:
        raise InputError(
            f"A fleet or a part of one has 1 to {MOST_HOSTS:,} hosts, and not {text}.",
            "Give the number that you run today.",
        )
    return int(hosts)


def read_cost(text: str) -> Cost:
    found = _COST.fullmatch(text)
    if not found or re.match(r"0\d", found["digits"]):
        raise InputError(
            f"'{text}' is not a cost." if text else "No cost follows the @.",
            f"Write it as 9000, 9k, $9000 or 9000 EUR. {_SHELL}",
        )
    digits, amount = found["digits"], _read_number(found)
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits) and not found["scale"]:
        raise InputError(
            f"The point in '{text}' could mark thousands or decimals.",
            f"Write {digits.replace('.', '')} for thousands, or {digits}0 for decimals.",
        )
    if not 0 < amount <= _MOST_COST:
        raise InputError(
            f"A host costs more than 0 and at most {_MOST_COST:,}, and not {text}.",
            f"Give the cost of one host, or leave out the @. {_SHELL}",
        )
    return Cost(amount, _choose_currency(text, found["before"] or "", found["after"] or ""))


def _read_number(found: re.Match[str]) -> Decimal:
    return Decimal(re.sub(r"[^\d.]", "", found["digits"])) * _SCALES[found["scale"]]


def _choose_currency(text: str, *written: str) -> str:
    """A code may say which currency a sign means, as in $9000 CAD."""
    before, after = (each.upper() if len(each) == 3 else each for each in written)
    is_dollar = before == "$" and after.endswith("D")
    if before and after and not is_dollar and _CODES.get(before, before) != after:
        raise InputError(f"'{text}' names two currencies, {before} and {after}.", "Keep one.")
    return after or before
