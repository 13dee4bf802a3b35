import pytest

from twinbench.errors import PlanError
from twinbench.workloads.definition import Sizing
from twinbench.workloads.points import Point

CACHE = 'name = "cache"\n'
JOB = 'name = "job"\nrun = "true"\n'


def labels(expansion):
    return [point.label for point in expansion.points]


def test_a_point_keeps_what_was_written_and_normalises_its_environment(expanded):
    (point,) = expanded(CACHE + 'size = "100k"').points
    assert (point.label, point.params) == ("cache size=100k", {"size": "100k"})
    assert point.env == {"TB_SIZE": "102400", "TB_USERS": "10"}
    assert point.sizing == Sizing(seconds=0.25, trials=24, warmup=2)


def test_points_survive_storage_as_json(expanded):
    points = expanded(CACHE + 'size = ["1k", 50]', JOB + 'memory = "1G"\ntimeout = "1m"').points
    assert tuple(Point.model_validate_json(point.model_dump_json()) for point in points) == points


def test_lists_are_crossed_in_the_order_written(expanded):
    expansion = expanded(JOB, CACHE + 'users = [1, 2]\nsize = ["1k", "2k"]')
    assert labels(expansion) == [
        "job",
        "cache users=1 size=1k",
        "cache users=1 size=2k",
        "cache users=2 size=1k",
        "cache users=2 size=2k",
    ]
    assert [point.index for point in expansion.points] == [0, 1, 2, 3, 4]


def test_a_sub_table_overrides_the_entry_at_its_scale_alone(expanded):
    entry = CACHE + "users = [1, 2]\ntrials = 8\n[workloads.smoke]\nusers = 3\nseconds = '50ms'"
    smoke, full = expanded(entry, scale="smoke"), expanded(entry, scale="full")
    assert labels(smoke) == ["cache users=3"]
    assert smoke.points[0].sizing == Sizing(seconds=0.05, trials=8, warmup=2)
    assert labels(full) == ["cache users=1", "cache users=2"]
    assert full.points[0].sizing == Sizing(seconds=30, trials=8, warmup=4)


def test_an_entry_and_its_files_appear_only_at_its_scales(expanded):
    entries = JOB, CACHE + 'scales = ["full"]'
    assert labels(expanded(*entries, scale="full")) == ["job", "cache"]
    assert labels(expanded(*entries)) == ["job"]
    assert "cache/load.sh" not in expanded(*entries).files


def test_an_inline_command_is_timed(expanded):
    definition = expanded(JOB).points[0].definition
    assert definition.trial.parser == "elapsed"
    assert [(m.name, m.unit, m.better) for m in definition.judged] == [("time", "s", "lower")]


def test_an_inline_command_may_declare_metrics_and_parameters(expanded):
    entry = 'metrics = [{ name = "time" }]\nparams.n = { kind = "int", default = 1 }\nn = [2, 3]'
    points = expanded(JOB + entry).points
    assert [point.env for point in points] == [{"TB_N": "2"}, {"TB_N": "3"}]
    assert points[0].definition.trial.parser == "pairs"


def test_a_folder_is_found_relative_to_the_plan_and_takes_the_entrys_name(expanded, write):
    write("my jobs/one/workload.toml", 'name = "one"\ntrial.run = "true"')
    expansion = expanded('name = "other"\npath = "../my jobs/one"')
    assert labels(expansion) == ["other"]
    assert list(expansion.files) == ["other/workload.toml"]


def test_a_broken_workload_does_not_stop_plans_that_leave_it_out(expanded, write):
    write("home/workloads/broken/workload.toml", "oops")
    assert labels(expanded(CACHE)) == ["cache"]


@pytest.mark.parametrize(
    ("entry", "key", "told"),
    [
        ('name = "cahce"', ".name", "nearest valid choice is 'cache'"),
        ('name = "job"\nrnu = "true"', ".rnu", "nearest valid choice is 'run'"),
        (CACHE + "user = 1", ".user", "nearest valid choice is 'users'"),
        (CACHE + 'size = "1 KiBs"', ".size", "nearest valid choice is 'KiB'"),
        (CACHE + 'size = "2M"', ".size", "The most is 1M"),
        (CACHE + "size = []", ".size", "1 to 1000 values"),
        (CACHE + "size = [[1]]", ".size", "single value"),
        (CACHE + 'size = ["1k", 1024]', ".size", "1024 repeats 1k"),
        (CACHE + f"size = {list(range(1, 41))}\nusers = {list(range(40))}", "", "1000 points"),
        (CACHE + "trials = 7", ".trials", "write 8"),
        (CACHE + "trials = 0", ".trials", "greater than or equal to 2"),
        (CACHE + "seconds = 0", ".seconds", "greater than 0"),
        (CACHE + 'scales = ["ful"]', ".scales[1]", "nearest valid choice is 'full'"),
        (CACHE + "smoke = 1", ".smoke", "[workloads.smoke]"),
        (CACHE + "full.user = 1", ".full.user", "nearest valid choice is 'users'"),
        (CACHE + "full.trials = 3", ".full.trials", "odd"),
        (CACHE + 'full.name = "x"', ".full.name", "cannot differ by scale"),
        (CACHE + 'scales = "standard"\nfull.users = 1', ".full", "never used"),
        ('path = "nowhere"', ".path", "no readable workload.toml"),
        (JOB + 'path = "x"', ".path", "not both"),
        (JOB + 'file = ["x"]', ".file", "nearest valid choice is 'files'"),
        (JOB + 'on = "drivr"', ".on", "nearest valid choice is 'driver'"),
        (JOB + 'metrics = [{ nam = "x" }]', ".metrics[1].nam", "nearest valid choice is 'name'"),
        (JOB + 'params.memory = { kind = "int", default = 1 }', ".params.memory", "reserved"),
        ('name = "../job"\nrun = "true"', ".name", "not a valid name"),
    ],
)
def test_a_wrong_entry_is_named_with_the_fix(expanded, entry, key, told):
    with pytest.raises(PlanError) as caught:
        expanded(entry)
    assert caught.value.key == f"workloads[1]{key}"
    assert caught.value.message.startswith(f"my.toml: workloads[1]{key}: ")
    assert told in f"{caught.value.problem} {caught.value.hint}"


def test_a_default_written_out_is_the_same_point(expanded):
    with pytest.raises(PlanError, match=r"workloads\[2\]: 'cache users=10' repeats .* 'cache'"):
        expanded(CACHE, CACHE + "users = 10")


def test_one_name_cannot_stand_for_two_workloads(expanded):
    with pytest.raises(PlanError, match="already names a different workload"):
        expanded(CACHE, CACHE + 'run = "true"')


def test_a_scale_without_workloads_is_refused(expanded):
    with pytest.raises(PlanError, match="no workload runs at scale smoke"):
        expanded(CACHE + 'scales = "full"', scale="smoke")
