import pytest

from twinbench.errors import PlanError, RefusedError
from twinbench.plan.comparisons import without_arms
from twinbench.plan.model import Arm, Cpu
from twinbench.plan.reader import read_plan

THREE_ARMS = "[arms.a]\n[arms.b]\n[arms.c]\n"


def read(text):
    return read_plan('workloads = ["syscall"]\n' + text, "p")


def factors(**levels):
    return "".join(f"[factors.{name}.{one}]\n" for name in levels for one in levels[name].split())


def pair(comparison):
    return f"{comparison.control}>{comparison.arm}"


def pairs(plan):
    return [pair(comparison) for comparison in plan.comparisons]


def squares(plan):
    return [(i.factor, i.across, pair(i.first), pair(i.second)) for i in plan.interactions]


def meeting(one, other):
    """Two factors whose second levels hold these lines."""
    return f"[factors.f.a]\n[factors.f.b]\n{one}\n[factors.g.x]\n[factors.g.y]\n{other}\n"


def test_levels_are_merged_into_arms():
    plan = read(
        meeting(
            'cmdline = "pti=on"\ncpu = "Haswell"\nenv.A = "1"\noptional = true\nmemory = "1G"',
            'cmdline = "nosmt"\ncpu = "-pcid"\nenv.B = "2"\noptional = false\nmemory = "1024M"',
        )
    )
    assert [arm.name for arm in plan.arms] == ["a/x", "a/y", "b/x", "b/y"]
    assert plan.arms[0] == Arm(name="a/x", levels={"f": "a", "g": "x"})
    assert plan.arms[3] == Arm(
        name="b/y",
        cmdline="pti=on nosmt",
        cpu=Cpu(model="Haswell", mask=("pcid",)),
        env={"A": "1", "B": "2"},
        memory=1024**3,
        levels={"f": "b", "g": "y"},
        optional=True,
    )


@pytest.mark.parametrize(
    ("one", "other", "key"),
    [
        ('virt = "auto"', 'virt = "pv"', "virt"),
        ('env.A = "1"', 'env.A = "2"', "env.A"),
        ('cpu = "EPYC"', 'cpu = "Haswell"', "cpu"),
        ('cpu = "+pcid"', 'cpu = "-pcid"', "cpu"),
        (f'cmdline = "{"x" * 600}"', f'cmdline = "{"y" * 600}"', "cmdline"),
    ],
)
def test_levels_that_cannot_meet_are_refused(one, other, key):
    with pytest.raises(PlanError, match="in arm 'b/y'") as caught:
        read(meeting(one, other))
    assert caught.value.key == f"factors.g.y.{key}"


def test_each_arm_is_compared_with_the_control():
    assert pairs(read(THREE_ARMS)) == ["a>b", "a>c"]


def test_the_first_factor_is_costed_at_each_level_of_the_second():
    plan = read(factors(patch="off on", virt="pv pvh hvm"))
    assert pairs(plan) == ["off/pv>on/pv", "off/pvh>on/pvh", "off/hvm>on/hvm"]
    assert squares(plan) == [
        ("patch", "virt", "off/pv>on/pv", "off/pvh>on/pvh"),
        ("patch", "virt", "off/pv>on/pv", "off/hvm>on/hvm"),
    ]


def test_an_interaction_keeps_to_one_change_of_the_first_factor():
    assert squares(read(factors(f="a b c", g="x y"))) == [
        ("f", "g", "a/x>b/x", "a/y>b/y"),
        ("f", "g", "a/x>c/x", "a/y>c/y"),
    ]


def test_an_interaction_holds_a_third_factor_still():
    assert sorted(squares(read(factors(f="a b", g="x y", h="p q")))) == [
        ("f", "g", "a/x/p>b/x/p", "a/y/p>b/y/p"),
        ("f", "g", "a/x/q>b/x/q", "a/y/q>b/y/q"),
        ("f", "h", "a/x/p>b/x/p", "a/x/q>b/x/q"),
        ("f", "h", "a/y/p>b/y/p", "a/y/q>b/y/q"),
    ]


def test_compare_chooses_other_comparisons():
    assert pairs(read('compare = [["a", "b"], ["b", "c"]]\n' + THREE_ARMS)) == ["a>b", "b>c"]


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ("b/x>b/y a/x>a/y", [("g", "f", "a/x>a/y", "b/x>b/y")]),
        ("a/x>b/x a/y>b/y a/x>a/y b/x>b/y", [("f", "g", "a/x>b/x", "a/y>b/y")]),
        ("a/x>b/x b/y>a/y", []),
        ("a/x>b/y a/y>b/x", []),
    ],
    ids=["other factor", "all four sides", "opposite directions", "diagonals"],
)
def test_chosen_comparisons_that_form_a_square_give_one_interaction(chosen, expected):
    compare = [each.split(">") for each in chosen.split()]
    assert squares(read(f"compare = {compare}\n" + factors(f="a b", g="x y"))) == expected


@pytest.mark.parametrize(
    ("text", "key", "told"),
    [
        ('compare = [["a", "bb"]]\n' + THREE_ARMS, "compare[1]", "nearest valid choice is 'b'"),
        ('compare = ["a", "b"]\n' + THREE_ARMS, "compare[1]", "not a pair"),
        ('compare = [["a", "a"]]\n' + THREE_ARMS, "compare[1]", "with itself"),
        ('compare = [["a", "b"], ["b", "a"]]\n' + THREE_ARMS, "compare[2]", "already compared"),
        ("compare = []\n" + THREE_ARMS, "compare", "1 to 256 pairs"),
        (factors(f="a b", g="x"), "factors.g", "at least two levels"),
        (factors(f="a b") + THREE_ARMS, "factors", "not both"),
        (factors(**dict.fromkeys("abcdefg", "x y")), "factors", "more than 64 arms"),
        ('[factors.f."a/b"]', "factors.f.a/b", "not a valid name"),
    ],
)
def test_wrong_comparisons_and_factors_are_named_with_the_fix(text, key, told):
    with pytest.raises(PlanError) as caught:
        read(text)
    assert caught.value.key == key
    assert told in f"{caught.value.problem} {caught.value.hint}"


def test_dropped_arms_take_their_comparisons_and_interactions_along():
    plan = without_arms(read(factors(f="a b", g="x y z")), ["a/y", "b/y"])
    assert [arm.name for arm in plan.arms] == ["a/x", "a/z", "b/x", "b/z"]
    assert pairs(plan) == ["a/x>b/x", "a/z>b/z"]
    assert squares(plan) == [("f", "g", "a/x>b/x", "a/z>b/z")]


def test_dropping_every_comparison_is_refused():
    with pytest.raises(RefusedError, match="nothing left to compare"):
        without_arms(read(THREE_ARMS), ["a"])
