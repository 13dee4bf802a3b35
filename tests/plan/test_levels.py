import pytest

from twinbench.errors import PlanError
from twinbench.plan.reader import read_plan


def read(**levels):
    arms = "".join(f"arms.{name}.levels = {{{each}}}\n" for name, each in levels.items())
    return read_plan(f'workloads = ["syscall"]\n{arms}', "p")


def test_listed_arms_with_levels_are_compared_as_crossed_ones_in_any_order_of_keys():
    plan = read(
        a='f = "0", g = "x"', b='g = "x", f = "1"', c='g = "y", f = "0"', d='f = "1", g = "y"'
    )
    assert [(pair.control, pair.arm) for pair in plan.comparisons] == [("a", "b"), ("c", "d")]
    assert [(x.factor, x.across, x.first.arm, x.second.arm) for x in plan.interactions] == [
        ("f", "g", "b", "d")
    ]


@pytest.mark.parametrize(
    ("second", "key", "problem"),
    [
        ("", "arms.b.levels", "every arm needs one level of f and g"),
        ('f = "1", h = "x"', "arms.b.levels", "every arm needs one level of f and g"),
        ('g = "x", f = "0"', "arms.b.levels", "arm a has the same levels"),
        ('f = "1", g = "y"', "arms", "no two arms differ in the first factor alone"),
    ],
)
def test_levels_that_make_no_design_are_refused(second, key, problem):
    with pytest.raises(PlanError) as caught:
        read(a='f = "0", g = "x"', b=second)
    assert caught.value.key == key and problem in caught.value.problem and caught.value.hint
