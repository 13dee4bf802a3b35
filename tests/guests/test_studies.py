"""Every shipped workload, on its real servers."""

import pytest

from tests.guests.results import assert_all_measured, by_arm, primary
from twinbench.service.plans import open_plan
from twinbench.workloads.catalog import find_folders
from twinbench.workloads.expansion import expand

pytestmark = [pytest.mark.guests, pytest.mark.timeout(3600)]

STUDIES = ("varnish", "bind", "scorecard", "api-gateway", "log-pipeline", "capacity")


def workloads_of(name):
    plan_file = open_plan(name)
    return {point.workload for point in expand(plan_file.plan, plan_file.folder, "smoke").points}


def pair_with(names):
    return "arms = {a = {}, b = {}}\n" + "".join(
        f'[[workloads]]\nname = "{name}"\ntrials = 2\nwarmup = 1\n' for name in names
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_a_study_gives_valid_trials_of_each_workload(twinbench, name):
    result = twinbench.json("run", name, "--scale", "smoke", "--rounds", 1)

    assert_all_measured(result)
    assert {row["workload"] for row in primary(result)} == workloads_of(name)
    if name == "varnish":
        assert all(each["rounds"] for each in result["interactions"] + result["parameter_costs"])
        assert all(figure["results"] for figure in result["study"]["figures"])
    if name == "scorecard":
        assert all(checker["findings"] for checker in by_arm(result, "checker").values())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "across"), [("log-kernels", "kernel"), ("log-virtualization", "virt")]
)
def test_the_patch_is_crossed_with_another_axis_on_log_workloads(twinbench, name, across):
    result = twinbench.json("run", name, "--scale", "smoke", "--rounds", 1)

    assert_all_measured(result)
    assert {(each["across"], each["rounds"]) for each in result["interactions"]} == {(across, 1)}


def test_the_workloads_of_no_study_give_valid_trials(twinbench):
    others = set(find_folders()).difference(*map(workloads_of, STUDIES), {"replay"})

    result = twinbench.run(pair_with(sorted(others)))

    assert_all_measured(result)
    assert {row["workload"] for row in primary(result)} == others


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("redis", 'servers = 2\nvalue_size = [100, "100k"]\npipeline = 8'),
        ("memcached", 'write_percent = 50\nvalue_size = [100, "100k"]\npipeline = 8'),
        ("nginx", "tls = [false, true]\nkeep_alive = [true, false]\nconnections = 8"),
    ],
    ids=["redis", "memcached", "nginx"],
)
def test_the_servers_give_valid_trials_away_from_their_defaults(twinbench, name, keys):
    assert_all_measured(twinbench.run(pair_with([name]) + keys))


def test_a_ramp_and_the_example_workload_work(twinbench):
    assert twinbench("workloads", "new", "mine").returncode == 0

    result = twinbench.run(pair_with(["mine", "bind-ramp"]) + 'rate = "40%"\nlost_after = "3s"')

    assert_all_measured(result)
    [ramp] = primary(result, "bind-ramp")
    [saturation] = result["saturation"].values()
    assert ramp["offered_rate"] == round(0.4 * saturation)


@pytest.mark.slow
def test_a_workloads_packages_make_a_variant_of_the_image(twinbench):
    result = twinbench.run(pair_with(["greet"]) + 'run = "hello"\npackages = "hello"')

    assert_all_measured(result)
