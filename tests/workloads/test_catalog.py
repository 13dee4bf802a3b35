import pytest

from twinbench.errors import PlanError
from twinbench.workloads.catalog import list_workloads
from twinbench.workloads.definition import Definition, Sizing

RUN = 'trial.run = "true"\n'


def test_the_operators_workloads_are_listed_with_the_shipped_ones(write):
    write("home/workloads/build/workload.toml", RUN)
    write("home/workloads/notes/README", "not a workload")
    assert [definition.name for definition in list_workloads()] == ["build", "cache"]


def test_the_operators_workload_replaces_a_shipped_one(write):
    write("home/workloads/cache/workload.toml", RUN + 'title = "Mine"')
    assert [definition.title for definition in list_workloads()] == ["Mine"]


def test_a_scale_keeps_the_defaults_that_it_does_not_set(write):
    (cache,) = list_workloads()
    assert cache.sizing("full") == Sizing(seconds=30, trials=32, warmup=4)
    assert cache.sizing("smoke") == Sizing(seconds=0.1, trials=16, warmup=2)


@pytest.mark.parametrize(
    ("fields", "needed"),
    [
        ({"server": {"start": "named"}}, False),
        ({"backend": {"start": "nginx"}}, True),
        ({"trial": {"run": "wrk", "on": "driver"}}, True),
    ],
)
def test_load_or_a_back_end_needs_the_driver(fields, needed):
    assert Definition(**{"name": "w", "trial": {"run": "true"}} | fields).needs_driver is needed


@pytest.mark.parametrize(
    ("text", "key", "told"),
    [
        ("", "trial", "missing"),
        (RUN + 'name = "other"', "name", "rename the folder"),
        (RUN + 'titel = "x"', "titel", "nearest valid choice is 'title'"),
        (RUN + 'area = "netwrk"', "area", "nearest valid choice is 'network'"),
        (RUN + 'trial.parser = "pair"', "trial.parser", "nearest valid choice is 'pairs'"),
        (RUN + "scales.smok.trials = 2", "scales.smok", "nearest valid choice is 'smoke'"),
        (RUN + "scales.smoke.trials = 3", "scales.smoke.trials", "odd"),
        (RUN + "metrics = []", "metrics", "no metric"),
        (RUN + 'metrics = [{ name = "a" }, { name = "a" }]', "metrics", "twice"),
        (RUN + 'metrics = [{ name = "a", better = "high" }]', "metrics[1].better", "'higher'"),
        (RUN + 'trial.parser = "elapsed"\nmetrics = [{ name = "a" }]', "metrics", "in seconds"),
        (RUN + 'checks = [{ metric = "a" }]', "checks[1]", "cannot fail"),
        (RUN + 'checks = [{ metric = "a", min = 2, max = 1 }]', "checks[1].min", "cannot pass"),
        (RUN + 'params.scratch = { kind = "int", default = 1 }', "params.scratch", "reserved"),
        (RUN + 'params.trials = { kind = "int", default = 1 }', "params.trials", "reserved"),
        (RUN + 'params.a-b = { kind = "int", default = 1 }', "params.a-b", "variable"),
        (RUN + 'params.a = { kind = "int", default = 0, min = 1 }', "params.a.default", "small"),
        (RUN + 'params.a = { kind = "size", default = 1, max = "1x" }', "params.a.max", "unit"),
        (RUN + 'params.a = { kind = "choice", default = 1 }', "params.a.choices", "choices"),
        (RUN + "oops", "line 2", "not valid TOML"),
    ],
)
def test_a_wrong_definition_is_named_with_the_fix(write, text, key, told):
    file = write("home/workloads/mine/workload.toml", text)
    with pytest.raises(PlanError) as caught:
        list_workloads()
    assert caught.value.key == key
    assert caught.value.message.startswith(f"{file}: {key}: ")
    assert told in f"{caught.value.problem} {caught.value.hint}"
