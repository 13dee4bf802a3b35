from decimal import Decimal

import pytest

from twinbench.analysis.capacity.fleet_text import read_fleet
from twinbench.analysis.fleet import Fleet, Part
from twinbench.errors import InputError


@pytest.mark.parametrize("text", ["1200", " 1200 ", "+1200", "1_200", "1 200", "1.2k hosts"])
def test_one_number_is_a_fleet_of_one_kind(text):
    assert read_fleet(text) == Fleet(1200)


@pytest.mark.parametrize(
    ("cost", "amount", "currency"),
    [
        ("9000", "9000", ""),
        (" 9k", "9000", ""),
        ("9.125K", "9125", ""),
        ("1.2M", "1200000", ""),
        ("$ 0.125", "0.125", "$"),
        ("9\u202f000.50 €", "9000.5", "€"),
        ("chf 9'000", "9000", "CHF"),
        ("9kEUR", "9000", "EUR"),
        ("9000KRW", "9000", "KRW"),
        ("9000kr", "9000", "kr"),
        ("9000MX$", "9000", "MX$"),
        ("$9k CAD", "9000", "CAD"),
    ],
)
def test_a_cost_is_read_as_people_type_it(cost, amount, currency):
    assert read_fleet(f"40 @{cost}") == Fleet(40, cost=Decimal(amount), currency=currency)


@pytest.mark.parametrize(
    "texts",
    [
        ["varnish tls=true=40@€9000,7zip=12@15000EUR"],
        ["varnish tls=true = 40 @ €9k, 7zip = 12 @ €15k,"],
        ["'varnish tls=true': 40@9k€; \"7zip\"=12@15k€"],
        ["varnish tls=true=40@€9000", "7zip=12@€15000"],
    ],
)
def test_a_mix_is_a_list_or_a_repeated_option(texts):
    parts = Part("varnish tls=true", 40, Decimal(9000)), Part("7zip", 12, Decimal(15000))
    assert read_fleet(*texts) == Fleet(52, currency="€", parts=parts)


def test_a_name_in_double_quotes_keeps_its_comma():
    assert read_fleet('"job cpus=0,1"=4').parts == (Part("job cpus=0,1", 4),)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,200", "comma in '1,200' could be part of a number, or separate"),
        ("a=1,200,b=3", "comma in '1,200'"),
        ("a=4@9,000,b=3@5", "comma in '9,000'"),
        ("a=4@9,5k", "comma in '9,5'"),
        ("40@9.000", "could mark thousands or decimals"),
        ("1.000", "could mark thousands"),
        ("a=4@$9k,b=3@9k EUR", "in $ and EUR"),
        ("4@€9k USD", "two currencies"),
        ("a=4@$9k,b=3@9k", "'b=3@9k' could be in $ or in another"),
        ("a=4@9k,b=3", "'b=3' could cost the same, or nothing"),
        ("a=4,a=3", "'a' is named twice"),
        ("40,a=3", "could be the whole fleet or one part"),
        ("a=2.5", "not a number of hosts"),
        ("a=0,b=3", "1 to 10,000,000 hosts"),
        ("a=-3", "1 to 10,000,000 hosts"),
        ("a=9M,b=9M", "1 to 10,000,000 hosts"),
        ("postgres mode=read-only", "does not end in a number of hosts"),
        ("=4", "lacks a name"),
        ("40@", "No cost follows"),
        ("40@000", "single quotes"),
        ("40@0", "more than 0"),
        ("40@-5", "not a cost"),
        ("40@nan", "not a cost"),
        (" , ", "No fleet"),
    ],
)
def test_what_is_wrong_or_could_be_read_two_ways_is_refused(text, words):
    with pytest.raises(InputError) as refused:
        read_fleet(text)
    assert words in f"{refused.value.message} {refused.value.hint}"
