import pytest

from twinbench import paths
from twinbench.workloads.definition import SCALES

SHIPPED = sorted(file.stem for file in paths.SHIPPED_PLANS.glob("*.toml"))
GOOD = """
arms.off.cmdline = "pti=off"
arms.on.cmdline = "pti=on"
workloads = [{ name = "syscall-rate", rate = 1000 }]
"""


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize(
    ("right", "wrong", "key", "advice"),
    [
        ("on.cmdline", "on.cmdlin", "arms.on.cmdlin", "nearest valid choice is 'cmdline'"),
        ("syscall-rate", "syscal-rate", "workloads[1].name", "choice is 'syscall-rate'"),
        ("rate =", "rat =", "workloads[1].rat", "nearest valid choice is 'rate'"),
        ('arms.on.cmdline = "pti=on"', "", "arms", "at least two arms"),
        ('cmdline = "pti=on"', 'memory = "2 GiBs"', "arms.on.memory", "choice is 'GiB'"),
        ("rate = 1000", 'full.seconds = "5 secz"', "workloads[1].full.seconds", "is 'sec'"),
    ],
)
def test_a_wrong_plan_exits_2_with_its_file_key_and_fix_before_anything_connects(
    twinbench, tmp_path, connections, command, right, wrong, key, advice
):
    (tmp_path / "my.toml").write_text(GOOD.replace(right, wrong))
    ended = twinbench(command, "my.toml", "--json")
    assert (ended.status, ended.out, connections) == (2, "", [])
    assert ended.err.startswith(f"Error: my.toml: {key}: ") and advice in ended.err


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["run", "varnsh"], "'varnish'"),
        (["compare", "pti=off", "pti=on", "-w", "frok"], "'fork'"),
        (["run", "pti", "--budget", "8 hourz"], "'hour'"),
        (["run", "pti", "--detach", "--fail-if-worse", "5%"], "twinbench attach"),
    ],
)
def test_a_wrong_argument_exits_2_before_anything_connects(
    twinbench, connections, arguments, advice
):
    ended = twinbench(*arguments)
    assert (ended.status, connections) == (2, []) and advice in ended.err


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("plan", SHIPPED)
def test_every_shipped_plan_expands_and_has_rounds_enough_for_a_verdict(twinbench, plan, scale):
    checked = twinbench("check", plan, "--scale", scale, "--json").json
    assert checked["points"] and checked["scale"] == scale
    assert checked["first_interval_round"] <= checked["max_rounds"]


@pytest.mark.parametrize(
    ("setting", "shown"),
    [
        ('host_cmdline = "mitigations=off"', "host: mitigations=off"),
        ('host_kernel = "newest"', "host kernel: newest"),
    ],
)
def test_check_shows_what_an_arm_asks_of_the_host(twinbench, tmp_path, setting, shown):
    plan = f'arms.usual = {{}}\narms.other.{setting}\nworkloads = ["syscall"]'
    (tmp_path / "my.toml").write_text(plan)
    lines = twinbench("check", "my.toml").out.splitlines()
    assert next(line for line in lines if line.startswith("other ")).endswith(shown)


def test_check_shows_the_arms_the_points_and_the_time(twinbench, tmp_path, connections):
    (tmp_path / "my.toml").write_text(GOOD)
    ended = twinbench("check", "my.toml")
    assert (ended.status, connections) == (0, ["qemu:///system"])
    for words in ("Compares on against off", "syscall-rate rate=1000", "Estimate: "):
        assert words in ended.out


def test_plans_lists_shipped_and_saved_ones_and_survives_a_broken_one(twinbench, tmp_path):
    (tmp_path / "home/plans").mkdir(parents=True)
    (tmp_path / "home/plans/mine.toml").write_text(f'title = "Mine"{GOOD}')
    (tmp_path / "home/plans/broken.toml").write_text("arms = [")
    titles = {each["name"]: each["title"] for each in twinbench("plans", "--json").json["plans"]}
    assert titles.pop("broken").startswith("cannot be read")
    assert (titles.pop("mine"), sorted(titles)) == ("Mine", SHIPPED)
    assert not any(title.startswith("cannot be read") for title in titles.values())
