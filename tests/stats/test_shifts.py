"""Seeded simulations. `pytest -s` prints the figures of docs/figures.md."""

import math
import random

import pytest

from twinbench.stats.shifts import find_shifts

MARGIN, SERIES = math.log(1.03), 4


def normal(chance, count):
    return [chance.gauss(0, 0.02) for _ in range(count)]


def drifting(chance, count):
    """Each night follows the one before, with a correlation of 0.5."""
    values = [chance.gauss(0, 0.02)]
    while len(values) < count:
        values.append(values[-1] / 2 + chance.gauss(0, 0.0173))
    return values


def with_bad_nights(chance, count):
    """One night in twenty is 15% slower."""
    return [value + 0.14 * (chance.random() < 0.05) for value in normal(chance, count)]


def shifts_in(values, family=SERIES):
    return find_shifts(values, [0.003] * len(values), MARGIN, family)


@pytest.mark.parametrize("noise", [normal, drifting, with_bad_nights])
def test_a_host_that_does_not_change_seldom_shows_a_shift_however_often_one_looks(noise):
    chance, hosts, alarms = random.Random(1), 200, 0
    for _ in range(hosts):
        series = [noise(chance, 60) for _ in range(SERIES)]
        looks = (shifts_in(each[:night]) for each in series for night in range(4, 61))
        alarms += any(shift.lasting for look in looks for shift in look)
    print(f"\n{noise.__name__}: {alarms} of {hosts} hosts ever had a false alarm")
    assert alarms <= 0.05 * hosts


@pytest.mark.parametrize(
    ("size", "nights", "least"), [(0.3, 3, 0.95), (0.1, 5, 0.85), (0.05, 20, 0.6)]
)
def test_a_shift_is_found_where_it_began(size, nights, least):
    chance, found = random.Random(1), 0
    for _ in range(200):
        values = [
            x + math.log1p(size) * (at >= 30) for at, x in enumerate(normal(chance, 30 + nights))
        ]
        shifts = shifts_in(values)
        found += len(shifts) == 1 and shifts[0].lasting and abs(shifts[0].at - 30) <= 2
    print(f"\n+{size:.0%} after {nights} nights: found in {found} of 200")
    assert found >= least * 200


def planted(*levels):
    values = [level for level, runs in levels for _ in range(runs)]
    return [
        x + noise / 10
        for x, noise in zip(values, normal(random.Random(1), len(values)), strict=True)
    ]


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([(0, 500), (0.2, 3), (0, 500)], [(500, True), (503, True)]),
        ([(0, 10), (0.2, 2), (0, 10)], []),
        ([(0.2, 1), (0, 10)], []),
        ([(0, 10), (0.2, 1)], [(10, False)]),
        ([(0, 5), (0.3, 1), (0, 4), (0.1, 6)], [(10, True)]),
        ([(0, 50), (0.02, 50)], []),
        ([(0, 2), (1, 1)], []),
    ],
    ids=[
        "reverted",
        "bad nights",
        "a bad first",
        "the latest",
        "both",
        "within the margin",
        "few",
    ],
)
def test_what_counts_as_a_shift(levels, expected):
    assert [(each.at, each.lasting) for each in shifts_in(planted(*levels))] == expected


def test_runs_that_are_unsure_of_themselves_show_no_shift():
    values = planted((0, 5), (0.1, 5))
    assert shifts_in(values)
    assert not find_shifts(values, [0.2] * 10, MARGIN, 1)
